"""The adapter for Matplotlib's figures, axes and other artists. Judging them does not import Matplotlib."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Self, override

import numpy as np
lazy from matplotlib.artist import Artist

from grader.adapters.base import TypeAdapter, UnsupportedValueError, ValueJudge
from grader.adapters.figure_context import ComparisonOptions, format_point
from grader.adapters.figure_data import BAR_KINDS, BOX_KINDS, PlotData, Subplot, UnreadableArtistError
from grader.adapters.figure_geometry import Tolerance
from grader.adapters.mismatches import RESULT_NAME
from grader.text import pluralize
lazy from grader.adapters.figure_comparison import compare_plots
lazy from grader.adapters.figure_drawing import render_plot
lazy from grader.adapters.figure_extraction import extract_plot

PLOT_NAME = "The plot"
_MAX_DESCRIBED_SUBPLOTS = 6
_MAX_DESCRIBED_SERIES = 4


class Figure(TypeAdapter, frozen=True):
    """The data that a figure shows. `input_sizes` are the lengths and integers among the call's arguments."""

    plot: PlotData
    input_sizes: tuple[int, ...] = ()

    @classmethod
    @override
    def from_object(cls, value: Any) -> Self | None:
        return cls(read_artists([value])) if isinstance(value, Artist) else None

    @override
    def describe_value(self) -> str:
        return "a plot"

    @override
    def get_type_names(self) -> tuple[str, ...]:
        return ("Figure",)

    @override
    def format_text(self) -> str:
        groups = list(self.plot.group_twins())
        texts = ["; ".join(map(_describe_subplot, twins[:3])) for twins in groups[:_MAX_DESCRIBED_SUBPLOTS]]
        if len(groups) < 2:
            return f"a plot of {texts[0] if texts else 'no data'}"
        return "\n".join(f"subplot {number} of {len(groups)}: {text}" for number, text in enumerate(texts, 1))

    @override
    def render_png(self) -> bytes | None:
        return render_plot(self.plot)

    @override
    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        if not isinstance(answer, Figure):
            raise self.make_mismatch_error(answer, name)
        options = ComparisonOptions(Tolerance(judge.rtol, judge.atol), input_sizes=self.input_sizes)
        compare_plots(answer.plot, self.plot, options, PLOT_NAME if name == RESULT_NAME else name)


def find_figures(value: Any) -> list[Figure]:
    """Return the plots in the decoded `value`, at any depth of its lists and dicts."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return [figure for item in items for figure in find_figures(item)]
    return [value] if isinstance(value, Figure) else []


def read_artists(artists: Iterable[Any]) -> PlotData:
    """Return the data of the figures or axes of `artists`, or raise `UnsupportedValueError`."""
    try:
        with np.errstate(all="ignore"):
            return extract_plot(artists)
    except UnreadableArtistError as error:
        raise UnsupportedValueError(
            f"a plot with {error}, whose data cannot be read (use plot, scatter, bar, imshow or the like)"
        ) from None


def _describe_subplot(subplot: Subplot) -> str:
    texts = list(_describe_series(subplot))
    if len(texts) > _MAX_DESCRIBED_SERIES:
        texts[_MAX_DESCRIBED_SERIES - 1 :] = [f"{len(texts) - _MAX_DESCRIBED_SERIES + 1} more series"]
    scales = [
        f"{axis.scale} {name} axis"
        for name, axis in zip("xyz", subplot.axes, strict=False)
        if axis.scale != "linear"
    ]
    return ", ".join(texts) + (f" ({', '.join(scales)})" if scales else "")


def _describe_series(subplot: Subplot) -> Iterator[str]:
    nouns = {"points": "point", "arrows": "arrow", "cells": "cell", "pie": "wedge"}
    nouns |= {kind: kind.removesuffix("s") for kind in BAR_KINDS}
    counts: Counter[str] = Counter()
    for series in subplot.series:
        if series.kind in nouns or series.kind in BOX_KINDS:
            counts[nouns.get(series.kind, "boxplot")] += len(series.rows) if series.kind in nouns else 1
    yield from (pluralize(count, noun) for noun, count in counts.items())
    for series in subplot.series:
        if series.kind == "line" and np.isfinite(series.rows).all():
            ends = series.rows[np.argsort(series.rows[:, 0], kind="stable")[[0, -1]]]
            start, end = (format_point(row, subplot.axes, precision=4) for row in ends)
            yield f"a line from {start} to {end}"
        elif series.kind == "image":
            yield f"an image of shape {series.rows.shape}"
        elif series.kind not in (*nouns, *BOX_KINDS):
            yield {"line": "line segments", "infinite line": "a straight line", "contours": "contours"}.get(
                series.kind, f"a {series.kind}"
            )
