"""Detect generic error patterns, such as a wrong sign, that explain every failing case.

Most detectors invert the error and ask the case's own judge, so they work with any judge.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple
lazy from fractions import Fraction

import numpy as np

from grader.judges import Array, Call, Items, Judge
from grader.judges.forms import convert_to_array

_NAMED_FACTORS = {
    **{float(number): str(number) for number in (1, 2, 3, 4, 10, 100, 255)},
    math.pi: "π",
    2 * math.pi: "2π",
    math.sqrt(2): "√2",
    180 / math.pi: "180/π",
}


class RejectedAnswer(NamedTuple):
    """A case whose answer the judge rejected."""

    answer: Any
    call: Call
    judge: Judge


def find_error_pattern(rejected_answers: list[RejectedAnswer]) -> str | None:
    """Describe the first error pattern that explains all of `rejected_answers`, or return None."""
    with np.errstate(all="ignore"):
        views = list(_generate_views(rejected_answers))
        for detect_pattern in _DETECTORS:
            for view in views:
                with suppress(ValueError, IndexError):  # the pattern does not apply to these shapes
                    if message := detect_pattern(view):
                        return message
        return _detect_swapped_items(rejected_answers)


class _ResultView:
    """The (actual, expected) array `pairs` of each answer's item `item_index`, or of all items if None."""

    def __init__(self, rejected_answers: list[RejectedAnswer], item_index: int | None) -> None:
        self.rejected_answers, self.item_index = rejected_answers, item_index
        self.name = (
            "Your result" if item_index is None else f"Item {item_index} of your result, counted from 0,"
        )
        if item_index is not None and isinstance(judge := rejected_answers[0].judge, Items):
            self.name = f"Your `{list(judge.judges)[item_index]}`"
        self.pairs: list[tuple[Array, Array]] = []
        for rejected in rejected_answers:
            self._transform_answer(rejected, self._collect_pair)

    def _collect_pair(self, actual: Array, expected: Array) -> Array:
        self.pairs.append((actual, expected))
        return actual

    def _transform_answer(self, rejected: RejectedAnswer, transform: Callable[[Array, Array], Array]) -> Any:
        if self.item_index is None:
            return _map_arrays(rejected.answer, rejected.call.expected, transform)
        items = list(rejected.answer)
        items[self.item_index] = _map_arrays(
            items[self.item_index], rejected.call.expected[self.item_index], transform
        )
        return items

    def is_fixed_by(self, inverse: Callable[[Array], Array]) -> bool:
        """Return whether the judge accepts every answer after `inverse` is applied to its arrays."""
        return all(
            _is_accepted(rejected, self._transform_answer(rejected, lambda actual, _: inverse(actual)))
            for rejected in self.rejected_answers
        )

    def satisfies_relation(self, relation: Callable[[Array, Array], Any]) -> bool:
        """Return whether `relation` is true of each pair, and the rest of each answer is correct."""
        if all(_is_close(*pair) for pair in self.pairs):
            return False  # an error below the tolerance of `_is_close` satisfies relations by accident
        return all(relation(*pair) for pair in self.pairs) and all(
            _is_accepted(rejected, self._transform_answer(rejected, lambda _, expected: expected))
            for rejected in self.rejected_answers
        )

    def concatenate_entries(self) -> tuple[Array, Array]:
        """Return all actual and all expected entries. Raise ValueError if a pair's shapes differ."""
        if any(actual.shape != expected.shape for actual, expected in self.pairs):
            raise ValueError("the actual and expected shapes differ")
        actual, expected = (
            np.concatenate([array.ravel() for array in side]) for side in zip(*self.pairs, strict=True)
        )
        return actual, expected

    def has_varying_magnitudes(self) -> bool:
        """Return whether the expected magnitudes differ. A single value would fit any factor or offset."""
        magnitudes = np.abs(self.concatenate_entries()[1])
        return bool(np.ptp(magnitudes) > 1e-3 * magnitudes.max())


def _map_arrays(answer: Any, expected: Any, transform: Callable[[Array, Array], Array]) -> Any:
    """Replace each array in `answer` by `transform` of it and its counterpart in `expected`."""
    if isinstance(expected, list) and any(isinstance(item, list | np.ndarray) for item in expected):
        return [_map_arrays(*pair, transform) for pair in zip(answer, expected, strict=True)]
    actual_array, expected_array = convert_to_array(answer), convert_to_array(expected)
    if actual_array is None or expected_array is None:
        raise ValueError("answer and expected must be numeric")
    if not actual_array.size or not np.isfinite(actual_array).all():
        raise ValueError("answer must be non-empty and finite")
    return transform(np.real_if_close(actual_array * 1.0), expected_array * 1.0)


def _generate_views(rejected_answers: list[RejectedAnswer]) -> Iterator[_ResultView]:
    expected = rejected_answers[0].call.expected
    item_indices = range(len(expected)) if isinstance(expected, list) and 1 < len(expected) <= 8 else ()
    # Single items come first, since they give the more specific diagnosis.
    for item_index in [*item_indices, None]:
        with suppress(ValueError, TypeError, IndexError):
            view = _ResultView(rejected_answers, item_index)
            # If the plain arrays are accepted, the fault is in a type or a label, and any inverse would fit.
            if not view.is_fixed_by(np.asarray):
                yield view


def _is_accepted(rejected: RejectedAnswer, answer: Any) -> bool:
    try:
        rejected.judge.check(answer, rejected.call)
    except Exception:  # a judge that crashes on a transformed answer must not affect the score
        return False
    return True


def _is_close(actual: Array, expected: Array) -> bool:
    absolute_tolerance = 1e-6 * np.abs(expected).max(initial=0)
    return actual.shape == expected.shape and np.allclose(
        actual, expected, rtol=1e-5, atol=absolute_tolerance
    )


def _detect_transpose(view: _ResultView) -> str | None:
    if view.is_fixed_by(np.transpose):
        return f"{view.name} is the transpose of the right one: rows and columns are swapped."
    return None


def _detect_extra_axis(view: _ResultView) -> str | None:
    if view.satisfies_relation(
        lambda actual, expected: actual.ndim != expected.ndim and _is_close(actual.ravel(), expected.ravel())
    ):
        actual, expected = view.pairs[0]
        return (
            f"{view.name} has the right values, but shape {actual.shape} where it should be {expected.shape}."
        )
    return None


def _detect_wrong_sign(view: _ResultView) -> str | None:
    return f"{view.name} has the wrong sign." if view.is_fixed_by(np.negative) else None


def _detect_constant_factor(view: _ResultView) -> str | None:
    actual, expected = view.concatenate_entries()
    is_nonzero = np.abs(expected) > 1e-6 * np.abs(expected).max()
    magnitude = float(np.median(np.abs(actual[is_nonzero] / expected[is_nonzero]))) if is_nonzero.any() else 0
    if not magnitude or abs(magnitude - 1) < 1e-4 or not view.has_varying_magnitudes():
        return None
    # If the judge accepts several answers, `magnitude` is only an estimate.
    factor_names = _NAMED_FACTORS | {
        1 / number: f"1/({name})" if len(name) > 1 and not name.isdigit() else f"1/{name}"
        for number, name in _NAMED_FACTORS.items()
        if number != 1
    }
    nearest_factor = min(factor_names, key=lambda number: abs(math.log(number / magnitude)))
    is_exact = _is_close(np.abs(actual) / magnitude, np.abs(expected))
    if abs(nearest_factor / magnitude - 1) < (1e-5 if is_exact else 0.03):
        magnitude, name = nearest_factor, factor_names[nearest_factor]
    elif is_exact:
        fraction = Fraction(magnitude).limit_denominator(30)
        name = str(fraction) if math.isclose(fraction, magnitude, rel_tol=1e-6) else f"{magnitude:.6g}"
    else:
        return None
    for sign, factor in (("", magnitude), ("-", -magnitude)):
        if view.is_fixed_by(partial(np.multiply, 1 / factor)):
            return f"{view.name} is {sign}{name} times the right one. Look for a constant factor."
    return None


def _detect_constant_offset(view: _ResultView) -> str | None:
    actual, expected = view.concatenate_entries()
    offset = float(np.median((actual - expected).real))
    is_exact = np.allclose(actual - expected, offset, rtol=1e-3, atol=0)
    offset = offset if is_exact else float(f"{offset:.2g}")
    exceeds_noise = is_exact or np.abs(actual - expected - offset).max() < 0.1 * abs(offset)
    if not (
        offset
        and exceeds_noise
        and view.has_varying_magnitudes()
        and view.is_fixed_by(partial(np.add, -offset))
    ):
        return None
    direction = "large" if offset > 0 else "small"
    if math.isclose(abs(offset), 1):
        return f"{view.name} is off by one: too {direction} by exactly 1."
    return f"{view.name} is too {direction} by a constant offset of {abs(offset):.6g}."


def _detect_complement(view: _ResultView) -> str | None:
    if view.has_varying_magnitudes() and view.is_fixed_by(partial(np.subtract, 1)):
        return f"{view.name} is 1 minus the right one."
    return None


def _detect_power(view: _ResultView) -> str | None:
    if view.has_varying_magnitudes():
        for power, name in ((2, "square"), (0.5, "square root"), (-1, "reciprocal")):
            if view.satisfies_relation(
                partial(lambda power, actual, expected: _is_close(actual, expected**power), power)
            ):
                return f"{view.name} is the {name} of the right one."
    return None


def _describe_axis(axis: int, view: _ResultView) -> str:
    dimension_count = max(expected.ndim for _, expected in view.pairs)
    if dimension_count == 1:
        return "entries"
    return ("rows", "columns")[axis] if dimension_count == 2 else f"axis {axis}"


def _detect_reversal(view: _ResultView) -> str | None:
    for axis in range(min(expected.ndim for _, expected in view.pairs)):
        if view.is_fixed_by(partial(np.flip, axis=axis)):
            return f"{view.name} has its {_describe_axis(axis, view)} in reverse order."
    return None


def _slice_axis(array: Array, axis: int, index_range: slice) -> Array:
    return np.moveaxis(array, axis, 0)[index_range]


def _detect_off_by_one(view: _ResultView) -> str | None:
    whole, without_last, without_first = slice(None), slice(-1), slice(1, None)
    # For each error, the slices of the actual and the expected array that are equal.
    slices_by_template = {
        "lacks the last of its {}": (whole, without_last),
        "lacks the first of its {}": (whole, without_first),
        "goes on too long by one of its {}": (without_last, whole),
        "starts too early by one of its {}": (without_first, whole),
        "has its {} shifted one place forward": (without_first, without_last),
        "has its {} shifted one place back": (without_last, without_first),
    }

    def are_slices_close(axis: int, slices: tuple[slice, slice], actual: Array, expected: Array) -> bool:
        return _is_close(_slice_axis(actual, axis, slices[0]), _slice_axis(expected, axis, slices[1]))

    for axis in range(min(expected.ndim for _, expected in view.pairs)):
        is_nonlinear = any(
            np.ptp(np.diff(expected, axis=axis), axis=axis).any()
            for _, expected in view.pairs
            if expected.shape[axis] > 2
        )
        if not is_nonlinear:
            continue
        for template, slices in slices_by_template.items():
            if view.satisfies_relation(partial(are_slices_close, axis, slices)):
                return f"{view.name} is off by one: it {template.format(_describe_axis(axis, view))}."
    return None


def _detect_permutation(view: _ResultView) -> str | None:
    if all(np.all(np.sort(expected) == np.arange(expected.shape[-1])) for _, expected in view.pairs):
        return None  # the expected value is a permutation, so every wrong one has the same values
    if view.has_varying_magnitudes() and view.satisfies_relation(
        lambda actual, expected: _is_close(np.sort(actual, None), np.sort(expected, None))
    ):
        return f"{view.name} has the right values in another order."
    return None


def _detect_overflow(view: _ResultView) -> str | None:
    actual, expected = view.concatenate_entries()
    for bits in (32, 16, 8):
        is_wrapped = ((actual - expected).real % 2**bits == 0) & np.isreal(actual)
        if (
            is_wrapped.all()
            and np.abs(actual).max() < 2**bits
            and view.has_varying_magnitudes()
            and view.satisfies_relation(lambda *_: True)
        ):
            return f"{view.name} wraps around: an integer overflow at {bits} bits. Use a wider type."
    return None


def _detect_truncation(view: _ResultView) -> str | None:
    if len(np.unique(view.concatenate_entries()[0])) > 2:
        for rounding in (np.trunc, np.floor, np.round):
            if view.satisfies_relation(
                partial(
                    lambda rounding, actual, expected: _is_close(actual, rounding(expected.real)), rounding
                )
            ):
                return f"{view.name} is cut to whole numbers. Look for `//`, `int` or an array of integers."
    return None


def _detect_border_errors(view: _ResultView) -> str | None:
    def crop_border(width: int, array: Array) -> Array:
        return array[(slice(width, -width),) * min(array.ndim, 2)]

    def has_large_varying_interior(width: int, array: Array) -> bool:
        if not array.ndim:
            return False
        interior = crop_border(width, array)
        return bool(interior.size >= max(3, array.size / 3) and np.ptp(interior))

    def are_interiors_close(width: int, actual: Array, expected: Array) -> bool:
        return _is_close(crop_border(width, actual), crop_border(width, expected))

    if not view.has_varying_magnitudes():
        return None
    for width in (1, 2, 3):
        # At least two wrong arrays must have a large correct interior, or "only" would mislead.
        informative_count = sum(
            has_large_varying_interior(width, expected)
            for actual, expected in view.pairs
            if not _is_close(actual, expected)
        )
        if informative_count >= 2 and view.satisfies_relation(partial(are_interiors_close, width)):
            is_flat = all(expected.ndim == 1 for _, expected in view.pairs)
            region = "at the borders of the list: its first or last entries" if is_flat else "at the border"
            return f"{view.name} is wrong only {region}, up to {width} deep. Check how you treat the ends."
    return None


def _detect_swapped_items(rejected_answers: list[RejectedAnswer]) -> str | None:
    for rejected in rejected_answers:
        if not (isinstance(rejected.answer, list) and isinstance(rejected.call.expected, list)):
            return None
    length = len(rejected_answers[0].answer)
    if length > 4 or any(len(rejected.answer) != length for rejected in rejected_answers):
        return None
    for first, second in combinations(range(length), 2):
        order = list(range(length))
        order[first], order[second] = second, first
        if all(
            _is_accepted(rejected, [rejected.answer[index] for index in order])
            for rejected in rejected_answers
        ):
            return f"Your result has the right items in the wrong order: swap items {first} and {second}."
    return None


# In order of precedence.
_DETECTORS = (
    _detect_transpose,
    _detect_extra_axis,
    _detect_wrong_sign,
    _detect_constant_factor,
    _detect_overflow,
    _detect_constant_offset,
    _detect_complement,
    _detect_power,
    _detect_reversal,
    _detect_off_by_one,
    _detect_permutation,
    _detect_truncation,
    _detect_border_errors,
)
