from grader import case, problem
from grader.judges import Value
from solutions import procedures

bisect = problem(
    "bisect",
    procedures.bisect,
    points=3,
    hint="Keep the half in which f changes sign.",
    judge=Value(atol=1e-6),
)


@bisect.scenario
def solve_cubic(code, slope, constant, low, high):
    return code.bisect(lambda x: slope * x**3 - constant, low, high, tolerance=1e-7)


@bisect.cases
def _(rng):
    for _index in range(3):
        constant = rng.uniform(1, 20)
        yield case("increasing", 1, constant, 0, 3, scenario=solve_cubic)
        yield case("decreasing", -1, constant, -3, 0, scenario=solve_cubic)
    yield case("increasing", 1, 1, 0, 2, scenario=solve_cubic)  # the first midpoint is the root
    yield case("decreasing", -1, 1, -3, -1, scenario=solve_cubic)  # an end is the root
    for slope, constant in ((1, 2), (0.001, 0.002)):
        yield case("no sign change", slope, constant, 4, 5, scenario=solve_cubic, raises=ValueError)


@bisect.mistake("You assume that f increases. Compare the sign of f(middle) with that of f(low).")
def _(f, low, high, tolerance=1e-9):
    if f(low) * f(high) > 0:
        raise ValueError
    while high - low > tolerance:
        middle = (low + high) / 2
        low, high = (low, middle) if f(middle) > 0 else (middle, high)
    return low
