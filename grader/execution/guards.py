"""Run-time guards that replace a forbidden operation or a disallowed package in the student's code.

The operation never runs. Its result is a `Poison`, and a statement that needs a poison's value is skipped,
with its own results poisoned. So a function violates a rule exactly if a poison reaches its return value.

A library may suppress or replace the `RuleViolation` that a poison raises. So a violation stays pending until
a guarded statement handles it, and guarded code raises it again.
"""

import sys
from collections.abc import ValuesView
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any, NoReturn
lazy from pkgutil import resolve_name

from grader.models.program import (
    GUARD_BUILTIN,
    MODULE_INDEX_GLOBAL,
    PENDING_BUILTIN,
    POISON_BUILTIN,
    RAISE_BUILTIN,
    VIOLATION_BUILTIN,
)

_VALUE_METHODS = "bool len iter next contains float int index complex str repr format hash fspath array round"
_OTHER_METHODS = "eq ne lt le gt ge neg pos abs invert setitem delitem mro_entries array_ufunc array_function"
_BINARY_METHODS = "add sub mul truediv floordiv mod divmod pow and or xor lshift rshift rmatmul"
# A library delegates an operation to these methods, so one that returned would lose an in-place operation.
_DISPATCH_PREFIXES = ("__array", "__torch")
_POISON_TYPE_NAME = "forbidden_value"

PENDING_VIOLATIONS: list[str] = []  # the origin of the violation that no statement has handled yet, if any
_last_origin = ""  # of the most recent poison


class RuleViolation(BaseException):
    """Raised when the value of a `Poison` is used. Its argument is a `RuleKind`, or a case rule's site.

    It does not derive from Exception, which libraries and students catch. Its name appears in stored results.
    """


class Poison:
    """A placeholder value. Calls, attributes and items return it. Any other use raises `RuleViolation`."""

    __slots__ = ("_origin",)

    def __init__(self, origin: str) -> None:
        global _last_origin
        self._origin = _last_origin = origin

    def raise_violation(self, *arguments: Any, **keywords: Any) -> NoReturn:
        """Raise `RuleViolation`. It ignores `arguments` and `keywords`, so it can be any special method."""
        PENDING_VIOLATIONS[:] = [self._origin]
        raise RuleViolation(self._origin)

    def __call__(self, *arguments: Any, **keywords: Any) -> Poison:
        return self.raise_violation() if "out" in keywords else self

    @property  # type: ignore[misc]
    def __class__(self) -> NoReturn:  # type: ignore[override]
        self.raise_violation()  # `isinstance` reads it

    def __getattr__(self, name: str) -> Poison:
        return self.raise_violation() if name.startswith(_DISPATCH_PREFIXES) else self

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_origin":
            object.__setattr__(self, name, value)

    def __exit__(self, *exception: object) -> None:
        pass

    __getitem__ = __matmul__ = __enter__ = __call__


Poison.__name__ = _POISON_TYPE_NAME
ValuesView.register(Poison)  # the codec then iterates over a returned poison, which raises
for _name in (*_VALUE_METHODS.split(), *_OTHER_METHODS.split(), *_BINARY_METHODS.split()):
    setattr(Poison, f"__{_name}__", Poison.raise_violation)
for _name in _BINARY_METHODS.split():
    setattr(Poison, f"__r{_name}__", Poison.raise_violation)


def raise_pending_violation() -> None:
    """Raise the pending violation, if there is one."""
    if PENDING_VIOLATIONS:
        raise RuleViolation(PENDING_VIOLATIONS[0])


def find_violation(error: BaseException | None) -> RuleViolation | None:
    """Return the violation that `error` is or has replaced, or None."""
    if isinstance(error, RuleViolation):
        return error
    if PENDING_VIOLATIONS and isinstance(error, Exception):
        return RuleViolation(PENDING_VIOLATIONS[0])
    # Native code may reject a poison by its type alone, as `str.join` does. Its message then names that type.
    if _last_origin and type(error) is TypeError and _names_poison_type(error):
        return RuleViolation(_last_origin)
    return None


def _names_poison_type(error: TypeError) -> bool:
    return any(
        type(text) is str and (_POISON_TYPE_NAME in text or f"{__name__}.{Poison.__qualname__}" in text)
        for text in error.args
    )


def _match_violation() -> type[BaseException]:
    """Return a type for an `except` clause that matches the current exception only if it is a violation."""
    return BaseException if find_violation(sys.exception()) else RuleViolation


def _make_poison(origin: str | None = None) -> Poison:
    """Return a poison from `origin`, or else from the current violation, which is then no longer pending."""
    if origin:
        return Poison(origin)
    violation = find_violation(sys.exception())
    PENDING_VIOLATIONS.clear()
    return Poison(violation.args[0] if violation and violation.args else _last_origin)


def is_submitted_code(function: Any) -> bool:
    """Return whether a module of the submission defines `function`, which may be a method or a class."""
    if type(function) is Poison:
        return False
    if isinstance(function, type):
        return MODULE_INDEX_GLOBAL in getattr(sys.modules.get(function.__module__), "__dict__", {})
    function = getattr(function, "__wrapped__", function)
    return type(function) is not Poison and MODULE_INDEX_GLOBAL in getattr(function, "__globals__", {})


def is_forbidden_value(value: Any, attribute: str, package: str) -> bool:
    """Return False if `value`, or its `attribute`, only shares its name with what is forbidden.

    With a `package`, the attribute is forbidden only in that package's modules. If there is no `attribute`,
    `package` is the qualified name of the only value that is forbidden.
    """
    if package and not attribute:
        return value is _resolve_library_name(package)
    if package:
        return isinstance(value, ModuleType) and value.__name__.partition(".")[0] == package
    if attribute:
        member = getattr(value, attribute, None)
        is_data = hasattr(value, attribute) and not callable(member)
        return not (is_data or is_submitted_code(member))
    return not is_submitted_code(value)


@cache
def _resolve_library_name(name: str) -> object:
    """Return the value of the qualified `name`, or a new object if it has none."""
    with suppress(Exception):
        return resolve_name(name)
    return object()


def _guard_value(value: Any, attribute: str, package: str) -> Any:
    is_forbidden = type(value) is not Poison and is_forbidden_value(value, attribute, package)
    return Poison("forbidden") if is_forbidden else value


GUARD_BUILTINS = {
    GUARD_BUILTIN: _guard_value,
    POISON_BUILTIN: _make_poison,
    VIOLATION_BUILTIN: _match_violation,
    PENDING_BUILTIN: PENDING_VIOLATIONS,
    RAISE_BUILTIN: raise_pending_violation,
}
