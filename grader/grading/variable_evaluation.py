"""Evaluate a variable for a `PlanEvaluator`.

A variable has one run, since a choice among several would reward guessing. It gets a second only with the
staff's version of failing answers that the reference is computed from too.
"""

from msgspec.structs import replace

from grader.execution.messages import ExceptionReply
from grader.execution.variable_session import VariableSession
from grader.grading.evaluation import TargetEvaluation
from grader.grading.plan_evaluation import PlanEvaluator, PlannedTarget, RunConfig
from grader.grading.variable_substitution import get_expected_values
from grader.models.program import LoadOptions
from grader.submissions.planner import ResolvedTarget, UnresolvedTarget
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.variables.bindings import has_ellipsis


def evaluate_variable(evaluator: PlanEvaluator, name: str) -> None:
    """Add the variable `name` to the `evaluations` or the `unresolved_targets` of `evaluator`."""
    if name in evaluator.unresolved_targets or not (
        evaluation := _run_variable(evaluator, name, frozenset())
    ):
        return
    variable = evaluation.loaded_target.resolved_target.variable
    assert variable
    if (statement := variable.unfinished_statement) and _is_caused_by(evaluation, statement):
        global_name = evaluator.targets[name][1].global_name
        message = f"Not started: `{global_name}` needs {statement.location}, which is not filled in yet."
        evaluator.unresolved_targets[name] = UnresolvedTarget("missing", message, "not_started")
    else:
        evaluator.evaluations[name] = evaluation


def _is_caused_by(evaluation: TargetEvaluation[PlannedTarget], statement: TopLevelStatement) -> bool:
    """Return whether `evaluation` failed because of `statement`, which is a placeholder or a stub."""
    if not evaluation.verdict.failures or evaluation.violation:
        return False
    if has_ellipsis(statement):
        return True
    reply = evaluation.verdict.first_failure.reply
    return isinstance(reply, ExceptionReply) and (
        reply.exception_type == "NotImplementedError" if statement.is_definition else "None" in reply.message
    )


def retry_variable(evaluator: PlanEvaluator, name: str, prerequisites: set[str]) -> None:
    """Run the failing variable `name` again, with the references of its failing `prerequisites`."""
    reference = evaluator.assignment.references.get(name)
    if evaluator.mode == "self_test" or not reference or name not in evaluator.evaluations:
        return
    substitutes = evaluator.select_substitutes(name, prerequisites.intersection(reference.called_targets))
    if (
        substitutes
        and (evaluation := _run_variable(evaluator, name, substitutes))
        and evaluation.earned_weight > evaluator.evaluations[name].earned_weight
    ):
        evaluator.evaluations[name] = evaluation


def _run_variable(
    evaluator: PlanEvaluator, name: str, substitutes: frozenset[str]
) -> TargetEvaluation[PlannedTarget] | None:
    resolved_target, planner = evaluator.plan.targets[name], evaluator.plan.variable_planner
    assert isinstance(resolved_target, ResolvedTarget)
    assert planner
    is_guarded = any(not violation.is_optional for violation in resolved_target.violations)
    options = LoadOptions(forbid=tuple(evaluator.targets[name][0].forbid) if is_guarded else None)
    path = resolved_target.statement.module.path
    run_config = RunConfig(options, substitutes, script_path=path)
    compiled_script = planner.get_compiled_script(path, options.forbid)
    if run_config not in evaluator.sessions:
        values = get_expected_values(evaluator.suite, substitutes)
        program, reference_session = compiled_script.create_program(values), None
        if functions := substitutes - values.keys():
            program = replace(program, remote_functions=compiled_script.script.find_definitions(functions))
            reference_session = evaluator.create_reference_session(functions)
        evaluator.sessions[run_config] = VariableSession(
            evaluator.launcher, program, reference_session, evaluator.time_budget, evaluator.sessions.values()
        )
    loaded_target = PlannedTarget(
        evaluator.sessions[run_config],
        resolved_target.module_index,
        path,
        compiled_script.script.source_by_label,
        None,
        resolved_target.violations,
        substitutes,
        run_config=run_config,
        resolved_target=resolved_target,
        statements=compiled_script.statements,
    )
    return evaluator.evaluate_target(name, loaded_target)
