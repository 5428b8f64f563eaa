"""Imported downloads, and which attempts each of them lists."""

from typing import NamedTuple

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.serialization import encode_json, get_timestamp
from grader.gradebook.database.staff_file_copies import InputFile
from grader.models.submission import Attempt


class DownloadInfo(NamedTuple):
    """One import of a download."""

    id: int
    name: str
    platform: str
    imported_at: str
    is_withdrawn: bool
    attempt_count: int


def read_downloads(gradebook: Gradebook) -> list[DownloadInfo]:
    """Return all downloads of `gradebook`, oldest first."""
    rows = gradebook._connection.execute("""
        SELECT id, name, platform, imported_at, is_withdrawn, count(attempt_id)
        FROM downloads LEFT JOIN download_entries ON download_id = id GROUP BY id ORDER BY id
    """)
    return [
        DownloadInfo(id, name, platform, imported_at, bool(is_withdrawn), attempt_count)
        for id, name, platform, imported_at, is_withdrawn, attempt_count in rows
    ]


def list_partial_downloads(gradebook: Gradebook) -> list[str]:
    """Return the name of each platform's latest download in `gradebook`, if it was imported in part."""
    rows = gradebook._connection.execute("""
        SELECT name, is_partial, max(id) FROM downloads WHERE NOT is_withdrawn AND platform != ''
        GROUP BY platform
    """)
    return [name for name, is_partial, _ in rows if is_partial]


def read_download_rosters(gradebook: Gradebook) -> dict[int, InputFile]:
    """Return the roster of each download in `gradebook` that is not withdrawn, oldest first."""
    rows = gradebook._connection.execute(
        "SELECT id, roster_name, roster_content FROM downloads WHERE NOT is_withdrawn ORDER BY id"
    )
    return {id: InputFile(name=name, content=content) for id, name, content in rows if name is not None}


def add_download(
    gradebook: Gradebook, name: str, digest: str, platform: str, is_partial: bool, roster: InputFile | None
) -> int:
    """Store the download `name` and return its id. If the latest download has `digest`, return that id."""
    query = "SELECT id, digest FROM downloads WHERE NOT is_withdrawn ORDER BY id DESC"
    latest_id, latest_digest = gradebook._connection.execute(query).fetchone() or (0, None)
    if latest_digest == digest:
        return latest_id
    roster_name, roster_content = (roster.name, roster.content) if roster else (None, None)
    return gradebook._connection.execute(
        """
        INSERT INTO downloads
            (name, digest, platform, imported_at, is_partial, is_withdrawn, roster_name, roster_content)
        VALUES (?, ?, ?, ?, ?, 0, ?, ?) RETURNING id
        """,
        (name, digest, platform, get_timestamp(), is_partial, roster_name, roster_content),
    ).fetchone()[0]


def add_download_entry(gradebook: Gradebook, download_id: int, attempt_id: int, attempt: Attempt) -> None:
    """Record in `gradebook` that `download_id` lists `attempt_id`, with times and names from `attempt`."""
    names = encode_json(attempt.entry_names)
    gradebook._connection.execute(
        """
        INSERT OR IGNORE INTO download_entries
            (attempt_id, download_id, submitted_at, is_late, names, modified_at)
        VALUES (?, ?, ?, ?, ?, ?)
        """,
        (attempt_id, download_id, attempt.submitted_at, attempt.is_late, names, attempt.modified_at),
    )


def set_download_withdrawn(gradebook: Gradebook, download_id: int, is_withdrawn: bool) -> None:
    """Set `is_withdrawn` for `download_id` in `gradebook`."""
    query = "UPDATE downloads SET is_withdrawn = ? WHERE id = ?"
    gradebook._connection.execute(query, (is_withdrawn, download_id))
