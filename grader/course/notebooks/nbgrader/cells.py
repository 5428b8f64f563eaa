"""Converts one cell of a master: decides its role, and what students receive of it."""

from pathlib import Path
from typing import Any, NamedTuple

from grader.course.notebooks.masters import MasterCell
from grader.course.notebooks.nbgrader.cell_metadata import CellFlags, parse_flags, render_released_metadata
from grader.course.notebooks.nbgrader.config import NbgraderConfig
from grader.course.notebooks.nbgrader.regions import CellRegions
from grader.models.notebooks import CellRole


class ParsedCell(NamedTuple):
    """A converted `cell`. `location` names its file and its number there, and `label` is that for a note."""

    cell: MasterCell
    flags: CellFlags
    regions: CellRegions
    location: str
    label: str
    notes: list[str]

    @property
    def is_question(self) -> bool:
        """Whether the cell is marked manually."""
        return self.flags.is_graded and self.cell.role != "test"


def parse_cell(
    path: Path, number: int, content: dict[str, Any], config: NbgraderConfig, is_included: bool = False
) -> ParsedCell:
    """Convert `content`, cell `number` of `path`, which `is_included` if it is a header or footer."""
    location, label = (
        f"{path}, cell {number}",
        f"{path.name}, cell {number}" if is_included else f"cell {number}",
    )
    cell_type, source = content["cell_type"], content["source"]
    is_code = cell_type == "code"
    flags, notes = parse_flags(content["metadata"], location)
    regions = CellRegions(source, is_code, config, location)
    if not is_code and flags.is_grade and not flags.is_solution and not flags.is_task:
        flags = flags._replace(is_solution=True)
        notes.append("it is a graded text cell, so it is treated as a manually graded answer.")
    role = _select_role(flags, regions, is_code)
    released_source = regions.render_release(flags.is_solution, uses_stubs=role != "test")
    notes += regions.notes + _describe_regions(flags, regions, role, is_code)
    if role == "answer":
        flags = flags._replace(is_solution=True, is_locked=flags.is_locked and flags.is_solution)
    if flags.is_graded and not flags.grade_id:
        flags = flags._replace(grade_id=f"{path.stem if is_included else 'cell'}_{number}")
        notes.append(f"it has no grade_id, so it is named {flags.grade_id}.")
    cell = MasterCell(
        number,
        content["id"],
        cell_type,
        role,
        source,
        released_source,
        grade_id=flags.grade_id if flags.is_tracked else "",
        metadata=render_released_metadata(content["metadata"], flags, cell_type, released_source, config),
        attachments=dict(content.get("attachments", {})),
    )
    return ParsedCell(cell, flags, regions, location, label, notes)


def _select_role(flags: CellFlags, regions: CellRegions, is_code: bool) -> CellRole:
    if flags.is_solution:
        return "answer"
    if flags.is_task:
        return "locked"
    if flags.is_grade:
        return "test"
    if regions.has_region("solution") and (is_code or not flags.is_locked):
        return "answer"
    if flags.is_locked:
        # nbgrader restores the hidden lines, and only a test runs code that is not released.
        return "test" if is_code and regions.has_region("hidden tests") else "locked"
    return "given"


def _describe_regions(flags: CellFlags, regions: CellRegions, role: CellRole, is_code: bool) -> list[str]:
    """Return a note for each region that is in a kind of cell for which it is not intended."""
    notes = []
    if regions.has_region("hidden tests") and role != "test":
        notes.append("its hidden tests are neither released nor graded, since it is not a test cell.")
    if role == "test" and not flags.is_grade:
        notes.append("it is read-only and has hidden tests, so it runs as a test that is worth 0.")
    if regions.has_region("solution") and role == "test":
        notes.append("it is a test cell, so its solution region is treated as a hidden test.")
    if role == "answer" and flags.is_locked and not flags.is_solution:
        notes.append("it is read-only but has a solution region, so it is released as an editable answer.")
    if regions.has_region("mark scheme") and (role == "test" or not flags.is_graded):
        notes.append(
            "its mark scheme is not released, and no marker sees it, since no person marks the cell."
        )
    if flags.is_solution and not flags.is_graded and not is_code:
        notes.append("it is a text answer without points, so it is not marked.")
    return notes
