"""Upgrading the engine changes no problem version and raises no release number."""

import shutil

import pytest

import grader

from . import downloads
from .harness import (
    FIXTURES,
    load_expected,
    read_lines,
    read_releases,
    restore_term,
    run_query,
    write_files,
)

EXPECTED = load_expected("versions")
VERSIONS_QUERY = "SELECT id, version FROM problems"


def test_the_problem_versions_are_those_of_the_first_release(new_term):
    assert dict(run_query(new_term / "directory/gradebook.sqlite", VERSIONS_QUERY)) == EXPECTED["basics"]


def test_the_version_of_a_problem_with_exact_values(workspace, tmp_path):
    write_files(tmp_path / "download", {"ada.py": "def count(values, offset):\n    return 8 + offset\n"})
    course = shutil.copytree(workspace / "course", tmp_path / "course")
    grader.grade(grader.open_course(course), "exact", tmp_path / "download", tmp_path / "out", jobs=1)
    assert dict(run_query(tmp_path / "out/gradebook.sqlite", VERSIONS_QUERY)) == EXPECTED["exact"]


def test_grading_one_student_puts_no_other_on_hold(workspace, tmp_path):
    output_directory = restore_term("format_2", tmp_path / "term") / "directory"
    write_files(tmp_path / "download", downloads.SECOND_DOWNLOAD)
    course = grader.open_course(workspace / "course")
    grader.grade(course, "basics", tmp_path / "download", output_directory, students=["ada"], jobs=1)
    assert (
        read_lines(output_directory / "grades.csv")
        == load_expected("stored_by_format_2")["grades"]["directory"]
    )


def test_an_unchanged_course_keeps_its_release_number(release_directory):
    assert read_releases(release_directory.parent / "course") == EXPECTED["releases.json"]


def test_the_release_digest_is_that_of_the_first_release(release_directory):
    actual = read_releases(release_directory.parent / "course")["basics"]
    assert actual["digest"] == read_releases(FIXTURES / "course")["basics"]["digest"]


@pytest.mark.parametrize(
    ("path", "suffix"),
    [("assignments/basics/total.md", b"More.\n"), ("assignments/basics/square.png", b"\0")],
)
def test_an_edit_raises_the_release_number(release_directory, tmp_path, path, suffix):
    course = shutil.copytree(release_directory.parent / "course", tmp_path / "course")
    write_files(course, {path: (course / path).read_bytes() + suffix})
    grader.release(grader.open_course(course), "basics", tmp_path / "out", jobs=1)
    assert read_releases(course)["basics"]["release"] == 2
