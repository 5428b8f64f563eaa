"""Decide which imported files to write, so that importing again keeps the instructor's edits."""

import hashlib
from collections.abc import Collection, Mapping
from os.path import normpath
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.errors import GraderError
from grader.text import format_list

# The digest of each file as it was last imported, by path relative to the assignment's directory.
MANIFEST_FILE_NAME = ".imported.json"


class FileMerge(NamedTuple):
    """The files to write, with the new manifest, and the edited ones that differ from the import."""

    changed_files: dict[str, bytes]
    kept_names: list[str]


def require_same_assignment(directory: Path, master_names: Collection[str]) -> None:
    """Raise GraderError if `directory` holds an assignment that was imported from none of `master_names`."""
    if (directory / "assignment.toml").exists() and _read_manifest(directory).keys().isdisjoint(master_names):
        raise GraderError(
            f"{directory} holds an assignment that was not imported from {format_list(master_names)}. "
            "Choose another name with --name."
        )


def merge_files(directory: Path, contents: Mapping[str, bytes]) -> FileMerge:
    """Return what to write of `contents` in the assignment's `directory`, keeping edits and deletions."""
    digests = _read_manifest(directory)
    merge = FileMerge({}, [])
    for name, content in contents.items():
        path = Path(normpath(directory / name))
        current_digest = _compute_digest(path.read_bytes()) if path.is_file() else None
        if current_digest not in (digests.get(name), _compute_digest(content)):
            merge.kept_names.append(name)
            continue
        digests[name] = _compute_digest(content)
        if current_digest != digests[name]:
            merge.changed_files[name] = content
    merge.changed_files[MANIFEST_FILE_NAME] = msgspec.json.format(
        msgspec.json.encode(digests, order="sorted")
    )
    return merge


def write_files(directory: Path, contents: Mapping[str, bytes]) -> None:
    """Write `contents` by path relative to `directory`."""
    for name, content in contents.items():
        path = Path(normpath(directory / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _read_manifest(directory: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode((directory / MANIFEST_FILE_NAME).read_bytes(), type=dict[str, str])
    except OSError, msgspec.MsgspecError:
        return {}


def _compute_digest(content: bytes) -> str:
    # Git may have converted the line endings.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
