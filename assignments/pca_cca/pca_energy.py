import bisect

import numpy as np

from assignments.pca_cca.input_generators import sample_face_rows
from grader import Cases, case, problem
from solutions import faces

pca_energy = problem(
    "pca_energy",
    faces.pca_energy,
    points=6,
    hint=[
        "The variances that you are given may not be all of them. Where else can the total come from?",
        "The eigenvalues of a matrix add up to its trace. What stands on the diagonal of a covariance?",
        "`energy[0]` is E(1), so a count of components is one more than an index.",
    ],
    weights={"the whole curve": 1.5, "the start of the curve": 2.5, "the number of components": 2},
)


@pca_energy.cases
def _(rng: np.random.Generator) -> Cases:
    for n, block_size, m in (
        (3, 23, 2),
        (9, 7, 8),
        (20, 6, 19),
        (4, 18, 2),
        (15, 7, 1),
        (12, 6, 5),
        (41, 5, 25),
    ):
        X = sample_face_rows(rng, n, block_size) / (255 if n % 2 else 1)
        yield case(
            "the whole curve" if m == n - 1 else "the start of the curve", X, faces.eigenfaces(X, m)[2]
        )


@pca_energy.mistake(
    "You divide by the sum of the variances given, so your curve always ends at 1. "
    "The total includes the components that were left out."
)
def divide_by_retained_variance(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return variances.cumsum() / sum(variances)


@pca_energy.mistake("You add up singular values, or standard deviations. Energy adds up their squares.")
def sum_singular_values(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    singular_values = np.linalg.svdvals(X - X.mean(axis=0))
    return singular_values.cumsum()[: len(variances)] / singular_values.sum()


@pca_energy.mistake("You square the variances. They are squares already.")
def square_variances(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return np.cumsum(variances**2) / np.sum(np.cov(X.T) ** 2)


@pca_energy.mistake("Your curve is one step late: it starts at E(0) = 0. Its first entry is E(1).")
def prepend_zero(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return np.append(0, faces.pca_energy(X, variances)[:-1])


@pca_energy.mistake("You return each component's own share. E(k) adds up the shares of the first k.")
def omit_cumulative_sum(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return np.diff(faces.pca_energy(X, variances), prepend=0)


@pca_energy.mistake(
    "Your total divides by n, as `np.var` does by default, but the variances divide by n - 1."
)
def divide_total_by_n(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return faces.pca_energy(X, variances) * len(X) / (len(X) - 1)


@pca_energy.mistake("Your total is a mean square about zero. Subtract the mean image first.")
def omit_centering(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return variances.cumsum() * (len(X) - 1) / np.sum(X**2)


@pca_energy.mistake("You return percentages. Return shares from 0 to 1.")
def return_percentages(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return 100 * faces.pca_energy(X, variances)


@pca_energy.alternative
def compute_from_singular_values(X: np.ndarray, variances: np.ndarray) -> np.ndarray:
    squared_singular_values = np.linalg.svdvals(X - X.mean(axis=0)) ** 2
    return (squared_singular_values.cumsum() / squared_singular_values.sum())[: len(variances)]


@pca_energy.alternative
def compute_from_trace(X: np.ndarray, variances: np.ndarray) -> list[float]:
    total_variance = float(np.trace(np.cov(X.T)))
    return [sum(variances[:k]) / total_variance for k in range(1, len(variances) + 1)]


component_count = pca_energy.also(faces.components_needed)


@component_count.cases
def _(rng: np.random.Generator) -> Cases:
    for n, m in ((6, 4), (20, 12), (30, 29), (45, 30)):
        X = sample_face_rows(rng, n, 6)
        energy = np.minimum(faces.pca_energy(X, faces.eigenfaces(X, m)[2]), 1)
        midpoints = (np.append(0, energy[:-1]) + energy) / 2
        # `energy` is an argument, so a target equal to one of its entries involves no rounding error.
        targets = [midpoints[0], midpoints[-1], rng.choice(midpoints), rng.choice(energy[1:-1]), energy[-1]]
        for t in [*targets, 0.5]:
            yield case("the number of components", energy, t)


@component_count.mistake("You return an index into `energy`. The number of components is one more.")
def return_zero_based_index(energy: np.ndarray, t: float) -> int:
    return faces.components_needed(energy, t) - 1


@component_count.mistake("You ask for E(k) > t. An energy that equals t is enough.")
def count_with_strict_inequality(energy: np.ndarray, t: float) -> int:
    return int(np.sum(energy <= t)) + 1


@component_count.mistake("You ask for E(k) > t. An energy that equals t is enough.")
def search_with_strict_inequality(energy: np.ndarray, t: float) -> int:
    return 1 + int((energy > t).argmax())


@component_count.mistake("You take the k whose energy is closest to t, which may fall short of it.")
def select_closest_energy(energy: np.ndarray, t: float) -> int:
    return int(np.abs(energy - t).argmin()) + 1


@component_count.mistake("You always aim at half of the energy. Use `t`.")
def hardcode_target(energy: np.ndarray, t: float) -> int:
    return faces.components_needed(energy, 0.5)


@component_count.alternative
def search_linearly(energy: np.ndarray, t: float) -> float:
    k = 1
    while energy[k - 1] < t:
        k += 1
    return float(k)


@component_count.alternative
def search_by_bisection(energy: np.ndarray, t: float) -> int:
    return bisect.bisect_left([0, *energy], t)
