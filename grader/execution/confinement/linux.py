"""Wrappers for Linux system calls, mostly those that the standard library lacks."""

import ctypes
import io
import os
import resource
import signal
import struct
from array import array
from collections.abc import Callable
from contextlib import suppress

CLONE_NEWNS, CLONE_NEWUSER = 0x00020000, 0x10000000
DAC_OVERRIDE_MASK = 1 << 1  # CAP_DAC_OVERRIDE
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_MS_NOSUID_NODEV, _MS_PRIVATE_REC, _MNT_DETACH = 0x6, 0x44000, 2
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)
# Looked up here once, and not in each child.
_LIBC_FUNCTIONS = {name: getattr(_libc, name) for name in ("prctl", "capset", "unshare", "mount", "umount2")}
_M_ARENA_MAX = -8


def _call_libc(name: str, *arguments: int | bytes | None) -> None:
    c_arguments = [ctypes.c_ulong(value) if isinstance(value, int) else value for value in arguments]
    if _LIBC_FUNCTIONS[name](*c_arguments) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def set_parent_death_signal() -> None:
    """Have the kernel send SIGKILL to this process when its parent exits."""
    _call_libc("prctl", _PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def maximize_oom_score() -> None:
    """Make the kernel kill this process rather than the grader when a container runs out of memory."""
    with suppress(OSError), io.FileIO("/proc/self/oom_score_adj", "w") as file:
        file.write(b"1000")


def limit_malloc_arenas() -> None:
    """Use one malloc arena. glibc otherwise reserves 64 MB of address space for each thread."""
    if mallopt := getattr(_libc, "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def forbid_new_privileges() -> None:
    """Set `no_new_privs`, which Landlock and seccomp require of an unprivileged process."""
    _call_libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def set_capabilities(mask: int) -> None:
    """Drop all capabilities except those in the bit mask `mask`."""
    _call_libc(
        "capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), struct.pack("6I", mask, mask, 0, 0, 0, 0)
    )


def install_seccomp_filter(program: bytes) -> None:
    """Install the BPF `program` as a seccomp filter of this process."""
    instructions = array("B", program)
    header = struct.pack("HP", len(program) // 8, instructions.buffer_info()[0])
    _call_libc("prctl", _PR_SET_SECCOMP, 2, header, 0, 0)


def enter_namespaces(flags: int) -> None:
    """Enter the new namespaces that `flags` names, with the same user id, and make all mounts private."""
    user_id, group_id = os.geteuid(), os.getegid()
    _call_libc("unshare", flags)
    if flags & CLONE_NEWUSER:
        contents = {
            "setgroups": "deny",
            "uid_map": f"{user_id} {user_id} 1",
            "gid_map": f"{group_id} {group_id} 1",
        }
        for name, text in contents.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _call_libc("mount", None, b"/", None, _MS_PRIVATE_REC, None)


def mount_tmpfs(directory: os.PathLike[str], options: str) -> None:
    """Mount a tmpfs on `directory`, with the mount `options`."""
    _call_libc("mount", b"scratch", os.fsencode(directory), b"tmpfs", _MS_NOSUID_NODEV, options.encode())


def unmount_directory(directory: os.PathLike[str]) -> None:
    """Detach the file system that is mounted on `directory`."""
    _call_libc("umount2", os.fsencode(directory), _MNT_DETACH)


def discard_stderr() -> None:
    """Redirect standard error to standard output, which is already /dev/null."""
    os.dup2(1, 2)


def run_probe_in_fork(function: Callable[[], object]) -> bool:
    """Return whether `function` neither raises nor returns False, when it is called in a forked child."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    try:
        os._exit(function() is False)
    finally:
        os._exit(1)


def lower_limit(resource_id: int, value: int) -> None:
    """Set the soft and hard limits of `resource_id` to `value`, or to the hard limit if that is lower."""
    hard_limit = resource.getrlimit(resource_id)[1]
    value = value if hard_limit == resource.RLIM_INFINITY else min(value, hard_limit)
    resource.setrlimit(resource_id, (value, value))
