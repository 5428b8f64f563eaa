"""Patches of library functions that make harmless code behave identically under every backend."""

import _multiprocessing
import os
import random
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import numpy as np

from grader.execution.audit_hook import is_inside_directories
from grader.execution.library_state import run_workers_in_process, seed_libraries

RECURSION_LIMIT = 10_000  # high, so that few answers depend on a top-level call that raises it
_COMMAND_NOT_FOUND = 127 << 8  # the status of `os.system` where no shell can start
_DEFAULT_STACK_BYTES, _MIN_STACK_BYTES = 8 * 2**20, 2**19

type Patches = Mapping[tuple[Any, str], Any]

_entropy_source = random.Random(0)
_original_seed = random.Random.seed


def seed_random_sources(seed: int) -> None:
    """Seed `random`, the replacement for system entropy, and the libraries' global generators with `seed`."""
    random.seed(seed)
    _original_seed(_entropy_source, -seed - 2**32)  # a different stream from that of `random`
    if "numpy.random" in sys.modules:  # a self-test imports it only for code that references it
        np.random.seed(seed)
    seed_libraries(seed)


def _seed_without_system_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
    _original_seed(self, _entropy_source.getrandbits(128) if a is None else a, version)


class _ThreadSemLock:
    """Replaces the semaphores of `multiprocessing`, which need /dev/shm. Only threads can share it."""

    SEM_VALUE_MAX = 2**31 - 1
    name = None
    handle = 0

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue = kind, maxvalue
        self._value, self._depth, self._owner = value, 0, 0
        self._is_recursive = kind == 0
        self._condition = threading.Condition()

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        with self._condition:
            if not (self._is_recursive and self._is_mine()):
                if not self._condition.wait_for(self._get_value, timeout if block else 0):
                    return False
                self._value -= 1
            self._depth, self._owner = self._depth + 1, threading.get_ident()
            return True

    def release(self) -> None:
        with self._condition:
            if self._value >= self.maxvalue:
                raise ValueError("semaphore or lock released too many times")
            self._depth -= 1
            if not (self._is_recursive and self._depth):
                self._value += 1
                self._condition.notify()

    __enter__ = acquire

    def __exit__(self, *exception: object) -> None:
        self.release()

    # `multiprocessing` calls these by name.
    def _get_value(self) -> int:
        return self._value

    def _count(self) -> int:
        return self._depth

    def _is_zero(self) -> bool:
        return not self._value

    def _is_mine(self) -> bool:
        return self._depth > 0 and self._owner == threading.get_ident()


@contextmanager
def apply_patches(patches: Patches) -> Iterator[None]:
    """Set each (object, attribute name) of `patches` to its value, and restore the originals on exit."""
    originals = {target: getattr(*target) for target in patches}
    try:
        for target, replacement in patches.items():
            setattr(*target, replacement)
        yield
    finally:
        for target, original in originals.items():
            setattr(*target, original)


@contextmanager
def emulate_common_environment() -> Iterator[None]:
    """Tie all randomness to `seed_random_sources`, use thread locks, and raise the recursion limit."""
    patches: Patches = {
        (random.Random, "seed"): _seed_without_system_entropy,
        (random, "seed"): partial(_seed_without_system_entropy, vars(random)["_inst"]),
        # The source of `SystemRandom`, `secrets`, and NumPy's generators without a seed.
        (random, "_urandom"): _entropy_source.randbytes,
        (os, "urandom"): _entropy_source.randbytes,
        (_multiprocessing, "SemLock"): _ThreadSemLock,
    }
    recursion_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(recursion_limit, RECURSION_LIMIT))
    try:
        with apply_patches(patches), run_workers_in_process():
            yield
    finally:
        sys.setrecursionlimit(recursion_limit)


def emulate_missing_shell() -> AbstractContextManager[None]:
    """Return a context in which `os.system` runs nothing and returns a failure, as under seccomp."""
    return apply_patches({(os, "system"): lambda command: _COMMAND_NOT_FOUND})


def emulate_scratch_metadata(scratch_directory: str) -> None:
    """Emulate `chmod`, `utime` and `truncate` for the files in `scratch_directory`.

    seccomp denies these calls for every path, but there they are harmless, and `shutil` needs them.
    """

    def emulate_call(name: str, substitute: Callable[..., object]) -> None:
        original = getattr(os, name)

        def call_or_substitute(path: Any, *arguments: Any, **keywords: Any) -> None:
            try:
                original(path, *arguments, **keywords)
            except PermissionError:
                if not (
                    isinstance(path, int)
                    or is_inside_directories(path, [os.path.realpath(scratch_directory)])
                ):
                    raise
                substitute(path, *arguments, **keywords)

        setattr(os, name, call_or_substitute)

    def require_file(path: Any, *arguments: Any, dir_fd: int | None = None, **keywords: Any) -> None:
        os.stat(path, dir_fd=dir_fd)

    def truncate_open_file(path: Any, length: int) -> None:
        with open(path, "r+b") as file:
            file.truncate(length)

    for name in ("chmod", "fchmod", "utime"):
        emulate_call(name, require_file)
    emulate_call("truncate", truncate_open_file)


def limit_thread_stacks(memory_bytes: int) -> None:
    """Give each additional thread a smaller stack, so that the stacks fit within `memory_bytes`.

    A stack counts against the address space limit even if it is unused.
    """
    start_thread, set_stack_size = threading.Thread.start, threading.stack_size

    def start_with_bounded_stack(thread: threading.Thread) -> None:
        with lock:
            requested_bytes = set_stack_size()
            max_bytes = max(_MIN_STACK_BYTES, memory_bytes // 3 // threading.active_count() ** 2)
            set_stack_size(min(requested_bytes or _DEFAULT_STACK_BYTES, max_bytes))
            try:
                start_thread(thread)
            finally:
                set_stack_size(requested_bytes)

    lock = threading.Lock()
    threading.Thread.start = start_with_bounded_stack  # type: ignore[assignment, method-assign]
