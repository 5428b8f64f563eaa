"""An assignment's judges.py, which defines its own judges and adapters. Each source is executed once."""

import zlib
from functools import cache
from typing import Any

from grader.adapters.base import TypeAdapter

# By identifier, the sources that may define adapters. The last is that of the current assignment.
_sources_by_identifier: dict[str, str] = {}
_names_by_class: dict[type, str] = {}


@cache
def load_course_definitions(source: str) -> dict[str, Any]:
    """Execute `source`, and return its globals."""
    namespace: dict[str, Any] = {"__name__": "judges"}
    exec(compile(source, "judges.py", "exec", dont_inherit=True), namespace)
    return namespace


def may_define_adapters(source: str) -> bool:
    """Return whether `source` mentions the base class of adapters."""
    return TypeAdapter.__name__ in source


def register_course_adapters(source: str) -> None:
    """Let the codec decode the adapters of `source`, and encode with them. It is executed on first use."""
    if may_define_adapters(source):
        # Stored names hold the checksum, since two assignments may define adapters of one name.
        identifier = f"judges_{zlib.crc32(source.encode()):08x}"
        _sources_by_identifier.pop(identifier, None)
        _sources_by_identifier[identifier] = source


def load_course_adapters(identifier: str | None = None) -> dict[str, type[TypeAdapter]]:
    """Return the adapters of the source `identifier`, or else of the current one, by stored name."""
    identifier = next(reversed(_sources_by_identifier), "") if identifier is None else identifier
    return _collect_adapters(identifier) if identifier in _sources_by_identifier else {}


@cache
def _collect_adapters(identifier: str) -> dict[str, type[TypeAdapter]]:
    adapters = {
        f"{identifier}.{value.__name__}": value
        for value in load_course_definitions(_sources_by_identifier[identifier]).values()
        if isinstance(value, type) and issubclass(value, TypeAdapter) and value.__module__ == "judges"
    }
    _names_by_class.update({adapter_class: name for name, adapter_class in adapters.items()})
    return adapters


def get_course_adapter_name(adapter_class: type[TypeAdapter]) -> str:
    """Return the stored name of `adapter_class`, which a check may have imported from judges.py itself."""
    current_identifier = next(reversed(_sources_by_identifier), "")
    return _names_by_class.get(adapter_class, f"{current_identifier}.{adapter_class.__name__}")
