"""Free late periods, which are used across a term's assignments in the order of their deadlines."""

from collections.abc import Callable
from functools import cache

from grader.errors import GraderError
from grader.gradebook.database.assignment import read_assignment_info, read_assignment_name
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.staff_file_copies import read_staff_file_copies
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.discovery import discover_inputs, get_stored_policy_path
from grader.gradebook.policy.late_penalties import UnknownPenaltyError
from grader.gradebook.policy.settings import POLICY_FILE_NAME
from grader.gradebook.policy.staff_files import StaffFiles, parse_staff_files
from grader.gradebook.roster.rosters import Student
from grader.gradebook.roster.student_index import StudentIndex

type GradeReader = Callable[[Gradebook, StaffFiles, FreePeriodCounter], AssignmentGrades]


class FreePeriodCounter:
    """Counts the free late periods that students have used, under the policy of `staff_files`.

    It reads each earlier assignment at most once, with `read_grades`.
    """

    def __init__(self, staff_files: StaffFiles, read_grades: GradeReader) -> None:
        self._staff_files, self._read_grades = staff_files, read_grades
        self._get_grades = cache(self._load_grades)
        self._get_unidentified_grades = cache(_list_unidentified_late_grades)

    def count_used_periods(self, assignment: str, students: StudentIndex, student: Student) -> int:
        """Return the free periods that `student`, one of `students`, used before `assignment`.

        Raise UnknownPenaltyError if an earlier assignment's results do not determine that.
        """
        policy = self._staff_files.policy
        due_dates = {name: due for name in policy.assignments if (due := policy.get_due_date(name))}
        names = sorted(due_dates, key=due_dates.__getitem__)
        return sum(
            self._count_periods_used_in(name, students, student) for name in names[: names.index(assignment)]
        )

    def _count_periods_used_in(self, assignment: str, students: StudentIndex, student: Student) -> int:
        grades, prefix = self._get_grades(assignment), f"The free late periods depend on {assignment}"
        if isinstance(grades, str):
            raise UnknownPenaltyError("earlier_results_unavailable", f"{prefix}. {grades}")
        grade = _find_grade(student, grades)
        if grade is None and (unidentified_grades := self._get_unidentified_grades(grades, students)):
            raise UnknownPenaltyError(
                "earlier_student_unidentified",
                f"{prefix}, where this student cannot be distinguished from {unidentified_grades[0].id}. "
                "Give both assignments a roster with stable ids.",
            )
        if grade is None or grade.state == "excused":
            return 0
        if grade.late_penalty.error or (grade.state == "no submission" and grades.roster_match.unmatched):
            raise UnknownPenaltyError(
                "earlier_penalty_unknown", f"{prefix}, where a submission time or a roster match is missing."
            )
        return grade.late_penalty.used_free_periods

    def _load_grades(self, assignment: str) -> AssignmentGrades | str:
        """Return the grades of `assignment`, or the reason why they cannot be read."""
        current_files = self._staff_files
        policy_path = get_stored_policy_path(current_files.output_directory, current_files.inputs)
        results_setting = current_files.policy.get_assignment_policy(assignment).results
        directory = (
            policy_path.parent / results_setting
            if policy_path and results_setting
            else current_files.output_directory.parent / assignment
        )
        try:
            with open_gradebook(directory) as gradebook:
                inputs = discover_inputs(directory, read_staff_file_copies(gradebook))
                if read_assignment_name(gradebook) != assignment or inputs.is_of_another_term:
                    return f"{directory} has the results of another assignment or term."
                inputs = inputs._replace(policy=current_files.policy)
                staff_files = parse_staff_files(
                    directory, inputs, current_files.platforms, read_assignment_info(gradebook)
                )
                return self._read_grades(gradebook, staff_files, self)
        except GraderError as error:
            return (
                f"{error} If its results are elsewhere, set `results` "
                f"in {POLICY_FILE_NAME} to their directory."
            )


def _find_grade(student: Student, grades: AssignmentGrades) -> StudentGrade | None:
    candidates = {other for id in student.ids for other in grades.roster_match.students.find_by_id(id)}
    return grades.by_id.get(candidates.pop().id) if len(candidates) == 1 else None


def _list_unidentified_late_grades(
    earlier_grades: AssignmentGrades, students: StudentIndex
) -> list[StudentGrade]:
    """Return the `earlier_grades` that may have used free periods, and belong to none of `students`."""
    late_grades = (
        grade
        for grade in earlier_grades.student_grades
        if grade.late_penalty.used_free_periods or grade.late_penalty.error
    )
    return [grade for grade in late_grades if not any(map(students.find_by_id, grade.student.ids))]
