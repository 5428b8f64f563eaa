"""The notebooks of an imported assignment with their answers, for the smoke test and for staff."""

import nbformat
from msgspec.structs import replace

from grader.course.authoring.layout import Assignment
from grader.course.notebooks.documents import read_document
from grader.course.notebooks.masters import Master
from grader.course.notebooks.released_notebooks import render_released_notebook


def render_solved_notebook(master: Master) -> bytes:
    """Return the notebook of a student whose answers are those of `master`."""
    cells = [
        replace(cell, released_source=cell.source) if cell.role in ("given", "answer") else cell
        for cell in master.cells
    ]
    return render_released_notebook(replace(master, cells=cells))


def read_solution_files(assignment: Assignment, masters: list[Master]) -> dict[str, bytes]:
    """Return the versions that `masters` of `assignment` have of files that students write, by path."""
    return assignment.read_listed_files([name for master in masters for name in master.solution_files])


def create_staff_notebooks(assignment_name: str, masters: list[Master]) -> dict[str, bytes]:
    """Return each of `masters` as a notebook, with its answers, tests and mark schemes, by file name."""
    notebooks = {}
    for master in masters:
        stem = f"{assignment_name}-{master.path.stem}" if len(masters) > 1 else assignment_name
        notebooks[f"{stem}-solutions.ipynb"] = nbformat.writes(read_document(master.path)).encode()
    return notebooks
