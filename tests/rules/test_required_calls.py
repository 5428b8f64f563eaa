"""`must_call` is satisfied by a call that happens, however it is written."""

from textwrap import indent

import pytest

SQUARES_SOURCE = "def squares(n):\n    return [index**2 for index in range(1, n + 1)]\n"
WRONG_SQUARES_SOURCE = "def squares(n):\n    return [index**2 for index in range(n)]\n"
FORMULA = "n * (n + 1) * (2 * n + 1) // 6"
CALLS = {
    "direct": "def sum_of_squares(n):\n    return sum(squares(n))",
    "helper": "def helper(n):\n    return squares(n)\ndef sum_of_squares(n):\n    return sum(helper(n))",
    "default": "def sum_of_squares(n, function=squares):\n    return sum(function(n))",
    "map": "def sum_of_squares(n):\n    return sum(*map(squares, [n]))",
    "library callback": (
        "import itertools\ndef sum_of_squares(n):\n    return sum(*itertools.starmap(squares, [[n]]))"
    ),
}
NON_CALLS = {
    "formula": f"def sum_of_squares(n):\n    return {FORMULA}",
    "dead code": f"def sum_of_squares(n):\n    return {FORMULA} if n else sum(squares(n))",
    "mention": f"def sum_of_squares(n):\n    print(squares)\n    return {FORMULA}",
    "at load time": f"ONE = squares(1)[0]\ndef sum_of_squares(n):\n    return ONE * {FORMULA}",
    "local function": f"def sum_of_squares(n):\n    squares = lambda n: {FORMULA}\n    return squares(n)",
}


@pytest.mark.parametrize("squares", [SQUARES_SOURCE, WRONG_SQUARES_SOURCE], ids=["right", "substituted"])
@pytest.mark.parametrize("source", CALLS.values(), ids=CALLS)
def test_a_call_of_a_graded_function_counts_despite_its_loop(grade_problem, squares, source):
    assert grade_problem("sum_of_squares", squares + source).score == 1


@pytest.mark.parametrize("source", NON_CALLS.values(), ids=NON_CALLS)
def test_a_right_result_without_the_call_scores_zero(grade_problem, source):
    result = grade_problem("sum_of_squares", SQUARES_SOURCE + source)
    assert result.score == 0
    assert result.feedback.startswith("This problem requires `sum_of_squares` to call `squares`")


def test_a_substituted_function_must_be_called_too(grade_problem):
    assert grade_problem("sum_of_squares", WRONG_SQUARES_SOURCE + NON_CALLS["dead code"]).score == 0


def test_a_library_function_does_not_stand_for_a_graded_one(grade, rules_suites):
    source = f"from math import isqrt as squares\ndef sum_of_squares(n):\n    return squares(1) * {FORMULA}"
    record = grade({"other.py": source, "basics.py": SQUARES_SOURCE}, suites=rules_suites)
    (result,) = (problem for problem in record.result.problems if problem.id == "sum_of_squares")
    assert result.feedback.startswith("This problem requires")


def test_an_exception_before_the_call_is_reported_as_such(grade_problem):
    result = grade_problem(
        "sum_of_squares", SQUARES_SOURCE + "def sum_of_squares(n):\n    return sum(sqares(n))"
    )
    assert "NameError" in result.feedback
    assert "requires" not in result.feedback


RECURSION = "def factorial(n):\n    return n * factorial(n - 1) if n else 1"
ITERATION = "def factorial(n):\n    return math.prod(range(1, n + 1))"
DECORATOR = "def wrap(function):\n    return functools.wraps(function)(lambda n: function(n))\n@wrap\n"


@pytest.mark.parametrize("decorator", ["", "@functools.cache\n", DECORATOR])
@pytest.mark.parametrize(("source", "score"), [(RECURSION, 2), (ITERATION, 0)])
def test_recursion_is_required_in_some_case_and_not_in_each(grade_problem, decorator, source, score):
    result = grade_problem("factorial", f"import functools, math\n{decorator}{source}")
    assert result.score == score
    assert ("to call itself or a recursive helper" in result.feedback) == (not score)


WRAPPER = "def wrap(function):\n    return lambda n: function(n)\n"
HELPER = "def multiply(n, product):\n    return multiply(n - 1, product * n) if n else product\n"
HELPER_ANSWERS = {
    "accumulator": (f"{HELPER}def factorial(n):\n    return multiply(n, 1)", 2),
    "inner function": (f"def factorial(n):\n{indent(HELPER, '    ')}    return multiply(n, 1)", 2),
    "cached helper": (f"@functools.cache\n{HELPER}def factorial(n):\n    return multiply(n, 1)", 2),
    "lambda": ("def factorial(n):\n    f = lambda n: n * f(n - 1) if n else 1\n    return f(n)", 2),
    "mutual recursion": (
        "def f(n):\n    return n * factorial(n - 1)\ndef factorial(n):\n    return f(n) if n else 1",
        2,
    ),
    "generator": (
        "def f(n):\n    if n:\n        yield n\n        yield from f(n - 1)\n"
        "def factorial(n):\n    return math.prod(f(n))",
        2,
    ),
    "unused helper": (f"{HELPER}{ITERATION} if n >= 0 else multiply(n, 1)", 0),
    "repeated calls": (
        "def f(n):\n    return n\ndef factorial(n):\n    return math.prod(f(k + 1) for k in range(n))",
        0,
    ),
    "one decorator on two functions": (
        f"{WRAPPER}@wrap\ndef f(n):\n    return math.factorial(n)\n@wrap\ndef factorial(n):\n    return f(n)",
        0,
    ),
    "a library's recursion": (f"import copy\n{ITERATION} * copy.deepcopy([[[1]]])[0][0][0]", 0),
    "another problem's recursion": (
        f"def squares(n):\n    return squares(n - 1) + [n * n] if n else []\n{ITERATION} * squares(2)[0]",
        0,
    ),
}


@pytest.mark.parametrize(("source", "score"), HELPER_ANSWERS.values(), ids=HELPER_ANSWERS)
def test_a_recursive_helper_of_the_student_counts_as_recursion(grade_problem, source, score):
    assert grade_problem("factorial", f"import functools, math\n{source}").score == score


@pytest.mark.parametrize(
    ("preamble", "expression", "missing_name"),
    [
        ("", "tools.find_maximum(np.linalg.solve(a, b))", None),
        ("from numpy.linalg import solve as f\nfrom tools import find_maximum as g", "g(f(a, b))", None),
        ("", "np.linalg.solve(a, b).max()", "tools.find_maximum"),
        ("", "tools.find_maximum(np.linalg.inv(a) @ b)", "numpy.linalg.solve"),
        ("", "tools.find_maximum(np.linalg.tensorsolve(a, b))", "numpy.linalg.solve"),
        (
            "ZERO = setattr(np.linalg, 'solve', lambda a, b: np.linalg.inv(a) @ b) or 0",
            "tools.find_maximum(np.linalg.solve(a, b)) + ZERO",
            "numpy.linalg.solve",
        ),
    ],
    ids=["qualified", "aliases", "no provided call", "no library call", "internal call", "patched library"],
)
def test_library_and_provided_functions_can_be_required(grade_problem, preamble, expression, missing_name):
    source = f"import numpy as np, tools\n{preamble}\ndef solve(a, b):\n    return {expression}"
    result = grade_problem("solve", source)
    assert result.score == (0 if missing_name else 1)
    assert not missing_name or f"to call `{missing_name}`, but" in result.feedback
