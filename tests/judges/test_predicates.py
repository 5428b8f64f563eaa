"""Predicates give the verdict of plain Python, within limits."""

import itertools
import math
import sys
import types
import unittest
import warnings
from collections import OrderedDict, UserList, namedtuple
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy

from grader.codec.operands import decode_operand, encode_operands
from grader.judges.predicates import functions, limits
from grader.judges.predicates.evaluation import evaluate_predicate, is_supported_predicate
from tests.support.checks import make_test, run_test

VALUES = [
    *(
        None,
        True,
        1,
        1.0 + 1e-8,
        np.float32(1),
        np.nan,
        Fraction(1),
        "1",
        [np.nan],
        [],
        {1, 2},
        {1: 0, 2: 0}.keys(),
    ),
    *(
        [1, 2],
        (1, 2),
        namedtuple("Pair", "x y")(1, 2),
        range(1, 3),
        OrderedDict(a=1),
        {"a": 1},
        UserList([1, 2]),
    ),
    *(
        np.array([1, 2]),
        np.array([[1.0], [2.0]]),
        np.array([1, 2], object),
        np.array(["1"]),
        pd.Series([1, 2]),
    ),
]
PREDICATES = [
    "_0 == _1",
    "_0 in _1 or not _0",
    "type(_0) == type(_1)",
    "isinstance(_0, (int, tuple, dict)) and 0 < len(_1) <= 2",
    "abs(_0 - _1) < 1e-6",
    "sorted(_0) == list(_1)[:2]",
    "(_0 == _1).all() and _0.shape == _1.shape",
    "numpy.allclose(_0, _1, atol=1e-6)",
    "numpy.testing.assert_array_equal(_0, _1)",
    "math.isclose(_0, _1, rel_tol=1e-7)",
    "pandas.testing.assert_series_equal(_0, _1)",
    *(f"unittest.TestCase.assert{name}(_0, _1)" for name in ("Equal", "AlmostEqual", "CountEqual")),
    *(f"unittest.TestCase.assert{name}Equal(_0, _1)" for name in ("Sequence", "List", "Dict")),
]


def get_outcome(function, *arguments):
    try:
        with warnings.catch_warnings(action="ignore"):
            result = function(*arguments)
            return result is None or bool(result)
    except AssertionError:
        return False
    except Exception as error:
        return type(error)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_outcome_is_that_of_plain_python(predicate):
    modules = {"numpy": np, "pandas": pd, "math": math}
    modules["unittest"] = types.SimpleNamespace(TestCase=unittest.TestCase())
    evaluate_in_python = eval(f"lambda _0, _1: {predicate}", modules)
    pairs = [(value, decode_operand(*encode_operands([value], consume_iterators=True))) for value in VALUES]
    for (first, decoded_first), (second, decoded_second) in itertools.product(pairs, repeat=2):
        actual = get_outcome(evaluate_predicate, predicate, [decoded_first, decoded_second])
        expected = get_outcome(evaluate_in_python, first, second)
        if "SequenceEqual" in predicate and expected is KeyError:  # raised while it formats its failure
            assert actual is not True
        else:
            assert actual == expected, (first, second)


def test_every_listed_name_resolves():
    for name in functions.FUNCTION_NAMES:
        assert is_supported_predicate(f"{name}(_0)")
    for name in functions.VALUE_NAMES:
        assert is_supported_predicate(f"_0 is {name}")


@pytest.mark.parametrize(
    "predicate", ["open(_0)", "_0.__class__", "_0()", "numpy.load(_0)", "[x for x in _0]", "_0 <"]
)
def test_other_syntax_is_unsupported(predicate):
    assert not is_supported_predicate(predicate)


class Vector:
    def __array__(self, dtype=None, copy=None):
        return np.array([1.0, 2.0])


class Quantity:
    def __float__(self):
        return 0.5


class EqualsEverything:
    def __eq__(self, other):
        return True

    def __sub__(self, other):
        return 0


class FloatEqualsEverything(EqualsEverything, float):
    pass


class ArrayEqualsEverything(EqualsEverything, np.ndarray):
    def __array_function__(self, *_):
        return True


@pytest.mark.parametrize(
    ("predicate", "value", "expected"),
    [
        ("numpy.allclose(_0, _1)", Vector(), np.array([1, 2])),
        ("numpy.allclose(_0, _1)", np.array([[1, 2]]).view(np.matrix), np.array([1, 2])),
        ("math.isclose(_0, _1)", Quantity(), 0.5),
        ("_0 == pytest.approx(_1, rel=0.1)", 1.05, 1),
        ("_0 == _1", sympy.Integer(3), 3),
        ("_0 == _1", [sympy.Rational(1, 3)], [Fraction(1, 3)]),
        ("abs(_0 - _1) < 1e-9 and round(_0, 2) == 1.41", sympy.sqrt(2), 2**0.5),
        ("isinstance(_0, numbers.Integral) and _0 > _1", sympy.Integer(3), 2),
        ("nose.tools.assert_almost_equal(_0, _1, places=3)", sympy.Float(0.5001), 0.5),
        ("sorted(_0) == _1", map(abs, [-2, 1]), [1, 2]),
        ("numpy.testing.assert_array_equal(_0, _1)", np.ma.array([1, 2], mask=[0, 1]), np.array([1, np.nan])),
        ("numpy.allclose(_0, _1)", pd.Series(np.arange(10**6)), np.arange(10.0**6)),
        ("sorted(set(_0)) == _1", list(range(5000)), list(range(5000))),
        ("_0 ** 1000 == _1", 3, 3**1000),
    ],
    ids=lambda value: type(value).__name__,
)
def test_equal_value_of_another_type_passes(predicate, value, expected):
    assert run_test(make_test(predicate, expected), x=value).is_passed


@pytest.mark.parametrize(
    "predicate",
    ["_0 == _1", "abs(_0 - _1) < 1e-6", "numpy.allclose(_0, _1)", "numpy.testing.assert_array_equal(_0, _1)"],
)
def test_value_that_equals_everything_fails(predicate):
    values = [EqualsEverything(), FloatEqualsEverything(), np.zeros(1).view(ArrayEqualsEverything)]
    for value in [*values, np.ma.masked, np.ma.array([1], mask=True), np.array([EqualsEverything()])]:
        assert not run_test(make_test(predicate, 5.0), x=value).is_passed


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limits")
@pytest.mark.parametrize(
    ("predicate", "value", "expected"),
    [
        ("numpy.allclose(_0, _1)", np.zeros((20_000, 1)), np.ones(20_000)),
        ("numpy.allclose(_0, _1)", ["a" * 50_000, *[""] * 50_000], 1),
        ("_0 * 10 ** 10 == _1", [1], 1),
        ("_1 ** _0 == 8", 10**12, 3),
        ("_0 % 2 == _1", "%2000000000d", 1),
        ("_0 == _1", [np.zeros((20_000, 1))], [np.ones(20_000)]),
        ("list(_0) == _1", range(10**10), [1]),
        ("(_0 - _0[::-1]).all()", pd.Series(1, [0] * 20_000 + [1]), 1),
    ],
    ids=lambda value: type(value).__name__,
)
def test_expensive_evaluation_fails_the_check(predicate, value, expected, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CPU_SECONDS", 1)
    monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", 2**26)
    verdict = run_test(make_test(predicate, expected), x=value)
    assert verdict.status == "failed"
    assert verdict.failure.is_over_limit


def test_common_checks_need_no_subprocess(monkeypatch):
    monkeypatch.delattr(limits, "_run_in_subprocess")
    for predicate, value in [
        ("numpy.allclose(_0, _1, atol=1e-6)", np.ones((100, 100))),
        ("nose.tools.assert_equal(_0, _1)", list(range(5000))),
        ("sorted(_0)[1:] == _1[1:]", list(range(5000))),
        ("(_0[:, 0] == _1.T[0]).all()", np.ones((1000, 1000))),
        ("abs(_0 - _1) ** 2 < 1e-6 * round(_1, 2)", 0.5),
        ("pandas.testing.assert_frame_equal(_0, _1)", pd.DataFrame({"a": [1], "b": ["c"]})),
    ]:
        assert run_test(make_test(predicate, value), x=value).is_passed
