"""The adapter of NumPy arrays that are not numeric: text, dates and durations."""

from typing import Annotated, Any

import msgspec
import numpy as np

from grader.adapters.base import TypeAdapter
from grader.adapters.times import TimeValue

_MAX_FORMATTED_ENTRIES = 12


class NonNumericArray(TypeAdapter, frozen=True):
    """An array argument of text, dates or durations. A returned one is encoded as a list instead."""

    dtype: Annotated[str, msgspec.Meta(pattern=r"\A(T|[<>|][SU]\d{1,6}|[<>][mM]8(\[\w{1,2}\])?)\Z")]
    shape: Annotated[list[int], msgspec.Meta(max_length=64)]
    entries: list[Any]

    def __post_init__(self) -> None:
        if not {*map(type, self.entries)} <= ({int} if self.dtype[1:2] in ("m", "M") else {str, bytes}):
            raise ValueError("entries do not match dtype")
        self.format_text()  # raises if the unit or an integer is invalid

    @classmethod
    def from_object(cls, value: Any) -> Any:
        """Return the data of `value`, if it is such an array or scalar. Dates are stored as integers."""
        if isinstance(value, np.datetime64 | np.timedelta64):
            return TimeValue.from_object(value)
        if type(value) is not np.ndarray or value.dtype.kind not in "SUTmM":
            return None
        entries = value.astype(np.int64) if value.dtype.kind in "mM" else value
        dtype = "T" if value.dtype.kind == "T" else value.dtype.str
        return cls(dtype, list(value.shape), entries.ravel().tolist())

    def restore_object(self) -> Any:
        """Return the array."""
        return np.array(self.entries, self.dtype).reshape(self.shape)

    def describe_value(self) -> str:
        """Return the shape and dtype."""
        return f"an array of shape {tuple(self.shape)} and dtype {self.dtype}"

    def format_text(self) -> str:
        """Return the description and the first entries."""
        texts = []
        for entry in self.entries[:_MAX_FORMATTED_ENTRIES]:
            if isinstance(entry, int):
                texts.append(str(np.int64(entry).astype(self.dtype)))
            else:
                texts.append(repr(entry[:100]))
        suffix = ", …" if len(self.entries) > _MAX_FORMATTED_ENTRIES else ""
        return f"array of shape {tuple(self.shape)}: [{', '.join(texts)}{suffix}]"
