"""Finds text that belongs to no written answer, but may have been intended as one."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from grader.models.bundle import MANIFEST_FILE_NAME
from grader.models.diagnostics import SourceLocation
from grader.submissions.answer_cells import is_starter_code, remove_starter_code
from grader.submissions.reader import ParsedSubmission
from grader.submissions.release_stamps import HANDOUT_CELLS_KEY, compute_checksum
from grader.submissions.source.modules import SourceBlock
from grader.submissions.written_answers import (
    ANSWER_PLACEHOLDER_PREFIX,
    COMMENT_PATTERN,
    SOURCES_KEY,
    ParsedAnswer,
    classify_text_cells,
    iter_sections,
    read_answer_blocks,
)

_CHECKSUM = re.compile(rb"\b[0-9a-f]{16}\b")
_HANDOUT_CHECKSUMS = re.compile(rb'"%b": *"([0-9a-f ]*)"' % HANDOUT_CELLS_KEY.encode())
# The placeholder text under a heading of the starter.
_PROMPT = re.compile(
    r"<!-- [^.\n]{0,30}(\.\d+)?[^.\n]{0,30}\.( Needs [^\n]{1,150}\.)? "
    r"This is question \d+ of the handout\. -->"
    rf"|\*{ANSWER_PLACEHOLDER_PREFIX} your answer\.\*"
)
_SELF_TEST_REPORT_TEXT = b"<p>On the public cases: "


def find_unchanged_bundle_files(submission: ParsedSubmission) -> set[str]:
    """Return the paths in `submission` of the bundle's unmodified files, and of the self-test's report."""
    files, unchanged_paths = submission.files, set()
    checksums_by_bundle: dict[str, set[bytes]] = {}
    for path in submission.student_paths:
        directory, name = posixpath.split(path)
        if name == "report.html" and _SELF_TEST_REPORT_TEXT in (files.read(path) or b""):
            unchanged_paths.add(path)
        elif name == MANIFEST_FILE_NAME and posixpath.basename(directory) == "selftest":
            checksums_by_bundle[posixpath.dirname(directory)] = set(
                _CHECKSUM.findall(files.read(path) or b"")
            )
    if not checksums_by_bundle:
        return unchanged_paths
    for path in submission.student_paths:
        parts = path.split("/")
        ancestors = ("/".join(parts[:depth]) for depth in range(len(parts)))
        if manifests := [
            checksums_by_bundle[parent] for parent in ancestors if parent in checksums_by_bundle
        ]:
            checksum = compute_checksum(files.read(path) or b"").encode()
            if any(checksum in checksums for checksums in manifests):
                unchanged_paths.add(path)
    return unchanged_paths


def find_text_outside_answers(
    submission: ParsedSubmission, keys: list[str], excluded_paths: set[str]
) -> Iterator[SourceBlock]:
    """Yield the student's Markdown in `submission` that is under no heading of `keys`, by file.

    Markdown files in `excluded_paths` are skipped.
    """
    for location, text in read_answer_blocks(submission):
        preamble = COMMENT_PATTERN.sub(
            "", text[: min((start for _, start, _ in iter_sections(text, keys)), default=len(text))]
        )
        if location.file not in excluded_paths and any(
            line.strip() and not line.startswith("#") for line in preamble.split("\n")
        ):
            yield SourceBlock(location, preamble.strip())
    non_answer_cells = defaultdict(list)
    for (location, text), is_answer in classify_text_cells(submission):
        if not is_answer and text.strip():
            non_answer_cells[location.file].append(text)
    for path, cells in non_answer_cells.items():
        match = _HANDOUT_CHECKSUMS.search(submission.files.read(path) or b"")
        handout_checksums = set(match[1].decode().split()) if match else set()
        if student_cells := [
            text for text in cells if compute_checksum(text.encode(errors="replace")) not in handout_checksums
        ]:
            yield SourceBlock(SourceLocation(path), "\n\n".join(student_cells))


def find_misplaced_answers(
    submission: ParsedSubmission,
    answers: dict[str, ParsedAnswer],
    unanswered_keys: set[str],
    starter_code_by_key: Mapping[str, str],
) -> Iterator[SourceBlock]:
    """Yield the blocks of `submission` that may answer `unanswered_keys`, to be shown as plain text.

    The keys of `answers` identify the headings. Unchanged code of `starter_code_by_key` is ignored.
    """
    sections_by_block = [
        (block, list(iter_sections(block.text, answers))) for block in read_answer_blocks(submission)
    ]
    keys_without_heading = unanswered_keys - {
        key for _, block_sections in sections_by_block for key, _, _ in block_sections
    }
    for block, block_sections in sections_by_block:
        has_hidden_text = any(
            key in unanswered_keys
            and _PROMPT.sub("", remove_starter_code(body, starter_code_by_key.get(key, ""))).strip()
            for key, _, body in block_sections
        )
        keys_with_text = {key for key, _, body in block_sections if COMMENT_PATTERN.sub("", body).strip()}
        if has_hidden_text or SOURCES_KEY in keys_with_text or (keys_without_heading and keys_with_text):
            yield block
    for path, blocks in submission.code.items():
        if path in submission.provided_paths:
            continue
        for block in blocks:
            if any(is_starter_code(block.text, code) for code in starter_code_by_key.values()):
                continue
            lines = [line for line in block.text.split("\n") if line.strip()]
            comments = [line for line in lines if line.startswith("#")]
            is_comment_cell = block.location != SourceLocation(path) and comments and comments == lines
            if is_comment_cell or any(f"[{key}]" in line for line in comments for key in unanswered_keys):
                yield block
