"""Comparing the images and contour plots of two subplots."""

from collections.abc import Callable

import numpy as np

from grader.adapters.figure_context import SubplotPair
from grader.adapters.figure_data import Array, PlotMismatchError, Series
from grader.adapters.figure_geometry import is_near_segments, list_segments

_MAX_RESAMPLING_ERROR = 0.02  # as a fraction of the extent of the data, or of the field's range


def compare_fields(pair: SubplotPair) -> None:
    """Raise `PlotMismatchError` unless the subplots of `pair` have the same images and contour plots."""
    _compare_each(pair, "image", _compare_images)
    _compare_each(pair, "contours", _compare_contours)


def _compare_each(
    pair: SubplotPair, kind: str, compare: Callable[[SubplotPair, Series, Series], None]
) -> None:
    """Require that `compare` accepts some partner for each series of `kind`, in either subplot."""
    actual, expected = pair.actual.select_series(kind), pair.expected.select_series(kind)
    noun = "an image" if kind == "image" else "contours"
    if len(actual) > 2 * len(expected):  # filled contours may have lines on top
        raise PlotMismatchError(f"has {noun} that it should not have")
    if expected and not actual:
        raise PlotMismatchError(f"lacks {noun}")
    errors = np.full((len(actual), len(expected)), None)
    for row, column in np.ndindex(errors.shape):
        try:
            compare(pair, actual[row], expected[column])
        except PlotMismatchError as error:
            errors[row, column] = error
    for partner_errors in (*errors.T, *errors):
        if all(partner_errors):
            raise partner_errors[0]


def _compare_images(pair: SubplotPair, actual: Series, expected: Series) -> None:
    if actual.rows.shape != expected.rows.shape:
        raise PlotMismatchError(f"has an image of shape {actual.rows.shape}, not {expected.rows.shape}")
    has_coordinates = not all(_are_indices(centers) for centers in expected.vectors)
    is_rgb = expected.rows.ndim == 3
    values, expected_values = actual.rows.astype(float), expected.rows.astype(float)
    # The coordinates of an image without an extent mean nothing, so one that looks the same is right too.
    orientations = [values]
    if not has_coordinates and pair.actual.axes[1].is_inverted != pair.expected.axes[1].is_inverted:
        orientations.append(values[::-1])
    allowed = 1 if is_rgb else pair.options.tolerance.compute_unit(expected_values)

    def find_wrong_entries(candidate: Array) -> Array:
        return ~np.isclose(candidate, expected_values, rtol=0, atol=allowed, equal_nan=True)

    if all(find_wrong_entries(candidate).any() for candidate in orientations):
        if not find_wrong_entries(values[::-1]).any():
            raise PlotMismatchError("has its image upside down")
        is_wrong = find_wrong_entries(values)
        index = np.unravel_index(np.argmax(is_wrong), is_wrong.shape)
        raise PlotMismatchError(
            f"has an image that is wrong in {is_wrong.sum()} of its {is_wrong.size} entries: "
            f"at row {index[0]}, column {index[1]}, "
            f"{values[index]:.7g} should be {expected_values[index]:.7g}"
        )
    for name, centers, expected_centers in zip("xy", actual.vectors, expected.vectors, strict=True):
        # An extent may name the outer edges of the image, or the centers of its outer cells.
        allowed = 0.6 * np.diff(expected_centers).max(initial=0) or np.inf
        if has_coordinates and not (np.abs(centers - expected_centers) <= allowed).all():
            raise PlotMismatchError(
                f"has an image from {name} = {centers[0]:.4g} to {centers[-1]:.4g}, "
                f"which should be from {expected_centers[0]:.4g} to {expected_centers[-1]:.4g}"
            )


def _are_indices(centers: Array) -> bool:
    return any(np.allclose(centers, np.arange(len(centers)) + offset) for offset in (0, 0.5))


def _compare_contours(pair: SubplotPair, actual: Series, expected: Series) -> None:
    """Compare the fields, through their contours at fixed fractions of their ranges."""
    (actual_range, actual_levels), (expected_range, expected_levels) = actual.vectors, expected.vectors
    is_same_grid = pair.options.same_grid or actual.rows.shape == expected.rows.shape
    allowed = max(pair.options.tolerance.rtol, 1e-4) if is_same_grid else _MAX_RESAMPLING_ERROR
    if not (np.abs(actual_range - expected_range) <= allowed * np.ptp(expected_range)).all():
        raise PlotMismatchError(
            "has the contours of values from {:.5g} to {:.5g}, which should be from {:.5g} to {:.5g}".format(
                *actual_range, *expected_range
            )
        )
    for series, other in ((expected, actual), (actual, expected)):
        vertices = series.rows[np.isfinite(series.rows).all(axis=1)]
        points, other_rows = (
            pair.coordinates.convert(rows) / pair.coordinates.spans for rows in (vertices, other.rows)
        )
        for vertex in vertices[~is_near_segments(points, list_segments(other_rows), allowed)][:1]:
            raise PlotMismatchError(f"has the contours of other values near {pair.format_point(vertex)}")
    if pair.options.same_grid and not (
        actual_levels.shape == expected_levels.shape and np.allclose(actual_levels, expected_levels)
    ):
        levels = np.array2string(expected_levels, separator=", ", threshold=12)
        raise PlotMismatchError(f"should have contours at the levels {levels}")
