"""Masters in the format of Otter 1 to 4."""

import pytest

from grader.course.notebooks.released_notebooks import render_released_notebook
from grader.errors import BuildError
from grader.models.notebooks import CellSeed
from tests.support.otter_masters import (
    load_master,
    make_code,
    make_legacy_config,
    make_legacy_statement,
    make_markdown,
    make_raw,
    make_test,
)

BARE_CONFIG = make_legacy_config("init_cell: false\nexport_cell: false\ncheck_all_cell: false")


def test_question_is_a_statement_a_solution_and_tests(tmp_path):
    master = load_master(
        tmp_path,
        BARE_CONFIG,
        make_legacy_statement("q1", "**Question 1.** Assign x.", points=4),
        make_code("x = 2 # SOLUTION"),
        make_test("# TEST\n# A hint\nx > 0", "True"),
        make_test("## Hidden Test ##\nx", "2"),
        make_test("assert x", points=3, hidden=True),
        make_code("y = 3 # SOLUTION"),
        make_code("# Test your function\nprint(y)"),
    )
    assert [(cell.role, cell.released_source) for cell in master.cells] == [
        ("given", "**Question 1.** Assign x.\n\n<!--\nBEGIN QUESTION\nname: q1\npoints: 4\n-->"),
        ("answer", "x = ..."),
        ("test", 'grader.check("q1")'),
        ("answer", "y = ..."),
        ("given", "# Test your function\nprint(y)"),
    ]
    [problem] = master.problems
    assert problem.title == "Question 1: Assign x"
    assert problem.weights == {"Test 1": 0.5, "Hidden test 1": 0.5, "Hidden test 2": 3}
    assert [test.source for test in problem.tests] == ["# A hint\nx > 0", "x", "assert x"]


@pytest.mark.parametrize(
    "cell",
    [
        make_legacy_config("generate: {seed: 3, threshold: 0.5}"),
        make_markdown("```yaml\nBEGIN ASSIGNMENT \ngenerate: {seed: 3, threshold: 0.5}\n``` "),
        make_raw("BEGIN ASSIGNMENT\ngenerate: {seed: 3, threshold: 0.5}"),
    ],
)
def test_assignment_block_is_read_and_not_released(tmp_path, cell):
    master = load_master(tmp_path, cell)
    assert master.seed == CellSeed(3)
    assert "`generate.threshold: 0.5` is not applied" in master.notes[0]
    assert b"seed" not in render_released_notebook(master)
    assert "grader.check_all()" in [cell.released_source for cell in master.cells]


def test_tests_without_a_check_cell_run_at_the_end(tmp_path):
    master = load_master(
        tmp_path,
        BARE_CONFIG,
        [make_legacy_statement("q1", check_cell=False), make_code("x = 2"), make_test("# TEST\nx")],
        [make_legacy_statement("q2"), make_test("# HIDDEN TEST\nx")],
        make_code("x = 3"),
    )
    code_cells = [cell for cell in master.cells if cell.cell_type == "code"]
    assert [(cell.problem_id, cell.released_source) for cell in code_cells] == [
        ("", "x = 2"),
        ("", "x = 3"),
        ("q1", None),
        ("q2", None),
    ]


@pytest.mark.parametrize(
    ("cells", "expected_answers"),
    [
        ([], ["_Type your answer here, replacing this text._"]),
        ([make_markdown("*Write here*")], ["*Write here*"]),
        ([make_code("f('SECRET') # SOLUTION")], ["...", "_Type your answer here, replacing this text._"]),
    ],
)
def test_manual_question_has_its_answer_cells(tmp_path, cells, expected_answers):
    statement = make_legacy_statement("q1", manual=True, points=2)
    master = load_master(
        tmp_path, statement, cells, make_markdown("**SOLUTION:** SECRET"), make_markdown("Next")
    )
    assert [cell.released_source for cell in master.cells if cell.question_id] == expected_answers
    assert master.questions[0].model_answer.endswith("**SOLUTION:** SECRET")
    assert master.questions[0].text == "Solve q1."
    assert b"SECRET" not in render_released_notebook(master)


def test_solved_copy_of_a_prompt_is_the_masters_version(tmp_path):
    cells = [make_code("x = ..."), make_code("## Solution ##\nx = 2"), make_test("## Test ##\nx")]
    master = load_master(tmp_path, make_legacy_statement("q1"), cells)
    assert [(cell.source, cell.released_source) for cell in master.cells if cell.role == "answer"] == [
        ("## Solution ##\nx = 2", "x = ...")
    ]


@pytest.mark.parametrize(
    ("cell", "expected_message"),
    [
        (make_test("# HIDDEN TEST\nx"), "does not follow a question"),
        (make_markdown("```\nBEGIN QUESTION\nname: q1"), "is not closed"),
        (make_markdown("```\nBEGIN QUESTION\nname: q1\n```\n```\nBEGIN QUESTION\n```"), "more than one"),
    ],
)
def test_damaged_master_names_its_cell(tmp_path, cell, expected_message):
    with pytest.raises(BuildError, match=f"cell 2: .*{expected_message}"):
        load_master(tmp_path, BARE_CONFIG, cell)
