"""The adapters of pandas objects. Only conversion and restoration import pandas."""

import math
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
lazy import pandas as pd

from grader.adapters.base import TypeAdapter, ValueJudge, restore_value
from grader.adapters.row_labels import is_label_comparison_required, summarize_arguments
from grader.adapters.table_columns import Column, ShortText, format_cell, is_missing
from grader.adapters.table_comparison import TableView, compare_tables
from grader.adapters.table_formatting import format_table
from grader.adapters.times import TimeValue
from grader.errors import Wrong
from grader.text import pluralize


class Axis(msgspec.Struct, frozen=True, eq=False):
    """The labels of a table's rows or columns, with one `Column` for each level."""

    levels: Annotated[list[Column], msgspec.Meta(min_length=1, max_length=64)]
    class_name: Literal["Index", "RangeIndex", "MultiIndex"] = "Index"
    frequency: ShortText | None = None

    def __post_init__(self) -> None:
        if len(set(map(len, self.levels))) != 1:
            raise ValueError("levels must have one length")

    def __len__(self) -> int:
        return len(self.levels[0])

    @classmethod
    def from_index(cls, index: Any) -> Self:
        """Return the data of the pandas `index`."""
        if isinstance(index, pd.MultiIndex):
            names = enumerate(index.names)
            # `get_level_values` would take a number for a level's name.
            unnamed = index.set_names([None] * index.nlevels)
            levels = [Column.from_values(unnamed.get_level_values(level), name) for level, name in names]
            return cls(levels, "MultiIndex")
        frequency = index.freqstr if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else None
        is_range = isinstance(index, pd.RangeIndex)
        return cls([Column.from_values(index, index.name)], "RangeIndex" if is_range else "Index", frequency)

    def restore_index(self) -> Any:
        """Return a new pandas index with these labels."""
        names = [restore_value(level.name) for level in self.levels]
        arrays = [level.restore_values() for level in self.levels]
        if self.class_name == "MultiIndex":
            return pd.MultiIndex.from_arrays(arrays, names=names)
        if self.class_name == "RangeIndex":
            start, second = [*self.levels[0].values[:2].tolist(), 0, 0][:2]
            step = second - start if len(self) > 1 else 1
            return pd.RangeIndex(start, start + step * len(self), step, name=names[0])
        index = pd.Index(arrays[0], dtype=arrays[0].dtype, name=names[0], tupleize_cols=False)
        index_class: Any = type(index)
        return index_class(index, freq=self.frequency) if self.frequency else index

    def list_labels(self, rows: slice = slice(None)) -> list[Any]:
        """Return the labels in `rows`, which are tuples if there are several levels."""
        cells = [level.list_cells(rows) for level in self.levels]
        return cells[0] if len(cells) == 1 else list(zip(*cells, strict=True))

    def is_positional(self) -> bool:
        """Return whether the labels look like row numbers: unnamed, non-negative 64-bit integers."""
        level = self.levels[0]
        if len(self.levels) > 1 or level.name is not None or level.dtype != "int64":
            return False
        return isinstance(level.values, np.ndarray) and bool(np.all(level.values >= 0))

    def is_default(self) -> bool:
        """Return whether the labels are unnamed, and count the rows from 0."""
        return self.is_positional() and np.array_equal(self.levels[0].values, np.arange(len(self)))

    def holds_row_numbers(
        self, actual: Axis, args: tuple[Any, ...], is_data_by_default: bool = False
    ) -> bool:
        """Return whether these expected labels only number the rows, so that `actual` need not match them.

        The other parameters are as for `is_label_comparison_required`.
        """
        if not self.is_positional():
            return False
        if self.is_default() and (self.class_name == "RangeIndex" or not is_data_by_default):
            return True
        actual_labels = actual.levels[0].values if actual.is_positional() else None
        if actual_labels is not None and (actual_labels.dtype != np.int64 or len(actual) != len(self)):
            actual_labels = np.arange(len(self))  # the error is in the rows, and not in their labels
        return not is_label_comparison_required(
            actual_labels, self.levels[0].values, summarize_arguments(args), is_data_by_default
        )


def _make_positional_axis(length: int) -> Axis:
    return Axis([Column(None, "int64", np.arange(length))])


class DataFrame(TypeAdapter, frozen=True):
    """A `pandas.DataFrame`. The labels of `columns` are in `header`."""

    index: Axis
    header: Axis
    columns: list[Column]

    def __post_init__(self) -> None:
        if len(self.columns) != len(self.header) or {*map(len, self.columns)} - {len(self.index)}:
            raise ValueError("columns must match index and header")

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a DataFrame."""
        if not isinstance(value, pd.DataFrame):
            return None
        columns = [Column.from_values(series, None) for _, series in value.items()]
        return cls(Axis.from_index(value.index), Axis.from_index(value.columns), columns)

    def restore_object(self) -> Any:
        """Return the DataFrame, with its dtypes and labels."""
        columns = dict(enumerate(column.restore_values() for column in self.columns))
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(self.index)))
        frame.index, frame.columns = self.index.restore_index(), self.header.restore_index()
        return frame

    def describe_value(self) -> str:
        """Return the numbers of rows and columns."""
        rows, columns = pluralize(len(self.index), "row"), pluralize(len(self.columns), "column")
        return f"a DataFrame with {rows} and {columns}"

    def format_text(self) -> str:
        """Return the first and last rows as a grid."""
        return format_table(self.describe_value(), self.index.levels, self.header.list_labels(), self.columns)

    def get_plain_value(self) -> Any:
        """Return the rows without their labels, as a numeric array or as lists."""
        if not (self.columns and len(self.index)):
            return np.empty((len(self.index), len(self.columns)))
        columns = [column.get_plain_values() for column in self.columns]
        if all(isinstance(column, np.ndarray) for column in columns):
            return np.column_stack(columns)
        lists = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns]
        return list(map(list, zip(*lists, strict=True)))

    def get_dtype_name(self) -> str | None:
        """Return the dtype of the columns, if they all have the same."""
        dtypes = {column.dtype for column in self.columns}
        return dtypes.pop() if len(dtypes) == 1 else None

    def _make_view(self, has_row_numbers: bool = False) -> TableView:
        return TableView(self.index.levels, has_row_numbers, self.header.list_labels(), self.columns)

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Call `compare_result` without arguments."""
        self.compare_result(answer, judge, name, ())

    def compare_result(self, answer: Any, judge: ValueJudge, name: str, args: tuple[Any, ...]) -> None:
        """Require a DataFrame with the same labels and cells."""
        if not isinstance(answer, DataFrame):
            raise self.make_mismatch_error(answer, name)
        view = self._make_view(self.index.holds_row_numbers(answer.index, args))
        compare_tables(answer._make_view(), view, judge, name)


class Series(TypeAdapter, frozen=True):
    """A `pandas.Series`."""

    index: Axis
    column: Column

    def __post_init__(self) -> None:
        if len(self.column) != len(self.index):
            raise ValueError("column must match index")

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a Series."""
        if not isinstance(value, pd.Series):
            return None
        return cls(Axis.from_index(value.index), Column.from_values(value, value.name))

    def restore_object(self) -> Any:
        """Return the Series, with its dtype, name and labels."""
        series = self.column.restore_values()
        series.index, series.name = self.index.restore_index(), restore_value(self.column.name)
        return series

    def describe_value(self) -> str:
        """Return the number of rows."""
        return f"a Series with {pluralize(len(self.index), 'row')}"

    def format_text(self) -> str:
        """Return the first and last rows as a grid."""
        label = "" if self.column.name is None else self.column.name
        return format_table(self.describe_value(), self.index.levels, [label], [self.column])

    def get_plain_value(self) -> Any:
        """Return the values without their labels."""
        return self.column.get_plain_values()

    def get_dtype_name(self) -> str | None:
        """Return the dtype."""
        return self.column.dtype

    def _make_view(self, has_row_numbers: bool = False) -> TableView:
        return TableView(self.index.levels, has_row_numbers, None, [self.column])

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Call `compare_result` without arguments."""
        self.compare_result(answer, judge, name, ())

    def compare_result(self, answer: Any, judge: ValueJudge, name: str, args: tuple[Any, ...]) -> None:
        """Require a Series with the same labels and values or, for row numbers as labels, any sequence."""
        series = answer
        if not isinstance(answer, Series):
            if (column := _convert_to_column(answer)) is None:
                raise self.make_mismatch_error(answer, name)
            series = Series(_make_positional_axis(len(column)), column)
        # In `value_counts`, or a Series made from a dict, unnamed integer labels are part of the answer.
        label = self.column.name
        is_counts = isinstance(label, str) and label in ("count", "proportion")
        has_row_numbers = not is_counts and self.index.holds_row_numbers(series.index, args, label is None)
        if series is not answer and not (has_row_numbers or self.index.is_default()):
            raise self.make_mismatch_error(answer, name)
        compare_tables(series._make_view(), self._make_view(has_row_numbers), judge, name)


class Labels(TypeAdapter, frozen=True):
    """A `pandas.Index`, or an extension array such as a `Categorical` or the result of `unique()`."""

    axis: Axis
    class_name: ShortText

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is an Index or an extension array."""
        if isinstance(value, pd.Index):
            return cls(Axis.from_index(value), "Index")
        if isinstance(value, pd.api.extensions.ExtensionArray):
            return cls(Axis([Column.from_values(pd.Series(value), None)]), type(value).__name__)
        return None

    def restore_object(self) -> Any:
        """Return the Index or the extension array."""
        if self.class_name == "Index":
            return self.axis.restore_index()
        return self.axis.levels[0].restore_values().array

    def describe_value(self) -> str:
        """Return the length."""
        return f"{'an Index' if self.class_name == 'Index' else 'a pandas array'} of length {len(self.axis)}"

    def format_text(self) -> str:
        """Return the first entries."""
        texts = [format_cell(label) for label in self.axis.list_labels(slice(12))]
        return f"{self.class_name}([{', '.join(texts)}{', …' if len(self.axis) > 12 else ''}])"

    def get_plain_value(self) -> Any:
        """Return the entries."""
        levels = self.axis.levels
        return levels[0].get_plain_values() if len(levels) == 1 else list(map(list, self.axis.list_labels()))

    def get_type_names(self) -> tuple[str, ...]:
        """Return "Index", or the class name of the extension array."""
        return (self.class_name,)

    def get_dtype_name(self) -> str | None:
        """Return the dtype of the first level."""
        return self.axis.levels[0].dtype

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Require any sequence with the same entries."""
        columns = _convert_to_column(answer), _convert_to_column(self)
        if columns[0] is None:
            raise self.make_mismatch_error(answer, name)
        actual, expected = (TableView([], True, None, [column]) for column in columns if column is not None)
        compare_tables(actual, expected, judge, name)


def _convert_to_column(value: Any) -> Column | None:
    """Return the decoded `value` as a column if it is a flat sequence, or else None."""
    if isinstance(value, TypeAdapter) and not isinstance(value, DataFrame):
        value = value.get_plain_value()
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return Column(None, "object", value)
    return None


class MissingValue(TypeAdapter, frozen=True, eq=True):
    """`pandas.NA` or `pandas.NaT`."""

    name: Literal["NA", "NaT"]

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is NA or NaT."""
        return cls("NA") if value is pd.NA else cls("NaT") if value is pd.NaT else None

    def restore_object(self) -> Any:
        """Return the singleton."""
        return getattr(pd, self.name)

    def describe_value(self) -> str:
        """Return "NA" or "NaT"."""
        return self.name

    def format_text(self) -> str:
        """Return "NA" or "NaT"."""
        return self.name

    def get_plain_value(self) -> Any:
        """Return NaN."""
        return math.nan

    def get_type_names(self) -> tuple[str, ...]:
        """Return "NA" or "NaT"."""
        return (self.name,)

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Require NA, NaT or NaN."""
        if answer is None or not is_missing(answer):
            raise self.make_mismatch_error(answer, name)


class Period(TypeAdapter, frozen=True, eq=True):
    """A `pandas.Period`."""

    text: ShortText
    ordinal: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
    frequency: ShortText

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a Period."""
        return cls(str(value), value.ordinal, value.freqstr) if isinstance(value, pd.Period) else None

    def restore_object(self) -> Any:
        """Return the Period."""
        return pd.Period(ordinal=self.ordinal, freq=self.frequency)

    def format_text(self) -> str:
        """Return the period as pandas represents it."""
        return f"Period({self.text!r}, {self.frequency!r})"

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Require the same period."""
        if not isinstance(answer, Period):
            raise self.make_mismatch_error(answer, name)
        if answer != self:
            raise Wrong(f"{name} is {answer.format_text()}, but should be {self.format_text()}.")


class Interval(TypeAdapter, frozen=True, eq=True):
    """A `pandas.Interval`, such as a bin of `pandas.cut`."""

    left: Any
    right: Any
    closed: Literal["left", "right", "both", "neither"]

    def __post_init__(self) -> None:
        if not all(isinstance(bound, int | float | TimeValue) for bound in (self.left, self.right)):
            raise ValueError("left and right must be numbers or times")

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is an Interval."""
        if not isinstance(value, pd.Interval):
            return None
        left, right = (
            TimeValue.from_object(bound) or np.asarray(bound).item() for bound in (value.left, value.right)
        )
        return cls(left, right, value.closed)

    def restore_object(self) -> Any:
        """Return the Interval."""
        return pd.Interval(restore_value(self.left), restore_value(self.right), self.closed)

    def describe_value(self) -> str:
        """Return the kind of value."""
        return "an Interval"

    def format_text(self) -> str:
        """Return the interval in bracket notation."""
        opening = "[" if self.closed in ("left", "both") else "("
        closing = "]" if self.closed in ("right", "both") else ")"
        return f"{opening}{format_cell(self.left)}, {format_cell(self.right)}{closing}"
