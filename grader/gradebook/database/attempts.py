"""Queries on the table `attempts`. Attempts are never deleted."""

import sqlite3
from collections.abc import Iterator

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.serialization import decode_json, encode_json
from grader.models.sandbox import SandboxStatus
from grader.models.submission import Attempt, SubmissionTimeOverride


def read_attempts(gradebook: Gradebook) -> Iterator[Attempt]:
    """Yield every attempt of `gradebook` without its scores, ordered by the last download that lists it."""
    downloads = gradebook._connection.execute("""
        SELECT id, platform, is_partial,
            roster_content = (SELECT content FROM staff_files WHERE role = 'roster')
        FROM downloads WHERE NOT is_withdrawn ORDER BY id
    """).fetchall()
    has_current_roster = {id: bool(is_current) for id, _, _, is_current in downloads}
    latest_download_ids = {platform: id for id, platform, is_partial, _ in downloads if not is_partial}
    cursor = gradebook._connection.execute("""
        SELECT id, submission_id, sort_key, upload_digest, content_digest, manifest IS NOT NULL AS has_files,
            is_replacement, is_withdrawn, is_out_of_order, time_override, notes, flags, partners,
            sandbox_status, download_id, submitted_at, is_late, names, modified_at,
            (SELECT platform FROM submissions WHERE submissions.id = submission_id) AS platform
        FROM attempts JOIN download_entries ON attempt_id = id AND download_id = (
            SELECT download_id FROM download_entries JOIN downloads ON downloads.id = download_id
            WHERE attempt_id = attempts.id ORDER BY downloads.is_withdrawn, download_id DESC
        )
        ORDER BY download_id, sort_key, id
    """)
    cursor.row_factory = sqlite3.Row
    for row in cursor:
        download_id = row["download_id"]
        yield Attempt(
            id=row["id"],
            submission_id=row["submission_id"],
            sort_key=row["sort_key"],
            submitted_at=row["submitted_at"],
            is_late=None if row["is_late"] is None else bool(row["is_late"]),
            entry_names=decode_json(row["names"], list[str]),
            modified_at=row["modified_at"],
            upload_digest=row["upload_digest"],
            content_digest=row["content_digest"],
            has_files=bool(row["has_files"]),
            is_replacement=bool(row["is_replacement"]),
            is_withdrawn=bool(row["is_withdrawn"]),
            is_out_of_order=bool(row["is_out_of_order"]),
            time_override=decode_json(row["time_override"], SubmissionTimeOverride | None),
            notes=decode_json(row["notes"], list[str]),
            flags=decode_json(row["flags"], list[str]),
            partners=decode_json(row["partners"], list[str]),
            sandbox_status=decode_json(row["sandbox_status"], SandboxStatus | None),
            download_id=download_id,
            is_download_withdrawn=download_id not in has_current_roster,
            is_in_latest_download=download_id >= latest_download_ids.get(row["platform"], 0),
            has_current_roster=has_current_roster.get(download_id, False),
        )


def add_attempt(
    gradebook: Gradebook, submission_id: str, attempt: Attempt, is_replacement: bool = False
) -> int:
    """Store `attempt` in `gradebook` as new to `submission_id`, with `is_replacement`. Return its id."""
    return gradebook._connection.execute(
        "INSERT INTO attempts (submission_id, sort_key, upload_digest, is_replacement) VALUES (?, ?, ?, ?) "
        "RETURNING id",
        (submission_id, attempt.sort_key, attempt.upload_digest, is_replacement),
    ).fetchone()[0]


def set_out_of_order(gradebook: Gradebook, attempt_id: int, is_out_of_order: bool) -> None:
    """Record in `gradebook` whether `attempt_id` `is_out_of_order`: imported after a newer attempt."""
    query = "UPDATE attempts SET is_out_of_order = ? WHERE id = ?"
    gradebook._connection.execute(query, (is_out_of_order, attempt_id))


def set_time_override(
    gradebook: Gradebook, attempt_id: int, time_override: SubmissionTimeOverride | None
) -> None:
    """Store the `time_override` of `attempt_id` in `gradebook`. None removes it."""
    query = "UPDATE attempts SET time_override = ? WHERE id = ?"
    gradebook._connection.execute(query, (encode_json(time_override), attempt_id))


def set_attempt_withdrawn(gradebook: Gradebook, attempt_id: int, is_withdrawn: bool) -> None:
    """Set `is_withdrawn` for `attempt_id` in `gradebook`."""
    query = "UPDATE attempts SET is_withdrawn = ? WHERE id = ?"
    gradebook._connection.execute(query, (is_withdrawn, attempt_id))
