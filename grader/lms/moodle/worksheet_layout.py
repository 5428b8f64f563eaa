"""The columns of Moodle's grading worksheet. Headers are translated, so order and content identify them.

The order is that of `mod/assign/gradingtable.php`, with optional columns in brackets:

    identifier, [name, identity fields], status, [three dates], [group], [markers], grade,
    [maximum or scale], [workflow state], grade can be changed, [time of submission, online texts],
    time of grading, [comments], [outcomes]
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.roster.names import find_common_prefix
from grader.gradebook.roster.tables import CsvTable, TableRow
from grader.lms.moodle.dates import has_date_format
from grader.lms.moodle.phrases import get_known_state, get_status_phrase

_PARTICIPANT = re.compile(r"\s*[^\W\d][^\d@]{1,40}?(\d{1,20})\s*")
_NUMBER = re.compile(r"(\d{1,15})(?:[^\w\s](\d{1,15}))?")  # with any decimal separator, and no grouping
_BRACKETED = re.compile(r"[(（].+[)）]\s*$")
_STATUS_WITH_TERMINATOR = re.compile(r".+ -")  # since Moodle 4.5
_STATUS_WITH_TIME = re.compile(r" - .*\d")
# These match the letters of `_classify_column`, from the grade to the first time.
_POINTS_OR_SCALE = re.compile(r"(?=.(?:(?P<maximum>N)|S)(?P<workflow>[WXE])??(?P<editable>W)?(?P<time>T))")
_NO_GRADE = re.compile(r"(?=E(?P<workflow>W)?(?P<editable>W)(?P<time>T))")
_MAX_STATE_COUNT = 6
_DOWNLOAD_AGAIN_MESSAGE = "Download the grading worksheet again, and give it unedited."


class WorksheetLayout(NamedTuple):
    """Column indices. `maximum` is None unless the assignment is graded in points."""

    name: int | None
    ids: list[int]
    status: int
    due_date: int | None
    group: int | None
    numbered_markers: list[int]
    grade: int
    maximum: int | None
    editable: int | None
    submission_time: int | None
    grading_time: int


def is_worksheet_header(headers: list[str], first_row: list[str]) -> bool:
    """Return whether `headers`, above `first_row`, start a worksheet.

    This includes a damaged one, so that `find_layout` reports it and it is not read as a plain roster.
    """
    if len(headers) < 4 or not first_row or _PARTICIPANT.fullmatch(headers[0]):
        return False
    if not _PARTICIPANT.fullmatch(first_row[0]):
        return False
    column_types = "".join(_classify_column([cell]) for cell in first_row)
    has_times = column_types.count("T") > 1
    return (
        any(_STATUS_WITH_TERMINATOR.fullmatch(" ".join(cell.split())) for cell in first_row[1:])
        or (has_times and _POINTS_OR_SCALE.search(column_types, 2) is not None)
        or (has_times and sum(bool(_BRACKETED.search(header)) for header in headers) > 1)
    )


def get_participant_number(table: CsvTable, row: TableRow) -> str:
    """Return the number in the identifier of `row` in `table`, or raise GraderError."""
    if not (match := _PARTICIPANT.fullmatch(row.cells[0])):
        raise GraderError(f"{table.locate_row(row)} does not start with a participant's number.")
    return str(int(match[1]))


def parse_number(text: str) -> float | None:
    """Parse `text`, or return None. Moodle writes up to five decimals, and no thousands separator."""
    match = _NUMBER.fullmatch(text)
    return float(f"{int(match[1])}.{match[2] or 0}") if match else None


def find_layout(table: CsvTable) -> WorksheetLayout:
    """Return the layout of `table`. Raise GraderError if a required column cannot be identified."""
    column_types = "".join(map(_classify_column, zip(*(row.cells for row in table.rows), strict=True)))
    matches = list(_POINTS_OR_SCALE.finditer(column_types, 2)) or list(_NO_GRADE.finditer(column_types, 2))
    if not matches:
        raise GraderError(
            f"{table.name} looks like a Moodle worksheet, but lacks the columns for the grade, one maximum "
            f"grade for all rows, and the times of modification, in that order. {_DOWNLOAD_AGAIN_MESSAGE}"
        )
    match = matches[-1]
    grade, first_time = match.start(), match.start("time")
    # An online text or a comment may look like a time, but its header does not resemble the first time's.
    grading_time = max(
        (index for index in range(first_time + 1, len(column_types)) if column_types[index] == "T"),
        key=lambda index: len(find_common_prefix([table.headers[first_time], table.headers[index]])),
        default=first_time,
    )
    status = _find_status_column(table, column_types[:grade])
    # Without a submission type there is one time, and the status has at most a workflow state or extension.
    first_phrase = get_status_phrase(table.rows[0].get_cell(status))
    has_state_name = (
        not match["workflow"] and any(map(str.isalpha, first_phrase)) and not has_date_format(first_phrase)
    )
    if grading_time == first_time and (has_state_name or get_known_state(first_phrase)):
        raise GraderError(
            f"{table.name} lacks the time of submission or the time of grading. {_DOWNLOAD_AGAIN_MESSAGE}"
        )
    markers = _find_numbered_markers(table.headers, range(status + 1, grade))
    remaining_indices = list(range(status + 1, grade - len(markers)))
    due_date = None
    if re.match("[ET]{3}", column_types[status + 1 : grade - len(markers)]):
        due_date, remaining_indices = remaining_indices[1], remaining_indices[3:]
    may_have_marker = bool(match["workflow"]) and not markers
    if len(remaining_indices) > 1 + may_have_marker or any(
        column_types[index] == "T" for index in remaining_indices
    ):
        raise GraderError(
            f"{table.name}: the columns from '{table.headers[remaining_indices[0]]}' to "
            f"'{table.headers[remaining_indices[-1]]}' are not Moodle's three dates, group and markers. "
            f"{_DOWNLOAD_AGAIN_MESSAGE}"
        )
    if (
        may_have_marker
        and len(remaining_indices) == 1
        and not _is_group_column(table, remaining_indices[0], first_time)
    ):
        remaining_indices = []
    return WorksheetLayout(
        name=1 if status > 1 else None,
        ids=_find_id_columns(table, range(2, status)),
        status=status,
        due_date=due_date,
        group=next(iter(remaining_indices), None),
        numbered_markers=markers,
        grade=grade,
        maximum=grade + 1 if match.groupdict().get("maximum") else None,
        editable=match.start("editable") if match["editable"] else None,
        submission_time=first_time if grading_time != first_time else None,
        grading_time=grading_time,
    )


def _classify_column(cells: Collection[str]) -> str:
    """Return E (empty), T (times), N (one number), S (one scale), W (a few words) or X (anything else)."""
    counts = Counter(map(str.strip, cells))
    empty_count = counts.pop("", 0)
    if not counts:
        return "E"
    time_count = sum(count for text, count in counts.items() if text == "-" or has_date_format(text))
    if 2 * time_count >= counts.total():
        return "T"
    if empty_count:
        return "X"
    numbers = set(map(parse_number, counts))
    if len(numbers) == 1 and None not in numbers:
        return "N"
    if len(counts) == 1 and "\n" in next(iter(counts)):
        return "S"
    is_words = len(counts) <= _MAX_STATE_COUNT and not any(re.search(r"[\d@]", text) for text in counts)
    return "W" if is_words else "X"


def _find_status_column(table: CsvTable, column_types: str) -> int:
    """Return the index of the status. `column_types` classifies the columns before the grade."""
    columns = {index: {row.get_cell(index) for row in table.rows} for index in range(1, len(column_types))}
    for index, cells in columns.items():
        if all(cell.endswith(" -") for cell in cells):
            return index
    last_email_index = max(
        (index for index, cells in columns.items() if any("@" in cell for cell in cells)), default=0
    )
    evidence = {
        index: (
            any(map(get_known_state, cells)),
            any(map(_STATUS_WITH_TIME.search, cells)),
            column_types[index + 1 : index + 4].strip("ET") == "" and len(column_types) > index + 3,
        )
        for index, cells in columns.items()
        if index > last_email_index
        and column_types[index] in "WX"
        and "" not in cells
        and len(set(map(get_status_phrase, cells))) <= _MAX_STATE_COUNT
    }
    best_indices = [index for index in evidence if evidence[index] == max(evidence.values())]
    if len(best_indices) != 1:
        raise GraderError(
            f"{table.name}: the column with the submission status cannot be identified. "
            "Switch Moodle to English, download the grading worksheet again, and give it unedited."
        )
    return best_indices[0]


def _find_numbered_markers(headers: list[str], indices: range) -> list[int]:
    """Return the columns at the end of `indices` whose headers count from 1, like "Marker 1"."""
    numbers = [[int(digits) for digits in re.findall(r"\d{1,3}", headers[index])] for index in indices]
    start = numbers.index([1]) if [1] in numbers else len(numbers)
    return list(indices[start:])


def _is_group_column(table: CsvTable, index: int, time_index: int) -> bool:
    """Return whether column `index` has groups, not markers: each row has one, with one time per group."""
    times = {
        (row.get_cell(index), row.get_cell(time_index))
        for row in table.rows
        if row.get_cell(time_index) != "-"
    }
    return all(row.get_cell(index) for row in table.rows) and len(times) == len(dict(times))


def _find_id_columns(table: CsvTable, indices: range) -> list[int]:
    """Return the identity fields that distinguish students, unlike a department, with emails first."""
    id_columns = {}
    for index in indices:
        values = [row.get_cell(index) for row in table.rows if row.get_cell(index)]
        is_unique = len(set(values)) == len(values) and not any(" " in value for value in values)
        if is_unique and 2 * len(values) >= len(table.rows):
            id_columns[index] = all("@" in value for value in values)
    return sorted(id_columns, key=lambda index: not id_columns[index])
