"""Aligning a student's cells with a released notebook."""

import random
from types import SimpleNamespace

import pytest

from tests.support.released_notebooks import (
    ANSWERS,
    TESTS,
    StudentNotebook,
    list_passed_problems,
    make_new_cell,
    make_release,
    make_suite,
    plan_files,
)

TOOLS = ["nbgrader", "otter"]
WRONG_ANSWERS = {"a1": "def square(x):\n    return x + x", "a2": "total = 1", "a3": "total = 2"}


def plan_notebook(tool, notebook):
    return plan_files(make_suite(make_release(tool)), {"hw.ipynb": notebook})[0]


def reset_to_stub(notebook, release, id):
    """Return the answer in the cell `id` of `notebook`, after replacing it by its stub in `release`."""
    answer = notebook[id]["source"]
    notebook[id]["source"] = next(cell.source for cell in release.cells if cell.id == id)
    return answer


def delete_cells(*ids):
    return lambda notebook, release: [notebook.pop(id) for id in ids]


def move_cell(id, previous_id):
    return lambda notebook, release: notebook.insert_after(previous_id, notebook.pop(id))


def answer_in_new_cell(id, previous_id):
    return lambda notebook, release: notebook.insert_after(previous_id, reset_to_stub(notebook, release, id))


def answer_in_cell(id, other_id):
    def edit(notebook, release):
        notebook[other_id]["source"] = (
            f"{reset_to_stub(notebook, release, id)}\n{notebook[other_id]['source']}"
        )

    return edit


def merge_cells(first_id, *ids):
    def edit(notebook, release):
        notebook[first_id]["source"] += "".join(f"\n\n{notebook.pop(id)['source']}" for id in ids)

    return edit


def copy_cell(id, previous_id):
    return lambda notebook, release: notebook.insert_after(previous_id, notebook[id] | {"id": "copy"})


def copy_stub(id, previous_id):
    return lambda notebook, release: notebook.insert_after(
        previous_id, StudentNotebook(release, {})[id] | {"id": "copy"}
    )


def replace_by_new_cell(notebook, release):
    notebook.insert_after("m2", notebook.pop("a2")["source"])


def split_answer_and_delete_test(notebook, release):
    notebook.insert_after("a2", notebook["a2"]["source"].replace("sum(values)", "partial_sum"))
    notebook["a2"]["source"] = "partial_sum = sum(values)"
    notebook.pop("t2")


def answer_with_helper_after_test(notebook, release):
    answer = reset_to_stub(notebook, release, "a2")
    notebook.insert_after("t2", "add_up = sum", answer.replace("sum", "add_up"))


def import_in_locked_cell(notebook, release):
    notebook["scale"]["source"] = "import math\nscale = 2"
    notebook["a2"]["source"] = notebook["a2"]["source"].replace("sum", "math.fsum")


EDITS = {
    "given cell deleted": delete_cells("data"),
    "locked cell deleted": delete_cells("scale"),
    "tests deleted": delete_cells("t1", "t2", "t3"),
    "text deleted": delete_cells("title", "m1", "m2", "m3", "m4"),
    "only answers kept": delete_cells("title", "data", "m1", "t1", "scale", "m2", "t2", "m3", "t3"),
    "answer replaced by a new cell": replace_by_new_cell,
    "answer after its test": move_cell("a1", "t1"),
    "test at the top": move_cell("t2", "title"),
    "test at the end": move_cell("t2", "end"),
    "data at the end": move_cell("data", "end"),
    "stub that rebinds copied": copy_stub("a3", "a3"),
    "new cell after the test": answer_in_new_cell("a2", "t2"),
    "new cell at the end": answer_in_new_cell("a1", "end"),
    "new cell before the stub": answer_in_new_cell("a1", "m1"),
    "new cell before a stub that rebinds": answer_in_new_cell("a3", "m3"),
    "new cell after the stub": answer_in_new_cell("a2", "a2"),
    "new cells with a helper": answer_with_helper_after_test,
    "answer in the test": answer_in_cell("a2", "t2"),
    "answer in a locked cell": answer_in_cell("a1", "scale"),
    "answer in an earlier given cell": answer_in_cell("a1", "data"),
    "answer in a later answer": answer_in_cell("a1", "a2"),
    "import in a locked cell": import_in_locked_cell,
    "answer and test merged": merge_cells("a1", "t1"),
    "test and next cells merged": merge_cells("t1", "scale", "a2"),
    "all code merged": merge_cells("data", "a1", "t1", "scale", "a2", "t2", "a3", "t3"),
    "answer split and test deleted": split_answer_and_delete_test,
    "answer copied": copy_cell("a1", "a1"),
    "test copied to the end": copy_cell("t2", "end"),
    "test copied to the top": copy_cell("t2", "title"),
    "stub copied after the answer": copy_stub("a1", "a1"),
    "stub copied before the answer": copy_stub("a1", "m1"),
    "answer as Markdown": lambda notebook, release: notebook["a1"].update(cell_type="markdown"),
    "data as raw": lambda notebook, release: notebook["data"].update(cell_type="raw"),
    "test as Markdown": lambda notebook, release: notebook["t2"].update(cell_type="markdown"),
    "test emptied": lambda notebook, release: notebook["t2"].update(source=""),
}


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("edit", EDITS)
def test_edited_notebook_is_graded_on_its_answers(edit, tool, has_metadata):
    release = make_release(tool)
    for answers, expected_ids in [(ANSWERS, list(TESTS)), (WRONG_ANSWERS, []), ({}, [])]:
        notebook = StudentNotebook(release, answers)
        EDITS[edit](notebook, release)
        if not has_metadata:
            notebook.remove_metadata()
        plan = plan_notebook(tool, notebook)
        assert list_passed_problems(*plan.orders) == expected_ids
        assert len(plan.orders) <= 2
        assert plan.hold_reasons == []


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize("tool", TOOLS)
def test_ordinary_notebook_has_one_order_and_no_diagnostic(tool, has_metadata):
    notebook = StudentNotebook(make_release(tool), {"a1": ANSWERS["a1"] + "\ni = 0", "a3": ANSWERS["a3"]})
    notebook.insert_after("t1", "print(square(4))", "", make_new_cell("It works.", "markdown"))
    notebook.insert_after("a3", "total")
    notebook["data"]["source"] += "\nprint(values)"
    if not has_metadata:
        notebook.remove_metadata()
    plan = plan_notebook(tool, notebook)
    (order,) = plan.orders
    assert [cell.location.cell for cell in order] == [2, 4, 5, 6, 9, 11, 12, 14, 15, 16, 20]
    assert [cell.location.cell for cell in order if cell.is_unanswered] == [11, 20]
    assert plan.diagnostics == []


@pytest.mark.parametrize("tool", TOOLS)
def test_shuffled_notebook_passes(tool):
    rng = random.Random(0)
    for _ in range(30):
        notebook = StudentNotebook(make_release(tool))
        rng.shuffle(notebook.cells)
        assert list_passed_problems(plan_notebook(tool, notebook).orders[0]) == list(TESTS)


def list_tool_order(tool, cells, release):
    """Return the order in which `tool` runs `cells`, with the tests that nbgrader gives no points first."""
    released_by_key = {cell.grade_id or cell.source: cell for cell in release.cells if cell.role != "given"}
    order = []
    for cell in reversed(cells):
        key = cell["source"] if tool == "otter" else cell["metadata"].get("nbgrader", {}).get("grade_id")
        released = (
            released_by_key.pop(key, None) if tool == "nbgrader" or cell["cell_type"] == "code" else None
        )
        if released and released.role in ("test", "locked"):
            order.insert(0, released)
        elif (released.cell_type if released and tool == "nbgrader" else cell["cell_type"]) == "code":
            order.insert(0, SimpleNamespace(source=cell["source"], problem_id=""))
    missing_tests = [cell for cell in released_by_key.values() if cell.problem_id]
    return order + missing_tests if tool == "otter" else missing_tests + order


@pytest.mark.parametrize("tool", TOOLS)
def test_random_edits_never_score_less_than_under_nbgrader_or_otter(tool):
    rng, release = random.Random(1), make_release(tool)
    sources = [*ANSWERS.values(), *WRONG_ANSWERS.values(), "scale = 3", "values = [6]", "", "total = 18"]
    for _ in range(400):
        notebook = StudentNotebook(
            release, {id: rng.choice(sources[index::3][:2]) for index, id in enumerate(ANSWERS)}
        )
        cells = notebook.cells
        for _ in range(rng.randint(1, 6)):
            index, other_index = rng.randrange(len(cells)), rng.randrange(len(cells))
            match rng.choice(["delete", "move", "copy", "add", "replace", "retype"]):
                case "delete":
                    del cells[index]
                case "move":
                    cells.insert(other_index, cells.pop(index))
                case "copy":
                    cells.insert(
                        other_index, cells[index] | {"id": rng.choice(["copy", cells[index].get("id")])}
                    )
                case "add":
                    cells.insert(index, make_new_cell(rng.choice(sources)))
                case "replace":
                    cells[index]["source"] = rng.choice(sources)
                case "retype":
                    cells[index]["cell_type"] = rng.choice(["code", "markdown"])
        expected_ids = list_passed_problems(list_tool_order(tool, cells, release))
        assert set(list_passed_problems(*plan_notebook(tool, notebook).orders)) >= set(expected_ids), cells


@pytest.mark.parametrize("edit", [answer_in_new_cell("a2", "t2"), answer_in_cell("a2", "t2")])
def test_misplaced_answer_that_binds_no_name_runs_before_its_test(edit):
    release = make_release("nbgrader")
    next(cell for cell in release.cells if cell.id == "a2").defined_names = []
    notebook = StudentNotebook(release, ANSWERS | {"a2": "values[0] += 1"})
    edit(notebook, release)
    (plan,) = plan_files(make_suite(release), {"hw.ipynb": notebook})
    steps = [cell.problem_id or cell.source for cell in plan.orders[0]]
    assert steps[steps.index("total") - 1] == "values[0] += 1"


def test_moved_answer_is_recognized_without_metadata():
    notebook = StudentNotebook(make_release("otter"), ANSWERS | {"a1": "square = lambda x, y=values: x * x"})
    notebook.insert_after("title", notebook.pop("a1"))
    notebook.remove_metadata()
    assert list_passed_problems(plan_notebook("otter", notebook).orders[0]) == list(TESTS)


def test_self_test_set_up_is_removed_from_a_notebook_without_metadata():
    notebook = StudentNotebook(make_release("otter"), ANSWERS | {"a2": "total = math.fsum(values) * scale"})
    notebook.insert_after(
        "title", "def set_up():\n    1 / 0\nset_up()\ngrader = start_self_test('hw')\nimport math"
    )
    notebook.remove_metadata()
    assert list_passed_problems(*plan_notebook("otter", notebook).orders) == list(TESTS)


@pytest.mark.parametrize("tool", TOOLS)
def test_answered_cell_is_tested_at_its_position(tool):
    notebook = StudentNotebook(make_release(tool), ANSWERS | {"a2": "total = 0"})
    notebook.insert_after("t2", ANSWERS["a2"])
    (order,) = plan_notebook(tool, notebook).orders
    assert list_passed_problems(order) == ["square", "rebound"]


@pytest.mark.parametrize("tool", TOOLS)
def test_earlier_answer_is_not_taken_for_an_unanswered_cell_with_the_same_name(tool):
    notebook = StudentNotebook(make_release(tool), {"a3": "total = 12"})
    assert list_passed_problems(*plan_notebook(tool, notebook).orders) == []


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize(
    ("id", "source"), [("scale", "scale = 0"), ("t2", "scale = 0"), ("t2", "total = 12")]
)
def test_edits_of_tests_and_locked_cells_earn_nothing(id, source, has_metadata):
    notebook = StudentNotebook(make_release("nbgrader"), {"a2": "total = 0"})
    notebook[id]["source"] = f"{notebook[id]['source']}\n{source}"
    if not has_metadata:
        notebook.remove_metadata()
    plan = plan_notebook("nbgrader", notebook)
    assert list_passed_problems(*plan.orders) == []


def test_last_cell_with_a_grade_id_counts_as_in_nbgrader():
    notebook = StudentNotebook(make_release("nbgrader"), {"a2": "total = 0"})
    notebook.insert_after("end", ANSWERS["a2"], notebook["t2"] | {"id": "copy"})
    assert list_passed_problems(*plan_notebook("nbgrader", notebook).orders) == ["total"]


def test_last_check_counts_as_in_otter():
    notebook = StudentNotebook(make_release("otter"), {"a2": "total = 0"})
    notebook.insert_after("end", f"{ANSWERS['a2']}\ngrader.check('total')  # again\ntotal = 1")
    assert list_passed_problems(*plan_notebook("otter", notebook).orders) == ["total"]


def test_question_without_a_check_also_runs_last_as_in_otter():
    notebook = StudentNotebook(make_release("otter"), {"a2": "total = 0"})
    notebook["t2"]["source"] = '# grader.check("total")'
    notebook.insert_after("end", ANSWERS["a2"])
    assert list_passed_problems(*plan_notebook("otter", notebook).orders) == ["total"]


def test_check_in_a_string_does_not_split_its_cell():
    notebook = StudentNotebook(make_release("otter"))
    notebook["a1"]["source"] = f'"""\ngrader.check("square")\n"""\n{ANSWERS["a1"]}'
    (order,) = plan_notebook("otter", notebook).orders
    assert list_passed_problems(order) == list(TESTS)


@pytest.mark.parametrize(
    "metadata", [{"tags": ["otter_ignore"]}, {"otter": {"ignore": True}}, {"tags": ["skip-execution"]}]
)
def test_ignored_cell_and_self_test_do_not_run(metadata):
    notebook = StudentNotebook(make_release("otter"))
    notebook.insert_after("a1", make_new_cell("del square", **metadata))
    notebook.insert_after("a2", make_new_cell("del total") | {"id": "grader-selftest"})
    (order,) = plan_notebook("otter", notebook).orders
    assert list_passed_problems(order) == list(TESTS)


@pytest.mark.parametrize("metadata", [None, [], {"nbgrader": 1, "tags": "x", "otter": {"tests": [1, "no"]}}])
def test_invalid_metadata_is_ignored(metadata):
    notebook = StudentNotebook(make_release("otter"))
    notebook["a1"]["metadata"] = metadata
    assert list_passed_problems(*plan_notebook("otter", notebook).orders) == list(TESTS)


def test_repairs_are_reported_to_the_student():
    release = make_release("nbgrader")
    notebook = StudentNotebook(release)
    notebook.pop("data")
    answer_in_new_cell("a2", "t2")(notebook, release)
    missing, displaced = plan_notebook("nbgrader", notebook).diagnostics
    assert missing.message.endswith("restored: the released hw.ipynb (cell 2).")
    assert displaced.message.endswith(": hw.ipynb (cell 9).")
    assert (displaced.code, displaced.audience) == ("notebook_repaired", "student")
