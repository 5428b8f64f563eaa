"""SciPy's sparse matrices: faithful arguments, comparison without the dense array, and forged replies."""

import tracemalloc

import msgspec
import numpy as np
import pytest
from scipy import sparse

from grader import codec
from grader.codec import values
from grader.execution.calls import create_argument_decoder
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.grading.value_formatting import format_named_value
from grader.judges import Call, Typed, Value, Wrong
from tests.support.common import is_accepted, round_trip_answer

decode_argument = create_argument_decoder(None)
DENSE = np.array([[2.0, 0, 0, -1], [0, 0, 0.5, 0]])
EXPECTED = sparse.csr_array(DENSE)
CLASSES = [
    getattr(sparse, f"{format_name}_{interface}")
    for format_name in ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")
    for interface in ("array", "matrix")
]


def find_error(answer, expected=EXPECTED, judge=None):
    try:
        with np.errstate(all="ignore"):
            (judge or Value()).check(round_trip_answer(answer), Call((), round_trip_answer(expected)))
    except Wrong as error:
        return str(error)
    return None


def decode_forged_reply(shape=(2, 4), coordinates=((0, 0, 1), (0, 3, 2)), entries=(2.0, -1, 0.5), **fields):
    entries = {"shape": list(shape), "coordinates": np.array(coordinates), "values": np.array(entries)}
    content = ["sparse.SparseMatrix", {"entries": entries, "format": "csr", "interface": "array"} | fields]
    return codec.decode_answer(
        msgspec.msgpack.encode(msgspec.msgpack.Ext(values.ADAPTER, codec.encode(content)))
    )


@pytest.mark.parametrize("matrix_class", CLASSES)
@pytest.mark.parametrize("dtype", [bool, np.int16, np.float32, complex])
def test_argument_keeps_class_and_dtype(matrix_class, dtype):
    argument = decode_argument(codec.encode(matrix_class(DENSE.astype(dtype))))
    assert (type(argument), argument.dtype) == (matrix_class, dtype)
    np.testing.assert_array_equal(argument.toarray(), DENSE.astype(dtype))


def test_argument_is_writable_and_keeps_blocks_and_dimensions():
    arguments = [EXPECTED.tocoo(), EXPECTED.tobsr((2, 2)), sparse.coo_array(DENSE.reshape(2, 2, 2))]
    triplets, blocks, cube = decode_argument(codec.encode(arguments))
    triplets.data *= 2
    assert (triplets.sum(), blocks.blocksize, cube.shape) == (3, (2, 2), (2, 2, 2))


@pytest.mark.parametrize(
    "answer",
    [
        *(matrix_class(DENSE) for matrix_class in CLASSES),
        sparse.coo_array(([0.5, 1, -1, 1, 0, 3, -3], ([1, 0, 0, 0, 1, 1, 1], [2, 0, 3, 0, 0, 1, 1]))),
        sparse.csr_array(([-1, 2, 0.5], [3, 0, 2], [0, 2, 3])),
        sparse.csr_array(DENSE + 1e-13),
        DENSE,
        DENSE + 1e-13,
    ],
)
def test_equal_entries_are_accepted_in_any_representation(answer):
    assert find_error(answer) is None


@pytest.mark.parametrize("convert", [sparse.csc_array, np.asarray])
@pytest.mark.parametrize(
    ("index", "entry", "message"),
    [
        ((0, 3), 1, "[0, 3]: 1 should be -1."),
        ((1, 2), 0, "[1, 2]: 0 should be 0.5."),
        ((1, 0), 1e-3, "[1, 0]: 0.001 should be 0."),
        ((1, 1), np.nan, "[1, 1]: nan should be 0."),
    ],
)
def test_difference_names_the_entry(convert, index, entry, message):
    answer = DENSE.copy()
    answer[index] = entry
    assert find_error(convert(answer)) == f"The result is wrong at {message}"


def test_other_shapes_and_types_are_rejected():
    assert "shape (4, 2), but should be a sparse matrix of shape (2, 4)" in find_error(EXPECTED.T)
    assert "Is a `return` missing?" in find_error(None)
    assert "is a sparse matrix of shape (2, 4), but should be an array" in find_error(EXPECTED, DENSE)
    assert find_error(sparse.csr_array((2, 4)))
    assert find_error(EXPECTED, sparse.csr_array((2, 4)))
    assert find_error(sparse.csr_array([[10**9 + 1]]), sparse.csr_array([[10**9]]))


@pytest.mark.parametrize("shape", [(2, 4), (0, 3)])
def test_matrices_without_entries_are_equal(shape):
    assert find_error(sparse.coo_array(shape), sparse.csr_array(shape)) is None
    assert find_error(np.zeros(shape), sparse.csr_array(shape)) is None


def test_problem_can_require_sparsity_or_a_format():
    assert find_error(EXPECTED.tocoo(), judge=Typed("sparse")) is None
    assert "should be of type sparse" in find_error(DENSE, judge=Typed("sparse"))
    assert "coo_array, but should be of type csr" in find_error(EXPECTED.tocoo(), judge=Typed("csr"))


def test_huge_matrix_is_never_dense():
    size = 10**6
    indices = np.arange(0, size, 100)
    expected = sparse.csr_array((indices + 1.0, (indices, indices)), shape=(size, size))
    tracemalloc.start()
    try:
        assert find_error(decode_argument(codec.encode(expected)).tocsc(), expected) is None
        assert "wrong at [999900, 999900]" in find_error(2 * expected, expected)
        answer, call = round_trip_answer(2 * expected), Call((), round_trip_answer(expected))
        assert "(1000000, 1000000), 10000 nonzero" in format_named_value("Yours", answer).text
        assert not find_error_pattern([RejectedAnswer(answer, call, Value())])
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()


def test_forged_huge_shape_is_only_a_wrong_shape():
    assert is_accepted(Value(), decode_forged_reply(), Call((), round_trip_answer(EXPECTED)))
    answer = decode_forged_reply(shape=(2**62, 2**62))
    assert str(2**62) in format_named_value("Yours", answer).text
    for expected in (EXPECTED, DENSE, 1.0, [1, 2]):
        assert not is_accepted(Value(), answer, Call((), round_trip_answer(expected)))


@pytest.mark.parametrize(
    "fields",
    [
        {"shape": (2, 3)},
        {"shape": (2, 4, 1)},
        {"shape": (2, 2**64 - 1)},
        {"coordinates": ((0, 0, 1), (0, -1, 2))},
        {"coordinates": ((0, 0, 1), (0, 0, 2))},
        {"coordinates": ((0, 0, 1), (3, 0, 2))},
        {"coordinates": ((0.0, 0, 1), (0, 3, 2))},
        {"entries": (1.0, 2.0)},
        {"entries": ((1.0,), (2.0,), (3.0,))},
        {"format": "__class__"},
    ],
)
def test_inconsistent_forged_reply_is_unreadable(fields):
    assert isinstance(decode_forged_reply(**fields), codec.UnserializableValue)


def test_matrix_that_equals_everything_is_judged_by_its_entries():
    class EqualToEverything(sparse.csr_array):
        def __eq__(self, other):
            return True

        def __sub__(self, other):
            return sparse.csr_array(self.shape)

    assert "wrong at [0, 0]" in find_error(EqualToEverything((2, 4)))


def test_stencil_with_a_million_rows_fits_in_an_answer():
    stencil = sparse.diags_array([1.0, -2.0, 1.0], offsets=[-1, 0, 1], shape=(10**6, 10**6))
    assert find_error(stencil.tocsr(), stencil) is None
    wrong_stencil = stencil.tocsr()
    wrong_stencil[-1, -1] = -1
    assert "wrong at [999999, 999999]: -1 should be -2" in find_error(wrong_stencil, stencil)


def test_packed_argument_is_restored():
    matrix = sparse.random_array((1000, 1000), density=0.2, rng=0, format="csc")
    assert (decode_argument(codec.encode(matrix)) != matrix).nnz == 0


@pytest.mark.parametrize(
    "codes", [np.array([7], np.uint8), np.zeros(6 * 10**6, np.uint8), np.zeros((1, 1), int)]
)
def test_forged_packed_entries_are_unreadable(codes):
    array = {"values": np.ones(1, np.int32), "codes": codes}
    answer = decode_forged_reply(packed_entries={"steps": [array, array], "values": array})
    assert isinstance(answer, codec.UnserializableValue)
