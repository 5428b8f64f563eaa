"""Derives the students' version of a cell from Otter's line markers.

The result is Otter's, except where Otter would release a part of a marked solution.
"""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent

from grader.course.notebooks.otter.source_cells import CellError, CellNotes

_BEGIN_SOLUTION = re.compile(r"(\s*)#+\s*BEGIN SOLUTION( NO PROMPT)?")
_END_SOLUTION = re.compile(r"# ?END SOLUTION(?: NO PROMPT)?(?: ?#*+)$")
_OMITTED_LINE = re.compile(r"# (?:SOLUTION NO PROMPT|SEED)$|# ?(?:BEGIN|END) PROMPT$")
_SOLUTION_MARKER = re.compile(r"#\s*SOLUTION")
_TRAILING_SOLUTION_MARKER = re.compile(r"#\s*SOLUTION(?: NO PROMPT)?$")
_TARGETS = re.compile(r"\s*+(?:[\w.]++(?:\[_*+\])*+(?:,\s*+)?+)++\s*+=")
_LEGACY_TARGETS = re.compile(r"\s*+[a-zA-Z0-9_. $]*+=")
_IGNORED_REGION = re.compile(r"\s*#\s*BEGIN\s*IGNORE", re.IGNORECASE), re.compile("# END IGNORE$")
_PLUGIN_REGION = re.compile(r".*# BEGIN PLUGIN(?: EXPORT)?$"), re.compile("# END PLUGIN$")


def remove_ignored_lines(source: str, cell_number: int, notes: CellNotes) -> str:
    """Return `source` without its `# IGNORE` lines and regions and its plugin calls, none of which run."""
    all_lines = source.split("\n")
    lines = _remove_regions(all_lines, *_PLUGIN_REGION, "PLUGIN", cell_number)
    if len(lines) < len(all_lines):
        notes.add_note(cell_number, "its `# BEGIN PLUGIN` block is left out, since plugins are not run.")
    lines = [line for line in lines if not line.rstrip().endswith("# IGNORE")]
    return "\n".join(_remove_regions(lines, *_IGNORED_REGION, "IGNORE", cell_number))


def _remove_regions(
    lines: list[str], begin: re.Pattern[str], end: re.Pattern[str], keyword: str, cell_number: int
) -> list[str]:
    remaining_lines, is_in_region = [], False
    for line in lines:
        if end.search(line.rstrip()):
            if not is_in_region:
                raise _make_unopened_error(cell_number, keyword)
            is_in_region = False
        elif begin.match(line.rstrip()):
            is_in_region = True
        elif not is_in_region:
            remaining_lines.append(line)
    if is_in_region:
        raise _make_unclosed_error(cell_number, keyword)
    return remaining_lines


def _make_unopened_error(cell_number: int, keyword: str) -> CellError:
    return CellError(
        cell_number, f"`# END {keyword}` has no `# BEGIN {keyword}` line before it in the cell. Add one."
    )


def _make_unclosed_error(cell_number: int, keyword: str) -> CellError:
    return CellError(
        cell_number, f"`# BEGIN {keyword}` has no `# END {keyword}` line after it in the cell. Add one."
    )


def has_solution_marker(source: str) -> bool:
    """Return whether `source` opens a solution region, or has code that ends with `# SOLUTION`."""
    return any(
        _BEGIN_SOLUTION.match(line)
        or (_TRAILING_SOLUTION_MARKER.search(line.rstrip()) and not line.lstrip().startswith("#"))
        for line in source.split("\n")
    )


def has_seed_marker(source: str) -> bool:
    """Return whether a line of `source` ends with `# SEED`."""
    return any(line.rstrip().endswith("# SEED") for line in source.split("\n"))


def remove_solutions(source: str, cell_number: int, notes: CellNotes, is_legacy: bool = False) -> str:
    """Return `source`, the text of cell `cell_number`, with `...` in place of each marked solution."""
    lines = source.split("\n")
    released_lines = _replace_marked_lines(lines, cell_number, is_legacy)
    for start, stop in _list_multiline_statements(source):
        if _is_partly_removed(lines[start:stop], released_lines[start:stop]):
            marked_line = next(line for line in lines[start:stop] if _SOLUTION_MARKER.search(line))
            has_prompt = not _OMITTED_LINE.search(marked_line.rstrip())
            released_lines[start:stop] = [None] * (stop - start)
            released_lines[start] = _make_placeholder(lines[start], is_legacy) if has_prompt else None
            notes.add_note(
                cell_number,
                "`# SOLUTION` marks one line of a multi-line statement. Otter releases the other lines, "
                "but here the whole statement is removed.",
            )
    return "\n".join(line for line in released_lines if line is not None)


def _replace_marked_lines(lines: list[str], cell_number: int, is_legacy: bool) -> list[str | None]:
    """Return the released version of each of `lines`, which is None if the line is omitted."""
    released_lines: list[str | None] = [None] * len(lines)
    is_in_region = False
    for index, line in enumerate(lines):
        if _END_SOLUTION.search(line.rstrip()):
            if not is_in_region:
                raise _make_unopened_error(cell_number, "SOLUTION")
            is_in_region = False
        elif is_in_region or _OMITTED_LINE.search(line.rstrip()):
            continue
        elif begin := _BEGIN_SOLUTION.match(line):
            is_in_region = True
            released_lines[index] = None if begin[2] else f"{begin[1]}..."
        elif _SOLUTION_MARKER.search(line) and not (is_legacy and line.startswith("#")):
            released_lines[index] = _make_placeholder(line, is_legacy)
        else:
            released_lines[index] = line
    if is_in_region:
        raise _make_unclosed_error(cell_number, "SOLUTION")
    return released_lines


def _make_placeholder(line: str, is_legacy: bool) -> str:
    """Return `line` with `...` in place of its assigned value or, if it assigns none, of all its code."""
    if targets := _LEGACY_TARGETS.match(line) if is_legacy else _TARGETS.match(_mask_subscripts(line)):
        return f"{line[: targets.end()]} ..."
    return f"{line[: len(line) - len(line.lstrip())]}..."


def _mask_subscripts(line: str) -> str:
    """Return `line` with `_` in place of each character between outermost square brackets."""
    characters, depth = [], 0
    for character in line:
        depth -= character == "]"
        characters.append("_" if depth > 0 else character)
        depth += character == "["
    return "".join(characters)


def _list_multiline_statements(source: str) -> Iterator[tuple[int, int]]:
    """Yield the start and stop index of the lines of each logical line of `source` that has several."""
    # Magics need not be valid tokens, and indentation does not affect where a logical line ends.
    lines = (line.lstrip() for line in source.split("\n"))
    code = "\n".join("" if re.match(r"[%!?]+[A-Za-z]", line) else line for line in lines)
    start = None
    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.NEWLINE:
                if start is not None and token.start[0] - start > 1:
                    yield start, token.start[0]
                start = None
            elif start is None and token.type not in (tokenize.COMMENT, tokenize.NL):
                start = token.start[0] - 1


def _is_partly_removed(lines: list[str], released_lines: list[str | None]) -> bool:
    """Return whether a marker at either end of the statement in `lines` leaves an invalid remainder of it."""
    if not any(_TRAILING_SOLUTION_MARKER.search(lines[index].rstrip()) for index in (0, -1)):
        return False
    pairs = zip(lines, released_lines, strict=True)
    if not any(line == released_line and line.strip() for line, released_line in pairs):
        return False
    remainder = dedent("\n".join(line for line in released_lines if line is not None))
    return lines[0] != released_lines[0] or not (
        _is_valid_python(remainder) or _is_valid_python(f"{remainder}\n pass")
    )


def _is_valid_python(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return False
    return True


def remove_markers(source: str) -> str:
    """Return the solution in `source` as a model answer: without its markers and its prompts."""
    lines, is_in_prompt = [], False
    for line in map(str.rstrip, source.split("\n")):
        if line.endswith(("BEGIN PROMPT", "END PROMPT")):
            is_in_prompt = line.endswith("BEGIN PROMPT")
        elif not (is_in_prompt or _BEGIN_SOLUTION.match(line)):
            code = _TRAILING_SOLUTION_MARKER.sub("", _END_SOLUTION.sub("", line))
            if code == line or code.strip("# \t"):
                lines.append(code.rstrip())
    return "\n".join(lines).strip("\n")


def replace_seed_value(source: str, variable: str, value: int | None) -> str:
    """Return `source` with `value` in each line that assigns `variable`, other than a keyword argument."""
    assignment = re.compile(rf"^([ \t]*){re.escape(variable)}[ \t]*=(?!=|.*,[ \t]*$).*", re.MULTILINE)
    return assignment.sub(lambda match: f"{match[1]}{variable} = {value}", source)
