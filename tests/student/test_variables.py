"""Variables in a released bundle: what it reveals, and the students' commands in a terminal and a kernel."""

import json
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell

import grader
from grader.student.notebook_state import ExecutedCell, reconstruct_notebook
from grader.submissions.reader import make_file_tree
from tests.support.common import make_cell, make_notebook
from tests.support.notebooks import execute_notebook
from tests.support.scratch_courses import grade_sources
from tests.support.variable_course import ANSWERS, SETUP, write_variable_course

SECRET_SOLUTION = "count = {}\nmatches = {}\nis_even = {}\nchoices = {}\n"
SECRET_CHECK = """
count = variable("count", work, points=1, hint="h", judge=Between({0} - 0.5, {0} + 0.5))
count.also("matches")
count.also("is_even")
count.also("choices", judge=Choice("abcd"))

@count.mistake("It is one more than {0}.")
def _():
    return work.count + 1
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The built assignment and the archive of its bundle."""
    directory = tmp_path_factory.mktemp("variables")
    course = write_variable_course(directory / "course")
    return grader.build(course, jobs=1)[0], grader.release(course, "hw", directory / "out", jobs=1).archive


@pytest.fixture
def bundle(release, tmp_path):
    shutil.unpack_archive(release[1], tmp_path)
    return tmp_path / "hw"


def run_module(bundle, *arguments):
    process = subprocess.run([sys.executable, "-m", *arguments], cwd=bundle, capture_output=True, text=True)
    return process.stdout + process.stderr


def test_no_byte_of_a_bundle_depends_on_a_sealed_answer(tmp_path):
    bundles = []
    for index, values in enumerate([(7, [1, 2, 3], True, "'a'"), (120.5, [], False, ["b", "c", "d"])]):
        solution, check = SECRET_SOLUTION.format(*values), SECRET_CHECK.format(values[0])
        course = write_variable_course(tmp_path / f"course{index}", solution, check)
        with zipfile.ZipFile(
            grader.release(course, "hw", tmp_path / f"out{index}", jobs=1).archive
        ) as archive:
            bundles.append({name: archive.read(name) for name in archive.namelist()})
        bundles[-1]["releases.json"] = json.loads((course.root / "releases.json").read_text())
    assert [name for name in bundles[0] | bundles[1] if bundles[0][name] != bundles[1][name]] == []


def test_the_commands_of_a_terminal(bundle):
    answers = ANSWERS | {"tall": "tall = []\ntall.append(heights[9])", "draws": "print('drawing')\ndraws = 2"}
    (bundle / "work.py").write_text(SETUP + "\n".join(answers.values()))
    results = {
        item["id"]: item for item in json.loads(run_module(bundle, "grader", "check", "--json"))["problems"]
    }
    assert results["mean"]["status"] == "unconfirmed"
    assert "`mean` is 171.8125 (work.py, line 3)" in results["mean"]["feedback"]
    assert "IndexError at work.py, line 6" in results["tall"]["feedback"]
    assert "should be 0.5488135" in results["draws"]["feedback"]
    assert run_module(bundle, "grader", "run", "draws") == "drawing\n2\n"
    assert 'work.py", line 6' in run_module(bundle, "grader", "run", "tall")
    assert "2 failed, 1 passed, 5 skipped" in run_module(bundle, "pytest", "-q", "-p", "no:cacheprovider")


def test_a_kernel_predicts_the_grade_of_the_submitted_notebook(bundle, release, launcher):
    notebook = nbformat.read(bundle / "hw.ipynb", 4)
    cells = {cell.id: cell for cell in notebook.cells}
    cells["answer-draws"].source = ANSWERS["draws"]
    cells["answer-mean"].source = ANSWERS["mean"]
    notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith(("check(", "submit("))]
    notebook.cells += map(
        new_code_cell, ["draws = 0\ndel mean", 'check("draws", "mean", "tall")', "submit()"]
    )
    nbformat.write(notebook, bundle / "hw.ipynb")
    outputs = execute_notebook(notebook, bundle)
    assert "1 of 3 points, and 1 more unconfirmed" in outputs['check("draws", "mean", "tall")']
    assert "WARNING" not in outputs["submit()"]
    with zipfile.ZipFile(bundle / "hw-submission.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    results = grade_sources(release[0], launcher, files)
    assert [name for name, result in results.items() if result.score] == ["mean", "draws"]


@pytest.mark.parametrize(
    ("saved_cells", "history", "expected_cells"),
    [
        (["mean = ..."], ["mean = 1", "mean = 2"], ["mean = 2"]),
        (["mean = ..."], ["mean = 1", "mean += 1", "del mean"], ["mean = 1", "mean += 1", "del mean"]),
        (["mean = 2", "mean = 9"], ["mean = 1", "mean = 2", "mean = 9"], ["mean = 2", "mean = 9"]),
        (["mean = ..."], [("mean = 1", "a"), ("mean = 9", "b"), ("mean = 2", "a")], ["mean = 2", "mean = 9"]),
        (["n = 1", "mean = n"], [("n = 1", "a"), ("mean = n", "b"), ("n = 2", "a")], ["n = 2", "mean = n"]),
        (["n = 1", "mean = n"], ["n = 1", "mean = n", "n = 2", "mean = n"], ["n = 1", "n = 2", "mean = n"]),
        ([make_cell("n = 1", id="a"), "mean = n"], [("n = 2", "a")], ["n = 2", "mean = n"]),
        ([], ["n = 1", "mean = n", "m = 3", "mean = m"], ["n = 1", "m = 3", "mean = m"]),
    ],
)
def test_unsaved_edits_replace_their_cells(release, saved_cells, history, expected_cells):
    files = make_file_tree({"hw.ipynb": make_notebook(*saved_cells).encode()})
    executed_cells = [
        ExecutedCell(item) if isinstance(item, str) else ExecutedCell(*item) for item in history
    ]
    path, content = reconstruct_notebook(files, executed_cells, release[0].public)
    assert path == "hw.ipynb"
    assert [cell["source"] for cell in json.loads(content)["cells"]] == expected_cells
