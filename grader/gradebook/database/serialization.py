"""Serialization of JSON columns and timestamp columns."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

import msgspec

from grader.gradebook.database.checksums import CorruptionError

_get_decoder = cache(msgspec.json.Decoder)


def encode_json(value: Any) -> str:
    """Return `value` as the text of a JSON column."""
    return msgspec.json.encode(value).decode()


def decode_json(text: str, value_type: Any) -> Any:
    """Return `text` decoded as `value_type`, or raise `CorruptionError`."""
    try:
        return _get_decoder(value_type).decode(text)
    except msgspec.DecodeError as error:
        raise CorruptionError(f"a stored value cannot be decoded ({error})") from None


def get_timestamp() -> str:
    """Return the current UTC time in ISO 8601."""
    return datetime.now(UTC).isoformat(timespec="seconds")
