"""The upload digest is stored in gradebooks. If it changes, a stored attempt is imported again as a new one.

The expected values were computed by an earlier release. Never update them: restore the hashed message.
"""

import os

import pytest

from grader.api.ingest import fingerprint_uploads
from grader.lms.registry import load_adapters
from grader.models.upload import DownloadEntry
from tests.support.common import write_files


@pytest.fixture
def upload_directory(tmp_path):
    return write_files(tmp_path / "ada", {"basics.py": b"x = 1\n", "notes/answers.md": b"An answer.\n"})


def compute_upload_digest(directory):
    digest, _ = fingerprint_uploads([DownloadEntry("ada", directory)], load_adapters()["folder"])
    return digest


def test_the_digest_of_a_clean_upload_is_stable(upload_directory):
    assert compute_upload_digest(upload_directory) == "12beca1b4dc9eb16"


def test_the_digest_of_an_upload_with_a_skipped_symbolic_link_is_stable(upload_directory):
    (upload_directory / "link.py").symlink_to("basics.py")
    assert compute_upload_digest(upload_directory) == "082d20bea3528e8e"


def test_the_digest_of_an_upload_with_a_too_deeply_nested_directory_is_stable(upload_directory):
    (upload_directory / ("d/" * 40)).mkdir(parents=True)
    assert compute_upload_digest(upload_directory) == "489a09ddf08bbd67"


def test_the_digest_of_a_refused_upload_is_stable(upload_directory):
    sparse_file = upload_directory / "large.bin"
    sparse_file.touch()
    os.truncate(sparse_file, 2**30 + 1)  # one byte above the size limit
    assert compute_upload_digest(upload_directory) == "057c196f688458aa"
