"""Attempts' files, stored once for each distinct content in the table `files`."""

import hashlib
import sqlite3
from collections.abc import Sequence
from compression import zstd
from functools import partial

from msgspec import Struct, field

from grader.gradebook.database.checksums import CorruptionError
from grader.gradebook.database.serialization import decode_json, encode_json
from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.submissions.files import FileTree, LazyFile

# Grading reads no larger file, and SQLite refuses a value of 1 GB.
MAX_FILE_BYTES = 256 * 2**20
_ZSTD_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}


class StoredFile(Struct, array_like=True):
    """A file's entry in a manifest. A file that could not be stored has an `error` instead of a `digest`.

    It is stored as a JSON array, so the order of its fields is a stored format.
    """

    size: int
    digest: str
    error: str = ""


class FileManifest(Struct, omit_defaults=True):
    """The stored form of an attempt's `FileTree`. Its keys are a stored format.

    If a file could not be unpacked, `original_files` are the files as uploaded.
    """

    files: dict[str, StoredFile] = {}
    skip_messages: list[str] = field(default=[], name="problems")  # one for each skipped file
    errors_by_path: dict[str, str] = field(default={}, name="losses")  # those messages that are errors
    refusal_reason: str = field(default="", name="refusal")
    original_files: dict[str, StoredFile] = field(default={}, name="originals")

    def compute_content_digest(self) -> str:
        """Return a digest that does not depend on how the files are named or packed."""
        digests = sorted(file.digest for file in (self.files | self.original_files).values())
        return compute_digest(" ".join([self.refusal_reason, *digests]).encode())


def compute_digest(content: bytes) -> str:
    """Return the key of `content` in the table `files`."""
    return hashlib.sha256(content).hexdigest()[:32]


def compress_content(content: bytes) -> bytes:
    """Return `content` as a Zstandard frame with a checksum."""
    return zstd.compress(content, options=_ZSTD_OPTIONS)


class FileStore:
    """Content-addressed file storage in `databases`.

    Writes go to the first database. A dry run reads from its copy and from the original.
    """

    def __init__(self, databases: Sequence[sqlite3.Connection]) -> None:
        self._databases = databases

    def close(self) -> None:
        """Close the connections of a store that `open_file_store` returned."""
        for database in self._databases:
            database.close()

    def read_manifest(self, attempt_id: int) -> FileManifest:
        """Return the manifest of `attempt_id`, whose files must be stored."""
        query = "SELECT manifest FROM attempts WHERE id = ?"
        return decode_json(self._databases[0].execute(query, [attempt_id]).fetchone()[0], FileManifest)

    def save_manifest(self, attempt_id: int, manifest: FileManifest) -> None:
        """Store `manifest` as the list of the files of `attempt_id`."""
        query = "UPDATE attempts SET manifest = ?, content_digest = ? WHERE id = ?"
        self._databases[0].execute(
            query, (encode_json(manifest), manifest.compute_content_digest(), attempt_id)
        )

    def add(self, content: bytes, *, repair: bool = False) -> str:
        """Store `content` and return its digest. With `repair`, replace a stored copy that is corrupt."""
        digest, database = compute_digest(content), self._databases[0]
        is_stored = bool(database.execute("SELECT 1 FROM files WHERE digest = ?", [digest]).fetchone())
        if is_stored and repair:
            try:
                self.read(digest)
            except CorruptionError:
                is_stored = False
        if not is_stored:
            query = "REPLACE INTO files (digest, compressed_content) VALUES (?, ?)"
            database.execute(query, (digest, compress_content(content)))
        return digest

    def add_files(self, files: FileTree, *, repair: bool = False) -> dict[str, StoredFile]:
        """Store `files` and return their manifest entries by path. For `repair`, see `add`."""
        stored_files = {}
        for path, file in files.by_path.items():
            try:
                if file.size > MAX_FILE_BYTES:
                    raise OSError(f"it is larger than {MAX_FILE_BYTES // 2**20} MB")
                stored_files[path] = StoredFile(file.size, self.add(file.read(), repair=repair))
            except OSError as error:
                stored_files[path] = StoredFile(file.size, "", error.strerror or str(error))
        return stored_files

    def read(self, digest: str) -> bytes:
        """Return the content with `digest`, or raise CorruptionError if it is missing or corrupt."""
        for database in self._databases:
            query = "SELECT compressed_content FROM files WHERE digest = ?"
            if row := database.execute(query, [digest]).fetchone():
                try:
                    return zstd.decompress(row[0])
                except zstd.ZstdError:
                    break
        raise CorruptionError(
            f"the stored file {digest} does not match its checksum "
            "(grading its download with --force repairs it)"
        )

    def verify_files(self, manifest: FileManifest) -> None:
        """Raise CorruptionError if a file in `manifest` is missing or corrupt."""
        for file in manifest.files.values():
            if file.digest:
                self.read(file.digest)

    def open_files(self, manifest: FileManifest) -> FileTree:
        """Return the file tree that `manifest` was made from. Contents are read on demand."""
        by_path = {
            path: LazyFile(file.size, partial(self._read_file, file)) for path, file in manifest.files.items()
        }
        locations = {message: SourceLocation(path) for path, message in manifest.errors_by_path.items()}
        diagnostics = [
            Diagnostic(
                "file_skipped",
                message,
                "student",
                "error" if message in locations else "warning",
                locations.get(message),
            )
            for message in manifest.skip_messages
        ]
        return FileTree(by_path, diagnostics, manifest.refusal_reason)

    def _read_file(self, file: StoredFile) -> bytes:
        if not file.digest:
            raise OSError(file.error)
        return self.read(file.digest)
