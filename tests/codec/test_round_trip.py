"""Encoding and decoding of valid, corrupted and forged data."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader import codec

NUMERIC_DTYPES = arrays.integer_dtypes() | arrays.floating_dtypes() | arrays.complex_number_dtypes()
ENCODABLE_VALUES = st.recursive(
    st.none()
    | st.floats()
    | st.text()
    | arrays.arrays(NUMERIC_DTYPES, arrays.array_shapes(min_side=0, max_side=3)),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.text(), inner, max_size=2)
    ),
    max_leaves=5,
)


@given(ENCODABLE_VALUES)
def test_decode_inverts_encode(value):
    np.testing.assert_equal(codec.decode(codec.encode(value)), value)


@given(st.data())
def test_corrupted_answers_decode_to_encodable_values(data):
    content = bytearray(codec.encode_answer([np.eye(2), 1j, {"a": [1.5]}]))
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    answer = codec.decode_answer(bytes(content))
    assert isinstance(codec.encode_answer(answer), bytes)


def test_an_array_of_objects_is_never_decoded():
    forged_content = codec.encode(np.zeros(1)).replace(b"<f8", b"|O8")
    assert isinstance(codec.decode_answer(forged_content), codec.UnserializableValue)
