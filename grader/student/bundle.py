"""Locate and read a released bundle on a student's machine."""

from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse
from os import PathLike
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.errors import GraderError
from grader.models.bundle import (
    MANIFEST_PATH,
    NEW_STARTER_DIRECTORY,
    REPORT_FILE_NAME,
    SUITE_PATH,
    SUPPORT_DIRECTORY,
    BundleManifest,
    is_data_file,
    parse_manifest,
)
from grader.models.suite import Problem, Suite
from grader.submissions.files import FileTree, LazyFile, collect_files, is_archive
from grader.submissions.release_stamps import compute_checksum

INSTALL_COMMAND = "python -m pip install -r requirements.txt"


class Bundle(Struct, dict=True):
    """An extracted bundle in the directory `root`."""

    root: Path
    manifest: BundleManifest

    @cached_property
    def suite(self) -> Suite:
        """The public suite, without the content of its data files."""
        try:
            return msgspec.msgpack.decode((self.root / SUITE_PATH).read_bytes(), type=Suite)
        except msgspec.ValidationError:
            raise GraderError(
                f"This assignment needs its own version of the grader. Run `{INSTALL_COMMAND}`."
            ) from None
        except OSError, msgspec.DecodeError:
            raise GraderError(
                f"{SUITE_PATH} is missing or damaged. Run `grader update` with the assignment's zip."
            ) from None

    def collect_provided_files(self) -> dict[str, bytes | LazyFile]:
        """Return the provided files by path. A data file is read only if the student's code names it."""
        paths = {name: self.root / name for name in filter(is_data_file, self.suite.provided_files)}
        data_files = {
            name: LazyFile(path.stat().st_size, path.read_bytes)
            for name, path in paths.items()
            if path.is_file()
        }
        return {**self.suite.provided_files, **data_files}

    def load_complete_suite(self) -> Suite:
        """Return the public suite, with the content of the provided files that are stored separately."""
        files = {
            name: path.read_bytes() if not content and (path := self.root / name).is_file() else content
            for name, content in self.suite.provided_files.items()
        }
        return msgspec.structs.replace(self.suite, provided_files=files)

    def collect_student_files(
        self, problems: Sequence[Problem] = (), *, keep_unmodified: bool = False
    ) -> FileTree:
        """Return the files that may be the student's work. Archives (submissions, downloads) are excluded.

        For speed, unmodified starter files that cannot affect `problems` (by default all) are excluded too,
        unless `keep_unmodified`.
        """
        provided_code_paths = [
            name
            for name in filterfalse(is_data_file, self.suite.provided_files)
            if name.endswith(".py") or not self.suite.notebooks
        ]
        excluded_paths = self.manifest.staff_file_digests.keys() - provided_code_paths
        excluded_paths |= {SUPPORT_DIRECTORY, NEW_STARTER_DIRECTORY, REPORT_FILE_NAME}
        files = collect_files([self.root], skip=lambda path: path in excluded_paths or is_archive(path))
        if files.refusal_reason:
            raise GraderError(
                f"{self.root} cannot be read: {files.refusal_reason}. Move what is not homework elsewhere."
            )
        if keep_unmodified or self.suite.notebooks:
            return files
        target_paths = {
            target.path for problem in problems or self.suite.problems for target in problem.targets
        }
        sources = {
            path: files.read(path) or b"" for path in files.by_path if path.endswith((".py", ".ipynb"))
        }
        unmodified_paths = [
            path
            for path, released_digest in self.manifest.student_file_digests.items()
            if path in sources
            and path not in target_paths
            and compute_checksum(sources[path]) == released_digest
        ]
        other_sources = [source for path, source in sources.items() if path not in unmodified_paths]
        for path in unmodified_paths:
            module_name = Path(path).stem.encode()
            may_be_imported = path.endswith(".py") and any(module_name in source for source in other_sources)
            if not may_be_imported:
                del files.by_path[path]
        return files


def find_bundle_root(directory: Path = Path()) -> Path | None:
    """Return the root of the bundle at or above `directory`, or None."""
    start_directory = directory.resolve()
    return next(
        (root for root in (start_directory, *start_directory.parents) if (root / MANIFEST_PATH).is_file()),
        None,
    )


def open_bundle(directory: str | PathLike[str] | None = None) -> Bundle:
    """Return the bundle at or above `directory`, which defaults to the working directory."""
    start_directory = Path(directory or ".").resolve()
    if root := find_bundle_root(start_directory):
        return Bundle(root, parse_manifest((root / MANIFEST_PATH).read_bytes(), root / MANIFEST_PATH))
    nested_bundle_names = sorted(path.parents[1].name for path in start_directory.glob(f"*/{MANIFEST_PATH}"))
    advice = (
        f"Run `cd {nested_bundle_names[0]}` first."
        if nested_bundle_names
        else "Unzip the assignment, and go into its directory."
    )
    raise GraderError(f"This is not the directory of an assignment. {advice}")
