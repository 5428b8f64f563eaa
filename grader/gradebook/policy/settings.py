"""`policy.toml`: a term's deadlines and late rule."""

import re
from calendar import day_abbr
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cached_property
from itertools import count
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

from grader.errors import GraderError
from grader.gradebook.roster.dates import WEEKDAYS, parse_datetime
from grader.models.settings import AttemptSelection, DateOrder, PenaltyApplier, parse_settings

POLICY_FILE_NAME = "policy.toml"
_CLASS_TIME_PATTERN = re.compile(
    rf"({'|'.join(WEEKDAYS)})[a-z]*\.? +([01]?\d|2[0-3]):([0-5]\d) *([ap]m)?", re.IGNORECASE
)
BoundedCount = Annotated[int, Meta(ge=0, le=10_000)]


class LateRule(Struct, frozen=True, forbid_unknown_fields=True):
    """The table `[late]` of the policy."""

    percent: Annotated[float, Meta(ge=0, le=100)]
    classes: tuple[str, ...] = ()
    no_class: tuple[Any, ...] = ()
    period_hours: Annotated[float, Meta(ge=0.1, le=10_000)] | None = None
    free_periods: BoundedCount = 0
    most_periods: BoundedCount | None = None
    grace_minutes: BoundedCount = 0
    cut_off: Any = None
    applied_by: PenaltyApplier | None = None


class AssignmentPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    """One table under `[assignments]`. `full_credit` maps each of its problems to the reason."""

    due: Any = None
    cut_off: Any = None
    attempts: AttemptSelection | None = None
    group_size: Annotated[int, Meta(ge=1)] | None = None
    full_credit: dict[str, Annotated[str, Meta(min_length=1)]] = {}
    results: str = ""


class Policy(Struct, forbid_unknown_fields=True, dict=True):
    """The settings in `policy.toml`."""

    term: str = ""
    time_zone: str = ""
    download_time_zone: str = ""
    dates: DateOrder | None = None
    attempts: AttemptSelection = "latest"
    group_size: Annotated[int, Meta(ge=1)] = 1
    late: LateRule | None = None
    assignments: dict[str, AssignmentPolicy] = {}

    def get_assignment_policy(self, assignment: str) -> AssignmentPolicy:
        """Return the settings of `assignment`, or the defaults if it has none."""
        return self.assignments.get(assignment, AssignmentPolicy())

    def get_time_zone(self, *, for_download: bool = False) -> tzinfo:
        """Return the policy's time zone or, with `for_download`, that of the times in downloads."""
        name = (for_download and self.download_time_zone) or self.time_zone
        if not name:
            raise GraderError(
                f'{POLICY_FILE_NAME} needs a time zone for its dates, such as time_zone = "Europe/Paris".'
            )
        try:
            return ZoneInfo(name)
        except KeyError, ValueError, OSError:
            raise GraderError(
                f"{POLICY_FILE_NAME}: '{name}' is not a time zone such as Europe/Paris."
            ) from None

    def convert_to_local_time(self, value: datetime, *, for_download: bool = False) -> datetime:
        """Return `value` in the policy's time zone. With `for_download`, a naive one is in the download's."""
        aware_value = (
            value if value.tzinfo else value.replace(tzinfo=self.get_time_zone(for_download=for_download))
        )
        return aware_value.astimezone(self.get_time_zone())

    def parse_deadline(self, value: Any, location: str) -> datetime:
        """Parse `value`, from `location`, as a deadline. A date without a time means 23:59."""
        deadline, has_time = parse_datetime(str(value), location, self.dates)
        if has_time and deadline.time() == time():
            raise GraderError(
                f"{location}: 00:00 may be the start or the end of that day. Write 23:59 of the day meant."
            )
        return self.convert_to_local_time(deadline if has_time else deadline.replace(hour=23, minute=59))

    def get_due_date(self, assignment: str) -> datetime | None:
        """Return the due date of `assignment`, or None if it has none."""
        due = self.get_assignment_policy(assignment).due
        return (
            None
            if due is None
            else self.parse_deadline(due, f"{POLICY_FILE_NAME}, the due date of {assignment}")
        )

    def get_cut_off(self, assignment: str) -> datetime | None:
        """Return the earlier of the cut-off of `assignment` and that of the term, or None."""
        values = filter(
            None, [self.get_assignment_policy(assignment).cut_off, self.late and self.late.cut_off]
        )
        return min(
            (self.parse_deadline(value, f"{POLICY_FILE_NAME}, cut_off") for value in values), default=None
        )

    @cached_property
    def _class_schedule(self) -> tuple[list[tuple[int, time]], set[date]]:
        """The weekday and start time of each weekly class, and the dates without a class."""
        if not self.late:
            return [], set()
        meetings = []
        for text in self.late.classes:
            if not (match := _CLASS_TIME_PATTERN.fullmatch(text.strip())):
                raise GraderError(f"{POLICY_FILE_NAME}: write each class like 'Tue 14:30', not '{text}'.")
            weekday, hour, minute, meridiem = match[1].lower(), int(match[2]), int(match[3]), match[4]
            if meridiem:
                hour = hour % 12 + (12 if meridiem.lower() == "pm" else 0)
            meetings.append((WEEKDAYS.index(weekday), time(hour, minute)))
        days_without_class = {
            parse_datetime(str(day), f"{POLICY_FILE_NAME}, no_class", self.dates).value.date()
            for day in self.late.no_class
        }
        return sorted(set(meetings)), days_without_class

    def iter_period_ends(self, due: datetime) -> Iterator[datetime]:
        """Yield the end of each late period after `due`, by the wall clock across daylight saving changes."""
        meetings, days_without_class = self._class_schedule
        hours = self.late.period_hours if self.late and self.late.period_hours else 24
        for index in count():
            if not meetings:
                yield due + timedelta(hours=hours * (index + 1))
            elif (day := due.date() + timedelta(days=index)) not in days_without_class:
                starts = (
                    datetime.combine(day, start_time, due.tzinfo)
                    for weekday, start_time in meetings
                    if weekday == day.weekday()
                )
                yield from (start for start in starts if start > due)

    def validate(self) -> None:
        """Raise GraderError if a setting is invalid, or contradicts another."""
        if self._class_schedule[0] and self.late and self.late.period_hours:
            raise GraderError(f"{POLICY_FILE_NAME}: give either classes or period_hours.")
        if self.late and 0 < self.late.percent < 1 and not self.late.period_hours:
            raise GraderError(
                f"{POLICY_FILE_NAME}: percent = {self.late.percent} is less than 1%. For 20%, write 20."
            )
        if self.download_time_zone:
            self.get_time_zone(for_download=True)
        for name in self.assignments:
            due, cut_off = self.get_due_date(name), self.get_cut_off(name)
            if due and cut_off and cut_off < due:
                raise GraderError(f"{POLICY_FILE_NAME}: the cut-off comes before {name} is due.")


def read_policy(content: bytes, name: str) -> Policy:
    """Parse and validate the policy in `content`. Errors cite the file `name`."""
    policy = parse_settings(content, name, Policy)
    policy.validate()
    return policy


def format_datetime(value: datetime) -> str:
    """Format `value` with its weekday and its time zone, to the minute."""
    return f"{day_abbr[value.weekday()]} {value:%Y-%m-%d %H:%M %Z}".strip()
