import numpy as np

from assignments.neighbors.histograms import normalize_histogram, sample_histogram
from grader import Cases, case, problem
from grader.judges import Value
from solutions import logo

chi_square = problem(
    "chi_square_dist",
    logo.ChiSquareDist,
    points=3,
    hint=[
        "Which bins make the denominator zero?",
        "Select the bins to keep with a Boolean mask, before you divide.",
    ],
    # `atol` allows an epsilon in the denominator: it changes each of at most 60 terms by less than epsilon.
    judge=Value(rtol=1e-5, atol=6e-7),
)


@chi_square.cases
def _(rng: np.random.Generator) -> Cases:
    yield case(
        "ordinary histograms", rng.integers(1, 5, 3).astype(float), rng.integers(5, 10, 3).astype(float)
    )
    for nbins in (2, 8, 20):
        x, y = sample_histogram(rng, nbins) + 1, sample_histogram(rng, nbins) + 1
        yield case("ordinary histograms", normalize_histogram(x), normalize_histogram(y))
        empty_in_x, empty_in_y, empty_in_both = np.split(rng.permutation(3 * nbins)[: 3 * (nbins // 2)], 3)
        x[empty_in_x] = y[empty_in_y] = 0
        yield case("bins empty in one", normalize_histogram(x), normalize_histogram(y))
        x[empty_in_both] = y[empty_in_both] = 0
        yield case("bins empty in both", normalize_histogram(x), normalize_histogram(y))
    yield case("bins empty in both", x, y)
    yield case("bins empty in both", 0 * x, 0 * y)
    yield case("bins empty in one", 0 * x, y + 1)
    yield case("bins empty in one", x + 1, 0 * y)
    large_counts = rng.integers(10**6, 2 * 10**6, 30).astype(float)
    yield case("ordinary histograms", large_counts, large_counts + rng.integers(-9, 10, 30))
    yield case("ordinary histograms", x + 1, x + 1)
    # Bins with values near 1e-5 contribute too, so a threshold for empty bins must be far below that.
    yield case(
        "ordinary histograms", np.append(rng.uniform(1e-5, 5e-5, 20), 0.5), np.append(np.full(20, 1e-6), 0.5)
    )


@chi_square.mistake("You have half the distance: this definition has no factor of 1/2.")
def halve_distance(x: np.ndarray, y: np.ndarray) -> float:
    return logo.ChiSquareDist(x, y) / 2


@chi_square.mistake("You have twice the distance: divide by the sum of the two bins, not by their mean.")
def divide_by_bin_mean(x: np.ndarray, y: np.ndarray) -> float:
    return logo.ChiSquareDist(x, y) * 2


@chi_square.mistake("You divide by x alone, as Pearson's test does. Here the denominator is x + y.")
def divide_by_x_only(x: np.ndarray, y: np.ndarray) -> float:
    return np.sum((x - y)[x > 0] ** 2 / x[x > 0])


@chi_square.mistake(
    "A bin that is empty in both histograms gives you 0/0, which is NaN. Leave such bins out."
)
def divide_by_empty_bins(x: np.ndarray, y: np.ndarray) -> float:
    return np.sum((x - y) ** 2 / (x + y))


@chi_square.mistake(
    "You drop bins that are empty in only one histogram. Drop only those that are empty in both."
)
def skip_bins_empty_in_either(x: np.ndarray, y: np.ndarray) -> float:
    is_nonempty_in_both = (x > 0) & (y > 0)
    return logo.ChiSquareDist(x[is_nonempty_in_both], y[is_nonempty_in_both])


@chi_square.mistake(
    "The epsilon in your denominator is large enough to change the result. Skip empty bins instead."
)
def add_large_epsilon(x: np.ndarray, y: np.ndarray) -> float:
    return np.sum((x - y) ** 2 / (x + y + 1e-3))


@chi_square.mistake(
    "The epsilon in your denominator is large enough to change the result. Skip empty bins instead."
)
def add_medium_epsilon(x: np.ndarray, y: np.ndarray) -> float:
    return np.sum((x - y) ** 2 / (x + y + 1e-6))


@chi_square.alternative
def sum_with_loop(x: np.ndarray, y: np.ndarray) -> float:
    return sum((a - b) ** 2 / (a + b) for a, b in zip(x, y, strict=True) if a or b)


@chi_square.alternative
def add_negligible_epsilon(x: np.ndarray, y: np.ndarray) -> float:
    return np.sum((x - y) ** 2 / (x + y + 1e-8))


@chi_square.alternative
def compute_from_harmonic_means(x: np.ndarray, y: np.ndarray) -> float:
    return x.sum() + y.sum() - 4 * np.nansum(x * y / (x + y))
