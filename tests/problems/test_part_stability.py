"""A wrong submission fails the same parts on the public and on the hidden cases."""

import pytest
from msgspec.structs import replace

import grader
from tests.support.common import ROOT, build_real_assignment

pytestmark = pytest.mark.xdist_group("course")

KMEANS_WITH_ALIASED_CENTRES = """
import numpy as np

def kmeans_pass(X, centres):
    labels = np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
    moved = np.asarray(centres, dtype=float)
    for label in set(labels):
        moved[label] = X[labels == label].mean(axis=0)
    return labels, moved

def kmeans(X, centres):
    while True:
        labels, moved = kmeans_pass(X, centres)
        if np.allclose(moved, centres):
            return labels, moved
        centres = moved

def kmeans_cost(N, k, d):
    return N * k * d
"""
VORONOI_WITH_DEFAULT_BOUNDS = """
import numpy as np
from scipy.optimize import linprog

def voronoi_sites(A, b):
    m, d = A.shape
    constraints = np.vstack([np.column_stack([A, np.ones(m)]), [0] * d + [1]])
    inner = linprog([0] * d + [-1], A_ub=constraints, b_ub=np.append(b, 1)).x[:d]
    steps = 2 * (b - A @ inner) / np.sum(A**2, axis=1)
    return np.vstack([inner, inner + steps[:, None] * A])
"""
HISTOGRAM_THAT_DIVIDES_BY_255 = """
import numpy as np

def color_histogram(patch, nbins):
    bins = patch.reshape(-1, 3).astype(int) * nbins // 255
    return np.array([np.sum(bins[:, c] == b) for c in range(3) for b in range(nbins)]) / patch.size
"""
SLIDING_WINDOW_WITHOUT_BOUNDS_CHECK = """
def sliding_window(image, template, sizes, stride, measure, larger_is_better):
    scores = {}
    for height, width in sizes:
        for top in range(0, image.shape[0], stride):
            for left in range(0, image.shape[1], stride):
                window = image[top : top + height, left : left + width]
                scores[top, left, height, width] = measure(window, template)
    return (max if larger_is_better else min)(scores, key=scores.get)
"""
GRID_WITH_OFF_BY_ONE_DIVISOR = """
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

def image_grid(Y, rows, columns):
    scaled = (Y - Y.min(axis=0)) / (Y.max(axis=0) - Y.min(axis=0))
    cells = [(c / columns, r / rows) for r in range(rows) for c in range(columns)]
    return linear_sum_assignment(cdist(scaled, cells) ** 2)[1]
"""
SUBMISSIONS = {
    "kmeans": (
        "embeddings",
        KMEANS_WITH_ALIASED_CENTRES,
        {"until stable", "empty clusters, all passes", "integer pixels, all passes"},
    ),
    "voronoi_sites": (
        "neighbors",
        VORONOI_WITH_DEFAULT_BOUNDS,
        {"rows of unit length", "rows of any length", "unbounded sets"},
    ),
    "color_histogram": ("neighbors", HISTOGRAM_THAT_DIVIDES_BY_255, {"every value"}),
    "sliding_window": ("neighbors", SLIDING_WINDOW_WITHOUT_BOUNDS_CHECK, {"at the borders"}),
    "image_grid": ("embeddings", GRID_WITH_OFF_BY_ONE_DIVISOR, {"full grids", "spare cells"}),
}


def get_part_statuses(record, problem_id):
    (problem,) = (problem for problem in record.result.problems if problem.id == problem_id)
    return {part.title: part.status for part in problem.parts}


@pytest.mark.parametrize("problem_id", SUBMISSIONS)
def test_public_and_hidden_parts_have_equal_statuses(grade, problem_id):
    assignment, source, expected_failures = SUBMISSIONS[problem_id]
    suites = build_real_assignment(assignment)
    hidden_statuses = get_part_statuses(grade(source, suites=suites), problem_id)
    public_statuses = get_part_statuses(
        grade(source, suites=replace(suites, hidden=suites.public)), problem_id
    )
    assert {title for title, status in hidden_statuses.items() if status != "passed"} == expected_failures
    for title in suites.public.get_problem(problem_id).find_unconfirmed_parts():
        del hidden_statuses[title], public_statuses[title]
    assert public_statuses == hidden_statuses


@pytest.mark.parametrize("problem_id", ["kmeans", "voronoi_sites"])
def test_known_mistakes_are_stable_on_other_seeds(problem_id):
    (audit,) = grader.audit(grader.open_course(ROOT), only=[problem_id], seeds=5, mutants=False, jobs=1)
    assert audit.problems[0].faults == []
