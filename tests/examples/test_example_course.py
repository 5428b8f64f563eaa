"""Each kind of exercise works through every command, on the course in `examples/`."""

import json
import re
import shutil
import subprocess
import sys
from textwrap import dedent
from types import SimpleNamespace

import nbformat
import pytest

import grader
from tests.support.common import ROOT, run_grader, write_files
from tests.support.example_course import (
    ASSIGNMENT_NAMES,
    STUDENTS,
    copy_example_course,
    read_all_answers,
    read_answers,
)
from tests.support.notebooks import execute_notebook

pytestmark = pytest.mark.xdist_group("examples")


@pytest.fixture(scope="module", params=ASSIGNMENT_NAMES)
def example(request, tmp_path_factory):
    """One assignment: built, released, and graded for each student."""
    name, directory = request.param, tmp_path_factory.mktemp(request.param)
    course = copy_example_course(directory)
    (assignment,) = grader.build(course, name, jobs=1)
    release = grader.release(course, name, directory / "handouts", solutions=True, jobs=1)
    download = write_files(directory / "download", read_all_answers(assignment))
    results = grader.grade(course, name, download, directory / "results", jobs=1).results
    return SimpleNamespace(
        name=name, course=course, assignment=assignment, release=release, results=results, directory=directory
    )


def copy_bundle(example, student, directory):
    bundle = shutil.copytree(example.release.bundle_directory, directory / example.name)
    return write_files(bundle, read_answers(student, example.assignment)) if student else bundle


def list_sealed_ids(example):
    return {problem.id for problem in example.assignment.public.problems if problem.find_unconfirmed_parts()}


def predict_statuses(example, student):
    """Return the status of each problem in a self-test that agrees with the grade of `student`."""
    return {
        result.id: "unconfirmed" if result.id in list_sealed_ids(example) else result.status
        for result in example.results[student].problems
    }


@pytest.mark.parametrize("student", ["right", "different"])
def test_right_answers_get_full_marks(example, student):
    problems = example.results[student].problems
    assert {result.id: result.feedback for result in problems if result.score != result.max_score} == {}


def test_wrong_answers_lose_points_on_every_problem(example):
    problems = example.results["wrong"].problems
    assert [result.id for result in problems if result.score in (None, result.max_score)] == []
    assert [result.id for result in problems if result.status == "missing"] == []


@pytest.mark.parametrize("student", STUDENTS)
def test_check_predicts_the_grade(example, student, tmp_path):
    process = run_grader("check", "--json", "--report", cwd=copy_bundle(example, student, tmp_path))
    statuses = {result["id"]: result["status"] for result in json.loads(process.stdout)["problems"]}
    assert statuses == predict_statuses(example, student)


def test_the_untouched_bundle_scores_nothing(example, tmp_path):
    copy_bundle(example, None, tmp_path / "download")
    graded = grader.grade(example.course, example.name, tmp_path / "download", tmp_path / "results", jobs=1)
    (result,) = graded.results.values()
    assert {problem.status for problem in result.problems} == {"missing"}


@pytest.mark.parametrize("student", ["different", "wrong"])
def test_pytest_fails_the_same_problems(example, student, tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "-rf", "-p", "no:cacheprovider"]
    bundle = copy_bundle(example, student, tmp_path)
    output = subprocess.run(command, cwd=bundle, capture_output=True, text=True).stdout
    failures = " ".join(re.findall(r"(?m)^FAILED \S+", output))
    failed_ids = {
        problem.id
        for problem in example.assignment.public.problems
        if any(name in failures for name in (problem.id, *(target.function for target in problem.targets)))
    }
    statuses = predict_statuses(example, student)
    assert failed_ids == {name for name in statuses if statuses[name] not in ("passed", "unconfirmed")}, (
        output
    )
    assert re.search(r"\d+ passed", output), output


def test_run_prints_the_first_case_of_each_target(example, tmp_path):
    bundle = copy_bundle(example, "right", tmp_path)
    for problem in example.assignment.public.problems:
        process = run_grader("run", problem.targets[-1].function, cwd=bundle, env={"MPLBACKEND": "Agg"})
        assert (process.returncode, process.stderr) == (0, ""), problem.id
        assert process.stdout.strip(), problem.id


@pytest.mark.parametrize("student", ["different", "wrong"])
def test_a_notebook_agrees_with_the_grade_in_the_kernel_and_when_submitted(example, student, tmp_path):
    bundle = copy_bundle(example, None, tmp_path / "download")
    summary = "import grader\nprint({r.id: r.status for r in grader.check().result.problems})"
    sources = [*read_answers(student, example.assignment).values(), summary]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbformat.write(notebook, bundle / f"{example.name}.ipynb")
    assert str(predict_statuses(example, student)) in execute_notebook(notebook, bundle)[summary]
    graded = grader.grade(example.course, example.name, tmp_path / "download", tmp_path / "results", jobs=1)
    assert [result.score for result in graded.results.values()] == [example.results[student].score]


def test_similar_flags_no_pair_of_independent_answers(example):
    assert grader.similar(example.directory / "results").flagged_count == 0


def test_the_audit_finds_no_fault_on_other_seeds(example):
    arguments = ["audit", example.name, "--seeds", "2", "--no-mutants", "--jobs", "1"]
    process = run_grader(*arguments, cwd=example.course.root)
    assert process.returncode == 0, process.stdout + process.stderr


def test_each_cookbook_entry_quotes_an_exercise():
    entries = re.split(r"(?m)^## ", (ROOT / "docs/cookbook.md").read_text("utf-8"))[1:]
    linked_paths = set()
    for entry in entries:
        paths = [ROOT / path for path in re.findall(r"\]\(\.\./(examples/[^)]+\.py)\)", entry)]
        source_lines = {line.strip() for path in paths for line in path.read_text("utf-8").splitlines()}
        code = dedent("".join(re.findall(r"(?s)```python\n(.*?)```", entry)))
        assert code, entry
        assert {line.strip() for line in code.splitlines()} - source_lines <= {"# ...", ""}, entry
        linked_paths.update(paths)
    assert set(ROOT.glob("examples/assignments/*/*.py")) - linked_paths == set()
