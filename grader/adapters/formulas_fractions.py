"""Multiplying a formula by its denominators, so that rearranged equations have proportional residuals."""

from collections import Counter

from grader.adapters.formulas_evaluation import Budget
from grader.adapters.formulas_tree import FormulaTree, list_nodes, make_rational

_MAX_EXPONENT = 64

type _Powers = Counter[FormulaTree]  # the exponent of each factor of a product


def clear_denominators(tree: FormulaTree, budget: Budget) -> FormulaTree:
    """Return `tree` times the common denominator of its terms, charging `budget`."""
    denominators: dict[bytes, _Powers] = {}

    def get_numerator(node: FormulaTree) -> FormulaTree:
        factors = [
            FormulaTree("Pow", (base, make_rational(exponent)))
            for base, exponent in denominators[node.digest].items()
        ]
        return FormulaTree("Mul", (node, *factors)) if factors else node

    for node in list_nodes(tree):
        powers: _Powers = Counter()
        if node.head in ("Add", "Mul"):
            for argument in node.args:
                other_powers = denominators[argument.digest]
                powers = powers | other_powers if node.head == "Add" else powers + other_powers
                budget.charge_cost(len(powers))
        elif node.head == "Pow" and node.args[1].head == "Rational":
            base, (exponent, root) = node.args[0], node.args[1].get_integers()
            budget.charge_cost(len(denominators[base.digest]))
            if -_MAX_EXPONENT <= exponent < 0:
                radical = FormulaTree("Pow", (base, make_rational(1, root)))
                powers[get_numerator(base) if root == 1 else radical] = -exponent
            elif root == 1 and 0 < exponent <= _MAX_EXPONENT:
                powers.update({key: count * exponent for key, count in denominators[base.digest].items()})
        denominators[node.digest] = powers
    return get_numerator(tree)
