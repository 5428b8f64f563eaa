"""Drawing `PlotData` for a report. Only a bounded amount of the data is drawn, and no text is parsed."""

import io
import math
import warnings
from typing import Any

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from grader.adapters.figure_data import BAR_KINDS, BOX_KINDS, NO_COLOR, Array, PlotData, Series, Subplot
from grader.adapters.figure_geometry import split_polylines
from grader.text import escape_control_characters, truncate_text

_MAX_POSITIONS = 9
_MAX_SERIES = 60
_MAX_ROWS = 20_000  # of one picture
_MAX_TICKS = 24
_STYLE: dict[str, Any] = {"font.size": 9, "agg.path.chunksize": 1000, "image.interpolation": "nearest"}


def render_plot(plot: PlotData) -> bytes | None:
    """Return `plot` as a PNG, or None if Matplotlib cannot draw its values."""
    groups = [twins[:3] for twins in plot.group_twins()][:_MAX_POSITIONS]
    column_count = math.ceil(math.sqrt(len(groups))) or 1
    row_count = math.ceil(len(groups) / column_count) or 1
    max_series = max(_MAX_SERIES // max(len(groups), 1), 12)
    series_count = sum(min(len(subplot.series), max_series) for twins in groups for subplot in twins)
    with warnings.catch_warnings(action="ignore"), matplotlib.style.context(["default", _STYLE]):
        size = (4.4, 3.3) if len(groups) < 2 else (2.2 + 1.5 * column_count, 1.2 + 1.5 * row_count)
        figure = Figure(figsize=size, dpi=150, layout="constrained")
        buffer = io.BytesIO()
        try:
            for number, twins in enumerate(groups, 1):
                projection = {"3d": "3d", "polar": "polar"}.get(twins[0].projection)
                axes = figure.add_subplot(row_count, column_count, number, projection=projection)
                for subplot in twins:
                    target = axes if subplot is twins[0] else axes.twinx()
                    for series in subplot.series[:max_series]:
                        _draw_series(target, subplot, series, _MAX_ROWS // series_count)
                    _decorate_axes(target, subplot)
                _draw_legend(axes, twins[0])
            if not groups:
                figure.text(0.5, 0.5, "no data", ha="center", color="gray")
            figure.savefig(buffer, format="png", metadata={"Software": None})
        except Exception:  # the values may be forged, and a picture is optional
            return None
    return buffer.getvalue()


def _format_text(text: str, max_length: int = 50) -> str:
    return escape_control_characters(truncate_text(" ".join(text.split()), max_length)).replace("$", r"\$")


def _format_color(color: float) -> str:
    return f"#{int(color):06x}" if 0 <= color < 0xFFFFFF else "gray"


def _draw_series(axes: Any, subplot: Subplot, series: Series, max_rows: int) -> None:
    kind, color = series.kind, "C0" if series.color == NO_COLOR else _format_color(series.color)
    if kind == "image":
        _draw_image(axes, series)
        return
    rows = series.rows[:: math.ceil(len(series.rows) / max_rows)]
    coordinates = rows[:, : len(subplot.axes)].T
    if kind == "points":
        axes.scatter(
            *coordinates, s=np.clip(rows[:, -2] / 2, 4, 300), c=list(map(_format_color, rows[:, -4]))
        )
    elif kind in ("line", "contours"):
        axes.plot(*coordinates, color=color, marker="o" if series.has_markers else "", markersize=3)
    elif kind == "surface":
        axes.scatter(*coordinates, s=2, c=coordinates[-1])
    elif kind == "filled area":
        axes.add_collection(PolyCollection(list(split_polylines(rows)), color=color, alpha=0.4))
    elif kind == "infinite line":
        _draw_infinite_line(axes, series.rows, color)
    elif kind in BAR_KINDS:
        corners = rows[:, [[0, 2], [0, 3], [1, 3], [1, 2]]][..., :: -1 if kind == BAR_KINDS[1] else 1]
        axes.add_collection(
            PolyCollection(list(corners), facecolor=color, edgecolor="white", lw=0.4, alpha=0.8)
        )
    elif kind in BOX_KINDS:
        statistics = dict(zip(("whislo", "q1", "med", "q3", "whishi"), rows[0, 1:6], strict=True))
        orientation = "vertical" if kind == BOX_KINDS[0] else "horizontal"
        axes.bxp(
            [{**statistics, "fliers": rows[1:, 6]}],
            rows[:1, 0],
            0.5,
            orientation=orientation,
            manage_ticks=False,
        )
    elif kind in ("vertical band", "horizontal band"):
        (axes.axvspan if kind == "vertical band" else axes.axhspan)(*rows[0], color=color, alpha=0.25)
    elif kind == "arrows":
        axes.quiver(*rows.T, color=color, angles="xy")
    elif kind == "cells":
        axes.scatter(*coordinates, c=rows[:, 2], marker="h", s=12)
    elif kind == "pie":
        names = [_format_text(name, 16) for name in series.names[:_MAX_TICKS]]
        axes.pie(series.rows[:_MAX_TICKS, 0], labels=names, autopct="%.1f%%")
    if kind != "pie":
        axes.autoscale_view()


def _draw_infinite_line(axes: Any, rows: Array, color: str) -> None:
    x, y = rows[0]
    if np.isnan(x):
        axes.axhline(y, color=color)
    elif np.isnan(y):
        axes.axvline(x, color=color)
    else:
        axes.axline(*map(tuple, rows), color=color)


def _draw_image(axes: Any, series: Series) -> None:
    steps = [math.ceil(length / 300) for length in series.rows.shape[:2]]
    extent = []
    for centers in series.vectors:
        margin = np.ptp(centers) / (2 * len(centers) - 2) if len(centers) > 1 else 0.5
        extent += [centers[0] - margin, centers[-1] + margin]
    image = axes.imshow(series.rows[:: steps[0], :: steps[1]], origin="lower", extent=extent, aspect="auto")
    if series.rows.ndim == 2 and len(axes.images) == 1:
        axes.figure.colorbar(image, ax=axes)


def _decorate_axes(axes: Any, subplot: Subplot) -> None:
    for name, axis in zip("xyz", subplot.axes, strict=False):
        target = getattr(axes, f"{name}axis")
        if axis.scale in ("log", "symlog", "logit"):
            getattr(axes, f"set_{name}scale")(axis.scale)
        if axis.has_dates:
            target.axis_date()
        if ticks := list(axis.ticks.items())[:: len(axis.ticks) // _MAX_TICKS + 1]:
            target.set_ticks(
                [position for _, position in ticks], [_format_text(text, 16) for text, _ in ticks]
            )
        if name == "x" and (axis.has_dates or sum(len(text) for text, _ in ticks) > 36):
            target.set_tick_params(rotation=45, labelrotation_mode="xtick")
        target.set_inverted(axis.is_inverted)
    for label_name in ("title", "xlabel", "ylabel", "zlabel")[: len(subplot.axes) + 1]:
        for name, texts in subplot.labels.items():
            if name == label_name and texts:
                axes.set(**{name: _format_text(texts[0])})


def _draw_legend(axes: Any, subplot: Subplot) -> None:
    if entries := list(subplot.legend_colors.items())[:8]:
        handles = [Line2D([], [], color=_format_color(color), linewidth=4) for _, color in entries]
        axes.legend(handles, [_format_text(text, 30) for text, _ in entries], handlelength=0.8, fontsize=8)
