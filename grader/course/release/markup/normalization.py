"""Conversion of the instructor's texts to Markdown that pandoc and Jupyter read alike."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from grader.course.release.markup.scanner import MarkdownScanner
from grader.course.release.markup.sources import MarkupIssue, SourceText
from grader.tex.equations import DISPLAY_ONLY, REFERENCE, EquationNumbering, rewrite_unsupported_commands
from grader.tex.lexer import TexError, join_lines
from grader.tex.macros import MacroTable

_ERROR_MESSAGES = {
    "unclosed_fence": "the code block that starts with {} is not closed.",
    "unclosed_comment": "the comment that starts with {} is not closed.",
    "command": "{} is LaTeX outside a complete equation. Use Markdown, dollar signs, or backticks for code.",
}
_HTML_NAME = re.compile(r"""(=\s*(?:"[^"]*"|'[^']*'|\S+))|\w+""")  # group 1 is an attribute value
_EMPTY_COMMENT = "<!-- -->"  # separates two lists, or a closing dollar sign from a digit


@dataclass
class Segment:
    """A part of the normalized text, which starts at `offset` of the source."""

    offset: int
    text: str
    kind: Literal["markdown", "code", "math"] = "markdown"


@dataclass
class NormalizedText:
    """The normalized `segments` of `source`, and the `issues` that normalization detected."""

    source: SourceText
    segments: list[Segment] = field(default_factory=list)
    issues: list[MarkupIssue] = field(default_factory=list)

    @property
    def markdown(self) -> str:
        """The whole normalized text."""
        return "".join(segment.text for segment in self.segments)

    def get_line(self, offset: int) -> int:
        """Map an `offset` in `markdown` to a line of the source file."""
        for segment in self.segments:
            if offset < len(segment.text):
                return self.source.get_line(segment.offset) + segment.text.count("\n", 0, offset)
            offset -= len(segment.text)
        return self.source.first_line

    def find_line(self, pattern: str) -> int:
        """Return the source line of the first match of `pattern` outside code, or else the first line."""
        masked_markdown = "".join(
            "\0" * len(part.text) if part.kind == "code" else part.text for part in self.segments
        )
        match = re.search(pattern, masked_markdown) or re.search(pattern, self.markdown)
        return self.get_line(match.start() if match else 0)

    def add_issue(self, offset: int, message: str) -> None:
        """Record `message` for the line at `offset` of the source."""
        self.issues.append(MarkupIssue(self.source.path, self.source.get_line(offset), message))


def normalize_texts(sources: Iterable[SourceText]) -> list[NormalizedText]:
    """Normalize `sources` as one document: macros and equation numbers carry over from each to the next."""
    macros, numbering = MacroTable(), EquationNumbering()
    texts = [NormalizedText(source) for source in sources]
    for text in texts:
        text.segments = list(_convert_spans(text, macros, numbering))
    for text in texts:
        _resolve_references(text, numbering)
    return texts


def _convert_spans(
    text: NormalizedText, macros: MacroTable, numbering: EquationNumbering
) -> Iterator[Segment]:
    markdown, offset = text.source.markdown, 0
    scanner = MarkdownScanner(markdown)
    while match := scanner.find_span(offset):
        start, kind = match.start(), match.lastgroup or ""
        yield Segment(offset, markdown[offset:start])
        offset = match.end()
        try:
            match kind:
                case "code" | "code_block":
                    yield Segment(start, markdown[start:offset], "code")
                case "html_code":  # Markdown syntax applies between these tags, but not to entities
                    content = re.sub(
                        r"[^\w\s]|_", lambda character: f"&#{ord(character[0])};", html.unescape(match[kind])
                    )
                    yield Segment(start, f"<code>{content}</code>", "code")
                case "heading":  # below the handout's own headings
                    yield Segment(start, "#### ")
                case "comment":
                    yield Segment(start, _EMPTY_COMMENT)
                case "definition":
                    offset = macros.read_definition(markdown, match[0], offset)
                case "reference_command":
                    yield Segment(start, f"${match[0]}$", "math")
                case "tag":  # pandoc embeds a picture only if its tag is in lower case
                    yield Segment(
                        start, _HTML_NAME.sub(lambda name: name[1] or name[0].lower(), markdown[start:offset])
                    )
                case "escaped_character":
                    yield Segment(start, markdown[start:offset])
                case "inline" | "parentheses" | "display" | "brackets" | "environment":
                    yield _convert_equation(text.source, match, macros, numbering)
                    if markdown[offset : offset + 1].isdigit():
                        yield Segment(offset, _EMPTY_COMMENT)
                case _:
                    raise TexError(_ERROR_MESSAGES[kind].format(match[kind].strip()))
        except TexError as error:
            text.add_issue(start, str(error))
    yield Segment(offset, markdown[offset:])


def _convert_equation(
    source: SourceText, match: re.Match[str], macros: MacroTable, numbering: EquationNumbering
) -> Segment:
    """Return the equation of `match` on one line between dollar signs, without macros."""
    kind = match.lastgroup or ""
    tex = source.markdown[match.start(kind) : match.end(kind)]
    if source.markdown[: match.start()].rpartition("\n")[2].lstrip().startswith(">"):
        tex = re.sub(r"\n[ \t]*(>[ \t]?)+", "\n", tex)
    tex = rewrite_unsupported_commands(join_lines(macros.expand_macros(join_lines(tex))))
    is_inline = kind in ("inline", "parentheses") and not DISPLAY_ONLY.search(tex)
    delimiter, tex = ("$", tex) if is_inline else ("$$", numbering.number_equation(tex, source.path))
    tex = re.sub(r"(?<!\\)\\$", r"\\ {}", tex.strip())  # a control space must keep its space
    return Segment(match.start(), f"{delimiter}{tex}{delimiter}" if tex else "", "math")


def _resolve_references(text: NormalizedText, numbering: EquationNumbering) -> None:
    for segment in text.segments:
        if segment.kind != "math":
            continue
        try:
            resolved_text = re.sub(
                rf"(?P<prefix>\\text\{{[^{{}}$]*)?{REFERENCE}",
                lambda match: _format_reference(match, text, numbering),
                segment.text,
            )
        except TexError as error:
            text.add_issue(segment.offset, str(error))
            resolved_text = ""
        segment.text = resolved_text


def _format_reference(match: re.Match[str], text: NormalizedText, numbering: EquationNumbering) -> str:
    """Inside `\\text{...}`, close that command before the reference and reopen it afterwards."""
    reference = numbering.format_reference(match, text.source.path)
    return rf"{match['prefix']}}}{reference}\text{{" if match["prefix"] else reference
