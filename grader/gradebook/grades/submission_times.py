"""Resolving each attempt's submission time from times.csv, the download or a platform's worksheet."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import structs

from grader.gradebook.grades.roster_statuses import RosterStatuses, parse_zip_date
from grader.gradebook.policy.late_penalties import UnknownPenaltyError
from grader.gradebook.policy.staff_files import StaffFiles
from grader.gradebook.policy.staff_tables import SubmissionTime
from grader.gradebook.roster.rosters import Student
from grader.models.submission import Attempt, Submission, SubmissionTimeOverride

# The values of `SubmissionTimeOverride.source`, which are stored.
TIMES_TABLE_SOURCE = "times.csv"
WORKSHEET_SOURCE = "the worksheet"
_TIMES_TABLE_ADVICE = "add a row with its time, or 'on time', to times.csv"


class SubmissionTimeResolver:
    """Resolves submission times, and binds each time from outside the download to one attempt.

    Otherwise a resubmission could get an old time, or an old attempt a new one. `new_overrides` are the
    bindings that are not stored yet. `staff_times` has the times of `times.csv`: by attempt id, or by
    submission for its latest attempt.
    """

    def __init__(
        self,
        staff_files: StaffFiles,
        statuses: RosterStatuses,
        staff_times: Mapping[Submission | int, SubmissionTime],
    ) -> None:
        self._policy, self._platforms = staff_files.policy, staff_files.platforms
        self._default_time = staff_files.tables.default_time
        self._takes_best_attempt = staff_files.takes_best_attempt
        self._statuses, self._staff_times = statuses, staff_times
        self.new_overrides: dict[Attempt, SubmissionTimeOverride] = {}

    def get_worksheet_deadlines(self, student: Student) -> list[datetime]:
        """Return the extensions and overrides that the worksheet gives `student`."""
        deadlines = self._statuses.get_status(student).individual_deadlines
        return [self._policy.convert_to_local_time(deadline, for_download=True) for deadline in deadlines]

    def resolve_time(self, student: Student, submission: Submission, attempt: Attempt) -> SubmissionTime:
        """Return when `student` submitted `attempt` of `submission`, or raise UnknownPenaltyError."""
        if time := self._staff_times.get(attempt.id):
            self._set_override(
                attempt, SubmissionTimeOverride(TIMES_TABLE_SOURCE, str(time), attempt.upload_digest)
            )
            return time
        if time := self._find_staff_time(submission, attempt):
            return time
        if attempt.is_late is False:
            return "on time"
        if attempt.submitted_at:
            return self._policy.convert_to_local_time(
                datetime.fromisoformat(attempt.submitted_at), for_download=True
            )
        platform = self._platforms[submission.platform]
        if platform.has_worksheet and (time := self._find_worksheet_time(student, submission, attempt)):
            return self._policy.convert_to_local_time(time, for_download=True)
        advice = _TIMES_TABLE_ADVICE
        if attempt is not submission.attempts[-1]:
            advice += f", with {attempt.id} in a column 'attempt'"
        if attempt.is_late:
            raise UnknownPenaltyError(
                "late_without_time",
                f"{platform.title} says that it was late, but gives no submission time: {advice}.",
            )
        if self._default_time:
            return self._default_time
        if self._statuses.get_status(student, submission).state == "no submission":
            raise UnknownPenaltyError(
                "not_in_worksheet",
                "The worksheet lists no submission: download it again with the zip, "
                f"or {_TIMES_TABLE_ADVICE}.",
            )
        if platform.has_worksheet:
            advice = f"give the grading worksheet as --roster, or {advice}"
        raise UnknownPenaltyError("no_submission_time", f"The download gives no submission time: {advice}.")

    def _find_staff_time(self, submission: Submission, attempt: Attempt) -> SubmissionTime | None:
        time = self._staff_times.get(submission)
        new_override = SubmissionTimeOverride(TIMES_TABLE_SOURCE, str(time), attempt.upload_digest)
        if attempt is submission.attempts[-1] and (
            time is None or self._try_set_override(submission, attempt, new_override)
        ):
            return time
        stored_time = _get_stored_time(attempt, TIMES_TABLE_SOURCE)
        if stored_time == "on time":
            return "on time"
        return datetime.fromisoformat(stored_time) if stored_time else None

    def _find_worksheet_time(
        self, student: Student, submission: Submission, attempt: Attempt
    ) -> datetime | None:
        status, latest_attempt = self._statuses.get_status(student), submission.attempts[-1]
        override = attempt.time_override if _get_stored_time(attempt, WORKSHEET_SOURCE) else None
        if attempt is not latest_attempt:
            if override and self._is_time_of_replacement(
                datetime.fromisoformat(override.submitted_at), attempt, latest_attempt
            ):
                return None
        elif status.state == "reopened":
            pass  # the worksheet has the time of reopening
        elif status.modified_at:
            override = self._record_worksheet_time(
                submission, attempt, status.modified_at, status.state == "draft"
            )
        elif attempt.is_in_latest_download:
            return None
        if not override:
            return None
        if self._takes_best_attempt and override.first_submitted_at:
            # Under "best", resubmitting the same files cannot make them late.
            return datetime.fromisoformat(override.first_submitted_at)
        return datetime.fromisoformat(override.submitted_at)

    def _record_worksheet_time(
        self, submission: Submission, attempt: Attempt, time: datetime, is_draft: bool
    ) -> SubmissionTimeOverride | None:
        old_override = attempt.time_override if _get_stored_time(attempt, WORKSHEET_SOURCE) else None
        new_override = SubmissionTimeOverride(
            WORKSHEET_SOURCE, str(time), attempt.upload_digest, is_draft, attempt.modified_at
        )
        if old_override and old_override.submitted_at == new_override.submitted_at:
            return self._set_override(attempt, structs.replace(old_override, is_draft=is_draft))
        if _is_time_of_later_attempt(submission, attempt, new_override):
            return old_override
        if self._statuses.compare_file_date(attempt, time) == 1:
            raise UnknownPenaltyError(
                "worksheet_outdated",
                "The zip has a file from after the worksheet's time. "
                f"Give a new worksheet, or {_TIMES_TABLE_ADVICE}.",
            )
        if old_override:
            if not _was_submitted_again(attempt):
                raise UnknownPenaltyError(
                    "time_changed_without_work",
                    "The worksheet has a new time for the same files. "
                    f"Grade a new download, or {_TIMES_TABLE_ADVICE}.",
                )
            new_override.first_submitted_at = old_override.first_submitted_at or (
                "" if old_override.is_draft else old_override.submitted_at
            )
        elif not any(
            self._is_time_of_replacement(time, other, attempt) for other in submission.attempts[-2:-1]
        ):
            self._try_set_override(submission, attempt, new_override)
        return self._set_override(attempt, new_override)

    def _is_time_of_replacement(self, time: datetime, attempt: Attempt, replacement: Attempt) -> bool:
        """Return whether the zips' dates show that `time` is that of `replacement`, not of `attempt`."""
        compare_file_date = self._statuses.compare_file_date
        return compare_file_date(attempt, time) == -1 and compare_file_date(replacement, time) == 0

    def _set_override(self, attempt: Attempt, override: SubmissionTimeOverride) -> SubmissionTimeOverride:
        if override != attempt.time_override:
            self.new_overrides[attempt] = override
        return override

    def _try_set_override(
        self, submission: Submission, attempt: Attempt, new_override: SubmissionTimeOverride
    ) -> bool:
        """Bind `new_override` to `attempt` and return True, unless its time is that of a withdrawn attempt.

        Raise UnknownPenaltyError if the time is already bound to different files of `submission`.
        """
        if _get_stored_time(attempt, new_override.source) == new_override.submitted_at:
            return True
        if _is_time_of_later_attempt(submission, attempt, new_override):
            return False
        overrides = [
            (other, override)
            for other in submission.attempts
            if (override := self.new_overrides.get(other, other.time_override))
        ]
        if overrides:
            previous_attempt, override = overrides[-1]
            has_same_files = (
                previous_attempt.content_digest == attempt.content_digest != ""
                or override is self.new_overrides.get(attempt)
            )
            has_same_time = override.submitted_at == new_override.submitted_at
            if override.source == new_override.source and has_same_time and not has_same_files:
                advice = f"Give a new worksheet, or {_TIMES_TABLE_ADVICE}"
                if new_override.source == TIMES_TABLE_SOURCE:
                    advice = (
                        f"Give the new time as a date. If that is it already, add a row for attempt "
                        f"{previous_attempt.id}, with its own time and a column 'attempt'"
                    )
                raise UnknownPenaltyError(
                    "work_changed_without_time",
                    f"The files have changed, but their time in {new_override.source} has not. {advice}.",
                )
        self._set_override(attempt, new_override)
        return True


def _get_stored_time(attempt: Attempt, source: str) -> str:
    """Return the stored time of `attempt` from `source`, or an empty string.

    Format 2 replaced an attempt's files, so a migrated override may be for other files, and is then ignored.
    """
    override = attempt.time_override
    return (
        override.submitted_at
        if override and (override.source, override.upload_digest) == (source, attempt.upload_digest)
        else ""
    )


def _is_time_of_later_attempt(
    submission: Submission, attempt: Attempt, new_override: SubmissionTimeOverride
) -> bool:
    return _get_stored_time(attempt, new_override.source) != new_override.submitted_at and any(
        other.id > attempt.id and _get_stored_time(other, new_override.source) == new_override.submitted_at
        for other in submission.withdrawn_attempts
    )


def _was_submitted_again(attempt: Attempt) -> bool:
    """Return whether the zip that came with the worksheet explains a new time for the unchanged `attempt`.

    It does if the files were a draft, or if it dates them later than the previous zip.
    """
    assert attempt.time_override
    old_date, new_date = (
        parse_zip_date(attempt.time_override.modified_at),
        parse_zip_date(attempt.modified_at),
    )
    is_uploaded_again = old_date is not None and new_date is not None and old_date < new_date
    return attempt.has_current_roster and (attempt.time_override.is_draft or is_uploaded_again)
