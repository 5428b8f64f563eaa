"""What the report says about a wrong answer to a sealed variable."""

import pytest

import grader
from tests.support.scratch_courses import grade_sources
from tests.support.variable_course import write_variable_course

_JUDGES = """
from grader.judges import Judge, require

class Close(Judge, frozen=True):
    def check(self, answer, call):
        require(answer is not None and answer > 0, "A count is positive.")
        require(answer == call.expected, f"It should be {call.expected}.")

class Even(Judge, frozen=True):
    reveals_nothing = True

    def check(self, answer, call):
        require(answer is not None and answer % 2 == 0, f"{answer} is odd.")
"""
_CHECK = """
from assignments.hw.judges import Close, Even
count = variable("count", work, points=1, hint="h", judge=Close())
even = variable("even", work, points=1, hint="h", judge=Even())
"""


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    course = write_variable_course(tmp_path_factory.mktemp("sealed"), "count = 4321\neven = 2", _CHECK)
    (course.root / "assignments/hw/judges.py").write_text(_JUDGES)
    return grader.build(course, jobs=1)[0]


@pytest.mark.parametrize(
    ("name", "value", "expected_text"),
    [
        ("count", "1 - (2 / 38) ** 10", "`count` is 0.9999999999998369 (work.py, line 1), which is not"),
        ("count", "-1", "`count`: A count is positive."),
        ("even", "3", "`even`: 3 is odd."),
    ],
)
def test_feedback_has_all_digits_and_only_safe_messages(assignment, launcher, name, value, expected_text):
    feedback = grade_sources(assignment, launcher, f"{name} = {value}")[name].feedback
    assert feedback.startswith(expected_text)
    assert "4321" not in feedback
