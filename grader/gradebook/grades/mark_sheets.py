"""CSV mark sheets for written questions, with a column for each question or a row for each mark."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from msgspec import structs

from grader.errors import GraderError, make_unknown_name_error
from grader.gradebook.database.assignment import format_written_item
from grader.gradebook.database.staff_file_copies import InputFile
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.staff_tables import POINTS_HEADERS
from grader.gradebook.roster.rosters import ID_HEADERS, STUDENT_HEADERS
from grader.gradebook.roster.tables import (
    CsvTable,
    make_header_predicate,
    normalize_header,
    parse_bounded_number,
    read_table,
)
from grader.grading.points import round_points
from grader.models.diagnostics import SourceLocation
from grader.models.marks import Mark
from grader.models.questions import WrittenQuestion
from grader.models.submission import Submission
from grader.text import escape_control_characters, format_points

_QUESTION_HEADERS = ("question", "problem")
_COMMENT_HEADERS = ("comment", "comments", "feedback")
_VERSION_HEADER = "work"  # identifies the attempt and the marks from which the row was written
_IGNORABLE_HEADERS = STUDENT_HEADERS | {_VERSION_HEADER, "marker", "note", "notes"}


class _MarkEntry(NamedTuple):
    """The text of a row's cells for one question."""

    question_id: str
    points: str
    comment: str


class _RowContext(NamedTuple):
    """The data that the entries of one row share."""

    location: SourceLocation
    marker: str
    version: str
    attempt_digest: str  # of the attempt that counts now


def create_mark_sheet(grades: AssignmentGrades) -> list[list[str]]:
    """Return the header and a row for each submission in `grades`.

    A mark that needs review is omitted from its cell, and described in the column `note`.
    """
    questions = grades.assignment_info.questions
    headers = (text for question in questions for text in (question.id, f"{question.id} comment"))
    rows = [["student", *headers, "note", _VERSION_HEADER]]
    for grade, *_ in grades.by_submission.values():
        if not grade.attempt:
            continue
        marks, digest = _flatten_marks(grades, grade), grade.attempt.upload_digest
        stale_marks = {id: mark for id, mark in marks.items() if mark.needs_review(digest)}
        cells, version_tokens = [], [f"w{digest}"]
        for question in questions:
            mark = marks.get(question.id)
            if mark and question.id not in stale_marks:
                cells += [format_points(mark.points), mark.comment]
            else:
                cells += ["", ""]
            version_tokens += [_hash_mark(question.id, mark), _format_max_points(question)]
        rows.append([grade.id, *cells, _describe_stale_marks(stale_marks, digest), "_".join(version_tokens)])
    return rows


def _describe_stale_marks(marks: dict[str, Mark], attempt_digest: str) -> str:
    if not marks:
        return ""
    descriptions = []
    for question_id, mark in marks.items():
        suffix = "" if mark.previous_max_points is None else f" of {format_points(mark.previous_max_points)}"
        descriptions.append(f"{question_id} had {format_points(mark.points)}{suffix}")
    has_answer_changed = any(mark.upload_digest != attempt_digest for mark in marks.values())
    return f"The {'work has' if has_answer_changed else 'points have'} changed: {', '.join(descriptions)}."


def _format_max_points(question: WrittenQuestion) -> str:
    return f"{_hash_mark(question.id, None)}x{round(question.points * 100)}"


def _parse_max_points(question: WrittenQuestion, version_tokens: list[str]) -> float | None:
    """Return the points of `question` when the sheet was written, or None if `version_tokens` lack them."""
    pattern = rf"{_hash_mark(question.id, None)}x(\d{{1,12}})"
    matches = (re.fullmatch(pattern, token) for token in version_tokens)
    return next((int(match[1]) / 100 for match in matches if match), None)


def parse_mark_sheet(
    sheet: InputFile, grades: AssignmentGrades, marker: str
) -> dict[tuple[Submission, str], Mark]:
    """Return the marks in `sheet` that differ from those in `grades`, by submission and question id.

    An empty cell changes nothing. `marker` applies to the rows that name no marker.
    """
    questions = {question.id: question for question in grades.assignment_info.questions}
    if not questions:
        raise GraderError(f"{grades.assignment_info.name} has no written questions.")
    is_header = make_header_predicate(
        ID_HEADERS, [*_QUESTION_HEADERS, *questions, *map(format_written_item, questions)]
    )
    table = read_table(sheet.content, sheet.name, is_header, "'student' and a question's id")
    student_column = table.find_column("student", *ID_HEADERS)
    version_column = table.find_column(_VERSION_HEADER)
    marker_column = table.find_column("marker")
    new_marks: dict[tuple[Submission, str], Mark] = {}
    old_marks: dict[Submission, dict[str, Mark]] = {}
    for row, entries in zip(table.rows, _iter_row_entries(table, list(questions)), strict=True):
        location, student = table.locate_row(row), row.get_cell(student_column)
        nonempty_entries = [entry for entry in entries if entry.points or entry.comment]
        if not nonempty_entries or student in grades.roster_match.ignored_ids:
            continue
        if not student:
            raise GraderError(f"{location}: the column 'student' is empty.")
        grade = grades.find_grade(student, location)
        if not (grade.submission and grade.attempt):
            raise GraderError(f"{location}: {grade.id} has no submission. To give points, use overrides.csv.")
        context = _RowContext(
            location,
            escape_control_characters(row.get_cell(marker_column)) or marker,
            row.get_cell(version_column).lower(),
            grade.attempt.upload_digest,
        )
        marks = old_marks.setdefault(grade.submission, _flatten_marks(grades, grade))
        for entry in nonempty_entries:
            question_id = entry.question_id
            mark = _parse_mark(entry, questions[question_id], marks.get(question_id), context)
            if mark and new_marks.setdefault((grade.submission, question_id), mark).points != mark.points:
                raise GraderError(
                    f"{location}: {grade.id}'s submission already has another mark for {question_id}."
                )
    changed_marks = {}
    for (submission, question_id), mark in new_marks.items():
        old_mark, stored_mark = old_marks[submission].get(question_id), submission.marks.get(question_id)
        if mark is not old_mark:
            changed_marks[submission, question_id] = _merge_stored_mark(mark, old_mark, stored_mark)
    return changed_marks


def _flatten_marks(grades: AssignmentGrades, grade: StudentGrade) -> dict[str, Mark]:
    """Return the marks of `grade` as a sheet represents them: with total points, and no rubric items."""
    marks = grade.marks
    return {
        question.id: structs.replace(marks[question.id], points=score, rubric_item_ids=[])
        for question in grades.assignment_info.questions
        if (score := grades.assignment_info.compute_mark_score(question, marks.get(question.id))) is not None
    }


def _merge_stored_mark(new_mark: Mark, old_mark: Mark | None, stored_mark: Mark | None) -> Mark:
    """Return `new_mark` with the rubric items of `stored_mark`, if its total equals that of `old_mark`.

    Otherwise only the stored comment is preserved, if `new_mark` has none.
    """
    if stored_mark and old_mark and old_mark.points == new_mark.points:
        return structs.replace(
            new_mark, points=stored_mark.points, rubric_item_ids=stored_mark.rubric_item_ids
        )
    return structs.replace(new_mark, comment=new_mark.comment or (stored_mark.comment if stored_mark else ""))


def _hash_mark(question_id: str, mark: Mark | None) -> str:
    """Return the version token for the points and the comment of `mark`, for `question_id`."""
    values = (format_points(mark.points), mark.comment.split()) if mark else ()
    return f"{crc32(repr((question_id, *values)).encode()):08x}"


def _parse_mark(
    entry: _MarkEntry, question: WrittenQuestion, old_mark: Mark | None, context: _RowContext
) -> Mark | None:
    """Return the mark in `entry`, or `old_mark` itself if they agree.

    If `old_mark` has changed since the sheet was written, return None for an unedited `entry`, and raise
    GraderError for an edited one.
    """
    marked_digest, *version_tokens = context.version.removeprefix("w").split("_")
    sheet_comment = escape_control_characters(entry.comment)
    comment = sheet_comment or (old_mark.comment if old_mark else "")
    sheet_max_points = _parse_max_points(question, version_tokens)
    if entry.points:
        score = round_points(parse_bounded_number(entry.points, context.location, question.points))
        new_mark = Mark(score, comment, context.marker, marked_digest or context.attempt_digest)
        new_mark.previous_max_points = None if sheet_max_points == question.points else sheet_max_points
    elif old_mark:
        new_mark = structs.replace(old_mark, comment=comment, marker=context.marker)
    else:
        raise GraderError(f"{context.location}: {question.id} has a comment but no points.")
    old_hash = _hash_mark(question.id, old_mark)
    if old_mark and old_hash == _hash_mark(question.id, new_mark):
        # Only a sheet that was written after the change counts as a review.
        has_current_points = sheet_max_points == question.points or old_mark.previous_max_points is None
        is_current = marked_digest == context.attempt_digest and has_current_points
        if entry.points and is_current and old_mark.needs_review(context.attempt_digest):
            return new_mark
        return old_mark
    if version_tokens and old_hash not in version_tokens:
        if _hash_mark(question.id, structs.replace(new_mark, comment=sheet_comment)) in version_tokens:
            return None
        change = (
            f"{old_mark.marker} gave {format_points(old_mark.points)} for" if old_mark else "someone cleared"
        )
        raise GraderError(
            f"{context.location}: since this sheet was written, {change} {question.id}. "
            f"Empty that cell to keep it, or the row's '{_VERSION_HEADER}' cell to replace it."
        )
    return new_mark


def _iter_row_entries(table: CsvTable, question_ids: list[str]) -> Iterator[list[_MarkEntry]]:
    """Yield the entries of each row of `table`, in either layout."""
    question_column = table.find_column(*_QUESTION_HEADERS)
    if question_column is None:
        return _iter_wide_format_entries(table, question_ids)
    return _iter_long_format_entries(table, question_ids, question_column)


def _iter_long_format_entries(
    table: CsvTable, question_ids: list[str], question_column: int
) -> Iterator[list[_MarkEntry]]:
    """Yield one entry for each row of `table`, whose `question_column` names one of `question_ids`."""
    points_column = table.find_column("points", *POINTS_HEADERS)
    comment_column = table.find_column(*_COMMENT_HEADERS)
    if points_column is None:
        raise GraderError(f"{table.name} has a column 'question', but no column 'points'.")
    used_columns = [question_column, points_column, comment_column]
    table.reject_unknown_columns(
        used_columns, ["student", "question", "points", "comment"], _IGNORABLE_HEADERS
    )
    ids_by_name = {
        normalize_header(name): id for id in question_ids for name in (id, format_written_item(id))
    }
    for row in table.rows:
        name = row.get_cell(question_column)
        if (question_id := ids_by_name.get(normalize_header(name))) is None:
            error = make_unknown_name_error("written question", name, question_ids)
            raise GraderError(f"{table.locate_row(row)}: {error}")
        yield [_MarkEntry(question_id, row.get_cell(points_column), _read_comment(row.cells, comment_column))]


def _iter_wide_format_entries(table: CsvTable, question_ids: list[str]) -> Iterator[list[_MarkEntry]]:
    """Yield, for each row of `table`, an entry for each of `question_ids`."""
    columns = {
        id: (table.find_column(format_written_item(id), id), table.find_column(f"{id} comment"))
        for id in question_ids
    }
    used_columns = {column for pair in columns.values() for column in pair}
    table.reject_unknown_columns(
        used_columns, ["student", *question_ids, "ID comment", "note"], _IGNORABLE_HEADERS
    )
    for row in table.rows:
        yield [
            _MarkEntry(id, row.get_cell(points_column), _read_comment(row.cells, comment_column))
            for id, (points_column, comment_column) in columns.items()
        ]


def _read_comment(cells: list[str], column: int | None) -> str:
    """Return the comment in `column` of `cells`, without the apostrophe that escapes a formula."""
    text = "" if column is None else cells[column].strip()
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text
