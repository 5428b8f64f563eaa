import numpy as np

from grader import case, problem
from solutions import pair_sums

count_pairs = problem(
    "count_pairs",
    pair_sums.count_pairs,
    points=3,
    hint="Count in a dict how often each value has occurred so far.",
    weights={"short lists": 2},
)


@count_pairs.cases
def _(rng):
    yield case("short lists", [1, 3, 2, 2, 3], 4)
    for size in (0, 8, 40):
        yield case("short lists", rng.integers(-3, 6, size).tolist(), int(rng.integers(0, 5)))
    yield case("a long list", rng.integers(0, 5000, 20_000).tolist(), 5000, cpu_seconds=0.3)


@count_pairs.mistake("You count each pair twice, as (i, j) and as (j, i).")
def _(values, total):
    return 2 * pair_sums.count_pairs(values, total)


@count_pairs.mistake("You try every pair.")
def _(values, total):
    return sum(a + b == total for index, a in enumerate(values) for b in values[:index])


@count_pairs.alternative
def _(values, total):
    ordered = np.sort(values)
    match_counts = ordered.searchsorted(total - ordered, "right") - ordered.searchsorted(total - ordered)
    return (match_counts.sum() - np.sum(2 * ordered == total)) // 2
