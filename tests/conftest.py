"""Fixtures around the course in tests/data/course."""

import os
import shutil
from contextlib import closing

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does, before NumPy loads

import pytest
from hypothesis import settings

import grader
from grader.execution import session
from grader.execution.launchers import open_launcher
from grader.grading.pipeline import grade_files
from grader.models.sandbox import SandboxConfig
from grader.submissions.files import collect_files
from tests.support.common import ROOT, write_files

collect_ignore = ["data"]
pytest_plugins = ["tests.support.gradebook_fixtures", "tests.support.imported_release_fixtures"]
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def built_course(tmp_path_factory):
    """The directory of the built test course, which tests must not modify."""
    directory = shutil.copytree(ROOT / "tests/data/course", tmp_path_factory.mktemp("built") / "course")
    grader.build(grader.open_course(directory), jobs=1)
    return directory


@pytest.fixture
def course(built_course, tmp_path):
    """The directory of a copy of the test course that a test may modify."""
    return shutil.copytree(built_course, tmp_path / "course")


@pytest.fixture(scope="session")
def released(built_course, tmp_path_factory):
    """The result of releasing the test course's assignment, with solutions."""
    directory = tmp_path_factory.mktemp("released")
    course = grader.open_course(shutil.copytree(built_course, directory / "course"))
    return grader.release(course, "basics", directory / "out", solutions=True, jobs=1)


@pytest.fixture
def bundle(released, tmp_path):
    """The directory of the test course's bundle, extracted as a student's download."""
    shutil.unpack_archive(released.archive, tmp_path / "Mes devoirs d'été")
    return tmp_path / "Mes devoirs d'été" / "basics"


@pytest.fixture(scope="session")
def suites(built_course):
    """The built assignment of the test course."""
    return grader.build(grader.open_course(built_course))[0]


@pytest.fixture(scope="session")
def launcher(suites):
    """A launcher that requires confinement."""
    with closing(open_launcher(SandboxConfig(suites.hidden.packages, "required"))) as opened_launcher:
        yield opened_launcher


@pytest.fixture
def grade(suites, launcher, tmp_path_factory, monkeypatch):
    """A function that grades one submission in the sandbox: a module's source, or contents by path."""
    monkeypatch.setattr(session, "STATEMENT_SECONDS", 1.0)

    def grade_submission(files, suites=suites, launcher=launcher, prepare=None):
        directory = tmp_path_factory.mktemp("class")
        (directory / "s01").mkdir()
        write_files(directory / "s01", {"basics.py": files} if isinstance(files, str | bytes) else files)
        if prepare:
            prepare(directory / "s01")
        problem_ids = [problem.id for problem in suites.hidden.problems]
        return grade_files(suites, problem_ids, launcher, "s01", collect_files([directory / "s01"]))

    return grade_submission
