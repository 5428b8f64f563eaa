"""What a notebook's tests may do to the process, and what a second run may learn from the first."""

import pytest

from grader.course.build.suites import build_assignments
from tests.support.imported_courses import get_scores, grade_answers, import_cells
from tests.support.nbgrader_masters import make_answer_cell, make_test_cell

ANSWERS = {
    "total": "def total(values):\n    return values[0] + values[1]",
    "record": "inputs = []\ndef record(value):\n    inputs.append(value)\n    return value",
    "number": "number = 2",
}
MOCKING_TEST = """
    from unittest import mock
    with mock.patch("builtins.sum", side_effect=AssertionError):
        assert total([1, 2]) == 3
"""
DELETING_TEST = """
    import builtins
    original_sum = builtins.sum
    del builtins.sum
    try:
        assert len([1]) == 1
        assert total([1, 2]) == 3
    finally:
        builtins.sum = original_sum
"""
CELLS = [
    make_answer_cell("total", ANSWERS["total"]),
    make_test_cell("mocked", MOCKING_TEST),
    make_test_cell("deleted", DELETING_TEST),
    make_answer_cell("record", ANSWERS["record"]),
    make_test_cell("hidden", "### BEGIN HIDDEN TESTS\nassert record(173) == 173\n### END HIDDEN TESTS"),
    make_answer_cell("number", ANSWERS["number"]),
    make_test_cell("visible", "assert number == 2"),
]


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    course, _ = import_cells(tmp_path_factory.mktemp("environment"), CELLS)
    (built_assignment,) = build_assignments(course.assignments(), jobs=1)
    return built_assignment


@pytest.mark.parametrize(("answer", "score"), [(ANSWERS["total"], 1), ("total = lambda x: sum(x)", 0)])
def test_forbidden_builtin_affects_only_the_answer(assignment, launcher, answer, score):
    scores = get_scores(grade_answers(assignment, launcher, ANSWERS | {"total": answer}))
    assert scores == {"mocked": score, "deleted": score, "hidden": 1, "visible": 1}


@pytest.mark.parametrize(
    "answer",
    [
        "import os\nif inputs: os._exit(inputs[0])",
        "\n".join(f"number = {n}\nif inputs == [{n}]: raise MemoryError" for n in range(170, 180)),
    ],
    ids=["exit status", "fatal statement"],
)
def test_termination_reveals_no_hidden_input(assignment, launcher, answer):
    result = grade_answers(assignment, launcher, ANSWERS | {"number": answer}).result
    assert result.problems[-1].score == 0
    assert "173" not in repr(result)
