"""Evaluation of a predicate: a Python expression over the operands `_0`, `_1` and so on."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from grader.judges.predicates import functions
from grader.judges.predicates.costs import require_low_cost

type _Evaluator = Callable[[Sequence[Any]], Any]

_OPERAND_PATTERN = re.compile(r"_\d+")
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}
_DISPLAY_CLASSES: dict[type[ast.AST], Any] = {ast.List: list, ast.Tuple: tuple, ast.Set: set}


class UnsupportedPredicateError(ValueError):
    """A predicate has syntax or a name that `functions` does not list."""


def is_supported_predicate(predicate: str) -> bool:
    """Return whether `evaluate_predicate` accepts `predicate`."""
    try:
        _compile_predicate(predicate)
    except UnsupportedPredicateError, SyntaxError, ImportError:
        return False
    return True


def evaluate_predicate(predicate: str, operands: Sequence[Any]) -> bool:
    """Return whether `predicate` is true of `operands`. Raise what Python would, such as TypeError."""
    return bool(evaluate_expression(predicate, operands))


def evaluate_expression(expression: str, operands: Sequence[Any]) -> Any:
    """Return the value of `expression`, which has the syntax of a predicate.

    For untrusted `operands`, call this inside `limits.run_with_limits`.
    """
    evaluate = _compile_predicate(expression)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return evaluate(operands)


def get_qualified_name(node: ast.expr) -> str | None:
    """Return the dotted name that `node` is, or None if it is something else or starts with an operand."""
    if isinstance(node, ast.Name):
        return None if _OPERAND_PATTERN.fullmatch(node.id) else node.id
    if isinstance(node, ast.Attribute) and (owner_name := get_qualified_name(node.value)):
        return f"{owner_name}.{node.attr}"
    return None


@lru_cache(maxsize=4096)
def _compile_predicate(predicate: str) -> _Evaluator:
    return _compile_node(ast.parse(predicate, mode="eval").body)


def _compile_node(node: ast.expr | None) -> _Evaluator:
    match node:
        case None:
            return lambda _: None
        case ast.Constant(value):
            return lambda _: value
        case ast.Name(name) if _OPERAND_PATTERN.fullmatch(name):
            return operator.itemgetter(int(name[1:]))
        case ast.Name() | ast.Attribute() if (qualified_name := get_qualified_name(node)) is not None:
            if qualified_name in functions.VALUE_NAMES:
                named_value = functions.resolve_name(qualified_name)
                return lambda _: named_value
        case ast.Attribute(owner, name) if name in functions.ATTRIBUTE_NAMES:
            return _compile_call(name, operator.attrgetter(name), [owner])
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return _compile_call(
                type(node).__name__, lambda *values: _DISPLAY_CLASSES[type(node)](values), items
            )
        case ast.Dict(keys, items) if None not in keys:
            pairs = [ast.Tuple([key, item]) for key, item in zip(keys, items, strict=True) if key]
            return _compile_call("dict", dict, [ast.List([*pairs])])
        case ast.Slice(lower, upper, step):
            return _compile_call("slice", slice, [lower, upper, step])
        case ast.Subscript(container, index):
            return _compile_call("Subscript", operator.getitem, [container, index])
        case ast.UnaryOp(operation, operand):
            return _compile_call(type(operation).__name__, _OPERATORS[type(operation)], [operand])
        case ast.BinOp(left, operation, right) if type(operation) in _OPERATORS:
            return _compile_call(type(operation).__name__, _OPERATORS[type(operation)], [left, right])
        case ast.BoolOp():
            return _compile_boolean_operation(node)
        case ast.Compare():
            return _compile_comparison(node)
        case ast.IfExp(test, body, alternative):
            condition, if_true, if_false = map(_compile_node, (test, body, alternative))
            return lambda operands: if_true(operands) if condition(operands) else if_false(operands)
        case ast.Call(function, arguments, keywords) if all(keyword.arg for keyword in keywords):
            if (function_name := get_qualified_name(function) or "") in functions.FUNCTION_NAMES:
                return _compile_call(
                    function_name, functions.resolve_name(function_name), arguments, keywords
                )
            if isinstance(function, ast.Attribute) and function.attr in functions.METHOD_NAMES:
                return _compile_call(
                    function.attr,
                    _create_method_caller(function.attr),
                    [function.value, *arguments],
                    keywords,
                )
    raise UnsupportedPredicateError(f"a predicate cannot contain `{ast.unparse(node)}`")


def _create_method_caller(name: str) -> Callable[..., Any]:
    return lambda owner, /, *arguments, **keywords: getattr(owner, name)(*arguments, **keywords)


def _compile_call(
    operation_name: str,
    function: Callable[..., Any],
    arguments: Sequence[ast.expr | None],
    keywords: Sequence[ast.keyword] = (),
) -> _Evaluator:
    argument_evaluators = list(map(_compile_node, arguments))
    keyword_evaluators = {str(keyword.arg): _compile_node(keyword.value) for keyword in keywords}

    def evaluate_call(operands: Sequence[Any]) -> Any:
        values = [evaluate(operands) for evaluate in argument_evaluators]
        keyword_values = {name: evaluate(operands) for name, evaluate in keyword_evaluators.items()}
        require_low_cost(operation_name, values, keyword_values)
        return function(*values, **keyword_values)

    return evaluate_call


def _compile_boolean_operation(node: ast.BoolOp) -> _Evaluator:
    *evaluators, evaluate_last = map(_compile_node, node.values)
    is_disjunction = isinstance(node.op, ast.Or)

    def evaluate_operation(operands: Sequence[Any]) -> Any:
        for evaluate in evaluators:
            if bool(value := evaluate(operands)) is is_disjunction:
                return value
        return evaluate_last(operands)

    return evaluate_operation


def _compile_comparison(node: ast.Compare) -> _Evaluator:
    evaluate_first = _compile_node(node.left)
    steps = [
        (type(operation).__name__, _OPERATORS[type(operation)], _compile_node(right))
        for operation, right in zip(node.ops, node.comparators, strict=True)
    ]

    def evaluate_comparison(operands: Sequence[Any]) -> Any:
        left, result = evaluate_first(operands), True
        for operation_name, compare, evaluate_right in steps:
            if not result:
                break
            right = evaluate_right(operands)
            require_low_cost(operation_name, [left, right], {})
            left, result = right, compare(left, right)
        return result

    return evaluate_comparison
