import numpy as np

from assignments.neighbors.histograms import normalize_histogram, sample_histogram
from grader import Cases, case, problem
from solutions import logo

intersection = problem(
    "hist_intersect_dist",
    logo.HistIntersectDist,
    points=2,
    hint=[
        "`np.minimum` compares two arrays bin by bin; `np.min` does not.",
        "Nothing needs normalising. Take the smaller value in each bin, and add those up.",
    ],
)


@intersection.cases
def _(rng: np.random.Generator) -> Cases:
    for nbins in (2, 8, 20):
        yield case(
            "histograms that sum to 1",
            normalize_histogram(sample_histogram(rng, nbins)),
            normalize_histogram(sample_histogram(rng, nbins)),
        )
        yield case("raw counts", sample_histogram(rng, nbins), sample_histogram(rng, nbins))
    # Both argument orders, so that either `x` or `y` has the smaller sum.
    x, y = rng.permutation(5) + 1.0, rng.permutation(5) * 4.0
    yield case("raw counts", x, y)
    yield case("raw counts", y, x)
    yield case("raw counts", 0 * x, y)
    yield case("raw counts", *rng.uniform(0, 1, (2, 12)).round(2))
    odd_bin_mask = np.arange(6) % 2
    yield case("histograms that sum to 1", odd_bin_mask / 3, (1 - odd_bin_mask) / 3)


@intersection.mistake("You return 1 minus the intersection. Despite its name, this measure is a similarity.")
def return_complement(x: np.ndarray, y: np.ndarray) -> float:
    return 1 - logo.HistIntersectDist(x, y)


@intersection.mistake("You rescale the histograms to sum to 1. Take them as they come.")
def normalize_inputs(x: np.ndarray, y: np.ndarray) -> float:
    return logo.HistIntersectDist(x / x.sum(), y / y.sum())


@intersection.mistake("You divide by the total of y. This definition is the plain sum of the minima.")
def divide_by_sum_of_y(x: np.ndarray, y: np.ndarray) -> float:
    return logo.HistIntersectDist(x, y) / y.sum()


@intersection.mistake("You take the smaller of the two totals. Take the minimum in each bin, then sum.")
def take_minimum_of_sums(x: np.ndarray, y: np.ndarray) -> float:
    return min(x.sum(), y.sum())


@intersection.alternative
def sum_with_loop(x: np.ndarray, y: np.ndarray) -> float:
    return sum(a if a < b else b for a, b in zip(x, y, strict=True))


@intersection.alternative
def compute_from_l1_distance(x: np.ndarray, y: np.ndarray) -> float:
    return (x.sum() + y.sum() - np.abs(x - y).sum()) / 2
