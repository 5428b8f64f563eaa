"""Serializing a submission's files for a remote worker."""

import pickle

from grader.cluster.serialized_files import serialize_files
from grader.submissions.files import FileTree, collect_files
from tests.support.common import (
    CORRECT_SOURCE,
    write_files,
)


def test_serialized_files_preserve_their_contents_diagnostics_and_refusal(tmp_path):
    files = collect_files([write_files(tmp_path, {"basics.py": CORRECT_SOURCE, "hw.rar": b"Rar!"})])
    restored_files = pickle.loads(pickle.dumps(serialize_files(files)))
    (tmp_path / "basics.py").unlink()
    assert restored_files.read("basics.py") == CORRECT_SOURCE.encode()
    assert restored_files.diagnostics == files.diagnostics
    assert serialize_files(FileTree(refusal_reason="too large")).refusal_reason == "too large"
