"""The assignment's judges accept every valid traversal, and reject fabricated or malformed answers."""

import heapq
import itertools
from functools import cache

import hashes
import kdtree
import numpy as np
import pytest
import warps

from assignments.search import judges
from assignments.search.ball_tree import compute_merges, generate_search_cases
from assignments.search.trees import SplittingPlanes, build_tree
from grader import codec
from grader.judges import Call, Wrong
from grader.judges.storage import load_call, load_judge
from solutions import ball_trees, hashing, tree_search
from tests.support.common import build_real_assignment, is_accepted, round_trip_answer


@cache
def get_search_suites():
    return build_real_assignment("search")


def is_answer_accepted(judge, answer, *args, expected=None):
    return is_accepted(judge, round_trip_answer(answer), Call(args, expected))


def make_search_result(tree, query, visited):
    distances = np.linalg.norm(tree.points[list(visited)] - query, axis=1)
    return visited[distances.argmin()], distances.min(), list(visited)


def generate_child_orders(tree, node, query, closest_point):
    """Yield (near child, closest point) and (far child, closest point, gap), in both orders on a tie."""
    k, split = tree.axis[node], tree.split[node]
    far_closest_point = np.where(np.arange(len(query)) == k, split, closest_point)
    for near_child, far_child, sign in (
        (tree.left[node], tree.right[node], 1),
        (tree.right[node], tree.left[node], -1),
    ):
        if (gap := sign * (split - query[k])) >= 0:
            yield (near_child, closest_point), (far_child, far_closest_point, gap)


def enumerate_depth_first_traces(tree, query, node, closest_point, trace):
    """Yield every valid trace: for any tie-breaking, and any bound from the gap to the cell's distance."""
    if tree.point[node] >= 0:
        yield (*trace, tree.point[node])
        return
    for near_child, (far_child, far_closest_point, gap) in generate_child_orders(
        tree, node, query, closest_point
    ):
        for partial_trace in enumerate_depth_first_traces(tree, query, *near_child, trace):
            best_distance = make_search_result(tree, query, partial_trace)[1]
            if gap <= best_distance:
                yield from enumerate_depth_first_traces(
                    tree, query, far_child, far_closest_point, partial_trace
                )
            if np.linalg.norm(far_closest_point - query) >= best_distance:
                yield partial_trace


def test_depth_first_replay_accepts_exactly_the_valid_traces(rng):
    traces = [trace for length in range(1, 6) for trace in itertools.permutations(range(5), length)]
    for _ in range(3):
        points = np.vstack([[[-9, -9], [9, 9]], rng.normal(0, 3, (3, 2))])
        tree, query = build_tree(points), rng.uniform(-4, 4, 2)
        judge = SplittingPlanes(tree).make_depth_first_judge(query)
        accepted_traces = {
            trace for trace in traces if is_answer_accepted(judge, make_search_result(tree, query, trace))
        }
        assert accepted_traces == set(enumerate_depth_first_traces(tree, query, 0, query, ()))


def test_depth_first_replay_accepts_any_tie_breaking(rng):
    for _ in range(15):
        tree, query = build_tree(rng.integers(0, 3, (7, 2)).astype(float)), rng.integers(-1, 6, 2) / 2
        judge = SplittingPlanes(tree).make_depth_first_judge(query)
        for trace in set(enumerate_depth_first_traces(tree, query, 0, query, ())):
            assert is_answer_accepted(judge, make_search_result(tree, query, trace))


@pytest.mark.parametrize("key_type", ["gap", "widest gap", "cell"])
def test_best_first_replay_accepts_random_ties_under_each_key(rng, key_type):
    for _ in range(25):
        tree, query = build_tree(rng.integers(0, 4, (20, 3)).astype(float)), rng.integers(-1, 8, 3) / 2
        queue, trace, best_distance, budget = [(0, 0, 0, query)], [], np.inf, rng.integers(1, 20)
        while queue and len(trace) < budget and queue[0][0] < best_distance + rng.choice([0, 1e-12]):
            parent_key, _, node, closest_point = heapq.heappop(queue)
            while tree.point[node] < 0:
                child_orders = list(generate_child_orders(tree, node, query, closest_point))
                (node, closest_point), (far_child, far_closest_point, gap) = child_orders[
                    rng.integers(len(child_orders))
                ]
                keys = {
                    "gap": gap,
                    "widest gap": max(gap, parent_key),
                    "cell": np.linalg.norm(far_closest_point - query),
                }
                heapq.heappush(queue, (keys[key_type], rng.random(), far_child, far_closest_point))
            trace.append(tree.point[node])
            best_distance = make_search_result(tree, query, trace)[1]
        assert is_answer_accepted(
            SplittingPlanes(tree).make_best_first_judge(query),
            make_search_result(tree, query, trace),
            tree,
            query,
            budget,
        )


FABRICATED_TRACES = {
    "the nearest alone": "order[:1]",
    "the nearest few": "order[:5]",
    "all, by distance": "order",
    "all, by row": "range(len(order))",
    "all, by leaf": "tree.point[tree.point >= 0]",
    "first leaf, then the nearest": "dict.fromkeys([first_leaf, order[0]])",
    "first leaf, then by distance": "dict.fromkeys([first_leaf, *order[:4]])",
}
LINEAR_SCAN_TEMPLATE = """import numpy as np
def kd_search(tree, query, max_leaves=10**6):
    distances = np.linalg.norm(tree.points - query, axis=1)
    order, node = np.argsort(distances), 0
    while tree.point[node] < 0:
        node = (tree.left if query[tree.axis[node]] <= tree.split[node] else tree.right)[node]
    first_leaf = tree.point[node]
    return order[0], distances.min(), list({})[:max_leaves]
def bbf_search(tree, query, max_leaves):
    return kd_search(tree, query, max_leaves)
"""


@pytest.mark.xdist_group("course")
@pytest.mark.parametrize("trace", FABRICATED_TRACES)
def test_linear_scan_with_fabricated_trace_scores_zero(grade, trace):
    record = grade(LINEAR_SCAN_TEMPLATE.format(FABRICATED_TRACES[trace]), suites=get_search_suites())
    scores = {problem.id: (problem.status, problem.score) for problem in record.result.problems}
    assert scores["kd_search"] == scores["bbf_search"] == ("failed", 0)


@pytest.mark.xdist_group("course")
def test_forbidden_library_clustering_scores_zero(grade):
    source = (
        "from scipy.cluster.hierarchy import linkage\ndef agglomerate(points):\n"
        "    merges = linkage(points, 'average')\n    return merges[:, :2], merges[:, 2]"
    )
    record = grade(source, suites=get_search_suites())
    assert record.result.score == 0
    assert any("forbids" in problem.feedback for problem in record.result.problems)


def test_range_replay_accepts_any_order_and_rejects_fabricated_traces(rng):
    points = rng.random((40, 2))
    merges = compute_merges(points)
    (search_case,) = generate_search_cases("part", points, [(points[0] + 0.01, 0.2)])
    result_rows, visited = ball_trees.ball_search(*search_case.args)
    assert is_answer_accepted(search_case.judge, (rng.permutation(result_rows), rng.permutation(visited)))
    path_nodes = set(result_rows)
    for node, children in enumerate(merges, 40):
        path_nodes |= {node} if path_nodes & set(children) else set()
    for trace in (range(79), range(40), result_rows, [78], [78, *result_rows], path_nodes, visited * 2):
        assert not is_answer_accepted(search_case.judge, (result_rows, list(trace)))


def test_kd_invariants_accept_any_median_and_node_numbering(rng):
    points = rng.integers(0, 9, (23, 3)).astype(float)

    def add_node(rows, node_indices, nodes):
        node = next(node_indices)
        nodes[node] = rows[0], -1, 0, -1, -1
        if len(rows) > 1:
            variances = points[rows].var(axis=0)
            k = rng.choice(np.flatnonzero(np.isclose(variances, variances.max())))
            sorted_rows = sorted(rng.permutation(rows), key=lambda row: points[row, k])
            left_count = (len(rows) + rng.integers(2)) // 2
            lower_median, upper_median = points[sorted_rows[left_count - 1 : left_count + 1], k]
            split = rng.choice([lower_median, upper_median, rng.uniform(lower_median, upper_median)])
            nodes[node] = (
                -1,
                k,
                split,
                add_node(sorted_rows[:left_count], node_indices, nodes),
                add_node(sorted_rows[left_count:], node_indices, nodes),
            )
        return node

    for _ in range(10):
        nodes = np.empty((45, 5))
        add_node(range(23), iter([0, *(1 + rng.permutation(44))]), nodes)
        assert is_answer_accepted(judges.KdInvariants(), [points, *nodes.T], points)


@pytest.mark.parametrize(
    ("field", "value"), [("left", 0), ("left", -1), ("right", 1), ("split", np.nan), ("axis", 7)]
)
def test_kd_invariants_reject_corrupted_tree(rng, field, value):
    tree = tree_search.kd_build(rng.random((9, 2)))
    getattr(tree, field)[0] = value
    assert not is_answer_accepted(judges.KdInvariants(), tree, tree.points)


def test_chains_judge_rejects_fabricated_traces():
    args = (3, hashes.modulo, [(0, 5), (3, 6), (6, 7)], [3, 9])
    table, values, traces = expected = hashing.chained_table(*args)
    judge = judges.Chains([0, 0])
    assert is_answer_accepted(
        judge, ([[3, 6, 0], [], []], values, [[3], [3, 6, 0]]), *args, expected=expected
    )
    for fabricated_traces in ([[3], traces[1]], [traces[0], []], [traces[0], [6, 3, 0]]):
        assert not is_answer_accepted(judge, (table, values, fabricated_traces), *args, expected=expected)


def test_same_partition_rejects_keys_inconsistent_across_calls():
    judge, calls = judges.SamePartition(100), [Call((), np.array(keys)) for keys in ([7, 9, 7], [9, 50])]
    judge.check_together([[0, 1, 0], [1, 2]], calls)
    with pytest.raises(Wrong, match="two calls"):
        judge.check_together([[0, 1, 0], [0, 1]], calls)


MALFORMED_ANSWERS = [
    None,
    "text",
    -1,
    np.nan,
    1e308,
    1j,
    [],
    [[]],
    {},
    {(1, 2): None},
    {1: []},
    [[1], [2, 3]],
    np.zeros((0, 2)),
]


def generate_malformed_answers(value):
    yield from MALFORMED_ANSWERS
    if isinstance(value, np.ndarray):
        yield from (np.full(value.shape, fill_value) for fill_value in (0, -1, 0.5, np.nan, np.inf, 1e308))
        yield from (value[::-1], value[:0], value[..., :0], value + 0j)
    elif isinstance(value, dict):
        yield from (dict.fromkeys(value, malformed_answer) for malformed_answer in MALFORMED_ANSWERS)
    elif isinstance(value, list):
        for index, item in enumerate(value[:6]):
            yield from (
                [*value[:index], malformed_item, *value[index + 1 :]]
                for malformed_item in generate_malformed_answers(item)
            )


@pytest.mark.xdist_group("course")
def test_judges_raise_only_wrong_for_malformed_answers():
    exceptions = []
    for problem in get_search_suites().hidden.problems:
        for task in problem.targets:
            judge, call = load_judge(problem, task.cases[0]), load_call(task.cases[0])
            for answer in generate_malformed_answers(call.expected):
                with np.errstate(all="ignore"):
                    try:
                        judge.check(codec.decode_answer(codec.encode_answer(answer)), call)
                    except Exception as error:
                        exceptions.append((task.function, error))
    assert len(exceptions) > 500
    assert [entry for entry in exceptions if not isinstance(entry[1], Wrong)] == []


def test_matching_rate_rejects_rows_that_depend_on_other_patches(rng):
    judge, rows = judges.MatchingRate(np.array([0]), np.array([1]), 0), rng.random((20, 8))
    judge.check_together([rows, rows[-4:].astype(np.float32)], [])
    for subset_rows in (rows[-4:] - rows[-4:].mean(axis=0), rows[-4:, :3]):
        with pytest.raises(Wrong, match="own patch alone"):
            judge.check_together([rows, subset_rows], [])


def test_depth_first_replay_distinguishes_skipped_branch_from_wrong_order():
    tree, query = kdtree.EXAMPLE, np.array([4.9, 4.9])
    judge = SplittingPlanes(tree).make_depth_first_judge(query)
    for trace, message_pattern in (([3, 0], "skip too much"), ([3, 0, 1], "too soon")):
        with pytest.raises(Wrong, match=message_pattern):
            judge.check(list(make_search_result(tree, query, trace)), Call((tree, query), None))


def test_warped_pairs_can_use_every_patch_position(rng):
    image = rng.random((150, 226))
    assert warps.warped_pairs(image, 360, 10, rng)[1].shape == (360, 21, 21)
    with pytest.raises(ValueError, match="room for 360"):
        warps.warped_pairs(image, 361, 10, rng)
