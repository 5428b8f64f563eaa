"""Comparing integers, Fractions and Decimals without rounding them to floats."""

import math
from typing import Any
lazy from fractions import Fraction

import numpy as np

from grader.adapters.formatting import format_value
from grader.judges.base import Array, Wrong
from grader.judges.forms import is_exact_number, unwrap_adapters

_MAX_INTEGER_IN_FLOAT = 2**50  # below it, a float still resolves quarters


def find_exact_numbers(value: Any, rounded: Array) -> dict[int, Any]:
    """Return the exact numbers in `value` by flat index, unless its array `rounded` is precise enough."""
    if rounded.dtype.kind in "biu":
        if max(-int(rounded.min(initial=0)), int(rounded.max(initial=0))) < _MAX_INTEGER_IN_FLOAT:
            return {}
    elif isinstance(value, np.ndarray | float):
        return {}
    items = np.array(unwrap_adapters(value), dtype=object).ravel()
    return {
        index: item for index, item in enumerate(items) if type(item) is not float and is_exact_number(item)
    }


def require_exact_numbers(
    answer: Any, expected: dict[int, Any], slack: Array, atol: float, name: str
) -> None:
    """Raise `Wrong` unless the numbers of `answer` equal `expected`, by flat index, within `atol`.

    A float in place of an integer may have a rounding error up to its entry of `slack`. Messages refer to the
    answer as `name`.
    """
    items = np.array(unwrap_adapters(answer), dtype=object)
    flat_items, flat_slack = items.ravel(), np.ravel(slack)
    for index, number in expected.items():
        item = flat_items[index]
        # NumPy scalars would be compared as floats.
        actual = item.item() if isinstance(item, np.generic | np.ndarray) else item
        may_be_rounded = isinstance(number, int) and not is_exact_number(actual)
        if actual != number and not _is_within_tolerance(
            actual, number, flat_slack[index] if may_be_rounded else atol
        ):
            position = [int(axis_index) for axis_index in np.unravel_index(index, items.shape)]
            location = f" at {position}" if position else ""
            advice = (
                " A float cannot hold it."
                if not is_exact_number(actual) and _is_rounding_error(actual, number)
                else ""
            )
            raise Wrong(
                f"{name}{location} is {format_value(actual)}, "
                f"but should be exactly {format_value(number)}.{advice}"
            )


def _is_within_tolerance(actual: Any, expected: Any, tolerance: float) -> bool:
    if not (is_exact_number(actual) or math.isfinite(abs(actual))) or abs(actual.imag) > tolerance:
        return False
    # Comparisons, since subtracting from a forged fraction of megabytes would reduce it in quadratic time.
    center, radius = Fraction(expected), Fraction(float(tolerance))
    return bool(
        center - radius <= (actual.real if isinstance(actual, complex) else actual) <= center + radius
    )


def _is_rounding_error(actual: Any, expected: Any) -> bool:
    is_small_integer = isinstance(expected, int) and abs(expected) < _MAX_INTEGER_IN_FLOAT
    return (
        not is_small_integer
        and math.isfinite(abs(actual))
        and _is_within_tolerance(actual, expected, abs(actual) / 1e9)
    )
