"""Unresolved merge conflicts between a packet's edits and the gradebook."""

from typing import Any, NamedTuple

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import MarkingKey, decode_marking_value
from grader.gradebook.database.serialization import encode_json


class MergeConflict(NamedTuple):
    """A packet's `value` for a `key` whose value has also changed in the gradebook."""

    key: MarkingKey
    source_id: str  # of the edit
    marker: str
    value: Any


def read_merge_conflicts(gradebook: Gradebook) -> list[MergeConflict]:
    """Return the unresolved conflicts of `gradebook`."""
    conflicts = []
    query = "SELECT kind, question_id, subject_id, source_id, marker, content FROM merge_conflicts"
    for kind, question_id, subject_id, source_id, marker, content in gradebook._connection.execute(query):
        key = MarkingKey.from_columns(kind, question_id, subject_id)
        conflicts.append(MergeConflict(key, source_id, marker, decode_marking_value(key, content)))
    return conflicts


def add_merge_conflict(gradebook: Gradebook, conflict: MergeConflict) -> None:
    """Store `conflict` in `gradebook` as unresolved."""
    gradebook._connection.execute(
        "REPLACE INTO merge_conflicts (kind, question_id, subject_id, source_id, marker, content) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (*conflict.key.to_columns(), conflict.source_id, conflict.marker, encode_json(conflict.value)),
    )


def delete_merge_conflict(gradebook: Gradebook, key: MarkingKey, source_id: str) -> None:
    """Delete from `gradebook` the conflict that the edit `source_id` caused for `key`, if there is one."""
    gradebook._connection.execute(
        "DELETE FROM merge_conflicts WHERE (kind, question_id, subject_id, source_id) = (?, ?, ?, ?)",
        (*key.to_columns(), source_id),
    )
