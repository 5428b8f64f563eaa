"""In-memory zip and tar archives for submissions."""

import io
import tarfile
import zipfile

from benchmarks.peers.assignment import FileContents


def create_zip(files: FileContents) -> bytes:
    """Return a zip of `files`."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in files:
            archive.writestr(name, files[name])
    return buffer.getvalue()


def create_tar(name: str, content: bytes) -> bytes:
    """Return a gzipped tar archive with one file, `name`, that has `content`."""
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()
