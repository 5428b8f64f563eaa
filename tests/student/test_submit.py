"""`grader submit` and `grader update`, and the grading of the resulting submissions."""

import json
import shutil
import zipfile

import pytest

import grader
from grader.errors import GraderError
from grader.student.bundle import open_bundle
from grader.student.submit import pack_submission
from grader.student.update import update_bundle
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    make_cell,
    make_notebook,
    make_source_with_double,
    replace_in_file,
    run_grader,
    snapshot_directory,
    write_files,
)

TYPED_ANSWERS = "### The order of a sum [total]\n\nNo.\n\n### A curve [curve]\n\nIt rises.\n"


def grade_archive(course, archive):
    submissions_directory = write_files(course.parent / "class", {"s01.zip": archive.read_bytes()})
    return grader.grade(
        grader.open_course(course), "basics", submissions_directory, course.parent / "results", jobs=1
    )


def test_a_data_file_that_is_opened_through_a_glob_is_packed(bundle):
    code = make_source_with_double("return x * np.loadtxt(glob.glob('inputs/*')[0])", "import glob")
    output = run_grader(
        "submit", cwd=write_files(bundle, {"basics.py": code, "inputs/factor.dat": "2"})
    ).stdout
    assert "inputs/factor.dat" in output
    assert "6 of 6 points" in output


def test_the_zip_contains_only_student_files_and_gets_the_predicted_score(bundle, course):
    code = "from helpers import TWO\n" + CORRECT_SOURCE.replace("2 *", "TWO *").replace(
        "sum(x)", "sum(abs(x))"
    )
    student_files = {
        "basics.py": code,
        "helpers.py": "TWO = 2",
        "curve.png": b"\x89PNG",
        "answers.md": TYPED_ANSWERS,
    }
    write_files(bundle, student_files | {".venv/lib/big.py": "", "notes.docx": "", "old.zip": "PK"})
    process = run_grader("submit", "--partner", "s02", "--source", "A book, p. 3", cwd=bundle)
    assert "4.5 of 6 points" in process.stdout
    assert "total: You drop the signs." in process.stdout
    with zipfile.ZipFile(bundle / "basics-submission.zip") as archive:
        assert set(archive.namelist()) == {*student_files, "submission.json"}
        assert json.loads(archive.read("submission.json")) == {
            "assignment": "basics",
            "release": 1,
            "partners": ["s02"],
            "sources": ["A book, p. 3"],
            "scans": {"curve": [{"path": "curve.png"}]},
        }
    assert grade_archive(course, bundle / "basics-submission.zip").results["s01"].score == 4.5


@pytest.mark.parametrize(
    ("files", "expected_warnings"),
    [
        ({}, ["total has no answer", "curve has no answer"]),
        ({"answers.md": TYPED_ANSWERS}, ["curve needs a figure"]),
        ({"answers.md": TYPED_ANSWERS + "![](plot.png)"}, ["links to plot.png", "curve needs a figure"]),
        ({"answers.md": TYPED_ANSWERS + "![](My%20Plot.png)", "my plot.png": "."}, []),
        ({"answers.md": TYPED_ANSWERS.encode("utf-16"), "curve.png": "."}, []),
        ({"Total 1.JPG": ".", "total 2.jpg": ".", "figures/curve.pdf": "."}, []),
        (
            {"answers.md": TYPED_ANSWERS, "curve.png": ".", "IMG_1.jpg": "."},
            ["IMG_1.jpg is packed, but belongs to no"],
        ),
        (
            {
                "basics.ipynb": make_notebook(
                    make_cell(TYPED_ANSWERS, "markdown"), make_cell("![](attachment:a.png)", "markdown")
                )
            },
            [],
        ),
    ],
)
def test_missing_answers_and_figures_are_reported(bundle, files, expected_warnings):
    warnings = pack_submission(
        open_bundle(write_files(bundle, {"basics.py": CORRECT_SOURCE} | files))
    ).warnings
    assert len(warnings) == len(expected_warnings)
    for warning, expected_warning in zip(warnings, expected_warnings, strict=True):
        assert expected_warning in warning


def test_pages_partners_and_sources_are_read_from_the_answers(bundle):
    replace_in_file(bundle / "answers.md", "[total]\n", "[total]\n[my proof](scans.pdf#pages=2-3)\n")
    replace_in_file(bundle / "answers.md", "[partners]\n", "[partners]\n- s02, s03\n")
    replace_in_file(bundle / "answers.md", "[sources]\n", "[sources]\nNone.\n")
    receipt = pack_submission(open_bundle(write_files(bundle, {"scans.pdf": "%PDF"}))).receipt
    assert receipt.partners == ["s02", "s03"]
    assert receipt.sources == []
    assert [(file.path, file.pages) for file in receipt.scans["total"]] == [("scans.pdf", "2-3")]


@pytest.fixture
def corrected_archive(course):
    """The zip of a second release, in which a docstring, a hint and the provided code differ."""
    opened_course, output_directory = grader.open_course(course), course.parent / "out"
    grader.release(opened_course, "basics", output_directory, jobs=1)
    replace_in_file(course / "solutions/basics.py", "Twice each", "Two times each")
    replace_in_file(course / "assignments/basics/checks.py", "Multiply.", "Multiply by two.")
    replace_in_file(course / "assignments/basics/provided/tools.py", "twice", "two_times")
    return grader.release(grader.open_course(course), "basics", output_directory, jobs=1).archive


def test_an_update_keeps_answers_and_clears_the_outdated_release_note(bundle, course, corrected_archive):
    replace_in_file(bundle / "basics.py", "raise NotImplementedError", "return 2 * x")
    write_files(bundle, {"answers.md": TYPED_ANSWERS, "mine.py": DOUBLE_SOURCE})
    snapshot_before = snapshot_directory(bundle)
    result = grade_archive(course, pack_submission(open_bundle(bundle)).path).results["s01"]
    assert "made from release 1 of the assignment, and the newest is 2" in " ".join(result.notes)

    process = run_grader("update", corrected_archive, cwd=bundle)
    assert "compare it with new-starter/basics.py" in process.stdout
    assert "You have release 2" in process.stdout
    snapshot_after = snapshot_directory(bundle)
    assert all(
        snapshot_after[path] == snapshot_before[path]
        for path in snapshot_before
        if path.name in ("basics.py", "answers.md", "mine.py")
    )
    assert "two_times" in (bundle / "tools.py").read_text()
    assert "Multiply by two." in run_grader("hint", "double", cwd=bundle).stdout
    result = grade_archive(course, pack_submission(open_bundle(bundle)).path).results["s01"]
    assert result.score == 2
    assert "made from release" not in " ".join(result.notes)
    assert "Release 2" in (course.parent / "results/reports/s01.html").read_text()


def test_an_update_rejects_an_older_unrelated_or_truncated_zip(bundle, released, corrected_archive, tmp_path):
    older_archive = shutil.copyfile(released.archive, tmp_path / "older.zip")
    write_files(tmp_path, {"truncated.zip": corrected_archive.read_bytes()[:9000]})
    update_bundle(open_bundle(bundle), corrected_archive)
    submission_archive, snapshot_before = (
        pack_submission(open_bundle(bundle)).path,
        snapshot_directory(bundle),
    )
    for path, expected_message in [
        (older_archive, "you already have 2"),
        (submission_archive, "not an assignment's"),
        (tmp_path / "truncated.zip", "not an"),
    ]:
        with pytest.raises(GraderError, match=expected_message):
            update_bundle(open_bundle(bundle), path)
    assert snapshot_directory(bundle) == snapshot_before
