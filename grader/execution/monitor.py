"""Exchanging messages with a child process while enforcing its resource limits."""

import math
import os
import selectors
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from grader.execution import messages
from grader.execution.backend import TerminationCause
from grader.execution.messages import ProtocolMessage, Reply
from grader.execution.process import ChildProcess
from grader.execution.timer import POLL_SECONDS, ExecutionTimer
from grader.models.sandbox import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES

MAX_THREADS = 128
_WALL_TIME_FACTOR = 30  # a process that neither runs nor sleeps may take this multiple of its timeout
# Allowances for resident libraries, where no address space limit applies first.
_INTERPRETER_MB, _FRAMEWORK_INTERPRETER_MB = 400, 1500


class TerminationError(Exception):
    """The child process has exited, exceeded a limit or violated the protocol, as `cause` says."""

    def __init__(self, cause: TerminationCause) -> None:
        self.cause = cause


class DeadlineExceededError(Exception):
    """The deadline of the whole run has passed, regardless of this process's own timeout."""


class ProcessMonitor:
    """Exchanges messages with `process`, and polls its resource usage. `timer` also counts sleep time.

    `has_framework` says that the process has imported a deep learning framework.
    """

    def __init__(
        self, process: ChildProcess, memory_mb: int, deadline: float = math.inf, has_framework: bool = False
    ) -> None:
        self.process = process
        self.deadline = deadline  # on the monotonic clock
        self.memory_mb = memory_mb
        self._interpreter_mb = _FRAMEWORK_INTERPRETER_MB if has_framework else _INTERPRETER_MB
        self.timer = ExecutionTimer()
        self._read_buffer = bytearray()
        self._write_buffer = memoryview(b"")
        self._psutil_process: Any = None
        self._next_poll_time = 0.0
        process.connection.setblocking(False)
        self._selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._selector.register(process.connection, selectors.EVENT_READ)

    def send_request(self, message: ProtocolMessage, timeout_seconds: float) -> None:
        """Send `message`, and restart the timer with `timeout_seconds`."""
        # The process waited for this request, and that time is not counted.
        self.timer.restart(timeout_seconds)
        self._next_poll_time = time.monotonic() + POLL_SECONDS
        self.forward_message(message)

    def read_timer(self) -> float:
        """Sample the CPU clock now, and return the timer's total. Polls alone omit the first interval."""
        self.timer.add_sample(self._sample_usage()[0])
        return self.timer.elapsed_seconds

    def forward_message(self, message: ProtocolMessage) -> None:
        """Send `message` without restarting the timer of the last request."""
        self._write_buffer = memoryview(messages.encode_frame(message))
        self._write_socket()

    def receive_reply(self) -> Reply:
        """Wait for the next reply. Raise `TerminationError` or `DeadlineExceededError` at a limit."""
        while (reply := self._pop_buffered_reply()) is None:
            events = self._selector.select(max(0.0, self._next_poll_time - time.monotonic()))
            if events:
                self._write_socket()
                self._read_socket()
            if time.monotonic() >= self._next_poll_time:
                self._enforce_limits(is_socket_idle=not events)
                self._next_poll_time = time.monotonic() + POLL_SECONDS
        return reply

    def _write_socket(self) -> None:
        if self._write_buffer:
            try:
                self._write_buffer = self._write_buffer[self.process.connection.send(self._write_buffer) :]
            except BlockingIOError:
                pass
            except OSError:
                raise TerminationError("ended") from None
            event_mask = selectors.EVENT_READ | (selectors.EVENT_WRITE if self._write_buffer else 0)
            self._selector.modify(self.process.connection, event_mask)

    def _read_socket(self) -> None:
        try:
            data = self.process.connection.recv(2**16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            raise TerminationError("ended")
        self._read_buffer += data

    def _pop_buffered_reply(self) -> Reply | None:
        header_size = messages.LENGTH_PREFIX.size
        if len(self._read_buffer) < header_size:
            return None
        (length,) = messages.LENGTH_PREFIX.unpack_from(self._read_buffer)
        if length > messages.MAX_REPLY_BYTES:
            raise TerminationError("protocol_error")
        if len(self._read_buffer) < header_size + length:
            return None
        data = self._read_buffer[header_size : header_size + length]
        del self._read_buffer[: header_size + length]
        try:
            return messages.decode_reply(data)
        except msgspec.MsgspecError, ValueError, RecursionError:
            raise TerminationError("protocol_error") from None

    def _sample_usage(self) -> tuple[float, bool, int, int]:
        """Return the CPU seconds, whether the process is sleeping, its thread count and resident bytes."""
        try:
            import psutil  # deferred, since most replies arrive before the first poll
        except ImportError:  # a self-test must stop an infinite loop on any system
            return time.monotonic(), False, 1, 0
        try:
            process = self._psutil_process = self._psutil_process or psutil.Process(self.process.pid)
            with process.oneshot():
                is_asleep = process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED)
                cpu_seconds = _read_cpu_clock(self.process.pid) or sum(process.cpu_times()[:2])
                thread_count = process.num_threads()
                if is_asleep and 1 < thread_count <= MAX_THREADS:
                    # The status is that of the main thread, which may be waiting for a running one.
                    is_asleep = cpu_seconds == self.timer.last_cpu_seconds and not _has_runnable_thread(
                        self.process.pid
                    )
                return cpu_seconds, is_asleep, thread_count, process.memory_info().rss
        except psutil.Error:
            raise TerminationError("ended") from None

    def _enforce_limits(self, is_socket_idle: bool) -> None:
        cpu_seconds, is_asleep, thread_count, resident_bytes = self._sample_usage()
        # On a busy machine, the process may have replied and gone to sleep since the socket was checked.
        is_sleep_counted = is_socket_idle and is_asleep and not self._selector.select(0)
        self.timer.add_sample(cpu_seconds, POLL_SECONDS / (1 if is_sleep_counted else _WALL_TIME_FACTOR))
        if thread_count > MAX_THREADS:
            raise TerminationError("threads")
        if resident_bytes > (self.memory_mb + self._interpreter_mb) * 2**20:
            raise TerminationError("memory")
        self.enforce_scratch_limit()
        if self.timer.is_expired:
            raise TerminationError("time")
        if time.monotonic() > self.deadline:
            raise DeadlineExceededError

    def enforce_scratch_limit(self) -> None:
        """Raise `TerminationError` if a polled scratch directory exceeds its size or file count limit."""
        if self.process.polled_scratch_directory and _exceeds_scratch_limits(
            self.process.polled_scratch_directory
        ):
            raise TerminationError("scratch")


def _read_cpu_clock(pid: int) -> float | None:
    """Return the CPU seconds of `pid` on Linux, where psutil rounds them to ticks of 10 ms, or else None."""
    if sys.platform == "linux":
        with suppress(OSError):
            return time.clock_gettime(~pid << 3 | 2)  # the id that clock_getcpuclockid(3) returns
    return None


def _has_runnable_thread(pid: int) -> bool:
    """Return whether a thread of `pid` is running, or waiting for a core or the disk. Linux only."""
    for path in Path(f"/proc/{pid}/task").glob("*/stat"):
        with suppress(OSError):  # the thread has just ended
            if path.read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D"):
                return True
    return False


def _exceeds_scratch_limits(scratch_directory: str) -> bool:
    directories, file_count, total_bytes = [scratch_directory], 0, 0
    try:
        for directory in directories:  # subdirectories are appended during the loop
            with os.scandir(directory) as entries:
                for entry in entries:
                    file_count, total_bytes = (
                        file_count + 1,
                        total_bytes + entry.stat(follow_symlinks=False).st_size,
                    )
                    if file_count >= MAX_SCRATCH_FILES or total_bytes >= MAX_SCRATCH_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        directories.append(entry.path)
    except FileNotFoundError:
        return False  # a file was just removed; the next poll counts again
    except OSError:
        return True  # an unreadable directory could have any size
    return False
