"""Select the files that are imported with an assignment's masters, and the packages that it needs."""

import glob
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from grader.course.authoring.layout import list_files_recursively
from grader.course.importing.discovery import (
    OUTPUT_DIRECTORY_NAMES,
    SourceAssignment,
    find_master_in_directory,
    may_be_master,
)
from grader.course.importing.path_patterns import iter_path_patterns
from grader.course.notebooks.extensions.check_files import is_staff_module
from grader.course.notebooks.source_analysis import list_code_sources, list_imported_packages
from grader.errors import GraderError
from grader.models.sandbox import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES
from grader.text import decode_text

_MAX_TOTAL_MEGABYTES = 256
_MAX_SCRATCH_FRACTION = 0.75
_MODULE_SEARCH_DEPTH = 3  # how many ancestors of the masters' directory may hold a module that they import
# An assignment's directory is two levels below the course, which no copy may leave.
_OUTSIDE_PATH = re.compile(r"(?:\.\./){1,2}[^.*][^*]*")
# An export of the master has its solutions, so a glob that has only a suffix selects no such file.
_DOCUMENT_SUFFIXES = (".pdf", ".html", ".tex", ".docx", ".ipynb")
_RESERVED_NAMES = {"assignment.toml", "course.toml", "gradebook.db", "nbgrader_config.py", "autotests.yml"}


class FileSelection(Struct):
    """The files of one assignment. The keys of the dicts are paths relative to its new directory."""

    files: dict[str, Path] = {}  # which students receive
    hidden_files: dict[str, Path] = {}
    staff_files: dict[str, Path] = {}  # the masters, their configuration and their solution files
    unused_names: list[str] = []  # of the other entries of the masters' directory
    nested_masters: list[str] = []  # in subdirectories, and so not of this assignment
    packages: list[str] = []
    missing_packages: list[str] = []

    def read_contents(self) -> dict[str, bytes]:
        """Return the content of each file. Raise GraderError if one is unreadable, or all are too large."""
        paths = self.files | self.hidden_files | self.staff_files
        try:
            sizes = {path: path.stat().st_size for path in paths.values()}
            if sum(sizes.values()) > _MAX_TOTAL_MEGABYTES * 2**20:
                raise GraderError(
                    f"The assignment's files exceed {_MAX_TOTAL_MEGABYTES} MB. "
                    f"The largest is {max(sizes, key=sizes.__getitem__)}."
                )
            return {name: path.read_bytes() for name, path in paths.items()}
        except OSError as error:
            raise GraderError(f"Cannot read {error.filename}: {error.strerror}.") from None


def select_files(assignment: SourceAssignment) -> FileSelection:
    """Return the files that the masters of `assignment` declare or use, or else all that it owns."""
    directory, masters, selection = assignment.directory, assignment.masters, FileSelection()
    solution_files = _expand_paths(directory, (name for master in masters for name in master.solution_files))
    selection.staff_files |= solution_files
    for master in masters:
        selection.staff_files |= {path.name: path for path in (*master.config_paths, master.path)}
        selection.hidden_files |= _expand_paths(directory, master.hidden_files)
        selection.files |= _expand_paths(directory, master.student_files or ())
    candidates = _list_candidates(assignment, selection)
    for name in [name for name, path in candidates.items() if "/" not in name and is_staff_module(path)]:
        path = candidates.pop(name)
        selection.files.pop(name, None)
        if assignment.owns_directory:  # otherwise it may extend another master of that directory
            selection.staff_files[name] = path
    if assignment.owns_directory and masters[0].student_files is None and _fits_working_directory(candidates):
        selection.files |= candidates
    all_sources = [source for master in masters for source in list_code_sources(master)]
    tests = [test for master in masters for problem in master.problems for test in problem.tests]
    public_sources = {test.public_source for test in tests}
    hidden_sources = {test.source for test in tests} - public_sources
    narrative = "\n".join(cell.released_source or "" for master in masters for cell in master.cells)
    narrative += unquote(narrative)
    used_files = {name: path for name, path in candidates.items() if name in narrative}
    used_files |= _find_used_files(directory, candidates, set(all_sources) - hidden_sources | public_sources)
    selection.files |= {name: path for name, path in used_files.items() if name not in selection.hidden_files}
    selection.hidden_files |= _find_used_files(directory, candidates, hidden_sources)
    selection.hidden_files = {
        name: path for name, path in selection.hidden_files.items() if name not in selection.files
    }
    for name in solution_files:  # a listed directory may contain it
        selection.files.pop(name, None)
        selection.hidden_files.pop(name, None)
    selected_files = selection.files | selection.hidden_files | solution_files
    local_names = {_get_module_name(name) for name in selected_files}
    local_names.update(Path(name).stem for name in selected_files if name.endswith(".py"))
    imported_modules = _find_used_files(directory, selected_files, all_sources)
    for package in list_imported_packages([*all_sources, *_read_modules(imported_modules)]):
        if package not in local_names:
            (selection.packages if find_spec(package) else selection.missing_packages).append(package)
    unused_names = {name.partition("/")[0] for name in candidates.keys() - selected_files.keys()}
    selection.unused_names = sorted(unused_names - {name.partition("/")[0] for name in selected_files})
    return selection


def _expand_paths(directory: Path, names: Iterable[str]) -> dict[str, Path]:
    """Return the existing files at or under `names` in `directory`, except those too far outside it."""
    paths = [
        path
        for name in names
        for path in (
            [directory / name]
            if os.path.isfile(directory / name)
            else list_files_recursively(directory / name)
        )
    ]
    paths_by_name = {Path(os.path.relpath(path, directory)).as_posix(): path for path in paths}
    return {
        name if _OUTSIDE_PATH.fullmatch(name) or not name.startswith("../") else path.name: path
        for name, path in paths_by_name.items()
    }


def _list_candidates(assignment: SourceAssignment, selection: FileSelection) -> dict[str, Path]:
    """Return the files under the directory of `assignment` that students may receive.

    Add the masters in its subdirectories to `selection.nested_masters`.
    """
    master_stems = {master.path.stem for master in assignment.masters}
    ignored_names = {name for master in assignment.masters for name in master.ignored_files}
    ignored_files = _expand_paths(assignment.directory, ignored_names)
    files = {
        name: path
        for name, path in _remove_generated_files(_expand_paths(assignment.directory, ["."])).items()
        if name not in ignored_files and name not in selection.staff_files
        if not (path.stem in master_stems and may_be_master(path))
    }
    candidates = _remove_staff_files(files)
    selection.nested_masters = [
        name for name, path in files.items() if "/" in name and name not in candidates and may_be_master(path)
    ]
    return candidates


def _remove_generated_files(files: dict[str, Path]) -> dict[str, Path]:
    """Return `files` without the directories in which a tool wrote solutions or collected students' work."""

    def list_output_directories(name: str) -> set[tuple[str, ...]]:
        parts = tuple(name.split("/"))
        return {parts[:end] for end in range(1, len(parts)) if parts[end - 1] in OUTPUT_DIRECTORY_NAMES}

    # Without a notebook, a directory of such a name holds data.
    directories = set().union(*(list_output_directories(name) for name in files if name.endswith(".ipynb")))
    return {
        name: path for name, path in files.items() if directories.isdisjoint(list_output_directories(name))
    }


def _remove_staff_files(files: dict[str, Path]) -> dict[str, Path]:
    """Return `files` without masters, configuration, bytecode and the tools' output."""
    return {
        name: path
        for name, path in _remove_generated_files(files).items()
        if path.name not in _RESERVED_NAMES and path.suffix != ".pyc" and not _is_master(path)
    }


def _is_master(path: Path) -> bool:
    try:
        return find_master_in_directory(path) is not None
    except GraderError:  # a damaged master has solutions too
        return True


def _fits_working_directory(files: dict[str, Path]) -> bool:
    """Return whether `files` leave enough of the sandbox's directory for what a notebook writes."""
    byte_count = sum(path.stat().st_size for path in files.values())
    return max(byte_count / MAX_SCRATCH_BYTES, len(files) / MAX_SCRATCH_FILES) <= _MAX_SCRATCH_FRACTION


def _find_used_files(directory: Path, candidates: dict[str, Path], sources: Iterable[str]) -> dict[str, Path]:
    """Return the `candidates`, and the files above `directory`, that `sources` or their modules name."""
    used_files: dict[str, Path] = {}
    pending_sources = list(sources)
    while pending_sources:
        patterns = set(iter_path_patterns(pending_sources))
        packages = list_imported_packages(pending_sources)
        files = {
            name: path
            for name, path in candidates.items()
            if _get_module_name(name) in packages
            or any(_matches_pattern(name, pattern) for pattern in patterns)
        }
        files |= _find_outside_files(directory, patterns)
        for package in set(packages) - set(map(_get_module_name, files)):
            files |= _find_ancestor_module(directory, package)
        new_files = {name: path for name, path in files.items() if name not in used_files}
        used_files |= new_files
        pending_sources = _read_modules(new_files)
    return used_files


def _matches_pattern(name: str, pattern: str) -> bool:
    """Return whether the file at the relative path `name` matches the glob `pattern`, or is below it."""
    if pattern.startswith("*") and (
        name.endswith(_DOCUMENT_SUFFIXES) or name.count("/") > pattern.count("/")
    ):
        return False
    return fnmatchcase(name, pattern.replace("**/", "*")) or f"{name}/".startswith(f"{pattern}/")


def _find_outside_files(directory: Path, patterns: Iterable[str]) -> dict[str, Path]:
    """Return the files above `directory` that `patterns` match, except those that students must not get."""
    names = [
        name
        for pattern in patterns
        if _OUTSIDE_PATH.match(pattern)
        for name in (glob.glob(pattern, root_dir=directory) if "*" in pattern else [pattern])
    ]
    return _remove_staff_files(_expand_paths(directory, names))


def _find_ancestor_module(directory: Path, name: str) -> dict[str, Path]:
    """Return the files of the module `name` above `directory`, unless a package of that name is installed."""
    if find_spec(name):
        return {}
    for ancestor in directory.resolve().parents[:_MODULE_SEARCH_DEPTH]:
        is_package = any((ancestor / name).glob("*.py")) and not directory.resolve().is_relative_to(
            ancestor / name
        )
        if (ancestor / f"{name}.py").is_file() or is_package or (ancestor / name / "__init__.py").is_file():
            return _remove_staff_files(_expand_paths(ancestor, [f"{name}.py", name]))
    return {}


def _get_module_name(name: str) -> str:
    """Return the top-level module to which the file at the relative path `name` belongs."""
    return name.partition("/")[0].removesuffix(".py")


def _read_modules(files: dict[str, Path]) -> list[str]:
    return [decode_text(path.read_bytes()) for name, path in files.items() if name.endswith(".py")]
