"""The boundary of `grader.gradebook.database`, and stored values that have no keys."""

import re
from pathlib import Path

import pytest

import grader
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.file_store import StoredFile
from grader.gradebook.database.marks import MarkingKey
from grader.gradebook.database.merge_conflicts import MergeConflict
from grader.gradebook.database.serialization import encode_json
from grader.gradebook.database.undo_stack import UndoEntry, pop_undo_entry, push_undo_entry
from grader.models.marks import Mark

PACKAGE_DIRECTORY = Path(grader.__file__).parent
DATABASE_DIRECTORY = PACKAGE_DIRECTORY / "gradebook/database"


def find_matches(pattern, paths):
    return [path.name for path in paths if re.search(pattern, path.read_text("utf-8"))]


def test_no_other_package_has_sql_or_uses_the_connection():
    paths = [path for path in PACKAGE_DIRECTORY.rglob("*.py") if path.parent != DATABASE_DIRECTORY]
    pattern = r"\b(SELECT|INSERT|REPLACE INTO|DELETE FROM|PRAGMA) |\._connection\.execute|book\._connection"
    assert find_matches(pattern, paths) == []


@pytest.mark.parametrize("pattern", [r"SELECT \*", r"INTO \S+ (VALUES|SELECT)"])
def test_every_query_names_its_columns(pattern):
    assert find_matches(pattern, DATABASE_DIRECTORY.glob("*.py")) == []


def test_a_stored_file_is_an_array_of_size_digest_and_error():
    assert encode_json(StoredFile(size=3, digest="abc", error="unreadable")) == '[3,"abc","unreadable"]'


def test_each_marker_pops_their_own_undo_entries_newest_first(tmp_path):
    key, mark = MarkingKey("mark", "curve", "ada"), Mark(1.0, "Good.", "tam", "digest", ["item"])
    first = UndoEntry("curve", "id", {key: None}, {key: mark}, [])
    second = UndoEntry("curve", "id", {key: mark}, {key: None}, [MergeConflict(key, "edit", "uma", mark)])
    with open_gradebook(tmp_path, create=True) as gradebook, gradebook.write_transaction():
        push_undo_entry(gradebook, "tam", first)
        push_undo_entry(gradebook, "tam", second)
        push_undo_entry(gradebook, "uma", first)
        assert pop_undo_entry(gradebook, "tam") == second
        assert pop_undo_entry(gradebook, "tam") == first
        assert pop_undo_entry(gradebook, "tam") is None
        assert pop_undo_entry(gradebook, "uma") == first
