"""Apply the check files of an imported assignment to its suites."""

from contextlib import nullcontext

from msgspec.structs import replace

from grader.course.authoring.layout import Assignment
from grader.course.build import cache
from grader.course.build.pools import start_pool
from grader.errors import BuildError
from grader.execution.pool import WorkerPool
from grader.models.suite import BuiltAssignment, Problem, Suite
from grader.progress import ProgressCallback, track_progress
lazy from grader.course.notebooks.extensions.generation import generate_extension_jobs
lazy from grader.course.notebooks.extensions.validation import (
    ExtensionJob,
    ExtensionResult,
    validate_extension,
)

type _ProblemPair = tuple[Problem, Problem]  # the hidden one and the public one


def extend_suites(
    assignment: Assignment,
    suites: BuiltAssignment,
    pool: WorkerPool | None,
    jobs: int | None,
    progress: ProgressCallback | None,
) -> BuiltAssignment:
    """Return `suites` with what the check files of `assignment` add, or raise BuildError.

    Validation runs in `pool`, or in a new one of `jobs` workers, and reports to `progress`.
    """
    # A check file may import any module of the course.
    module_paths = [path for path in assignment.course.list_source_files() if path.suffix == ".py"]
    cache_key = cache.compute_source_digest(
        [assignment.course.root / "course.toml", *assignment.list_source_files(), *module_paths]
    )
    pairs = cache.load_entry(assignment, "extensions", cache_key, list[_ProblemPair])
    if pairs is None:
        with nullcontext(pool) if pool else start_pool([assignment], "if possible", jobs) as active_pool:
            extension_jobs = generate_extension_jobs(assignment, suites)
            pairs = _validate_jobs(assignment, extension_jobs, active_pool, progress)
        cache.save_entry(assignment, "extensions", cache_key, pairs)
    return BuiltAssignment(
        _replace_problems(suites.public, [public for _, public in pairs]),
        _replace_problems(suites.hidden, [hidden for hidden, _ in pairs]),
        suites.starter_files,
    )


def _validate_jobs(
    assignment: Assignment, jobs: list[ExtensionJob], pool: WorkerPool, progress: ProgressCallback | None
) -> list[_ProblemPair]:
    """Return the validated problems of `jobs`. Only those that are not in the cache run in `pool`."""
    engine_digest = cache.compute_source_digest([])
    pairs, pending_jobs, cache_addresses = [], [], {}
    for job in jobs:
        problem_id, cache_key = job.validation.hidden.id, cache.compute_value_digest([engine_digest, job])
        cache_addresses[problem_id] = assignment, f"{problem_id}.proof", cache_key
        if pair := cache.load_entry(*cache_addresses[problem_id], tuple[Problem, Problem]):
            pairs.append(pair)
        else:
            pending_jobs.append(job)
    results = pool.map(validate_extension, pending_jobs, _make_fault_result)
    messages = []
    for hidden, public, errors in track_progress(results, len(pending_jobs), "Building", progress):
        pairs.append((hidden, public))
        messages += [f"{assignment.name}/{hidden.id}: {error.rstrip('.')}." for error in errors]
        if not errors:
            cache.save_entry(*cache_addresses[hidden.id], (hidden, public))
    if messages:
        raise BuildError("\n".join(sorted(messages)))
    return pairs


def _make_fault_result(job: ExtensionJob) -> ExtensionResult:
    return ExtensionResult(job.validation.hidden, job.validation.public, ["its validation crashed a worker"])


def _replace_problems(suite: Suite, problems: list[Problem]) -> Suite:
    problems_by_id = {problem.id: problem for problem in problems}
    return replace(suite, problems=[problems_by_id.get(problem.id, problem) for problem in suite.problems])
