from grader import case, problem
from solutions import basics

double = problem("double", basics.double, points=2, hint="Multiply.")
total = problem("total", basics.total, points=3, hint=["Add.", "Mind the signs."])
extremes = problem("extremes", basics.extremes, points=1, hint="Compare.", forbid=["numpy.sort"])


@double.cases
@total.cases
@extremes.cases
def _(rng):
    for size in (3, 8):
        yield case("positive", rng.uniform(1, 9, size))
        yield case("negative", -rng.uniform(1, 9, size))


@total.mistake("You drop the signs.")
def _(x):
    return abs(x).sum()


@total.alternative
def _(x):
    return x.mean() * len(x)
