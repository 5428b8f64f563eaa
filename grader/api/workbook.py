"""Updates `grades.xlsx` when its rows change."""

import zipfile
import zlib
from pathlib import Path

from grader.api.output_directory import write_if_changed
from grader.gradebook.diagnostics import create_warning
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.models.diagnostics import Diagnostic
from grader.reports.tables import (
    WORKBOOK_AUTHOR,
    WORKBOOK_DATE,
    build_grade_rows,
    compute_rows_digest,
    render_workbook,
)

# Saving in a spreadsheet keeps the author and changes the modification date.
_AUTHOR_ELEMENT = f">{WORKBOOK_AUTHOR}</dc:creator>"
_UNMODIFIED_ELEMENT = f">{WORKBOOK_DATE:%Y-%m-%dT%H:%M:%SZ}</dcterms:modified>"


def update_workbook(output_directory: Path, grades: AssignmentGrades) -> list[Diagnostic]:
    """Write `grades` to `grades.xlsx` in `output_directory` if needed. Return a warning if that fails."""
    path, rows = output_directory / "grades.xlsx", build_grade_rows(grades)
    try:
        if path.exists() and path.stat().st_size:
            properties = _read_properties(path)
            if _AUTHOR_ELEMENT not in properties:
                message = (
                    "grades.xlsx was not written by the grader, so it is not updated. Rename or delete it."
                )
                return [create_warning("foreign_workbook", message)]
            if _UNMODIFIED_ELEMENT in properties and compute_rows_digest(rows) in properties:
                return []
        write_if_changed(path, render_workbook(rows), output_directory)
    except PermissionError:  # on Windows, Excel locks the file
        message = (
            "grades.xlsx is open or read-only, and may be out of date. Close it, and run `grader report`."
        )
        return [create_warning("workbook_not_writable", message)]
    return []


def _read_properties(path: Path) -> str:
    """Return the XML of the document properties, or "" if `path` is not a workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read("docProps/core.xml").decode(errors="replace")
    except zipfile.BadZipFile, zlib.error, KeyError:
        return ""
