"""A global that given code assigns first, that is assigned again later, or that is graded several times."""

import json

import pytest

import grader
from grader.errors import BuildError
from grader.student.notebook_state import ExecutedCell, reconstruct_notebook
from grader.submissions.reader import make_file_tree
from tests.support.common import make_cell, make_notebook
from tests.support.scratch_courses import grade_sources
from tests.support.variable_course import SETUP, write_variable_course


def mark_solution(*regions):
    return "".join(f"# BEGIN SOLUTION\n{code}\n# END SOLUTION\n" for code in regions)


def declare_variables(*declarations):
    """Return the declaration of each "ID" or "ID:NAME" of `declarations`."""
    return "".join(
        f'{id} = variable("{id}", work, points=1, hint="h", name="{name or id}")\n'
        for id, _, name in (item.partition(":") for item in declarations)
    )


ANSWERS = {
    "shifted": "heights = heights - 100",
    "total": "total = heights.sum()",
    "doubled": "heights = heights * 2",
    "first": "result = 2",
    "second": "result = 3",
    "third": "result = 5",
    "values": "values = values + [2]",
    "count": "count = len(values)\nvalues = values + [3]",
}
GIVEN = f"{SETUP}values = [1]\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    check = declare_variables(
        *("shifted:heights", "total", "doubled:heights", "first:result", "second:result", "third:result"),
        *("values", "count"),
    )
    check += '@doubled.mistake("You add.")\ndef _():\n    return work.heights / 2 + 2\n'
    solution = GIVEN + mark_solution(*ANSWERS.values())
    return write_variable_course(tmp_path_factory.mktemp("stages"), solution, check)


@pytest.fixture(scope="module")
def assignment(course):
    return grader.build(course, jobs=1)[0]


def list_failures(assignment, launcher, sources):
    results = grade_sources(assignment, launcher, sources)
    return [name for name, result in results.items() if result.status != "passed"]


@pytest.mark.parametrize(
    ("changes", "expected_failures"),
    [
        ({}, []),
        ({"shifted": "heights = heights - 99\nheights -= 1", "doubled": "heights[:] *= 2"}, []),
        ({"shifted": f"{SETUP}heights = heights - 100", "values": "values.append(2)"}, []),
        ({"first": "result = 0\nfor _ in 'ab':\n    result += 1", "second": "result = 1\nresult += 2"}, []),
        ({"count": "count = 2"}, []),
        ({"values": "values = [7]\nvalues = [1, 2]"}, []),
        (
            {
                "values": "values = []\ncount = 0\nfor n in (1, 2):\n    values.append(n)\n    count += 1",
                "count": "",
            },
            [],
        ),
        ({"first": "result = ..."}, ["first"]),
        ({"second": "result = ..."}, ["second"]),
        ({"third": ""}, ["third"]),
        ({"shifted": "heights = heights - 1"}, ["shifted"]),
        ({"doubled": ""}, ["doubled"]),
        ({"values": "", "count": "count = 2"}, ["values"]),
        (
            {"first": "result = 3", "second": "result = 5", "third": "result = 2"},
            ["first", "second", "third"],
        ),
    ],
)
def test_a_script_and_a_notebook_get_the_same_score(assignment, launcher, changes, expected_failures):
    cells = [GIVEN, *(ANSWERS | changes).values()]
    assert list_failures(assignment, launcher, "\n".join(cells)) == expected_failures
    assert list_failures(assignment, launcher, {"hw.ipynb": make_notebook(*cells)}) == expected_failures


def test_a_given_line_with_another_path_is_not_the_answer(assignment, launcher):
    notebook = make_notebook(GIVEN.replace("data/", ""), *ANSWERS.values())
    assert list_failures(assignment, launcher, {"hw.ipynb": notebook}) == []


def test_given_lines_alone_are_not_started(assignment, launcher):
    for sources in (GIVEN, assignment.starter_files["work.py"].decode()):
        results = grade_sources(assignment, launcher, sources)
        assert {result.status for result in results.values()} == {"missing"}
        assert results["shifted"].feedback.startswith("Not started")


def test_each_stage_has_one_value(assignment, launcher):
    script = "".join(f"result = {value}\n" for value in (1, 7, 9, 2, 3, 5, 11))
    failures = list_failures(assignment, launcher, script)
    assert {"first", "second", "third"} <= set(failures)


def test_the_labels_of_the_starter_separate_the_answers(assignment, launcher):
    starter = assignment.starter_files["work.py"].decode()
    assert starter.startswith("import numpy as np\n")
    assert starter.index("heights = np.loadtxt") < starter.index("# Answer: shifted\nheights = ...")
    script = starter.replace("first\nresult = ...", "first\nresult = 7\nresult = 2")
    script = script.replace("third\nresult = ...", "third\nresult = 7\nresult = 5")
    assert not {"first", "third"} & set(list_failures(assignment, launcher, script))


def test_the_released_notebook_is_graded_by_its_cells(course, assignment, launcher, tmp_path):
    grader.release(course, "hw", tmp_path, jobs=1)
    cells = []
    for cell in json.loads(next(tmp_path.rglob("hw.ipynb")).read_text())["cells"]:
        if (name := cell["id"].removeprefix("answer-")) in ANSWERS:
            cells += [make_cell("result = 0"), make_cell(ANSWERS[name], id=cell["id"])]
        else:
            cells.append(cell)
    assert list_failures(assignment, launcher, {"hw.ipynb": make_notebook(*cells)}) == []


def test_an_unsaved_edit_replaces_the_cell_of_its_stage(assignment, launcher):
    saved_answers = ANSWERS | {"doubled": "heights = heights * 3", "second": "result = ..."}
    content = make_notebook(GIVEN, *saved_answers.values())
    history = [ExecutedCell(text) for text in (GIVEN, *ANSWERS.values())]
    _, notebook = reconstruct_notebook(
        make_file_tree({"hw.ipynb": content.encode()}), history, assignment.public
    )
    assert [cell["source"] for cell in json.loads(notebook)["cells"]] == [GIVEN.strip(), *ANSWERS.values()]


def test_a_scenario_sees_its_own_stage(tmp_path, launcher):
    check = declare_variables("first:x", "second:x") + (
        "@first.scenario\ndef measure(code):\n    return len(code.x)\n"
        "@first.cases\ndef _(rng):\n    yield case('length', scenario=measure)\n"
    )
    course = write_variable_course(tmp_path, mark_solution("x = [1]", "x = [1, 2]"), check)
    assignment = grader.build(course, jobs=1)[0]
    assert list_failures(assignment, launcher, "x = [7]\nx = [1, 2]") == []
    assert list_failures(assignment, launcher, "x = [7, 8]\nx = [1, 2]") == ["first"]


def test_a_known_mistake_belongs_to_its_stage(assignment, launcher):
    script = GIVEN + "\n".join((ANSWERS | {"doubled": "heights = heights + 2"}).values())
    assert grade_sources(assignment, launcher, script)["doubled"].feedback == "You add."


@pytest.mark.parametrize(
    ("given", "regions"),
    [
        ("", ["x = [2, 1]", "y = x[0]", "import heapq\nheapq.heapify(x)"]),
        ("import heapq\nx = [2, 1]\n", ["heapq.heapify(x)", "y = x[0]"]),
        ("x = [1]\nsize = len(x)\n", ["x.append(size)", "y = 2"]),
    ],
)
def test_a_mutation_counts_only_inside_the_answer(tmp_path, launcher, given, regions):
    course = write_variable_course(tmp_path, given + mark_solution(*regions), declare_variables("x", "y"))
    assignment = grader.build(course, jobs=1)[0]
    assert list_failures(assignment, launcher, given + "\n".join(regions)) == []
    assert list_failures(assignment, launcher, {"hw.ipynb": make_notebook(given, *regions)}) == []


@pytest.mark.parametrize(
    ("solution", "declarations", "message"),
    [
        (mark_solution("x = 1", "x = x + 1\ny = x"), ["x", "y"], "would not show where the answer to x ends"),
        ("x = 1\ny = x\nx = x + 1", ["x", "y"], "ambiguous which value is graded"),
        ("x = 1\nx = 2", ["a:x", "b:x"], "2 variables grade `x`, but 0 of its solution regions"),
        (
            "import heapq\n" + mark_solution("x = [2, 1]", "z = x\ny = z.pop()"),
            ["x", "y"],
            "mutates `x`, so a student's script",
        ),
    ],
)
def test_build_refuses_an_ambiguous_answer(tmp_path, solution, declarations, message):
    with pytest.raises(BuildError, match=message):
        grader.build(write_variable_course(tmp_path, solution, declare_variables(*declarations)), jobs=1)
