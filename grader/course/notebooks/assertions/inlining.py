"""Moves a comparison that a test assigns to a variable into the assertions that read that variable.

In `error = abs(f(2) - 4)` and `assert error < 1e-9`, the child would otherwise send only `error`.
"""

import ast
import copy
from typing import Any

from grader.course.notebooks.assertions.discovery import get_assertion_name
from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.notebook_context import HELPER_SUFFIX
from grader.course.notebooks.assertions.operations import NOT_LITERAL, evaluate_literal, find_operation
from grader.course.notebooks.assertions.purity import is_pure_call
from grader.course.notebooks.assertions.syntax import (
    fill_template,
    find_declared_names,
    find_loaded_names,
    list_blocks,
    rebuild_children,
    rebuild_tree,
)

_COMPARING_NAMES = ("allclose", "array_equal", "array_equiv", "equals", "isclose")
_COMPUTING_NAMES = "abs absolute all amax amin any fabs float max mean min norm sqrt square sum"
_MAX_NODE_COUNT = 200  # of an inlined expression, whose size could double with each assignment


def is_comparison(node: ast.AST) -> bool:
    """Return whether `node` compares two values, or computes their difference."""
    match node:
        case ast.BinOp(_, ast.Sub()) | ast.Compare():
            return True
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name in _COMPARING_NAMES
    return False


def _creates_object(node: ast.expr) -> bool:
    """Return whether the value of `node` is a new object, rather than an operand or a view of one."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name in _COMPUTING_NAMES.split():
            return True
    return isinstance(node, ast.BinOp | ast.UnaryOp) or is_comparison(node)


class ComparisonInliner:
    """Inlines the comparisons of `tree`. Other cells read `shared_names`.

    Each operand is evaluated once, into a temporary variable. `operand_by_name` has its expression.
    """

    def __init__(self, tree: ast.Module, namespace: LibraryNamespace, shared_names: set[str]) -> None:
        self.operand_by_name: dict[str, ast.expr] = {}
        self._tree, self._namespace = tree, namespace
        self._shared_names = shared_names | find_declared_names(tree)

    def inline_comparisons(self) -> None:
        """Modify `tree`, and remove each assignment that is no longer read."""
        owners = [node for node in ast.walk(self._tree) if isinstance(node, ast.stmt)]
        blocks = [block for node in owners if type(node) is not ast.ClassDef for block in list_blocks(node)]
        assignments = [
            (block, statement, name)
            for block in [self._tree.body, *blocks]
            for statement in block.copy()
            if (name := self._inline_assignment(block, statement))
        ]
        for block, statement, name in reversed(assignments):
            if name not in self._shared_names and name not in find_loaded_names(self._tree):
                block.remove(statement)

    def _inline_assignment(self, block: list[ast.stmt], statement: ast.stmt) -> str | None:
        """Inline `statement` of `block` and return its variable, if it assigns a comparison."""
        match statement:
            case ast.Assign([ast.Name(name)], value) if self._derives_from_comparison(value):
                index = block.index(statement)
            case _:
                return None
        input_names = find_loaded_names(value)
        fields = self._find_reading_fields(block[index + 1 :], name, input_names)
        if not fields or name in input_names or len(list(ast.walk(value))) > _MAX_NODE_COUNT:
            return None
        operand_assignments: list[ast.stmt] = []

        def extract_operand(node: ast.AST) -> Any:
            if not isinstance(node, ast.expr) or self._derives_from_comparison(node):
                return None
            is_callee = any(node is getattr(parent, "func", None) for parent in ast.walk(value))
            if isinstance(node, ast.Name) or evaluate_literal(node) is not NOT_LITERAL:
                return node
            if is_callee:  # the receiver of a method is an operand
                return node if self._namespace.resolve(node) else None
            variable = f"operand_{len(self.operand_by_name)}{HELPER_SUFFIX}"
            self.operand_by_name[variable] = node
            operand_assignments.extend(fill_template(f"{variable} = VALUE", statement, VALUE=node))
            return ast.copy_location(ast.Name(variable), node)

        statement.value = rebuild_children(value, extract_operand)
        block[index:index] = operand_assignments

        def replace_variable(node: ast.AST) -> Any:
            is_variable = isinstance(node, ast.Name) and node.id == name
            return copy.deepcopy(statement.value) if is_variable else None

        for reader, field in fields:
            setattr(reader, field, rebuild_tree(getattr(reader, field), replace_variable))
        return name

    def _find_reading_fields(
        self, statements: list[ast.stmt], name: str, input_names: set[str]
    ) -> list[tuple[ast.stmt, str]]:
        """Return the conditions and values that read `name`, up to one that may change `input_names`."""
        fields: list[tuple[ast.stmt, str]] = []
        for statement in statements:
            match statement:
                case ast.Assert(expression) | ast.If(expression):
                    field = "test"
                case ast.Expr(expression):
                    field = "value"
                case ast.Assign([ast.Name(target)], expression) if target not in {name, *input_names}:
                    field = "value"
                    if name in find_loaded_names(expression) and not _creates_object(expression):
                        break  # `target` may be an alias, by which the test modifies the value
                case _:
                    break
            if not all(map(self._is_side_effect_free, ast.walk(expression))):
                break
            if name in find_loaded_names(expression) and not self._is_print(expression):
                fields.append((statement, field))
            if isinstance(statement, ast.If):
                break
        return fields

    def _derives_from_comparison(self, node: ast.expr) -> bool:
        """Return whether a predicate can compute `node` from a comparison, without a short circuit."""
        match node:
            case ast.Compare(_, [ast.In() | ast.NotIn()] | [_, _, *_]):  # `in` may advance an iterator
                return False
            case ast.BinOp() | ast.Call() | ast.Compare() | ast.UnaryOp():
                operation = find_operation(node, self._namespace)
                return bool(
                    operation
                    and (is_comparison(node) or any(map(self._derives_from_comparison, operation.arguments)))
                )
        return False

    def _is_side_effect_free(self, node: ast.AST) -> bool:
        """Return whether `node` itself neither binds a name nor calls the student's code."""
        if isinstance(node, ast.Call):
            is_library_call = is_pure_call(node, self._namespace) or get_assertion_name(node, self._namespace)
            return bool(is_library_call) or self._is_print(node)
        return not isinstance(node, ast.NamedExpr | ast.Lambda | ast.comprehension | ast.Await | ast.Yield)

    def _is_print(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Call) and self._namespace.resolve(node.func) == "builtins.print"
