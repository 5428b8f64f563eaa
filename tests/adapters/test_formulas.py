"""SymPy values through the codec and the judges."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sympy import And, Eq, I, Integral, Matrix, Or, Piecewise, Rational, S, cos, exp, log, oo, pi, sin, sqrt

from grader import codec
from grader.course.build.expected_values import find_value_error
from grader.judges import Call, Formula, Value, Wrong

x, y, z, k, C = sp.symbols("x y z k C")
a, b = sp.symbols("a b", positive=True)
r = sp.Symbol("r", real=True)
n, m = sp.symbols("n m", integer=True, nonnegative=True)
p, q, s = sp.symbols("p q s")
f, g = sp.Function("f"), sp.Function("g")
w = sp.IndexedBase("w")
restore_argument = codec.create_decoder(lambda value: value)


def transfer_answer(value):
    return codec.decode_answer(codec.encode_answer(value))


def get_message(answer, expected, judge=None):
    """Return why `judge` rejects `answer`, or None."""
    try:
        (judge or Value()).check(transfer_answer(answer), Call((), transfer_answer(expected)))
    except Wrong as error:
        return str(error)
    return None


def make_periodic_set(expression):
    return sp.ImageSet(sp.Lambda(k, expression), S.Integers)


EQUAL_PAIRS = [
    ((x + 1) ** 2, x**2 + 2 * x + 1),
    (sin(x) ** 2 + cos(x) ** 2, S.One),
    (sin(x) ** 2 + cos(x) ** 2 - 1, S.Zero),
    (0.5 * x, x / 2),
    (x**3 * (1 / 6) + 0.1 * x, x**3 / 6 + x / 10),
    (sp.expand((x - 1 / 3) ** 8), (x - Rational(1, 3)) ** 8),
    (x**0.5, sqrt(x)),
    (log(a * b), log(a) + log(b)),
    (sqrt(r**2), sqrt(x**2).subs(x, sp.Symbol("r"))),
    (r + 1, sp.Symbol("r") + 1),
    ((x**2 - 1) / (x - 1), x + 1),
    (exp(I * x), cos(x) + I * sin(x)),
    (1 - sp.erf(x), sp.erfc(x)),
    (sp.cosh(x**2) ** 2 - sp.sinh(x**2) ** 2, S.One),
    (1 / (1 + exp(-x)), (1 + sp.tanh(x / 2)) / 2),
    (sp.gamma(x + 1), x * sp.gamma(x)),
    (sp.besselj(1, x), -sp.besselj(0, x).diff(x) * (sin(x) ** 2 + cos(x) ** 2)),
    (sp.bessely(0, (x + 1) ** 2), sp.bessely(0, x**2 + 2 * x + 1)),
    (sp.binomial(n, 2), n * (n - 1) / 2),
    (sp.binomial(n + m, m), sp.factorial(n + m) / sp.factorial(n) / sp.factorial(m)),
    (abs(x), Piecewise((x, x > 0), (-x, True))),
    (sp.Max(x, y), (x + y + abs(x - y)) / 2),
    (sp.sign(r), r / abs(r)),
    (Piecewise((0, x < 1 / 3), (1, True)), Piecewise((1, 3 * x >= 1), (0, True))),
    (sqrt(x - 100) * (x + 1), x * sqrt(x - 100) + sqrt(x - 100)),
    (sqrt(2) / 2, sin(pi / 4, evaluate=False)),
    ((f(x) * g(x)).diff(x) * x, x * f(x).diff(x) * g(x) + x * g(x).diff(x) * f(x)),
    (f(x**2).diff(x, 2), sp.factor(f(x**2).diff(x, 2))),
    (f(g(x)).diff(x) * (x + 1), sp.expand(f(g(x)).diff(x) * (x + 1))),
    (Integral(2 * f(x), (x, 0, y)), 2 * Integral(f(z), (z, 0, y))),
    (sp.Sum(w[k] ** 2, (k, 1, n)), sp.Sum(w[m + 1] ** 2, (m, 0, n - 1))),
    (sp.Limit((x + 1) ** 2 / x, x, 0), sp.Limit(y + 2 + 1 / y, y, 0)),
    (exp(x).series(x, 0, 3), 1 + x + 0.5 * x**2 + sp.O(x**3)),
    (Eq(y, 2 * x + 1), Eq(2 * x + 1, y)),
    (Eq(y, 2 * x + 1), Eq(4 * x - 2 * y, -2)),
    (Eq(y, I * x), Eq(I * y, -x)),
    (Eq(z, x * y), Eq(y, z / x)),
    (Eq(1 / z, 1 / x + 1 / y), Eq(z, x * y / (x + y))),
    (Eq(1 / z, 1 / x + 1 / y), Eq(z, 1 / (1 / x + 1 / y))),
    (Eq(y * sqrt(a), x), Eq(y, x / sqrt(a))),
    (sin(x) ** 2 + cos(x) ** 2, 1),
    ((x + 1) ** 2 - x**2 - 2 * x - 1, 0),
    ([sin(x) ** 2 + cos(x) ** 2, 0.5], [1.0, 0.5]),
    (Matrix([2 * x, y]), [2 * x, y]),
    (Matrix([1, 2]), [1, 2]),
    (Eq(y, x / 3), Eq(y - x * (1 / 3), 0)),
    (Eq(f(x).diff(x), f(x)), Eq(f(x) - f(x).diff(x), 0)),
    (x < y + 1, y - x > -1),
    (x**2 <= 2, (x >= -sqrt(2)) & (x <= sqrt(2))),
    (And(Eq(x, 1), Eq(y, 2)), And(Eq(1, x), Eq(y - 2, 0))),
    (Matrix([[(x + 1) ** 2, 0.5]]), sp.ImmutableMatrix([[x**2 + 2 * x + 1, S.Half]])),
    (sp.Poly(x**2 - 1, x), (x - 1) * (x + 1)),
    (sp.FiniteSet(1 / (sqrt(2) - 1), 2), sp.FiniteSet(2, sqrt(2) + 1)),
    (sp.Interval(0, 1 / (sqrt(2) - 1)), sp.Interval(0, sqrt(2) + 1)),
    (sp.Interval(0, 1 / 3), sp.Interval(0, Rational(1, 3))),
    (sp.solveset(sin(x), x, S.Reals), make_periodic_set(pi * k)),
    (p >> q, ~p | q),
    (p & (p | q), p),
    (sp.Lambda(x, (x + 1) ** 2), sp.Lambda(y, y**2 + 2 * y + 1)),
    ({1 / (sqrt(2) - 1): 2, S.One: x}, {sqrt(2) + 1: 2, S.One: x}),
    ({(x + 1) ** 2, S.Half}, {x**2 + 2 * x + 1, S.Half}),
    ([{x: (y + 1) ** 2}], [{x: y**2 + 2 * y + 1}]),
    (sqrt(2), 2**0.5),
    (1 + 2 * I, 1 + 2j),
    (oo, float("inf")),
    (S(3), 3),
    (S.true, True),
    (Matrix([[1, sqrt(2)], [0, S.Half]]), np.array([[1, 2**0.5], [0, 0.5]])),
]

# The first of each pair is accepted for the second.
ACCEPTED_PAIRS = [
    (log(x**2), 2 * log(x)),
    (cos(pi * k), (-1) ** k),
    (log(x * y), log(x) + log(y)),
    (sqrt(x**2), sp.Symbol("x", positive=True)),
    (1 / 3, Rational(1, 3)),
    (Rational(1, 3), 1 / 3),
    (Rational(1, 3), Fraction(1, 3)),
    (n * (n + 1) / 2, sp.Sum(k, (k, 1, n))),
    ([2 * x, 2 * y], Matrix([2 * x, 2 * y])),
    ([-1, 1], sp.FiniteSet(1, -1)),
    ([(1, 2)], sp.linsolve([x - 1, y - 2], x, y)),
    ([], S.EmptySet),
    (sp.FiniteSet(sqrt(2), 1), {1, sqrt(2)}),
    ({1: 2, 0.5: 1}, {S.One: 2, S.Half: 1}),
    (sp.Tuple(x, 1), (x, 1)),
    (sp.derive_by_array(x * y, [x, y]), Matrix([y, x])),
]

DIFFERENT_PAIRS = [
    (sqrt(x**2), x),
    (abs(r), r),
    (x + Rational(1, 10**50), x),
    (x + 1e-9 * x**2, x),
    (x + 1e-12, x),
    (0.333 * x, x / 3),
    (exp(x).series(x, 0, 30).removeO(), exp(x)),
    (sum(x**index / float(sp.factorial(index)) for index in range(12)), exp(x)),
    (sp.asin(sin(x)), x),
    (sp.Min(x, 5000), x),
    (Piecewise((0, (x > 7) & (x < 7.001)), (x, True)), x),
    (Piecewise((0, x < 2), (1, True)), Piecewise((0, x <= 2), (1, True))),
    (Piecewise((x, x > 0)), x),
    (sqrt(x - 100), sqrt(x - 101)),
    (x * y, x * z),
    (sp.conjugate(z), sp.re(z)),
    (sp.factorial(100) + 1, sp.factorial(100)),
    (n**2, 2**n),
    (sp.bessely(0, x), sp.bessely(1, x)),
    (f(x), g(x)),
    (f(x, y), f(y, x)),
    (f(x).diff(x, 2), -f(x)),
    (f(x, y).diff(x), f(x, y).diff(y)),
    (Integral(f(x), (x, 0, 1)), Integral(f(x), (x, 0, 2))),
    (sp.Sum(1 / k**2, (k, 1, oo)), sp.Sum(1 / k**2, (k, 2, oo))),
    (exp(x).series(x, 0, 3), exp(x).series(x, 0, 4)),
    (sin(x).series(x, 0, 4), sin(x).series(x, 0, 5)),
    (exp(x).series(x, 0, 3), exp(x).series(x, 0, 3).removeO()),
    (Eq(y, 2 * x + 1), Eq(y, 2 * x - 1)),
    (Eq(x**2, 4), Eq(x, 2)),
    (Eq(x**2, 2 * x), Eq(x, 2)),
    (Eq(z * x, y), Eq(y, z / x)),
    (sin(x) ** 2 - cos(x) ** 2, 1),
    ([x, 0], [1, 0]),
    (Matrix([y, x]), [x, y]),
    (Matrix([[1, 2], [3, 4]]), [1, 2, 3, 4]),
    (Eq(y, x), y - x),
    (Eq(sp.Sum(k, (k, 1, n)), n * (n + 1) / 2), Eq(sp.Sum(1, (k, 1, n)), n)),
    (x < 2, x <= 2),
    (x < y, x > y),
    (x**2 < 2, x**2 <= 2),
    (x**2 + y**2 < 1, x**2 + y**2 < Rational(101, 100)),
    (And(Eq(x + y, 3), Eq(x - y, 1)), And(Eq(x + y, 3), Eq(x - y, 2))),
    (Or(Eq(x, 1), Eq(x, 2)), Eq(x, 1)),
    (Matrix([[x, y]]), Matrix([x, y])),
    (Matrix([[x, y]]), Matrix([[y, x]])),
    (sp.Interval(0, 1), sp.Interval.Ropen(0, 1)),
    (sp.Interval(0, 1), sp.FiniteSet(0, 1)),
    (S.Reals, S.Reals - sp.FiniteSet(3)),
    (make_periodic_set(2 * pi * k), make_periodic_set(pi * k)),
    (sp.FiniteSet(1, 2), sp.FiniteSet(1, 3)),
    (p & q & s, p & q & ~s),
    (p | q, p ^ q),
    ({x: 1}, {y: 1}),
    (oo, -oo),
    (S.NaN, S.Zero),
    (sp.zoo, oo),
    (pi, 3.14),
    (x, 1.0),
    (S.true, x),
]


@pytest.mark.parametrize(("first", "second"), EQUAL_PAIRS, ids=sp.sstr)
def test_equal_formulas_are_accepted_in_both_directions(first, second):
    assert get_message(first, second) is None
    assert get_message(second, first) is None


@pytest.mark.parametrize(("answer", "expected"), ACCEPTED_PAIRS, ids=sp.sstr)
def test_answer_is_accepted(answer, expected):
    assert get_message(answer, expected) is None


@pytest.mark.parametrize(("first", "second"), DIFFERENT_PAIRS, ids=sp.sstr)
def test_different_formulas_are_rejected_in_both_directions(first, second):
    assert get_message(first, second)
    if first.__class__ is not Piecewise or len(first.args) > 1:  # a reference may have a smaller domain
        assert get_message(second, first)


@pytest.mark.parametrize(
    "operation",
    [
        Integral(x**2, x),
        Integral(x, (x, -1, 1)),
        sp.Derivative(sin(x), x),
        sp.Derivative(f(x) * g(x), x),
        sp.Derivative(f(x**2), x),
        sp.Sum(k, (k, 1, n)),
        sp.Product(k, (k, 1, 4)),
        sp.Limit(sin(x) / x, x, 0),
        sp.Subs(x**2, x, y),
    ],
    ids=sp.sstr,
)
def test_unevaluated_operation_is_not_its_result(operation):
    assert f"has an unevaluated {type(operation).__name__}" in get_message(operation, operation.doit())


def test_unevaluated_sum_is_not_a_float():
    assert get_message(sp.Sum(k, (k, 1, 4)), 10.0)


@pytest.mark.parametrize(
    ("answer", "expected", "message"),
    [
        (x**2 + 1, (x + 1) ** 2, "The result is x**2 + 1, but should be (x + 1)**2. At x = "),
        (abs(x), x, "At x = -"),
        (x * y, x, "The symbol y should not appear."),
        ("x**2", x**2, "is text, but should be a SymPy expression. Return the SymPy object itself"),
        ({"x": 1}, {x: 1}, "key is text, but should be a SymPy expression."),
        (None, x, "Is a `return` missing?"),
        (False, Eq(x, 1), "Write an equation as `Eq(left, right)`"),
        (1 + x + sp.O(x**2), 1 + x, "`.removeO()`"),
        (x + Rational(1, 10**30), x, "it is off by 1.0e-30."),
        (Matrix([[1, x]]), Matrix([[1, y]]), "The result's entry [0, 1] is x, but should be y."),
        (Matrix([1, x]), Matrix([[1, x]]), "is a 2 by 1 SymPy matrix, but should be a 1 by 2 SymPy matrix."),
        (sp.Interval.open(0, 1), sp.Interval.Lopen(0, 1), "should be Interval.Lopen(0, 1). It lacks 1."),
        (2 * log(x), log(x**2), "At x = -"),
        (sp.hyper([1], [2], x), x, "a formula with the unsupported SymPy type hyper"),
    ],
)
def test_message_describes_the_difference(answer, expected, message):
    assert message in get_message(answer, expected)


def list_sympy_objects():
    values = [value for pair in EQUAL_PAIRS + DIFFERENT_PAIRS for value in pair]
    return [
        *(value for value in values if isinstance(value, sp.Basic | sp.MatrixBase)),
        sp.factor(2 * x + 2),
        sp.Add(x, x, evaluate=False),
        sp.Float("0.1", 50) - sp.Float(2.5) * x,
        sp.Poly(x**2 + 3, x, modulus=5),
        sp.Poly(x * y + 1, x),
        sp.Function("u", real=True)(x),
        sp.Symbol(r"\dot{x}", negative=True),
        sp.Heaviside(x) + sp.DiracDelta(x) + sp.Mod(n, 2) + sp.KroneckerDelta(n, m) + sp.LambertW(x),
        sp.Contains(x, sp.Interval(0, 1) | sp.Interval(2, 3)),
    ]


@pytest.mark.parametrize("value", list_sympy_objects(), ids=sp.sstr)
def test_argument_is_restored_with_its_structure(value):
    restored = restore_argument(codec.encode(value))
    assert type(restored) is type(value)
    assert restored == value or restored.dummy_eq(value)


def test_restored_symbol_keeps_its_assumptions():
    expression, symbol = restore_argument(codec.encode((a**2, a)))
    assert sqrt(expression) == symbol


def test_dummy_is_encoded_repeatably():
    assert codec.encode(sp.Dummy("t") + 1) == codec.encode(sp.Dummy("t") + 1)


def test_text_reads_back_as_the_same_formula():
    for value in (
        -x / (2 * y) - 3,
        (-x) ** y,
        x ** (-S.Half) - (x + 1) / y**2,
        (x**y) ** z,
        2 ** (-x),
        -0.25 * x,
    ):
        assert sp.sympify(transfer_answer(value).format_text()) == value


@pytest.mark.parametrize(
    ("answer", "expected", "is_accepted"),
    [
        (sin(x) ** 2, -(cos(x) ** 2), True),
        (x**2 * y + C + y, x**2 * y, True),
        (log(2 * x), log(x), True),
        (log(abs(x)), log(x), True),
        (log(1 - x), log(x - 1), True),
        (Piecewise((x**2, x > 0), (-(x**2), True)) + 1, x * abs(x), True),
        (0.5 * x**2 + 1, x**2 / 2, True),
        (x**2 + x / 10**9, x**2, False),
        (x**2 + sp.sign(x), x**2, False),
        (Integral(2 * x, x), x**2, False),
        (y**2, x**2, False),
        (x**2 + 1, S.Zero, False),
    ],
    ids=sp.sstr,
)
def test_up_to_constant(answer, expected, is_accepted):
    assert (get_message(answer, expected, Formula(up_to_constant="x")) is None) == is_accepted


@pytest.mark.parametrize(
    ("form", "expected", "accepted", "rejected"),
    [
        ("factored", x * (x - 1) * (x + 1), -x * (1 - x) * (1 + x), x * (x**2 - 1)),
        ("factored", sp.factor(2 * (x + 1) ** 2), (2 * x + 2) * (x + 1), 2 * x**2 + 4 * x + 2),
        ("factored", Matrix([x * (x + 1)]), [[-x * (-x - 1)]], [[x**2 + x]]),
        ("expanded", x**2 + 2 * x + 1, x**2 + 2.0 * x + 1, x * (x + 2) + 1),
        ("expanded", sp.apart(1 / (x**2 - 1)), 1 / (2 * x - 2) - 1 / (2 * x + 2), 1 / (x**2 - 1)),
        ("simplified", sp.tan(x) + 1, 1.0 + sp.tan(x), (sin(x) + cos(x)) / cos(x)),
        ("solved", x < 2, x < 2.0, 2 * x < 4),
        ("solved", Eq(y, x + 1), Eq(x + 1, y), Eq(y - x, 1)),
        ("solved", Eq(y, z / x), Eq(z / x, y), Eq(z, x * y)),
        ("simplified", 1, S.One, sin(x) ** 2 + cos(x) ** 2),
        ("exact", sqrt(2) + 1, 1 / (sqrt(2) - 1), 2**0.5 + 1),
    ],
    ids=sp.sstr,
)
def test_form(form, expected, accepted, rejected):
    assert get_message(accepted, expected, Formula(form=form)) is None
    assert get_message(rejected, expected) is None
    assert "has the right value" in get_message(rejected, expected, Formula(form=form))


def test_invalid_option_names_the_valid_ones():
    with pytest.raises(ValueError, match="'factored'"):
        Formula(form="factorised")
    with pytest.raises(TypeError, match="name of a symbol"):
        Formula(up_to_constant=True)


def test_tolerance_of_the_judge_applies_to_floats():
    assert get_message(0.333 * x, x / 3, Value(rtol=1e-2)) is None


@pytest.mark.parametrize(
    "value", [sp.Sum(1 / k, (k, 1, 10**6)), [Matrix([x, sp.besselj(1000, x)])], f(x).diff(x, 40)], ids=sp.sstr
)
def test_build_refuses_a_formula_that_cannot_be_evaluated(value):
    assert "cannot evaluate" in find_value_error(transfer_answer(value), Value(), "function")


def test_build_accepts_formulas_that_can_be_evaluated():
    values = list_sympy_objects()
    assert [value for value in values if find_value_error(transfer_answer(value), Value(), "function")] == []
