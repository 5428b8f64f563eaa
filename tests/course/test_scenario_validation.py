"""Scenarios that `build` refuses, each with its remedy."""

import pytest

import grader
from tests.support.scratch_courses import write_course

SOLUTION = """
import numpy as np

SCALE = 3

def triple(x):
    return multiply(x, SCALE)

def multiply(x, factor):
    return x * factor
"""
CHECK = """
import time
triple = problem("triple", work.triple, points=1, hint="h")

@triple.scenario
def observe(code, x):
    {}

@triple.cases
def _(rng):
    yield case("all", rng.normal(), scenario=observe)
    yield case("all", rng.normal(), scenario=observe)
"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return code.triple(x), time.time()", "varies between runs.*the clock"),
        (
            "code.triple.n = getattr(code.triple, 'n', 0) + 1; return code.triple(code.triple.n)",
            "an earlier case",
        ),
        ("return code.triple(np.random.rand())", "varies between runs.*Pass the random values as arguments"),
        ("return code.triple(np.random.default_rng().random())", "draws random numbers"),
        ("return (code.triple(n) for n in [x])", "generator.*scenario"),
        ("code.triple(x); return x", "without a body would pass"),
        (
            "return code.triple(x) - work.triple(x)",
            r"students receive scenarios. Write `code\.(triple|SCALE)`",
        ),
        ("return code.triple(code.multiply(x, 2))", "`code.multiply`, which the students' work.py lacks"),
        ("return code.tripel(x)", "`code.tripel`, which is not in solutions.work"),
        ("import scipy; return code.triple(x)", "imports `scipy`.*`packages`"),
        ("return code.triple(x)[0]", r"TypeError.*in `triple\(x\)\[0\]` of the scenario `observe`"),
    ],
)
def test_an_ungradable_scenario_is_refused(tmp_path, body, message):
    with pytest.raises(grader.GraderError, match=message):
        grader.build(write_course(tmp_path, SOLUTION, CHECK.format(body)), jobs=1)


def test_a_scenario_may_fix_its_own_seed_and_is_part_of_the_version(tmp_path):
    versions = set()
    for index, suffix in enumerate(["", " * 1"]):
        check = CHECK.format(f"np.random.seed(1); return code.triple(x + np.random.rand()){suffix}")
        (assignment,) = grader.build(write_course(tmp_path / str(index), SOLUTION, check), jobs=1)
        versions.add(assignment.hidden.problems[0].compute_version())
    assert len(versions) == 2


@pytest.mark.parametrize("name", ["", "../a.txt", "/a.txt", "a\\b.txt", "c:a.txt"])
def test_a_file_name_stays_inside_its_directory(name):
    with pytest.raises(ValueError, match="relative path"):
        grader.File(name, "")


def test_a_lambda_as_an_argument_is_refused_with_the_remedy(tmp_path):
    check = CHECK.format("return code.triple(x())").replace("rng.normal()", "lambda: 1")
    with pytest.raises(grader.GraderError, match="inside a scenario"):
        grader.build(write_course(tmp_path, SOLUTION, check), jobs=1)
