"""The cells to run for one notebook of a submission."""

from msgspec import Struct

from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.models.notebooks import ReleasedNotebook


class PlannedCell(Struct, frozen=True):
    """A code cell as typed, with its magics. If `problem_id` is set, that problem's tests run instead."""

    location: SourceLocation
    source: str
    problem_id: str = ""
    is_restored: bool = False  # it is the release's version, not the student's
    is_unanswered: bool = False  # it is an answer cell that is unchanged or missing


class NotebookPlan(Struct):
    """How to run a student's version of `notebook`.

    `orders` has one sequence of cells, or several if the intended order is ambiguous, the likeliest first.
    Each has every problem of the notebook once. It is empty if no such notebook was submitted.
    """

    notebook: ReleasedNotebook
    orders: list[list[PlannedCell]]
    files: dict[str, bytes] = {}  # the student's other files, by path relative to the notebook
    diagnostics: list[Diagnostic] = []
    hold_reasons: list[str] = []  # why a problem that fails has an unknown score, such as unreadable work
