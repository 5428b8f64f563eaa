"""Capturing what a student's code prints, and disabling the calls that would wait for a user."""

import builtins
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from grader.execution.emulation import apply_patches

MAX_OUTPUT_BYTES = 2000
_ORIGINAL_INPUT = builtins.input


class _BoundedBuffer(io.RawIOBase):
    name = "<stdout>"

    def __init__(self) -> None:
        self.content = bytearray()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1  # in a child, /dev/null

    def close(self) -> None:
        pass

    def write(self, data: Any) -> int:
        if len(self.content) <= MAX_OUTPUT_BYTES:
            self.content += bytes(data[: MAX_OUTPUT_BYTES + 1])
        return len(data)


class _TruncatingStream(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(text[: MAX_OUTPUT_BYTES + 1])  # encoding all of it would count as the student's memory
        return len(text)


class OutputCapture:
    """Keeps the first `MAX_OUTPUT_BYTES` that are written to `stream`, which replaces stdout and stderr."""

    def __init__(self) -> None:
        self._buffer = _BoundedBuffer()
        self.stream = _TruncatingStream(self._buffer, "utf-8", "backslashreplace", "\n", write_through=True)

    def make_builtins(self) -> dict[str, Any]:
        """Return a child's replacements for the built-in names that notebooks and debuggers use."""
        return NOTEBOOK_BUILTINS | {
            "print": self._print_unless_full,
            "display": lambda *values, **options: self._print_unless_full(*values),
            "breakpoint": ignore_call,
            "exit": sys.exit,
            "quit": sys.exit,
        }

    def _print_unless_full(self, *values: Any, **options: Any) -> None:
        # Formatting arrays is slow, and debug prints must not use up the time limit.
        is_captured = (options.get("file") or sys.stdout) is self.stream
        if not (is_captured and len(self._buffer.content) > MAX_OUTPUT_BYTES):
            builtins.print(*values, **options)

    def pop_text(self) -> str:
        """Return what was printed since the last call, and clear it."""
        content, self._buffer.content = self._buffer.content, bytearray()
        text = content[:MAX_OUTPUT_BYTES].decode(errors="backslashreplace")
        return f"{text}… [cut short]" if len(content) > MAX_OUTPUT_BYTES else text


def ignore_call(*arguments: Any, **options: Any) -> None:
    """Do nothing."""


def _read_input(prompt: object = "") -> str:
    """Return what a scenario's replacement of `input` returns. Without one, raise EOFError."""
    if builtins.input is _ORIGINAL_INPUT:
        raise EOFError("input() cannot be used, since nobody is there to type")
    return builtins.input(prompt)


class _IPythonStub:
    """The result of `get_ipython()`, on which an exported notebook calls its magics."""

    def __getattr__(self, name: str) -> Any:
        return ignore_call


NOTEBOOK_BUILTINS: dict[str, Any] = {"display": print, "get_ipython": _IPythonStub, "input": _read_input}


def disable_debugger() -> None:
    """Make `pdb.set_trace` a no-op."""
    import pdb

    vars(pdb)["set_trace"] = ignore_call


@contextmanager
def suppress_plots() -> Iterator[None]:
    """Make `plt.show()` and `plt.pause()` free their figures and return at once."""
    pyplot: Any = sys.modules.get("matplotlib.pyplot")
    patches = {
        (pyplot, "show"): lambda *args, **options: pyplot.close("all"),
        (pyplot, "pause"): ignore_call,
    }
    with apply_patches(patches if pyplot else {}):
        yield
