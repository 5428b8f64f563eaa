"""The judges of choices and rankings, which accept any way of breaking ties."""

from typing import Any

import numpy as np

from grader.judges.base import Array, Call, Judge, Wrong, record_tolerance_fraction
from grader.judges.forms import as_indices, as_permutation


def require_best(choices: Array, costs: Array, message: str, rtol: float = 1e-6) -> None:
    """Raise `Wrong` unless each of `choices`, an index along the last axis of `costs`, has minimal cost.

    `rtol` is the relative tolerance on the cost. `message` starts the feedback, which names a better choice.
    """
    choice_costs = np.take_along_axis(costs, choices[..., None], axis=-1)[..., 0]
    min_costs = costs.min(axis=-1)
    floor = 1e-12 * np.abs(costs[np.isfinite(costs)]).max(initial=0)
    is_suboptimal = ~(choice_costs <= min_costs + rtol * np.abs(min_costs) + floor)
    if is_suboptimal.any():
        first_index = np.unravel_index(np.argmax(is_suboptimal), is_suboptimal.shape)
        prefix = f"At {[int(index) for index in first_index]} you" if first_index else "You"
        raise Wrong(
            f"{message} {prefix} chose {choices[first_index]}, and {costs[first_index].argmin()} is better."
        )
    record_tolerance_fraction(choice_costs - min_costs, rtol * np.abs(min_costs) + floor)


class TieAware(Judge, frozen=True):
    """Accepts any index whose cost is minimal within `rtol`. `costs[..., i]` is the cost of choosing `i`."""

    costs: Array
    rtol: float = 1e-6

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless each index in `answer` has minimal cost. `call` is not used."""
        choices = as_indices(answer, self.costs.shape[:-1], self.costs.shape[-1])
        require_best(choices, self.costs, "The choice is not the best one.", self.rtol)


class Ranking(Judge, frozen=True):
    """Accepts any permutation that sorts the last axis of `costs` in ascending order, within `rtol`."""

    costs: Array
    rtol: float = 1e-6

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless the indices in `answer` sort the costs. `call` is not used."""
        order = as_permutation(answer, self.costs.shape)
        ranked_costs = np.take_along_axis(self.costs, order, axis=-1)
        decreases = np.maximum.accumulate(ranked_costs, axis=-1) - ranked_costs
        allowed = self.rtol * np.abs(self.costs).max()
        if not np.all(decreases <= allowed):
            first_index = np.unravel_index(np.argmax(decreases > allowed), decreases.shape)
            position = [int(index) for index in first_index]
            raise Wrong(
                f"The order is wrong: at {position} stands {order[first_index]}, which belongs earlier."
            )
        record_tolerance_fraction(decreases, allowed)
