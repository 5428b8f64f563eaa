"""Finds the position at which Otter runs each question's tests, and puts the problem's test cell there.

Otter keeps the last result of a question. It runs the tests at each `grader.check`, and after each released
cell whose metadata lists the question. Tests that have not run by the end of the notebook run then.
"""

import re
from collections import defaultdict

from grader.course.notebooks.masters import MasterCell
from grader.course.notebooks.otter.generated_cells import format_string
from grader.course.notebooks.otter.source_cells import derive_cell_id, is_skipped_in_grading

_CHECK_CALL = re.compile(r"""^grader\.check\( *(?:"([^"\n]*)"|'([^'\n]*)') *\);?""", re.MULTILINE)


def format_check_call(name: str) -> str:
    """Return the code that runs the tests of the question `name`."""
    return f"grader.check({format_string(name)})"


def attach_tests(cell: MasterCell, name: str) -> None:
    """Make the tests of the question `name` run after `cell`. As in Otter, they replace any attached ones."""
    otter_metadata = cell.metadata.get("otter")
    cell.metadata["otter"] = (otter_metadata if isinstance(otter_metadata, dict) else {}) | {"tests": [name]}


def insert_test_cells(cells: list[MasterCell], problem_id_by_name: dict[str, str]) -> list[MasterCell]:
    """Return `cells` with one cell of the role "test" for each question in `problem_id_by_name`."""
    index_by_name: dict[str, int] = {}
    for index, cell in enumerate(cells):
        for name in _list_checked_names(cell):
            index_by_name.pop(name, None)
            index_by_name[name] = index
    names_by_index = defaultdict(list)
    for name, index in index_by_name.items():
        if name in problem_id_by_name:
            names_by_index[index].append(name)
    unchecked_names = problem_id_by_name.keys() - index_by_name.keys()
    # Otter runs these in the order of their files' names.
    names_by_index[len(cells) - 1] += sorted(unchecked_names, key=lambda name: f"{name}.py")
    all_cells = []
    for index, cell in enumerate(cells):
        all_cells.append(cell)
        for name in names_by_index[index]:
            problem_id = problem_id_by_name[name]
            if _is_check_cell(cell, name):
                cell.role, cell.problem_id = "test", problem_id
            else:
                cell_id, source = derive_cell_id(problem_id, "tests"), format_check_call(name)
                all_cells.append(
                    MasterCell(cell.number, cell_id, "code", "test", source, None, problem_id=problem_id)
                )
    return all_cells


def _list_checked_names(cell: MasterCell) -> list[str]:
    """Return the questions that Otter tests in or directly after the students' version of `cell`."""
    if cell.released_source is None or is_skipped_in_grading(cell.metadata):
        return []
    calls = _CHECK_CALL.findall(cell.released_source) if cell.cell_type == "code" else []
    names = ["".join(groups) for groups in calls]
    match cell.metadata:
        case {"otter": {"tests": list(attached_names)}}:
            names += map(str, attached_names)
    return names


def _is_check_cell(cell: MasterCell, name: str) -> bool:
    """Return whether `cell` does nothing but run the tests of the question `name`."""
    call = _CHECK_CALL.fullmatch(cell.source.strip())
    return cell.cell_type == "code" and cell.role != "answer" and call is not None and name in call.groups()
