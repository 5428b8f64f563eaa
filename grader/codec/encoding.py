"""Lossless encoding of values as MessagePack."""

import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NoReturn

import msgspec
import numpy as np
from msgspec.msgpack import Ext

from grader.adapters import TypeAdapter
from grader.adapters.registry import adapt_object, get_adapter_name
from grader.codec import values
from grader.codec.values import File, Provided, Seed, TypedSequence, UnserializableValue

type Converter = Callable[[Any], Any]

_NATIVE_INTEGERS = range(-(2**63), 2**64)
_encode_msgpack = msgspec.msgpack.Encoder().encode


def reject_value(value: Any) -> NoReturn:
    """Raise TypeError for `value`, which the codec does not support."""
    kind = f"a {type(value).__name__}"
    if type(value) is np.ndarray:
        kind = f"an array of {value.dtype}"
    raise TypeError(f"{kind} is not data: use numbers, text, numeric arrays, lists, tuples, sets or dicts")


def encode(value: Any, convert: Converter = reject_value) -> bytes:
    """Encode `value`. Each object in it that is not data is passed to `convert`, which returns data."""
    return _encode_msgpack(_pack_value(value, convert))


def _pack_value(value: Any, convert: Converter) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in values.ARRAY_KINDS and not has_mask(value):
        return Ext(values.ARRAY, _encode_msgpack((value.dtype.str, value.shape, value.tobytes())))
    if isinstance(value, np.generic):
        value = (value.dtype.kind in "mM" and adapt_object(value)) or value.item()
    if value is None or isinstance(value, bool | float | str | bytes):
        return value
    if isinstance(value, int):
        return value if int(value) in _NATIVE_INTEGERS else Ext(values.INTEGER, _get_signed_bytes(value))
    if isinstance(value, list):
        if type(value) is TypedSequence:
            return Ext(values.TYPED_SEQUENCE, encode([value.type_name, list(value)], convert))
        return value if _is_native_list(value) else [_pack_value(item, convert) for item in value]
    if type(value) not in (dict, tuple) and (adapted := adapt_object(value)) is not None:
        return _pack_adapter(adapted, convert)
    if isinstance(value, dict | frozendict):
        if all(map(_is_native_key, value)):
            return {key: _pack_value(item, convert) for key, item in value.items()}
        return Ext(values.MAPPING, encode([list(value), list(value.values())], convert))
    if isinstance(value, tuple):
        if fields := getattr(value, "_fields", None):
            return Ext(values.RECORD, encode([type(value).__name__, list(fields), list(value)], convert))
        return Ext(values.TUPLE, encode(list(value), convert))
    if isinstance(value, set | frozenset):
        # Sorted, so that equal sets have equal bytes under any insertion order and hash seed.
        members = list(map(msgspec.Raw, sorted(encode(member, convert) for member in value)))
        return Ext(values.SET if isinstance(value, set) else values.FROZENSET, _encode_msgpack(members))
    if isinstance(value, complex):
        return Ext(values.COMPLEX, _encode_msgpack((value.real, value.imag)))
    if isinstance(value, numbers.Rational):
        ratio = [_get_signed_bytes(int(term)) for term in (value.numerator, value.denominator)]
        return Ext(values.FRACTION, _encode_msgpack(ratio))
    if isinstance(value, Decimal) and is_encodable_decimal(value):
        return Ext(values.DECIMAL, str(value).encode())
    if isinstance(value, UnserializableValue):
        return Ext(values.UNSERIALIZABLE, value.description.encode())
    if isinstance(value, Seed):
        return Ext(values.SEED, _encode_msgpack(value.value))
    if isinstance(value, Provided):
        return Ext(values.PROVIDED, value.name.encode())
    if isinstance(value, File):
        return Ext(values.FILE, _encode_msgpack((value.name, value.content)))
    return _pack_value(convert(value), convert)


def _pack_adapter(adapted: TypeAdapter, convert: Converter) -> Ext:
    def convert_field(value: Any) -> Any:
        return _get_struct_fields(value) if isinstance(value, msgspec.Struct) else convert(value)

    content = [get_adapter_name(type(adapted)), _get_struct_fields(adapted)]
    return Ext(values.ADAPTER, encode(content, convert_field))


def _get_struct_fields(struct: msgspec.Struct) -> Any:
    """Return the fields of `struct` in the form that `msgspec.convert` reads."""
    config = struct.__struct_config__
    fields = dict(zip(struct.__struct_encode_fields__, msgspec.structs.astuple(struct), strict=True))
    if config.tag_field:
        fields = {config.tag_field: config.tag} | fields
    return list(fields.values()) if config.array_like else fields


def has_mask(array: Any) -> bool:
    """Return whether `array` is a masked array with at least one masked entry."""
    return hasattr(array, "mask") and bool(np.any(array.mask))


def is_encodable_decimal(number: Decimal) -> bool:
    """Return whether `number` is finite, with digits and exponent within `MAX_DECIMAL_DIGITS`."""
    return number.is_finite() and max(len(str(number)), abs(number.adjusted())) <= values.MAX_DECIMAL_DIGITS


def _get_signed_bytes(number: int) -> bytes:
    return number.to_bytes(number.bit_length() // 8 + 1, signed=True)


def _is_native_list(items: list[Any]) -> bool:
    types = set(map(type, items))
    return types <= {float} or (types == {int} and min(items) >= -(2**63) and max(items) < 2**64)


def _is_native_key(key: Any) -> bool:
    return key is None or type(key) in (str, float, bool) or (type(key) is int and key in _NATIVE_INTEGERS)
