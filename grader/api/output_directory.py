"""The output directory: a lock admits one command at a time, and each file is replaced atomically."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from grader.errors import GraderError
from grader.gradebook.database.assignment import read_assignment_name, require_assignment
from grader.gradebook.database.backups import list_backups
from grader.gradebook.database.connection import GRADEBOOK_FILE_NAME, open_gradebook
from grader.gradebook.database.gradebook import Gradebook

SUBDIRECTORY_NAMES = ("reports", "results")
TEMPORARY_FILE_NAME = ".writing"
_LOCK_FILE_NAME = ".lock"
_OUTPUT_FILE_NAMES = ("grades.csv", "grades.xlsx", "index.html")


@contextmanager
def translate_write_errors(output_directory: Path) -> Iterator[None]:
    """Convert an OSError in the block into a GraderError that names `output_directory`."""
    try:
        yield
    except OSError as error:
        is_path_conflict = isinstance(error, FileExistsError | NotADirectoryError)
        reason = "a file exists where a directory is needed" if is_path_conflict else error.strerror
        destination = f" ({error.filename2})" if error.filename2 else ""
        raise GraderError(
            f"Cannot write to the output directory {output_directory}: {reason}{destination}."
        ) from None


@contextmanager
def prepare_output_directory(output_directory: Path) -> Iterator[None]:
    """Create `output_directory`, and raise GraderError at once if results cannot be written there."""
    with translate_write_errors(output_directory):
        is_new = not output_directory.exists()
        output_directory.mkdir(parents=True, exist_ok=True)
        for directory in filter(
            Path.exists, [output_directory, *(output_directory / name for name in SUBDIRECTORY_NAMES)]
        ):
            tempfile.TemporaryFile(dir=directory).close()
        existing_name = next(
            (name for name in _OUTPUT_FILE_NAMES if (output_directory / name).exists()), None
        )
    if directory_name := next(
        (name for name in _OUTPUT_FILE_NAMES if (output_directory / name).is_dir()), None
    ):
        raise GraderError(f"Cannot write {output_directory / directory_name}: it is a directory.")
    if existing_name and not (
        (output_directory / GRADEBOOK_FILE_NAME).exists() or list_backups(output_directory)
    ):
        raise GraderError(
            f"{output_directory / existing_name} would be overwritten, and the directory has no gradebook. "
            "Choose another output directory."
        )
    try:
        yield
    finally:
        with suppress(OSError):
            if is_new:
                output_directory.rmdir()  # only if the run left nothing in it


@contextmanager
def lock_output_directory(output_directory: Path) -> Iterator[None]:
    """Hold the lock on `output_directory`. The operating system releases it even if the process is killed."""
    lock = FileLock(output_directory / _LOCK_FILE_NAME)
    with translate_write_errors(output_directory):
        try:
            lock.acquire(timeout=2)
        except Timeout:
            print(f"Waiting for another command to unlock {output_directory}.", file=sys.stderr)
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def require_directory(output_directory: Path) -> None:
    """Raise GraderError if `output_directory` is a file, such as a marking packet."""
    if output_directory.is_file():
        raise GraderError(f"{output_directory} is a file. Name the directory that `grader grade` wrote.")


@contextmanager
def open_locked_gradebook(output_directory: Path, *, dry_run: bool = False) -> Iterator[Gradebook]:
    """Lock `output_directory`, and open its existing gradebook. A `dry_run` gets a copy and takes no lock."""
    require_directory(output_directory)
    with (
        open_gradebook(output_directory, as_copy=dry_run) as gradebook,
        nullcontext() if dry_run else lock_output_directory(output_directory),
    ):
        yield gradebook


@contextmanager
def open_or_create_gradebook(
    output_directory: Path, assignment: str, *, dry_run: bool = False
) -> Iterator[Gradebook]:
    """Lock `output_directory`, and open or create its gradebook, which must be for `assignment`.

    A new gradebook is removed if the block fails before it stores anything. A `dry_run` gets a copy.
    """
    require_directory(output_directory)
    with nullcontext() if dry_run else lock_output_directory(output_directory):
        is_new = not (dry_run or (output_directory / GRADEBOOK_FILE_NAME).exists())
        is_unused = False
        try:
            with open_gradebook(output_directory, create=True, as_copy=dry_run) as gradebook:
                require_assignment(gradebook, assignment, output_directory)
                try:
                    yield gradebook
                except BaseException:
                    is_unused = is_new and read_assignment_name(gradebook) is None
                    raise
        finally:
            if is_unused:
                with suppress(OSError):
                    (output_directory / GRADEBOOK_FILE_NAME).unlink()
                    (output_directory / _LOCK_FILE_NAME).unlink()  # a waiting command then locks a new file


@contextmanager
def write_atomically(path: Path, output_directory: Path) -> Iterator[Path]:
    """Yield a temporary path in `output_directory`, and rename it to `path` if the block succeeds.

    The caller must hold the lock on `output_directory`.
    """
    temporary_path = output_directory / TEMPORARY_FILE_NAME
    try:
        yield temporary_path
        os.replace(temporary_path, path)
    except BaseException:
        temporary_path.unlink(missing_ok=True)
        raise


def write_if_changed(path: Path, content: bytes, output_directory: Path) -> None:
    """Atomically write `content` to `path` in the locked `output_directory`, unless it is unchanged."""
    with suppress(FileNotFoundError):
        if path.read_bytes() == content:
            return
    with write_atomically(path, output_directory) as temporary_path:
        temporary_path.write_bytes(content)
