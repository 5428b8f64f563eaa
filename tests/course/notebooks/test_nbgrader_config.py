"""The effect of `nbgrader_config.py` on a master."""

import textwrap

import pytest

from grader.course.importing.discovery import SourceAssignment
from grader.course.importing.files import select_files
from grader.errors import BuildError
from tests.support.nbgrader_masters import (
    make_answer_cell,
    make_cell,
    make_locked_cell,
    make_manual_cell,
    make_test_cell,
    read_cells,
    write_notebook,
)


def read_with_config(course_directory, config, cells=None):
    (course_directory / "nbgrader_config.py").write_text("c = get_config()\n" + textwrap.dedent(config))
    return read_cells(course_directory / "source" / "ps1", cells or [make_answer_cell("a", "x = 1")])


def test_delimiters_and_stubs(tmp_path):
    config = """
        PREFIX = "# >>"
        c.ClearSolutions.begin_solution_delimeter = PREFIX + " key"
        c.ClearSolutions.end_solution_delimeter = "# <<"
        c.ClearSolutions.code_stub = dict(python="...", R="NULL")
        c.ClearSolutions.text_stub = "Antwort"
        c.ClearHiddenTests.begin_test_delimeter = "GEHEIM"
        c.ClearHiddenTests.end_test_delimeter = "OFFEN"
    """
    cells = [
        make_answer_cell("a", "def f():\n    # >> key\n    return 1\n    # <<"),
        make_test_cell("t", "# GEHEIM\nassert f() == 1\n# OFFEN\nassert f()"),
        make_manual_cell("m", "Darum."),
    ]
    master = read_with_config(tmp_path, config, cells)
    assert [cell.released_source for cell in master.cells] == ["def f():\n    ...", "assert f()", "Antwort"]
    assert (master.config_paths, master.notes) == ([tmp_path / "nbgrader_config.py"], [])


@pytest.mark.parametrize("statement", ['= "pass"', '= {"python": "pass"}', '["python"] = "pass"'])
def test_forms_of_the_code_stub(tmp_path, statement):
    master = read_with_config(tmp_path, f"c.ClearSolutions.code_stub {statement}")
    assert master.cells[0].released_source == "pass"


@pytest.mark.parametrize(
    ("config", "expected", "note_count"),
    [
        ("", None, 0),
        ("c.ExecutePreprocessor.timeout = 2 * 60", 120, 0),
        ("c.Execute.timeout = 5\nc.ExecutePreprocessor.timeout = 60", 5, 0),
        ("c.Execute.timeout = None", 600, 1),
        ("c.Execute.timeout = -1", 600, 1),
        ("c.Execute.timeout = get_timeout()", None, 1),
        ("if is_server:\n    c.Execute.timeout = 5", None, 1),
        ("c.Execute.timeout = 'long'", None, 1),
    ],
)
def test_timeout_is_read_from_the_configuration(tmp_path, config, expected, note_count):
    master = read_with_config(tmp_path, config)
    assert (master.timeout_seconds, len(master.notes)) == (expected, note_count)


def test_file_is_not_executed_and_other_grading_settings_are_reported(tmp_path):
    config = f"""
        open({str(tmp_path / "executed")!r}, "w")
        c.Exchange.root = "/srv/exchange"
        c.LateSubmissionPlugin.penalty_method = "zero"
    """
    (note,) = read_with_config(tmp_path, config).notes
    assert note.endswith("not carried over: LateSubmissionPlugin.penalty_method.")
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("c.ClearHiddenTests.begin_test_delimeter = get_marker()", "line 2: .* it is computed"),
        ("c.ClearSolutions.end_solution_delimeter = ''", "line 2: .* it is empty"),
        ("c.Execute.timeout = = 1", "line 2: invalid syntax"),
    ],
)
def test_unreadable_setting_that_could_release_a_solution_is_refused(tmp_path, config, message):
    with pytest.raises(BuildError, match=message):
        read_with_config(tmp_path, config)


def test_header_and_footer(tmp_path):
    header_path = write_notebook(tmp_path / "source" / "header.ipynb", [make_locked_cell("h", "import math")])
    footer_path = write_notebook(tmp_path / "source" / "ps1" / "footer.ipynb", [make_cell("done = True")])
    config = """
        c.IncludeHeaderFooter.header = os.path.join("source", "header.ipynb")
        c.IncludeHeaderFooter.footer = "source/footer.ipynb"
    """
    master = read_with_config(tmp_path, config)
    assert [(cell.source, cell.number) for cell in master.cells] == [
        ("import math", 2),
        ("x = 1", 1),
        ("done = True", 3),
    ]
    assert len({cell.id for cell in master.cells}) == 3
    assert master.config_paths[1:] == [header_path, footer_path]


def test_missing_header_is_reported(tmp_path):
    (note,) = read_with_config(tmp_path, "c.IncludeHeaderFooter.header = 'header.ipynb'").notes
    assert "header.ipynb does not exist" in note


def test_configuration_beside_the_master_has_priority(tmp_path):
    (tmp_path / "source" / "ps1").mkdir(parents=True)
    (tmp_path / "source" / "ps1" / "nbgrader_config.py").write_text("c.Execute.timeout = 7")
    assert read_with_config(tmp_path, "c.Execute.timeout = 5").timeout_seconds == 7


def test_ignored_files(tmp_path):
    for name in ("data/a.csv", "data/key.txt", "private/b.csv", "notes.doc"):
        (path := tmp_path / "source" / "ps1" / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    config = """
        c.CourseDirectory.ignore = ["key*"]
        c.CourseDirectory.ignore.append("private")
        c.CourseDirectory.include = ["*.csv", "*.txt", "*.ipynb"]
    """
    assert read_with_config(tmp_path, config).ignored_files == ["data/key.txt", "notes.doc", "private"]


def test_import_does_not_select_ignored_files(tmp_path):
    master = read_with_config(tmp_path, "")
    (master.path.parent / "private").mkdir()
    for name in ("data.csv", "private/key.csv"):
        (master.path.parent / name).touch()
    master = read_with_config(tmp_path, "c.CourseDirectory.ignore = ['private']")
    assert list(select_files(SourceAssignment("ps1", [master], owns_directory=True)).files) == ["data.csv"]
    assert master.notes == ["nbgrader_config.py: these files are ignored, as in nbgrader: private."]
