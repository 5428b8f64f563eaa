"""The data that a figure shows, independent of Matplotlib and of the calls that drew it.

The structs validate themselves, since they are also decoded from a student's process.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

type Array = NDArray[Any]

MAX_MAGNITUDE = 1e150  # so that squares are finite
MAX_TEXT_LENGTH = 200
MAX_SUBPLOT_COUNT = 400
MAX_SERIES_COUNT = 20_000

Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
Number = Annotated[float, Meta(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Color = Annotated[int, Meta(ge=-1, le=0xFFFFFF)]  # 0xRRGGBB, or NO_COLOR
LabelName = Literal["title", "suptitle", "xlabel", "ylabel", "zlabel", "legend", "colorbar", "text"]
LABEL_NAMES = get_args(LabelName)
NO_COLOR = -1

# By kind of series: the axis of each column of its rows, or None for a column that is not a coordinate.
_COLUMN_AXES: dict[str, tuple[int | None, ...]] = {
    "points": (0, 1, None, None, None, None),  # x, y, color, marker, size, the value that the color shows
    "line": (0, 1),  # a row of NaN separates two polylines
    "filled area": (0, 1),  # its outline
    "infinite line": (0, 1),  # two points; the coordinate along a horizontal or vertical line is NaN
    "contours": (0, 1),  # at fixed fractions of the field's range, whichever levels were drawn
    "surface": (0, 1),  # its vertices
    "bars": (0, 0, 1, 1),  # left, right, base, top
    "horizontal bars": (1, 1, 0, 0),
    "boxes": (0, 1, 1, 1, 1, 1, 1),  # position, whisker, three quartiles, whisker, an outlier or the median
    "horizontal boxes": (1, 0, 0, 0, 0, 0, 0),
    "vertical band": (0, 0),
    "horizontal band": (1, 1),
    "arrows": (0, 1, None, None),  # x, y, u, v
    "cells": (0, 1, None),  # x, y, value
    "pie": (None,),  # fraction
    "image": (),  # `rows` is the matrix, by increasing y and x
}
KINDS_IN_3D = ("points", "line", "surface")  # there, z follows x and y
BAR_KINDS = ("bars", "horizontal bars")  # by the axis of their positions
BOX_KINDS = ("boxes", "horizontal boxes")


class Series(Struct):
    """The data of one artist. `_COLUMN_AXES` gives the columns of `rows` for each `kind`."""

    kind: str
    rows: np.ndarray
    color: Color = NO_COLOR
    has_markers: bool = False  # of a line
    names: list[Text] = []  # of a pie's wedges
    # For an image, the centers of its columns and rows. For contours, the field's range and the drawn levels.
    vectors: list[np.ndarray] = []

    def __post_init__(self) -> None:
        is_rgb = self.kind == "image" and self.rows.shape[2:] == (3,) and self.rows.dtype == np.uint8
        if self.kind not in _COLUMN_AXES or not (is_rgb or _is_bounded_array(self.rows, 2)):
            raise ValueError("kind or rows is invalid")
        if not self.rows.size or not all(_is_bounded_array(vector, 1) for vector in self.vectors):
            raise ValueError("rows is empty, or vectors is invalid")
        lengths = [len(vector) for vector in self.vectors]
        if (
            (self.kind == "image" and lengths != [self.rows.shape[1], self.rows.shape[0]])
            or (self.kind == "contours" and (len(lengths) != 2 or lengths[0] != 2))
            or (self.kind == "infinite line" and len(self.rows) != 2)
            or (self.kind == "pie" and len(self.names) != len(self.rows))
        ):
            raise ValueError("the lengths of the fields do not agree")


class Axis(Struct):
    """One axis of a subplot. `ticks` has the position of each tick whose text was given, by that text."""

    scale: Text = "linear"
    ticks: dict[Text, Number] = {}
    has_categories: bool = False  # the data are strings
    has_dates: bool = False  # the data are days since 1970
    period_months: Literal[0, 1, 3, 12] = 0  # pandas draws the month, quarter or year of a date
    is_inverted: bool = False


class Subplot(Struct):
    """The data of one Axes. Twin axes are separate subplots with the same `position`."""

    position: int
    projection: Text
    axes: Annotated[list[Axis], Meta(min_length=2, max_length=3)]
    series: list[Series]
    labels: dict[LabelName, list[Text]] = {}
    legend_colors: dict[Text, Color] = {}
    visible_fraction: float = 1.0  # of the data, within the axis limits

    def __post_init__(self) -> None:
        for series in self.series:
            if series.kind != "image" and series.rows.shape[1] != len(self.get_column_axes(series.kind)):
                raise ValueError("rows has the wrong number of columns")
            if len(self.axes) == 3 and series.kind not in KINDS_IN_3D:
                raise ValueError("kind is invalid in three dimensions")

    def get_column_axes(self, kind: str) -> tuple[int | None, ...]:
        """Return the axis index of each column of a series of `kind`, or None if it is not a coordinate."""
        column_axes = _COLUMN_AXES[kind]
        return (0, 1, 2, *column_axes[2:]) if len(self.axes) == 3 else column_axes

    def get_coordinates(self, series: Series, axis_index: int) -> Array:
        """Return the columns of `series` that are coordinates on the axis `axis_index`."""
        if series.kind == "image":
            return series.vectors[axis_index][:, None]
        return series.rows[:, [index == axis_index for index in self.get_column_axes(series.kind)]]

    def select_series(self, *kinds: str) -> list[Series]:
        """Return the series of any of `kinds`."""
        return [series for series in self.series if series.kind in kinds]


class PlotData(Struct):
    """The subplots of one or more figures that show any data, in reading order."""

    subplots: Annotated[list[Subplot], Meta(max_length=MAX_SUBPLOT_COUNT)]

    def __post_init__(self) -> None:
        if sum(len(subplot.series) for subplot in self.subplots) > MAX_SERIES_COUNT:
            raise ValueError("there are too many series")

    def group_twins(self) -> Iterator[list[Subplot]]:
        """Yield the subplots of each position."""
        for position in sorted({subplot.position for subplot in self.subplots}):
            yield [subplot for subplot in self.subplots if subplot.position == position]


class UnreadableArtistError(Exception):
    """An artist's data cannot be read. The message is a noun phrase for the artist."""

    def __init__(self, artist: Any, detail: str = "") -> None:
        super().__init__(f"a {type(artist).__name__[:60]}{detail}")


class PlotMismatchError(Exception):
    """Two plots differ. The message is a predicate, such as "lacks the point (1, 2)"."""


def normalize_label(text: str) -> str:
    """Return `text` without case, whitespace and the dollar signs of formulas."""
    return "".join(text.casefold().replace("$", "").split())


def _is_bounded_array(array: Array, dimension_count: int) -> bool:
    is_float_array = array.dtype == np.float64 and array.ndim == dimension_count
    return is_float_array and not (np.abs(array) > MAX_MAGNITUDE).any()
