"""Comparing the bars, boxes, pies, arrows and other rows of numbers of two subplots."""

from itertools import product

import numpy as np

from grader.adapters.figure_context import SubplotPair
from grader.adapters.figure_data import (
    BAR_KINDS,
    BOX_KINDS,
    Array,
    PlotMismatchError,
    Series,
    normalize_label,
)
from grader.adapters.figure_geometry import find_matches

_BOX_WORDING = "a box at {0} with the whiskers {1} and {5} and the quartiles {2}, {3} and {4}"
# By kind: a description of one row, by its formatted columns.
_ROW_WORDING = {
    **dict.fromkeys(BOX_KINDS, _BOX_WORDING),
    "vertical band": "a band from x = {0} to {1}",
    "horizontal band": "a band from y = {0} to {1}",
    "arrows": "an arrow at ({0}, {1}) with the components ({2}, {3})",
    "cells": "a cell at ({0}, {1}) with the value {2}",
    "surface": "a surface through ({0}, {1}, {2})",
}


def compare_shapes(pair: SubplotPair) -> None:
    """Raise `PlotMismatchError` unless the subplots of `pair` have the same bars, pies and other shapes."""
    kinds = {series.kind for series in (*pair.actual.series, *pair.expected.series)}
    for axis_index, kind in enumerate(BAR_KINDS):
        if kind in kinds:
            _compare_bars(pair, axis_index)
    for kind, wording in _ROW_WORDING.items():
        if kind in kinds and kind in BOX_KINDS:
            _compare_rows(pair, kind, wording, column_count=6)
            _compare_rows(pair, kind, "an outlier at {6} for the box at {0}")
        elif kind in kinds:
            _compare_rows(pair, kind, wording)
    if "pie" in kinds:
        _compare_pies(pair)


def _compare_rows(pair: SubplotPair, kind: str, wording: str, column_count: int | None = None) -> None:
    """Compare the first `column_count` columns of the series of `kind`, as sets of rows."""
    column_axes = pair.expected.get_column_axes(kind)[:column_count]
    actual, expected = (
        pair.stack_rows(subplot, kind)[:, :column_count] for subplot in (pair.actual, pair.expected)
    )
    actual, expected = (rows[np.isfinite(rows).all(axis=1)] for rows in (actual, expected))
    other_values = expected[:, [index is None for index in column_axes]]
    units = [
        pair.options.tolerance.compute_unit(other_values if index is None else pair.expected_values[index])
        for index in column_axes
    ]
    for verb, rows, others in (("lacks", expected, actual), ("should not have", actual, expected)):
        for row in rows[find_matches(rows / units, others / units) < 0][:1]:
            texts = (
                f"{value:.7g}" if index is None else pair.format_coordinate(value, index)
                for value, index in zip(row, column_axes, strict=True)
            )
            raise PlotMismatchError(f"{verb} {wording.format(*texts)}")


def _compare_bars(pair: SubplotPair, axis_index: int) -> None:
    """Compare the bars that stand on the axis `axis_index`, whatever their widths and stacking order."""
    actual_series, expected_series = (
        subplot.select_series(BAR_KINDS[axis_index]) for subplot in (pair.actual, pair.expected)
    )
    position_unit, value_unit = (
        pair.options.tolerance.compute_unit(pair.expected_values[index])
        for index in (axis_index, 1 - axis_index)
    )
    units = np.array([position_unit, *[2 * value_unit] * 3])
    actual_layouts, expected_layouts = (
        [[_summarize_bars(series, anchors, units) for anchors in layout] for layout in _list_anchors(series)]
        for series in (actual_series, expected_series)
    )
    for actual_layout, expected_layout in product(actual_layouts, expected_layouts):
        for actual, expected in zip(actual_layout, expected_layout, strict=True):
            if (
                min(
                    find_matches(actual, expected).min(initial=0),
                    find_matches(expected, actual).min(initial=0),
                )
                >= 0
            ):
                return
    actual, expected = actual_layouts[-1][0], expected_layouts[-1][0]
    for column_count in (2, 4):  # the stacks matter only once the positions and heights agree
        missing, extra = (
            rows[find_matches(rows[:, :column_count], others[:, :column_count]) < 0]
            for rows, others in ((expected, actual), (actual, expected))
        )
        if len(missing) or len(extra):
            break
    position, height, base, top = (missing if len(missing) else extra)[0] * units
    location = f"at {'xy'[axis_index]} = {pair.format_coordinate(round(position, 12), axis_index)}"
    size = ("height", "length")[axis_index]
    if not len(missing):
        raise PlotMismatchError(f"should not have a bar of {size} {height:.7g} {location}")
    replacements = extra[np.abs(extra[:, 0] - missing[0, 0]) <= 1]
    if not len(replacements):
        counts = [sum(len(series.rows) for series in side) for side in (actual_series, expected_series)]
        note = f". It has {counts[0]} bars, and should have {counts[1]}" if counts[0] != counts[1] else ""
        raise PlotMismatchError(f"lacks a bar of {size} {height:.7g} centered {location}{note}")
    if (np.abs(replacements[:, 1] - missing[0, 1]) <= 1).any():
        raise PlotMismatchError(
            f"has bars {location} that should together reach from {base:.7g} to {top:.7g}"
        )
    raise PlotMismatchError(
        f"has a bar of {size} {replacements[0, 1] * units[1]:.7g} {location}, which should be {height:.7g}"
    )


def _list_anchors(all_series: list[Series]) -> list[list[Array]]:
    """Return the positions that each bar may stand for: its center, its left edge, its group's first center.

    If the series are side by side, a second list has the same positions for each bar's whole group.
    """
    left, right = np.concatenate([np.empty((0, 4)), *(series.rows for series in all_series)])[:, :2].T
    layouts = [[(left + right) / 2, left, (left + right) / 2]]
    if len(all_series) > 1 and len({len(series.rows) for series in all_series}) == 1:
        left, right = left.reshape(len(all_series), -1), right.reshape(len(all_series), -1)
        centers = (left + right) / 2
        if (centers.max(axis=0)[:-1] < centers.min(axis=0)[1:]).all() and centers.shape[1] > 1:
            anchors = [(left.min(axis=0) + right.max(axis=0)) / 2, left.min(axis=0), centers.min(axis=0)]
            layouts.append([np.tile(anchor, len(all_series)) for anchor in anchors])
    return layouts


def _summarize_bars(all_series: list[Series], positions: Array, units: Array) -> Array:
    """Return, in `units`, the position and height of each visible bar, and the base and top of its stack."""
    base, top = np.concatenate([np.empty((0, 4)), *(series.rows for series in all_series)])[:, 2:].T
    rows = np.column_stack([positions, top - base, np.minimum(base, top), np.maximum(base, top)]) / units
    rows = rows[np.isfinite(rows).all(axis=1) & (np.abs(rows[:, 1]) > 1e-6)]
    stack_ids = find_matches(rows[:, :1], rows[:, :1])
    for column, reduce in ((2, np.minimum), (3, np.maximum)):
        extremes = rows[:, column].copy()
        reduce.at(extremes, stack_ids, rows[:, column])
        rows[:, column] = extremes[stack_ids]
    return rows


def _compare_pies(pair: SubplotPair) -> None:
    """Compare the fractions of the wedges: by name if both pies have the same names, or else by size."""
    actual, expected = (
        [
            (name, fraction)
            for series in subplot.select_series("pie")
            for name, fraction in zip(series.names, series.rows[:, 0], strict=True)
        ]
        for subplot in (pair.actual, pair.expected)
    )
    if len(actual) != len(expected):
        raise PlotMismatchError(f"has {len(actual)} wedges, but should have {len(expected)}")
    actual_names, expected_names = (
        sorted(normalize_label(name) for name, _ in side) for side in (actual, expected)
    )
    has_same_names = actual_names == expected_names and any(expected_names)
    for wedges in (actual, expected):
        wedges.sort(key=lambda wedge: (normalize_label(wedge[0]) if has_same_names else "", wedge[1]))
    for (_, fraction), (name, expected_fraction) in zip(actual, expected, strict=True):
        if not abs(fraction - expected_fraction) <= max(pair.options.tolerance.rtol, 1e-5):
            wedge = f"the wedge “{name}”" if has_same_names else "a wedge"
            raise PlotMismatchError(f"has {wedge} at {fraction:.2%}, which should be {expected_fraction:.2%}")
