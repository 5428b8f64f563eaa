"""Requirements on how a formula is written, for questions whose input is already equal to their answer."""

import itertools

from grader.adapters.formulas_comparison import AnswerComparison, find_unmatched_item
from grader.adapters.formulas_equivalence import FormulaComparer
from grader.adapters.formulas_text import format_tree
from grader.adapters.formulas_tree import (
    MAX_NODE_COUNT,
    RELATIONS,
    SYMBOLS,
    FormulaTree,
    iterate_operands,
    list_heads,
    list_nodes,
)
from grader.errors import Wrong

_MAX_SIZE_RATIO = 1.5
_FORM_DESCRIPTIONS = {
    "expanded": "expanded into the required terms",
    "factored": "fully factored",
    "simplified": "simplified enough",
    "solved": "solved for the required variable",
    "exact": "exact, since it has a float",
}


def require_form(
    form: str, comparer: FormulaComparer, answer: FormulaTree, expected: FormulaTree, name: str
) -> None:
    """Raise `Wrong` unless `answer`, referred to as `name` and equal to `expected`, is written in `form`."""
    if not _has_form(answer, expected, form, AnswerComparison(comparer)):
        raise Wrong(
            f"{name} is {format_tree(answer)}, which has the right value, "
            f"but is not {_FORM_DESCRIPTIONS[form]}. It should be {format_tree(expected)}."
        )


def _has_form(answer: FormulaTree, expected: FormulaTree, form: str, comparison: AnswerComparison) -> bool:
    if form == "exact":
        return "Float" not in list_heads(answer)
    if form == "solved":
        unknowns = _list_unknowns(expected)
        solved_sides = (_list_solved_sides(node) for node in list_nodes(answer) if node.head in RELATIONS)
        return all(unknowns.intersection(sides) if unknowns else sides for sides in solved_sides)
    if form == "simplified":
        return _count_nodes(answer) <= _MAX_SIZE_RATIO * _count_nodes(expected) + 1
    if answer.head in RELATIONS and expected.head in RELATIONS:
        return any(
            all(_has_form(*pair, form, comparison) for pair in zip(sides, expected.args, strict=True))
            for sides in (answer.args, answer.args[::-1])
        )
    if form == "expanded":
        terms, expected_terms = _list_terms(answer), _list_terms(expected)
        return len(terms) == len(expected_terms) and not find_unmatched_item(
            expected_terms, terms, comparison.is_equal
        )
    factors = _list_factors(answer)
    return all(
        any(comparison.is_proportional(factor, expected_factor) for factor in factors)
        for expected_factor in _list_factors(expected)
    )


def _list_solved_sides(relation: FormulaTree) -> list[FormulaTree]:
    """Return the sides of `relation` that are a symbol, or an undefined function, that the other lacks."""
    return [
        side
        for side, other_side in (relation.args, relation.args[::-1])
        if (side.head in SYMBOLS or side.head == "AppliedUndef") and side not in list_nodes(other_side)
    ]


def _list_unknowns(tree: FormulaTree) -> set[FormulaTree]:
    """Return the symbols for which the relations in `tree` are solved."""
    return {side for node in list_nodes(tree) if node.head in RELATIONS for side in _list_solved_sides(node)}


def _count_nodes(tree: FormulaTree) -> int:
    """Return the number of nodes of `tree`, counting each occurrence of a repeated subexpression."""
    counts: dict[bytes, int] = {}
    for node in list_nodes(tree):
        counts[node.digest] = 1 + sum(counts[argument.digest] for argument in node.args)
    return counts[tree.digest]


def _list_terms(tree: FormulaTree) -> list[FormulaTree]:
    root = tree.args[0] if tree.head == "Poly" else tree
    return list(itertools.islice(iterate_operands(root, "Add"), MAX_NODE_COUNT))


def _list_factors(tree: FormulaTree) -> list[FormulaTree]:
    """Return the distinct non-constant factors of the numerator and the denominator, without their powers."""
    factors, visited_nodes, pending_nodes = [], set(), [tree]
    while pending_nodes:
        if (node := pending_nodes.pop()) in visited_nodes:
            continue
        visited_nodes.add(node)
        if node.head == "Mul":
            pending_nodes += node.args
        elif node.head == "Pow" and node.args[1].head == "Rational":
            pending_nodes.append(node.args[0])
        elif node.args or node.head in SYMBOLS:
            factors.append(node)
    return factors
