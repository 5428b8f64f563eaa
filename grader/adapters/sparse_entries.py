"""The nonzero entries of a sparse array of any library. No operation here allocates the dense array."""

from typing import Annotated, Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from grader.adapters.base import TypeAdapter, ValueJudge
from grader.adapters.mismatches import make_mismatch_error
from grader.errors import Wrong

type Array = NDArray[Any]

_MAX_FORMATTED_ENTRIES = 12


class SparseEntries(msgspec.Struct, frozen=True, eq=False):
    """`values[k]` is the entry at the index `coordinates[:, k]`. The indices are distinct and ascending."""

    shape: Annotated[
        tuple[Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)], ...],
        msgspec.Meta(min_length=1, max_length=64),
    ]
    coordinates: np.ndarray
    values: np.ndarray

    def __post_init__(self) -> None:
        if self.values.ndim != 1 or self.coordinates.shape != (len(self.shape), len(self.values)):
            raise ValueError("coordinates must have one row for each axis, and one column for each value")
        if self.coordinates.dtype not in (np.int32, np.int64):
            raise ValueError("coordinates must be int32 or int64")
        if np.any(self.coordinates < 0) or np.any(self.coordinates >= np.array(self.shape)[:, None]):
            raise ValueError("coordinates must be within shape")
        if not _is_strictly_ascending(self.coordinates):
            raise ValueError("coordinates must be distinct and ascending")

    @classmethod
    def from_coordinates(cls, shape: tuple[int, ...], coordinates: Array, values: Array) -> Self:
        """Return `values` at `coordinates` in any order, with duplicates summed and zeros removed."""
        coordinates = coordinates.astype(np.int32 if max(shape) < 2**31 else np.int64, copy=False)
        if not _is_strictly_ascending(coordinates):
            coordinates, positions = _merge_coordinates(coordinates)
            sums = np.zeros(coordinates.shape[1], values.dtype)
            np.add.at(sums, positions, values)
            values = sums
        is_nonzero = values != 0
        return cls(tuple(map(int, shape)), coordinates[:, is_nonzero], values[is_nonzero])

    def format_lines(self) -> list[str]:
        """Return a line with the index and value of each of the first entries."""
        lines = [
            f"{self.coordinates[:, position].tolist()}  {_format_number(self.values[position])}"
            for position in range(min(len(self.values), _MAX_FORMATTED_ENTRIES))
        ]
        if (omitted_count := len(self.values) - len(lines)) > 0:
            lines.append(f"… {omitted_count} more")
        return lines

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str, description: str) -> None:
        """Raise `Wrong` unless the sparse or dense `answer` has these entries, within `judge`'s tolerances.

        Messages refer to the answer as `name`, and to the expected value as `description`.
        """
        actual = getattr(answer, "entries", None) if isinstance(answer, TypeAdapter) else answer
        if isinstance(answer, TypeAdapter) and not isinstance(actual, SparseEntries):
            actual = answer.get_plain_value()
        if not isinstance(actual, SparseEntries | np.ndarray) or actual.shape != self.shape:
            raise make_mismatch_error(answer, description, name)
        if isinstance(actual, np.ndarray):
            actual = self._select_dense_entries(actual)
        coordinates, actual_values, expected_values = self._align_values(actual)
        try:
            judge.compare(actual_values, expected_values, name)
        except Wrong:
            position = _find_worst_position(actual_values, expected_values, judge.rtol)
            raise Wrong(
                f"{name} is wrong at {coordinates[:, position].tolist()}: "
                f"{_format_number(actual_values[position])} should be "
                f"{_format_number(expected_values[position])}."
            ) from None

    def _align_values(self, actual: SparseEntries) -> tuple[Array, Array, Array]:
        """Return the coordinates that `actual` or this array has, and the values of each there."""
        if np.array_equal(actual.coordinates, self.coordinates):
            return self.coordinates, actual.values, self.values
        coordinates, positions = _merge_coordinates(np.hstack([actual.coordinates, self.coordinates]))
        actual_values = np.zeros(coordinates.shape[1], actual.values.dtype)
        expected_values = np.zeros(coordinates.shape[1], self.values.dtype)
        actual_values[positions[: len(actual.values)]] = actual.values
        expected_values[positions[len(actual.values) :]] = self.values
        return coordinates, actual_values, expected_values

    def _select_dense_entries(self, array: Array) -> SparseEntries:
        """Return the entries of `array` at these coordinates, and the largest of its other entries."""
        coordinates, other_entries = self.coordinates, array.copy()
        other_entries[tuple(coordinates)] = 0
        if other_entries.any():
            with np.errstate(all="ignore"):
                magnitudes = np.abs(other_entries * np.float32(1))
            largest_index = np.unravel_index(np.argmax(magnitudes), self.shape)
            coordinates = np.column_stack([coordinates, largest_index])
        return self.from_coordinates(self.shape, coordinates, array[tuple(coordinates)])


def _is_strictly_ascending(coordinates: Array) -> bool:
    """Return whether the columns of the non-negative `coordinates` are in strict lexicographic order."""
    is_ascending = np.zeros(max(coordinates.shape[1] - 1, 0), bool)
    for steps in np.diff(coordinates)[::-1]:
        is_ascending = (steps > 0) | ((steps == 0) & is_ascending)
    return bool(is_ascending.all())


def _merge_coordinates(coordinates: Array) -> tuple[Array, Array]:
    """Return the distinct columns of `coordinates` in ascending order, and each column's position in them.

    A flat index could overflow, and `np.unique` along an axis is ten times slower.
    """
    order = np.lexsort(coordinates[::-1])
    sorted_coordinates = coordinates[:, order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = np.diff(sorted_coordinates).any(axis=0)
    positions = np.empty_like(order)
    positions[order] = np.cumsum(is_first) - 1
    return sorted_coordinates[:, is_first], positions


def _find_worst_position(actual: Array, expected: Array, rtol: float) -> int:
    """Return the position at which `actual` differs most from `expected`, beyond the tolerance `rtol`."""
    with np.errstate(all="ignore"):
        excess = np.abs(actual.astype(complex) - expected) - rtol * np.abs(expected.astype(complex))
    is_equal = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return int(np.argmax(np.where(is_equal, -np.inf, excess)))  # NaN counts as the maximum


def _format_number(number: Any) -> str:
    return str(number) if number.dtype.kind in "biu" else f"{number:.8g}"
