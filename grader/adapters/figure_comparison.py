"""Deciding whether two plots show the same data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import permutations

import numpy as np
from msgspec.structs import replace

from grader.adapters.figure_categories import align_axis
from grader.adapters.figure_context import ComparisonOptions, SubplotPair
from grader.adapters.figure_data import BAR_KINDS, BOX_KINDS, PlotData, PlotMismatchError, Series, Subplot
from grader.adapters.figure_fields import compare_fields
from grader.adapters.figure_lines import compare_lines
from grader.adapters.figure_points import compare_points
from grader.adapters.figure_shapes import compare_shapes
from grader.errors import Wrong
from grader.text import pluralize

_MAX_PERMUTED_TWINS = 4
_SWAPPED_KINDS = {first: second for kinds in (BAR_KINDS, BOX_KINDS) for first, second in permutations(kinds)}

type SubplotCheck = Callable[[Subplot, Subplot], None]


def compare_plots(
    actual: PlotData,
    expected: PlotData,
    options: ComparisonOptions,
    subject: str,
    check_labels: SubplotCheck | None = None,
) -> None:
    """Raise `Wrong` unless `actual`, which messages call `subject`, shows the data of `expected`.

    Once all data agrees, `check_labels` gets each (actual, expected) pair of subplots.
    """
    actual_groups, expected_groups = list(actual.group_twins()), list(expected.group_twins())
    if expected_groups and not actual_groups:
        raise Wrong(f"{subject} shows no data: nothing visible was drawn.")
    if len(actual_groups) != len(expected_groups):
        raise Wrong(
            f"{subject} has {pluralize(len(actual_groups), 'subplot')} with data, "
            f"but should have {len(expected_groups)}."
        )

    @contextmanager
    def name_subplot(number: int) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except PlotMismatchError as error:
            location = f", in subplot {number} of {len(expected_groups)}," if len(expected_groups) > 1 else ""
            raise Wrong(f"{subject}{location} {error}.") from None

    matched_pairs = []
    for number, (twins, expected_twins) in enumerate(zip(actual_groups, expected_groups, strict=True), 1):
        with name_subplot(number):
            matched_pairs += [(number, pair) for pair in _match_twins(twins, expected_twins, options)]
    if check_labels:
        for number, pair in matched_pairs:
            with name_subplot(number):
                check_labels(*pair)


def _match_twins(
    twins: list[Subplot], expected_twins: list[Subplot], options: ComparisonOptions
) -> list[tuple[Subplot, Subplot]]:
    """Return the (actual, expected) pairs of the subplots at one position, which may be in any order."""
    if len(twins) != len(expected_twins):
        raise PlotMismatchError(
            f"has its data on {pluralize(len(twins), 'pair')} of axes, but should have {len(expected_twins)}"
        )
    if not options.same_data:
        return list(zip(twins, expected_twins, strict=True))
    errors = []
    for ordering in permutations(twins) if len(twins) <= _MAX_PERMUTED_TWINS else [twins]:
        pairs = list(zip(ordering, expected_twins, strict=True))
        try:
            for actual, expected in pairs:
                _explain_difference(actual, expected, options)
        except PlotMismatchError as error:
            errors.append(error)
        else:
            return pairs
    raise errors[0]


def _explain_difference(actual: Subplot, expected: Subplot, options: ComparisonOptions) -> None:
    """Like `compare_subplots`, but name the cause if exchanging the axes removes the difference."""
    try:
        compare_subplots(actual, expected, options)
    except PlotMismatchError:
        has_swapped_axes = False
        with suppress(PlotMismatchError):
            compare_subplots(_swap_axes(actual), expected, options)
            has_swapped_axes = True
        if has_swapped_axes:
            raise PlotMismatchError("has its x and y axes swapped") from None
        raise


def compare_subplots(actual: Subplot, expected: Subplot, options: ComparisonOptions) -> None:
    """Raise `PlotMismatchError` unless `actual` shows the data of `expected`, under `options`."""
    if actual.projection != expected.projection or len(actual.axes) != len(expected.axes):
        raise PlotMismatchError(f"has {actual.projection} axes, but should have {expected.projection} axes")
    for name, axis, expected_axis in zip("xyz", actual.axes, expected.axes, strict=False):
        if options.same_scales and axis.scale != expected_axis.scale:
            raise PlotMismatchError(
                f"has a {axis.scale} {name} axis, but should have a {expected_axis.scale} one"
            )
    pairs = [(actual, expected)]
    for axis_index in range(2):
        pairs = [aligned for pair in pairs for aligned in align_axis(*pair, axis_index, options)]
    errors = []
    for aligned_actual, aligned_expected in pairs:
        pair = SubplotPair(aligned_actual, aligned_expected, options)
        try:
            for compare_series in (compare_fields, compare_shapes, compare_points, compare_lines):
                compare_series(pair)
        except PlotMismatchError as error:
            errors.append(error)
        else:
            break
    else:
        raise errors[0]
    if not actual.visible_fraction >= expected.visible_fraction / 2:
        raise PlotMismatchError("has axis limits that hide most of its data")


def _swap_axes(subplot: Subplot) -> Subplot:
    def swap_series(series: Series) -> Series:
        if series.kind == "image":
            return replace(series, rows=series.rows.swapaxes(0, 1), vectors=series.vectors[::-1])
        if subplot.get_column_axes(series.kind)[:2] == (0, 1) and series.kind not in _SWAPPED_KINDS:
            return replace(series, rows=series.rows[:, [1, 0, *range(2, series.rows.shape[1])]])
        return replace(series, kind=_SWAPPED_KINDS.get(series.kind, series.kind))

    x_axis, y_axis, *z_axis = subplot.axes
    return replace(subplot, axes=[y_axis, x_axis, *z_axis], series=list(map(swap_series, subplot.series)))
