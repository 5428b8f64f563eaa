"""Groups logical lines into top-level statements, whether or not they are valid."""

import re
from collections.abc import Iterator

from grader.submissions.source.lines import SourceLine, split_logical_lines

_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_COMPOUND = re.compile(r"(?:async|def|class|if|for|while|try|with|else|elif|except|finally)\b|@")
_DEFINITION = re.compile(r"(?:async\s+)?def\b|class\b|@")
_IMPORT = re.compile(r"(?:lazy +)?(?:import|from) ")
_EXIT = re.compile(r"(?:return|raise)\b")


class SourceStatement:
    """The lines of one top-level statement. `is_misindented` means that its indentation is the error."""

    def __init__(self, line: SourceLine, *, is_misindented: bool = False) -> None:
        self.lines = [line]
        self.header = line  # the first line after the decorators
        self.last_body_line: SourceLine | None = None  # at the first level of indentation
        self.is_misindented = is_misindented

    @property
    def source(self) -> str:
        """The text of the statement's lines."""
        return "\n".join(line.source for line in self.lines)

    def add_line(self, line: SourceLine) -> None:
        """Append the logical `line` to the statement."""
        if line.indent <= self.header.indent:
            self.last_body_line = None
            if self.header.code.startswith("@"):
                self.header = line
        elif self.last_body_line is None or line.indent == self.last_body_line.indent:
            self.last_body_line = line
        self.lines.append(line)

    def is_continued_by(self, line: SourceLine) -> bool:
        """Return whether the logical `line` belongs to this statement."""
        header, body_line = self.header, self.last_body_line
        if line.indent <= header.indent:
            if header.code.startswith("@"):
                return _DEFINITION.match(line.code) is not None
            return bool(_CLAUSE.match(line.code)) and self._has_body() and not _DEFINITION.match(header.code)
        if body_line and line.indent < body_line.indent:
            # The indentation matches no block, so the line is either in the body or after it.
            return not (_DEFINITION.match(line.code) or _EXIT.match(body_line.code))
        return self._has_body()

    def _has_body(self) -> bool:
        return self.header.code.endswith(":") or _COMPOUND.match(self.header.code) is not None


def split_statements(text: str) -> Iterator[SourceStatement]:
    """Yield the top-level statements of `text`, which may be indented as a whole."""
    statement, top_level_indent = None, 0
    for line in split_logical_lines(text):
        if statement is None:
            statement, top_level_indent = SourceStatement(line), line.indent
        elif statement.is_continued_by(line) and (
            line.indent >= statement.header.indent or not statement.is_misindented
        ):
            statement.add_line(line)
        else:
            yield statement
            top_level_indent = min(top_level_indent, line.indent)
            # An import, or a definition indented less than the body above it, cannot belong to a block.
            is_outside_block = _IMPORT.match(line.code) or (
                _DEFINITION.match(line.code) and statement.last_body_line and not statement.is_misindented
            )
            is_misindented = line.indent > top_level_indent and not is_outside_block
            statement = SourceStatement(line, is_misindented=is_misindented)
    if statement:
        yield statement
