"""Constructors of the diagnostics that staff get about grades and staff files."""

from grader.models.diagnostic_codes import GradeCode
from grader.models.diagnostics import Diagnostic, SourceLocation


def create_error(code: GradeCode, message: str, location: SourceLocation | None = None) -> Diagnostic:
    """Return an error with `code`, `message` and `location`. It blocks the export until it is resolved."""
    return Diagnostic(code, message, "staff", "error", location)


def create_warning(code: GradeCode, message: str, location: SourceLocation | None = None) -> Diagnostic:
    """Return a warning with `code`, `message` and `location`. It changes no grade."""
    return Diagnostic(code, message, "staff", "warning", location)


def create_info(code: GradeCode, message: str, location: SourceLocation | None = None) -> Diagnostic:
    """Return a diagnostic with `code`, `message` and `location` that only `grader explain` shows."""
    return Diagnostic(code, message, "staff", "info", location)


def create_row_error(code: GradeCode, location: SourceLocation, reason: str) -> Diagnostic:
    """Return an error with `code` for the row at `location`, which cannot be applied for `reason`."""
    return create_error(code, f"{location}: {reason}", location)


def create_conflict_error(location: SourceLocation, earlier_location: SourceLocation) -> Diagnostic:
    """Return an error for the row at `location`, which contradicts the one at `earlier_location`."""
    return create_error("conflicting_rows", f"{location} contradicts {earlier_location}.", location)
