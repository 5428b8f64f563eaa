"""The grade columns of a platform's roster, and the selection of one."""

import re
from typing import NamedTuple

from grader.errors import make_unknown_name_error
from grader.gradebook.roster.rosters import Roster
from grader.gradebook.roster.tables import is_number, normalize_header
from grader.lms.export.diagnostics import MAX_LISTED_ITEMS, ExportError
from grader.text import format_list


class GradeColumn(NamedTuple):
    """A column of points. `max_points` is None if the roster omits it, and `id` is the platform's."""

    position: int
    title: str
    max_points: float | None
    id: str = ""


def select_grade_column(
    columns: list[GradeColumn], roster: Roster, assignment: str, title: str, column_name: str | None
) -> GradeColumn:
    """Return the one of the `columns` of `roster` called `column_name`, or else `assignment` or `title`.

    Without `column_name`, one with another title is selected if it is the only column and has no grades.
    """
    table = roster.table
    if not columns:
        raise ExportError(
            "no_grade_column",
            f"{table.name} has no column of points. Create the assignment, and export it again.",
        )
    names = (
        {normalize_header(column_name)}
        if column_name
        else {normalize_header(assignment), normalize_header(title)}
    )
    matches = [
        column
        for column in columns
        if not names.isdisjoint(
            map(normalize_header, filter(None, [column.title, column.id, table.headers[column.position]]))
        )
    ]
    grades = (student.row.get_cell(columns[0].position) for student in roster.students if student.row)
    if not (matches or column_name) and len(columns) == 1 and not any(map(is_number, grades)):
        matches = columns
    if len(matches) == 1:
        return matches[0]
    if column_name and not matches:
        error = make_unknown_name_error(
            f"column in {table.name} called", column_name, [column.title for column in columns]
        )
        raise ExportError("unknown_grade_column", str(error))
    if matches:
        titles = [f"'{column.title}' ({column.id})" for column in matches]
    else:
        titles = [f"'{column.title}'" for column in columns]
    raise ExportError(
        "ambiguous_grade_column",
        f"Which column of {table.name} is {assignment}? "
        f"Give --column one of: {format_list(titles, MAX_LISTED_ITEMS)}.",
    )


def parse_max_points(text: str) -> float | None:
    """Parse `text`, a number with at most two decimals: three digits after a separator are thousands."""
    digits = re.sub(r"\s|[.,](?=\d{3}(?!\d))", "", text).replace(",", ".")
    return float(digits) if is_number(digits) else None
