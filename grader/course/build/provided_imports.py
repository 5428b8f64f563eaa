"""Checks that provided modules can be imported, and finds the targets that references reach through them."""

from typing import NamedTuple

from grader.execution.messages import CallRequest, ExceptionReply
from grader.execution.process import Launcher
from grader.execution.session import STATEMENT_SECONDS, ExecutionSession
from grader.grading import feedback
from grader.models.suite import Suite
from grader.submissions.dependencies import find_prerequisites
from grader.submissions.indirect_targets import find_indirect_targets
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files


class ImportCheck(NamedTuple):
    """The `error` of the provided code of the assignment `assignment_name`, or ""."""

    assignment_name: str
    error: str


def check_provided_imports(launcher: Launcher, suite: Suite) -> ImportCheck:
    """Load the provided modules of `suite` through `launcher`, beside its untouched starter."""
    plan = plan_submission(parse_submission_files(make_file_tree({}), suite.provided_files), suite)
    for module in plan.modules:
        for statement in module.statements if module.is_provided else ():
            if statement.syntax_error:
                message = f"provided/{statement.location} has a syntax error: {statement.syntax_error}"
                return ImportCheck(suite.assignment, message)
    with ExecutionSession(launcher, plan.program) as session:
        session.execute(CallRequest(0, "", []), suite.problems[0].limits)
    for index, failure in sorted(session.failed_steps.items()):
        if not (statement := plan.statements[index]).module.is_provided:
            continue
        if not isinstance(failure, ExceptionReply):
            cause = feedback.describe_termination(failure, STATEMENT_SECONDS)
        else:
            cause = f"raises {feedback.describe_exception(failure).rstrip('.')}"
            if failure.exception_type == "NotImplementedError":
                cause += ". Call graded code only inside a function"
            elif failure.exception_type in ("ImportError", "ModuleNotFoundError"):
                cause += (
                    ". It may import installed packages, provided modules, and what this assignment's "
                    "starter modules define"
                )
        return ImportCheck(suite.assignment, f"provided/{statement.location} fails on import: it {cause}")
    return ImportCheck(suite.assignment, "")


def find_linked_callees(suite: Suite, reference_modules: dict[str, str]) -> dict[str, set[str]]:
    """Map each target of `suite` to those that it uses in `reference_modules`, through provided code too."""
    files = make_file_tree({path: source.encode() for path, source in reference_modules.items()})
    plan = plan_submission(parse_submission_files(files, suite.provided_files), suite)
    callees = {}
    for target in (target for problem in suite.problems for target in problem.targets):
        indirect_targets = find_indirect_targets(plan, target)
        # If provided code may call the target itself, the others are mere alternatives to it.
        callees[target.function] = (
            find_prerequisites(plan, target.function) - target.scenario_names.keys()
        ) | (set() if target.function in indirect_targets else indirect_targets)
    return callees
