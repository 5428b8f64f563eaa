"""Brightspace. A download's entries are USER-ASSIGNMENT - NAME - DATE TIME, as directories or flat."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import override

from grader.csv_output import encode_csv
from grader.gradebook.roster.dates import parse_datetime
from grader.gradebook.roster.platforms import MatchContext
from grader.gradebook.roster.rosters import Student
from grader.gradebook.roster.tables import CsvTable
from grader.lms.adapter import LmsAdapter, ParsedEntries
from grader.lms.download_entries import list_uploaded_entries
from grader.lms.export.columns import GradeColumn, parse_max_points
from grader.lms.export.diagnostics import ExportError, StudentNote
from grader.lms.export.feedback import REPORT_FILE_NAME
from grader.lms.export.grade_sheet import GradeSheet
from grader.lms.incremental_uploads import inherit_previous_files
from grader.lms.roster_signatures import has_import_markers
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.upload import DownloadEntry

# The time has no colon and no leading zero, so 120 AM is 1:20.
_ENTRY_NAME = re.compile(
    r"(?P<prefix>(?P<first_id>\d{1,20})-(?P<second_id>\d{1,20}) - (?P<name>.+?) - "
    r"(?P<date>(?:(?! - ).){0,30}\d{4}(?:(?! - ).){0,30}?),? (?P<hour>\d{1,2})[:_.h]?(?P<minute>[0-5]\d)"
    r"(?P<meridiem>\s?[AaPp]\.?\s?[Mm]\.?)?)(?: - (?P<file>.+))?"
)
_GRADE_HEADER = re.compile(r"(.+) Points Grade(?: *<Numeric MaxPoints:([\d.,]+).*>)?", re.IGNORECASE)
_MAX_SUPPLEMENT_DELAY = timedelta(minutes=10)
type _MatchedEntry = tuple[re.Match[str], DownloadEntry]


class BrightspaceAdapter(LmsAdapter):
    """Reads the download of an assignment's submissions, and the export of grades."""

    has_download_ids_in_roster = False
    has_supplementary_uploads = True
    has_feedback_archive = True

    @override
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        matched_entries = [
            (match, entry) for entry in entries if (match := _ENTRY_NAME.fullmatch(entry.name))
        ]
        # The id that all entries share is the assignment's.
        first_ids, second_ids = (
            {match[group] for match, _ in matched_entries} for group in ("first_id", "second_id")
        )
        user_group = "second_id" if len(first_ids) == 1 < len(second_ids) else "first_id"
        files_by_user: dict[str, list[_MatchedEntry]] = defaultdict(list)
        for match, entry in matched_entries:
            files_by_user[match[user_group]].append((match, entry))
        submissions = [
            Submission(self.name, user_id, [Submitter(user_id, files[0][0]["name"])], _read_attempts(files))
            for user_id, files in files_by_user.items()
        ]
        return submissions, [entry for entry in entries if not _ENTRY_NAME.fullmatch(entry.name)]

    @override
    def recognizes_roster(self, table: CsvTable) -> bool:
        return has_import_markers(table)

    @override
    def find_students(self, submitter: Submitter, context: MatchContext) -> tuple[list[Student], str]:
        """Match the username or number that some sites put before the name: no roster has `submitter.id`."""
        index = context.students
        id, _, name = submitter.name.partition(" ")
        students = [] if index.find_by_name(submitter.name) else index.find_by_id(id)
        if students and (any(map(str.isdigit, id)) or index.find_by_name(name) or not students[0].name):
            return students, name.strip("- ")
        return [], submitter.name

    @override
    def list_grade_columns(self, table: CsvTable) -> Iterator[GradeColumn]:
        for index, header in enumerate(table.headers):
            if match := _GRADE_HEADER.fullmatch(header):
                yield GradeColumn(index, match[1], parse_max_points(match[2] or ""))

    @override
    def limit_score(self, score: float, maximum: float) -> tuple[float, StudentNote]:
        text = "Above the maximum, which needs 'Can Exceed' on the grade item"
        return score, StudentNote("score_above_maximum", text)

    @override
    def render_import_file(self, sheet: GradeSheet) -> bytes:
        table, headers = sheet.table, ("OrgDefinedId", "Username")
        id_columns = {header: index for header in headers if (index := table.find_column(header)) is not None}
        if not id_columns:
            raise ExportError("no_id_column", f"{table.name} needs a column OrgDefinedId or Username.")
        rows = [[*id_columns, f"{sheet.column.title} Points Grade", "End-of-Line Indicator"]]
        for entry in sheet.entries:
            ids = (entry.row.get_cell(index).lstrip("#") for index in id_columns.values())
            rows.append([*(f"#{id}" if id else "" for id in ids), entry.grade, "#"])
        return encode_csv(rows)

    @override
    def locate_feedback(self, submission: Submission) -> str | None:
        match = _ENTRY_NAME.fullmatch(submission.attempts[-1].entry_names[0])
        return f"{match['prefix']}{' - ' if match['file'] else '/'}{REPORT_FILE_NAME}" if match else None


def _read_attempts(files: list[_MatchedEntry]) -> list[Attempt]:
    files_by_time: dict[datetime, list[_MatchedEntry]] = defaultdict(list)
    for match, entry in files:
        text = f"{match['date']} {match['hour']}:{match['minute']}{match['meridiem'] or ''}"
        files_by_time[parse_datetime(text, entry.name).value].append((match, entry))
    attempts = []
    for time, matched_entries in sorted(files_by_time.items()):
        uploads = [
            upload
            for match, entry in matched_entries
            for upload in list_uploaded_entries(entry, match["file"] or "")
        ]
        entry_names = [entry.name for _, entry in matched_entries]
        attempts.append(Attempt(uploads, time.isoformat(), time.isoformat(), entry_names=entry_names))
    return inherit_previous_files(attempts, _MAX_SUPPLEMENT_DELAY)
