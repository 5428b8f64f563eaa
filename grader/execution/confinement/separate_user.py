"""Confinement by an unused user id for each worker, with or without Landlock. It requires root."""

import os
import resource
from functools import partial
from pathlib import Path

from grader.execution.confinement import linux

SHARED_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")


class SeparateUser:
    """A user id that owns no files."""

    def __init__(self) -> None:
        self.user_id = 20000 + os.getpid() % 40000  # within the ids that rootless containers have

    def apply(self, scratch_directory: Path) -> None:
        """Give `scratch_directory` to this user, and switch the current process to it."""
        os.chown(scratch_directory, self.user_id, self.user_id)
        self._switch_user()

    def _switch_user(self) -> None:
        os.setgroups([])
        os.setresgid(self.user_id, self.user_id, self.user_id)
        os.setresuid(self.user_id, self.user_id, self.user_id)

    def _has_access(self, mode: int, path: str | Path) -> bool:
        def probe_access(path: str | Path) -> bool:
            self._switch_user()
            return os.access(path, mode)

        return linux.run_probe_in_fork(partial(probe_access, path))

    def forbid_processes(self) -> None:
        """Set RLIMIT_NPROC to 0, for kernels without seccomp. This also forbids threads."""
        linux.lower_limit(resource.RLIMIT_NPROC, 0)

    def can_forbid_processes(self) -> bool:
        """Return whether `forbid_processes` prevents a fork on this kernel."""

        def probe_fork() -> bool:
            self._switch_user()
            self.forbid_processes()
            try:
                return not linux.run_probe_in_fork(lambda: True)
            except BlockingIOError:
                return True

        return linux.run_probe_in_fork(probe_fork)

    def find_permission_error(
        self,
        python_paths: list[Path],
        protected_directories: list[str],
        scratch_directory: Path,
        *,
        without_landlock: bool,
    ) -> str | None:
        """Return why file permissions would not confine this user, or None if they would.

        The user must be able to read `python_paths` and reach `scratch_directory`, but not to enter
        `protected_directories`. If `without_landlock`, no shared directory may be writable.
        """
        if not linux.run_probe_in_fork(self._switch_user):
            return "only root can run it as a separate user"
        for path in [*python_paths, scratch_directory.parent]:
            if not self._has_access(os.R_OK if path in python_paths else os.X_OK, path):
                return f"a separate user could not read {path}"
        for protected_directory in protected_directories:
            if self._has_access(os.X_OK, protected_directory):
                return f"a separate user could enter {protected_directory} (close it with chmod o-rwx)"
        if not without_landlock:
            return None
        for directory in (*SHARED_DIRECTORIES, scratch_directory.parent):
            if self._has_access(os.W_OK, directory):
                return f"a separate user could write in {directory} (in a container, close it with chmod o-w)"
        return None
