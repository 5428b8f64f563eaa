"""The judge of optimisers, which accepts any answer whose objective is close to a proven lower bound."""

from typing import Any

import numpy as np

from grader.judges.base import Call, Judge, require, require_within
from grader.judges.forms import as_array


class Certificate(Judge, frozen=True, kw_only=True):
    """Accepts an answer whose objective exceeds `bound` by at most the relative tolerance `rtol`.

    A subclass defines `objective`. `bound` is a lower bound on the minimum, such as a dual value.
    """

    bound: float
    rtol: float

    def objective(self, answer: Any, call: Call) -> float:
        """Return the value to be minimised for `answer` to `call`. Raise `Wrong` if it is infeasible."""
        raise NotImplementedError

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless the objective of `answer` to `call` is within `rtol` of `bound`."""
        objective = self.objective(answer, call)
        threshold = self.bound + self.rtol * abs(self.bound)
        require(
            objective <= threshold + 1e6 * (abs(threshold) + 1),
            f"Your result has objective {objective:.3g}: the iteration diverges. "
            "Check the step's sign and size.",
        )
        require_within(
            objective - self.bound,
            threshold - self.bound,
            f"Your result has objective {objective:.6g}, and the target is {threshold:.6g} or less. "
            "Either the iteration stops too early, or it minimises something else.",
        )

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether `answer` is ten times closer to `mistake` than `mistake` is to `call.expected`.

        Two solvers of the same wrong problem converge to nearly the same point.
        """
        answer_array, mistake_array = (
            as_array(value, np.shape(call.expected)) for value in (answer, mistake)
        )
        return bool(
            np.linalg.norm(answer_array - mistake_array) < 0.1 * np.linalg.norm(mistake_array - call.expected)
        )
