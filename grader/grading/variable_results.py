"""The feedback on a variable. Of a sealed one, it quotes only the student's value and known mistakes."""

import ast
from typing import Any

import numpy as np

from grader import codec
from grader.adapters.mismatches import RESULT_NAME, describe_value
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.execution.variable_session import VariableSession
from grader.grading import feedback
from grader.grading.evaluation import Evaluator, TargetEvaluation
from grader.grading.plan_evaluation import PlannedTarget
from grader.grading.target_results import TargetResult, fail_all_parts
from grader.grading.value_formatting import format_named_value
from grader.grading.verdicts import judge_run
from grader.models.suite import Problem, Target
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.variables.file_access import writes_file
from grader.submissions.variables.planning import ResolvedVariable
from grader.text import format_list
lazy from grader.grading.failing_cases import format_public_failure
lazy from grader.grading.patterns import RejectedAnswer, find_error_pattern
lazy from grader.judges.storage import load_call, load_judge

_MAX_VALUE_CHARACTERS = 80


def make_variable_result(evaluator: Evaluator[Any], problem: Problem, target: Target) -> TargetResult:
    """Return the result of the variable `target` of `problem`, which `evaluator` has run.

    It quotes the scored run, so `target` must have no scenarios, whose arguments may be hidden.
    """
    evaluation: TargetEvaluation[PlannedTarget] = evaluator.evaluations[target.function]
    loaded_target, verdict, name = evaluation.loaded_target, evaluation.verdict, f"`{target.global_name}`"
    variable = loaded_target.resolved_target.variable
    assert variable
    result = TargetResult({failure.case.part: failure.status for failure in verdict.failures.values()}, [])
    if verdict.termination:
        result = fail_all_parts([target], verdict.first_failure.status)
    if loaded_target.substitutes:  # that run has held the staff's values, so it is never quoted
        return annotate_variable_result(evaluator, problem, target, result)
    if not verdict.failures:
        if target.cases[0].checks_form_only:
            result.messages.append(f"{name} is {_format_answer(evaluation)} ({_format_location(variable)}).")
            result.messages.extend(_describe_ignored_change(target, variable))
        return result
    result.messages.append(_explain_failure(evaluator, problem, target, variable))
    reply = verdict.first_failure.reply
    if isinstance(reply, ExceptionReply) or (reply and not target.sealed):
        failing_case = format_public_failure(
            target, verdict.first_failure, loaded_target.source_by_label, loaded_target.path
        )
        result = result._replace(failing_case=failing_case)
    return annotate_variable_result(evaluator, problem, target, result)


def annotate_variable_result(
    evaluator: Evaluator[Any], problem: Problem, target: Target, result: TargetResult
) -> TargetResult:
    """Return `result` of the variable `target` of `problem`, with messages on the code that it depends on."""
    evaluation: TargetEvaluation[PlannedTarget] = evaluator.evaluations[target.function]
    variable, messages = evaluation.loaded_target.resolved_target.variable, list(result.messages)
    assert variable
    if substitutes := evaluation.loaded_target.substitutes:
        messages.append(feedback.describe_substitutes(target.function, substitutes, verb="uses"))
        return result._replace(messages=messages, substitutes=substitutes)
    if not result.failed_parts:
        return result
    prerequisites = variable.list_prerequisites(target.function, is_definite=True)
    if failing_names := frozenset(filter(evaluator.is_failing, prerequisites)):
        names = format_list(f"`{item}`" for item in sorted(failing_names))
        messages.append(f"It uses {names}: fix that first.")
    messages += _describe_skipped_statement(evaluation, problem, target)
    messages += _describe_ignored_change(target, variable)
    return result._replace(messages=messages, failing_callees=failing_names)


def _explain_failure(
    evaluator: Evaluator[Any], problem: Problem, target: Target, variable: ResolvedVariable
) -> str:
    evaluation: TargetEvaluation[PlannedTarget] = evaluator.evaluations[target.function]
    verdict, name, session = evaluation.verdict, f"`{target.global_name}`", evaluation.loaded_target.backend
    failure = verdict.first_failure
    assert isinstance(session, VariableSession)
    if failure.termination:
        index = session.blamed_steps.get(target.function)
        location = "" if index is None else f" at {evaluation.loaded_target.statements[index].location}"
        cause = feedback.describe_termination(
            failure.termination, problem.limits.cpu_seconds, problem.limits.memory_mb
        )
        return f"The code of {name} {cause}{location}."
    if isinstance(failure.reply, ExceptionReply):
        return f"The code of {name} raised {feedback.describe_exception(failure.reply)}"
    if verdict.mistake_message:
        return verdict.mistake_message if len(problem.targets) == 1 else f"{name}: {verdict.mistake_message}"
    assert failure.reply
    location = f"It is assigned in {_format_location(variable)}."
    answer = codec.decode_answer(failure.reply.value)
    if answer is None:
        return f"{name} is None, as `print` and a method that works in place return. {location}"
    if not target.sealed:
        pattern = find_error_pattern(
            [RejectedAnswer(answer, load_call(failure.case), load_judge(problem, failure.case))]
        )
        return f"{_name_result(pattern or failure.message, name)} {location}"
    # A message that the hidden judge computes may quote the expected value.
    public_problem = evaluator.assignment.public.get_problem(problem.id)
    public_target = next(item for item in public_problem.targets if item.function == target.function)
    public_verdict = judge_run(public_problem, public_target, evaluation.execution_result)
    if public_verdict.failures:
        return f"{_name_result(public_verdict.first_failure.message, name)} {location}"
    if failure.message in _collect_string_literals(public_problem.judges_source):
        return f"{_name_result(failure.message, name)} {location}"
    value = _format_answer(evaluation)
    return f"{name} is {value} ({_format_location(variable)}), which is not the right answer."


def _collect_string_literals(source: str) -> set[str]:
    """Return the string constants of `source`. Those of judges.py reveal nothing, since bundles hold it."""
    nodes = ast.walk(ast.parse(source))
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _name_result(message: str, name: str) -> str:
    """Return the judge's `message`, in which the result is called `name`."""
    return message.replace(RESULT_NAME, name, 1) if message.startswith(RESULT_NAME) else f"{name}: {message}"


def _format_location(variable: ResolvedVariable) -> str:
    return str(variable.answer.definition.location)


def _format_answer(evaluation: TargetEvaluation[PlannedTarget]) -> str:
    """Return the student's value if it fits in a sentence, and otherwise its description."""
    reply = evaluation.execution_result.replies[0]
    assert isinstance(reply, ReturnReply)
    answer = codec.decode_answer(reply.value)
    text = _format_exact_floats(answer) or format_named_value("", answer).text
    return describe_value(answer) if "\n" in text or len(text) > _MAX_VALUE_CHARACTERS else text


def _format_exact_floats(answer: Any) -> str:
    """Return a float or a short sequence of floats with all digits, since rounding may hide the error.

    Return an empty string for any other `answer`.
    """
    if isinstance(answer, np.ndarray) and answer.dtype == float and answer.ndim < 2 and answer.size < 8:
        answer = answer.tolist()
    if isinstance(answer, float):
        return repr(float(answer))
    if isinstance(answer, list | tuple) and len(answer) < 8 and all(isinstance(x, float) for x in answer):
        text = repr([float(item) for item in answer])
        return text if len(text) <= _MAX_VALUE_CHARACTERS else ""
    return ""


def _describe_ignored_change(target: Target, variable: ResolvedVariable) -> list[str]:
    if not (statement := variable.answer.ignored_change):
        return []
    return [
        f"{statement.location} changes `{target.global_name}` after it is read, which does not count. "
        "If that is part of your answer, move it up."
    ]


def _may_affect_scenario(loaded_target: PlannedTarget, statement: TopLevelStatement) -> bool:
    """Return whether `statement` writes a file, or may affect the variable of `loaded_target` by name."""
    locations = {dependency.location for dependency in loaded_target.resolved_target.dependencies}
    return statement.location in locations or bool(statement.node and writes_file(statement.node))


def _describe_skipped_statement(
    evaluation: TargetEvaluation[PlannedTarget], problem: Problem, target: Target
) -> list[str]:
    """Return a message on the first failed statement that `target` may depend on, unless one is blamed."""
    loaded_target, limits = evaluation.loaded_target, problem.limits
    session = loaded_target.backend
    assert isinstance(session, VariableSession)
    if target.function in session.blamed_steps:
        return []
    variable = next(item for item in session.program.variables if item.name == target.function)
    later_steps = range(variable.step_count, max(variable.scenario_step_counts.values(), default=0))
    for index in sorted(variable.possible_steps.union(later_steps) & session.step_failures.keys()):
        if target.scenarios and not _may_affect_scenario(loaded_target, loaded_target.statements[index]):
            continue
        failure = session.step_failures[index]
        cause = (
            f"raised {feedback.describe_exception(failure)}"
            if isinstance(failure, ExceptionReply)
            else f"{feedback.describe_termination(failure, limits.cpu_seconds, limits.memory_mb)}."
        )
        return [f"{loaded_target.statements[index].location} was skipped, because it {cause}"]
    return []
