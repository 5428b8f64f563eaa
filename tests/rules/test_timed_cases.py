"""A case's `cpu_seconds` fails only its own part."""

import time
from textwrap import indent

import pytest

from grader.execution.session import ExecutionSession
from grader.execution.time_budget import TimeBudget
from grader.lms.gradescope.autograder.scheduler import SuiteProgress
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files


def make_source(large_case_code, result="len(set(x))", preamble=""):
    return (
        f"import os, sys, time\nimport numpy as np\n{preamble}\ndef count_distinct(x):\n"
        f"    if len(x) >= 1000:\n{indent(large_case_code, ' ' * 8)}\n    return {result}\n"
    )


def list_part_statuses(result):
    return [part.status for part in result.parts]


BUSY_WAIT = "start = time.thread_time()\nwhile time.thread_time() - start < {}: pass"
SLOW_CODE = {
    "infinite loop": ("while True: pass", "timeout"),
    "just over the limit": (BUSY_WAIT.format(0.16), "timeout"),
    "sleep": ("time.sleep(9)", "timeout"),
    "patched clocks": (
        "time.process_time = time.monotonic = time.perf_counter = lambda: 0\n" + BUSY_WAIT.format(0.3),
        "timeout",
    ),
    "memory": ("np.ones(10**9)", "memory"),
    "exit": ("os._exit(77)", "error"),
}


@pytest.mark.parametrize(("code", "status"), SLOW_CODE.values(), ids=SLOW_CODE)
def test_a_right_answer_that_exceeds_a_limit_keeps_the_other_parts(grade_problem, code, status):
    result = grade_problem("count_distinct", make_source(code))
    assert list_part_statuses(result) == [status, "passed", "passed"]
    assert result.feedback.startswith("`count_distinct` is right on the other cases, but")
    assert ("too slow in the part “large”: it ran past its limit of 0.15 s" in result.feedback) == (
        status == "timeout"
    )
    assert "77" not in result.feedback


def test_loading_does_not_count_against_the_limit(grade_problem):
    preamble = f"def load():\n{indent(BUSY_WAIT.format(0.3), '    ')}\n    return 0\nZERO = load()"
    assert grade_problem("count_distinct", make_source("pass", "len(set(x)) + ZERO", preamble)).score == 3


def test_a_forged_second_start_does_not_restart_the_timer(grade_problem):
    code = (
        "server = sys._getframe(1).f_locals['context'].start_timer.__self__\n"
        "server._send_message(sys.modules['grader.execution.messages'].CaseReadyReply())"
    )
    result = grade_problem("count_distinct", make_source(code))
    assert list_part_statuses(result) == ["error", "passed", "passed"]
    assert "broke the connection" in result.feedback


@pytest.mark.parametrize("result_code", ["len(set(x))", "len(x)"])
def test_a_slow_part_exceeds_its_limit_once(grade_problem, monkeypatch, result_code):
    terminations, execute = [], ExecutionSession.execute

    def record_termination(session, request, limits):
        result = execute(session, request, limits)
        terminations.extend(filter(None, [result.termination]))
        return result

    monkeypatch.setattr(ExecutionSession, "execute", record_termination)
    grade_problem("count_distinct", make_source("while True: pass", result_code, "np.seterr(all='ignore')"))
    assert len(terminations) == 1


def test_a_slow_and_wrong_answer_gets_both_messages(grade_problem):
    result = grade_problem("count_distinct", make_source("while True: pass", "len(x)"))
    assert list_part_statuses(result) == ["timeout", "failed", "failed"]
    assert result.feedback.startswith("You count repetitions. `count_distinct` is too slow")


@pytest.mark.parametrize(("code", "score"), [(BUSY_WAIT.format(0.06), 3), ("while True: pass", 2)])
def test_the_first_round_of_a_time_budget_gives_the_final_score(rules_suites, launcher, code, score):
    files = make_file_tree({"basics.py": make_source(code).encode()})
    plan = plan_submission(
        parse_submission_files(files, rules_suites.hidden.provided_files), rules_suites.hidden
    )
    progress = SuiteProgress(rules_suites, "hidden_test")
    next(progress.grade_in_steps(launcher, TimeBudget(), plan, time.monotonic() + 600))
    assert not progress.is_pending("count_distinct")
    assert progress.problems["count_distinct"].score == score
