"""Validation that the HTML, the PDF and the notebook can show all of each text."""

import html
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from urllib.parse import unquote

import msgspec

from grader.course.release import typesetting
from grader.course.release.markup.html_tags import find_tag_errors
from grader.course.release.markup.normalization import NormalizedText
from grader.course.release.markup.sources import MarkupIssue
from grader.errors import BuildError
from grader.text import truncate_text

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_WORD = re.compile(r"[^\W_]+")
# Markdown syntax that has letters or digits of its own.
_SYNTAX = re.compile(
    r"""
      # list marker
      ^[ \t>|]*(?:(?:[-+*]|\(?(?:\d+|[a-zA-Z]|[ivxlcIVXLC]+|@[\w-]*)[.)])(?:[ \t]+|$))+(?:\[[xX]\])?
    | \(@[\w-]+\)                                                   # reference to a numbered example
    | (?:```|~~~)[^`\n]*$ | (?<=`)\{=\w+\}                            # code language, raw format
    | (?<=\])(?:\((?:[^()\n]|\([^()\n]*\))*\)|\[[^\]]*\]) | \[\^[^\]]*\]  # link target, footnote label
    | ^[ ]*\[[^\]]*\]:\s*\S*[/.\#]\S*.*                               # link definition
    | &\#?\w+;                                                       # entity
    """,
    re.VERBOSE | re.MULTILINE,
)


class ParsedText(msgspec.Struct):
    """What pandoc reads from one text."""

    content: list[str]  # every string of the syntax tree
    html: list[str]
    raw: list[tuple[str, str]]  # any other raw format, and its content
    equation_errors: list[tuple[str, str]]  # the TeX, and pandoc's message
    pictures: list[str]
    error: str  # from the conversion of the HTML


def validate_texts(texts: Sequence[NormalizedText], assignment_directory: Path) -> dict[str, bytes]:
    """Raise BuildError with the file and line of each issue in `texts`.

    Return the pictures of the students' texts, by path in `assignment_directory`.
    """
    output = typesetting.inspect_texts([text.markdown for text in texts])
    issues: list[MarkupIssue] = []
    pictures = {}
    for text, parsed_text in zip(texts, msgspec.json.decode(output, type=list[ParsedText]), strict=True):
        errors = list(_find_markup_errors(text, parsed_text))
        for url in (url for url in parsed_text.pictures if url and not url.startswith("data:")):
            name = posixpath.normpath(unquote(url))
            if message := _get_picture_error(name, assignment_directory):
                line = text.find_line(rf"[(=:<]\s*[\"']?({_make_pattern(url)}|{_make_pattern(unquote(url))})")
                errors.append((line, f"the picture {unquote(url)} {message}"))
            elif not text.source.is_staff_only:
                pictures[name] = (assignment_directory / name).read_bytes()
        issues += sorted({*text.issues, *(MarkupIssue(text.source.path, *error) for error in errors)})
    if issues:
        messages = (issue.format_message() for issue in issues)
        raise BuildError("\n".join(["The handout could not be typeset.", *dict.fromkeys(messages)]))
    return pictures


def _make_pattern(snippet: str) -> str:
    """Return a pattern for `snippet` that ignores the indentation and quote markers that pandoc removes."""
    return r"[\s>]*".join(map(re.escape, snippet.split()))


def _find_markup_errors(text: NormalizedText, parsed_text: ParsedText) -> Iterator[tuple[int, str]]:
    for tag, message in find_tag_errors(parsed_text.html):
        yield text.find_line(_make_pattern(tag)), message
    for raw_format, snippet in parsed_text.raw:
        pattern = _make_pattern(snippet if raw_format == "tex" else f"{{={raw_format}}}")
        excerpt = truncate_text(" ".join(snippet.split()), 60)
        yield text.find_line(pattern), f"the raw {raw_format} content {excerpt} cannot be typeset."
    for tex, log_message in parsed_text.equation_errors:
        reason = re.search(r"unexpected .*", log_message)
        message = (
            f"the equation {truncate_text(tex, 60)} cannot be typeset: {reason[0] if reason else log_message}"
        )
        yield text.find_line(rf"\${_make_pattern(tex)}\$"), message
    if match := re.search(r"Markdown or maths .*?(<\w+)", parsed_text.error):
        yield text.find_line(_make_pattern(match[1])), f"{match[0]}>."
    if word := _find_omitted_word(text.markdown, parsed_text.content):
        message = (
            f"Markdown would omit {word[0]!r}. Look for a table row with more cells than its header, "
            "a block-level HTML tag in a table cell, or a line that starts with '[...]:'."
        )
        yield text.get_line(word.start()), message


def _find_omitted_word(markdown: str, content: list[str]) -> re.Match[str] | None:
    """Return the first word of `markdown` that is missing from the parsed `content`, whatever the cause."""
    words = list(_WORD.finditer(_SYNTAX.sub(lambda match: " " * len(match[0]), markdown)))
    expected = [word[0] for word in words]
    # An entity or an escape may split a word on one side only, so a word also counts as part of a longer one.
    actual = _WORD.findall(html.unescape(" ".join(content)))
    extra_words = " ".join((Counter(actual) - Counter(expected)).elements())
    missing_words = {word for word in Counter(expected) - Counter(actual) if word not in extra_words}
    if not missing_words:
        return None
    opcodes = SequenceMatcher(None, expected, actual, autojunk=False).get_opcodes()
    unmatched_words = (
        word for tag, start, end, _, _ in opcodes if tag != "equal" for word in words[start:end]
    )
    return next(word for word in unmatched_words if word[0] in missing_words)


def _get_picture_error(name: str, assignment_directory: Path) -> str | None:
    if re.match(r"[a-zA-Z]+:|/|\.\./", name):
        return f"is outside the assignment, so students would not get it. Copy it to {assignment_directory}."
    if not (assignment_directory / name).is_file():
        return f"was not found in {assignment_directory}."
    if not name.lower().endswith(_PICTURE_SUFFIXES):
        return f"must have one of these formats: {', '.join(_PICTURE_SUFFIXES)}."
    return None
