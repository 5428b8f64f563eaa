"""Canvas. A download's entries are NAME[_LATE]_USER_ATTACHMENT_FILE, with a late flag and no time."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple, override

from grader.csv_output import encode_csv, escape_formula
from grader.errors import GraderError
from grader.gradebook.roster.groups import GroupIndex
from grader.gradebook.roster.names import has_only_words_of, normalize_id
from grader.gradebook.roster.platforms import MatchContext, UnmatchedSubmissionError
from grader.gradebook.roster.rosters import Roster, Student, find_roster_columns
from grader.gradebook.roster.student_index import StudentIndex
from grader.gradebook.roster.tables import CsvTable, normalize_header
from grader.lms.adapter import LmsAdapter, ParsedEntries
from grader.lms.download_entries import copy_with_name, is_staff_file
from grader.lms.export.columns import GradeColumn, parse_max_points
from grader.lms.export.feedback import FEEDBACK_FORMATS
from grader.lms.export.grade_sheet import GradeSheet
from grader.lms.roster_signatures import has_import_markers, has_name_id_and_section
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.upload import DownloadEntry
from grader.submissions.definition_lookup import EARLIER_UPLOAD_PREFIX

_FILE_SUFFIX_PATTERN = r"(?:(?P<attachment>\d{1,20})_(?P<file>.+)|(?P<typed>(?:text|link)\.html))$"
_ANONYMOUS_ENTRY = re.compile(rf"(?P<late>LATE_)?(?P<user>anon_[A-Za-z0-9]{{5}})_{_FILE_SUFFIX_PATTERN}")
_AFTER_NAME = re.compile(rf"(?=(?P<late>_LATE|_late)?_(?P<user>\d{{1,20}})_{_FILE_SUFFIX_PATTERN})")
_SUBMITTER_NAME = re.compile(r"[^\sA-Z.-]*")
_GRADE_HEADER = re.compile(r"(.+) \((\d+)\)")


class _EntryName(NamedTuple):
    submitter_name: str
    is_late: bool
    user_id: str
    attachment_id: str
    file_name: str


class CanvasAdapter(LmsAdapter):
    """Reads "Download Submissions" and the gradebook export."""

    priority = -1  # its entry names are the least distinctive
    has_unique_sort_keys = True  # attachment ids
    roster_description = "the gradebook that {title} exports"
    applies_late_penalty = True
    has_feedback_archive = True
    excused_grade = "EX"
    exempt_grades = ("EX", "N/A")

    @override
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        files_by_user: dict[str, list[tuple[_EntryName, DownloadEntry]]] = defaultdict(list)
        remaining_entries = []
        for entry in entries:
            if name := _parse_entry_name(entry.name, known_ids):
                files_by_user[name.user_id].append((name, entry))
            elif not is_staff_file(entry):
                remaining_entries.append(entry)
        # Names such as lee_2027_01_hw.py have the same form, but there many students share one number.
        has_shared_ids = any(
            len({name.submitter_name for name, _ in files}) > 1 for files in files_by_user.values()
        )
        if has_shared_ids or len(files_by_user) < len(remaining_entries):
            return [], entries
        return [self._create_submission(*item) for item in files_by_user.items()], remaining_entries

    def _create_submission(self, user_id: str, files: list[tuple[_EntryName, DownloadEntry]]) -> Submission:
        uploads: dict[str, DownloadEntry] = {}
        for name, entry in sorted(files, key=lambda file: -int(file[0].attachment_id or 0)):
            path = name.file_name
            if path in uploads:
                path = f"{EARLIER_UPLOAD_PREFIX}{name.attachment_id}/{path}"
            uploads[path] = copy_with_name(entry, path)
        newest_id = max(int(name.attachment_id or 0) for name, _ in files)
        attempt = Attempt(
            list(uploads.values()),
            sort_key=f"{newest_id:020}" if newest_id else "",
            is_late=any(name.is_late for name, _ in files),
            entry_names=[entry.name for _, entry in files],
        )
        submitter = Submitter(user_id, files[0][0].submitter_name, is_anonymous=not user_id.isdigit())
        return Submission(self.name, user_id, [submitter], [attempt])

    @override
    def recognizes_roster(self, table: CsvTable) -> bool:
        return has_name_id_and_section(table) and not has_import_markers(table)

    @override
    def read_students(self, table: CsvTable) -> Iterator[Student]:
        columns, id_index = find_roster_columns(table), table.find_column("id")
        last_row = next(
            (row for row in reversed(table.rows) if row.get_cell(id_index)), None
        )  # before any total
        for row in table.rows:
            student = columns.read_student(row, normalize_id(row.get_cell(id_index)))
            if not student.download_id and (
                not student.ids or "points possible" in normalize_header(student.name)
            ):
                continue  # the rows of posting policies and of points
            if student.name in ("Student, Test", "Test Student") and row is last_row:
                student = Student(
                    student.download_id, student.name, download_id=student.download_id, is_preview=True
                )
            yield student

    @override
    def list_excused_students(
        self, roster: Roster, assignment: str, title: str, column_name: str | None
    ) -> list[Student]:
        try:
            index = self.find_grade_column(roster, assignment, title, column_name).position
        except GraderError:
            return []  # `export` asks for the column
        return [
            student
            for student in roster.students
            if student.row and student.row.get_cell(index).upper() == self.excused_grade
        ]

    @override
    def find_groups(self, submission: Submission, groups: GroupIndex, students: StudentIndex) -> list[str]:
        # Canvas removes symbols from a group's name, and gives its submission the id of one member.
        name = submission.submitters[0].name or submission.submitters[0].id
        names = groups.find_by_letters(name) or groups.find_by_name(name)
        uploaders = set(students.find_by_download_id(submission.platform_id))
        return [name for name in names if not uploaders.isdisjoint(groups.members[name])] or names

    @override
    def find_students(self, submitter: Submitter, context: MatchContext) -> tuple[list[Student], str]:
        if submitter.is_anonymous:
            raise UnmatchedSubmissionError(
                "anonymous_submission",
                "It is anonymous. Once the names are revealed, download and grade again: marks are kept. "
                "If it is still listed then, its student has submitted other work since.",
            )
        if context.is_platform_roster:
            return context.find_by_download_id(submitter.id), submitter.name
        return super().find_students(submitter, context)

    @override
    def confirm_student(self, student: Student, submitter: Submitter, context: MatchContext) -> bool:
        if not context.is_platform_roster:
            return False
        if has_only_words_of(submitter.name, student.name) or student in context.listed_group_members:
            return True
        raise UnmatchedSubmissionError(
            "unlisted_group",
            f"It came from {student.id} as '{submitter.name}'. If that is a group, list it in groups.csv.",
        )

    @override
    def list_grade_columns(self, table: CsvTable) -> Iterator[GradeColumn]:
        points_row = next(
            (row for row in table.rows[:3] if normalize_header(row.cells[0]) == "points possible"), None
        )
        for index, header in enumerate(table.headers):
            max_points = points_row.get_cell(index) if points_row else ""
            if (match := _GRADE_HEADER.fullmatch(header)) and not max_points.startswith("("):
                yield GradeColumn(index, match[1], parse_max_points(max_points), match[2])

    @override
    def render_import_file(self, sheet: GradeSheet) -> bytes:
        """Return `sheet` without the row of points, which would set the assignment's maximum."""
        headers = sheet.table.headers
        id_index, section_index = map(sheet.table.normalized_headers.index, ("id", "section"))
        other_ids = headers[id_index + 1 : section_index]
        rows = [["Student", "ID", *other_ids, "Section", headers[sheet.column.position]]]
        for student_grade, row, grade in sheet.entries:
            name = ", ".join(map(row.get_cell, range(id_index)))
            cells = [
                name,
                student_grade.student.download_id,
                *map(row.get_cell, range(id_index + 1, section_index + 1)),
            ]
            rows.append([*map(escape_formula, cells), grade])
        return encode_csv(rows)

    @override
    def locate_feedback(self, submission: Submission) -> str | None:
        """Return the name of an upload in `submission`: Canvas serves feedback under that name and type."""
        names_by_suffix = {
            PurePosixPath(name).suffix.lower(): name
            for name in submission.attempts[-1].entry_names
            if (entry_name := _parse_entry_name(name)) and entry_name.attachment_id
        }
        return next(filter(None, map(names_by_suffix.get, FEEDBACK_FORMATS)), None)


def _parse_entry_name(text: str, known_ids: Collection[str] = ()) -> _EntryName | None:
    """Parse `text`. If digits in the student's name or file name make it ambiguous, `known_ids` decide."""
    if match := _ANONYMOUS_ENTRY.match(text):
        matches = [("", match)]
    else:
        matches = [
            (name, match)
            for match in _AFTER_NAME.finditer(text)
            if (name := text[: match.start()])
            and _SUBMITTER_NAME.fullmatch(name)
            and not name.endswith("_late")
        ]
    candidates = (
        _EntryName(
            name,
            bool(match["late"]),
            match["user"],
            match["attachment"] or "",
            match["file"] or match["typed"],
        )
        for name, match in matches
    )
    return max(
        candidates,
        key=lambda name: (name.user_id in known_ids, min(len(name.user_id), len(name.attachment_id), 3)),
        default=None,
    )
