"""A split test must give the verdict that running the original gives."""

import doctest
import io
import random
from contextlib import redirect_stdout

import pytest

from tests.support.split_tests import IMPORTS, create_globals, judge_tests, prepare_tests, run_code

VALUES = [
    *("3", "3.0", "3.0000001", "3.2", "-3", "0", "True", "False", "None", "...", "float('nan')", "3 + 0j"),
    *(
        "'3'",
        "''",
        "'abc'",
        "np.float64(3)",
        "np.int64(3)",
        "np.float32(3.1)",
        "np.array(3)",
        "np.array([3])",
    ),
    *(
        "[1, 2, 3]",
        "(1, 2, 3)",
        "[3, 2, 1]",
        "[1.0, 2.0, 3.0]",
        "[]",
        "[[1, 2, 3]]",
        "{1, 2, 3}",
        "range(1, 4)",
    ),
    *("np.array([1, 2, 3])", "np.array([1, 2, 3.00000001])", "np.array([[1], [2], [3]])", "np.zeros(0)"),
    *("{'a': 1}", "{1: 1, 2: 2, 3: 3}", "iter([1, 2, 3])", "Point()", "Pixel()", "len"),
]
DEFINITIONS = """
class Point: pass
class Pixel(Point): pass
calls = []
def f(*arguments):
    calls.append(arguments)
    return x
def g(n):
    if n < 0:
        raise ValueError(n) if x == 3 else KeyError(n)
    return x * n
def modify(items):
    items.append(x)
    return len(items)
"""
# By the master's value of `x`.
CONDITIONS = {
    "3": [
        *("x == 3", "3 == f()", "x != 4", "not x != 3", "0 < x < 5", "x in (3, 4)", "x not in [1, 2]", "x"),
        *("abs(x - 3) < 1e-3", "round(x, 2) == 3", "math.isclose(x, 3, rel_tol=0.1)", "np.isclose(f(), 3)"),
        *("type(x) == int", "type(x) is int", "isinstance(x, (int, float))", "x is not None", "x != ..."),
        *("x == 3 or x == 0", "x is None or x + 1 == 4", "x == 3 or f() == 0", "x == 3 or undefined_name"),
        *("isinstance(x, int) and x > 2", "not (x < 2 or x > 4)", "0 < x < f() + 1", "g(2) == 2 * x"),
        *("x ** 2 == math.sqrt(81)", "(y := f()) == 3 and y > 0", "str(x) == '3'", "[x, x] == [3, 3]"),
        *("x == 3 if x else True", "len(calls) + 1 == len([f()]) == len(calls)", "hasattr(x, 'real')"),
    ],
    "[1, 2, 3]": [
        *(
            "x == [1, 2, 3]",
            "len(x) == 3",
            "x[0] == 1",
            "x[1:] == [2, 3]",
            "sorted(x) == [1, 2, 3]",
            "2 in x",
        ),
        *("set(x) == {1, 2, 3}", "sum(x) == 6", "all(x)", "all(item > 0 for item in x)", "max(x) < 4"),
        *("np.allclose(x, [1, 2, 3])", "np.array_equal(x, np.arange(1, 4))", "list(x) == [1, 2, 3]"),
        *("sum(x) == x.pop() + 3", "x + [] != [x.pop()] + x[:1]", "len(x) > 0 and x[-1] == 3"),
    ],
    "np.array([1, 2, 3])": [
        *("(x == [1, 2, 3]).all()", "all(x == np.array([1, 2, 3]))", "x.shape == (3,)", "x.item(0) == 1"),
        *("np.linalg.norm(x - np.array([1, 2, 3])) < 1e-6", "isinstance(x, np.ndarray)", "x.dtype == int"),
        *("np.abs(x - [1, 2, 3]).max() < 0.1", "not np.isnan(x).any()", "x.mean() == 2", "x.any()"),
    ],
    "'abc'": ["x.startswith('a')", "'b' in x.lower()", "'z' in x.lower() or 'b' in x.lower()", "x.isalpha()"],
    "Point()": [
        "isinstance(x, Point)",
        "type(x) == Point",
        "not isinstance(x, (list, Pixel))",
        "x is not None",
    ],
}
STATEMENTS = {
    "3": [
        *("tc.assertEqual(x, 3)", "tc.assertAlmostEqual(f(), 3, places=2, msg='no')", "tc.assertTrue(x > 2)"),
        *("tc.assertIsNot(x, 0)", "tc.assertIsInstance(x, int)", "tc.assertEqual(x == 3, True, 'no')"),
        *(
            "assert_allclose(x, 3, atol=1e-3)",
            "np.testing.assert_almost_equal(x, 3, 1)",
            "assert_equal(x, 3)",
        ),
        *("assert_raises(ValueError, g, -1)", "with tc.assertRaises(ValueError):\n    g(-1)"),
        "try:\n    g(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError",
        "try:\n    g(-1)\n    assert False\nexcept ValueError as error:\n    assert '1' in str(error)",
        "try:\n    assert x == 4\nexcept AssertionError:\n    assert x == 3",
        "try:\n    assert x > 2\nexcept TypeError:\n    pass",
        "try:\n    if x != 3:\n        raise KeyError\nexcept KeyError:\n    pass",
        "try:\n    assert x == 3\nexcept AssertionError as error:\n    print('no')\n    raise error",
        "with tc.assertRaises(AssertionError):\n    assert x == 4",
        "for n in range(3):\n    assert g(n) == 3 * n",
        "for n, expected in [(0, 0), (1, 3)]:\n    assert g(n) == expected",
        "for n, expected in zip([1, 2], [3, 6]):\n    assert g(n) == expected",
        "for n in range(4):\n    if n == x:\n        assert x + n == 2 * n",
        "for n in range(5):\n    if n >= x:\n        break\n    assert g(n) >= n",
        "for n in range(5):\n    if n < x:\n        continue\n    assert n + x >= 2 * n - 1",
        "for n in range(int(x)):\n    assert [0, 3, 6][n] == g(n)",
        "expected = 3\nif x == 0:\n    expected = 0\nassert x == expected",
        "expected = 0\nfor n in range(3):\n    assert g(n) == expected\n    expected += 3",
        "items = [1]\nmodify(items)\nassert items == [1, 3]",
        "items = [1]\nalias = items\nmodify(alias)\nassert items[-1] == 3",
        "rows = [[1]]\nfor row in rows:\n    modify(row)\nassert rows == [[1, 3]]",
        "rows = {'a': [1]}\nmodify(rows['a'])\nassert [1, 3] == rows['a']",
        "items = [0]\nitems[0] = x\nassert items == [3]",
        "items = [0]\nitems += [x]\nassert items == [0, 3]",
        "items = []\ndef add():\n    items.append(x)\nadd()\nassert items == [3]",
        "y = 0\ndef assign():\n    global y\n    y = x\nassign()\nassert y == 3",
        "def check(actual, expected):\n    assert actual == expected\ncheck(x, 3)\ncheck(g(2), 6)",
        "def check():\n    if x == 0:\n        return\n    assert x == 3\ncheck()",
        "def check():\n    assert x == 3\nx == 0 or check()",
        "if x == 3:\n    pass\nelif x == 0:\n    pass\nelse:\n    raise ValueError",
        "if isinstance(x, list):\n    assert len(x) == 3\nelse:\n    assert x == 3",
        "assert x == 3, undefined_name",
        "error = abs(g(2) - 6)\nprint(error)\nassert error < 0.1\nassert len(calls) == 0 <= error",
        "y = f()\nerror = abs(y - 3)\ny = 0\nassert error < 0.1",
        "d = f() - 3\nerror = abs(d) + abs(d)\nif error > 0.1:\n    raise ValueError\nassert len(calls) == 1",
        "items = [x]\nis_equal = items == [3]\nmodify(items)\nassert is_equal",
        "d = np.ones(2) - x\nview = d[:1]\nview += 2\nassert d[0] == 0",
        "error = abs(x - 3)\nassert x == 0 or error < 0.1",
        "error = abs(x - 3)\nassert x is None or error < 0.1",
        "for n, expected in {0: 0, -0: 0, 1: 3}.items():\n    assert g(n) == expected",
        "for n, items in {0: [1], 1: [2]}.items():\n    modify(items)\n    assert items == [n + 1, 3]",
    ],
    "np.array([1, 2, 3])": ["assert_array_equal(x, [1, 2, 3])", "assert_array_almost_equal(x[:2], [1, 2])"],
    "[1, 2, 3]": [
        "tc.assertCountEqual(x, [1, 2, 3])",
        "for i, item in enumerate(x):\n    assert item == i + 1",
    ],
}
_TEMPLATES = ["assert {}, 'message'", "if not ({}):\n    raise ValueError('message')"]
CELL_CASES = [
    *(
        (value, _TEMPLATES[i % 2].format(item))
        for value in CONDITIONS
        for i, item in enumerate(CONDITIONS[value])
    ),
    *((value, source) for value in STATEMENTS for source in STATEMENTS[value]),
]
DOCTEST_CASES = [
    *((value, source) for value in CONDITIONS for source in CONDITIONS[value]),
    *(("3", source) for source in ["x == 4", "x > 1 and x", "print(x)", "g(2)", "print(x) or True"]),
]


def list_answers(master_value, source):
    """Return the master's answer, and a sample of others that is seeded by the test's `source`."""
    values = [master_value, "0", *random.Random(source).sample(VALUES, 8)]
    return [f"{DEFINITIONS}x = {value}" for value in values]


def run_interactively(source, answer):
    """Return what doctest would see as the output of the statement `source`, or None if it raises."""
    namespace = create_globals(IMPORTS, answer)
    try:
        with redirect_stdout(io.StringIO()) as output:
            exec(compile(source, "test", "single"), namespace)
    except Exception:
        return None
    return output.getvalue().replace("np.True_", "True").replace("np.False_", "False")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("master_value", "source"), CELL_CASES)
def test_cell_verdict_equals_that_of_exec(master_value, source):
    answers = list_answers(master_value, source)
    tests = prepare_tests(answers[0], source)
    for answer in answers:
        is_passed = run_code(source, create_globals(IMPORTS, answer)).exception is None
        assert judge_tests(tests, answer)[0].is_passed == is_passed, answer.splitlines()[-1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("master_value", "source"), DOCTEST_CASES)
def test_doctest_verdict_equals_that_of_the_interpreter(master_value, source):
    answers = list_answers(master_value, source)
    expected_output = run_interactively(source, answers[0])
    tests = prepare_tests(answers[0], source, style="doctest", saved_output=expected_output)
    for answer in answers:
        output = run_interactively(source, answer)
        is_passed = output is not None and doctest.OutputChecker().check_output(expected_output, output, 0)
        assert judge_tests(tests, answer)[0].is_passed == is_passed, answer.splitlines()[-1]
