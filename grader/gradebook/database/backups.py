"""Backups of the gradebook, in the output directory's `backups/`."""

import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from grader.gradebook.database.checksums import get_content_id
from grader.gradebook.database.gradebook import Gradebook

BACKUP_DIRECTORY = "backups"
MAX_BACKUP_COUNT = 5
# Above this total size, only the two newest backups are retained.
MAX_BACKUP_BYTES = 2 * 2**30


def list_backups(output_directory: Path) -> list[Path]:
    """Return the paths of the backups in `output_directory`, oldest first."""
    return sorted((output_directory / BACKUP_DIRECTORY).glob(f"gradebook-{'[0-9]' * 6}-*.sqlite"))


def write_backup(gradebook: Gradebook, output_directory: Path, min_interval_seconds: float = 0) -> None:
    """Back up `gradebook` in `output_directory`.

    Do nothing if the newest backup is identical, or younger than `min_interval_seconds`.
    """
    with gradebook.read_transaction():
        content_id = get_content_id(gradebook._connection)
        copy_database(gradebook._connection, output_directory, content_id, min_interval_seconds)


def copy_database(
    database: sqlite3.Connection, output_directory: Path, content_id: str, min_interval_seconds: float = 0
) -> None:
    """Copy `database` to the backups of `output_directory`, and delete those that exceed the limits.

    Do nothing if the newest backup has `content_id`, or is younger than `min_interval_seconds`.
    """
    backups, sequence_number = list_backups(output_directory), 1
    if backups:
        _, previous_number, previous_id = backups[-1].stem.split("-", 2)
        if previous_id == content_id or abs(time.time() - backups[-1].stat().st_mtime) < min_interval_seconds:
            return
        sequence_number += int(previous_number)
    path = output_directory / BACKUP_DIRECTORY / f"gradebook-{sequence_number:06}-{content_id}.sqlite"
    path.parent.mkdir(exist_ok=True)
    temporary_path = path.with_name(".writing")
    temporary_path.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(temporary_path)) as backup_database:
            backup_database.execute("PRAGMA journal_mode = OFF")
            database.backup(backup_database)
        os.replace(temporary_path, path)
    finally:
        temporary_path.unlink(missing_ok=True)
    total_bytes = 0
    for backup_count, backup in enumerate(reversed([*backups, path]), 1):
        total_bytes += backup.stat().st_size
        if backup_count > MAX_BACKUP_COUNT or (backup_count > 2 and total_bytes > MAX_BACKUP_BYTES):
            backup.unlink()


def format_recovery_advice(gradebook_path: Path) -> str:
    """Return instructions for restoring `gradebook_path` from its newest backup."""
    if not (backups := list_backups(gradebook_path.parent)):
        return "There is no backup. Replace it with a copy of your own."
    saved_at = datetime.fromtimestamp(backups[-1].stat().st_mtime, UTC)
    return (
        f"The newest backup is {backups[-1]}, from {saved_at:%Y-%m-%d %H:%M} UTC. "
        f"To restore it, copy it to {gradebook_path}."
    )
