"""The adapter of dates, times and durations, from `datetime`, NumPy or pandas."""

import datetime
from typing import Annotated, Any, Literal, Self
lazy from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from grader.adapters.base import TypeAdapter, UnsupportedValueError, ValueJudge
from grader.errors import Wrong

type TimeUnit = Literal["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns"]

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
_MIN_NANOSECONDS = (datetime.datetime.min - _EPOCH) // _MICROSECOND * 1000
_MAX_NANOSECONDS = (datetime.datetime.max - _EPOCH) // _MICROSECOND * 1000 + 1000
_DURATION_CLASSES = ("timedelta", "timedelta64", "Timedelta")


def get_zone_key(zone: Any) -> str:
    """Return the IANA key of the time `zone` from `zoneinfo`, pytz or dateutil, or "" if it has none."""
    if key := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(key)
    path = str(getattr(zone, "_filename", "")).rpartition("zoneinfo/")[2]
    return "" if path.startswith("/") else path


class TimeValue(TypeAdapter, frozen=True):
    """A date, a time or a duration. Equality ignores its class and unit, and a date equals its midnight.

    For a date or time, `nanoseconds` is the local time since 1970, and `utc_offset` is in seconds.
    """

    class_name: Literal[
        "date", "datetime", "time", "datetime64", "Timestamp", "timedelta", "timedelta64", "Timedelta"
    ]
    nanoseconds: int
    utc_offset: Annotated[int, msgspec.Meta(gt=-86400, lt=86400)] | None = None
    zone: Annotated[str, msgspec.Meta(max_length=100)] = ""
    unit: TimeUnit = "us"

    def __post_init__(self) -> None:
        if not _MIN_NANOSECONDS <= self.nanoseconds < _MAX_NANOSECONDS:
            raise OverflowError("nanoseconds must be within the years 1 to 9999")

    def _get_key(self) -> tuple[bool, bool, int, int | None]:
        is_duration = self.class_name in _DURATION_CLASSES
        return is_duration, self.class_name == "time", self.nanoseconds, self.utc_offset

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TimeValue) and self._get_key() == other._get_key()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._get_key())

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a date, a time or a duration that is not NaT."""
        try:
            if isinstance(value, np.datetime64 | np.timedelta64):
                return None if np.isnat(value) else cls._from_numpy(value)
            if isinstance(value, datetime.date | datetime.time | datetime.timedelta) and value == value:
                return cls._from_standard_type(value)
        except OverflowError:
            raise UnsupportedValueError("a date or duration that is out of range") from None
        return None

    @classmethod
    def _from_numpy(cls, value: Any) -> Self:
        unit: Any = np.datetime_data(value.dtype)[0]
        if unit not in TimeUnit.__value__.__args__ or (value.dtype.kind == "m" and unit in ("Y", "M")):
            raise UnsupportedValueError(f"a value of type {value.dtype}")
        base_unit, factor = ("ns", 1) if unit == "ns" else ("us", 1000)
        count = int(value.astype(f"{value.dtype.char}8[{base_unit}]").astype(np.int64))
        return cls("datetime64" if value.dtype.kind == "M" else "timedelta64", count * factor, unit=unit)

    @classmethod
    def _from_standard_type(cls, value: Any) -> Self:
        numpy_value = getattr(value, "asm8", None)
        is_pandas = numpy_value is not None
        unit: Any = getattr(value, "unit", "us")
        if isinstance(value, datetime.timedelta):
            nanoseconds = (
                cls._from_numpy(numpy_value).nanoseconds if is_pandas else value // _MICROSECOND * 1000
            )
            return cls("Timedelta" if is_pandas else "timedelta", nanoseconds, unit=unit)
        class_name: Any = "Timestamp" if is_pandas else "datetime"
        if isinstance(value, datetime.time):
            class_name, value = "time", datetime.datetime.combine(_EPOCH, value)
        elif not isinstance(value, datetime.datetime):
            class_name, value = "date", datetime.datetime.combine(value, datetime.time())
        local_time = datetime.datetime.combine(value.date(), value.time())
        nanoseconds = (local_time - _EPOCH) // _MICROSECOND * 1000 + getattr(value, "nanosecond", 0)
        offset = value.utcoffset()
        offset_seconds = None if offset is None else int(offset.total_seconds())
        return cls(class_name, nanoseconds, offset_seconds, get_zone_key(value.tzinfo), unit)

    def _convert_to_standard_type(self) -> Any:
        """Return the value as a `datetime` type, without its nanoseconds and with a fixed UTC offset."""
        duration = self.nanoseconds // 1000 * _MICROSECOND
        if self.class_name in _DURATION_CLASSES:
            return duration
        value = _EPOCH + duration
        if self.utc_offset is not None:
            value = value.replace(tzinfo=datetime.timezone(datetime.timedelta(seconds=self.utc_offset)))
        return {"date": value.date(), "time": value.timetz()}.get(self.class_name, value)

    def restore_object(self) -> Any:
        """Return an object of the original class, unit and time zone."""
        if self.class_name in ("date", "datetime", "time", "timedelta"):
            value = self._convert_to_standard_type()
            return (
                value.astimezone(ZoneInfo(self.zone)) if self.zone and self.utc_offset is not None else value
            )
        kind = "m" if self.class_name in _DURATION_CLASSES else "M"
        count, base_unit = (self.nanoseconds, "ns") if self.unit == "ns" else (self.nanoseconds // 1000, "us")
        value = np.int64(count).astype(f"{kind}8[{base_unit}]").astype(f"{kind}8[{self.unit}]")
        if self.class_name.endswith("64"):
            return value
        import pandas as pd

        value = getattr(pd, self.class_name)(value)
        if self.utc_offset is not None:
            value = value.tz_localize(self._convert_to_standard_type().tzinfo)
        return value.tz_convert(self.zone) if self.zone else value

    def describe_value(self) -> str:
        """Return the kind of value."""
        return "a duration" if self.class_name in _DURATION_CLASSES else "a date or time"

    def format_text(self) -> str:
        """Return the value in ISO 8601 notation, without the time if it is midnight."""
        text = str(self._convert_to_standard_type()).removesuffix(" 00:00:00")
        return f"{text} +{self.nanoseconds % 1000} ns" if self.nanoseconds % 1000 else text

    def get_type_names(self) -> tuple[str, ...]:
        """Return the name of the original class."""
        return (self.class_name,)

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Require the same local time and UTC offset, or a duration within the judge's `rtol`."""
        if not isinstance(answer, TimeValue) or answer._get_key()[0] != self._get_key()[0]:
            raise self.make_mismatch_error(answer, name)
        # A mean of durations is rounded to its unit.
        tolerance = judge.rtol * abs(self.nanoseconds) if self.class_name in _DURATION_CLASSES else -1
        if answer != self and abs(answer.nanoseconds - self.nanoseconds) > tolerance:
            raise Wrong(f"{name} is {answer.format_text()}, but should be {self.format_text()}.")
