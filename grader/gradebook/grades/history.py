"""Recording the score changes since the reports were last written, with their causes."""

from collections.abc import Iterator

from grader.gradebook.database.assignment import format_written_item
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.history import (
    PublishedGrade,
    ScoreChange,
    add_changes,
    read_published_grades,
    rename_student,
    save_published_grade,
)
from grader.gradebook.database.serialization import get_timestamp
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM

AUTOMATIC_SCORE_ITEM = "automatic score"
LATE_PENALTY_ITEM = "late penalty"


def record_changes(gradebook: Gradebook, grades: AssignmentGrades) -> list[ScoreChange]:
    """Store `grades` as published in `gradebook`, append their changes to the history, and return those."""
    published_grades, timestamp = read_published_grades(gradebook), get_timestamp()
    removed_ids = published_grades.keys() - {grade.id for grade in grades.student_grades}
    removed_id_by_submission = {
        published_grades[student_id].submission_id: student_id
        for student_id in sorted(removed_ids)
        if published_grades[student_id].submission_id
    }
    changes: list[ScoreChange] = []
    for grade in grades.student_grades:
        is_new = grade.id not in published_grades or not published_grades[grade.id].scores
        if is_new and (previous_id := _find_previous_id(grade, removed_ids, removed_id_by_submission)):
            removed_ids.remove(previous_id)
            rename_student(gradebook, previous_id, grade.id)
            published_grades[grade.id] = published_grades[previous_id]
        old_grade = published_grades.get(grade.id, PublishedGrade("no submission", {}))
        new_grade = _create_published_grade(grade)
        if old_grade != new_grade or grade.id not in published_grades:
            changes += _iter_changes(timestamp, grade.id, old_grade, new_grade)
            save_published_grade(gradebook, grade.id, new_grade)
    for student_id in sorted(removed_ids):
        new_grade = PublishedGrade("no longer listed", {})
        changes += _iter_changes(timestamp, student_id, published_grades[student_id], new_grade)
        save_published_grade(gradebook, student_id, None)
    add_changes(gradebook, changes)
    return changes


def _find_previous_id(
    grade: StudentGrade, removed_ids: set[str], removed_id_by_submission: dict[str, str]
) -> str | None:
    """Return the one of `removed_ids` that the student of `grade` had, such as before a roster was added."""
    submission_ids = (
        [grade.submission.submission_id, grade.submission.previous_id] if grade.submission else []
    )
    candidates = (
        *grade.student.ids,
        grade.student.download_id,
        *map(removed_id_by_submission.get, submission_ids),
    )
    return next((id for id in candidates if id in removed_ids), None)


def _create_published_grade(grade: StudentGrade) -> PublishedGrade:
    sources = {}
    for question_id, mark in grade.marks.items():
        suffix = " on the rubric" if mark.rubric_item_ids else ""
        sources[format_written_item(question_id)] = f"marked by {mark.marker}{suffix}"
    for item, adjustment in grade.adjustments.items():
        sources[item] = f"{'full credit' if adjustment.is_full_credit else 'override'}: {adjustment.reason}"
    sources[LATE_PENALTY_ITEM] = " ".join(grade.late_penalty.explanation_lines)
    scores = {
        AUTOMATIC_SCORE_ITEM: grade.automatic_score,
        **grade.scores,
        LATE_PENALTY_ITEM: grade.penalty_points,
        FINAL_SCORE_ITEM: grade.final_score,
    }
    return PublishedGrade(
        grade.state,
        {item: (score, sources.get(item, "")) for item, score in scores.items() if score is not None},
        grade.attempt.upload_digest if grade.attempt else "",
        grade.submission.submission_id if grade.submission else "",
    )


def _iter_changes(
    timestamp: str, student_id: str, old_grade: PublishedGrade, new_grade: PublishedGrade
) -> Iterator[ScoreChange]:
    """Yield the history rows of `student_id`, at `timestamp`, from `old_grade` to `new_grade`."""
    causes: dict[str, None] = {}
    is_first_grading = old_grade.scores.keys() <= {FINAL_SCORE_ITEM}
    has_excuse_changed = (old_grade.state == "excused") != (new_grade.state == "excused")
    total_items = (AUTOMATIC_SCORE_ITEM, FINAL_SCORE_ITEM)
    single_items = [item for item in new_grade.scores | old_grade.scores if item not in total_items]
    for item in [*single_items, *total_items]:
        old_score, old_source = old_grade.scores.get(item, (None, ""))
        new_score, new_source = new_grade.scores.get(item, (None, ""))
        if item == LATE_PENALTY_ITEM and not (old_score or new_score):
            continue
        if old_score == new_score and not (item == FINAL_SCORE_ITEM and has_excuse_changed):
            continue
        if new_score is None:
            cause = new_grade.state
        elif new_source:
            cause = new_source
        elif old_source:
            cause = f"withdrawn: {old_source}" if item != LATE_PENALTY_ITEM else "no deadline"
        elif is_first_grading:
            cause = "first graded"
        elif item in total_items:
            cause = "; ".join(causes) or f"no longer {old_grade.state}"
        elif old_grade.upload_digest == new_grade.upload_digest:
            cause = "regraded"
        else:
            cause = "other work counts now"
        if item != AUTOMATIC_SCORE_ITEM or not causes:
            causes[LATE_PENALTY_ITEM if item == LATE_PENALTY_ITEM else cause] = None
        # The first grading records the automatic score instead of each problem's, and later ones the reverse.
        if item == FINAL_SCORE_ITEM or new_source or (item == AUTOMATIC_SCORE_ITEM) == is_first_grading:
            yield ScoreChange(timestamp, student_id, item, old_score, new_score, cause)
