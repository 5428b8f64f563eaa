import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from assignments.pca_cca.input_generators import MatrixList, sample_digit_views
from assignments.pca_cca.judges import only
from assignments.ties import make_accuracy_judge
from grader import Cases, case, problem
from grader.judges import Array, Value
from solutions import cca, word_retrieval

DatabasePair = tuple[Array, Array]
ITEM_NAMES = ("database", "average")

compression = problem(
    "cca_compress",
    word_retrieval.cca_compress,
    points=3,
    hint=[
        "Each view has a matrix of its own, and so has each query: that of the view it belongs to.",
        "Project first and average afterwards. Queries must land in the same space as the database.",
        "For the factor, count the numbers stored for one word, before and after.",
    ],
    weights={"the CCA database": 3, "the accuracy": 6, "the compression factor": 2},
)


def sample_font_views(rng: np.random.Generator, n: int, K: int, D: int) -> MatrixList:
    """Return `K` centered (n, D) views, each a different noisy linear map of the same features."""
    (shared_features,) = sample_digit_views(rng, n, (D,))
    views = [shared_features @ rng.normal(np.eye(D), 0.5) + rng.normal(0, 0.3, (n, D)) for _ in range(K)]
    return [X - X.mean(axis=0) for X in views]


@compression.cases
def _(rng: np.random.Generator) -> Cases:
    for n, K, D, d in ((4, 2, 2, 1), (15, 3, 4, 4), (30, 4, 6, 3), (20, 5, 3, 5)):
        views = sample_font_views(rng, n, K, D)
        for part, item in zip(("the CCA database", "the plain average"), ITEM_NAMES, strict=True):
            yield case(part, views, cca.mvcca(views, d, 0.1), judge=only(item, Value(), ITEM_NAMES))


@compression.mistake("You add the views up. Divide both sums by K.")
def sum_both_outputs(views: MatrixList, matrices: MatrixList) -> list[Array]:
    return [len(views) * mean for mean in word_retrieval.cca_compress(views, matrices)]


@compression.mistake("Your database is the sum of the projections. Divide it by K.")
def sum_projections(views: MatrixList, matrices: MatrixList) -> DatabasePair:
    return word_retrieval.cca_compress(views, [len(views) * W for W in matrices])


@compression.mistake("You project every view by the first matrix. View i has its own, `matrices[i]`.")
def project_views_with_first_matrix(views: MatrixList, matrices: MatrixList) -> DatabasePair:
    return word_retrieval.cca_compress(views, matrices[:1] * len(views))


@compression.mistake(
    "You project the average view by the average matrix. Project each view first, and then average."
)
def average_before_projection(views: MatrixList, matrices: MatrixList) -> DatabasePair:
    return word_retrieval.cca_compress(views, [np.mean(matrices, 0)] * len(views))


@compression.alternative
def compute_with_stacked_product(views: MatrixList, matrices: MatrixList) -> DatabasePair:
    return np.hstack(views) @ np.vstack(matrices) / len(views), np.dstack(views).mean(axis=2)


@compression.alternative
def compress_each_word(views: MatrixList, matrices: MatrixList) -> tuple[list[Array], list[Array]]:
    K, word_indices = len(views), range(len(views[0]))
    database = [np.sum([matrices[i].T @ views[i][word] for i in range(K)], 0) / K for word in word_indices]
    return database, [np.sum([X[word] for X in views], 0) / K for word in word_indices]


accuracy = compression.also(word_retrieval.word_accuracy)


@accuracy.cases
def _(rng: np.random.Generator) -> Cases:
    for n, K, D, d, m in (
        (4, 2, 2, 1, 3),
        (30, 3, 4, 4, 70),
        (40, 4, 6, 3, 61),
        (25, 4, 5, 5, 53),
        (9, 2, 4, 2, 1),
        (20, 5, 6, 4, 47),
    ):
        views = sample_font_views(rng, n, K, D)
        matrices = cca.mvcca(views, d, 0.1)
        database = word_retrieval.cca_compress(views, matrices)[0]
        if K == 5:  # two words with identical database rows
            database[0] = database[-1]
        fonts, words = rng.integers(K, size=m), rng.integers(n, size=m)
        queries = np.array(views)[fonts, words] + rng.normal(0, 0.5, (m, D))
        judge = make_accuracy_judge(cdist(project_queries(queries, matrices, fonts), database), words)
        yield case("the accuracy", database, matrices, queries, fonts, words, judge=judge)
        if K == 3:  # the expected accuracy is 1, so the errors of another metric cannot cancel
            queries = rng.normal(0, np.std(views), (m, D))
            distances = cdist(project_queries(queries, matrices, fonts), database)
            words = distances.argmin(axis=1)
            judge = make_accuracy_judge(distances, words)
            yield case("the accuracy", database, matrices, queries, fonts, words, judge=judge)


def project_queries(queries: Array, matrices: MatrixList, fonts: Array) -> Array:
    return np.einsum("ji,jik->jk", queries, np.array(matrices)[fonts])


@accuracy.mistake(
    "You compare the queries with the database as they are. Map each by its font's matrix first."
)
def omit_projection(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return word_retrieval.word_accuracy(database, [np.eye(len(W)) for W in matrices], queries, fonts, words)


@accuracy.mistake("You map every query by the first matrix. Query j needs `matrices[fonts[j]]`.")
def use_first_matrix(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return word_retrieval.word_accuracy(database, matrices, queries, 0 * fonts, words)


@accuracy.mistake("You map a query by the matrix of the view before its own. `fonts` counts from 0.")
def use_previous_matrix(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return word_retrieval.word_accuracy(database, matrices, queries, fonts - 1, words)


@accuracy.mistake("You map every query by the average matrix. Query j needs `matrices[fonts[j]]`.")
def use_mean_matrix(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return word_retrieval.word_accuracy(database, [np.mean(matrices, 0)], queries, 0 * fonts, words)


@accuracy.mistake("You expect query j to find row j. Its word is in row `words[j]`.")
def ignore_word_indices(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return word_retrieval.word_accuracy(database, matrices, queries, fonts, np.arange(len(words)))


@accuracy.mistake("You take the row with the largest dot product, which favours long rows. Take the nearest.")
def maximize_dot_product(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return np.mean(np.inner(project_queries(queries, matrices, fonts), database).argmax(axis=1) == words)


@accuracy.mistake("You add up absolute differences. Use the Euclidean distance.")
def use_l1_distance(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return np.mean(
        cdist(project_queries(queries, matrices, fonts), database, "cityblock").argmin(axis=1) == words
    )


@accuracy.mistake("You take the row at the smallest angle, which ignores length. Use the Euclidean distance.")
def use_cosine_distance(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    directions = database / np.linalg.norm(database, axis=1, keepdims=True)
    return np.mean(np.inner(project_queries(queries, matrices, fonts), directions).argmax(axis=1) == words)


@accuracy.mistake("You return a percentage. Return a share from 0 to 1.")
def return_percentage(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    return 100 * word_retrieval.word_accuracy(database, matrices, queries, fonts, words)


@accuracy.alternative
def break_ties_by_last_index(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    correct_count = 0
    for j in range(len(queries)):
        y = matrices[fonts[j]].T @ queries[j]
        correct_count += words[j] == min(
            reversed(range(len(database))), key=lambda row: sum((database[row] - y) ** 2)
        )
    return correct_count / len(queries)


@accuracy.alternative
def query_kd_tree_per_font(
    database: Array, matrices: MatrixList, queries: Array, fonts: Array, words: Array
) -> float:
    tree = KDTree(database)
    correct_masks = [
        tree.query(queries[fonts == i] @ W)[1] == words[fonts == i] for i, W in enumerate(matrices)
    ]
    return np.concatenate(correct_masks).mean()


factor = compression.also(word_retrieval.compression_factor)


@factor.cases
def _(rng: np.random.Generator) -> Cases:
    for K in (2, 3, 4, 7):
        D = int(rng.integers(20, 300))
        for d in (1, int(rng.integers(2, D)), D, K * D - 1):
            yield case("the compression factor", K, D, d)


@factor.mistake("Your factor is upside down. Divide the size before by the size after.")
def invert_ratio(K: int, D: int, d: int) -> float:
    return d / (K * D)


@factor.mistake("You compare the database with one view. It replaces all K of them.")
def omit_view_count(K: int, D: int, d: int) -> float:
    return D / d


@factor.mistake("You round the factor down. Divide with `/`, not `//`.")
def use_floor_division(K: int, D: int, d: int) -> float:
    return K * D // d


@factor.alternative
def divide_in_two_steps(K: int, D: int, d: int) -> float:
    return K / (d / D)


@factor.alternative
def compare_byte_counts(K: int, D: int, d: int) -> float:
    return np.zeros((K, D)).nbytes / np.zeros(d).nbytes
