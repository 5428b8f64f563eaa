"""The seed sweep: running a problem's reference, alternatives and known mistakes on other hidden seeds."""

from collections.abc import Iterator
from typing import NamedTuple

from grader.course.audit.runs import MeasuredRun, generate_seed_suites, run_on_suites, store_expected_values
from grader.course.audit.stability import SuiteId, SuiteResults, get_part_results
from grader.course.authoring.layout import Assignment
from grader.course.build.plot_cases import assign_plot_modes, copy_plot_detection
from grader.course.build.time_margins import compute_time_fractions
from grader.course.build.validation import Implementation, ValidationJob
from grader.errors import BuildError
from grader.execution.process import Launcher
from grader.grading import feedback
from grader.grading.verdicts import judge_run
from grader.judges.base import collect_tolerance_fractions
from grader.models.suite import Problem, Target


class LimitUsage(NamedTuple):
    """The `fraction` of a tolerance or a limit that the implementation at `location` used."""

    fraction: float = 0.0
    location: str = ""


class SeedBatch(NamedTuple):
    """The `seeds` on which one worker runs the implementations of `job`."""

    assignment: Assignment
    job: ValidationJob
    seeds: range


class SeedSweepResult(NamedTuple):
    """The faults of one problem on some seeds, and the peak usage of its correct implementations."""

    problem_id: str
    faults: list[str]
    mistake_results: dict[tuple[str, str], SuiteResults]  # by function and the known mistake's location
    tolerance: LimitUsage = LimitUsage()
    time: LimitUsage = LimitUsage()
    memory: LimitUsage = LimitUsage()
    case_time: LimitUsage = LimitUsage()  # of the limits of timed cases


def run_seed_batch(launcher: Launcher, batch: SeedBatch) -> SeedSweepResult:
    """Run every implementation on the seeds of `batch`, through `launcher`.

    If the seeds start at 0, run the known mistakes on the course's public and hidden suites too.
    """
    assignment, job, seeds = batch
    try:
        suites = generate_seed_suites(assignment, job.hidden.id, seeds)
        copy_plot_detection(job.hidden, suites.values())
    except BuildError as error:
        fault = f"Generating the cases of seeds {seeds[0]} to {seeds[-1]} failed: {error}"
        return SeedSweepResult(job.hidden.id, [fault], {})
    course_suites: dict[SuiteId, Problem] = (
        {} if seeds.start else {"public": job.public, "hidden": job.hidden}
    )
    sweeps = [SeedSweepResult(job.hidden.id, [], {})]
    for target_index, implementations in enumerate(job.implementations):
        if seeds:
            sweeps += _run_correct_implementations(launcher, batch, target_index, suites)
        for mistake in implementations.mistakes:
            sweeps.append(_run_mistake(launcher, job, target_index, mistake, course_suites | suites))
    return merge_sweep_results(sweeps)


def _run_correct_implementations(
    launcher: Launcher, batch: SeedBatch, target_index: int, suites: dict[SuiteId, Problem]
) -> Iterator[SeedSweepResult]:
    """Run the reference, which gives `suites` their expected values, and then the alternatives."""
    implementations = batch.job.implementations[target_index]
    for implementation in (implementations.reference, *implementations.alternatives):
        runs = run_on_suites(launcher, batch.job, target_index, implementation.source, suites.values())
        for seed, problem, run in zip(batch.seeds, suites.values(), runs, strict=True):
            target = problem.targets[target_index]
            if implementation is implementations.reference:
                store_expected_values(target, run.result)
                assign_plot_modes(target)
            yield judge_correct_implementation(problem, target, implementation.location, seed, run)


def _run_mistake(
    launcher: Launcher,
    job: ValidationJob,
    target_index: int,
    mistake: Implementation,
    suites: dict[SuiteId, Problem],
) -> SeedSweepResult:
    faults = []
    results: SuiteResults = {}
    runs = run_on_suites(launcher, job, target_index, mistake.source, suites.values())
    for (suite_id, problem), run in zip(suites.items(), runs, strict=True):
        target, subject = problem.targets[target_index], _format_subject(suite_id, mistake.location)
        try:
            verdict = judge_run(problem, target, run.result)
        except Exception as error:
            faults.append(f"{subject} makes its judge raise {type(error).__name__}: {error}")
            continue
        results[suite_id] = get_part_results(target, verdict, suite_id)
        if not verdict.failures and isinstance(suite_id, int):
            faults.append(f"{subject} is a known mistake, and passes.")
    function_name = job.hidden.targets[target_index].function
    return SeedSweepResult(job.hidden.id, faults, {(function_name, mistake.location): results})


def _format_subject(suite_id: SuiteId, location: str) -> str:
    suite = f"With hidden_seed = {suite_id}" if isinstance(suite_id, int) else f"On the {suite_id} cases"
    return f"{suite}, the implementation at {location}"


def judge_correct_implementation(
    problem: Problem, target: Target, location: str, seed: int, run: MeasuredRun
) -> SeedSweepResult:
    """Judge the `run` of the implementation at `location` on `target` of `problem`, generated from `seed`.

    Return a fault if it fails, and otherwise its usage of the tolerance and the limits.
    """
    subject, limits = _format_subject(seed, location), problem.limits
    try:
        with collect_tolerance_fractions() as tolerance_fractions:
            verdict = judge_run(problem, target, run.result)
    except Exception as error:
        fault = f"{subject} makes its judge raise {type(error).__name__}: {error}"
        return SeedSweepResult(problem.id, [fault], {})
    if verdict.failures:
        reason = verdict.first_failure.message
        if verdict.termination:
            reason = (
                "It "
                f"{feedback.describe_termination(verdict.termination, limits.cpu_seconds, limits.memory_mb)}."
            )
        fault = f"{subject} is correct, and fails '{verdict.first_failure.case.part}': {reason}"
        return SeedSweepResult(problem.id, [fault], {})
    return SeedSweepResult(
        problem.id,
        faults=[],
        mistake_results={},
        tolerance=LimitUsage(max(tolerance_fractions, default=0), location),
        time=LimitUsage(run.cpu_seconds / limits.cpu_seconds, location),
        memory=LimitUsage(run.memory_mb / limits.memory_mb, location),
        case_time=LimitUsage(max(compute_time_fractions(target, run.result).values(), default=0), location),
    )


def merge_sweep_results(sweeps: list[SeedSweepResult]) -> SeedSweepResult:
    """Combine `sweeps` of one problem: concatenate their faults, and keep the maximum of each usage."""
    mistake_results: dict[tuple[str, str], SuiteResults] = {}
    for sweep in sweeps:
        for mistake, results in sweep.mistake_results.items():
            mistake_results.setdefault(mistake, {}).update(results)
    return SeedSweepResult(
        sweeps[0].problem_id,
        [fault for sweep in sweeps for fault in sweep.faults],
        mistake_results,
        max(sweep.tolerance for sweep in sweeps),
        max(sweep.time for sweep in sweeps),
        max(sweep.memory for sweep in sweeps),
        max(sweep.case_time for sweep in sweeps),
    )
