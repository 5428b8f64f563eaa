"""Format the operands of a check, and their source, as text of bounded length."""

import numbers
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from grader.adapters.formatting import format_value
from grader.codec.operands import ForeignObject
from grader.grading.value_formatting import format_preview
from grader.text import truncate_text

_MAX_INLINE_CHARACTERS = 60
_MAX_LINE_CHARACTERS = 160


def quote_code(source: str, max_length: int = 100) -> str:
    """Return `source` as a code span on one line."""
    return f"`{truncate_text(' '.join(source[: 4 * max_length].split()), max_length).replace('`', "'")}`"


def quote_value(value: Any) -> str:
    """Return `value` as a code span of bounded length."""
    return f"`{truncate_text(_format_scalar(value), _MAX_LINE_CHARACTERS).replace('`', "'")}`"


def _format_scalar(value: Any) -> str:
    if value is ...:
        return "..."
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, np.dtype):
        return str(value)
    if isinstance(value, np.generic) and value.dtype.kind in "biufcU":
        return format_value(value.item()) if value.dtype.kind == "U" else str(value)
    return format_value(value)


def describe_operand(value: Any) -> str:
    """Return `value` as a code span if it is short, and otherwise its type and size."""
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if is_pandas_object(value):
        return f"{describe_type(value)} of shape {value.shape}"
    text = _format_scalar(value)
    if isinstance(value, numbers.Number) or (len(text) <= _MAX_INLINE_CHARACTERS and "\n" not in text):
        return quote_value(value)
    if isinstance(value, str | list | tuple | Set | Mapping) and not isinstance(value, ForeignObject):
        return f"{describe_type(value)} of length {len(value)}"
    return describe_type(value)


def format_operand(value: Any) -> str:
    """Return `value` as text of bounded length, as Python shows it."""
    text = _format_scalar(value)
    if value is ...:
        return text
    is_plain = isinstance(value, type | np.dtype | numbers.Number | tuple | list | dict) and "..." not in text
    return text if is_plain and "\n" not in text else format_preview(value, omit_images=True)


def is_pandas_object(value: Any) -> bool:
    """Return whether `value` is a DataFrame, a Series, an Index or an extension array."""
    return hasattr(type(value), "to_numpy") and hasattr(type(value), "shape")


def describe_type(value: Any) -> str:
    """Return the name of the type of `value`, with an article."""
    name = "array" if type(value) is np.ndarray else truncate_text(type(value).__name__, 40)
    return f"{'an' if name.lower().startswith(tuple('aeio')) else 'a'} {name}"
