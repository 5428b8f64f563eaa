"""Whether a test's own code handles the failure of a check. The student's code must not."""

import ast
import builtins
import re
from collections.abc import Iterator
from functools import lru_cache

from grader.execution.notebooks.cells import OBSERVE_BUILTIN

# The functions of pytest, unittest, nose, NumPy and contextlib that catch an exception class.
_EXCEPTION_CONTEXT_NAME = re.compile(r"(?:assert_?)?raises(?:_?regexp?)?|suppress", re.IGNORECASE)


@lru_cache(maxsize=1024)
def is_failure_handled(code: str, check_index: int, exception_class: type[BaseException]) -> bool:
    """Return whether the test `code` may continue after its check `check_index` raises `exception_class`."""
    tree = ast.parse(code)
    guarded_nodes = list(_find_guarded_nodes(tree, exception_class))
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in guarded_nodes:  # the list grows by the functions that guarded code refers to
        if _get_check_index(node) == check_index:
            return True
        if isinstance(node, ast.Name | ast.Attribute):
            name = node.id if isinstance(node, ast.Name) else node.attr
            for function in [function for function in functions if function.name == name]:
                functions.remove(function)
                guarded_nodes.extend(ast.walk(function))
    return False


def list_unconditional_checks(code: str) -> list[int]:
    """Return the indices of the checks that are top-level statements of the test `code`."""
    calls = [statement.value for statement in ast.parse(code).body if isinstance(statement, ast.Expr)]
    return [index for index in map(_get_check_index, calls) if index is not None]


def _get_check_index(node: ast.AST) -> int | None:
    """Return the index of the check that `node` executes, or None if it is not a call of `__observe__`."""
    match node:
        case ast.Call(
            ast.Name(name) | ast.Attribute(ast.Name(name), "capture_text"), [ast.Constant(int(index)), *_]
        ):
            return index if name == OBSERVE_BUILTIN else None
    return None


def _find_guarded_nodes(tree: ast.AST, exception_class: type[BaseException]) -> Iterator[ast.AST]:
    """Yield the nodes of `tree` whose `exception_class` is caught and not raised again."""
    for node in ast.walk(tree):
        guarded_code: list[ast.stmt] | list[ast.expr] = []
        if isinstance(node, ast.Try | ast.TryStar):
            handler = next(
                (item for item in node.handlers if _matches_class(item.type, exception_class)), None
            )
            guarded_code = node.body if handler and not _always_raises(handler.body) else []
        elif isinstance(node, ast.With):
            if any(_expects_exception(item.context_expr, exception_class) for item in node.items):
                guarded_code = node.body
        elif isinstance(node, ast.Call) and _expects_exception(node, exception_class):
            guarded_code = node.args
        for guarded_node in guarded_code:
            yield from ast.walk(guarded_node)


def _always_raises(statements: list[ast.stmt]) -> bool:
    for statement in statements:
        match statement:
            case ast.Raise() | ast.Assert(ast.Constant(False | 0)):
                return True
            case ast.Expr() | ast.Assign() | ast.AugAssign():
                continue
        break
    return False


def _expects_exception(node: ast.expr, exception_class: type[BaseException]) -> bool:
    return (
        isinstance(node, ast.Call)
        and bool(_EXCEPTION_CONTEXT_NAME.fullmatch(ast.unparse(node.func).rpartition(".")[2]))
        and any(_matches_class(argument, exception_class) for argument in node.args)
    )


def _matches_class(node: ast.expr | None, exception_class: type[BaseException]) -> bool:
    """Return whether the `except` clause's expression `node` may match `exception_class`."""
    if isinstance(node, ast.Tuple):
        return any(_matches_class(item, exception_class) for item in node.elts)
    if isinstance(node, ast.Name) and isinstance(named_class := getattr(builtins, node.id, None), type):
        return issubclass(exception_class, named_class)
    return True
