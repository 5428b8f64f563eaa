"""The division of a problem's points among its parts."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.grading.points import compute_max_score, compute_part_points


@given(st.integers(1, 10_000), st.lists(st.integers(1, 9), min_size=1, max_size=9))
def test_part_points_sum_to_the_problem_points(hundredths, weights):
    problem = SimpleNamespace(points=hundredths / 100, weights=dict(enumerate(weights)))
    assert compute_max_score(problem) == problem.points
    for weight, points in zip(weights, compute_part_points(problem).values(), strict=True):
        assert points == pytest.approx(problem.points * weight / sum(weights), abs=0.0101)
