"""Released notebooks for alignment tests, students' versions of them, and a runner for their plans."""

import json
from contextlib import suppress
from types import SimpleNamespace

from grader.models.notebooks import NotebookTest, ReleasedCell, ReleasedNotebook
from grader.models.suite import Suite
from grader.submissions.alignment.planning import plan_notebooks
from grader.submissions.reader import make_file_tree, parse_submission_files

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
TESTS = {
    "square": "assert square(3) == 9",
    "total": "assert total == 6 * scale",
    "rebound": "assert total == 100",
}
ANSWERS = {
    "a1": "def square(x):\n    return x * x",
    "a2": "total = sum(values) * scale",
    "a3": "total = square(10)",
}


def make_release(tool, path="hw.ipynb"):
    """Return a notebook with three tested answers, of which two bind `total`, and two written questions."""
    is_otter = tool == "otter"

    def make_cell(id, role, source, cell_type="code", **fields):
        grade_id = "" if is_otter or role == "given" else f"grade-{id}"
        role = "given" if is_otter and role == "locked" else role
        return ReleasedCell(id, cell_type, role, source, grade_id, **fields)

    def make_test(id, problem_id):
        source = f'grader.check("{problem_id}")' if is_otter else TESTS[problem_id]
        return make_cell(id, "test", source, problem_id=problem_id)

    total_stub = "total = ..." if is_otter else STUB
    placeholder = "_Type your answer here, replacing this text._" if is_otter else "YOUR ANSWER HERE"
    cells = [
        make_cell("title", "given", "# Sums and squares", "markdown"),
        make_cell("data", "given", "values = [1, 2, 3]", defined_names=["values"]),
        make_cell("m1", "given", "Write a function that squares a number.", "markdown"),
        make_cell(
            "a1", "answer", "def square(x):\n    raise NotImplementedError()", defined_names=["square"]
        ),
        make_test("t1", "square"),
        make_cell("scale", "locked", "scale = 2", defined_names=["scale"]),
        make_cell("m2", "given", "Compute the scaled sum.", "markdown"),
        make_cell("a2", "answer", total_stub, defined_names=["total", "i"]),
        make_test("t2", "total"),
        make_cell("m3", "given", "Now let it be ten squared.", "markdown"),
        make_cell("a3", "answer", total_stub, defined_names=["total"]),
        make_test("t3", "rebound"),
        make_cell("m4", "given", "Why is a square never negative?", "markdown"),
        make_cell("w1", "answer", placeholder, "markdown", question_id="why"),
        make_cell("m5", "given", "Plot the squares.", "markdown"),
        make_cell("w2", "answer", "..." if is_otter else STUB, question_id="plot"),
        make_cell("end", "given", "That is all for this week.", "markdown"),
    ]
    return ReleasedNotebook(path, tool, cells)


def make_suite(*notebooks, provided=None):
    problems = [
        SimpleNamespace(id=id, tests=[NotebookTest("test", source, source)]) for id, source in TESTS.items()
    ]
    return Suite("hw", "Homework", problems, provided or {}, notebooks=list(notebooks))


def make_new_cell(source, cell_type="code", **metadata):
    return {"cell_type": cell_type, "source": source, "metadata": metadata}


class StudentNotebook:
    """An editable copy of `release`, with the sources of `answers` by cell id."""

    def __init__(self, release, answers=ANSWERS):
        self.cells = [
            make_new_cell(answers.get(cell.id, cell.source), cell.cell_type)
            | {"id": cell.id, "metadata": {"nbgrader": {"grade_id": cell.grade_id}} if cell.grade_id else {}}
            for cell in release.cells
        ]

    def __getitem__(self, id):
        return next(cell for cell in self.cells if cell.get("id") == id)

    def pop(self, id):
        return self.cells.pop(self.cells.index(self[id]))

    def insert_after(self, id, *cells):
        index = self.cells.index(self[id]) + 1
        self.cells[index:index] = [make_new_cell(cell) if isinstance(cell, str) else cell for cell in cells]

    def remove_metadata(self):
        self.cells = [make_new_cell(cell["source"], cell["cell_type"]) for cell in self.cells]

    def encode(self):
        return json.dumps({"cells": self.cells, "metadata": {}, "nbformat": 4}, indent=1).encode()


def parse_files(suite, files):
    contents = {path: item if isinstance(item, bytes) else item.encode() for path, item in files.items()}
    return parse_submission_files(make_file_tree(contents), suite.provided_files)


def plan_files(suite, files):
    return plan_notebooks(parse_files(suite, files), suite)


def list_passed_problems(*orders):
    """Run each of `orders` through errors, and return the problems that pass in any."""
    passed_ids = set()
    for order in orders:
        assert sorted(cell.problem_id for cell in order if cell.problem_id) == sorted(TESTS)
        namespace = {}
        for cell in order:
            with suppress(Exception):
                exec(TESTS.get(cell.problem_id, cell.source), namespace)
                passed_ids.add(cell.problem_id)
    return [id for id in TESTS if id in passed_ids]
