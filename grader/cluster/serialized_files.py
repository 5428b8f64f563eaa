"""Serialization of a submission's files, so that a worker needs no access to the client's disk."""

from collections.abc import Callable
from compression import zstd
from functools import partial
from typing import NoReturn

from msgspec.structs import replace

from grader.submissions.files import FileTree, LazyFile


def serialize_files(files: FileTree) -> FileTree:
    """Return `files` with their compressed contents in memory. A read error is raised at the destination."""
    by_path = {path: LazyFile(file.size, _create_memory_reader(file)) for path, file in files.by_path.items()}
    return replace(files, by_path=by_path)


def _create_memory_reader(file: LazyFile) -> Callable[[], bytes]:
    try:
        return partial(zstd.decompress, zstd.compress(file.read(), level=1))
    except Exception as error:
        return partial(_raise_error, error)


def _raise_error(error: Exception) -> NoReturn:
    raise error
