"""Stored marking values: marks, rubric items and page assignments, each identified by a `MarkingKey`."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.serialization import decode_json, encode_json, get_timestamp
from grader.models.marks import DocumentPage, Mark, RubricItem
from grader.models.questions import WrittenQuestion

MarkingKind = Literal["item", "pages", "mark"]
MarkTable = Literal["marks", "archived_marks"]
MarkingKeyColumns = tuple[MarkingKind, str, str]  # kind, question_id, subject_id; in JSON columns too
_VALUE_TYPES: dict[MarkingKind, Any] = {"item": RubricItem, "pages": list[DocumentPage], "mark": Mark}
_MARK_COLUMNS = """
    submission_id, question_id, points, comment, marker, upload_digest, rubric_item_ids, has_score,
    previous_max_points, marked_at
"""
_ARCHIVE_MARKS_QUERY = f"REPLACE INTO archived_marks ({_MARK_COLUMNS}) SELECT {_MARK_COLUMNS} FROM marks"


class MarkingKey(NamedTuple):
    """The key of a marking value. `subject_id` is the id of a rubric item, or else of a submission."""

    kind: MarkingKind
    question_id: str
    subject_id: str

    @classmethod
    def from_columns(cls, kind: MarkingKind, question_id: str, subject_id: str) -> MarkingKey:
        """Return the key that is stored as `kind`, `question_id` and `subject_id`."""
        return cls(kind=kind, question_id=question_id, subject_id=subject_id)

    def to_columns(self) -> MarkingKeyColumns:
        """Return the values of the columns `kind`, `question_id` and `subject_id`."""
        return self.kind, self.question_id, self.subject_id


def decode_marking_value(key: MarkingKey, text: str) -> Any:
    """Decode the JSON `text` as the value of `key`, which may be None."""
    return decode_json(text, _VALUE_TYPES[key.kind] | None)


def read_marks(gradebook: Gradebook, table: MarkTable) -> Iterator[tuple[MarkingKey, Mark]]:
    """Yield the marks of `table` in `gradebook`, oldest first."""
    rows = gradebook._connection.execute(f"""
        SELECT question_id, submission_id, points, comment, marker, upload_digest, rubric_item_ids, has_score,
            previous_max_points
        FROM {table} ORDER BY rowid
    """)
    for question_id, submission_id, points, comment, marker, digest, item_ids, has_score, max_points in rows:
        mark = Mark(
            points=points,
            comment=comment,
            marker=marker,
            upload_digest=digest,
            rubric_item_ids=decode_json(item_ids, list[str]),
            has_score=bool(has_score),
            previous_max_points=max_points,
        )
        yield MarkingKey.from_columns("mark", question_id, submission_id), mark


def read_marking_values(gradebook: Gradebook, *kinds: MarkingKind) -> dict[MarkingKey, Any]:
    """Return all current marking values of `kinds` in `gradebook`."""
    values: dict[MarkingKey, Any] = dict(read_marks(gradebook, "marks")) if "mark" in kinds else {}
    query = "SELECT question_id, subject_id, content FROM marking_values WHERE kind = ?"
    for kind in kinds:
        for question_id, subject_id, content in gradebook._connection.execute(query, [kind]):
            key = MarkingKey.from_columns(kind, question_id, subject_id)
            values[key] = decode_marking_value(key, content)
    return values


def write_marking_value(gradebook: Gradebook, key: MarkingKey, value: Any) -> None:
    """Store `value` under `key` in `gradebook`. An empty `value` deletes the stored one."""
    if key.kind == "mark" and value is None:
        _delete_marks(gradebook, "marks", key)
    elif key.kind == "mark":
        _insert_mark(gradebook, "marks", key, value)
    elif value:
        gradebook._connection.execute(
            "REPLACE INTO marking_values (kind, question_id, subject_id, content) VALUES (?, ?, ?, ?)",
            (*key.to_columns(), encode_json(value)),
        )
    else:
        gradebook._connection.execute(
            "DELETE FROM marking_values WHERE (kind, question_id, subject_id) = (?, ?, ?)", key.to_columns()
        )


def import_mark(gradebook: Gradebook, key: MarkingKey, mark: Mark) -> None:
    """Store the imported `mark` under `key` in `gradebook`. Archive a mark for another attempt."""
    gradebook._connection.execute(
        f"{_ARCHIVE_MARKS_QUERY} WHERE question_id = ? AND submission_id = ? AND upload_digest != ?",
        (key.question_id, key.subject_id, mark.upload_digest),
    )
    write_marking_value(gradebook, key, mark)


def write_archived_marks(gradebook: Gradebook, key: MarkingKey, marks: list[Mark]) -> None:
    """Replace the archived marks of `key` in `gradebook` with `marks`."""
    _delete_marks(gradebook, "archived_marks", key)
    for mark in marks:
        _insert_mark(gradebook, "archived_marks", key, mark)


def _delete_marks(gradebook: Gradebook, table: MarkTable, key: MarkingKey) -> None:
    query = f"DELETE FROM {table} WHERE question_id = ? AND submission_id = ?"
    gradebook._connection.execute(query, (key.question_id, key.subject_id))


def _insert_mark(gradebook: Gradebook, table: MarkTable, key: MarkingKey, mark: Mark) -> None:
    gradebook._connection.execute(
        f"REPLACE INTO {table} ({_MARK_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            key.subject_id,
            key.question_id,
            mark.points,
            mark.comment,
            mark.marker,
            mark.upload_digest,
            encode_json(mark.rubric_item_ids),
            mark.has_score,
            mark.previous_max_points,
            get_timestamp(),
        ),
    )


def move_marks(gradebook: Gradebook, old_id: str, new_id: str) -> None:
    """Move marks, page assignments and merge conflicts in `gradebook` from `old_id` to `new_id`.

    If both have a mark for one question, that of `new_id` stays, and the other is archived.
    """
    connection, ids = gradebook._connection, (new_id, old_id)
    for table in ("marking_values", "merge_conflicts"):
        query = f"UPDATE OR IGNORE {table} SET subject_id = ? WHERE subject_id = ? AND kind != 'item'"
        connection.execute(query, ids)
    connection.execute("UPDATE OR IGNORE marks SET submission_id = ? WHERE submission_id = ?", ids)
    connection.execute(f"{_ARCHIVE_MARKS_QUERY} WHERE submission_id = ?", [old_id])
    connection.execute("DELETE FROM marks WHERE submission_id = ?", [old_id])
    connection.execute("UPDATE OR IGNORE archived_marks SET submission_id = ? WHERE submission_id = ?", ids)


def record_point_changes(
    gradebook: Gradebook, old_questions: list[WrittenQuestion], new_questions: list[WrittenQuestion]
) -> None:
    """Set `previous_max_points` in the marks of questions whose points change or that are removed.

    `old_questions` are compared with `new_questions`. The field is cleared if the original points are
    restored.
    """
    old_points = {question.id: question.points for question in old_questions}
    new_points = {question.id: question.points for question in new_questions}
    for question_id in old_points | new_points:
        if old_points.get(question_id) != new_points.get(question_id):
            for table in ("marks", "archived_marks"):
                gradebook._connection.execute(
                    f"UPDATE {table} SET previous_max_points = nullif(coalesce(previous_max_points, ?), ?) "
                    "WHERE question_id = ?",
                    (old_points.get(question_id), new_points.get(question_id), question_id),
                )
