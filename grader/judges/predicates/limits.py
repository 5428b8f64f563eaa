"""Bounds on the time and memory that the grader spends on untrusted operands."""

import os
import select
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn
lazy import resource

import msgspec

from grader.codec.operands.decoding import is_numeric_array
from grader.judges.predicates.costs import HighCostError, is_cost_checked

MAX_CPU_SECONDS = 10
MAX_MEMORY_BYTES = 2**30

_MAX_WALL_SECONDS = 120  # only a deadlock exceeds this timeout
_MAX_IN_PROCESS_BYTES = 2**17


class LimitExceededError(Exception):
    """A function needed more than `MAX_CPU_SECONDS` or `MAX_MEMORY_BYTES`."""


def run_with_limits[T](function: Callable[[], T], encoded_operands: Sequence[bytes], result_type: Any) -> T:
    """Return the result of `function`, which decodes `encoded_operands` and evaluates predicates on them.

    It runs in this process while each operation is certainly cheap, and otherwise again in a forked process
    with limits. So it must have no side effects, and msgspec must support its `result_type`. As with
    confinement, only Linux enforces the limits.
    """
    if sys.platform != "linux":
        try:
            return function()
        except MemoryError:
            raise LimitExceededError from None
    if sum(len(data) for data in encoded_operands if not is_numeric_array(data)) <= _MAX_IN_PROCESS_BYTES:
        token = is_cost_checked.set(True)
        try:
            with suppress(HighCostError, MemoryError):
                return function()
        finally:
            is_cost_checked.reset(token)
    elif "pandas" not in sys.modules and any(b"\xa6pandas" in data for data in encoded_operands):
        with suppress(ImportError):  # each forked process would import it again for this MessagePack tag
            import_module("pandas")
    return msgspec.msgpack.decode(_run_in_subprocess(function), type=result_type)


def _run_in_subprocess(function: Callable[[], Any]) -> bytes:
    read_descriptor, write_descriptor = os.pipe()
    with open(read_descriptor, "rb") as reader:
        try:
            with warnings.catch_warnings(action="ignore"):  # about the threads of BLAS
                process_id = os.fork()
            if process_id == 0:
                _write_result(function, write_descriptor)
        finally:
            os.close(write_descriptor)
        try:
            poller = select.poll()
            poller.register(reader, select.POLLIN)
            length = int.from_bytes(reader.read(8)) if poller.poll(_MAX_WALL_SECONDS * 1000) else 0
            data = reader.read(length)
        finally:
            os.kill(process_id, signal.SIGKILL)
            os.waitpid(process_id, 0)
    if not length or len(data) != length:
        raise LimitExceededError
    return data


def _write_result(function: Callable[[], Any], descriptor: int) -> NoReturn:
    """In the forked process: apply the limits, write the result of `function` to `descriptor`, and exit."""
    try:
        address_space_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        for kind, limit in (
            (resource.RLIMIT_AS, address_space_bytes + MAX_MEMORY_BYTES),
            (resource.RLIMIT_CPU, MAX_CPU_SECONDS),
            (resource.RLIMIT_CORE, 0),
        ):
            with suppress(ValueError):  # the hard limit is already lower
                resource.setrlimit(kind, (limit, limit))
        data = msgspec.msgpack.encode(function())
        with open(descriptor, "wb") as writer:
            writer.write(len(data).to_bytes(8) + data)
    finally:
        os._exit(0)
