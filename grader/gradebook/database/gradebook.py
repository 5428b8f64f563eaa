"""An open `gradebook.sqlite` and its transactions. The other modules of this package have the queries."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from grader.gradebook.database.file_store import FileStore

# Any query can raise this. `open_gradebook` converts it, but only in the thread that opened the gradebook.
DatabaseError = sqlite3.Error


class Gradebook:
    """One assignment's attempts, raw scores and marks. `_connection` is private to this package.

    `paths` are those of `connections`: the gradebook itself, or a temporary copy and its original.
    """

    def __init__(self, connections: list[sqlite3.Connection], paths: list[Path]) -> None:
        self._connection = connections[0]
        self.paths = paths
        self.file_store = FileStore(connections)

    def write_transaction(self) -> AbstractContextManager[None]:
        """Acquire the write lock, and commit when the outermost block exits without an exception."""
        return self._open_transaction("IMMEDIATE")

    def read_transaction(self) -> AbstractContextManager[None]:
        """Run all queries in the block on the same snapshot."""
        return self._open_transaction("DEFERRED")

    @contextmanager
    def _open_transaction(self, mode: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        with self._connection:
            self._connection.execute(f"BEGIN {mode}")
            yield

    def read_revision(self) -> int:
        """Return a counter that increases with every change that the marking page could show."""
        return self._connection.execute("SELECT revision FROM state").fetchone()[0]

    def increment_revision(self) -> None:
        """Make running marking sessions reload the gradebook."""
        self._connection.execute("UPDATE state SET revision = revision + 1")
