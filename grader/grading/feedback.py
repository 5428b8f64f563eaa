"""Feedback messages for students. None quotes a hidden case, or any text from a run of hidden cases."""

from collections.abc import Collection, Mapping

from grader.execution.backend import Termination
from grader.execution.messages import ExceptionReply
from grader.execution.monitor import MAX_THREADS
from grader.execution.session import STATEMENT_SECONDS
from grader.grading.verdicts import Verdict
from grader.models.diagnostics import Diagnostic
from grader.models.sandbox import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES
from grader.models.suite import Problem, Target
from grader.submissions.plan_diagnostics import describe_syntax_error
from grader.submissions.planner import LoadPlan, ResolvedTarget
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.source.parser import is_implemented
from grader.text import format_list, truncate_text
lazy from grader.grading.diagnosis import PublicRun, diagnose_failure
lazy from grader.grading.reproduction import get_scenario_line

GRADER_FAULT_MESSAGE = (
    "The grader failed on this problem. That is not your fault, and the staff will grade it again."
)


def describe_termination(termination: Termination, seconds: float, memory_mb: int | None = None) -> str:
    """Return a verb phrase for `termination` of a process with the limits `seconds` and `memory_mb`."""
    return {
        "time": f"ran past its limit of {seconds:g} s",
        "memory": "needed more memory than allowed" + (f" ({memory_mb} MB)" if memory_mb else ""),
        "threads": f"started more than {MAX_THREADS} threads",
        "scratch": f"wrote more than {MAX_SCRATCH_BYTES // 2**20} MB or {MAX_SCRATCH_FILES} files",
        "ended": "ended the Python process"
        + (f" ({termination.exit_description})" if termination.exit_description else ""),
        "protocol_error": "broke the connection to the grader",
    }[termination.cause]


def explain_failure(problem: Problem, target: Target, verdict: Verdict, public_run: PublicRun | None) -> str:
    """Return the feedback on `target` of `problem`, which failed the scored cases with `verdict`.

    Details come only from `public_run`, which is None if the public cases were not judged.
    """
    name, limits = f"`{target.function}`", problem.limits
    public_failure = public_run.smallest_failure if public_run else None
    if verdict.termination:
        # Student code controls its exit status, so only a public run may reveal it.
        public_termination = public_failure.termination if public_failure else None
        termination = public_termination or Termination(verdict.termination.cause)
        cause = describe_termination(termination, limits.cpu_seconds, limits.memory_mb)
        if termination.cause in ("scratch", "threads"):  # these limits are polled, so the case is unknown
            return f"{name} {cause}."
        advice = {
            "time": " Look for a loop that never ends, or one that NumPy could do at once.",
            "memory": " Look for an array that is far larger than the input.",
        }.get(termination.cause, "")
        return f"{name} {cause} in the part “{verdict.first_failure.case.part}”.{advice}"
    # A public failure takes precedence, so that the diagnosis matches that of a self-test.
    if public_run and public_failure:
        diagnosis = public_run.verdict.mistake_message or diagnose_failure(public_run)
    else:
        diagnosis = verdict.mistake_message
    if diagnosis:
        return diagnosis if len(problem.targets) == 1 else f"{name}: {diagnosis}"
    if public_failure is None:
        return f"{name} {_describe_hidden_failures(verdict, public_run)}."
    if public_failure.termination:
        cause = describe_termination(public_failure.termination, limits.cpu_seconds, limits.memory_mb)
        return f"{name} {cause} on a public case."
    if isinstance(reply := public_failure.reply, ExceptionReply) and public_failure.status == "error":
        if public_run and reply.scenario_line and not reply.frames:
            line = truncate_text(get_scenario_line(public_run.target, public_failure.case, reply), 200)
            return f"{name}: the test's line `{line}` raised {describe_exception(reply)}"
        return f"{name} raised {describe_exception(reply)}"
    return f"{name}, in the part “{public_failure.case.part}”: {public_failure.message}"


def _describe_hidden_failures(verdict: Verdict, public_run: PublicRun | None) -> str:
    """Return a verb phrase that names the failed parts of `verdict`, when no public failure is shown."""
    parts = format_list(dict.fromkeys(f"“{failure.case.part}”" for failure in verdict.failures.values()))
    first_failure = verdict.first_failure
    verb = "raises an exception on" if first_failure.status == "error" else "fails"
    if public_run is None:
        return f"{verb} hidden cases of {parts}"
    is_unconfirmed = first_failure.case.part in public_run.problem.find_unconfirmed_parts()
    if is_unconfirmed and first_failure.status == "failed":
        return f"returns the right form, but wrong values in {parts}"
    passed_cases = "the public cases of these parts" if public_run.verdict.failures else "the public cases"
    return f"passes {passed_cases}, but {verb} hidden ones of {parts}"


def describe_exception(reply: ExceptionReply) -> str:
    """Return the type, location and message of `reply` as the end of a sentence, with any advice."""
    location = " at {}, line {}".format(*reply.frames[-1][:2]) if reply.frames else ""
    message = truncate_text(" ".join(reply.message.split()), 300).rstrip(".")
    advice = ""
    if reply.exception_type == "RecursionError":
        advice = " Does every call come closer to a case that ends the recursion?"
    elif reply.exception_type == "PermissionError":
        advice = " Graded code cannot start processes, use the network, or reach files outside its directory."
    return f"{reply.exception_type}{location}{': ' if message else ''}{message}.{advice}"


def describe_failed_steps(
    plan: LoadPlan, failures: Mapping[int, ExceptionReply | Termination]
) -> dict[int, Diagnostic]:
    """Return a diagnostic for each of `failures`, by the index of its statement in `plan`."""
    diagnostics = {}
    for index, failure in sorted(failures.items()):
        location = plan.statements[index].location
        cause = (
            f"raised {describe_exception(failure)}"
            if isinstance(failure, ExceptionReply)
            else f"{describe_termination(failure, STATEMENT_SECONDS)}."
        )
        message = f"{location} was skipped, because it {cause}"
        diagnostics[index] = Diagnostic("statement_failed", message, "student", location=location)
    return diagnostics


def list_indirect_causes(
    plan: LoadPlan,
    resolved_target: ResolvedTarget,
    failed_steps: Mapping[int, Diagnostic],
    failing_functions: Collection[str],
    mutated_parameters: Mapping[str, str],
) -> list[str]:
    """Return messages about errors in the code that the failing `resolved_target` of `plan` depends on.

    `failed_steps` are by statement index. `failing_functions` are the graded functions that do not pass, and
    `mutated_parameters` has a formatted list of parameters by function.
    """
    causes = [
        diagnostic.message
        for index, diagnostic in failed_steps.items()
        if plan.statements[index] in resolved_target.dependencies
    ][:2]
    dependencies = sorted(
        resolved_target.definite_dependencies, key=lambda statement: str(statement.location)
    )
    used_names = {use.chain[0] for statement in dependencies for use in statement.names.uses}
    causes += [
        f"It needs `{name}`, which could not be read: {describe_syntax_error(statement).message}"
        for module in dict.fromkeys(dependency.module for dependency in dependencies)
        for statement in module.statements
        for name in sorted(statement.names.bound_names & used_names)
        if statement.syntax_error and name not in failing_functions
    ][:2]
    callees = find_used_names(resolved_target)
    causes += [
        f"{'It calls' if name in callees else 'Its test uses'} `{name}`, "
        "which does not pass yet: fix that first."
        for name in failing_functions
        if name in callees or name in resolved_target.scenario_targets
    ]
    causes += [
        f"It calls `{name}`, which changes its argument {parameters}: does it use that afterwards?"
        for name, parameters in mutated_parameters.items()
        if name in callees and name not in failing_functions
    ]
    causes += _describe_rebindings(resolved_target.statement, used_names)[:1]
    causes += _describe_redefinition(resolved_target.statement)
    causes += [violation.message for violation in resolved_target.violations if not violation.is_ambiguous][
        :1
    ]
    return causes


def find_used_names(resolved_target: ResolvedTarget) -> set[str]:
    """Return the names that the dependencies of `resolved_target` use or bind, except its own name."""
    names = {
        use.chain[0] for statement in resolved_target.definite_dependencies for use in statement.names.uses
    }
    names.update(*(statement.names.bound_names for statement in resolved_target.definite_dependencies))
    return names - resolved_target.statement.names.bound_names


def describe_substitutes(function: str, substitutes: Collection[str], verb: str = "calls") -> str:
    """Return the message that `function` `verb` `substitutes`, and was graded with their references."""
    names = format_list(f"`{name}`" for name in sorted(substitutes))
    return (
        f"It {verb} {names}, which {'do' if len(substitutes) > 1 else 'does'} not pass yet. "
        f"So that one mistake costs points once, `{function}` was graded with the staff's version."
    )


def _describe_redefinition(definition: TopLevelStatement) -> list[str]:
    name = getattr(definition.node, "name", "")
    earlier_nodes = (
        binding.node
        for binding in definition.module.bindings.get(name, [])
        if binding.index < definition.index
    )
    is_extension = any(getattr(base, "id", "") == name for base in getattr(definition.node, "bases", ()))
    if any(map(is_implemented, earlier_nodes)) and not is_extension:
        return [f"It is defined more than once, and the last counts: {definition.location}."]
    return []


def _describe_rebindings(definition: TopLevelStatement, used_names: set[str]) -> list[str]:
    """Return a message for each of `used_names` that is bound both before and after `definition`."""
    messages = []
    for name in sorted(used_names - definition.names.bound_names):
        bindings = definition.module.bindings.get(name, [])
        if not (bindings and bindings[0].index < definition.index < bindings[-1].index):
            continue
        imported_paths = {imported_name.path for imported_name in definition.module.find_imports(name)}
        if not (bindings[-1].is_import and len(imported_paths) == 1):  # a repeated import has no effect
            messages.append(f"It uses `{name}`, which {bindings[-1].location} gives another value.")
    return messages
