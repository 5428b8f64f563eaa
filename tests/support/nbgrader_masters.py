"""Builders of nbgrader masters. Each `make_*_cell` returns the JSON object of one cell."""

import json
import textwrap

from grader.course.notebooks.documents import read_document
from grader.course.notebooks.nbgrader.reader import read_master

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
AUTOTEST_TEMPLATES = """\
python3:
  setup: "import hashlib"
  hash: 'hashlib.sha256(({{snippet}} + "{{salt}}").encode()).hexdigest()'
  dispatch: "type({{snippet}})"
  normalize: "str({{snippet}})"
  check: 'assert {{snippet}} == \"\"\"{{value}}\"\"\", \"\"\"{{message}}\"\"\"'
  success: "print('Passed')"
  templates:
    default:
      - {test: "type({{snippet}})", fail: "{{snippet}} has the wrong type"}
      - {test: "{{snippet}}", fail: "{{snippet}} has the wrong value"}
    float:
      - {test: "round({{snippet}}, 2)", fail: "{{snippet}} differs in its first two decimals"}
    fractions.Fraction:
      - {test: "{{snippet}}.denominator", fail: "{{snippet}} has the wrong denominator"}
"""


def make_cell(source, cell_type="code", **fields):
    """Return a cell with the dedented `source`. Any `fields` go in its nbgrader metadata."""
    defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    cell = {
        "cell_type": cell_type,
        "metadata": {"nbgrader": defaults | fields} if fields else {},
        "source": textwrap.dedent(source).strip("\n"),
    }
    return cell | {"execution_count": None, "outputs": []} if cell_type == "code" else cell


def make_markdown_cell(source):
    return make_cell(source, "markdown")


def make_answer_cell(grade_id, source):
    return make_cell(source, grade_id=grade_id, solution=True)


def make_test_cell(grade_id, source, points=1):
    return make_cell(source, grade_id=grade_id, grade=True, locked=True, points=points)


def make_locked_cell(grade_id, source, cell_type="code"):
    return make_cell(source, cell_type, grade_id=grade_id, locked=True)


def make_manual_cell(grade_id, source, points=1, cell_type="markdown"):
    return make_cell(source, cell_type, grade_id=grade_id, grade=True, solution=True, points=points)


def make_task_cell(grade_id, source, points=1):
    return make_cell(source, "markdown", grade_id=grade_id, task=True, locked=True, points=points)


def write_notebook(path, cells, **metadata):
    """Write `cells` to `path` as a notebook, and return `path`. A cell without an id gets `cell-NUMBER`."""
    notebook = {
        "cells": [{"id": f"cell-{number}"} | cell for number, cell in enumerate(cells, 1)],
        "metadata": {"kernelspec": KERNEL} | metadata,
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook, indent=1), encoding="utf-8")
    return path


def make_example_cells():
    """Return a master's cells: the problems `squares_public` (1) and `squares_hidden` (2), and `why` (2)."""
    answer = """
        def squares(n):
            ### BEGIN SOLUTION
            return [index**2 for index in range(1, n + 1)]
            ### END SOLUTION
    """
    hidden_test = """
        assert squares(1) == [1]
        ### BEGIN HIDDEN TESTS
        assert squares(11)[-1] == 121
        ### END HIDDEN TESTS
    """
    return [
        make_markdown_cell("# Sequences"),
        make_markdown_cell("## Squares\n\nReturn the first `n` squares."),
        make_answer_cell("squares", answer),
        make_test_cell("squares_public", "assert squares(3) == [1, 4, 9]"),
        make_test_cell("squares_hidden", hidden_test, points=2),
        make_markdown_cell("## Differences\n\nWhy are the differences odd?"),
        make_manual_cell("why", "Each difference is 2n + 1.", points=2),
    ]


def read_cells(directory, cells):
    """Write `cells` to `ps1.ipynb` in `directory`, and return that file as a `Master`."""
    path = write_notebook(directory / "ps1.ipynb", cells)
    return read_master(path, read_document(path))
