"""`grader demo`: generate submissions from the course's own code, and grade them like a real class."""

import shutil
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from grader.api.demo_submissions import generate_demo_submissions
from grader.api.grade import GradeResult, create_assignment_info, run_grading_steps
from grader.api.grade_request import GradeRequest
from grader.api.output_directory import (
    open_or_create_gradebook,
    prepare_output_directory,
    translate_write_errors,
)
from grader.course.authoring.layout import Assignment, Course
from grader.course.build.pools import start_pool
from grader.course.build.suites import build_assignments
from grader.course.release.output import write_files
from grader.errors import GraderError
from grader.execution.pool import WorkerPool
from grader.gradebook.database.downloads import read_downloads, set_download_withdrawn
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.staff_file_copies import save_staff_file_copies
from grader.models.suite import BuiltAssignment, Suite
from grader.progress import ProgressCallback
from grader.text import format_list
lazy from grader.api.demo_notebooks import generate_demo_notebooks

_ASSIGNMENT_NAME = "the demo class"


class _DemoInputs(NamedTuple):
    """The `suites` that grade the download `files`, which answers the assignments with `graded_names`."""

    suites: BuiltAssignment
    files: dict[str, bytes]
    graded_names: list[str]


def demo(
    course: Course,
    out: str | PathLike[str] = "demo-results",
    *,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> GradeResult:
    """Grade generated submissions to all assignments of `course`, and write the results to `out`.

    Imported assignments are left out, unless there are no others: then it takes the first that has tests.
    `jobs` is the number of workers, and `progress` a progress callback.
    """
    out, all_assignments = Path(out), course.assignments()
    assignments = [item for item in all_assignments if not item.is_imported] or all_assignments
    directory = out / "demo-submissions"
    with prepare_output_directory(out), start_pool(assignments, "if possible", jobs, [out]) as pool:
        prepare_demo = _prepare_imported_demo if assignments[0].is_imported else _prepare_merged_demo
        suites, files, graded_names = prepare_demo(assignments, pool, progress)
        request = GradeRequest(
            course,
            create_assignment_info(course, suites, []),
            suites,
            out,
            directory,
            trust_download=True,
            use_stored_staff_files=True,
        )
        with open_or_create_gradebook(out, _ASSIGNMENT_NAME) as gradebook:
            with translate_write_errors(out):
                shutil.rmtree(directory, ignore_errors=True)
                write_files(directory, files)
            _discard_earlier_runs(gradebook)
            result = run_grading_steps(gradebook, request, pool, progress)
    if names := [item.name for item in all_assignments if item.is_imported and item.name not in graded_names]:
        result.notes.append(
            f"The demo leaves out {format_list(names)}: an imported assignment cannot share a class with "
            "another. To try one, give `grader grade` a directory that holds its master."
        )
    return result


def _prepare_merged_demo(
    assignments: list[Assignment], pool: WorkerPool, progress: ProgressCallback | None
) -> _DemoInputs:
    built_assignments = build_assignments(assignments, pool, progress=progress)
    built_by_name = dict(_select_compatible_assignments(assignments, built_assignments))
    public_suite = _merge_suites([suites.public for suites in built_by_name.values()])
    hidden_suite = _merge_suites([suites.hidden for suites in built_by_name.values()])
    files = generate_demo_submissions(assignments[0].course, built_by_name)
    return _DemoInputs(BuiltAssignment(public_suite, hidden_suite, {}), files, list(built_by_name))


def _prepare_imported_demo(
    assignments: list[Assignment], pool: WorkerPool, progress: ProgressCallback | None
) -> _DemoInputs:
    for assignment in assignments:
        (suites,) = build_assignments([assignment], pool, progress=progress)
        if suites.hidden.problems:
            public_suite, hidden_suite = (
                replace(suite, assignment=_ASSIGNMENT_NAME) for suite in (suites.public, suites.hidden)
            )
            files = generate_demo_notebooks(assignment)
            return _DemoInputs(BuiltAssignment(public_suite, hidden_suite, {}), files, [assignment.name])
    raise GraderError("The course has only written questions, so a demo has nothing to grade.")


def _discard_earlier_runs(gradebook: Gradebook) -> None:
    with gradebook.write_transaction():
        save_staff_file_copies(gradebook, {})
        for download in read_downloads(gradebook):
            set_download_withdrawn(gradebook, download.id, True)


def _select_compatible_assignments(
    assignments: list[Assignment], built_assignments: list[BuiltAssignment]
) -> Iterator[tuple[str, BuiltAssignment]]:
    """Skip each assignment that reuses an earlier one's names, because one submission answers them all."""
    used_names: set[tuple[str, str]] = set()
    for assignment, suites in zip(assignments, built_assignments, strict=True):
        problems = suites.hidden.problems
        names = {("problem", problem.id) for problem in problems}
        names |= {("file", name) for name in suites.starter_files}
        names |= {("function", target.function) for problem in problems for target in problem.targets}
        if used_names.isdisjoint(names):
            used_names |= names
            yield assignment.name, suites


def _merge_suites(suites: list[Suite]) -> Suite:
    problems = [problem for suite in suites for problem in suite.problems]
    provided_files = {path: content for suite in suites for path, content in suite.provided_files.items()}
    shared_starters = {path: source for suite in suites for path, source in suite.shared_starters.items()}
    return Suite(
        _ASSIGNMENT_NAME, "Demo submissions", problems, provided_files, shared_starters=shared_starters
    )
