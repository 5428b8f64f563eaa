import sympy as sp

from grader import case, problem
from solutions import series

taylor = problem(
    "taylor_polynomial",
    series.taylor_polynomial,
    points=3,
    hint="`f.diff(x, k).subs(x, center)` is the k-th derivative at the center.",
)


@taylor.cases
def _(rng):
    x, t = sp.symbols("x t")
    rate = sp.Symbol("r", positive=True)
    yield case("about zero", sp.exp(x), x, 0, 2)
    for degree in (3, 4):
        factor, center = int(rng.integers(2, 10)), int(rng.integers(1, 5))
        yield case("about zero", sp.sin(factor * x) + 1 / (1 - x), x, 0, degree)
        yield case("about another point", sp.log(x + factor), x, center, degree)
        yield case("other symbols", factor * sp.exp(-rate * t), t, center, degree)


@taylor.mistake("The term of the power `degree` is missing: `range(n)` and `series(..., n)` stop before n.")
def _(f, x, center, degree):
    return f.series(x, center, degree).removeO()


@taylor.mistake("Divide the k-th derivative by k!.")
def _(f, x, center, degree):
    return sum(f.diff(x, order).subs(x, center) * (x - center) ** order for order in range(degree + 1))


@taylor.alternative
def _(f, x, center, degree):
    return sp.expand(f.series(x, center, degree + 1).removeO())
