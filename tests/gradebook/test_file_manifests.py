"""Restoring a submission's file tree from its stored manifest."""

import sqlite3
from contextlib import closing

from grader.gradebook.database.file_store import FileManifest, FileStore
from grader.models.diagnostics import SourceLocation
from tests.support.common import (
    list_locations,
)


def test_a_manifest_restores_the_severity_of_skipped_files():
    manifest = FileManifest(skip_messages=["first", "second"], errors_by_path={"hw.rar": "second"})
    with closing(sqlite3.connect(":memory:")) as database:
        files = FileStore([database]).open_files(manifest)
    assert [diagnostic.severity for diagnostic in files.diagnostics] == ["warning", "error"]
    assert list_locations(files, "file_skipped") == [None, SourceLocation("hw.rar")]
