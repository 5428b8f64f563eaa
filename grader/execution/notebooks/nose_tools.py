"""The functions of `nose.tools`, which old masters import, and which no current Python can install."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any
lazy import unittest

# The assertions that `unittest` has removed, with their replacements.
_RENAMED_ASSERTIONS = {
    "assert_": "assert_true",
    "assert_almost_equals": "assert_almost_equal",
    "assert_equals": "assert_equal",
    "assert_items_equal": "assert_count_equal",
    "assert_not_almost_equals": "assert_not_almost_equal",
    "assert_not_equals": "assert_not_equal",
    "assert_not_regexp_matches": "assert_not_regex",
    "assert_raises_regexp": "assert_raises_regex",
    "assert_regexp_matches": "assert_regex",
}


def create_nose_tools() -> dict[str, Any]:
    """Return the attributes of the module `nose.tools`."""
    test_case = unittest.TestCase()
    tools: dict[str, Any] = {
        re.sub("[A-Z]", r"_\g<0>", name).lower(): getattr(test_case, name)
        for name in dir(test_case)
        if name.startswith("assert")
    }
    tools |= {old_name: tools[name] for old_name, name in _RENAMED_ASSERTIONS.items()}
    tools |= {"eq_": _assert_equal, "ok_": _assert_true, "raises": _require_exception}
    tools["assert_dict_contains_subset"] = _assert_subset
    tools |= dict.fromkeys(["istest", "nottest"], _return_function)
    tools |= dict.fromkeys(["timed", "with_setup"], lambda *arguments, **options: _return_function)
    return tools | {"__all__": list(tools)}


def _return_function(function: Any) -> Any:
    return function


def _assert_true(expr: Any, msg: Any = None) -> None:
    if not expr:
        raise AssertionError(msg)


def _assert_equal(a: Any, b: Any, msg: Any = None) -> None:
    if not a == b:
        raise AssertionError(msg or f"{a!r} != {b!r}")


def _assert_subset(subset: dict[Any, Any], dictionary: dict[Any, Any], msg: Any = None) -> None:
    _assert_equal({key: dictionary[key] for key in subset if key in dictionary}, subset, msg)


def _require_exception(*exception_types: type[BaseException]) -> Callable[..., Any]:
    def decorate_function(function: Callable[..., Any]) -> Callable[..., None]:
        @wraps(function)
        def call_function(*arguments: Any, **options: Any) -> None:
            with unittest.TestCase().assertRaises(exception_types):
                function(*arguments, **options)

        return call_function

    return decorate_function
