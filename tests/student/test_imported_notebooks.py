"""The students' commands in the bundle of an imported assignment: in a terminal, and under a real kernel."""

import json
import re
import subprocess
import sys
import zipfile
from itertools import islice
from textwrap import dedent

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from grader.models.notebooks import ReleasedCell, ReleasedNotebook
from grader.student.notebook_state import ExecutedCell
from grader.student.notebooks.reconstruction import reconstruct_notebook
from grader.submissions.files import FileTree, LazyFile
from tests.support.common import make_cell, make_notebook, run_grader
from tests.support.release_masters import SQUARES_ANSWERS, SQUARES_SOURCE, fill_cells


def save_answers(path, sources_by_id):
    nbformat.write(fill_cells(path, sources_by_id), path)


def read_statuses(bundle, *names):
    result = json.loads(run_grader("check", "--json", *names, cwd=bundle).stdout)
    return {problem["id"]: problem["status"] for problem in result["problems"]}


def execute_cells(notebook, directory):
    """Run `notebook` in `directory` through errors, and return the plain output of each cell by its id."""
    resources = {"metadata": {"path": directory}}
    NotebookClient(notebook, timeout=120, allow_errors=True, resources=resources).execute()
    return {
        cell.id: "".join(
            output.get("text") or output.get("ename") or output["data"]["text/plain"]
            for output in cell.outputs
        )
        for cell in notebook.cells
        if cell.cell_type == "code"
    }


def test_check_confirms_only_what_public_tests_decide(imported_bundles):
    bundle = imported_bundles / "squares"
    assert read_statuses(bundle) == dict.fromkeys(["visible", "mixed", "reuse", "secret"], "missing")
    save_answers(bundle / "squares.ipynb", SQUARES_ANSWERS)
    expected = {"visible": "passed", "mixed": "unconfirmed", "reuse": "passed", "secret": "unconfirmed"}
    assert read_statuses(bundle) == expected
    save_answers(bundle / "squares.ipynb", {"squares": "def squares(count): return [0] * count"})
    assert read_statuses(bundle, "mixed") == {"mixed": "failed"}


def test_an_answer_that_raises_is_reported_though_its_tests_are_hidden(imported_bundles):
    bundle = imported_bundles / "squares"
    save_answers(bundle / "squares.ipynb", SQUARES_ANSWERS | {"scaled": "scaled = FACTR * 2"})
    output = run_grader("check", "secret", cwd=bundle).stdout
    assert "Unconfirmed" in output
    assert "FACTR" in output


def test_watch_tests_again_after_a_save(imported_bundles):
    bundle = imported_bundles / "squares"
    command = [sys.executable, "-m", "grader", "check", "visible", "--watch", "--json"]
    with subprocess.Popen(command, cwd=bundle, stdout=subprocess.PIPE, text=True) as process:
        try:
            statuses = (json.loads(line)["problems"][0]["status"] for line in process.stdout)
            assert next(statuses) == "missing"
            save_answers(bundle / "squares.ipynb", SQUARES_ANSWERS)
            assert "passed" in islice(statuses, 3)  # a file that is being written may be tested too
        finally:
            process.kill()


def test_pytest_gives_the_verdicts_of_check(imported_bundles):
    bundle = imported_bundles / "squares"
    save_answers(bundle / "squares.ipynb", SQUARES_ANSWERS | {"total": "def total(count): return 14"})
    process = subprocess.run([sys.executable, "-m", "pytest"], cwd=bundle, capture_output=True, text=True)
    assert "1 failed, 1 passed, 2 skipped" in process.stdout
    assert "test_notebook[reuse]" in process.stdout


def test_commands_for_functions_say_that_they_do_not_apply(imported_bundles):
    bundle = imported_bundles / "squares"
    assert "have no numbered cases" in run_grader("run", "squares", cwd=bundle).stderr
    assert "has no experiments" in run_grader("experiment", cwd=bundle).stderr
    assert run_grader("hint", "mixed", cwd=bundle).stdout == "mixed has no hints.\n"


def test_submit_packs_the_work_and_the_files_that_it_reads(imported_bundles):
    bundle = imported_bundles / "squares"
    for name in ("mine.csv", "unused.csv"):
        (bundle / name).write_text("1234567")
    save_answers(bundle / "squares.ipynb", {"scaled": "scaled = 3 * int(open('mine.csv').read())"})
    output = run_grader("submit", cwd=bundle).stdout
    assert re.search("The written question “.+” has no answer", output)
    assert "  - visible:" in output
    with zipfile.ZipFile(bundle / "squares-submission.zip") as archive:
        assert archive.namelist() == ["mine.csv", "squares.ipynb", "submission.json"]
    save_answers(bundle / "squares.ipynb", SQUARES_ANSWERS)
    output = run_grader("submit", cwd=bundle).stdout
    assert "Nothing is missing." in output
    assert "4 of 10 points, and 6 more unconfirmed" in output


def test_an_nbgrader_notebook_checks_unsaved_answers(imported_bundles):
    bundle = imported_bundles / "squares"
    notebook = fill_cells(bundle / "squares.ipynb", SQUARES_ANSWERS)
    sources = {
        "live": "del original\ngrader.check('reuse')",
        "state": "print('original' in globals(), squares(2))",
        "wrong": SQUARES_SOURCE.replace("number * number", "number / 0"),
        "failure": "grader.check('visible')",
    }
    notebook.cells += [new_code_cell(source, id=cell_id) for cell_id, source in sources.items()]
    outputs = execute_cells(notebook, bundle)
    assert [outputs[cell_id] for cell_id in ("imports", "visible", "mixed", "reuse")] == [""] * 4
    assert "4 of 10 points, and 6 more unconfirmed" in outputs["grader-selftest-check"]
    assert outputs["grader-selftest-submit"].startswith("WARNING: only what is saved is packed")
    assert "3 of 3 points" in outputs["live"]
    assert outputs["state"] == "False [1, 4]\n"
    assert "ZeroDivisionError" in outputs["failure"]
    assert "number / 0" in outputs["failure"]


def test_otters_cells_work_without_otter(imported_bundles):
    bundle = imported_bundles / "values"
    save_answers(bundle / "values.ipynb", {"answer-q1": "value = 42", "answer-q2": "value += 8"})
    notebook = nbformat.read(bundle / "values.ipynb", 4)
    notebook.cells.append(new_code_cell("grader.check('q1')", id="again"))
    outputs = execute_cells(notebook, bundle)
    by_source = {cell.source.split("\n")[-1]: outputs.get(cell.id) for cell in notebook.cells}
    assert "2 of 2 points" in by_source['grader.check("q1")']
    assert "1 of 2 points, and 1 more unconfirmed" in by_source['grader.check("q2")']
    assert "3 of 4 points, and 1 more unconfirmed" in by_source["grader.check_all()"]
    assert "Nothing is missing." in outputs["otter-export"]
    assert "WARNING" not in outputs["otter-export"]
    assert "2 of 2 points" in outputs["again"]  # though `value` has changed since
    assert (bundle / "runs.txt").read_text() == "x"


def test_one_question_is_checked_without_running_a_cell_again(imported_bundles):
    bundle = imported_bundles / "values"
    # A child process would compute 42.
    answer = "value = 41 if type(get_ipython()).__name__ == 'ZMQInteractiveShell' else 42"
    notebook = fill_cells(bundle / "values.ipynb", {"answer-q1": answer})
    notebook.cells = [cell for cell in notebook.cells if not re.search("check_all|export", cell.source)]
    outputs = execute_cells(notebook, bundle)
    first, second = (outputs[cell.id] for cell in notebook.cells if cell.source.startswith("grader.check("))
    assert "0 of 2 points" in first
    assert "41" in first
    assert "Not started" in second


def test_an_answer_that_is_saved_but_has_not_run_is_checked(imported_bundles):
    bundle = imported_bundles / "values"
    notebook = fill_cells(bundle / "values.ipynb", {"answer-q1": "value = 42"})
    # JupyterLab sends the cell's id, which nbclient does not.
    save_edit = """
        import pathlib
        from grader.student import notebook_state
        history = get_ipython().history_manager.input_hist_raw
        notebook_state._cell_ids[history.index("value = 42")] = "answer-q1"
        path = pathlib.Path("values.ipynb")
        path.write_text(path.read_text().replace("value = ...", "value = 41", 1));
    """
    cell_count = [cell.id for cell in notebook.cells].index("answer-q1") + 1
    notebook.cells[cell_count:] = [
        new_code_cell("grader.check('q1')", id="before"),
        new_code_cell(dedent(save_edit)),
        new_code_cell("grader.check('q1')", id="after"),
        new_code_cell("grader.check('q3')", id="unknown"),
    ]
    outputs = execute_cells(notebook, bundle)
    assert "2 of 2 points" in outputs["before"]
    assert "0 of 2 points" in outputs["after"]
    assert outputs["unknown"] == "GraderError"


# The file was saved at time 1000.
STUB = "raise NotImplementedError"


@pytest.mark.parametrize(
    ("history", "expected_sources"),
    [
        ([("x = 2", "first", 1001)], ["x = 2", STUB]),
        ([("x = 2", "first", 999), ("del x", "deleted", 999)], ["x = 1", STUB]),
        ([("x = 1", "first", 999), ("y = 3", "new", 1001)], ["x = 1", "y = 3", STUB]),
        ([("y = 3", None, 1001), ("x = 4", None, 1002)], ["x = 4", "y = 3"]),
        ([("x = 1", None, 1001), ("x += 1", None, 1002)], ["x = 1", "x += 1", STUB]),
        ([("y = 3", "vscode:2", 1001), ("z = 4", "vscode:2", 1002)], ["x = 1", "z = 4"]),
        ([("# Done\ngrader.check('q1')", "new", 1001)], ["x = 1", STUB]),
    ],
)
def test_what_ran_after_the_last_save_is_applied(history, expected_sources):
    content = make_notebook(make_cell("x = 1", id="first"), make_cell(STUB, id="second")).encode()
    files = FileTree({"hw.ipynb": LazyFile(len(content), lambda: content, "1970-01-01T00:16:40+00:00")})
    cells = [
        ReleasedCell("first", "code", "given", "x = 1"),
        ReleasedCell("second", "code", "answer", STUB, defined_names=["y"]),
    ]
    entries = [ExecutedCell(*entry) for entry in history]
    notebook = reconstruct_notebook(files, entries, ReleasedNotebook("hw.ipynb", "otter", cells))
    assert [cell.source for cell in notebook.cells] == expected_sources
