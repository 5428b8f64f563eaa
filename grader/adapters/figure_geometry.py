"""Tolerant matching of points and line segments, in time that is bounded for any input."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grader.adapters.figure_data import Array, PlotMismatchError

_MAX_PAIR_COUNT = 10**8
_PAIRS_PER_BATCH = 2**18
_MAX_SPAN_FRACTION = 1e-3  # keeps the tolerance small for data that is far from zero, such as dates
_LOG_NOISE_FRACTION = 1e-7  # times the default rtol, this is the rounding error of a small difference


class Tolerance(NamedTuple):
    """The tolerances of a judge."""

    rtol: float = 1e-6
    atol: float = 0.0

    def compute_unit(self, expected: Array) -> float:
        """Return the error that is allowed in each of the values `expected`, which share an axis."""
        values = expected[np.isfinite(expected)]
        if not values.any():
            return max(self.rtol + self.atol, 1e-12)
        magnitude, span = np.abs(values).max(), np.ptp(values)
        unit = self.rtol * magnitude
        if span > 1e-9 * magnitude:
            unit = min(unit, max(self.rtol, _MAX_SPAN_FRACTION) * span)
        return float(max(unit, 1e-13 * magnitude) + self.atol)


class CoordinateSystem:
    """Converts data coordinates to units in which the tolerance is 1.

    `expected` holds the reference's values on each axis. `is_logarithmic` has a flag for each.
    """

    def __init__(self, expected: list[Array], is_logarithmic: list[bool], tolerance: Tolerance) -> None:
        self._is_logarithmic = np.array(is_logarithmic)
        linear_units = np.array([tolerance.compute_unit(values) for values in expected])
        self._units = np.where(self._is_logarithmic, max(tolerance.rtol, 1e-13), linear_units)
        maxima = np.array([np.nanmax(values, initial=0) for values in expected])
        self._noise = _LOG_NOISE_FRACTION * maxima + tolerance.atol / self._units
        spans = []
        for index, values in enumerate(expected):
            scaled = self.convert(np.repeat(values[:, None], len(expected), axis=1))[:, index]
            spans.append(max(np.ptp(scaled[np.isfinite(scaled)]) if np.isfinite(scaled).any() else 0, 1))
        self.spans = np.array(spans)  # of the expected data, in those units

    def convert(self, points: Array, ignore_noise: bool = False) -> Array:
        """Return `points` as they are laid out, with NaN for those that a logarithmic axis cannot show.

        With `ignore_noise`, a logarithmic axis is linear at the level of rounding errors.
        """
        if self._is_logarithmic.any():
            shifted = points.clip(0) + self._noise if ignore_noise else points
            points = np.where(self._is_logarithmic, np.log(np.where(shifted > 0, shifted, np.nan)), points)
        return points / self._units


def find_matches(rows: Array, candidates: Array) -> Array:
    """Return, for each of `rows`, the index of a row of `candidates` within 1 in each column, or -1."""
    matches = np.full(len(rows), -1)
    # Only candidates whose projection on one direction is close can match.
    weights = 1 / np.sqrt(np.arange(rows.shape[1]) + np.pi)
    keys, candidate_keys = rows @ weights, candidates @ weights
    order = np.argsort(candidate_keys, kind="stable")
    positions = np.searchsorted(candidate_keys[order], keys - weights.sum(), "left")
    ends = np.searchsorted(candidate_keys[order], keys + weights.sum(), "right")
    pending, pair_count = np.flatnonzero((positions < ends) & np.isfinite(keys)), 0
    while len(pending):
        pair_count += len(pending) + 500  # the overhead of one iteration
        _require_pair_budget(pair_count * 5)
        indices = order[positions[pending]]
        is_match = (np.abs(rows[pending] - candidates[indices]) <= 1).all(axis=1)
        matches[pending[is_match]] = indices[is_match]
        positions[pending] += 1
        pending = pending[~is_match & (positions[pending] < ends[pending])]
    return matches


def _require_pair_budget(pair_count: int) -> None:
    if pair_count > _MAX_PAIR_COUNT:
        raise PlotMismatchError("has too many points that differ from the expected ones")


def split_polylines(rows: Array) -> Iterator[Array]:
    """Yield the runs of two or more finite `rows`."""
    is_finite = np.concatenate([[False], np.isfinite(rows).all(axis=1), [False]])
    bounds = np.flatnonzero(np.diff(is_finite)).reshape(-1, 2)
    return (rows[start:end] for start, end in bounds if end - start > 1)


def list_segments(rows: Array) -> Array:
    """Return the (start, end) pairs of consecutive `rows` that are finite and distinct."""
    segments = np.stack([rows[:-1], rows[1:]], axis=1)
    return segments[np.isfinite(segments).all(axis=(1, 2)) & (rows[:-1] != rows[1:]).any(axis=1)]


def find_straight_ends(vertices: Array) -> list[int] | None:
    """Return the indices of the two ends of `vertices`, if all lie within 1 of one segment, or else None."""
    column = vertices[:, np.argmax(np.ptp(vertices, axis=0))]
    ends = [int(np.argmin(column)), int(np.argmax(column))]
    return ends if (compute_distances(vertices, vertices[None, ends]) <= 1).all() else None


def compute_distances(points: Array, segments: Array) -> Array:
    """Return the matrix of distances from each of `points` to each of `segments`."""
    directions = segments[:, 1] - segments[:, 0]
    offsets = points[:, None] - segments[:, 0]
    lengths = np.einsum("sd,sd->s", directions, directions).clip(1e-300)
    fractions = (np.einsum("psd,sd->ps", offsets, directions) / lengths).clip(0, 1)
    offsets -= fractions[..., None] * directions
    return np.sqrt(np.einsum("psd,psd->ps", offsets, offsets))


def sample_segments(segments: Array) -> tuple[Array, Array]:
    """Return points inside `segments`, more for each if there are few, and the segment index of each."""
    count = int(np.clip(200 // max(len(segments), 1), 1, 50))
    fractions = (np.arange(count) + 0.45)[:, None] / count
    points = segments[:, :1] + fractions * (segments[:, 1:] - segments[:, :1])
    return points.reshape(-1, segments.shape[2]), np.repeat(np.arange(len(segments)), count)


def is_near_segments(points: Array, segments: Array, distances: Array | float) -> Array:
    """Return whether each of `points` is near any of `segments`, each within its entry of `distances`."""
    is_near = np.zeros(len(points), bool)
    if not (len(points) and len(segments)):
        return is_near
    margins = np.broadcast_to(distances, len(segments))
    lows, highs = segments[..., 0].min(axis=1) - margins, segments[..., 0].max(axis=1) + margins
    pair_count, order = 0, np.argsort(points[:, 0])
    # A batch of points with similar x is compared only with the segments that reach that x.
    for batch in np.array_split(order, -(-len(points) // 64)):
        indices = np.flatnonzero((highs >= points[batch[0], 0]) & (lows <= points[batch[-1], 0]))
        pair_count += len(batch) * len(indices) + len(segments) // 10
        _require_pair_budget(pair_count * 3)
        for chunk in np.array_split(indices, len(indices) * 64 // _PAIRS_PER_BATCH + 1):
            is_near[batch] |= (compute_distances(points[batch], segments[chunk]) <= margins[chunk]).any(
                axis=1
            )
    return is_near


def compute_turns(segments: Array) -> Array:
    """Return the angle between each two consecutive `segments`."""
    directions = segments[:, 1] - segments[:, 0]
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return np.arccos((directions[:-1] * directions[1:]).sum(axis=1).clip(-1, 1))
