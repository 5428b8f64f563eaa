"""The files and directories of a download, with one interface whether it is zipped or unpacked."""

import os
import re
import unicodedata
from pathlib import Path

from msgspec import structs

from grader.errors import GraderError
from grader.models.upload import DownloadEntry
from grader.submissions.archives import list_download_members
from grader.submissions.files import collect_files, decode_file_name, is_ignored_name
from grader.text import decode_text, escape_control_characters

MAX_ENTRIES = 1_000_000
_STAFF_FILE = re.compile(r"(?i)index\.html|policy\.toml|.*\.(csv|tsv|xlsx?)")


def open_download(path: Path) -> DownloadEntry:
    """Return the root entry of `path`, a directory or a zip. Raise GraderError if it cannot be read."""
    name = decode_file_name(path.name)
    try:
        if path.is_dir():
            os.listdir(path)
            return DownloadEntry(name, path.resolve())
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise GraderError(f"{path} is not a zip. Give the download, or a directory of submissions.")
        members = list_download_members(path)
    except FileNotFoundError:
        raise GraderError(f"The submissions directory or download {path} does not exist.") from None
    except OSError as error:
        reason = error.strerror or "the zip is damaged or truncated. Download it again"
        raise GraderError(f"Cannot read {path}: {reason}.") from None
    if len(members) > MAX_ENTRIES:
        raise GraderError(f"{path} has more than {MAX_ENTRIES:,} files.")
    paths = (re.sub(r"^(\.?/)+", "", member.name.replace("\\", "/")) for member in members)
    return DownloadEntry(
        name, path, {member_path: index for index, member_path in enumerate(paths) if member_path}
    )


def is_directory(entry: DownloadEntry) -> bool:
    """Return whether `entry` is a directory. A symbolic link to one is not."""
    if entry.member_indices is not None:
        return "" not in entry.member_indices
    return os.path.isdir(entry.path) and not os.path.islink(entry.path)


def is_staff_file(entry: DownloadEntry) -> bool:
    """Return whether `entry` is a table, policy or index that staff may keep beside a platform's entries."""
    return _STAFF_FILE.fullmatch(entry.name) is not None


def list_children(directory: DownloadEntry) -> list[DownloadEntry]:
    """Return the entries of `directory`, sorted by name, without ignored files."""
    if directory.member_indices is None:
        entries = [
            DownloadEntry(decode_file_name(name), directory.path / name)
            for name in os.listdir(directory.path)
        ]
    else:
        members: dict[str, dict[str, int]] = {}
        for path, index in directory.member_indices.items():
            name, _, subpath = path.partition("/")
            members.setdefault(name, {})[subpath] = index
        entries = [
            DownloadEntry(escape_control_characters(name), directory.path, indices)
            for name, indices in members.items()
            if name
        ]
    # "node_modules" may be a student's id, so only names that no student has are ignored here.
    relevant_entries = (
        entry for entry in entries if not is_ignored_name(entry.name, is_submission_name=True)
    )
    normalized_entries = (
        copy_with_name(entry, unicodedata.normalize("NFC", entry.name)) for entry in relevant_entries
    )
    return sorted(normalized_entries, key=lambda entry: entry.name)


def list_uploaded_entries(entry: DownloadEntry, name: str) -> list[DownloadEntry]:
    """Return the children of the directory `entry` or, in a flat download, the file `entry` as `name`."""
    try:
        if not name and is_directory(entry):
            return [child for child in list_children(entry) if not is_ignored_name(child.name)]
    except OSError:
        pass  # reported when the submission is read
    return [copy_with_name(entry, name or entry.name)]


def copy_with_name(entry: DownloadEntry, name: str) -> DownloadEntry:
    """Return a copy of `entry` with `name`."""
    return structs.replace(entry, name=name)


def read_entry_text(entry: DownloadEntry, max_megabytes: int) -> str | None:
    """Return the text of `entry`, or None if it is not a readable file of at most `max_megabytes`."""
    files = collect_files([entry], unpack=False)
    if (file := files.by_path.get(entry.name)) is None or file.size > max_megabytes * 2**20:
        return None
    return None if (content := files.read(entry.name)) is None else decode_text(content)
