"""The written questions of an nbgrader master, and the titles of its problems."""

import pytest

from grader.models.questions import remove_marker_notes
from tests.support.nbgrader_masters import (
    make_answer_cell,
    make_cell,
    make_example_cells,
    make_manual_cell,
    make_markdown_cell,
    make_task_cell,
    make_test_cell,
    read_cells,
)


def make_task_with_scheme(mark_scheme, points):
    return make_task_cell("t", f"Plot it.\nBEGIN MARK SCHEME\n{mark_scheme}\nEND MARK SCHEME", points)


def test_text_answer(tmp_path):
    master = read_cells(tmp_path, make_example_cells())
    (question,) = master.questions
    assert (question.id, question.title, question.starter_code) == ("why", "Differences", "")
    assert question.text.endswith("Why are the differences odd?")
    assert "squares" not in question.text
    assert question.model_answer == "Each difference is 2n + 1."
    assert [points for points, _ in question.rubric] == [1, 1]
    assert (master.cells[-1].question_id, master.cells[-1].released_source) == ("why", "YOUR ANSWER HERE")


def test_code_answer(tmp_path):
    source = (
        "x = 1\n# BEGIN SOLUTION\nplot(x)\n# END SOLUTION\n# BEGIN MARK SCHEME\n# Axes\n# END MARK SCHEME"
    )
    cells = [
        make_markdown_cell("Plot x."),
        make_cell("import math"),
        make_manual_cell("a-1", source, 3, "code"),
    ]
    master = read_cells(tmp_path, cells)
    (question,) = master.questions
    assert (question.id, question.text, question.points, master.problems) == ("a_1", "Plot x.", 3, [])
    assert question.starter_code == "x = 1\n# YOUR CODE HERE\nraise NotImplementedError()"
    assert question.model_answer == "```python\nx = 1\nplot(x)\n```\n\n**Mark scheme**\n\nAxes"


def test_question_inside_its_answer_cell(tmp_path):
    cell = make_manual_cell("a", "Why?\n=== BEGIN SOLUTION ===\nBy symmetry.\n=== END SOLUTION ===")
    (question,) = read_cells(tmp_path, [cell]).questions
    assert question.text.startswith("Why?")
    assert question.model_answer == "Why?\nBy symmetry."


@pytest.mark.parametrize(
    ("mark_scheme", "points", "expected"),
    [
        ("- 1 point for a parabola\n- Labels (0.5 pts)\n- 1.5: A legend", 3, [1, 0.5, 1.5]),
        ("1. A parabola [2]\n2. Labels [1]", 3, [2, 1]),
        ("3 points for a parabola\n1 point for a line", 3, [1.5, 1.5]),
        ("It is a parabola.\nIt has labels.", 0.25, [0.12, 0.13]),
        ("It is a parabola.", 0, [0]),
    ],
)
def test_mark_scheme_reaches_only_markers(tmp_path, mark_scheme, points, expected):
    master = read_cells(tmp_path, [make_task_with_scheme(mark_scheme, points)])
    (question,) = master.questions
    assert (question.text, question.points, master.cells[0].role) == ("Plot it.", points, "locked")
    assert [item_points for item_points, _ in question.rubric] == expected
    assert mark_scheme in question.model_answer
    assert "parabola" in question.rubric[0][1]
    assert not any("parabola" in remove_marker_notes(text) for _, text in question.rubric)


def test_titles_are_derived_from_released_cells(tmp_path):
    cells = [
        make_markdown_cell("# Homework 1"),
        make_answer_cell("a", "def mean(x):\n    # BEGIN SOLUTION\n    pass\n    # END SOLUTION"),
        make_test_cell("t1", "assert mean([1]) == 1"),
        make_markdown_cell("## Part 2\n### Exercise `2a` (3 points)\n```\n# a comment\n```\n#### Background"),
        make_markdown_cell("### Tests"),
        make_test_cell("t2", "pass"),
        make_markdown_cell("## Sorting\n### Why it matters"),
        make_test_cell("t3", '"""It is stable."""\npass'),
        make_test_cell("t4", '# BEGIN HIDDEN TESTS\n"""The answer is 4."""\n# END HIDDEN TESTS'),
        make_test_cell("t5", '"""Tests the above."""'),
        make_markdown_cell("**Question 3.** Count them."),
        make_test_cell("t6", "pass"),
    ]
    assert [problem.title for problem in read_cells(tmp_path, cells).problems] == [
        "mean",
        "Exercise 2a",
        "Sorting: It is stable",
        "Sorting (t4)",
        "Sorting (t5)",
        "Question 3",
    ]
