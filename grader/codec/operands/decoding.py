"""Decoding of an operand, whose bytes a student's process may have forged."""

import datetime
import math
import re
from collections import defaultdict, namedtuple
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from grader.codec.decoding import decode_answer, require_distinct_hashes
from grader.codec.operands.classes import CLASS_NAMES, create_subclass, load_class
from grader.codec.operands.encoding import (
    BASE_CONVERTERS,
    CONTAINER_CLASSES,
    MAPPING_CLASSES,
    MAX_OPERAND_BYTES,
)
from grader.codec.operands.foreign_objects import ForeignObject, create_foreign_object
from grader.codec.operands.pandas_objects import create_pandas_dtype, restore_pandas_object
from grader.codec.values import ARRAY_KINDS

_SCALAR_CLASSES = frozenset({type(None), bool, int, float, complex, str, bytes, Fraction, Decimal})
_DTYPE_PATTERN = re.compile(r"[<>|][biufcSUmM]\d{1,7}(\[\d{0,4}[a-zA-Z]{1,2}\])?|\|O|T")
_MAX_FIELD_COUNT = 256
_MAX_DEPTH = 100
_MAX_QUICK_ENTRIES = 2**20

type _Shape = Annotated[list[int], msgspec.Meta(max_length=64)]
type _ArrayTree = dict[Literal["array"], tuple[dict[Literal["dtype"], tuple[str]], _Shape, memoryview]]
_decode_array_tree = msgspec.msgpack.Decoder(_ArrayTree).decode


def decode_operand(data: bytes) -> Any:
    """Decode the untrusted `data`. Raise ValueError if `encode_operand` cannot have produced it."""
    if len(data) > MAX_OPERAND_BYTES:
        raise ValueError("the operand is too large")
    try:
        return _restore_value(decode_answer(data[1:]), _MAX_DEPTH)
    except Exception as error:  # forged fields can make a constructor raise anything
        raise ValueError("the operand is invalid") from error


def is_numeric_array(data: bytes) -> bool:
    """Return whether the untrusted `data` is one numeric array of moderate size, which decodes quickly."""
    try:
        dtype, shape, _ = _decode_array_tree(memoryview(data)[1:])["array"]
        return dtype["dtype"][0][1:2] in tuple(ARRAY_KINDS) and math.prod(shape) <= _MAX_QUICK_ENTRIES
    except msgspec.MsgspecError, ValueError, KeyError:
        return False


def _restore_value(tree: Any, depth: int) -> Any:
    if type(tree) in _SCALAR_CLASSES or type(tree) is np.ndarray:
        return tree
    if depth <= 0:
        raise RecursionError
    if type(tree) is list:
        if len(tree) > 8 and _SCALAR_CLASSES.issuperset(map(type, tree)):
            return tree
        return [_restore_value(item, depth - 1) for item in tree]
    ((tag, fields),) = tree.items()
    if tag == "pandas":
        return restore_pandas_object(*fields)
    return _CONSTRUCTORS[tag](*[_restore_value(field, depth - 1) for field in _require_list(fields)])


def _require_list(items: Any) -> list[Any]:
    if type(items) is not list:
        raise TypeError("items must be a list")
    return items


def _require_array(array: Any) -> Any:
    if type(array) is not np.ndarray:
        raise TypeError("array must be an ndarray")
    return array


def _create_container(container_class: Any, items: Any) -> Any:
    is_set = container_class in (set, frozenset)
    return container_class(require_distinct_hashes(items) if is_set else _require_list(items))


def _create_mapping(mapping_class: Any, keys: Any, items: Any, factory_name: str | None = None) -> Any:
    content = dict(zip(require_distinct_hashes(keys), _require_list(items), strict=True))
    if mapping_class is defaultdict:
        return defaultdict(load_class(factory_name) if factory_name else None, content)
    return mapping_class(content)


def _create_dtype(description: Any) -> Any:
    if type(description) is str and _DTYPE_PATTERN.fullmatch(description):
        return np.dtype(description)
    fields = [tuple(_require_list(field)) for field in _require_list(description)]
    if len(fields) > _MAX_FIELD_COUNT or not all(isinstance(dtype, np.dtype) for _, dtype in fields):
        raise ValueError("description is not that of a dtype")
    return np.dtype(fields)


def _require_shape(shape: Any) -> list[int]:
    if len(_require_list(shape)) > 64 or not all(type(size) is int and size >= 0 for size in shape):
        raise ValueError("shape is invalid")
    if math.prod(filter(None, shape)) > MAX_OPERAND_BYTES:
        raise ValueError("shape is too large")
    return shape


def _create_array(dtype: Any, shape: Any, content: Any) -> Any:
    if not isinstance(dtype, np.dtype) or dtype.hasobject or type(content) is not bytes:
        raise TypeError("dtype or content is invalid")
    array = np.frombuffer(content, dtype) if content else np.empty(0, dtype)
    return array.reshape(_require_shape(shape))


def _create_object_array(kind: str, shape: Any, items: Any) -> Any:
    if kind == "T" and all(type(item) is str for item in _require_list(items)):
        return np.array(items, "T").reshape(_require_shape(shape))
    return np.fromiter(_require_list(items), object, len(items)).reshape(_require_shape(shape))


@lru_cache(maxsize=256)
def _create_record_class(name: str, field_names: tuple[str, ...]) -> Any:
    return create_subclass(name, namedtuple("Record", field_names, rename=True))


def _create_subclass_instance(name: str, value: Any, field_names: list[str]) -> Any:
    if type(value) not in BASE_CONVERTERS:
        raise TypeError("value is not of a class that can be extended")
    if type(value) is tuple and 0 < len(field_names) == len(value) <= _MAX_FIELD_COUNT:
        return _create_record_class(name[:200], tuple(field[:100] for field in field_names))(*value)
    base: type = type(value)
    return create_subclass(name[:200], base)(value)


_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    **{tag: partial(_create_container, value_class) for tag, value_class in CONTAINER_CLASSES.items()},
    **{tag: partial(_create_mapping, value_class) for tag, value_class in MAPPING_CLASSES.items()},
    "nan": lambda is_numpy: np.nan if is_numpy is True else math.nan,
    "str": lambda content: bytes.decode(content, errors="surrogatepass"),
    "bytearray": lambda content: bytearray(memoryview(content)),
    "keys": lambda keys: dict.fromkeys(require_distinct_hashes(keys)).keys(),
    "values": lambda items: dict(enumerate(_require_list(items))).values(),
    "items": lambda pairs: _create_mapping(
        dict, [key for key, _ in _require_list(pairs)], [item for _, item in pairs]
    ).items(),
    "range": range,
    "slice": slice,
    "ellipsis": lambda: ...,
    "timedelta": datetime.timedelta,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "time": datetime.time.fromisoformat,
    "class": lambda name: load_class(name) if name in CLASS_NAMES else create_subclass(name, ForeignObject),
    "dtype": _create_dtype,
    "array": _create_array,
    "objects": _create_object_array,
    "scalar": lambda array: _require_array(array)[()],
    "scalars": lambda array: list(_require_array(array).ravel()),
    "matrix": lambda array: _require_array(array).view(np.matrix),
    "masked": lambda array: np.ma.MaskedArray(_require_array(array)),
    "pandas_dtype": create_pandas_dtype,
    "subclass": _create_subclass_instance,
    "foreign": create_foreign_object,
}
