"""Fixtures around the course in tests/data/rules_course, whose problems have rules on method and time."""

import shutil

import pytest

import grader
from tests.support.common import ROOT


@pytest.fixture(scope="session")
def rules_course(tmp_path_factory):
    """The directory of the built course, which tests must not modify."""
    directory = shutil.copytree(ROOT / "tests/data/rules_course", tmp_path_factory.mktemp("rules") / "course")
    grader.build(grader.open_course(directory), jobs=1)
    return directory


@pytest.fixture(scope="session")
def rules_suites(rules_course):
    """The built assignment of the course."""
    return grader.build(grader.open_course(rules_course))[0]


@pytest.fixture
def grade_problem(grade, rules_suites):
    """A function that grades a module's source, and returns the result of one problem."""

    def grade_source(problem_id, source):
        record = grade(source, suites=rules_suites)
        return next(problem for problem in record.result.problems if problem.id == problem_id)

    return grade_source
