"""The demo's submissions to an imported assignment: its masters, with answers removed or replaced."""

import random
from typing import NamedTuple

from msgspec.structs import replace

from grader.course.authoring.layout import Assignment
from grader.course.notebooks.extensions.definitions import find_master_definition
from grader.course.notebooks.extensions.loading import CheckSource, enable_check_imports, load_extension_specs
from grader.course.notebooks.loading import load_masters
from grader.course.notebooks.masters import Master, MasterCell
from grader.course.notebooks.recording import plan_master_cells
from grader.course.release.notebooks.solutions import read_solution_files, render_solved_notebook

type _CellKey = tuple[str, int | None]  # a master's file name, and a cell's number


class _StudentProfile(NamedTuple):
    """How one student answers. `first_line` starts the first answer cell of each notebook."""

    kind: str
    answer_probability: float = 1.0
    mistake_probability: float = 0.0
    first_line: str = ""


_STUDENT_PROFILES = [
    *[_StudentProfile("right")] * 4,
    *[_StudentProfile("a-few-gaps", 0.8, 0.25)] * 4,
    *[_StudentProfile("half-done", 0.5, 0.8)] * 4,
    _StudentProfile("not-started", 0.0),
    _StudentProfile("syntax-error", first_line="total = (1 +"),
    _StudentProfile("exception", first_line="[][0]"),
    _StudentProfile("exits", first_line="import os; os._exit(0)"),
]


def generate_demo_notebooks(assignment: Assignment) -> dict[str, bytes]:
    """Return the files of a download, by path, that answers the imported `assignment`."""
    masters = load_masters(assignment)
    mistakes_by_cell = _collect_mistakes(assignment, masters)
    solution_files = read_solution_files(assignment, masters)
    files = {}
    for index, profile in enumerate(_STUDENT_PROFILES):
        student_id, rng = f"demo{index + 1:02}-{profile.kind}", random.Random(index)
        for master in masters:
            cells = _answer_cells(master, profile, mistakes_by_cell, rng)
            content = render_solved_notebook(replace(master, cells=cells))
            files[f"{student_id}/{master.released_name}"] = content
        if profile.answer_probability:
            files |= {f"{student_id}/{path}": content for path, content in solution_files.items()}
    return files


def _collect_mistakes(assignment: Assignment, masters: list[Master]) -> dict[_CellKey, list[str]]:
    """Return the source of each known mistake of `assignment`, by the cell of `masters` that it replaces."""
    cells_by_id = {item.id: plan_master_cells(master) for master in masters for item in master.problems}
    sources_by_cell: dict[_CellKey, list[str]] = {}
    with enable_check_imports(assignment):
        check_source = CheckSource(assignment)
        for spec in load_extension_specs(assignment):
            if assignment.get_problem_settings(spec.problem.id).role == "omitted":
                continue
            for _, function in spec.mistakes:
                cells = cells_by_id[spec.problem.id]
                location = cells[
                    find_master_definition(cells, spec.problem.id, spec.name).cell_index
                ].location
                statements = check_source.generate_standalone_statements({spec.name: function})
                sources_by_cell.setdefault((location.file, location.cell), []).append("\n".join(statements))
    return sources_by_cell


def _answer_cells(
    master: Master,
    profile: _StudentProfile,
    mistakes_by_cell: dict[_CellKey, list[str]],
    rng: random.Random,
) -> list[MasterCell]:
    cells, first_line = [], profile.first_line
    for cell in master.cells:
        source = cell.source
        if cell.role == "answer":
            mistakes = mistakes_by_cell.get((master.path.name, cell.number))
            if mistakes and rng.random() < profile.mistake_probability:
                source += f"\n\n\n{rng.choice(mistakes)}"
            elif rng.random() >= profile.answer_probability:
                source = cell.released_source or ""
            if first_line and cell.cell_type == "code":
                source, first_line = f"{first_line}\n{source}", ""
        cells.append(replace(cell, source=source))
    return cells
