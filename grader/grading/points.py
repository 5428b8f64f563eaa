"""Point arithmetic. Every number of points is rounded once, half up, to whole hundredths."""

from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise
from math import floor

from grader.models.results import sum_scores
from grader.models.suite import Problem


def round_points(points: float, multiplier: float | Fraction = 1, divisor: float | Fraction = 1) -> float:
    """Return `points * multiplier / divisor`, computed exactly and rounded half up to hundredths."""
    exact_points = Fraction(str(points)) * Fraction(str(multiplier)) / Fraction(str(divisor))
    return floor(100 * exact_points + Fraction(1, 2)) / 100


def compute_part_points(problem: Problem) -> dict[str, float]:
    """Return the points of each part of `problem`, by title."""
    return dict(zip(problem.weights, _split_points(problem.points, *problem.weights.values()), strict=True))


@cache
def _split_points(points: float, *part_weights: float) -> list[float]:
    """Divide `points` by `part_weights`. Cumulative sums are rounded, so the parts sum to `points`."""
    weights = [Fraction(str(weight)) for weight in part_weights]
    cumulative_points = [
        round_points(points, cumulative_weight, sum(weights) or 1)
        for cumulative_weight in accumulate(weights, initial=Fraction(0))
    ]
    return [sum_scores([high, -low]) for low, high in pairwise(cumulative_points)]


def compute_max_score(problem: Problem) -> float:
    """Return the sum of the points of the parts of `problem`."""
    return sum_scores(compute_part_points(problem).values())
