"""`grader build`: validate a course's problems, and generate their suites and `starter/`."""

from pathlib import Path

from grader.course.authoring.layout import Course, list_files_recursively
from grader.course.build.suites import build_assignments
from grader.errors import BuildError, GraderError
from grader.models.suite import BuiltAssignment
from grader.progress import ProgressCallback


def build(
    course: Course,
    assignment: str | None = None,
    *,
    check: bool = False,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> list[BuiltAssignment]:
    """Build the `assignment` of `course` with that name, or all, and write `starter/`.

    With `check`, write nothing there and raise GraderError if it is out of date. `jobs` is the number of
    workers, and `progress` a progress callback.
    """
    assignments = [course.assignment(assignment)] if assignment else course.assignments()
    built_assignments = build_assignments(assignments, jobs=jobs, progress=progress)
    expected_files = {
        course.root / "starter" / suites.hidden.assignment / name: content
        for suites in built_assignments
        for name, content in suites.starter_files.items()
    }
    _update_starter(course.root / "starter" / (assignment or ""), expected_files, check)
    return built_assignments


def _update_starter(directory: Path, expected_files: dict[Path, bytes], check: bool) -> None:
    try:
        actual_files = {
            path: path.read_bytes()
            for path in list_files_recursively(directory)
            if path.suffix == ".py" or path in expected_files
        }
        # Compare by line, because Git may have converted the line endings.
        stale_paths = [
            path
            for path in sorted(actual_files.keys() | expected_files.keys())
            if path not in actual_files
            or path not in expected_files
            or actual_files[path].splitlines() != expected_files[path].splitlines()
        ]
        if stale_paths and check:
            raise BuildError(f"{stale_paths[0]} is out of date. Run `grader build`.")
        for path in stale_paths:
            if path in expected_files:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(expected_files[path])
            else:
                path.unlink()
    except OSError as error:
        raise GraderError(f"Cannot write {error.filename}: {error.strerror}.") from None
