"""Decoding of trusted data, and of untrusted answers, whose bytes a student's process may have forged."""

import math
from collections import Counter, namedtuple
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from typing import Any, NamedTuple
lazy from fractions import Fraction

import msgspec
import numpy as np
from msgspec import Raw
from msgspec.msgpack import Decoder

from grader.adapters import TypeAdapter
from grader.adapters.registry import find_adapter_class
from grader.codec import values
from grader.codec.encoding import is_encodable_decimal
from grader.codec.values import (
    MAX_ANSWER_BYTES,
    MAX_ANSWER_DEPTH,
    File,
    Provided,
    Seed,
    TypedSequence,
    UnserializableValue,
)

# Inserting n keys of one hash takes n² comparisons. These two limits keep decoding linear.
_MAX_MEAN_HASH_COLLISIONS = 200
_MAX_UNCHECKED_BYTES = 8192

_decode_array_fields = Decoder(tuple[str, list[int], memoryview]).decode
_decode_ratio = Decoder(tuple[bytes, bytes]).decode
_decode_complex = Decoder(tuple[float, float]).decode
_decode_one_level = Decoder(list[Raw] | dict[str | int | float | bool | None, Raw]).decode
_CONTAINER_PREFIXES = frozenset([*range(0x80, 0xA0), *range(0xDC, 0xE0)])  # MessagePack's maps and arrays


class _ReducedRatio(NamedTuple):
    """A ratio that `Fraction` accepts without computing the GCD, whose time is quadratic in the digits."""

    numerator: int
    denominator: int

    def as_integer_ratio(self) -> tuple[int, int]:
        return self.numerator, self.denominator


def _unpack_extension(code: int, data: memoryview, read: Callable[[memoryview], Any]) -> Any:
    """Decode `data` of the MessagePack extension `code`. `read` decodes the content of a container."""
    match code:
        case values.ARRAY:
            return _unpack_array(data)
        case values.COMPLEX:
            return complex(*_decode_complex(data))
        case values.UNSERIALIZABLE:
            return UnserializableValue(bytes(data[:200]).decode(errors="replace"))
        case values.INTEGER:
            return int.from_bytes(data, signed=True)
        case values.FRACTION:
            ratio: Any = _ReducedRatio(*(int.from_bytes(term, signed=True) for term in _decode_ratio(data)))
            if ratio.denominator > 0:
                return Fraction(ratio)
        case values.DECIMAL:
            if is_encodable_decimal(number := Decimal(bytes(data).decode())):
                return number
        case values.TUPLE:
            return tuple(read(data))
        case values.SET | values.FROZENSET:
            return (set if code == values.SET else frozenset)(require_distinct_hashes(read(data)))
        case values.MAPPING:
            keys, items = read(data)
            return dict(zip(require_distinct_hashes(keys), items, strict=True))
        case values.TYPED_SEQUENCE:
            type_name, items = read(data)
            if type_name in values.SEQUENCE_TYPE_NAMES and type(items) is list:
                return TypedSequence(type_name, items)
        case values.ADAPTER:
            return _unpack_adapter(*read(data))
    raise ValueError(f"invalid value of extension code {code}")


def _unpack_adapter(name: Any, fields: Any) -> TypeAdapter:
    adapter_class = find_adapter_class(name) if isinstance(name, str) else None
    if adapter_class is None:
        raise ValueError("name is not that of an adapter")
    try:
        return msgspec.convert(fields, adapter_class, builtin_types=(bytes, Decimal))
    except Exception as error:  # forged fields can make `__post_init__` raise anything
        raise ValueError(f"invalid fields for the adapter {name}: {error}") from error


def _unpack_array(data: memoryview) -> Any:
    dtype, shape, content = _decode_array_fields(data)
    if len(dtype) > 4 or dtype[1:2] not in values.ARRAY_KINDS or not dtype[2:].isdigit():
        raise ValueError("dtype is not numeric")
    if len(shape) > 64 or min(shape, default=0) < 0:
        raise ValueError("shape is invalid")
    if not content and math.prod(filter(None, shape)) > MAX_ANSWER_BYTES:
        raise ValueError("shape is too large")
    return np.frombuffer(bytes(content), dtype).reshape(shape)


def require_distinct_hashes(keys: Any) -> list[Any]:
    """Return the list `keys`, or raise ValueError if a set of them would take quadratic time to build."""
    if not isinstance(keys, list):
        raise TypeError("keys must be a list")
    comparison_count = sum(count**2 for count in Counter(map(hash, keys)).values())
    if comparison_count > _MAX_MEAN_HASH_COLLISIONS * len(keys):
        raise ValueError("too many keys have the same hash")
    return keys


def _require_scalar_keys(data: Any, depth: int) -> None:
    """Raise unless the large maps in `data` have only scalar keys, whose hashes cannot all collide.

    msgspec builds the dict of a native map itself, so `require_distinct_hashes` cannot check its keys.
    """
    if len(data) > _MAX_UNCHECKED_BYTES and memoryview(data)[0] in _CONTAINER_PREFIXES:
        if depth < 0:
            raise RecursionError
        items = _decode_one_level(data)
        for item in items.values() if isinstance(items, dict) else items:
            if len(item) > _MAX_UNCHECKED_BYTES:
                _require_scalar_keys(item, depth - 1)


def _decode_untrusted(depth: int, data: Any) -> Any:
    if depth < 0:
        raise RecursionError
    _require_scalar_keys(data, depth)
    return _get_answer_decoder(depth).decode(data)


@cache
def _get_answer_decoder(depth: int) -> Decoder[Any]:
    return Decoder(ext_hook=partial(_unpack_extension, read=partial(_decode_untrusted, depth - 1)))


def decode_answer(data: bytes) -> Any:
    """Decode the untrusted `data`, or return a placeholder if it is invalid. Arrays are read-only."""
    try:
        return _decode_untrusted(MAX_ANSWER_DEPTH + 1, data)
    except msgspec.MsgspecError, ValueError, TypeError, RecursionError, ArithmeticError:
        return UnserializableValue("a value that could not be read")


@cache
def _get_record_type(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields)


def create_decoder(adapt: Callable[[Any], Any], restore_objects: bool = True) -> Callable[[bytes], Any]:
    """Return a decoder of trusted data that passes each array and placeholder argument through `adapt`.

    With `restore_objects`, the data of each adapter becomes a new object of its library.
    """

    def unpack_trusted_extension(code: int, data: memoryview) -> Any:
        if code == values.RECORD:
            name, fields, items = read(data)
            return _get_record_type(name, tuple(fields))(*items)
        if code == values.SEED:
            return adapt(Seed(read(data)))
        if code == values.FILE:
            return adapt(File(*read(data)))
        if code == values.PROVIDED:
            return adapt(Provided(bytes(data).decode()))
        if code == values.ADAPTER and restore_objects:
            return _unpack_adapter(*decode(bytes(data))).restore_object()
        return adapt(_unpack_extension(code, data, read))

    read: Callable[[Any], Any] = Decoder(ext_hook=unpack_trusted_extension).decode
    return read


# Arrays stay read-only, so that no judge can change a case for the next student.
decode = create_decoder(lambda value: value, restore_objects=False)
