"""The seccomp allow-list for student code. System calls that a later kernel adds are denied."""

import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from contextlib import suppress

from grader.execution.confinement import linux

_ALLOWED_CALLS = """
    read readv pread64 write writev pwrite64 recvfrom sendto lseek close dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate
    brk mmap munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer pause
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    poll ppoll select pselect6
    getpid gettid getppid getuid geteuid getgid getegid capget getrlimit uname sysinfo getrandom
    exit exit_group
    msync sendfile copy_file_range statfs fstatfs umask getgroups getresuid getresgid getpgrp
    epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd2 getsockname shutdown
"""
# These fail with EPERM. Unlisted calls fail with ENOSYS, which makes libc use a fallback.
_DENIED_CALLS = """
    socket connect bind fork vfork execve execveat chmod fchmod fchmodat utimensat
    link linkat symlink symlinkat truncate memfd_create fallocate ptrace
"""
# A real lock on a library's file would be visible to other submissions, and a scratch file needs none.
_IGNORED_CALLS = "fsync fdatasync flock"
_UNSUPPORTED_CALLS = "listxattr llistxattr flistxattr"
_ALLOWED_FCNTL = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL),
    *(fcntl.F_GETLK, fcntl.F_OFD_GETLK),
)
_LOCKING_FCNTL = (fcntl.F_SETLK, fcntl.F_SETLKW, fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW)
_ALLOWED_IOCTL = (termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
_IOCTL_ERRORS = {termios.TCGETS: errno.ENOTTY, termios.TIOCGWINSZ: errno.ENOTTY, fcntl.FICLONE: errno.ENOTSUP}
_SOCKET_TYPE_MASK = 0xF
_CLONE_THREAD = 0x00010000
_OPTIMIZE_AS_BINARY_TREE = 2
_PID_PLACEHOLDER = 0x7EADBEEF  # replaced in `apply`, so that the filter is compiled once for all children


class SystemCallFilter:
    """A compiled seccomp filter. The constructor raises RuntimeError if libseccomp is not installed."""

    def __init__(self) -> None:
        import pyseccomp as seccomp

        allow, deny, argument = seccomp.ALLOW, seccomp.ERRNO(errno.EPERM), seccomp.Arg
        rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
        # A tree installs faster, since installation evaluates the filter for every call number.
        with suppress(OSError):  # it needs libseccomp 2.5
            rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, _OPTIMIZE_AS_BINARY_TREE)
        ignore, unsupported = seccomp.ERRNO(0), seccomp.ERRNO(errno.ENOTSUP)
        actions = {
            allow: _ALLOWED_CALLS,
            deny: _DENIED_CALLS,
            ignore: _IGNORED_CALLS,
            unsupported: _UNSUPPORTED_CALLS,
        }
        for action, names in actions.items():
            for name in names.split():
                if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
                    rules.add_rule(action, name)
        for command in _ALLOWED_IOCTL:
            rules.add_rule(allow, "ioctl", argument(1, seccomp.EQ, command))
        for command, error in _IOCTL_ERRORS.items():
            rules.add_rule(seccomp.ERRNO(error), "ioctl", argument(1, seccomp.EQ, command))
        # asyncio needs a socket pair. Unlike a datagram socket, a stream socket can send only to its peer.
        is_stream = argument(1, seccomp.MASKED_EQ, _SOCKET_TYPE_MASK, socket.SOCK_STREAM)
        rules.add_rule(allow, "socketpair", argument(0, seccomp.EQ, socket.AF_UNIX), is_stream)
        rules.add_rule(allow, "clone", argument(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
        rules.add_rule(deny, "clone", argument(0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
        rules.add_rule(allow, "prlimit64", argument(0, seccomp.EQ, 0))
        for name in ("kill", "tgkill"):
            rules.add_rule(allow, name, argument(0, seccomp.EQ, _PID_PLACEHOLDER))
        for command in (*_ALLOWED_FCNTL, *_LOCKING_FCNTL):
            action = ignore if command in _LOCKING_FCNTL else allow
            rules.add_rule(action, "fcntl", argument(1, seccomp.EQ, command))
        # Before Linux 6.2, Landlock lets a file be emptied by opening it to read with O_TRUNC.
        for name, flags_index in (("open", 1), ("openat", 2)):
            rules.add_rule(allow, name, argument(flags_index, seccomp.MASKED_EQ, os.O_TRUNC, 0))
            for mode in (os.O_WRONLY, os.O_RDWR):
                rules.add_rule(allow, name, argument(flags_index, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
        with tempfile.TemporaryFile() as file:
            rules.export_bpf(file)
            file.seek(0)
            self._program = file.read()

    def apply(self) -> None:
        """Install the filter in the current process."""
        linux.forbid_new_privileges()
        linux.install_seccomp_filter(
            self._program.replace(struct.pack("I", _PID_PLACEHOLDER), struct.pack("I", os.getpid()))
        )
