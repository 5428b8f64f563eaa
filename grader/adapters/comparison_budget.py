"""The operations that all comparisons of one function's answers may spend beyond their own allowances."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_SHARED_COST = 1_000_000  # one unit is about one multiplication of multiple precision

_remaining_cost: ContextVar[float | None] = ContextVar("remaining_cost", default=None)


@contextmanager
def share_comparison_budget() -> Iterator[None]:
    """Make the comparisons inside the context share one budget."""
    token = _remaining_cost.set(_SHARED_COST)
    try:
        yield
    finally:
        _remaining_cost.reset(token)


def get_remaining_cost() -> float:
    """Return what remains of the shared budget. Outside `share_comparison_budget`, that is all of it."""
    remaining_cost = _remaining_cost.get()
    return _SHARED_COST if remaining_cost is None else remaining_cost


def charge_shared_cost(cost: float) -> None:
    """Subtract `cost` from the shared budget, if there is one."""
    if (remaining_cost := _remaining_cost.get()) is not None:
        _remaining_cost.set(max(0, remaining_cost - cost))
