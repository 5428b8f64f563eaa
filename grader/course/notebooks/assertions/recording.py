"""The code that the master runs in place of a test: the test itself, with probes."""

import ast
from typing import Any

from grader.course.notebooks.assertions.analysis import TestAnalysis
from grader.course.notebooks.assertions.discovery import get_assertion_name, list_displayed_expressions
from grader.course.notebooks.assertions.probes import ProbeTable
from grader.course.notebooks.assertions.splitting import add_probes
from grader.course.notebooks.assertions.syntax import fill_template, rebuild_children, rebuild_tree

_CAPTURE_TEMPLATE = "with __observe__.capture_text(INDEX):\n    BODY"
_EXCEPTION_TEMPLATE = """
try:
    BODY
except Exception as __error__:
    print(*__import__("traceback").format_exception_only(__error__), sep="", end="")
"""


def create_recording_code(
    analysis: TestAnalysis, probes: ProbeTable, points_statement: ast.Expr | None, expects_exception: bool
) -> list[ast.stmt]:
    """Add the probes of the test to `probes`, and return its statements with them.

    With `expects_exception`, the last statement of the doctest prints its exception.
    """
    for assertion in analysis.assertions:
        for condition, _ in assertion.conditions:
            add_probes(condition, condition, analysis, probes)
    if points_statement:
        probes.add_probe(points_statement.value, points_statement.value)
    displayed_statements = list_displayed_expressions(analysis.tree) if analysis.style == "doctest" else set()

    def insert_probes(node: ast.AST) -> Any:
        if node in displayed_statements and isinstance(node, ast.Expr):
            return display_expression(node, rebuild_tree(node.value, insert_probes))
        if isinstance(node, ast.expr):
            return probes.wrap_expression(node, rebuild_children(node, insert_probes))
        return None

    statements = probes.create_prologue(analysis.tree.body[0]) if analysis.tree.body else []
    for statement in analysis.tree.body:
        body = rebuild_children(ast.Module([statement]), insert_probes).body
        if analysis.style == "doctest":
            is_raising = expects_exception and statement is analysis.tree.body[-1]
            body = capture_text(statement, body, probes.add_probe(statement, statement), is_raising)
        statements += body
    return statements


def find_points_statement(analysis: TestAnalysis, source: str) -> ast.Expr | None:
    """Return the last statement of the cell `source` if Jupyter displays it, and it may be a number."""
    statement = analysis.tree.body[-1] if analysis.tree.body and analysis.style == "cell" else None
    if not isinstance(statement, ast.Expr):
        return None
    last_line = source.split("\n")[(statement.end_lineno or 1) - 1].encode()
    if last_line[statement.end_col_offset :].lstrip().startswith(b";"):
        return None
    match statement.value:
        case ast.Constant(value):
            return statement if type(value) in (int, float) else None
        case ast.Call(function) as call:
            is_print = analysis.namespace.resolve(function) == "builtins.print"
            return None if is_print or get_assertion_name(call, analysis.namespace) else statement
    return statement


def display_expression(location: ast.stmt, value: ast.expr) -> list[ast.stmt]:
    """Return the statements that print `value` as the interactive interpreter does."""
    return fill_template("__observe__.display(VALUE)", location, VALUE=value)


def capture_text(location: ast.stmt, body: list[ast.stmt], index: int, is_raising: bool) -> list[ast.stmt]:
    """Return the statements that send to `index` what `body` prints, or with `is_raising` what it raises."""
    if is_raising:
        body = fill_template(_EXCEPTION_TEMPLATE, location, BODY=body)
    return fill_template(_CAPTURE_TEMPLATE, location, INDEX=ast.Constant(index), BODY=body)
