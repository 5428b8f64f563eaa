import math

from grader import case, problem
from solutions import rationals

euclid = problem("gcd", rationals.gcd, points=1, hint="Stop when b is 0.", must_call=["gcd"])
reduction = problem(
    "reduce_fraction",
    rationals.reduce_fraction,
    points=2,
    hint="Divide both numbers by their greatest common divisor.",
    must_call=["gcd"],
)


def generate_pairs(rng):
    """Yield pairs of positive integers with a common factor."""
    for limit in (5, 30, 1000):
        yield (rng.integers(1, limit, 2) * rng.integers(2, 9)).tolist()


@euclid.cases
def _(rng):
    for a, b in generate_pairs(rng):
        yield case("divisors", a, b)
        yield case("divisors", a, 0)


@euclid.mistake("You call the library.")
def _(a, b):
    return math.gcd(a, b)


@euclid.alternative
def find_gcd(a, b):
    return find_gcd(b % a, a) if a else b


@reduction.cases
def _(rng):
    for numerator, denominator in generate_pairs(rng):
        yield case("positive fractions", numerator, denominator)
        yield case("other fractions", -numerator, denominator)
        yield case("other fractions", 0, denominator)


@reduction.mistake("You lose the sign of the numerator.")
def _(numerator, denominator):
    divisor = rationals.gcd(abs(numerator), denominator)
    return abs(numerator) // divisor, denominator // divisor


@reduction.mistake("You call the library's gcd.")
def _(numerator, denominator):
    divisor = math.gcd(numerator, denominator)
    return numerator // divisor, denominator // divisor


@reduction.alternative
def _(numerator, denominator):
    return [value // rationals.gcd(denominator, abs(numerator)) for value in (numerator, denominator)]
