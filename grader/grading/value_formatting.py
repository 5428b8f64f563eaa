"""Format arguments and results as short text and small PNG images."""

import base64
import io
from contextlib import suppress
from typing import Any

import numpy as np
lazy from PIL import Image

from grader import codec
from grader.adapters import TypeAdapter, UnsupportedValueError
from grader.adapters.formatting import format_value
from grader.adapters.registry import adapt_object
from grader.judges import Array
from grader.models.results import FormattedValue
from grader.text import escape_control_characters, truncate_text

_MAX_ITEMS = 12
_MAX_CHARACTERS = 1500
_MAX_DEPTH = 3


def format_named_value(name: str, value: Any) -> FormattedValue:
    """Format `value` under the label `name`, with a PNG if it is an image."""
    text = format_preview(value, omit_images=True)
    if isinstance(value, TypeAdapter):
        png = value.render_png()
        picture = base64.b64encode(png).decode() if png else None
        return FormattedValue(name, text, picture, is_plot="Figure" in value.get_type_names())
    return FormattedValue(name, text, encode_png(value) if is_image(value) else None)


def format_preview(value: Any, omit_images: bool) -> str:
    """Return `value` as text of bounded length.

    With `omit_images`, an image or a large array of over two dimensions gives only its dtype and shape.
    """
    text = _format_nested_value(value, _MAX_DEPTH, omit_images)
    return escape_control_characters(truncate_text(text, _MAX_CHARACTERS))


def _format_nested_value(value: Any, remaining_depth: int, omit_images: bool) -> str:
    if isinstance(value, np.ndarray):
        return _format_array(value, omit_images)
    if isinstance(value, codec.UnserializableValue):
        return value.description
    with suppress(UnsupportedValueError):  # `grader run` formats the library's own object
        if type(value).__module__ != "builtins" and (adapted := adapt_object(value)) is not None:
            return adapted.format_text()
    if isinstance(value, codec.Seed):
        return f"np.random.default_rng({value.value})"
    if isinstance(value, codec.File):
        if isinstance(value.content, bytes):
            return f"the path of {value.name}, which has {len(value.content)} bytes"
        lines = value.content[:_MAX_CHARACTERS].split("\n")
        excerpt = "\n".join([*lines[:_MAX_ITEMS], *["…"] * (len(lines) > _MAX_ITEMS)]).rstrip("\n")
        return f"the path of {value.name}, which " + (f"holds:\n{excerpt}" if value.content else "is empty")
    if isinstance(value, codec.Provided):
        return value.name
    if isinstance(value, list | tuple | dict):
        return _format_container(value, remaining_depth, omit_images) if remaining_depth else "…"
    return f"{value:.10g}" if isinstance(value, float) else format_value(value)


def _format_array(array: Array, omit_images: bool) -> str:
    is_small = array.size <= 64
    if omit_images and not is_small and (array.ndim > 2 or is_image(array)):
        return f"{array.dtype} array of shape {array.shape}"
    edge_items = 3 if array.ndim == 1 else 2
    content = np.array2string(array, 80, 6, separator=", ", threshold=64, edgeitems=edge_items)
    return content if is_small else f"{array.dtype} array of shape {array.shape}\n{content}"


def _format_container(container: Any, remaining_depth: int, omit_images: bool) -> str:
    keys = container if isinstance(container, dict) else getattr(container, "_fields", None)
    items = list(container.values() if isinstance(container, dict) else container)
    texts = [_format_nested_value(item, remaining_depth - 1, omit_images) for item in items[:_MAX_ITEMS]]
    if keys:
        texts = [
            f"{truncate_text(key if isinstance(key, str) else format_value(key), 40)}: {text}"
            for key, text in zip(keys, texts, strict=False)
        ]
    if len(items) > _MAX_ITEMS:
        texts.append(f"… {len(items) - _MAX_ITEMS} more")
    if sum(map(len, texts)) <= 200 and not any("\n" in text for text in texts):
        is_typed_tuple = isinstance(container, codec.TypedSequence) and container.type_name == "tuple"
        return ("{%s}" if keys else "(%s)" if is_typed_tuple else "[%s]") % ", ".join(texts)
    if not keys:
        texts = [
            f"item {index}:" + ("\n" if "\n" in text else " ") + text for index, text in enumerate(texts)
        ]
    return "\n".join(texts)


def is_image(value: Any) -> bool:
    """Return whether `value` is a greyscale or RGB array with a size and aspect ratio fit for display."""
    if not isinstance(value, np.ndarray) or value.dtype.kind == "c" or value.ndim not in (2, 3):
        return False
    short_side, long_side = sorted(value.shape[:2])
    is_colour = value.shape[2:] == (3,) and value.dtype == np.uint8
    has_image_size = value.size > 64 and short_side >= 4 and long_side <= min(4 * short_side, 512)
    return (value.ndim == 2 or is_colour) and has_image_size


def encode_png(image: Array, value_range: tuple[float, float] | None = None) -> str:
    """Return `image` as a base64-encoded PNG.

    Unless it is 8-bit RGB, `value_range` maps to black and white. It defaults to the range of `image`.
    """
    if image.ndim == 2 or image.dtype != np.uint8:
        values = np.nan_to_num(image.astype(float), posinf=0, neginf=0)
        low, high = value_range or (values.min(), values.max())
        with np.errstate(all="ignore"):
            image = np.clip(np.nan_to_num((values - low) / (high - low)) * 255, 0, 255).astype(np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG")
    return base64.b64encode(buffer.getvalue()).decode()
