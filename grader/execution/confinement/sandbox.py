"""Selecting the confinement mechanisms that this machine supports, and applying them to a child."""

import os
import resource
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from grader.errors import GraderError
from grader.execution.confinement import file_rules, linux, paths
from grader.execution.confinement.scratch import ScratchDirectory
from grader.execution.confinement.separate_user import SeparateUser
from grader.execution.confinement.system_calls import SystemCallFilter
from grader.models.sandbox import (
    MAX_OPEN_FILES,
    MAX_SCRATCH_BYTES,
    FileConfinement,
    SandboxConfig,
    SandboxStatus,
)


class _ConfinementUnavailableError(Exception):
    """A mechanism cannot be used. The message gives the reason, as a clause."""


class Sandbox:
    """The confinement that `config` requests. The fork server sets it up, and each child calls `enter`."""

    def __init__(self, config: SandboxConfig, scratch_directory: Path) -> None:
        self.config = config
        self.scratch = ScratchDirectory(scratch_directory)
        self._python_paths = paths.list_python_paths(config.packages)
        self._landlock: file_rules.LandlockRules | None = None
        self._user: SeparateUser | None = None
        self._seccomp_filter: SystemCallFilter | None = None
        self._capabilities = 0

    def __enter__(self) -> Self:
        try:
            self._select_mechanisms()
        except _ConfinementUnavailableError as error:
            self._fall_back_to_unconfined(error)
        namespace_options = [linux.CLONE_NEWNS]
        # A user namespace maps only one user id, so it excludes a separate user.
        if not self._user:
            namespace_options.append(linux.CLONE_NEWNS | linux.CLONE_NEWUSER)
        self.scratch.try_mount_tmpfs(namespace_options, self._can_read_python)
        if (
            self._landlock
            and not self._user
            and not linux.run_probe_in_fork(self._can_read_without_capabilities)
        ):
            # Root using another user's private Python. Landlock still decides what may be opened.
            self._capabilities = linux.DAC_OVERRIDE_MASK
        if self._landlock:
            self._landlock.create_ruleset(self.scratch.path)
        # Children inherit these, which saves time in each of them.
        linux.lower_limit(resource.RLIMIT_CORE, 0)
        linux.lower_limit(resource.RLIMIT_FSIZE, MAX_SCRATCH_BYTES)
        linux.forbid_new_privileges()
        try:
            self._probe_sandbox()
        except _ConfinementUnavailableError as error:
            self._fall_back_to_unconfined(error)
        self.status = self._get_status()
        return self

    def _get_status(self) -> SandboxStatus:
        files: FileConfinement
        if self._landlock:
            files = "landlock and separate user" if self._user else "landlock"
        else:
            files = "separate user" if self._user else "none"
        return SandboxStatus(
            files,
            "seccomp" if self._seccomp_filter else "none",
            "tmpfs" if self.scratch.is_mounted else "counted",
        )

    def _fall_back_to_unconfined(self, error: _ConfinementUnavailableError) -> None:
        """Disable all mechanisms if the config allows it, or else raise `error` as a GraderError."""
        if self.config.confinement != "if possible":
            self.scratch.remove()
            message = f"Student code cannot be confined here: {error}."
            if self.config.confinement == "required":
                message += f" See docs/confinement.md{self.config.format_advice()}"
            raise GraderError(message) from None
        self._landlock = self._user = self._seccomp_filter = None

    def _probe_sandbox(self) -> None:
        """Check that a confined process can import and write files. Otherwise correct code would fail."""
        if not (self._landlock or self._user) or linux.run_probe_in_fork(
            partial(self._probe_paths, self._python_paths)
        ):
            return
        if not linux.run_probe_in_fork(partial(self._probe_paths, [])):
            raise _ConfinementUnavailableError(f"a confined process cannot write in {self.scratch.path}")
        unreadable_paths = (
            path
            for path in self._python_paths
            if not linux.run_probe_in_fork(partial(self._probe_paths, [path]))
        )
        raise _ConfinementUnavailableError(
            f"a confined process cannot read {next(unreadable_paths, sys.prefix)}, so imports would fail. "
            "Install Python and its packages on a local Linux file system (in WSL 2, not under /mnt)"
        )

    def _probe_paths(self, python_paths: list[Path]) -> None:
        self.enter()
        (self.scratch.path / "probe").write_bytes(b"")
        (self.scratch.path / "probe").unlink()
        for path in python_paths:
            modules = (
                [name for name in os.listdir(path) if name.endswith((".py", ".so"))]
                if path.is_dir()
                else [""]
            )
            if modules:
                os.close(os.open(path / min(modules), os.O_RDONLY))

    def clean_up_after_child(self) -> None:
        """Empty the scratch directory, if the last child left files in it."""
        if self.scratch.has_entries():
            self.scratch.reset()
            if self._landlock:
                self._landlock.create_ruleset(self.scratch.path)

    def __exit__(self, *exception: object) -> None:
        self.scratch.remove()

    def _select_mechanisms(self) -> None:
        has_landlock = file_rules.has_landlock()
        if self.config.confinement == "separate user":
            self._user = self._create_separate_user(without_landlock=not has_landlock)
            self._landlock = self._create_landlock_rules() if has_landlock else None
            with suppress(_ConfinementUnavailableError):
                self._seccomp_filter = self._create_seccomp_filter()
            if not (self._seccomp_filter or self._user.can_forbid_processes()):
                raise _ConfinementUnavailableError(
                    "neither seccomp nor RLIMIT_NPROC prevents it from starting processes"
                )
        elif self.config.confinement != "off":
            seccomp_filter = self._create_seccomp_filter()
            if has_landlock:
                self._landlock = self._create_landlock_rules()
            else:
                self._user = self._create_separate_user(without_landlock=True)
            self._seccomp_filter = seccomp_filter

    def _can_read_python(self) -> bool:
        for path in self._python_paths:
            os.close(os.open(path, os.O_RDONLY))
        return True

    def _can_read_without_capabilities(self) -> bool:
        linux.set_capabilities(0)
        return self._can_read_python()

    def _create_seccomp_filter(self) -> SystemCallFilter:
        try:
            seccomp_filter = SystemCallFilter()
        except RuntimeError:
            raise _ConfinementUnavailableError(
                "libseccomp is not installed (Debian and Ubuntu call it libseccomp2)"
            ) from None
        if not linux.run_probe_in_fork(seccomp_filter.apply):
            raise _ConfinementUnavailableError("this kernel does not support seccomp filters")
        return seccomp_filter

    def _create_separate_user(self, *, without_landlock: bool) -> SeparateUser:
        user = SeparateUser()
        if reason := user.find_permission_error(
            self._python_paths,
            self.config.protected_directories,
            self.scratch.path,
            without_landlock=without_landlock,
        ):
            if without_landlock:
                reason = f"this kernel has no Landlock, and {reason}"
            raise _ConfinementUnavailableError(reason)
        return user

    def _create_landlock_rules(self) -> file_rules.LandlockRules:
        readable_paths = paths.list_readable_paths(self.config.packages)
        for directory in self.config.protected_directories:
            if ancestor := next(
                (path for path in readable_paths if Path(directory).is_relative_to(path)), None
            ):
                raise _ConfinementUnavailableError(
                    f"{directory} lies inside {ancestor}, which Python needs to read. Move it out"
                )
        return file_rules.LandlockRules(readable_paths)

    def enter(self) -> None:
        """Confine the current process, irreversibly."""
        linux.maximize_oom_score()
        if self._user:
            self._user.apply(self.scratch.path)
        if self._landlock:
            self._landlock.apply()
        if self._user or self._landlock:
            linux.set_capabilities(self._capabilities)
        linux.lower_limit(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
        linux.set_parent_death_signal()  # after the change of user, which would clear it
        if self._seccomp_filter:
            self._seccomp_filter.apply()
        elif self._user:
            self._user.forbid_processes()
