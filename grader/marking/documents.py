"""Classifying submitted documents, and rendering their pages as images for the browser."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import Literal

from grader.models.written_work import SubmittedDocument
from grader.submissions.written_work import MAX_PAGES

DocumentKind = Literal["image", "paged", "text", "other"]
_RASTERIZER_TIMEOUT_SECONDS = 20
# An SVG in an <img> runs no script and loads no resource.
IMAGE_MIME_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
_PAGED_SUFFIXES = (".pdf", ".heic", ".heif", ".tif", ".tiff", ".bmp")
_TEXT_SUFFIXES = (".md", ".txt", ".tex", ".html", ".htm")


def get_suffix(document: SubmittedDocument) -> str:
    """Return the lowercase file name suffix of `document`, including the dot."""
    return PurePosixPath(document.name).suffix.lower()


def get_document_kind(document: SubmittedDocument) -> DocumentKind:
    """Classify `document` by its suffix. A browser shows an "image" directly; a "paged" one is rasterized."""
    suffix = get_suffix(document)
    if suffix in IMAGE_MIME_TYPES:
        return "image"
    if suffix in _PAGED_SUFFIXES:
        return "paged"
    if suffix in _TEXT_SUFFIXES:
        return "text"
    return "other"


class DocumentRenderer:
    """Counts and renders pages in a subprocess, with caching. `read_file` returns the content of a digest."""

    def __init__(self, read_file: Callable[[str], bytes | None]) -> None:
        self.read_file = read_file
        self.render_page = lru_cache(256)(self._run_rasterizer)
        self._get_cached_page_count = cache(self._read_page_count)

    def count_pages(self, document: SubmittedDocument) -> int:
        """Return the page count of `document`: 0 if it cannot be rasterized, and 1 if it is not paged."""
        if get_document_kind(document) != "paged":
            return 1
        return self._get_cached_page_count(document.digest)

    def _read_page_count(self, digest: str) -> int:
        output = self._run_rasterizer(digest, 0)
        return int(output) if output.isdigit() and int(output) <= MAX_PAGES else 0

    def _run_rasterizer(self, digest: str, page_number: int) -> bytes:
        """Return a JPEG of `page_number`, or the page count if that is 0. Return b"" on failure."""
        with tempfile.TemporaryDirectory(prefix="grader-") as scratch_directory:
            try:
                process = subprocess.run(
                    [
                        sys.executable,
                        "-P",
                        "-m",
                        "grader.marking.rasterizer",
                        str(page_number),
                        scratch_directory,
                    ],
                    input=self.read_file(digest) or b"",
                    capture_output=True,
                    timeout=_RASTERIZER_TIMEOUT_SECONDS,
                )
            except subprocess.TimeoutExpired:
                return b""
        return b"" if process.returncode else process.stdout
