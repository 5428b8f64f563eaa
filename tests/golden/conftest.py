import json
import shutil

import pytest

from .harness import DIRECTORY, FIXTURES, run_grader, run_python, unpack_wheel

collect_ignore = ["fixtures"]


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """A directory with a built copy of the fixture course, in `course`."""
    root = tmp_path_factory.mktemp("golden")
    shutil.copytree(FIXTURES / "course", root / "course")
    run_grader("build", "basics", "--check", "--jobs", 1, cwd=root / "course")
    return root


@pytest.fixture(scope="session")
def scenario_scores(workspace):
    return json.loads(run_python(DIRECTORY / "scenario.py", workspace, cwd=workspace))


@pytest.fixture(scope="session")
def new_term(workspace, scenario_scores):
    """The output directories that this engine writes in `scenario.py`. Tests must not change them."""
    return workspace / "term"


@pytest.fixture(scope="session")
def release_directory(workspace):
    """The output of `grader release`, from a copy of the course whose `releases.json` is that of 0.1.0."""
    course = shutil.copytree(workspace / "course", workspace / "released/course")
    run_grader("release", "basics", "--out", "../out", "--solutions", "--gradescope", "--jobs", 1, cwd=course)
    return workspace / "released/out"


@pytest.fixture(scope="session")
def student_environment(release_directory, tmp_path_factory):
    return unpack_wheel(release_directory / "basics", tmp_path_factory.mktemp("student_engine"))
