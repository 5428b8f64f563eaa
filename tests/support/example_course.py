"""The second course, in `examples/`, and three students' answers to it."""

import shutil
from importlib.util import find_spec

import grader
from tests.support.common import ROOT

ANSWERS_DIRECTORY = ROOT / "tests/examples/answers"
STUDENTS = ("right", "different", "wrong")
# PyTorch is large, so it is not among the test dependencies.
ASSIGNMENT_NAMES = ["objects", "data", "methods", *["tensors"] * bool(find_spec("torch"))]


def copy_example_course(directory):
    """Copy the course into `directory`, and open it."""
    ignored_patterns = shutil.ignore_patterns(".grader", "starter", "releases.json", "__pycache__")
    return grader.open_course(
        shutil.copytree(ROOT / "examples", directory / "course", ignore=ignored_patterns)
    )


def read_answers(student, assignment):
    """Return the modules in which `student` answers the built `assignment`, by file name."""
    modules = {target.module for problem in assignment.public.problems for target in problem.targets}
    return {
        f"{name}.py": (ANSWERS_DIRECTORY / student / f"{name}.py").read_text() for name in sorted(modules)
    }


def read_all_answers(assignment):
    """Return a download with each student's answers to the built `assignment`, by path."""
    return {
        f"{student}/{name}": source
        for student in STUDENTS
        for name, source in read_answers(student, assignment).items()
    }
