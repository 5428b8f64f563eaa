"""The grades that an adapter writes into its import file."""

from collections.abc import Callable
from typing import NamedTuple

from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.roster.tables import CsvTable, TableRow
from grader.lms.export.columns import GradeColumn


class ExportEntry(NamedTuple):
    """One student's `row` in the roster, and the formatted `grade` to import for them."""

    student_grade: StudentGrade
    row: TableRow
    grade: str


class GradeSheet(NamedTuple):
    """The `entries` for `column` of the roster `table`. `render_comment` gives a student's report as text."""

    table: CsvTable
    column: GradeColumn
    entries: list[ExportEntry]
    render_comment: Callable[[StudentGrade], str]
