"""What staff and students are told about an imported assignment, and Otter's zips in a Canvas download."""

import io
import json
import zipfile

import pytest

import grader
from grader.course.notebooks.loading import qualify_titles
from grader.course.release.notebooks.bundle_files import compute_imported_release
from grader.course.release.notebooks.question_changes import describe_question_changes
from grader.course.release.numbering import record_release
from grader.course.release.zip_files import create_zip
from tests.support import released_notebooks
from tests.support.common import run_grader, write_files
from tests.support.imported_courses import fill_release
from tests.support.otter_masters import load_master, make_manual_question, make_question, write_master

ROSTER = (
    "Student,ID,SIS User ID,SIS Login ID,Section,hw (7)\nPoints Possible,,,,,3\n"
    '"Doe, Ann",11,ann,ann,A,\n"Roe, Bob",12,bob,bob,A,\n'
)
QUESTIONS = [
    make_question("q1", "x = 2 # SOLUTION", ["assert x == 2"], points=2),
    make_manual_question("q2", "So."),
]


@pytest.fixture
def course(tmp_path):
    grader.import_assignments(
        tmp_path / "course", write_master(tmp_path / "source/hw.ipynb", QUESTIONS), jobs=1
    )
    return grader.open_course(tmp_path / "course")


def create_otter_zip(suites, answer, zip_name):
    answer_id = next(cell.id for cell in suites.public.notebooks[0].cells if cell.role == "answer")
    return create_zip(
        {
            "hw.ipynb": fill_release(suites, {answer_id: answer}),
            ".OTTER_LOG": b"\x80\x04not read",
            "__zip_filename__": zip_name.encode(),
            "hw.otter": b"{}",
        }
    )


def test_otter_zips_in_a_canvas_download_are_graded_and_get_feedback(course, tmp_path):
    (suites,) = grader.build(course, "hw", jobs=1)
    zip_name = "hw_2027_01_10T14_40_02_123456.zip"
    answers_by_prefix = {"doeann_11_501": "x = 2", "roebob_12_502": "x = 2", "roebob_LATE_12_503": "x = 3"}
    download = {
        f"{prefix}_{zip_name.replace('123456', prefix[-3:] * 2)}": create_otter_zip(suites, answer, zip_name)
        for prefix, answer in answers_by_prefix.items()
    }
    write_files(tmp_path, {"submissions.zip": create_zip(download), "canvas.csv": ROSTER})
    results_directory, roster = tmp_path / "results", tmp_path / "canvas.csv"
    grader.grade(course, "hw", tmp_path / "submissions.zip", out=results_directory, roster=roster, jobs=1)
    for student, expected_score in [("ann", 2), ("bob", 0)]:
        result = json.loads((results_directory / f"results/{student}.json").read_text())
        assert [problem["score"] for problem in result["problems"]] == [expected_score]
    explanation = run_grader("explain", results_directory, "bob", "q1").stdout
    assert "A cell above its tests: " in explanation
    exported = grader.export(results_directory, "canvas", roster=roster, column="hw", automatic_only=True)
    with zipfile.ZipFile(exported.feedback) as archive:
        assert [name.partition("_")[0] for name in archive.namelist()] == ["doeann", "roebob"]
        assert zipfile.ZipFile(io.BytesIO(archive.read(archive.namelist()[0]))).namelist() == ["report.html"]


def test_changed_questions_are_reported_against_the_latest_release(course):
    assignment = course.assignment("hw")
    (suites,) = grader.build(course, "hw", jobs=1)
    record_release(course, "hw", compute_imported_release(assignment, suites))
    assert describe_question_changes(assignment, suites) == ""
    write_master(assignment.directory / "hw.ipynb", make_question("q1", "x = 2 # SOLUTION", ["assert x"]))
    output = " ".join(run_grader("build", "--jobs", "1", cwd=course.root).stdout.split())
    assert "Since release 1 of hw: q2 (written) was removed" in output
    assert "q1 is worth 1 instead of 2" in output


def test_titles_have_their_notebook_and_are_distinct(tmp_path):
    master = load_master(tmp_path, QUESTIONS, make_manual_question("q3", "So."))
    master.problems[0].title = "Part A"
    master.questions[:] = (
        master.questions[0]._replace(title="Part A"),
        master.questions[1]._replace(title="B"),
    )
    master = qualify_titles(master, includes_notebook_name=True)
    titles = [item.title for item in (*master.problems, *master.questions)]
    assert titles == ["lab: Part A (q1)", "lab: Part A (q2)", "lab: B"]


def test_missing_notebook_is_named():
    releases = [released_notebooks.make_release("nbgrader", path) for path in ("one.ipynb", "two.ipynb")]
    plans = released_notebooks.plan_files(released_notebooks.make_suite(*releases), {"notes.txt": b"Text"})
    assert (
        plans[1].diagnostics[0].message
        == "two.ipynb is missing from the submission, which has only notes.txt."
    )
