"""Build a submission's grading record: its diagnostics, withheld scores and staff-only details."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from grader.execution.process import Launcher
from grader.grading import feedback
from grader.grading.evaluation import list_functions
from grader.grading.plan_evaluation import PlanEvaluator
from grader.grading.scoring import ScoringResult, score_problems
from grader.grading.target_results import (
    make_fault_result,
    withhold_score,
)
from grader.grading.verdicts import Verdict
from grader.models.diagnostics import Diagnostic, list_flags, list_messages
from grader.models.results import (
    FailingCase,
    GradingDetails,
    GradingRecord,
    ProblemResult,
    SourceDefinition,
    make_student_result,
)
from grader.models.suite import BuiltAssignment, Problem, Target
from grader.submissions.ambiguous_targets import find_uncertain_functions
from grader.submissions.plan_diagnostics import check_unneeded_statements
from grader.submissions.planner import LoadPlan, ResolvedTarget
from grader.submissions.source.modules import TopLevelStatement
from grader.text import escape_control_characters, format_list, truncate_text
lazy from grader.grading.failing_cases import format_hidden_failure
lazy from grader.grading.failure_signatures import compute_failure_signature

_MAX_DIAGNOSTICS = 30
_MAX_HELPERS = 30
_MAX_SOURCE_CHARACTERS = 20_000


def grade_load_plan(
    assignment: BuiltAssignment, problems: list[Problem], launcher: Launcher, plan: LoadPlan, student: str
) -> GradingRecord:
    """Grade the `plan` of `student` on the hidden cases of `problems` of `assignment`, using `launcher`."""
    with PlanEvaluator(assignment, "hidden_test", launcher, plan) as evaluator:
        return build_record(evaluator, problems, score_problems(evaluator, problems), student)


def build_record(
    evaluator: PlanEvaluator, problems: list[Problem], scoring_result: ScoringResult, student: str
) -> GradingRecord:
    """Return the record of `student`, whose `scoring_result` on `problems` came from `evaluator`."""
    uncertain_functions = find_uncertain_functions(evaluator.plan)
    results = []
    for problem, problem_result in zip(problems, scoring_result.problem_results, strict=True):
        reasons = _list_uncertainties(problem, problem_result, uncertain_functions)
        results.append(withhold_score(problem_result, reasons) if reasons else problem_result)
    diagnostics = summarize_diagnostics(
        [
            *_describe_runs(evaluator, problems, scoring_result),
            *evaluator.plan.diagnostics,
            *_describe_loading(evaluator),
        ]
    )
    notes = list_messages(diagnostics, "student")
    result = make_student_result(student, results, notes, evaluator.launcher.sandbox_status)
    provisional_ids = [
        problem_result.id
        for problem_result in results
        if problem_result.id in evaluator.provisional_problem_ids and problem_result.status != "passed"
    ]
    record = GradingRecord(
        result, diagnostics, dict(evaluator.judge_tracebacks), provisional_problem_ids=provisional_ids
    )
    if evaluator.mode == "hidden_test":
        _add_hidden_failures(record, evaluator, problems)
    record.staff_messages |= scoring_result.public_judge_tracebacks
    return record


def _describe_runs(
    evaluator: PlanEvaluator, problems: list[Problem], scoring_result: ScoringResult
) -> Iterator[Diagnostic]:
    if mutated_parameters := evaluator.find_mutated_parameters():
        changes = (
            f"`{function}` changes its argument {names}" for function, names in mutated_parameters.items()
        )
        message = f"{format_list(changes, 2)}. That is allowed, unless your own code still needs it."
        yield Diagnostic("argument_mutated", message, "student")
    for run_config in evaluator.sessions:
        if run_config.options.scope == "needed" and not run_config.substitutes:
            plan = evaluator.plan.get_variant(run_config.options)
            for index, diagnostic in evaluator.describe_failed_steps(run_config.options).items():
                if _lacks_skipped_global(plan, statement := plan.statements[index]):
                    continue
                # The staff's code, copied or not, is mentioned only where a failing target depends on it.
                if not (statement.module.is_provided or (statement.module.original and statement.is_import)):
                    yield diagnostic
    for problem in problems:
        for function, target_result in zip(
            list_functions([problem]), scoring_result.target_results[problem.id], strict=False
        ):
            if target_result.substitutes:
                message = (
                    f"`{function}`: {feedback.describe_substitutes(function, target_result.substitutes)}"
                )
                location = evaluator.evaluations[function].loaded_target.resolved_target.statement.location
                yield Diagnostic("reference_substituted", message, "student", location=location)


def _lacks_skipped_global(plan: LoadPlan, statement: TopLevelStatement) -> bool:
    """Return whether `statement` uses a global that only an unneeded statement of `plan` binds.

    No target depends on such a statement, and under plain Python it need not fail.
    """
    bindings = (
        statement.module.bindings.get(use.chain[0], ()) for use in statement.names.uses if not use.is_deferred
    )
    return any(items and all(item in plan.unneeded_statements for item in items) for items in bindings)


def _describe_loading(evaluator: PlanEvaluator) -> Iterator[Diagnostic]:
    evaluations = evaluator.evaluations.items()
    if names := format_list(
        f"`{name}`"
        for name, evaluation in evaluations
        if evaluation.loaded_target.run_config.options.scope != "needed"
    ):
        message = f"For {names}, your files were run from top to bottom, since that earned more."
        yield Diagnostic("whole_files_run", message, "student")
    else:
        yield from check_unneeded_statements(evaluator.plan.unneeded_statements)


def _add_hidden_failures(record: GradingRecord, evaluator: PlanEvaluator, problems: list[Problem]) -> None:
    """Add the first hidden failure of each function to `record`, and the graded code of `problems`."""
    failures: dict[str, list[FailingCase]] = {}  # by problem
    for function, (problem, target) in evaluator.targets.items():
        evaluation = evaluator.evaluations.get(function)
        if not (evaluation and evaluation.verdict.failures):
            continue
        verdict, reason = evaluation.verdict, evaluation.violation.message if evaluation.violation else ""
        failing_case = format_first_hidden_failure(
            problem, target, verdict, evaluation.loaded_target.source_by_label, reason
        )
        failures.setdefault(problem.id, []).append(failing_case)
        record.failure_signatures.setdefault(problem.id, compute_failure_signature(function, verdict))
        record.staff_messages.setdefault(
            problem.id, f"{function}, {failing_case.part}: {failing_case.message}"
        )
    for problem in problems:
        record.grading_details[problem.id] = _collect_grading_details(
            evaluator.plan, problem, failures.get(problem.id, [])
        )


def format_first_hidden_failure(
    problem: Problem, target: Target, verdict: Verdict, source_by_label: Mapping[str, str], reason: str = ""
) -> FailingCase:
    """Format the first failure in `verdict` on `target` of `problem` for staff, with `reason` or its own.

    `source_by_label` supplies the traceback's lines.
    """
    reason, limits = reason or verdict.first_failure.message, problem.limits
    if verdict.termination:
        reason = feedback.describe_termination(verdict.termination, limits.cpu_seconds, limits.memory_mb)
    return format_hidden_failure(
        target, min(verdict.failures), verdict.first_failure, reason, source_by_label
    )


def _list_uncertainties(
    problem: Problem, result: ProblemResult, uncertain_functions: dict[str, Diagnostic]
) -> list[str]:
    """Return the reasons to withhold `result`. Unread code cannot improve on a problem that passes."""
    diagnostics = (
        uncertain_functions[target.function]
        for target in problem.targets
        if target.function in uncertain_functions
    )
    return [
        diagnostic.message
        for diagnostic in diagnostics
        if diagnostic.code == "answer_in_conflict" or result.status != "passed"
    ]


def _collect_grading_details(plan: LoadPlan, problem: Problem, failures: list[FailingCase]) -> GradingDetails:
    """Return `failures` with the definitions that `plan` grades for `problem`, and their helpers."""
    resolved_targets = {
        function: resolution
        for function in list_functions([problem])
        if isinstance(resolution := plan.targets[function], ResolvedTarget)
    }
    # The statements of each definition. A variable's may continue after it is bound, as in a loop.
    own_statements = {
        function: sorted(
            (
                item
                for item in target.definite_dependencies
                if item.module is target.statement.module and item.index >= target.statement.index
            ),
            key=lambda statement: statement.index,
        )
        if target.variable
        else [target.statement]
        for function, target in resolved_targets.items()
    }
    variable_names = {name for name, target in resolved_targets.items() if target.variable}
    helpers = {
        statement
        for resolved_target in resolved_targets.values()
        for statement in resolved_target.definite_dependencies
        if not (
            statement.is_import
            or statement.module.is_provided
            or statement.names.bound_names & plan.targets.keys() - variable_names
        )
    }.difference(*own_statements.values())
    sorted_helpers = sorted(helpers, key=lambda helper: (helper.module.path, helper.index))[:_MAX_HELPERS]
    return GradingDetails(
        definitions=[
            _extract_definition(plan, function, statements) for function, statements in own_statements.items()
        ],
        failures=failures,
        helpers=[
            _extract_definition(plan, min(helper.names.bound_names, default=""), [helper])
            for helper in sorted_helpers
        ],
    )


def _extract_definition(plan: LoadPlan, name: str, statements: list[TopLevelStatement]) -> SourceDefinition:
    lines_by_number: dict[int, str] = {}  # several statements may share a line
    for statement in statements[:_MAX_HELPERS]:
        last_line = statement.node.end_lineno if statement.node else statement.line
        lines = plan.source_by_label[statement.block.label].split("\n")[statement.line - 1 : last_line]
        lines_by_number |= dict(enumerate(lines, statement.line))
    source = "\n".join(lines_by_number.values())
    return SourceDefinition(
        name,
        escape_control_characters(str(statements[0].location)),
        escape_control_characters(truncate_text(source, _MAX_SOURCE_CHARACTERS)),
    )


def make_fault_record(problems: list[Problem], student: str, message: str) -> GradingRecord:
    """Return a record of a grader fault on all `problems` of `student`, with `message` for staff."""
    result = make_student_result(student, list(map(make_fault_result, problems)), [], None)
    return GradingRecord(result, [], {problem.id: escape_control_characters(message) for problem in problems})


def summarize_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return the first distinct `diagnostics`, warnings and errors first, and a count of the rest."""
    by_message: dict[str, Diagnostic] = {}
    for diagnostic in sorted(diagnostics, key=lambda diagnostic: diagnostic.severity == "info"):
        message = escape_control_characters(diagnostic.message)
        by_message.setdefault(message, replace(diagnostic, message=message))
    distinct_diagnostics = list(by_message.values())
    summary = distinct_diagnostics[:_MAX_DIAGNOSTICS]
    omitted_diagnostics = distinct_diagnostics[_MAX_DIAGNOSTICS:]
    if omitted_diagnostics:
        summary.append(
            Diagnostic("diagnostics_omitted", f"… and {len(omitted_diagnostics)} more.", "student")
        )
    if flag_count := len(list_flags(omitted_diagnostics)):
        summary.append(Diagnostic("diagnostics_omitted", f"… and {flag_count} more.", "staff", "warning"))
    return summary
