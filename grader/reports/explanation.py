"""Formats the sections of `grader explain` and `grader history`, which are for staff only."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from grader.gradebook.database.assignment import AssignmentInfo, ProblemInfo, format_written_item
from grader.gradebook.database.history import ScoreChange
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM
from grader.models.diagnostics import list_messages
from grader.models.questions import WrittenQuestion
from grader.models.results import STATUS_LABELS, FailingCase, GradingDetails, ProblemResult
from grader.models.submission import Attempt
from grader.text import format_list, format_points


def format_change(change: ScoreChange) -> str:
    """Return `change` as one line."""
    is_staff_action = change.old_score is change.new_score is None and change.item != FINAL_SCORE_ITEM
    if is_staff_action:
        return f"{', '.join(filter(None, [change.student_id, change.item]))}: {change.cause}"
    return (
        f"{change.student_id}, {change.item}: {format_points(change.old_score)} "
        f"-> {format_points(change.new_score)} ({change.cause})"
    )


def format_history(changes: Iterable[ScoreChange]) -> Iterator[str]:
    """Yield a line for each of `changes`, with its time."""
    return (f"{change.changed_at[:16].replace('T', ' ')} UTC  {format_change(change)}" for change in changes)


def format_grade_header(grade: StudentGrade, grades: AssignmentGrades) -> Iterator[str]:
    """Yield the student, final score, submission and diagnostics of `grade`, which is one of `grades`."""
    name = f" ({grade.student.name})" if grade.student.name else ""
    result = (
        grade.state
        if grade.final_score is None
        else f"{format_points(grade.final_score)} of {format_points(grades.max_final_score)}"
    )
    yield f"{grade.id}{name}, {grades.assignment_info.name}: {result}"
    if grade.submission and grade.attempt:
        yield (
            f"Submission: {grade.submission.submission_id}, attempt {grade.attempt.id}"
            + _format_entry_names(grade.attempt)
        )
        if other_ids := [
            member.id for member in grades.by_submission[grade.submission] if member is not grade
        ]:
            yield f"Shared with: {format_list(other_ids)}"
    yield from list_messages([*grade.errors, *grade.warnings])


def _format_entry_names(attempt: Attempt) -> str:
    return f", from {format_list(attempt.entry_names)}" if attempt.entry_names else ""


def format_problem_score(
    grade: StudentGrade,
    problem: ProblemInfo,
    result: ProblemResult | None,
    grading_details: GradingDetails,
    is_verbose: bool,
) -> Iterator[str]:
    """Yield the score of `grade` on `problem`, and the failures in `result` and `grading_details`.

    If `is_verbose`, include the graded source code, and the parts of a passed problem.
    """
    score = f"{format_points(grade.scores.get(problem.id))} of {format_points(problem.max_score)}"
    yield f"{problem.id}: {score}, {STATUS_LABELS[result.status].lower() if result else 'not graded'}"
    if adjustment := grade.adjustments.get(problem.id):
        kind = "Full credit" if adjustment.is_full_credit else "Override"
        raw_score = format_points(result.score if result else None)
        yield f"  {kind}: {adjustment.reason.rstrip('.')}. The raw score is {raw_score}."
    for definition in grading_details.definitions:
        if definition.function:
            yield f"  {definition.function} is the definition at {definition.location}"
        else:
            yield f"  A cell above its tests: {definition.location}"
        if is_verbose:
            yield indent(definition.source, "    | ", lambda line: True)
    if not result or (result.status == "passed" and not is_verbose):
        return
    for part in result.parts:
        yield f"  Part “{part.title}”: {format_points(part.score)} of {format_points(part.max_score)}"
    yield indent(f"The student was told: {result.feedback}", "  ")
    for failure in grading_details.failures:
        yield from _format_failing_case(failure)
    if result.status == "grader_fault" and grade.attempt:
        yield indent(grade.attempt.scores[problem.id].staff_message, "  ")


def _format_failing_case(failing_case: FailingCase) -> Iterator[str]:
    yield indent(f"{failing_case.function} first fails {failing_case.part}: {failing_case.message}", "  ")
    if failing_case.script:
        yield indent(failing_case.script, "    ")
    for value in (*failing_case.arguments, *failing_case.results):
        text = f"\n{indent(value.text, '      ')}" if "\n" in value.text else f" {value.text}"
        yield f"    {value.name}:{text}"
    if failing_case.traceback:
        yield indent(failing_case.traceback, "    ")


def format_question_score(
    grade: StudentGrade, assignment_info: AssignmentInfo, question: WrittenQuestion
) -> Iterator[str]:
    """Yield the mark of `grade` for `question`, with its rubric from `assignment_info`."""
    item = format_written_item(question.id)
    score = grade.scores.get(item)
    yield f"{item}: " + (
        "not marked" if score is None else f"{format_points(score)} of {format_points(question.points)}"
    )
    if adjustment := grade.adjustments.get(item):
        yield f"  Set by staff: {adjustment.reason}"
    if mark := grade.marks.get(question.id):
        mark_score = format_points(assignment_info.compute_mark_score(question, mark))
        yield f"  {mark.marker} gave {mark_score}. {mark.comment}".rstrip()
        if mark.rubric_item_ids:
            for id, rubric_item in assignment_info.rubrics[question.id].items():
                checkbox = "[x]" if id in mark.rubric_item_ids else "[ ]"
                yield f"  {checkbox} {rubric_item.points:+g} {rubric_item.text}"


def format_final_score(grade: StudentGrade) -> Iterator[str]:
    """Yield how the late penalty or an override leads to the final score of `grade`."""
    yield from (*list_messages(grade.diagnostics, "staff", "info"), *grade.late_penalty.explanation_lines)
    if adjustment := grade.adjustments.get(FINAL_SCORE_ITEM):
        yield f"The final score is overridden to {format_points(adjustment.points)}: {adjustment.reason}"
    elif grade.final_score is not None and grade.penalty_points is not None:
        score_before_penalty = format_points(grade.final_score + grade.penalty_points)
        yield (
            f"Earned {score_before_penalty}, less a late penalty of {format_points(grade.penalty_points)}: "
            f"{format_points(grade.final_score)}."
        )
