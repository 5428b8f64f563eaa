"""What a `NotebookSession` receives and returns."""

from collections.abc import Callable

from msgspec import Struct

from grader.execution.backend import Termination
from grader.execution.messages import ExceptionReply
from grader.models.notebooks import CellSeed

# The built-in function by which a test's code sends operands: `__observe__(check_index, *operands)`.
OBSERVE_BUILTIN = "__observe__"

# Receives the untrusted payload of an observation in the grader's process, and returns the reply's payload.
type Observer = Callable[[bytes], bytes]


class NotebookEnvironment(Struct):
    """The process in which a notebook runs. `files` are by path, relative to its working directory."""

    files: dict[str, bytes]
    packages: list[str]  # that may be imported
    libraries: list[str]  # the modules that the notebook imports, which decide what is preloaded
    seed: CellSeed | None = None
    # Written only where `files` has no such path, and only while the scratch directory has space for them.
    student_files: dict[str, bytes] = {}
    adapters_source: str = ""  # the assignment's judges.py, if it defines type adapters
    min_cell_seconds: float = 0.0  # repeated timeouts never lower a cell's limit below it


class CellCode(Struct, frozen=True):
    """The plain Python `source` of one cell or test. `label` is the file name of its stack frames."""

    label: str
    source: str
    is_isolated: bool = False  # it runs in a copy of the globals
    is_seeded: bool = True  # the environment's seed is applied before it


class CellResult(Struct):
    """The outcome of one cell. At most one of `exception` and `termination` is set."""

    exception: ExceptionReply | None = None
    termination: Termination | None = None
    output: str = ""
    seconds: float = 0.0
