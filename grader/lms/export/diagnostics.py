"""The warnings and errors of an export."""

from collections.abc import Iterable
from typing import NamedTuple

from grader.errors import GraderError
from grader.models.diagnostic_codes import ExportCode
from grader.models.diagnostics import Diagnostic
from grader.text import format_list, pluralize

MAX_LISTED_ITEMS = 40


class ExportError(GraderError):
    """An export was refused. `diagnostics` has the error, with `code` and `message`, then its `causes`."""

    def __init__(self, code: ExportCode, message: str, causes: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic(code, message, "staff", "error"), *causes]


class StudentNote(NamedTuple):
    """A warning that may apply to many students, and is reported once for all of them."""

    code: ExportCode
    text: str

    def create_diagnostic(self, students: list[str]) -> Diagnostic:
        """Return this note with the list of `students`."""
        names = format_list(students, MAX_LISTED_ITEMS)
        return create_warning(self.code, f"{self.text} ({pluralize(len(students), 'student')}): {names}.")


def create_warning(code: ExportCode, message: str) -> Diagnostic:
    """Return a warning for staff with `code` and `message`."""
    return Diagnostic(code, message, "staff", "warning")
