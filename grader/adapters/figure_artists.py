"""Reading the series that Matplotlib's artists show. It runs in the process that drew them."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib import collections, container, contour, image, lines, patches, quiver
from matplotlib.bezier import BezierSegment
from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from grader.adapters.figure_data import (
    BAR_KINDS,
    BOX_KINDS,
    MAX_MAGNITUDE,
    MAX_TEXT_LENGTH,
    NO_COLOR,
    Array,
    Series,
    UnreadableArtistError,
)

_MIN_OPACITY = 0.004
_BEZIER_PARAMETERS = np.linspace(0, 1, 17)[1:]
_CONTOUR_FRACTIONS = (0.03, 0.11, 0.23, 0.37, 0.52, 0.67, 0.83, 0.96)  # irregular, to avoid saddle points
_MAX_BOUNDARY_LEVELS = 2


def read_series(axes: Any, artists: list[Any]) -> list[Series]:
    """Return what the `artists` of `axes`, in the order of their creation, visibly show."""
    container_by_bar: dict[Any, Any] = {}
    skipped_artists: set[Any] = set()
    for group in axes.containers:
        if isinstance(group, container.BarContainer):
            container_by_bar |= dict.fromkeys(group, group)
        elif isinstance(group, container.ErrorbarContainer):
            skipped_artists.update(group.lines[1])  # the caps
        elif isinstance(group, container.StemContainer):
            skipped_artists.add(group.baseline)
    series = list(_read_boxes(axes, artists, skipped_artists))
    artists = [artist for artist in artists if artist not in skipped_artists and artist.get_visible()]
    bars_by_container: dict[int, list[Any]] = {}
    wedges = []
    for artist in artists:
        if artist in container_by_bar:
            bars_by_container.setdefault(id(container_by_bar[artist]), []).append(artist)
        elif isinstance(artist, patches.Wedge):
            wedges.append(artist)
        else:
            series += _read_artist(axes, artist)
    for bars in bars_by_container.values():
        series += _read_bars(bars, container_by_bar[bars[0]].orientation == "horizontal")
    return series + list(_read_pie(wedges))


def get_color(artist: Any) -> int:
    """Return the color of a line, patch or collection, or `NO_COLOR` if it has none or several."""
    if isinstance(artist, lines.Line2D):
        has_line = artist.get_linestyle() != "None"
        colors = _pack_colors(artist.get_color()) if has_line else _get_marker_colors(artist)
    elif isinstance(artist, patches.Patch | collections.Collection):
        colors = _get_shape_colors(artist)
    else:
        return NO_COLOR
    return int(colors[0]) if len(np.unique(colors)) == 1 else NO_COLOR


def _read_artist(axes: Any, artist: Any) -> Iterable[Series]:
    if isinstance(artist, lines.Line2D):
        return _read_line(axes, artist)
    if isinstance(artist, patches.Shadow | quiver.QuiverKey) or not np.any(_get_opacity(artist)):
        return ()
    if isinstance(artist, collections.PathCollection):
        return _read_scatter(axes, artist)
    if axes.name == "3d":
        return _read_3d_collection(artist)
    if isinstance(artist, image.AxesImage | collections.QuadMesh | collections.PolyQuadMesh):
        return _read_image(artist)
    if isinstance(artist, contour.ContourSet):
        return _read_contours(artist)
    if not isinstance(artist, patches.Patch | collections.Collection):
        raise UnreadableArtistError(artist)
    if isinstance(artist, collections.Collection):
        artist.update_scalarmappable()
    if (_get_shape_colors(artist) == NO_COLOR).all():
        return ()
    return _read_patch(axes, artist) if isinstance(artist, patches.Patch) else _read_collection(axes, artist)


def _convert_to_floats(values: Any) -> Array:
    """Return `values` as floats, with NaN for whatever Matplotlib does not draw."""
    array = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
    return np.where(np.isfinite(array), array.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE), np.nan)


def _stack_columns(*columns: Any) -> Array:
    return np.column_stack(np.broadcast_arrays(*(_convert_to_floats(column).ravel() for column in columns)))


def _make_series(kind: str, rows: Any, color: int = NO_COLOR, **fields: Any) -> list[Series]:
    rows = _convert_to_floats(rows)
    return [Series(kind, rows, color, **fields)] if np.isfinite(rows).any() else []


def _join_polylines(polylines: Iterable[Any]) -> Array:
    arrays = [_convert_to_floats(polyline) for polyline in polylines if len(polyline)]
    rows = [part for array in arrays for part in (array, np.full_like(array[:1], np.nan))]
    return np.concatenate(rows[:-1]) if rows else np.empty((0, 2))


def _get_opacity(artist: Any) -> Any:
    return True if artist.get_alpha() is None else np.asarray(artist.get_alpha()) >= _MIN_OPACITY


def _pack_colors(colors: Any) -> Array:
    """Return each of `colors` as 0xRRGGBB, or as `NO_COLOR` if it is transparent."""
    rgba = to_rgba_array(colors)
    packed = np.round(rgba[:, :3] * 255) @ [2**16, 2**8, 1]
    return np.where(rgba[:, 3] >= _MIN_OPACITY, packed, NO_COLOR) if len(rgba) else np.array([NO_COLOR])


def _select_colors(face_colors: Any, edge_colors: Any, edge_widths: Any) -> Array:
    """Return the color of each face, or that of its edge where the face is transparent or white."""
    faces, edges = _pack_colors(face_colors), _pack_colors(edge_colors if np.any(edge_widths) else "none")
    faces, edges = (np.resize(colors, max(len(faces), len(edges))) for colors in (faces, edges))
    return np.where((faces == NO_COLOR) | ((faces == 0xFFFFFF) & (edges != NO_COLOR)), edges, faces)


def _get_shape_colors(artist: Any) -> Array:
    # The methods of a 3-D collection sort and shade by depth.
    base: Any = collections.Collection if isinstance(artist, collections.Collection) else patches.Patch
    return _select_colors(base.get_facecolor(artist), base.get_edgecolor(artist), artist.get_linewidth())


def _get_marker_colors(line: Any) -> Array:
    return _select_colors(line.get_markerfacecolor(), line.get_markeredgecolor(), line.get_markeredgewidth())


def _is_visible_color(axes: Any, colors: Any) -> Any:
    """Return whether each of `colors` differs from the background, which other artists may cover."""
    background = _pack_colors(axes.get_facecolor())[0]
    is_visible = np.not_equal(colors, NO_COLOR)
    if np.any(np.equal(colors, background)):
        shapes = [shape for shape in axes.collections if not isinstance(shape, collections.PathCollection)]
        if not (axes.images or axes.patches or shapes or len(np.unique(colors)) > 1):
            return is_visible & np.not_equal(colors, background)
    return is_visible


def _require_data_coordinates(axes: Any, artist: Any, transform: Any) -> None:
    if transform != axes.transData:
        raise UnreadableArtistError(artist, " that is not in data coordinates")


def _make_points(
    axes: Any, coordinates: Array, colors: Any, marker: Any, sizes: Any, values: Any = np.nan
) -> list[Series]:
    """Return the visible points at `coordinates`. `marker` is a path; the other arguments are cycled."""
    marker_id = zlib.crc32(np.round(marker.vertices, 3).tobytes())
    attributes = [np.resize(column, len(coordinates)) for column in (colors, marker_id, sizes, values)]
    rows = _stack_columns(*coordinates.T, *attributes)
    is_visible = _is_visible_color(axes, attributes[0]) & (attributes[2] > 0)
    rows = rows[is_visible & np.isfinite(coordinates).all(axis=1)]
    color = int(attributes[0][0]) if len(np.unique(attributes[0])) == 1 else NO_COLOR
    return _make_series("points", rows, color)


def _read_line(axes: Any, line: Any) -> list[Series]:
    if not _get_opacity(line):
        return []
    color = int(_pack_colors(line.get_color())[0])
    has_line = line.get_linestyle() != "None" and line.get_linewidth() > 0 and _is_visible_color(axes, color)
    if isinstance(line, lines.AxLine):
        start, slope = np.array(line.get_xy1(), float), line.get_slope()
        end = line.get_xy2() if slope is None else start + ([1, slope] if np.isfinite(slope) else [0, 1])
        return _make_series("infinite line", [start, end], color) if has_line else []
    is_3d = hasattr(line, "get_data_3d")
    vertices = _stack_columns(*line.get_data_3d()) if is_3d else _convert_to_floats(line.get_xydata())
    for free_index, transform in enumerate((axes.get_yaxis_transform(), axes.get_xaxis_transform())):
        is_across = line.get_transform() is transform and len(vertices) == 2
        if is_across and vertices[0, 1 - free_index] == vertices[1, 1 - free_index]:
            vertices[:, free_index] = np.nan
            return _make_series("infinite line", vertices, color) if has_line else []
    _require_data_coordinates(axes, line, line.get_transform())
    if axes.name == "3d" and not is_3d:
        raise UnreadableArtistError(line, " in 3-D axes")
    marker = MarkerStyle(line.get_marker())
    marker_path: Any = marker.get_path().transformed(marker.get_transform())
    points = []
    if len(marker_path.vertices):
        points = _make_points(
            axes, vertices, _get_marker_colors(line), marker_path, line.get_markersize() ** 2
        )
    if not has_line or len(np.unique(vertices[np.isfinite(vertices).all(axis=1)], axis=0)) < 2:
        return points
    if line.get_drawstyle() != "default" and not is_3d:
        return _make_series("line", line.get_path().vertices, color)
    return _make_series("line", vertices, color, has_markers=bool(points))


def _read_scatter(axes: Any, scatter: Any) -> list[Series]:
    _require_data_coordinates(axes, scatter, scatter.get_offset_transform())
    offsets = scatter._offsets3d if axes.name == "3d" else scatter.get_offsets().T
    scatter.update_scalarmappable()
    sizes = getattr(scatter, "_sizes3d", scatter.get_sizes())
    if not (len(scatter.get_paths()) and len(sizes)):
        return []
    values = np.nan if scatter.get_array() is None else _convert_to_floats(scatter.get_array())
    colors, marker = _get_shape_colors(scatter), scatter.get_paths()[0]
    return _make_points(axes, _stack_columns(*offsets), colors, marker, _convert_to_floats(sizes), values)


def _read_3d_collection(artist: Any) -> list[Series]:
    if hasattr(artist, "_segments3d"):
        return _make_series("line", _join_polylines(artist._segments3d), get_color(artist))
    if hasattr(artist, "_faces"):
        is_padding = np.broadcast_to(artist._invalid_vertices, artist._faces.shape[:2])
        return _make_series("surface", np.unique(artist._faces[~is_padding], axis=0))
    raise UnreadableArtistError(artist, " in 3-D axes")


def _read_bars(bars: list[Any], is_horizontal: bool) -> list[Series]:
    bars = [bar for bar in bars if get_color(bar) != NO_COLOR]
    if not bars:
        return []
    x, y, width, height = _convert_to_floats(
        [(*bar.get_xy(), bar.get_width(), bar.get_height()) for bar in bars]
    ).T
    if is_horizontal:
        x, y, width, height = y, x, height, width
    rows = _stack_columns(np.minimum(x, x + width), np.maximum(x, x + width), y, y + height)
    color = get_color(bars[0]) if get_color(bars[0]) == get_color(bars[-1]) else NO_COLOR
    return _make_series(BAR_KINDS[is_horizontal], rows[width != 0], color)


def _read_step_histogram(vertices: Array, has_baseline: bool) -> Array | None:
    """Return the bars of the polygon that `hist` draws for `histtype="step"` or `"stepfilled"`, or None.

    One bin has the `vertices` of any rectangle, so it counts only if the polygon `has_baseline`.
    """
    steps = np.diff(vertices[:, 0])
    # The outline has two vertices for each bin edge. A filled one then returns along the bases.
    outline_length = int(np.argmax(steps < 0)) + 1 if (steps < 0).any() else len(vertices)
    outline, bases = vertices[:outline_length], vertices[outline_length - 1 :: 2, 1][::-1]
    if outline_length % 2 or outline_length < (4 if has_baseline else 6):
        return None
    edges, tops = outline[::2, 0], outline[1:-1:2, 1]
    if not (np.array_equal(edges, outline[1::2, 0]) and np.array_equal(tops, outline[2::2, 1])):
        return None
    return _stack_columns(edges[:-1], edges[1:], bases if len(bases) == len(tops) else outline[0, 1], tops)


def _flatten_path(path: Any) -> Array:
    """Return `path` as polylines that rows of NaN separate."""
    polylines: list[list[Any]] = []
    for vertices, code in path.iter_segments(simplify=False):
        if code == Path.MOVETO or not polylines:
            polylines.append([vertices[-2:]])
        elif code == Path.CLOSEPOLY:
            polylines[-1].append(polylines[-1][0])
        elif code == Path.LINETO:
            polylines[-1].append(vertices)
        else:
            polylines[-1].extend(
                BezierSegment([polylines[-1][-1], *vertices.reshape(-1, 2)])(_BEZIER_PARAMETERS)
            )
    return _join_polylines(polylines)


def _read_patch(axes: Any, patch: Any) -> list[Series]:
    color, transform = get_color(patch), patch.get_data_transform()
    if isinstance(patch, patches.FancyArrowPatch):
        raise UnreadableArtistError(patch)
    path = patch.get_path().transformed(patch.get_patch_transform())
    for index, band_transform in enumerate((axes.get_xaxis_transform(), axes.get_yaxis_transform())):
        if transform is band_transform and isinstance(patch, patches.Rectangle):
            bounds = [path.vertices[:, index].min(), path.vertices[:, index].max()]
            return _make_series(("vertical band", "horizontal band")[index], [bounds], color)
    _require_data_coordinates(axes, patch, transform)
    if isinstance(patch, patches.FancyArrow):
        return _make_series("arrows", [[getattr(patch, name) for name in ("_x", "_y", "_dx", "_dy")]], color)
    if isinstance(patch, patches.StepPatch):
        tops, edges, bases = patch.get_data()
        rows = _stack_columns(edges[:-1], edges[1:], 0 if bases is None else bases, tops)
        return _make_series(BAR_KINDS[patch.orientation == "horizontal"], rows, color)
    if isinstance(patch, patches.Polygon):
        orientations = (patch.get_xy(), patch.sticky_edges.y), (patch.get_xy()[:, ::-1], patch.sticky_edges.x)
        for kind, (vertices, baselines) in zip(BAR_KINDS, orientations, strict=True):
            if (bars := _read_step_histogram(vertices, bool(baselines))) is not None:
                return _make_series(kind, bars, color)
    return _make_series("filled area" if patch.get_fill() else "line", _flatten_path(path), color)


def _read_collection(axes: Any, collection: Any) -> list[Series]:
    color = get_color(collection)
    if isinstance(collection, quiver.Quiver):
        rows = _stack_columns(collection.X, collection.Y, collection.U, collection.V)
        return _make_series("arrows", rows[~np.broadcast_to(collection.Umask, len(rows))], color)
    if type(collection) is collections.PolyCollection and collection.get_array() is not None:
        offsets, values = np.asanyarray(collection.get_offsets()), np.asanyarray(collection.get_array())
        if len(offsets) != len(values):
            raise UnreadableArtistError(collection, " with a value for each polygon")
        return _make_series("cells", _stack_columns(*offsets.T, values))
    is_area = isinstance(collection, collections.PolyCollection | collections.PatchCollection)
    if isinstance(collection, quiver.Barbs) or not (
        is_area or isinstance(collection, collections.LineCollection)
    ):
        raise UnreadableArtistError(collection)
    _require_data_coordinates(axes, collection, collection.get_transform())
    polylines = _join_polylines(map(_flatten_path, collection.get_paths()))
    return _make_series("filled area" if is_area else "line", polylines, color)


def _read_image(artist: Any) -> list[Series]:
    if artist.get_array() is None or type(artist) in (image.NonUniformImage, image.PcolorImage):
        raise UnreadableArtistError(artist)
    values = _convert_to_floats(artist.get_array())
    if isinstance(artist, image.AxesImage):
        left, right, bottom, top = artist.get_extent()
        y_limits = (top, bottom) if artist.origin == "upper" else (bottom, top)
        x = np.linspace(left, right, 2 * values.shape[1] + 1)[1::2]
        y = np.linspace(*y_limits, 2 * values.shape[0] + 1)[1::2]
    else:
        centers = _convert_to_floats(artist.get_coordinates())
        if values.shape[:2] != centers.shape[:2]:  # with Gouraud shading, the values are at the corners
            centers = (centers[:-1, :-1] + centers[1:, 1:]) / 2
            values = values.reshape(*centers.shape[:2], *values.shape[2:])
        if np.ptp(centers[..., 0], axis=0).any():  # as from `meshgrid(..., indexing="ij")`
            centers, values = centers.swapaxes(0, 1), values.swapaxes(0, 1)
        if np.ptp(centers[..., 0], axis=0).any() or np.ptp(centers[..., 1], axis=1).any():
            if values.ndim == 3:
                raise UnreadableArtistError(artist, " of colors on a curved grid")
            return _make_series("cells", _stack_columns(centers[..., 0], centers[..., 1], values))
        x, y = centers[0, :, 0], centers[:, 0, 1]
    values = values[np.argsort(y)][:, np.argsort(x)]
    if values.ndim == 3:
        maximum = 1 if artist.get_array().dtype.kind == "f" else 255
        values = np.round(np.nan_to_num(values[..., :3]).clip(0, maximum) * (255 / maximum)).astype(np.uint8)
    return [Series("image", values, vectors=[_convert_to_floats(np.sort(centers)) for centers in (x, y)])]


def _read_contours(contours: Any) -> list[Series]:
    if not contours.filled and len(contours.levels) <= _MAX_BOUNDARY_LEVELS:  # such as a decision boundary
        return _make_series("line", _join_polylines(map(_flatten_path, contours.get_paths())))
    if not hasattr(contours, "_contour_generator"):
        raise UnreadableArtistError(contours)
    field_range = _convert_to_floats([contours.zmin, contours.zmax])
    levels = np.interp(_CONTOUR_FRACTIONS, [0, 1], field_range)
    polylines = [line for level in levels for line in contours._contour_generator.create_contour(level)[0]]
    vectors = [field_range, _convert_to_floats(contours.levels)]
    return _make_series("contours", _join_polylines(polylines), vectors=vectors)


def _read_pie(wedges: list[Any]) -> list[Series]:
    wedges = [wedge for wedge in wedges if get_color(wedge) != NO_COLOR and wedge.theta1 != wedge.theta2]
    fractions = [[abs(wedge.theta2 - wedge.theta1) / 360] for wedge in wedges]
    names = [str(wedge.get_label())[:MAX_TEXT_LENGTH] for wedge in wedges]
    return _make_series("pie", fractions, names=names)


def _read_boxes(axes: Any, artists: list[Any], used_artists: set[Any]) -> Iterator[Series]:
    """Yield the boxes that `boxplot` drew among `artists`, and add their parts to `used_artists`.

    No container identifies them. Each is a closed outline and two whiskers, then caps, median and markers.
    """
    for start_index, box in enumerate(artists if axes.name != "3d" else ()):
        if not isinstance(box, lines.Line2D | patches.PathPatch) or len(box.get_path()) not in (5, 6, 11, 12):
            continue
        parts = list(
            takewhile(lambda part: type(part) is lines.Line2D, artists[start_index + 1 : start_index + 8])
        )
        for position_index, kind in enumerate(BOX_KINDS):
            column_order = [position_index, 1 - position_index]
            outline = np.asarray(box.get_path().vertices)[:, column_order]
            rows, part_count = _read_box(
                outline, parts, [np.asarray(part.get_xydata())[:, column_order] for part in parts]
            )
            if rows:
                used_artists.update([box, *parts[:part_count]])
                if box.get_visible() and _get_opacity(box):
                    yield from _make_series(kind, rows)
                break


def _read_box(outline: Array, parts: list[Any], vertices: list[Array]) -> tuple[list[list[float]], int]:
    """Return the rows of the box with `outline`, if it is one, and how many of `parts` belong to it.

    `vertices` holds the (position, value) pairs of each part.
    """
    if len(parts) < 3 or any(len(whisker) != 2 for whisker in vertices[:2]):
        return [], 0
    (position, lower_quartile), (_, minimum), (_, upper_quartile), (_, maximum) = np.concatenate(vertices[:2])
    is_box = np.array_equal(outline[0], outline[-1]) and outline[0, 1] == lower_quartile
    if not is_box or (np.concatenate(vertices[:2])[:, 0] != position).any():
        return [], 0
    median, outliers, part_count = None, [], 2
    for part, points in zip(parts[2:], vertices[2:], strict=True):
        has_line = part.get_linestyle() != "None"
        is_crossbar = len(points) == 2 and points[0, 1] == points[1, 1]
        is_crossbar = is_crossbar and points[0, 0] < position < points[1, 0]
        if not (is_crossbar if has_line else (points[:, 0] == position).all()):
            break
        part_count += 1
        is_average = part.get_zorder() > parts[0].get_zorder()  # the median, then the mean
        if is_average and median is None:
            median = points[0, 1]
        elif not (is_average or has_line):
            outliers = list(points[:, 1]) if len(MarkerStyle(part.get_marker()).get_path()) else []
            break
    if median is None:
        return [], 0
    summary = [position, minimum, lower_quartile, median, upper_quartile, maximum]
    return [[*summary, value] for value in (median, *outliers)], part_count
