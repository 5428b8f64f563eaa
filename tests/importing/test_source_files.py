"""Which masters and files `grader import` selects in directories as instructors keep them."""

import json

import pytest

from grader.course.importing import files as files_module
from grader.course.importing.advice import list_advice
from grader.course.importing.discovery import find_assignments
from grader.course.importing.files import select_files
from grader.errors import BuildError
from tests.support.common import write_files
from tests.support.nbgrader_masters import make_answer_cell, make_test_cell, write_notebook


def write_master(path, code="x = 1"):
    return write_notebook(path, [make_answer_cell("answer", code), make_test_cell("value", "assert x == 1")])


def list_assignment_names(source):
    return [assignment.name for assignment in find_assignments(source, None, source / "course")]


def select_master_files(source):
    (assignment,) = find_assignments(source, None, source / "course")
    return select_files(assignment)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("!unzip -q archive.zip", ["archive.zip"]),
        ("lines = !cat 'my notes.txt'", ["my notes.txt"]),
        ("%%bash\ncp data/*.csv .", ["data/a.csv"]),
        ("%run -i script", ["script.py"]),
        ("subprocess.run('python3 script.py', shell=True)", ["script.py"]),
        ("create_engine('sqlite:///shop.db')", ["shop.db"]),
        ("read_file('map.shp')", ["map.dbf", "map.shp"]),
        ("open(os.path.join('..', 'common', 'b.csv'))", ["../common/b.csv"]),
        ("directory = Path.cwd().parent / 'common'", ["../common/b.csv"]),
        ("open(f'../common/{name}.csv')", ["../common/b.csv"]),
        ("Path(__file__).resolve().parent.parent / 'common'", ["../common/b.csv"]),
        ("glob('images/**/*.png', recursive=True)", ["images/a.png", "images/b/c/d.png"]),
        ("from library.tools import f", ["library/tools.py"]),
        ("print('Write script.py, and see the data')", []),
        ("savefig(name + '.pdf')", []),
        ("open(name + '.csv')", []),
        ("sys.path.append('../earlier')", ["../earlier/helpers.py"]),
        ("directory = 'autograder'", []),
        ("directory = 'student'", ["student/scores.txt"]),
    ],
)
def test_code_selects_the_files_that_it_names(tmp_path, code, expected):
    names = ["archive.zip", "my notes.txt", "data/a.csv", "script.py", "shop.db", "map.shp", "map.dbf"]
    names += ["../common/b.csv", "../library/tools.py", "../earlier/helpers.py", "../earlier/gradebook.db"]
    names += ["solutions.pdf", "autograder/hw.ipynb", "autograder/key.csv", "student/scores.txt"]
    names += ["images/a.png", "images/b/c/d.png"]
    write_files(tmp_path / "week", dict.fromkeys(names, "1"))
    write_master(tmp_path / "earlier/hw.ipynb")
    assert sorted(select_master_files(write_master(tmp_path / "week/hw.ipynb", code)).files) == expected


def test_directory_import_skips_submissions_and_reports_nested_masters(tmp_path):
    for name in ("hw.ipynb", "old/draft.ipynb", "submitted/s01/hw.ipynb"):
        write_master(tmp_path / name)
    write_files(tmp_path, {"data.csv": "1", "submitted/s01/timestamp.txt": "1", "old/gradebook.db": "1"})
    selection = select_master_files(tmp_path)
    assert (list(selection.files), selection.nested_masters) == (["data.csv"], ["old/draft.ipynb"])


def test_directory_larger_than_the_sandbox_imports_only_used_files(tmp_path, monkeypatch):
    monkeypatch.setattr(files_module, "MAX_SCRATCH_BYTES", 100)
    write_master(tmp_path / "hw.ipynb", "open('data.csv')")
    write_files(tmp_path, {"data.csv": "1", "lecture.mp4": "1" * 100})
    selection = select_master_files(tmp_path)
    assert (list(selection.files), selection.unused_names) == (["data.csv"], ["lecture.mp4"])


def test_search_ignores_documentation_and_ungraded_notebooks_in_other_languages(tmp_path):
    path = write_master(tmp_path / "week/hw.ipynb")
    metadata = {"kernelspec": {"language": "R", "name": "ir", "display_name": "R"}}
    files = {
        "README.md": "Give each cell a `grade_id`.\n\n```bash\n# %%\nls\n```\n",
        "source/index.rst": "Sphinx's directory",
        "demo.ipynb": json.dumps({"cells": [], "metadata": metadata, "nbformat": 4}),
    }
    write_files(tmp_path, files)
    assert list_assignment_names(tmp_path) == ["week"]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"metadata": metadata}))
    with pytest.raises(BuildError, match=r"hw\.ipynb is a notebook in R"):
        list_assignment_names(tmp_path)


def test_repeated_names_are_qualified_by_their_directories(tmp_path):
    for name in ("homework/01", "labs/01", "labs/02"):
        write_master(tmp_path / name / "main.ipynb")
    assert list_assignment_names(tmp_path) == ["homework_01", "labs_01", "02"]


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("URLError: <urlopen error Permission denied>", "no network"),
        ("FileNotFoundError: [Errno 2] No such file or directory: '/home/staff/a.csv'", "relative path"),
        ("AttributeError: module 'numpy' has no attribute 'float'", "older version"),
        ("ModuleNotFoundError: No module named 'absent'", "absent, which this Python lacks"),
    ],
)
def test_known_cause_has_one_remedy(error, expected):
    (remedy,) = list_advice([error], ["absent"])
    assert expected in remedy
