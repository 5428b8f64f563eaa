"""Each participant's status in Moodle's grading worksheet, in any language."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime

from grader.gradebook.roster.platforms import StudentStatus, SubmissionState
from grader.gradebook.roster.tables import CsvTable, TableRow
from grader.lms.moodle.dates import has_date_format, infer_date_order, parse_date
from grader.lms.moodle.phrases import get_known_state, get_status_phrase
from grader.lms.moodle.worksheet_layout import WorksheetLayout, find_layout, get_participant_number
from grader.models.settings import DateOrder

_DRAFT_PATTERN = re.compile(r"[(（].+[)）]")  # "Draft (not submitted)"
_YEAR = re.compile(r"\d{4}")
_MAX_OVERRIDE_RATIO = 3


def read_statuses(
    table: CsvTable,
    participants_with_files: Collection[str],
    date_order: DateOrder | None,
    policy_due: datetime | None = None,
) -> dict[str, StudentStatus]:
    """Return the statuses in `table` by participant number. Raise GraderError for an unclear column or date.

    `participants_with_files` are those with files in the latest zip, including all members of a group.
    `policy_due` is the policy's deadline, naive in the downloader's zone. If the due date column has it,
    it is the ordinary due date, however many participants have an override. `date_order` applies unless
    the worksheet's own dates imply one.
    """
    layout = find_layout(table)
    date_columns = (layout.status, layout.due_date, layout.submission_time, layout.grading_time)
    date_order = (
        infer_date_order({row.get_cell(index) for row in table.rows for index in date_columns}) or date_order
    )
    parsed_dates: dict[str, datetime | None] = {"": None, "-": None}

    def read_date(row: TableRow, text: str) -> datetime | None:
        if text not in parsed_dates:
            parsed_dates[text] = parse_date(text, str(table.locate_row(row)), date_order)
        return parsed_dates[text]

    rows = {get_participant_number(table, row): row for row in table.rows}
    states = _classify_phrases(layout, rows, set(participants_with_files))
    due_dates = {number: read_date(row, row.get_cell(layout.due_date)) for number, row in rows.items()}
    ordinary_due = _find_ordinary_due_date(due_dates.values(), policy_due)
    statuses = {}
    for number, row in rows.items():
        modified_at = read_date(row, row.get_cell(layout.submission_time))
        state = states[get_status_phrase(row.get_cell(layout.status))] if modified_at else "no submission"
        extension = read_date(row, _get_extension_text(row.get_cell(layout.status)))
        override = due_dates[number] if due_dates[number] != ordinary_due else None
        statuses[number] = StudentStatus(
            state,
            None if state == "no submission" else modified_at,
            [deadline for deadline in (extension, override) if deadline],
        )
    return statuses


def _get_extension_text(status: str) -> str:
    """Return the extension: the last part of `status`, and the only one with a date."""
    parts = f"{status} ".split(" - ")
    start_indices = (index for index, part in enumerate(parts) if _YEAR.search(part) or has_date_format(part))
    return " ".join(parts[next(start_indices, len(parts)) :]).strip(" -")


def _find_ordinary_due_date(
    due_dates: Iterable[datetime | None], policy_due: datetime | None
) -> datetime | None:
    """Return `policy_due` if it occurs, or else the earliest frequent date: overrides mostly postpone."""
    counts = Counter(due_dates)
    if policy_due and policy_due in counts:
        return policy_due
    highest_count = max(counts.values())
    frequent_dates = (due for due, count in counts.items() if count * _MAX_OVERRIDE_RATIO >= highest_count)
    return min(frequent_dates, key=lambda due: due or datetime.min)


def _classify_phrases(
    layout: WorksheetLayout, rows: dict[str, TableRow], participants_with_files: set[str]
) -> dict[str, SubmissionState]:
    """Return the state of each status phrase, inferred from the times and files of its rows."""
    states: dict[str, SubmissionState] = {}
    submission_counts: Counter[str] = Counter()
    for number, row in rows.items():
        phrase = get_status_phrase(row.get_cell(layout.status))
        submission_counts[phrase] += number in participants_with_files
        if known_state := get_known_state(phrase):
            states[phrase] = known_state
        elif row.get_cell(layout.submission_time) in ("", "-"):
            states[phrase] = "no submission"
    unclassified_phrases = [phrase for phrase in submission_counts if phrase not in states]
    bracketed_phrases = list(filter(_DRAFT_PATTERN.search, unclassified_phrases))
    if len(bracketed_phrases) == 1 and "draft" not in states.values():
        states[bracketed_phrases[0]] = "draft"
        unclassified_phrases.remove(bracketed_phrases[0])
    highest_count = max((submission_counts[phrase] for phrase in unclassified_phrases), default=0)
    if highest_count and "submitted" not in states.values():
        states |= {
            phrase: "submitted"
            for phrase in unclassified_phrases
            if submission_counts[phrase] == highest_count
        }
    identified_states = set(states.values())
    for phrase in submission_counts.keys() - states.keys():
        if submission_counts[phrase]:
            # If drafts have another phrase, these files may predate a reopening.
            states[phrase] = "unknown" if "draft" in identified_states else "draft"
        else:
            states[phrase] = "reopened" if "submitted" in identified_states else "unknown"
    return states
