"""The smoke test of a bundle: `grader check` in a temporary directory, on the bundle's own wheel."""

import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from grader.course.release.output import write_files
from grader.errors import BuildError
from grader.models.bundle import SUPPORT_DIRECTORY
from grader.models.results import ProblemResult, StudentResult


def run_smoke_test(files: Mapping[str, bytes], reference_modules: Mapping[str, str]) -> None:
    """Raise BuildError unless the stubs in the bundle's `files` fail, and `reference_modules` pass."""
    with extract_bundle(files) as (bundle_directory, engine_directory):
        for file_name in reference_modules:
            _require_importable(bundle_directory, file_name)
        for problem in run_self_test(bundle_directory, engine_directory):
            if problem.score or any(part.status != "missing" for part in problem.parts):
                raise BuildError(f"The bundle already holds an answer to {problem.id}. Look in provided/.")
        write_files(
            bundle_directory, {module: source.encode() for module, source in reference_modules.items()}
        )
        for problem in run_self_test(bundle_directory, engine_directory):
            if problem.status not in ("passed", "unconfirmed"):
                raise BuildError(f"In the bundle, the reference of {problem.id} fails: {problem.feedback}")


@contextmanager
def extract_bundle(files: Mapping[str, bytes]) -> Iterator[tuple[Path, Path]]:
    """Yield a temporary directory with a bundle's `files`, and one with the content of its wheel."""
    with tempfile.TemporaryDirectory() as directory:
        bundle_directory, engine_directory = Path(directory, "bundle"), Path(directory, "engine")
        write_files(bundle_directory, files)
        with zipfile.ZipFile(next(bundle_directory.glob(f"{SUPPORT_DIRECTORY}/*.whl"))) as wheel:
            wheel.extractall(engine_directory)
        yield bundle_directory, engine_directory


def _require_importable(bundle_directory: Path, path: str) -> None:
    """Raise BuildError if plain Python cannot import the starter module at `path`."""
    command = [
        sys.executable,
        "-B",
        "-c",
        "import runpy, sys; runpy.run_path(sys.argv[1])",
        path,
    ]
    process = subprocess.run(command, cwd=bundle_directory, stdin=subprocess.DEVNULL, capture_output=True)
    if process.returncode:
        raise BuildError(
            f"In the bundle, importing {path} fails: {_get_last_line(process.stderr)}. "
            "Correct its given code, or move that into a solution region."
        )


def _get_last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]


def run_self_test(bundle_directory: Path, engine_directory: Path) -> list[ProblemResult]:
    """Return the results of `grader check` in `bundle_directory`, on the engine in `engine_directory`."""
    command = [sys.executable, "-P", "-m", "grader", "check", "--json"]
    process = subprocess.run(
        command,
        cwd=bundle_directory,
        env=os.environ | {"PYTHONPATH": str(engine_directory)},
        capture_output=True,
    )
    try:
        return msgspec.json.decode(process.stdout, type=StudentResult).problems
    except msgspec.DecodeError:
        reason = _get_last_line(process.stderr)
        raise BuildError(f"`grader check` does not run in the bundle: {reason}") from None
