"""The build cache in the course's `.grader/` directory. An entry's key is a digest of its sources."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from grader.course.authoring.layout import Assignment


def compute_source_digest(source_paths: Iterable[Path]) -> str:
    """Return a digest of the files at `source_paths`, the engine's source and NumPy's version."""
    return _hash_files(_compute_engine_digest(), source_paths)


@cache
def _compute_engine_digest() -> str:
    """Return a digest of the engine's source and NumPy's version. A process reads these files only once."""
    return _hash_files(np.__version__, sorted(Path(__file__).parents[2].rglob("*.py")))


def _hash_files(prefix: str, paths: Iterable[Path]) -> str:
    digest = hashlib.sha256(prefix.encode())
    for path in paths:
        content = path.read_bytes()
        digest.update(b"%b %d\n%b" % (os.fsencode(path.name), len(content), content))
    return digest.hexdigest()[:24]


def compute_value_digest(value: object) -> str:
    """Return a digest of the MessagePack encoding of `value`."""
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:24]


def _get_entry_path(assignment: Assignment, entry_name: str, key: str) -> Path:
    return assignment.course.root / ".grader" / assignment.name / f"{key}.{entry_name}"


def load_entry[T](assignment: Assignment, entry_name: str, key: str, value_type: type[T]) -> T | None:
    """Return the entry `entry_name` of `assignment` as `value_type`, or None if `key` has no valid one."""
    try:
        return msgspec.msgpack.decode(
            _get_entry_path(assignment, entry_name, key).read_bytes(), type=value_type
        )
    except OSError, msgspec.MsgspecError:
        return None


def save_entry(assignment: Assignment, entry_name: str, key: str, value: object) -> None:
    """Store `value` as the entry `entry_name` of `assignment` under `key`, and delete its older keys."""
    path = _get_entry_path(assignment, entry_name, key)
    with suppress(OSError):  # a read-only course is rebuilt each time
        path.parent.mkdir(parents=True, exist_ok=True)
        (path.parent.parent / ".gitignore").write_text("*\n")
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(msgspec.msgpack.encode(value))
        os.replace(file.name, path)
        for stale_path in set(path.parent.glob(f"*.{entry_name}")) - {path}:
            stale_path.unlink()
