"""The location of a submission's files in a download, before they are read."""

from pathlib import Path

from msgspec import Struct


class DownloadEntry(Struct):
    """A file or directory of a download, under the `name` that the student gave it.

    If `path` is a zipped download, `member_indices` maps each file's path within the directory to its index
    in the archive. A single file has the key "".
    """

    name: str
    path: Path
    member_indices: dict[str, int] | None = None
