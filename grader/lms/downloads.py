"""Recognizing a download, zipped or unpacked, by the names of its entries."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from grader.errors import GraderError
from grader.lms.directory import get_student_id
from grader.lms.download_entries import is_directory, is_staff_file, list_children, open_download
from grader.lms.registry import load_adapters
from grader.models.submission import DIRECTORY_PLATFORM, Submission
from grader.models.suite import Suite
from grader.models.upload import DownloadEntry
from grader.submissions.release_stamps import RECEIPT_FILE_NAME

_MAX_WRAPPER_DEPTH = 3
_OUTPUT_FILE_NAMES = ("gradebook.sqlite", "grades.csv", "index.html")


def parse_download(
    path: Path,
    excluded_paths: Collection[Path] = (),
    known_ids: Collection[str] = (),
    suite: Suite | None = None,
) -> list[Submission]:
    """Return the submissions in the download `path`, apart from the staff's `excluded_paths`.

    `known_ids` are the roster's. A download that no LMS recognizes is read as a plain directory.
    `suite` selects the assignment, if the download holds several.
    """
    ignored_paths = {ignored_path.resolve() for ignored_path in excluded_paths}
    directory, student_entries = open_download(path), None
    for _ in range(_MAX_WRAPPER_DEPTH + 1):
        entries = [entry for entry in list_children(directory) if not _is_ignored(entry, ignored_paths)]
        if submissions := _read_lms_entries(entries, known_ids):
            return submissions
        for adapter in load_adapters().values():
            if suite and (submissions := adapter.parse_course(directory.name, entries, suite)):
                return submissions
        if student_entries is None or _is_class_wrapper(directory, student_entries, entries, known_ids):
            student_entries = entries
        if len(entries) != 1 or not (inner_directory := _open_wrapper(entries[0])):
            break
        directory = inner_directory
    if not student_entries:
        raise GraderError(f"{path} is empty.")
    if any(entry.name == RECEIPT_FILE_NAME for entry in student_entries):
        raise GraderError(f"{path} is one student's work. Put it in a directory, under that student's id.")
    return _read_plain_entries(student_entries, known_ids)


def _read_lms_entries(entries: list[DownloadEntry], known_ids: Collection[str]) -> list[Submission]:
    lms_adapters = dict(load_adapters())
    del lms_adapters[DIRECTORY_PLATFORM]
    for adapter in lms_adapters.values():
        submissions, remaining = adapter.parse_entries(entries, known_ids)
        if submissions:
            submissions.sort(key=lambda submission: submission.platform_id)
            # Staff may have added submissions that came by email.
            added_entries = [entry for entry in remaining if not is_staff_file(entry)]
            return submissions + _read_plain_entries(added_entries, known_ids)
    return []


def _read_plain_entries(entries: list[DownloadEntry], known_ids: Collection[str]) -> list[Submission]:
    submissions, _ = load_adapters()[DIRECTORY_PLATFORM].parse_entries(entries, known_ids)
    return submissions


def _is_ignored(entry: DownloadEntry, ignored_paths: set[Path]) -> bool:
    """Return whether `entry` is in `ignored_paths`, or is an output directory."""
    if entry.member_indices is not None:
        return False
    return entry.path in ignored_paths or all(
        os.path.exists(entry.path / name) for name in _OUTPUT_FILE_NAMES
    )


def _open_wrapper(entry: DownloadEntry) -> DownloadEntry | None:
    """Return `entry` as a directory if it may wrap the download: a directory, or a zip on disk."""
    if entry.member_indices is not None:
        return entry if is_directory(entry) else None
    with suppress(GraderError):
        return None if entry.path.is_symlink() else open_download(entry.path)
    return None


def _is_class_wrapper(
    directory: DownloadEntry,
    parent_entries: list[DownloadEntry],
    child_entries: list[DownloadEntry],
    known_ids: Collection[str],
) -> bool:
    """Return whether `directory`, listed in `parent_entries`, contains a class rather than one student."""
    if [entry.name for entry in parent_entries] != [directory.name] or get_student_id(
        parent_entries[0]
    ) in known_ids:
        return False
    return (
        parent_entries[0].member_indices is not None
        or "submissions" in directory.name.lower()
        or any(get_student_id(entry) in known_ids for entry in child_entries)
    )
