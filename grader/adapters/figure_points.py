"""Comparing the points of two subplots: their locations, and what their colors, markers and sizes show."""

import numpy as np

from grader.adapters.figure_context import SubplotPair
from grader.adapters.figure_data import NO_COLOR, Array, PlotMismatchError, Series, Subplot
from grader.adapters.figure_geometry import find_matches

_COLOR, _MARKER, _SIZE, _VALUE = range(-4, 0)
_MAX_CLASS_COUNT = 20


def compare_points(pair: SubplotPair) -> None:
    """Raise `PlotMismatchError` unless the subplots of `pair` have the same points.

    The markers of a line count as points only if the other subplot draws all of them as points.
    """
    if not (pair.actual.select_series("points") or pair.expected.select_series("points")):
        return
    actual = _collect_points(pair, pair.actual, pair.expected)
    expected = _collect_points(pair, pair.expected, pair.actual)
    actual_locations, expected_locations = _locate(pair, actual), _locate(pair, expected)
    is_missing = find_matches(expected_locations, actual_locations) < 0
    location_ids = find_matches(actual_locations, expected_locations)
    is_extra = location_ids < 0
    for line in pair.expected.select_series("line") if is_extra.any() else ():
        # Points on all vertices of a line are its markers.
        vertices = _locate(pair, _get_vertices(line))
        if (find_matches(vertices, actual_locations) >= 0).all():
            is_extra &= find_matches(actual_locations, vertices) < 0
    if is_missing.any() or is_extra.any():
        raise PlotMismatchError(_describe_difference(pair, expected[is_missing], actual[is_extra]))
    if len(expected) and pair.options.same_groups:
        is_matched = location_ids >= 0
        expected_ids = find_matches(expected_locations, expected_locations)
        _compare_encodings(pair, actual[is_matched], location_ids[is_matched], expected, expected_ids)


def _locate(pair: SubplotPair, rows: Array) -> Array:
    return pair.coordinates.convert(rows[:, : pair.dimension_count], ignore_noise=True)


def _get_vertices(line: Series) -> Array:
    return line.rows[np.isfinite(line.rows).all(axis=1)]


def _collect_points(pair: SubplotPair, subplot: Subplot, other: Subplot) -> Array:
    """Return the points of `subplot`, with the markers of each line that `other` draws as points."""
    rows, other_locations = (
        [pair.stack_rows(subplot, "points")],
        _locate(pair, pair.stack_rows(other, "points")),
    )
    for line in subplot.select_series("line")[:100]:
        vertices = _get_vertices(line)
        if line.has_markers and (find_matches(_locate(pair, vertices), other_locations) >= 0).all():
            rows.append(np.column_stack([vertices, np.tile([line.color, 0, 1, np.nan], (len(vertices), 1))]))
    points = np.concatenate(rows)
    return points[np.isfinite(_locate(pair, points)).all(axis=1)]


def _describe_difference(pair: SubplotPair, missing: Array, extra: Array) -> str:
    def describe_points(rows: Array) -> str:
        first = pair.format_point(rows[0])
        return f"the point {first}" if len(rows) == 1 else f"{len(rows)} points, such as {first}"

    if not len(extra):
        return f"lacks {describe_points(missing)}"
    if not len(missing):
        return f"should not have {describe_points(extra)}"
    offsets = (_locate(pair, extra) - _locate(pair, missing[:1])) / pair.coordinates.spans
    nearest = extra[np.argmin(np.abs(offsets).sum(axis=1))]
    return f"lacks {describe_points(missing)}. Its nearest other point is {pair.format_point(nearest)}"


def _compare_encodings(
    pair: SubplotPair, actual: Array, actual_ids: Array, expected: Array, expected_ids: Array
) -> None:
    """Compare what the styles of the points show. The ids number the locations by rows of `expected`."""
    values = expected[np.isfinite(expected[:, _VALUE]), _VALUE]
    classes = np.unique(values)
    is_continuous = len(classes) > _MAX_CLASS_COUNT or (classes != np.round(classes)).any()
    if is_continuous and len(classes) > 2:
        has_value = np.isfinite(expected[:, _VALUE])
        unit = pair.options.tolerance.compute_unit(values)
        rows = np.column_stack([2 * expected_ids, expected[:, _VALUE] / unit])[has_value]
        matches = find_matches(rows, np.column_stack([2 * actual_ids, actual[:, _VALUE] / unit]))
        if (matches < 0).any():
            point = expected[has_value][np.argmin(matches)]
            raise PlotMismatchError(
                f"should color the point {pair.format_point(point)} by the value {point[_VALUE]:.7g}"
            )
        actual, expected = actual.copy(), expected.copy()
        actual[np.isfinite(actual[:, _VALUE]), _COLOR] = expected[has_value, _COLOR] = NO_COLOR
    if any(len(np.unique(series.rows[:, _SIZE])) > 2 for series in pair.expected.select_series("points")):
        _compare_sizes(pair, actual, actual_ids, expected, expected_ids)
        style_columns = [_COLOR, _MARKER]
    else:
        style_columns = [_COLOR, _MARKER, _SIZE]
    locations = np.unique(expected_ids)

    def number_styles(rows: Array, ids: Array, columns: list[int]) -> Array:
        """Return a number for each location, equal for those with the same set of styles."""
        styles = np.unique(np.nan_to_num(rows[:, columns]), axis=0, return_inverse=True)[1].ravel()
        pairs = np.unique(np.column_stack([ids, styles]), axis=0)
        weights = np.random.default_rng(0).integers(2**32, size=styles.max(initial=0) + 1)
        return np.bincount(pairs[:, 0], weights[pairs[:, 1]], len(expected))[locations]

    groups = number_styles(expected, expected_ids, style_columns)
    group_count = len(np.unique(groups))
    if group_count == 1 or (group_count == len(locations) and not len(classes)):
        return  # one style, or the color cycle of one call for each point
    points = expected[locations]
    if conflict := _find_conflict(number_styles(actual, actual_ids, style_columns), groups):
        first, second = (pair.format_point(points[index]) for index in conflict)
        raise PlotMismatchError(
            f"draws the points {first} and {second} alike, but they are in different groups"
        )
    # A group that has its own marker may have several colors.
    shapes = number_styles(expected, expected_ids, style_columns[1:])
    group_shapes, shape_counts = np.unique(
        shapes[np.unique(groups, return_index=True)[1]], return_counts=True
    )
    needs_color = np.isin(shapes, group_shapes[shape_counts > 1])
    if conflict := _find_conflict(
        groups[needs_color], number_styles(actual, actual_ids, [_COLOR])[needs_color]
    ):
        first, second = (pair.format_point(points[needs_color][index]) for index in conflict)
        raise PlotMismatchError(
            f"colors the points {first} and {second} differently, but they are in one group"
        )


def _find_conflict(keys: Array, values: Array) -> tuple[int, int] | None:
    """Return two indices with equal `keys` and different `values`, or None."""
    order = np.argsort(keys, kind="stable")
    conflicts = np.flatnonzero((np.diff(keys[order]) == 0) & (np.diff(values[order]) != 0))
    return (order[conflicts[0]], order[conflicts[0] + 1]) if len(conflicts) else None


def _compare_sizes(
    pair: SubplotPair, actual: Array, actual_ids: Array, expected: Array, expected_ids: Array
) -> None:
    """Require that the sizes of the points are in the expected order, at whatever scale."""
    actual_sizes, expected_sizes = np.zeros((2, len(expected)))
    np.maximum.at(actual_sizes, actual_ids, actual[:, _SIZE])
    np.maximum.at(expected_sizes, expected_ids, expected[:, _SIZE])
    bubbles = [series for series in pair.expected.select_series("points") if np.ptp(series.rows[:, _SIZE])]
    is_bubble = np.isin(expected_sizes, np.concatenate([series.rows[:, _SIZE] for series in bubbles]))
    order = np.flatnonzero(is_bubble)[np.argsort(expected_sizes[is_bubble])]
    is_larger = np.diff(expected_sizes[order]) > 1e-6 * expected_sizes.max()
    for index in np.flatnonzero(is_larger & ~(np.diff(actual_sizes[order]) > 0))[:1]:
        smaller, larger = (pair.format_point(point) for point in expected[order[index : index + 2]])
        raise PlotMismatchError(f"should draw the point {larger} larger than {smaller}")
