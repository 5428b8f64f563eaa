"""`grader import`: validate nbgrader or Otter assignments in a temporary course, then copy them."""

import json
import math
import secrets
import shutil
import tempfile
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from grader.course.authoring.layout import Course, open_course
from grader.course.build.pools import start_pool
from grader.course.importing.advice import list_advice
from grader.course.importing.discovery import SourceAssignment, find_assignments
from grader.course.importing.files import FileSelection, select_files
from grader.course.importing.merging import merge_files, require_same_assignment, write_files
from grader.course.importing.settings_file import format_settings
from grader.course.importing.summaries import ImportResult, summarize_questions
from grader.course.notebooks.building import list_graded_failures, record_masters, save_recordings
from grader.course.notebooks.loading import load_masters
from grader.course.notebooks.masters import Master
from grader.course.notebooks.recordings import MasterRecording
from grader.errors import BuildError, GraderError
from grader.execution.pool import get_default_worker_count
from grader.models.settings import CourseSettings
from grader.progress import ProgressCallback
from grader.text import format_list

_SETTINGS_FILE_NAME = "assignment.toml"
_DEFAULT_CELL_SECONDS = 30  # nbgrader's default; Otter has none
# How long a master's cell may run during the import. A master for Otter has never had a limit.
_VALIDATION_CELL_SECONDS = {"nbgrader": 60, "otter": 300}
_MAX_CELL_SECONDS = 3600


class _ValidatedImport(NamedTuple):
    """An assignment whose masters have run. `contents` are its files, before edits are taken into account."""

    source: SourceAssignment
    selection: FileSelection
    contents: dict[str, bytes]
    masters: list[Master]
    recordings: list[MasterRecording]


def import_assignments(
    course: Course | str | PathLike[str],
    source: str | PathLike[str],
    *,
    name: str | None = None,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> list[ImportResult]:
    """Import the master notebook, assignment directory or course at `source` into `course`.

    `course` may be a directory, which becomes a course if it is not one. `name` replaces the name of a single
    assignment. The masters run in `jobs` workers, and report to `progress`. If one is unusable, nothing is
    written.
    """
    root = course.root if isinstance(course, Course) else Path(course).resolve()
    is_new_course = not (root / "course.toml").exists()
    settings = (
        CourseSettings(root.name, secrets.randbits(60)) if is_new_course else open_course(root).settings
    )
    validated_imports, errors = [], []
    for source_assignment in find_assignments(Path(source), name, root / "assignments"):
        try:
            validated_imports.append(
                _validate_import(Course(root, settings), source_assignment, jobs, progress)
            )
        except BuildError as error:
            errors.append(str(error))
    if errors:
        advice = " The other assignments can be imported one at a time." if validated_imports else ""
        raise BuildError("\n".join([*errors, f"Nothing was imported.{advice}"]))
    try:
        if is_new_course:
            title = json.dumps(settings.title, ensure_ascii=False)
            text = f"title = {title}\nhidden_seed = {settings.hidden_seed}\n"
            write_files(root, {"course.toml": text.encode(errors="replace")})
        return [_write_import(open_course(root), item) for item in validated_imports]
    except OSError as error:
        raise GraderError(f"Cannot write {error.filename}: {error.strerror}.") from None


def _validate_import(
    course: Course, source: SourceAssignment, jobs: int | None, progress: ProgressCallback | None
) -> _ValidatedImport:
    """Run the masters of `source` on a copy of what its directory in `course` would hold."""
    selection = select_files(source)
    contents = selection.read_contents()
    configured_seconds = max(master.timeout_seconds or _DEFAULT_CELL_SECONDS for master in source.masters)
    min_seconds = _VALIDATION_CELL_SECONDS[source.masters[0].tool]
    validation_seconds = min(max(configured_seconds, min_seconds), _MAX_CELL_SECONDS)
    contents[_SETTINGS_FILE_NAME] = format_settings(source, selection, validation_seconds, {})
    directory = course.root / "assignments" / source.name
    require_same_assignment(directory, [master.path.name for master in source.masters])
    merge = merge_files(directory, contents)
    with tempfile.TemporaryDirectory() as temporary_root:
        staging_directory = Path(temporary_root, "assignments", source.name)
        write_files(staging_directory, {name: contents[name] for name in contents if name.startswith("../")})
        if directory.is_dir():
            shutil.copytree(directory, staging_directory, dirs_exist_ok=True)
        write_files(staging_directory, merge.changed_files)
        try:
            assignment = Course(Path(temporary_root), replace(course.settings, order=())).assignment(
                source.name
            )
            masters = load_masters(assignment)
            worker_count = min(len(masters), get_default_worker_count() if jobs is None else jobs)
            with start_pool([assignment], "if possible", worker_count) as pool:
                recordings = record_masters(assignment, pool, progress, scores_stub=True)
        except GraderError as error:
            raise BuildError(str(error).replace(str(staging_directory), str(source.directory))) from None
    failures = {id: reason for recording in recordings for id, reason in recording.failures.items()}
    _require_passing_problem(source, selection, recordings, failures)
    required_seconds = max(recording.notebook.min_cell_seconds for recording in recordings)
    # A multiple, so that importing again seldom changes the limit, and with it the version of every problem.
    cpu_seconds = configured_seconds * max(1, math.ceil(required_seconds / configured_seconds))
    contents[_SETTINGS_FILE_NAME] = format_settings(
        source, selection, min(cpu_seconds, _MAX_CELL_SECONDS), failures
    )
    return _ValidatedImport(source, selection, contents, masters, recordings)


def _require_passing_problem(
    source: SourceAssignment,
    selection: FileSelection,
    recordings: list[MasterRecording],
    failures: dict[str, str],
) -> None:
    """Raise BuildError if `recordings` have problems, and all of them are among `failures`."""
    if not failures or len(failures) < sum(len(recording.problems) for recording in recordings):
        return
    master, recording = next(
        item for item in zip(source.masters, recordings, strict=True) if item[1].failures
    )
    problem_id, reason = next(iter(recording.failures.items()))
    advice = _list_remedies(selection, recordings) or [
        "Is it the instructor's version, with the solutions, and does it run from top to bottom in Jupyter?"
    ]
    message = f"{master.path} passes none of its tests. It fails {problem_id} at {reason.rstrip('.')}."
    raise BuildError("\n  ".join([message, *recording.cell_errors[:3], *advice]))


def _list_remedies(selection: FileSelection, recordings: list[MasterRecording]) -> list[str]:
    errors = [error for item in recordings for error in (*item.cell_errors, *item.failures.values())]
    return list_advice(errors, selection.missing_packages)


def _write_import(course: Course, validated_import: _ValidatedImport) -> ImportResult:
    source, selection, contents, masters, recordings = validated_import
    directory = course.root / "assignments" / source.name
    merge = merge_files(directory, contents)
    write_files(directory, merge.changed_files)
    assignment = course.assignment(source.name)
    failure_messages = list_graded_failures(assignment, recordings)
    if not failure_messages:
        save_recordings(assignment, recordings)
    notes = [
        *_list_remedies(selection, recordings),
        *(
            f"{master.path.name}: {note}" if len(masters) > 1 and note.startswith("Cell") else note
            for master in masters
            for note in master.notes
        ),
        *(error for recording in recordings for error in recording.cell_errors),
        *failure_messages,
    ]
    if selection.unused_names:
        notes.append(f"Not copied, since no master names them: {format_list(selection.unused_names)}.")
    if names := selection.nested_masters:
        notes.append(
            f"Not imported, since they are in subdirectories: {format_list(names)}. Import each by its path."
        )
    return ImportResult(
        source.name,
        directory,
        list(summarize_questions(assignment, masters, recordings)),
        [*assignment.settings.files, *assignment.settings.hidden_files],
        list(assignment.settings.packages or ()),
        merge.kept_names,
        list(dict.fromkeys(notes)),
    )
