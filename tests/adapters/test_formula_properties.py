"""Random formulas against SymPy's own rewrites, and against mutations. FORMULA_COUNT=1000 runs more."""

import os
import random

import pytest
import sympy as sp

from grader import codec
from grader.judges import Call, Value, Wrong

FORMULA_COUNT = int(os.environ.get("FORMULA_COUNT", "20"))
SYMBOLS = (sp.Symbol("x"), sp.Symbol("y", real=True), sp.Symbol("a", positive=True))
REWRITES = (sp.expand, sp.factor, sp.simplify, sp.trigsimp, sp.together, sp.expand_trig, sp.nfloat)
FUNCTIONS = (sp.sin, sp.cos, sp.tan, sp.exp, sp.log, sp.sqrt, sp.atan, sp.tanh, sp.Abs)


def generate_formula(rng, depth):
    if depth == 0:
        return rng.choice(SYMBOLS) + rng.choice([0, 0, 1, -2, sp.Rational(1, 3)])
    left, choice = generate_formula(rng, depth - 1), rng.random()
    if choice < 0.3:
        return rng.choice(FUNCTIONS)(left)
    if choice < 0.4:
        return left ** rng.choice([2, 3, -1])
    right = generate_formula(rng, rng.randrange(depth))
    return rng.choice([left + right, left - 2 * right, left * right, left / right])


def generate_valid_formula(seed):
    rng = random.Random(seed)
    while True:
        formula = generate_formula(rng, rng.choice([2, 3]))
        if formula.free_symbols and not formula.has(sp.zoo, sp.nan):
            return formula


def list_mutations(formula, rng):
    symbol = rng.choice(sorted(formula.free_symbols, key=str))
    subexpression = rng.choice([node for node in sp.preorder_traversal(formula) if node.free_symbols])
    return [
        -formula,
        formula + symbol / 10**20,
        formula * (1 + sp.Rational(1, 10**20)),
        formula * 1.0001,
        formula.subs(symbol, symbol + sp.Rational(1, 1000)),
        formula.xreplace({subexpression: subexpression + sp.Rational(1, 7)}),
    ]


def differs_by_sympy(first, second, rng):
    """Return whether SymPy's own evaluation finds a point at which both are real and differ."""
    for _ in range(10):
        point = {symbol: sp.Rational(rng.randint(1, 4000), 997) for symbol in SYMBOLS}
        values = [formula.evalf(50, subs=point) for formula in (first, second)]
        if all(value.is_real for value in values) and abs(values[0] - values[1]) > abs(values[1]) / 10**30:
            return True
    return False


def is_accepted(answer, expected):
    answer, expected = (codec.decode_answer(codec.encode_answer(value)) for value in (answer, expected))
    try:
        Value().check(answer, Call((), expected))
    except Wrong:
        return False
    return True


@pytest.mark.parametrize("seed", range(FORMULA_COUNT))
def test_rewrites_are_accepted(seed):
    formula = generate_valid_formula(seed)
    assert [rewrite.__name__ for rewrite in REWRITES if not is_accepted(rewrite(formula), formula)] == []


@pytest.mark.parametrize("seed", range(FORMULA_COUNT))
def test_mutations_are_rejected(seed):
    formula, rng = generate_valid_formula(seed), random.Random(seed)
    accepted_mutations = [
        mutation for mutation in list_mutations(formula, rng) if is_accepted(mutation, formula)
    ]
    assert [mutation for mutation in accepted_mutations if differs_by_sympy(mutation, formula, rng)] == []
