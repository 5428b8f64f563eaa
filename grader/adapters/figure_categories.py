"""Aligning the categories and dates of two subplots, so that equal data has equal coordinates."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
from msgspec.structs import replace

from grader.adapters.figure_context import ComparisonOptions
from grader.adapters.figure_data import (
    BAR_KINDS,
    BOX_KINDS,
    Array,
    PlotMismatchError,
    Series,
    Subplot,
    normalize_label,
)

_UNPOSITIONED_KINDS = ("infinite line", "vertical band", "horizontal band", "image", "pie")


def align_axis(
    actual: Subplot, expected: Subplot, axis_index: int, options: ComparisonOptions
) -> list[tuple[Subplot, Subplot]]:
    """Return the (actual, expected) pairs, of which one must match, with aligned values on `axis_index`.

    Raise `PlotMismatchError` if the categories differ.
    """
    if expected.select_series("image") or len(expected.axes) == 3:  # their tick labels are decoration
        return [(actual, expected)]
    names, expected_names = _get_categories(actual, axis_index), _get_categories(expected, axis_index)
    numbers, expected_numbers = _parse_numbers(names), _parse_numbers(expected_names)
    positions = {normalize_label(name): position for name, position in expected_names.items()}
    if positions and set(map(normalize_label, names)) == positions.keys():
        targets = [positions[normalize_label(name)] for name in names]
        if options.same_order and _get_order(actual, targets, axis_index) != _get_order(
            expected, sorted(targets), axis_index
        ):
            raise PlotMismatchError(
                f"should have its categories in the order {_format_names(expected_names)}"
            )
        return [
            (
                _move_to_ticks(actual, axis_index, names.values(), targets),
                _move_to_ticks(expected, axis_index, expected_names.values(), expected_names.values()),
            )
        ]
    has_bars = bool(expected.select_series(BAR_KINDS[axis_index], BOX_KINDS[axis_index]))
    if expected_names and not expected_numbers and (has_bars or expected.axes[axis_index].has_categories):
        # A line plot of pandas labels only some of its categories.
        is_subset = all(
            positions.get(normalize_label(name)) == at for name, at in actual.axes[axis_index].ticks.items()
        )
        if has_bars or not (actual.axes[axis_index].ticks and is_subset):
            actual_description = f"the categories {_format_names(names)}" if names else "no category names"
            raise PlotMismatchError(
                f"has {actual_description} on its {'xy'[axis_index]} axis, "
                f"but should have {_format_names(expected_names)}"
            )
    if expected.select_series(BOX_KINDS[axis_index]):
        return [(_number_boxes(actual, axis_index), _number_boxes(expected, axis_index))]
    pairs = [(actual, expected)]
    if expected_numbers:  # text such as "2019" stands for a number, which the answer may use directly
        converted = _move_to_ticks(expected, axis_index, expected_names.values(), expected_numbers)
        converted.axes[axis_index] = replace(converted.axes[axis_index], ticks={})
        is_rounded_text = np.allclose(expected_numbers, list(expected_names.values()), rtol=0.05)
        pairs = [(actual, converted), *(pairs if is_rounded_text else ())]
    if numbers and (has_bars or expected_numbers or _is_evenly_spaced(numbers)):
        pairs.insert(0, (_move_to_ticks(actual, axis_index, names.values(), numbers), pairs[0][1]))
    if months := max(subplot.axes[axis_index].period_months for subplot in (actual, expected)):
        return [
            (_floor_dates(first, axis_index, months), _floor_dates(second, axis_index, months))
            for first, second in pairs
        ]
    return pairs


def _format_names(names: Iterable[str]) -> str:
    texts = [f"“{name}”" for name in names]
    return ", ".join(texts[:8]) + (", …" if len(texts) > 8 else "")


def _get_order(subplot: Subplot, targets: list[float], axis_index: int) -> list[float]:
    """Return `targets`, the categories of `subplot` by position, in the order in which they are shown."""
    return targets[::-1] if subplot.axes[axis_index].is_inverted else targets


def _get_positions(subplot: Subplot, series: Series, axis_index: int) -> Array:
    coordinates = subplot.get_coordinates(series, axis_index)
    if _is_bar_series(series, axis_index):
        coordinates = coordinates.mean(axis=1)
    return coordinates[np.isfinite(coordinates)]


def _is_bar_series(series: Series, axis_index: int) -> bool:
    return series.kind == BAR_KINDS[axis_index]


def _find_nearest_ticks(values: Array, ticks: Array) -> tuple[Array, Array]:
    """Return the index of the nearest of the sorted `ticks` to each of `values`, and whether it is near."""
    indices = np.searchsorted((ticks[:-1] + ticks[1:]) / 2, values)
    spacing = np.diff(ticks).min() if len(ticks) > 1 else 1
    return indices, np.abs(values - ticks[indices]) < 0.499 * spacing


def _get_categories(subplot: Subplot, axis_index: int) -> dict[str, float]:
    """Return the ticks of the axis `axis_index` by position, if they name the data and not a scale."""
    axis = subplot.axes[axis_index]
    names = dict(sorted(axis.ticks.items(), key=lambda tick: tick[1]))
    if axis.has_categories or not names:
        return names
    ticks = np.array(list(names.values()))
    for series in subplot.series:
        if series.kind not in _UNPOSITIONED_KINDS:
            positions = _get_positions(subplot, series, axis_index)
            indices, is_near = _find_nearest_ticks(positions, ticks)
            if _is_bar_series(series, axis_index) or series.kind in BOX_KINDS:
                is_categorical = is_near.all() and len(np.unique(indices)) == len(np.unique(positions))
            else:
                is_categorical = np.array_equal(positions, ticks[indices]) or _has_bars(subplot, axis_index)
            if not is_categorical:
                return {}
    return names


def _has_bars(subplot: Subplot, axis_index: int) -> bool:
    return any(_is_bar_series(series, axis_index) for series in subplot.series)


def _parse_numbers(names: Iterable[str]) -> list[float]:
    """Return `names` as numbers, or as days since 1970. Return no values if any is other text."""
    with suppress(ValueError):
        numbers = [float(name.replace("−", "-")) for name in names]
        return numbers if all(abs(number) < 1e100 for number in numbers) else []
    with suppress(ValueError, TypeError):
        return [(datetime.fromisoformat(name) - datetime(1970, 1, 1)) / timedelta(days=1) for name in names]
    return []


def _is_evenly_spaced(numbers: list[float]) -> bool:
    steps = np.diff(numbers)
    return bool((steps > 0).all() and np.allclose(steps, steps[:1]))


def _map_positions(subplot: Subplot, axis_index: int, convert: Callable[[Array], Array]) -> Subplot:
    """Return a copy of `subplot` with `convert` applied on `axis_index`. Bars keep only their centers."""
    all_series = []
    for series in subplot.series:
        if series.kind not in _UNPOSITIONED_KINDS:
            columns = [index == axis_index for index in subplot.get_column_axes(series.kind)]
            rows, values = series.rows.copy(), series.rows[:, columns]
            is_bar_series = _is_bar_series(series, axis_index)
            rows[:, columns] = convert(values.mean(axis=1, keepdims=True) if is_bar_series else values)
            series = replace(series, rows=rows)
        all_series.append(series)
    return replace(subplot, series=all_series, axes=list(subplot.axes))


def _move_to_ticks(
    subplot: Subplot, axis_index: int, ticks: Iterable[float], targets: Iterable[float]
) -> Subplot:
    """Return `subplot` with the data near each of the sorted `ticks` moved to its entry of `targets`."""
    tick_array, target_array = np.array(list(ticks)), np.array(list(targets))

    def move_values(values: Array) -> Array:
        indices, is_near = _find_nearest_ticks(values, tick_array)
        return np.where(is_near, target_array[indices], values)

    return _map_positions(subplot, axis_index, move_values)


def _number_boxes(subplot: Subplot, axis_index: int) -> Subplot:
    """Return `subplot` with its boxes at 1, 2, 3 and so on."""
    positions = sorted({series.rows[0, 0] for series in subplot.select_series(BOX_KINDS[axis_index])})
    return (
        _move_to_ticks(subplot, axis_index, positions, range(1, len(positions) + 1)) if positions else subplot
    )


def _floor_dates(subplot: Subplot, axis_index: int, period_months: int) -> Subplot:
    """Return `subplot` with each date moved to the start of its period of `period_months`."""

    def floor_days(days: Array) -> Array:
        is_date = np.abs(days) < 10**6
        dates = np.floor(np.where(is_date, days, 0) + 1e-6).astype(int).astype("datetime64[D]")
        months = dates.astype("datetime64[M]").astype(int) // period_months * period_months
        return np.where(is_date, months.astype("datetime64[M]").astype("datetime64[D]").astype(float), days)

    return _map_positions(subplot, axis_index, floor_days)
