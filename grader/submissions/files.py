"""A submission's files, out of its folders and archives. Nothing is unpacked to disk."""

import os
import re
import stat
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from grader.models.diagnostic_codes import SubmissionCode
from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.models.upload import Upload
from grader.text import printable, shorten
lazy from grader.submissions.archives import Member, NoArchive, download_members, tar_members, zip_members

MAX_BYTES = 1024 * 2**20
MAX_ENTRIES = 100_000  # debris included: a zipped virtual environment has tens of thousands
MAX_ARCHIVE_DEPTH = 4
MAX_FOLDER_DEPTH = 32

_ALWAYS_DEBRIS = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_ENVIRONMENT = {"site-packages", "dist-packages", "node_modules"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|gz|bz2|xz|zst|tzst|rar|7z)$", re.IGNORECASE)
_CODE_OR_DIRECTORY = re.compile(r"(\.(py|ipynb)(\.json|\.txt)*|(^|/)[^./]*)$", re.IGNORECASE)
_SIGNATURES = {
    suffix: re.compile(pattern, re.DOTALL)
    for suffix, pattern in {
        ".pdf": rb"%PDF-",
        ".png": rb"\x89PNG",
        ".jpg": rb"\xff\xd8\xff",
        ".gif": rb"GIF8[79]a",
        ".webp": rb"RIFF....WEBP",
        ".heic": rb"....ftyp(heic|heix|mif1)",
    }.items()
}
_UNSUPPORTED: dict[bytes | str, str] = {b"Rar!": "RAR", "rar": "RAR", b"7z\xbc\xaf": "7z", "7z": "7z"}


class Refused(Exception):
    """The whole submission is past a limit."""

    def to_diagnostic(self) -> Diagnostic:
        """Return the error that reports this refusal."""
        return Diagnostic("submission_refused", f"The submission was refused: {self}.", "student", "error")


class File(NamedTuple):
    size: int
    read: Callable[[], bytes]
    modified_at: str = ""  # in ISO 8601: with a zone from a disk, and without one from a zip


class FileTree(Struct):
    """The files of one submission, whether they come from a disk, the gradebook or another machine.

    Paths use forward slashes. An error among `diagnostics` is about a file that may have held an answer.
    `refusal` is the reason why no file was read, if the whole submission is past a limit.
    """

    by_path: dict[str, File] = {}
    diagnostics: list[Diagnostic] = []
    refusal: str = ""

    @property
    def errors_by_path(self) -> dict[str, Diagnostic]:
        """The last error about each path. One without a location is under ""."""
        errors = (diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error")
        return {error.location.file if error.location else "": error for error in errors}

    def read(self, path: str) -> bytes | None:
        """Return the content of `path`, or add a diagnostic and return None if it cannot be read."""
        try:
            return self.by_path[path].read()
        except OSError as error:
            message = f"{path} could not be read: {_reason(error)}."
            self.add_diagnostic("file_unreadable", path, message, is_error=may_hold_code(path))
            return None

    def add_diagnostic(self, code: SubmissionCode, path: str, message: str, *, is_error: bool) -> None:
        """Report `message` about `path` under `code`: as a warning, unless `is_error`."""
        self.diagnostics.append(
            Diagnostic(code, message, "student", "error" if is_error else "warning", SourceLocation(path))
        )


def is_debris(name: str, *, among_students: bool = False) -> bool:
    lower = name.lower()
    return (
        lower.startswith((".", "~$"))
        or lower in _ALWAYS_DEBRIS
        or (lower in _ENVIRONMENT and not among_students)
    )


def readable_name(name: str) -> str:
    """A name from the file system, the same in every locale."""
    return printable(os.fsencode(name).decode(errors="backslashreplace"))


def is_archive(path: str) -> bool:
    return _ARCHIVE.search(path) is not None


def may_hold_code(path: str) -> bool:
    """Whether the name is that of code, an archive or a directory."""
    return is_archive(path) or _CODE_OR_DIRECTORY.search(path) is not None


def find_document_suffix(content: bytes) -> str | None:
    """The suffix of a PDF or a picture, from its signature."""
    return next((suffix for suffix, signature in _SIGNATURES.items() if signature.match(content)), None)


def collect_files(
    sources: Sequence[Path | Upload], skip: Callable[[str], bool] = lambda path: False, *, unpack: bool = True
) -> FileTree:
    """Read the files of `sources`, except those on disk whose path `skip` accepts.

    With `unpack`, archives are replaced by their members. Past a limit, the result has only a `refusal`.
    """
    collector = _Collector(skip, unpack)
    try:
        for source in sources:
            upload = source if isinstance(source, Upload) else Upload(readable_name(source.name), source)
            collector.add_upload(upload, "" if len(sources) == 1 else f"{upload.name}/")
    except Refused as reason:
        return FileTree(refusal=str(reason))
    by_path = {
        path: file
        for path, file in sorted(collector.files.by_path.items())
        if collector.environments.isdisjoint(accumulate(f"{part}/" for part in path.split("/")[:-1]))
    }
    return FileTree(by_path, collector.files.diagnostics)


def _reason(error: BaseException) -> str:
    return shorten(getattr(error, "strerror", None) or str(error) or "it ends too early", 120)


class _Collector:
    def __init__(self, skip: Callable[[str], bool], unpack: bool) -> None:
        self.skip, self.unpack = skip, unpack
        self.files = FileTree()
        self.environments: set[str] = set()
        self.bytes = self.entries = 0

    def _count(self, size: int = 0, entries: int = 0) -> None:
        self.bytes += size
        self.entries += entries
        if self.bytes > MAX_BYTES:
            raise Refused(f"it unpacks to more than {MAX_BYTES // 2**20} MB")
        if self.entries > MAX_ENTRIES:
            raise Refused(f"it holds more than {MAX_ENTRIES:,} files")

    def _leave_out(self, path: str, reason: str, is_error: bool | None = None) -> None:
        is_error = may_hold_code(path) if is_error is None else is_error
        message = f"{shorten(path, 200)} was left out: {reason}."
        self.files.add_diagnostic("file_skipped", path, message, is_error=is_error)

    def add_upload(self, upload: Upload, inside: str) -> None:
        if upload.members is None:
            self._add_from_disk(upload.path, upload.name, inside)
            return
        members = download_members(upload.path)
        for name, position in upload.members.items():
            self._count(entries=1)
            if path := self._member_path(name, inside) if name else upload.name:
                self._add_zipped(members[position], path, f"{path}/" if name else inside, depth=0)

    def _add_from_disk(self, source: Path, path: str, inside: str) -> None:
        """Add a file as `path`, or the content of a folder or archive with the prefix `inside`."""
        self._count(entries=1)
        try:
            status = source.lstat()
            if stat.S_ISREG(status.st_mode):
                self._count(status.st_size)
                seconds = min(max(status.st_mtime, 0), 2**32)  # an unpacked archive can set any date
                modified_at = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")
                self._add(path, File(status.st_size, source.read_bytes, modified_at), inside, depth=0)
            elif not stat.S_ISDIR(status.st_mode):
                self._leave_out(
                    path, "it is a link or a special file", is_error="." in path and may_hold_code(path)
                )
            elif inside.count("/") > MAX_FOLDER_DEPTH:
                self._leave_out(path, f"folders are nested more than {MAX_FOLDER_DEPTH} deep", is_error=True)
            else:
                self._add_folder(source, inside)
        except OSError as error:
            self._leave_out(path, _reason(error), is_error=may_hold_code(path) or os.path.isdir(source))

    def _add_folder(self, source: Path, inside: str) -> None:
        names = sorted(os.listdir(source))
        if not inside or not any(mark in names for mark in _ENVIRONMENT_MARKS):
            for name in names:
                path = inside + readable_name(name)
                if not (is_debris(name) or self.skip(path)):
                    self._add_from_disk(source / name, path, f"{path}/")

    def _add(self, path: str, file: File, inside: str, depth: int) -> None:
        has_suffix = "." in path.rpartition("/")[2]
        content = file.read() if self.unpack and (is_archive(path) or not has_suffix) else b""
        if suffix := find_document_suffix(content):
            self.files.by_path[path + suffix] = file
        elif not self.unpack or not (is_archive(path) or content.startswith(b"PK\x03\x04")):
            self.files.by_path[path] = file
        elif depth >= MAX_ARCHIVE_DEPTH:
            self._leave_out(path, f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        else:
            try:
                self._add_archive(path, content, inside, depth + 1)
            except OSError as error:
                self._leave_out(path, f"the archive is damaged or cut short ({_reason(error)})")

    def _add_archive(self, path: str, content: bytes, inside: str, depth: int) -> None:
        named_kind = "" if content.startswith(b"PK") else path.rpartition(".")[2].lower()
        if kind := _UNSUPPORTED.get(content[:4]) or _UNSUPPORTED.get(named_kind):
            self._leave_out(
                path, f"it is a {kind} archive, which the grader cannot open. Unpack it, or use zip"
            )
        elif not content:
            self._leave_out(path, "the file is empty", is_error=False)
        elif content.startswith(b"PK"):
            self._add_zip(content, inside, depth)
        else:
            self._add_tar(path, content, inside, depth)

    def _add_zip(self, content: bytes, inside: str, depth: int) -> None:
        self._count(entries=content.count(b"PK\x01\x02"))  # listing a million entries would be slow
        for member in zip_members(content):
            if path := self._member_path(member.name, inside):
                self._add_zipped(member, path, f"{path}/", depth)

    def _add_zipped(self, member: Member, path: str, inside: str, depth: int) -> None:
        if member.objection:
            self._leave_out(path, member.objection)
            return
        self._count(member.size)
        try:
            self._add(path, File(member.size, member.read, member.modified_at), inside, depth)
        except OSError as error:
            self._leave_out(path, _reason(error))

    def _add_tar(self, archive_path: str, content: bytes, inside: str, depth: int) -> None:
        try:
            for member in tar_members(content):
                self._count(member.size, entries=1)  # debris too: a tar archive cannot skip without unpacking
                if (path := self._member_path(member.name, inside)) and member.objection:
                    self._leave_out(path, member.objection)
                elif path:
                    held = member.read()
                    self._add(path, File(len(held), partial(bytes, held)), f"{path}/", depth)
        except NoArchive:
            self._leave_out(archive_path, "it is not a readable zip or tar archive")

    def _member_path(self, name: str, inside: str) -> str | None:
        """Where an archive's entry belongs, or None if it is debris or refused."""
        parts = [part for part in re.split(r"[/\\]", printable(name)) if part not in ("", ".")]
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
            self._leave_out(printable(name), "its path leads out of the archive's folder")
        elif len(parts) > MAX_FOLDER_DEPTH:
            self._leave_out(printable(name), f"folders are nested more than {MAX_FOLDER_DEPTH} deep")
        elif marks := [position for position, part in enumerate(parts) if part in _ENVIRONMENT_MARKS]:
            self.environments.add(inside + "".join(f"{part}/" for part in parts[: marks[0]]))
        elif parts and not any(map(is_debris, parts)):
            return inside + "/".join(parts)
        return None
