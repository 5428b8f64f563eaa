"""The bytes of a value as problem versions hash them. This is a frozen format: that of version 0.1.0.

The encoder writes a dict with tuples or bytes as keys as a MAPPING extension, so that the decoder can limit
hash collisions. Version 0.1.0 wrote a plain MessagePack map, and stored problem versions depend on that.
"""

from typing import Any

from msgspec import Raw
from msgspec.msgpack import Decoder, Encoder, Ext

from grader.codec import values
from grader.codec.decoding import decode

_encode_msgpack = Encoder().encode
_decode_mapping_fields = Decoder(tuple[Raw, list[Raw]]).decode


def canonicalize(data: bytes) -> bytes:
    """Return the trusted encoded value `data`, with a plain map for each dict that 0.1.0 could encode."""
    return _encode_msgpack(_decode_canonical(data))


def _convert_extension(code: int, data: memoryview) -> Any:
    if code in (values.TUPLE, values.RECORD):
        return Ext(code, canonicalize(bytes(data)))
    if code == values.MAPPING:
        encoded_keys, items = _decode_mapping_fields(data)
        keys = decode(bytes(encoded_keys))
        if all(map(_is_plain_key, keys)):
            return {key: Raw(canonicalize(bytes(item))) for key, item in zip(keys, items, strict=True)}
    return Ext(code, data)


def _is_plain_key(key: Any) -> bool:
    if isinstance(key, tuple):
        return all(map(_is_plain_key, key))
    if isinstance(key, int):
        return -(2**63) <= key < 2**64
    return key is None or isinstance(key, float | str | bytes)


_decode_canonical = Decoder(ext_hook=_convert_extension).decode
