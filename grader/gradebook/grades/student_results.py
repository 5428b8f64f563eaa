"""Converting a grade to the student's result. The reasons for individual overrides are omitted."""

from collections.abc import Iterator

from msgspec import structs

from grader.gradebook.database.assignment import ProblemInfo, format_written_item
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.results import read_problem_results
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM, ScoreAdjustment
from grader.models.diagnostics import list_messages
from grader.models.marks import Mark, RubricItem
from grader.models.questions import remove_marker_notes
from grader.models.results import FinalGrade, ProblemResult, StudentResult, WrittenResult, sum_scores
from grader.text import format_list


def build_student_result(
    grade: StudentGrade, grades: AssignmentGrades, gradebook: Gradebook
) -> StudentResult:
    """Return the result that the student of `grade`, one of `grades`, sees, with details from `gradebook`."""
    attempt = grade.attempt
    stored_results = read_problem_results(gradebook, attempt) if attempt else {}
    problems = [
        _apply_adjustment(stored_results.get(problem.id), problem, grade.adjustments.get(problem.id))
        for problem in grades.assignment_info.problems
        if problem.id in grade.scores
    ]
    final_grade = FinalGrade(
        grade.state,
        grade.final_score,
        grades.max_final_score,
        grade.penalty_points,
        _build_written_results(grade, grades),
        _list_final_notes(grade, grades),
    )
    notes = list_messages(grade.diagnostics, "student")
    sandbox_status = attempt.sandbox_status if attempt else None
    return StudentResult(
        grade.id,
        grade.automatic_score,
        compute_max_automatic_score(grade, grades),
        problems,
        notes,
        sandbox_status,
        final_grade,
    )


def compute_max_automatic_score(grade: StudentGrade, grades: AssignmentGrades) -> float:
    """Return the maximum score of the problems graded in `grade`, or of all in `grades` if none were."""
    graded_problems = [problem for problem in grades.assignment_info.problems if problem.id in grade.scores]
    return (
        sum_scores(problem.max_score for problem in graded_problems if not problem.extra)
        if graded_problems
        else grades.max_automatic_score
    )


def _describe_adjustment(adjustment: ScoreAdjustment) -> str:
    if adjustment.is_full_credit:
        return f"Everyone gets full credit: {adjustment.reason.rstrip('.')}."
    return "The staff have set this score."


def _apply_adjustment(
    result: ProblemResult | None, problem: ProblemInfo, adjustment: ScoreAdjustment | None
) -> ProblemResult:
    result = result or ProblemResult(problem.id, problem.title, "missing", None, problem.max_score, "", [])
    result = structs.replace(result, extra=problem.extra)
    if adjustment:
        result.score, result.max_score = adjustment.points, problem.max_score
        result.adjusted = _describe_adjustment(adjustment)
    return result


def _build_written_results(grade: StudentGrade, grades: AssignmentGrades) -> list[WrittenResult]:
    if not grade.submission:
        return []
    results = []
    for question in grades.assignment_info.questions:
        item, mark = format_written_item(question.id), grade.marks.get(question.id)
        comments: list[str] = []
        if mark and mark.has_score:
            comments += _iter_mark_comments(mark, grades.assignment_info.rubrics.get(question.id, {}))
        if item in grade.adjustments:
            comments.append(_describe_adjustment(grade.adjustments[item]))
        score = grade.scores[item]
        results.append(
            WrittenResult(question.id, question.title, score, question.points, question.extra, comments)
        )
    return results


def _iter_mark_comments(mark: Mark, rubric: dict[str, RubricItem]) -> Iterator[str]:
    """Yield the comments of `mark`. Omit the unselected items of `rubric`, which would reveal the answer."""
    for id, item in rubric.items():
        if id in mark.rubric_item_ids:
            text = remove_marker_notes(item.text)
            yield f"{item.points:+g}: {text}" if text else f"{item.points:+g}"
    if mark.rubric_item_ids and mark.points:
        yield f"{mark.points:+g}: Adjustment"
    if comment := remove_marker_notes(mark.comment):
        yield comment


def _list_final_notes(grade: StudentGrade, grades: AssignmentGrades) -> list[str]:
    group_grades = grades.by_submission[grade.submission] if grade.submission else []
    partner_names = format_list(
        other.student.name or other.id for other in group_grades if other.id != grade.id
    )
    notes = (
        [f"Submitted with {partner_names}."]
        if partner_names and grade.id in grades.roster_match.students.students
        else []
    )
    if grade.state == "excused":
        return notes
    return notes + (
        ["The staff have set the final score."]
        if FINAL_SCORE_ITEM in grade.adjustments
        else grade.late_penalty.explanation_lines
    )
