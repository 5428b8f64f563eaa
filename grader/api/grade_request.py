"""The parameters of one run of `grade`, which every step reads."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from grader.course.authoring.layout import Course
from grader.gradebook.database.assignment import AssignmentInfo
from grader.models.suite import BuiltAssignment


class GradeRequest(NamedTuple):
    """The built assignment, and the options of `grader.grade`."""

    course: Course
    assignment_info: AssignmentInfo
    built_assignment: BuiltAssignment
    output_directory: Path
    download_path: Path | None  # None to grade the stored attempts again
    roster_path: Path | None = None
    problem_ids: Collection[str] = ()  # empty for all
    students: Collection[str] = ()  # empty for all
    force: bool = False
    dry_run: bool = False
    trust_download: bool = False
    use_stored_staff_files: bool = False  # and read none from disk, so that no policy applies to a demo

    @property
    def question_ids(self) -> list[str]:
        """The sorted ids of the written questions."""
        return sorted(question.id for question in self.assignment_info.questions)

    @property
    def starter_code_by_id(self) -> dict[str, str]:
        """The starter code of each written question that has any."""
        questions = self.assignment_info.questions
        return {question.id: question.starter_code for question in questions if question.starter_code}
