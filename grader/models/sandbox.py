"""The sandbox's configuration, limits and status, and the replies of a fork server."""

from typing import Literal

from msgspec import Struct

MAX_SCRATCH_BYTES = 64 * 2**20
MAX_SCRATCH_FILES = 1000
MAX_OPEN_FILES = 64

FileConfinement = Literal["landlock", "separate user", "landlock and separate user", "none"]


class SandboxConfig(Struct):
    """The allowed `packages`, and the `protected_directories` that student code must not read.

    A `confinement` of "separate user" requires only that user, and adds Landlock and seccomp if available.
    """

    packages: list[str]
    confinement: Literal["required", "separate user", "if possible", "off"]
    protected_directories: list[str] = []
    can_disable: bool = True  # whether the command accepts --no-sandbox

    def format_advice(self) -> str:
        """Return the end of the message that says how to proceed if confinement is unavailable."""
        return ", or add --no-sandbox if you trust every submission." if self.can_disable else "."


class SandboxStatus(Struct, frozen=True):
    """The confinement mechanisms that were active during a run. Its keys are a stored format."""

    files: FileConfinement = "none"
    system_calls: Literal["seccomp", "none"] = "none"
    scratch: Literal["tmpfs", "counted"] = "counted"


class ForkReply(Struct, tag=True):
    """A new child of the fork server, and the exit status of the previous one."""

    pid: int
    previous_exit_status: int
    sandbox_status: SandboxStatus
    polled_scratch_directory: str | None


class StartupErrorReply(Struct, tag=True):
    """The reason why the fork server cannot provide children."""

    message: str
