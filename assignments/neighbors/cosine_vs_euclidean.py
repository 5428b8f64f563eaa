import math

import numpy as np
from scipy.spatial.distance import cdist

from assignments.neighbors.judges import MeasuresDisagree
from assignments.neighbors.knn_voting import sample_labeled_digits
from assignments.neighbors.linear_algebra import normalize_rows
from assignments.ties import compute_label_costs
from grader import Cases, case, problem
from grader.judges import Items, TieAware
from solutions import distance_cells

ArrayPair = tuple[np.ndarray, np.ndarray]

classifier = problem(
    "cosine_vs_euclidean",
    distance_cells.cosine_vs_euclidean,
    points=3,
    hint=[
        "Make a table of distances with one row for each query. Its `argmin` is a site, not yet a label.",
        "The cosine distance ignores lengths. Can a site point the right way, and still be far off?",
    ],
)
counterexample = classifier.also(distance_cells.cosine_counterexample, judge=MeasuresDisagree(), sealed=True)


@classifier.cases
def _(rng: np.random.Generator) -> Cases:
    def sample_points(count: int, d: int) -> np.ndarray:
        return normalize_rows(rng.standard_normal((count, d))) * rng.uniform(0.3, 5, (count, 1))

    digits, digit_labels = sample_labeled_digits(rng, 50)
    axis_sites = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1], [3, 0]])
    for sites, labels, queries in (
        (sample_points(3, 2).round(2), rng.permutation(3), sample_points(2, 2).round(2)),
        (sample_points(12, 2), rng.integers(0, 5, 12), sample_points(40, 2)),
        (sample_points(15, 4), rng.permutation(15), sample_points(15, 4)),
        (normalize_rows(sample_points(8, 3)), rng.permutation(8), sample_points(20, 3)),
        (sample_points(5, 3), rng.permutation(5), sample_points(1, 3)),
        (sample_points(20, 2) / 100, rng.permutation(20), sample_points(30, 2)),  # small norms
        (digits[:30] * rng.uniform(0.3, 1, (30, 1)), digit_labels[:30], digits[30:]),
        (axis_sites, rng.permutation(5), np.array([[2.0, 2], [2, 0], [-1, -1], [0, 4]])),  # ties
    ):
        euclidean_judge = TieAware(compute_label_costs(cdist(queries, sites), labels))
        # Adding 1 keeps the relative tolerance positive where the cosine distance is 0.
        cosine_judge = TieAware(compute_label_costs(1 + cdist(queries, sites, "cosine"), labels))
        arguments = sites, labels, queries
        yield case(
            "Euclidean labels", *arguments, judge=Items({"euclidean": euclidean_judge, "cosine": None})
        )
        yield case("cosine labels", *arguments, judge=Items({"euclidean": None, "cosine": cosine_judge}))


@classifier.mistake(
    "You pick the site of largest cosine distance, or least cosine. The nearest is the opposite."
)
def maximize_cosine_distance(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> ArrayPair:
    return labels[cdist(queries, sites).argmin(axis=1)], labels[
        cdist(queries, sites, "cosine").argmax(axis=1)
    ]


@classifier.mistake(
    "You pick the largest dot product, which favours long sites. Divide by each site's length."
)
def maximize_dot_product(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> ArrayPair:
    return labels[cdist(queries, sites).argmin(axis=1)], labels[np.argmax(queries @ sites.T, axis=1)]


@classifier.mistake("You return the index of the nearest site. Look up its label.")
def return_site_indices(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> ArrayPair:
    return distance_cells.cosine_vs_euclidean(sites, np.arange(len(sites)), queries)


@classifier.mistake("You scale the sites to length 1 for the Euclidean distance too. There, lengths count.")
def normalize_sites_for_both_metrics(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> ArrayPair:
    return distance_cells.cosine_vs_euclidean(normalize_rows(sites), labels, queries)


@classifier.mistake("Your two results are swapped. The Euclidean labels come first.")
def swap_results(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> ArrayPair:
    return distance_cells.cosine_vs_euclidean(sites, labels, queries)[::-1]


@classifier.mistake("You drop the cosine's sign. A site that points the opposite way is the farthest of all.")
def use_absolute_cosine(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> ArrayPair:
    cosine_indices = np.abs(queries @ normalize_rows(sites).T).argmax(axis=1)
    return labels[cdist(queries, sites).argmin(axis=1)], labels[cosine_indices]


@classifier.mistake(
    "The epsilon that you add to the lengths handicaps short sites. No length is 0: leave it out."
)
def add_large_epsilon(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> ArrayPair:
    cosine_indices = np.argmax(queries @ sites.T / (np.linalg.norm(sites, axis=1) + 1e-3), axis=1)
    return labels[cdist(queries, sites).argmin(axis=1)], labels[cosine_indices]


@classifier.alternative
def break_ties_by_last_index(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> list[list[int]]:
    euclidean_labels, cosine_labels = [], []
    reversed_indices = range(len(sites))[::-1]
    for query in queries:
        distances = [math.dist(site, query) for site in sites]
        cosines = [site @ query / (math.hypot(*site) * math.hypot(*query)) for site in sites]
        euclidean_labels.append(labels[min(reversed_indices, key=distances.__getitem__)])
        cosine_labels.append(labels[max(reversed_indices, key=cosines.__getitem__)])
    return [euclidean_labels, cosine_labels]


@classifier.alternative
def classify_with_matrix_products(sites: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> np.ndarray:
    dot_products, squared_norms = queries @ sites.T, np.sum(sites * sites, axis=1)
    scores = [2 * dot_products - squared_norms, dot_products / np.sqrt(squared_norms)]
    return labels[np.argmax(scores, axis=2)].astype(float)


@counterexample.cases
def _(rng: np.random.Generator) -> Cases:
    yield case("the counterexample")


@counterexample.mistake("Your sites have length 1, and then the distances agree however long the query is.")
def scale_only_query() -> ArrayPair:
    return np.eye(2), np.array([10.0, 20.0])


@counterexample.mistake("Your query is the zero vector, which has no cosine distance.")
def return_zero_query() -> ArrayPair:
    return np.diag([1.0, 4.0]), np.zeros(2)


@counterexample.mistake(
    "Your sites point the same way, so they tie in cosine distance. A tie does not count."
)
def return_parallel_sites() -> ArrayPair:
    return np.array([[1.0, 0.0], [5.0, 0.0]]), np.array([4.0, 1.0])


@counterexample.alternative
def return_distant_collinear_site() -> list[object]:
    return [[[1000, 1000], [1, 0], [-2, 3]], (1, 1)]


@counterexample.alternative
def find_by_random_search() -> ArrayPair:
    rng = np.random.default_rng(0)
    while True:
        sites, query = rng.standard_normal((4, 2)), rng.standard_normal(2)
        euclidean_labels, cosine_labels = distance_cells.cosine_vs_euclidean(sites, np.arange(4), query[None])
        if euclidean_labels[0] != cosine_labels[0]:
            return sites, query
