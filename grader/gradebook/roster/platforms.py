"""The interface that the gradebook needs from a platform. `grader.lms` implements it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

from grader.gradebook.roster.groups import GroupIndex
from grader.gradebook.roster.names import find_common_prefix
from grader.gradebook.roster.rosters import Roster, Student, find_roster_columns
from grader.gradebook.roster.student_index import StudentIndex
from grader.gradebook.roster.tables import CsvTable
from grader.models.diagnostic_codes import GradeCode
from grader.models.settings import DateOrder
from grader.models.submission import Submission, Submitter

SubmissionState = Literal["submitted", "draft", "reopened", "no submission", "unknown"]
type Platforms = Mapping[str, Platform]  # by name, in the order in which they are tried on a file


class StudentStatus(NamedTuple):
    """What a worksheet says about one student. Times are naive, in the downloader's time zone.

    `modified_at` is None if there is no submission. `individual_deadlines` has an extension and an override,
    but not the assignment's ordinary due date.
    """

    state: SubmissionState
    modified_at: datetime | None
    individual_deadlines: list[datetime]


class UnmatchedSubmissionError(Exception):
    """A submission cannot be credited to a student with certainty. `code` and `reason` give the cause."""

    def __init__(self, code: GradeCode, reason: str) -> None:
        super().__init__(reason)
        self.code: GradeCode = code


@dataclass
class MatchContext:
    """The data from which one platform's `submissions` are matched to `students`."""

    students: StudentIndex
    submissions: list[Submission]
    is_platform_roster: bool  # the roster is from that platform, and has the ids that its downloads use
    listed_group_members: Collection[Student]  # in groups.csv

    def find_by_download_id(self, download_id: str) -> list[Student]:
        """Return the students to whom the roster gives exactly `download_id`."""
        return [
            student
            for student in self.students.find_by_download_id(download_id)
            if student.download_id == download_id
        ]

    @cached_property
    def common_id_prefix(self) -> str:
        """The prefix that the ids of several submissions share."""
        ids = [submission.platform_id for submission in self.submissions]
        return find_common_prefix(ids) if len(ids) > 1 else ""

    @cached_property
    def has_identical_names(self) -> bool:
        """Whether there are several submissions, all under one name."""
        names = {submission.submitters[0].name for submission in self.submissions}
        return len(names) == 1 < len(self.submissions)


@dataclass(eq=False)
class Platform:
    """A source of rosters and submissions. Every member has a default: override those that differ."""

    name: str  # stored in the gradebook, and the prefix of submission ids
    title: str  # for messages

    # Its roster is a worksheet: one assignment's list, with each student's submission time and state.
    # Its downloads give no time, but their zip dates each file at its upload.
    has_worksheet = False
    # A submitter's id is the same in every assignment.
    has_stable_ids = True
    # Its roster has the ids that its downloads use.
    has_download_ids_in_roster = True
    # Groups in its roster are distinct even if their names differ only in case or separators.
    has_exact_group_names = False
    # A group's submission lists every member as a submitter, so one student may be in several submissions.
    lists_group_members = False

    def is_roster_header(self, headers: list[str], first_row: list[str]) -> bool:
        """Return whether `headers`, above `first_row`, start a roster although they name no usual column."""
        return False

    def recognizes_roster(self, table: CsvTable) -> bool:
        """Return whether this platform exported `table`."""
        return False

    def read_students(self, table: CsvTable) -> Iterable[Student]:
        """Return the students in `table`, a roster that this platform recognizes."""
        return map(find_roster_columns(table).read_student, table.rows)

    def read_statuses(
        self,
        table: CsvTable,
        ids_with_files: Collection[str],
        date_order: DateOrder | None,
        due: datetime | None = None,
    ) -> Mapping[str, StudentStatus]:
        """Return the statuses in the worksheet `table` by download id, or raise GraderError.

        `ids_with_files` identify the students with files in the latest download, including all members of a
        group. `date_order` and `due` come from the policy; `due` is naive, in the downloader's time zone.
        """
        return {}

    def list_excused_students(
        self, roster: Roster, assignment: str, title: str, column_name: str | None
    ) -> list[Student]:
        """Return the students whom `roster` excuses from `assignment`, which has `title`.

        `column_name` is the grade column that staff chose with `export --column`.
        """
        return []

    def list_group_spellings(self, group_name: str) -> list[str]:
        """Return the names under which a download may list `group_name`, if it rewrites names."""
        return []

    def find_groups(self, submission: Submission, groups: GroupIndex, students: StudentIndex) -> list[str]:
        """Return the names of the `groups` of `students` to which `submission` may belong."""
        if self.lists_group_members:
            return []
        name = submission.submitters[0].name or submission.submitters[0].id
        return groups.find_by_name(name) or groups.find_by_letters(name)

    def find_students(self, submitter: Submitter, context: MatchContext) -> tuple[list[Student], str]:
        """Return the students in `context` with an id of `submitter`, and the name to compare with theirs.

        Raise UnmatchedSubmissionError if `submitter` cannot be identified by name either.
        """
        ids = filter(None, (submitter.id, submitter.other_id))
        students = (student for id in ids for student in context.students.find_by_id(id))
        return list(dict.fromkeys(students)), submitter.name

    def confirm_student(self, student: Student, submitter: Submitter, context: MatchContext) -> bool:
        """Return whether `student`, who has the id of `submitter` in `context`, matches whatever their names.

        If not, their names are compared. Raise UnmatchedSubmissionError to reject the match.
        """
        return False
