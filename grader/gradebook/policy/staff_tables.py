"""The staff tables: individual extensions, excuses, overrides, times, groups and matches."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from grader.errors import GraderError, make_unknown_name_error
from grader.gradebook.database.assignment import AssignmentInfo, format_written_item
from grader.gradebook.database.staff_file_copies import InputFile
from grader.gradebook.policy.discovery import TERM_WIDE_PREFIX
from grader.gradebook.policy.settings import POLICY_FILE_NAME, Policy, format_datetime
from grader.gradebook.roster.dates import parse_datetime
from grader.gradebook.roster.names import normalize_person_name
from grader.gradebook.roster.rosters import ID_HEADERS, STUDENT_HEADERS
from grader.gradebook.roster.tables import (
    HeaderSynonyms,
    make_header_predicate,
    normalize_header,
    parse_bounded_number,
    read_table,
)
from grader.grading.points import round_points
from grader.models.diagnostics import SourceLocation
from grader.text import escape_control_characters

SubmissionTime = datetime | Literal["on time"]
FINAL_SCORE_ITEM = "final score"
_DEFAULT_ROW_NAME = "everyone else"
POINTS_HEADERS = ("score", "mark", "grade")
_REASON_HEADERS = ("note", "notes", "comment", "why")
_DUE_HEADERS = ("due date", "new due date", "deadline", "new deadline", "until", "date", "extension")
_SUBMITTED_HEADERS = ("time", "submitted at", "submission time", "date")
_EMPTY_VALUES = ("none", "-", "–", "n/a", "no group")
_NEGATIONS = (
    "no",
    "n",
    "false",
    "0",
    "denied",
    "declined",
    "refused",
    "rejected",
    "not approved",
    "not excused",
)


class StaffRow[Value](NamedTuple):
    """One row of a staff table. `student` is the id or name as staff wrote it."""

    location: SourceLocation
    student: str
    value: Value
    reason: str = ""


class ScoreAdjustment(NamedTuple):
    """A score from staff that replaces the raw score or the mark."""

    points: float
    reason: str
    is_full_credit: bool = False  # full credit, whose reason students may read


class StaffTables(NamedTuple):
    """The rows that apply to one assignment."""

    extensions: list[StaffRow[datetime]]
    excused: list[StaffRow[bool]]
    overrides: list[StaffRow[tuple[str, float]]]  # the item and its points
    times: list[StaffRow[SubmissionTime]]  # of a student's latest attempt
    attempt_times: list[StaffRow[tuple[int, SubmissionTime]]]  # the attempt's id and its time
    default_time: SubmissionTime | None  # for "everyone else"
    groups: list[StaffRow[str]]
    matches: list[StaffRow[str]]
    full_credit: dict[str, ScoreAdjustment]  # by item, from the policy


def parse_staff_tables(
    inputs: Mapping[str, InputFile], policy: Policy, assignment_info: AssignmentInfo
) -> StaffTables:
    """Parse the tables among `inputs` for `assignment_info`, with the dates of `policy`.

    Raise GraderError for an invalid row.
    """
    return _TableParser(inputs, policy, assignment_info).parse_tables()


class _TableParser:
    """Parses the staff tables of one assignment."""

    def __init__(
        self, inputs: Mapping[str, InputFile], policy: Policy, assignment_info: AssignmentInfo
    ) -> None:
        self._inputs, self._policy, self._assignment_info = inputs, policy, assignment_info

    def parse_tables(self) -> StaffTables:
        extensions = [
            _create_row(location, row, self._parse_extension(location, row))
            for location, row in self._iter_rows("extensions", {"due": _DUE_HEADERS, "days": ("extra days",)})
        ]
        excuses = [_create_row(location, row, True) for location, row in self._iter_rows("excused", {})]
        overrides = [
            _create_row(location, row, self._parse_override(location, row))
            for location, row in self._iter_rows(
                "overrides", {"points": POINTS_HEADERS}, problem=("problem id", "question", "item")
            )
        ]
        times, attempt_times = self._parse_times()
        groups = [
            _create_row(location, row, row["group"])
            for location, row in self._iter_rows("groups", {"group": ("team", "group name")})
            if row["group"].casefold() not in _EMPTY_VALUES
        ]
        matches = [
            _create_row(location, row, row["submission"])
            for location, row in self._iter_rows("matches", {"submission": ("hand in", "work")})
        ]
        default_times = [row for row in times if normalize_header(row.student) == _DEFAULT_ROW_NAME]
        _reject_contradictions(default_times)
        _reject_contradictions(row._replace(value=normalize_person_name(row.value)) for row in groups)
        return StaffTables(
            extensions=extensions,
            excused=excuses,
            overrides=overrides,
            times=[row for row in times if normalize_header(row.student) != _DEFAULT_ROW_NAME],
            attempt_times=attempt_times,
            default_time=default_times[0].value if default_times else None,
            groups=groups,
            matches=matches,
            full_credit=self._parse_full_credit(),
        )

    def _parse_times(
        self,
    ) -> tuple[list[StaffRow[SubmissionTime]], list[StaffRow[tuple[int, SubmissionTime]]]]:
        """Return the rows of times.csv that name no attempt, and those that do."""
        times: list[StaffRow[SubmissionTime]] = []
        attempt_times: list[StaffRow[tuple[int, SubmissionTime]]] = []
        for location, row in self._iter_rows("times", {"submitted": _SUBMITTED_HEADERS}, attempt=()):
            if row["submitted"].casefold() in _EMPTY_VALUES:
                continue
            time = self._parse_submission_time(location, row["submitted"])
            if not row["attempt"]:
                times.append(_create_row(location, row, time))
            elif re.fullmatch(r"[0-9]{1,9}", row["attempt"]):
                attempt_times.append(_create_row(location, row, (int(row["attempt"]), time)))
            else:
                raise GraderError(
                    f"{location}: the column 'attempt' must be an id from `grader attempts`, "
                    f"got '{row['attempt']}'."
                )
        return times, attempt_times

    def _parse_full_credit(self) -> dict[str, ScoreAdjustment]:
        adjustments = {}
        assignment_policy = self._policy.get_assignment_policy(self._assignment_info.name)
        for name, reason in assignment_policy.full_credit.items():
            item, max_points = self._resolve_item(name, f"{POLICY_FILE_NAME}, full_credit")
            adjustments[item] = ScoreAdjustment(
                max_points, escape_control_characters(reason), is_full_credit=True
            )
        return adjustments

    def _iter_rows(
        self, table_name: str, value_columns: HeaderSynonyms, **optional_columns: tuple[str, ...]
    ) -> Iterator[tuple[SourceLocation, dict[str, str]]]:
        """Yield the applicable rows of the term-wide table `table_name`, then of the assignment's.

        Each row must have a value in one of `value_columns`, and may have `optional_columns`.
        """
        value_headers = [header for name, synonyms in value_columns.items() for header in (name, *synonyms)]
        expected_columns = " and ".join(filter(None, ["'student'", " or ".join(map(repr, value_columns))]))
        columns = {
            "student": ID_HEADERS,
            "reason": _REASON_HEADERS,
            "assignment": (),
            **value_columns,
            **optional_columns,
        }
        for role in (TERM_WIDE_PREFIX + table_name, table_name):
            if not (file := self._inputs.get(role)) or not file.content.strip():
                continue
            table = read_table(
                file.content,
                file.name,
                make_header_predicate(ID_HEADERS, value_headers or ID_HEADERS),
                expected_columns,
            )
            for location, row in table.iter_records(columns, STUDENT_HEADERS):
                if not row["student"]:
                    raise GraderError(f"{location}: the column 'student' is empty.")
                if self._is_row_applicable(location, row["assignment"], is_term_wide=role != table_name):
                    _validate_row(location, row, value_columns)
                    yield location, row

    def _is_row_applicable(self, location: SourceLocation, assignment: str, is_term_wide: bool) -> bool:
        if is_term_wide and not assignment:
            raise GraderError(f"{location}: add a column 'assignment', with an assignment's name or 'all'.")
        if not assignment or normalize_header(assignment) in (
            "all",
            normalize_header(self._assignment_info.name),
        ):
            return True
        if normalize_header(assignment) not in map(normalize_header, self._policy.assignments):
            known_names = [self._assignment_info.name, *self._policy.assignments]
            raise GraderError(f"{location}: {make_unknown_name_error('assignment', assignment, known_names)}")
        if not is_term_wide:
            raise GraderError(
                f"{location} is for {assignment}, but this file applies only to "
                f"{self._assignment_info.name}. Move the row to the table of {assignment}, "
                f"or to one beside {POLICY_FILE_NAME}."
            )
        return False

    def _parse_extension(self, location: SourceLocation, row: dict[str, str]) -> datetime:
        if (due := self._policy.get_due_date(self._assignment_info.name)) is None:
            raise GraderError(
                f"{location} gives an extension, "
                f"but no {POLICY_FILE_NAME} sets a due date for {self._assignment_info.name}."
            )
        if bool(row["due"]) == bool(row["days"]):
            raise GraderError(f"{location}: give either a new due date or a number of days.")
        if row["days"]:
            return due + timedelta(days=parse_bounded_number(row["days"], location, maximum=999))
        extended_due = self._policy.parse_deadline(row["due"], str(location))
        if extended_due.year - due.year not in (-1, 0, 1):
            raise GraderError(
                f"{location}: {format_datetime(extended_due)} is years away "
                f"from the deadline, {format_datetime(due)}."
            )
        return extended_due

    def _parse_submission_time(self, location: SourceLocation, text: str) -> SubmissionTime:
        if normalize_header(text) == "on time":
            return "on time"
        submitted_at, has_time = parse_datetime(text, str(location), self._policy.dates)
        if not has_time:
            raise GraderError(f"{location}: '{text}' has no time of day.")
        due = self._policy.get_due_date(self._assignment_info.name)
        if due and abs(due.date() - submitted_at.date()) > timedelta(days=200):
            raise GraderError(
                f"{location}: '{text}' is more than 200 days from the deadline, {format_datetime(due)}."
            )
        return self._policy.convert_to_local_time(submitted_at) if self._policy.time_zone else submitted_at

    def _parse_override(self, location: SourceLocation, row: dict[str, str]) -> tuple[str, float]:
        if not row["reason"]:
            raise GraderError(f"{location}: an override needs a reason, in a column 'reason'.")
        if row["points"].lstrip("'").startswith(("+", "-")):
            raise GraderError(
                f"{location}: the column 'points' must be the new score without a sign, "
                f"got '{row['points']}'."
            )
        item, max_score = self._resolve_item(row["problem"] or FINAL_SCORE_ITEM, location)
        return item, round_points(parse_bounded_number(row["points"], location, max_score))

    def _resolve_item(self, name: str, location: SourceLocation | str) -> tuple[str, float]:
        """Return the item and maximum score for `name`: a problem, a written question or the final score."""
        max_scores = self._assignment_info.get_max_scores()
        max_scores[FINAL_SCORE_ITEM] = round(sum(max_scores.values()), 2)
        items_by_name = {
            normalize_header(question.id): format_written_item(question.id)
            for question in self._assignment_info.questions
        }
        items_by_name |= {normalize_header(item): item for item in max_scores}
        if normalize_header(name) not in items_by_name:
            raise GraderError(f"{location}: {make_unknown_name_error('problem', name, max_scores)}")
        return items_by_name[normalize_header(name)], max_scores[items_by_name[normalize_header(name)]]


def _validate_row(location: SourceLocation, row: Mapping[str, str], value_columns: HeaderSynonyms) -> None:
    """Raise GraderError if all `value_columns` of `row` are empty, or if its reason negates it."""
    if value_columns and not any(row[column] for column in value_columns):
        alternative = ", write 'none'" if value_columns.keys() & {"submitted", "group"} else ""
        raise GraderError(
            f"{location}: the column {' or '.join(map(repr, value_columns))} is empty. "
            f"Enter a value{alternative} or remove the row."
        )
    if normalize_header(row["reason"]) in _NEGATIONS:
        raise GraderError(
            f"{location}: the reason is '{row['reason']}', but every row takes effect. "
            "Remove the row, or give another reason."
        )


def _reject_contradictions[Value](rows: Iterable[StaffRow[Value]]) -> None:
    """Raise GraderError if two of `rows` give one student different values."""
    first_by_student: dict[str, StaffRow[Value]] = {}
    for row in rows:
        first_row = first_by_student.setdefault(row.student.casefold(), row)
        if first_row.value != row.value:
            raise GraderError(f"{row.location} contradicts {first_row.location} about '{row.student}'.")


def _create_row[Value](location: SourceLocation, cells: dict[str, str], value: Value) -> StaffRow[Value]:
    return StaffRow(
        location,
        escape_control_characters(cells["student"]),
        value,
        escape_control_characters(cells["reason"]),
    )
