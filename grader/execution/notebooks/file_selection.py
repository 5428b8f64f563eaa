"""Selecting the files of a notebook's working directory within the limits of the scratch directory."""

from pathlib import PurePath

from grader.errors import GraderError
from grader.execution.notebooks.cells import NotebookEnvironment
from grader.models.sandbox import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES

_PAGE_BYTES = 4096  # a tmpfs allocates whole pages
# A student's files leave this fraction of the remaining space for what the notebook writes.
_RESERVED_FRACTION = 0.25


def select_files(environment: NotebookEnvironment) -> dict[str, bytes]:
    """Return the `files` of `environment`, then as many of its `student_files` as fit.

    Raise GraderError if `files` alone exceed the limits.
    """
    files = {path: content for path, content in environment.files.items() if not PurePath(path).anchor}
    entries = set().union(*map(_list_entries, files))
    byte_count = sum(len(content) + _PAGE_BYTES for content in files.values())
    if byte_count >= MAX_SCRATCH_BYTES or len(entries) >= MAX_SCRATCH_FILES:
        raise GraderError(
            f"The notebook's files total {byte_count / 2**20:.0f} MB in {len(entries):,} files and "
            f"directories, but the sandbox holds {MAX_SCRATCH_BYTES // 2**20} MB in {MAX_SCRATCH_FILES:,}. "
            "Remove or compress some of them."
        )
    remaining_bytes = (MAX_SCRATCH_BYTES - byte_count) * (1 - _RESERVED_FRACTION)
    max_entry_count = MAX_SCRATCH_FILES - (MAX_SCRATCH_FILES - len(entries)) * _RESERVED_FRACTION
    student_files = environment.student_files
    # A virtual environment, which has many modules, is nested deeply.
    for path in sorted(
        student_files, key=lambda path: (path.count("/"), not path.endswith(".py"), len(student_files[path]))
    ):
        size = len(student_files[path]) + _PAGE_BYTES
        if path in entries or size > remaining_bytes or len(entries) >= max_entry_count:
            continue
        new_entries = _list_entries(path) - entries
        if len(entries) + len(new_entries) <= max_entry_count and not PurePath(path).anchor:
            files[path] = student_files[path]
            entries |= new_entries
            remaining_bytes -= size
    return files


def _list_entries(path: str) -> set[str]:
    """Return `path`, and the directories that contain it."""
    return {path, *(path[:index] for index, character in enumerate(path) if character == "/")}
