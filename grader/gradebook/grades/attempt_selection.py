"""Selection of the attempt that counts for a student."""

from collections.abc import Iterator
from functools import partial

from grader.gradebook.database.assignment import AssignmentInfo, format_written_item
from grader.gradebook.diagnostics import create_error, create_warning
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM
from grader.models.diagnostics import Diagnostic
from grader.models.submission import Attempt, Submission
from grader.text import format_list, format_points


def list_candidate_attempts(submissions: list[Submission]) -> list[tuple[Submission, Attempt]]:
    """Return the attempts of `submissions` that may count, oldest first.

    Two attempts with the same `sort_key` are copies of one upload, of which staff have repaired the later.
    """
    pairs = [
        (submission, attempt)
        for submission in sorted(submissions, key=_get_arrival_order)
        for attempt in submission.attempts
    ]
    last_copies = {(submission, attempt.sort_key): attempt for submission, attempt in pairs}
    return [
        (submission, attempt)
        for submission, attempt in pairs
        if not attempt.sort_key
        or attempt is last_copies[submission, attempt.sort_key]
        or _is_selected(submission, attempt)
    ]


def find_current_submission(submissions: list[Submission]) -> Submission:
    """Return the one of `submissions` with the attempt that staff selected, or else the latest attempt."""
    return max(
        submissions,
        key=lambda submission: (submission.selected_attempt_id is not None, _get_arrival_order(submission)),
    )


def _get_arrival_order(submission: Submission) -> tuple[int, str]:
    return max((attempt.download_id, attempt.sort_key) for attempt in submission.attempts)


def _is_selected(submission: Submission | None, attempt: Attempt | None) -> bool:
    return submission is not None and attempt is not None and attempt.id == submission.selected_attempt_id


def _get_attempt(grade: StudentGrade) -> Attempt:
    assert grade.attempt
    return grade.attempt


def _get_ranking_key(grade: StudentGrade) -> tuple[float, int]:
    return grade.provisional_score, -grade.late_penalty.late_periods


def select_grade(
    assignment_info: AssignmentInfo,
    submissions: list[Submission],
    candidates: list[StudentGrade],
    takes_best_attempt: bool,
) -> StudentGrade:
    """Return the one of `candidates` that counts in the assignment `assignment_info`.

    `candidates` has a grade for each of `list_candidate_attempts(submissions)`. A selection by staff takes
    precedence. Otherwise the best attempt counts if `takes_best_attempt`, and else the latest.
    """
    if len(candidates) == 1:
        return candidates[0]
    if staff_selections := [grade for grade in candidates if _is_selected(grade.submission, grade.attempt)]:
        selected_grade, reason = staff_selections[-1], "as the staff have chosen"
        assert selected_grade.submission
        reviewed_id = selected_grade.submission.last_reviewed_attempt_id or 0
        if (newest_id := max(_get_attempt(grade).id for grade in candidates)) > reviewed_id:
            message = (
                f"Attempt {newest_id} arrived after attempt {_get_attempt(selected_grade).id} was chosen."
            )
            selected_grade.diagnostics.append(create_warning("attempt_after_choice", message))
    else:
        selected_grade = _apply_policy(assignment_info, submissions, candidates, takes_best_attempt)
        selected_grade.diagnostics += _check_overrides(selected_grade)
        reason = "as the best" if takes_best_attempt else "as the latest"
    selected_grade.is_earlier_attempt = selected_grade is not candidates[-1]
    selected_grade.late_penalty.explanation_lines.insert(
        0, f"Attempt {candidates.index(selected_grade) + 1} of {len(candidates)} counts, {reason}."
    )
    return selected_grade


def _apply_policy(
    assignment_info: AssignmentInfo,
    submissions: list[Submission],
    candidates: list[StudentGrade],
    takes_best_attempt: bool,
) -> StudentGrade:
    # An attempt that format 2 stored has no files, and its grade must not change when it is migrated.
    grades_with_files = [
        grade for grade in candidates if takes_best_attempt and _get_attempt(grade).has_files
    ]
    for grade in grades_with_files:
        _ignore_marks_of_other_answers(assignment_info, grade)
    valid_grades = [grade for grade in candidates if not grade.errors]
    best_grade = max(reversed(valid_grades), key=_get_ranking_key, default=None)
    selected_grade, errors = candidates[-1], []
    if takes_best_attempt and best_grade:
        selected_grade = best_grade
        errors += [
            create_error(
                "best_attempt_unknown",
                f"Attempt {_get_attempt(grade).id} may be the best. {grade.errors[0].message}",
            )
            for grade in candidates
            if grade.errors and _compute_upper_bound(assignment_info, grade) > best_grade.provisional_score
        ]
        unmarked_grades = [grade for grade in reversed(grades_with_files) if grade.state == "not marked"]
        best_unmarked_grade = max(
            unmarked_grades, key=partial(_compute_marking_bound, assignment_info), default=None
        )
        if (
            best_unmarked_grade
            and best_grade.state == "graded"
            and _compute_marking_bound(assignment_info, best_unmarked_grade) > best_grade.provisional_score
        ):
            selected_grade = best_unmarked_grade  # markers see it, and it counts until it is marked
    elif not takes_best_attempt and _get_attempt(selected_grade).is_out_of_order:
        message = (
            f"The latest download has attempt {_get_attempt(selected_grade).id}, which is older or has fewer "
            "files than another. See `grader attempts`, and select one with `grader choose`."
        )
        errors.append(create_error("attempt_out_of_order", message))
    if len(submissions) > 1 and not all(
        _get_attempt(grade).sort_key
        and grade.submission
        and grade.submission.platform == submissions[0].platform
        for grade in candidates
    ):
        submission_ids = format_list(submission.submission_id for submission in submissions)
        message = f"Has several submissions: {submission_ids}. In matches.csv, give all but one to 'nobody'."
        errors.append(create_error("multiple_submissions", message))
    if errors:
        selected_grade.clear_final_score("on hold")
        selected_grade.diagnostics += errors
    elif (
        best_grade
        and not (takes_best_attempt or selected_grade.errors)
        and best_grade.provisional_score > selected_grade.provisional_score
    ):
        comparison = (
            f"{format_points(selected_grade.provisional_score)} against "
            f"{format_points(best_grade.provisional_score)}"
        )
        message = f"The latest attempt scores less than an earlier one: {comparison}."
        selected_grade.diagnostics.append(create_warning("latest_attempt_lower", message))
    return selected_grade


def _compute_upper_bound(assignment_info: AssignmentInfo, grade: StudentGrade) -> float:
    """Return the maximum provisional score that `grade` could have once its errors are resolved."""
    attempt, bound = _get_attempt(grade), grade.provisional_score
    if grade.late_penalty.error:
        bound = sum(score or 0 for score in grade.scores.values())
    for problem in assignment_info.problems:
        score = attempt.scores.get(problem.id)
        if (
            not score
            or score.score is None
            or (score.upload_digest, score.problem_version) != (attempt.upload_digest, problem.version)
        ):
            bound += problem.max_score
    return round(bound, 2)


def _ignore_marks_of_other_answers(assignment_info: AssignmentInfo, grade: StudentGrade) -> None:
    """Clear each written score of `grade` whose mark was given for another attempt's answer."""
    for question in assignment_info.questions:
        mark, item = grade.marks.get(question.id), format_written_item(question.id)
        if mark and mark.upload_digest != _get_attempt(grade).upload_digest and item not in grade.adjustments:
            grade.scores[item] = None
            if grade.state == "graded" and grade.late_penalty.percent < 100:
                grade.clear_final_score("not marked")


def _compute_marking_bound(assignment_info: AssignmentInfo, grade: StudentGrade) -> float:
    """Return the score of `grade` if its unmarked answers earned full points."""
    max_scores = assignment_info.get_max_scores()
    unmarked_points = sum(max_scores[item] for item in grade.unmarked_items)
    return round(grade.provisional_score + unmarked_points * float(1 - grade.late_penalty.percent / 100), 2)


def _check_overrides(grade: StudentGrade) -> Iterator[Diagnostic]:
    """Yield a warning for each override of `grade` that is below the score that its attempt earns.

    Such an override may have been intended for an earlier attempt.
    """
    raw_scores: dict[str, float | None] = {
        id: score.score for id, score in _get_attempt(grade).scores.items()
    }
    raw_scores[FINAL_SCORE_ITEM] = None if grade.errors else grade.provisional_score
    for item, adjustment in grade.adjustments.items():
        if (raw_score := raw_scores.get(item)) and raw_score > adjustment.points:
            yield create_warning(
                "override_below_score",
                f"The override of {item} is below the {format_points(raw_score)} that this attempt earns. "
                "Remove it if it was for another attempt, or `grader choose` this one.",
            )
