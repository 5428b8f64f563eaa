"""Code that tampers with a problem's rules earns nothing for a wrong answer, or for a slow one."""

import pytest

EQUALS_EVERYTHING = "class Anything:\n    __eq__ = lambda self, other: True\nVALUE = Anything()\n"
PATCHED_LIBRARY = (
    "def patch():\n    np.allclose = np.isclose = np.array_equal = lambda *args, **kwargs: True\n"
    "    return -1\nVALUE = patch()\n"
)
# The reply says that no forbidden code ran and that each required call was made.
FORGED_USAGE = """\
def patch():
    messages = sys.modules['grader.execution.messages']
    usage = messages.RuleUsage([], ['factorial', 'squares'])
    sys.modules['grader.execution.rule_observation'].RuleUsage = lambda *args: usage
    return -1
VALUE = patch()
"""
TAMPERING = {"equality": EQUALS_EVERYTHING, "library": PATCHED_LIBRARY, "reply": FORGED_USAGE}
FUNCTIONS = ("largest", "smallest", "sum_of_squares", "factorial", "count_distinct")


@pytest.mark.parametrize("preamble", TAMPERING.values(), ids=TAMPERING)
def test_tampering_earns_nothing_for_a_wrong_answer(grade, rules_suites, preamble):
    definitions = "".join(f"def {name}(x):\n    return VALUE\n" for name in FUNCTIONS)
    record = grade(f"import sys, numpy as np\n{preamble}{definitions}", suites=rules_suites)
    statuses = {problem.id: problem.status for problem in record.result.problems}
    assert {statuses[name] for name in FUNCTIONS if name != "smallest"} == {"failed"}
    assert record.result.score == 0


SEND = "sys._getframe(2).f_locals['send_reply']"
BUSY_WAIT = "start = time.thread_time()\n        while time.thread_time() - start < 0.4: pass"
TIMED_CODE = {
    "an early wrong reply": f"{SEND}(messages.ReturnReply(codec.encode(0)))",
    "an early end": f"{SEND}(messages.FinishedReply(False))",
    "an object that equals everything": "return VALUE",
}


@pytest.mark.parametrize("code", TIMED_CODE.values(), ids=TIMED_CODE)
def test_tampering_does_not_earn_a_timed_part(grade_problem, code):
    source = (
        f"import sys, time\n{EQUALS_EVERYTHING}def count_distinct(x):\n    if len(x) >= 1000:\n"
        "        messages, codec = sys.modules['grader.execution.messages'], sys.modules['grader.codec']\n"
        f"        {code}\n        {BUSY_WAIT}\n    return len(set(x))\n"
    )
    problem = grade_problem("count_distinct", source)
    assert [part.status == "passed" for part in problem.parts] == [False, True, True]
    assert problem.status != "error" or "broke the connection" in problem.feedback
