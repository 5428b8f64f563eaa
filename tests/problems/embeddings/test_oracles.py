"""Compare each reference with an independent oracle."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, signal, stats
from scipy.cluster.hierarchy import single
from scipy.spatial.distance import cdist, pdist, squareform
from skimage.restoration import denoise_tv_chambolle
from sklearn.cluster import KMeans
from sklearn.linear_model import Lasso, Ridge
from sklearn.manifold import TSNE, trustworthiness
from sklearn.manifold._t_sne import _kl_divergence
from sklearn.manifold._utils import _binary_search_perplexity
from sklearn.neighbors import NearestNeighbors

from assignments import samples
from assignments.embeddings import tsne_embed
from assignments.embeddings.input_generators import generate_blobs
from assignments.embeddings.objective_bounds import make_lasso_judge, make_restoration_judge
from grader.judges import Call
from solutions import image_layout, lloyd, operation_counts, sparsity
from solutions import neighbour_embedding as sne
from solutions import total_variation as tv


@pytest.mark.parametrize("task", ["selection_sort", "merge_sort"])
def test_sort_comparison_counts_match_quiz_orders(rng, task):
    a, b = operation_counts.complexity_quiz(task)
    ratios = []
    for size in (64, 512):
        values = rng.normal(size=size)
        sorted_values, pairs = getattr(operation_counts, task)(values)
        assert_array_equal(sorted_values, np.sort(values))
        ratios.append(len(pairs) / (size**a * np.log(size) ** b))
    assert ratios[1] == pytest.approx(ratios[0], rel=0.15)


def test_loop_product_matches_numpy(rng):
    A, B = rng.normal(size=(3, 5)), rng.normal(size=(5, 4))
    C, pairs = operation_counts.loop_product(A, B)
    assert_allclose(C, np.matmul(A, B))
    assert len(pairs) == operation_counts.matmul_cost(3, 5, 4)


@pytest.mark.parametrize(("m", "n", "k"), [(6, 8, 3), (7, 5, 5), (3, 2, 7), (2, 2, 1)])
def test_convolution_matches_scipy(rng, m, n, k):
    image, kernel = rng.normal(size=(m, n)), rng.normal(size=(k, k))
    result, pairs = operation_counts.direct_convolution(image, kernel)
    assert_allclose(result, signal.convolve2d(image, kernel, mode="same"))
    assert len(pairs) == operation_counts.convolution_cost(m, n, k)


def test_kmeans_matches_scikit_learn(rng):
    X = generate_blobs(rng, 80, 3, 4)
    oracle = KMeans(4, init=X[:4], n_init=1, tol=0).fit(X)
    labels, centres = lloyd.kmeans(X, X[:4])
    assert_array_equal(labels, oracle.labels_)
    assert_allclose(centres, oracle.cluster_centers_)


def test_probabilities_and_sigmas_match_scikit_learn(rng):
    X = generate_blobs(rng, 20, 4, 2)
    oracle = _binary_search_perplexity(cdist(X, X, "sqeuclidean").astype(np.float32), 6.0, 0)
    assert_allclose(sne.sne_probabilities(X, sne.perplexity_search(X, 6)), oracle, atol=3e-5)


def test_sigmas_match_brents_method(rng):
    X = generate_blobs(rng, 10, 3, 2)

    def compute_entropy_error(sigma):
        return stats.entropy(stats.norm.pdf(cdist(X[:1], X[1:])[0], scale=sigma)) - np.log(5)

    assert sne.perplexity_search(X, 5)[0] == pytest.approx(optimize.brentq(compute_entropy_error, 0.3, 100))


@pytest.fixture
def p(rng):
    return sne.sne_probabilities(generate_blobs(rng, 8, 3, 2), rng.uniform(1, 3, 8))


def test_sne_gradient_matches_finite_differences(rng, p):
    def compute_cost(flat_embedding):
        return stats.entropy(p, squareform(np.exp(-(pdist(flat_embedding.reshape(8, 2)) ** 2))), axis=1).sum()

    Y = rng.normal(size=(8, 2))
    actual_cost, gradient = sne.sne_gradient(p, Y)
    assert actual_cost == pytest.approx(compute_cost(Y))
    assert_allclose(gradient.ravel(), optimize.approx_fprime(Y.ravel(), compute_cost), atol=1e-4)


def test_tsne_gradient_matches_scikit_learn(rng, p):
    Y = rng.normal(0, 2, (8, 2))
    cost, gradient = _kl_divergence(Y.ravel(), squareform(p + p.T) / 16, 1, 8, 2)
    assert sne.tsne_gradient(p, Y)[0] == pytest.approx(cost)
    assert_allclose(sne.tsne_gradient(p, Y)[1].ravel(), gradient)


def test_embedding_and_judge_match_scikit_learn(rng):
    X = tsne_embed.generate_clusters(rng, 7)
    p = sne.sne_probabilities(X, sne.perplexity_search(X, 5))
    judge, random_embedding = tsne_embed.make_embedding_judge(X, p), rng.normal(size=(28, 2))
    assert_allclose(
        judge.measure(random_embedding),
        (sne.tsne_gradient(p, random_embedding)[0], trustworthiness(X, random_embedding, n_neighbors=3)),
    )
    oracle = TSNE(perplexity=5, method="exact", early_exaggeration=4, learning_rate=7, random_state=0)
    oracle_embedding = oracle.fit_transform(X)
    judge.check(oracle_embedding, Call((p, None), None))
    assert judge.measure(sne.tsne_embed(p, rng))[0] <= oracle.kl_divergence_ + 0.05


def test_image_grid_matches_exhaustive_search(rng):
    Y = rng.normal(size=(5, 2)) * [1, 9]
    scaled_points = (Y - Y.min(axis=0)) / (Y.max(axis=0) - Y.min(axis=0))
    cell_positions = np.array([[0, 0], [0.5, 0], [1, 0], [0, 1], [0.5, 1], [1, 1]])
    expected_cells = min(
        permutations(range(6), 5),
        key=lambda cells: np.sum((scaled_points - cell_positions[list(cells)]) ** 2),
    )
    assert_array_equal(image_layout.image_grid(Y, 2, 3), expected_cells)


def test_image_chain_matches_scikit_learn_neighbours(rng):
    Y = rng.normal(size=(30, 2))
    ranked_neighbours, chain = NearestNeighbors(n_neighbors=29).fit(Y).kneighbors(return_distance=False), [4]
    while len(chain) < 30:
        chain.append(next(j for j in ranked_neighbours[chain[-1]] if j not in chain))
    assert image_layout.image_chain(Y, 4) == chain


def test_short_chain_is_at_most_twice_spanning_tree_length(rng):
    Y = generate_blobs(rng, 200, 2, 6)
    order = image_layout.short_chain(Y)
    assert sorted(order) == list(range(200))
    assert np.linalg.norm(np.diff(Y[order], axis=0), axis=1).sum() <= 2 * single(pdist(Y))[:, 2].sum()


def test_vector_norms_match_numpy(rng):
    image = rng.normal(size=(4, 6))
    assert_allclose(sparsity.vector_norms(image), [np.linalg.norm(image.ravel(), order) for order in (1, 2)])


def test_shrinkage_matches_scikit_learn(rng):
    v = rng.normal(size=10)
    lasso_model, ridge_model = Lasso(0.7 / 10, fit_intercept=False), Ridge(0.7, fit_intercept=False)
    assert_allclose(sparsity.soft_threshold(v, 0.7), lasso_model.fit(np.eye(10), v).coef_, atol=1e-12)
    assert_allclose(sparsity.ridge_shrink(v, 0.7), ridge_model.fit(np.eye(10), v).coef_)


@pytest.mark.parametrize("shape", [(20, 8), (10, 16)])
def test_lasso_and_bound_match_scikit_learn(rng, shape):
    A, b = rng.normal(size=shape), rng.normal(size=shape[0])
    oracle = Lasso(1.5 / len(A), fit_intercept=False, tol=1e-13, max_iter=10**5).fit(A, b).coef_
    assert_allclose(sparsity.lasso(A, b, 1.5), oracle, atol=1e-4)
    judge, min_objective = (
        make_lasso_judge(A, b, 1.5),
        np.sum((A @ oracle - b) ** 2) / 2 + 1.5 * np.abs(oracle).sum(),
    )
    assert judge.bound <= min_objective * (1 + 1e-12)
    assert 1.0001 - 1e-12 <= judge.bound * (1 + judge.rtol) / min_objective <= 1.00011


def make_difference_matrices(height, width):
    def make_axis_differences(size):
        return np.vstack([np.diff(np.eye(size), axis=0), np.zeros(size)])

    return np.stack(
        [
            np.kron(make_axis_differences(height), np.eye(width)),
            np.kron(np.eye(height), make_axis_differences(width)),
        ]
    )


def test_total_variation_matches_explicit_matrices(rng):
    u, field, G = rng.normal(size=(4, 6)), rng.normal(size=(2, 4, 6)), make_difference_matrices(4, 6)
    assert_allclose(tv.tv_gradient(u).reshape(2, -1), G @ u.ravel())
    assert tv.total_variation(u) == pytest.approx(np.hypot(*G @ u.ravel()).sum())
    assert_allclose(tv.tv_divergence(field).ravel(), -field.ravel() @ G.reshape(48, 24))


def test_denoising_matches_scikit_image(rng):
    f = samples.sample_grey_patch(rng, 9, 8) + rng.normal(0, 0.1, (9, 8))
    oracle = denoise_tv_chambolle(f, weight=0.08, eps=1e-14, max_num_iter=20_000)
    assert_allclose(tv.tv_denoise(f, 0.08), oracle, atol=2e-3)
    judge = make_restoration_judge(f, np.ones((1, 1)), 0.08)
    assert judge.bound <= judge.objective(oracle, Call((f, 0.08), None)) <= 1.0001 * judge.bound


def test_deblurring_and_bound_match_quasi_newton_method(rng):
    kernel, G = rng.dirichlet(np.ones(9)).reshape(3, 3), make_difference_matrices(5, 6)
    impulses = np.eye(30).reshape(30, 5, 6)
    K = np.column_stack([signal.convolve2d(image, kernel, "same", "wrap").ravel() for image in impulses])
    f = K @ samples.sample_grey_patch(rng, 5, 6).ravel() + rng.normal(0, 0.03, 30)

    def compute_smoothed_objective(u, epsilon):
        norms = np.sqrt(np.sum((G @ u) ** 2, axis=0) + epsilon**2)
        gradient = (K @ u - f) @ K + 0.02 * (G @ u / norms).ravel() @ G.reshape(60, 30)
        return np.sum((K @ u - f) ** 2) / 2 + 0.02 * norms.sum(), gradient

    u = f
    for epsilon in (1e-2, 1e-4, 1e-6):
        u = optimize.minimize(
            compute_smoothed_objective, u, args=(epsilon,), jac=True, method="BFGS", tol=1e-9
        ).x
    min_objective, observed_image = compute_smoothed_objective(u, 1e-12)[0], f.reshape(5, 6)
    assert compute_smoothed_objective(tv.tv_deblur(observed_image, kernel, 0.02).ravel(), 1e-12)[
        0
    ] == pytest.approx(min_objective, rel=1e-3)
    assert (
        min_objective * (1 - 1e-4)
        <= make_restoration_judge(observed_image, kernel, 0.02).bound
        <= min_objective
    )
