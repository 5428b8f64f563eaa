"""Bundles: the keys of a new one, and one of 0.1.0 under the students' wheel of this engine."""

import json
import re
import shutil

import pytest

import grader

from . import downloads
from .harness import (
    FIXTURES,
    collect_bundle_keys,
    collect_key_paths,
    list_archive,
    list_files,
    load_expected,
    read_archive_member,
    read_lines,
    run_grader,
    run_python,
    run_query,
    write_files,
)

EXPECTED = load_expected("bundles")


@pytest.fixture
def old_bundle(tmp_path):
    """The bundle that 0.1.0 released, without its wheel and handouts, and with a student's work."""
    bundle = shutil.copytree(FIXTURES / "bundle", tmp_path / "basics")
    write_files(bundle, downloads.BUNDLE_WORK)
    shutil.copy(FIXTURES / "course/solutions/catalog.py", bundle)
    return bundle


@pytest.fixture
def in_old_bundle(old_bundle, student_environment):
    return {"cwd": old_bundle, "environment": student_environment}


def test_the_files_of_a_release(release_directory):
    names = [re.sub(r"cv_grader-.*\.whl", "cv_grader-*.whl", name) for name in list_files(release_directory)]
    assert names == EXPECTED["files"]
    assert list_archive(release_directory / "basics.zip") == [
        f"basics/{name}" for name in list_files(release_directory / "basics")
    ]


def test_a_new_bundle_has_the_keys_of_the_old_one(release_directory):
    assert collect_bundle_keys(release_directory / "basics") == EXPECTED["keys"]


def test_a_new_bundle_has_the_release_stamps(release_directory):
    bundle = release_directory / "basics"
    notebook = json.loads((bundle / "basics.ipynb").read_bytes())
    assert read_lines(bundle / "basics.py")[0] == "# Assignment basics, release 1"
    assert "# Assignment basics, release 1" in json.dumps(notebook["cells"])
    assert "handout_cells" in notebook["metadata"]


def test_a_new_manifest_has_the_file_digests_of_the_old_one(release_directory):
    """`update` compares them to find the files that a student has changed."""
    new, old = (
        json.loads((bundle / "selftest/release.json").read_bytes())
        for bundle in (release_directory / "basics", FIXTURES / "bundle")
    )
    assert new["yours"]["basics.py"] == old["yours"]["basics.py"]
    assert new["ours"]["tools.py"] == old["ours"]["tools.py"]


def test_check_in_the_old_bundle(old_bundle, in_old_bundle):
    with (old_bundle / "basics.py").open("a") as file:
        file.write("\nprint('A statement that does not run gives a note.')\n")
    result = json.loads(run_grader("check", "--json", exit_status=1, **in_old_bundle))
    problems = {problem["id"]: problem for problem in result["problems"]}
    outcomes = {name: [problem["status"], problem["score"]] for name, problem in problems.items()}
    assert outcomes == EXPECTED["check"]
    assert sorted(collect_key_paths(result)) == EXPECTED["keys of check --json"]
    assert "You drop the signs." in problems["total"]["feedback"]


def test_the_old_bundle_recognizes_a_known_mistake_that_raises(old_bundle, in_old_bundle):
    write_files(old_bundle, {"basics.py": "def total(x):\n    return x[:4].sum() + x[4]\n"})
    result = json.loads(run_grader("check", "total", "--json", exit_status=1, **in_old_bundle))
    assert "You assume five entries." in result["problems"][0]["feedback"]


def test_pytest_in_the_old_bundle(in_old_bundle):
    output = run_python("-m", "pytest", "-q", "-p", "no:cacheprovider", exit_status=1, **in_old_bundle)
    assert output.splitlines()[-1].startswith(EXPECTED["pytest"])


def test_hint_continues_from_the_stored_count(old_bundle, in_old_bundle):
    write_files(old_bundle, {"selftest/hints-seen.json": '{"total": 1}'})
    assert "Mind the signs." in run_grader("hint", "total", **in_old_bundle)


def test_experiment_in_the_old_bundle(old_bundle, in_old_bundle):
    write_files(old_bundle, {"basics.py": downloads.CORRECT})
    run_grader("experiment", **in_old_bundle)
    assert list_files(old_bundle / "figures") == ["curve.png"]


def test_arguments_in_the_old_bundle(in_old_bundle):
    output = run_python("-c", "import grader; print(*grader.arguments('secret', 1))", **in_old_bundle)
    assert output.strip() == EXPECTED["arguments"]


def test_update_takes_a_new_zip_into_the_old_bundle(old_bundle, in_old_bundle, release_directory):
    run_grader("update", release_directory / "basics.zip", **in_old_bundle)
    assert (old_bundle / "handout.pdf").is_file()
    assert (old_bundle / "basics.py").read_text() == downloads.BUNDLE_WORK["basics.py"]


def test_submit_in_the_old_bundle_and_grade_both_zips(old_bundle, in_old_bundle, workspace, tmp_path):
    run_grader("submit", "--partner", "bo", "--source", "Lecture notes", **in_old_bundle)
    new_zip, old_zip = old_bundle / "basics-submission.zip", FIXTURES / "basics-submission.zip"
    assert list_archive(new_zip) == list_archive(old_zip)
    assert json.loads(read_archive_member(new_zip, "submission.json")) == EXPECTED["submission.json"]

    write_files(tmp_path / "download", {"new.zip": new_zip.read_bytes(), "old.zip": old_zip.read_bytes()})
    course = grader.open_course(workspace / "course")
    grader.grade(course, "basics", tmp_path / "download", tmp_path / "out", jobs=1)
    assert read_lines(tmp_path / "out/grades.csv") == EXPECTED["grades.csv"]
    assert run_query(tmp_path / "out/gradebook.sqlite", "SELECT partners FROM attempts") == [['["bo"]']] * 2


@pytest.mark.parametrize(
    "files",
    [
        {"submission.json": read_archive_member(FIXTURES / "basics-submission.zip", "submission.json")},
        {"selftest/release.json": (FIXTURES / "bundle/selftest/release.json").read_bytes()},
        {"basics.py": "# Assignment basics, release 1\n" + downloads.CORRECT},
    ],
    ids=["receipt", "manifest", "comment"],
)
def test_an_old_stamp_is_flagged_after_a_later_release(workspace, tmp_path, files):
    course = shutil.copytree(workspace / "course", tmp_path / "course")
    write_files(course, {"releases.json": '{"basics": {"digest": "", "release": 731}}'})
    write_files(tmp_path / "download/ada", {"basics.py": downloads.CORRECT} | files)
    grader.grade(grader.open_course(course), "basics", tmp_path / "download", tmp_path / "out", jobs=1)
    assert "731" in run_query(tmp_path / "out/gradebook.sqlite", "SELECT flags FROM attempts")[0][0]
