"""The class list: a platform's own gradebook export, or a plain CSV file."""

import re
from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from grader.errors import GraderError
from grader.gradebook.roster.tables import (
    CsvTable,
    TableRow,
    make_header_predicate,
    normalize_header,
    read_table,
)
from grader.text import escape_control_characters
lazy from grader.gradebook.roster.platforms import Platform, Platforms

USERNAME_HEADERS = (
    "username",
    "user name",
    "sis login id",
    "login",
    "login id",
    "netid",
    "net id",
    "github username",
)
NUMBER_HEADERS = (
    "student id",
    "studentid",
    "student number",
    "sid",
    "id number",
    "sis user id",
    "orgdefinedid",
)
_EMAIL_HEADERS = ("email", "e mail", "email address", "e mail address", "mail")
_GENERIC_ID_HEADERS = ("id", "user id", "identifier", "student")
_NAME_HEADERS = ("name", "full name", "student name")
_FAMILY_NAME_HEADERS = ("last name", "lastname", "surname", "family name")
_GIVEN_NAME_HEADERS = ("first name", "firstname", "given name", "forename")
_SPECIFIC_ID_HEADERS = (*USERNAME_HEADERS, *NUMBER_HEADERS, *_EMAIL_HEADERS)
ID_HEADERS = (*_GENERIC_ID_HEADERS[::-1], *_SPECIFIC_ID_HEADERS, *_NAME_HEADERS)
# Staff may keep these beside the column that identifies a student.
STUDENT_HEADERS = frozenset(
    map(
        normalize_header,
        [*ID_HEADERS, "first name", "last name", "given name", "surname", "section", "sections"],
    )
)
_SCIENTIFIC_NOTATION = re.compile(r"\d([.,]\d+)?E\+\d+")


class Student(Struct, eq=False):
    """A student. `ids` are the same in every assignment, and `download_id` is the one in downloads."""

    id: str
    name: str = ""
    ids: list[str] = []
    download_id: str = ""
    group: str = ""
    row: TableRow | None = None
    is_preview: bool = False  # the account with which staff see the course as a student


class Roster(NamedTuple):
    """The `students` that `platform` read from `table`."""

    platform: Platform
    table: CsvTable
    students: list[Student]


class RosterColumns(NamedTuple):
    """The column indices of a student's ids, the preferred one first, and of their name and group."""

    ids: list[int]
    name_parts: list[int | None]
    group: int | None

    def read_student(self, row: TableRow, download_id: str = "") -> Student:
        """Return the student in `row`, whom the platform's downloads identify by `download_id`."""
        name = escape_control_characters(" ".join(filter(None, map(row.get_cell, self.name_parts))))
        cells = (escape_control_characters(row.get_cell(index)).lstrip("#'") for index in self.ids)
        ids = list(dict.fromkeys(cell for cell in cells if cell not in ("", "-")))
        return Student(
            next(iter(ids), download_id or name), name, ids, download_id, row.get_cell(self.group), row
        )


def find_roster_columns(table: CsvTable, *, prefer_generic_ids: bool = False) -> RosterColumns:
    """Find the columns of `table` by their headers.

    A column such as "ID" ranks last unless `prefer_generic_ids`: in an export it has internal numbers.
    """
    if prefer_generic_ids:
        headers = [*_GENERIC_ID_HEADERS, *_SPECIFIC_ID_HEADERS]
    else:
        headers = [*_SPECIFIC_ID_HEADERS, *_GENERIC_ID_HEADERS]
    id_indices = [index for index in dict.fromkeys(map(table.find_column, headers)) if index is not None]
    name_parts: list[int | None] = [table.find_column(*_NAME_HEADERS)]
    if (family_name_index := table.find_column(*_FAMILY_NAME_HEADERS)) is not None:
        name_parts = [table.find_column(*_GIVEN_NAME_HEADERS), family_name_index]
    elif (
        len(id_indices) > 1
        and name_parts == [None]
        and (student_index := table.find_column("student")) is not None
    ):
        id_indices.remove(student_index)
        name_parts = [student_index]
    return RosterColumns(id_indices, name_parts, table.find_column("group", "team", "group name"))


def read_roster(content: bytes, name: str, platforms: Platforms) -> Roster:
    """Parse `content`, the file `name`, with the first of `platforms` that recognizes it."""
    has_usual_columns = make_header_predicate([*ID_HEADERS, *_FAMILY_NAME_HEADERS])

    def is_header(headers: list[str], first_row: list[str]) -> bool:
        return has_usual_columns(headers, first_row) or any(
            platform.is_roster_header(headers, first_row) for platform in platforms.values()
        )

    table = read_table(content, name, is_header, "a column such as 'id', 'username' or 'email'")
    platform = next(platform for platform in platforms.values() if platform.recognizes_roster(table))
    students = [_validate_student(student, table) for student in platform.read_students(table)]
    if not students:
        raise GraderError(f"{name} lists nobody.")
    return Roster(platform, table, _remove_duplicates(students, table))


def _validate_student(student: Student, table: CsvTable) -> Student:
    if student.row and (rounded_id := next(filter(_SCIENTIFIC_NOTATION.fullmatch, student.ids), None)):
        raise GraderError(
            f"{table.locate_row(student.row)}: a spreadsheet has rounded the id {rounded_id}. "
            "Export it again."
        )
    if student.row and not student.id:
        raise GraderError(f"{table.locate_row(student.row)} has neither an id nor a name.")
    return student


def _remove_duplicates(students: list[Student], table: CsvTable) -> list[Student]:
    """Return `students` without repeated rows, as for two sections. Raise GraderError for a shared id."""
    unique_students = list(
        {(student.name, student.download_id, *student.ids): student for student in students}.values()
    )
    id_counts = Counter(student.id for student in unique_students)
    for student in reversed(unique_students):
        if id_counts[student.id] > 1 and student.row:
            raise GraderError(
                f"{table.locate_row(student.row)}: the id '{student.id}' belongs to two different students."
            )
    name_counts = Counter(student.name for student in students if not (student.ids or student.download_id))
    if repeated_names := [name for name, count in name_counts.items() if count > 1]:
        raise GraderError(f"{table.name} lists '{repeated_names[0]}' twice. Add a column of ids.")
    return unique_students
