"""A corrupt gradebook is rejected and never overwritten, and a backup restores it."""

import random
import re
import shutil

import pytest

import grader
from grader import GraderError
from grader.gradebook.database import backups
from grader.gradebook.database.connection import open_gradebook
from tests.support.common import snapshot_directory
from tests.support.marking import make_submission_files

CORRUPTIONS = {
    "empty": lambda content: b"",
    "missing": lambda content: None,
    "truncated": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: b"text" * 100,
    "invalid JSON": lambda content: content.replace(b'"feedback":', b'"feedback"?'),
    "another score": lambda content: content.replace(b'"score":3.0', b'"score":1.0'),
    "another comment": lambda content: content.replace(b"Well done", b"Well gone"),
    "invalid text": lambda content: content.replace(b"Well done", b"Well \xffone"),
}


@pytest.fixture
def gradebook_path(term):
    term.grade_download(make_submission_files("ada", "A", "B"))
    term.enter_marks("student,total,curve,curve comment\nada,1.5,2,Well done\n")
    return term.output_directory / "gradebook.sqlite"


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_a_corrupt_gradebook_is_rejected_and_its_backup_has_the_marks(term, gradebook_path, corruption):
    content = CORRUPTIONS[corruption](gradebook_path.read_bytes())
    gradebook_path.unlink()
    if content is not None:
        gradebook_path.write_bytes(content)
    expected_files = snapshot_directory(term.output_directory)
    for run_command in (
        term.grade_download,
        term.write_reports,
        lambda: term.enter_marks("student,total\nada,0\n"),
    ):
        with pytest.raises(GraderError, match="is damaged, and was not overwritten") as error:
            run_command()
    assert snapshot_directory(term.output_directory) == expected_files
    shutil.copy(re.search(r"newest backup is (\S+),", str(error.value))[1], gradebook_path)
    assert term.grade_download().changes == []
    assert term.read_column("final_score") == {"ada": "9.5"}


def test_an_empty_gradebook_beside_reports_is_rejected_without_a_backup(term, gradebook_path):
    shutil.rmtree(term.output_directory / "backups")
    gradebook_path.write_bytes(b"")
    with pytest.raises(GraderError, match=r"the file is empty. There is no backup"):
        term.grade_download()


def test_a_flipped_bit_is_detected_or_changes_no_output(term, gradebook_path):
    content, rng, error_count = gradebook_path.read_bytes(), random.Random(0), 0
    expected = (
        grader.explain(term.output_directory, "ada", "curve"),
        grader.explain(term.output_directory, "ada"),
    )
    for index in rng.sample([index for index, byte in enumerate(content) if byte], 150):
        corrupted_content = bytearray(content)
        corrupted_content[index] ^= 1 << rng.randrange(8)
        gradebook_path.write_bytes(corrupted_content)
        try:
            assert (
                grader.explain(term.output_directory, "ada", "curve"),
                grader.explain(term.output_directory, "ada"),
            ) == expected
        except GraderError:
            error_count += 1
    assert error_count > 50


def test_a_corrupt_file_changes_no_score_and_is_repaired_from_the_download(term, gradebook_path):
    with open_gradebook(term.output_directory) as gradebook:
        gradebook._connection.execute(
            "UPDATE files SET compressed_content = substr(compressed_content, 1, 20)"
        )
    with pytest.raises(GraderError, match=r"stored file .* does not match its checksum"):
        grader.grade(term.course, "basics", None, term.output_directory, force=True, jobs=1)
    assert term.write_reports().changes == []
    assert term.grade_download(force=True).changes == []


def test_backups_are_bounded_and_written_only_after_changes(term, gradebook_path, monkeypatch):
    initial_backups = backups.list_backups(term.output_directory)
    term.grade_download()
    term.write_reports()
    assert backups.list_backups(term.output_directory) == initial_backups
    for tenths in range(7):
        term.enter_marks(f"student,total\nada,0.{tenths}\n")
    assert len(backups.list_backups(term.output_directory)) == 5
    monkeypatch.setattr(backups, "MAX_BACKUP_BYTES", 1)
    term.enter_marks("student,total\nada,1\n")
    assert len(backups.list_backups(term.output_directory)) == 2
