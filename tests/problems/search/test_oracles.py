"""Compare each reference with an oracle that shares no code with it."""

import itertools
import math

import hashes
import numpy as np
import pytest
import warps
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, optimize, stats
from scipy.cluster import hierarchy, vq
from scipy.spatial import ConvexHull, cKDTree
from scipy.spatial.distance import cdist
from skimage.feature import match_descriptors
from skimage.transform import AffineTransform, SimilarityTransform
from sklearn.covariance import EmpiricalCovariance
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import BallTree
from sklearn.preprocessing import normalize

from assignments import samples
from assignments.search.cube_distance import compute_exact_mean
from assignments.search.trees import build_tree
from solutions import ball_trees, feature_matching, hashing, search_geometry, tree_search, vocabulary_tree


@pytest.mark.parametrize(("d", "expected_mean"), [(1, 1 / 3), (2, 0.521405), (3, 0.661707), (10, 1.267474)])
def test_cube_distance_matches_integral(rng, d, expected_mean):
    assert compute_exact_mean(d) == pytest.approx(expected_mean, abs=1e-6)
    assert search_geometry.cube_distance(d, 100_000, rng) == pytest.approx(expected_mean, abs=0.004)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 10, 400])
def test_cube_distance_margin_exceeds_six_standard_errors(d):
    assert d / 6 - compute_exact_mean(d) ** 2 < 1 / 16


@pytest.mark.parametrize("d", [1, 2, 3, 8, 51])
def test_ball_geometry_matches_slice_integrals_and_derivative(d):
    volume, area, ratio = search_geometry.ball_geometry(d, 1.7)
    slice_integrals = [integrate.quad(lambda x, k=k: (1 - x * x) ** (k / 2), -1, 1)[0] for k in range(d)]
    assert volume == pytest.approx(math.prod(slice_integrals) * 1.7**d)
    smaller_volume, larger_volume = (
        search_geometry.ball_geometry(d, 1.7 + step)[0] for step in (-1e-6, 1e-6)
    )
    assert (area, ratio) == pytest.approx(((larger_volume - smaller_volume) / 2e-6, volume / area))


@pytest.mark.parametrize("d", [2, 3, 4])
def test_grid_counts_match_enumeration(d):
    facet_equations = ConvexHull(list(itertools.product((0, 1), repeat=d))).equations
    neighbour_count = sum(max(map(abs, step)) == 1 for step in itertools.product(range(-2, 3), repeat=d))
    assert search_geometry.grid_counts(d) == (
        len(np.unique(facet_equations.round(6), axis=0)),
        neighbour_count,
    )


@pytest.mark.parametrize("n", [1, 2, 33, 64])
def test_kd_build_satisfies_invariants(rng, n):
    points = rng.integers(0, 6, (n, 3)).astype(float)
    tree = tree_search.kd_build(points)

    def check_subtree(node):
        if tree.point[node] >= 0:
            return [tree.point[node]], 0
        (left_rows, left_depth), (right_rows, right_depth), k = (
            check_subtree(tree.left[node]),
            check_subtree(tree.right[node]),
            tree.axis[node],
        )
        assert abs(len(left_rows) - len(right_rows)) <= 1
        assert points[left_rows, k].max() <= tree.split[node] <= points[right_rows, k].min()
        assert points[left_rows + right_rows, k].var() == pytest.approx(
            points[left_rows + right_rows].var(axis=0).max()
        )
        return left_rows + right_rows, 1 + max(left_depth, right_depth)

    rows, depth = check_subtree(0)
    assert sorted(rows) == list(range(n))
    assert depth == math.ceil(math.log2(n))


def test_exact_searches_match_scipy(rng):
    points = rng.random((200, 5))
    tree, oracle = build_tree(points), cKDTree(points)
    for query in rng.random((30, 5)):
        for index, distance, visited in (
            tree_search.bbf_search(tree, query, 200),
            tree_search.kd_search(tree, query),
        ):
            assert (distance, index) == pytest.approx(oracle.query(query))
            assert len(visited) < 200


def test_agglomerate_matches_scipy(rng):
    points = rng.random((30, 3))
    assert_allclose(ball_trees.agglomerate(points)[1], hierarchy.linkage(points, "average")[:, 2])


def test_range_search_matches_scikit_learn(rng):
    points = rng.random((80, 3))
    merges = hierarchy.linkage(points, "average")[:, :2].astype(int)
    balls, queries = ball_trees.ball_tree(points, merges), rng.random((20, 3))
    for query, expected_rows in zip(queries, BallTree(points).query_radius(queries, 0.25), strict=True):
        actual_rows, visited = ball_trees.ball_search(merges, *balls, query, 0.25)
        assert sorted(actual_rows) == sorted(expected_rows)
        assert len(visited) < 159


def test_kmeans_tree_matches_vector_quantisation(rng):
    points, queries = rng.random((200, 4)), rng.random((30, 4))
    tree = vocabulary_tree.kmeans_tree(points, 3, 2, rng)

    def quantise_vector(x, node=0):
        children = tree.children[node]
        return (
            node
            if children[0] < 0
            else quantise_vector(x, children[vq.vq([x], tree.centres[children])[0][0]])
        )

    assert_array_equal(tree.leaf, list(map(quantise_vector, points)))
    assert_array_equal(vocabulary_tree.kmeans_descend(tree, queries), list(map(quantise_vector, queries)))
    for node in np.unique(tree.leaf):
        assert_allclose(tree.centres[node], points[tree.leaf == node].mean(axis=0))


def compute_tf_idf_with_scikit_learn(counts, database):
    return normalize(counts * (TfidfTransformer(smooth_idf=False).fit(database).idf_ - 1), "l1")


def test_tf_idf_matches_scikit_learn(rng):
    counts, database = rng.poisson(1, (2, 20, 9)).astype(float)
    assert_allclose(
        vocabulary_tree.tf_idf(counts, database), compute_tf_idf_with_scikit_learn(counts, database)
    )


def test_retrieval_matches_scipy_and_scikit_learn(rng):
    images, queries = rng.random((8, 10, 3)), rng.random((4, 10, 3))
    tree = vocabulary_tree.kmeans_tree(images.reshape(-1, 3), 12, 1, rng)
    database, query_counts = (
        np.array([np.bincount(vq.vq(bag, tree.centres[1:])[0], minlength=12) for bag in bags])
        for bags in (images, queries)
    )
    costs = cdist(
        *(compute_tf_idf_with_scikit_learn(counts, database) for counts in (query_counts, database)),
        "cityblock",
    )
    ranking = vocabulary_tree.bow_retrieval(tree, list(images), list(queries))
    assert_allclose(np.take_along_axis(costs, ranking, 1), np.sort(costs))


def test_recall_and_kmeans_search_match_scipy(rng):
    points, queries = rng.random((150, 8)), rng.random((40, 8))
    tree, true_indices = vocabulary_tree.kmeans_tree(points, 3, 3, rng), cKDTree(points).query(queries)[1]
    results = [
        [vocabulary_tree.kmeans_search(tree, points, q, budget) for q in queries] for budget in (1, 150)
    ]
    result_indices, evaluations = np.moveaxis(results, 2, 0)
    work, recall = vocabulary_tree.search_tradeoff(points, queries, result_indices, evaluations)
    assert_allclose(recall, [np.mean(result_indices[0] == true_indices), 1])
    assert work[0] < work[1] == 150 + len(tree.centres) - 1


@pytest.mark.parametrize("run_hash_table", [hashing.hash_table, hashing.chained_table])
@pytest.mark.parametrize("hash_function", [hashes.modulo, hashes.scrambled, hashes.last_slot])
def test_hash_tables_match_dict(rng, run_hash_table, hash_function):
    items = rng.integers(0, 40, (30, 2)).tolist()
    assert run_hash_table(31, hash_function, items, range(40))[1] == [
        dict(items).get(key, -1) for key in range(40)
    ]


def test_expected_probes_match_simulation(rng):
    home_slots = rng.integers(0, 20_000, 20_000).tolist()
    items = [(key, 0) for key in range(12_000)]
    traces = hashing.hash_table(20_000, lambda key, size: home_slots[key], items, range(20_000))[2]
    hit_probes, miss_probes = np.split(np.array(list(map(len, traces))), [12_000])
    assert (hit_probes.mean(), miss_probes.mean()) == pytest.approx(hashing.expected_probes(0.6), rel=0.08)


def estimate_affine_transform(source, target):
    return AffineTransform.from_estimate(source, target)


UNIT_BASIS = np.array([[0.0, 0], [1, 0], [0, 1]])


def test_geometric_hashing_matches_scikit_image(rng):
    models = list(rng.random((4, 7, 2)))
    assert_allclose(
        hashing.affine_coordinates(models[0], models[1][:3]),
        estimate_affine_transform(models[1][:3], UNIT_BASIS)(models[0]),
    )
    warp = AffineTransform(scale=(2, 0.7), rotation=1, shear=0.4, translation=(3, -8))
    scene = warp(np.vstack([models[2], rng.random((3, 2))]))
    votes = hashing.hash_votes(hashing.geometric_hash(models, 0.02), scene, (4, 0, 2), 0.02, 0)
    assert max(votes, key=votes.get) == (2, 4, 0, 2)
    assert votes[2, 4, 0, 2] >= 4


def test_frame_keys_match_numpy_and_are_affine_invariant(rng):
    first_frames, second_frames = rng.normal(size=(2, 30, 3, 2))
    edges = [np.arange(1, size) / 3 for size in (16, 6, 6)]
    keys = hashing.frame_pair_key(first_frames, second_frames, edges)
    local_coordinates = np.array(
        [
            estimate_affine_transform(a, UNIT_BASIS)(b)
            for a, b in zip(first_frames, second_frames, strict=True)
        ]
    ) @ [1, 1j]
    digits = np.transpose(np.unravel_index(keys, (25, 25, 25, 16, 6, 6)))
    assert_array_equal(digits[:, :3], np.angle(local_coordinates, deg=True) % 360 // 14.4)
    assert_array_equal(digits[:, 3:], np.minimum(np.floor(3 * abs(local_coordinates)), [15, 5, 5]))
    warp = rng.normal(size=(2, 2))
    assert_array_equal(hashing.frame_pair_key(first_frames @ warp + 5, second_frames @ warp + 5, edges), keys)


def test_pose_voting_matches_scikit_image(rng):
    pose = SimilarityTransform(scale=1.5, rotation=2, translation=(30, -70))
    model, scene = rng.uniform([-50, -50, 1, 0], [50, 50, 6, 6], (2, 40, 4))
    scene[:15] = np.column_stack([pose(model[:15, :2]), 1.5 * model[:15, 2], model[:15, 3] + 2])
    votes = feature_matching.pose_votes(model, scene)
    assert_allclose(votes[:15], np.tile([1.5, 2, 30, -70], (15, 1)))
    source, target = model[:, :2], scene[:, :2] + rng.normal(0, 0.3, (40, 2))
    expected_pose = SimilarityTransform.from_estimate(source[:15], target[:15])
    actual_pose = feature_matching.pose_voting(source, target, votes, np.array([0.05, 0.05, 5, 5]))
    assert_allclose(actual_pose, [expected_pose.scale, expected_pose.rotation, *expected_pose.translation])


def test_learned_metric_matches_scikit_learn_and_outperforms_euclidean(rng):
    first_descriptors = rng.normal(size=(100, 4))
    second_descriptors = first_descriptors + rng.normal(size=(100, 4)) * [2, 0.05, 0.05, 0.05]
    M = feature_matching.learned_metric(first_descriptors, second_descriptors, 0)
    assert_allclose(
        M, EmpiricalCovariance(assume_centered=True).fit(first_descriptors - second_descriptors).precision_
    )
    learned_matches, euclidean_matches = (
        feature_matching.metric_match(second_descriptors, first_descriptors, metric)
        for metric in (M, np.eye(4))
    )
    assert_array_equal(
        learned_matches, cdist(second_descriptors, first_descriptors, "mahalanobis", VI=M).argmin(axis=1)
    )
    assert np.mean(learned_matches == np.arange(100)) > np.mean(euclidean_matches == np.arange(100)) + 0.3


def test_earth_movers_distance_matches_scipy(rng):
    (x, y), (source_points, target_points) = rng.dirichlet(np.ones(7), 2), rng.random((2, 7, 2))
    expected_1d_distance = stats.wasserstein_distance(range(7), range(7), x, y)
    assert feature_matching.earth_movers_distance(x, y) == pytest.approx(expected_1d_distance)
    cost, uniform_weights = cdist(source_points, target_points), np.full(7, 1 / 7)
    expected_2d_distance = stats.wasserstein_distance_nd(source_points, target_points, x, y)
    assert np.sum(feature_matching.optimal_flow(x, y, cost) * cost) == pytest.approx(expected_2d_distance)
    assignment_cost = cost[optimize.linear_sum_assignment(cost)].mean()
    assert np.sum(
        feature_matching.optimal_flow(uniform_weights, uniform_weights, cost) * cost
    ) == pytest.approx(assignment_cost)


def test_descriptor_outperforms_raw_pixels_on_held_out_photo(rng):
    pairs = warps.warped_pairs(samples.load_array("photos", "camera") / 255, 60, 180, rng)

    def compute_matching_rate(compute_descriptors):
        matches = match_descriptors(
            *map(compute_descriptors, pairs[::-1]), metric="euclidean", cross_check=False
        )
        return np.mean(matches[:, 0] == matches[:, 1])

    assert (
        compute_matching_rate(feature_matching.descriptor_project)
        > 0.8
        > 0.2
        > compute_matching_rate(lambda patches: patches.reshape(60, -1))
    )
