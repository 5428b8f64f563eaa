"""The substitute for an object that cannot be transported, and the data to which that object converts."""

import math
import numbers
import operator
from collections import UserString
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from grader.codec.operands.classes import IterationRequiredError

_MAX_ITEM_COUNT = 2**20
_ARRAY_METHODS = ("__array__", "toarray")
# The capability of a container whose items were not sent. A predicate that uses them requests them.
DEFERRED_CAPABILITY = "deferred"


class ForeignObject:
    """An object of an unsupported class, with its `repr` as `text`. None of its code decides a predicate.

    `substitute` is the number, array or container to which it converts, or None. Each subclass forwards to
    `substitute` only the methods that the original class has.
    """

    def __init__(self, text: str, substitute: Any, is_true: bool) -> None:
        self.text, self.substitute, self.is_true = text, substitute, is_true

    def __repr__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return self.is_true


def _forward_call(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *arguments: function(self.substitute, *arguments)


def _forward_reflected_call(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: function(other, self.substitute)


def _require_items(*_: Any) -> Any:
    raise IterationRequiredError


_ARITHMETIC_NAMES = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow")
_OPERATOR_NAMES = (*_ARITHMETIC_NAMES, "lt", "le", "gt", "ge", "eq", "neg", "index", "getitem", "contains")
_ATTRIBUTE_NAMES = (
    "T all any dtype flatten imag item items keys max mean min ndim ravel real shape size sum tolist values"
)
_MEMBERS: dict[str, Any] = {
    **{f"__{name}__": _forward_call(getattr(operator, name)) for name in _OPERATOR_NAMES},
    **{f"__r{name}__": _forward_reflected_call(getattr(operator, name)) for name in _ARITHMETIC_NAMES},
    **{
        f"__{function.__name__}__": _forward_call(function)
        for function in (float, int, complex, abs, round, len, iter, hash)
    },
    **{name: property(operator.attrgetter(f"substitute.{name}")) for name in _ATTRIBUTE_NAMES.split()},
    "__array__": lambda self, dtype=None, copy=None: np.array(self.substitute, dtype),
    "__next__": _require_items,
    "__call__": lambda self: None,  # for `callable`: a predicate cannot call an operand
}
_ABSTRACT_CLASSES: dict[str, Any] = {
    base.__name__: base
    for base in (numbers.Number, numbers.Real, numbers.Rational, numbers.Integral, Mapping, Sequence, Set)
}


def list_capabilities(value: Any) -> list[str]:
    """Return the names of the members and the abstract classes of `value` that its substitute can have."""
    members = {name: member for base in type(value).__mro__[-2::-1] for name, member in vars(base).items()}
    return [
        *(name for name in _MEMBERS if members.get(name) is not None),
        *(name for name, base in _ABSTRACT_CLASSES.items() if isinstance(value, base)),
    ]


def is_lazy_container(value: Any) -> bool:
    """Return whether converting `value` iterates over it, which may be slow or draw random numbers."""
    if isinstance(value, Iterator | Mapping | Set) or any(hasattr(type(value), n) for n in _ARRAY_METHODS):
        return False
    return isinstance(value, Iterable) or (isinstance(value, Sized) and hasattr(type(value), "__getitem__"))


def convert_foreign_object(value: Any) -> Any:
    """Return the number, array or container to which `value` converts itself, or None."""
    if isinstance(value, np.ma.MaskedArray):  # a masked entry would equal everything
        return np.where(np.ma.getmaskarray(value), np.nan, np.asarray(value))
    if isinstance(value, UserString):  # its items are instances of its own class
        return value.data
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return set(value)
    if hasattr(value, "toarray"):  # a sparse array or matrix
        if math.prod(value.shape) > _MAX_ITEM_COUNT:
            return None
        return value.toarray()
    if hasattr(value, "__array__") and (array := np.asarray(value)).ndim:
        return array
    with suppress(TypeError):
        return list(islice(value, min(len(value), _MAX_ITEM_COUNT)))
    with suppress(TypeError):
        if isinstance(value, Iterable):
            return consume_iterator(iter(value))
    if isinstance(value, numbers.Rational):
        fraction = Fraction(int(value.numerator), int(value.denominator))
        return fraction.numerator if fraction.is_integer() else fraction
    for convert in (operator.index, float, complex):
        with suppress(TypeError):
            return convert(value)
    return None


def consume_iterator(iterator: Iterator[Any]) -> list[Any]:
    """Return the items of `iterator`, up to a limit, since it may be infinite."""
    return list(islice(iterator, _MAX_ITEM_COUNT))


def create_foreign_object(
    class_name: str, text: str, substitute: Any, capabilities: Any, is_true: Any
) -> Any:
    """Return the substitute for an instance of `class_name`, from untrusted arguments."""
    if type(text) is not str or isinstance(substitute, ForeignObject):
        raise TypeError("text or substitute is invalid")
    names = frozenset(
        name for name in (*_MEMBERS, *_ABSTRACT_CLASSES, DEFERRED_CAPABILITY) if name in capabilities
    )
    if isinstance(substitute, np.ndarray):
        names |= {"__array__"}
    return _create_foreign_class(class_name[:200], names, substitute is not None)(
        text[:1000], substitute, is_true is True
    )


@lru_cache(maxsize=256)
def _create_foreign_class(class_name: str, capabilities: frozenset[str], has_substitute: bool) -> Any:
    if has_substitute:
        names = capabilities | ({"__array__"} if "__float__" in capabilities else set())
        members = {name: member for name, member in _MEMBERS.items() if name in names}
        if "__eq__" in members:  # the default inverts the result, which may be an array
            members["__ne__"] = _forward_call(operator.ne)
    elif DEFERRED_CAPABILITY in capabilities:
        members = {
            name: property(_require_items) if isinstance(member, property) else _require_items
            for name, member in _MEMBERS.items()
            if name in capabilities or name == "__array__"  # NumPy ignores an exception of `__len__`
        }
    else:
        members = {name: _MEMBERS[name] for name in ("__next__", "__call__") if name in capabilities}
        if "__next__" in members:
            members["__iter__"] = _require_items
    module, _, name = class_name.rpartition(".")
    foreign_class = type(name, (ForeignObject,), {"__module__": module, **members})
    for base_name in capabilities & _ABSTRACT_CLASSES.keys():
        _ABSTRACT_CLASSES[base_name].register(foreign_class)
    return foreign_class
