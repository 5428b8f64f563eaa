"""Rewrites each way of expecting a built-in exception, so that an ordinary assertion checks its class."""

import ast
import builtins
from typing import Any

from grader.course.notebooks.assertions.control_flow import has_jump, is_raising_block
from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.notebook_context import HELPER_SUFFIX
from grader.course.notebooks.assertions.syntax import fill_template, rebuild_children

_EXPECTING_FUNCTIONS = ("nose.tools.assert_raises", "numpy.testing.assert_raises", "pytest.raises")
_CLASSES_VARIABLE, _CALL_VARIABLE = f"raised_exceptions{HELPER_SUFFIX}", f"call{HELPER_SUFFIX}"
_TRY_TEMPLATE = "try:\n    BODY\nexcept CLASS:\n    pass\nelse:\n    raise AssertionError(MESSAGE)"
_CALL_TEMPLATE = f"{_CALL_VARIABLE} = {_CALL_VARIABLE}[0](*{_CALL_VARIABLE}[2:], **{_CALL_VARIABLE}[1])"
_RECORDING_TEMPLATE = (
    f"{_CLASSES_VARIABLE} = [base.__name__ for base in __import__('sys').exception().__class__.__mro__]"
)


def rewrite_expected_exceptions(tree: ast.Module, namespace: LibraryNamespace) -> set[ast.stmt]:
    """Add a check to each statement of `tree` that fails unless its code raises a built-in exception.

    Return the statements that raise if no exception occurs. The added checks make them redundant.
    """
    redundant_statements: set[ast.stmt] = set()

    def replace_statement(node: ast.AST) -> Any:
        if not isinstance(node, ast.Expr | ast.With | ast.Try):
            return None
        statements = _convert_to_try(rebuild_children(node, replace_statement), namespace)
        match statements[-1]:
            case ast.Try(body, [handler], orelse) as statement if not any(map(has_jump, body)):
                exception_class = _get_exception_class(handler.type, namespace)
                failure = orelse if is_raising_block(orelse) else body
                if exception_class and is_raising_block(failure) and not is_raising_block(handler.body):
                    is_assert = isinstance(failure[-1], ast.Assert)
                    if failure is orelse or (is_assert and not issubclass(AssertionError, exception_class)):
                        redundant_statements.add(failure[-1])
                        handler.body[:0] = fill_template(_RECORDING_TEMPLATE, statement)
                        statements[:0] = fill_template(f"{_CLASSES_VARIABLE} = []", statement)
                        check = f"assert {exception_class.__name__!r} in {_CLASSES_VARIABLE}"
                        statements += fill_template(check, statement)
        return statements

    tree.body = rebuild_children(tree, replace_statement).body
    return redundant_statements


def _convert_to_try(statement: ast.stmt, namespace: LibraryNamespace) -> list[ast.stmt]:
    """Return `statement` as a `try` statement if it uses `assert_raises` or a variant, or else unchanged."""
    match statement:
        case ast.With([ast.withitem(ast.Call(function, [exception_class], []), None)], body):
            prologue = []
        case ast.Expr(ast.Call(function, [exception_class, callee, *arguments], keywords)):
            keys = [ast.Constant(keyword.arg) if keyword.arg else None for keyword in keywords]
            call = ast.Tuple([callee, ast.Dict([*keys], [keyword.value for keyword in keywords]), *arguments])
            prologue = fill_template(f"{_CALL_VARIABLE} = CALL", statement, CALL=call)
            body = fill_template(_CALL_TEMPLATE, statement)
        case _:
            return [statement]
    is_method = isinstance(function, ast.Attribute) and function.attr == "assertRaises"
    is_expecting = is_method or namespace.resolve(function) in _EXPECTING_FUNCTIONS
    if not is_expecting or not _get_exception_class(exception_class, namespace) or any(map(has_jump, body)):
        return [statement]
    message = ast.Constant(f"{ast.unparse(exception_class)} not raised")
    return prologue + fill_template(
        _TRY_TEMPLATE, statement, BODY=body, CLASS=exception_class, MESSAGE=message
    )


def _get_exception_class(node: ast.expr | None, namespace: LibraryNamespace) -> type[BaseException] | None:
    module, _, name = ((namespace.resolve(node) if node else None) or "").rpartition(".")
    value = getattr(builtins, name, None) if module == "builtins" else None
    return value if isinstance(value, type) and issubclass(value, BaseException) else None
