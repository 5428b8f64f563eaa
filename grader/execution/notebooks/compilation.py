"""Compiling a cell to one code object for each top-level statement, as IPython does."""

import __future__

import ast
import marshal
import re
import warnings
from functools import lru_cache
from inspect import CO_NESTED
from typing import NamedTuple

from grader.execution.messages import ExceptionReply

_MAX_CACHED_SOURCE_LENGTH = 20_000
_MATPLOTLIB_USE = re.compile(r"run_line_magic\('(?:matplotlib|pylab)'|(?:import|from) pylab\b")
_COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


class CompiledCell(NamedTuple):
    """The marshalled `statements` of a cell. After them it raises `error`, if that is set."""

    statements: list[bytes]
    error: ExceptionReply | None
    imported_packages: frozenset[str]
    flags: int  # for the compiler: a `__future__` import applies to later cells too


def compile_cell(label: str, source: str, flags: int) -> CompiledCell:
    """Compile `source` with the file name `label` and `flags`. Submissions share the cached result."""
    compile_source = _compile_cached if len(source) <= _MAX_CACHED_SOURCE_LENGTH else _compile_source
    return compile_source(label, source, flags)


def _compile_source(label: str, source: str, flags: int) -> CompiledCell:
    statements, error, packages = [], None, set[str]()
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.parse(source, label).body
            if "import" in source:
                packages.update(*map(_find_imported_packages, nodes))
            if _MATPLOTLIB_USE.search(source):
                packages.add("matplotlib")
            for node in nodes:
                statements.append(_compile_statement(node, label, flags, is_last=node is nodes[-1]))
                if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                    for alias in node.names:
                        flags |= getattr(__future__, alias.name).compiler_flag & ~CO_NESTED
    except _COMPILE_ERRORS as exception:
        error = _describe_compile_error(exception, label)
    return CompiledCell(statements, error, frozenset(packages), flags)


_compile_cached = lru_cache(maxsize=2048)(_compile_source)


def _compile_statement(node: ast.stmt, label: str, flags: int, is_last: bool) -> bytes:
    """Return the marshalled code of `node`. If it `is_last` and is an expression, the code has its value."""
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    if is_last and isinstance(node, ast.Expr):
        code = compile(ast.Expression(node.value), label, "eval", flags, dont_inherit=True, optimize=0)
    else:
        code = compile(ast.Module([node], []), label, "exec", flags, dont_inherit=True, optimize=0)
    return marshal.dumps(code)


def _find_imported_packages(statement: ast.stmt) -> set[str]:
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _describe_compile_error(error: Exception, label: str) -> ExceptionReply:
    line, message, name = 1, "the code is nested too deeply", "SyntaxError"
    if isinstance(error, SyntaxError):
        line, message, name = error.lineno or 1, error.msg, type(error).__name__
    elif isinstance(error, ValueError):
        message = "the code contains a character that is not valid Unicode"
    base_types = (
        ["Exception", "BaseException"]
        if name == "SyntaxError"
        else ["SyntaxError", "Exception", "BaseException"]
    )
    message = message[:1000].encode(errors="backslashreplace").decode()
    return ExceptionReply(name, message, [(label, line, "<module>")], base_types=base_types)
