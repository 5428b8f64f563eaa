"""Each marker's actions on the marking page, stored so that they can be undone."""

from typing import Any, NamedTuple

from msgspec import Struct, field

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import MarkingKey, MarkingKeyColumns, decode_marking_value
from grader.gradebook.database.merge_conflicts import MergeConflict
from grader.gradebook.database.serialization import decode_json, encode_json


class UndoEntry(NamedTuple):
    """One action. `question_id` and `anonymous_id` identify the answer that the page showed."""

    question_id: str
    anonymous_id: str
    old_values: dict[MarkingKey, Any]
    new_values: dict[MarkingKey, Any]
    resolved_conflicts: list[MergeConflict]


class _EncodedEntry(Struct):
    """An `UndoEntry` whose values are JSON text. Its keys are a stored format."""

    question_id: str = field(name="question")
    anonymous_id: str = field(name="script")
    edits: list[tuple[MarkingKeyColumns, str, str]]  # key, old value, new value
    conflicts: list[tuple[MarkingKeyColumns, str, str, str]] = field(
        name="settled"
    )  # key, source, marker, value


def push_undo_entry(gradebook: Gradebook, marker: str, entry: UndoEntry) -> None:
    """Store `entry` in `gradebook` as the last action of `marker`."""
    encoded_entry = _EncodedEntry(
        question_id=entry.question_id,
        anonymous_id=entry.anonymous_id,
        edits=[
            (key.to_columns(), encode_json(entry.old_values[key]), encode_json(value))
            for key, value in entry.new_values.items()
        ],
        conflicts=[
            (conflict.key.to_columns(), conflict.source_id, conflict.marker, encode_json(conflict.value))
            for conflict in entry.resolved_conflicts
        ],
    )
    query = "INSERT INTO undo_stack (marker, content) VALUES (?, ?)"
    gradebook._connection.execute(query, (marker, encode_json(encoded_entry)))


def pop_undo_entry(gradebook: Gradebook, marker: str) -> UndoEntry | None:
    """Remove and return the last action of `marker` in `gradebook`, or None if there is none."""
    row = gradebook._connection.execute(
        "DELETE FROM undo_stack WHERE id = (SELECT max(id) FROM undo_stack WHERE marker = ?) "
        "RETURNING content",
        [marker],
    ).fetchone()
    if row is None:
        return None
    encoded_entry = decode_json(row[0], _EncodedEntry)
    entry = UndoEntry(encoded_entry.question_id, encoded_entry.anonymous_id, {}, {}, [])
    for columns, old_text, new_text in encoded_entry.edits:
        key = MarkingKey.from_columns(*columns)
        entry.old_values[key] = decode_marking_value(key, old_text)
        entry.new_values[key] = decode_marking_value(key, new_text)
    for columns, source_id, packet_marker, text in encoded_entry.conflicts:
        key = MarkingKey.from_columns(*columns)
        entry.resolved_conflicts.append(
            MergeConflict(key, source_id, packet_marker, decode_marking_value(key, text))
        )
    return entry
