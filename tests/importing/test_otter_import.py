"""Otter masters from `grader import` to a grade."""

import grader
from grader.course.build.suites import build_assignments
from grader.grading.pipeline import grade_files
from grader.submissions.reader import make_file_tree
from tests.support.common import write_files
from tests.support.imported_courses import fill_release, get_scores, grade_answers
from tests.support.otter_masters import make_code, make_config, make_question, make_test, write_master


def import_master(directory, *items):
    """Import a master `hw` of `items`, and return the built assignment."""
    path = write_master(directory / "source/hw.ipynb", *items)
    grader.import_assignments(directory / "course", path, jobs=1)
    (assignment,) = build_assignments(grader.open_course(directory / "course").assignments(), jobs=1)
    return assignment


def test_tests_see_the_seeded_state_at_their_position(tmp_path, launcher):
    assignment = import_master(
        tmp_path,
        make_config("generate: {seed: 42}"),
        make_code("import random"),
        make_question("q1", "x = random.random() # SOLUTION", [make_test("# HIDDEN\nround(x, 3)", "0.639")]),
        make_question("q2", "x = 2 # SOLUTION", ["x = 5", make_test("x", "2")], points=[0, 3]),
        make_question("q3", "y = 4 # SOLUTION", ["assert y > 0", "assert y == 4"], all_or_nothing=True),
        make_question("q4", "z = 1 # SOLUTION", ["undefined()", make_test("assert z", points=2)]),
    )
    answer_ids = [cell.id for cell in assignment.hidden.notebooks[0].cells if cell.role == "answer"]
    answers = dict(zip(answer_ids, ["x = random.uniform(0, 1)", "x = 2", "y = 3", "z = 1"], strict=True))
    assert get_scores(grade_answers(assignment, launcher, answers)) == {"q1": 1, "q2": 3, "q3": 0, "q4": 2}
    assert assignment.hidden.problems[-1].weights == {"Test 2": 2}  # the master fails the test worth 0


def test_file_that_students_write_is_neither_released_nor_provided(tmp_path, launcher):
    write_files(tmp_path / "source", {"work/mine.py": "VALUE = 7\n", "work/given.txt": "Text"})
    assignment = import_master(
        tmp_path,
        make_config("files: [work]\nstudent_files: [work/mine.py]"),
        make_question("q1", "", ["from work import mine\nassert mine.VALUE == 7"]),
    )
    assert list(assignment.public.provided_files) == ["work/given.txt"]
    assert list(assignment.hidden.provided_files) == ["work/given.txt"]
    for own_files, expected_score in [({}, 0), ({"work/mine.py": b"VALUE = 7\n"}, 1)]:
        files = make_file_tree({"hw.ipynb": fill_release(assignment, {}), **own_files})
        assert get_scores(grade_files(assignment, ["q1"], launcher, "s01", files)) == {"q1": expected_score}
