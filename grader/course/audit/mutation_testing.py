"""Mutation testing: running mutants in a worker, and deciding the status of each."""

from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec.structs import replace

from grader.course.audit.mutants import CodeChange, Mutant
from grader.course.audit.runs import generate_seed_suites, run_on_suites, store_expected_values
from grader.course.audit.seed_sweep import judge_correct_implementation
from grader.course.audit.stability import SuiteId, SuiteResults, get_part_results
from grader.course.authoring.layout import Assignment
from grader.course.build.plot_cases import assign_plot_modes, copy_plot_detection
from grader.course.build.validation import ValidationJob
from grader.errors import BuildError
from grader.execution.process import Launcher
from grader.grading.verdicts import Verdict, judge_run
from grader.models.suite import Problem

type MutantStatus = Literal["wrong", "raised", "stopped", "survived", "fault", "unfinished"]

_QUICK_TIMEOUT_FACTOR = 10  # a quick audit's timeout for a mutant, as a multiple of the reference's time
_MIN_QUICK_TIMEOUT_SECONDS = 0.3


class MutantBatch(NamedTuple):
    """Mutants of the target at `target_index`, to run on the course's suites and on `seeds`."""

    assignment: Assignment
    job: ValidationJob
    target_index: int
    mutants: list[Mutant]
    seeds: range

    @property
    def function(self) -> str:
        """The target's function name."""
        return self.job.hidden.targets[self.target_index].function


class MutantResult(NamedTuple):
    """One mutant's results. The hidden cases decide `status`, unless a judge raises in any suite."""

    problem_id: str
    function: str
    change: CodeChange
    status: MutantStatus
    suite_results: SuiteResults


def run_mutant_batch(quick: bool, launcher: Launcher, batch: MutantBatch) -> list[MutantResult]:
    """Run each mutant of `batch` through `launcher`. `quick` shortens the time limit."""
    job, target_index = batch.job, batch.target_index
    suites: dict[SuiteId, Problem] = {"hidden": job.hidden, "public": job.public}
    with suppress(BuildError):  # run_seed_batch reports it
        seed_suites = generate_seed_suites(batch.assignment, job.hidden.id, batch.seeds)
        copy_plot_detection(job.hidden, seed_suites.values())
        suites |= seed_suites
    source = job.implementations[target_index].reference.source
    reference_runs = run_on_suites(launcher, job, target_index, source, suites.values())
    limits = job.hidden.limits
    if quick:
        timeout = max(_MIN_QUICK_TIMEOUT_SECONDS, _QUICK_TIMEOUT_FACTOR * reference_runs[0].cpu_seconds)
        limits = replace(limits, cpu_seconds=min(limits.cpu_seconds, timeout))
    valid_suites: dict[SuiteId, Problem] = {}
    for (suite_id, problem), run in zip(suites.items(), reference_runs, strict=True):
        if isinstance(suite_id, int):
            target = problem.targets[target_index]
            store_expected_values(target, run.result)
            assign_plot_modes(target)
            if judge_correct_implementation(problem, target, "", suite_id, run).faults:
                continue  # run_seed_batch reports a seed on which the reference fails
        valid_suites[suite_id] = replace(problem, limits=limits)
    return [_run_mutant(quick, launcher, batch, mutant, valid_suites) for mutant in batch.mutants]


def _run_mutant(
    quick: bool, launcher: Launcher, batch: MutantBatch, mutant: Mutant, suites: dict[SuiteId, Problem]
) -> MutantResult:
    job, target_index = batch.job, batch.target_index
    runs = run_on_suites(launcher, job, target_index, mutant.source, suites.values(), stop_at_limit=True)
    status: MutantStatus = "fault"
    results: SuiteResults = {}
    for (suite_id, problem), run in zip(suites.items(), runs, strict=False):
        target = problem.targets[target_index]
        try:
            verdict = judge_run(problem, target, run.result)
        except Exception:
            status = "fault"
            break
        suite_status = _get_mutant_status(verdict, quick)
        if suite_id == "hidden":
            status = suite_status
        if suite_status != "unfinished":
            results[suite_id] = get_part_results(target, verdict, suite_id)
    return MutantResult(job.hidden.id, batch.function, mutant.change, status, results)


def _get_mutant_status(verdict: Verdict, quick: bool) -> MutantStatus:
    if verdict.termination:
        return "unfinished" if quick and verdict.termination.cause == "time" else "stopped"
    if not verdict.failures:
        return "survived"
    return "wrong" if any(failure.status == "failed" for failure in verdict.failures.values()) else "raised"
