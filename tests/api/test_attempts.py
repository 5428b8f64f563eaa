"""The gradebook keeps every attempt, refuses a wrong download, and lets staff undo an import."""

import io
import random
import shutil
import zipfile

import pytest

import grader
from grader import GraderError
from grader.gradebook.database import file_store
from grader.models.diagnostics import SourceLocation
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    make_zip,
    replace_in_file,
    snapshot_directory,
    write_files,
)
from tests.support.marking import make_submission_files
from tests.support.platforms import (
    AMARA,
    BO,
    POLICY,
    UNSIGNED_TOTAL_SOURCE,
    make_blackboard_receipt,
    make_gradescope_record,
)

OTHER_ASSIGNMENT_SOURCE = "def median(x):\n    return sorted(x)[len(x) // 2]\n"
BEST_POLICY = 'attempts = "best"\n' + POLICY
STUB_DOUBLE_SOURCE = "def double(x):\n    raise NotImplementedError\n"


def make_download(platform, version, code, student_count=2):
    """Return a `platform` download in which `student_count` students submit `code` as attempt `version`."""
    files = {}
    for number, name in enumerate(["ada", "ben", "cyd"][:student_count], 1):
        blackboard_name = f"HW_{name}_attempt_2026-03-0{version}-10-00-00"
        path = {
            "canvas": f"{name}_10{number}_8{version}{number}_a.py",
            "moodle": f"{name}_10{number}_assignsubmission_file/a.py",
            "blackboard": f"{blackboard_name}_a.py",
            "brightspace": f"10{number}-77 - {name} - Mar {version}, 2026 900 AM/a.py",
            "directory": f"{name}.py",
        }[platform]
        files[path] = code
        if platform == "blackboard":
            files[f"{blackboard_name}.txt"] = make_blackboard_receipt(name, name, ("a.py", path))
    return files


def get_scores(term):
    return list(term.read_column("final_score").values())


def get_states(term, student=None):
    return [attempt.state for attempt in grader.list_attempts(term.output_directory, student)]


@pytest.fixture
def code_term(term):
    """A term whose assignment has no written questions."""
    return term.remove_written_questions()


@pytest.mark.parametrize("platform", ["canvas", "moodle", "blackboard", "brightspace", "directory"])
@pytest.mark.parametrize(
    ("code", "student_count"),
    [(OTHER_ASSIGNMENT_SOURCE, 1), ("print(1)\n", 3), (f"# Assignment next, release 1\n{DOUBLE_SOURCE}", 2)],
    ids=["other functions", "no functions", "other stamp"],
)
def test_another_assignments_download_changes_nothing(code_term, platform, code, student_count):
    code_term.grade_download(make_download(platform, 1, CORRECT_SOURCE, student_count))
    expected_snapshot = snapshot_directory(code_term.output_directory)
    with pytest.raises(GraderError, match=r"(another assignment's|work for 'next').*--trust-download"):
        code_term.grade_download(make_download(platform, 2, code, student_count), force=True)
    assert snapshot_directory(code_term.output_directory) == expected_snapshot


def test_a_first_download_of_another_assignment_of_the_course_is_refused(term):
    checks = (
        "from grader import case, problem\nfrom solutions import following\n"
        "p = problem('median', following.median, points=1, hint='Sort.')\n"
        "@p.cases\ndef _(rng):\n    yield case('random', rng.random(3))\n"
    )
    files = {"assignments/next/checks.py": checks, "assignments/next/assignment.toml": 'title = "Next"\n'}
    files["assignments/next/median.md"] = "# Median\n\nReturn it.\n"
    write_files(term.root / "course", files | {"solutions/following.py": OTHER_ASSIGNMENT_SOURCE})
    with pytest.raises(GraderError, match="holds work for 'next', not for 'basics'"):
        term.grade_download({"ada.py": OTHER_ASSIGNMENT_SOURCE})


def test_one_wrong_file_in_a_class_is_graded(code_term):
    code_term.grade_download(make_download("directory", 1, CORRECT_SOURCE, 3))
    code_term.grade_download(
        make_download("directory", 1, CORRECT_SOURCE, 3) | {"ada.py": OTHER_ASSIGNMENT_SOURCE}
    )
    assert get_scores(code_term) == ["0", "6", "6"]
    assert code_term.get_attention_codes()["ada"] == ["grading_flag", "latest_attempt_lower"]


@pytest.mark.parametrize("platform", ["canvas", "moodle", "blackboard", "brightspace"])
def test_an_older_download_is_refused_unless_it_is_trusted(code_term, platform):
    code_term.grade_download(make_download(platform, 1, UNSIGNED_TOTAL_SOURCE))
    code_term.grade_download(make_download(platform, 2, CORRECT_SOURCE))
    expected_snapshot = snapshot_directory(code_term.output_directory)
    with pytest.raises(GraderError, match="is older than a download that was graded"):
        code_term.grade_download(make_download(platform, 1, UNSIGNED_TOTAL_SOURCE))
    assert snapshot_directory(code_term.output_directory) == expected_snapshot
    code_term.grade_download(trust_download=True)
    assert get_scores(code_term) == ["4.5", "4.5"]


def test_an_older_moodle_zip_is_detected_by_modification_times(code_term):
    def grade_zip(day, code):
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            archive.writestr(
                zipfile.ZipInfo("Ada_1_assignsubmission_file/a.py", (2026, 3, day, 9, 0, 0)), code
            )
        path = write_files(code_term.root, {"moodle.zip": stream.getvalue()}) / "moodle.zip"
        grader.grade(code_term.course, "basics", path, code_term.output_directory, jobs=1)

    grade_zip(2, UNSIGNED_TOTAL_SOURCE)
    with pytest.raises(GraderError, match="is older"):
        grade_zip(1, DOUBLE_SOURCE)
    grade_zip(3, CORRECT_SOURCE)
    assert get_scores(code_term) == ["6"]


def test_an_earlier_directory_is_refused_but_a_reverted_file_is_not(code_term):
    first_directory = write_files(code_term.root / "first", {"ada.py": UNSIGNED_TOTAL_SOURCE})
    grader.grade(code_term.course, "basics", first_directory, code_term.output_directory, jobs=1)
    code_term.grade_download({"ada.py": CORRECT_SOURCE})
    with pytest.raises(GraderError, match="is older"):
        grader.grade(code_term.course, "basics", first_directory, code_term.output_directory, jobs=1)
    code_term.grade_download({"ada.py": UNSIGNED_TOTAL_SOURCE})
    assert get_scores(code_term) == ["4.5"]
    assert get_states(code_term) == ["not counted", "not counted", "counts"]


def make_gradescope_export(amaras_day, amaras_code, history_days=(), bos_day=1):
    def format_time(day):
        return f"2026-03-0{day} 09:00:00.000000000 Z"

    history = "".join(f"\n  - :created_at: {format_time(day)}\n    :score: 1.0" for day in history_days)
    metadata = make_gradescope_record(1, format_time(amaras_day), AMARA).replace(" []", history or " []")
    return {
        "submission_metadata.yml": metadata + make_gradescope_record(2, format_time(bos_day), BO),
        "submission_1/a.py": amaras_code,
        "submission_2/a.py": CORRECT_SOURCE,
    }


@pytest.mark.parametrize(("history_days", "expected"), [([2], "4.5"), ([], "")])
def test_an_earlier_gradescope_upload_is_the_platforms_choice_or_on_hold(code_term, history_days, expected):
    code_term.grade_download(make_gradescope_export(2, CORRECT_SOURCE, [1]))
    for _ in range(2):
        code_term.grade_download(make_gradescope_export(1, UNSIGNED_TOTAL_SOURCE, history_days))
        assert get_scores(code_term) == [expected, "6"]
    grader.choose_attempt(code_term.output_directory, 1)
    assert get_scores(code_term) == ["6", "6"]


def test_an_older_gradescope_export_is_refused(code_term):
    code_term.grade_download(make_gradescope_export(2, CORRECT_SOURCE, [1], bos_day=2))
    with pytest.raises(GraderError, match="is older"):
        code_term.grade_download(make_gradescope_export(1, UNSIGNED_TOTAL_SOURCE))


def test_an_older_attempt_in_a_newer_download_is_on_hold(code_term):
    code_term.grade_download({"ada_1_20_a.py": CORRECT_SOURCE, "ben_2_21_a.py": UNSIGNED_TOTAL_SOURCE})
    code_term.grade_download({"ada_1_10_a.py": UNSIGNED_TOTAL_SOURCE, "ben_2_31_a.py": CORRECT_SOURCE})
    assert get_scores(code_term) == ["", "6"]
    assert code_term.get_attention_codes()["1"] == ["attempt_out_of_order"]
    grader.withdraw(code_term.output_directory, attempt=3)
    assert get_scores(code_term) == ["6", "6"]


def test_the_best_attempt_of_a_directory_counts_with_its_own_time(code_term):
    code_term.write_staff_files({"policy.toml": BEST_POLICY, "times.csv": "student,submitted\nada,on time\n"})
    code_term.grade_download({"ada.py": CORRECT_SOURCE})
    code_term.write_staff_files({"times.csv": "student,submitted\nada,2026-03-05 10:00\n"})
    code_term.grade_download({"ada.py": CORRECT_SOURCE + "# Tidied.\n"})
    assert get_scores(code_term) == ["6"]
    code_term.write_reports({"policy.toml": POLICY})
    assert get_scores(code_term) == ["4.8"]
    grader.withdraw(code_term.output_directory, attempt=2)
    assert get_scores(code_term) == ["6"]


def test_times_csv_can_set_the_time_of_an_earlier_attempt(code_term):
    for code in (CORRECT_SOURCE, UNSIGNED_TOTAL_SOURCE):
        code_term.grade_download({"ada.py": code})
    code_term.write_reports(
        {"policy.toml": BEST_POLICY, "times.csv": "student,submitted\nada,2026-03-05 10:00\n"}
    )
    assert code_term.get_attention_codes()["ada"] == ["best_attempt_unknown"]
    assert "with 1 in a column 'attempt'" in code_term.get_attention_text("ada")
    times = "student,submitted,attempt\nada,2026-03-05 10:00,\nada,2026-03-04 10:00,1\nada,on time,7\n"
    overview = code_term.write_reports({"times.csv": times}).overview
    assert get_scores(code_term) == ["5.4"]
    (error,) = overview.list_diagnostics()
    assert error.code == "unknown_attempt"
    assert error.location == SourceLocation("times.csv", 4)
    assert error.message == "times.csv, line 4: ada has no attempt 7."


@pytest.mark.parametrize("has_download", [True, False])
def test_a_replaced_attempt_is_regraded_after_a_check_changes(code_term, has_download):
    code_term.write_staff_files({"policy.toml": 'attempts = "best"'})
    code_term.grade_download({"ada.py": CORRECT_SOURCE})
    code_term.grade_download({"ada.py": STUB_DOUBLE_SOURCE})
    replace_in_file(code_term.root / "course/assignments/basics/checks.py", "points=3", "points=5")
    if has_download:
        assert code_term.grade_download().graded_count == 2
    else:
        shutil.rmtree(code_term.root / "download")
        assert code_term.run_command("grade", "basics", "--out", code_term.output_directory).returncode == 0
    assert get_scores(code_term) == ["8"]


def test_an_unreadable_attempt_withholds_the_grade_only_if_it_could_score_higher(code_term):
    code_term.write_staff_files({"policy.toml": 'attempts = "best"'})
    code_term.grade_download({"ada.rar": b"Rar!1", "ben.rar": b"Rar!2"})
    code_term.grade_download({"ada.py": CORRECT_SOURCE, "ben.py": UNSIGNED_TOTAL_SOURCE})
    assert get_scores(code_term) == ["6", ""]
    assert code_term.get_attention_codes()["ben"] == ["best_attempt_unknown"]
    assert "Attempt 2 may be the best" in code_term.get_attention_text("ben")
    (path,) = grader.extract_attempt(code_term.output_directory, 2, code_term.root / "extracted")
    assert path.name == "ben.rar"
    assert path.read_bytes() == b"Rar!2"


def test_a_trusted_wrong_download_is_withdrawn_with_its_roster(term):
    term.grade_download(make_submission_files("ada", "A", "B"), roster="id\nada\n")
    term.enter_marks("student,total,curve\nada,1.5,2\n")
    expected_snapshot = snapshot_directory(term.output_directory / "reports")
    term.grade_download(
        make_submission_files("ada", "Other", code=OTHER_ASSIGNMENT_SOURCE)
        | {"zed.py": OTHER_ASSIGNMENT_SOURCE},
        "id\nada\nzed\n",
        trust_download=True,
    )
    term.enter_marks("student,total,curve\nada,0,0\n")
    output = term.run_command(
        "withdraw", term.output_directory, "--download", 2, "--reason", "Next week's"
    ).stdout
    assert "ada, final score: 0 -> 9.5" in output
    assert snapshot_directory(term.output_directory / "reports") == expected_snapshot
    assert term.get_attention_codes() == {}
    history = term.run_command("history", term.output_directory, "ada").stdout
    assert "ada, download 2: withdrawn by" in history
    assert "Next week's" in history
    grader.withdraw(term.output_directory, download=2, undo=True)
    assert term.read_column("final_score") == {"ada": "0", "zed": ""}


def test_a_withdrawn_attempt_stays_withdrawn_in_later_downloads(code_term):
    code_term.grade_download({"ada_1_10_a.py": CORRECT_SOURCE})
    code_term.grade_download({"ada_1_20_a.py": UNSIGNED_TOTAL_SOURCE})
    grader.withdraw(code_term.output_directory, attempt=2)
    code_term.grade_download({"ada_1_20_a.py": UNSIGNED_TOTAL_SOURCE, "ben_2_21_a.py": DOUBLE_SOURCE})
    assert get_states(code_term, "1") == ["counts", "withdrawn"]
    grader.withdraw(code_term.output_directory, attempt=2, undo=True)
    assert get_scores(code_term) == ["4.5", "2"]


def test_a_chosen_attempt_counts_until_the_choice_is_undone(code_term):
    for code in (UNSIGNED_TOTAL_SOURCE, CORRECT_SOURCE):
        code_term.grade_download({"ada.py": code})
    assert "6 -> 4.5" in code_term.run_command("choose", code_term.output_directory, 1).stdout
    assert code_term.get_attention_codes() == {}
    code_term.grade_download({"ada.py": DOUBLE_SOURCE})
    assert code_term.get_attention_codes() == {"ada": ["attempt_after_choice"]}
    assert code_term.get_attention_text("ada") == "Attempt 3 arrived after attempt 1 was chosen."
    rows = [
        line.split()
        for line in code_term.run_command("attempts", code_term.output_directory, "ada").stdout.splitlines()
    ]
    assert ["1", "ada", "1", "4.5", "chosen"] in rows
    grader.choose_attempt(code_term.output_directory, 1, undo=True)
    assert get_scores(code_term) == ["2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["choose", 9], "There is no attempt 9"),
        (["choose", 1, "--undo"], "has not been chosen"),
        (["withdraw"], "either an attempt or a download"),
        (["withdraw", "--download", 9], "There is no download 9"),
        (["withdraw", "--attempt", 1, "--undo"], "is not withdrawn"),
    ],
)
def test_invalid_arguments_are_reported_with_the_cause(code_term, arguments, message):
    code_term.grade_download({"ada.py": CORRECT_SOURCE})
    assert message in code_term.run_command(arguments[0], code_term.output_directory, *arguments[1:]).stderr


def test_identical_files_in_different_archives_are_stored_once(code_term):
    data = random.Random(0).randbytes(2**20)
    code_term.grade_download(
        {
            f"s{index}.zip": make_zip({f"{index}/data.npy": data, "a.py": f"{CORRECT_SOURCE}# {index}"})
            for index in range(8)
        }
    )
    assert len(data) < (code_term.output_directory / "gradebook.sqlite").stat().st_size < 1.5 * len(data)
    paths = grader.extract_attempt(code_term.output_directory, 8, code_term.root / "extracted")
    assert [path.read_bytes() for path in paths] == [data, f"{CORRECT_SOURCE}# 7".encode()]


def test_code_beside_a_file_that_is_too_large_to_store_is_graded(code_term, monkeypatch):
    monkeypatch.setattr(file_store, "MAX_FILE_BYTES", 2**20)
    code_term.grade_download({"ada/a.py": CORRECT_SOURCE, "ada/video.mp4": bytes(2**21)})
    assert get_scores(code_term) == ["6"]


def test_a_dry_run_grades_stored_and_new_submissions(code_term):
    code_term.grade_download({"ada.py": CORRECT_SOURCE})
    replace_in_file(code_term.root / "course/assignments/basics/checks.py", "points=3", "points=5")
    expected_snapshot = snapshot_directory(code_term.output_directory)
    changes = code_term.grade_download({"ben.py": CORRECT_SOURCE}, dry_run=True).changes
    assert [(change.student_id, change.new_score) for change in changes if change.item == "final score"] == [
        ("ada", 8),
        ("ben", 8),
    ]
    assert snapshot_directory(code_term.output_directory) == expected_snapshot


def test_an_extraction_error_withholds_only_that_submissions_score(code_term, monkeypatch):
    monkeypatch.setattr("grader.submissions.archives.tarfile.open", lambda **options: 1 / 0)
    code_term.grade_download({"ada.tar": "x", "ben.py": CORRECT_SOURCE})
    assert get_scores(code_term) == ["", "6"]
    assert code_term.get_attention_codes()["ada"] == ["score_withheld"]
    assert "unpacking it failed with ZeroDivisionError" in code_term.get_attention_text("ada")


def test_a_repaired_upload_counts_after_the_next_download(code_term):
    for files in (
        {"ada_1_10_a.rar": b"Rar!"},
        {"ada_1_10_a.py": CORRECT_SOURCE},
        {"ada_1_10_a.rar": b"Rar!", "ben_2_20_a.py": CORRECT_SOURCE},
    ):
        code_term.grade_download(files)
    assert get_scores(code_term) == ["6", "6"]


def test_a_download_that_lacks_a_file_is_refused(code_term):
    code_term.grade_download({"ada_1_10_a.py": CORRECT_SOURCE, "ada_1_11_b.py": "x = 1"})
    with pytest.raises(GraderError, match="later or more work by ada"):
        code_term.grade_download({"ada_1_11_b.py": "x = 1"})


def test_a_document_adds_to_the_stored_attempt_before_it(code_term):
    code_term.grade_download(make_download("brightspace", 1, CORRECT_SOURCE))
    document_files = {
        name.replace("a.py", "a.pdf"): "%PDF" for name in make_download("brightspace", 2, CORRECT_SOURCE, 1)
    }
    code_term.grade_download(document_files)
    assert get_scores(code_term) == ["6", "6"]


def test_an_override_below_a_resubmission_is_flagged(code_term):
    code_term.write_staff_files({"overrides.csv": "student,problem,points,reason\nada,,0,No answer\n"})
    code_term.grade_download({"ada.rar": b"Rar!"})
    code_term.grade_download({"ada.py": CORRECT_SOURCE})
    assert code_term.get_attention_codes()["ada"] == ["override_below_score"]
    assert "The override of final score is below the 6" in code_term.get_attention_text("ada")
    grader.choose_attempt(code_term.output_directory, 2)
    assert code_term.get_attention_codes() == {}
