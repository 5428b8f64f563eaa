"""Compare each reference with a library or an independent implementation."""

import math

import numpy as np
import patch_scores
import pixel_pickers
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import special, stats
from scipy.spatial import cKDTree, distance
from skimage.measure import LineModelND
from skimage.util import view_as_windows
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection

from assignments import samples
from assignments.neighbors.histograms import sample_histogram
from assignments.neighbors.knn_voting import sample_labeled_digits
from assignments.neighbors.linear_algebra import (
    compute_sphere_judge_fields,
    normalize_rows,
    sample_positive_definite_matrix,
)
from solutions import distance_cells, geometry, line_fitting, logo, neighbor_rules, reduction, vectorization


@pytest.mark.parametrize("dtype", [float, np.uint8])
@pytest.mark.parametrize("name", ["distances_two_loops", "distances_one_loop", "distances_no_loops"])
def test_pairwise_distances_against_cdist(rng, name, dtype):
    train, queries = np.split(samples.sample_digits(rng, 30).reshape(30, -1).astype(dtype), [20])
    assert_allclose(getattr(vectorization, name)(train, queries), distance.cdist(queries, train))


@pytest.mark.parametrize("dtype", [float, np.uint8])
def test_nearest_neighbor_against_a_kd_tree(rng, dtype):
    train, queries = np.split(samples.sample_digits(rng, 90).reshape(90, -1).astype(dtype), [70])
    assert_allclose(neighbor_rules.nearest_neighbor(train, queries), cKDTree(train).query(queries)[::-1])


@pytest.mark.parametrize(
    ("d", "expected_fraction", "tolerance"), [(2, 0.97, 0.01), (10, 0.24, 0.03), (20, 0.002, 0.003)]
)
def test_coordinate_rejection_against_a_tree_of_one_coordinate(rng, d, expected_fraction, tolerance):
    points, queries = rng.random((1000, d)), rng.random((400, d))
    radii = cKDTree(points).query(queries)[0]
    retained_counts = cKDTree(points[:, [1]]).query_ball_point(queries[:, [1]], radii, return_length=True)
    actual = [
        neighbor_rules.coordinate_rejection(points, q, 1, r) for q, r in zip(queries, radii, strict=True)
    ]
    assert_allclose(actual, 1 - retained_counts / 1000, atol=1e-12)
    assert np.mean(actual) == pytest.approx(expected_fraction, abs=tolerance)


@pytest.mark.parametrize(("d", "eps"), [(1, 0.2), (10, 0.03), (2, 0.7)])
def test_cube_shell_against_random_points(rng, d, eps):
    points = rng.random((100_000, d))
    is_in_shell = (np.minimum(points, 1 - points) <= eps).any(axis=1)
    assert geometry.cube_shell(d, eps) == pytest.approx(is_in_shell.mean(), abs=0.007)


def test_rejection_rate_against_scipy_and_random_points(rng):
    d = np.arange(1, 321)
    rates = np.array([geometry.rejection_rate(int(dimension)) for dimension in d])
    assert_allclose(np.log(rates), d / 2 * np.log(np.pi / 4) - special.gammaln(d / 2 + 1), atol=1e-9)
    assert_allclose(rates[[1, 9, 19]], [0.785, 2.49e-3, 2.46e-8], rtol=1e-3)
    is_inside = np.linalg.norm(rng.uniform(-1, 1, (100_000, 5)), axis=1) <= 1
    assert rates[4] == pytest.approx(is_inside.mean(), abs=0.005)


@pytest.mark.parametrize("d", [2, 3, 50])
def test_sample_sphere_against_beta_distribution(rng, d):
    points, (u,) = geometry.sample_sphere(20_000, d, rng), normalize_rows(rng.random((1, d)))
    assert_allclose(np.linalg.norm(points, axis=1), 1)
    assert stats.kstest((points @ u + 1) / 2, stats.beta((d - 1) / 2, (d - 1) / 2).cdf).pvalue > 1e-4
    fourth_power_sums = np.sum(points**4, axis=1)
    assert fourth_power_sums.mean() == pytest.approx(3 / (d + 2), rel=0.01)
    assert_allclose(
        [fourth_power_sums.mean(), fourth_power_sums.var()], compute_sphere_judge_fields(d)[2], rtol=0.1
    )


def test_distance_measures_against_scipy(rng):
    (x, y), S = rng.standard_normal((2, 6)), sample_positive_definite_matrix(rng, 6)
    expected = distance.euclidean(x, y), distance.cosine(x, y), distance.mahalanobis(x, y, VI=S) ** 2
    assert_allclose(distance_cells.distance_measures(x, y, S), expected)


def test_voronoi_cell_against_a_kd_tree(rng):
    sites = rng.normal(2, 1, (12, 3))
    points = rng.normal(sites[0], 1, (5000, 3))
    A, b = geometry.voronoi_halfspaces(sites)
    is_inside = cKDTree(sites).query(points)[1] == 0
    assert 0 < is_inside.mean() < 1
    assert np.array_equal((points @ A.T <= b).all(axis=1), is_inside)


@pytest.mark.parametrize("m", [1, 3, 12])
def test_voronoi_sites_against_a_kd_tree(rng, m):
    A, center = rng.normal(0, 2, (m, 3)), rng.normal(0, 10, 3)
    b = A @ center + rng.uniform(1, 3, m)
    points = rng.normal(center, 2, (5000, 3))
    is_inside = cKDTree(geometry.voronoi_sites(A, b)).query(points)[1] == 0
    assert 0 < is_inside.mean() < 1
    assert np.array_equal((points @ A.T <= b).all(axis=1), is_inside)


def test_both_classifiers_against_scikit_learn(rng):
    sites, labels, queries = rng.standard_normal((20, 3)), rng.integers(0, 5, 20), rng.normal(0, 3, (200, 3))
    expected = [
        KNeighborsClassifier(1, metric=m).fit(sites, labels).predict(queries) for m in ("l2", "cosine")
    ]
    assert_array_equal(distance_cells.cosine_vs_euclidean(sites, labels, queries), expected)
    assert_array_equal(*distance_cells.cosine_vs_euclidean(normalize_rows(sites), labels, queries))


def test_cosine_counterexample_against_scipy():
    (nearest_site, aligned_site), query = distance_cells.cosine_counterexample()
    assert distance.euclidean(nearest_site, query) < distance.euclidean(aligned_site, query)
    assert distance.cosine(nearest_site, query) > distance.cosine(aligned_site, query)


def test_regions_and_rays_against_scipy(rng):
    sites, S, queries = (
        rng.normal(0, 3, (3, 2)),
        sample_positive_definite_matrix(rng, 2),
        rng.normal(0, 5, (300, 2)),
    )
    expected = distance.cdist(queries, sites, "mahalanobis", VI=S).argmin(axis=1)
    assert_array_equal(distance_cells.mahalanobis_regions(sites, S, queries), expected)
    vertex, rays = distance_cells.mahalanobis_rays(sites, S)
    vertex_distances, *ray_distances = distance.cdist(
        [vertex, *(vertex + normalize_rows(rays))], sites, "mahalanobis", VI=S
    )
    assert_allclose(vertex_distances, vertex_distances[0])
    for distances, (i, j, k) in zip(ray_distances, [(0, 1, 2), (0, 2, 1), (1, 2, 0)], strict=True):
        assert distances[i] == pytest.approx(distances[j])
        assert distances[k] > distances[i]


def test_base_case_rays_match_analytic_solution():
    vertex, rays = distance_cells.mahalanobis_rays(np.array([[0, 3], [-3, 0], [3, 0]]), np.eye(2) + 1)
    assert_allclose(vertex, 0, atol=1e-12)
    assert_allclose(normalize_rows(rays), normalize_rows(np.array([[-1, 1], [1, 1], [1, -2]])))


def test_lines_against_scikit_image(rng):
    points = rng.standard_normal((30, 2)) @ rng.standard_normal((2, 2)) + [5, -3]
    oracle = LineModelND.from_estimate(points)
    a1, b1, a2, b2 = line_fitting.fit_lines(points)
    assert_allclose([abs(a1 @ oracle.direction), a1 @ a2, a2 @ a2], [1, 0, 1], atol=1e-12)
    assert_allclose([b1, b2], [oracle.origin] * 2)
    assert_allclose(line_fitting.point_line_distance(points, a1, b1), oracle.residuals(points))
    point_cloud = rng.standard_normal((10, 5))
    line = LineModelND.from_estimate(point_cloud)
    assert_allclose(
        line_fitting.point_line_distance(point_cloud, line.direction, line.origin),
        line.residuals(point_cloud),
    )


@pytest.mark.parametrize("ratio", [0.1, 0.3, 0.5, 0.85, 1])
def test_down_sample_against_pillow(rng, ratio):
    image, margin = samples.sample_grey_patch(rng, 31, 42), 40
    size = [math.ceil(ratio * side) for side in image.shape[::-1]]
    padded_image = Image.fromarray(np.pad(image, margin, mode="symmetric").astype(np.float32))
    box = (margin, margin, margin + size[0] / ratio, margin + size[1] / ratio)
    assert_allclose(
        reduction.DownSample(image, ratio), padded_image.resize(size, Image.BICUBIC, box), atol=1e-5
    )


def test_random_projection_against_scikit_learn(rng):
    X = samples.sample_digits(rng, 5).reshape(5, -1)
    oracle = GaussianRandomProjection(40, random_state=0).fit(X)
    assert_allclose(reduction.RandomProj(X, oracle.components_, 9), oracle.transform(X)[:, :9])
    R = reduction.random_basis(700, 784, rng)
    assert stats.ks_2samp(R[:40].ravel(), normalize_rows(oracle.components_).ravel()).pvalue > 1e-3
    assert np.sum(reduction.RandomProj(X, R, 700) ** 2) / np.sum(X**2) == pytest.approx(700 / 784, rel=0.15)


def test_pca_against_scikit_learn(rng):
    train, test = np.split(samples.sample_digits(rng, 40, 2).reshape(40, -1), [30])
    oracle = PCA(8, svd_solver="full").fit(train)
    assert_allclose(reduction.PCA(test - oracle.mean_, oracle.components_, 5), oracle.transform(test)[:, :5])


@pytest.mark.parametrize("K", [1, 4, 15])
def test_knn_classify_against_scikit_learn(rng, K):
    rows, labels = sample_labeled_digits(rng, 300)
    expected = KNeighborsClassifier(K).fit(rows[:200], labels[:200]).predict(rows[200:])
    assert_array_equal(neighbor_rules.knn_classify(rows[:200], labels[:200], rows[200:], K), expected)


def test_reduction_curves_against_scikit_learn_pipeline(rng):
    rows, labels = sample_labeled_digits(rng, 300)
    train, test = (rows[:200], labels[:200]), (rows[200:], labels[200:])
    actual = reduction.reduction_curves(
        *train, *test, lambda X, s: PCA(s).fit(X).transform, [3, 12], [1, 5, 10]
    )
    expected = [
        [make_pipeline(PCA(s), KNeighborsClassifier(K)).fit(*train).score(*test) for K in (1, 5, 10)]
        for s in (3, 12)
    ]
    assert_array_equal(actual[0], [3, 12])
    assert_allclose(actual[1], expected)


def test_provided_reductions_depend_on_training_rows():
    rows, test_rows = np.array([[9.0, 0, 1], [9, 8, 3]]), [[1, 10, 100]]
    assert_array_equal(pixel_pickers.liveliest_pixels(rows, 0.5)(test_rows), [[10, 100]])
    assert_array_equal(pixel_pickers.pooled_pixels(rows, 2)(test_rows), [[110, 1]])


@pytest.mark.parametrize("nbins", [1, 7, 20, 256])
def test_color_histogram_against_numpy(rng, nbins):
    patch = rng.integers(0, 256, (30, 40, 3), np.uint8)
    expected = np.ravel([np.histogram(patch[..., channel], nbins, (0, 256))[0] for channel in range(3)])
    assert_allclose(logo.color_histogram(patch, nbins), expected / expected.sum())


def test_histogram_measures_against_scipy_and_scikit_learn(rng):
    x, y = sample_histogram(rng, 20), sample_histogram(rng, 20)
    assert logo.HistIntersectDist(x, y) == pytest.approx((x.sum() + y.sum() - distance.cityblock(x, y)) / 2)
    assert logo.ChiSquareDist(x, y) == pytest.approx(-additive_chi2_kernel([x], [y])[0, 0])


def test_spatial_pyramid_against_incremental_formula(rng):
    patches = (
        samples.sample_colour_patch(rng, 19, 27, "coffee"),
        samples.sample_colour_patch(rng, 22, 15, "coffee"),
    )

    def compute_histogram(patch, cells_per_side):
        pixels = np.column_stack([*np.indices(patch.shape).reshape(3, -1), patch.ravel()])
        edges = [np.arange(cells_per_side + 1) * side // cells_per_side for side in patch.shape[:2]]
        return np.histogramdd(pixels, [*edges, range(4), np.arange(17) * 16])[0] / patch.size

    J = [np.minimum(*(compute_histogram(patch, 2**level) for patch in patches)).sum() for level in range(3)]
    assert logo.SpatialPyramidDist(*patches, 16) == pytest.approx(
        J[2] + (J[1] - J[2]) / 2 + (J[0] - J[1]) / 4
    )
    assert logo.SpatialPyramidDist(patches[0], patches[0]) == pytest.approx(1)


@pytest.mark.parametrize("sign", [1, -1])
def test_sliding_window_against_exhaustive_search(rng, sign):
    image, template, sizes = (
        samples.sample_colour_patch(rng, 24, 31),
        samples.sample_colour_patch(rng, 6, 6),
        [(6, 7), (9, 4)],
    )
    distances = {}
    for size in sizes:
        views = view_as_windows(image, (*size, 3), 3)[:, :, 0]
        for i, j in np.ndindex(views.shape[:2]):
            distances[3 * i, 3 * j, *size] = patch_scores.thumbnail_gap(views[i, j], template)
    box = logo.sliding_window(
        image, template, sizes, 3, lambda *p: sign * patch_scores.thumbnail_gap(*p), sign < 0
    )
    assert distances[box] == min(distances.values())


def test_invariance_flags_against_rotated_patches(rng):
    I1, I2 = (
        samples.sample_colour_patch(rng, 12, 17, "coffee"),
        samples.sample_colour_patch(rng, 16, 16, "coffee"),
    )
    measures = [
        lambda *pair, compare=compare: compare(*(logo.color_histogram(patch, 20) for patch in pair))
        for compare in (logo.HistIntersectDist, logo.ChiSquareDist)
    ]
    rotated_patches = [I1, I1.swapaxes(0, 1)[::-1], I1[::-1, ::-1], I1.swapaxes(0, 1)[:, ::-1]]
    for measure, is_invariant in zip(
        [*measures, logo.SpatialPyramidDist], logo.invariant_measures(), strict=True
    ):
        scores = logo.rotation_invariance(measure, I1, I2)
        assert_allclose(scores, [measure(patch, I2) for patch in rotated_patches])
        assert (np.ptp(scores) < 1e-12) == is_invariant
    patch = logo.rotation_counterexample()
    assert logo.SpatialPyramidDist(np.rot90(patch), patch) < 0.99
