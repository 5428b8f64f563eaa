"""The order in which nbgrader or Otter would run a submitted notebook."""

from collections import defaultdict

from grader.models.diagnostics import SourceLocation
from grader.submissions.alignment.matching import CellMatching
from grader.submissions.alignment.plans import PlannedCell
from grader.submissions.reader import MAX_CODE_CHARACTERS

_OTTER_CONSTRUCTOR = "otter.Notebook("


def plan_released_cell(matching: CellMatching, index: int, position: int | None) -> PlannedCell:
    """Return the release's version of the cell `index`, at the student's cell `position` if there is one."""
    release = matching.release
    released = release.cells[index]
    if position is None:
        location = SourceLocation(f"the released {release.notebook.path}", cell=index + 1)
    else:
        location = matching.cells[position].location
    if released.role == "test":
        return PlannedCell(location, "", released.problem_id)
    return PlannedCell(location, released.source, is_restored=True, is_unanswered=released.role == "answer")


def plan_submitted_cell(matching: CellMatching, position: int) -> PlannedCell:
    """Return the student's version of the cell at `position`."""
    cell, index = matching.cells[position], matching.indices.get(position)
    is_unanswered = index is not None and matching.is_unanswered(index)
    # Only a text cell that runs as code can exceed the limit.
    return PlannedCell(cell.location, cell.source[:MAX_CODE_CHARACTERS], is_unanswered=is_unanswered)


def list_submitted_order(matching: CellMatching) -> list[PlannedCell]:
    """Return the code cells of `matching` in the student's order, with the staff's locked cells and tests."""
    release, cells = matching.release, matching.cells
    indices = _identify_counted_cells(matching)
    missing_tests = _locate_missing_tests(matching, {index: position for position, index in indices.items()})
    has_grade_ids = any(cell.grade_id for cell in cells)
    order: list[PlannedCell] = []
    for position, cell in enumerate(cells):
        order += (plan_released_cell(matching, index, None) for index in missing_tests.get(position, ()))
        index = indices.get(position, -1)
        role = release.cells[index].role if index >= 0 else "given"
        # nbgrader restores the type and the source only of a cell that has a `grade_id`.
        is_code = release.cells[index].cell_type == "code" if index >= 0 and cell.grade_id else cell.is_code
        is_run = is_code and not (cell.is_skipped or cell.problem_id)
        is_replaced = role in ("locked", "test") and bool(cell.grade_id or not has_grade_ids)
        if is_run and not is_replaced and not (role == "test" and cell.text == release.texts[index]):
            order.append(plan_submitted_cell(matching, position))
        if role == "test" or (is_run and is_replaced):
            order.append(plan_released_cell(matching, index, position))
    return order + [plan_released_cell(matching, index, None) for index in missing_tests.get(len(cells), ())]


def _identify_counted_cells(matching: CellMatching) -> dict[int, int]:
    """Return the index of each cell that nbgrader or Otter treats as a released one, by position.

    Of several cells with one `grade_id`, or several checks of one question, the last counts. No check does if
    the cell that creates Otter's `grader` was deleted.
    """
    release, cells = matching.release, matching.cells
    last_positions = {
        index: position
        for position, cell in enumerate(cells)
        if (cell.problem_id or cell.grade_id) and (index := release.identify_cell(cell)) is not None
    }
    indices = {position: index for position, index in matching.indices.items() if index not in last_positions}
    indices |= {position: index for index, position in last_positions.items()}
    if any(_OTTER_CONSTRUCTOR in text for text in release.texts) and not any(
        _OTTER_CONSTRUCTOR in cell.text for cell in cells
    ):
        return {position: index for position, index in indices.items() if not cells[position].problem_id}
    return indices


def _locate_missing_tests(matching: CellMatching, positions: dict[int, int]) -> dict[int, list[int]]:
    """Return the indices of the tests that are not in `positions`, by the position before which they run.

    Otter runs them last. nbgrader gives them no points, so they run before the next cell of the release.
    """
    release = matching.release
    missing_tests: dict[int, list[int]] = defaultdict(list)
    next_position = len(matching.cells)
    for index in reversed(range(len(release.cells))):
        # A check that has no cell of its own in the release keeps its position in the release.
        is_last = release.is_check_cell(index) and release.texts[index]
        if index in positions:
            next_position = positions[index]
        elif release.cells[index].role == "test":
            missing_tests[len(matching.cells) if is_last else next_position].append(index)
    return {position: indices[::-1] for position, indices in missing_tests.items()}
