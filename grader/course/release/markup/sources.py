"""The instructor's texts, with the file and line that each one comes from."""

import re
from pathlib import Path
from typing import NamedTuple

from grader.text import decode_text


class MarkupIssue(NamedTuple):
    """Something at `line` of `path` that the HTML, the PDF or the notebook cannot show."""

    path: Path
    line: int
    message: str

    def format_message(self) -> str:
        """Return the message with its file and line."""
        return f"{self.path}, line {self.line}: {self.message}"


class SourceText(NamedTuple):
    """Markdown that starts at `first_line` of `path`."""

    path: Path
    first_line: int
    markdown: str
    is_staff_only: bool = False

    def get_line(self, offset: int) -> int:
        """Map an `offset` in `markdown` to a line of the file."""
        return self.first_line + self.markdown.count("\n", 0, offset)


def read_body(path: Path, title_marker: str = "#") -> SourceText:
    """Read `path` without its title: a first line that matches the pattern `title_marker`."""
    content = decode_text(path.read_bytes()) if path.is_file() else ""
    body = re.sub(rf"\A\s*{title_marker}.*", "", content).lstrip()
    return SourceText(path, 1 + content.count("\n") - body.count("\n"), body.rstrip())


def locate_excerpt(path: Path, excerpt: str, is_staff_only: bool = False) -> SourceText:
    """Find the line of `path` at which `excerpt` starts. Its whitespace and backslash escapes may differ."""
    content = decode_text(path.read_bytes())
    pattern = r"[\s\\]+".join(map(re.escape, excerpt.replace("\\", " ").split()))
    # An excerpt runs to the end of a line or of a docstring, which tells a short one from a quotation.
    match = re.search(rf"(?m){pattern}[ \t.#\"']*$", content) or re.search(pattern, content)
    first_line = 1 + content.count("\n", 0, match.start() if match else 0)
    return SourceText(path, first_line, excerpt, is_staff_only)
