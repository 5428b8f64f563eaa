"""The functions, classes, constants, attributes and methods that a predicate may use.

A predicate names a built-in without a module, and everything else by its qualified name. The assertions of
`unittest` are `unittest.TestCase.assertEqual(first, second)` and so on, without `self`. An assertion function
evaluates to whether it passes. `doctest.check_output(expected, actual, flags)` is that of `OutputChecker`.
"""

import builtins
import pkgutil
import re
from collections.abc import Callable
from functools import cache
from typing import Any
lazy import doctest

from grader.codec.operands.classes import CLASS_NAMES
lazy from grader.judges.predicates.unit_assertions import get_unittest_assertion


def _qualify_names(module: str, names: str) -> list[str]:
    return [f"{module}.{name}" for name in names.split()]


_UNITTEST_METHODS = (
    "assertEqual assertNotEqual assertAlmostEqual assertNotAlmostEqual assertTrue assertFalse assertIs "
    "assertIsNot assertIsNone assertIsNotNone assertIn assertNotIn assertIsInstance assertNotIsInstance "
    "assertGreater assertGreaterEqual assertLess assertLessEqual assertCountEqual assertListEqual "
    "assertTupleEqual assertSetEqual assertDictEqual assertSequenceEqual assertMultiLineEqual"
)
# By qualified name, the method of `unittest.TestCase`.
_UNITTEST_NAMES = {
    **{f"unittest.TestCase.{method}": method for method in _UNITTEST_METHODS.split()},
    **{
        "nose.tools." + re.sub("[A-Z]", r"_\g<0>", method).lower(): method
        for method in _UNITTEST_METHODS.split()
    },
    "nose.tools.assert_equals": "assertEqual",
    "nose.tools.assert_not_equals": "assertNotEqual",
    "nose.tools.assert_almost_equals": "assertAlmostEqual",
    "nose.tools.assert_not_almost_equals": "assertNotAlmostEqual",
    "nose.tools.eq_": "assertEqual",
    "nose.tools.ok_": "assertTrue",
}
# These raise AssertionError instead of returning False.
ASSERTION_NAMES = frozenset([
    *_UNITTEST_NAMES,
    *_qualify_names(
        "numpy.testing",
        "assert_ assert_allclose assert_almost_equal assert_approx_equal assert_array_almost_equal "
        "assert_array_equal assert_array_less assert_equal",
    ),
    *_qualify_names("pandas.testing", "assert_frame_equal assert_index_equal assert_series_equal"),
])  # fmt: skip
_BUILTIN_FUNCTIONS = (
    "abs all any bool complex dict float frozenset int isinstance issubclass len list max min range round "
    "set sorted sum tuple type"
)
_NUMPY_FUNCTIONS = (
    "abs absolute all allclose amax amin any around array array_equal array_equiv asarray count_nonzero "
    "dtype equal fabs isclose isfinite isinf isnan isscalar issubdtype max mean min ndim ravel round "
    "shape size sort sqrt square squeeze sum transpose unique linalg.norm"
)
# What a predicate may call.
FUNCTION_NAMES = ASSERTION_NAMES | {
    *_BUILTIN_FUNCTIONS.split(),
    *_qualify_names("math", "ceil fabs floor isclose isfinite isinf isnan sqrt"),
    *_qualify_names("numpy", _NUMPY_FUNCTIONS),
    *_qualify_names("pandas", "isna isnull notna notnull"),
    *("cmath.isclose", "doctest.check_output", "pytest.approx"),
}
# What a predicate may name without calling it.
VALUE_NAMES = frozenset(name.removeprefix("builtins.") for name in CLASS_NAMES) | {
    *_qualify_names("math", "e inf nan pi"),
    *_qualify_names("numpy", "e inf nan newaxis pi"),
}
_ATTRIBUTES = "T columns dtype dtypes empty iloc imag index loc name names ndim real shape size values"
ATTRIBUTE_NAMES = frozenset(_ATTRIBUTES.split())
_METHODS = (
    "all any endswith equals flatten isdisjoint isna isnull issubset issuperset item items keys lower max "
    "mean min notna notnull ravel round startswith strip sum to_list to_numpy tolist upper values"
)
METHOD_NAMES = frozenset(_METHODS.split())


@cache
def resolve_name(name: str) -> Any:
    """Return the object for `name`, which is in `FUNCTION_NAMES` or `VALUE_NAMES`, importing its library."""
    if name in _UNITTEST_NAMES:
        return _convert_assertion(get_unittest_assertion(_UNITTEST_NAMES[name]))
    if name == "doctest.check_output":
        return lambda expected, actual, flags=0: doctest.OutputChecker().check_output(expected, actual, flags)
    if "." not in name:
        return getattr(builtins, name)
    value = pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
    return _convert_assertion(value) if name in ASSERTION_NAMES else value


def _convert_assertion(assertion: Callable[..., Any]) -> Callable[..., bool]:
    def passes_assertion(*arguments: Any, **keywords: Any) -> bool:
        try:
            assertion(*arguments, **keywords)
        except AssertionError:
            return False
        return True

    return passes_assertion
