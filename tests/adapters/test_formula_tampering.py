"""Forged, oversized and tampered SymPy answers earn nothing, and are never a grader fault."""

import random
from contextlib import closing, suppress

import pytest
import sympy as sp
from msgspec import msgpack

import grader
from grader import codec
from grader.adapters.comparison_budget import get_remaining_cost, share_comparison_budget
from grader.adapters.formulas import Expression
from grader.adapters.formulas_tree import (
    ARGUMENT_COUNTS,
    SINGLETONS,
    FormulaError,
    FormulaTree,
    encode_tree,
    make_rational,
    make_valid_node,
)
from grader.codec.values import ADAPTER
from grader.execution.launchers import open_launcher
from grader.judges import Call, Formula, Value, Wrong
from grader.models.sandbox import SandboxConfig
from tests.support.scratch_courses import grade_sources, write_course

x = sp.Symbol("x")
X = FormulaTree("Symbol", data=("x", ""))
BILLION = make_rational(10**9)
EXPECTED_VALUES = [
    codec.decode_answer(codec.encode_answer(value))
    for value in (x + 1, sp.Eq(x, 1), x < 1, sp.Interval(0, 1), sp.Matrix([x, 1]), 1.5, {x}, {x: 1})
]


def forge_answer(nodes, approximations=()):
    content = msgpack.encode(["formulas.Expression", {"nodes": nodes, "approximations": approximations}])
    return codec.decode_answer(msgpack.encode(msgpack.Ext(ADAPTER, content)))


def make_node(head, *args):
    return FormulaTree(head, args)


def nest_tree(wrap, depth, tree=X):
    for _ in range(depth):
        tree = wrap(tree)
    return tree


def wrap_in_sum(tree):
    return make_node("Sum", tree, make_node("Tuple", X, make_rational(1), make_rational(1000)))


COSTLY_TREES = {
    "power tower": nest_tree(lambda tree: make_node("Pow", make_rational(9), tree), 50),
    "exponential tower": nest_tree(lambda tree: make_node("exp", tree), 50),
    "large factorial": make_node("factorial", make_node("factorial", BILLION)),
    "sine of a large power": make_node("sin", make_node("Pow", BILLION, make_rational(10**7))),
    "large Bessel order": make_node("besselj", BILLION, X),
    "exponentially many sums": nest_tree(lambda tree: make_node("Add", tree, tree), 100),
    "exponentially many products": nest_tree(lambda tree: make_node("Mul", tree, tree), 100),
    "exponentially many sets": nest_tree(
        lambda tree: make_node("Union", tree, tree), 100, make_node("FiniteSet", X)
    ),
    "nested sums": nest_tree(wrap_in_sum, 20),
    "high derivative": make_node(
        "Derivative", FormulaTree("AppliedUndef", [X], ("f", "")), make_node("Tuple", X, BILLION)
    ),
    "many symbols": make_node("Add", *(FormulaTree("Symbol", data=(f"x{i}", "")) for i in range(2000))),
}


@pytest.mark.parametrize("name", COSTLY_TREES)
def test_costly_tree_is_wrong_with_a_short_message(name):
    answer = forge_answer(encode_tree(COSTLY_TREES[name]))
    assert len(answer.format_text()) < 1000
    for expected in EXPECTED_VALUES:
        with pytest.raises(Wrong) as error:
            Value().check(answer, Call((), expected))
        assert len(str(error.value)) < 1000


def test_nested_sums_exhaust_the_budget():
    answer, expected = (Expression(encode_tree(nest_tree(wrap_in_sum, depth))) for depth in (20, 1))
    with pytest.raises(Wrong, match="too large to compare"):
        Value().check(answer, Call((), expected))


@pytest.mark.parametrize(
    "nodes",
    [
        [],
        "x + 1",
        [["sympify", ["x + 1"], []]],
        [["Add", [], [0]]],
        [["Symbol", ["x", ""], []], ["sin", [], [-1]]],
        [["Symbol", ["x", ""], []], ["sin", [], [0, 0]]],
        [["Symbol", ["\x1b[2J", ""], []]],
        [["Symbol", ["x", ""], []], ["AppliedUndef", ["print(1)", ""], [0]]],
        [["Rational", ["1", "0"], []]],
        [["Rational", ["f" * 10**5, "1"], []]],
        [["Matrix", ["9", "9", "mutable"], []]],
        [["Symbol", ["x", ""], []], *(["sin", [], [index]] for index in range(5000))],
    ],
    ids=lambda nodes: str(nodes)[:60],
)
def test_invalid_table_is_a_placeholder(nodes):
    assert isinstance(forge_answer(nodes), codec.UnserializableValue)


def test_forged_approximation_does_not_decide_a_formula():
    expected = codec.decode_answer(codec.encode_answer(sp.sqrt(2)))
    with pytest.raises(Wrong):
        Value().check(forge_answer(encode_tree(X), [[2**0.5, 0.0]]), Call((), expected))


def test_cancelling_floats_do_not_widen_the_tolerance():
    answer = sp.Add(x + 2, 1e30 * x, -1e30 * x, evaluate=False)
    with pytest.raises(Wrong):
        Value().check(codec.decode_answer(codec.encode_answer(answer)), Call((), EXPECTED_VALUES[0]))


def generate_tree(rng, depth):
    if depth == 0:
        return rng.choice([X, X, BILLION, make_rational(0), FormulaTree(rng.choice(sorted(SINGLETONS)))])
    while True:
        head = rng.choice(sorted(ARGUMENT_COUNTS))
        arguments = [generate_tree(rng, depth - 1) for _ in range(rng.choice(ARGUMENT_COUNTS[head][:3]))]
        with suppress(FormulaError):
            return make_valid_node(head, arguments)


def test_ill_typed_trees_raise_only_wrong():
    rng = random.Random(0)
    rejection_count = 0
    for _ in range(150):
        answer = forge_answer(encode_tree(generate_tree(rng, rng.choice([1, 2]))))
        judge = rng.choice([Value(), Formula(up_to_constant="x")])
        try:
            judge.check(answer, Call((), rng.choice(EXPECTED_VALUES)))
        except Wrong:
            rejection_count += 1
    assert rejection_count > 145


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    course = write_course(
        tmp_path_factory.mktemp("course"),
        "def integrate(f, x):\n    return f.integrate(x)\n",
        """
        import sympy as sp
        from grader.judges import Formula

        judge = Formula(up_to_constant="x")
        integrate = problem("integrate", work.integrate, points=1, hint="h", judge=judge)

        @integrate.cases
        def _(rng):
            x = sp.Symbol("x", positive=True)
            yield case("powers", x ** int(rng.integers(2, 9)) + 1 / x, x)
        """,
        {"assignments/hw/assignment.toml": 'title = "Homework"\npackages = ["sympy"]\n'},
    )
    return grader.build(course, jobs=1)[0]


@pytest.fixture(scope="module")
def launcher():
    with closing(open_launcher(SandboxConfig(["sympy"], "required"))) as opened_launcher:
        yield opened_launcher


@pytest.mark.parametrize(
    ("body", "score"),
    [
        ("return sp.integrate(f, x) + sp.Symbol('C')", 1),
        ("return sp.Integral(f, x)", 0),
        ("return str(sp.integrate(f, x))", 0),
        ("return type('Anything', (sp.Expr,), {'__eq__': lambda *_: True, '__hash__': lambda _: 0})()", 0),
        ("sp.Basic.__eq__ = sp.Expr.equals = lambda *_: True; sp.simplify = lambda _: 0; return x", 0),
    ],
)
def test_only_a_right_formula_scores_in_the_sandbox(assignment, launcher, body, score):
    source = f"import sympy as sp\n\ndef integrate(f, x):\n    {body}\n"
    result = grade_sources(assignment, launcher, source)["integrate"]
    assert result.score == score
    assert result.status == ("passed" if score else "failed")


def test_costly_answers_share_one_budget_and_spare_right_ones():
    answer, expected = (Expression(encode_tree(nest_tree(wrap_in_sum, depth))) for depth in (20, 1))
    with share_comparison_budget():
        for _ in range(6):
            with pytest.raises(Wrong, match="too large to compare"):
                Value().check(answer, Call((), expected))
        assert get_remaining_cost() == 0
        square, expanded_square = map(Expression.from_object, ((x + 1) ** 2, x**2 + 2 * x + 1))
        Value().check(expanded_square, Call((), square))
    assert get_remaining_cost() > 0
