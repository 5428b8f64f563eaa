"""Finds the statements of a test that assert something, and the conditions that each consists of."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from grader.course.notebooks.assertions.control_flow import is_raising_block
from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.notebook_context import NotebookContext
from grader.course.notebooks.assertions.syntax import (
    DEFINITION_TYPES,
    Parents,
    iterate_ancestors,
    walk_scope,
)
from grader.judges.predicates.functions import ASSERTION_NAMES

# "assert": the statement. "call": of an assertion function. "branch": an `if` with a block that raises.
# "display": an expression of a doctest, which asserts only if the master's value is a boolean.
type AssertionForm = Literal["assert", "call", "branch", "display"]

_ASSERTING_NAME_PATTERN = re.compile(r"assert|^_*test|_test$|check|verify|expect|validate|raises|^fail", re.I)


@dataclass(eq=False)
class Assertion:
    """A `statement` that passes if each of `conditions`, in order, has the truth value given with it."""

    statement: ast.stmt
    form: AssertionForm
    conditions: list[tuple[ast.expr, bool]]


def get_assertion_name(call: ast.Call, namespace: LibraryNamespace) -> str | None:
    """Return the name in `ASSERTION_NAMES` of the function that `call` calls, if it is there."""
    name = namespace.resolve(call.func)
    match call.func:
        case ast.Attribute(ast.Name(), method) if name is None:
            name = f"unittest.TestCase.{method}"
        case ast.Attribute(ast.Call(owner), method) if namespace.resolve(owner) == "unittest.TestCase":
            name = f"unittest.TestCase.{method}"
    return name if name in ASSERTION_NAMES else None


def find_assertions(
    tree: ast.Module, parents: Parents, namespace: LibraryNamespace, is_doctest: bool
) -> list[Assertion]:
    """Return the assertions of `tree` that have a condition, in source order."""
    assertions = []
    for statement in _list_statements(tree):
        match statement:
            case ast.Assert(test) if not is_raising_block([statement]):
                assertions.append(Assertion(statement, "assert", _list_conjuncts(test, True)))
            case ast.Expr(ast.Call() as call) if get_assertion_name(call, namespace):
                assertions.append(Assertion(statement, "call", [(call, True)]))
            case ast.If(test, body, orelse) if is_raising_block(body) or is_raising_block(orelse):
                assertions.append(
                    Assertion(statement, "branch", _list_conjuncts(test, not is_raising_block(body)))
                )
            case ast.Expr(value) if is_doctest and parents[statement] is tree:
                is_conjunction = isinstance(value, ast.BoolOp) and isinstance(value.op, ast.And)
                values = value.values if isinstance(value, ast.BoolOp) and is_conjunction else [value]
                assertions.append(Assertion(statement, "display", [(item, True) for item in values]))
    return assertions


def find_other_assertions(
    tree: ast.Module, parents: Parents, assertions: list[Assertion], context: NotebookContext
) -> list[ast.stmt]:
    """Return the statements that may fail a test explicitly, but are not part of `assertions`."""
    statements = {assertion.statement for assertion in assertions}
    local_names = {node.name for node in ast.walk(tree) if isinstance(node, DEFINITION_TYPES)}

    def is_asserting_call(call: ast.expr) -> bool:
        name = ast.unparse(call.func) if isinstance(call, ast.Call) else ""
        if not name or name in local_names or name in context.answer_names:
            return False
        if definition := context.definitions.get(name):
            return any(isinstance(node, ast.Assert | ast.Raise) for node in ast.walk(definition))
        return bool(_ASSERTING_NAME_PATTERN.search(name.rpartition(".")[2]))

    def is_other_assertion(statement: ast.stmt) -> bool:
        match statement:
            case ast.Raise() | ast.Assert():  # in a handler, it only reports an earlier exception
                is_in_handler = any(
                    type(n) is ast.ExceptHandler for n in iterate_ancestors(statement, parents)
                )
                return parents[statement] not in statements and not is_in_handler
            case ast.Expr(value):
                return is_asserting_call(value)
            case ast.With(items):
                return any(is_asserting_call(item.context_expr) for item in items)
        return False

    checked_statements = {assertion.statement for assertion in assertions if assertion.form != "display"}
    return [s for s in _list_statements(tree) if s not in checked_statements and is_other_assertion(s)]


def list_displayed_expressions(tree: ast.Module) -> set[ast.AST]:
    """Return the expression statements of `tree` whose values the interactive interpreter prints."""
    return {node for node in walk_scope(tree) if isinstance(node, ast.Expr)}


def _list_statements(tree: ast.Module) -> list[ast.stmt]:
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    return sorted(statements, key=lambda statement: (statement.lineno, statement.col_offset))


def _list_conjuncts(node: ast.expr, expected_truth: bool) -> list[tuple[ast.expr, bool]]:
    """Return the conditions that all hold exactly if the truth value of `node` is `expected_truth`."""
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return _list_conjuncts(operand, not expected_truth)
        case ast.BoolOp(operator, values) if isinstance(operator, ast.And) == expected_truth:
            return [condition for value in values for condition in _list_conjuncts(value, expected_truth)]
    return [(node, expected_truth)]
