"""The protocol between the grader and a child process. Every message from the child is untrusted."""

import struct
from collections.abc import Collection
from typing import Annotated

import msgspec
from msgspec import Struct

from grader.codec import MAX_ANSWER_BYTES
from grader.models.notebooks import CellSeed
from grader.models.program import CompiledProgram
from grader.models.suite import PlotMode

LENGTH_PREFIX = struct.Struct("<Q")
MAX_REPLY_BYTES = MAX_ANSWER_BYTES + 2**20
SITE_SEPARATOR = "\n"  # between the rule and the source location of a guarded site
MAX_USAGE_LENGTH = 500  # of each list in a `RuleUsage`, and of each of its strings

_USAGE_BOUND = msgspec.Meta(max_length=MAX_USAGE_LENGTH)
_BoundedStrings = Annotated[list[Annotated[str, _USAGE_BOUND]], _USAGE_BOUND]


class ProtocolMessage(Struct, tag=True, array_like=True):
    """The base class of all messages. The tag is the class name."""


class LoadRequest(ProtocolMessage):
    """Load `program` without `skipped_steps`, under a memory limit of `memory_mb`."""

    program: CompiledProgram
    skipped_steps: set[int]
    memory_mb: int
    is_notebook: bool = False  # `program` has no modules, and its code arrives in `CellRequest`s


class CellRequest(ProtocolMessage):
    """Run the marshalled top-level `statements` of a notebook's cell, up to the first exception.

    The child sends a `StepStartedReply` before each statement but the first.
    """

    label: str
    source: str
    statements: list[bytes]
    is_isolated: bool
    seed: CellSeed | None


class CaseRequest(Struct, array_like=True):
    """The serialized arguments of one call. `seed` seeds the random sources before it."""

    seed: int
    args: list[bytes]
    kwargs: dict[str, bytes] = {}
    scenario: str = ""  # a key of the request's `scenario_sources`; empty for a plain call
    keep_types: bool = False  # the reply names the type of each sequence
    plot_mode: PlotMode = ""


class RuleRequest(Struct, array_like=True):
    """The rules whose use the replies report. If `is_enforced`, the code that `forbid` covers is skipped."""

    forbid: list[str]
    must_call: list[str]
    is_enforced: bool = False
    tracks_mutations: bool = False  # skipped code poisons the callers' containers that it would have mutated


class RuleUsage(Struct, array_like=True):
    """The guarded sites that one case reached, and the required calls that no earlier case had made."""

    reached_sites: _BoundedStrings
    called_names: _BoundedStrings

    def find_sites(self, rules: Collection[str]) -> list[tuple[str, str]]:
        """Return the rule and the source location of each reached site of one of `rules`."""
        sites = (site.partition(SITE_SEPARATOR) for site in self.reached_sites)
        return [(rule, location) for rule, _, location in sites if rule in rules]


class CallRequest(ProtocolMessage):
    """Call one function of a loaded module, or a scenario, once for each of `cases`."""

    module_index: int
    function_name: str
    cases: list[CaseRequest]
    scenario_sources: dict[str, str] = {}  # by the name of the function that each defines
    rules: RuleRequest | None = None
    cpu_seconds: float | None = None  # a limit for each case, which replaces the limit for all of them


class CaseReadyReply(ProtocolMessage):
    """The arguments of a timed case are decoded. The child waits for a `StartCaseRequest`."""


class StartCaseRequest(ProtocolMessage):
    """Run the timed case: the parent has read the child's clock."""


class StepRequest(ProtocolMessage):
    """Run a deferred top-level statement. A `seed` seeds the random sources before it."""

    step_index: int
    seed: int | None


class VariableRequest(ProtocolMessage):
    """Return the global `name` of a module or, given a `replacement`, bind it to that encoded value."""

    module_index: int
    name: str
    replacement: bytes | None = None
    keep_types: bool = False


class ReadyReply(ProtocolMessage):
    """Sent once confinement is applied, before any student code runs."""


class StepStartedReply(ProtocolMessage):
    """A top-level statement is starting. A `step_index` of None stands for consecutive inert ones."""

    step_index: int | None


class ExceptionReply(ProtocolMessage):
    """An exception that a call or a top-level statement raised."""

    exception_type: str
    message: str
    frames: list[tuple[str, int, str]]  # label, line and function, of the student's frames only
    output: str = ""
    base_types: list[str] = []  # the names of the exception's base classes
    scenario_line: int = 0  # the line of the scenario's source that was running, if any
    rule_usage: RuleUsage | None = None

    @property
    def is_binding_error(self) -> bool:
        """Whether it is a TypeError that a plain call raised before the function's body was entered."""
        return self.exception_type == "TypeError" and not (self.frames or self.scenario_line)


class LoadReply(ProtocolMessage):
    """Loading has finished. `failures` holds the exceptions by step index."""

    failures: dict[int, ExceptionReply]


class ReturnReply(ProtocolMessage):
    """The serialized return value of one call, and its printed output."""

    value: bytes
    output: str = ""
    mutated_indices: list[int] = []  # the indices of the arguments that the call mutated
    rule_usage: RuleUsage | None = None


class FinishedReply(ProtocolMessage):
    """All cases have run. `is_dirty` means that the calls leaked threads or much memory."""

    is_dirty: bool
    is_scratch_full: bool = False


class RelayMessage(ProtocolMessage):
    """A remote call or its result, relayed between the student's process and the reference process."""

    payload: bytes


Request = (
    LoadRequest | CellRequest | CallRequest | StepRequest | VariableRequest | StartCaseRequest | RelayMessage
)
Reply = (
    ReadyReply
    | StepStartedReply
    | LoadReply
    | CaseReadyReply
    | ReturnReply
    | ExceptionReply
    | FinishedReply
    | RelayMessage
)
decode_request = msgspec.msgpack.Decoder(Request).decode
decode_reply = msgspec.msgpack.Decoder(Reply).decode
_encode_message = msgspec.msgpack.Encoder().encode


def encode_frame(message: ProtocolMessage) -> bytes:
    """Serialize `message` with a length prefix."""
    data = _encode_message(message)
    return LENGTH_PREFIX.pack(len(data)) + data
