"""The tolerances for results that are computed in less than double precision."""

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.adapters.base import ValueJudge


class Tolerances(NamedTuple):
    """The fields of the `Value` judge."""

    rtol: float
    floor: float
    atol: float


FLOAT32_TOLERANCES = Tolerances(rtol=1e-4, floor=1e-5, atol=1e-6)
_FLOAT16_TOLERANCES = Tolerances(rtol=5e-3, floor=3e-3, atol=1e-6)
_TOLERANCES_BY_DTYPE = {
    "float32": FLOAT32_TOLERANCES,
    "complex64": FLOAT32_TOLERANCES,
    "float16": _FLOAT16_TOLERANCES,
    "complex32": _FLOAT16_TOLERANCES,
    "bfloat16": Tolerances(rtol=3e-2, floor=2e-2, atol=1e-6),
}
_DEFAULT_RTOL = 1e-6  # that of `Value`
_MAX_RESIDUE = 1e-4
_LOW_MANTISSA_BITS = 2**12 - 1


def _is_cancellation_residue(values: NDArray[Any]) -> bool:
    """Return whether the float32 `values` are only the rounding errors of sums that are zero in theory.

    Such an error has few significant bits, unlike a number that is merely small.
    """
    if not np.all(np.abs(values) < _MAX_RESIDUE):
        return False
    low_bits = values[values != 0].view(np.uint32) & _LOW_MANTISSA_BITS
    return 2 * int(np.count_nonzero(low_bits)) <= low_bits.size


def widen_tolerances(judge: ValueJudge, dtype: str, expected: NDArray[Any]) -> ValueJudge:
    """Return `judge` with at least the tolerances of the values `expected`, of `dtype`.

    If its `rtol` is stricter than the default, it is unchanged. A stricter, nonzero `atol` is kept.
    """
    tolerances = _TOLERANCES_BY_DTYPE.get(dtype)
    if tolerances is None or judge.rtol < _DEFAULT_RTOL:
        return judge
    atol = judge.atol or tolerances.atol
    if dtype == "float32" and atol >= tolerances.atol and _is_cancellation_residue(expected):
        atol = max(atol, _MAX_RESIDUE)
    judge_struct: Any = judge
    widened_judge: ValueJudge = copy.replace(
        judge_struct,
        rtol=max(judge.rtol, tolerances.rtol),
        floor=max(judge.floor, tolerances.floor),
        atol=atol,
    )
    return widened_judge
