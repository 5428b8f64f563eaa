"""Extracts the settings of an `nbgrader_config.py` from its syntax tree, without executing it."""

import ast
import posixpath
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from grader.errors import BuildError, GraderError
from grader.text import decode_text, read_file

MAX_CONFIG_MEGABYTES = 1
_MAX_VALUE_LENGTH = 10_000
_MUTATING_METHODS = ("append", "extend", "update")


class ConfigSetting(NamedTuple):
    """An assignment to `c.SECTION.OPTION`. `value` is None unless `is_constant`."""

    section: str
    option: str
    line: int
    value: Any
    is_constant: bool
    is_addition: bool  # `value` extends the previous value

    @property
    def name(self) -> str:
        return f"{self.section}.{self.option}"


def read_config_text(path: Path) -> str:
    """Return the text of the configuration file `path`. Raise BuildError if it is unreadable or too large."""
    try:
        return decode_text(read_file(path, MAX_CONFIG_MEGABYTES))
    except GraderError as error:
        raise BuildError(str(error)) from None


def parse_settings(path: Path) -> list[ConfigSetting]:
    """Return the settings of the file `path` in order. One inside a compound statement is not constant."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(read_config_text(path))
    except SyntaxError as error:
        raise BuildError(f"{path}, line {error.lineno}: {error.msg}. Correct this syntax error.") from None
    except RecursionError, MemoryError:
        raise BuildError(f"{path} is nested too deeply. Write its settings as plain assignments.") from None
    settings = []
    constants: dict[str, Any] = {}
    for statement in tree.body:
        for node in ast.walk(statement):
            for target, expression, is_addition in _list_assignments(node):
                try:
                    value, is_constant = _evaluate_constant(expression, constants), node is statement
                except ValueError, TypeError, KeyError, OverflowError, RecursionError:
                    value, is_constant = None, False
                match target:
                    case ast.Name(name) if is_constant and not is_addition:
                        constants[name] = value
                    case ast.Name(name):
                        constants.pop(name, None)
                    case ast.Attribute(ast.Attribute(_, section), option) if section[0].isupper():
                        value = value if is_constant else None
                        settings.append(
                            ConfigSetting(section, option, target.lineno, value, is_constant, is_addition)
                        )
    return settings


def _list_assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr, bool]]:
    """Return each target that `node` changes, with the new value and whether that is an addition."""
    match node:
        case ast.Assign([ast.Subscript(target, key)], value):
            return [(target, ast.Dict([key], [value]), True)]
        case ast.Assign(targets, value):
            return [(target, value, False) for target in targets]
        case ast.AugAssign(target, _, value):
            return [(target, value, True)]
        case ast.Expr(ast.Call(ast.Attribute(target, method), [value])) if method in _MUTATING_METHODS:
            return [(target, ast.List([value]) if method == "append" else value, True)]
    return []


def _evaluate_constant(node: ast.expr, constants: dict[str, Any]) -> Any:
    """Evaluate literals, `constants`, arithmetic, `dict()` and `os.path.join()`, or raise ValueError."""

    def evaluate(child: ast.expr | None) -> Any:
        if child is None:
            raise ValueError("dictionary unpacking is not constant")
        return _evaluate_constant(child, constants)

    value: Any
    match node:
        case ast.Name(name):
            value = constants[name]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            value = [evaluate(item) for item in items]
        case ast.Dict(keys, items):
            value = {evaluate(key): evaluate(item) for key, item in zip(keys, items, strict=True)}
        case ast.Call(ast.Name("dict"), [], keywords):
            value = {keyword.arg: evaluate(keyword.value) for keyword in keywords}
        case ast.Call(ast.Attribute(ast.Attribute(_, "path"), "join"), arguments, []):
            value = posixpath.join(*map(evaluate, arguments))
        case ast.BinOp(left, ast.Add(), right):
            value = evaluate(left) + evaluate(right)
        case ast.BinOp(left, ast.Mult(), right):
            value = float(evaluate(left)) * float(evaluate(right))
        case _:
            value = ast.literal_eval(node)
    if isinstance(value, str | list) and len(value) > _MAX_VALUE_LENGTH:
        raise ValueError(f"the value is longer than {_MAX_VALUE_LENGTH}")
    return value
