"""The problem roles `extra`, `provided` and `omitted`, and experiments."""

import json
import subprocess
import sys

import pytest

import grader
from grader.errors import GraderError
from grader.student.bundle import open_bundle
from grader.student.submit import pack_submission
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    TOTAL_SOURCE,
    replace_in_file,
    run_grader,
    write_files,
)
from tests.support.notebooks import execute_notebook, fill_starter_notebook

SETTINGS_PATH = "assignments/basics/assignment.toml"
EXPERIMENT_SOURCE = '''"""Twice the total

It draws a curve.
"""
import numpy as np
from .helpers import SIZE

def run(lab):
    x = np.arange(SIZE) * float(lab.data("factor.txt").read_text())
    doubled = [lab.code.double(x) for _ in lab.progress(range(2), "Doubling")]
    lab.report("Ratio", lab.code.total(np.array(doubled[1])) / x.sum())
    lab.table("Known", ["extremes"], {"written": [lab.optional("extremes") is not None]})
    lab.figure("curve_drawn").subplots().plot(x)
'''


def configure_course(course, **roles):
    settings = "".join(f'\n[problems.{name}]\nrole = "{role}"' for name, role in roles.items())
    replace_in_file(course / SETTINGS_PATH, '.txt"]', '.txt"]' + settings)
    files = {"twice.py": EXPERIMENT_SOURCE, "helpers.py": "SIZE = 5"}
    write_files(course / "assignments/basics/experiments", files)
    return grader.open_course(course)


def release_with_roles(course, **roles):
    return grader.release(
        configure_course(course, **roles), "basics", course.parent / "out", jobs=1
    ).bundle_directory


def grade_submissions(course, **sources_by_student):
    directory = write_files(
        course.parent / "class", {f"{name}.py": code for name, code in sources_by_student.items()}
    )
    return grader.grade(
        grader.open_course(course), "basics", directory, course.parent / "results", jobs=1
    ).results


def test_extra_credit_adds_to_the_score_and_is_optional(course):
    bundle = write_files(
        release_with_roles(course, total="extra"), {"basics.py": DOUBLE_SOURCE + EXTREMES_SOURCE}
    )
    results = grade_submissions(
        course, with_extra=CORRECT_SOURCE, without_extra=DOUBLE_SOURCE + EXTREMES_SOURCE
    )
    assert {name: result.score for name, result in results.items()} == {"without_extra": 3, "with_extra": 6}
    assert [result.max_score for result in results.values()] == [3, 3]
    stored_result = json.loads((course.parent / "results/results/with_extra.json").read_bytes())
    assert [problem.get("extra") for problem in stored_result["problems"]] == [None, True, None]
    process = run_grader("check", cwd=bundle)
    assert process.returncode == 0
    assert "3 of 3 points" in process.stdout
    assert "0 / 3 extra credit" in process.stdout
    assert run_grader("check", "total", cwd=bundle).returncode == 1
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=bundle).returncode == 0
    assert pack_submission(open_bundle(bundle)).warnings == ["The written question curve has no answer."]
    assert run_grader("experiment", cwd=bundle).returncode == 0
    assert "3 points of extra credit" in (bundle / "handout.html").read_text("utf-8")
    output = run_grader("check", cwd=write_files(bundle, {"basics.py": CORRECT_SOURCE})).stdout
    assert "So far: 3 of 3 points. Extra credit: 3 of 3 points." in output


def test_a_provided_problem_ships_as_given_code(course):
    replace_in_file(
        course / "solutions/basics.py", "float(np.sum(x))", "float(np.sum(np.sort(np.asarray(x).ravel())))"
    )
    bundle = release_with_roles(course, total="provided")
    starter = (bundle / "basics.py").read_text()
    assert "def total" not in starter
    assert "np.sort" in (bundle / "given.py").read_text()
    code = starter.replace("raise NotImplementedError", "return 2 * x + 0 * total(x)", 1)
    write_files(bundle, {"basics.py": code})
    assert "2 of 3 points" in run_grader("check", cwd=bundle).stdout
    assert "Ratio: 2\n" in run_grader("experiment", cwd=bundle).stdout
    assert grade_submissions(course, s01=code)["s01"].score == 2
    assert [question.id for question in open_bundle(bundle).manifest.questions] == ["total", "curve"]


def test_a_provided_reference_may_not_call_a_graded_one(course):
    replace_in_file(course / "solutions/basics.py", "float(np.sum(x))", "float(np.sum(double(x)) / 2)")
    with pytest.raises(GraderError, match="calls `double`, which students write"):
        grader.build(configure_course(course, total="provided"), jobs=1)


def test_an_omitted_problem_is_excluded_and_points_can_be_overridden(course):
    configure_course(course, total="omitted")
    replace_in_file(course / SETTINGS_PATH, '"omitted"', '"omitted"\n[problems.extremes]\npoints = 10')
    bundle = grader.release(
        grader.open_course(course), "basics", course.parent / "out", jobs=1
    ).bundle_directory
    assert "total" not in "".join((bundle / name).read_text() for name in ("basics.py", "answers.md"))
    assert not (bundle / "experiments").exists()
    assert "extremes" in run_grader("check", "2", cwd=bundle).stdout
    assert grade_submissions(course, s01=CORRECT_SOURCE)["s01"].score == 12
    summaries = grader.list_problems(grader.open_course(course))
    assert [(summary.points, summary.role) for summary in summaries][1:3] == [
        (0, "omitted"),
        (10, "required"),
    ]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"total": "bonus"}, "'bonus' is none of required, extra, omitted, provided"),
        ({"curve": "provided"}, "no code to provide"),
        (dict.fromkeys(["double", "total", "extremes"], "omitted"), "no problem to grade"),
    ],
)
def test_the_error_identifies_an_invalid_role(course, roles, message):
    with pytest.raises(GraderError, match=message):
        grader.build(configure_course(course, **roles), jobs=1)


def test_an_experiment_runs_on_the_students_functions(course):
    bundle = release_with_roles(course)

    def run_experiment(code):
        return run_grader("experiment", cwd=write_files(bundle, {"basics.py": code}))

    incomplete_run = run_experiment(DOUBLE_SOURCE)
    assert incomplete_run.returncode == 1
    assert "Skipped: it needs total." in incomplete_run.stdout
    incorrect_output = run_experiment(DOUBLE_SOURCE.replace("2", "3") + TOTAL_SOURCE).stdout
    assert "self-test fails on double" in incorrect_output
    assert "Ratio: 3\n" in incorrect_output
    crashing_run = run_experiment(DOUBLE_SOURCE.replace("2 * x", "x[99]") + TOTAL_SOURCE)
    assert crashing_run.returncode == 1
    assert "return x[99]" in crashing_run.stdout
    assert "lab.py" not in crashing_run.stdout
    assert (
        "written         0"
        in run_experiment(DOUBLE_SOURCE + TOTAL_SOURCE + EXTREMES_SOURCE.replace("min", "sum")).stdout
    )
    in_place_run = run_experiment(
        "def double(x):\n    x *= 2\n    return list(x)\n" + TOTAL_SOURCE + EXTREMES_SOURCE
    )
    assert in_place_run.returncode == 0
    assert "Ratio: 2\n" in in_place_run.stdout
    assert "WARNING" not in in_place_run.stdout
    submission = pack_submission(open_bundle(bundle))
    assert [file.path for file in submission.receipt.scans["curve"]] == ["figures/curve_drawn.png"]
    assert "The written question curve has no answer." in submission.warnings


def test_an_experiment_runs_on_the_references_and_optional_data_ships_if_present(course, tmp_path):
    results = grader.run_experiments(configure_course(course), "basics", out=tmp_path)
    assert results == {"twice": {"Ratio": 2, "Known": {"written": [1]}}}
    assert (tmp_path / "curve_drawn.png").read_bytes().startswith(b"\x89PNG")
    replace_in_file(course / SETTINGS_PATH, "data =", 'optional_data = ["more", "absent"]\ndata =')
    write_files(course, {"data/more/one": "1"})
    bundle = grader.release(grader.open_course(course), "basics", tmp_path / "out", jobs=1).bundle_directory
    assert (bundle / "data/more/one").is_file()


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ("code.total", "code.totl", "no function 'totl'. Did you mean 'total'"),
        ("from .helpers", "from solutions.basics", "imports course code"),
        ('"""Twice', 'x = """Twice', "needs a docstring"),
    ],
)
def test_the_error_identifies_an_invalid_experiment(course, old_text, new_text, message):
    configured_course = configure_course(course)
    replace_in_file(course / "assignments/basics/experiments/twice.py", old_text, new_text)
    with pytest.raises(GraderError, match=message):
        grader.run_experiments(configured_course, "basics")


def test_an_experiment_shows_its_figure_in_the_notebook(course):
    bundle = release_with_roles(course, total="provided")
    notebook = fill_starter_notebook(bundle, DOUBLE_SOURCE)
    output = execute_notebook(notebook, bundle)['experiment("twice")']
    assert "Ratio: 2\n" in output
    assert "iVBOR" in output
    assert (bundle / "figures/curve_drawn.png").is_file()
