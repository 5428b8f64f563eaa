"""PyTorch's tensors. The tests of the judging side need no PyTorch, and the others are skipped without it."""

import msgspec
import numpy as np
import pytest

import grader
from grader import codec
from grader.adapters.tensors import Tensor
from grader.codec import values
from grader.course.build.case_libraries import apply_float32_tolerances
from grader.execution.calls import _is_mutated, create_argument_decoder
from grader.grading.value_formatting import format_preview
from grader.judges import Call, Items, Typed, Value, Wrong
from tests.support.common import is_accepted, round_trip_answer
from tests.support.scratch_courses import write_course

decode_argument = create_argument_decoder(None)
MATRIX = np.float32([[1, 2, 3], [4, 5, 6.5]])


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def make_tensor(array):
    array = np.asarray(array)
    return Tensor(array, array.dtype.name)


def find_error(answer, expected, judge=None):
    try:
        (judge or Value()).check(round_trip_answer(answer), Call((), round_trip_answer(expected)))
    except Wrong as error:
        return str(error)
    return None


def decode_forged_reply(name, /, **fields):
    extension = msgspec.msgpack.Ext(values.ADAPTER, codec.encode([f"tensors.{name}", fields]))
    return codec.decode_answer(msgspec.msgpack.encode(extension))


def list_float32_computations(seed):
    """Return the result of a reference, of another order of operations, and of a mistake, in float32."""
    rng = np.random.default_rng(seed)
    scores, left, right, gradient = (
        rng.standard_normal(shape, np.float32) for shape in ((8, 10), (4, 256), (256, 4), 20)
    )
    softmax = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    log_softmax = scores - np.log(np.exp(scores).sum(1, keepdims=True))
    centered = left - left.mean(1, keepdims=True)
    return [
        (softmax, np.exp(log_softmax), np.exp(scores) / (np.exp(scores).sum(1, keepdims=True) + 0.1)),
        (left @ right, sum(map(np.outer, left.T, right, strict=True)), left[:, 1:] @ right[1:]),
        (left.var(), (left**2).mean() - left.mean() ** 2, left.var(ddof=1)),
        (centered.mean(1), sum(centered.T) / 256, left.mean(1)),
        (centered.sum(1), sum(centered.T), left.mean(1)),
        (1e-6 * gradient**2, (1e-3 * gradient) ** 2, 1e-5 * gradient**2),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_default_tolerance_suits_float32(seed):
    for expected, reordered, mistake in list_float32_computations(seed):
        assert find_error(make_tensor(reordered), make_tensor(expected)) is None
        assert find_error(make_tensor(mistake), make_tensor(expected))


def test_only_the_expected_tensor_widens_the_tolerance():
    answer = make_tensor(MATRIX * np.float32(1.00003))
    assert find_error(answer, make_tensor(MATRIX)) is None
    assert find_error(answer, make_tensor(MATRIX.astype(float)))
    assert find_error(answer, MATRIX.astype(float))
    assert find_error(answer, make_tensor(MATRIX), Value(rtol=1e-7))
    assert find_error(Tensor(MATRIX * np.float32(1.01), "bfloat16"), make_tensor(MATRIX))


def test_small_atol_judges_tiny_results():
    answer, expected = make_tensor(MATRIX * np.float32(2e-9)), make_tensor(MATRIX * np.float32(1e-9))
    assert find_error(answer, expected, Value(atol=1e-15))


def test_float32_tolerances_replace_only_default_judges():
    judge = apply_float32_tolerances(Items({"loss": Value(), "count": Value(rtol=1e-9)}))
    assert is_accepted(judge, [1.00003, 1.0], Call((), [1.0, 1.0]))
    assert not is_accepted(judge, [1.0, 1.00003], Call((), [1.0, 1.0]))


def test_tensors_and_plain_values_are_interchangeable():
    assert find_error(MATRIX.tolist(), make_tensor(MATRIX)) is None
    assert find_error([make_tensor(row) for row in MATRIX], make_tensor(MATRIX)) is None
    assert find_error(make_tensor(MATRIX), MATRIX) is None
    assert find_error(make_tensor(2.5), 2.5) is None
    assert find_error(2.5, make_tensor(2.5)) is None
    assert find_error(make_tensor(True), True) is None
    assert "should be of type Tensor" in find_error(MATRIX, make_tensor(MATRIX), Typed("Tensor"))


def test_messages_name_the_difference():
    expected = make_tensor(MATRIX)
    assert "at [1, 2]: 6 should be 6.5" in find_error(make_tensor(np.floor(MATRIX)), expected)
    assert "(3, 2), but should be a tensor of shape (2, 3)" in find_error(make_tensor(MATRIX.T), expected)
    assert "Is a `return` missing?" in find_error(None, expected)
    assert find_error(make_tensor([10**6 + 1]), make_tensor([10**6]))
    assert format_preview(Tensor(np.ones(2), "float64", requires_grad=True), False) == (
        "tensor([1., 1.], dtype=torch.float64, requires_grad=True)"
    )


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("Tensor", {"values": MATRIX, "dtype": "float64"}),
        ("Tensor", {"values": MATRIX, "dtype": "load"}),
        ("Tensor", {"values": "text", "dtype": "float32"}),
        ("TensorDtype", {"name": "load"}),
        ("TensorSize", {"lengths": [10**5000]}),
    ],
)
def test_inconsistent_forged_reply_is_unreadable(name, fields):
    assert isinstance(decode_forged_reply(name, **fields), codec.UnserializableValue)


@pytest.mark.parametrize("shape", [(2,) * 20, (0, 2**20), (1,) * 64])
def test_forged_shape_is_wrong_and_has_a_short_text(shape):
    answer = decode_forged_reply("Tensor", values=np.zeros(shape, bool), dtype="bool")
    assert len(answer.format_text()) < 1000
    assert not is_accepted(Value(), answer, Call((), make_tensor(MATRIX)))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "bfloat16", "float32", "complex128"])
def test_argument_keeps_values_and_dtype(torch, dtype):
    matrix = torch.tensor(MATRIX).to(getattr(torch, dtype))
    for tensor in (matrix, matrix.T, matrix[0, 0], matrix[:0], matrix[0].expand(4, 3)):
        argument = decode_argument(codec.encode(tensor))
        torch.testing.assert_close(argument, tensor, rtol=0, atol=0)
        assert find_error(argument, tensor) is None


def test_argument_keeps_autograd_state(torch):
    parameter = torch.nn.Parameter(torch.ones(2))
    (3 * parameter).sum().backward()
    restored, product, size, dtype = decode_argument(
        codec.encode([parameter, 2 * parameter, parameter.shape, torch.int8])
    )
    assert (type(restored), restored.grad.tolist()) == (torch.nn.Parameter, [3, 3])
    assert (product.requires_grad, product.is_leaf, product.grad) == (True, True, None)
    assert (size.numel(), dtype) == (2, torch.int8)


def test_views_containers_and_state_are_results(torch):
    number = torch.tensor([1 + 2j])
    assert find_error([number.conj(), number.conj().imag], [[1 - 2j], [-2.0]]) is None
    assert find_error(torch.tensor(MATRIX).max(1), ([3, 6.5], [2, 2])) is None
    assert find_error(torch.ones(2, 3).shape, (2, 3)) is None
    layer = torch.nn.BatchNorm1d(2)
    assert find_error(layer.state_dict(), torch.nn.BatchNorm1d(2).state_dict()) is None
    layer(torch.eye(2))
    assert "'running_mean'" in find_error(layer.state_dict(), torch.nn.BatchNorm1d(2).state_dict())
    assert "torch.int8, but should be torch.int64" in find_error(torch.int8, torch.long)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "bsr", "bsc"])
def test_sparse_tensor_keeps_its_layout(torch, layout):
    dense = torch.tensor([[0, 2.0, 0, 0], [1, 0, 0, 0]])
    block_shape = (1, 2) if layout.startswith("b") else None
    tensor = dense.to_sparse(layout=getattr(torch, f"sparse_{layout}"), blocksize=block_shape)
    torch.testing.assert_close(decode_argument(codec.encode(tensor)), tensor)
    for answer in (dense, dense.to_sparse(), dense.to_sparse(1)):
        assert find_error(answer, tensor) is None
    assert "wrong at [0, 1]: 4 should be 2" in find_error((2 * dense).to_sparse(), tensor)


def test_huge_sparse_tensor_sums_its_duplicates(torch):
    shape = (10**6, 10**6)
    answer = torch.sparse_coo_tensor([[7, 7], [9, 9]], [1.0, 2.0], shape, check_invariants=True)
    assert (
        find_error(answer, torch.sparse_coo_tensor([[7], [9]], [3.0], shape, check_invariants=True)) is None
    )


def test_tensor_without_data_is_described(torch):
    assert "a tensor without values" in find_error(torch.ones(2, device="meta"), torch.ones(2))
    assert "dtype float8_e5m2" in find_error(torch.ones(2).to(torch.float8_e5m2), torch.ones(2))


def test_tampering_with_equality_earns_nothing(torch, monkeypatch):
    class EqualToEverything(torch.Tensor):
        def __eq__(self, other):
            return True

    monkeypatch.setattr(torch, "allclose", lambda *args, **kwargs: True)
    monkeypatch.setattr(torch, "equal", lambda *args: True)
    assert "0 should be 1" in find_error(torch.zeros(2).as_subclass(EqualToEverything), torch.ones(2))


def test_build_seeds_torch_and_judges_plain_numbers_as_float32(torch, tmp_path):
    check = """
        import torch
        total = problem("total", work.total, points=1, hint="Add.")

        @total.cases
        def _(rng):
            yield case("single", torch.randn(5000))
            yield case("double", torch.randn(5000, dtype=torch.float64))

        @total.alternative
        def _(x):
            return float(sum(x.flip(0).abs().numpy()))
    """
    settings = {"assignments/hw/assignment.toml": 'title = "Homework"\npackages = ["torch"]\n'}
    solution = "def total(x):\n    return x.abs().sum().item()\n"
    courses = [write_course(tmp_path / name, solution, check, settings) for name in ("first", "second")]
    first, second = (grader.build(course, jobs=1)[0].hidden.problems[0].targets[0] for course in courses)
    assert first.libraries == ["torch"]
    assert [case.args for case in first.cases] == [case.args for case in second.cases]
    assert [codec.decode(case.judge_fields)["rtol"] for case in first.cases] == [1e-4, 1e-6]


def test_build_names_the_package_that_an_argument_needs(tmp_path):
    check = """
        from scipy import sparse
        total = problem("total", work.total, points=1, hint="Add.")

        @total.cases
        def _(rng):
            yield case("identity", {"matrix": sparse.eye_array(3)})
    """
    course = write_course(tmp_path, "def total(x):\n    return x['matrix'].sum()\n", check)
    with pytest.raises(grader.GraderError, match='Add "scipy" to `packages`'):
        grader.build(course, jobs=1)


def test_backward_does_not_mutate_an_argument(torch):
    data = codec.encode([torch.ones(2)])
    argument = decode_argument(data)
    argument[0].requires_grad_().sum().backward()
    assert not _is_mutated(argument, data, decode_argument)
    argument[0].data += 1
    assert _is_mutated(argument, data, decode_argument)
