"""One student's grade. It is never stored: it is derived from raw scores, marks and the staff files."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from grader.gradebook.database.assignment import AssignmentInfo, format_written_item
from grader.gradebook.diagnostics import create_error, create_warning
from grader.gradebook.grades.mark_resolution import resolve_marks
from grader.gradebook.policy.late_penalties import LatePenalty
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM, ScoreAdjustment
from grader.gradebook.roster.rosters import Student
from grader.grading.points import round_points
from grader.models.diagnostics import Diagnostic
from grader.models.marks import Mark
from grader.models.results import GradeState, sum_scores
from grader.models.submission import Attempt, Submission
from grader.text import format_list, format_points


class StudentGrade(Struct, eq=False):
    """One student's grade. `scores` are by problem id or written item, after `adjustments`."""

    student: Student
    state: GradeState = "no submission"
    submission: Submission | None = None
    attempt: Attempt | None = None
    scores: dict[str, float | None] = {}
    written_items: list[str] = []  # the keys of `scores` that are written questions
    marks: dict[str, Mark] = {}  # by question id, for the answers of `attempt`
    automatic_score: float | None = None
    penalty_points: float | None = None
    final_score: float | None = None
    late_penalty: LatePenalty = LatePenalty([])
    adjustments: dict[str, ScoreAdjustment] = {}
    is_earlier_attempt: bool = False  # the student has submitted another attempt since
    has_extension: bool = False  # in extensions.csv
    diagnostics: list[Diagnostic] = []

    @property
    def id(self) -> str:
        return self.student.id

    @property
    def errors(self) -> list[Diagnostic]:
        """The diagnostics that put this grade on hold."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        """The diagnostics that ask staff to check this grade, although it can be exported."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "warning"]

    @property
    def provisional_score(self) -> float:
        """The sum of the known scores, after the late penalty."""
        subtotal = sum_scores(score for score in self.scores.values() if score is not None)
        return (
            sum_scores([subtotal, -round_points(subtotal, self.late_penalty.percent, 100)])
            if self.late_penalty.percent
            else subtotal
        )

    @property
    def unmarked_items(self) -> list[str]:
        """The written items that have no score."""
        return [item for item in self.written_items if self.scores[item] is None]

    def clear_final_score(self, state: GradeState) -> None:
        """Set the grade's `state`, and clear its final score and its penalty."""
        self.state, self.final_score, self.penalty_points = state, None, None


def assess_attempt(
    assignment_info: AssignmentInfo,
    student: Student,
    submission: Submission,
    attempt: Attempt,
    late_penalty: LatePenalty,
    adjustments: Mapping[str, ScoreAdjustment],
) -> StudentGrade:
    """Return the grade of `student` in `assignment_info` if `attempt` of `submission` counts.

    `adjustments` replace single scores, and `late_penalty` is subtracted from their sum.
    """
    grade = StudentGrade(
        student, "graded", submission, attempt, late_penalty=late_penalty, adjustments=dict(adjustments)
    )
    grade.marks = resolve_marks(submission, attempt)
    _set_scores(grade, assignment_info, attempt)
    grade.diagnostics = [
        *_check_raw_scores(assignment_info, attempt, adjustments),
        *filter(None, [late_penalty.error]),
        *_check_mark_points(grade, assignment_info, attempt),
        *(Diagnostic("grading_note", message, "student") for message in attempt.notes),
        *(create_warning("grading_flag", message) for message in attempt.flags),
        *_check_marked_answers(grade, assignment_info, attempt),
    ]
    if errors := grade.errors:
        grade.state = "grader fault" if any(error.code == "grader_fault" for error in errors) else "on hold"
    elif grade.unmarked_items and late_penalty.percent < 100:
        grade.state = "not marked"
    else:
        grade.final_score = grade.provisional_score
        grade.penalty_points = sum_scores(
            [*(score or 0 for score in grade.scores.values()), -grade.final_score]
        )
    return grade


def assess_submission(
    assignment_info: AssignmentInfo,
    submission: Submission,
    attempt: Attempt,
    full_credit: Mapping[str, ScoreAdjustment],
) -> StudentGrade:
    """Return the grade of `attempt` of `submission` in `assignment_info`, for no particular student.

    It has no late penalty, and no adjustment except `full_credit`.
    """
    name = submission.submitters[0].name if len(submission.submitters) == 1 else ""
    placeholder = Student(submission.submission_id, name)
    return assess_attempt(assignment_info, placeholder, submission, attempt, LatePenalty([]), full_credit)


def apply_final_decision(grade: StudentGrade, is_excused: bool) -> None:
    """Excuse `grade` if `is_excused`, or else apply an override of its final score. Both clear its errors."""
    if is_excused:
        grade.clear_final_score("excused")
    elif FINAL_SCORE_ITEM in grade.adjustments:
        grade.state, grade.final_score, grade.penalty_points = (
            "graded",
            grade.adjustments[FINAL_SCORE_ITEM].points,
            None,
        )
    else:
        return
    grade.diagnostics = [diagnostic for diagnostic in grade.diagnostics if diagnostic.severity != "error"]


def _set_scores(grade: StudentGrade, assignment_info: AssignmentInfo, attempt: Attempt) -> None:
    for problem in assignment_info.problems:
        if adjustment := grade.adjustments.get(problem.id):
            grade.scores[problem.id] = adjustment.points
        elif raw_score := attempt.scores.get(problem.id):
            grade.scores[problem.id] = raw_score.score
    known_scores = [score for score in grade.scores.values() if score is not None]
    if known_scores and len(known_scores) == len(grade.scores):
        grade.automatic_score = sum_scores(known_scores)
    for question in assignment_info.questions:
        item = format_written_item(question.id)
        grade.written_items.append(item)
        if adjustment := grade.adjustments.get(item):
            grade.scores[item] = adjustment.points
        else:
            grade.scores[item] = assignment_info.compute_mark_score(question, grade.marks.get(question.id))


def _check_raw_scores(
    assignment_info: AssignmentInfo, attempt: Attempt, adjustments: Mapping[str, ScoreAdjustment]
) -> Iterator[Diagnostic]:
    """Yield an error for each reason why a problem has neither an adjustment nor a current score."""
    faulty_ids, ungraded_ids, outdated_ids, withheld_ids = [], [], [], []
    for problem in assignment_info.problems:
        if problem.id in adjustments:
            continue
        raw_score = attempt.scores.get(problem.id)
        if raw_score is None or raw_score.upload_digest != attempt.upload_digest:
            ungraded_ids.append(problem.id)
        elif raw_score.problem_version != problem.version:
            outdated_ids.append(problem.id)
        elif raw_score.status == "grader_fault":
            faulty_ids.append(problem.id)
        elif raw_score.score is None:
            withheld_ids.append(problem.id)
    if faulty_ids:
        yield create_error("grader_fault", f"Grader fault, so no score: {format_list(faulty_ids, 4)}.")
    if ungraded_ids:
        yield create_error(
            "not_graded", f"Not graded yet: {format_list(ungraded_ids, 4)}. Run `grade` on this submission."
        )
    if outdated_ids:
        yield create_error(
            "score_outdated",
            f"Graded before a change to {format_list(outdated_ids)}. Grade this submission again.",
        )
    if withheld_ids:
        yield create_error(
            "score_withheld",
            f"No score for {format_list(withheld_ids, 4)}: {attempt.scores[withheld_ids[0]].feedback} "
            "Repair the file and grade again, or give the points in overrides.csv.",
        )


def _check_mark_points(
    grade: StudentGrade, assignment_info: AssignmentInfo, attempt: Attempt
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each mark that was given before its question's points changed."""
    digest = attempt.upload_digest
    for question in assignment_info.questions:
        item, mark = format_written_item(question.id), grade.marks.get(question.id)
        if (
            mark
            and item not in grade.adjustments
            and mark.upload_digest == digest
            and mark.needs_review(digest)
        ):
            yield create_warning(
                "question_points_changed",
                f"{question.id} was marked out of "
                f"{format_points(mark.previous_max_points)}, and is now worth "
                f"{format_points(question.points)}. Review the mark.",
            )
        if (score := grade.scores[item]) and score > question.points:
            yield create_error(
                "mark_above_maximum", f"The mark for {question.id} is more than the question is now worth."
            )


def _check_marked_answers(
    grade: StudentGrade, assignment_info: AssignmentInfo, attempt: Attempt
) -> Iterator[Diagnostic]:
    """Yield a warning if marks were given for other answers than those of `attempt`."""
    question_ids = [
        question.id
        for question in assignment_info.questions
        if (mark := grade.marks.get(question.id))
        and format_written_item(question.id) not in grade.adjustments
        and mark.upload_digest != attempt.upload_digest
        and mark.needs_review(attempt.upload_digest)
    ]
    if question_ids:
        yield create_warning(
            "marked_answer_changed",
            f"The answer changed after marking. Look again at {format_list(question_ids)}.",
        )
