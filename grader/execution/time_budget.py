"""A time budget that all sessions of one submission share."""

import math
from collections import defaultdict
from collections.abc import Hashable

from msgspec import Struct

from grader.execution.backend import ExecutionResult, Termination
from grader.execution.messages import ExceptionReply


class LoadHistory(Struct):
    """The failures of earlier loads of one program. They precede every case, so students may see them."""

    failed_steps: dict[int, ExceptionReply | Termination] = {}
    skipped_steps: set[int] = set()
    seconds_lost: float = 0.0
    experiment_seconds_lost: float = 0.0
    fatal_termination: Termination | None = None


class TimeBudget:
    """A deadline for several sessions, and a cache of the loads and requests that exceeded a limit."""

    def __init__(self) -> None:
        self.load_histories: dict[Hashable, LoadHistory] = defaultdict(LoadHistory)  # by program key
        self.terminated_results: dict[Hashable, ExecutionResult] = {}  # by program key, function and cases
        self.start_round(1.0, math.inf)

    def start_round(self, timeout_fraction: float, deadline: float) -> None:
        """Give each request `timeout_fraction` of its timeout, up to `deadline` on the monotonic clock."""
        self.timeout_fraction, self.deadline = timeout_fraction, deadline
        self.interrupted_functions: set[str] = set()  # terminated in this round before their timeout
        self.killed_functions: set[str] = set()  # their process got SIGKILL, as when memory runs out
