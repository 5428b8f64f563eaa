"""The interface through which grading runs a student's code.

`session.ExecutionSession` implements it with a child process, and `in_process.InProcessBackend` with the
current process. Both pass each request to `calls.execute_request`, which implements every request type.
"""

from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from grader.execution.messages import CallRequest, ExceptionReply, ReturnReply
from grader.models.settings import Limits

TerminationCause = Literal["time", "memory", "threads", "scratch", "ended", "protocol_error"]


class Termination(NamedTuple):
    """The reason why an execution ended early."""

    cause: TerminationCause
    exit_description: str = ""  # the signal or the exit code, if `cause` is "ended"


class ExecutionResult(Struct):
    """One reply for each case, up to the case in which the execution was terminated.

    The dicts are by case index. `grading.case_runs` fills the last two, as it combines several requests.
    """

    replies: list[ReturnReply | ExceptionReply] = []
    termination: Termination | None = None
    has_inherited_state: bool = False  # another function had been called in the same process
    case_seconds: dict[int, float] = {}  # the time of each timed case
    case_terminations: dict[int, Termination] = {}  # of timed cases, whose replies are placeholders
    # The replies with forbidden code skipped. None stands for a termination.
    enforced_replies: dict[int, ReturnReply | ExceptionReply | None] = {}


class ExecutionBackend(Protocol):
    """Holds a student's modules, and executes requests on them. It never judges a reply."""

    def execute(self, request: CallRequest, limits: Limits) -> ExecutionResult:
        """Run the cases of `request` in order. `limits` apply to all of them together."""

    def terminate_process(self) -> None:
        """Discard the state that earlier requests left, if the backend has a process of its own."""
