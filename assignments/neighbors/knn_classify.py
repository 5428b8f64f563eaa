import numpy as np
from scipy import stats
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from assignments.neighbors.knn_voting import classify_query, compute_vote_costs, sample_labeled_digits
from grader import Cases, case, problem
from grader.judges import TieAware
from solutions import neighbor_rules

knn = problem(
    "knn_classify",
    neighbor_rules.knn_classify,
    points=3,
    hint=[
        "`np.argsort` gives the rows in order of rising distance. Look up the labels of the first K.",
        "`np.bincount` counts the votes for each label, from 0 on, and `argmax` names a winner.",
    ],
    weights={"a vote": 3, "ties": 2},
)


@knn.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_case(part: str, rows: np.ndarray, labels: np.ndarray, K: int) -> Cases:
        """Yield a case whose training set is `rows[: len(labels)]` and whose queries are the other rows."""
        train, queries = np.split(rows, [len(labels)])
        yield case(
            part, train, labels, queries, K, judge=TieAware(compute_vote_costs(train, labels, queries, K))
        )

    for n, w, d, K in (
        (4, 2, 1, 1),
        (20, 20, 3, 1),
        (5, 2, 2, 3),
        (30, 40, 2, 3),
        (40, 40, 4, 7),
        (9, 1, 3, 9),
    ):
        rows, labels = rng.normal(0, 3, (n + w, d)).round(2), rng.permutation(np.resize([0, 7, 2, 0], n))
        yield from generate_case("one neighbour" if K == 1 else "a vote", rows, labels, K)
    digits, labels = sample_labeled_digits(rng, 110)
    yield from generate_case("one neighbour", digits[:60], labels[:40], 1)
    yield from generate_case("a vote", digits, labels[:80], 5)
    for K in (2, 4, 5):
        yield from generate_case("ties", rng.integers(0, 6, (60, 2)).astype(float), rng.integers(0, 4, 30), K)
    # `diagonal_rows` are the nearest in Euclidean distance, and `axis_rows` in L1 distance.
    diagonal_rows = 2.0 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    axis_rows = 3.0 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    for part, K in (("one neighbour", 1), ("ties", 4)):
        rows = np.vstack([diagonal_rows[:K], axis_rows, [0, 0]]) + rng.integers(-5, 6, 2)
        # Label 0 wins. With K = 4 it has only two votes, so it is not the median.
        second_label, third_label, axis_label = rng.choice(np.arange(1, 10), 3, replace=False)
        yield from generate_case(
            part, rows, np.array([0, 0, second_label, third_label][:K] + [axis_label] * 4), K
        )


def find_neighbor_indices(
    train: np.ndarray, queries: np.ndarray, K: int, metric: str = "euclidean"
) -> np.ndarray:
    return np.argsort(cdist(queries, train, metric), axis=1)[:, :K]


def compute_row_modes(votes: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(row).argmax() for row in votes])


@knn.mistake("You let the K farthest rows vote. `np.argsort` puts the nearest ones first.")
def use_farthest_rows(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return compute_row_modes(labels[find_neighbor_indices(train, queries, len(train))[:, -K:]])


@knn.mistake("You average the labels. They are names, not quantities: count the votes for each.")
def average_labels(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return labels[find_neighbor_indices(train, queries, K)].mean(axis=1)


@knn.mistake("You average the labels. They are names, not quantities: count the votes for each.")
def round_mean_label(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return labels[find_neighbor_indices(train, queries, K)].mean(axis=1).round()


@knn.mistake("You return the index of a training row. Return the label that wins the vote.")
def return_row_index(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return compute_row_modes(find_neighbor_indices(train, queries, K))


@knn.mistake("You return the winner's place in the list from `np.unique`. Look up the label at that place.")
def return_index_into_unique_labels(
    train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int
) -> list[np.intp]:
    return [
        np.unique(row, return_counts=True)[1].argmax()
        for row in labels[find_neighbor_indices(train, queries, K)]
    ]


@knn.mistake("The label 0 never wins your vote. It is a class like any other.")
def ignore_label_zero(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> list[np.intp]:
    return [
        np.bincount(row, minlength=10)[1:].argmax() + 1
        for row in labels[find_neighbor_indices(train, queries, K)]
    ]


@knn.mistake("You ignore K, and return the label of the nearest row.")
def ignore_k(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return neighbor_rules.knn_classify(train, labels, queries, 1)


@knn.mistake("You skip the nearest row, as if it were the query itself. It votes too.")
def skip_nearest_row(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return compute_row_modes(labels[find_neighbor_indices(train, queries, K + 1)[:, 1:]])


@knn.mistake("You add the absolute differences. Neighbours are chosen by Euclidean distance.")
def use_l1_distance(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return compute_row_modes(labels[find_neighbor_indices(train, queries, K, "cityblock")])


@knn.mistake("You take the median label. Labels are names, not quantities: count the votes for each.")
def take_median_label(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return np.median(labels[find_neighbor_indices(train, queries, K)], axis=1)


@knn.mistake("You take the median label. Labels are names, not quantities: count the votes for each.")
def floor_median_label(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return np.median(labels[find_neighbor_indices(train, queries, K)], axis=1).astype(int)


@knn.mistake("You take the median label. Labels are names, not quantities: count the votes for each.")
def take_upper_median_label(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    return np.sort(labels[find_neighbor_indices(train, queries, K)], axis=1)[:, K // 2]


@knn.alternative
def break_ties_by_last_index(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> list[int]:
    return [classify_query(train, labels, query, K) for query in queries]


@knn.alternative
def break_ties_by_largest_label(
    train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int
) -> np.ndarray:
    neighbor_indices = KDTree(train).query(queries, list(range(1, K + 1)))[1]
    return -1.0 * stats.mode(-labels[neighbor_indices], axis=1).mode
