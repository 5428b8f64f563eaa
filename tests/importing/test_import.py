"""`grader import`: what it finds, copies and reports, and what it leaves alone."""

import pytest

import grader
from grader.errors import BuildError, GraderError
from tests.support.common import replace_in_file, run_grader, write_files
from tests.support.imported_courses import import_cells
from tests.support.nbgrader_masters import (
    make_answer_cell,
    make_cell,
    make_example_cells,
    make_test_cell,
    write_notebook,
)


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def make_value_cells(value=1, expected=1, grade_id="value"):
    return [
        make_answer_cell(f"{grade_id}_answer", f"x = {value}"),
        make_test_cell(grade_id, f"assert x == {expected}"),
    ]


def test_command_starts_course_and_reports_each_question(tmp_path):
    write_notebook(tmp_path / "old/source/ps1/part.ipynb", make_example_cells())
    (tmp_path / "new").mkdir()
    process = run_grader("import", "../old", cwd=tmp_path / "new")
    assert process.returncode == 0, process.stderr
    rows = [" ".join(line.split()) for line in process.stdout.splitlines()]
    assert "squares_public 1 a problem with 1 test" in rows
    assert "squares_hidden 2 a problem with 1 test, 1 hidden" in rows
    assert "why 2 a written question" in rows
    assert "Points: 3 automatic, 2 written." in rows
    assert "Judged outside the student's process: 2 of 2 tests." in rows
    summaries = grader.list_problems(grader.open_course(tmp_path / "new"))
    assert [(item.assignment, item.id, item.points, item.written_points) for item in summaries] == [
        ("ps1", "squares_public", 1, 0),
        ("ps1", "squares_hidden", 2, 0),
        ("ps1", "why", 0, 2),
    ]


def test_whole_course_ignores_generated_directories_and_qualifies_repeated_ids(tmp_path):
    for path in (
        "source/ps1/a",
        "source/ps1/b",
        "source/problem set 2/a",
        "release/ps1/a",
        "submitted/s/ps1/a",
    ):
        write_notebook(tmp_path / f"old/{path}.ipynb", make_value_cells())
    results = grader.import_assignments(tmp_path / "course", tmp_path / "old")
    assert {result.name: [question.id for question in result.questions] for result in results} == {
        "problem_set_2": ["value"],
        "ps1": ["a_value", "b_value"],
    }


def test_single_notebook_imports_only_the_files_that_it_uses(tmp_path):
    code = """
        import helpers, toolbox, numpy as np
        names = [f"sample_{index}.csv" for index in (1, 2)] + ["../common/table.txt", "./data/a.txt"]
        x = sum(len(open(name).read()) for name in names) + helpers.OFFSET + toolbox.OFFSET
    """
    hidden_test = "### BEGIN HIDDEN TESTS\nassert x == int(open('key.txt').read())\n### END HIDDEN TESTS"
    directory = tmp_path / "old/week"
    write_notebook(
        directory / "hw.ipynb", [make_answer_cell("a", code), make_test_cell("total", hidden_test)]
    )
    write_notebook(directory / "other.ipynb", make_value_cells())
    files = dict.fromkeys(["sample_1.csv", "sample_2.csv", "../common/table.txt", "data/a.txt", "n.dat"], "1")
    files |= {"helpers.py": "import scipy\nOFFSET = int(open('n.dat').read())", "../toolbox.py": "OFFSET = 1"}
    write_files(directory, files | {"key.txt": "6", "solutions.py": "x = 6"})
    (result,) = grader.import_assignments(tmp_path / "course", directory / "hw.ipynb", name="week")
    (assignment,) = grader.build(grader.open_course(tmp_path / "course"))
    assert [question.kind for question in result.questions] == ["automatic"]
    assert set(assignment.public.provided_files) == files.keys() - {"../toolbox.py"} | {"toolbox.py"}
    assert assignment.hidden.provided_files.keys() - assignment.public.provided_files.keys() == {"key.txt"}
    assert result.packages == ["numpy", "scipy"]
    assert result.notes == ["Not copied, since no master names them: solutions.py."]


def test_module_of_another_directory_is_not_imported(tmp_path):
    cells = [make_cell("try: import answers\nexcept ImportError: pass"), *make_value_cells()]
    write_files(tmp_path / "old", {"solved/answers.py": "x = 1"})
    (result,) = grader.import_assignments(
        tmp_path / "course", write_notebook(tmp_path / "old/hw.ipynb", cells)
    )
    assert result.files == []


def test_question_that_master_fails_is_omitted_and_still_prepares_later_tests(tmp_path):
    cells = [
        make_answer_cell("answer", "x = 1"),
        make_test_cell("outdated", "from math import floor\nimport absent_package", points=3),
        make_test_cell("current", "assert floor(x) == 1"),
    ]
    course, result = import_cells(tmp_path, cells)
    outdated, current = result.questions
    assert (outdated.kind, outdated.points, current.kind) == ("omitted", 3, "automatic")
    assert "cell 2" in outdated.notes[0]
    assert "absent_package, which this Python lacks" in result.notes[0]
    assert [problem.id for problem in grader.build(course)[0].hidden.problems] == ["current"]
    replace_in_file(result.directory / "assignment.toml", '"omitted"', '"required"')
    with pytest.raises(BuildError, match=r"hw/outdated: the master hw.ipynb fails.*cell 2"):
        grader.build(course)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            [
                make_cell("y = 1"),
                make_answer_cell("a", "### BEGIN SOLUTION\nx = 1"),
                make_test_cell("t", "x"),
            ],
            "cell 2",
        ),
        (make_value_cells(expected=2), "passes none of its tests. It fails value at cell 2"),
        (make_value_cells("(1"), "Before that, bad.ipynb, cell 1.* raised SyntaxError"),
    ],
    ids=["damaged", "failing", "syntax_error"],
)
def test_unusable_master_leaves_course_unchanged(course, tmp_path, cells, message):
    write_notebook(tmp_path / "old/source/ps1/good.ipynb", make_value_cells())
    write_notebook(tmp_path / "old/source/ps2/bad.ipynb", cells)
    files_before = read_tree(course)
    with pytest.raises(BuildError, match=rf"old/source/ps2/bad.ipynb.*{message}"):
        grader.import_assignments(grader.open_course(course), tmp_path / "old")
    assert read_tree(course) == files_before


def test_notes_report_errors_and_ignore_optional_imports(tmp_path):
    cells = [make_cell("if False:\n    import google.colab\n1 / 0"), *make_value_cells()]
    _, result = import_cells(tmp_path, cells)
    assert result.notes == ["hw.ipynb, cell 1, line 3 raised ZeroDivisionError: division by zero."]


def test_import_refuses_name_of_another_assignment(course, tmp_path):
    path = write_notebook(tmp_path / "basics.ipynb", make_value_cells())
    with pytest.raises(GraderError, match="Choose another name with --name"):
        grader.import_assignments(course, path)
    grader.import_assignments(course, path, name="week")
    path = path.rename(tmp_path / "other.ipynb")
    with pytest.raises(GraderError, match="not imported from other"):
        grader.import_assignments(course, path, name="week")
    with pytest.raises(GraderError, match="may have only letters"):
        grader.import_assignments(course, path, name="../basics")


def test_importing_again_updates_only_unedited_files(tmp_path):
    files = {"edited.txt": "1", "deleted/a.txt": "1", "deleted/b.txt": "1", "unedited.txt": "1"}
    course, result = import_cells(tmp_path, make_value_cells(), files)
    write_notebook(result.directory / "hw.ipynb", make_value_cells(2, 2, grade_id="edited"))
    write_files(result.directory, {"edited.txt": "mine"})
    replace_in_file(result.directory / "assignment.toml", "cpu_seconds = 30", "cpu_seconds = 7")
    (result.directory / "deleted/a.txt").unlink()
    course, result = import_cells(tmp_path, make_value_cells(3, 3), dict.fromkeys(files, "2"))
    assert sorted(result.kept_files) == ["assignment.toml", "deleted/a.txt", "edited.txt", "hw.ipynb"]
    (assignment,) = grader.build(course)
    assert assignment.public.provided_files == {
        "edited.txt": b"mine",
        "deleted/b.txt": b"2",
        "unedited.txt": b"2",
    }
    assert [(item.id, item.limits.cpu_seconds) for item in assignment.hidden.problems] == [("edited", 7)]


def test_release_omits_the_history_in_metadata(tmp_path):
    cells = make_value_cells()
    cells[0]["metadata"] |= {"versions": ["x = SECRET"], "tags": ["kept"]}
    path = write_notebook(tmp_path / "hw.ipynb", cells, history=[{"code": "x = SECRET"}])
    grader.import_assignments(tmp_path / "course", path)
    content = grader.build(grader.open_course(tmp_path / "course"))[0].starter_files["hw.ipynb"]
    assert b"kept" in content
    assert b"SECRET" not in content


def test_build_follows_edits_and_keeps_versions_for_narrative(tmp_path):
    course, result = import_cells(tmp_path, make_example_cells())

    def compute_versions():
        return [problem.compute_version() for problem in grader.build(course)[0].hidden.problems]

    versions = compute_versions()
    replace_in_file(result.directory / "hw.ipynb", "Return the first", "List the first")
    assert compute_versions() == versions
    replace_in_file(result.directory / "hw.ipynb", "squares(11)[-1] == 121", "squares(12)[-1] == 144")
    assert [old == new for old, new in zip(versions, compute_versions(), strict=True)] == [True, False]
