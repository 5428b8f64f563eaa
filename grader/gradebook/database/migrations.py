"""The gradebook's format version, and the scripts in `sql/` that create and migrate it."""

import hashlib
import sqlite3
from pathlib import Path

from grader.errors import GraderError
from grader.gradebook.database.checksums import reset_checksums
from grader.gradebook.database.file_store import compress_content

APPLICATION_ID = 0x43564772
FORMAT_VERSION = 3


def read_format_version(database: sqlite3.Connection, path: Path) -> int:
    """Return the format version of `database`, or 0 if it is empty.

    Raise GraderError, naming `path`, if it is not a gradebook or has a newer format.
    """
    (application_id,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application_id != APPLICATION_ID and database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise GraderError(f"{path} is not a gradebook. Choose another output directory.")
    if version > FORMAT_VERSION:
        raise GraderError(f"{path} was written by a newer version of the grader. Upgrade to use it.")
    return version


def read_script(name: str) -> str:
    """Return the SQL of `sql/{name}.sql`, with its `{schema_3}` placeholder expanded."""
    script = (Path(__file__).with_name("sql") / f"{name}.sql").read_text("utf-8")
    return script.replace("{schema_3}", read_script("schema_3")) if "{schema_3}" in script else script


def migrate_database(database: sqlite3.Connection, path: Path) -> None:
    """Migrate `database`, at `path`, to `FORMAT_VERSION`. Call this in a transaction to make it atomic."""
    version = read_format_version(database, path)
    if version == FORMAT_VERSION:
        return
    database.create_function("compress", 1, compress_content)
    database.create_function("sha256", 1, lambda text: hashlib.sha256(text.encode()).hexdigest())
    if version:
        scripts = [read_script(f"migrate_to_{target}") for target in range(version + 1, FORMAT_VERSION + 1)]
    else:
        scripts = [
            read_script(f"schema_{FORMAT_VERSION}"),
            "INSERT INTO state (revision, packet_id) VALUES (0, '')",
        ]
    for script in scripts:
        for statement in script.split(";"):  # `executescript` would commit the transaction
            database.execute(statement)
    reset_checksums(database)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
