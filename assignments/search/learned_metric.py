import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from assignments.search.trees import sample_descriptors
from grader import Cases, case, problem
from grader.judges import Proportional, TieAware
from solutions import feature_matching

learned_metric_problem = problem(
    "learned_metric",
    feature_matching.learned_metric,
    points=3,
    hint=[
        "A direction in which true matches often differ should count for little.",
        "With the differences as the rows of D, their outer products sum to DᵀD. `np.cov` would centre them.",
    ],
    judge=Proportional(),
)
metric_match_target = learned_metric_problem.also(feature_matching.metric_match)


def generate_true_matches(rng: np.random.Generator, m: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    first_descriptors = sample_descriptors(rng, m, d)
    return first_descriptors, (
        first_descriptors + rng.normal(1, 2, (m, d)) @ (np.eye(d) + rng.normal(0, 0.3 / d**0.5, (d, d)))
    ).round(2)


@learned_metric_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for m, d in ((6, 2), (20, 3), (60, 10)):
        yield case("without a ridge", *generate_true_matches(rng, m, d), 0.0)
    for m, d in ((1, 2), (4, 4), (5, 12), (40, 6)):
        yield case("with a ridge", *generate_true_matches(rng, m, d), round(rng.uniform(0.3, 3), 2))


def invert_with_ridge(moments: np.ndarray, reg: float) -> np.ndarray:
    return np.linalg.inv(moments + reg * np.eye(len(moments)))


@learned_metric_problem.mistake("You return the second moments themselves. M is their inverse.")
def omit_inverse(first: np.ndarray, second: np.ndarray, reg: float) -> np.ndarray:
    return np.linalg.inv(feature_matching.learned_metric(first, second, reg))


@learned_metric_problem.mistake(
    "You use the covariance of the descriptors. Use the differences between matched ones."
)
def use_descriptor_covariance(first: np.ndarray, second: np.ndarray, reg: float) -> np.ndarray:
    return invert_with_ridge(np.cov(np.vstack([first, second]).T), reg)


@learned_metric_problem.mistake(
    "You keep only the diagonal. The errors of different coordinates are correlated."
)
def keep_diagonal_only(first: np.ndarray, second: np.ndarray, reg: float) -> np.ndarray:
    return invert_with_ridge(np.diag(np.mean((first - second) ** 2, axis=0)), reg)


@learned_metric_problem.mistake(
    "You subtract the mean difference, as a covariance does. Use the differences as they are."
)
def centre_differences(first: np.ndarray, second: np.ndarray, reg: float) -> np.ndarray:
    return invert_with_ridge(np.cov((first - second).T, bias=True), reg)


@learned_metric_problem.mistake("You add the ridge to the sum of the outer products. Add it to their mean.")
def add_ridge_to_sum(first: np.ndarray, second: np.ndarray, reg: float) -> np.ndarray:
    return feature_matching.learned_metric(first, second, reg / len(first))


@learned_metric_problem.alternative
def sum_outer_products(first: np.ndarray, second: np.ndarray, reg: float) -> np.ndarray:
    return invert_with_ridge(
        np.sum([np.outer(delta, delta) for delta in second - first], axis=0), reg * len(first)
    )


@learned_metric_problem.alternative
def invert_with_eigendecomposition(first: np.ndarray, second: np.ndarray, reg: float) -> np.ndarray:
    eigenvalues, eigenvectors = linalg.eigh((first - second).T @ (first - second))
    return eigenvectors / (eigenvalues / len(first) + reg) @ eigenvectors.T


@metric_match_target.cases
def _(rng: np.random.Generator) -> Cases:
    for query_count, n, d in ((2, 3, 2), (25, 30, 5), (12, 12, 3)):
        factor = rng.normal(0, 1, (d, d))
        queries, candidates = (rng.integers(0, 6, (size, d)).astype(float) for size in (query_count, n))
        for M in (factor @ factor.T + 0.1 * np.eye(d), np.eye(d)):
            costs = cdist(queries, candidates, "mahalanobis", VI=M)
            yield case("matching", queries, candidates, M, judge=TieAware(costs))


@metric_match_target.mistake("You ignore M, and match by plain distance.")
def ignore_metric(queries: np.ndarray, candidates: np.ndarray, M: np.ndarray) -> np.ndarray:
    return cdist(queries, candidates).argmin(axis=1)


@metric_match_target.mistake("You invert M. It is already the inverse.")
def invert_metric(queries: np.ndarray, candidates: np.ndarray, M: np.ndarray) -> np.ndarray:
    return feature_matching.metric_match(queries, candidates, np.linalg.inv(M))


@metric_match_target.mistake("You measure the length of Mδ, which applies M twice. The distance is δᵀMδ.")
def apply_metric_twice(queries: np.ndarray, candidates: np.ndarray, M: np.ndarray) -> np.ndarray:
    return cdist(queries @ M, candidates @ M).argmin(axis=1)


@metric_match_target.alternative
def match_after_whitening(queries: np.ndarray, candidates: np.ndarray, M: np.ndarray) -> np.ndarray:
    cholesky_factor = np.linalg.cholesky(M)
    return cdist(queries @ cholesky_factor, candidates @ cholesky_factor).argmin(axis=1)


@metric_match_target.alternative
def match_with_reversed_ties(queries: np.ndarray, candidates: np.ndarray, M: np.ndarray) -> list[int]:
    return [
        -min((delta @ M @ delta, -i) for i, delta in enumerate(candidates - query))[1] for query in queries
    ]
