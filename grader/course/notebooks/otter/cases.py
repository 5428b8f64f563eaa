"""Reads one test cell of an Otter master: its configuration, and the statements that Otter runs."""

import ast
import re
import warnings
from itertools import takewhile

from msgspec import Struct

from grader.course.notebooks.masters import TestStyle
from grader.course.notebooks.otter.config import CaseConfig, parse_config
from grader.course.notebooks.otter.source_cells import CellError, CellNotes, SourceCell

_BEGIN_CONFIG = re.compile(r"""\s*+(?:\w++\s*=\s*)?["']{1,3}\s*#\s*BEGIN\s*TEST\s*CONFIG""", re.IGNORECASE)
_END_CONFIG = re.compile(r"""\s*+["']{1,3}[\s;]*#\s*END\s*TEST\s*CONFIG""", re.IGNORECASE)
_HIDDEN_COMMENT = re.compile(r"\s*#.*\bhidden\b", re.IGNORECASE)
_HIDDEN_MARKER = re.compile(r"\s*+#++\s*+hidden(?:[\s_]*+tests?)?[\s#]*+", re.IGNORECASE)


class OtterTestCase(Struct):
    """The test in `cell`. `function_name` is set if its `style` is "function"."""

    cell: SourceCell
    style: TestStyle
    source: str
    is_hidden: bool
    config: CaseConfig
    function_name: str = ""


def read_case(cell: SourceCell, style: TestStyle, is_legacy: bool, notes: CellNotes) -> OtterTestCase:
    """Return the test in `cell`, which is written in `style`."""
    lines = cell.lines
    is_hidden = "hidden" in lines[0].lower() if is_legacy else bool(_HIDDEN_COMMENT.match(lines[0]))
    config, header_length = _read_config(cell) or (CaseConfig(), int(is_legacy or is_hidden))
    if config.hidden is not None:
        is_hidden = config.hidden
    elif not is_hidden and any(map(_HIDDEN_MARKER.fullmatch, _list_leading_comments(lines[header_length:]))):
        is_hidden = True
        notes.add_note(
            cell.number,
            "Otter overlooks its `# HIDDEN` comment and releases this test, but here it is hidden.",
        )
    body = "\n".join(lines[header_length:])
    if len(_list_leading_comments(lines[header_length:])) == len(lines) - header_length:
        notes.add_note(cell.number, "this test has no statement, so every submission passes it.")
        return OtterTestCase(cell, "doctest", "pass", is_hidden, config)
    if is_legacy:  # it is released as written, and a syntax error fails only its own question
        return OtterTestCase(cell, "doctest", body.strip("\n").rstrip(), is_hidden, config)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(body).body
        if style == "doctest":
            return OtterTestCase(cell, style, _format_doctest(statements), is_hidden, config)
        function = _get_test_function(statements, cell.number)
        return OtterTestCase(cell, style, ast.unparse(function), is_hidden, config, function.name)
    except SyntaxError as error:
        raise CellError(
            cell.number,
            f"line {(error.lineno or 1) + header_length} of this test is not valid Python ({error.msg}). "
            "Correct it. A test cannot use magics or shell commands.",
        ) from None
    except RecursionError, MemoryError:
        raise CellError(cell.number, "this test is nested too deeply. Split its expressions.") from None


def _list_leading_comments(lines: list[str]) -> list[str]:
    """Return the blank lines and comments at the start of `lines`."""
    return list(takewhile(lambda line: line.lstrip()[:1] in ("", "#"), lines))


def _read_config(cell: SourceCell) -> tuple[CaseConfig, int] | None:
    """Return the `TEST CONFIG` of `cell` and the number of lines up to its end, or None if it has none."""
    lines = cell.lines
    start = next((index for index, line in enumerate(lines) if _BEGIN_CONFIG.match(line)), None)
    if start is None:
        return None
    stop = next((index for index in range(start, len(lines)) if _END_CONFIG.match(lines[index])), None)
    if stop is None:
        raise CellError(cell.number, 'its test configuration is not closed. Add `""" # END TEST CONFIG`.')
    if len(_list_leading_comments(lines)) < start:
        raise CellError(cell.number, "code precedes `BEGIN TEST CONFIG`. Move that block to the top.")
    return parse_config(
        "\n".join(lines[start + 1 : stop]), CaseConfig, cell.number, "`TEST CONFIG`"
    ), stop + 1


def _format_doctest(statements: list[ast.stmt]) -> str:
    """Return `statements` as Otter runs them: without comments, and without annotations in signatures."""
    module = ast.Module(statements)
    for node in ast.walk(module):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
    return "\n".join(map(ast.unparse, statements))


def _get_test_function(statements: list[ast.stmt], cell_number: int) -> ast.FunctionDef:
    """Return the function that `statements` define. Otter discards the call that may follow it."""
    match statements:
        case [ast.FunctionDef() as function] | [ast.FunctionDef() as function, _]:
            return function
    raise CellError(
        cell_number,
        "with `ok_format: false`, a test is one function definition and at most one call of it. "
        "Move the other statements into the function.",
    )
