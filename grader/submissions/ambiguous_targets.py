"""Finds the targets that staff must review, because unreadable files or conflicts make them ambiguous."""

import ast

from msgspec.structs import replace

from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.submissions.planner import LoadPlan, ResolvedTarget, UnresolvedTarget, plan_submission
from grader.text import format_list


def find_uncertain_functions(plan: LoadPlan) -> dict[str, Diagnostic]:
    """Return an error for each function of `plan` whose answer may be unread, or is in a merge conflict."""
    submission, diagnostics = plan.submission, {}
    file_errors = submission.files.errors_by_path
    limit_error = next((item for item in plan.diagnostics if item.code == "analysis_limit_exceeded"), None)
    for name, target in plan.targets.items():
        # A target in a file that was read completely is graded, whatever errors other files have.
        cause = (
            file_errors.get(target.statement.module.path, limit_error)
            if isinstance(target, ResolvedTarget)
            else next(iter(file_errors.values()), limit_error)
        )
        if cause:
            message = f"{cause.message} What could not be read may hold this answer."
            diagnostics[name] = replace(cause, code="answer_possibly_unread", message=message)
    if submission.conflicts:
        second_side = replace(submission, code=submission.code | submission.conflicts, conflicts={})
        second_targets = plan_submission(second_side, plan.suite).targets
        paths = list(submission.conflicts)
        for name, target in plan.targets.items():
            if not _is_same_code(target, second_targets[name]):
                message = (
                    f"The two sides of the Git merge conflict in {format_list(paths)} differ in `{name}`."
                )
                diagnostics[name] = Diagnostic(
                    "answer_in_conflict", message, "student", "error", SourceLocation(paths[0])
                )
    return diagnostics


def _is_same_code(
    first: ResolvedTarget | UnresolvedTarget, second: ResolvedTarget | UnresolvedTarget
) -> bool:
    if not (isinstance(first, ResolvedTarget) and isinstance(second, ResolvedTarget)):
        return isinstance(first, UnresolvedTarget) and isinstance(second, UnresolvedTarget)
    try:
        return _dump_statements(first) == _dump_statements(second)
    except RecursionError:
        return False


def _dump_statements(target: ResolvedTarget) -> list[str]:
    """Return the AST dumps of the dependencies of `target`, in order, without duplicate imports."""
    statements = sorted(target.dependencies, key=lambda statement: (statement.module.path, statement.index))
    dumps = [(statement.is_import, ast.dump(statement.node)) for statement in statements if statement.node]
    return [
        *sorted({text for is_import, text in dumps if is_import}),
        *(text for is_import, text in dumps if not is_import),
    ]
