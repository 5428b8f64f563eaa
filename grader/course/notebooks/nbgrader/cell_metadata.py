"""Parses a cell's nbgrader metadata of any schema version, and renders it for the release."""

import hashlib
import math
from typing import Any, NamedTuple

from grader.course.notebooks.nbgrader.config import NbgraderConfig
from grader.course.notebooks.spelling import find_misspelled_key
from grader.errors import BuildError
from grader.text import truncate_text

_SCHEMA_VERSION = 3
_FLAG_NAMES = ("grade", "solution", "locked", "task")
_FLAG_BY_TEXT = {"true": True, "1": True, "false": False, "0": False, "none": False, "": False}
# These describe saved outputs, or the layout of a Jupytext file.
_OMITTED_KEYS = {"nbgrader", "collapsed", "scrolled", "cell_marker", "lines_to_next_cell"}
_UNPARSED_JUPYTEXT_KEY = "incorrectly_encoded_metadata"


class CellFlags(NamedTuple):
    """The nbgrader metadata of a cell. `is_locked` is the stored flag, which a solution overrides."""

    is_grade: bool = False
    is_solution: bool = False
    is_locked: bool = False
    is_task: bool = False
    grade_id: str = ""
    points: float = 0.0

    @property
    def is_tracked(self) -> bool:
        """Whether nbgrader identifies the cell by its `grade_id`."""
        return self.is_grade or self.is_solution or self.is_locked or self.is_task

    @property
    def is_graded(self) -> bool:
        return self.is_grade or self.is_task

    @property
    def is_read_only(self) -> bool:
        """Whether grading replaces the student's version of the cell with the master's."""
        return self.is_tracked and not self.is_solution


def has_grading_metadata(metadata: dict[str, Any]) -> bool:
    """Return whether `metadata` marks an answer, a test or a task, or is nbgrader's but damaged."""
    fields = metadata.get("nbgrader")
    if not isinstance(fields, dict):
        return bool(fields) or "nbgrader" in str(metadata.get(_UNPARSED_JUPYTEXT_KEY))
    return any(
        _FLAG_BY_TEXT.get(str(fields.get(name)).lower(), True) for name in ("grade", "solution", "task")
    )


def parse_flags(metadata: dict[str, Any], location: str) -> tuple[CellFlags, list[str]]:
    """Return the flags in `metadata`, and notes on its points. Raise BuildError naming `location`."""
    fields = metadata.get("nbgrader") or {}
    if not isinstance(fields, dict) or "nbgrader" in str(metadata.get(_UNPARSED_JUPYTEXT_KEY)):
        raise BuildError(f"{location}: its nbgrader metadata is not a JSON object. Correct its syntax.")
    grade_id = "" if fields.get("grade_id") is None else str(fields["grade_id"])
    if grade_id:
        location = f"{location} ({truncate_text(grade_id, 60)})"
    if misspelling := find_misspelled_key(fields, [*_FLAG_NAMES, "grade_id", "points"]):
        raise BuildError(f"{location}: its nbgrader metadata {misspelling.format_key_error()}")
    is_grade, is_solution, is_locked, is_task = (_parse_flag(fields, name, location) for name in _FLAG_NAMES)
    flags = CellFlags(is_grade, is_solution, is_locked, is_task, grade_id)
    points, shown_points = _parse_points(fields.get("points")), truncate_text(repr(fields.get("points")), 40)
    if not flags.is_graded:
        note = f"its {points:g} points do not count, as in nbgrader, since it is not a graded cell."
        return flags, [note] if points > 0 else []
    if math.isfinite(points) and points >= 0:
        return flags._replace(points=points), []
    if not fields.get("schema_version") and (fields.get("points") in (None, "") or points < 0):
        return flags, [f"its 'points' is {shown_points}, so it is worth 0, as in nbgrader."]
    raise BuildError(f"{location}: its 'points' is {shown_points}. Set it to a number that is 0 or more.")


def _parse_flag(fields: dict[str, Any], name: str, location: str) -> bool:
    flag = _FLAG_BY_TEXT.get(str(fields.get(name)).lower())
    if flag is None:
        value = truncate_text(repr(fields[name]), 40)
        raise BuildError(f"{location}: its nbgrader flag '{name}' is {value}. Set it to true or false.")
    return flag


def _parse_points(value: object) -> float:
    """Return `value`, a number or its text, as a float. Anything else gives NaN."""
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def render_released_metadata(
    metadata: dict[str, Any], flags: CellFlags, cell_type: str, released_source: str, config: NbgraderConfig
) -> dict[str, Any]:
    """Return `metadata` as nbgrader releases it: upgraded, with locks and a checksum."""
    released = {key: value for key, value in metadata.items() if key not in _OMITTED_KEYS}
    if flags.is_solution:
        released.pop("editable", None)
        if config.locks_solution_cells or (flags.is_grade and config.locks_grade_cells):
            released["deletable"] = False
    elif (
        (flags.is_grade and config.locks_grade_cells)
        or (flags.is_read_only and config.locks_readonly_cells)
        or config.locks_all_cells
    ):
        released |= {"deletable": False, "editable": False}
    if flags.is_tracked and flags.grade_id:
        released["nbgrader"] = {
            "cell_type": cell_type,
            "checksum": _compute_checksum(flags, cell_type, released_source),
            "grade": flags.is_grade,
            "grade_id": flags.grade_id,
            "locked": flags.is_locked,
            **({"points": flags.points} if flags.is_graded else {}),
            "schema_version": _SCHEMA_VERSION,
            "solution": flags.is_solution,
            "task": flags.is_task,
        }
    return released


def _compute_checksum(flags: CellFlags, cell_type: str, source: str) -> str:
    """Return the digest by which `nbgrader validate` detects a changed cell."""
    is_locked = not flags.is_solution and (flags.is_grade or flags.is_locked)
    fields = [source, cell_type, flags.is_grade, flags.is_solution, is_locked, flags.grade_id]
    text = "".join(map(str, [*fields, flags.points] if flags.is_grade else fields))
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()
