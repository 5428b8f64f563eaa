"""The adapters of PyTorch objects. Only conversion and restoration import PyTorch."""

import warnings
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
lazy import torch

from grader.adapters.base import TypeAdapter, UnsupportedValueError, ValueJudge
from grader.adapters.sparse_entries import Array, SparseEntries
from grader.adapters.tensor_tolerances import widen_tolerances

# For each supported dtype, the NumPy dtype that holds its values exactly.
_STORAGE_DTYPES = {
    name: name
    for name in """
        bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64 complex64 complex128
    """.split()  # noqa: SIM905
} | {"bfloat16": "float32", "complex32": "complex64"}
_MAX_FORMATTED_ENTRIES = 64


def _get_dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _require_storage_dtype(values: Array, dtype: str) -> None:
    if values.dtype != np.dtype(_STORAGE_DTYPES[dtype]):
        raise ValueError(f"values of dtype {values.dtype} cannot hold a tensor of dtype {dtype}")


def _convert_to_array(tensor: Any) -> Array:
    """Return the values of the dense `tensor`, or raise `UnsupportedValueError`."""
    dtype = _get_dtype_name(tensor.dtype)
    if dtype not in _STORAGE_DTYPES:
        raise UnsupportedValueError(f"a tensor of dtype {dtype}")
    if tensor.is_nested:
        raise UnsupportedValueError("a nested tensor")
    if tensor.is_meta or torch.nn.parameter.is_lazy(tensor):
        raise UnsupportedValueError("a tensor without values")
    # `force` resolves conjugate and negative views, and copies from another device.
    return np.asarray(tensor.detach().to(getattr(torch, _STORAGE_DTYPES[dtype])).numpy(force=True))


def _convert_to_tensor(values: Array, dtype: str) -> Any:
    # The second copy is PyTorch's own storage, which can be resized.
    return torch.from_numpy(values.copy()).to(getattr(torch, dtype), copy=True)


def _is_sparse(tensor: Any) -> bool:
    return str(tensor.layout).startswith("torch.sparse")


class Tensor(TypeAdapter, frozen=True):
    """A dense tensor. An argument is restored as a contiguous leaf, with `gradient` as its `grad`."""

    values: np.ndarray
    dtype: str
    requires_grad: bool = False
    is_parameter: bool = False
    gradient: np.ndarray | None = None

    def __post_init__(self) -> None:
        _require_storage_dtype(self.values, self.dtype)

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a dense tensor."""
        if not isinstance(value, torch.Tensor) or _is_sparse(value):
            return None
        values = _convert_to_array(value)
        has_gradient = value.is_leaf and value.grad is not None and not _is_sparse(value.grad)
        return cls(
            values,
            _get_dtype_name(value.dtype),
            value.requires_grad,
            isinstance(value, torch.nn.Parameter),
            _convert_to_array(value.grad) if has_gradient else None,
        )

    def restore_object(self) -> Any:
        """Return the tensor or `Parameter`, on the CPU."""
        tensor = _convert_to_tensor(self.values, self.dtype).requires_grad_(self.requires_grad)
        if self.is_parameter:
            tensor = torch.nn.Parameter(tensor, self.requires_grad)
        if self.gradient is not None:
            tensor.grad = _convert_to_tensor(self.gradient, self.dtype)
        return tensor

    def omit_incidental_state(self) -> Self:
        """Return the tensor without the state of autograd, which `backward` and `requires_grad_` change."""
        return msgspec.structs.replace(self, requires_grad=False, gradient=None)

    def describe_value(self) -> str:
        """Return the shape."""
        return f"a tensor of shape {self.values.shape}"

    def format_text(self) -> str:
        """Return a small tensor as PyTorch prints it, or else the shape and the corners of a matrix."""
        is_small = self.values.size <= _MAX_FORMATTED_ENTRIES
        title = f"{self.dtype} tensor of shape {self.values.shape}"
        if not self.values.size or (self.values.ndim > 2 and not is_small):
            return title
        content = np.array2string(
            self.values,
            max_line_width=80,
            precision=6,
            separator=", ",
            prefix="tensor(" if is_small else "",
            threshold=_MAX_FORMATTED_ENTRIES,
            edgeitems=3 if self.values.ndim == 1 else 2,
        )
        if not is_small:
            return f"{title}\n{content}"
        dtype_text = "" if self.dtype in ("float32", "int64", "bool") else f", dtype=torch.{self.dtype}"
        return f"tensor({content}{dtype_text}{', requires_grad=True' * self.requires_grad})"

    def get_plain_value(self) -> Array:
        """Return the values, so that a tensor is accepted for an array, a list or a number."""
        return self.values

    def get_type_names(self) -> tuple[str, ...]:
        """Return "Tensor", and "Parameter" if it is one."""
        return ("Parameter", "Tensor") if self.is_parameter else ("Tensor",)

    def get_dtype_name(self) -> str:
        """Return PyTorch's name of the dtype."""
        return self.dtype

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Raise `Wrong` unless `answer` has these values, within the tolerances that suit this dtype."""
        actual = answer.get_plain_value() if isinstance(answer, TypeAdapter) else answer
        if actual is None or isinstance(actual, str | dict | set):
            raise self.make_mismatch_error(answer, name)
        if isinstance(answer, Tensor) and answer.values.shape != self.values.shape:
            raise self.make_mismatch_error(answer, name)
        # The judge computes its tolerances in the dtype of the expected array.
        expected = self.values.astype(np.float32) if self.dtype == "float16" else self.values
        widen_tolerances(judge, self.dtype, expected).compare(actual, expected, name)


class SparseTensor(TypeAdapter, frozen=True):
    """A sparse tensor. `block_shape` is that of the BSR and BSC layouts."""

    entries: SparseEntries
    dtype: str
    layout: Literal["coo", "csr", "csc", "bsr", "bsc"]
    requires_grad: bool = False
    block_shape: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        _require_storage_dtype(self.entries.values, self.dtype)

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a sparse tensor. Its dense dimensions become sparse."""
        if not isinstance(value, torch.Tensor) or not _is_sparse(value):
            return None
        if not value.ndim:
            raise UnsupportedValueError("a sparse tensor without dimensions")
        triplets = value.detach().to_sparse_coo().coalesce()
        values = _convert_to_array(triplets.values())
        positions, *dense_coordinates = nonzero_indices = np.nonzero(values)
        coordinates = np.vstack([_convert_to_array(triplets.indices())[:, positions], *dense_coordinates])
        entries = SparseEntries.from_coordinates(tuple(value.shape), coordinates, values[nonzero_indices])
        layout: Any = str(value.layout).removeprefix("torch.sparse_")
        block_axis = value.ndim - value.dense_dim() - 1
        block_shape: Any = tuple(value.values().shape[block_axis:][:2]) if layout in ("bsr", "bsc") else None
        return cls(entries, _get_dtype_name(value.dtype), layout, value.requires_grad, block_shape)

    def restore_object(self) -> Any:
        """Return the coalesced tensor, in its original layout."""
        indices = _convert_to_tensor(self.entries.coordinates, "int64")
        values = _convert_to_tensor(self.entries.values, self.dtype)
        with warnings.catch_warnings(action="ignore"):  # that the compressed layouts are in beta
            tensor = torch.sparse_coo_tensor(indices, values, self.entries.shape, check_invariants=True)
            layout = getattr(torch, f"sparse_{self.layout}")
            tensor = tensor.coalesce().to_sparse(layout=layout, blocksize=self.block_shape)
        return tensor.requires_grad_(self.requires_grad)

    def describe_value(self) -> str:
        """Return the shape."""
        return f"a sparse tensor of shape {self.entries.shape}"

    def format_text(self) -> str:
        """Return the layout, the shape and the first nonzero entries."""
        entries = self.entries
        title = f"sparse_{self.layout} tensor of shape {entries.shape}, {len(entries.values)} nonzero"
        return "\n".join([title, *entries.format_lines()])

    def get_type_names(self) -> tuple[str, ...]:
        """Return names such as "Tensor", "csr" and "sparse"."""
        return "Tensor", self.layout, "sparse"

    def get_dtype_name(self) -> str:
        """Return PyTorch's name of the dtype."""
        return self.dtype

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Raise `Wrong` unless `answer` has the same entries, in any sparse layout or dense."""
        judge = widen_tolerances(judge, self.dtype, self.entries.values)
        self.entries.compare_answer(answer, judge, name, self.describe_value())


class TensorSize(TypeAdapter, frozen=True):
    """A `torch.Size` argument. A returned one is encoded as a list instead, like any tuple."""

    lengths: Annotated[list[Annotated[int, msgspec.Meta(ge=-1, le=2**63 - 1)]], msgspec.Meta(max_length=64)]

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a `torch.Size`."""
        return cls(list(value)) if isinstance(value, torch.Size) else None

    def restore_object(self) -> Any:
        """Return the `torch.Size`."""
        return torch.Size(self.lengths)

    def describe_value(self) -> str:
        """Return the value as PyTorch prints it."""
        return f"torch.Size({self.lengths})"

    format_text = describe_value

    def get_plain_value(self) -> list[int]:
        """Return the lengths."""
        return self.lengths


class TensorDtype(TypeAdapter, frozen=True):
    """A `torch.dtype`."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in _STORAGE_DTYPES:
            raise UnsupportedValueError(f"the dtype {self.name[:40]}")

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is a `torch.dtype`."""
        return cls(_get_dtype_name(value)) if isinstance(value, torch.dtype) else None

    def restore_object(self) -> Any:
        """Return the `torch.dtype`."""
        return getattr(torch, self.name)

    def describe_value(self) -> str:
        """Return the value as PyTorch prints it."""
        return f"torch.{self.name}"

    format_text = describe_value

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Raise `Wrong` unless `answer`, referred to as `name`, is the same dtype. `judge` is not used."""
        if not (isinstance(answer, TensorDtype) and answer.name == self.name):
            raise self.make_mismatch_error(answer, name)
