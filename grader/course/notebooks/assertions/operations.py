"""Which operations of an assertion a predicate can perform, and their syntax in a predicate."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from grader.course.notebooks.assertions.discovery import get_assertion_name
from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.syntax import rebuild_children
from grader.judges.predicates import functions

NOT_LITERAL = object()
_MESSAGE_KEYWORDS = ("err_msg", "msg")
# These convert a value or take a part of it. The child does that for any class, and sends less.
_CONVERSION_NAMES = (
    *("complex", "dict", "float", "frozenset", "int", "len"),
    *("list", "set", "sorted", "str", "tuple", "type"),
)
_IDENTITY_ASSERTIONS = ("assertis", "assertisnot")
_CLASS_ASSERTIONS = {"isinstance": True, "assertisinstance": True, "assertnotisinstance": False}
_TRUTH_ASSERTIONS = ("assert", "assertfalse", "asserttrue", "ok", "bool", "assertisnone", "assertisnotnone")


class PredicateOperation(NamedTuple):
    """A node that a predicate can compute from its `arguments`, which are in the order of evaluation."""

    arguments: list[ast.expr]
    create_predicate: Callable[[list[ast.expr]], ast.expr]  # from the predicate of each argument
    is_accessor: bool = False  # it converts its argument, or takes a part of it
    eager_count: int | None = None  # how many arguments are always evaluated, if not all
    accepts_any_object: bool = False  # only the truth value or the singleton identity of an argument matters


def evaluate_literal(node: ast.expr) -> Any:
    """Return the value of the literal `node`, or else `NOT_LITERAL`."""
    if any(isinstance(child, ast.Call) for child in ast.walk(node)):
        return NOT_LITERAL
    try:
        return ast.literal_eval(node)
    except ValueError, TypeError, OverflowError:
        return NOT_LITERAL


def get_value_name(node: ast.expr, namespace: LibraryNamespace) -> str | None:
    """Return the name by which a predicate refers to the class or constant `node`, if it has one."""
    name = (namespace.resolve(node) or "").removeprefix("builtins.")
    return name if name in functions.VALUE_NAMES else None


def get_message_keyword(call: ast.Call) -> ast.keyword | None:
    """Return the keyword of the assertion `call` that gives a constant failure message."""
    keywords = [keyword for keyword in call.keywords if isinstance(keyword.value, ast.Constant)]
    return next((keyword for keyword in keywords if keyword.arg in _MESSAGE_KEYWORDS), None)


def get_class_test(node: ast.expr, namespace: LibraryNamespace) -> tuple[ast.expr, ast.expr, bool] | None:
    """Return the instance, the classes and the required result, if `node` is a form of `isinstance`."""
    if isinstance(node, ast.Call) and len(node.args) >= 2:
        name = _normalize_name(_get_function_name(node, namespace) or "")
        extra_arguments = [*node.args[2:], *(keyword.value for keyword in node.keywords)]
        is_plain = not any(isinstance(argument, ast.Starred) for argument in node.args)
        if name in _CLASS_ASSERTIONS and is_plain and all(type(a) is ast.Constant for a in extra_arguments):
            return node.args[0], node.args[1], _CLASS_ASSERTIONS[name]
    return None


def find_operation(node: ast.expr, namespace: LibraryNamespace) -> PredicateOperation | None:
    """Return the operation at the root of `node`, or None if a predicate cannot perform it."""
    operation = None
    match node:
        case ast.Compare(left, operators, comparators):
            values = [left, *comparators]
            pairs = [
                values[i : i + 2] for i, op in enumerate(operators) if isinstance(op, ast.Is | ast.IsNot)
            ]
            if all(_preserves_identity(pair, namespace) for pair in pairs):
                operation = _create_operation(node, values)
                operation = operation._replace(eager_count=2, accepts_any_object=len(pairs) == len(operators))
        case ast.BoolOp(_, values):
            operation = _create_operation(node, values)._replace(eager_count=1)
        case ast.UnaryOp(operator, operand):
            operation = _create_operation(node, [operand])._replace(
                accepts_any_object=type(operator) is ast.Not
            )
        case ast.BinOp(left, operator, right) if not isinstance(operator, ast.LShift | ast.RShift):
            operation = _create_operation(node, [left, right])
        case ast.List(values) | ast.Tuple(values) | ast.Set(values):
            operation = _create_operation(node, values)._replace(is_accessor=True)
        case ast.Subscript(value, index):
            operation = _create_operation(node, [value, *_list_indexes(index)])._replace(is_accessor=True)
        case ast.Attribute(value, name) if name in functions.ATTRIBUTE_NAMES and not namespace.resolve(node):
            operation = _create_operation(node, [value])._replace(is_accessor=True)
        case ast.Call():
            operation = _find_call_operation(node, namespace)
    if operation and any(isinstance(argument, ast.Starred) for argument in operation.arguments):
        return None
    return operation


def _find_call_operation(call: ast.Call, namespace: LibraryNamespace) -> PredicateOperation | None:
    if any(keyword.arg in (None, "out") for keyword in call.keywords):
        return None
    name = _get_function_name(call, namespace)
    message = get_message_keyword(call) if name in functions.ASSERTION_NAMES else None
    keywords = [keyword for keyword in call.keywords if keyword is not message]
    arguments = [*call.args, *(keyword.value for keyword in keywords)]
    if name in functions.FUNCTION_NAMES:
        is_identity_test = _normalize_name(name) in _IDENTITY_ASSERTIONS
        if is_identity_test and not _preserves_identity(arguments[:2], namespace):
            return None
        renamed_call = ast.Call(ast.parse(name, mode="eval").body, call.args, keywords)
        return _create_operation(renamed_call, arguments)._replace(
            is_accessor=name in _CONVERSION_NAMES,
            accepts_any_object=is_identity_test or _normalize_name(name) in _TRUTH_ASSERTIONS,
        )
    if name is None and isinstance(call.func, ast.Attribute) and call.func.attr in functions.METHOD_NAMES:
        return _create_operation(call, [call.func.value, *arguments])._replace(is_accessor=True)
    return None


def _get_function_name(call: ast.Call, namespace: LibraryNamespace) -> str | None:
    name = get_assertion_name(call, namespace) or namespace.resolve(call.func)
    return name and name.removeprefix("builtins.")


def _normalize_name(qualified_name: str) -> str:
    """Return the normalized name that the assertions of `unittest` and of `nose` have in common."""
    return qualified_name.rpartition(".")[2].replace("_", "").lower()


def _preserves_identity(pair: list[ast.expr], namespace: LibraryNamespace) -> bool:
    """Return whether `is` is unaffected by copying `pair`, of which one is a class or a singleton."""
    for node in pair:
        match node:
            case ast.Constant(None | True | False | "" | 0 | 1) if type(node.value) is not float:
                return True
            case ast.Constant(value) if value is ...:
                return True
            case ast.Call(function) if namespace.resolve(function) == "builtins.type":
                return True
        name = get_value_name(node, namespace)
        if name and isinstance(functions.resolve_name(name), type):
            return True
    return False


def _list_indexes(index: ast.expr) -> list[ast.expr]:
    if isinstance(index, ast.Slice):
        return [part for part in (index.lower, index.upper, index.step) if part]
    if isinstance(index, ast.Tuple):
        return [part for element in index.elts for part in _list_indexes(element)]
    return [index]


def _create_operation(node: ast.expr, arguments: list[ast.expr]) -> PredicateOperation:
    def create_predicate(predicates: list[ast.expr]) -> ast.expr:
        replacements: dict[ast.AST, ast.expr] = dict(zip(arguments, predicates, strict=True))
        return rebuild_children(node, replacements.get)

    return PredicateOperation(arguments, create_predicate)
