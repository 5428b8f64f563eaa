"""The adapter of SciPy's sparse arrays and matrices."""

from typing import Any, Literal, Self

import msgspec
import numpy as np
lazy from scipy import sparse

from grader.adapters.base import TypeAdapter, ValueJudge
from grader.adapters.sparse_entries import SparseEntries
from grader.adapters.sparse_packing import PackedEntries

_MAX_UNPACKED_ENTRY_COUNT = 100_000


class SparseMatrix(TypeAdapter, frozen=True, dict=True):
    """A sparse array or matrix in any format. `block_shape` is that of the BSR format.

    If it has `packed_entries`, `unpacked_entries` only gives the shape.
    """

    unpacked_entries: SparseEntries = msgspec.field(name="entries")
    format: Literal["bsr", "coo", "csc", "csr", "dia", "dok", "lil"]
    interface: Literal["array", "matrix"]
    block_shape: tuple[int, int] | None = None
    packed_entries: PackedEntries | None = None

    def __post_init__(self) -> None:
        entries, packed_entries = self.unpacked_entries, self.packed_entries
        vars(self)["entries"] = packed_entries.unpack_entries(entries.shape) if packed_entries else entries

    @property
    def entries(self) -> SparseEntries:
        """The nonzero entries."""
        entries: SparseEntries = vars(self)["entries"]
        return entries

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of `value`, if it is sparse."""
        if not sparse.issparse(value):
            return None
        # SciPy orders the entries faster than `from_coordinates`, but CSR needs memory for each row.
        is_compressible = value.ndim == 2 and value.shape[0] <= value.nnz and value.format != "csr"
        triplets = (value.tocsr() if is_compressible else value).tocoo()
        entries = SparseEntries.from_coordinates(triplets.shape, np.array(triplets.coords), triplets.data)
        interface: Any = "array" if isinstance(value, sparse.sparray) else "matrix"
        is_large = len(entries.values) > _MAX_UNPACKED_ENTRY_COUNT
        if packed_entries := PackedEntries.from_entries(entries) if is_large else None:
            entries = SparseEntries(entries.shape, entries.coordinates[:, :0], entries.values[:0])
        block_shape = value.blocksize if value.format == "bsr" else None
        return cls(entries, value.format, interface, block_shape, packed_entries)

    def restore_object(self) -> Any:
        """Return an object of the original class."""
        entries = self.entries
        triplets = getattr(sparse, f"coo_{self.interface}")(
            (entries.values, tuple(entries.coordinates)), shape=entries.shape, copy=True
        )
        return triplets.tobsr(self.block_shape) if self.block_shape else triplets.asformat(self.format)

    def describe_value(self) -> str:
        """Return the shape."""
        return f"a sparse matrix of shape {self.entries.shape}"

    def format_text(self) -> str:
        """Return the class, the shape and the first nonzero entries."""
        entries = self.entries
        title = f"{self.format}_{self.interface} of shape {entries.shape}, {len(entries.values)} nonzero"
        return "\n".join([title, *entries.format_lines()])

    def get_type_names(self) -> tuple[str, ...]:
        """Return names such as "csr_array", "csr", "sparray" and "sparse"."""
        return f"{self.format}_{self.interface}", self.format, f"sp{self.interface}", "sparse"

    def get_dtype_name(self) -> str:
        """Return the dtype of the entries."""
        return self.entries.values.dtype.name

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Raise `Wrong` unless `answer` has the same entries, in any sparse format or as a dense array."""
        self.entries.compare_answer(answer, judge, name, self.describe_value())
