"""A formula, which is judged by its value and not by how it is written."""

import sympy
from solutions.likelihood import n, rate, total

from grader import variable

score = variable("score", "likelihood", points=2, hint="Take the logarithm of the product of the densities.")


@score.mistake("That is the log-likelihood itself. Differentiate it.")
def _():
    return n * sympy.log(rate) - rate * total


@score.mistake("Each of the n densities has a factor `rate`.")
def _():
    return 1 / rate - total


@score.alternative
def _():
    likelihood = rate**n * sympy.exp(-rate * total)
    return sympy.diff(likelihood, rate) / likelihood
