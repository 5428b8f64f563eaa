"""nbgrader's `submitted/STUDENT/ASSIGNMENT/`, and its exchange's `inbound/STUDENT+ASSIGNMENT+TIMESTAMP/`."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple, override
lazy from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from grader.errors import GraderError
from grader.gradebook.roster.dates import parse_datetime
from grader.gradebook.roster.tables import CsvTable
from grader.lms.adapter import ParsedEntries
from grader.lms.directory import DirectoryAdapter, get_student_id
from grader.lms.download_entries import is_directory, is_staff_file, list_children, read_entry_text
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.suite import Suite
from grader.models.upload import DownloadEntry
from grader.submissions.files import collect_files, is_ignored_name
from grader.submissions.reader import parse_submission_files
from grader.text import format_list
lazy from grader.submissions.alignment.selection import measure_release_overlap

_DIRECTORY_NAMES = ("submitted", "inbound")
_TIMESTAMP_FILE_NAME = "timestamp.txt"
_EXCHANGE_FILE_NAMES = (_TIMESTAMP_FILE_NAME, "submission_secret.txt")
# A random suffix may follow the time, whose zone may contain a plus sign.
_INBOUND_NAME = re.compile(r"([^+]+)\+([^+]+)\+(\d{4}-.*?)(?:\+[\w-]{12})?")
_ZONE_NAME = re.compile(r"(.*:\d\d(?:\.\d+)?) (?![AP]M$)([A-Za-z][\w/+-]{0,60})")
_SAMPLE_SIZE = 5
_MIN_OVERLAP = 0.25


class _SubmissionEntry(NamedTuple):
    """The directory `entry` with one student's work on one assignment, and the `timestamp` in its name."""

    student_id: str
    entry: DownloadEntry
    timestamp: str = ""


class NbgraderAdapter(DirectoryAdapter):
    """Reads the work for an imported assignment. Students are identified as in a plain directory."""

    priority = -50  # another platform's download may hold students' directories of the same form

    @override
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        return [], entries

    @override
    def recognizes_roster(self, table: CsvTable) -> bool:
        return False

    @override
    def parse_course(self, name: str, entries: list[DownloadEntry], suite: Suite) -> list[Submission]:
        if not suite.notebooks:
            return []
        for entry in entries:
            if entry.name in _DIRECTORY_NAMES and name not in _DIRECTORY_NAMES and is_directory(entry):
                if course_submissions := self.parse_course(entry.name, _list_contents(entry), suite):
                    return course_submissions
                raise GraderError(
                    f"{name}/{entry.name} has no directory STUDENT/ASSIGNMENT. Collect the assignment first, "
                    "or give the directory that holds one entry for each student."
                )
        uploads_by_assignment, unassigned_uploads = _list_uploads(entries)
        uploads = [upload for group in uploads_by_assignment.values() for upload in group]
        if not uploads or not (
            name in _DIRECTORY_NAMES or _has_timestamp_majority(uploads, unassigned_uploads)
        ):
            return []
        uploads = _select_uploads(name, uploads_by_assignment, suite)
        student_ids = {upload.student_id for upload in uploads}
        uploads += (upload for upload in unassigned_uploads if upload.student_id not in student_ids)
        submissions: dict[str, Submission] = {}
        for upload in uploads:
            id = upload.student_id
            submission = submissions.setdefault(id, Submission(self.name, id, [Submitter(id)]))
            submission.attempts.append(_read_attempt(upload))
        for submission in submissions.values():
            submission.attempts.sort(key=lambda attempt: attempt.sort_key)
        return [submissions[id] for id in sorted(submissions)]


def _list_contents(entry: DownloadEntry) -> list[DownloadEntry]:
    """Return the children of `entry`, or none if it is not a readable directory."""
    with suppress(OSError):
        return list_children(entry) if is_directory(entry) else []
    return []


def _list_uploads(
    entries: Sequence[DownloadEntry],
) -> tuple[dict[str, list[_SubmissionEntry]], list[_SubmissionEntry]]:
    """Return the uploads in `entries` by assignment, and those that are in no assignment's directory.

    The latter are files that staff added, and directories that cannot be listed, which grading reports.
    """
    uploads_by_assignment, unassigned_uploads = defaultdict(list), []
    for entry in entries:
        if match := _INBOUND_NAME.fullmatch(entry.name):
            uploads_by_assignment[match[2]].append(_SubmissionEntry(match[1], entry, match[3]))
            continue
        try:
            children = list_children(entry) if is_directory(entry) else [entry]
        except OSError:
            unassigned_uploads.append(_SubmissionEntry(entry.name, entry))
            continue
        directories = list(filter(is_directory, children))
        for directory in directories:
            uploads_by_assignment[directory.name].append(_SubmissionEntry(entry.name, directory))
        has_notebook = any(child.name.lower().endswith(".ipynb") for child in children)
        if has_notebook or (children and not directories and not is_staff_file(entry)):
            unassigned_uploads.append(_SubmissionEntry(get_student_id(entry), entry))
    return uploads_by_assignment, unassigned_uploads


def _has_timestamp_majority(
    uploads: Sequence[_SubmissionEntry], unassigned_uploads: Sequence[_SubmissionEntry]
) -> bool:
    """Return whether most students of `uploads` and `unassigned_uploads` have a timestamp among `uploads`."""
    dated_ids = {
        upload.student_id
        for upload in uploads
        if upload.timestamp or any(item.name == _TIMESTAMP_FILE_NAME for item in _list_contents(upload.entry))
    }
    return 2 * len(dated_ids) > len({upload.student_id for upload in (*uploads, *unassigned_uploads)})


def _select_uploads(
    download_name: str, uploads_by_assignment: Mapping[str, list[_SubmissionEntry]], suite: Suite
) -> list[_SubmissionEntry]:
    """Return the uploads for `suite`: those under its name, or else those that hold its notebooks.

    Raise GraderError if no assignment of `download_name` fits, or if several do.
    """
    named = [name for name in uploads_by_assignment if name == suite.assignment] or [
        name for name in uploads_by_assignment if _normalize_name(name) == _normalize_name(suite.assignment)
    ]
    overlaps = {name: _measure_overlap(uploads_by_assignment[name], suite) for name in named}
    if len(named) == 1 and overlaps[named[0]] >= 2 * _MIN_OVERLAP:
        return uploads_by_assignment[named[0]]
    overlaps = {name: _measure_overlap(uploads, suite) for name, uploads in uploads_by_assignment.items()}
    threshold = max(_MIN_OVERLAP, 0.9 * max(overlaps.values()))
    matching_names = [name for name, overlap in overlaps.items() if overlap >= threshold]
    names = [name for name in named if name in matching_names] or matching_names or named
    if len(names) == 1:
        return uploads_by_assignment[names[0]]
    if names:
        raise GraderError(
            f"In {download_name}, the assignments {format_list(names)} all hold the notebooks of "
            f"'{suite.assignment}'. Rename its directory in assignments/ to the one that you want to grade."
        )
    raise GraderError(
        f"{download_name} holds no work for '{suite.assignment}', "
        f"only for {format_list(sorted(uploads_by_assignment))}. Collect the assignment first."
    )


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _measure_overlap(uploads: Sequence[_SubmissionEntry], suite: Suite) -> float:
    """Return the median of `measure_release_overlap` with `suite` over a sample of `uploads`."""
    overlaps = []
    for upload in uploads[:: len(uploads) // _SAMPLE_SIZE or 1][:_SAMPLE_SIZE]:
        with suppress(Exception):  # grading reports it, for this submission alone
            overlaps.append(
                measure_release_overlap(parse_submission_files(collect_files([upload.entry]), {}), suite)
            )
    return sorted(overlaps)[len(overlaps) // 2] if overlaps else 0.0


def _read_attempt(upload: _SubmissionEntry) -> Attempt:
    """Return `upload` as an attempt. Without a valid timestamp it has no time, which staff must then give."""
    children = [child for child in _list_contents(upload.entry) if not is_ignored_name(child.name)]
    texts = (read_entry_text(child, 1) for child in children if child.name == _TIMESTAMP_FILE_NAME)
    time = parse_timestamp(upload.timestamp) or parse_timestamp(next(texts, "") or "")
    attempt = Attempt([child for child in children if child.name not in _EXCHANGE_FILE_NAMES])
    if not children:
        attempt.uploads = [upload.entry]
    if time:
        attempt.sort_key = f"{time.replace(tzinfo=time.tzinfo or UTC).timestamp():020.6f}"
        attempt.submitted_at = time.isoformat()
    return attempt


def parse_timestamp(text: str) -> datetime | None:
    """Return the time that nbgrader wrote as `text`, or None if it is invalid.

    A time without a zone is in UTC. An abbreviation such as BST or IST has several meanings, so it gives a
    naive result, which is in the download's time zone.
    """
    text = text.strip()
    zone_match = _ZONE_NAME.fullmatch(text)
    time_text = zone_match[1] if zone_match else re.sub(r" (?=[+-]\d\d(:?\d\d)?$)", "", text)
    try:
        time, has_time = parse_datetime(time_text, _TIMESTAMP_FILE_NAME)
    except GraderError, OverflowError:
        return None
    if not has_time:
        return None
    if not zone_match:
        return time.replace(tzinfo=time.tzinfo or UTC)
    try:
        return time.replace(tzinfo=UTC if zone_match[2] == "Z" else ZoneInfo(zone_match[2]))
    except ZoneInfoNotFoundError, ValueError, OSError:
        return time if re.fullmatch("[A-Z]{3,5}", zone_match[2]) else None
