"""Finding the results of a reference against which no answer could be judged."""

from collections.abc import Iterator
from typing import Any

from grader import codec
from grader.adapters import TypeAdapter
from grader.codec.values import OVERSIZED_VALUE
from grader.judges import Judge, Value
from grader.models.suite import TargetKind
lazy from grader.adapters.formulas_comparison import find_unevaluable_formula
lazy from grader.adapters.formulas_text import format_tree


def find_value_error(value: Any, judge: Judge, kind: TargetKind) -> str | None:
    """Return a predicate, with the remedy, if `judge` cannot use the `value` of a target of `kind`."""
    is_variable = kind == "variable"
    verb = "is" if is_variable else "returns"
    unserializable = codec.find_unserializable_value(value)
    if unserializable == OVERSIZED_VALUE:
        remedy = (
            "Grade a variable that holds" if is_variable else "Use a smaller case, or a scenario that returns"
        )
        return (
            f"{verb} {OVERSIZED_VALUE.description}, which is the limit of an answer. {remedy} a summary "
            "of it, such as its shape, some of its rows, or its product with a vector"
        )
    if unserializable:
        remedy = (
            "Give the variable cases with a scenario that returns what you check of it, such as attributes"
            if is_variable
            else "Use a scenario that returns what you check of it, such as attributes"
        )
        return (
            f"{verb} {unserializable.description}, which is not data. {remedy} or `list(generator)`, "
            "or define a type adapter for it in judges.py"
        )
    if type(judge).__module__.startswith("grader."):  # a course's own judge may not evaluate formulas
        for expression in _iter_expressions(value):
            if tree := find_unevaluable_formula(expression.tree, Value()):
                return (
                    f"{verb} the formula {format_tree(tree)}, which the judge cannot evaluate, so it would "
                    "reject an equal answer in another form. Evaluate or simplify it with `.doit()` or "
                    "`simplify`, use smaller numbers, or grade its values at some points"
                )
    return None


def _iter_expressions(value: Any) -> Iterator[Any]:
    """Yield the SymPy objects in the decoded `value`, at any depth of its containers."""
    if isinstance(value, list | tuple | set | frozenset | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _iter_expressions(item)
    elif isinstance(value, TypeAdapter) and hasattr(value, "tree"):
        yield value
