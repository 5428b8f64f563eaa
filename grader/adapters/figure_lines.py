"""Comparing the lines and outlines of two subplots as sets of points, whichever vertices describe them."""

from typing import NamedTuple

import numpy as np

from grader.adapters.figure_context import SubplotPair, collect_coordinates, describe_series
from grader.adapters.figure_data import Array, PlotMismatchError, Series
from grader.adapters.figure_geometry import (
    compute_turns,
    find_matches,
    find_straight_ends,
    is_near_segments,
    list_segments,
    sample_segments,
    split_polylines,
)

_FIRST_SEGMENT_COUNT = 20
_MAX_GUIDE_COUNT = 200
_MIN_CURVE_VERTICES = 30
_MAX_MEDIAN_TURN = 0.25  # radians between the segments of a smooth curve
# These are fractions of the extent of the subplot's data.
_MAX_INTERPOLATION_ERROR = 0.005
_MAX_RESAMPLING_ERROR = 0.02


class _Guide(NamedTuple):
    """A straight `series`, with its two `ends` in the units of the coordinate system."""

    series: Series
    ends: Array

    @property
    def is_infinite(self) -> bool:
        return self.series.kind == "infinite line"


class _Outline(NamedTuple):
    """The `segments` of all `series` of a subplot, with the series index of each."""

    series: list[Series]
    segments: Array
    series_indices: Array


def compare_lines(pair: SubplotPair) -> None:
    """Raise `PlotMismatchError` unless the lines and filled areas of `pair` trace the same shapes."""
    actual_series, expected_series = (
        [part for series in subplot.series for part in _simplify_series(pair, series)]
        for subplot in (pair.actual, pair.expected)
    )
    if not (actual_series or expected_series):
        return
    matched_ids = _match_guides(pair, actual_series, expected_series) if pair.dimension_count == 2 else set()
    actual, expected = (
        _collect_outline(pair, [series for series in all_series if id(series) not in matched_ids])
        for all_series in (actual_series, expected_series)
    )
    missing_indices = _find_unmatched_segments(pair, expected.segments, actual.segments)
    extra_indices = _find_unmatched_segments(pair, actual.segments, expected.segments)
    if not (len(missing_indices) or len(extra_indices)):
        return
    actual_segments, expected_segments = map(pair.coordinates.convert, (actual.segments, expected.segments))
    errors = _estimate_interpolation_errors(pair, expected, actual)
    is_smooth, spans = errors > 0, pair.coordinates.spans

    def find_stray_vertex(indices: Array, is_expected: bool) -> tuple[int, Array] | None:
        """Return the index of a segment that leaves the other subplot's lines, and its nearest vertex."""
        own, other = (expected, actual_segments) if is_expected else (actual, expected_segments)
        segments = (expected_segments if is_expected else actual_segments)[indices]
        inner_points, inner_indices = sample_segments(segments)
        for points, point_indices, are_vertices in (
            (segments.reshape(-1, len(spans)), np.repeat(indices, 2), True),
            (inner_points, indices[inner_indices], False),
        ):
            is_stray = ~is_near_segments(points, other, 1.5)
            # On another grid, vertices still lie on the curve, but the segments cut its bends.
            if is_expected:
                may_deviate, curve = is_stray & is_smooth[point_indices], _extend_by_one_step(other, spans)
            else:
                may_deviate, curve = is_stray.copy(), other[is_smooth]
            allowed = errors[is_smooth] if are_vertices and not is_expected else _MAX_RESAMPLING_ERROR
            is_stray[may_deviate] = ~is_near_segments(points[may_deviate] / spans, curve / spans, allowed)
            for index in np.flatnonzero(is_stray)[:1]:
                segment = own.segments[point_indices[index]]
                return point_indices[index], segment[index % 2] if are_vertices else segment
        return None

    # Most wrong answers differ in their first few segments, which saves comparing the rest.
    for count in (_FIRST_SEGMENT_COUNT, None):
        missing = find_stray_vertex(missing_indices[:count], True)
        extra = find_stray_vertex(extra_indices[:count], False)
        if missing or extra:
            break
    if missing and (missing[1].ndim == 1 or not extra):
        series = expected.series[expected.series_indices[missing[0]]]
        difference = f"lacks {describe_series(pair.expected, series)} {_describe_route(pair, missing[1])}"
        if extra and extra[1].ndim == 1:
            difference += f", and has one {_describe_route(pair, extra[1])} that it should not"
        raise PlotMismatchError(difference)
    if extra:
        series = actual.series[actual.series_indices[extra[0]]]
        raise PlotMismatchError(
            f"should not have {describe_series(pair.actual, series)} {_describe_route(pair, extra[1])}"
        )


def _extend_by_one_step(segments: Array, spans: Array) -> Array:
    """Return `segments` and the continuation of each short one, since `arange` omits the end of its range."""
    steps = segments[:, 1:] - segments[:, :1]
    is_short = np.abs(steps[:, 0, 0]) <= _MAX_RESAMPLING_ERROR * spans[0]
    return np.concatenate([segments, (segments + steps)[is_short]])


def _describe_route(pair: SubplotPair, location: Array) -> str:
    """Describe `location`, which is a vertex or a segment."""
    if location.ndim == 1:
        return f"through {pair.format_point(location)}"
    return f"that joins {pair.format_point(location[0])} to {pair.format_point(location[1])}"


def _simplify_series(pair: SubplotPair, series: Series) -> list[Series]:
    """Return `series` if it is made of lines. A straight one is reduced to its two ends."""
    if series.kind == "line" and np.isfinite(vertices := pair.coordinates.convert(series.rows)).all():
        ends = find_straight_ends(vertices)
        return [Series("line", series.rows[ends], series.color, series.has_markers) if ends else series]
    return [series] if series.kind in ("line", "filled area", "infinite line") else []


def _collect_outline(pair: SubplotPair, all_series: list[Series]) -> _Outline:
    segments = [list_segments(series.rows) for series in all_series]
    series_indices = np.repeat(np.arange(len(segments)), list(map(len, segments)))
    return _Outline(
        all_series, np.concatenate([np.empty((0, 2, pair.dimension_count)), *segments]), series_indices
    )


def _find_unmatched_segments(pair: SubplotPair, segments: Array, others: Array) -> Array:
    """Return the indices of the visible `segments` that `others` do not have, in either direction."""
    rows, candidates = (
        pair.coordinates.convert(array, ignore_noise=True).reshape(-1, 2 * pair.dimension_count)
        for array in (segments, np.concatenate([others, others[:, ::-1]]))
    )
    is_visible = np.isfinite(pair.coordinates.convert(segments)).all(axis=(1, 2))
    return np.flatnonzero((find_matches(rows, candidates) < 0) & is_visible)


def _estimate_interpolation_errors(pair: SubplotPair, expected: _Outline, actual: _Outline) -> Array:
    """Return how far the curve that each segment of `expected` samples may be from it, or 0 if it is data.

    A series is such a curve if it is smooth, has no markers, and `actual` is sampled on another grid.
    """
    errors = np.zeros(len(expected.segments))
    actual_grid, expected_grid = (
        np.unique(pair.coordinates.convert(outline.segments)[..., 0])[:, None]
        for outline in (actual, expected)
    )
    grids = ((actual_grid, expected_grid), (expected_grid, actual_grid))
    if all((find_matches(*grid_pair) >= 0).all() for grid_pair in grids):
        return errors
    for index, series in enumerate(expected.series):
        is_selected = expected.series_indices == index
        # The outline of an area passes each x twice.
        counts = {len(np.unique(series.rows[:, 0])), *map(len, split_polylines(series.rows))}
        if max(counts) < _MIN_CURVE_VERTICES or is_selected.sum() < 2 or series.has_markers:
            continue
        segments = pair.coordinates.convert(expected.segments[is_selected]) / pair.coordinates.spans
        turns = np.nan_to_num(compute_turns(segments))
        if np.median(turns) <= _MAX_MEDIAN_TURN and not any(map(pair.is_grid_given, counts)):
            # An arc that turns by an angle deviates from its chord by length * angle / 8.
            angles = np.maximum(np.append(turns, 0), np.append(0, turns))
            deviations = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1) * angles / 4
            errors[is_selected] = deviations.clip(1e-6, _MAX_INTERPOLATION_ERROR)
    return errors


def _match_guides(pair: SubplotPair, actual_series: list[Series], expected_series: list[Series]) -> set[int]:
    """Return the ids of the straight series that match, such as fitted lines and thresholds.

    A straight line that crosses all the other data may have any length. Raise `PlotMismatchError` for an
    infinite line without a match, unless the student's is a coordinate axis.
    """
    actual_guides, expected_guides = (
        [_Guide(series, pair.coordinates.convert(series.rows)) for series in all_series if _is_guide(series)]
        for all_series in (actual_series, expected_series)
    )
    other_series = [series for series in expected_series if not _is_guide(series)]
    other_series += [series for series in pair.expected.series if not _simplify_series(pair, series)]
    bounds = _compute_bounds(pair, other_series)
    matched_ids = set()
    for expected in expected_guides[:_MAX_GUIDE_COUNT]:
        for actual in actual_guides[:_MAX_GUIDE_COUNT]:
            if _is_same_guide(actual, expected, bounds, pair.coordinates.spans):
                matched_ids |= {id(actual.series), id(expected.series)}
    for subplot, guides in ((pair.expected, expected_guides), (pair.actual, actual_guides)):
        for series, _ in guides:
            if series.kind == "infinite line" and id(series) not in matched_ids:
                if subplot is pair.expected:
                    raise PlotMismatchError(f"lacks {_describe_infinite_line(pair, series)}")
                if np.nan_to_num(series.rows).any():
                    raise PlotMismatchError(f"should not have {_describe_infinite_line(pair, series)}")
    return matched_ids


def _is_guide(series: Series) -> bool:
    return len(series.rows) == 2 and series.kind != "filled area"


def _compute_bounds(pair: SubplotPair, all_series: list[Series]) -> Array:
    """Return the lowest and the highest corner of the expected `all_series`, or NaN if it has no extent."""
    bounds = np.full((2, 2), np.nan)
    for axis_index in range(2):
        values = collect_coordinates(pair.expected, all_series, axis_index)
        values = pair.coordinates.convert(np.column_stack([values, values]))[:, axis_index]
        if len(values := values[np.isfinite(values)]) and np.ptp(values) > 1:
            bounds[:, axis_index] = values.min(), values.max()
    return bounds


def _is_same_guide(actual: _Guide, expected: _Guide, bounds: Array, spans: Array) -> bool:
    is_vertical = np.isnan(expected.ends[0, 1]) or abs(expected.ends[1, 0] - expected.ends[0, 0]) <= 1
    along = int(is_vertical)  # the axis along which the lines are evaluated
    low, high = bounds[:, along]

    def compute_coverage(guide: _Guide) -> float:
        start, end = np.sort(guide.ends[:, along])
        return 1.0 if guide.is_infinite else (np.minimum(end, high) - np.maximum(start, low)) / (high - low)

    def evaluate_guide(guide: _Guide, positions: Array) -> Array:
        (start, end), (first, second) = guide.ends[:, along], guide.ends[:, 1 - along]
        if guide.is_infinite and np.isnan(start):
            return np.full(2, first)
        return first + (second - first) * (positions - start) / (end - start)

    # A marker of a mean, drawn with `vlines`, need not reach the top of a histogram.
    min_coverage = 0.25 if expected.is_infinite and np.isnan(expected.ends[0, along]) else 0.9
    if not (compute_coverage(expected) >= 0.98 and compute_coverage(actual) >= min_coverage):
        return False
    positions = np.array([low, high] if np.isfinite(low) else [0, spans[along]])
    return bool((np.abs(evaluate_guide(actual, positions) - evaluate_guide(expected, positions)) <= 2).all())


def _describe_infinite_line(pair: SubplotPair, series: Series) -> str:
    x, y = series.rows[0]
    if np.isnan(x):
        return f"a horizontal line at y = {pair.format_coordinate(y, 1)}"
    if np.isnan(y):
        return f"a vertical line at x = {pair.format_coordinate(x, 0)}"
    return f"a straight line through {' and '.join(map(pair.format_point, series.rows))}"
