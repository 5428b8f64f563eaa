"""Packet ids and edit logs. Copies of a packet share the start of its log, so each edit merges once."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import MarkingKey, MarkingKeyColumns, decode_marking_value
from grader.gradebook.database.serialization import decode_json, encode_json


class PacketEdit(NamedTuple):
    """One change that `marker` made to a marking value in a packet."""

    id: str
    marker: str
    old_value: Any
    new_value: Any


def read_packet_id(gradebook: Gradebook) -> str:
    """Return the id of `gradebook` if it is a marking packet, or else an empty string."""
    return gradebook._connection.execute("SELECT packet_id FROM state").fetchone()[0]


def assign_packet_id(packet: Gradebook) -> str:
    """Assign a random id to `packet`, and return it."""
    packet_id = secrets.token_hex(8)
    packet._connection.execute("UPDATE state SET packet_id = ?", [packet_id])
    return packet_id


def register_packet(gradebook: Gradebook, packet_id: str) -> None:
    """Record that the packet `packet_id` may be merged into `gradebook`."""
    gradebook._connection.execute("INSERT INTO packets (id) VALUES (?)", [packet_id])


def log_edit(packet: Gradebook, marker: str, key: MarkingKey, old_value: Any, new_value: Any) -> None:
    """Append to the log of `packet` that `marker` changed `key` from `old_value` to `new_value`."""
    packet._connection.execute(
        "INSERT INTO packet_edits (id, marker, kind, question_id, subject_id, old_value, new_value) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (secrets.token_hex(12), marker, *key.to_columns(), encode_json(old_value), encode_json(new_value)),
    )


def read_edits(packet: Gradebook) -> dict[MarkingKey, list[PacketEdit]]:
    """Return the edits of `packet` by key, oldest first."""
    edits = defaultdict(list)
    rows = packet._connection.execute("""
        SELECT id, marker, kind, question_id, subject_id, old_value, new_value
        FROM packet_edits ORDER BY position
    """)
    for id, marker, kind, question_id, subject_id, old_text, new_text in rows:
        key = MarkingKey.from_columns(kind, question_id, subject_id)
        old_value, new_value = decode_marking_value(key, old_text), decode_marking_value(key, new_text)
        edits[key].append(PacketEdit(id, marker, old_value, new_value))
    return edits


def read_format_2_merge_base(gradebook: Gradebook, packet_id: str) -> dict[MarkingKey, Any] | None:
    """Return the values that the packet `packet_id` had when format 2 last merged it.

    They are empty for a packet of a later format. Return None if the packet is not from `gradebook`.
    """
    query = "SELECT format_2_merge_base FROM packets WHERE id = ?"
    if (row := gradebook._connection.execute(query, [packet_id]).fetchone()) is None:
        return None
    merge_base = {}
    for columns, text in decode_json(row[0], list[tuple[MarkingKeyColumns, str]]):
        key = MarkingKey.from_columns(*columns)
        merge_base[key] = decode_marking_value(key, text)
    return merge_base


def read_merged_edit_ids(gradebook: Gradebook) -> set[str]:
    """Return the ids of all edits that were merged into `gradebook`."""
    return {id for (id,) in gradebook._connection.execute("SELECT id FROM merged_edits")}


def add_merged_edits(gradebook: Gradebook, edits: Iterable[PacketEdit]) -> None:
    """Record that `edits` were merged into `gradebook`."""
    query = "REPLACE INTO merged_edits (id) VALUES (?)"
    gradebook._connection.executemany(query, ([edit.id] for edit in edits))
