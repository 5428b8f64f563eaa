"""Blackboard. A download's entries are TITLE_USERNAME_attempt_TIME_FILE, and a receipt for each attempt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import timedelta
from html import escape
from typing import override

from grader.csv_output import encode_csv, escape_formula
from grader.gradebook.roster.dates import parse_datetime
from grader.gradebook.roster.groups import GroupIndex
from grader.gradebook.roster.names import find_common_prefix
from grader.gradebook.roster.platforms import MatchContext
from grader.gradebook.roster.rosters import Student
from grader.gradebook.roster.student_index import StudentIndex
from grader.gradebook.roster.tables import CsvTable, normalize_header
from grader.lms.adapter import LmsAdapter, ParsedEntries
from grader.lms.download_entries import copy_with_name, read_entry_text
from grader.lms.export.columns import GradeColumn, parse_max_points
from grader.lms.export.diagnostics import create_warning
from grader.lms.export.grade_sheet import GradeSheet
from grader.lms.incremental_uploads import inherit_previous_files
from grader.lms.roster_signatures import has_import_markers, has_name_id_and_section
from grader.models.diagnostics import Diagnostic
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.upload import DownloadEntry
from grader.text import truncate_text

# The word "attempt" is translated.
_ENTRY_NAME = re.compile(r"(.+?_.+?)_[^\W\d_]+_(\d{4}-\d\d-\d\d)-(\d\d-\d\d-\d\d)(?:\.txt|_(.+))")
_RECEIPT_SUBMITTER = re.compile(r"[^:\n]{1,40}: *(.{0,200}) \(([^()\n]{1,200})\) *$", re.MULTILINE)
_RECEIPT_FILE = re.compile(
    r"^[ \t]+[^:\n]{1,40}: *(.{1,300})\n[ \t]+[^:\n]{1,40}: *(.{1,600})$", re.MULTILINE
)
_COLUMN_ID = re.compile(r"\| *\d+ *$")
_GRADE_HEADER = re.compile(r"(.+?) *\[[^\[\]:]*: *([\d.,]+) *([^\[\]]*)\] *\| *(\d+)")
_OTHER_GRADE_TYPES = ("percentage", "letter", "text", "complete incomplete")
_COMMENT_HEADERS = ["grading notes", "notes format", "feedback to learner", "feedback format"]
_COMMENT_START, _COMMENT_END = "From the autograder:", "(End of the autograder's comment.)"
_AUTOGRADER_COMMENT = re.compile(rf"(<p>)?{_COMMENT_START}.*{re.escape(_COMMENT_END)}(</p>)?", re.DOTALL)
_MAX_COMMENT_CHARACTERS = 2000


class BlackboardAdapter(LmsAdapter):
    """Reads the assignment file download and the Work Offline export. Feedback goes into the import file."""

    has_supplementary_uploads = True
    roster_description = "the grades that {title}'s Work Offline downloads"

    @override
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        # By TITLE_USERNAME, then by time, then by file name, which is empty for the receipt.
        files: dict[str, dict[str, dict[str, DownloadEntry]]] = defaultdict(lambda: defaultdict(dict))
        remaining_entries = []
        for entry in entries:
            if match := _ENTRY_NAME.fullmatch(entry.name):
                files[match[1]][f"{match[2]}T{match[3].replace('-', ':')}"][match[4] or ""] = entry
            else:
                remaining_entries.append(entry)
        common_prefix = find_common_prefix(list(files))
        if "_" not in common_prefix:  # no title
            return [], entries
        submissions: dict[str, Submission] = {}
        for prefix, files_by_time in files.items():
            receipts = {
                time: read_entry_text(names[""], 16) or ""
                for time, names in files_by_time.items()
                if "" in names
            }
            submitter = _read_submitter(prefix, list(receipts.values()), common_prefix, known_ids)
            submission = submissions.setdefault(
                submitter.id, Submission(self.name, submitter.id, [submitter])
            )
            attempts = [
                _read_attempt(time, files_by_time[time], receipts.get(time, ""))
                for time in sorted(files_by_time)
            ]
            submission.attempts += inherit_previous_files(attempts, timedelta())
        return list(submissions.values()), remaining_entries

    @override
    def recognizes_roster(self, table: CsvTable) -> bool:
        # On any platform, the title of a grade item may end like a column id.
        if has_import_markers(table) or has_name_id_and_section(table):
            return False
        return "username" in table.normalized_headers and any(map(_COLUMN_ID.search, table.headers))

    @override
    def find_groups(self, submission: Submission, groups: GroupIndex, students: StudentIndex) -> list[str]:
        is_student = students.find_by_id(submission.platform_id)
        return [] if is_student else super().find_groups(submission, groups, students)

    @override
    def confirm_student(self, student: Student, submitter: Submitter, context: MatchContext) -> bool:
        return context.is_platform_roster

    @override
    def list_grade_columns(self, table: CsvTable) -> Iterator[GradeColumn]:
        for index, header in enumerate(table.headers):
            if (match := _GRADE_HEADER.fullmatch(header)) and normalize_header(
                match[3]
            ) not in _OTHER_GRADE_TYPES:
                yield GradeColumn(index, match[1], parse_max_points(match[2]), match[4])

    @override
    def check_grade_sheet(self, sheet: GradeSheet) -> Iterator[Diagnostic]:
        if not _find_comment_columns(sheet):
            yield create_warning(
                "no_comment_columns",
                "No feedback was added. For that, download this one column with its comments.",
            )

    @override
    def render_import_file(self, sheet: GradeSheet) -> bytes:
        """Add comments to `sheet` only if its roster has the existing ones, so that none is overwritten."""
        table, comment_indices = sheet.table, _find_comment_columns(sheet)
        name_indices = [
            index for index in map(table.find_column, ["last name", "first name"]) if index is not None
        ]
        username_index = table.normalized_headers.index("username")
        indices = (*name_indices, username_index, sheet.column.position, *comment_indices)
        rows = [[table.headers[index] for index in indices]]
        for student_grade, row, grade in sheet.entries:
            comments = [row.cells[index] for index in comment_indices]
            if comments and not (comments[2].strip() and comments[3].strip().upper() == "PLAIN_TEXT"):
                comments[2:] = _merge_feedback(sheet.render_comment(student_grade), *comments[2:])
            names = (escape_formula(row.get_cell(index)) for index in name_indices)
            rows.append([*names, row.get_cell(username_index), grade, *comments])
        return encode_csv(rows, quote_all=True)


def _read_submitter(
    prefix: str, receipts: list[str], common_prefix: str, known_ids: Collection[str]
) -> Submitter:
    """Return the submitter in `prefix`, which is TITLE_USERNAME. Both parts may contain underscores."""
    for match in filter(None, map(_RECEIPT_SUBMITTER.match, receipts)):
        if prefix.endswith(f"_{match[2]}"):
            return Submitter(match[2], match[1])
    usernames = [prefix[index + 1 :] for index, character in enumerate(common_prefix) if character == "_"]
    return Submitter(next((username for username in usernames if username in known_ids), usernames[-1]))


def _read_attempt(time: str, files: dict[str, DownloadEntry], receipt: str) -> Attempt:
    original_names = {
        entry_name.strip(): re.split(r"[/\\]", path.strip())[-1]
        for path, entry_name in _RECEIPT_FILE.findall(receipt)
    }
    uploads: dict[str, DownloadEntry] = {}
    for name, entry in files.items():
        if name:
            original_name = original_names.get(entry.name) or name
            name = name if original_name in uploads else original_name
            uploads[name] = copy_with_name(entry, name)
    parse_datetime(time, next(iter(files.values())).name)  # raises for an invalid time
    return Attempt(list(uploads.values()), time, time, entry_names=[entry.name for entry in files.values()])


def _find_comment_columns(sheet: GradeSheet) -> range:
    start = sheet.column.position + 1
    stop = start + len(_COMMENT_HEADERS)
    return range(start, stop) if sheet.table.normalized_headers[start:stop] == _COMMENT_HEADERS else range(0)


def _merge_feedback(comment: str, old_feedback: str, old_format: str) -> tuple[str, str]:
    """Return the feedback and its format: `comment`, then the part of `old_feedback` that staff wrote."""
    text = escape(truncate_text(comment, _MAX_COMMENT_CHARACTERS), quote=False).replace("\n", "<br>")
    staff_feedback = _AUTOGRADER_COMMENT.sub("", old_feedback).strip()
    feedback = f"<p>{_COMMENT_START}<br>{text}<br>{_COMMENT_END}</p>{staff_feedback}"
    return feedback, (staff_feedback and old_format) or "HTML"
