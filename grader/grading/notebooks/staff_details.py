"""What only staff see of a notebook's problem: the graded cells, and the first failure, even a hidden one."""

from collections.abc import Mapping

from grader.grading.notebooks.results import find_test_mistake
from grader.grading.notebooks.runs import ProblemRun
from grader.grading.records import format_first_hidden_failure
from grader.models.notebooks import ReleasedNotebook
from grader.models.results import (
    FailingCase,
    FailureSignature,
    GradingDetails,
    GradingRecord,
    SourceDefinition,
)
from grader.models.suite import Problem
from grader.text import escape_control_characters, truncate_text
lazy from grader.grading.failure_signatures import compute_failure_signature
lazy from grader.grading.notebooks.feedback import describe_test_failure

_MAX_CELLS = 10
_MAX_SOURCE_CHARACTERS = 20_000


def add_staff_details(
    record: GradingRecord,
    problem: Problem,
    notebook: ReleasedNotebook,
    problem_run: ProblemRun,
    source_by_label: Mapping[str, str],
) -> None:
    """Add the details of `problem_run` of `problem` in `notebook` to `record`.

    `source_by_label` has the student's cells.
    """
    given_sources = {cell.source for cell in notebook.cells if cell.role != "answer"}
    cells = [cell for cell in problem_run.cells if cell.source not in given_sources][-_MAX_CELLS:]
    details = record.grading_details[problem.id] = GradingDetails(
        [
            SourceDefinition(
                "",
                escape_control_characters(str(cell.location)),
                escape_control_characters(truncate_text(cell.source, _MAX_SOURCE_CHARACTERS)),
            )
            for cell in cells
        ]
    )
    if problem_run.failures:
        _add_test_failure(record, problem, problem_run, source_by_label)
    for target, verdict, _, _ in problem_run.failed_targets:
        failing_case = format_first_hidden_failure(problem, target, verdict, source_by_label)
        details.failures.append(failing_case)
        message = f"{target.function}, {failing_case.part}: {failing_case.message}"
        record.staff_messages.setdefault(problem.id, message)
        if verdict.mistake_message or problem.id not in record.failure_signatures:
            record.failure_signatures[problem.id] = compute_failure_signature(target.function, verdict)
    if mistake_message := find_test_mistake(problem, problem_run):
        record.failure_signatures[problem.id] = FailureSignature(problem.id, mistake=mistake_message)


def _add_test_failure(
    record: GradingRecord, problem: Problem, problem_run: ProblemRun, source_by_label: Mapping[str, str]
) -> None:
    failures, details = problem_run.failures, record.grading_details[problem.id]
    test, verdict, _ = failures[0]
    if verdict.points is not None:
        record.staff_messages[problem.id] = f"{test.part}: its last expression gives {verdict.points:g}."
        return
    message, failing_case = describe_test_failure(test, verdict, source_by_label)
    message = escape_control_characters(message)
    details.failures.append(failing_case or FailingCase(problem.id, test.part, message, [], []))
    record.staff_messages[problem.id] = f"{test.part}: {message}"
    values = " ".join(value.text for value in failing_case.results) if failing_case else ""
    structure = f"{[judged.test.part for judged in failures]} {verdict.status} {values or message}"
    record.failure_signatures[problem.id] = FailureSignature(problem.id, structure=structure[:1000])
