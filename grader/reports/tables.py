"""Renders grades as a CSV file and an Excel workbook, in which users' text never becomes a formula."""

import hashlib
import io
from datetime import UTC, datetime

lazy import xlsxwriter

from grader.csv_output import encode_csv, escape_formula
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_results import compute_max_automatic_score
from grader.text import escape_control_characters, format_points

type CellValue = str | float | None

WORKBOOK_AUTHOR = "cv-grader"
WORKBOOK_DATE = datetime(2020, 1, 1, tzinfo=UTC)  # fixed, so that equal grades give equal bytes
_MAX_COLUMN_WIDTH = 40


def build_grade_rows(grades: AssignmentGrades) -> list[list[CellValue]]:
    """Return the header and a row for each student in `grades`. An unknown score is None, never zero."""
    items, max_final_score = list(grades.assignment_info.get_max_scores()), grades.max_final_score
    rows: list[list[CellValue]] = [
        [
            "student",
            "score",
            "max_score",
            *items,
            "late_penalty",
            "final_score",
            "max_final_score",
            "state",
            "name",
        ]
    ]
    for grade in grades.student_grades:
        automatic_scores = grade.automatic_score, compute_max_automatic_score(grade, grades)
        numbers = [
            *automatic_scores,
            *map(grade.scores.get, items),
            grade.penalty_points,
            grade.final_score,
            max_final_score,
        ]
        rows.append([grade.id, *numbers, grade.state, grade.student.name])
    return rows


def render_grades_csv(grades: AssignmentGrades) -> bytes:
    """Return `grades` as the content of `grades.csv`."""
    return encode_csv(map(_format_cell, row) for row in build_grade_rows(grades))


def _format_cell(cell: CellValue) -> str:
    if cell is None:
        return ""
    return escape_formula(cell) if isinstance(cell, str) else format_points(cell)


def compute_rows_digest(rows: list[list[CellValue]]) -> str:
    """Return a digest of `rows`, by which an up-to-date workbook is recognized."""
    return hashlib.sha256(ascii(rows).encode()).hexdigest()


def render_workbook(rows: list[list[CellValue]]) -> bytes:
    """Return an .xlsx file of `rows`, the first being the header. Its properties hold their digest."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as workbook:
        workbook.set_properties(
            {"author": WORKBOOK_AUTHOR, "created": WORKBOOK_DATE, "comments": compute_rows_digest(rows)}
        )
        sheet = workbook.add_worksheet("grades")
        # The text format keeps a cell from becoming a number or a formula when it is edited.
        text_format = workbook.add_format({"num_format": "@"})
        header_format = workbook.add_format({"num_format": "@", "bold": True})
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                if isinstance(cell, str):
                    cell_format = text_format if row_index else header_format
                    sheet.write_string(row_index, column_index, escape_control_characters(cell), cell_format)
                elif cell is not None:
                    sheet.write_number(row_index, column_index, round(cell, 2))
        for column_index, column in enumerate(zip(*rows, strict=True)):
            width = max(len(cell) for cell in column if isinstance(cell, str)) + 4
            sheet.set_column(column_index, column_index, min(width, _MAX_COLUMN_WIDTH))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
        sheet.ignore_errors({"number_stored_as_text": f"A1:A{len(rows)}"})
    return stream.getvalue()
