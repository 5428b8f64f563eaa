"""Commands, options and the documented Python API."""

import importlib
import json

import pytest

import grader
from grader.judges import Proportional

from .harness import DIRECTORY, load_expected, run_python


def describe_interface(kind, directory, environment=None):
    script = DIRECTORY / "describe_interface.py"
    return json.loads(run_python(script, kind, cwd=directory, environment=environment))


def test_the_staff_commands(tmp_path):
    assert describe_interface("commands", tmp_path) == load_expected("staff_commands")


def test_the_student_commands(tmp_path, student_environment):
    commands = describe_interface("commands", tmp_path, student_environment)
    # No command of a student reads this option, so it may be present or absent.
    commands["grader"] = [line for line in commands["grader"] if line != "--course path"]
    assert commands == load_expected("student_commands")


def test_the_names_and_signatures_of_the_api(tmp_path):
    assert describe_interface("api", tmp_path) == load_expected("api")


@pytest.mark.parametrize(
    ("module_name", "names"),
    [
        ("grader.__main__", "main"),
        ("grader.cluster.tls", "dask_setup"),
        ("grader.judges.forms", "as_array as_indices as_items as_number as_permutation"),
        ("grader.student.testing", "assert_passes"),
    ],
)
def test_a_module_path_that_users_name(module_name, names):
    module = importlib.import_module(module_name)
    assert [name for name in names.split() if not hasattr(module, name)] == []


def test_the_method_of_proportional_that_released_judges_call():
    assert Proportional()._gap([2.0, 8.0], [1.0, 2.0]).tolist() == [0.25, 0.0]


def test_a_script_of_the_first_release_gets_the_scores(scenario_scores):
    assert scenario_scores == load_expected("scenario_scores")


def test_a_course_has_its_root_and_assignments(workspace):
    course = grader.open_course(workspace / "course")
    assert isinstance(course, grader.Course)
    assert course.root == workspace / "course"
    assert course.settings.title == "Golden course"
    assert [assignment.name for assignment in course.assignments()] == ["basics", "exact"]


def test_unusable_input_raises_grader_error(tmp_path):
    with pytest.raises(grader.GraderError):
        grader.open_course(tmp_path)


def test_run_experiments_returns_what_the_lab_reported(workspace, tmp_path):
    results = grader.run_experiments(grader.open_course(workspace / "course"), "basics", out=tmp_path)
    assert results == {"running": {"Total": 6, "Has secret": 1, "Totals": {"total": [1, 3, 6]}}}
    assert (tmp_path / "curve.png").is_file()
