"""Each statement's worked example matches the output of its reference."""

import numpy as np
import pytest

from solutions import distance_cells, geometry, line_fitting, logo, neighbor_rules, reduction, vectorization


def make_float_arrays(*values):
    return [np.array(value, float) for value in values]


def fit_first_columns(rows, s):
    return lambda new_rows: new_rows[:, :s]


def compute_brightness_difference(first_patch, second_patch):
    return abs(first_patch.mean() - second_patch.mean())


HALF_WHITE_PATCH = np.zeros((4, 4, 3), np.uint8)
HALF_WHITE_PATCH[:, 2:] = 255
WHITE_CORNER_IMAGE = np.zeros((4, 6, 3), np.uint8)
WHITE_CORNER_IMAGE[2:, 4:] = 255
NEIGHBOR_RESULT = neighbor_rules.nearest_neighbor(
    *make_float_arrays([[0, 0], [6, 8], [9, 1]], [[3, 4.5], [9, 3]])
)
SITES_AND_MATRIX = make_float_arrays([[0, 0], [2, 0], [0, 2]], [[1, 0], [0, 4]])
VERTEX, RAYS = distance_cells.mahalanobis_rays(*SITES_AND_MATRIX)
KNN_ARGUMENTS = (
    *make_float_arrays([[0], [1], [2], [9]]),
    np.array([3, 0, 0, 3]),
    *make_float_arrays([[0.2], [8]]),
)
CURVES = reduction.reduction_curves(
    *make_float_arrays([[0, 0], [1, 9]]),
    np.arange(2),
    *make_float_arrays([[0.9, 1], [1, 8]]),
    np.arange(2),
    fit_first_columns,
    [1, 2],
    [1],
)
LABELS = distance_cells.cosine_vs_euclidean(*make_float_arrays([[2, 0], [0, 3]], [7, 4], [[5, 1], [-1, 2]]))
A, B = geometry.voronoi_halfspaces(*make_float_arrays([[1, 1], [3, 1], [1, 5]]))
EXAMPLES = [
    (
        "pairwise_distances",
        "[[5, 5], [10, 0], [8, 6]]",
        vectorization.distances_no_loops(*make_float_arrays([[0, 0], [6, 8]], [[3, 4], [6, 8], [0, 8]])),
    ),
    ("nearest_neighbor", "[1, 2]", NEIGHBOR_RESULT[0]),
    ("nearest_neighbor", "[4.61, 2]", NEIGHBOR_RESULT[1]),
    (
        "coordinate_rejection",
        "0.5",
        neighbor_rules.coordinate_rejection(
            *make_float_arrays([[2, 0], [-3, 1], [1, 5], [4, 4]], [0, 0]), 0, 2
        ),
    ),
    ("cube_shell", "0.36", geometry.cube_shell(2, 0.1)),
    ("rejection_rate", "0.7854", geometry.rejection_rate(2)),
    (
        "sample_sphere",
        "0.25",
        np.mean(geometry.sample_sphere(20_000, 3, np.random.default_rng(0))[:, -1] > 0.5).round(2),
    ),
    (
        "distance_measures",
        "(4, 0.4, 48)",
        distance_cells.distance_measures(*make_float_arrays([3, 4], [3, 0], [[2, 1], [1, 3]])),
    ),
    ("voronoi_halfspaces", "[[1, 0], [0, 1]]", A / [[4], [8]]),
    ("voronoi_halfspaces", "[2, 3]", B / [4, 8]),
    ("cosine_vs_euclidean", "[7, 4]", LABELS[0]),
    ("cosine_vs_euclidean", "[7, 4]", LABELS[1]),
    (
        "mahalanobis_regions",
        "[0, 2, 1]",
        distance_cells.mahalanobis_regions(
            *SITES_AND_MATRIX, *make_float_arrays([[0, 0.5], [3, 2], [4, 1.5]])
        ),
    ),
    ("mahalanobis_regions", "[1, 1]", VERTEX),
    ("mahalanobis_regions", "[[0, -1], [-1, 0], [4, 1]]", RAYS * [[8], [2], [8]]),
    (
        "point_line_distance",
        "[0, 5, 3]",
        line_fitting.point_line_distance(*make_float_arrays([[4, 5], [5, -2], [1, 6]], [0.6, 0.8], [1, 1])),
    ),
    (
        "fit_lines",
        "([1, 0], [2, 1], [0, 1], [2, 1])",
        np.abs(line_fitting.fit_lines(*make_float_arrays([[0, 1], [4, 1], [2, 0], [2, 2]]))),
    ),
    ("down_sample", "[0.4375, 7.5625]", reduction.DownSample(*make_float_arrays([[0, 0, 8, 8]] * 4), 0.5)[1]),
    ("random_proj", "[[2.2]]", reduction.RandomProj(*make_float_arrays([[1, 2]], [[0.6, 0.8], [1, 0]]), 1)),
    (
        "pca_project",
        "[[2.6], [4]]",
        reduction.PCA(*make_float_arrays([[3, 1], [0, 5]], [[0.6, 0.8], [-0.8, 0.6]]), 1),
    ),
    ("knn_classify", "[3, 3]", neighbor_rules.knn_classify(*KNN_ARGUMENTS, 1)),
    ("knn_classify", "[0, 0]", neighbor_rules.knn_classify(*KNN_ARGUMENTS, 3)),
    ("reduction_curves", "[1, 2]", CURVES[0]),
    ("reduction_curves", "[[0.5], [1]]", CURVES[1]),
    (
        "color_histogram",
        "[2, 0, 0, 2, 1, 1]",
        6 * logo.color_histogram(np.array([[[0, 128, 255], [127, 130, 10]]], np.uint8), 2),
    ),
    (
        "hist_intersect_dist",
        "1 + 0 + 1 = 2",
        logo.HistIntersectDist(*make_float_arrays([1, 0, 3], [2, 2, 1])),
    ),
    (
        "chi_square_dist",
        "1 + 2 + 0 + 0 = 3",
        logo.ChiSquareDist(*make_float_arrays([1, 0, 3, 0], [3, 2, 3, 0])),
    ),
    ("spatial_pyramid_dist", "0.25", logo.SpatialPyramidDist(HALF_WHITE_PATCH, HALF_WHITE_PATCH[:, ::-1])),
    (
        "sliding_window",
        "(2, 4, 2, 2)",
        logo.sliding_window(
            WHITE_CORNER_IMAGE,
            WHITE_CORNER_IMAGE[2:, 4:],
            [(3, 3), (2, 2)],
            2,
            compute_brightness_difference,
            False,
        ),
    ),
    (
        "rotation_invariance",
        "[1, 2, 4, 3]",
        logo.rotation_invariance(
            lambda first_patch, _: first_patch[0, 0, 0], np.dstack([[[1, 2], [3, 4]]] * 3), HALF_WHITE_PATCH
        ),
    ),
]


@pytest.mark.parametrize(("problem", "example_text", "actual"), EXAMPLES, ids=[row[0] for row in EXAMPLES])
def test_reference_matches_example(assert_example, problem, example_text, actual):
    assert_example(problem, example_text, actual)


def test_example_sites_define_example_cell(assert_example):
    sites = [[1, 1], [3, 1], [1, 5]]
    assert_example("voronoi_sites", str(sites), sites)
    assert_example("voronoi_sites", "[[1, 0], [0, 2]]", A / 4)
    assert_example("voronoi_sites", "[2, 6]", B / 4)


def test_model_answer_values_match_references():
    assert geometry.cube_shell(227, 0.01) < 0.99 < geometry.cube_shell(228, 0.01)
    assert round(1e-6 / geometry.rejection_rate(20)) == 41
    assert geometry.rejection_rate(22) / geometry.rejection_rate(20) == pytest.approx(np.pi / 44)
    assert logo.SpatialPyramidDist(np.rot90(HALF_WHITE_PATCH), HALF_WHITE_PATCH) == pytest.approx(0.625)
    squared_differences = np.subtract(*np.random.default_rng(0).random((2, 10**6))) ** 2
    assert (squared_differences.mean(), squared_differences.var()) == pytest.approx(
        (1 / 6, 7 / 180), rel=0.01
    )
