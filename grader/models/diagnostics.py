"""Diagnostics: what the grader reports about a submission, a grade or a staff file, apart from scores."""

from collections.abc import Iterable
from typing import Literal, override

from msgspec import Struct
from msgspec.structs import replace

from grader.models.diagnostic_codes import DiagnosticCode

# Staff see every diagnostic. A student's report has only those for "student".
Audience = Literal["student", "staff"]
# A "warning" asks staff for attention. An "error" puts a grade on hold, or stops a command.
Severity = Literal["info", "warning", "error"]


class ScriptFragment(Struct, frozen=True):
    """A part of a script that was exported from a notebook: a wrapped cell, or the code between two."""

    kind: Literal["cell", "code"]
    first_line: int


class SourceLocation(Struct, frozen=True, omit_defaults=True):
    """A position in a user's file. `line` and `cell` count from 1.

    `line` counts within the `cell` of a notebook, or the `fragment` of a script, if there is one.
    """

    file: str
    line: int | None = None
    cell: int | None = None
    fragment: ScriptFragment | None = None

    def with_line(self, line: int) -> SourceLocation:
        """Return the location of `line` in the same file, cell or fragment."""
        return replace(self, line=line)

    @override
    def __str__(self) -> str:
        """Format the location for display, such as "hw.ipynb, cell 3, line 2"."""
        parts = [self.file]
        if self.cell is not None:
            parts.append(f"cell {self.cell}")
        if self.fragment is not None:
            parts.append(f"the {self.fragment.kind} at line {self.fragment.first_line}")
        if self.line is not None:
            parts.append(f"line {self.line}")
        return ", ".join(parts)


class Diagnostic(Struct, frozen=True, omit_defaults=True):
    """One reported condition. Programs test `code` and `location`; `message` is only for display."""

    code: DiagnosticCode
    message: str
    audience: Audience
    severity: Severity = "info"
    location: SourceLocation | None = None


def list_messages(
    diagnostics: Iterable[Diagnostic], audience: Audience | None = None, severity: Severity | None = None
) -> list[str]:
    """Return the messages of the `diagnostics` that have `audience` and `severity`. None matches any."""
    return [
        diagnostic.message
        for diagnostic in diagnostics
        if audience in (None, diagnostic.audience) and severity in (None, diagnostic.severity)
    ]


def list_flags(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """Return the messages of the warnings and errors among `diagnostics`."""
    return [diagnostic.message for diagnostic in diagnostics if diagnostic.severity != "info"]
