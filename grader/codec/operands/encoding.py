"""Encoding of an operand as a tree: a scalar, a list, or a map from one tag to the fields of that type."""

import datetime
import math
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

import msgspec
import numpy as np
lazy from numpy.lib.recfunctions import repack_fields

from grader.codec.encoding import encode, has_mask, is_encodable_decimal
from grader.codec.operands.classes import CLASS_NAMES, get_class_name
from grader.codec.operands.foreign_objects import (
    DEFERRED_CAPABILITY,
    consume_iterator,
    convert_foreign_object,
    is_lazy_container,
    list_capabilities,
)
from grader.codec.operands.pandas_objects import adapt_pandas_object, describe_pandas_dtype
from grader.codec.values import MAX_ANSWER_BYTES, MAX_ANSWER_DEPTH, UnserializableValue

MAX_OPERAND_BYTES = MAX_ANSWER_BYTES
MAX_TOTAL_BYTES = 6 * MAX_OPERAND_BYTES  # of all operands of one check
OVERSIZED_VALUE_TEXT = "a value that is too large to compare"
# A student's entries may be wider than the master's, up to a complex number.
_MAX_EXACT_ENTRIES = MAX_OPERAND_BYTES // 16 - 1024
_MAX_EXACT_BYTES = MAX_OPERAND_BYTES * 5 // 8
_MAX_TEXT_CHARACTERS = 300
_EXACT_PREFIX, _INEXACT_PREFIX = b"\1", b"\0"

CONTAINER_CLASSES: dict[str, Any] = {
    value_class.__name__: value_class for value_class in (tuple, set, frozenset, deque)
}
MAPPING_CLASSES: dict[str, Any] = {
    value_class.__name__: value_class for value_class in (dict, frozendict, OrderedDict, Counter, defaultdict)
}
_VIEW_TAGS: dict[type, str] = {
    type(getattr(mapping, name)()): name
    for mapping in (dict[Any, Any](), OrderedDict[Any, Any]())
    for name in ("keys", "values", "items")
}
# For each class whose subclasses are transported, the function that copies an instance without its overrides.
BASE_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    complex: complex.__complex__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    list: list.copy,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    dict: lambda value: dict(dict.items(value)),
    set: set,
    frozenset: frozenset,
}
_encode_msgpack = msgspec.msgpack.Encoder().encode


def encode_operand(value: Any) -> bytes:
    """Encode `value`. What is unsupported or exceeds a limit is decoded as a `ForeignObject`."""
    return encode_operands([value])[0]


def encode_operands(values: Sequence[Any], consume_iterators: bool = False) -> list[bytes]:
    """Encode each of `values`, within one limit. With `consume_iterators`, include each iterable's items."""
    operands: list[bytes] = []
    for value in values:
        packer = _OperandPacker(consume_iterators)
        try:
            data = _encode_msgpack(packer.pack_value(value, MAX_ANSWER_DEPTH))
            if len(data) >= min(MAX_OPERAND_BYTES, MAX_TOTAL_BYTES - sum(map(len, operands))):
                raise _SizeLimitError
        except RecursionError:
            data = packer.encode_placeholder(value, "a value that is nested too deeply")
        except _SizeLimitError:
            data = packer.encode_placeholder(value, OVERSIZED_VALUE_TEXT)
        has_margin = packer.entry_count <= _MAX_EXACT_ENTRIES and len(data) <= _MAX_EXACT_BYTES
        operands.append((_EXACT_PREFIX if packer.is_exact and has_margin else _INEXACT_PREFIX) + data)
    return operands


def is_exact_operand(data: bytes) -> bool:
    """Return whether `data`, which a trusted process encoded, decodes to an equivalent of the original.

    It is also False near the size limit, which an equal value with a wider dtype would exceed.
    """
    return data.startswith(_EXACT_PREFIX)


class _SizeLimitError(Exception):
    """An operand exceeds `MAX_OPERAND_BYTES`."""


def _pack_leaf(value: Any) -> msgspec.Raw:
    return msgspec.Raw(encode(value))


class _OperandPacker:
    """Converts one operand to a tree, counts its entries, and records whether anything was lost."""

    def __init__(self, consume_iterators: bool) -> None:
        self.consume_iterators = consume_iterators
        self.is_exact = True
        self.entry_count = 0

    def pack_value(self, value: Any, depth: int) -> Any:
        """Return the tree of `value`, which may have `depth` more levels."""
        value_class = type(value)
        if value is None or value_class is bool or value_class is bytes:
            return value
        if value_class is float:  # containers compare their items by identity first
            return {"nan": [value is np.nan]} if value is np.nan or value is math.nan else value
        if value_class is int:
            return value if -(2**63) <= value < 2**63 else _pack_leaf(value)
        if value_class is str:
            return value if value.isascii() else {"str": [value.encode(errors="surrogatepass")]}
        if depth <= 0:
            raise RecursionError
        if value_class is list:
            return self._pack_items(value, depth)
        if isinstance(value, np.ndarray | np.generic | np.dtype):
            tree = self._pack_numpy_value(value, depth)
        else:
            tree = self._pack_standard_value(value, depth) or self._pack_pandas_value(value, depth)
        return tree or self._pack_subclass(value, depth) or self._pack_foreign_object(value, depth)

    def encode_placeholder(self, value: Any, text: str) -> bytes:
        """Encode a foreign object without data, which represents `value` and is shown as `text`."""
        self.is_exact = False
        return _encode_msgpack({"foreign": [get_class_name(type(value)), text, None, [], True]})

    def _count_entries(self, count: int) -> None:
        self.entry_count += count
        if self.entry_count > MAX_OPERAND_BYTES:
            raise _SizeLimitError

    def _pack_items(self, items: Any, depth: int) -> Any:
        self._count_entries(len(items))
        items = list(items)
        if len(items) > 8:
            item_classes = set(map(type, items))
            if item_classes == {float} and not any(map(math.isnan, items)):
                return items
            if item_classes == {bool} or (item_classes == {str} and all(map(str.isascii, items))):
                return items
            if item_classes == {int} and min(items) >= -(2**63) and max(items) < 2**63:
                return items
            if len(item_classes) == 1 and isinstance(items[0], np.generic) and items[0].dtype.kind in "biufc":
                return {"scalars": [_pack_leaf(np.array(items))]}
        return [self.pack_value(item, depth - 1) for item in items]

    def _pack_standard_value(self, value: Any, depth: int) -> Any:
        value_class = type(value)
        name = value_class.__name__
        if CONTAINER_CLASSES.get(name) is value_class:
            return {name: [self._pack_items(value, depth)]}
        if MAPPING_CLASSES.get(name) is value_class:
            fields = [self._pack_items(value, depth), self._pack_items(value.values(), depth)]
            if value_class is defaultdict and value.default_factory is not None:
                factory = value.default_factory
                is_supported = factory in (int, float, str, list, set, dict, tuple, bool)
                self.is_exact &= is_supported
                fields += [get_class_name(factory)] if is_supported else []
            return {name: fields}
        if value_class in _VIEW_TAGS:
            return {_VIEW_TAGS[value_class]: [self._pack_items(value, depth)]}
        if value_class is range or value_class is slice:
            return {name: self._pack_items([value.start, value.stop, value.step], depth)}
        if value_class in (complex, Fraction) or (value_class is Decimal and is_encodable_decimal(value)):
            return _pack_leaf(value)
        if value_class is bytearray:
            return {name: [bytes(value)]}
        if value_class is types.EllipsisType:
            return {"ellipsis": []}
        if value_class is datetime.timedelta:
            return {name: [value.days, value.seconds, value.microseconds]}
        if value_class in (datetime.date, datetime.datetime, datetime.time):
            self.is_exact &= getattr(value, "tzinfo", None) in (None, datetime.UTC)
            return {name: [value.isoformat()]}
        if isinstance(value, type):
            self.is_exact &= get_class_name(value) in CLASS_NAMES
            return {"class": [get_class_name(value)]}
        return None

    def _pack_numpy_value(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.dtype):
            if value.names:
                fields = [[name, self._pack_numpy_value(value[name], depth)] for name in value.names]
                return {"dtype": [fields]} if all(dtype for _, dtype in fields) else None
            return {"dtype": ["T" if value.kind == "T" else value.str]} if value.kind != "V" else None
        if isinstance(value, np.generic):
            return (tree := self._pack_numpy_value(np.asarray(value), depth)) and {"scalar": [tree]}
        if type(value) is not np.ndarray:
            data = self._pack_numpy_value(np.asarray(value), depth)
            if data and hasattr(value, "mask"):
                return None if value.dtype.names or has_mask(value) else {"masked": [data]}
            self.is_exact &= type(value) is np.matrix
            return data and {"matrix": [data]} if isinstance(value, np.matrix) else data
        if value.dtype.kind in "OT":
            if value.size > MAX_OPERAND_BYTES:
                raise _SizeLimitError
            return {"objects": [value.dtype.kind, value.shape, self._pack_items(value.ravel(), depth)]}
        self._count_entries(max(value.size, value.nbytes // 16))
        if value.nbytes > MAX_OPERAND_BYTES:
            raise _SizeLimitError
        if value.dtype.hasobject or not (dtype := self._pack_numpy_value(value.dtype, depth)):
            return None
        if value.dtype.names:  # without padding
            value = repack_fields(value, recurse=True)
        return {"array": [dtype, value.shape, value.tobytes()]}

    def _pack_pandas_value(self, value: Any, depth: int) -> Any:
        if (dtype_fields := describe_pandas_dtype(value)) is not None:
            return {"pandas_dtype": self._pack_items(dtype_fields, depth)}
        if (adapted := adapt_pandas_object(value)) is None:
            return None
        self._count_entries(getattr(value, "size", 1))
        self.is_exact &= adapted[1]
        return {"pandas": [msgspec.Raw(encode(adapted[0], self._convert_cell))]}

    def _convert_cell(self, cell: Any) -> Any:
        self.is_exact = False
        return UnserializableValue(f"an object of type {type(cell).__name__}")

    def _pack_subclass(self, value: Any, depth: int) -> Any:
        for base, convert in BASE_CONVERTERS.items():
            if issubclass(type(value), base):
                field_names = getattr(value, "_fields", ()) if base is tuple else ()
                self.is_exact &= bool(field_names) and _inherits_method(type(value), tuple, "__eq__")
                tree = self.pack_value(convert(value), depth - 1)
                return {"subclass": [get_class_name(type(value)), tree, list(map(str, field_names))]}
        return None

    def _pack_foreign_object(self, value: Any, depth: int) -> Any:
        self.is_exact = False
        value_class = type(value)
        text, substitute, is_true = f"<{value_class.__name__} object>", None, False
        # Each conversion runs the object's own code, which may raise anything.
        with suppress(Exception):
            if not (_inherits_method(value_class, object, "__repr__") or isinstance(value, Iterator)):
                text = repr(value)[:_MAX_TEXT_CHARACTERS].encode(errors="replace").decode()
        with suppress(Exception):
            is_true = bool(value)
        capabilities = list_capabilities(value)
        if is_lazy_container(value) and not self.consume_iterators:
            capabilities.append(DEFERRED_CAPABILITY)
        elif not isinstance(value, Iterator):
            with suppress(Exception):
                substitute = convert_foreign_object(value)
        elif self.consume_iterators:
            substitute = consume_iterator(value)
        tree = self.pack_value(substitute, depth - 1)
        return {"foreign": [get_class_name(value_class), text, tree, capabilities, is_true]}


def _inherits_method(value_class: type, base: type, name: str) -> bool:
    return getattr(value_class, name) is getattr(base, name)
