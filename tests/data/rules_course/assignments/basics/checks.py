import time

import numpy as np

from grader import case, problem
from solutions import basics

largest = problem(
    "largest", basics.largest, points=2, hint="Use NumPy.", forbid=["for", "while", "sorted", "max", "set"]
)
smallest = largest.also(basics.smallest)
table = problem("table", basics.Table, points=3, hint="Broadcast.")
squares = problem("squares", basics.squares, points=1, hint="Start at 1.")
sum_of_squares = problem(
    "sum_of_squares", basics.sum_of_squares, points=1, hint="Reuse.", must_call=["squares"], forbid=["for"]
)
factorial = problem("factorial", basics.factorial, points=2, hint="Stop at 0.", must_call=["factorial"])
solve = problem(
    "solve", basics.solve, points=1, hint="Solve.", must_call=["numpy.linalg.solve", "tools.find_maximum"]
)
count_distinct = problem("count_distinct", basics.count_distinct, points=3, hint="Use a set.")


@largest.cases
def _(rng):
    yield case("one element", rng.normal(size=1))
    yield case("many elements", np.append(rng.normal(size=6), [9 + rng.random(), 0]))


@largest.mistake("You sort.")
def _(x):
    return sorted(x)[-1]


@smallest.cases
def _(rng):
    yield case("the minimum", rng.normal(size=5))


@table.scenario
def call_method(code, x, name):
    return getattr(code.Table(x), name)()


@table.cases
def _(rng):
    for name, forbid in (
        ("no_loops", ["for", "while", "numpy.outer"]),
        ("two_loops", []),
        ("one_loop", ["nested for"]),
    ):
        yield case(name, rng.normal(size=3), name, scenario=call_method, forbid=forbid)


@squares.cases
def _(rng):
    yield case("squares", int(rng.integers(3, 9)))


@sum_of_squares.cases
def _(rng):
    yield case("sums", int(rng.integers(3, 9)))


@sum_of_squares.mistake("You use the formula.")
def _(n):
    return n * (n + 1) * (2 * n + 1) // 6


@factorial.cases
def _(rng):
    yield case("small", 0)
    yield case("small", int(rng.integers(3, 30)))
    yield case("large", int(rng.integers(30, 99)))


@factorial.alternative
def multiply_down(n):
    return 1 if n < 2 else multiply_down(n - 1) * n


@solve.cases
def _(rng):
    yield case("systems", rng.normal(size=(3, 3)), rng.normal(size=3))


@count_distinct.cases
def _(rng):
    yield case("large", rng.integers(0, 900, 1000), cpu_seconds=0.15)
    yield case("large", rng.integers(0, 900, 1001), cpu_seconds=0.15)
    yield case("small", np.array([1, 1, 2 + rng.integers(9)]))
    yield case("medium", rng.integers(0, 90, 100), cpu_seconds=1)


@count_distinct.mistake("You are slow.")
def _(x):
    time.sleep(len(x) // 1000)
    return len(np.unique(x))


@count_distinct.mistake("You count repetitions.")
def _(x):
    return len(x)
