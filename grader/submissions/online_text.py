"""Extracts code that was typed into an LMS's text editor and downloaded as HTML."""

import re
from html.parser import HTMLParser
from itertools import groupby
from textwrap import dedent
from typing import override

# The names that downloads give to the text of an LMS's editor.
ONLINE_TEXT_PATH = re.compile(r"(^|/)(online)?text\.html$")
_BLOCK_TAGS = frozenset(["p", "div", "pre", "li", "tr", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"])
_HIDDEN_TAGS = frozenset(["title", "script", "style"])
_INDENTATION = re.compile(r"(?:padding|margin)-left: *(\d{1,3})px")
_PIXELS_PER_SPACE = 10
_CODE_LINE = re.compile(
    r"^[ \t]*+(?:def \w++ ?\(|class \w++ ?[(:]|import \w|from [\w.]++ import |\w++ ?= ?\S)", re.MULTILINE
)
_EDITOR_CHARACTERS = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None})


def extract_code(html: str) -> str:
    """Return the text of `html`, without the <pre> elements and the runs of paragraphs that hold no code."""
    parser = _LineParser()
    parser.feed(html.replace("\r\n", "\n"))
    parser.close()
    parser.end_line()
    sections = [
        "\n".join(text for _, text in lines) for _, lines in groupby(parser.lines, key=lambda line: line[0])
    ]
    return "".join(f"{dedent(section)}\n" for section in sections if _CODE_LINE.search(section))


class _LineParser(HTMLParser):
    """Splits HTML into `lines` as a browser does. Each is a pair (is preformatted, text)."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[bool, str]] = []
        self._fragments: list[str] = []
        self._indentation = ""
        self._is_preformatted = self._is_hidden = False

    def end_line(self, *, keep_empty: bool = False) -> None:
        """Append the current line to `lines`, unless it is blank and `keep_empty` is False."""
        text = "".join(self._fragments).translate(_EDITOR_CHARACTERS)
        if keep_empty or text.strip():
            self.lines.append((self._is_preformatted, self._indentation + text.rstrip()))
        self._fragments.clear()

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_hidden = tag in _HIDDEN_TAGS
        if tag == "br":
            self.end_line(keep_empty=True)
        elif tag in _BLOCK_TAGS:
            self.end_line()
            self._is_preformatted |= tag == "pre"
            pixels = _INDENTATION.search(dict(attrs).get("style") or "")  # from the editor's indent button
            self._indentation = " " * (int(pixels[1]) // _PIXELS_PER_SPACE) if pixels else ""

    @override
    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        if tag in _BLOCK_TAGS:
            self.end_line()
            self._is_preformatted &= tag != "pre"
            self._indentation = ""

    @override
    def handle_data(self, data: str) -> None:
        if self._is_hidden:
            return
        for index, text in enumerate(data.split("\n")):
            if index and self._is_preformatted:
                self.end_line(keep_empty=True)
            elif index and self._fragments:
                self._fragments.append(" ")
            if text:
                self._fragments.append(text)
