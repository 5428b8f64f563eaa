"""The cells, questions and errors of an Otter master in the current format."""

import json

import pytest

from grader.course.notebooks.documents import read_document
from grader.course.notebooks.otter.reader import is_master
from grader.course.notebooks.released_notebooks import render_released_notebook
from grader.errors import BuildError
from tests.support.otter_masters import (
    load_master,
    make_block,
    make_code,
    make_config,
    make_manual_question,
    make_markdown,
    make_question,
    make_raw,
    make_test,
    write_master,
)

BARE_CONFIG = make_config("init_cell: false\nexport_cell: false")
HIDDEN_TEST = make_test("# HIDDEN\nassert x == 2")


def list_code_order(master):
    """Return the master's source of each code cell, or the problem's id for a test cell."""
    return [cell.problem_id or cell.source for cell in master.cells if cell.cell_type == "code"]


def test_release_has_otters_cells_and_stable_ids(tmp_path):
    items = [
        make_config(),
        make_markdown("# Lab *one*"),
        make_question("q1.a", "x = 2 # SOLUTION", ["assert x"], "**Question 1a.** Assign `x`. Be brief."),
    ]
    master = load_master(tmp_path, *items)
    assert [(cell.id, cell.role) for cell in master.cells] == [
        ("otter-init", "locked"),
        ("cell-2", "given"),
        ("cell-4", "given"),
        ("cell-6", "answer"),
        ("q1_a-check", "test"),
        ("otter-export-text", "locked"),
        ("otter-export", "locked"),
        ("otter-end", "given"),
    ]
    assert master.cells[0].released_source.endswith('import otter\ngrader = otter.Notebook("lab.ipynb")')
    assert (master.cells[3].source, master.cells[3].released_source) == ("x = 2 # SOLUTION", "x = ...")
    assert (master.cells[4].problem_id, master.cells[4].released_source) == ("q1_a", 'grader.check("q1.a")')
    assert master.cells[6].released_source.endswith("grader.export(run_tests=True)")
    assert (master.title, master.problems[0].title) == ("Lab one", "Question 1a: Assign x")
    assert master.notes == []
    assert load_master(tmp_path, *items) == master


def test_release_is_not_a_master(tmp_path):
    master = load_master(
        tmp_path, make_question("q1", "x = 2 # SOLUTION", ["assert x"]), make_manual_question("q2", "Yes.")
    )
    release_path = tmp_path / "release.ipynb"
    release_path.write_bytes(render_released_notebook(master))
    assert is_master(read_document(master.path))
    assert not is_master(read_document(release_path))


def test_fences_delimit_blocks_within_markdown(tmp_path):
    master = load_master(
        tmp_path,
        BARE_CONFIG,
        make_markdown(
            "Intro\n```otter\n# BEGIN QUESTION\nname: q1\n```\n\nAsk\n```otter\n# BEGIN SOLUTION\n```"
        ),
        make_code("x = 2 # SOLUTION"),
        make_markdown("```otter\n# END SOLUTION\n```\n```otter\n# BEGIN TESTS\n```"),
        make_test("x", "2"),
        make_markdown("```otter\n# END TESTS\n```\n```otter\n# END QUESTION\n```"),
    )
    assert [cell.released_source for cell in master.cells] == [
        "Intro",
        "Ask",
        "x = ...",
        'grader.check("q1")',
    ]
    assert len({cell.id for cell in master.cells}) == 4


def test_generated_id_does_not_displace_a_masters_id(tmp_path):
    master = load_master(tmp_path, make_config(), make_markdown("Text") | {"id": "otter-init"})
    assert master.cells[1].id == "otter-init"
    assert master.cells[0].id != "otter-init"


def test_nothing_secret_is_released(tmp_path):
    path = write_master(
        tmp_path / "lab.ipynb",
        make_config("generate: {token: SECRET}"),
        make_code("# IGNORE\nSECRET"),
        make_code("y = 'SECRET' # SOLUTION\nz = 'SECRET' # IGNORE"),
        make_block(
            "QUESTION",
            make_markdown("# BEGIN IGNORE\nSECRET\n# END IGNORE\nExplain."),
            make_block("SOLUTION", make_markdown("SECRET"), make_raw("SECRET"), make_code("x = 1", "SECRET")),
            make_block("TESTS", make_test("x == 'SECRET'", "True", hidden=True, failure_message="SECRET")),
            config={"name": "q1", "manual": True},
        ),
    )
    content = json.loads(path.read_text())
    content["metadata"]["otter"] = {"tests": {"q1": "SECRET"}}
    path.write_text(json.dumps(content))
    master = load_master(tmp_path)
    assert b"SECRET" not in render_released_notebook(master)
    assert (master.questions[0].title, master.questions[0].text) == ("q1: Explain", "Explain.")
    assert "Cell 3: it marks a solution outside" in master.notes[0]


@pytest.mark.parametrize(
    ("tests", "config", "is_released"),
    [(["assert x"], {}, True), (["assert x"], {"check_cell": False}, False), ([HIDDEN_TEST], {}, False)],
)
def test_tests_run_directly_after_their_question(tmp_path, tests, config, is_released):
    master = load_master(
        tmp_path,
        make_config("init_cell: false\nexport_cell: false\ncheck_all_cell: true"),
        make_question("q1", "x = 2", tests, **config),
        make_code("x = 3"),
    )
    assert list_code_order(master) == ["x = 2", "q1", "x = 3", "grader.check_all()"]
    [test_cell] = [cell for cell in master.cells if cell.role == "test"]
    assert (test_cell.released_source is not None) == is_released


def test_tests_that_follow_a_removed_cell_run_at_the_end_by_name(tmp_path):
    questions = [
        make_block(
            "QUESTION",
            make_block("SOLUTION", make_code("x = 2"), make_markdown("An explanation")),
            make_block("TESTS", HIDDEN_TEST),
            config={"name": name},
        )
        for name in ("q2", "q10")
    ]
    master = load_master(tmp_path, BARE_CONFIG, questions, make_code("y = 3"))
    assert list_code_order(master) == ["x = 2", "x = 2", "y = 3", "q10", "q2"]


@pytest.mark.parametrize(
    ("later_cell", "expected_order"),
    [
        (make_code("grader.check('q1')"), ["q1"]),
        (make_code("x += 1\ngrader.check('q1')"), ["x += 1\ngrader.check('q1')", "q1"]),
        (make_code("x += 1", otter={"tests": ["q1"]}), ["x += 1", "q1"]),
    ],
)
def test_last_check_of_a_question_decides(tmp_path, later_cell, expected_order):
    master = load_master(
        tmp_path, BARE_CONFIG, make_question("q1", "x = 2", ["x"]), later_cell, make_code("0")
    )
    assert list_code_order(master) == ["x = 2", 'grader.check("q1")', *expected_order, "0"]


def test_cell_tagged_otter_ignore_is_released_but_not_run(tmp_path):
    [cell] = load_master(tmp_path, BARE_CONFIG, make_code("input()", tags=["otter_ignore"])).cells
    assert (cell.source, cell.released_source) == ("", "input()")


def test_manual_text_question_gets_a_response_cell(tmp_path):
    master = load_master(tmp_path, BARE_CONFIG, make_manual_question("q1", "It is *even*.", points=3))
    [question] = master.questions
    assert (question.id, question.text, question.model_answer) == ("q1", "Explain q1.", "It is *even*.")
    assert [points for points, _ in question.rubric] == [1.5, 1.5]
    assert (question.starter_code, master.problems, master.notes) == ("", [], [])
    assert [(cell.released_source, cell.question_id) for cell in master.cells if cell.released_source] == [
        ("<!-- BEGIN QUESTION -->\n\nExplain q1.", ""),
        ("_Type your answer here, replacing this text._", "q1"),
        ("<!-- END QUESTION -->\n\n", ""),
    ]


def test_prompt_replaces_the_response_cell(tmp_path):
    question = make_block(
        "QUESTION",
        make_markdown("Fill in."),
        make_block("PROMPT", make_markdown("The ___ is even.")),
        make_block("SOLUTION", make_markdown("The sum is even.")),
        config={"name": "q1", "manual": True},
    )
    master = load_master(tmp_path, BARE_CONFIG, question)
    assert [cell.released_source for cell in master.cells if cell.question_id] == ["The ___ is even."]
    assert (master.questions[0].model_answer, master.questions[0].points) == ("The sum is even.", 1)
    assert master.notes == ["Cell 2: a manual question without `points` is worth 1 point: q1."]


@pytest.mark.parametrize(("test_config", "test_points"), [({}, 2), ({"points": 0}, 0)])
def test_manual_code_question_with_tests_is_also_a_problem(tmp_path, test_config, test_points):
    solution = 'draw(x) # SOLUTION NO PROMPT\n""" # BEGIN PROMPT\ndraw(...)\n""" # END PROMPT'
    tests = [make_test("assert x", **test_config)]
    master = load_master(tmp_path, make_question("q1", solution, tests, manual=True, points=2))
    [question], [problem] = master.questions, master.problems
    assert (question.starter_code, question.model_answer) == ("draw(...)", "```python\ndraw(x)\n```")
    assert (question.points, problem.points) == (2, test_points)
    assert any("counts twice" in note for note in master.notes) == bool(test_points)


def test_question_without_tests_is_reported(tmp_path):
    master = load_master(tmp_path, make_question("q1", "x = 2 # SOLUTION", points=3))
    assert (master.problems, master.questions) == ([], [])
    assert "Cell 1: question q1 has no tests, so it earns no points despite `points: 3`" in master.notes[0]


@pytest.mark.parametrize(
    ("statement", "expected_title"),
    [
        ("### Question 2 (3 points)\nSort the *rows*. Then plot.", "Question 2: Sort the rows"),
        ("## Question 6\n### Question 6a\nSee [the docs](http://x).", "Question 6a: See the docs"),
        ("**Question 3.1.** Compute $e^x$ now.", "Question 3.1: Compute…"),
        ("<!-- a comment -->\nAssign `_x` to a_b.", "q1: Assign _x to a_b"),
        ("$$x$$", "q1"),
    ],
)
def test_title_comes_from_the_statement(tmp_path, statement, expected_title):
    assert (
        load_master(tmp_path, make_question("q1", "", ["1"], statement)).problems[0].title == expected_title
    )


BEGIN_QUESTION = make_raw("# BEGIN QUESTION\nname: q1")


@pytest.mark.parametrize(
    ("cells", "expected_message"),
    [
        ([make_raw("# BEGIN QUESTION\npoints: 1")], "cell 2: .*missing required field `name`"),
        ([make_raw("# BEGIN QUESTION\nname: [q1")], "cell 2: .*not valid YAML"),
        ([make_raw("# BEGIN QUESTION\nname: q1\npoints: -1")], "cell 2: .*`points`"),
        ([make_raw("# BEGIN QUESTION\nname: q1\npoints: .nan")], "cell 2: .*`points`"),
        ([make_markdown("# BEGIN QUESTION\nname: q1")], "cell 2: .*type to raw"),
        ([BEGIN_QUESTION, make_code("# BEGIN TESTS")], "cell 3: .*type to raw"),
        ([make_raw("# BEGIN TESTS")], "cell 2: .*outside a question"),
        ([make_raw("# END QUESTION")], "cell 2: .*closes no block"),
        ([BEGIN_QUESTION, BEGIN_QUESTION], "cell 2: .*not closed before `# BEGIN QUESTION` in cell 3"),
        ([BEGIN_QUESTION, make_raw("# BEGIN SOLUTION"), make_raw("# END QUESTION")], "cell 3: .*not closed"),
        ([BEGIN_QUESTION, make_raw("# BEGIN SOLUTION")], "cell 3: .*end of the notebook"),
        ([BEGIN_QUESTION, make_block("TESTS", make_markdown("Text"))], "cell 4: .*block of tests"),
        ([make_markdown("```otter\n# BEGIN QUESTION")], "cell 2: .*not closed"),
        (make_question("q1", "# BEGIN SOLUTION\nx = 1"), "cell 5: .*no `# END SOLUTION`"),
        (make_question("q1", "x = 1\n# END SOLUTION"), "cell 5: .*no `# BEGIN SOLUTION`"),
        (
            [make_question("q.1", ""), make_question("q-1", "")],
            r"cell 8: .*\(cell 2\) both become the id q_1",
        ),
        ([make_config("generate: {lang: r}")], "cell 2: .*only Python"),
    ],
)
def test_damaged_master_names_its_cell(tmp_path, cells, expected_message):
    with pytest.raises(BuildError, match=f"lab.ipynb, {expected_message}"):
        load_master(tmp_path, make_config(), cells)


def test_r_master_is_refused(tmp_path):
    write_master(tmp_path / "lab.ipynb", make_question("q1", "x <- 2 # SOLUTION"), language="R")
    with pytest.raises(BuildError, match="in R, and only Python"):
        load_master(tmp_path)
