"""The values under **Example.** in each statement equal the reference's results."""

import hashes
import kdtree
import kmtree
import numpy as np
import pytest
from scipy import stats

from assignments.search.cube_distance import compute_exact_mean
from solutions import ball_trees, feature_matching, hashing, search_geometry, tree_search, vocabulary_tree


def make_float_arrays(*values):
    return [np.array(value, float) for value in values]


QUERY = np.array([4.5, 2])
LINE_POINTS = np.array([[0.0], [1], [4], [9]])
MERGES = np.array([[0, 1], [3, 2]])
BOUNDING_BALLS = ball_trees.ball_tree(*make_float_arrays([[0], [2], [10]]), MERGES)
RANGE_SEARCH_RESULT = ball_trees.ball_search(MERGES, *BOUNDING_BALLS, *make_float_arrays([7]), 3)
IMAGES = make_float_arrays([[0], [4]], [[4], [9]], [[15]])
HASH_TABLE_ARGUMENTS = (4, hashes.modulo, [(3, 30), (7, 70)], [7, 11])
MODEL_POINTS = np.array([[1.0, 1], [3, 1], [1, 5], [4, 0]])
BIN_EDGES = [np.arange(1.0, size) for size in (16, 6, 6)]
FRAME_PAIR_KEY = hashing.frame_pair_key(
    *make_float_arrays([[[0, 0], [2, 0], [0, 2]]], [[[3, 1], [-1, 5], [1, -1]]]), BIN_EDGES
)[0]
KMEANS_SEARCH_RESULTS = np.array(
    [
        vocabulary_tree.kmeans_search(kmtree.EXAMPLE, kmtree.POINTS, *make_float_arrays([6.8]), n)
        for n in (1, 2)
    ]
)
RECALL_CURVE = vocabulary_tree.search_tradeoff(
    kmtree.POINTS, *make_float_arrays([[6.8]]), KMEANS_SEARCH_RESULTS[:, :1], KMEANS_SEARCH_RESULTS[:, 1:]
)
METRIC = feature_matching.learned_metric(*make_float_arrays([[2, 0], [0, 0.5]], [[0, 0], [0, 0]]), 0)
HISTOGRAMS = make_float_arrays([0.5, 0.5, 0], [0, 0, 1])
EXAMPLES = [
    ("cube_distance", "0.3333", compute_exact_mean(1)),
    ("ball_geometry", "(28.27, 18.85, 1.5)", search_geometry.ball_geometry(2, 3)),
    ("ball_geometry", "(4, 8)", search_geometry.grid_counts(2)),
    ("kd_build", "axis = [0, 1, -1, -1, 1, -1, -1]", tree_search.kd_build(kdtree.EXAMPLE.points).axis),
    ("kd_build", "split = [5, 4, 0, 0, 5, 0, 0]", tree_search.kd_build(kdtree.EXAMPLE.points).split),
    ("kd_search", "1.80", tree_search.kd_search(kdtree.EXAMPLE, QUERY)[1]),
    ("kd_search", "[1, 3, 0]", tree_search.kd_search(kdtree.EXAMPLE, QUERY)[2]),
    ("bbf_search", "1.80", tree_search.bbf_search(kdtree.EXAMPLE, QUERY, 4)[1]),
    ("bbf_search", "[1, 0]", tree_search.bbf_search(kdtree.EXAMPLE, QUERY, 4)[2]),
    ("agglomerate", "pairs = [[0, 1], [0, 2], [0, 3]]", ball_trees.agglomerate(LINE_POINTS)[0]),
    ("agglomerate", "heights = [1, 3.5, 7.333]", ball_trees.agglomerate(LINE_POINTS)[1]),
    ("ball_tree", "radii = [0, 0, 0, 1, 6]", BOUNDING_BALLS[1]),
    ("ball_tree", "found = [2]", RANGE_SEARCH_RESULT[0]),
    ("ball_tree", "visited = [4, 3, 2]", RANGE_SEARCH_RESULT[1]),
    (
        "kmeans_tree",
        "[4, 6]",
        vocabulary_tree.kmeans_descend(kmtree.EXAMPLE, *make_float_arrays([[6.8], [13]])),
    ),
    (
        "tf_idf",
        "[[0, 0.2, 0.8]]",
        vocabulary_tree.tf_idf(*make_float_arrays([[7, 1, 2]], [[1, 2, 0], [3, 0, 0], [1, 5, 0], [2, 0, 4]])),
    ),
    (
        "bow_retrieval",
        "[[1, 0, 2]]",
        vocabulary_tree.bow_retrieval(kmtree.EXAMPLE, IMAGES, make_float_arrays([[8], [5]])),
    ),
    ("hash_table", "table = [7, -1, -1, 3]", hashing.hash_table(*HASH_TABLE_ARGUMENTS)[0]),
    ("hash_table", "values = [70, -1]", hashing.hash_table(*HASH_TABLE_ARGUMENTS)[1]),
    ("hash_table", "[3, 0, 1]", hashing.hash_table(*HASH_TABLE_ARGUMENTS)[2][1]),
    ("hash_table", "traces = [[3, 7], [3, 7]]", hashing.chained_table(*HASH_TABLE_ARGUMENTS)[2]),
    ("hash_table", "(3, 13)", hashing.expected_probes(0.8)),
    ("geometric_hash", "[[1.5, -0.25]]", hashing.affine_coordinates(MODEL_POINTS[3:], MODEL_POINTS[:3])),
    ("geometric_hash", "(0, 0, 1, 2)", hashing.geometric_hash([MODEL_POINTS], 0.4)[3, -1][0]),
    ("frame_pair_key", "[1, 7, 21, 1, 2, 0]", np.unravel_index(FRAME_PAIR_KEY, (25, 25, 25, 16, 6, 6))),
    ("frame_pair_key", "472944", FRAME_PAIR_KEY),
    ("search_tradeoff", "(1, 5)", KMEANS_SEARCH_RESULTS[0]),
    ("search_tradeoff", "(2, 8)", KMEANS_SEARCH_RESULTS[1]),
    ("search_tradeoff", "work = [5, 8]", RECALL_CURVE[0]),
    ("search_tradeoff", "recall = [0, 1]", RECALL_CURVE[1]),
    (
        "pose_voting",
        "[[3, 1.571, 5, 4]]",
        feature_matching.pose_votes(*make_float_arrays([[1, 0, 2, 0]], [[5, 7, 6, np.pi / 2]])),
    ),
    ("learned_metric", "M = [[0.5, 0], [0, 8]]", METRIC),
    (
        "learned_metric",
        "[1]",
        feature_matching.metric_match(*make_float_arrays([[0, 0]], [[0, 1], [3, 0]]), METRIC),
    ),
    ("earth_movers_distance", "1.5", feature_matching.earth_movers_distance(*HISTOGRAMS)),
    (
        "earth_movers_distance",
        "[[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]",
        feature_matching.optimal_flow(*HISTOGRAMS, np.ones((3, 3))),
    ),
    ("descriptor_project", "[-1, 1]", stats.zscore([2.5, 6.5])),
]


@pytest.mark.parametrize(("problem_id", "printed_text", "actual"), EXAMPLES, ids=[row[0] for row in EXAMPLES])
def test_statement_example_matches_reference(assert_example, problem_id, printed_text, actual):
    assert_example(problem_id, printed_text, actual)


def test_retrieval_example_distance_matches_reference(assert_example):
    weights = vocabulary_tree.tf_idf(*make_float_arrays(*[[[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]]] * 2))
    assert_example("bow_retrieval", "1.46", np.abs(weights[0] - weights[1]).sum())
