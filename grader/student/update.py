"""`grader update`: replace the staff's files from a corrected bundle, and keep the student's answers."""

import os
from itertools import count
from pathlib import Path

from grader.errors import GraderError
from grader.models.bundle import (
    MANIFEST_PATH,
    NEW_STARTER_DIRECTORY,
    SUPPORT_DIRECTORY,
    BundleManifest,
    parse_manifest,
)
from grader.models.diagnostics import list_messages
from grader.student.bundle import INSTALL_COMMAND, Bundle
from grader.submissions.files import collect_files
from grader.submissions.release_stamps import compute_checksum


def update_bundle(bundle: Bundle, download: Path) -> list[str]:
    """Update `bundle` from `download`, a zip or its extracted directory. Return messages for the student."""
    old_manifest = bundle.manifest
    new_manifest, contents = _read_download(download)
    assignment, release = new_manifest.assignment, new_manifest.release
    if assignment != old_manifest.assignment:
        raise GraderError(
            f"{download} is the assignment {assignment}, and this directory is {old_manifest.assignment}."
        )
    if release < old_manifest.release:
        raise GraderError(f"{download} is release {release}, and you already have {old_manifest.release}.")
    messages = []
    try:
        for name, content in contents.items():
            is_student_file = name in new_manifest.student_file_digests
            messages += _update_file(bundle.root, name, content, old_manifest, is_student_file)
        for name in old_manifest.staff_file_digests.keys() - contents.keys():
            path = bundle.root / name
            is_unmodified = _compute_file_digest(path) == old_manifest.staff_file_digests[name]
            if is_unmodified and path.resolve().is_relative_to(bundle.root):
                path.unlink()
    except OSError as error:
        raise GraderError(
            f"Cannot write {error.filename}: {error.strerror}. Close it, and update again."
        ) from None
    added_names = new_manifest.staff_file_digests.keys() - old_manifest.staff_file_digests.keys()
    if any(name.endswith(".whl") for name in added_names):
        messages.append(f"The grader has changed too. Run `{INSTALL_COMMAND}`, and restart any notebook.")
    return [*messages, f"You have release {release} of {assignment}. Your answers are untouched."]


def _read_download(download: Path) -> tuple[BundleManifest, dict[str, bytes]]:
    """Return the manifest in `download`, and the verified content of each of its files by name."""
    if not download.exists():
        raise GraderError(f"{download} does not exist.")
    files = collect_files([download.resolve()])
    if files.refusal_reason:
        raise GraderError(f"{download} is not an assignment's zip: {files.refusal_reason}.")
    manifest_path = min(
        (path for path in files.by_path if f"/{path}".endswith(f"/{MANIFEST_PATH}")), key=len, default=None
    )
    if manifest_path is None:
        causes = list_messages(files.diagnostics)[:1]
        raise GraderError(" ".join([f"{download} is not an assignment's zip.", *causes]))
    manifest = parse_manifest(files.read(manifest_path) or b"", download)
    prefix = manifest_path.removesuffix(MANIFEST_PATH)
    digests = [*manifest.student_file_digests.items(), *manifest.staff_file_digests.items()]
    contents = {}
    # The manifest is written last, so that an interrupted update can be run again.
    for name, expected_digest in [*digests, (MANIFEST_PATH, None)]:
        content = files.read(prefix + name) if prefix + name in files.by_path else None
        if content is None or expected_digest not in (None, compute_checksum(content)):
            raise GraderError(f"{name} is missing or changed in {download}. Download it again.")
        contents[name] = content
    return manifest, contents


def _compute_file_digest(path: Path) -> str | None:
    return compute_checksum(path.read_bytes()) if path.is_file() else None


def _update_file(
    root: Path, name: str, content: bytes, old_manifest: BundleManifest, is_student_file: bool
) -> list[str]:
    """Write `content` to `name` under `root`, preserving the student's edits. Return any message."""
    path, new_digest = root / name, compute_checksum(content)
    old_digest = old_manifest.student_file_digests.get(name) or old_manifest.staff_file_digests.get(name)
    is_edited = _compute_file_digest(path) not in (None, old_digest, new_digest) and name != MANIFEST_PATH
    is_new = new_digest != old_digest
    messages = [f"Updated {name}."] if is_new and "/" not in name and not name.endswith(".txt") else []
    if is_edited and (is_student_file or name.endswith(".py")):  # any module may contain answers
        if not is_new:
            return []
        starter_name = f"{NEW_STARTER_DIRECTORY}/{name}"
        path = root / NEW_STARTER_DIRECTORY / name
        messages = [f"Your {name} is kept. Its starter has changed: compare it with {starter_name}."]
    elif is_edited and not name.startswith(f"{SUPPORT_DIRECTORY}/"):
        candidates = (path.with_name(f"{path.name}.yours{number}") for number in count(1))
        backup_path = next(candidate for candidate in candidates if not candidate.exists())
        path.rename(backup_path)
        messages = [f"Updated {name}. Your changed copy is now {backup_path.name}."]
    elif is_student_file and not is_new and not path.exists():
        return []  # the student deleted it
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.new")
    temporary_path.write_bytes(content)
    os.replace(temporary_path, path)
    return messages
