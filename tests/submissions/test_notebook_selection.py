"""Finding the student's version of a released notebook, and the files that go with it."""

import pytest

from grader.models.notebooks import ReleasedCell, ReleasedNotebook
from grader.submissions.alignment import matching
from grader.submissions.alignment.planning import plan_notebooks
from grader.submissions.alignment.selection import MAX_CELLS
from grader.submissions.files import collect_files
from grader.submissions.reader import parse_submission_files
from tests.support.common import make_zip
from tests.support.released_notebooks import (
    ANSWERS,
    STUB,
    TESTS,
    StudentNotebook,
    list_passed_problems,
    make_new_cell,
    make_release,
    make_suite,
    plan_files,
)

RELEASE = make_release("nbgrader")
SUITE = make_suite(RELEASE)
SOLVED, UNCHANGED = StudentNotebook(RELEASE).encode(), StudentNotebook(RELEASE, {}).encode()


def make_long_release(question_count, path="other.ipynb"):
    cells = []
    for number in range(question_count):
        cells += [
            ReleasedCell(f"x{number}", "code", "answer", STUB, defined_names=[f"value_{number}"]),
            ReleasedCell(f"y{number}", "code", "test", f"assert value_{number}", problem_id=f"q{number}"),
        ]
    return ReleasedNotebook(path, "nbgrader", cells)


OTHER_RELEASE = make_long_release(3)
OTHER_NOTEBOOK = StudentNotebook(OTHER_RELEASE, {f"x{number}": f"value_{number} = 1" for number in range(3)})


@pytest.mark.parametrize(
    "files",
    [
        {"hw (1).ipynb": SOLVED},
        {"Untitled.ipynb": SOLVED},
        {"week 1/hw.ipynb.txt": SOLVED},
        {"hw.ipynb": UNCHANGED, "hw-Copy1.ipynb": SOLVED},
        {"hw.ipynb": SOLVED, "hw (2).ipynb": SOLVED, "scratch.ipynb": OTHER_NOTEBOOK},
        {"hw.ipynb": OTHER_NOTEBOOK, "old/hw.ipynb": SOLVED},
    ],
)
def test_answered_version_is_found(files):
    (plan,) = plan_files(SUITE, files)
    assert [list_passed_problems(order) for order in plan.orders] == [list(TESTS)]
    assert (plan.diagnostics, plan.hold_reasons) == ([], [])


def test_version_with_the_released_name_still_counts_beside_one_with_more_answers():
    files = {
        "hw.ipynb": StudentNotebook(RELEASE, {"a1": ANSWERS["a1"]}),
        "copy.ipynb": StudentNotebook(RELEASE, {"a1": "square = abs", "a2": ANSWERS["a2"]}),
    }
    (plan,) = plan_files(SUITE, files)
    assert [list_passed_problems(order) for order in plan.orders] == [["total"], ["square"]]
    assert [diagnostic.code for diagnostic in plan.diagnostics] == ["duplicate_notebooks"]


def test_notebooks_with_swapped_names_go_to_their_releases():
    plans = plan_files(
        make_suite(RELEASE, OTHER_RELEASE), {"hw.ipynb": OTHER_NOTEBOOK, "other.ipynb": SOLVED}
    )
    assert [{cell.location.file for cell in plan.orders[0]} for plan in plans] == [
        {"other.ipynb"},
        {"hw.ipynb"},
    ]


def test_another_assignments_notebook_is_not_graded():
    (plan,) = plan_files(SUITE, {"other.ipynb": OTHER_NOTEBOOK})
    assert (plan.orders, plan.hold_reasons) == ([], [])
    assert [diagnostic.code for diagnostic in plan.diagnostics] == ["other_assignment"]


@pytest.mark.parametrize("tool", ["nbgrader", "otter"])
@pytest.mark.parametrize("marker", ["# In[1]:\n\n\n", "# %%\n", ""])
def test_exported_script_is_graded(tool, marker):
    release = make_release(tool)
    script = "\n\n\n".join(
        f"{marker}{cell['source']}" if cell["cell_type"] == "code" else f"# {cell['source']}"
        for cell in StudentNotebook(release, ANSWERS | {"a1": "def square(x):\n    return 100"}).cells
    )
    (plan,) = plan_files(make_suite(release), {"hw.py": script})
    assert list_passed_problems(plan.orders[0]) == ["total", "rebound"]


def test_otter_zip_gives_the_notebook_and_the_students_own_files(tmp_path):
    suite = make_suite(make_release("otter"), provided={"data.csv": b"staff", "tools.py": b"x = 1"})
    contents = {
        "hw.ipynb": StudentNotebook(suite.notebooks[0]).encode(),
        ".ipynb_checkpoints/hw-checkpoint.ipynb": UNCHANGED,
        ".OTTER_LOG": b"\x80\x04",
        "data.csv": b"edited",
        "tools.py": b"x = 2",
        "helpers/mine.py": b"y = 1",
    }
    (tmp_path / "hw.zip").write_bytes(make_zip({f"lab/{path}": item for path, item in contents.items()}))
    submission = parse_submission_files(collect_files([tmp_path / "hw.zip"]), suite.provided_files)
    (plan,) = plan_notebooks(submission, suite)
    assert list_passed_problems(*plan.orders) == list(TESTS)
    assert plan.files == {"helpers/mine.py": b"y = 1"}


def test_truncated_notebook_is_graded_in_part_and_held():
    (plan,) = plan_files(SUITE, {"hw.ipynb": SOLVED[: SOLVED.index(b"total = square")]})
    assert list_passed_problems(*plan.orders) == ["square", "total"]
    assert "cut short" in plan.hold_reasons[0]


def test_unreadable_file_holds_only_a_submission_without_answers():
    assert plan_files(SUITE, {"hw.ipynb": UNCHANGED, "final.ipynb": b'{"cells": 1'})[0].hold_reasons
    assert not plan_files(SUITE, {"hw.ipynb": SOLVED, "final.ipynb": b'{"cells": 1'})[0].hold_reasons


def test_merge_conflict_in_code_is_held():
    source = f"<<<<<<< HEAD\ntotal = 1\n=======\n{ANSWERS['a2']}\n>>>>>>> main"
    (plan,) = plan_files(SUITE, {"hw.ipynb": StudentNotebook(RELEASE, ANSWERS | {"a2": source})})
    assert list_passed_problems(*plan.orders) == ["square", "rebound"]
    assert "merge conflict" in plan.hold_reasons[0]


def test_notebook_beyond_the_cell_limit_is_held():
    notebook = StudentNotebook(RELEASE)
    notebook.cells += [make_new_cell("", tags=[])] * MAX_CELLS
    (plan,) = plan_files(SUITE, {"hw.ipynb": notebook})
    assert plan.orders == []
    assert "20,000 cells" in plan.hold_reasons[0]


def test_comparisons_grow_linearly_without_any_anchor(monkeypatch):
    comparisons = []
    monkeypatch.setattr(matching, "compute_similarity", lambda *words: comparisons.append(1) or 0.0)
    notebook = StudentNotebook(RELEASE)
    notebook.cells = [make_new_cell(f"value_{number} = 1") for number in range(500)]
    (plan,) = plan_files(make_suite(make_long_release(500)), {"other.ipynb": notebook})
    assert [cell.source for cell in plan.orders[0][::2]] == [cell["source"] for cell in notebook.cells]
    assert len(comparisons) < 50 * len(notebook.cells)
