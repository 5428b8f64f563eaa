"""The `TypeAdapter` base class."""

from typing import Any, Protocol, Self

import msgspec
import numpy as np

from grader.adapters.mismatches import make_mismatch_error
from grader.errors import Wrong


class UnsupportedValueError(TypeError):
    """An object cannot be encoded. The message is a noun phrase, such as "a quantized tensor"."""


class ValueJudge(Protocol):
    """The tolerances and the comparison of the `Value` judge."""

    @property
    def rtol(self) -> float: ...

    @property
    def floor(self) -> float: ...

    @property
    def atol(self) -> float: ...

    def compare(self, answer: Any, expected: Any, name: str, args: tuple[Any, ...] = ()) -> None:
        """Raise `Wrong` unless `answer`, referred to as `name`, agrees with `expected`."""


class TypeAdapter(msgspec.Struct, frozen=True, eq=False):
    """The data of one library object. Judges receive it in place of the object.

    A field holds data that the codec encodes, such as a numeric `np.ndarray`, or a `msgspec.Struct` of such
    fields. The class name and the field names are a stored format.

    A student's process can forge the fields. Decoding checks them against their annotations, and then calls
    `__post_init__`, which must raise unless every other method can process them in bounded time and memory.
    Decoded arrays are read-only. Only `from_object` and `restore_object` may need the library.

    Instances are equal only if they are identical. A subclass whose objects can be dict keys or set members
    passes `eq=True`, and has hashable fields.
    """

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, or None if it is not of this adapter's type.

        Raise `UnsupportedValueError` if it is of that type, but cannot be represented.
        """
        raise NotImplementedError

    def restore_object(self) -> Any:
        """Return a new library object with this data, for an argument. It must not share these arrays."""
        raise UnsupportedValueError(f"{self.describe_value()} as an argument")

    def describe_value(self) -> str:
        """Return a short noun phrase, such as "a DataFrame with 3 rows"."""
        return f"a {type(self).__name__}"

    def format_text(self) -> str:
        """Return the value as text for a report. The caller truncates it and escapes control characters."""
        return repr(self)

    def render_png(self) -> bytes | None:
        """Return a picture of the value for a report, or None."""
        return None

    def get_plain_value(self) -> Any:
        """Return the number, array or list that this answer is accepted as, or None if there is none."""
        return None

    def get_type_names(self) -> tuple[str, ...]:
        """Return the names by which the `Typed` judge can require the object's type, such as "DataFrame"."""
        return (type(self).__name__,)

    def get_dtype_name(self) -> str | None:
        """Return the dtype of all the object's entries, such as "float32", or None if it has none."""
        return None

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Raise `Wrong` unless `answer`, which is any decoded value, agrees with this expected value.

        `judge` has the tolerances. Messages refer to the answer as `name`. The default compares the fields.
        """
        if type(answer) is not type(self):
            raise self.make_mismatch_error(answer, name)
        for field in self.__struct_fields__:
            judge.compare(getattr(answer, field), getattr(self, field), f"{name}'s {field}")

    def compare_result(self, answer: Any, judge: ValueJudge, name: str, args: tuple[Any, ...]) -> None:
        """Call `compare_answer`. An adapter overrides this instead if it needs the `args` of the call."""
        self.compare_answer(answer, judge, name)

    def omit_incidental_state(self) -> Self:
        """Return this value without the state whose change in an argument is not a mutation."""
        return self

    def make_mismatch_error(self, answer: Any, name: str) -> Wrong:
        """Return the error that `answer`, referred to as `name`, is not of this expected value's type."""
        return make_mismatch_error(answer, self.describe_value(), name)


def restore_value(value: Any) -> Any:
    """Return a copy of the decoded field `value` with writable arrays, and an object for each adapter."""
    if isinstance(value, TypeAdapter):
        return value.restore_object()
    if isinstance(value, dict):
        return {restore_value(key): restore_value(item) for key, item in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(restore_value, value))
    return value.copy() if isinstance(value, np.ndarray) else value
