"""A compact form of sparse entries that repeat, as those of a stencil do. It expands by a bounded factor."""

from typing import Annotated, Self

import msgspec
import numpy as np

from grader.adapters.sparse_entries import Array, SparseEntries

_MAX_ENTRY_COUNT = 2**24 // 3  # as many as fit in an answer, at 3 bytes each


class PackedArray(msgspec.Struct, frozen=True, eq=False):
    """The 1-D array `values[codes]`, or `values` itself if `codes` is None."""

    values: np.ndarray
    codes: np.ndarray | None = None

    @classmethod
    def from_array(cls, array: Array) -> Self:
        """Return `array` with codes of one or two bytes, if it has few enough distinct values."""
        values = np.unique(array, sorted=True)
        if len(values) > 2**16 or np.isnan(values).any():
            return cls(array)
        return cls(values, np.searchsorted(values, array).astype(np.min_scalar_type(len(values) - 1)))

    def unpack_array(self) -> Array:
        """Return the array, or raise if the fields are forged."""
        codes = self.codes
        if self.values.ndim != 1 or (
            codes is not None and (codes.ndim != 1 or codes.size > _MAX_ENTRY_COUNT)
        ):
            raise ValueError(f"values and codes must be 1-D, with at most {_MAX_ENTRY_COUNT} codes")
        return self.values if codes is None else self.values[codes]


class PackedEntries(msgspec.Struct, frozen=True, eq=False):
    """The `values` of a matrix's entries and, for each axis, the `steps` between their coordinates."""

    steps: Annotated[list[PackedArray], msgspec.Meta(min_length=2, max_length=2)]
    values: PackedArray

    @classmethod
    def from_entries(cls, entries: SparseEntries) -> Self | None:
        """Return the packed `entries`, or None unless they are those of a matrix, and few enough."""
        if entries.coordinates.dtype != np.int32 or len(entries.shape) != 2:
            return None
        if len(entries.values) > _MAX_ENTRY_COUNT:
            return None
        steps = [PackedArray.from_array(np.diff(row, prepend=np.int32(0))) for row in entries.coordinates]
        return cls(steps, PackedArray.from_array(entries.values))

    def unpack_entries(self, shape: tuple[int, ...]) -> SparseEntries:
        """Return the validated entries of a matrix of `shape`."""
        if any(steps.values.dtype != np.int32 for steps in self.steps):
            raise ValueError("steps must be int32")
        coordinates = np.stack([np.cumsum(steps.unpack_array(), dtype=np.int32) for steps in self.steps])
        values = self.values.unpack_array()
        coordinates.flags.writeable = values.flags.writeable = False
        return SparseEntries(shape, coordinates, values)
