"""Tests of this assignment's judges with nearly correct, unusual but correct, and invalid answers."""

from contextlib import suppress

import numpy as np
import pytest

from assignments.pca_cca import judges
from assignments.pca_cca.input_generators import sample_digit_views, sample_face_rows
from assignments.pca_cca.mvcca import make_judge
from assignments.pca_cca.two_view_cca import sample_views_with_distinct_correlations
from grader import codec
from grader.judges import Call, Wrong
from solutions import cca, faces


def get_error_message(judge, call, answer):
    """Return the message with which `judge` rejects `answer`, or "" if it accepts it."""
    try:
        with np.errstate(all="ignore"):
            judge.check(codec.decode_answer(codec.encode_answer(answer)), call)
    except Wrong as error:
        return str(error)
    return ""


@pytest.fixture
def variance_case(rng):
    X = sample_face_rows(rng, 6, 9)
    return judges.Variances(), Call((X, 3), faces.eigenfaces(X, 3)[2])


@pytest.fixture
def threshold_case():
    return judges.FewestErrors(1), Call((np.array([1.0, 2, 6]), np.array([4.0, 5, 9])), 2.0)


@pytest.fixture
def objective_case(rng):
    views = sample_digit_views(rng, 30, (2, 3, 2))
    A, B = cca.mvcca_matrices(views)
    return judges.ProportionalAfterShift(shift=B), Call((views,), A)


@pytest.fixture
def direction_case(rng):
    views = sample_digit_views(rng, 30, (2, 3, 2))
    return make_judge(views, 2, check_scale=True), Call((views, 2), cca.mvcca(views, 2))


@pytest.fixture
def pair_case(rng):
    views = sample_views_with_distinct_correlations(rng, 30, (3, 4), has_shared_column=False)
    return judges.CanonicalPairs(), Call(tuple(views), cca.two_view_cca(*views))


def test_variances_must_use_same_divisor(variance_case):
    expected = variance_case[1].expected
    assert not get_error_message(*variance_case, expected * 5 / 6)
    assert get_error_message(*variance_case, expected * [1, 5 / 6, 5 / 6])
    assert get_error_message(*variance_case, expected * [5 / 6, 1, 1])


def test_optimal_thresholds_form_half_open_interval(threshold_case):
    assert not any(get_error_message(*threshold_case, t) for t in (2, 3, np.nextafter(4, 0)))
    assert all(get_error_message(*threshold_case, t) for t in (np.nextafter(2, 0), 4, 6, -1e300, 1e300))


def test_objective_is_accepted_only_up_to_positive_scale_and_shift(objective_case):
    A, B = objective_case[1].expected, objective_case[0].shift
    assert not any(
        get_error_message(*objective_case, matrix) for matrix in (2 * A, A + B, 1e-3 * A - 7 * B, 1e-30 * A)
    )
    wrong_matrices = (B - A, B, 0.1 * B, 0 * A, 2 * np.triu(A), A + np.eye(7), A + np.diag(np.diag(B)))
    assert all(get_error_message(*objective_case, matrix) for matrix in wrong_matrices)


def test_only_whole_stacked_columns_may_be_flipped(direction_case):
    first_matrix, *other_matrices = direction_case[1].expected
    assert not get_error_message(*direction_case, [W * [1, -1] for W in (first_matrix, *other_matrices)])
    assert get_error_message(*direction_case, [-first_matrix, *other_matrices])
    assert "not orthogonal" in get_error_message(
        *direction_case, [W[:, [0, 0]] for W in (first_matrix, *other_matrices)]
    )
    assert "K = 3" in get_error_message(*direction_case, [W * 1.001 for W in (first_matrix, *other_matrices)])


def test_error_message_identifies_sorting_by_magnitude(rng):
    views = sample_digit_views(rng, 30, (3, 4))
    W1, W2 = expected = cca.mvcca(views, 2)
    magnitude_sorted_matrices = [W1[:, [0, 0]], W2[:, [0, 0]] * [1, -1]]
    assert "absolute value" in get_error_message(
        make_judge(views, 2), Call((views, 2), expected), magnitude_sorted_matrices
    )


def test_one_flipped_pair_does_not_match_all_flipped_mistake(pair_case):
    judge, call = pair_case
    correlations, W1, W2 = call.expected
    assert judge.resembles([correlations, -3 * W1, W2], [correlations, W1, -W2], call)
    assert not judge.resembles([correlations, W1, W2 * [1, -1, 1]], [correlations, W1, -W2], call)


def test_pairs_may_have_any_norm_but_require_matching_signs(pair_case):
    correlations, W1, W2 = pair_case[1].expected
    assert not get_error_message(*pair_case, (correlations, W1 * [1e200, -1, 1e-200], W2 * [1, -5, 1]))
    assert "Flip one" in get_error_message(*pair_case, (correlations, W1, W2 * [1, -1, 1]))
    assert get_error_message(*pair_case, (correlations, W1[:, [0, 0, 0]], W2[:, [0, 0, 0]]))


def test_noncanonical_pairs_with_correct_correlations_are_rejected(pair_case):
    correlations, W1, W2 = pair_case[1].expected
    # A linear combination of the first and last pairs can have any correlation between theirs.
    fraction = (correlations[1] - correlations[2]) / (correlations[0] - correlations[2])
    mixing_matrix = np.eye(3)
    mixing_matrix[:, 1] = np.sqrt([fraction, 0, 1 - fraction])
    assert "projections of X1" in get_error_message(
        *pair_case, (correlations, W1 @ mixing_matrix, W2 @ mixing_matrix)
    )


def make_filled_answer(answer, value):
    if isinstance(answer, list | tuple):
        return [make_filled_answer(item, value) for item in answer]
    return np.full(np.shape(answer), value)


@pytest.mark.parametrize(
    "fixture_name", ["variance_case", "threshold_case", "objective_case", "direction_case", "pair_case"]
)
def test_invalid_answers_are_rejected_with_message(request, rng, fixture_name):
    judge, call = request.getfixturevalue(fixture_name)
    invalid_answers = [None, "abc", [], {}, [[1], [2, 3]], [None] * 3, ["a"] * 3, object(), np.zeros((3, 0))]
    invalid_answers += [
        make_filled_answer(call.expected, value)
        for value in (0, 1, 1e308, -1e308, 1e-320, np.nan, np.inf, 1j)
    ]
    assert not get_error_message(judge, call, call.expected)
    for answer in invalid_answers:
        assert get_error_message(judge, call, answer)
        with suppress(Wrong), np.errstate(all="ignore"):
            assert not judge.resembles(codec.decode_answer(codec.encode_answer(answer)), call.expected, call)
