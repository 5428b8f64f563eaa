"""Tests of this assignment's judges with nearly correct, unusual but correct, and invalid answers."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from assignments.neighbors import (
    cosine_vs_euclidean,
    fit_lines,
    random_proj,
    rotation_invariance,
    sample_sphere,
    sliding_window,
    voronoi_halfspaces,
    voronoi_sites,
)
from assignments.neighbors.judges import MeasuresDisagree, SameRays, UniformOnSphere
from assignments.neighbors.knn_voting import compute_vote_costs
from assignments.neighbors.linear_algebra import compute_sphere_judge_fields, normalize_rows
from grader import codec
from grader.execution.in_process import decode_argument
from grader.judges import Call, Wrong
from solutions import geometry, line_fitting, logo
from tests.support.common import is_accepted, round_trip_answer

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def generate_judged_calls(task, rng):
    """Yield the judge and the call of each case of `task`."""
    for case in task.generators[0](rng):
        expected = task.reference(*(decode_argument(codec.encode(argument)) for argument in case.args))
        yield case.judge or task.judge, Call(case.args, expected)


def is_answer_accepted(judge, answer, call=None):
    return is_accepted(judge, round_trip_answer(answer), call)


@pytest.mark.parametrize(
    "task",
    [
        sample_sphere.sphere,
        random_proj.basis,
        voronoi_halfspaces.voronoi,
        voronoi_sites.sites,
        cosine_vs_euclidean.counterexample,
        fit_lines.line_fit,
        sliding_window.window,
        rotation_invariance.counterexample,
    ],
    ids=lambda task: task.reference.__name__,
)
def test_invalid_answers_are_rejected_without_judge_error(task):
    judge, call = next(generate_judged_calls(task, np.random.default_rng(0)))

    def make_filled_answer(value, template=call.expected):
        return (
            [make_filled_answer(value, item) for item in template]
            if isinstance(template, tuple)
            else np.full(np.shape(template), value)
        )

    invalid_answers = [
        None,
        "text",
        {},
        [],
        [[]],
        [[], []],
        [None] * 4,
        [[1], [1, 2]],
        object(),
        np.zeros((0, 2)),
        1j,
    ]
    invalid_answers += [make_filled_answer(value) for value in (0, -1, np.nan, np.inf, 1e308, 1e-320)]
    assert is_answer_accepted(judge, call.expected, call)
    assert not any(is_answer_accepted(judge, answer, call) for answer in invalid_answers)


@pytest.mark.parametrize(
    "distort_samples",
    [
        lambda rows, rng: np.vstack([rows[:1000], -rows[:1000]]),
        lambda rows, rng: np.tile(rows[:20], (100, 1)),
        lambda rows, rng: rows[np.argsort(rows[:, 1])],
        lambda rows, rng: rows * np.sign(rows[:, :1]),
        lambda rows, rng: rows * rng.random((2000, 1)) ** (1 / 7),
        lambda rows, rng: normalize_rows(np.sign(rows)),
        lambda rows, rng: normalize_rows(rng.laplace(size=rows.shape)),
        lambda rows, rng: normalize_rows(rows + 0.1),
    ],
    ids=["mirrored", "repeated", "sorted", "hemisphere", "ball", "corners", "heavy tails", "off centre"],
)
def test_nonuniform_sphere_samples_are_rejected(rng, distort_samples):
    judge, call = UniformOnSphere(*compute_sphere_judge_fields(7)), Call((2000, 7), None)
    rows = geometry.sample_sphere(2000, 7, rng)
    assert is_answer_accepted(judge, rows, call)
    assert not is_answer_accepted(judge, distort_samples(rows, rng), call)


def test_perturbed_cell_is_rejected(rng):
    for judge, call in generate_judged_calls(voronoi_sites.sites, rng):
        (A, b), sites = call.args, call.expected
        assert is_answer_accepted(judge, np.vstack([sites, sites[1:]]), call)
        for shift in (-1e-3, 1e-3):
            assert not is_answer_accepted(
                judge, geometry.voronoi_sites(A, b + shift * np.linalg.norm(A, axis=1)), call
            )
        assert not is_answer_accepted(judge, np.vstack([sites, sites[0]]), call)
        assert not is_answer_accepted(judge, np.roll(sites, 1, axis=0), call)


def test_missing_or_extra_site_is_rejected(rng):
    cases = list(generate_judged_calls(voronoi_sites.sites, rng))
    judge, call = cases[0]
    assert not any(
        is_answer_accepted(judge, np.delete(call.expected, row, axis=0), call) for row in (1, 2, 3)
    )
    judge, call = next(case for case in cases if len(case[1].args[0]) == 1)
    extra_site = call.expected[0] - 100 * normalize_rows(call.args[0])
    assert not is_answer_accepted(judge, np.vstack([call.expected, extra_site]), call)


def test_mistake_is_matched_for_different_interior_point(rng):
    judge, call = list(generate_judged_calls(voronoi_sites.sites, rng))[4]
    interior_point = voronoi_sites.find_chebyshev_center(*call.args, None, 0.1)
    answer = voronoi_sites.reflect_across_faces(*call.args, interior_point, factor=1)
    assert judge.resembles(answer, voronoi_sites.project_onto_faces(*call.args), call)
    assert not judge.resembles(answer, voronoi_sites.divide_by_norm_once(*call.args), call)


def test_unit_sites_are_rejected_as_counterexample(rng):
    for _ in range(100):
        sites = geometry.sample_sphere(3, 2, rng)
        # The second query is equidistant from two sites, and rounding can resolve that tie either way.
        for query in (rng.normal(0, 10, 2), sites[0] + sites[1]):
            assert not is_answer_accepted(MeasuresDisagree(), (sites, query))


def test_perturbed_lines_are_rejected(rng):
    for judge, call in list(generate_judged_calls(fit_lines.line_fit, rng))[:-1]:
        a1, b1, a2, b2 = line_fitting.fit_lines(*call.args)
        assert is_answer_accepted(judge, (-a1, b1 + 50 * a1, a2, b2 - 50 * a2), call)
        for answer in (
            (a1, b1 + 0.05 * a2, a2, b2),
            (a1, b1, a2, b2 + 0.05 * a1),
            (a1, b1, a1, b1),
            (a1 / 2, b1, a2 / 2, b2),
            fit_lines.make_perpendicular_lines(a1 + 0.03 * a2, b1),
        ):
            assert not is_answer_accepted(judge, answer, call)


@pytest.mark.parametrize("row", range(3))
def test_error_message_identifies_wrong_ray(rng, row):
    call = Call((), rng.normal(size=(3, 2)))
    assert is_answer_accepted(SameRays(), call.expected * [[1e-9], [1], [50]], call)
    for factor, expected_message in ((-2, "points backwards"), ([1, -1], "does not run along")):
        rays = call.expected.copy()
        rays[row] *= factor
        with pytest.raises(Wrong, match=f"Row {row}, .*{expected_message}"):
            SameRays().check(rays, call)


def test_only_optimal_boxes_are_accepted(rng):
    for judge, call in generate_judged_calls(sliding_window.window, rng):
        accepted_flags = [is_answer_accepted(judge, box, call) for box in judge.boxes]
        assert accepted_flags == np.isclose(judge.scores, judge.best, 0, 1e-12).tolist()
        assert sum(accepted_flags) < 5
        assert not is_answer_accepted(judge, np.add(call.expected, [0.5, 0, 0, 0]), call)


def test_patch_is_accepted_iff_rotation_changes_pyramid_score(rng):
    observed_outcomes = set()
    for _ in range(60):
        patch = np.full((4, 4, 3), 70, np.uint8)
        patch[tuple(rng.integers([4, 4, 3]))] = rng.integers(55, 85)
        is_rotation_detected = logo.SpatialPyramidDist(np.rot90(patch), patch) < 1 - 1e-9
        assert is_answer_accepted(rotation_invariance.counterexample.judge, patch) == is_rotation_detected
        observed_outcomes.add(is_rotation_detected)
    assert observed_outcomes == {True, False}


@pytest.mark.parametrize("K", range(1, 9))
def test_vote_costs_match_exhaustive_enumeration(rng, K):
    train, queries = rng.integers(0, 3, (2, 9, 2)).astype(float)
    labels = rng.integers(0, 4, 9)
    neighbor_sets = np.array(list(combinations(range(9), K)))
    for distances, costs in zip(
        cdist(queries, train), compute_vote_costs(train, labels, queries, K), strict=True
    ):
        distance_sums = distances[neighbor_sets].sum(axis=1)
        vote_counts = [
            np.bincount(labels[neighbor_set])
            for neighbor_set in neighbor_sets[distance_sums < distance_sums.min() + 1e-9]
        ]
        winning_labels = {
            label
            for label_counts in vote_counts
            for label in np.flatnonzero(label_counts == label_counts.max())
        }
        assert winning_labels == set(np.flatnonzero(costs == 0))
