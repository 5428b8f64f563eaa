"""Table checksums, which detect corruption that SQLite does not, such as a changed digit in a score.

A table's checksum is the sum of the CRC-32 of its rows, so temporary triggers update it in constant time.
The table `files` has none: each of its values has its own, which is verified when the value is read.
"""

import sqlite3
import zlib

import msgspec

_encode_row = msgspec.msgpack.Encoder().encode


class CorruptionError(Exception):
    """The gradebook's content differs from what was written. The message names the table or value."""


def register_checksum_function(database: sqlite3.Connection) -> None:
    """Define the SQL function `row_checksum` in `database`."""
    database.create_function(
        "row_checksum", -1, lambda *row: zlib.crc32(_encode_row(row)), deterministic=True
    )


def _list_tables(database: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('files', 'checksums')"
    return [name for (name,) in database.execute(f"{query} AND name NOT LIKE 'sqlite%'")]


def _format_row_checksum(database: sqlite3.Connection, table: str) -> str:
    """Return the SQL for the checksum of a row of `table`, with the placeholder `{row}`.

    Text columns are cast to BLOB, so that they are not decoded.
    """
    columns = database.execute("SELECT name, type FROM pragma_table_info(?)", [table])
    values = (
        f'CAST({{row}}."{name}" AS {column_type.replace("TEXT", "BLOB")})' for name, column_type in columns
    )
    return f"row_checksum({', '.join(values)})"


def _compute_checksums(database: sqlite3.Connection) -> dict[str, int]:
    query = "SELECT sum(row_checksum(CAST(sql AS BLOB))) FROM sqlite_master WHERE type = 'table'"
    checksums = {"sqlite_master": database.execute(f"{query} AND name NOT LIKE 'sqlite%'").fetchone()[0]}
    for table in _list_tables(database):
        expression = _format_row_checksum(database, table).format(row="source")
        query = f'SELECT coalesce(sum({expression}), 0) FROM "{table}" AS source'
        (checksums[table],) = database.execute(query).fetchone()
    return checksums


def reset_checksums(database: sqlite3.Connection) -> None:
    """Recompute and store the checksum of every table of `database`."""
    query = "REPLACE INTO checksums (table_name, checksum) VALUES (?, ?)"
    database.executemany(query, _compute_checksums(database).items())


def create_checksum_triggers(database: sqlite3.Connection) -> None:
    """Create the temporary triggers that update the checksums of `database` on every write."""
    database.execute("PRAGMA recursive_triggers = ON")  # so that REPLACE fires the DELETE trigger
    for table in _list_tables(database):
        old_checksum, new_checksum = (
            _format_row_checksum(database, table).format(row=row) for row in ("old", "new")
        )
        deltas = {
            "INSERT": f"+ {new_checksum}",
            "DELETE": f"- {old_checksum}",
            "UPDATE": f"+ {new_checksum} - {old_checksum}",
        }
        for event, delta in deltas.items():
            database.execute(
                f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON {table} BEGIN "
                f"UPDATE checksums SET checksum = checksum {delta} WHERE table_name = '{table}'; END"
            )


def verify_structure(database: sqlite3.Connection) -> None:
    """Raise CorruptionError if a table of `database` fails SQLite's integrity check."""
    for table in _list_tables(database):
        if database.execute(f'PRAGMA integrity_check("{table}")').fetchone() != ("ok",):
            raise CorruptionError(f"the table '{table}' fails SQLite's integrity check")


def verify_checksums(database: sqlite3.Connection) -> None:
    """Raise CorruptionError if a table of `database` does not match its stored checksum."""
    actual = _compute_checksums(database)
    expected = dict(database.execute("SELECT table_name, checksum FROM checksums"))
    for table in actual | expected:
        if actual.get(table) != expected.get(table):
            raise CorruptionError(f"the table '{table}' does not match its checksum")


def get_content_id(database: sqlite3.Connection) -> str:
    """Return a checksum of the data in `database`, excluding the revision counter."""
    query = "SELECT sum(checksum) FROM checksums WHERE table_name != 'state'"
    return f"{database.execute(query).fetchone()[0] % 2**32:08x}"
