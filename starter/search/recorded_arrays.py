"""An array that records which of its rows are read. The grader uses it, and your answers do not need it.

Indexing, copying, converting and printing read nothing. Any other use of a coordinate reads its row.
"""

import copy
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType, FunctionType, ModuleType, TracebackType
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

# Attributes, methods and NumPy functions, by name. The first group reads no coordinate.
_METADATA_NAMES = {
    *("shape", "ndim", "size", "dtype", "itemsize", "nbytes", "strides", "flags", "setflags", "result_type"),
    *("empty_like", "zeros_like", "ones_like", "full_like", "array2string", "array_repr", "array_str"),
}
_SELECTION_NAMES = {
    *("T", "mT", "real", "flat", "item", "take", "copy", "reshape", "ravel", "flatten", "squeeze"),
    *("transpose", "swapaxes", "moveaxis", "expand_dims", "atleast_1d", "atleast_2d", "stack", "vstack"),
}
_CONVERSION_NAMES = {"astype", "view"}
_EXTREMUM_NAMES = {"min", "max", "amin", "amax"}
# NumPy offers no hook for these functions that could return a `RecordedArray`.
_CONSTRUCTORS = (np.array, np.asarray, np.asanyarray, np.ascontiguousarray, np.asfortranarray, np.require)


class ReadLog:
    """The reads of `points`, shape (n, d). `tracebacks` has the location of each row's first read."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points
        self.tracebacks: dict[int, TracebackType | None] = {}

    def create_array(self) -> Any:
        """Return a copy of `points` that records its reads in this log."""
        return RecordedArray(self.points.copy(), np.indices(self.points.shape)[0], self)

    def record_rows(self, rows: Any) -> None:
        """Record that the calling code reads `rows`."""
        if not (new_rows := set(np.ravel(rows).tolist()) - self.tracebacks.keys()):
            return
        traceback, frame = None, sys._getframe()
        while not _get_module_name(frame).startswith(("grader.", "read_checks")) and frame.f_back:
            if not _is_library_frame(frame):
                traceback = TracebackType(traceback, frame, frame.f_lasti, frame.f_lineno)
            frame = frame.f_back
        # The grader serializes the whole array when it substitutes a reference for a failing helper.
        if not _get_module_name(frame).startswith("grader.codec"):
            self.tracebacks |= dict.fromkeys(new_rows, traceback)


class RecordedArray(NDArrayOperatorsMixin):
    """A proxy of the array or scalar `values`, each of whose elements comes from that element of `rows`.

    It is no subclass of `np.ndarray`, because compiled code reads one of those without calling any hook.
    """

    def __init__(self, values: Any, rows: Any, log: ReadLog) -> None:
        self._values, self._rows, self._log = values, rows, log

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for `isinstance`
        return type(self._values)

    def _read_values(self) -> Any:
        self._log.record_rows(self._rows)
        return self._values

    def _select_elements(self, select: Callable[[Any], Any]) -> Any:
        return RecordedArray(select(self._values), select(self._rows), self._log)

    def _convert_values(self, convert: Callable[[Any], Any]) -> Any:
        values = convert(self._values)
        if np.size(values) != np.size(self._rows):
            return convert(self._read_values())
        return RecordedArray(values, np.reshape(self._rows, np.shape(values)), self._log)

    def _apply_operation(self, name: str, operation: Callable[[Any], Any]) -> Any:
        """Apply `operation`, which is the attribute, method or NumPy function `name`."""
        if name in _METADATA_NAMES:
            return operation(self._values)
        if name in _SELECTION_NAMES:
            return self._select_elements(operation)
        if name in _CONVERSION_NAMES:
            return self._convert_values(operation)
        if name in _EXTREMUM_NAMES:
            bounding_box = self._log.points.min(axis=0), self._log.points.max(axis=0)
            if np.isin(extrema := operation(self._values), bounding_box).all():
                return extrema
        return operation(self._read_values())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `__array_interface__` would expose the memory
            raise AttributeError(name)
        if not callable(getattr(self._values, name)):
            return self._apply_operation(name, lambda array: getattr(array, name))
        return lambda *args, **kwargs: self._apply_operation(
            name, lambda array: getattr(array, name)(*args, **kwargs)
        )

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        other_args, kwargs = _read_nested(args[1:]), _read_nested(kwargs)
        if args and type(first_argument := _stack_nested(args[0])) is RecordedArray:
            return first_argument._apply_operation(
                function.__name__, lambda array: function(array, *other_args, **kwargs)
            )
        return function(*_read_nested(args), **kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = _read_nested(args), _read_nested(kwargs)
        if np.isscalar(kwargs.get("out", [None])[0]):  # `x -= y` rebinds a scalar
            del kwargs["out"]
        return getattr(ufunc, method)(*args, **kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        # `np.float64(points)` only converts, but its result cannot be a proxy.
        is_cast = dtype is not None and np.ndim(self._values) == 2 and not _is_library_frame(sys._getframe(1))
        return np.array(self._values if is_cast else self._read_values(), dtype)

    def __getitem__(self, index: Any) -> Any:
        return self._select_elements(lambda array: array[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._values[index] = _read_nested(value)

    def __contains__(self, value: Any) -> bool:
        return _read_nested(value) in self._read_values()

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def tolist(self) -> Any:
        return [item.tolist() for item in self] if np.ndim(self._values) else self.item()

    def __deepcopy__(self, memo: object = None) -> Any:
        return self._select_elements(copy.copy)

    __copy__ = __deepcopy__

    def __float__(self) -> float:
        float(self._values)  # raises for a whole array, which `np.float64(points)` tries first
        return float(self._read_values())

    def __int__(self) -> int:
        return int(self._read_values())

    def __bool__(self) -> bool:
        return bool(self._read_values())

    def __round__(self, digit_count: int | None = None) -> Any:
        return round(self._read_values(), digit_count)

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return repr(self._values)

    def __str__(self) -> str:
        return str(self._values)

    def __format__(self, format_spec: str) -> str:
        return format(self._values, format_spec)


def _get_module_name(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_library_frame(frame: FrameType) -> bool:
    return _get_module_name(frame).partition(".")[0] in ("numpy", "scipy", __name__)


def _read_nested(value: Any) -> Any:
    """Read each `RecordedArray` in `value`, and return `value` with plain arrays in their place."""
    if type(value) in (list, tuple):
        return type(value)(map(_read_nested, value))
    if type(value) is dict:
        return {key: _read_nested(item) for key, item in value.items()}
    return value._read_values() if type(value) is RecordedArray else value


def _stack_nested(value: Any) -> Any:
    """Return `value` as one `RecordedArray` if it is a nested sequence of those, and otherwise unchanged."""
    items = list(map(_stack_nested, value)) if type(value) in (list, tuple) else []
    if set(map(type, items)) != {RecordedArray} or len({np.shape(item._rows) for item in items}) > 1:
        return value
    values, rows = zip(*((item._values, item._rows) for item in items), strict=True)
    return RecordedArray(np.array(values), np.array(rows), items[0]._log)


def _wrap_constructor(constructor: Any) -> Any:
    @functools.wraps(constructor)
    def construct_array(*args: Any, **kwargs: Any) -> Any:
        array = _stack_nested(args[0]) if args and not _is_library_frame(sys._getframe(1)) else None
        if type(array) is RecordedArray:
            return array._convert_values(lambda values: constructor(values, *args[1:], **kwargs))
        return constructor(*args, **kwargs)

    return construct_array


@contextmanager
def patch_array_constructors(caller: Callable[..., Any]) -> Iterator[None]:
    """Make `np.asarray` and similar functions preserve a `RecordedArray`, under any name that `caller` uses.

    That covers the globals of `caller`, and those of the modules and functions that it imports.
    """
    namespaces = [vars(np), getattr(caller, "__globals__", {})]
    for value in namespaces[1].values():
        if type(value) in (ModuleType, FunctionType):
            namespaces.append(vars(value) if type(value) is ModuleType else value.__globals__)
    wrappers = {id(constructor): _wrap_constructor(constructor) for constructor in _CONSTRUCTORS}
    bindings = [
        (namespace, name, value)
        for namespace in {id(namespace): namespace for namespace in namespaces}.values()
        for name, value in namespace.items()
        if id(value) in wrappers
    ]
    try:
        for namespace, name, constructor in bindings:
            namespace[name] = wrappers[id(constructor)]
        yield
    finally:
        for namespace, name, constructor in bindings:
            namespace[name] = constructor
