"""Pairing the rows of two tables in any order, with a tolerance on numbers, in near-linear time.

Each cell gets an integer code that is equal for cells that may agree. The caller verifies the pairs, so a
pairing can never make a wrong table pass. Only the expected table's cells become dict keys.
"""

import math
import numbers
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.adapters.base import TypeAdapter, ValueJudge
from grader.adapters.times import TimeValue

type Array = NDArray[Any]

_NO_MATCH = -1
_MAX_NEAREST_NEIGHBOR_ROWS = 5000


class ColumnCodes(NamedTuple):
    """The codes of a column's cells in both tables. Numbers are also given in units of their tolerance."""

    actual: Array
    expected: Array
    scaled_numbers: tuple[Array, Array] | None = None


def make_key(cell: Any, depth: int = 8) -> Any:
    """Return a hashable key of the decoded `cell` that ignores container types and rounding errors."""
    if isinstance(cell, TypeAdapter) and (plain_value := cell.get_plain_value()) is not None:
        cell = plain_value
    if isinstance(cell, np.ndarray):
        cell = cell.tolist() if cell.size else []
    if isinstance(cell, float):
        if not math.isfinite(cell):
            return None if math.isnan(cell) else cell
        return round(cell) if abs(cell - round(cell)) < 1e-9 else float(f"{cell:.10g}")
    if isinstance(cell, list | tuple):
        return tuple(make_key(item, depth - 1) for item in cell) if depth else ()
    if isinstance(cell, set | frozenset | dict):
        return len(cell), sum(map(hash, cell))
    if isinstance(cell, TypeAdapter) and not isinstance(cell, TimeValue):
        return type(cell), cell.format_text()  # most adapters hash by identity
    return cell


def convert_to_floats(cells: list[Any]) -> Array:
    """Return `cells` as floats, with NaN for those that are not real numbers."""
    if {*map(type, cells)} <= {float, bool, type(None)}:
        return np.array(cells, float)
    return np.array([float(cell) if _is_real(cell) else math.nan for cell in cells], float)


def _is_real(cell: Any) -> bool:
    if isinstance(cell, int | numbers.Rational | Decimal):
        number: Any = cell
        return bool(-1e300 < number < 1e300)
    return isinstance(cell, float)


def compute_tolerances(values: Array, expected: Array, judge: ValueJudge) -> Array:
    """Return the approximate tolerance of `judge` at each of `values`, in the column `expected`."""
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    floor = judge.floor * scale if scale else judge.rtol
    return judge.rtol * np.abs(values) + judge.atol + floor + 1e-300


def encode_column(actual: list[Any], expected: list[Any], judge: ValueJudge) -> ColumnCodes:
    """Return the codes of the cells `actual` and `expected`. A cell that matches none has a negative code."""
    types = {*map(type, expected)}
    if types <= {int, float, type(None)} and (float in types or judge.atol):
        return _encode_numbers(convert_to_floats(actual), convert_to_floats(expected), judge)
    codes_by_key: dict[Any, int] = {}
    expected_codes = [codes_by_key.setdefault(make_key(cell), len(codes_by_key)) for cell in expected]
    actual_codes = [codes_by_key.get(make_key(cell), _NO_MATCH) for cell in actual]
    return ColumnCodes(np.array(actual_codes, int), np.array(expected_codes, int))


def _encode_numbers(actual: Array, expected: Array, judge: ValueJudge) -> ColumnCodes:
    """Cluster the expected numbers that lie within tolerance of each other, and code each by its cluster."""
    centers = np.unique(np.append(expected[np.isfinite(expected)], 0.0))
    radii = 2 * compute_tolerances(centers, expected, judge)
    is_new_cluster = np.diff(centers) > radii[1:] + radii[:-1]
    clusters = np.append(0, np.cumsum(is_new_cluster))
    midpoints = centers[1:] / 2 + centers[:-1] / 2
    codes, scaled_numbers = [], []
    for values in (actual, expected):
        nearest = np.searchsorted(midpoints, values)
        conditions = [np.isnan(values), values == np.inf, values == -np.inf]
        conditions.append(np.abs(values - centers[nearest]) <= radii[nearest])
        codes.append(np.select(conditions, [0, 1, 2, clusters[nearest] + 3], _NO_MATCH))
        cluster_radii = radii[np.searchsorted(clusters, clusters[nearest])]
        scaled_numbers.append(np.nan_to_num(2 * values / cluster_radii, posinf=0, neginf=0))
    return ColumnCodes(codes[0], codes[1], (scaled_numbers[0], scaled_numbers[1]))


def match_rows(columns: list[ColumnCodes]) -> Array:
    """Return, for each expected row, the index of a distinct actual row with the same codes, or -1."""
    groups: dict[tuple[int, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for row, key in enumerate(zip(*(column.expected.tolist() for column in columns), strict=True)):
        groups[key][1].append(row)
    for row, key in enumerate(zip(*(column.actual.tolist() for column in columns), strict=True)):
        if key in groups:
            groups[key][0].append(row)
    scaled_columns = [column.scaled_numbers for column in columns if column.scaled_numbers]
    points = [np.column_stack(side) for side in zip(*scaled_columns, strict=True)]
    matches = np.full(len(columns[0].expected), _NO_MATCH)
    for actual_rows, expected_rows in groups.values():
        if points and len(actual_rows) == len(expected_rows) > 1:
            order = _pair_points(points[0][actual_rows], points[1][expected_rows])
            actual_rows = [actual_rows[index] for index in order]
        for actual_row, expected_row in zip(actual_rows, expected_rows, strict=False):
            matches[expected_row] = actual_row
    return matches


def _pair_points(actual: Array, expected: Array) -> Array:
    """Return the index of the row of `actual` for each row of `expected`, if possible within distance 1."""
    order = np.empty(len(expected), int)
    order[np.lexsort(expected.T)] = np.lexsort(actual.T)
    if len(order) > _MAX_NEAREST_NEIGHBOR_ROWS or np.abs(actual[order] - expected).max() <= 1:
        return order
    # A wide tolerance can chain many rows into one cluster, in which rounding changes the sort order.
    neighbors = []
    for point in expected:
        distances = np.abs(actual - point).max(axis=1)
        candidates = np.flatnonzero(distances <= 1)
        if not candidates.size:
            return order
        neighbors.append(candidates[np.argsort(distances[candidates])][:50].tolist())
    owners: dict[int, int] = {}
    for expected_row in range(len(expected)):
        if not _augment_matching(expected_row, neighbors, owners):
            return order
    order[list(owners.values())] = list(owners)
    return order


def _augment_matching(start: int, neighbors: list[list[int]], owners: dict[int, int]) -> bool:
    """Match the expected row `start` along an augmenting path. `owners` maps actual to expected rows."""
    predecessors: dict[int, int | None] = {}
    queue: list[int | None] = [None]
    for current in queue:
        for candidate in neighbors[start if current is None else owners[current]]:
            if candidate in predecessors:
                continue
            predecessors[candidate] = current
            if candidate in owners:
                queue.append(candidate)
                continue
            while (previous := predecessors[candidate]) is not None:
                owners[candidate], candidate = owners[previous], previous
            owners[candidate] = start
            return True
    return False
