"""Rules judge ordinary student code by what its result depends on, whichever library handles the values."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell

import grader
from grader.course.release.stated_rules import list_rules
from tests.rules.student_answers import COMPLIANT_ANSWERS, COURSE_FILES, HELPER_FILES, VIOLATIONS, make_source
from tests.support.common import write_files
from tests.support.notebooks import execute_notebook

KERNEL_ANSWERS = ["element", "other file", "three loops", "check by a helper", "shadowed star import"]


@pytest.fixture(scope="module")
def norms_course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("norms")
    write_files(directory, COURSE_FILES)
    return grader.open_course(directory)


@pytest.fixture(scope="module")
def norms_suites(norms_course):
    return grader.build(norms_course, jobs=1)[0]


@pytest.mark.parametrize(("body", "preamble", "rule"), VIOLATIONS.values(), ids=VIOLATIONS)
def test_a_violation_costs_the_whole_problem(grade, norms_suites, body, preamble, rule):
    record = grade({"basics.py": make_source(body, preamble), **HELPER_FILES}, suites=norms_suites)
    (result,) = record.result.problems
    assert result.feedback.startswith("This problem forbids")
    assert rule in result.feedback
    assert result.score == 0


@pytest.mark.parametrize(("body", "preamble"), COMPLIANT_ANSWERS.values(), ids=COMPLIANT_ANSWERS)
def test_a_compliant_answer_keeps_its_points(grade, norms_suites, body, preamble):
    record = grade({"basics.py": make_source(body, preamble), **HELPER_FILES}, suites=norms_suites)
    (result,) = record.result.problems
    assert result.score == 2, result.feedback


def test_an_unrelated_exception_is_not_reported_as_a_violation(grade, norms_suites):
    record = grade(make_source("print(np.linalg.norm(x))\nreturn 1 + 'a'"), suites=norms_suites)
    (result,) = record.result.problems
    assert result.score == 1
    assert result.feedback.startswith("`compute_norms` raised TypeError")


def test_feedback_does_not_attribute_a_builtin_to_a_star_import(grade, norms_suites):
    def get_feedback(body):
        record = grade(make_source(body, "from statistics import *"), suites=norms_suites)
        return record.result.problems[0].feedback

    assert "forbids" not in get_feedback("return x[:, 0]")
    assert "`statistics`, which basics.py, line 6 uses" in get_feedback("return fmean(x[0])")


def test_the_handout_states_packages_and_depths(norms_suites):
    assert list_rules(norms_suites.public.get_problem("norms")) == [
        "Not allowed: anything from `scipy`; anything from `statistics`; the built-in `sum`; "
        "3 or more nested loops; `numpy.linalg.norm`."
    ]


def test_a_kernel_gives_the_same_verdicts(norms_course, tmp_path):
    shutil.unpack_archive(grader.release(norms_course, "basics", tmp_path / "out", jobs=1).archive, tmp_path)
    write_files(bundle := tmp_path / "basics", HELPER_FILES)
    notebook = nbformat.read(bundle / "basics.ipynb", 4)
    notebook.cells = [next(cell for cell in notebook.cells if cell.cell_type == "code")]
    for name in KERNEL_ANSWERS:
        source = make_source(*(VIOLATIONS | COMPLIANT_ANSWERS)[name][:2])
        notebook.cells += map(new_code_cell, [source, f"check('norms')  # {name}"])
    outputs = execute_notebook(notebook, bundle)
    for name in KERNEL_ANSWERS:
        expected_text = "This problem forbids" if name in VIOLATIONS else "Passed"
        assert expected_text in outputs[f"check('norms')  # {name}"], name
