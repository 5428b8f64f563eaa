"""Detecting a document's type from its content."""

import pytest

from grader.submissions.files import collect_files
from grader.submissions.reader import parse_submission_files
from grader.submissions.written_work import collect_written_work
from tests.support.common import CORRECT_SOURCE, write_files


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("proof.zip", b"%PDF-1.4\n", "proof.zip.pdf"),
        ("scan.rar", b"\xff\xd8\xff\xe0", "scan.rar.jpg"),
        ("scan", b"\x89PNG\r\n", "scan.png"),
        ("proof.py", b"%PDF-1.4\n", "proof.py.pdf"),
    ],
)
def test_a_documents_type_is_detected_despite_its_suffix(tmp_path, name, content, expected):
    submission = parse_submission_files(
        collect_files([write_files(tmp_path, {name: content, "a.py": CORRECT_SOURCE})]), {}
    )
    written_work, _ = collect_written_work(submission, ["curve"])
    assert [document.name for document in written_work.documents] == [expected]
