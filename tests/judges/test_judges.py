"""Which answers the built-in judges accept and reject."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from grader.judges import (
    Between,
    Call,
    Certificate,
    Items,
    Proportional,
    Ranking,
    Sample,
    Subspace,
    TieAware,
    Value,
    Wrong,
    as_array,
    quantile_table,
)
from tests.support.common import is_accepted


def is_answer_accepted(judge, answer, expected=None, args=()):
    return is_accepted(judge, answer, Call(args, expected))


@pytest.mark.parametrize(
    ("answer", "expected", "is_right"),
    [
        (1 + 5e-7, 1.0, True),
        (1 + 5e-6, 1.0, False),
        (0.0, 1e-12, False),
        (1e300, 1.0, False),
        ([1e-12, 1], np.array([0.0, 1]), True),
        ([1e-5, 1], np.array([0.0, 1]), False),
        (10**7 + 1, 10**7, False),
        (3.0, 3, True),
        ([np.inf, np.nan], np.array([np.inf, np.nan]), True),
        ([-np.inf], np.array([np.inf]), False),
        ([1.0], 1.0, False),
        ({"a": 1}, {"a": 1.0}, True),
        ({}, {"a": 1.0}, False),
        ("yes", "no", False),
        (np.array([0], np.uint8), np.array([255], np.uint8), False),
    ],
)
def test_value_applies_relative_tolerance_and_floor(answer, expected, is_right):
    assert is_answer_accepted(Value(), answer, expected) == is_right


def test_the_arguments_scale_the_floor_of_an_expected_zero():
    assert is_answer_accepted(Value(), 1e-12, 0.0, (np.ones(3),))
    assert not is_answer_accepted(Value(), 1e-12, 0.0, (np.full(3, 1e-9),))


def test_shape_error_mentions_a_matching_transpose():
    with pytest.raises(Wrong, match="transpose"):
        as_array(np.ones((2, 3)), (3, 2))


def test_tie_aware_accepts_only_indices_of_minimal_cost():
    judge = TieAware(costs=np.array([2.0, 1.0, 1.0 + 1e-9, 1.1]))
    assert [answer for answer in (0, 1, 2, 3, 4, -2, 1.5, [1]) if is_answer_accepted(judge, answer)] == [1, 2]


def test_subspace_accepts_sign_flips_and_rotations_within_an_eigenspace():
    basis = stats.ortho_group.rvs(5, random_state=0)
    eigenvalues = np.array([5.0, 3, 3, 1, 0])
    ordered_judge, unordered_judge = (
        Subspace(basis.T * eigenvalues @ basis, eigenvalues[:3], is_ordered) for is_ordered in (True, False)
    )
    rotation = np.array([[0.6, 0.8], [-0.8, 0.6]])
    rotated_within_eigenspace, rotated_across_eigenspaces = (
        np.vstack([-basis[0], rotation @ basis[1:3]]),
        np.vstack([rotation @ basis[:2], basis[2]]),
    )
    assert is_answer_accepted(ordered_judge, rotated_within_eigenspace)
    assert is_answer_accepted(unordered_judge, rotated_across_eigenspaces)
    assert not is_answer_accepted(ordered_judge, rotated_across_eigenspaces)
    for wrong_answer in (basis[[0, 1, 3]], basis[[0, 1, 1]], 2 * basis[:3], np.zeros((3, 5))):
        assert not is_answer_accepted(ordered_judge, wrong_answer)
        assert not is_answer_accepted(unordered_judge, wrong_answer)


class ParabolaCertificate(Certificate, frozen=True, kw_only=True):
    def objective(self, answer, call):
        return 1 + float(as_array(answer, ())) ** 2


def test_certificate_accepts_only_objectives_within_rtol():
    assert [
        is_answer_accepted(ParabolaCertificate(bound=1.0, rtol=1e-2), answer)
        for answer in (0.09, 0.11, np.nan)
    ] == [1, 0, 0]


NORMAL_JUDGE = Sample(20_000, quantile_table(special.ndtri))


def test_correct_samplers_pass():
    rng = np.random.default_rng(0)
    small_sample_judge = Sample(30, NORMAL_JUDGE.quantiles)
    assert all(is_answer_accepted(NORMAL_JUDGE, rng.standard_normal(20_000, np.float32)) for _ in range(100))
    assert all(is_answer_accepted(small_sample_judge, rng.standard_normal(30)) for _ in range(3000))


@pytest.mark.parametrize(
    "distort",
    [
        lambda x: x + 0.08,
        lambda x: x * 1.1,
        lambda x: x.clip(-2.5, 2.5),
        lambda x: np.where(x > 2.7, x - 2.7, x),
        lambda x: x.round(1),
        np.sort,
        lambda x: np.concatenate([x[:10_000], -x[:10_000]]),
        lambda x: special.ndtri((np.argsort(x) + 0.5) / len(x)),
    ],
    ids=["shifted", "wide", "clipped", "no tail", "rounded", "sorted", "antithetic", "stratified"],
)
def test_wrong_samplers_fail(distort):
    assert not is_answer_accepted(NORMAL_JUDGE, distort(np.random.default_rng(1).standard_normal(20_000)))


def test_equal_samples_from_different_generators_fail():
    with pytest.raises(Wrong, match="same draws"):
        NORMAL_JUDGE.check_together([np.arange(3), np.arange(3)], [])


ANSWERS = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-(2**63), 2**63 - 1) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.lists(st.floats(), max_size=3).map(np.array),
)


@given(ANSWERS)
def test_arbitrary_answers_are_rejected_with_wrong(answer):
    judges = Value(), TieAware(np.eye(7)), Subspace(np.diag([1.0, 0]), np.array([7.0])), NORMAL_JUDGE
    for judge in judges:
        with np.errstate(all="ignore"), suppress(Wrong):
            judge.check(answer, Call((), [np.array([0.1234, 5.678]), 9.1011]))
            pytest.fail(f"{judge} accepts {answer!r}")


def test_any_positive_scale_is_proportional():
    rays = np.array([[1.0, -2], [3, 0]])
    assert is_answer_accepted(Proportional(), 1e200 * rays, rays)
    assert is_answer_accepted(Proportional(1), rays * [[2], [5]], rays)
    for wrong_answer in (-rays, 0 * rays, rays * [[2], [5]], rays + 1e-3, rays * np.nan):
        assert not is_answer_accepted(Proportional(), wrong_answer, rays)


def test_between_includes_its_bounds_and_rejects_values_outside():
    judge = Between(np.array([0.2, 0.5]), np.array([0.4, 0.5]))
    assert is_answer_accepted(judge, [0.2, 0.5])
    assert is_answer_accepted(judge, [0.4, 0.5])
    assert not any(
        is_answer_accepted(judge, wrong_answer)
        for wrong_answer in ([0.41, 0.5], [0.3, 0.49], [0.3, np.nan], 0.3)
    )


def test_a_ranking_may_order_ties_in_any_way():
    judge = Ranking(np.array([[3.0, 1, 1, 2]]))
    assert is_answer_accepted(judge, [[1, 2, 3, 0]])
    assert is_answer_accepted(judge, [[2, 1, 3, 0]])
    assert not any(
        is_answer_accepted(judge, wrong_answer)
        for wrong_answer in ([[1, 3, 2, 0]], [[1, 1, 3, 0]], [[1, 2, 3]])
    )


def test_each_item_has_its_own_judge_and_name():
    judge = Items({"index": TieAware(np.array([1.0, 1, 2])), "distance": Value(), "work": None})
    call = Call((), [0, 1.0, 7])
    judge.check([1, 1.0, "any"], call)
    for wrong_answer, message in [
        ([2, 1.0, 7], "`index`: The choice is not the best"),
        ([0, 2.0, 7], "`distance` is 2, but should be 1"),
        ([0, 1.0], r"the tuple \(index, distance, work\)"),
    ]:
        with pytest.raises(Wrong, match=message):
            judge.check(wrong_answer, call)
    assert judge.resembles([1, 2.0, 0], [0, 2.0, 7], call)
    assert not judge.resembles([1, 3.0, 0], [0, 2.0, 7], call)


def test_square_root_of_epsilon_is_accepted_for_zero():
    assert is_answer_accepted(Value(), 6e-8, 0.0, (np.ones(3),))
    assert not is_answer_accepted(Value(), 1e-5, 0.0, (np.ones(3),))
    assert not is_answer_accepted(Value(), 6e-8, 0.0, (np.full(3, 1e-6),))


def test_items_accepts_an_array_for_a_tuple_of_numbers():
    judge = Items({"index": TieAware(np.array([2.0, 1])), "count": Value()})
    assert is_answer_accepted(judge, np.array([1, 5]), [1, 5])
    assert not is_answer_accepted(judge, np.array([1, 4]), [1, 5])


def test_only_a_whole_result_of_none_suggests_a_missing_return():
    call = Call((), (1.0, 2.0))
    judge = Items({"mean": Value(), "variance": Value()})
    with pytest.raises(Wrong, match="Is a `return` missing"):
        judge.check(None, call)
    with pytest.raises(Wrong, match="`variance` is None") as error:
        judge.check((1.0, None), call)
    assert "`return`" not in str(error.value)
