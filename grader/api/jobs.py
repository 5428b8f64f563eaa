"""Grading jobs: planning which stored attempts must run, running them, and saving their results."""

import time
from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from grader.api.grade_request import GradeRequest
from grader.course.build.cache import compute_source_digest, compute_value_digest
from grader.errors import GraderError
from grader.execution.pool import WorkerPool
from grader.execution.process import Launcher
from grader.gradebook.database.connection import open_file_store
from grader.gradebook.database.file_store import FileStore
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.results import save_grading_record
from grader.gradebook.database.submissions import read_scored_submissions
from grader.grading.pipeline import grade_files
from grader.grading.records import make_fault_record
from grader.models.results import GradingRecord
from grader.models.submission import Attempt
from grader.models.suite import BuiltAssignment
from grader.progress import ProgressCallback, track_progress
from grader.submissions.files import FileTree
lazy from grader.cluster.pool import ClusterPool
lazy from grader.cluster.serialized_files import serialize_files

_SECONDS_BETWEEN_SAVES = 0.5
_JOB_QUEUE_LENGTH = 4  # enough to keep a local worker busy while results are saved

type JobResult = tuple[int, GradingRecord]  # with the attempt's id


class GradingJob(NamedTuple):
    """One attempt to grade, and the problems to grade it on."""

    attempt_id: int
    submission_id: str
    problem_ids: list[str]
    source: list[Path] | FileTree  # the gradebook's paths, or the files for a worker on another machine


class GradingPlan(NamedTuple):
    """The `jobs` to run, and what is needed to save their results."""

    jobs: list[GradingJob]
    attempts: dict[int, Attempt]  # by id: all that were considered
    cache_keys: dict[str, str]  # by problem id

    def count_unchanged(self, attempt_ids: Set[int] | None) -> int:
        """Return how many of `attempt_ids`, or with None of all `attempts`, need no job."""
        job_ids = {job.attempt_id for job in self.jobs}
        return len((self.attempts.keys() if attempt_ids is None else attempt_ids) - job_ids)


def plan_jobs(
    gradebook: Gradebook, request: GradeRequest, submission_ids: Collection[str] | None, confinement: str
) -> GradingPlan:
    """Plan a job for each attempt in `gradebook` whose results are not current for `request`.

    Only `submission_ids` are considered, unless that is None. A change of `confinement` invalidates a result.
    """
    attempts = {
        attempt.id: attempt
        for submission in read_scored_submissions(gradebook).values()
        if submission_ids is None or submission.submission_id in submission_ids
        for attempt in submission.attempts
    }
    cache_keys = _compute_cache_keys(request, confinement)
    paths = [path.resolve() for path in gradebook.paths]
    jobs = []
    for attempt in attempts.values():
        outdated_ids = [
            id
            for id in request.problem_ids or cache_keys
            if request.force or not _is_result_current(attempt, id, cache_keys[id])
        ]
        if outdated_ids and attempt.has_files:
            jobs.append(GradingJob(attempt.id, attempt.submission_id, outdated_ids, paths))
    return GradingPlan(jobs, attempts, cache_keys)


def run_jobs(
    pool: WorkerPool | ClusterPool,
    request: GradeRequest,
    plan: GradingPlan,
    progress: ProgressCallback | None,
) -> Iterator[JobResult]:
    """Run the jobs of `plan` for `request` in `pool`. Yield each result when it is ready, with `progress`."""
    map_jobs = partial(pool.map, queue_length=_JOB_QUEUE_LENGTH) if isinstance(pool, WorkerPool) else pool.map
    results = map_jobs(
        partial(run_job, request.built_assignment, request.question_ids, request.starter_code_by_id),
        plan.jobs,
        partial(make_worker_failure_result, request.built_assignment),
    )
    return track_progress(results, len(plan.jobs), "Grading", progress)


def save_results(gradebook: Gradebook, plan: GradingPlan, results: Iterable[JobResult]) -> None:
    """Save the `results` of `plan` in `gradebook` as they arrive. A killed run loses at most one batch."""
    for batch in _batch_results(results, _SECONDS_BETWEEN_SAVES):
        with gradebook.write_transaction():
            for attempt_id, record in batch:
                if any(problem.status == "grader_fault" for problem in record.result.problems):
                    gradebook.file_store.verify_files(gradebook.file_store.read_manifest(attempt_id))
                attempt = plan.attempts[attempt_id]
                _merge_stored_notes(record, attempt, plan.cache_keys.keys())
                save_grading_record(gradebook, attempt, record, plan.cache_keys)


def _batch_results(results: Iterable[JobResult], interval_seconds: float) -> Iterator[list[JobResult]]:
    """Group `results` into batches of about `interval_seconds`, so that each batch is one transaction."""
    batch, start_time = [], time.monotonic()
    try:
        for result in results:
            batch.append(result)
            if time.monotonic() - start_time > interval_seconds:
                yield batch
                batch, start_time = [], time.monotonic()
    except GraderError, KeyboardInterrupt:
        yield batch
        raise
    yield batch


def _merge_stored_notes(record: GradingRecord, attempt: Attempt, problem_ids: Set[str]) -> None:
    """Add the notes of `attempt` to `record` if one of `problem_ids` keeps its result for the same files."""
    unchanged_ids = attempt.scores.keys() & problem_ids - {problem.id for problem in record.result.problems}
    if any(attempt.scores[id].upload_digest == attempt.upload_digest for id in unchanged_ids):
        record.result.notes = list(dict.fromkeys([*attempt.notes, *record.result.notes]))


def _compute_cache_keys(request: GradeRequest, confinement: str) -> dict[str, str]:
    """Return for each problem a digest of all that its result depends on, apart from the attempt."""
    hidden_suite, public_suite = request.built_assignment.hidden, request.built_assignment.public
    functions = [target.function for problem in hidden_suite.problems for target in problem.targets]
    shared_inputs = [
        compute_source_digest([]),
        confinement,
        hidden_suite.release,
        hidden_suite.packages,
        functions,
        request.question_ids,
        *sorted(request.starter_code_by_id.items()),
    ]
    return {
        problem.id: compute_value_digest(
            [
                shared_inputs,
                problem.version,
                hidden_suite.get_problem(problem.id),
                public_suite.get_problem(problem.id),
            ]
        )
        for problem in request.assignment_info.problems
    }


def _is_result_current(attempt: Attempt, problem_id: str, cache_key: str) -> bool:
    score = attempt.scores.get(problem_id)
    return (
        score is not None
        and score.score is not None
        and (score.upload_digest, score.cache_key) == (attempt.upload_digest, cache_key)
    )


def _load_files(store: FileStore, attempt_id: int) -> FileTree:
    return store.open_files(store.read_manifest(attempt_id))


def make_portable(job: GradingJob) -> tuple[GradingJob, int]:
    """Return a copy of `job` that contains its files, for a remote worker, and their size in bytes."""
    assert isinstance(job.source, list)
    with closing(open_file_store(job.source)) as store:
        files = serialize_files(_load_files(store, job.attempt_id))
    return job._replace(source=files), sum(file.size for file in files.by_path.values())


_get_file_store = cache(open_file_store)  # in a local worker, which ends with the command


def run_job(
    built_assignment: BuiltAssignment,
    question_ids: list[str],
    starter_code_by_id: dict[str, str],
    launcher: Launcher,
    job: GradingJob,
) -> JobResult:
    """Grade `job` on `built_assignment` with `launcher`, and collect the answers to `question_ids`."""
    files = job.source
    if isinstance(files, list):
        files = _load_files(_get_file_store(tuple(files)), job.attempt_id)
    return job.attempt_id, grade_files(
        built_assignment,
        job.problem_ids,
        launcher,
        job.submission_id,
        files,
        question_ids,
        starter_code_by_id,
    )


def make_worker_failure_result(built_assignment: BuiltAssignment, job: GradingJob) -> JobResult:
    """Return a grader fault on the problems of `job` in `built_assignment`, for a worker that crashed."""
    problems = list(map(built_assignment.hidden.get_problem, job.problem_ids))
    return job.attempt_id, make_fault_record(
        problems, job.submission_id, "The worker process ended while grading this."
    )
