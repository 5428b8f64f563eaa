"""Resolving the rows of the staff tables and the roster to the matched students."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from grader.gradebook.database.assignment import AssignmentInfo
from grader.gradebook.diagnostics import create_conflict_error, create_row_error, create_warning
from grader.gradebook.grades.attempt_selection import find_current_submission
from grader.gradebook.grades.roster_statuses import RosterStatuses
from grader.gradebook.policy.discovery import GRADE_COLUMN_ROLE
from grader.gradebook.policy.staff_files import StaffFiles
from grader.gradebook.policy.staff_tables import ScoreAdjustment, StaffRow, SubmissionTime
from grader.gradebook.roster.matching import RosterMatch
from grader.gradebook.roster.rosters import Student
from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.models.submission import Submission


class StudentRules(NamedTuple):
    """The rows of the staff tables, and the worksheet's statuses, by the student whom they apply to."""

    excuses: dict[Student, list[StaffRow[bool]]]
    extensions: dict[Student, list[StaffRow[datetime]]]
    overrides: dict[Student, dict[str, ScoreAdjustment]]  # by item
    times: dict[Submission | int, SubmissionTime]  # by attempt id, or by submission for its latest attempt
    statuses: RosterStatuses
    student_warnings: dict[Student, list[Diagnostic]]
    errors: list[Diagnostic]  # for rows that cannot be applied


def resolve_student_rules(
    assignment_info: AssignmentInfo, staff_files: StaffFiles, roster_match: RosterMatch
) -> StudentRules:
    """Assign the rows of `staff_files` to the students in `roster_match`, for `assignment_info`.

    Raise GraderError if the roster is a worksheet whose times are needed and cannot be read.
    """
    tables, resolver = staff_files.tables, _RowResolver(roster_match)
    excuses = resolver.group_by_student(tables.excused)
    for student, row in _list_roster_excuses(assignment_info, staff_files):
        excuses[student].append(row)
    extensions = resolver.group_by_student(tables.extensions)
    override_rows = resolver.group_by_student(tables.overrides)
    times = resolver.resolve_times(tables.times, tables.attempt_times)
    overrides = {
        student: resolver.resolve_overrides(override_rows[student])
        for student in roster_match.students.students.values()
        if student in override_rows and not student.is_preview
    }
    statuses = RosterStatuses(
        staff_files.roster, roster_match.by_student, staff_files.policy, staff_files.due
    )
    return StudentRules(excuses, extensions, overrides, times, statuses, resolver.warnings, resolver.errors)


def _list_roster_excuses(
    assignment_info: AssignmentInfo, staff_files: StaffFiles
) -> list[tuple[Student, StaffRow[bool]]]:
    if not (roster := staff_files.roster):
        return []
    grade_column = staff_files.inputs.get(GRADE_COLUMN_ROLE)
    students = roster.platform.list_excused_students(
        roster, assignment_info.name, assignment_info.title, grade_column.name if grade_column else None
    )
    location, reason = SourceLocation(roster.table.name), f"in {roster.platform.title}"
    return [(student, StaffRow(location, student.id, True, reason)) for student in students]


class _RowResolver:
    """Assigns rows to students, and collects `errors` and `warnings` for those that cannot be applied."""

    def __init__(self, roster_match: RosterMatch) -> None:
        self._roster_match = roster_match
        self.errors: list[Diagnostic] = []
        self.warnings: dict[Student, list[Diagnostic]] = defaultdict(list)

    def group_by_student[Value](
        self, rows: Iterable[StaffRow[Value]]
    ) -> dict[Student, list[StaffRow[Value]]]:
        rows_by_student = defaultdict(list)
        for row in rows:
            for student in self._roster_match.find_row_student(row, self.errors):
                rows_by_student[student].append(row)
        return rows_by_student

    def resolve_overrides(self, rows: list[StaffRow[tuple[str, float]]]) -> dict[str, ScoreAdjustment]:
        first_rows = self._select_first_rows((row.value[0], row) for row in rows)
        return {item: ScoreAdjustment(row.value[1], row.reason) for item, row in first_rows.items()}

    def resolve_times(
        self,
        latest_rows: list[StaffRow[SubmissionTime]],
        attempt_rows: list[StaffRow[tuple[int, SubmissionTime]]],
    ) -> dict[Submission | int, SubmissionTime]:
        keyed_rows: list[tuple[Submission | int, StaffRow[SubmissionTime]]] = []
        for student, rows in self.group_by_student(latest_rows).items():
            if submissions := self._roster_match.by_student.get(student):
                keyed_rows += [(find_current_submission(submissions), row) for row in rows]
            else:
                location = rows[0].location
                message = f"{location} gives a time, but no submission of this student counts."
                self.warnings[student].append(create_warning("time_without_submission", message, location))
        for student, student_rows in self.group_by_student(attempt_rows).items():
            submissions = self._roster_match.by_student.get(student, [])
            attempt_ids = {attempt.id for submission in submissions for attempt in submission.all_attempts}
            for location, name, (attempt_id, time), _ in student_rows:
                if attempt_id in attempt_ids:
                    keyed_rows.append((attempt_id, StaffRow(location, name, time)))
                else:
                    reason = f"{student.id} has no attempt {attempt_id}."
                    self.errors.append(create_row_error("unknown_attempt", location, reason))
        return {key: row.value for key, row in self._select_first_rows(keyed_rows).items()}

    def _select_first_rows[Key, Value](
        self, keyed_rows: Iterable[tuple[Key, StaffRow[Value]]]
    ) -> dict[Key, StaffRow[Value]]:
        """Return the first row for each key. A later row with another value is an error."""
        first_rows: dict[Key, StaffRow[Value]] = {}
        for key, row in keyed_rows:
            if (first_row := first_rows.setdefault(key, row)).value != row.value:
                self.errors.append(create_conflict_error(row.location, first_row.location))
        return first_rows
