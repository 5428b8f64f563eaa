"""Detection of scenarios and variables that vary between runs, so that no expected value would be right."""

import marshal
from collections.abc import Callable

from msgspec.structs import replace

from grader.execution.backend import ExecutionResult
from grader.execution.messages import CallRequest
from grader.execution.process import Launcher
from grader.execution.variable_session import create_session
from grader.grading.case_runs import make_request
from grader.grading.verdicts import judge_run
from grader.judges import Value
from grader.judges.storage import serialize_judge
from grader.models.program import CompiledProgram
from grader.models.suite import Problem, Target
from grader.submissions.planner import LoadPlan, ResolvedTarget

_SEED_OFFSETS = (10**6, 2 * 10**6)
# Stricter than the default, which would accept the clock's time of half an hour later.
_EQUALITY_JUDGE = Value(rtol=1e-12, floor=1e-12)


def find_unrepeatable_case(
    launcher: Launcher, plan: LoadPlan, problem: Problem, target: Target
) -> str | None:
    """Rerun `target` of `problem` on the reference in `plan`, in processes from `launcher`.

    Return a predicate, with the remedy, if one does not give its expected value again.
    """
    program = plan.get_program(target.function)
    if program.variables and not _rerun_program(
        launcher, plan, _omit_unrelated_steps(program), problem, target
    ):
        return None
    return _rerun_program(launcher, plan, program, problem, target)


def _omit_unrelated_steps(program: CompiledProgram) -> CompiledProgram:
    """Return `program` without the code that its variables do not depend on by name, which may be slow."""
    related_indices = {index for variable in program.variables for index in variable.possible_steps}
    empty_code = marshal.dumps(compile("", "", "exec"))
    steps = [
        step
        if index in related_indices or step.is_inert or not step.is_deferred
        else replace(step, code=empty_code)
        for index, step in enumerate(program.steps)
    ]
    return replace(program, steps=steps)


def _rerun_program(
    launcher: Launcher, plan: LoadPlan, program: CompiledProgram, problem: Problem, target: Target
) -> str | None:
    resolved_target = plan.targets[target.function]
    assert isinstance(resolved_target, ResolvedTarget)

    def execute_in_new_process(changed_request: CallRequest) -> ExecutionResult:
        with create_session(launcher, program) as session:
            return session.execute(changed_request, problem.limits)

    return describe_variation(execute_in_new_process, resolved_target.module_index, problem, target)


def describe_variation(
    execute_in_new_process: Callable[[CallRequest], ExecutionResult],
    module_index: int,
    problem: Problem,
    target: Target,
) -> str | None:
    """Rerun `target` of `problem` on the reference in `module_index`, through `execute_in_new_process`.

    Return a predicate, with the remedy, if a case does not give its expected value again.
    """
    request = make_request(module_index, target, range(len(target.cases)))
    problem = replace(problem, must_call=[])  # `request` observes no rule

    def describe_failure(judged_target: Target, result: ExecutionResult) -> str | None:
        for failure in judge_run(problem, judged_target, result).failures.values():
            if target.kind == "variable" and not failure.termination:
                return f"gives `{target.function}` a value that varies between runs"
            if failure.case.scenario and not failure.termination:
                return f"gives a result that varies between runs in the scenario `{failure.case.scenario}`"
        return None

    _, equality_fields = serialize_judge(_EQUALITY_JUDGE)
    strict_cases = [
        replace(case, judge_fields=equality_fields) if case.judge == "Value" else case
        for case in target.cases
    ]
    reversed_result = execute_in_new_process(replace(request, cases=request.cases[::-1]))
    if variation := describe_failure(replace(target, cases=strict_cases[::-1]), reversed_result):
        return (
            f"{variation}. Return nothing that depends on the clock, an object's address, a temporary path, "
            "or state that an earlier case leaves"
        )
    for offset in _SEED_OFFSETS:
        cases = [replace(case, seed=case.seed + offset) for case in request.cases]
        if variation := describe_failure(target, execute_in_new_process(replace(request, cases=cases))):
            if target.kind == "variable":
                return (
                    f"{variation}, since it draws random numbers. Set a seed in a line that students are "
                    "given, read the numbers from a data file, or use a judge that accepts any draw, "
                    "such as `Between`"
                )
            return (
                f"{variation}, since it draws random numbers, which a right answer may draw differently. "
                "Pass the random values as arguments (for a model, assign its weights), return a property "
                "that does not depend on them, or use a judge that accepts any draw. If the statement fixes "
                "the draws, pass a `Seed`, or set the seed in the scenario"
            )
    return None
