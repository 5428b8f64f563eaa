"""The operands that the adapters of pandas and of times encode, and the validation of their fields."""

import datetime
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import msgspec
import numpy as np

from grader.adapters import TypeAdapter
from grader.adapters.registry import adapt_object, get_adapter_name

# Restoring a column takes about 0.2 ms.
MAX_COLUMN_COUNT = 4096

_CLASS_NAMES = ("DataFrame", "Series", "Timestamp", "Timedelta", "Period", "Interval", "NAType", "NaTType")
_ADAPTER_PREFIXES = ("tables.", "times.")
# These have no item size, by which a forged column could expand.
_DTYPE_PATTERN = re.compile(
    r"(?i:u?int|float|complex)\d{1,3}|bool|boolean|object|str|string|category"
    r"|(datetime64|timedelta64|period)\[[\w ,/+:-]+\]|interval\[(u?int64|float64|datetime64\[\w+\]), \w+\]"
)
_EXACT_CELL_CLASSES = frozenset([
    *(type(None), bool, int, float, complex, str, bytes, datetime.date, datetime.datetime),
    *(np.bool, np.int64, np.float64, np.str_, np.ndarray, list, tuple, dict, set, frozenset),
])  # fmt: skip


def adapt_pandas_object(value: Any) -> tuple[TypeAdapter, bool] | None:
    """Return the adapter for `value` and whether it loses nothing, or None if `value` has none."""
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return None
    is_supported = isinstance(value, pandas.Index | pandas.api.extensions.ExtensionArray) or any(
        base.__name__ in _CLASS_NAMES and base.__module__.startswith("pandas") for base in type(value).__mro__
    )
    if not is_supported or (isinstance(value, pandas.DataFrame) and value.shape[1] > MAX_COLUMN_COUNT):
        return None
    with suppress(TypeError, ValueError):
        if (adapter := adapt_object(value)) is not None:
            cell_classes = _validate_fields(adapter)
            if any(hasattr(cell_class, "_fields") for cell_class in cell_classes):
                return None  # the codec decodes a named tuple only from trusted data
            return adapter, type(value).__module__.startswith("pandas") and all(
                cell_class in _EXACT_CELL_CLASSES or cell_class.__name__ in _CLASS_NAMES[2:]
                for cell_class in cell_classes
            )
    return None


def describe_pandas_dtype(value: Any) -> list[Any] | None:
    """Return the arguments of `create_pandas_dtype` for `value`, or None if it is not a dtype of pandas."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, pandas.api.extensions.ExtensionDtype):
        return None
    if isinstance(value, pandas.CategoricalDtype):
        return ["category", value.categories, value.ordered]
    return [str(value)] if _DTYPE_PATTERN.fullmatch(str(value)) else None


def create_pandas_dtype(name: str, categories: Any = None, is_ordered: Any = False) -> Any:
    """Return the dtype for the untrusted `name`."""
    pandas = import_module("pandas")
    if not _DTYPE_PATTERN.fullmatch(name):
        raise ValueError("name is not that of a supported dtype")
    if name != "category":
        return pandas.api.types.pandas_dtype(name)
    if not isinstance(categories, pandas.Index | None):
        raise TypeError("categories must be an Index")
    return pandas.CategoricalDtype(categories, is_ordered)


def restore_pandas_object(adapter: Any) -> Any:
    """Return the object for the untrusted `adapter`. Raise unless that takes linear time and memory."""
    if not isinstance(adapter, TypeAdapter):
        raise TypeError("adapter must be a TypeAdapter")
    _validate_fields(adapter)
    with warnings.catch_warnings(action="ignore"):
        return adapter.restore_object()


def _validate_fields(adapter: TypeAdapter) -> set[type]:
    """Return the classes of the cells and labels in `adapter`. Raise ValueError if one is unsupported."""
    cell_classes: set[type] = set()
    pending: list[Any] = [adapter]
    while pending:
        item = pending.pop()
        if isinstance(item, msgspec.Struct):
            _validate_struct(item)
        children = list(_list_children(item))
        child_classes = set(map(type, children))
        cell_classes |= {child for child in child_classes if not issubclass(child, msgspec.Struct)}
        if not child_classes <= {str, float, int, bool, type(None)}:
            pending += [child for child in children if not isinstance(child, str | float | int | None)]
    return cell_classes


def _validate_struct(struct: msgspec.Struct) -> None:
    if isinstance(struct, TypeAdapter) and not get_adapter_name(type(struct)).startswith(_ADAPTER_PREFIXES):
        raise ValueError("the adapter is not one of pandas")
    if not _DTYPE_PATTERN.fullmatch(getattr(struct, "dtype", "object")):
        raise ValueError("dtype is not supported")
    if len(getattr(struct, "columns", ())) > MAX_COLUMN_COUNT:
        raise ValueError("there are too many columns")


def _list_children(item: Any) -> Iterator[Any]:
    if isinstance(item, msgspec.Struct):
        return iter(msgspec.structs.astuple(item))
    if isinstance(item, dict):
        return iter([*item, *item.values()])
    return iter(item if isinstance(item, list | tuple | set | frozenset) else ())
