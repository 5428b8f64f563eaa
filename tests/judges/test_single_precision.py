"""`Value` allows for the rounding errors of NumPy's float32."""

import numpy as np
import pytest

from grader.judges import Call, Value, Wrong
from tests.support.common import is_accepted, round_trip_answer

A, B = np.random.default_rng(0).normal(size=(2, 30, 30)).astype(np.float32)


def test_another_order_of_summation_is_accepted_and_a_small_mistake_is_not():
    call = Call((A, B), sum(np.outer(A[:, index], B[index]) for index in range(30)))
    assert is_accepted(Value(), A @ B, call)
    assert not is_accepted(Value(), A @ B * 1.001, call)
    assert not is_accepted(Value(rtol=1e-7), A @ B, call)


def test_a_scalar_of_float32_arguments_has_the_same_tolerance():
    expected = round_trip_answer(np.sum(A * B))
    assert is_accepted(Value(), expected * (1 + 1e-5), Call((A, B), expected))
    assert not is_accepted(Value(), expected * (1 + 1e-5), Call((A.astype(float),), expected))


def test_a_wrong_boolean_is_not_shown_as_a_number():
    with pytest.raises(Wrong, match="False should be True"):
        Value().check(np.array([True, False]), Call((), np.array([True, True])))
