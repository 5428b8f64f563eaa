"""Find the assignments in the notebook or directory that `grader import` is given."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.course.notebooks.documents import (
    JUPYTEXT_SUFFIXES,
    MAX_NOTEBOOK_MEGABYTES,
    NOTEBOOK_SUFFIX,
    UnsupportedLanguageError,
)
from grader.course.notebooks.loading import find_master, read_master
from grader.course.notebooks.masters import Master
from grader.errors import BuildError, GraderError
from grader.text import read_file

_MAX_TEXT_NOTEBOOK_MEGABYTES = 20
_MASTER_MARKER = re.compile(rb"grade_id|BEGIN QUESTION")
# Documentation and scripts mention the markers too, but have neither Jupytext's header nor its cells.
_SCRIPT_MARKER = re.compile(rb"(?m)^# +jupyte(?:r|xt):\s*$|^# ?(?:%%|\+ )")
_MARKDOWN_MARKER = re.compile(rb"(?m)^jupyte(?:r|xt):\s*$|^```+ ?(?:\{(?:code-cell|python)|python \w+=)")
# What the two tools generate or collect, which resembles a master.
OUTPUT_DIRECTORY_NAMES = {
    *("release", "submitted", "autograded", "feedback", "downloaded", "exchange"),
    *("dist", "student", "autograder", "submissions", "starter", "site-packages", "node_modules"),
}
_MAX_DEPTH = 4
_SOURCE_DEPTH = 3  # below nbgrader's `source`


class SourceAssignment(NamedTuple):
    """The `masters` of one assignment, which share a directory. It `owns_directory` if all files are its."""

    name: str
    masters: list[Master]
    owns_directory: bool

    @property
    def directory(self) -> Path:
        """The directory of the masters."""
        return self.masters[0].path.parent


def find_assignments(source: Path, name: str | None, excluded_directory: Path) -> list[SourceAssignment]:
    """Return the assignments in the master or directory `source`, outside `excluded_directory`.

    `name` replaces the name of the only one. Raise BuildError with the errors of all damaged masters.
    """
    if not source.exists():
        raise GraderError(f"{source} does not exist. Give a master notebook, or a directory of masters.")
    if source.resolve().is_relative_to(excluded_directory):
        raise GraderError(f"{source} is already in the course. After editing a master, run `grader build`.")
    if source.is_dir():
        errors: list[str] = []
        assignments = list(_search_directory(source, excluded_directory, errors, _MAX_DEPTH))
        if errors:
            raise BuildError("\n".join(errors))
    else:
        is_in_nbgrader_course = source.resolve().parent.parent.name == "source"
        assignments = [SourceAssignment(source.stem, [read_master(source)], is_in_nbgrader_course)]
    assignments = [item for item in assignments if any(map(_has_questions, item.masters))]
    if not assignments:
        raise BuildError(
            f"{source} has no master with a graded question: no cell has nbgrader's points, "
            "or Otter's `BEGIN QUESTION`."
        )
    return _name_assignments(assignments, name, source)


def may_be_master(path: Path) -> bool:
    """Return whether the file at `path` is a notebook, or a Jupytext file with the markers of a master."""
    if path.suffix.lower() not in JUPYTEXT_SUFFIXES:
        return path.suffix.lower() == NOTEBOOK_SUFFIX
    if path.stat().st_size > _MAX_TEXT_NOTEBOOK_MEGABYTES * 2**20:
        return False
    content = read_file(path, _MAX_TEXT_NOTEBOOK_MEGABYTES)
    jupytext_marker = _SCRIPT_MARKER if path.suffix.lower() == ".py" else _MARKDOWN_MARKER
    return bool(_MASTER_MARKER.search(content) and jupytext_marker.search(content))


def find_master_in_directory(path: Path) -> Master | None:
    """Return the master at `path`, or None for any other file. Raise GraderError if it is damaged."""
    try:
        return find_master(path) if may_be_master(path) else None
    except UnsupportedLanguageError:
        if _MASTER_MARKER.search(read_file(path, MAX_NOTEBOOK_MEGABYTES)):
            raise
        return None


def _search_directory(
    directory: Path, excluded_directory: Path, errors: list[str], depth: int
) -> Iterator[SourceAssignment]:
    """Yield the assignments in `directory`, or if it has none, those up to `depth` levels below it."""
    try:
        paths = sorted(path for path in directory.iterdir() if not path.name.startswith((".", "__")))
    except OSError as error:
        raise GraderError(f"Cannot read {directory}: {error.strerror}.") from None
    if (directory / "source").is_dir():  # nbgrader's layout, where notebooks outside it are not assignments
        error_count = len(errors)
        assignments = list(_search_directory(directory / "source", excluded_directory, errors, _SOURCE_DEPTH))
        if assignments or len(errors) > error_count:
            yield from assignments
            return
    masters = _read_masters([path for path in paths if path.is_file()], errors)
    nbgrader_masters = [master for master in masters if master.tool == "nbgrader"]
    if any(map(_has_questions, nbgrader_masters)) and directory.resolve().name != "source":
        yield SourceAssignment(directory.resolve().name, nbgrader_masters, owns_directory=True)
        masters = [master for master in masters if master.tool != "nbgrader"]
        paths = []
    graded_masters = list(filter(_has_questions, masters))
    yield from (SourceAssignment(master.path.stem, [master], False) for master in graded_masters)
    if depth and (not graded_masters or directory.resolve().name == "source"):
        for path in paths:
            is_excluded = path.name in OUTPUT_DIRECTORY_NAMES or path.resolve() == excluded_directory
            if path.is_dir() and not is_excluded:
                yield from _search_directory(path, excluded_directory, errors, depth - 1)


def _has_questions(master: Master) -> bool:
    return bool(master.problems or master.questions)


def _read_masters(paths: list[Path], errors: list[str]) -> list[Master]:
    """Return the masters among `paths`, and add to `errors`. Of a Jupytext pair, the notebook counts."""
    notebook_stems = {path.stem for path in paths if path.suffix.lower() == ".ipynb"}
    masters = []
    for path in paths:
        try:
            is_paired = path.suffix.lower() != ".ipynb" and path.stem in notebook_stems
            if not is_paired and (master := find_master_in_directory(path)):
                masters.append(master)
        except GraderError as error:
            errors.append(str(error))
    return masters


def _name_assignments(
    assignments: list[SourceAssignment], name: str | None, source: Path
) -> list[SourceAssignment]:
    if name is not None:
        if len(assignments) > 1:
            raise GraderError(f"--name needs a single assignment, but {source} has {len(assignments)}.")
        if not name or name != _normalize_name(name):
            raise GraderError(f"The name {name!r} may have only letters, digits, `_` and `-`.")
        return [assignments[0]._replace(name=name)]
    assignments_by_name: dict[str, SourceAssignment] = {}
    name_counts = Counter(_normalize_name(assignment.name).casefold() for assignment in assignments)
    for assignment in assignments:
        normalized_name = _normalize_name(assignment.name) or "assignment"
        if name_counts[normalized_name.casefold()] > 1:
            normalized_name = _qualify_name(assignment, source)
        if other := assignments_by_name.get(normalized_name.casefold()):
            raise GraderError(
                f"{other.masters[0].path} and {assignment.masters[0].path} would both be the assignment "
                f"{normalized_name}. Import each one with its own --name."
            )
        assignments_by_name[normalized_name.casefold()] = assignment._replace(name=normalized_name)
    return list(assignments_by_name.values())


def _qualify_name(assignment: SourceAssignment, source: Path) -> str:
    """Return the name of `assignment` after those of its directories below `source`."""
    parts = [*assignment.directory.relative_to(source).parts, assignment.name]
    return _normalize_name("_".join(dict.fromkeys(part for part in parts if part != "source")))


def _normalize_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name).lstrip("-")
