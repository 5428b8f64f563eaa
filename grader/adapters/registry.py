"""Lookup of adapters, by an object's class or by a stored name. Each module is imported on first use."""

from functools import cache
from importlib import import_module
from typing import Any

from grader.adapters.base import TypeAdapter
from grader.adapters.course_code import get_course_adapter_name, load_course_adapters

# The module of this package that defines the adapters for each library's classes.
MODULES_BY_PACKAGE: dict[str, str] = {
    "datetime": "times",
    "matplotlib": "figures",
    "numpy": "arrays",
    "pandas": "tables",
    "scipy": "sparse",
    "sympy": "formulas",
    "torch": "tensors",
}


@cache
def _load_adapter_classes(module_name: str) -> dict[str, type[TypeAdapter]]:
    """Return the adapters that the module `module_name` of this package defines, by stored name."""
    module = import_module(f"{__package__}.{module_name}")
    return {
        get_adapter_name(value): value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, TypeAdapter) and value.__module__ == module.__name__
    }


def get_adapter_name(adapter_class: type[TypeAdapter]) -> str:
    """Return the stored name of `adapter_class`, such as "tables.Table"."""
    if not adapter_class.__module__.startswith(f"{__package__}."):
        return get_course_adapter_name(adapter_class)
    return f"{adapter_class.__module__.rpartition('.')[2]}.{adapter_class.__name__}"


def find_adapter_class(name: str) -> type[TypeAdapter] | None:
    """Return the adapter with the untrusted stored `name`, or None."""
    module_name = name.partition(".")[0]
    if module_name not in MODULES_BY_PACKAGE.values():
        return load_course_adapters(module_name).get(name)
    return _load_adapter_classes(module_name).get(name)


def adapt_object(value: Any) -> TypeAdapter | None:
    """Return the data of the library object `value`, or None if no adapter is for its type."""
    if isinstance(value, TypeAdapter):
        return value
    for adapter_class in load_course_adapters().values():
        if (adapted := adapter_class.from_object(value)) is not None:
            return adapted
    for package in dict.fromkeys(str(base.__module__).partition(".")[0] for base in type(value).__mro__):
        if module_name := MODULES_BY_PACKAGE.get(package):
            for adapter_class in _load_adapter_classes(module_name).values():
                if (adapted := adapter_class.from_object(value)) is not None:
                    return adapted
    return None
