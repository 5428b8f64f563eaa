"""`grader grade`: from a download to the gradebook and the reports. `run_grading_steps` lists the steps."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from grader.api.download_steps import read_download, store_attempts
from grader.api.grade_request import GradeRequest
from grader.api.jobs import plan_jobs, run_jobs, save_results
from grader.api.output_directory import SUBDIRECTORY_NAMES, open_or_create_gradebook, prepare_output_directory
from grader.api.pools import create_cluster_pool
from grader.api.report import AnyPath, get_filesystem_stem, record_grades, write_reports
from grader.course.authoring.layout import Course
from grader.course.authoring.questions import load_assigned_questions
from grader.course.build.cache import compute_value_digest
from grader.course.build.pools import Confinement, start_pool
from grader.course.build.suites import build_assignments
from grader.course.release import numbering
from grader.errors import GraderError, make_unknown_name_error
from grader.execution.pool import WorkerPool
from grader.gradebook.database.assignment import AssignmentInfo, ProblemInfo
from grader.gradebook.database.connection import GRADEBOOK_FILE_NAME
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.history import ScoreChange
from grader.gradebook.database.staff_file_copies import save_staff_file_copies
from grader.gradebook.database.submissions import read_scored_submissions
from grader.gradebook.grades.computation import compute_grades
from grader.gradebook.policy.staff_files import load_staff_files
from grader.gradebook.roster.matching import match_roster
from grader.grading.points import compute_max_score
from grader.lms.registry import load_adapters
from grader.models.questions import WrittenQuestion
from grader.models.results import StudentResult
from grader.models.suite import BuiltAssignment
from grader.progress import ProgressCallback
from grader.reports.overview import ClassOverview
lazy from grader.cluster.pool import ClusterPool


@dataclass
class GradeResult:
    """The result of `grade`. `overview` covers the whole gradebook, and the counts only this run."""

    output_directory: Path
    overview: ClassOverview
    changes: list[ScoreChange]
    graded_count: int
    unchanged_count: int
    notes: list[str] = field(default_factory=list)  # on what the command skipped

    @cached_property
    def results(self) -> dict[str, StudentResult]:
        """Each student's result by id, as read from the output directory."""
        paths = {
            id: self.output_directory / "results" / f"{get_filesystem_stem(id)}.json"
            for id in self.overview.grades.by_id
        }
        return {
            id: msgspec.json.decode(path.read_bytes(), type=StudentResult)
            for id, path in paths.items()
            if path.exists()
        }


def grade(
    course: Course,
    assignment: str,
    submissions: AnyPath | None,
    out: AnyPath,
    *,
    roster: AnyPath | None = None,
    only: Collection[str] = (),
    students: Collection[str] = (),
    force: bool = False,
    dry_run: bool = False,
    trust_download: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    sandbox: bool = True,
    progress: ProgressCallback | None = None,
) -> GradeResult:
    """Import the download `submissions`, unless it is None, and grade `assignment` of `course` into `out`.

    Only attempts whose results are outdated are run, unless `force`. `only` and `students` restrict the run
    to these problems and students, and imply `force`. `roster` replaces the stored roster. A `dry_run`
    changes nothing. `trust_download` accepts a download that seems older, or another assignment's. Code runs
    in `jobs` local workers or on the Dask scheduler `cluster`, confined if `sandbox`. `progress` is called
    with the name of each stage, its completed count and its total count.
    """
    out = Path(out)
    course_assignment = course.assignment(assignment)
    only, students = ([names] if isinstance(names, str) else names for names in (only, students))
    download_path = None if submissions is None else Path(submissions)
    _check_paths(download_path, out)
    confinement: Confinement = "required" if sandbox else "off"
    protected_paths = [*filter(None, [download_path]), out]
    # The workers are forked first, so that they inherit neither the lock nor the database connection.
    with (
        nullcontext() if dry_run else prepare_output_directory(out),
        start_pool([course_assignment], confinement, jobs, protected_paths)
        if cluster is None
        else create_cluster_pool([course_assignment], confinement, cluster, protected_paths) as pool,
    ):
        (built_assignment,) = build_assignments(
            [course_assignment], pool if isinstance(pool, WorkerPool) else None, jobs=jobs, progress=progress
        )
        built_assignment.hidden.release = numbering.read_latest_release(course, assignment).release
        questions = load_assigned_questions(course_assignment)
        _check_problem_ids(only, built_assignment, questions)
        request = GradeRequest(
            assignment_info=create_assignment_info(course, built_assignment, questions),
            built_assignment=built_assignment,
            output_directory=out,
            download_path=download_path,
            course=course,
            roster_path=Path(roster) if roster else None,
            problem_ids=only,
            students=students,
            force=force or bool(only or students),
            dry_run=dry_run,
            trust_download=trust_download,
        )
        with open_or_create_gradebook(out, assignment, dry_run=dry_run) as gradebook:
            return run_grading_steps(gradebook, request, pool, progress)


def run_grading_steps(
    gradebook: Gradebook,
    request: GradeRequest,
    pool: WorkerPool | ClusterPool,
    progress: ProgressCallback | None,
) -> GradeResult:
    """Execute `request` on the locked `gradebook`, with the workers of `pool`, and report to `progress`."""
    output_directory = request.output_directory
    staff_files = load_staff_files(
        output_directory,
        gradebook,
        load_adapters(),
        request.assignment_info,
        roster_path=request.roster_path,
        course_root=request.course.root,
        use_stored=request.use_stored_staff_files,
    )
    download = read_download(request, staff_files, progress)
    stored_download = store_attempts(gradebook, request, staff_files, download, pool, progress)
    plan = plan_jobs(
        gradebook, request, stored_download.selected_submission_ids, pool.sandbox_config.confinement
    )
    results = run_jobs(pool, request, plan, progress)
    save_results(gradebook, plan, results)
    with gradebook.write_transaction():  # so that no marker saves between computing and recording
        save_staff_file_copies(gradebook, staff_files.inputs)
        roster_match = match_roster(staff_files, read_scored_submissions(gradebook))
        grades = compute_grades(gradebook, staff_files, roster_match)
        changes = record_grades(gradebook, grades)
    overview = write_reports(output_directory, gradebook, grades, request.dry_run)
    return GradeResult(
        output_directory, overview, changes, len(plan.jobs), plan.count_unchanged(stored_download.attempt_ids)
    )


def create_assignment_info(
    course: Course, built_assignment: BuiltAssignment, questions: list[WrittenQuestion]
) -> AssignmentInfo:
    """Return what the gradebook stores about `built_assignment` of `course` and its written `questions`."""
    suite = built_assignment.hidden
    provided_digest = compute_value_digest(suite.provided_files)
    problems = [
        ProblemInfo(
            problem.id,
            problem.title,
            compute_max_score(problem),
            compute_value_digest([problem.compute_version(), provided_digest]),
            problem.extra,
        )
        for problem in suite.problems
    ]
    return AssignmentInfo(
        suite.assignment, suite.title, course.settings.title, problems, suite.release, questions, {}
    )


def _check_paths(download_path: Path | None, output_directory: Path) -> None:
    if download_path is None:
        if not (output_directory / GRADEBOOK_FILE_NAME).is_file():
            raise GraderError(
                f"{output_directory} contains no gradebook. Give a download or a directory of submissions."
            )
        return
    is_inside_output = download_path.resolve().is_relative_to(output_directory.resolve())
    if is_inside_output and download_path.name in (output_directory.name, *SUBDIRECTORY_NAMES):
        raise GraderError(
            f"The results would be written among the submissions in {download_path}. "
            "Choose another output directory."
        )


def _check_problem_ids(
    problem_ids: Collection[str], built_assignment: BuiltAssignment, questions: list[WrittenQuestion]
) -> None:
    known_ids = [problem.id for problem in built_assignment.hidden.problems]
    for problem_id in problem_ids:
        if problem_id not in known_ids:
            if any(question.id == problem_id for question in questions):
                raise GraderError(f"'{problem_id}' is a written question, so `grader mark` scores it.")
            raise make_unknown_name_error("problem", problem_id, known_ids)
