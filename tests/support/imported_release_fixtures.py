"""Fixtures around the releases of the imported assignments in `release_masters`."""

import shutil

import pytest

import grader
from tests.support.common import ROOT
from tests.support.release_masters import write_imported_assignments


@pytest.fixture(scope="session")
def imported_releases(tmp_path_factory):
    """The releases of `squares` and `values`, by name. Their course is beside their output directory."""
    directory = tmp_path_factory.mktemp("imported")
    write_imported_assignments(shutil.copytree(ROOT / "tests/data/course", directory / "course"))
    course = grader.open_course(directory / "course")
    return {
        name: grader.release(course, name, directory / "out", solutions=True, gradescope=has_zip, jobs=1)
        for name, has_zip in [("squares", True), ("values", False)]
    }


@pytest.fixture
def imported_course(imported_releases, tmp_path):
    """The directory of a copy of the released course, which a test may modify."""
    return shutil.copytree(imported_releases["squares"].archive.parents[1] / "course", tmp_path / "course")


@pytest.fixture
def imported_bundles(imported_releases, tmp_path):
    """The directory in which a student has extracted both bundles."""
    for release in imported_releases.values():
        shutil.unpack_archive(release.archive, tmp_path / "Mes devoirs")
    return tmp_path / "Mes devoirs"
