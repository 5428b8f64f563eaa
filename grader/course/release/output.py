"""Writing of a release to its output directory."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from grader.course.authoring.layout import Assignment, list_files_recursively
from grader.course.release import numbering
from grader.course.release.zip_files import create_zip
from grader.errors import GraderError
from grader.models import bundle
from grader.submissions.release_stamps import compute_checksum


def require_unmodified_bundle(directory: Path) -> None:
    """Raise GraderError if `directory` has a file that was added or edited since it was released."""
    digests: dict[str, str] = {}
    if (manifest_path := directory / bundle.MANIFEST_PATH).is_file():
        manifest = bundle.parse_manifest(manifest_path.read_bytes(), manifest_path)
        digests = manifest.student_file_digests | manifest.staff_file_digests
    for path in list_files_recursively(directory):
        name = path.relative_to(directory).as_posix()
        is_generated = digests and (
            name == bundle.REPORT_FILE_NAME or name.startswith(f"{bundle.SUPPORT_DIRECTORY}/")
        )
        if not is_generated and digests.get(name) != compute_checksum(path.read_bytes()):
            raise GraderError(
                f"{path} would be lost. Move {directory} away, or choose another output directory."
            )


def write_release(
    output_directory: Path,
    assignment: Assignment,
    release_record: numbering.ReleaseRecord,
    bundle_files: Mapping[str, bytes],
    staff_files: Mapping[str, bytes],
) -> None:
    """Write `bundle_files` as a directory and a zip in `output_directory`, and `staff_files` beside them.

    Nothing is replaced until all files are staged, and `release_record` is stored for `assignment`.
    """
    archive = create_zip({f"{assignment.name}/{name}": content for name, content in bundle_files.items()})
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output_directory, prefix=".writing-") as staging_directory:
        write_files(Path(staging_directory, assignment.name), bundle_files)
        write_files(Path(staging_directory), {**staff_files, f"{assignment.name}.zip": archive})
        numbering.record_release(assignment.course, assignment.name, release_record)
        shutil.rmtree(output_directory / assignment.name, ignore_errors=True)
        for name in os.listdir(staging_directory):
            os.replace(Path(staging_directory, name), output_directory / name)


def write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, by relative path, under `directory`. Create the parent directories."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
