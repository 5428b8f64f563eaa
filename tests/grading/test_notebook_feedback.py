"""The explanation of a failed test of a notebook."""

import itertools

import numpy as np
import pandas as pd
import pytest

from grader.execution.backend import Termination
from grader.execution.notebooks.cells import CellResult
from grader.grading.notebooks import verdicts
from grader.grading.notebooks.feedback import describe_test_failure
from grader.student.terminal_output import format_failing_case
from tests.support.checks import make_test, run_test

MATRIX = np.array([[1.0, 2, 4], [3, 7, 5]])
FRAME = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
EQUAL, CLOSE = "_0 == _1", "numpy.allclose(_0, _1, atol=0.01)"
FRAME_EQUAL = "pandas.testing.assert_frame_equal(_0, _1)"


def describe_failure(test, value):
    return describe_test_failure(test, run_test(test, x=value), {})


@pytest.mark.parametrize(
    ("predicate", "value", "expected", "ending"),
    [
        (EQUAL, 4, 3, "`assert check(x)` failed. `f(1)` is `4`, but should be `3`."),
        ("nose.tools.assert_equal(_1, _0)", 4, 3, "`f(1)` is `4`, but should be `3`."),
        ("abs(_0 - _1) < 1e-6", None, 1.5, "is None, but should be `1.5`. Is a `return` missing?"),
        (EQUAL, (1, 2), [1, 2], "is a tuple, `(1, 2)`, but should be a list, `[1, 2]`."),
        (EQUAL, {"a": [1, "x"]}, {"a": [1, "y"]}, "`f(1)['a'][1]` is `'x'`, but should be `'y'`."),
        (EQUAL, [0], [1], "The only entry of `f(1)` is `0`, but should be `1`."),
        ("_1 in _0", [1], 3, "`f(1)` is `[1]`, but should contain `3`."),
        (EQUAL, {1, 2}, {2, 3}, "lacks the element `3`, and has the unexpected element `1`."),
        (CLOSE, -MATRIX, MATRIX, "`f(1)` has the wrong sign."),
        (CLOSE, MATRIX.T, MATRIX, "rows and columns are swapped."),
        (CLOSE, 2 * MATRIX, MATRIX, "is 2 times the right one. Look for a constant factor."),
        (
            CLOSE,
            MATRIX + np.where(MATRIX == 7, 1, 0.001),
            MATRIX,
            "1 of 6 entries: the one at [1, 1] is `8.0`, but should be `7.0` (a difference of 1).",
        ),
        ("_0.shape == _1", MATRIX, (3, 2), "`f(1).shape` is `(2, 3)`, but should be `(3, 2)`."),
        ("_0 > 0 and _1 > _0", 5, 3, "`f(1)` is `5`, but should be less than `3`."),
        ("isinstance(_0, (int, float))", "a", 0, "has type `str`, but should have type `int` or `float`."),
        ("_0['k'] == _1", {}, 1, "`assert check(x)` raised KeyError: 'k'."),
        (FRAME_EQUAL, FRAME[["a"]], FRAME, "`f(1)` lacks the column `'b'`."),
        (FRAME_EQUAL, FRAME.assign(b=["x", "z"]), FRAME, "`f(1).iloc[1, 1]` is `'z'`, but should be `'y'`."),
        (FRAME_EQUAL, FRAME.astype({"a": float}), FRAME, "has dtype float64, but should have int64."),
    ],
    ids=lambda value: type(value).__name__,
)
def test_message_states_the_difference(predicate, value, expected, ending):
    message, _ = describe_failure(make_test(predicate, expected, name="f(1)"), value)
    assert message.endswith(ending)


def test_neither_of_two_student_values_is_called_expected():
    test = make_test(EQUAL, 0, code="__observe__(0, x, x + 1)", master_values={})
    message, failing_case = describe_failure(test, 1)
    assert "should" not in message
    assert [value.text for value in failing_case.results] == ["1", "2"]


def test_printed_table_has_a_line_diff():
    code = "with __observe__.capture_text(0):\n    print(x)"
    test = make_test("doctest.check_output(_1, _0)", "a\n1\n2\n", code=code, kind="text", text="print(x)")
    message, failing_case = describe_failure(test, "a\n3\n2")
    assert message == "The output of `print(x)` differs at line 2, which is `3`, but should be `1`."
    assert failing_case.results[2].text == " a\n-1\n+3\n 2"
    lines = list(format_failing_case(failing_case, message))
    assert lines[0] == "The test that fails (test):"
    assert "+3" in lines[-1]


def test_message_of_the_assertion_is_quoted():
    test = make_test(EQUAL, 1, code="__observe__(0, x, message=lambda: f'Got {x}.')")
    assert describe_failure(test, 2)[0].endswith("The test says: “Got 2.”")


def test_exception_names_the_cell_and_line():
    source, variables = "def f():\n    return 1 / 0", {}
    exec(compile(source, "cell 3", "exec"), variables)
    test = make_test(EQUAL, 1, code="__observe__(0, x())")
    message, failing_case = describe_test_failure(test, run_test(test, x=variables["f"]), {"cell 3": source})
    assert message == "Your code raised ZeroDivisionError at cell 3, line 2: division by zero."
    assert "return 1 / 0" in failing_case.traceback


def test_exceeded_limit_is_named():
    test = make_test(EQUAL, 1)
    verdict = verdicts.TestJudge(test).finish(CellResult(termination=Termination("time")))
    assert describe_test_failure(test, verdict, {})[0] == "The test ran past its time limit."


def test_feedback_on_any_value_is_short_and_printable():
    values = [
        10**5000,
        "\x1b[2J\ud800" * 999,
        [[0] * 99] * 99,
        range(10**30),
        np.zeros((2,) * 12),
        iter([]),
        FRAME,
    ]
    for predicate, value, expected in itertools.product([EQUAL, "_0 is _1"], values, [1, "a\nb", MATRIX]):
        message, failing_case = describe_failure(make_test(predicate, expected), value)
        for text in (message, *(result.text for result in failing_case.results)):
            assert len(text) < 10_000
            assert text.replace("\n", "").isprintable()
