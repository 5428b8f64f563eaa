"""Substitute references for a student's failing functions, so that one mistake loses points only once."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from grader.models.program import CompiledProgram, ExportedReference
from grader.models.rules import list_case_rules
from grader.models.suite import BuiltAssignment, Problem
from grader.submissions.dependencies import (
    find_definitions,
    find_prerequisites,
)
from grader.submissions.planner import LoadPlan, ResolvedTarget, UnresolvedTarget, plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files
lazy from grader.submissions.case_rule_sites import find_case_rule_sites


def find_substitutable_functions(
    assignment: BuiltAssignment, plan: LoadPlan, caller: str, failing_functions: Collection[str]
) -> frozenset[str]:
    """Return the `failing_functions` that references of `assignment` may replace when `caller` runs.

    A reference is excluded if it could implement `caller` for the student whose code is in `plan`.
    """

    def is_substitutable(function: str) -> bool:
        if function not in assignment.references or not find_definitions(plan, [function]):
            return False
        reference = assignment.references[function]
        if caller in reference.called_targets or caller in find_prerequisites(plan, function):
            return False
        if function in assignment.references[caller].called_targets:
            return True
        resolution = plan.targets[function]
        is_attempted = not (isinstance(resolution, UnresolvedTarget) and resolution.status == "missing")
        return is_attempted and not _uses_forbidden_name(
            assignment, function, assignment.hidden.get_problem(caller)
        )

    return frozenset(filter(is_substitutable, failing_functions))


def _uses_forbidden_name(assignment: BuiltAssignment, function: str, problem: Problem) -> bool:
    """Return whether the reference of `function` may use what `problem` or one of its cases forbids."""
    case_rules = list_case_rules(problem, (case for target in problem.targets for case in target.cases))
    if not (problem.forbid or case_rules):
        return False
    plan = _plan_functions(assignment, [function], problem.forbid)
    resolution = plan.targets[function]
    return isinstance(resolution, ResolvedTarget) and (
        any(violation.is_forbidden_name for violation in resolution.violations)
        or any(find_case_rule_sites(plan.dependency_graph, resolution.dependencies, case_rules))
    )


def plan_references(
    assignment: BuiltAssignment, example_results: Mapping[str, bytes | None]
) -> CompiledProgram:
    """Return the program that serves the references in `assignment` of the keys of `example_results`."""
    plan_cache, functions = vars(assignment).setdefault("reference_plans", {}), frozenset(example_results)
    if functions not in plan_cache:
        plan_cache[functions] = _plan_functions(assignment, functions, [])
    plan: LoadPlan = plan_cache[functions]
    exports = {
        target.function: ExportedReference(
            resolution.module_index,
            next((case.args for case in target.cases if not case.scenario), []),
            example_results[target.function],
        )
        for problem in plan.suite.problems
        for target in problem.targets
        if target.function in functions
        and isinstance(resolution := plan.targets[target.function], ResolvedTarget)
    }
    return replace(plan.program, exports=exports)


def _plan_functions(assignment: BuiltAssignment, functions: Collection[str], forbid: list[str]) -> LoadPlan:
    """Plan the references of `functions` as a submission, in which the names `forbid` are forbidden."""
    suite, sources, problems = assignment.hidden, {}, []
    # A reference includes its callees, except those that it reaches through a provided module.
    callees = {name for function in functions for name in assignment.references[function].called_targets}
    for problem in suite.problems:
        for target in problem.targets:
            if target.function in functions or (
                target.function in callees and target.path in suite.shared_starters
            ):
                module = f"reference_{target.function}"
                sources[f"{module}.py"] = assignment.references[target.function].source.encode()
                problems.append(replace(problem, targets=[replace(target, module=module)], forbid=forbid))
    submission = parse_submission_files(make_file_tree(sources), suite.provided_files)
    return plan_submission(submission, replace(suite, problems=problems))
