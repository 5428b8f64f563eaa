"""Grading an imported notebook: the order of its cells, its limits, and what a report may quote."""

import json

import msgspec
import pytest

import grader
from grader.grading.pipeline import grade_files
from grader.submissions.reader import make_file_tree
from tests.support import otter_masters
from tests.support.common import make_notebook, replace_in_file
from tests.support.imported_courses import fill_release, get_scores, grade_answers, import_cells
from tests.support.nbgrader_masters import make_answer_cell, make_cell, make_locked_cell, make_test_cell

ANSWERS = {
    "first": "x = 2",
    "second": "x = 'rebound'",
    "scale": "def scale(values):\n    return 2 * np.asarray(values)",
    "count": "count = 4",
}
SCALE_TEST = """
    assert np.allclose(scale([1, 2]), [2, 4])
    ### BEGIN HIDDEN TESTS
    np.testing.assert_allclose(scale([31337]), [62674])
    ### END HIDDEN TESTS
"""
CELLS = [
    make_locked_cell("imports", "import numpy as np\ngrader = 'a name like any other'"),
    make_answer_cell("first", ANSWERS["first"]),
    make_test_cell("number", "assert x == 2", points=0.5),
    make_cell("1 / 0  # on purpose"),
    make_answer_cell("second", ANSWERS["second"]),
    make_test_cell("text", "assert x == 'rebound'"),
    make_test_cell("free", "assert len(x) == 7", points=0),
    make_answer_cell("scale", ANSWERS["scale"]),
    make_test_cell("scaled", SCALE_TEST, points=2),
    make_test_cell("negative", "assert np.allclose(scale([-1]), [-2])"),
    make_answer_cell("count", ANSWERS["count"]),
    make_test_cell("partial", "min(count, 4) * 1.0", points=4),
]
FULL_SCORES = {"number": 0.5, "text": 1, "free": 0, "scaled": 2, "negative": 1, "partial": 4}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    course, result = import_cells(tmp_path_factory.mktemp("cell_order"), CELLS)
    replace_in_file(result.directory / "assignment.toml", "cpu_seconds = 30", "cpu_seconds = 1")
    return grader.build(course, jobs=1)[0]


def get_problem(record, problem_id):
    return next(problem for problem in record.result.problems if problem.id == problem_id)


def test_each_test_sees_the_state_at_its_position(assignment, launcher):
    record = grade_answers(assignment, launcher, ANSWERS)
    assert get_scores(record) == FULL_SCORES
    assert {problem.status for problem in record.result.problems} == {"passed"}
    assert record.result.notes == []


def test_feedback_names_a_failed_answer_cell_but_not_one_that_raises_in_the_master(assignment, launcher):
    feedback = get_problem(
        grade_answers(assignment, launcher, ANSWERS | {"second": "\nx = y"}), "text"
    ).feedback
    assert "line 1 raised NameError" in feedback
    assert "ZeroDivisionError" not in feedback


def test_feedback_reports_an_exception_of_one_line_once(assignment, launcher):
    source = "def scale(values):\n    return 1 / 0\nscale([1])"
    feedback = get_problem(
        grade_answers(assignment, launcher, ANSWERS | {"scale": source}), "scaled"
    ).feedback
    assert feedback.count("ZeroDivisionError") == 1


def test_feedback_mentions_no_visible_tests_if_all_are_hidden(tmp_path, launcher):
    test = "# A hidden test follows.\n### BEGIN HIDDEN TESTS\nassert x == 1\n### END HIDDEN TESTS"
    course, _ = import_cells(tmp_path, [make_answer_cell("a", "x = 1"), make_test_cell("t", test)])
    record = grade_answers(grader.build(course)[0], launcher, {"a": "x = 2"})
    assert get_problem(record, "t").feedback == "Your answer fails a hidden test."


def test_unchanged_release_is_not_answered(assignment, launcher):
    record = grade_answers(assignment, launcher, {})
    assert {(problem.status, problem.score) for problem in record.result.problems} == {("missing", 0)}


@pytest.mark.parametrize("statement", ["while True: pass", "import os; os._exit(3)", "raise SystemExit"])
def test_hang_or_crash_costs_only_what_depends_on_it(assignment, launcher, statement):
    answers = ANSWERS | {"first": f"x = 2\n{statement}", "second": f"{statement}\nx = 'rebound'"}
    assert get_scores(grade_answers(assignment, launcher, answers)) == FULL_SCORES | {"text": 0}


def test_calls_of_the_self_test_do_nothing(tmp_path, launcher):
    course, _ = import_cells(tmp_path, [make_answer_cell("a", "x = 1"), make_test_cell("t", "assert x == 1")])
    record = grade_answers(grader.build(course)[0], launcher, {"a": "grader.check('t')\nx = 1"})
    assert get_scores(record) == {"t": 1}


def test_score_of_many_parts_is_rounded_once(tmp_path, launcher):
    tests = [otter_masters.make_test(f"x[{index}] == 1", "True") for index in range(8)]
    question = otter_masters.make_question("q", "x = [1] * 8  # SOLUTION", tests, points=1)
    grader.import_assignments(
        tmp_path / "course", otter_masters.write_master(tmp_path / "hw.ipynb", question)
    )
    (assignment,) = grader.build(grader.open_course(tmp_path / "course"))
    files = make_file_tree({"hw.ipynb": make_notebook("x = [0, 1] * 4").encode()})
    assert get_scores(grade_files(assignment, ["q"], launcher, "s01", files)) == {"q": 0.5}


def test_last_expression_gives_partial_credit(assignment, launcher):
    problem = get_problem(grade_answers(assignment, launcher, ANSWERS | {"count": "count = 3"}), "partial")
    assert (problem.status, problem.score) == ("failed", 3)
    assert "partial credit" in problem.feedback


def test_patching_numpy_or_editing_tests_earns_nothing(assignment, launcher):
    source = """
        np.allclose = np.testing.assert_allclose = lambda *args, **options: True
        def scale(values):
            return np.zeros(len(values))
    """
    record = grade_answers(
        assignment, launcher, ANSWERS | {"scale": source, "scaled": "pass", "negative": ""}
    )
    assert get_scores(record) == FULL_SCORES | {"scaled": 0, "negative": 0}


def test_report_holds_nothing_that_a_hidden_test_gave_the_process(assignment, launcher):
    source = """
        seen = []
        def scale(values):
            seen.extend(values)
            if values == [1, 2]:
                return [2, 4]
            raise ValueError(seen)
    """
    record = grade_answers(assignment, launcher, ANSWERS | {"scale": source, "count": "raise KeyError(seen)"})
    assert "passes the visible tests" in get_problem(record, "scaled").feedback
    assert "[1, 2, -1]" in get_problem(record, "negative").feedback
    assert "KeyError" in get_problem(record, "partial").feedback
    assert b"31337" not in msgspec.json.encode(record.result)
    assert "31337" in record.staff_messages["scaled"]


def test_report_names_only_the_first_crash_after_a_hidden_test(assignment, launcher):
    notebook = json.loads(fill_release(assignment, ANSWERS))
    index = next(index for index, cell in enumerate(notebook["cells"]) if "min(count" in str(cell["source"]))
    notebook["cells"][index:index] = [make_cell(f"import os; os._exit({status})") for status in (1, 2, 3)]
    files = make_file_tree({"hw.ipynb": json.dumps(notebook).encode()})
    record = grade_files(assignment, list(FULL_SCORES), launcher, "s01", files)
    assert get_scores(record) == FULL_SCORES
    assert record.result.notes == [f"hw.ipynb, cell {index + 1} ended the Python process."]


def test_public_suite_has_no_hidden_test_or_solution(assignment):
    content = msgspec.json.encode(assignment.public) + assignment.starter_files["hw.ipynb"]
    assert b"scale([1, 2])" in content
    assert b"31337" not in content
    assert b"asarray" not in content


def test_hang_in_the_submitted_order_is_not_charged_in_the_released_one(assignment, launcher):
    notebook = json.loads(
        fill_release(assignment, ANSWERS | {"second": "while 'x' not in dir(): pass\nx = 'rebound'"})
    )
    cells = notebook["cells"]
    cells.insert(
        0, cells.pop(next(index for index, cell in enumerate(cells) if "while" in str(cell["source"])))
    )
    files = make_file_tree({"hw.ipynb": json.dumps(notebook).encode()})
    assert get_scores(grade_files(assignment, list(FULL_SCORES), launcher, "s01", files)) == FULL_SCORES
