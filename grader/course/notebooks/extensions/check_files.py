"""Find the check files of an imported assignment, without running them."""

import os
import re
from collections.abc import Iterable
from os.path import normpath
from pathlib import Path

from grader.course.authoring.layout import Assignment
from grader.text import decode_text

JUDGES_FILE_NAME = "judges.py"

_GRADER_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+grader\b", re.MULTILINE)
_COURSE_IMPORT = re.compile(r"^[ \t]*from[ \t]+(?:\.|assignments\.)", re.MULTILINE)
_API_USE = re.compile(r"(?:(?<![.\w])|grader\.)extend\(|\bgrader\.(?:judges|adapters)\b")


def list_unlisted_modules(assignment: Assignment) -> list[Path]:
    """Return the .py files at the top of the directory of `assignment` that its settings do not list."""
    settings, directory = assignment.settings, assignment.directory
    names = (*settings.notebooks, *settings.files, *settings.hidden_files)
    listed_paths = {Path(normpath(directory / name)) for name in names}
    paths = () if directory in listed_paths else directory.glob("[!.]*.py")
    return sorted(path for path in paths if path not in listed_paths and path.is_file())


def list_check_files(assignment: Assignment) -> list[Path]:
    """Return the unlisted modules of `assignment` that can declare something, judging by their imports."""
    return [
        path
        for path in list_unlisted_modules(assignment)
        if path.name != JUDGES_FILE_NAME
        and (_GRADER_IMPORT.search(source := decode_text(path.read_bytes())) or _COURSE_IMPORT.search(source))
    ]


def is_staff_module(path: Path) -> bool:
    """Return whether the file at `path` extends a problem, or defines judges for one."""
    is_readable = path.suffix == ".py" and os.access(path, os.R_OK)
    source = decode_text(path.read_bytes()) if is_readable else ""
    return bool(_GRADER_IMPORT.search(source) and _API_USE.search(source))


def describe_unlisted_imports(assignment: Assignment, errors: Iterable[str]) -> list[str]:
    """Return a message for each unlisted module of `assignment` that one of `errors` failed to import."""
    text = "\n".join(errors)
    return [
        f"{assignment.name}: the master cannot import {path.name}, since assignment.toml does not list it. "
        f'Add "{path.name}" to `files`, or to `hidden_files` if only hidden tests use it.'
        for path in list_unlisted_modules(assignment)
        if f"No module named '{path.stem}'" in text
    ]
