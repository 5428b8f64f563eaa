"""The paths that a master's code names, as globs, found without running it."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator

from grader.course.notebooks.source_analysis import iter_nodes

_MAX_PATH_CHARACTERS = 300
_MAX_EXPRESSION_DEPTH = 50
_JOINING_FUNCTIONS = {"join", "Path", "PurePath"}
_NORMALIZING_FUNCTIONS = {"abspath", "normpath", "realpath", "str"}
# Their strings are command lines, in which any word may be a path.
_COMMAND_FUNCTIONS = {"getoutput", "magic", "run_cell_magic", "run_line_magic", "system"}
_WORD = re.compile(r"""[^\s"'`<>|;,=:?()]+""")
_QUOTED_TEXT = re.compile(r"""(["'])([^"'\n]+)\1""")


def iter_path_patterns(sources: Iterable[str]) -> Iterator[str]:
    """Yield a glob for each expression of `sources` that may be a path, with `*` for its computed parts."""
    for node in iter_nodes(sources):
        for text in _iter_texts(node):
            pattern = f"*{text}" if re.fullmatch(r"\.\w+", text) else text
            pattern = re.sub(r"\{\w*\}|%\d*[ds]", "*", pattern).replace("\\", "/")
            if 0 < len(pattern) <= _MAX_PATH_CHARACTERS and pattern.isprintable() and _is_specific(pattern):
                yield posixpath.normpath(pattern)
                if pattern.endswith(".shp"):  # a shapefile is several files with one stem
                    yield posixpath.normpath(f"{pattern.removesuffix('shp')}???")


def _is_specific(pattern: str) -> bool:
    """Return whether `pattern` is literal, or has a literal suffix or directory."""
    return "*" not in pattern or bool(re.search(r"\.\w+$|^[\w./-]*\w/", pattern))


def _iter_texts(node: ast.AST) -> Iterator[str]:
    """Yield the value of `node` as a path, and the paths within it if it is a command line or a URI."""
    match node:
        case ast.Call(ast.Attribute(attr=name), arguments) if name in _COMMAND_FUNCTIONS:
            words = [_evaluate_path(argument) for argument in arguments]
            is_script = words[:1] == ["run"]  # `%run` adds the suffix
            for line in words[name.startswith("run_") :]:
                yield from (match[2] for match in _QUOTED_TEXT.finditer(line))
                yield from _WORD.findall(line)
                yield from (f"{word}.py" for word in _WORD.findall(line) if is_script)
        case ast.Constant(str(text)):
            yield text
            if uri := re.fullmatch(r"(?:\w+:///|file:)([^?]+).*", text):
                yield uri[1]
            elif command := re.fullmatch(r"python[\d.]* (.+)", text):
                yield from _WORD.findall(command[1])
        case ast.JoinedStr():
            yield _evaluate_path(node)
        # Below the notebook, the literal parts of such an expression select its files already.
        case ast.BinOp() | ast.Call() if (path := _evaluate_path(node))[:1] != "*":
            if posixpath.normpath(path).startswith("../"):
                yield path


def _evaluate_path(node: ast.AST, depth: int = 0) -> str:
    """Return the string or path `node`, at `depth` in its expression, with `*` for each unknown part."""

    def evaluate_operand(operand: ast.AST) -> str:
        return _evaluate_path(operand, depth + 1) if depth < _MAX_EXPRESSION_DEPTH else "*"

    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(values):
            return "".join(map(evaluate_operand, values))
        case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
            return ("/" if isinstance(operator, ast.Div) else "").join(map(evaluate_operand, (left, right)))
        case ast.Attribute(value, "parent"):
            return f"{evaluate_operand(value)}/.."
        case ast.Name("__file__"):
            return "module.py"
        case ast.Attribute(attr="pardir"):
            return ".."
        case ast.Call(ast.Attribute(value, "resolve" | "absolute")):
            return evaluate_operand(value)
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name), arguments):
            if name in ("cwd", "getcwd"):
                return "."
            if name in _JOINING_FUNCTIONS | _NORMALIZING_FUNCTIONS:
                return "/".join(map(evaluate_operand, arguments)) or "."
            if name == "dirname" and arguments:
                return f"{evaluate_operand(arguments[0])}/.."
    return "*"
