"""A conservative estimate of whether one operation of a predicate is cheap, whatever its arguments hold.

An operation that may be expensive is not refused: `limits` repeats the evaluation in a limited process.
"""

import math
from collections import deque
from collections.abc import ItemsView, KeysView, Mapping, Sequence, ValuesView
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from grader.codec.operands import ForeignObject

is_cost_checked = ContextVar("is_cost_checked", default=False)

# Most operations are at worst quadratic in the size of one argument, or multiply the sizes of several.
_MAX_SIZE = 2000
_MAX_SIZE_PRODUCT = _MAX_SIZE**2
_MAX_LINEAR_SIZE = 2**22
_MAX_EXPONENT = 400
_CONSTANT_TIME_NAMES = "Is IsNot List Not Tuple bool columns dtype index isinstance len ndim shape size type"
_CONSTANT_TIME_OPERATIONS = frozenset(_CONSTANT_TIME_NAMES.split())
_EQUALITY_OPERATIONS = frozenset({
    *("Eq", "NotEq", "doctest.check_output", "unittest.TestCase.assertEqual", "nose.tools.assert_equal")
})  # fmt: skip
# These are linear for numeric arrays of one shape, as are the functions of NumPy.
_ELEMENTWISE_NAMES = (
    "Add BitAnd BitOr Div Eq Gt GtE Invert Lt LtE Mult NotEq Pow Sub T USub "
    "abs all any flatten imag max mean min ravel real round sum"
)
_ELEMENTWISE_OPERATIONS = frozenset(_ELEMENTWISE_NAMES.split())
# These take at most n log n steps for containers of scalars.
_CONTAINER_NAMES = "In NotIn all any frozenset list lower max min set sorted sum tuple upper"
_CONTAINER_OPERATIONS = frozenset(_CONTAINER_NAMES.split())
_FIXED_SIZE_CLASSES = frozenset({float, bool, type(None), complex, np.float64, np.int64, np.bool})
_CONTAINER_CLASSES = (list, tuple, set, frozenset, deque, KeysView, ValuesView, ItemsView)


class HighCostError(BaseException):
    """An operation may be expensive. It is not an `Exception`, which would be the predicate's outcome."""


def require_low_cost(operation: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> None:
    """Raise `HighCostError` if costs are checked and `operation` may be expensive.

    `operation` is a function's qualified name, a method, an attribute, or the name of an `ast` class.
    """
    if not is_cost_checked.get() or operation in _CONSTANT_TIME_OPERATIONS:
        return
    values = [*arguments, *keywords.values()]
    if _depends_on_magnitude(operation, arguments, keywords):
        raise HighCostError
    measurement = _SizeMeasurement()
    sizes = list(map(measurement.measure_value, values))
    if max(sizes, default=0) <= _MAX_SIZE and math.prod(sizes) <= _MAX_SIZE_PRODUCT:
        return
    is_linear = (
        (operation in _EQUALITY_OPERATIONS and measurement.is_builtin)
        or (operation in _CONTAINER_OPERATIONS and all(map(_is_flat, values)))
        or (
            operation == "Subscript"
            and _is_basic_index(arguments[1])
            and (measurement.is_builtin or _is_machine_number(arguments[0]))
        )
        or _is_elementwise(operation, values)
    )
    if not is_linear or sum(sizes) > _MAX_LINEAR_SIZE:
        raise HighCostError


def _depends_on_magnitude(operation: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
    """Return whether the cost may grow with the value of a number, as for a power or a repeated sequence."""
    if operation in ("Mult", "Mod"):
        return not all(_is_machine_number(value) or type(value) in (int, Fraction) for value in arguments)
    if operation == "Pow":
        base, exponent = arguments
        if type(base) in (int, Fraction):
            return not (_is_small_exponent(exponent) and _SizeMeasurement().measure_value(base) < 10)
        return not (_is_machine_number(base) and (_is_machine_number(exponent) or type(exponent) is int))
    if "round" in operation or "lmost" in operation:
        digit_counts = [*arguments[1 if "round" in operation else 2 :]]
        digit_counts += [value for name, value in keywords.items() if name not in ("msg", "err_msg", "delta")]
        return not all(value is None or _is_small_exponent(value) for value in digit_counts)
    return False


def _is_small_exponent(value: Any) -> bool:
    return isinstance(value, int | float | np.integer) and bool(-_MAX_EXPONENT <= value <= _MAX_EXPONENT)


def _is_machine_number(value: Any) -> bool:
    """Return whether `value` is a float, or a NumPy scalar or plain array of a numeric dtype."""
    if type(value) is np.ndarray or isinstance(value, np.generic):
        return value.dtype.kind in "biufc"
    return type(value) in (float, complex, bool)


def _is_flat(value: Any) -> bool:
    """Return whether `value` is a string, a number of fixed size, or a container of those."""
    items = value if isinstance(value, _CONTAINER_CLASSES) else [value]
    item_classes = set(map(type, items))
    if item_classes == {int}:
        return _are_small_integers(items)
    return item_classes <= {str, float, bool, np.float64, np.int64}


def _are_small_integers(integers: Any) -> bool:
    return max(map(int.bit_length, integers)) < 64


def _is_basic_index(index: Any) -> bool:
    return all(type(item) in (int, str, slice) for item in (index if type(index) is tuple else [index]))


def _is_elementwise(operation: str, values: list[Any]) -> bool:
    if not (operation in _ELEMENTWISE_OPERATIONS or operation.startswith("numpy.")):
        return False
    shapes = set()
    for value in values:
        if type(value) is list and set(map(type, value)) <= {float, np.float64}:
            shapes.add((len(value),))
        elif _is_machine_number(value):
            shapes.add(np.shape(value))
        elif not (value is None or (type(value) is int and value.bit_length() < 64)):
            return False
    return len(shapes - {()}) <= 1


class _SizeMeasurement:
    """Measures values in entries of 8 bytes. `is_builtin` is False once one contains a library's object."""

    def __init__(self) -> None:
        self.is_builtin = True

    def measure_value(self, value: Any) -> int:
        """Return the size of `value`, which is at least 1."""
        if type(value) in (float, bool) or value is None or isinstance(value, float | complex | type):
            return 1
        if isinstance(value, int):
            return 1 + value.bit_length() // 64
        if isinstance(value, str | bytes | bytearray):
            return 1 + len(value) // 8
        if isinstance(value, dict | frozendict):
            return self._measure_items(value) + self._measure_items(value.values())
        if isinstance(value, _CONTAINER_CLASSES):
            return self._measure_items(value)
        if isinstance(value, slice):
            return self._measure_items([value.start, value.stop, value.step])
        self.is_builtin = False
        if isinstance(value, np.ndarray | np.generic):
            if value.dtype.kind in "OT" and value.size:
                return self._measure_items(np.asarray(value).ravel().tolist())
            return math.prod(filter(None, value.shape)) * (1 + value.dtype.itemsize // 16)
        return self._measure_object(value)

    def _measure_items(self, items: Any) -> int:
        if len(items) > 8:
            item_classes = set(map(type, items))
            if item_classes <= _FIXED_SIZE_CLASSES or (item_classes == {int} and _are_small_integers(items)):
                return len(items)
            if item_classes == {str}:
                return len(items) + sum(map(len, items)) // 8
        return 1 + sum(map(self.measure_value, items))

    def _measure_object(self, value: Any) -> int:
        if isinstance(value, range):
            bounds_size = self._measure_items([value.start, value.stop, value.step])
            if bounds_size > _MAX_SIZE:
                return bounds_size
            return bounds_size * (1 + abs((value.stop - value.start) // value.step))
        if isinstance(value, Fraction):
            return self._measure_items([value.numerator, value.denominator])
        if isinstance(value, Decimal):
            return 1 + (len(str(value)) + abs(value.adjusted())) // 16
        if isinstance(value, ForeignObject):
            return self.measure_value(value.substitute)
        if isinstance(value, np.dtype):
            return 1 + value.itemsize // 16
        for name in ("expected", "obj"):  # of `pytest.approx`, and of `loc` and `iloc`
            if name in getattr(value, "__dict__", ()) or hasattr(type(value), name):
                return self.measure_value(getattr(value, name))
        if hasattr(type(value), "to_numpy") and hasattr(type(value), "shape"):  # pandas
            if value.size > _MAX_SIZE:
                return int(value.size)
            return sum(self.measure_value(np.asarray(part)) for part in [value, *getattr(value, "axes", ())])
        return 1
