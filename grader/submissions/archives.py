"""Reads the members of zip and tar archives without extracting them to disk."""

import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

_LINK_REASON = "it is a link or a special file"
_UTF_8_FLAG = 0x800


class NotAnArchiveError(Exception):
    """The content is not a tar archive."""


class ArchiveMember(NamedTuple):
    """An archive entry. If it cannot be read, `unreadable_reason` says why."""

    name: str
    size: int
    read: Callable[[], bytes]
    unreadable_reason: str = ""
    modified_at: str = ""


@contextmanager
def _convert_archive_errors() -> Iterator[None]:
    """Re-raise the exceptions that a corrupt archive causes as `OSError`."""
    try:
        yield
    except (
        *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, zstd.ZstdError),
        *(EOFError, ValueError, RuntimeError),
    ) as error:
        raise OSError(str(error)) from None


def iter_zip_members(source: bytes | Path) -> Iterator[ArchiveMember]:
    """Yield the files of the zip archive `source`. Raise `OSError` if it is corrupt."""
    with _convert_archive_errors():
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    for member in archive.infolist():
        if member.filename.endswith("/"):
            continue
        name, unreadable_reason = member.filename, ""
        # `zipfile` has applied the UTF-8 flag or the Unicode Path field, and otherwise read cp437.
        if not member.flag_bits & _UTF_8_FLAG and name == member.orig_filename:
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()  # many archivers write UTF-8 without the flag
        if stat.S_ISLNK(member.external_attr >> 16):
            unreadable_reason = "it is a link"
        elif member.flag_bits & 1:
            unreadable_reason = "it is protected by a password"
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            unreadable_reason = "it is packed by an unusual method. Use an ordinary zip"
        modified_at = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*member.date_time)
        yield ArchiveMember(
            name, member.file_size, partial(_read_zip_member, archive, member), unreadable_reason, modified_at
        )


def list_download_members(path: Path) -> list[ArchiveMember]:
    """Return the files of the zip at `path`, cached per process: a fork must not share the open file."""
    status = path.stat()
    return _list_members_cached(path, os.getpid(), status.st_mtime_ns, status.st_size)


@lru_cache(1)
def _list_members_cached(path: Path, *cache_key: int) -> list[ArchiveMember]:
    return list(iter_zip_members(path))


def _read_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with _convert_archive_errors(), archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # bounded by the declared size


class _BoundedTarInfo(tarfile.TarInfo):
    """A tar header parser that rejects extended headers over 1 MiB."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # tarfile reads an extended header into memory, whatever size it declares.
        if self.size > 2**20 and not self.isreg():
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(archive)  # type: ignore[misc]


def iter_tar_members(content: bytes) -> Iterator[ArchiveMember]:
    """Yield the members of the tar archive `content`. The name of a directory is "".

    Read each member before advancing, since seeking backwards decompresses from the start.
    """
    with _convert_archive_errors():
        try:
            archive = tarfile.open(fileobj=io.BytesIO(content), tarinfo=_BoundedTarInfo, encoding="utf-8")  # noqa: SIM115
        except tarfile.ReadError:
            raise NotAnArchiveError from None
        for member in archive:
            name = "" if member.isdir() else member.name
            read = partial(_read_tar_member, archive, member)
            yield ArchiveMember(name, max(member.size, 0), read, "" if member.isreg() else _LINK_REASON)


def _read_tar_member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    with _convert_archive_errors():
        return (archive.extractfile(member) or io.BytesIO()).read()
