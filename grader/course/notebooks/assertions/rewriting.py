"""Turns a test that the master has passed into the child's code and the grader's checks."""

import ast
import numbers
import re
from collections import defaultdict
from typing import Any

import numpy as np

from grader.codec.operands import decode_operand, encode_operand
from grader.course.notebooks.assertions.analysis import TestAnalysis
from grader.course.notebooks.assertions.bindings import NameBinding
from grader.course.notebooks.assertions.control_flow import is_raising_block
from grader.course.notebooks.assertions.discovery import Assertion, list_displayed_expressions
from grader.course.notebooks.assertions.notebook_context import HELPER_SUFFIX, list_assignments
from grader.course.notebooks.assertions.operations import get_message_keyword
from grader.course.notebooks.assertions.probes import MAX_EXECUTION_COUNT, ProbeTable
from grader.course.notebooks.assertions.recording import capture_text, display_expression
from grader.course.notebooks.assertions.splitting import ConditionSplitter, SplitCondition
from grader.course.notebooks.assertions.syntax import (
    fill_template,
    find_loaded_names,
    rebuild_children,
    rebuild_tree,
)
from grader.models.notebooks import Check

_BRANCH_TEMPLATE = "try:\n    CHECKS\nexcept AssertionError:\n    FAILURE"
_BOOLEAN_FUNCTIONS = ("allclose", "array_equal", "isinstance", "equals", "startswith", "endswith")
_MAX_TEXT_LENGTH = 500


class TestRewriter:
    """Rewrites the test of `analysis`, given the values in `probes`.

    With `is_hidden`, failure messages are omitted, since no student sees them and they name expected values.
    """

    def __init__(self, analysis: TestAnalysis, probes: ProbeTable, is_hidden: bool) -> None:
        self.checks: list[Check] = []
        self.child_lines = {statement.lineno for statement in analysis.other_assertions}
        self._analysis, self._probes, self._is_hidden = analysis, probes, is_hidden
        # The code that replaces a statement. The original nodes in it are subject to replacement in turn.
        self._replacements: dict[ast.AST, list[ast.stmt]] = {}
        self._text_checks: dict[ast.AST, tuple[int, bool]] = {}
        self._boolean_displays: set[ast.AST] = set()
        self._removed_nodes: set[ast.AST] = set()

    def add_assertion(self, assertion: Assertion) -> None:
        """Replace `assertion` by checks, as far as the grader can decide it."""
        statement = assertion.statement
        context = self._analysis.control_flow.get_context(statement)
        counts = [self._probes.execution_counts[condition] for condition, _ in assertion.conditions]
        if assertion.form == "display" and not self._is_boolean_display(assertion):
            return
        if context.is_fixed and not any(counts):  # it is never executed
            return
        is_unsafe = context.is_opaque or (context.is_caught and assertion.form == "branch")
        if is_unsafe or max(counts) > MAX_EXECUTION_COUNT:
            self.child_lines.add(statement.lineno)
            return
        body: list[ast.stmt] = []
        conditions = assertion.conditions
        if assertion.form == "display":
            self._boolean_displays.add(statement)
        if assertion.form == "display" and not self._get_master_value(conditions[-1][0]):
            conditions = [(conditions[0][0], False)]
        for index, (condition, expected_truth) in enumerate(conditions):
            splitter = ConditionSplitter(condition, self._analysis, self._probes, context.is_fixed)
            split = splitter.split_condition(assertion.form == "call", expected_truth)
            if split is None or splitter.is_decided_in_child(split):
                self.child_lines.add(statement.lineno)
            if split is None:
                return
            predicate = split.predicate if expected_truth else ast.UnaryOp(ast.Not(), split.predicate)
            if assertion.form == "display" and index == len(conditions) - 1:
                predicate = _require_boolean(predicate, split.predicate)
            count = counts[index] if context.is_fixed else None
            call = self._add_check(statement, SplitCondition(predicate, split.operands), count)
            call.keywords = self._create_message(assertion, context.is_caught)
            body += self._require_modules(condition, statement)
            body += fill_template("CALL", statement, CALL=call)
        self._replacements[statement] = (
            _wrap_branch(statement, body) if isinstance(statement, ast.If) else body
        )

    def add_points(self, statement: ast.Expr) -> None:
        """Send the value of the last `statement` as the points, if the master's value is a number."""
        value = self._get_master_value(statement.value)
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            text = ast.unparse(statement)
            self.checks.append(Check(statement.lineno, text, "_0", [text], execution_count=1, kind="points"))
            code = f"__observe__({len(self.checks) - 1}, VALUE)"
            self._replacements[statement] = fill_template(code, statement, VALUE=statement.value)
            if not self._analysis.independence.is_independent(statement.value):
                self.child_lines.add(statement.lineno)

    def add_text(self, statement: ast.stmt, expected_texts: list[str], is_raising: bool) -> None:
        """Require that the top-level `statement` of a doctest prints one of `expected_texts`."""
        if statement in self._boolean_displays:  # a check decides its last line
            expected_texts = [re.sub(r"(np\.)?(True|False)_?\n\Z", "", expected_texts[0])]
        has_calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
        is_display = isinstance(statement, ast.Expr) and statement not in self._replacements
        if expected_texts == [""] and not (has_calls or is_display):
            return
        comparisons = [f"doctest.check_output(_{index + 1}, _0, 0)" for index in range(len(expected_texts))]
        text = self._get_text(statement)
        master_values = {index + 1: [encode_operand(item)] for index, item in enumerate(expected_texts)}
        operands = [text, *["expected output"] * len(expected_texts)]
        self._text_checks[statement] = (len(self.checks), is_raising)
        self.checks.append(
            Check(statement.lineno, text, " or ".join(comparisons), operands, master_values, 1, kind="text")
        )

    def create_completion_check(self) -> list[ast.stmt]:
        """Return a last check if all others are optional, so that a run without observations fails."""
        if not self.checks or any(check.execution_count for check in self.checks):
            return []
        statement = self._analysis.tree.body[-1]
        self.checks.append(Check(statement.lineno, self.checks[-1].text, "True", [], execution_count=1))
        return fill_template(f"__observe__({len(self.checks) - 1})", statement)

    def create_statements(self, public_source: str) -> list[ast.stmt]:
        """Return the child's code, without the assignments that only the master's values needed.

        Those in `public_source` remain, since the student's code may read a global that they bind.
        """
        public_statements = list_assignments(public_source) if self._analysis.style == "cell" else set()
        table = self._analysis.independence.table
        loads_by_binding: dict[NameBinding, set[ast.AST]] = defaultdict(set)
        for load, binding in table.binding_by_load.items():
            loads_by_binding[binding].add(load)
        candidates = [
            binding
            for binding in loads_by_binding
            if self._analysis.independence.is_removable(binding)
            and not (binding.is_global and ast.unparse(binding.statement) in public_statements)
        ]
        while True:
            statements = self._rebuild_statements()
            nodes = {node for statement in statements for node in ast.walk(statement)}
            unused_bindings = [
                binding for binding in candidates if nodes.isdisjoint(loads_by_binding[binding])
            ]
            if not unused_bindings:
                return statements
            for binding in unused_bindings:
                candidates.remove(binding)
                is_whole_statement = getattr(binding.statement, "value", None) in binding.values
                self._removed_nodes.update([binding.statement] if is_whole_statement else binding.values)

    def _rebuild_statements(self) -> list[ast.stmt]:
        tree = self._analysis.tree
        displayed_statements = (
            list_displayed_expressions(tree) if self._analysis.style == "doctest" else set()
        )

        def replace_node(node: ast.AST) -> Any:
            if node in self._removed_nodes:
                return self._require_modules(node, node) if isinstance(node, ast.stmt) else ast.Constant(None)
            if node in self._replacements:
                return rebuild_children(ast.Module(self._replacements[node]), replace_node).body
            if node in displayed_statements and isinstance(node, ast.Expr):
                return display_expression(node, rebuild_tree(node.value, replace_node))
            return None

        statements: list[ast.stmt] = []
        for statement in tree.body:
            replacement = rebuild_tree(statement, replace_node)
            body = replacement if isinstance(replacement, list) else [replacement]
            if statement in self._text_checks:
                body = capture_text(
                    statement,
                    body or [ast.copy_location(ast.Pass(), statement)],
                    *self._text_checks[statement],
                )
            statements += body
        return statements

    def _require_modules(self, node: ast.AST, location: ast.stmt) -> list[ast.stmt]:
        """Return statements that raise NameError, as `node` would, if the student omitted an import."""
        if any(isinstance(child, ast.BoolOp | ast.IfExp) for child in ast.walk(node)):
            return []
        names = find_loaded_names(node) & self._analysis.context.solution_modules
        return fill_template("\n".join(sorted(names)), location)

    def _add_check(self, statement: ast.stmt, split: SplitCondition, execution_count: int | None) -> ast.Call:
        """Append the check for `split`, and return the call that executes it."""
        master_values = {i: item.master_values for i, item in enumerate(split.operands) if item.master_values}
        operands = [self._get_text(operand.node) for operand in split.operands]
        predicate = ast.unparse(split.predicate)
        self.checks.append(
            Check(
                statement.lineno,
                self._get_text(statement),
                predicate,
                operands,
                master_values,
                execution_count,
            )
        )
        sent_nodes = [operand.node for operand in split.operands if not operand.master_values]
        return ast.Call(ast.Name("__observe__"), [ast.Constant(len(self.checks) - 1), *sent_nodes])

    def _create_message(self, assertion: Assertion, is_caught: bool) -> list[ast.keyword]:
        message: ast.expr | None = None
        match assertion.statement:
            case ast.Assert(_, message):
                pass
            case ast.Expr(ast.Call() as call) if assertion.form == "call" and (
                keyword := get_message_keyword(call)
            ):
                message = keyword.value
        if message is None or (self._is_hidden and not is_caught):
            return []
        return [ast.keyword("message", ast.Lambda(ast.arguments(), message))]

    def _get_text(self, node: ast.stmt | ast.expr) -> str:
        """Return the source of `node` for a report, without the names that the analysis introduced."""

        def restore_operand(child: ast.AST) -> Any:
            operand = self._analysis.operand_by_name.get(child.id) if isinstance(child, ast.Name) else None
            return operand and rebuild_tree(operand, restore_operand)

        node = rebuild_tree(node, restore_operand)
        text = f"if {ast.unparse(node.test)}:" if isinstance(node, ast.If) else ast.unparse(node)
        text = text.replace(HELPER_SUFFIX, "")
        return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:_MAX_TEXT_LENGTH]} …"

    def _get_master_value(self, node: ast.expr) -> Any:
        values = self._probes.values[node]
        return decode_operand(values[0]) if values else None

    def _is_boolean_display(self, assertion: Assertion) -> bool:
        """Return whether the master displayed True, or displayed False for a single condition."""
        value = self._get_master_value(assertion.conditions[-1][0])
        if isinstance(value, bool | np.bool_) and (value or len(assertion.conditions) == 1):
            return True
        if len(assertion.conditions) > 1:
            self.child_lines.add(assertion.statement.lineno)
        return False


def _wrap_branch(statement: ast.If, checks: list[ast.stmt]) -> list[ast.stmt]:
    """Return the equivalent of the `if` `statement`, whose raising block runs if one of `checks` fails."""
    failure, success = statement.body, statement.orelse
    if not is_raising_block(failure):
        failure, success = success, failure
    return [*fill_template(_BRANCH_TEMPLATE, statement, CHECKS=checks, FAILURE=failure), *success]


def _require_boolean(predicate: ast.expr, value: ast.expr) -> ast.expr:
    """Return `predicate` with the condition that `value` is a boolean: `array([True])` prints otherwise."""
    match value:
        case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.In() | ast.NotIn() | ast.Is() | ast.IsNot()]):
            return predicate
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), _, []) if name in _BOOLEAN_FUNCTIONS:
            return predicate
    classes = ast.parse("(bool, numpy.bool_)", mode="eval").body
    return ast.BoolOp(ast.And(), [predicate, ast.Call(ast.Name("isinstance"), [value, classes])])
