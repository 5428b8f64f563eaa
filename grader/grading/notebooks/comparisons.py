"""Find the two values whose comparison made a check fail, in the syntax of its predicate."""

import ast
import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.judges.predicates.evaluation import evaluate_expression, evaluate_predicate, get_qualified_name
from grader.models.notebooks import Check

# By the last part of a function's name, in lower case and without underscores.
_TRUTH_NAMES = ("all", "assert", "asserttrue", "bool", "ok")
_EQUALITY_NAMES = ("allclose", "arrayequiv", "assertallclose", "checkoutput", "eq", "equals", "isclose")
_OPERATORS_BY_ASSERTION: dict[str, type[ast.cmpop]] = {
    "assertgreater": ast.Gt,
    "assertgreaterequal": ast.GtE,
    "assertless": ast.Lt,
    "assertlessequal": ast.LtE,
    "assertin": ast.In,
    "assertnotin": ast.NotIn,
    "assertis": ast.Is,
    "assertisnot": ast.IsNot,
    "assertnotequal": ast.NotEq,
}
_RELATIONS: dict[type[ast.cmpop], tuple[str, str]] = {  # of the left side to the right, and the converse
    ast.Eq: ("be", "be"),
    ast.Is: ("be", "be"),
    ast.NotEq: ("not be", "not be"),
    ast.IsNot: ("not be", "not be"),
    ast.Lt: ("be less than", "be greater than"),
    ast.LtE: ("be at most", "be at least"),
    ast.Gt: ("be greater than", "be less than"),
    ast.GtE: ("be at least", "be at most"),
    ast.In: ("be in", "contain"),
    ast.NotIn: ("not be in", "not contain"),
}
EQUALITY_RELATION, INSTANCE_RELATION = "be", "be an instance of"


class FailedComparison(NamedTuple):
    """The student's value `actual`, whose source is `name`, should `relation` the value `expected`.

    `expected_name` is empty if `expected` does not depend on the student's code. `predicate` is the failed
    comparison over `operands` followed by the actual value.
    """

    name: str
    actual: Any
    relation: str
    expected: Any
    expected_name: str
    predicate: str
    operands: Sequence[Any]

    def accepts_value(self, value: Any) -> bool:
        """Return whether the comparison passes with `value` in place of `actual`."""
        try:
            return evaluate_predicate(self.predicate, [*self.operands, value])
        except Exception:
            return False


def find_failed_comparison(check: Check, operands: Sequence[Any]) -> FailedComparison | None:
    """Return the comparison in `check` that fails for `operands`, or None if it has no known form."""
    root = _find_failed_condition(ast.parse(check.predicate, mode="eval").body, operands)
    if (sides := _split_condition(root)) is None:
        return None
    left, right, (relation, converse) = sides
    if not _depends_on_student(left, check):
        left, right, relation = right, left, converse
    if not relation or not _depends_on_student(left, check):
        return None
    match right:
        case ast.Call(function, [expected_node, *_]) if get_qualified_name(function) == "pytest.approx":
            right = expected_node
    actual, expected = (evaluate_expression(ast.unparse(node), operands) for node in (left, right))
    expected_name = _format_source(right, check) if _depends_on_student(right, check) else ""
    predicate = ast.unparse(copy.deepcopy(root, {id(left): ast.Name(f"_{len(operands)}")}))
    return FailedComparison(
        _format_source(left, check), actual, relation, expected, expected_name, predicate, operands
    )


def _get_function_name(node: ast.Call) -> str:
    name = node.func.attr if isinstance(node.func, ast.Attribute) else ast.unparse(node.func)
    return name.lower().replace("_", "")


def _list_arguments(node: ast.Call) -> list[ast.expr]:
    """Return the positional arguments of `node`, after its owner if it calls a method."""
    if isinstance(node.func, ast.Attribute) and get_qualified_name(node.func) is None:
        return [node.func.value, *node.args]
    return node.args


def _unwrap_condition(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Call) and _get_function_name(node) in _TRUTH_NAMES and _list_arguments(node):
        node = _list_arguments(node)[0]
    return node


def _find_failed_condition(node: ast.expr, operands: Sequence[Any]) -> ast.expr:
    """Return the first part of the conjunction `node` that is false or raises."""
    match _unwrap_condition(node):
        case ast.BoolOp(ast.And(), conditions):
            pass
        case ast.Compare(left, [_, _, *_] as operations, rights):
            steps = zip([left, *rights], operations, rights, strict=False)
            conditions = [ast.Compare(first, [operation], [second]) for first, operation, second in steps]
        case _:
            return node
    for condition in conditions:
        try:
            if evaluate_predicate(ast.unparse(condition), operands):
                continue
        except Exception:
            pass
        return _find_failed_condition(condition, operands)
    return node


def _split_condition(node: ast.expr) -> tuple[ast.expr, ast.expr, tuple[str, str]] | None:
    """Return the two sides of the condition `node`, their relation, and its converse if it has one."""
    match node := _unwrap_condition(node):
        case ast.Compare(left, [ast.Lt() | ast.LtE()]) if difference := _find_distance(left):
            return difference.left, difference.right, _RELATIONS[ast.Eq]
        case ast.Compare(left, [operation], [right]):
            return left, right, _RELATIONS[type(operation)]
        case ast.Call() if len(arguments := _list_arguments(node)) >= 2:
            name = _get_function_name(node)
            if name in _OPERATORS_BY_ASSERTION:
                return arguments[0], arguments[1], _RELATIONS[_OPERATORS_BY_ASSERTION[name]]
            if name in ("isinstance", "assertisinstance"):
                return arguments[0], arguments[1], (INSTANCE_RELATION, "")
            is_equality = name.endswith(("equal", "equals")) and "not" not in name and "count" not in name
            if is_equality or name in _EQUALITY_NAMES:
                return arguments[0], arguments[1], _RELATIONS[ast.Eq]
    return None


def _find_distance(node: ast.expr) -> ast.BinOp | None:
    """Return the subtraction in `node`, if that is a distance such as `abs(a - b).max()`."""
    has_norm = False
    while isinstance(node, ast.Call) and len(arguments := _list_arguments(node)) == 1:
        name = _get_function_name(node)
        is_norm = name in ("abs", "absolute", "fabs", "norm")
        if not (is_norm or (name in ("max", "amax", "sum", "mean") and not has_norm)):
            return None
        node, has_norm = arguments[0], has_norm or is_norm
    return node if has_norm and isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) else None


def _list_operand_nodes(node: ast.expr) -> list[ast.Name]:
    return [
        item for item in ast.walk(node) if isinstance(item, ast.Name) and get_qualified_name(item) is None
    ]


def _depends_on_student(node: ast.expr, check: Check) -> bool:
    return any(int(operand.id[1:]) not in check.master_values for operand in _list_operand_nodes(node))


def _format_source(node: ast.expr, check: Check) -> str:
    """Return the source of `node`, with the source of each operand of `check` substituted."""
    if isinstance(node, ast.Name) and _list_operand_nodes(node):
        return check.operands[int(node.id[1:])]
    replacements = {
        id(operand): ast.parse(f"({check.operands[int(operand.id[1:])]})", mode="eval").body
        for operand in _list_operand_nodes(node)
    }
    return ast.unparse(copy.deepcopy(node, replacements))
