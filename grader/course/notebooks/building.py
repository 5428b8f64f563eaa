"""Build the suites of an imported assignment from the recordings of its masters."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from msgspec.structs import replace

from grader.course.authoring.layout import Assignment, apply_order
from grader.course.build import cache
from grader.course.build.pools import start_pool
from grader.course.notebooks.extensions.check_files import describe_unlisted_imports, list_check_files
from grader.course.notebooks.recordings import MasterRecording
from grader.errors import BuildError, GraderError
from grader.execution.pool import WorkerPool
from grader.models.notebooks import NotebookTest, ReleasedNotebook
from grader.models.suite import BuiltAssignment, Problem, Suite
from grader.progress import ProgressCallback, track_progress
from grader.submissions.cell_translation import translate_cell
lazy from grader.course.notebooks.extensions.building import extend_suites
lazy from grader.course.notebooks.loading import load_masters
lazy from grader.course.notebooks.recording import RecordingJob, record_master

_CACHE_ENTRY_NAME = "recordings"


def build_notebook_assignment(
    assignment: Assignment, pool: WorkerPool | None, jobs: int | None, progress: ProgressCallback | None
) -> BuiltAssignment:
    """Return the suites of the imported `assignment`, or raise BuildError if a master fails a question.

    Unless the cache has their recordings, the masters run in `pool`, or in a new one of `jobs` workers.
    """
    recordings = find_cached_recordings(assignment)
    if recordings is None:
        with nullcontext(pool) if pool else start_pool([assignment], "if possible", jobs) as active_pool:
            recordings = record_masters(assignment, active_pool, progress)
        if not list_graded_failures(assignment, recordings):  # a newly installed package may fix a failure
            save_recordings(assignment, recordings)
    if messages := list_graded_failures(assignment, recordings):
        errors = [*messages, *(error for recording in recordings for error in recording.cell_errors)]
        raise BuildError("\n".join([*describe_unlisted_imports(assignment, errors), *messages]))
    suites = _assemble_suites(assignment, recordings)
    return extend_suites(assignment, suites, pool, jobs, progress) if list_check_files(assignment) else suites


def record_masters(
    assignment: Assignment, pool: WorkerPool, progress: ProgressCallback | None, scores_stub: bool = False
) -> list[MasterRecording]:
    """Run the masters of `assignment` in `pool`, with `progress`. `scores_stub` grades their releases."""
    public_files, hidden_files = (
        assignment.read_listed_files(names)
        for names in (assignment.settings.files, assignment.settings.hidden_files)
    )
    recording_jobs = [
        RecordingJob(
            master,
            public_files,
            hidden_files,
            assignment.read_listed_files(master.solution_files),
            assignment.packages,
            assignment.get_limits(""),
            scores_stub,
        )
        for master in load_masters(assignment)
    ]
    results = pool.map(
        record_master,
        recording_jobs,
        lambda job: (str(job.master.path), BuildError(f"Running {job.master.path} crashed a worker.")),
    )
    results_by_path = dict(track_progress(results, len(recording_jobs), "Running the masters", progress))
    recordings = []
    for job in recording_jobs:
        if isinstance(result := results_by_path[str(job.master.path)], GraderError):
            raise result
        recordings.append(result)
    return recordings


def list_graded_failures(assignment: Assignment, recordings: Sequence[MasterRecording]) -> list[str]:
    """Return a message for each problem of `recordings` that its master fails and `assignment` grades."""
    return [
        f"{assignment.name}/{problem_id}: the master {recording.notebook.path} fails: {reason.rstrip('.')}. "
        f'Correct the master, or write `role = "omitted"` under [problems.{problem_id}] in assignment.toml.'
        for recording in recordings
        for problem_id, reason in recording.failures.items()
        if assignment.get_problem_settings(problem_id).role != "omitted"
    ]


def find_cached_recordings(assignment: Assignment) -> list[MasterRecording] | None:
    """Return the recordings of the masters of `assignment`, unless a file or setting has changed."""
    return cache.load_entry(
        assignment, _CACHE_ENTRY_NAME, _compute_cache_key(assignment), list[MasterRecording]
    )


def save_recordings(assignment: Assignment, recordings: Sequence[MasterRecording]) -> None:
    """Store `recordings` in the build cache, for the present files and settings of `assignment`."""
    cache.save_entry(assignment, _CACHE_ENTRY_NAME, _compute_cache_key(assignment), recordings)


def _compute_cache_key(assignment: Assignment) -> str:
    check_paths = list_check_files(assignment)  # which a master cannot read
    paths = [path for path in assignment.list_source_files() if path not in check_paths]
    return cache.compute_source_digest([assignment.course.root / "course.toml", *paths])


def _assemble_suites(assignment: Assignment, recordings: Sequence[MasterRecording]) -> BuiltAssignment:
    _validate_settings(assignment, recordings)
    hidden = Suite(assignment.name, assignment.settings.title, [], {})
    public = Suite(
        assignment.name,
        assignment.settings.title,
        [],
        assignment.read_listed_files(assignment.settings.files),
    )
    hidden.provided_files = public.provided_files | assignment.read_listed_files(
        assignment.settings.hidden_files
    )
    for recording in recordings:
        omitted_tests, omitted_public_tests = {}, {}
        for problem in recording.problems:
            settings, public_tests = (
                assignment.get_problem_settings(problem.id),
                recording.public_tests[problem.id],
            )
            if settings.role == "omitted":
                omitted_tests[problem.id], omitted_public_tests[problem.id] = problem.tests, public_tests
                continue
            hidden.problems.append(
                replace(
                    problem,
                    number=len(hidden.problems) + 1,
                    points=settings.points or problem.points,
                    extra=settings.role == "extra",
                    limits=assignment.get_limits(""),
                )
            )
            public.problems.append(_create_public_problem(hidden.problems[-1], public_tests))
        hidden.notebooks.append(
            _add_ungraded_tests(recording.notebook, omitted_tests, recording.failed_tests)
        )
        public.notebooks.append(
            _add_ungraded_tests(recording.notebook, omitted_public_tests, recording.failed_public_tests)
        )
    starter_files = {recording.notebook.path: recording.released_content for recording in recordings}
    return BuiltAssignment(public, hidden, starter_files)


def _create_public_problem(problem: Problem, public_tests: list[NotebookTest]) -> Problem:
    """Return `problem` with `public_tests`, which lack any test that fails without the hidden ones."""
    public_sources = {test.source for test in public_tests}
    unchecked_parts = [test.part for test in problem.tests if test.source not in public_sources]
    hidden_parts = list(dict.fromkeys([*problem.hidden_parts, *unchecked_parts]))
    return replace(problem, tests=public_tests, hidden_parts=hidden_parts, context_digest="")


def _add_ungraded_tests(
    notebook: ReleasedNotebook, *tests_by_id: Mapping[str, list[NotebookTest]]
) -> ReleasedNotebook:
    """Return `notebook` with the tests of `tests_by_id` as written, unless they bind no global."""
    ungraded_tests: dict[str, list[NotebookTest]] = {}
    for problem_id, tests in (item for mapping in tests_by_id for item in mapping.items()):
        for test in tests:
            if not test.is_isolated:
                plain_test = NotebookTest(
                    test.part, "", translate_cell(test.source), is_hidden=test.is_hidden
                )
                ungraded_tests.setdefault(problem_id, []).append(plain_test)
    return replace(notebook, ungraded_tests=ungraded_tests)


def _validate_settings(assignment: Assignment, recordings: Sequence[MasterRecording]) -> None:
    settings_path = assignment.directory / "assignment.toml"
    problem_ids = [problem.id for recording in recordings for problem in recording.problems]
    question_ids = [question.id for recording in recordings for question in recording.questions]
    # The result is unused: the call rejects a `[problems.ID]` table with an unknown id.
    apply_order([*problem_ids, *question_ids], list(assignment.settings.problems), "problem", settings_path)
    for id, settings in assignment.settings.problems.items():
        if settings.role == "provided" or settings.cpu_seconds or settings.memory_mb:
            raise BuildError(
                f"{settings_path}: {id} is a question of a notebook, so it cannot be provided or have "
                "its own limits. [limits] applies to every cell."
            )
        if settings.points and id not in problem_ids:
            raise BuildError(f"{settings_path}: {id} is a written question, so its master sets its points.")
