"""File permissions that restrict the user under which student code runs in the container."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from grader.execution.confinement.separate_user import SHARED_DIRECTORIES
from grader.execution.launchers import open_launcher
from grader.execution.process import Launcher
from grader.lms.gradescope.autograder.paths import (
    RESULTS_PATH,
    ROOT_DIRECTORY,
    SOURCE_DIRECTORY,
    SUBMISSION_DIRECTORY,
)
from grader.models.sandbox import SandboxConfig


@contextmanager
def open_confined_launcher(packages: list[str]) -> Iterator[Launcher]:
    """Yield a launcher for `packages` that runs student code as a separate user.

    Raise GraderError unless a probe confirms that the user is denied access: `chmod` is not trusted.
    """
    protected_directories = [
        str(path.resolve())
        for path in (ROOT_DIRECTORY, SOURCE_DIRECTORY, SUBMISSION_DIRECTORY, RESULTS_PATH.parent)
    ]
    for directory in protected_directories:
        with suppress(OSError):
            os.chmod(directory, 0o700)
    with ExitStack() as stack:
        for directory in (*SHARED_DIRECTORIES, tempfile.gettempdir()):
            with suppress(OSError):
                mode = stat.S_IMODE(os.stat(directory).st_mode)
                os.chmod(directory, mode & ~stat.S_IWOTH)
                stack.callback(
                    os.chmod, directory, mode
                )  # apt needs /tmp in later steps of the image's build
        yield stack.enter_context(
            closing(open_launcher(SandboxConfig(packages, "separate user", protected_directories)))
        )
