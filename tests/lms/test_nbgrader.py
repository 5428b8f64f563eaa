"""nbgrader's directories, and Otter's zips, as downloads."""

import pytest
from msgspec.structs import replace

from grader.api.download_checks import check_assignment
from grader.errors import GraderError
from grader.lms.downloads import parse_download
from grader.lms.nbgrader import parse_timestamp
from grader.submissions.files import collect_files
from tests.support.common import make_zip
from tests.support.released_notebooks import StudentNotebook, make_new_cell, make_release, make_suite

SUITE = make_suite(make_release("nbgrader"))
NOTEBOOK_BYTES = StudentNotebook(SUITE.notebooks[0]).encode()
OTHER_NOTEBOOK = StudentNotebook(SUITE.notebooks[0])
OTHER_NOTEBOOK.cells = [make_new_cell("answer = 42")]
OTHER_NOTEBOOK_BYTES = OTHER_NOTEBOOK.encode()
SUBMITTED = {
    "ada/hw/hw.ipynb": NOTEBOOK_BYTES,
    "ada/hw/data/points.csv": b"1,2",
    "ada/hw/timestamp.txt": b"2027-03-04 10:00:00.250000 UTC",
    "ada/hw/submission_secret.txt": b"0a1b",
    "ada/quiz/hw.ipynb": OTHER_NOTEBOOK_BYTES,
    "ada/quiz/timestamp.txt": b"2027-04-01 10:00:00.000000 UTC",
    "ben/hw/hw.ipynb": NOTEBOOK_BYTES,
    "cy/quiz/hw.ipynb": OTHER_NOTEBOOK_BYTES,
    "cy/quiz/timestamp.txt": b"2027-04-01 10:00:00.000000 UTC",
}
EXPECTED = {
    "ada": [("2027-03-04T10:00:00.250000+00:00", ["data/points.csv", "hw.ipynb"])],
    "ben": [("", ["hw.ipynb"])],
}


def write_download(directory, files, prefix="", is_zipped=False):
    files = {prefix + path: content for path, content in files.items()}
    if is_zipped:
        (directory / "download.zip").write_bytes(make_zip(files))
        return directory / "download.zip"
    for path, content in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(content)
    return directory


def list_attempts(path, suite=SUITE):
    return {
        submission.platform_id: [
            (attempt.submitted_at, list(collect_files(attempt.uploads).by_path))
            for attempt in submission.attempts
        ]
        for submission in parse_download(path, suite=suite)
    }


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("prefix", ["", "submitted/", "course/submitted/"])
def test_only_this_assignments_directories_are_read(tmp_path, prefix, is_zipped):
    files = {prefix + path: content for path, content in SUBMITTED.items()}
    if prefix.startswith("course"):
        files |= {"course/source/hw/hw.ipynb": NOTEBOOK_BYTES, "course/gradebook.db": b""}
    assert list_attempts(write_download(tmp_path, files, is_zipped=is_zipped)) == EXPECTED


@pytest.mark.parametrize("name", ["week_1", "HW", "quiz"])
def test_renamed_assignment_is_recognized_by_its_notebooks(tmp_path, name):
    assert list_attempts(write_download(tmp_path, SUBMITTED), replace(SUITE, assignment=name)) == EXPECTED


def test_renamed_assignment_that_fits_two_directories_is_refused(tmp_path):
    path = write_download(tmp_path, SUBMITTED | {"ada/resit/hw.ipynb": NOTEBOOK_BYTES})
    assert list_attempts(path) == EXPECTED
    with pytest.raises(GraderError, match=r"hw.*resit all hold the notebooks of 'week_1'"):
        list_attempts(path, replace(SUITE, assignment="week_1"))


def test_assignment_that_was_not_collected_is_refused(tmp_path):
    with pytest.raises(GraderError, match="no work for 'hw', only for quiz"):
        list_attempts(write_download(tmp_path, {"cy/quiz/hw.ipynb": OTHER_NOTEBOOK_BYTES}, "submitted/"))


def test_work_that_staff_added_is_read(tmp_path):
    files = SUBMITTED | {"dee.ipynb": NOTEBOOK_BYTES, "eve/hw.ipynb": NOTEBOOK_BYTES, "roster.csv": b"id"}
    assert list(list_attempts(write_download(tmp_path, files, "submitted/"))) == ["ada", "ben", "dee", "eve"]


def test_each_inbound_directory_is_an_attempt(tmp_path):
    files = {
        "ada+hw+2027-03-04 10:30:00.000000 +0100+Ab-cD_ef12Gh/hw.ipynb": NOTEBOOK_BYTES,
        "ada+hw+2027-03-04 10:00:00.000000 UTC/final.ipynb": NOTEBOOK_BYTES,
        "ben+quiz+2027-03-04 10:00:00.000000 UTC+Ab-cD_ef12Gh/hw.ipynb": OTHER_NOTEBOOK_BYTES,
    }
    assert list_attempts(write_download(tmp_path, files, "inbound/")) == {
        "ada": [("2027-03-04T10:30:00+01:00", ["hw.ipynb"]), ("2027-03-04T10:00:00+00:00", ["final.ipynb"])]
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-03-04 10:00:00.5 UTC\n", "2027-03-04T10:00:00.500000+00:00"),
        ("2027-03-04 10:00:00", "2027-03-04T10:00:00+00:00"),
        ("2027-07-04 10:00:00.000000 America/Los_Angeles", "2027-07-04T10:00:00-07:00"),
        ("2027-03-04 10:00:00.000000 EST", "2027-03-04T10:00:00-05:00"),
        ("2027-03-04 10:00:00.000000 -03", "2027-03-04T10:00:00-03:00"),
        ("2027-03-04T10:00:00+05:30", "2027-03-04T10:00:00+05:30"),
        ("2027-07-04 10:00:00.000000 BST", "2027-07-04T10:00:00"),
        ("2027-03-04 10:00:00 America", None),
        ("2027-03-04", None),
        ("0001-01-01 00:00:00 UTC", None),
        ("", None),
    ],
)
def test_timestamp_formats(text, expected):
    time = parse_timestamp(text)
    assert (time and time.isoformat()) == expected


def test_directory_of_otter_zips_is_this_assignments(tmp_path):
    suite = make_suite(make_release("otter"))
    notebook = StudentNotebook(suite.notebooks[0]).encode()
    archive = make_zip({"hw.ipynb": notebook, ".OTTER_LOG": b"\x80", "__zip_filename__": b"hw_2027.zip"})
    path = write_download(tmp_path, {"ada.zip": archive, "ben.ipynb": notebook, "cy/hw/hw.ipynb": notebook})
    submissions = parse_download(path, suite=suite)
    assert [item.submission_id for item in submissions] == ["ada", "ben", "cy"]
    for problem in suite.problems:
        problem.targets = []
    # Another assignment asks for a function of the same name.
    check_assignment("zips", submissions, {}, suite, lambda: {"square": "basics"})
    with pytest.raises(GraderError, match="holds work for 'basics'"):
        check_assignment("zips", submissions, {}, replace(suite, notebooks=[]), lambda: {"square": "basics"})
