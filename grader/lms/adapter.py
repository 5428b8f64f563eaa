"""The protocol of a platform. To add one, subclass `LmsAdapter` and add a line to `registry`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

from grader.gradebook.roster.platforms import Platform
from grader.gradebook.roster.rosters import Roster
from grader.gradebook.roster.tables import CsvTable
from grader.lms.export.columns import GradeColumn, select_grade_column
from grader.lms.export.diagnostics import StudentNote
from grader.lms.export.grade_sheet import GradeSheet
from grader.models.diagnostics import Diagnostic
from grader.models.submission import Submission
from grader.models.suite import Suite
from grader.models.upload import DownloadEntry

type ParsedEntries = tuple[list[Submission], list[DownloadEntry]]


class LmsAdapter(Platform, ABC):
    """`Platform` covers rosters and matching; this adds downloads and exports.

    Only `parse_entries` is required. To export, an adapter also needs `recognizes_roster`,
    `list_grade_columns` and `render_import_file`.
    """

    # Adapters with a higher priority are tried first on a download or a roster.
    priority = 0

    # Downloads

    # It lists each upload as an attempt, so one with only documents supplements the previous one.
    has_supplementary_uploads = False
    # An attempt's `sort_key` is unique in the class, and does not change with its submitter's id.
    has_unique_sort_keys = False
    # A student can make an earlier upload the active one again.
    can_reactivate_uploads = False

    @abstractmethod
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        """Return the submissions in the top-level `entries` of a download, and the entries that remain.

        Return no submission if the download is not from this platform. `known_ids` are the roster's.
        """

    def parse_course(self, name: str, entries: list[DownloadEntry], suite: Suite) -> list[Submission]:
        """Return the submissions for `suite`, if the directory `name` with `entries` holds a course's."""
        return []

    def has_submission_date(self, path: str) -> bool:
        """Return False if the platform generates, and dates, the file `path` at each download."""
        return True

    # Exports

    roster_description = "the grades that {title} exports"
    # It subtracts its own late penalty from an imported score.
    applies_late_penalty = False
    # It accepts a zip of feedback files, named by `locate_feedback`.
    has_feedback_archive = False
    # The grade that excuses a student on import, if there is one.
    excused_grade = ""
    # Grades in its roster, in upper case, that mean "excused" or "not assigned". They are never replaced.
    exempt_grades: Collection[str] = ()

    def list_grade_columns(self, table: CsvTable) -> Iterable[GradeColumn]:
        """Return the columns of the roster `table` that take points."""
        return []

    def find_grade_column(
        self, roster: Roster, assignment: str, title: str, column_name: str | None
    ) -> GradeColumn:
        """Return the column of `roster` called `column_name`, or else `assignment` or `title`."""
        columns = list(self.list_grade_columns(roster.table))
        return select_grade_column(columns, roster, assignment, title, column_name)

    def list_locked_lines(self, table: CsvTable) -> Collection[int]:
        """Return the line numbers of the rows of the roster `table` whose grade cannot be changed."""
        return ()

    def limit_score(self, score: float, maximum: float) -> tuple[float, StudentNote | None]:
        """Return what to export for a `score` above the column's `maximum`, and a note for staff."""
        return score, None

    def check_grade_sheet(self, sheet: GradeSheet) -> Iterable[Diagnostic]:
        """Return the platform's own warnings, which staff must read before they import `sheet`."""
        return []

    def render_import_file(self, sheet: GradeSheet) -> bytes:
        """Return `sheet` as the CSV file that the platform imports."""
        raise NotImplementedError(f"{type(self).__name__} must be registered with can_export=False.")

    def locate_feedback(self, submission: Submission) -> str | None:
        """Return the path in the feedback archive for `submission`, or None if it can receive no feedback.

        The path's suffix selects the format, and must be a key of `export.feedback.FEEDBACK_FORMATS`.
        """
        return None
