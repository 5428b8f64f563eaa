"""Parses the regions between `# BEGIN SOLUTION` and `# END SOLUTION` in a module of `solutions/`."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

from grader.errors import BuildError

_MARKER = re.compile(r"#[\s#*=-]*(begin|end)[\s_-]*solution(?![a-z])", re.IGNORECASE)
_OTTER_LINE_MARKER = re.compile(r"#+\s*SOLUTION( NO PROMPT)?\s*")


class SolutionRegion(NamedTuple):
    """The consecutive `statements` between the markers at `first_line` and `last_line`.

    `ancestors` are the statements that contain the region, outermost first.
    """

    first_line: int
    last_line: int
    statements: list[ast.stmt]
    ancestors: list[ast.stmt]

    def contains_line(self, line: int) -> bool:
        """Return whether `line` is one of the markers or lies between them."""
        return self.first_line <= line <= self.last_line

    @property
    def is_in_function(self) -> bool:
        """Whether the region runs when a function is called, and not when its module is imported."""
        return any(isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) for node in self.ancestors)


def get_line_range(node: ast.stmt) -> tuple[int, int]:
    """Return the first and the last line of `node`, including its decorators."""
    first_node = next(iter(getattr(node, "decorator_list", ())), node)
    return first_node.lineno, node.end_lineno or node.lineno


def is_marker(line: str) -> bool:
    """Return whether `line`, which is outside any string, is a solution marker."""
    return _MARKER.match(line.lstrip()) is not None


def parse_regions(path: str, source: str) -> list[SolutionRegion]:
    """Return the regions of `source`, the text of the file `path`. Raise BuildError for invalid markers."""
    if not _MARKER.search(source):
        return []
    tree, lines = ast.parse(source), source.split("\n")
    return [_locate_region(path, tree, lines, *line_range) for line_range in _pair_markers(path, source)]


def remove_markers(source: str) -> str:
    """Return `source` without the lines of its markers."""
    marker_lines = {
        token.start[0]
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT and is_marker(token.line)
    }
    return "\n".join(text for line, text in enumerate(source.split("\n"), 1) if line not in marker_lines)


def _pair_markers(path: str, source: str) -> Iterator[tuple[int, int]]:
    """Yield the line numbers of each pair of markers in the comments of `source`."""
    begin_line = 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type != tokenize.COMMENT:
            continue
        line, column = token.start
        location, follows_code = f"{path}, line {line}", bool(token.line[:column].strip())
        if follows_code and not begin_line and _OTTER_LINE_MARKER.fullmatch(token.string):
            raise BuildError(
                f"{location}: `# SOLUTION` does not remove a line. "
                "Put the line between `# BEGIN SOLUTION` and `# END SOLUTION`."
            )
        if not (marker := _MARKER.match(token.string)):
            continue
        if follows_code:
            raise BuildError(f"{location}: a solution marker follows code. Put it on a line of its own.")
        if marker[1].lower() == "begin":
            if begin_line:
                raise BuildError(
                    f"{location}: `# BEGIN SOLUTION` is inside the region that begins at line {begin_line}. "
                    "Close that one with `# END SOLUTION` first."
                )
            begin_line = line
        elif begin_line:
            yield begin_line, line
            begin_line = 0
        else:
            raise BuildError(f"{location}: `# END SOLUTION` has no `# BEGIN SOLUTION` before it.")
    if begin_line:
        raise BuildError(f"{path}, line {begin_line}: `# BEGIN SOLUTION` has no `# END SOLUTION` after it.")


def _list_blocks(node: ast.AST) -> list[list[ast.stmt]]:
    """Return the statement lists of `node`, including those of its `except` and `case` clauses."""
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    blocks = [getattr(node, name, []) for name in ("body", "orelse", "finalbody")]
    return [block for block in (*blocks, *(clause.body for clause in clauses)) if block]


def _locate_region(
    path: str, tree: ast.Module, lines: list[str], first_line: int, last_line: int
) -> SolutionRegion:
    """Return the region of `tree` between two marker lines, which must enclose statements of one block."""
    location = f"{path}, line {first_line}"
    ancestors: list[ast.stmt] = []
    while True:
        blocks = _list_blocks(ancestors[-1] if ancestors else tree)
        overlapping_nodes = [
            (block, node)
            for block in blocks
            for node in block
            if get_line_range(node)[0] < last_line and get_line_range(node)[1] > first_line
        ]
        partial_nodes = [
            node
            for _, node in overlapping_nodes
            if get_line_range(node)[0] < first_line or get_line_range(node)[1] > last_line
        ]
        # The END marker of a block's last region follows the statement that contains the block.
        if (
            len(overlapping_nodes) != 1
            or not partial_nodes
            or get_line_range(partial_nodes[0])[0] > first_line
        ):
            break
        ancestors.append(partial_nodes[0])
    statements = [node for _, node in overlapping_nodes]
    if (
        partial_nodes
        or not blocks
        or len({id(block) for block, _ in overlapping_nodes}) > 1
        or _has_clause_header(lines, range(first_line, last_line), statements)
    ):
        raise BuildError(
            f"{location}: the region up to line {last_line} covers only part of a statement. "
            "Put the markers around whole statements of one block."
        )
    if not statements and last_line > first_line + 1:
        raise BuildError(
            f"{location}: the region up to line {last_line} holds no statement. Put the markers around the "
            "solution or, to give the whole definition, on consecutive lines at the start of its body."
        )
    if ancestors and not isinstance(ancestors[0], ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        raise BuildError(
            f"{location}: the region is inside the top-level statement at line {ancestors[0].lineno}, which "
            "would run unfinished on import. Put the markers around that statement, or move it to a function."
        )
    return SolutionRegion(first_line, last_line, statements, ancestors)


def _has_clause_header(lines: list[str], line_numbers: range, statements: list[ast.stmt]) -> bool:
    """Return whether `lines` have code at `line_numbers`, such as `else:`, outside `statements`."""
    statement_lines = {
        line for first, last in map(get_line_range, statements) for line in range(first, last + 1)
    }
    if any(lines[line - 1].lstrip()[:1] not in ("", "#") for line in set(line_numbers) - statement_lines):
        return True
    if not statements:
        return False
    # The parser represents `elif` as a statement, and a header may share a line with its block.
    line = lines[statements[0].lineno - 1]
    return bool(re.match(r"\s*elif\b", line) or line[: statements[0].col_offset].strip())
