"""Compare each reference with a library or an independent implementation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize
from scipy.spatial import cKDTree
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from sklearn.metrics import accuracy_score, roc_curve
from sklearn.neighbors import KNeighborsClassifier

from assignments import samples
from assignments.pca_cca.input_generators import sample_face_rows
from solutions import cca, face_matching, faces, word_retrieval


@pytest.fixture
def X(rng):
    return sample_face_rows(rng, 30, 4)


@pytest.fixture
def views(rng):
    X = rng.standard_normal((60, 12)) @ rng.standard_normal((12, 12))
    return np.split(X - X.mean(axis=0), [3, 8], axis=1)


def fit_pca(X, k):
    return PCA(k, svd_solver="full").fit(X)


def test_mean_faces_against_exact_sums(rng):
    images, tagged = samples.sample_faces(rng, 20, 8).astype(np.uint8), rng.permutation(20) < 7
    overall_mean, tagged_mean = faces.mean_faces(images, tagged)
    assert_allclose(overall_mean, images.astype(int).sum(axis=0) / 20)
    assert_allclose(tagged_mean, np.average(images, axis=0, weights=tagged))


def test_eigenfaces_against_scikit_learn(X):
    oracle = fit_pca(X, 8)
    mean, components, variances = faces.eigenfaces(X, 8)
    assert_allclose(mean, oracle.mean_)
    assert_allclose(variances, oracle.explained_variance_)
    assert_allclose(np.abs(components @ oracle.components_.T), np.eye(8), atol=1e-9)


def test_energy_against_scikit_learn(X):
    oracle = fit_pca(X, 25)
    energy = faces.pca_energy(X, oracle.explained_variance_)
    assert_allclose(energy, oracle.explained_variance_ratio_.cumsum())
    for t in (0.05, 0.5, 0.9):
        assert faces.components_needed(energy, t) == fit_pca(X, t).n_components_


def test_reconstruction_and_score_against_scikit_learn(rng, X):
    test_images, oracle, larger_model = sample_face_rows(rng, 5, 4), fit_pca(X, 8), fit_pca(X, 20)
    expected = oracle.inverse_transform(oracle.transform(test_images))
    assert_allclose(
        faces.face_reconstruct(test_images, larger_model.mean_, larger_model.components_, 8), expected
    )
    actual_scores = face_matching.face_detect(test_images, oracle.mean_, oracle.components_)
    assert_allclose(actual_scores, linalg.norm(test_images - expected, axis=1))


def test_training_error_equals_discarded_variance(X):
    mean, components, variances = faces.eigenfaces(X, 29)
    error = np.sum((faces.face_reconstruct(X, mean, components, 10) - X) ** 2)
    assert error == pytest.approx(29 * variances[10:].sum())


def test_cleaning_against_scikit_learn(rng, X):
    keep = rng.permutation(30) < 20
    oracle = fit_pca(X[keep], 6)
    expected = oracle.inverse_transform(oracle.transform(X))
    assert_allclose(faces.reconstruct_after_cleaning(X, X, keep, 6), expected)


def test_recognition_against_scikit_learn(rng, X):
    test, identities, pca = sample_face_rows(rng, 40, 4), rng.integers(3, 7, 30), fit_pca(X, 25)
    expected = KNeighborsClassifier(1).fit(pca.transform(X), identities).predict(pca.transform(test))
    assert_array_equal(
        face_matching.face_recognize(test, X, identities, pca.mean_, pca.components_), expected
    )
    truth, tag_indices = rng.integers(3, 7, 40), rng.integers(3, size=40)
    tags = [["centerlight", "leftlight", "rightlight"][tag_index] for tag_index in tag_indices]
    assert face_matching.recognition_accuracy(expected, truth, tags) == pytest.approx(
        (accuracy_score(truth, expected), accuracy_score(truth, expected, sample_weight=tag_indices > 0))
    )


def test_threshold_against_roc_curve(rng):
    face_scores, other_scores = np.append(rng.normal(5, 1, 50).round(1), 0.1), rng.normal(6, 1, 30).round(1)
    false_positive_rates, true_positive_rates, _ = roc_curve(
        [1] * 51 + [0] * 30, -np.append(face_scores, other_scores)
    )
    t = face_matching.face_threshold(face_scores, other_scores)
    assert np.sum(face_scores > t) + np.sum(other_scores <= t) == round(
        np.min(30 * false_positive_rates + 51 * (1 - true_positive_rates))
    )


def test_projected_correlation_against_numpy(rng, views):
    X1, X2, a1, a2 = *views[:2], rng.normal(size=3), rng.normal(size=5)
    S11, S12, S22 = cca.view_covariances(X1, X2)
    assert_allclose(np.block([[S11, S12], [S12.T, S22]]), np.cov(X1.T, X2.T))
    assert cca.projected_correlation(S11, S12, S22, a1, a2) == pytest.approx(
        np.corrcoef(X1 @ a1, X2 @ a2)[0, 1]
    )


def test_mvcca_matrices_against_lagrangian_finite_differences(rng, views):
    def compute_lagrangian(v, mu):
        covariance = np.cov([X @ a for X, a in zip(views, np.split(v, [3, 8]), strict=True)])
        return covariance.sum() - covariance.trace() - mu * (covariance.trace() - 3)

    A, B = cca.mvcca_matrices(views)
    v = rng.normal(size=12)
    for mu in (0, 1.7):
        # Central differences of a quadratic are exact.
        gradient = [
            (compute_lagrangian(v + step, mu) - compute_lagrangian(v - step, mu)) / 2 for step in np.eye(12)
        ]
        assert_allclose(2 * (A - mu * B) @ v, gradient)


def test_mvcca_against_singular_values_of_view_bases(views):
    singular_values = linalg.svdvals(np.hstack([linalg.orth(view) for view in views]))
    projections = np.array([view @ W for view, W in zip(views, cca.mvcca(views, 5), strict=True)])
    assert_allclose(projections.var(axis=1, ddof=1).sum(axis=0), 3)
    assert_allclose(projections.sum(axis=0).var(axis=0, ddof=1) / 3, singular_values[:5] ** 2)


def test_mvcca_with_a_ridge_against_a_general_optimiser(views):
    def compute_objective(v):
        covariance = np.cov([X @ a for X, a in zip(views, np.split(v, [3, 8]), strict=True)])
        return (covariance.sum() - covariance.trace()) / (covariance.trace() + 2 * v @ v)

    optimum = optimize.minimize(lambda v: -compute_objective(v), np.ones(12))
    assert compute_objective(np.vstack(cca.mvcca(views, 1, 2.0))[:, 0]) == pytest.approx(
        -optimum.fun, rel=1e-6
    )


def test_two_views_against_principal_angles_and_scikit_learn(views):
    X1, X2 = views[:2]
    correlations, W1, W2 = cca.two_view_cca(X1 + 3, X2 - 1)
    assert_allclose(correlations, np.cos(linalg.subspace_angles(X1, X2))[::-1])
    oracle_scores = CCA(3, tol=1e-14, max_iter=20_000).fit_transform(X1, X2)
    for actual_scores, expected_scores in zip((X1 @ W1, X2 @ W2), oracle_scores, strict=True):
        assert_allclose(np.abs(np.corrcoef(actual_scores.T, expected_scores.T)[:3, 3:]), np.eye(3), atol=1e-4)


def test_word_retrieval_against_a_kd_tree(rng):
    views = rng.normal(size=(30, 6)) + rng.normal(0, 0.5, (4, 30, 6))
    matrices = rng.normal(size=(6, 3)) + rng.normal(0, 0.3, (4, 6, 3))
    database, average = word_retrieval.cca_compress(list(views), list(matrices))
    assert_allclose(database, np.einsum("knp,kpd->nd", views, matrices) / 4)
    assert_allclose(average, views.sum(axis=0) / 4)
    fonts, words = np.indices((4, 30)).reshape(2, -1)
    expected = np.mean(cKDTree(database).query(views @ matrices)[1] == np.arange(30))
    actual = word_retrieval.word_accuracy(database, list(matrices), views[fonts, words], fonts, words)
    assert 0 < expected < 1
    assert actual == expected
    assert word_retrieval.compression_factor(4, 6, 3) == views.size / database.size
