"""Identifies the release that a submission was made from."""

import re
import zlib
from collections.abc import Iterator

from grader.models.bundle import MANIFEST_FILE_NAME
from grader.models.diagnostics import Diagnostic
from grader.models.suite import Suite
from grader.submissions.reader import ParsedSubmission

# `submit` writes the receipt. A bundle that was zipped manually has only its manifest.
RECEIPT_FILE_NAME = "submission.json"
HANDOUT_CELLS_KEY = "handout_cells"  # in the starter notebook's metadata: its text cells' checksums
_JSON_STAMP = re.compile(rb'"assignment": "([^"]{1,200})",\s*"release": (\d{1,6})\b')
_COMMENT_STAMP = re.compile(r"^# Assignment (\S{1,200}), release (\d{1,6})\b", re.MULTILINE)


def format_release_stamp(assignment: str, release: int) -> str:
    """Return the comment that identifies `release` of `assignment` in a starter file."""
    return f"# Assignment {assignment}, release {release}"


def compute_checksum(content: bytes) -> str:
    """Return a checksum of `content` that ignores line endings and the release stamp.

    It only has to detect edits, so it uses zlib: hashlib is slow to import.
    """
    normalized_content = re.sub(rb"# Assignment \S{1,200}, release \d+", b"", content).replace(b"\r\n", b"\n")
    return f"{zlib.crc32(normalized_content):08x}{zlib.adler32(normalized_content):08x}"


def find_release_stamps(submission: ParsedSubmission) -> Iterator[tuple[str, int]]:
    """Yield each (assignment, release) that the receipts, manifests and code of `submission` name."""
    for path, file in submission.files.by_path.items():
        if path.rpartition("/")[2] in (RECEIPT_FILE_NAME, MANIFEST_FILE_NAME) and file.size < 2**20:
            match = _JSON_STAMP.search(submission.files.read(path) or b"")
            if match:
                yield match[1].decode(errors="replace"), int(match[2])
    for block in (block for blocks in submission.code.values() for block in blocks):
        yield from ((name, int(number)) for name, number in _COMMENT_STAMP.findall(block.text))


def check_release(submission: ParsedSubmission, suite: Suite) -> Iterator[Diagnostic]:
    """Warn if `submission` was made from an earlier release than that of `suite`.

    The newest stamp counts, since `update` leaves the old one in a file that holds answers.
    """
    submitted_release = max(
        (number for name, number in find_release_stamps(submission) if name == suite.assignment), default=None
    )
    if submitted_release is not None and submitted_release < suite.release:
        message = (
            f"This work was made from release {submitted_release} of the assignment, "
            f"and the newest is {suite.release}."
        )
        yield Diagnostic("outdated_release", message, "student", "warning")
