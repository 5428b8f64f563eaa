"""The `Judge` base class, and the assertions that judges use to reject an answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from grader.errors import Wrong as Wrong

Array = NDArray[Any]
_collectors: list[list[float]] = []


class Call(NamedTuple):
    """The arguments of one case, and the reference's return value for them."""

    args: tuple[Any, ...]
    expected: Any


class Judge(msgspec.Struct, frozen=True, eq=False):
    """Decides whether an answer is right. Its fields are data, stored with the case."""

    # True if neither the judge's fields nor its code reveal the answer, and it needs no expected value.
    # It then also judges the public cases of a sealed function.
    reveals_nothing: ClassVar[bool] = False

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` is right for `call`. Any other exception is a grader fault."""
        raise NotImplementedError

    def check_together(self, answers: Sequence[Any], calls: Sequence[Call]) -> None:
        """Judge the `answers` to the `calls` of one part as a whole, once each has passed `check`."""

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether the wrong `answer` to `call` has the same fault as `mistake`, a different value.

        `mistake` is what a known mistake returned for `call`.
        """
        return False


def require(condition: Any, message: str) -> None:
    """Raise `Wrong(message)` unless `condition` is true.

    State conditions positively (`error <= limit`), so that NaN fails them.
    """
    if not condition:
        raise Wrong(message)


def require_within(error: Any, allowed: Any, message: str) -> None:
    """Raise `Wrong(message)` unless `error <= allowed`, for numbers or for every entry of arrays.

    An audit records the fraction of `allowed` that an accepted answer uses.
    """
    require(np.all(error <= allowed), message)
    record_tolerance_fraction(error, allowed)


def record_tolerance_fraction(error: Any, allowed: Any) -> None:
    """Record the largest accepted ratio of `error` to `allowed`, if an audit is collecting them."""
    if _collectors:
        with np.errstate(all="ignore"):
            fractions = np.divide(error, allowed)
        _collectors[-1].append(
            float(np.max(fractions, initial=0, where=np.isfinite(fractions) & (fractions <= 1)))
        )


@contextmanager
def collect_tolerance_fractions() -> Iterator[list[float]]:
    """Yield a list that receives the fraction of its tolerance that each accepted comparison uses."""
    _collectors.append([])
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()
