"""Computing grades from raw scores, marks and the staff files. Nothing here writes to the gradebook."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from grader.gradebook.database.assignment import AssignmentInfo, read_assignment_info
from grader.gradebook.database.downloads import list_partial_downloads
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.merge_conflicts import read_merge_conflicts
from grader.gradebook.database.submissions import read_scored_submissions
from grader.gradebook.diagnostics import create_error, create_info, create_warning
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.attempt_selection import list_candidate_attempts, select_grade
from grader.gradebook.grades.student_grade import (
    StudentGrade,
    apply_final_decision,
    assess_attempt,
    assess_submission,
)
from grader.gradebook.grades.student_rules import StudentRules, resolve_student_rules
from grader.gradebook.grades.submission_times import SubmissionTimeResolver
from grader.gradebook.grades.term import FreePeriodCounter
from grader.gradebook.policy.late_penalties import (
    Deadline,
    LatePenalty,
    UnknownPenaltyError,
    compute_late_penalty,
)
from grader.gradebook.policy.settings import POLICY_FILE_NAME, format_datetime
from grader.gradebook.policy.staff_files import StaffFiles
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM, ScoreAdjustment
from grader.gradebook.roster.matching import RosterMatch, match_roster
from grader.gradebook.roster.rosters import Student
from grader.models.diagnostics import Diagnostic
from grader.models.submission import Attempt, Submission
from grader.text import format_list


def read_grades(
    gradebook: Gradebook,
    staff_files: StaffFiles,
    free_period_counter: FreePeriodCounter | None = None,
    *,
    automatic_only: bool = False,
) -> AssignmentGrades:
    """Run `match_roster` and `compute_grades`, whose parameters these are, in one transaction."""
    with gradebook.read_transaction():
        roster_match = match_roster(staff_files, read_scored_submissions(gradebook))
        return compute_grades(
            gradebook, staff_files, roster_match, free_period_counter, automatic_only=automatic_only
        )


def compute_grades(
    gradebook: Gradebook,
    staff_files: StaffFiles,
    roster_match: RosterMatch,
    free_period_counter: FreePeriodCounter | None = None,
    *,
    automatic_only: bool = False,
) -> AssignmentGrades:
    """Apply `staff_files` to the submissions in `roster_match`, and return the grades.

    The submissions must have been read from `gradebook` in the current transaction. `free_period_counter` is
    passed if a later assignment's grades depend on these. `automatic_only` omits the written questions.
    """
    assignment_info = read_assignment_info(gradebook)
    if automatic_only:
        assignment_info = assignment_info._replace(questions=[])
    rules = resolve_student_rules(assignment_info, staff_files, roster_match)
    time_resolver = SubmissionTimeResolver(staff_files, rules.statuses, rules.times)
    free_period_counter = free_period_counter or FreePeriodCounter(staff_files, read_grades)
    calculator = _GradeCalculator(
        assignment_info, staff_files, roster_match, rules, time_resolver, free_period_counter
    )
    students = [student for student in roster_match.students.students.values() if not student.is_preview]
    grades = [
        *map(calculator.grade_student, students),
        *map(calculator.grade_unmatched_submission, roster_match.unmatched),
    ]
    diagnostics = [
        *staff_files.diagnostics,
        *roster_match.errors,
        *rules.errors,
        *([] if automatic_only else _check_merge_conflicts(gradebook)),
        *rules.statuses.diagnostics,
        *_check_partial_downloads(gradebook),
        *_check_due_date(assignment_info, staff_files),
    ]
    grades.sort(key=lambda grade: grade.id)
    return AssignmentGrades(
        assignment_info, staff_files, roster_match, grades, diagnostics, time_resolver.new_overrides
    )


def _check_merge_conflicts(gradebook: Gradebook) -> Iterator[Diagnostic]:
    if question_ids := dict.fromkeys(
        conflict.key.question_id for conflict in read_merge_conflicts(gradebook)
    ):
        yield create_error(
            "markers_disagree",
            f"Markers disagree on {format_list(question_ids)}. Resolve the conflicts with `grader mark`.",
        )


def _check_partial_downloads(gradebook: Gradebook) -> Iterator[Diagnostic]:
    for name in list_partial_downloads(gradebook):
        yield create_warning(
            "partial_download",
            f"{name} has new attempts that --student excluded. Grade it again without that option.",
        )


def _check_due_date(assignment_info: AssignmentInfo, staff_files: StaffFiles) -> Iterator[Diagnostic]:
    if staff_files.policy.late and not staff_files.due:
        yield create_warning(
            "no_due_date",
            f"{POLICY_FILE_NAME} gives no due date for {assignment_info.name}, so nobody is late.",
        )


@dataclass
class _GradeCalculator:
    """Computes one grade at a time, from the data that all students share."""

    assignment_info: AssignmentInfo
    staff_files: StaffFiles
    roster_match: RosterMatch
    rules: StudentRules
    time_resolver: SubmissionTimeResolver
    free_period_counter: FreePeriodCounter

    def grade_unmatched_submission(self, submission: Submission) -> StudentGrade:
        """Return a grade on hold for `submission`, with an id that no student has."""
        full_credit = self.staff_files.tables.full_credit
        grade = assess_submission(self.assignment_info, submission, submission.attempts[-1], full_credit)
        while grade.id in self.roster_match.students.students:
            grade.student.id += "?"
        grade.diagnostics.insert(0, self.roster_match.unmatched[submission])
        grade.clear_final_score("on hold")
        return grade

    def grade_student(self, student: Student) -> StudentGrade:
        """Return the grade of `student`, after late penalties, overrides and excuses."""
        overrides = self.rules.overrides.get(student, {})
        submissions = [
            submission
            for submission in self.roster_match.by_student.get(student, [])
            if not self.rules.statuses.was_removed(student, submission)
        ]
        if submissions:
            grade = self._grade_attempts(
                student, submissions, self.staff_files.tables.full_credit | overrides
            )
        else:
            grade = StudentGrade(student, adjustments=overrides)
            grade.diagnostics += self._check_missing_submission(student, overrides)
            if grade.errors:
                grade.state = "on hold"
        grade.has_extension = student in self.rules.extensions
        grade.diagnostics += self.roster_match.student_warnings.get(student, [])
        grade.diagnostics += self.rules.student_warnings.get(student, [])
        grade.diagnostics += self._describe_staff_rows(student)
        apply_final_decision(grade, is_excused=student in self.rules.excuses)
        return grade

    def _grade_attempts(
        self, student: Student, submissions: list[Submission], adjustments: Mapping[str, ScoreAdjustment]
    ) -> StudentGrade:
        """Return the grade of the attempt that counts."""
        candidates = []
        for submission, attempt in list_candidate_attempts(submissions):
            penalty = self._compute_attempt_penalty(student, submission, attempt)
            candidates.append(
                assess_attempt(self.assignment_info, student, submission, attempt, penalty, adjustments)
            )
        grade = select_grade(
            self.assignment_info, submissions, candidates, self.staff_files.takes_best_attempt
        )
        grade.diagnostics += self._check_submission_time(grade)
        return grade

    def _compute_attempt_penalty(
        self, student: Student, submission: Submission, attempt: Attempt
    ) -> LatePenalty:
        policy, class_due, cut_off = self.staff_files.policy, self.staff_files.due, self.staff_files.cut_off
        if class_due is None:
            return LatePenalty([])
        extensions = [row.value for row in self.rules.extensions.get(student, [])]
        due = max([class_due, *self.time_resolver.get_worksheet_deadlines(student), *extensions])
        try:
            submitted_at = self.time_resolver.resolve_time(student, submission, attempt)
        except UnknownPenaltyError as error:
            return LatePenalty([], error=error.diagnostic if policy.late or cut_off else None)
        count_used_periods = partial(
            self.free_period_counter.count_used_periods,
            self.assignment_info.name,
            self.roster_match.students,
            student,
        )
        return compute_late_penalty(
            policy, Deadline(due, cut_off, due != class_due), submitted_at, count_used_periods
        )

    def _check_submission_time(self, grade: StudentGrade) -> Iterator[Diagnostic]:
        attempt, penalty, due = grade.attempt, grade.late_penalty, self.staff_files.due
        assert attempt and grade.submission
        title = self.staff_files.platforms[grade.submission.platform].title
        is_on_time = due and not (penalty.late_periods or penalty.error)
        is_penalty_defined = self.staff_files.policy.late or penalty.percent or penalty.error
        if attempt.is_late and is_on_time and grade.student not in self.rules.extensions:
            yield create_warning(
                "late_on_platform",
                f"{title} says that it was late, but times.csv puts it before the deadline.",
            )
        elif not is_penalty_defined and (penalty.late_periods or attempt.is_late):
            yield create_warning("no_late_rule", "Late, but no late rule is set.")
        has_time = (
            attempt.submitted_at or attempt.time_override or attempt in self.time_resolver.new_overrides
        )
        if due and attempt.is_replacement and not (has_time or penalty.error):
            yield create_warning(
                "undated_replacement",
                "This replaced an earlier attempt. Check that it was submitted on time.",
            )
        if self.rules.statuses.get_status(grade.student, grade.submission).state == "draft":
            yield create_warning("draft_submission", f"{title} lists this as a draft.")

    def _check_missing_submission(
        self, student: Student, overrides: Mapping[str, ScoreAdjustment]
    ) -> Iterator[Diagnostic]:
        status, title = self.rules.statuses.get_status(student), self.rules.statuses.platform_title
        if overrides.keys() - {FINAL_SCORE_ITEM}:
            yield create_error(
                "override_without_submission",
                "Has an override for a problem, but no submission. Override the final score.",
            )
        if self.roster_match.by_student.get(student):
            yield create_warning(
                "submission_removed",
                f"{title} no longer lists their submission. To count it, see `grader choose`.",
            )
        elif status.state == "reopened":
            yield create_warning(
                "attempt_reopened", f"{title} has reopened their attempt, and the zip omits earlier ones."
            )
        elif status.modified_at and not self._has_withdrawn_attempt(student):
            yield create_error(
                "submission_not_downloaded",
                "The worksheet gives a submission time, but the download has no files. Grade a new one.",
            )

    def _has_withdrawn_attempt(self, student: Student) -> bool:
        """Return whether staff have withdrawn the attempt that the worksheet lists for `student`."""
        roster = self.staff_files.roster
        submission = (
            self.roster_match.submissions.get(f"{roster.platform.name}:{student.download_id}")
            if roster
            else None
        )
        return bool(submission and any(attempt.is_withdrawn for attempt in submission.withdrawn_attempts))

    def _describe_staff_rows(self, student: Student) -> Iterator[Diagnostic]:
        due = self.staff_files.due
        for location, _, new_due, reason in self.rules.extensions.get(student, []):
            yield create_info(
                "extension", f"Extension to {format_datetime(new_due)} ({reason or location}).", location
            )
            if due and new_due < due:
                message = f"{location} ends before the deadline, so it changes nothing."
                yield create_warning("extension_before_deadline", message, location)
        for row in self.rules.excuses.get(student, []):
            yield create_info("excused", f"Excused ({row.reason or row.location}).", row.location)
