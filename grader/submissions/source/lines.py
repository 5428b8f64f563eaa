"""Splits source text into logical lines in linear time, despite unmatched brackets and IPython syntax."""

import keyword
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from msgspec import Struct

from grader.submissions.source.literals import find_literals
from grader.submissions.source.magics import translate_magic

# Word processors and web pages put these where code has a space, or nothing.
_INVISIBLE = {0xA0: " ", 0x202F: " ", 0x3000: " ", 0x200B: None, 0xFEFF: None, 0x1A: None}
_SPACE_AFTER_BACKSLASH = re.compile(r"\\[ \t]++(?=\n)")
_BRACKET = re.compile(r"[()\[\]{}]")

_NEVER_IN_EXPRESSION = re.compile(
    r"(?:(?:async +)?def|class|return|while|try|with|del|assert|raise|pass|break|continue|global|nonlocal"
    r"|elif|except|finally|import|from +[\w.]+ +import)\b|!(?!=)"
)
_FIRST_WORD = re.compile(r"(?:%+\w+ +)?(\w+)")
_RESERVED_WORDS = {*keyword.kwlist, *keyword.softkwlist} - {"True", "False", "None", "_"}

# Has the interface of `magics.translate_magic`.
type MagicTranslator = Callable[[str, str], tuple[str, str] | None]


class SourceLine(Struct):
    """A physical or logical line. `source` is Python, with as many line breaks as the original text.

    `code` has no indentation or comments, and each character of a string literal is replaced by `"`.
    """

    number: int
    indent: int
    source: str
    code: str


def split_logical_lines(text: str, translate: MagicTranslator = translate_magic) -> list[SourceLine]:
    """Return the logical lines of `text`, each with the blank lines and comments that follow it."""
    joiner = _LineJoiner(translate)
    for line in _split_physical_lines(text):
        joiner.add_line(line)
    return list(joiner.join_lines())


def _split_physical_lines(text: str) -> Iterator[SourceLine]:
    """Split at line breaks outside strings, and normalize whitespace outside strings."""
    source_parts, masked_parts, offset = [], [], 0
    for start, end in [*find_literals(text), (len(text), len(text))]:
        code = _SPACE_AFTER_BACKSLASH.sub(r"\\", text[offset:start].translate(_INVISIBLE))
        source_parts += [code, text[start:end]]
        masked_parts += [code, (" " if text.startswith("#", start) else '"') * (end - start)]
        offset = end
    source, number, offset = "".join(source_parts), 1, 0
    for masked_line in "".join(masked_parts).split("\n"):
        source_line, code = source[offset : offset + len(masked_line)], masked_line.lstrip(" \t\f")
        indentation = masked_line[: len(masked_line) - len(code)].rpartition("\f")[2]
        yield SourceLine(number, len(indentation.expandtabs()), source_line, code.rstrip(" \t\f"))
        number += source_line.count("\n") + 1
        offset += len(masked_line) + 1


class _LineJoiner:
    """Joins physical lines after a backslash, or inside brackets that are closed later."""

    def __init__(self, translate: MagicTranslator) -> None:
        self.translate = translate
        self.lines: list[SourceLine] = []
        self.logical_starts: list[int] = []  # indices into `lines`
        self.open_brackets: list[tuple[str, int]] = []  # each with the index of its line
        self.top_level_indent: int | None = None
        self.previous_code = ""
        self.is_in_magic = False

    def add_line(self, line: SourceLine) -> None:
        """Append the physical `line`, and record whether it starts a logical line."""
        if self.is_in_magic:
            self.is_in_magic = line.source.endswith("\\")
            line.source, line.code = "\n" * line.source.count("\n"), ""
        index = len(self.lines)
        self.lines.append(line)
        follows_backslash = index > 0 and self.lines[index - 1].code.endswith("\\")
        if not line.code:
            return
        if not (self.open_brackets or follows_backslash) or self._cannot_continue(line):
            self.open_brackets.clear()
            self.logical_starts.append(index)
            if self.top_level_indent is None or line.indent < self.top_level_indent:
                self.top_level_indent = line.indent
            is_continued = line.source.endswith("\\")
            if translation := self.translate(line.source, line.code):
                line.source, line.code = translation
                self.is_in_magic = is_continued and not line.code.endswith("\\")
        elif not follows_backslash and self._may_start_statement(line):
            self.logical_starts.append(index)  # removed again if an earlier bracket is closed
        self._match_brackets(line.code, index)
        self.previous_code = line.code

    def _may_start_statement(self, line: SourceLine) -> bool:
        opens_bracket = sum(map(line.code.count, "([{")) > sum(map(line.code.count, ")]}"))
        is_argument = line.code.endswith(",") and not opens_bracket
        return line.indent <= (self.top_level_indent or 0) and not is_argument

    def _cannot_continue(self, line: SourceLine) -> bool:
        """Return whether no valid statement has `line` after the previous line."""
        previous_code = self.previous_code.removesuffix("\\").rstrip()[-20:]
        last_word = re.split(r"\W", previous_code)[-1]
        if _NEVER_IN_EXPRESSION.match(line.code):
            first_code = self.lines[self.logical_starts[-1]].code
            is_split_import = line.code.startswith("import") and first_code.startswith(("from", "lazy"))
            is_prefix = previous_code[-1:] in ":;" or last_word in ("async", "lazy")
            return bool(self.open_brackets) or not (is_split_import or is_prefix)
        ends_operand = last_word not in _RESERVED_WORDS if last_word else previous_code.endswith((*')]}"',))
        first_word = _FIRST_WORD.match(line.code)
        starts_operand = first_word is not None and not keyword.iskeyword(first_word[1])
        return ends_operand and starts_operand and self._may_start_statement(line)

    def _match_brackets(self, code: str, index: int) -> None:
        for bracket in _BRACKET.findall(code):
            if bracket in "([{":
                self.open_brackets.append((bracket, index))
            elif self.open_brackets:
                _, opener_index = self.open_brackets.pop()
                while self.logical_starts[-1] > opener_index:
                    self.logical_starts.pop()

    def join_lines(self) -> Iterator[SourceLine]:
        """Yield the logical lines."""
        for start, end in pairwise([*self.logical_starts, len(self.lines)]):
            lines = self.lines[start:end]
            source = "\n".join(line.source for line in lines)
            code = " ".join(line.code for line in lines if line.code)
            yield SourceLine(lines[0].number, lines[0].indent, source, code)
