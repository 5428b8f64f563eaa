"""The only directory in which student code may write. It is empty when each child starts."""

import os
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from grader.execution.confinement import linux
from grader.models.sandbox import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES


class ScratchDirectory:
    """A tmpfs in a private namespace or, without namespaces, a directory whose size the grader polls."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_mounted = False

    @property
    def polled_path(self) -> str | None:
        """The path whose size the grader must poll, or None if the tmpfs enforces the limits."""
        return None if self.is_mounted else str(self.path)

    def try_mount_tmpfs(self, namespace_options: list[int], is_usable: Callable[[], bool]) -> None:
        """Mount a tmpfs with the first flags of `namespace_options` under which `is_usable` holds, if any."""

        def probe_mount(flags: int) -> bool:
            linux.enter_namespaces(flags)
            self._mount_tmpfs()
            return is_usable()

        for flags in namespace_options:
            if linux.run_probe_in_fork(partial(probe_mount, flags)):
                linux.enter_namespaces(flags)
                self._mount_tmpfs()
                return

    def _mount_tmpfs(self) -> None:
        linux.mount_tmpfs(self.path, f"size={MAX_SCRATCH_BYTES},nr_inodes={MAX_SCRATCH_FILES},mode=700")
        self.is_mounted = True

    def has_entries(self) -> bool:
        """Return whether the directory is not empty."""
        return bool(os.listdir(self.path))

    def reset(self) -> None:
        """Replace the directory with an empty one."""
        if self.is_mounted:
            linux.unmount_directory(self.path)
            self._mount_tmpfs()
        else:
            self.remove()
            self.path.mkdir(mode=0o700)

    def remove(self) -> None:
        """Unmount the tmpfs, if any, and delete the directory."""
        if self.is_mounted:
            linux.unmount_directory(self.path)
        if os.listdir(self.path):
            # Unlike shutil, these handle any depth, and directories that were made unreadable.
            subprocess.run(["chmod", "-R", "u+rwx", self.path], check=False)
            subprocess.run(["rm", "-rf", self.path], check=True)
        else:
            self.path.rmdir()
