"""An audit hook that restricts graded code, so that `check` and `grade` raise the same errors.

The hook is not a security boundary, since code can disable it. In `grade`, the kernel also enforces
the rules.
"""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

lazy from grader.execution.confinement.paths import list_readable_paths

_DENIED_EVENTS = {
    *("subprocess.Popen", "_posixsubprocess.fork_exec", "_winapi.CreateProcess", "os.startfile"),
    *("os.fork", "os.forkpty", "os.exec", "os.spawn", "os.posix_spawn", "os.link", "os.symlink"),
    *("socket.__new__", "socket.bind", "socket.connect", "socket.sendto", "socket.getaddrinfo"),
    *("socket.gethostbyname", "socket.gethostbyaddr"),
}
_READ_EVENTS = {"open", "os.listdir", "os.scandir"}
# The number of leading arguments that are paths.
_PATH_ARGUMENT_COUNTS = {"os.rename": 2} | dict.fromkeys(
    [
        *_READ_EVENTS,
        "os.mkdir",
        "os.rmdir",
        "os.remove",
        "os.chmod",
        "os.utime",
        "os.truncate",
        "sqlite3.connect",
    ],
    1,
)
_AUDITED_EVENTS = frozenset([*_DENIED_EVENTS, *_PATH_ARGUMENT_COUNTS])
# Imports read caches, Matplotlib looks for fonts, and tracebacks read source files.
_EXEMPT_MODULES = ("importlib", "matplotlib.font", "linecache")

# Also a FileNotFoundError, so that the outcome does not depend on which files a machine has.
_UnreachableFileError = type("PermissionError", (PermissionError, FileNotFoundError), {})


def is_inside_directories(path: Any, directories: Sequence[Any]) -> bool:
    """Return whether `path`, with symlinks resolved, is one of `directories` or is inside one."""
    prefixes = tuple(os.path.join(os.path.normcase(directory), "") for directory in directories)
    return os.path.join(os.path.normcase(os.path.realpath(os.fsdecode(path))), "").startswith(prefixes)


class _AccessPolicy:
    """Allows full access to `directories`, and read access to Python and `packages`."""

    def __init__(self, directories: Sequence[Any], packages: Sequence[str]) -> None:
        self.directories, self.packages = directories, packages
        # The existing threads of a notebook kernel use sockets.
        self.exempt_threads = sys._current_frames().keys() - {threading.get_ident()}

    @cached_property
    def writable_paths(self) -> list[str]:
        return [os.path.realpath(path) for path in (*self.directories, os.devnull)]

    @cached_property
    def readable_paths(self) -> list[Any]:
        return list_readable_paths(list(self.packages))

    def is_path_allowed(self, path: Any, is_read: bool) -> bool:
        """Return whether the caller may access `path`, for reading only if `is_read`."""
        if not isinstance(path, str | bytes | os.PathLike) or is_inside_directories(
            path, self.writable_paths
        ):
            return True
        return _is_caller_exempt() or (is_read and is_inside_directories(path, self.readable_paths))


_policies: list[_AccessPolicy] = []


@contextmanager
def restrict_access(directories: Sequence[Any], packages: Sequence[str]) -> Iterator[None]:
    """Deny processes, the network, and files outside `directories`, except to read Python and `packages`."""
    install_audit_hook()
    _policies.append(_AccessPolicy(directories, packages))
    try:
        yield
    finally:
        del _policies[-1:]


@cache
def install_audit_hook() -> None:
    """Install the hook, once for each process. It has no effect outside `restrict_access`."""
    sys.addaudithook(_audit_event)


def _audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _AUDITED_EVENTS or not _policies or threading.get_ident() in _policies[-1].exempt_threads:
        return
    if event in _DENIED_EVENTS:
        if not _is_caller_exempt():
            raise PermissionError("Permission denied")
        return
    is_read = event in _READ_EVENTS and not (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if not all(
        _policies[-1].is_path_allowed(path, is_read) for path in arguments[: _PATH_ARGUMENT_COUNTS[event]]
    ):
        raise _UnreachableFileError("Permission denied")


def _is_caller_exempt() -> bool:
    """Return whether the call stack contains an exempt library function.

    `socketpair` is exempt because asyncio needs it, and Windows implements it with TCP sockets.
    """
    frame: Any = sys._getframe(1)
    while frame:
        module_name = str(frame.f_globals.get("__name__"))
        if module_name.startswith(_EXEMPT_MODULES) or (
            module_name == "socket" and "socketpair" in frame.f_code.co_name
        ):
            return True
        frame = frame.f_back
    return False
