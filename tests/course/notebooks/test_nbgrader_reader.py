"""The roles, regions, points and released form of an nbgrader master's cells."""

import hashlib

import pytest

from grader.course.notebooks.documents import read_document
from grader.course.notebooks.nbgrader.reader import is_master, read_master
from grader.course.notebooks.released_notebooks import render_released_notebook
from grader.errors import BuildError
from tests.support.nbgrader_masters import (
    make_answer_cell,
    make_cell,
    make_example_cells,
    make_locked_cell,
    make_manual_cell,
    make_markdown_cell,
    make_task_cell,
    make_test_cell,
    read_cells,
    write_notebook,
)

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


def test_example_master(tmp_path):
    master = read_cells(tmp_path, make_example_cells())
    assert (master.tool, master.title, master.notes) == ("nbgrader", "Sequences", [])
    assert [cell.role for cell in master.cells[1:5]] == ["given", "answer", "test", "test"]
    assert master.cells[2].released_source == (
        "def squares(n):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    )
    assert [(problem.id, problem.points) for problem in master.problems] == [
        ("squares_public", 1),
        ("squares_hidden", 2),
    ]
    (test,) = master.problems[1].tests
    assert (test.style, test.cell_number, test.public_source) == ("cell", 5, "assert squares(1) == [1]")
    assert "121" in test.source
    assert list(master.problems[1].weights) == [test.part]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1", STUB),
        ("a\n###BEGIN SOLUTION\nx\n###END SOLUTION\nb", f"a\n{STUB}\nb"),
        ("a\nx = 1  # BEGIN SOLUTION\ny = 2  # END SOLUTION", f"a\n{STUB}"),
        ("# BEGIN SOLUTION\nx\n# END SOLUTION\na\n# BEGIN SOLUTION\n# END SOLUTION", f"{STUB}\na\n{STUB}"),
        ("if a:\n\t# BEGIN SOLUTION\n\tx\n# END SOLUTION", "if a:\n\t" + STUB.replace("\n", "\n\t")),
        ("a\n# BEGIN SOLUTION\nx\n# End solution\nb", f"a\n{STUB}\nb"),
        ("# BEGIN SOLUTION\nx\n# end of solution\ny\n# END SOLUTION", STUB),
        ("# BEGIN SOLUTION\n# start solution\nx\n# END SOLUTION\n# END SOLUTION\nb", f"{STUB}\nb"),
        ("# BEGIN SOLUTION\nx\n# END SOLUTION\n# begin solution\ny\n# end solution", f"{STUB}\n{STUB}"),
        ("# start solution\n# BEGIN SOLUTION\ny\n# END SOLUTION", f"# start solution\n{STUB}"),
        # nbgrader does not know these markers, so it has never released the other lines.
        ("a\n# begin solution\nx\n# end solution", STUB),
    ],
)
def test_released_source_of_an_answer(tmp_path, source, expected):
    assert read_cells(tmp_path, [make_answer_cell("a", source)]).cells[0].released_source == expected


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("### BEGIN SOLUTION", "### END SOLUTION"),
        ("# Begin Solution", "# end_solution"),
        ("### MY SOLUTION", "### END SOLUTION"),
        ("### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"),
        ("### BEGIN HIDDEN TEST", "### END HIDDEN TEST"),
        ("#=== BEGIN MARK SCHEME ===", "#=== END MARK SCHEME ==="),
        ("# BEGIN MARKING SCHEME", "# END MARKING SCHEME"),
    ],
)
@pytest.mark.parametrize("cell_type", ["code", "markdown", "raw"])
def test_no_region_is_released_in_any_kind_of_cell(tmp_path, begin, end, cell_type):
    source = f"{begin}\nSECRET = 1\n{end}\nshown = 2"
    cells = [
        make_cell(source, cell_type),
        make_cell(source, cell_type, grade_id="locked", locked=True),
        make_cell(source, cell_type, grade_id="answer", solution=True),
        make_cell(source, cell_type, grade_id="graded", grade=True, points=1),
        make_cell(source, cell_type, grade_id="task", task=True, points=1),
        make_manual_cell("manual", source, cell_type=cell_type),
    ]
    master = read_cells(tmp_path, cells)
    assert b"SECRET" not in render_released_notebook(master)
    assert "shown = 2" in master.cells[0].released_source
    public_texts = [(item.title, item.text, item.starter_code) for item in master.questions]
    public_texts += [(problem.title, problem.tests[0].public_source) for problem in master.problems]
    assert "SECRET" not in str(public_texts)


@pytest.mark.parametrize(
    "source",
    [
        "Write below `### BEGIN SOLUTION`.",
        "Write between BEGIN SOLUTION and END SOLUTION.",
        "## Start solution\n\nDissolve the salt.",
    ],
)
def test_prose_about_markers_is_released(tmp_path, source):
    assert read_cells(tmp_path, [make_markdown_cell(source)]).cells[0].released_source == source


def test_region_on_one_line(tmp_path):
    cell = make_task_cell("t", "Plot it.\nBEGIN MARK SCHEME a parabola END MARK SCHEME")
    master = read_cells(tmp_path, [cell])
    assert master.cells[0].released_source == "Plot it."
    assert "a parabola" in master.questions[0].model_answer


def test_roles_of_unusual_cells(tmp_path):
    solution = "# BEGIN SOLUTION\nx = 1\n# END SOLUTION"
    hidden_setup = "import math\n# BEGIN HIDDEN TESTS\nexpected = 3\n# END HIDDEN TESTS"
    cells = [
        make_cell("x = 1", grade_id="stale"),
        make_locked_cell("setup", "import math"),
        make_cell("x = 1", grade_id="both", solution=True, locked=True),
        make_cell(solution),
        make_locked_cell("locked-answer", solution),
        make_locked_cell("hidden-setup", hidden_setup),
        make_test_cell("all-hidden", solution),
    ]
    master = read_cells(tmp_path, cells)
    assert [cell.role for cell in master.cells] == ["given", "locked", *["answer"] * 3, "test", "test"]
    assert "editable" not in master.cells[4].metadata
    assert [(problem.id, problem.points, problem.tests[0].public_source) for problem in master.problems] == [
        ("hidden_setup", 0, "import math"),
        ("all_hidden", 1, ""),
    ]
    assert [note.partition(":")[0] for note in master.notes] == ["cell 5", "cell 6", "cell 7"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"points": "2.5"}, 2.5),
        ({"points": ""}, 0),
        ({"points": -1}, 0),
        ({}, 0),
        ({"points": 0, "schema_version": 1}, 0),
        ({"points": 0.5, "schema_version": 2, "solution": "false"}, 0.5),
    ],
)
def test_points_in_every_schema_version(tmp_path, fields, expected):
    cell = make_cell("assert x") | {"metadata": {"nbgrader": {"grade": True, "grade_id": 1} | fields}}
    (problem,) = read_cells(tmp_path, [cell]).problems
    assert (problem.id, problem.points) == ("1", expected)


def test_released_metadata(tmp_path):
    test_cell = make_test_cell("t", "a\n# BEGIN HIDDEN TESTS\nb\n# END HIDDEN TESTS", points="2")
    test_cell["metadata"] |= {"tags": ["slow"], "collapsed": True}
    answer, test, given = read_cells(tmp_path, [make_answer_cell("a", "x"), test_cell, make_cell("y")]).cells
    assert (answer.metadata["deletable"], "editable" in answer.metadata, given.metadata) == (False, False, {})
    assert test.metadata == {
        "tags": ["slow"],
        "deletable": False,
        "editable": False,
        "nbgrader": {
            "cell_type": "code",
            "checksum": hashlib.md5(b"acodeTrueFalseTruet2.0").hexdigest(),
            "grade": True,
            "grade_id": "t",
            "locked": True,
            "points": 2,
            "schema_version": 3,
            "solution": False,
            "task": False,
        },
    }


def test_ids_are_distinct_identifiers(tmp_path):
    cells = [make_test_cell(grade_id, "pass") for grade_id in ("q-1", "q_1", "q.1", "")]
    master = read_cells(tmp_path, [*cells, make_manual_cell("sources", "Books")])
    assert [problem.id for problem in master.problems] == ["q_1_2", "q_1", "q_1_3", "cell_4"]
    assert master.questions[0].id == "sources_2"
    assert master.cells[0].grade_id == "q-1"
    assert len(master.notes) == 4


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (make_test_cell("first", "pass"), "grade_id 'first' is also that of cell 1"),
        (make_answer_cell("a", "x\n# BEGIN SOLUTION\ny"), "line 2: `BEGIN SOLUTION` has no `END SOLUTION`"),
        (make_test_cell("t", "# BEGIN HIDDEN TESTS"), "has no `END HIDDEN TESTS`"),
        (make_task_cell("t", "BEGIN MARK SCHEME"), "has no `END MARK SCHEME`"),
        (make_cell("# BEGIN SOLUTION\n# BEGIN SOLUTION\n# END SOLUTION"), "region that begins at line 1"),
        *(
            (make_test_cell("t", "pass", points), "'points' is")
            for points in ("two", -1, None, True, "nan", "inf", [1])
        ),
        (make_cell("pass", grade="perhaps"), "flag 'grade' is 'perhaps'"),
        (make_cell("pass") | {"metadata": {"nbgrader": "grade"}}, "not a JSON object"),
    ],
)
def test_damage_names_the_cell(tmp_path, cell, message):
    with pytest.raises(BuildError, match=rf"ps1\.ipynb, cell 2\b.*{message}"):
        read_cells(tmp_path, [make_answer_cell("first", "x = 1"), cell])


def test_copied_read_only_cell_is_accepted(tmp_path):
    master = read_cells(tmp_path, [make_locked_cell("note", "a"), make_locked_cell("note", "b")])
    assert [(cell.role, cell.grade_id) for cell in master.cells] == [("locked", "note"), ("locked", "")]


def test_release_is_reported(tmp_path):
    (note,) = read_cells(tmp_path, [make_answer_cell("a", f"x = 1\n{STUB}")]).notes
    assert note.startswith("cell 1: it holds the stub")


def test_jupytext_metadata_with_a_syntax_error_is_refused(tmp_path):
    path = tmp_path / "ps1.py"
    path.write_text('# %%\nimport math\n\n# %% nbgrader={"solution": true, "grade_id": "a"\nx = 1\n')
    assert is_master(read_document(path))
    with pytest.raises(BuildError, match="cell 2: its nbgrader metadata"):
        read_master(path, read_document(path))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([make_answer_cell("a", "x")], True),
        ([make_task_cell("t", "Plot it.")], True),
        ([make_cell("### BEGIN SOLUTION\nx\n### END SOLUTION")], True),
        ([make_cell("x", grade=False), make_locked_cell("header", "y")], False),
        ([make_cell("# BEGIN QUESTION", "raw"), make_cell("# BEGIN SOLUTION\nx\n# END SOLUTION")], False),
    ],
)
def test_is_master(tmp_path, cells, expected):
    assert is_master(read_document(write_notebook(tmp_path / "a.ipynb", cells))) is expected
