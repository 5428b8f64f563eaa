"""`grader audit`: measure how well a course's checks separate correct from incorrect answers."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from itertools import batched
from operator import attrgetter
from typing import NamedTuple

from grader.course.audit.findings import AssignmentAudit, make_problem_audit, read_equivalents
from grader.course.audit.mutants import (
    ChangeKey,
    CodeChange,
    Mutant,
    generate_mutants,
    generate_variable_mutants,
)
from grader.course.audit.mutation_testing import MutantBatch, MutantResult, MutantStatus, run_mutant_batch
from grader.course.audit.seed_sweep import SeedBatch, SeedSweepResult, merge_sweep_results, run_seed_batch
from grader.course.audit.trivial_solutions import find_passing_trivial_solutions
from grader.course.authoring.layout import Assignment, Course
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_outline
from grader.course.build.pools import start_pool
from grader.course.build.suites import (
    GeneratedAssignment,
    build_assignments,
    generate_assignment,
    validate_assignments,
)
from grader.course.build.validation import ValidationJob
from grader.course.notebooks.extensions.check_files import list_check_files
from grader.errors import make_unknown_name_error
from grader.execution.pool import WorkerPool
from grader.models.suite import Target
from grader.progress import ProgressCallback, track_progress
lazy from grader.course.notebooks.loading import load_masters

_MUTANT_BATCH_SIZE = 40
_SEED_BATCH_SIZE = 25
_IMPORTED_NOTE = (
    "Skipped, since it is imported: mutants, other seeds and the notebooks' own tests. "
    "Only the cases that check files add are audited, against trivial solutions"
)


class _SelectedAssignment(NamedTuple):
    """An assignment to audit. A mutant of one of its `function_names` belongs to that function's problem."""

    assignment: Assignment
    function_names: set[str]


def audit(
    course: Course,
    assignment: str | None = None,
    *,
    only: Collection[str] = (),
    seeds: int = 20,
    mutants: bool = True,
    mutant_seeds: int = 3,
    quick: bool = False,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> list[AssignmentAudit]:
    """Audit the `assignment` of `course` with that name, or all. Return one result for each assignment.

    `only` restricts the audit to these problem ids. References, alternatives and known mistakes run on the
    first `seeds` hidden seeds. If `mutants` is true, mutants run on the first `mutant_seeds` of those, and
    `quick` leaves slow ones uncounted. `jobs` is the number of workers, and `progress` a progress callback.
    """
    mutant_seeds = min(mutant_seeds, seeds)
    assignments = [course.assignment(assignment)] if assignment else course.assignments()
    selections = _select_assignments(assignments, only)
    audits = []
    with start_pool([selection.assignment for selection in selections], "if possible", jobs) as pool:
        for selected_assignment, function_names in selections:
            if selected_assignment.is_imported:
                audits.append(_audit_imported_assignment(selected_assignment, only, pool, progress))
                continue
            equivalent_keys = read_equivalents(selected_assignment)
            generated_assignment = validate_assignments(
                [generate_assignment(selected_assignment, only)], pool, progress
            )[0]
            validation_jobs = generated_assignment.validation_jobs
            batches = []
            if mutants:
                batches = _plan_mutant_batches(generated_assignment, function_names, mutant_seeds)
            results = _run_mutant_batches(pool, batches, quick, progress)
            statuses = _combine_mutant_statuses(results)
            sweeps = _run_seed_sweeps(pool, selected_assignment, validation_jobs, seeds, progress)
            problems = [
                make_problem_audit(
                    statuses[problem.id],
                    [result for result in results if result.problem_id == problem.id],
                    sweeps[problem.id],
                    find_passing_trivial_solutions(problem),
                    equivalent_keys,
                )
                for problem in (job.hidden for job in validation_jobs)
            ]
            stale_keys = _find_stale_equivalents(equivalent_keys, statuses) if mutants and not only else []
            audits.append(
                AssignmentAudit(selected_assignment.name, seeds, mutant_seeds, problems, stale_keys)
            )
    return audits


def _audit_imported_assignment(
    assignment: Assignment, problem_ids: Collection[str], pool: WorkerPool, progress: ProgressCallback | None
) -> AssignmentAudit:
    """Audit the added cases of `problem_ids` of `assignment`, or of all, as far as that runs no master."""
    problems = []
    if list_check_files(assignment):
        problems = build_assignments([assignment], pool, progress=progress)[0].hidden.problems
    audits = [
        make_problem_audit(
            {}, [], SeedSweepResult(problem.id, [], {}), find_passing_trivial_solutions(problem), set()
        )
        for problem in problems
        if problem.targets and (problem.id in problem_ids or not problem_ids)
    ]
    note = f"{_IMPORTED_NOTE}." if audits else f"{_IMPORTED_NOTE}, and there are none."
    return AssignmentAudit(assignment.name, 0, 0, audits, [], note)


def _select_assignments(
    assignments: list[Assignment], problem_ids: Collection[str]
) -> list[_SelectedAssignment]:
    """Return the `assignments` that grade one of `problem_ids`, or all of them if that is empty."""
    selections, graded_ids = [], []
    for assignment in assignments:
        with enable_course_imports(assignment):
            entries = load_outline(assignment)
        assignment_ids = [entry.id for entry in entries if entry.is_graded]
        if assignment.is_imported and problem_ids:
            assignment_ids = [item.id for master in load_masters(assignment) for item in master.problems]
        graded_ids += assignment_ids
        if not problem_ids or not set(problem_ids).isdisjoint(assignment_ids):
            selections.append(
                _SelectedAssignment(assignment, {name for entry in entries for name in entry.function_names})
            )
    for problem_id in problem_ids:
        if problem_id not in graded_ids:
            raise make_unknown_name_error("graded problem", problem_id, graded_ids)
    return selections


def _find_stale_equivalents(
    equivalent_keys: set[ChangeKey], statuses: dict[str, dict[CodeChange, MutantStatus]]
) -> list[ChangeKey]:
    surviving_keys = {
        change.key
        for problem_statuses in statuses.values()
        for change, status in problem_statuses.items()
        if status in ("survived", "unfinished")
    }
    return sorted(equivalent_keys - surviving_keys)


def _plan_mutant_batches(
    generated_assignment: GeneratedAssignment, function_names: set[str], seed_count: int
) -> list[MutantBatch]:
    def generate_target_mutants(target: Target, source: str) -> Iterator[Mutant]:
        if target.kind != "variable" and not target.scaffold:
            return generate_mutants(source, target.function, function_names)
        starter_source = generated_assignment.starter_files[target.path].decode()
        if target.kind != "variable":
            return generate_mutants(source, target.function, function_names, starter_source)
        return generate_variable_mutants(source, target.global_name, function_names, starter_source)

    return [
        MutantBatch(generated_assignment.assignment, job, target_index, list(mutants), range(seed_count))
        for job in generated_assignment.validation_jobs
        for target_index, (target, implementations) in enumerate(
            zip(job.hidden.targets, job.implementations, strict=True)
        )
        for mutants in batched(
            generate_target_mutants(target, implementations.reference.source),
            _MUTANT_BATCH_SIZE,
            strict=False,
        )
    ]


def _run_mutant_batches(
    pool: WorkerPool, batches: list[MutantBatch], quick: bool, progress: ProgressCallback | None
) -> list[MutantResult]:
    """Return the results in the order of `batches`, whichever worker finishes first."""
    if not batches:
        return []
    unordered_results = pool.map(partial(run_mutant_batch, quick), batches, _make_fault_results)
    results = {
        (result.function, result.change): result
        for batch_results in track_progress(
            unordered_results, len(batches), f"Mutating {batches[0].assignment.name}", progress
        )
        for result in batch_results
    }
    return [results[batch.function, mutant.change] for batch in batches for mutant in batch.mutants]


def _make_fault_results(batch: MutantBatch) -> list[MutantResult]:
    problem_id = batch.job.hidden.id
    return [MutantResult(problem_id, batch.function, mutant.change, "fault", {}) for mutant in batch.mutants]


def _combine_mutant_statuses(results: list[MutantResult]) -> dict[str, dict[CodeChange, MutantStatus]]:
    """Group the statuses of `results` by problem id.

    A mutant of a shared helper counts once, under its first problem, and any target may kill it.
    """
    precedence: list[MutantStatus] = ["fault", "wrong", "raised", "stopped", "unfinished", "survived"]
    problem_id_by_change: dict[CodeChange, str] = {}
    statuses: dict[str, dict[CodeChange, MutantStatus]] = defaultdict(dict)
    for result in results:
        problem_statuses = statuses[problem_id_by_change.setdefault(result.change, result.problem_id)]
        previous_status = problem_statuses.get(result.change, result.status)
        problem_statuses[result.change] = min(previous_status, result.status, key=precedence.index)
    return statuses


def _run_seed_sweeps(
    pool: WorkerPool,
    assignment: Assignment,
    validation_jobs: list[ValidationJob],
    seed_count: int,
    progress: ProgressCallback | None,
) -> dict[str, SeedSweepResult]:
    """Run each of `validation_jobs` on the first `seed_count` seeds. Return the results by problem id."""
    # The first range exists even if it is empty, because its job compares the public and the hidden cases.
    starts = range(0, max(seed_count, 1), _SEED_BATCH_SIZE)
    seed_ranges = (range(start, min(start + _SEED_BATCH_SIZE, seed_count)) for start in starts)
    batches = [SeedBatch(assignment, job, seeds) for seeds in seed_ranges for job in validation_jobs]
    results = pool.map(
        run_seed_batch, batches, lambda batch: SeedSweepResult(batch.job.hidden.id, ["A worker crashed."], {})
    )
    sweeps_by_problem = {job.hidden.id: [SeedSweepResult(job.hidden.id, [], {})] for job in validation_jobs}
    for sweep in track_progress(results, len(batches), f"Reseeding {assignment.name}", progress):
        sweeps_by_problem[sweep.problem_id].append(sweep)
    return {
        problem_id: merge_sweep_results(sorted(sweeps, key=attrgetter("faults")))
        for problem_id, sweeps in sweeps_by_problem.items()
    }
