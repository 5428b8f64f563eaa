"""Converting Matplotlib's figures and axes to `PlotData`. It runs in the process that drew them."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from matplotlib import category, dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.figure import FigureBase
from matplotlib.legend import Legend
from matplotlib.offsetbox import AnchoredText
from matplotlib.spines import Spine
from matplotlib.text import Text

from grader.adapters.figure_artists import get_color, read_series
from grader.adapters.figure_data import (
    BAR_KINDS,
    MAX_TEXT_LENGTH,
    Axis,
    LabelName,
    PlotData,
    Subplot,
    UnreadableArtistError,
)

_DECORATION_TYPES = (Text, AnchoredText, Legend, Spine, MatplotlibAxis, Axes)
_MONTHS_BY_PERIOD: dict[str, Literal[0, 1, 3, 12]] = {"M": 1, "Q": 3, "Y": 12}


def extract_plot(artists: Iterable[Any]) -> PlotData:
    """Return the data of `artists`: of all axes of a figure, or of the axes that hold any other artist.

    Raise `UnreadableArtistError` if those axes hold an artist whose data cannot be read.
    """
    selected_axes: dict[Any, set[Any]] = {}  # by root figure
    for artist in artists:
        if figure := artist.get_figure(root=True):
            roots: Any = artist.axes if isinstance(artist, FigureBase) else _list_twins(artist.axes)
            selected_axes.setdefault(figure, set()).update(_include_insets(roots))
    subplots: list[Subplot] = []
    for figure, selection in selected_axes.items():
        if figure.images or figure.lines:
            raise UnreadableArtistError([*figure.images, *figure.lines][0], " outside any axes")
        all_axes = [axes for axes in _include_insets(figure.axes) if axes in selection and _is_shown(axes)]
        positions: dict[Any, int] = {}
        offset = subplots[-1].position + 1 if subplots else 0
        for axes in sorted(all_axes, key=_get_reading_key):
            if subplot := _extract_subplot(axes):
                subplot.position = offset + positions.setdefault(_list_twins(axes)[0], len(positions))
                subplots.append(subplot)
    return PlotData(subplots)


def _list_twins(axes: Any) -> list[Any]:
    """Return `axes` and the axes that `twinx` and `twiny` link to it, in the order of their creation."""
    if axes is None:
        return []
    siblings = axes._twinned_axes.get_siblings(axes)
    return [twin for twin in axes.get_figure(root=True).axes if twin in siblings] or [axes]


def _include_insets(all_axes: Iterable[Any]) -> Iterator[Any]:
    for axes in all_axes:
        yield axes
        yield from _include_insets(child for child in axes.child_axes if isinstance(child, Axes))


def _is_shown(axes: Any) -> bool:
    return axes.get_visible() and axes.figure.get_visible() and not hasattr(axes, "_colorbar")


def _get_reading_key(axes: Any) -> tuple[float, ...]:
    """Return a key that sorts `axes` by its top edge, then its left edge."""
    figure = axes.get_figure(root=True)
    box, spec = axes.get_position(original=True), axes.get_subplotspec()
    if spec is not None:  # the grid cell, which a color bar and a layout engine do not move
        box = spec.get_topmost_subplotspec().get_position(axes.figure)
    box = box.transformed(axes.figure.transSubfigure - figure.transFigure)
    return -round(box.y1, 2), round(box.x0, 2)


def _extract_subplot(axes: Any) -> Subplot | None:
    artists = [
        artist
        for artist in axes.get_children()
        if not isinstance(artist, _DECORATION_TYPES) and artist is not axes.patch
    ]
    if not (series := read_series(axes, artists)):
        return None
    matplotlib_axes = [axes.xaxis, axes.yaxis, *([axes.zaxis] if axes.name == "3d" else [])]
    subplot = Subplot(0, axes.name, list(map(_extract_axis, matplotlib_axes)), series)
    subplot.visible_fraction = _compute_visible_fraction(subplot, matplotlib_axes)
    for axis_index, axis in enumerate(matplotlib_axes):
        _convert_periods(subplot, axis_index, axis)
    twins = _list_twins(axes)
    legends = [child for twin in twins for child in twin.get_children() if isinstance(child, Legend)]
    entries = [
        (text, handle)
        for legend in (*legends, *axes.get_figure(root=True).legends)
        if legend.get_visible()
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=False)
    ]
    subplot.legend_colors = {
        name: get_color(handle) for text, handle in entries for name in _get_texts([text])
    }
    subplot.labels = {"legend": list(subplot.legend_colors), **_extract_labels(axes, twins)}
    return subplot


def _extract_axis(axis: Any) -> Axis:
    converter, formatter = axis.get_converter(), axis.get_major_formatter()
    has_categories = isinstance(converter, category.StrCategoryConverter)
    has_given_text = isinstance(formatter, ticker.FixedFormatter | ticker.FuncFormatter) and isinstance(
        axis.get_major_locator(), ticker.FixedLocator
    )
    ticks = {}
    if has_categories:
        ticks = axis.get_units()._mapping
    elif has_given_text:
        positions = axis.get_majorticklocs()
        ticks = dict(zip(formatter.format_ticks(positions), positions, strict=True))
    return Axis(
        scale=axis.get_scale(),
        ticks={
            str(text)[:MAX_TEXT_LENGTH]: float(position) for text, position in ticks.items() if text != ""
        },
        has_categories=has_categories,
        has_dates=isinstance(converter, dates.DateConverter | dates._SwitchableDateConverter),
        is_inverted=bool(axis.get_inverted()),
    )


def _convert_periods(subplot: Subplot, axis_index: int, axis: Any) -> None:
    """Convert the coordinates on `axis` to days, if they are the ordinals of pandas periods."""
    frequency = getattr(axis, "freq", None) or getattr(axis.get_major_formatter(), "freq", None)
    if type(axis.get_converter()).__name__ != "PeriodConverter" or frequency is None:
        return
    import pandas as pd

    def convert_ordinals(ordinals: Any) -> Any:
        is_finite = np.isfinite(ordinals)
        integers = np.round(np.where(is_finite, ordinals, 0)).astype(int).ravel()
        periods = pd.PeriodIndex.from_ordinals(integers, freq=frequency)
        subplot.axes[axis_index].period_months = _MONTHS_BY_PERIOD.get(periods.freqstr[0], 0)
        # A weekly index holds the last day of each week.
        times = periods.end_time.normalize() if periods.freqstr[0] == "W" else periods.start_time
        return np.where(is_finite, dates.date2num(times.to_numpy()).reshape(ordinals.shape), np.nan)

    for series in subplot.series:
        columns = [index == axis_index for index in subplot.get_column_axes(series.kind)]
        if series.kind == BAR_KINDS[axis_index]:
            centers = convert_ordinals(series.rows[:, :2].mean(axis=1, keepdims=True))
            series.rows[:, :2] = centers + np.array([-0.4, 0.4])
        elif any(columns):
            series.rows[:, columns] = convert_ordinals(series.rows[:, columns])
    subplot.axes[axis_index].has_dates, subplot.axes[axis_index].ticks = True, {}


def _compute_visible_fraction(subplot: Subplot, matplotlib_axes: list[Any]) -> float:
    """Return the fraction of a series' rows that are within the axis limits, averaged over the series."""
    if subplot.projection == "polar":
        return 1.0
    limits = [sorted(getattr(axis.axes, f"get_{axis.axis_name}lim")()) for axis in matplotlib_axes]
    fractions = []
    for series in subplot.series:
        is_hidden = np.zeros(len(series.rows), bool)
        for axis_index, (low, high) in enumerate(limits):
            coordinates = subplot.get_coordinates(series, axis_index)
            if coordinates.size:
                is_outside = (coordinates < low).all(axis=1) | (coordinates > high).all(axis=1)
                is_hidden |= is_outside.all() if series.kind == "image" else is_outside
        fractions.append(1 - is_hidden.mean())
    return float(np.mean(fractions))


def _get_texts(artists: Iterable[Any]) -> list[str]:
    texts = (artist.get_text().strip() for artist in artists if artist and artist.get_visible())
    return [text[:MAX_TEXT_LENGTH] for text in texts if text]


def _extract_labels(axes: Any, twins: list[Any]) -> dict[LabelName, list[str]]:
    """Return the texts of each label of `axes`. A label of its `twins` or of its figure may stand for it."""
    figure = axes.get_figure(root=True)
    titles = _get_texts(
        title for twin in twins for title in (twin.title, twin._left_title, twin._right_title)
    )
    suptitles = _get_texts([figure._suptitle])
    if all(other in twins or not _is_shown(other) for other in figure.axes):
        titles = suptitles = titles + suptitles
    colorbars = [other._colorbar for other in _include_insets(figure.axes) if hasattr(other, "_colorbar")]
    labels: dict[LabelName, list[str]] = {
        "title": titles,
        "suptitle": suptitles,
        "zlabel": _get_texts([axes.zaxis.label]) if axes.name == "3d" else [],
        "colorbar": [bar.long_axis.get_label_text()[:MAX_TEXT_LENGTH] for bar in colorbars],
        "text": _get_texts(text for twin in twins for text in twin.texts),
    }
    labels["xlabel"], labels["ylabel"] = (
        _get_texts([getattr(axes, name).label])
        or _get_texts([figure_label, *(getattr(other, name).label for other in shared.get_siblings(axes))])
        for name, figure_label, shared in (
            ("xaxis", figure._supxlabel, axes.get_shared_x_axes()),
            ("yaxis", figure._supylabel, axes.get_shared_y_axes()),
        )
    )
    for name in ("xlabel", "ylabel"):
        labels[name].sort()  # the order of shared axes varies between runs
    return labels
