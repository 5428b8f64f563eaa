"""The message for an answer of the wrong type, which adapters and judges share."""

import numbers
from typing import Any

import numpy as np

from grader.errors import Wrong

RESULT_NAME = "The result"


def describe_value(value: Any) -> str:
    """Return a noun phrase for the type and size of the decoded `value`."""
    if value is None:
        return "None"
    if hasattr(value, "describe_value"):  # an adapter, or a placeholder
        return value.describe_value()
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list):
        return f"a sequence of length {len(value)}"
    if isinstance(value, set):
        return f"a set of size {len(value)}"
    if isinstance(value, numbers.Number):
        return "a single number"
    return "text" if isinstance(value, str) else f"a {type(value).__name__}"


class MissingReturnError(Wrong):
    """The result is None. `mismatch` is the message without the advice, which does not apply to an item."""

    def __init__(self, mismatch: str) -> None:
        super().__init__(f"{mismatch} Is a `return` missing?")
        self.mismatch = mismatch


def make_mismatch_error(answer: Any, description: str, name: str) -> Wrong:
    """Return the error that `answer`, referred to as `name`, does not match `description`."""
    message = f"{name} is {describe_value(answer)}, but should be {description}."
    return MissingReturnError(message) if answer is None and name == RESULT_NAME else Wrong(message)
