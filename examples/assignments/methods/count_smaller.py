import numpy as np

from grader import case, problem
from solutions import ranking

count_smaller = problem(
    "count_smaller",
    ranking.count_smaller,
    points=2,
    hint="`scores[:, None] > scores` compares every pair.",
    forbid=["for", "while", "map", "sorted"],
)


@count_smaller.cases
def _(rng):
    for size in (3, 12):
        yield case("distinct scores", rng.choice(100, size, replace=False))
        yield case("ties", rng.integers(0, size - 1, size))


@count_smaller.mistake("Equal scores get different counts. Count only the strictly smaller ones.")
def _(scores):
    return scores.argsort(kind="stable").argsort()


@count_smaller.mistake("You use a comprehension, which is a loop.")
def _(scores):
    return [np.sum(scores < score) for score in scores]


@count_smaller.alternative
def _(scores):
    return np.searchsorted(np.sort(scores), scores)
