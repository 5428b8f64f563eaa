"""The grades of a class in one assignment, as `compute_grades` returns them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from grader.errors import GraderError
from grader.gradebook.database.assignment import AssignmentInfo
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.staff_files import StaffFiles
from grader.gradebook.roster.matching import RosterMatch
from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.models.results import sum_scores
from grader.models.submission import Attempt, Submission, SubmissionTimeOverride


@dataclass(eq=False)
class AssignmentGrades:
    """A grade for each student and each unmatched submission, with the data that they were computed from."""

    assignment_info: AssignmentInfo
    staff_files: StaffFiles
    roster_match: RosterMatch
    student_grades: list[StudentGrade]  # sorted by id
    diagnostics: list[Diagnostic]  # those that belong to no single grade
    time_overrides: dict[Attempt, SubmissionTimeOverride]  # those that are not stored yet

    @property
    def errors(self) -> list[Diagnostic]:
        """The diagnostics that block the export, such as a staff table's row that cannot be applied."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def max_automatic_score(self) -> float:
        return sum_scores(problem.max_score for problem in self.assignment_info.problems if not problem.extra)

    @property
    def max_final_score(self) -> float:
        written_points = (
            question.points for question in self.assignment_info.questions if not question.extra
        )
        return sum_scores([self.max_automatic_score, *written_points])

    @cached_property
    def by_id(self) -> dict[str, StudentGrade]:
        return {grade.id: grade for grade in self.student_grades}

    @cached_property
    def by_submission(self) -> dict[Submission, list[StudentGrade]]:
        """For each submission that counts, the grades of the students who share it."""
        grades_by_submission = defaultdict(list)
        for grade in self.student_grades:
            if grade.submission:
                grades_by_submission[grade.submission].append(grade)
        return grades_by_submission

    def find_grade(self, id_or_name: str, location: SourceLocation | None = None) -> StudentGrade:
        """Return the grade of the student `id_or_name`, or raise a GraderError that cites `location`."""
        if id_or_name in self.by_id:
            return self.by_id[id_or_name]
        ids = [
            student.id
            for student in self.roster_match.students.find_by_id_or_name(id_or_name)
            if student.id in self.by_id
        ]
        if len(ids) != 1:
            reason = self.roster_match.students.describe_lookup_failure(id_or_name)
            raise GraderError(f"{location}: {reason}" if location else reason)
        return self.by_id[ids[0]]

    def get_marked_grades(self) -> dict[Submission, StudentGrade]:
        """Return for each submission the grade whose attempt markers see: the first that is not excused."""
        return {
            submission: min(members, key=lambda member: member.state == "excused")
            for submission, members in self.by_submission.items()
        }

    def list_submissions(self, grade: StudentGrade) -> list[Submission]:
        """Return all submissions of the student who has `grade`, or the unmatched one that it is for."""
        return self.roster_match.by_student.get(grade.student) or list(filter(None, [grade.submission]))
