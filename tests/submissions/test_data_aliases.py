"""A data file of the assignment opens by whichever relative path the student's copy had."""

import pytest

import grader
from grader.submissions.data_aliases import find_data_aliases
from tests.support.common import make_notebook
from tests.support.scratch_courses import grade_sources
from tests.support.variable_course import SETUP, write_variable_course


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    check = 'mean = variable("mean", work, points=1, hint="h")'
    course = write_variable_course(tmp_path_factory.mktemp("data"), f"{SETUP}mean = heights.mean()", check)
    return grader.build(course, jobs=1)[0]


@pytest.mark.parametrize(
    "expression",
    [
        "'heights.txt'",
        "'./heights.txt'",
        "'my files/heights.txt'",
        "'../../data/heights.txt'",
        "os.path.join('..', 'input', 'heights.txt')",
        "Path('input') / 'heights.txt'",
        "directory + 'heights.txt'",
    ],
)
def test_a_data_file_opens_by_another_relative_path(assignment, launcher, expression):
    setup = "import os\nimport numpy as np\nfrom pathlib import Path\ndirectory = '../assets/'"
    notebook = make_notebook(setup, f"mean = np.loadtxt({expression}).mean()")
    for path in ("hw.ipynb", "week1/hw.ipynb"):
        assert grade_sources(assignment, launcher, {path: notebook})["mean"].score == 1


def test_a_submitted_file_of_that_path_is_kept(assignment, launcher):
    files = {"work.py": "import numpy as np\nmean = np.loadtxt('heights.txt').mean()", "heights.txt": "7"}
    assert "is 7.0" in grade_sources(assignment, launcher, files)["mean"].feedback


@pytest.mark.parametrize(
    "literal", ["/tmp/a.csv", "~/a.csv", "C:/a.csv", "https://x/a.csv", "../" * 9 + "a.csv", "extra.csv"]
)
def test_only_a_relative_path_of_that_file_is_an_alias(literal):
    assert list(find_data_aliases(f"open('{literal}')", ["data/a.csv"])) == []


def test_a_shared_file_name_needs_its_directory():
    code = "open('a.csv'), open('test/a.csv')"
    aliases = find_data_aliases(code, ["data/train/a.csv", "data/test/a.csv"])
    assert list(aliases) == [("test/a.csv", "data/test/a.csv")]
