"""The data of one column of a table, or of one level of its index."""

import datetime
import math
from typing import Annotated, Any, Self

import msgspec
import numpy as np
lazy import pandas as pd

from grader.adapters.base import TypeAdapter, UnsupportedValueError, restore_value
from grader.adapters.formatting import format_value
from grader.adapters.times import TimeUnit, TimeValue, get_zone_key

type ShortText = Annotated[str, msgspec.Meta(max_length=200)]

_NANOSECONDS_BY_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_NOT_A_TIME = -(2**63)


class TimeColumnInfo(msgspec.Struct, frozen=True, eq=False):
    """How to read a column of integers as local times or durations. `utc_offsets` are in seconds."""

    unit: TimeUnit
    utc_offsets: np.ndarray | None = None
    zone: ShortText = ""


class Column(msgspec.Struct, frozen=True, eq=False, omit_defaults=True):
    """The entries of a column. `values` is a numeric array or a list, in which None is a missing entry.

    No entry is stored by reference, so that a forged column cannot expand beyond the size of its bytes.
    """

    name: Any
    dtype: ShortText
    values: Any
    time_info: TimeColumnInfo | None = None
    categories: Column | None = None
    is_ordered: bool = False

    def __post_init__(self) -> None:
        is_array = isinstance(self.values, np.ndarray) and self.values.ndim == 1
        if not (is_array or isinstance(self.values, list)):
            raise ValueError("values must be a list or a 1-D array")
        if self.time_info is None:
            return
        offsets = self.time_info.utc_offsets
        for array in (self.values, *(() if offsets is None else (offsets,))):
            if array.dtype != np.int64 or array.shape != self.values.shape:
                raise ValueError("times and utc_offsets must be int64 arrays of one shape")
        if offsets is not None and ((offsets <= -86400) | (offsets >= 86400)).any():
            raise ValueError("utc_offsets must be less than a day")
        counts = self.values[self.values != _NOT_A_TIME]
        for count in (counts.min(initial=0), counts.max(initial=0)):
            self._make_time_value(int(count), None)  # raises if it is out of range

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def from_values(cls, values: Any, name: Any) -> Self:
        """Return the data of `values`, a Series, an Index or an extension array, under the label `name`."""
        dtype = values.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            entries = cls._list_entries(values.astype(object))
            return cls(
                name, "category", entries, None, cls.from_values(dtype.categories, None), dtype.ordered
            )
        if isinstance(dtype, pd.DatetimeTZDtype) or (isinstance(dtype, np.dtype) and dtype.kind in "mM"):
            return cls._from_times(pd.Index(values), name)
        if isinstance(dtype, np.dtype):
            array = np.asarray(values)
            return cls(name, str(dtype), array.copy() if dtype.kind in "biufc" else array.tolist())
        return cls(name, str(dtype), cls._list_entries(values))

    @staticmethod
    def _list_entries(values: Any) -> list[Any]:
        pairs = zip(values.tolist(), np.asarray(pd.isna(values)).tolist(), strict=True)
        return [None if is_missing else entry for entry, is_missing in pairs]

    @classmethod
    def _from_times(cls, times: Any, name: Any) -> Self:
        if getattr(times, "tz", None) is None:
            return cls(name, str(times.dtype), times.to_numpy().view(np.int64), TimeColumnInfo(times.unit))
        local_counts, utc_counts = (
            naive.to_numpy().view(np.int64) for naive in (times.tz_localize(None), times.tz_convert(None))
        )
        offsets = (local_counts - utc_counts) // (10**9 // _NANOSECONDS_BY_UNIT[times.unit])
        if not (zone := get_zone_key(times.tz)) and (fixed_offset := times.tz.utcoffset(None)) is not None:
            zone = str(datetime.timezone(fixed_offset))
        return cls(name, str(times.dtype), local_counts, TimeColumnInfo(times.unit, offsets, zone))

    def restore_values(self) -> Any:
        """Return the entries as a new Series of the original dtype."""
        if self.time_info:
            return self._restore_times(self.time_info)
        if isinstance(self.values, np.ndarray):
            return pd.Series(self.values.copy())
        entries = pd.Series(np.fromiter(map(restore_value, self.values), object, len(self)), dtype=object)
        if self.categories is not None:
            categories = pd.Index(self.categories.restore_values(), tupleize_cols=False)
            return entries.astype(pd.CategoricalDtype(categories, self.is_ordered))
        return entries.astype(self.dtype)

    def _restore_times(self, info: TimeColumnInfo) -> Any:
        times = pd.Series(self.values.astype(f"{'m' if self._holds_durations() else 'M'}8[{info.unit}]"))
        if info.utc_offsets is None:
            return times
        if not info.zone:
            raise UnsupportedValueError("an argument whose time zone has neither a name nor a fixed offset")
        return (times - info.utc_offsets.astype("m8[s]")).dt.tz_localize("UTC").dt.tz_convert(info.zone)

    def _holds_durations(self) -> bool:
        return self.dtype.startswith("timedelta")

    def _make_time_value(self, count: int, utc_offset: int | None) -> TimeValue | None:
        assert self.time_info
        if count == _NOT_A_TIME:
            return None
        nanoseconds = count * _NANOSECONDS_BY_UNIT[self.time_info.unit]
        return TimeValue("Timedelta" if self._holds_durations() else "Timestamp", nanoseconds, utc_offset)

    def list_cells(self, rows: slice = slice(None)) -> list[Any]:
        """Return the entries in `rows` as Python values, with None for None, NaN, NA and NaT."""
        values = self.values[rows]
        cells = values.tolist() if isinstance(values, np.ndarray) else values
        if self.time_info is None:
            return [None if is_missing(cell) else cell for cell in cells]
        offsets = self.time_info.utc_offsets
        utc_offsets = [None] * len(cells) if offsets is None else offsets[rows].tolist()
        return list(map(self._make_time_value, cells, utc_offsets, strict=True))

    def get_plain_values(self) -> Any:
        """Return the entries as a numeric array, or else as a list with NaN for each missing entry."""
        if isinstance(self.values, np.ndarray) and not self.time_info:
            return self.values
        return [math.nan if cell is None else cell for cell in self.list_cells()]


def is_missing(cell: Any) -> bool:
    """Return whether the decoded `cell` is None, NaN, NA or NaT."""
    if isinstance(cell, TypeAdapter):
        return cell.get_type_names()[0] in ("NA", "NaT")
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def format_cell(cell: Any) -> str:
    """Return the decoded `cell` or label as short text."""
    if is_missing(cell):
        return "NaN"
    return f"{cell:.8g}" if isinstance(cell, float) else format_value(cell)
