"""Moodle. A download's entries are NAME_PARTICIPANT_assignsubmission_PLUGIN, as directories or flat."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import override

from grader.csv_output import encode_csv, escape_formula
from grader.gradebook.roster.groups import GroupIndex
from grader.gradebook.roster.names import normalize_person_name
from grader.gradebook.roster.platforms import MatchContext, StudentStatus, UnmatchedSubmissionError
from grader.gradebook.roster.rosters import NUMBER_HEADERS, USERNAME_HEADERS, Roster, RosterColumns, Student
from grader.gradebook.roster.student_index import StudentIndex
from grader.gradebook.roster.tables import CsvTable
from grader.lms.adapter import LmsAdapter, ParsedEntries
from grader.lms.download_entries import list_uploaded_entries
from grader.lms.export.columns import GradeColumn
from grader.lms.export.diagnostics import ExportError, StudentNote
from grader.lms.export.feedback import REPORT_FILE_NAME
from grader.lms.export.grade_sheet import GradeSheet
from grader.lms.moodle import worksheet
from grader.lms.moodle.phrases import is_word_for_no
from grader.lms.moodle.worksheet_layout import (
    find_layout,
    get_participant_number,
    is_worksheet_header,
    parse_number,
)
from grader.models.diagnostics import Diagnostic
from grader.models.settings import DateOrder
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.upload import DownloadEntry
from grader.text import format_list

# The default group has no id.
_ENTRY_NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d{1,20}))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?")
_REMOVED_FROM_FILE_NAMES = re.compile(r"""[&<>"`|':\\/]""")
_ANONYMOUS_NAME = "Participant"
_ZERO_GRADE = "0.00001"  # Moodle 5.3 skips 0. This is its smallest step, and shows as 0.00.


class MoodleAdapter(LmsAdapter):
    """Reads "Download all submissions" and the grading worksheet, in any language."""

    priority = 1  # a worksheet's identity fields may have any other platform's headers
    has_worksheet = True
    has_stable_ids = False
    has_exact_group_names = True
    roster_description = "this assignment's grading worksheet from {title}"
    applies_late_penalty = True
    has_feedback_archive = True

    @override
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        submissions: dict[str, Submission] = {}
        remaining_entries = []
        for entry in entries:
            if not (match := _ENTRY_NAME.fullmatch(entry.name)):
                remaining_entries.append(entry)
                continue
            id, is_anonymous = match["id"] or match["name"], match["name"] == _ANONYMOUS_NAME
            submitter = Submitter(id, "" if is_anonymous else match["name"], is_anonymous=is_anonymous)
            (attempt,) = submissions.setdefault(
                id, Submission(self.name, id, [submitter], [Attempt()])
            ).attempts
            attempt.uploads += list_uploaded_entries(entry, match["file"] or "")
            attempt.entry_names.append(entry.name)
        return list(submissions.values()), remaining_entries

    @override
    def has_submission_date(self, path: str) -> bool:
        return not path.endswith("onlinetext.html")

    @override
    def is_roster_header(self, headers: list[str], first_row: list[str]) -> bool:
        return is_worksheet_header(headers, first_row)

    @override
    def recognizes_roster(self, table: CsvTable) -> bool:
        return bool(table.rows) and is_worksheet_header(table.headers, table.rows[0].cells)

    @override
    def read_students(self, table: CsvTable) -> Iterator[Student]:
        layout = find_layout(table)
        known_indices = filter(None, map(table.find_column, (*USERNAME_HEADERS, *NUMBER_HEADERS)))
        id_indices = dict.fromkeys([*(index for index in known_indices if index in layout.ids), *layout.ids])
        columns = RosterColumns(list(id_indices), [layout.name], layout.group)
        return (columns.read_student(row, get_participant_number(table, row)) for row in table.rows)

    @override
    def read_statuses(
        self,
        table: CsvTable,
        ids_with_files: Collection[str],
        date_order: DateOrder | None,
        due: datetime | None = None,
    ) -> Mapping[str, StudentStatus]:
        return worksheet.read_statuses(table, ids_with_files, date_order, due)

    @override
    def list_group_spellings(self, group_name: str) -> list[str]:
        """Return `group_name` without the characters that Moodle removes, with and without HTML escaping."""
        name = unicodedata.normalize("NFC", group_name).replace("_", " ")
        spellings = (
            _REMOVED_FROM_FILE_NAMES.sub("", text) for text in (html.escape(name, quote=False), name)
        )
        return [" ".join(spelling.split()) for spelling in spellings]

    @override
    def find_groups(self, submission: Submission, groups: GroupIndex, students: StudentIndex) -> list[str]:
        name = submission.submitters[0].name or submission.submitters[0].id
        return groups.find_by_spelling(name) or groups.find_by_name(name)

    @override
    def find_students(self, submitter: Submitter, context: MatchContext) -> tuple[list[Student], str]:
        return context.find_by_download_id(submitter.id) if context.is_platform_roster else [], submitter.name

    @override
    def confirm_student(self, student: Student, submitter: Submitter, context: MatchContext) -> bool:
        same_name_students = context.students.find_by_name(submitter.name)
        if student in same_name_students:
            return True
        # Under anonymous marking, every submission has the local word for "Participant" as its name.
        if student.group and not (submitter.is_anonymous or context.has_identical_names):
            # The number in a group's entry name is the group's, and may equal a participant's.
            raise UnmatchedSubmissionError(
                "unknown_group", f"The worksheet has no group called '{submitter.name}'."
            )
        if context.has_identical_names and not same_name_students:
            return True
        identifier = student.row.cells[0] if student.row else ""
        return normalize_person_name(identifier) == normalize_person_name(submitter.name + submitter.id)

    @override
    def find_grade_column(
        self, roster: Roster, assignment: str, title: str, column_name: str | None
    ) -> GradeColumn:
        table = roster.table
        layout = find_layout(table)
        if len(layout.numbered_markers) > 1:
            headers = format_list(f"'{table.headers[index]}'" for index in layout.numbered_markers)
            raise ExportError(
                "multiple_markers",
                f"{table.name} has the columns {headers}: the assignment has multiple markers, so Moodle "
                "would import no grade from the worksheet. Set the number of markers to 1 or turn off "
                "marking allocation, and download the worksheet again.",
            )
        if layout.maximum is None:
            raise ExportError(
                "no_grade_column",
                f"{table.name} has no maximum grade: the assignment is graded on a scale, or not at all. "
                "Set its grade type to points, and download the worksheet again.",
            )
        max_points = parse_number(table.rows[0].get_cell(layout.maximum))
        return GradeColumn(layout.grade, table.headers[layout.grade], max_points)

    @override
    def list_locked_lines(self, table: CsvTable) -> set[int]:
        editable_index = find_layout(table).editable
        return {row.line for row in table.rows if is_word_for_no(row.get_cell(editable_index))}

    @override
    def limit_score(self, score: float, maximum: float) -> tuple[float, StudentNote]:
        return maximum, StudentNote("score_capped", "Cut to the maximum, as Moodle would skip a higher grade")

    @override
    def check_grade_sheet(self, sheet: GradeSheet) -> Iterator[Diagnostic]:
        """Warn if the editable column of `sheet` has two words: one is "no" in an unknown language."""
        editable_index = find_layout(sheet.table).editable
        word_counts = Counter(entry.row.get_cell(editable_index) for entry in sheet.entries)
        if len(word_counts) > 1:
            word = min(word_counts, key=word_counts.__getitem__)
            text = f"Moodle skips locked grades, which are either these, marked '{word}', or all others"
            ids = [
                entry.student_grade.id
                for entry in sheet.entries
                if entry.row.get_cell(editable_index) == word
            ]
            yield StudentNote("grade_possibly_locked", text).create_diagnostic(ids)

    @override
    def render_import_file(self, sheet: GradeSheet) -> bytes:
        """Return `sheet` without comments: Moodle strips their markup on export, and would store that."""
        layout = find_layout(sheet.table)
        leading_indices = range((layout.submission_time or layout.grading_time - 1) + 1)
        # Moodle would read the name under "Marker 1" as that marker's mark.
        indices = [
            *(index for index in leading_indices if index not in layout.numbered_markers),
            layout.grading_time,
        ]
        rows = [[sheet.table.headers[index] for index in indices]]
        for entry in sheet.entries:
            # Moodle reads a backslash as an escape.
            cells = {index: escape_formula(entry.row.get_cell(index).replace("\\", "/")) for index in indices}
            cells[sheet.column.position] = _ZERO_GRADE if float(entry.grade) == 0 else entry.grade
            rows.append(list(cells.values()))
        return encode_csv(rows)

    @override
    def locate_feedback(self, submission: Submission) -> str | None:
        if not submission.platform_id.isdigit():
            return None
        name = (submission.submitters[0].name or _ANONYMOUS_NAME).replace("_", " ")
        return f"{name}_{submission.platform_id}_assignsubmission_file/{REPORT_FILE_NAME}"
