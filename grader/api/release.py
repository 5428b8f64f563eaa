"""`grader release`: write the students' bundle after a leak scan and a smoke test."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

from grader.api.build import build
from grader.api.output_directory import translate_write_errors
from grader.course.authoring.layout import Assignment, Course
from grader.course.release import typesetting
from grader.course.release.bundle_files import create_bundle_files, prepare_release
from grader.course.release.handouts import create_staff_handouts
from grader.course.release.numbering import ReleaseRecord
from grader.course.release.output import require_unmodified_bundle, write_release
from grader.course.release.smoke_test import run_smoke_test
from grader.course.release.solutions import load_solutions
from grader.lms.gradescope.autograder.archive import create_autograder_zip
from grader.models.suite import BuiltAssignment
from grader.progress import ProgressCallback
lazy from grader.course.notebooks.loading import load_masters
lazy from grader.course.release.notebooks.bundle_files import compute_imported_release, create_imported_bundle
lazy from grader.course.release.notebooks.question_changes import describe_question_changes
lazy from grader.course.release.notebooks.smoke_test import run_imported_smoke_test
lazy from grader.course.release.notebooks.solutions import create_staff_notebooks


class ReleaseResult(NamedTuple):
    """The number of a release, and the paths that were written."""

    release: int
    bundle_directory: Path
    archive: Path
    staff_handouts: list[Path]
    autograder: Path | None
    question_changes: str = ""  # how an imported assignment's questions differ from the previous release


class _ReleaseContent(NamedTuple):
    """A release's entry in `releases.json`, and its files by path."""

    record: ReleaseRecord
    bundle_files: dict[str, bytes]
    staff_handouts: dict[str, bytes]


def release(
    course: Course,
    assignment: str,
    out: str | PathLike[str],
    *,
    solutions: bool = False,
    gradescope: bool = False,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> ReleaseResult:
    """Build the `assignment` of `course`, and write its bundle to `out` as a directory and as a zip.

    For staff only, `solutions` adds a handout with the answers, and `gradescope` adds
    `ASSIGNMENT-gradescope.zip`. `jobs` is the number of workers, and `progress` a progress callback.
    """
    out, selected_assignment = Path(out), course.assignment(assignment)
    if not selected_assignment.is_imported:
        typesetting.require_programs()
    require_unmodified_bundle(out / assignment)
    (suites,) = build(course, assignment, jobs=jobs, progress=progress)
    create_release = _create_imported_release if selected_assignment.is_imported else _create_release
    release_record, bundle_files, staff_handouts = create_release(selected_assignment, suites, solutions)
    changes = (
        describe_question_changes(selected_assignment, suites) if selected_assignment.is_imported else ""
    )
    autograder_path = out / f"{assignment}-gradescope.zip" if gradescope else None
    autograder_files = {autograder_path.name: create_autograder_zip(suites)} if autograder_path else {}
    with translate_write_errors(out):
        write_release(
            out, selected_assignment, release_record, bundle_files, staff_handouts | autograder_files
        )
    handout_paths = [out / name for name in staff_handouts]
    return ReleaseResult(
        release_record.release,
        out / assignment,
        out / f"{assignment}.zip",
        handout_paths,
        autograder_path,
        changes,
    )


def _create_release(assignment: Assignment, suites: BuiltAssignment, solutions: bool) -> _ReleaseContent:
    context, release_record, pictures = prepare_release(assignment, suites, includes_solutions=solutions)
    bundle_files = create_bundle_files(context, pictures)
    references = load_solutions(assignment, context.suites.public.shared_starters)
    run_smoke_test(bundle_files, references.modules)
    staff_handouts = create_staff_handouts(context, references.problems) if solutions else {}
    return _ReleaseContent(release_record, bundle_files, staff_handouts)


def _create_imported_release(
    assignment: Assignment, suites: BuiltAssignment, solutions: bool
) -> _ReleaseContent:
    masters, release_record = load_masters(assignment), compute_imported_release(assignment, suites)
    suites.public.release = release_record.release
    bundle_files = create_imported_bundle(assignment, masters, suites)
    run_imported_smoke_test(assignment, masters, bundle_files)
    staff_notebooks = create_staff_notebooks(assignment.name, masters) if solutions else {}
    return _ReleaseContent(release_record, bundle_files, staff_notebooks)
