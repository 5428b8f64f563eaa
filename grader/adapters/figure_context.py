"""What the comparisons of one pair of subplots share: options, units, and the wording of coordinates."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from grader.adapters.figure_data import Array, Axis, Series, Subplot
from grader.adapters.figure_geometry import CoordinateSystem, Tolerance


class ComparisonOptions(NamedTuple):
    """How strictly plots are compared. The `Plot` judge documents the flags."""

    tolerance: Tolerance = Tolerance()
    same_data: bool = True
    same_grid: bool = False
    same_order: bool = False
    same_groups: bool = True
    input_sizes: Collection[int] = ()  # a curve of one of these lengths has a grid that the arguments give
    same_scales: bool = True


class SubplotPair:
    """The `actual` and the `expected` subplot, whose categories are aligned, to compare under `options`."""

    def __init__(self, actual: Subplot, expected: Subplot, options: ComparisonOptions) -> None:
        self.actual, self.expected, self.options = actual, expected, options
        self.dimension_count = len(expected.axes)
        self.expected_values = [
            collect_coordinates(expected, expected.series, index) for index in range(self.dimension_count)
        ]
        is_logarithmic = [axis.scale == "log" for axis in expected.axes]
        self.coordinates = CoordinateSystem(self.expected_values, is_logarithmic, options.tolerance)

    def is_grid_given(self, sample_count: int) -> bool:
        """Return whether an answer must sample a curve as the reference does, at `sample_count` points."""
        # Beside points, the arguments give the number of those, and the curve is a fit.
        sizes = () if self.expected.select_series("points") else self.options.input_sizes
        return self.options.same_grid or any(abs(sample_count - size) <= 1 for size in sizes)

    def stack_rows(self, subplot: Subplot, *kinds: str) -> Array:
        """Return the rows of all series of `subplot` that are of `kinds`, which have the same columns."""
        empty = np.empty((0, len(subplot.get_column_axes(kinds[0]))))
        return np.concatenate([empty, *(series.rows for series in subplot.select_series(*kinds))])

    def format_coordinate(self, value: float, axis_index: int) -> str:
        """Return `value` as the axis `axis_index` shows it."""
        return format_coordinate(value, self.expected.axes[axis_index])

    def format_point(self, point: Array) -> str:
        """Return the coordinates at the start of the row `point`."""
        return format_point(point, self.expected.axes)


def collect_coordinates(subplot: Subplot, series: Iterable[Series], axis_index: int) -> Array:
    """Return the finite coordinates of all `series` of `subplot` on the axis `axis_index`."""
    values = np.concatenate([[], *(subplot.get_coordinates(item, axis_index).ravel() for item in series)])
    return values[np.isfinite(values)]


def format_coordinate(value: float, axis: Axis, precision: int = 7) -> str:
    """Return `value` as a category, a date or a number, as `axis` shows it."""
    for text, position in axis.ticks.items():
        if position == value:
            return f"“{text}”"
    if axis.has_dates and abs(value) < 10**6:
        return str(np.datetime64(round(value * 86400), "s")).removesuffix("T00:00:00")
    return f"{value + 0.0:.{precision}g}"


def format_point(point: Array, axes: list[Axis], precision: int = 7) -> str:
    """Return the coordinates at the start of the row `point`, as `axes` show them."""
    texts = (format_coordinate(value, axis, precision) for value, axis in zip(point, axes, strict=False))
    return f"({', '.join(texts)})"


def describe_series(subplot: Subplot, series: Series) -> str:
    """Return a noun phrase for `series` of `subplot`, with its legend entry if it has one."""
    names = [name for name, color in subplot.legend_colors.items() if color == series.color >= 0]
    return f"the {series.kind} “{names[0]}”" if len(names) == 1 else f"a {series.kind}"
