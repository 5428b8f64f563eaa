"""The verdict on a notebook's test, from its observations and its outcome."""

from contextlib import suppress

import msgspec
import numpy as np
import pytest

from grader.codec.operands import encode_operand
from grader.execution.backend import Termination
from grader.execution.messages import MAX_REPLY_BYTES
from grader.execution.notebooks.cells import CellResult
from grader.execution.notebooks.observations import create_observe_function
from grader.grading.notebooks import verdicts
from tests.support.checks import make_test, run_test


def test_each_execution_has_its_own_master_value():
    master_values = {1: [encode_operand(1), encode_operand(4)]}
    code = "for value in x:\n    __observe__(0, value)"
    test = make_test("_0 == _1", 0, code=code, master_values=master_values, execution_count=2)
    assert run_test(test, x=[1, 4]).is_passed
    assert run_test(test, x=[1, 1]).failure.execution_index == 1
    assert run_test(test, x=[1]).skipped_check is test.checks[0]
    assert not run_test(test, x=[1, 4, 9]).is_passed


@pytest.mark.parametrize(
    ("code", "is_passed"),
    [
        ("try:\n    __observe__(0, x)\nexcept AssertionError:\n    pass", True),
        ("with pytest.raises(AssertionError):\n    __observe__(0, x)", True),
        ("def check():\n    __observe__(0, x)\ntry:\n    check()\nexcept Exception:\n    pass", True),
        ("def check():\n    __observe__(0, x)\ncall_suppressing_errors(check)", False),
        (
            "def check():\n    try:\n        __observe__(0, x)\n    except KeyError:\n        pass\n"
            "call_suppressing_errors(check)",
            False,
        ),
        (
            "def check():\n    try:\n        __observe__(0, x)\n    except:\n        raise\n"
            "call_suppressing_errors(check)",
            False,
        ),
    ],
)
def test_only_the_test_can_handle_a_failure(code, is_passed):
    def call_suppressing_errors(function):
        with suppress(AssertionError):
            function()

    verdict = run_test(
        make_test("_0 == _1", 1, code=code),
        x=2,
        pytest=pytest,
        call_suppressing_errors=call_suppressing_errors,
    )
    assert verdict.is_passed is is_passed


def test_exception_of_a_predicate_reaches_the_test_without_its_message():
    verdict = run_test(make_test("_1[_0] == 1", {"secret": 1}), x="key")
    assert (verdict.exception.exception_type, verdict.exception.message) == ("KeyError", "")
    assert verdict.status == "failed"


def test_no_reply_follows_a_failure():
    judge = verdicts.TestJudge(make_test("_0 == _1", 3))
    replies = [judge.observe(msgspec.msgpack.encode([0, [encode_operand(guess)]])) for guess in range(5)]
    assert set(replies) == {b"AssertionError"}
    assert not judge.finish(CellResult()).is_passed


@pytest.mark.parametrize("content", [None, [7, []], [-1, []], [0, []], [0, [b"\1\xc1"]], [0, [b"\1\1"] * 2]])
def test_forged_observation_fails_the_test(content):
    judge = verdicts.TestJudge(make_test("_0 == _1", 1))
    judge.observe(msgspec.msgpack.encode(content))
    assert judge.finish(CellResult()).termination.cause == "protocol_error"


def test_termination_decides_the_status():
    judge = verdicts.TestJudge(make_test("_0"))
    assert judge.finish(CellResult(termination=Termination("time"))).status == "timeout"


def test_judging_time_is_limited(monkeypatch):
    monkeypatch.setattr(verdicts, "MAX_JUDGING_SECONDS", -1)
    assert run_test(make_test("_0", code="while True:\n    __observe__(0, 1)")).status == "timeout"


@pytest.mark.parametrize(
    ("value", "points"),
    [(0, 0), (1.5, 1.5), (np.float64(1), 1), (2, None), (3, None), (-1, None), (False, None), ("1", None)],
)
def test_last_expression_gives_partial_credit(value, points):
    verdict = run_test(make_test("", kind="points"), max_points=2, x=value)
    assert (verdict.is_passed, verdict.points) == (True, points)


def test_missing_points_fail_the_test():
    assert not run_test(make_test("", kind="points", code="pass", execution_count=None)).is_passed


def test_text_has_printed_and_displayed_output(capsys):
    code = "with __observe__.capture_text(0):\n    print('a')\n    __observe__.display(x)"
    test = make_test("doctest.check_output(_1, _0)", "a\n'b'\n", code=code, kind="text")
    assert run_test(test, x="b").is_passed
    assert not run_test(test, x=None).is_passed
    assert not capsys.readouterr().out


def test_large_operands_arrive_in_several_messages():
    test = make_test("numpy.allclose(_0, _1)", 0, master_values={})
    judge, sizes = verdicts.TestJudge(test), []
    observe = create_observe_function(lambda payload: sizes.append(len(payload)) or judge.observe(payload))
    observe(0, np.ones(10**6), np.ones(10**6, complex))
    assert judge.finish(CellResult()).is_passed
    assert len(sizes) == 2
    assert max(sizes) < MAX_REPLY_BYTES
