"""Students' statuses in a worksheet, compared with the latest download from its platform."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from grader.errors import GraderError
from grader.gradebook.diagnostics import create_warning
from grader.gradebook.policy.settings import Policy
from grader.gradebook.roster.platforms import StudentStatus
from grader.gradebook.roster.rosters import Roster, Student
from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.models.submission import Attempt, Submission

_NO_STATUS = StudentStatus("unknown", None, [])
_MAX_ZONE_DIFFERENCE = timedelta(hours=26)
_DATE_TOLERANCE = timedelta(minutes=62)  # daylight saving time may start in only one of the two zones


def parse_zip_date(modified_at: str) -> datetime | None:
    """Return `modified_at` if it is from a zip. An unpacked file's date may be that of unpacking it."""
    with suppress(ValueError):
        if not (date := datetime.fromisoformat(modified_at)).tzinfo:
            return date
    return None


class RosterStatuses:
    """The status of each student, which is "unknown" unless `roster` is a worksheet.

    `diagnostics` report a worksheet whose statuses could not be read.
    """

    def __init__(
        self,
        roster: Roster | None,
        submissions: Mapping[Student, list[Submission]],
        policy: Policy,
        due: datetime | None,
    ) -> None:
        self._platform_name = roster.platform.name if roster else None
        self.platform_title = roster.platform.title if roster else ""
        self._statuses: Mapping[str, StudentStatus] = {}
        self._zip_offset: timedelta | None = None
        self.diagnostics: list[Diagnostic] = []
        if not (roster and roster.platform.has_worksheet):
            return
        latest_submissions = {
            student.download_id: submission
            for student in submissions
            for submission in submissions[student]
            if self._is_in_latest_download(submission)
        }
        naive_due = due and due.astimezone(policy.get_time_zone(for_download=True)).replace(tzinfo=None)
        try:
            self._statuses = roster.platform.read_statuses(
                roster.table, latest_submissions, policy.dates, naive_due
            )
        except GraderError as error:
            if due:
                raise
            message = f"Without a deadline, the worksheet's times and states were skipped. {error}"
            location = SourceLocation(roster.table.name)
            self.diagnostics.append(create_warning("worksheet_statuses_skipped", message, location))
        self._zip_offset = self._find_zip_offset(latest_submissions)

    def get_status(self, student: Student, submission: Submission | None = None) -> StudentStatus:
        """Return the status of `student`. It is "unknown" if `submission` is from another platform."""
        if submission and submission.platform != self._platform_name:
            return _NO_STATUS
        return self._statuses.get(student.download_id, _NO_STATUS)

    def was_removed(self, student: Student, submission: Submission) -> bool:
        """Return whether the worksheet and the latest download agree that `student` removed `submission`."""
        if self.get_status(student, submission).state != "no submission":
            return False
        is_selected = any(attempt.id == submission.selected_attempt_id for attempt in submission.attempts)
        return not (is_selected or self._is_in_latest_download(submission))

    def compare_file_date(self, attempt: Attempt, time: datetime) -> int | None:
        """Return -1, 0 or 1 if the newest file of `attempt` is from before, at or after `time`, or None."""
        if self._zip_offset is None or not (zip_date := parse_zip_date(attempt.modified_at)):
            return None
        difference = zip_date - self._zip_offset - time
        if difference > _DATE_TOLERANCE:
            return 1
        return 0 if abs(difference) <= timedelta(minutes=1) else -1

    def _is_in_latest_download(self, submission: Submission) -> bool:
        return submission.platform == self._platform_name and any(
            attempt.is_in_latest_download for attempt in submission.all_attempts
        )

    def _find_zip_offset(self, submissions: Mapping[str, Submission]) -> timedelta | None:
        """Return the difference between the zones of the zip and the worksheet, if their times show one."""
        offsets: Counter[timedelta] = Counter()
        for download_id, submission in submissions.items():
            zip_date = parse_zip_date(submission.attempts[-1].modified_at)
            if zip_date and (time := self._statuses.get(download_id, _NO_STATUS).modified_at):
                offset = zip_date.replace(second=0) - time.replace(second=0)
                is_zone_offset = abs(offset) <= _MAX_ZONE_DIFFERENCE and not offset % timedelta(minutes=15)
                offsets[offset] += int(is_zone_offset)
        for offset, count in offsets.most_common():
            min_count = 2 if offset else 1
            if count >= min_count:
                return offset
        return None
