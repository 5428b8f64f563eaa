"""The classes that operands keep, and the substitutes for all other classes."""

import pkgutil
import types
from functools import cache, lru_cache
from typing import Any

_CLASSES_BY_MODULE = {
    "builtins": "bool bytearray bytes complex dict float frozendict frozenset int list object range set "
    "slice str tuple type",
    "collections": "Counter OrderedDict defaultdict deque",
    "collections.abc": "Callable Collection Container Generator Hashable Iterable Iterator Mapping "
    "MutableMapping MutableSequence MutableSet Sequence Set Sized",
    "datetime": "date datetime time timedelta",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "numbers": "Complex Integral Number Rational Real",
    "numpy": "bool bool_ bytes_ complex64 complex128 complexfloating datetime64 double dtype float16 float32 "
    "float64 floating generic inexact int8 int16 int32 int64 int_ integer intp longlong matrix ndarray "
    "number object_ signedinteger str_ timedelta64 uint8 uint16 uint32 uint64 ulonglong unsignedinteger",
    "numpy.ma": "MaskedArray",
    "pandas": "Categorical CategoricalDtype CategoricalIndex DataFrame DatetimeIndex Index MultiIndex "
    "RangeIndex Series Timedelta TimedeltaIndex Timestamp",
    "types": "NoneType",
}
CLASS_NAMES = frozenset(
    f"{module}.{name}" for module, names in _CLASSES_BY_MODULE.items() for name in names.split()
)


class IterationRequiredError(BaseException):
    """A predicate iterates over an iterator whose items were not sent. Libraries do not catch it."""


def get_class_name(value_class: type) -> str:
    """Return the qualified name of `value_class`, as in `CLASS_NAMES` if it is there."""
    if value_class is types.NoneType:
        return "types.NoneType"
    return f"{value_class.__module__}.{value_class.__name__}"


@cache
def load_class(name: str) -> Any:
    """Import the class `name`. Raise ValueError unless it is in `CLASS_NAMES`."""
    if name not in CLASS_NAMES:
        raise ValueError("name is not that of a supported class")
    return pkgutil.resolve_name(":".join(name.rsplit(".", 1)))


@lru_cache(maxsize=256)
def create_subclass(name: str, base: type) -> Any:
    """Return an empty subclass of `base` that represents the student's class with the qualified `name`."""
    module, _, class_name = name[:200].rpartition(".")
    return type(class_name, (base,), {"__module__": module})
