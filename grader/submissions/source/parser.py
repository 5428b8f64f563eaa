"""Parses source text into top-level statements. A syntax error affects only its own statement."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import TypeGuard

from msgspec import Struct

lazy from grader.submissions.source.statements import SourceStatement, split_statements

_BINDING = re.compile(r"(?:async\s+)?(?:def|class)\s+(\w+)|(\w+)\s*=(?!=)")


class InvalidStatement(Struct, frozen=True):
    """A statement that is not valid Python. `name` is what it was intended to define."""

    lineno: int
    message: str
    name: str | None


def parse_statements(text: str) -> list[ast.stmt | InvalidStatement]:
    """Return the top-level statements of `text`, with an `InvalidStatement` for each that does not parse."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return list(_parse_strictly(text))
        except SyntaxError:
            return list(_recover_statements(re.sub(r"\r\n?", "\n", text.replace("\0", ""))))


def _parse_strictly(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except RecursionError, MemoryError:
        raise SyntaxError("the code is nested too deeply") from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


def _recover_statements(text: str) -> Iterator[ast.stmt | InvalidStatement]:
    """Parse each top-level statement of `text` once, on its own."""
    follows_error = False
    function_names: set[str] = set()
    protected_names: set[str] = set()
    for statement in split_statements(text):
        nodes = _parse_statement(statement)
        if isinstance(nodes, InvalidStatement):
            # Nameless text after an error is the rest of the same broken statement.
            if nodes.name or not follows_error:
                yield nodes
            # An unclosed string may have been meant to disable old code, which must not replace a function.
            if statement.header.code.startswith('"') and "unterminated triple" in nodes.message:
                protected_names |= function_names
                function_names.clear()
        else:
            for node in nodes:
                if is_implemented(node):
                    if node.name in protected_names:
                        continue
                    function_names.add(node.name)
                yield node
        follows_error = isinstance(nodes, InvalidStatement)


def _parse_statement(statement: SourceStatement) -> list[ast.stmt] | InvalidStatement:
    first_line = statement.lines[0]
    # A wrapper block accepts the indentation, whereas dedenting would change multiline strings.
    is_wrapped = first_line.indent > 0 and not statement.is_misindented
    line_offset = first_line.number - 1 - is_wrapped
    try:
        nodes = _parse_strictly("if 1:\n" * is_wrapped + statement.source)
    except SyntaxError as error:
        binding = _BINDING.match(statement.header.code)
        name = (binding[1] or binding[2]) if binding else None
        line_number = max(first_line.number, line_offset + (error.lineno or 1))
        return InvalidStatement(line_number, _remove_line_numbers(error.msg), name)
    if is_wrapped and isinstance(nodes[0], ast.If):
        nodes = nodes[0].body
    return [ast.increment_lineno(node, line_offset) for node in nodes]


def _remove_line_numbers(message: str) -> str:
    """Remove line numbers from `message`, since they count from the start of the statement."""
    return re.sub(r" \(detected at line \d+\)| on line \d+", "", message)


def is_stub(node: ast.AST | None) -> bool:
    """Return whether `node` is a function with only placeholders, or a class whose methods are all such.

    `raise NotImplementedError` is an example of a placeholder. `name = lambda x: ...` is a stub too.
    """
    if function := get_assigned_lambda(node):
        return isinstance(function.body, ast.Constant) and function.body.value is ...
    if isinstance(node, ast.ClassDef):
        methods = [statement for statement in node.body if isinstance(statement, ast.FunctionDef)]
        return bool(methods) and all(map(is_stub, methods))
    return isinstance(node, ast.FunctionDef) and all(map(is_placeholder, node.body))


def is_implemented(node: ast.AST | None) -> TypeGuard[ast.FunctionDef | ast.ClassDef]:
    """Return whether `node` is a `def` or a `class` that is not a stub."""
    return isinstance(node, ast.FunctionDef | ast.ClassDef) and not is_stub(node)


def get_assigned_lambda(node: ast.AST | None) -> ast.Lambda | None:
    """Return the lambda if `node` has the form `name = lambda ...`, or else None."""
    match node:
        case ast.Assign([ast.Name()], ast.Lambda() as function):
            return function
    return None


def is_no_op(node: ast.AST | None) -> bool:
    """Return whether `node` is `pass` or a constant expression, such as a docstring."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def is_placeholder(node: ast.stmt) -> bool:
    """Return whether `node` is `raise NotImplementedError`, or has no effect."""
    if isinstance(node, ast.Raise):
        exception = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        return isinstance(exception, ast.Name) and exception.id == "NotImplementedError"
    return is_no_op(node)
