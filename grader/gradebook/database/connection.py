"""Opening `gradebook.sqlite`: verification, migration, and temporary copies."""

import os
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from grader.errors import GraderError
from grader.gradebook.database import checksums, migrations
from grader.gradebook.database.assignment import read_assignment_name
from grader.gradebook.database.backups import copy_database, format_recovery_advice, list_backups
from grader.gradebook.database.checksums import CorruptionError
from grader.gradebook.database.file_store import FileStore
from grader.gradebook.database.gradebook import Gradebook

GRADEBOOK_FILE_NAME = "gradebook.sqlite"
_LOCK_TIMEOUT_SECONDS = 120


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, isolation_level=None, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False)


def open_file_store(paths: Iterable[Path]) -> FileStore:
    """Open only the files of the gradebook with `paths`, for a worker. Nothing is verified or migrated."""
    return FileStore([_connect(path) for path in paths])


@contextmanager
def open_gradebook(
    location: Path, *, create: bool = False, as_copy: bool = False, read_only: bool = False
) -> Iterator[Gradebook]:
    """Open the gradebook at `location`, an output directory or a marking packet, or raise GraderError.

    With `create`, it may be missing or empty. With `as_copy`, changes are discarded. With `read_only`,
    checksums are not verified, and writes fail.
    """
    is_packet = location.is_file()
    path = location if is_packet else location / GRADEBOOK_FILE_NAME
    try:
        if not (is_packet or path.is_file()) and list_backups(location):
            raise CorruptionError("the file is missing")
        if not (create or path.is_file()):
            raise GraderError(
                f"{location} holds no gradebook. Specify the directory that `grader grade` wrote."
            )
        with ExitStack() as stack:
            paths = [path] if path.is_file() or not as_copy else []
            if as_copy:
                paths.insert(0, Path(stack.enter_context(tempfile.TemporaryDirectory()), GRADEBOOK_FILE_NAME))
            databases = [stack.enter_context(closing(_connect(database_path))) for database_path in paths]
            if len(databases) == 2:
                with _translate_schema_errors():
                    _copy_tables(path, databases[0])
            gradebook = Gradebook(databases, paths)
            _prepare_database(gradebook, path, is_packet, read_only)
            if not (create or read_assignment_name(gradebook)):
                raise GraderError(f"{path} is empty. Run `grader grade` first.")
            yield gradebook
    except (CorruptionError, sqlite3.Error) as error:
        # SQLite reports a corrupt file as DatabaseError itself, and other failures as its subclasses.
        if type(error) in (CorruptionError, sqlite3.DatabaseError) and not is_packet:
            advice = format_recovery_advice(path)
            raise GraderError(f"{path} is damaged, and was not overwritten: {error}. {advice}") from None
        raise GraderError(f"Cannot use the gradebook {path}: {error}.") from None


def _prepare_database(gradebook: Gradebook, path: Path, is_packet: bool, read_only: bool) -> None:
    """Verify `gradebook`, migrate it if its format is older, and create its checksum triggers."""
    database = gradebook._connection
    checksums.register_checksum_function(database)
    with _translate_schema_errors(), gradebook.read_transaction():
        version = migrations.read_format_version(database, path)
        if version == migrations.FORMAT_VERSION and read_only:
            database.execute("PRAGMA query_only = ON")
            return
        checksums.verify_structure(database)
        if version == migrations.FORMAT_VERSION:
            checksums.verify_checksums(database)
        # A first run that was killed leaves an empty file too, but no reports.
        if not (version or is_packet) and path.exists():
            has_reports = (path.parent / "grades.csv").exists() or any(path.parent.glob("reports/*.html"))
            if has_reports or list_backups(path.parent):
                raise CorruptionError("the file is empty")
    if version < migrations.FORMAT_VERSION:
        with gradebook.write_transaction():
            if version and not is_packet and gradebook.paths[0] == path:
                _back_up_old_format(path)
            migrations.migrate_database(database, path)
        if version:
            with suppress(sqlite3.OperationalError):  # without disk space, the old tables' pages are reused
                database.execute("VACUUM")
    checksums.create_checksum_triggers(database)


@contextmanager
def _translate_schema_errors() -> Iterator[None]:
    """Raise CorruptionError for the errors that a valid query causes only if the schema is corrupt."""
    try:
        yield
    except (UnicodeDecodeError, sqlite3.OperationalError) as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
            raise
        raise CorruptionError("its schema cannot be read") from None


def _back_up_old_format(path: Path) -> None:
    """Back up the gradebook at `path` before its migration.

    The caller holds the write lock, under which SQLite copies only from another connection.
    """
    with closing(_connect(path)) as database:
        if (version := migrations.read_format_version(database, path)) < migrations.FORMAT_VERSION:
            try:
                copy_database(database, path.parent, f"format-{version}")
            except OSError as error:
                raise GraderError(f"Cannot back up {path} before its upgrade: {error.strerror}.") from None


def _copy_tables(source_path: Path, database: sqlite3.Connection) -> None:
    """Copy the tables of `source_path` to `database`, except the rows of `files`, which may be gigabytes."""
    database.execute("PRAGMA synchronous = OFF")
    database.execute("ATTACH ? AS original", [os.fsencode(source_path)])
    with database:
        database.execute("BEGIN")
        query = (
            "SELECT name, sql FROM original.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        )
        for name, definition in database.execute(query).fetchall():
            database.execute(definition)
            if name != "files":
                rows = database.execute("SELECT name FROM pragma_table_info(?, 'main')", [name])
                columns = ", ".join(f"[{column}]" for (column,) in rows)
                database.execute(
                    f'INSERT INTO main."{name}" ({columns}) SELECT {columns} FROM original."{name}"'
                )
        for pragma in ("application_id", "user_version"):
            (value,) = database.execute(f"PRAGMA original.{pragma}").fetchone()
            database.execute(f"PRAGMA {pragma} = {value}")
    database.execute("DETACH original")
