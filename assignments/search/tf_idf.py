import math

import numpy as np

from grader import Cases, case, problem
from grader.judges import Value
from solutions import vocabulary_tree

tf_idf_problem = problem(
    "tf_idf",
    vocabulary_tree.tf_idf,
    points=4,
    hint=[
        "N and N_i come from `database` alone. N_i counts images, however often each holds the word.",
        "Weigh first and normalise last. Two divisions can meet a zero: by N_i, and by the sum of a row.",
    ],
    judge=Value(atol=1e-8),
)


@tf_idf_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for image_count, word_count, row_count in ((3, 3, 1), (6, 8, 6), (20, 30, 4)):
        database = rng.integers(1, 6, (image_count, word_count)) * (
            rng.random((image_count, word_count)) < 0.5
        ).astype(float)
        database[0], database[1] = database[0] + 1, 0
        database[1, 0], database[2, 0] = 2, 0
        # Give every image at least one word.
        database[np.arange(2, image_count), rng.integers(1, word_count, image_count - 2)] += 1
        counts = rng.integers(1, 6, (row_count, word_count)).astype(float)
        yield case("ordinary counts", counts, database)
        database, counts = database.copy(), np.vstack([counts, np.zeros((3, word_count))])
        database[:, 0], database[:, 1] = 0, database[:, 1] + 1
        counts[-1, :2], counts[-2, 2] = 3, 1
        yield case("words and rows without weight", counts, database)
        yield case("words and rows without weight", counts, np.insert(database, 1, 0, axis=0))


def normalise_rows(weights: np.ndarray, norm_order: int = 1) -> np.ndarray:
    return np.nan_to_num(weights / np.linalg.norm(weights, norm_order, axis=1, keepdims=True))


def compute_idf(image_count: int, document_frequencies: np.ndarray) -> np.ndarray:
    return np.where(document_frequencies > 0, np.log(image_count / document_frequencies), 0)


@tf_idf_problem.mistake("Your N_i counts occurrences of the word. Count the images that contain it.")
def count_occurrences(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    return normalise_rows(counts * compute_idf(len(database), database.sum(axis=0)))


@tf_idf_problem.mistake(
    "You add 1 to N_i. This definition has no smoothing: give an unseen word the weight 0."
)
def smooth_document_frequency(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    return normalise_rows(counts * compute_idf(len(database), 1 + (database > 0).sum(axis=0)))


@tf_idf_problem.mistake(
    "You normalise the counts and then weigh them. Normalise last, so that each row sums to 1."
)
def normalise_before_weighting(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    return normalise_rows(counts) * compute_idf(len(database), (database > 0).sum(axis=0))


@tf_idf_problem.mistake("Your rows have unit Euclidean length. They should sum to 1.")
def normalise_with_l2_norm(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    return normalise_rows(vocabulary_tree.tf_idf(counts, database), 2)


@tf_idf_problem.mistake("You take N and N_i from `counts`. They come from `database`.")
def fit_idf_on_counts(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    return vocabulary_tree.tf_idf(counts, counts)


@tf_idf_problem.mistake("Your N leaves out the images that have no words. It counts every row of `database`.")
def drop_empty_images(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    return vocabulary_tree.tf_idf(counts, database[database.any(axis=1)])


@tf_idf_problem.mistake("You treat N_i = 0 as 1, which gives an unseen word the largest weight. Give it 0.")
def clamp_document_frequency(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    return normalise_rows(counts * compute_idf(len(database), np.maximum((database > 0).sum(axis=0), 1)))


@tf_idf_problem.mistake("A row whose weights are all 0 gives you 0/0. Leave such a row as zeros.")
def divide_zero_rows(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    weights = counts * compute_idf(len(database), (database > 0).sum(axis=0))
    return weights / weights.sum(axis=1, keepdims=True)


@tf_idf_problem.alternative
def compute_with_loops_and_log2(counts: np.ndarray, database: np.ndarray) -> list[list[float]]:
    document_frequencies = [sum(1 for n in column if n) for column in database.T]
    rows = [
        [
            n * math.log2(len(database) / frequency) if frequency else 0
            for n, frequency in zip(row, document_frequencies, strict=True)
        ]
        for row in counts
    ]
    return [[weight / (sum(row) or 1) for weight in row] for row in rows]


@tf_idf_problem.alternative
def normalise_with_epsilon(counts: np.ndarray, database: np.ndarray) -> np.ndarray:
    weights = counts * compute_idf(len(database), np.sign(database).sum(axis=0))
    return weights / (weights.sum(axis=1, keepdims=True) + 1e-12)
