"""Deadlines, late penalties, and exceptions for individual students."""

import json
import shutil
from datetime import datetime
from fractions import Fraction

import pytest

import grader
from grader import GraderError
from grader.gradebook.policy.late_penalties import Deadline, compute_late_penalty
from grader.gradebook.policy.settings import read_policy
from tests.support.common import CORRECT_SOURCE, ROOT, snapshot_directory
from tests.support.platforms import DOWNLOADS, MARKS, POLICY, ROSTERS, UNSIGNED_TOTAL_SOURCE

POLICY_DOCUMENTATION = (ROOT / "docs/policy.md").read_text("utf-8")
DOCUMENTED_POLICY = POLICY_DOCUMENTATION.partition("```toml\n")[2].partition("```")[0]


@pytest.mark.parametrize(
    ("submitted_at", "used_periods", "free_periods", "percent"),
    [
        ("2026-03-03 10:00:59", 0, 0, 0),
        ("2026-03-03 10:01:00", 0, 1, 0),
        ("2026-03-05 10:00:00", 0, 1, 0),
        ("2026-03-05 10:01:00", 0, 2, 0),
        ("2026-03-05 10:01:00", 1, 1, 20),
        ("2026-03-03 15:00:30Z", 2, 0, 0),
        ("2026-03-03 15:01:00Z", 2, 0, 20),
        ("2026-03-10 14:00:00Z", 2, 0, 40),  # daylight saving time has begun
        ("2026-03-10 14:01:00Z", 2, 0, 100),
        ("2026-03-24 10:00:00", 0, 2, 40),  # no classes in the week before
        ("2026-03-24 10:01:00", 0, 0, 100),
    ],
)
def test_the_documented_late_rule_gives_the_expected_penalty(
    submitted_at, used_periods, free_periods, percent
):
    policy = read_policy(DOCUMENTED_POLICY.encode(), "policy.toml")
    deadline = Deadline(policy.get_due_date("neighbors"), policy.get_cut_off("neighbors"), False)
    penalty = compute_late_penalty(
        policy,
        deadline,
        policy.convert_to_local_time(datetime.fromisoformat(submitted_at)),
        lambda: used_periods,
    )
    assert penalty.used_free_periods == free_periods
    assert penalty.percent == Fraction(percent)


@pytest.fixture
def grade_assignment(term):
    """A function that grades one of three assignments under the documented policy, and returns the scores."""
    term.remove_written_questions()
    for name in ("neighbors", "pca_cca", "search"):
        shutil.copytree(term.root / "course/assignments/basics", term.root / "course/assignments" / name)
    term.write_staff_files({"policy.toml": DOCUMENTED_POLICY})

    def submit_and_grade(assignment, **times):
        files = {
            f"HW_{student}_attempt_2026-{time}-00-00_a.py": CORRECT_SOURCE for student, time in times.items()
        }
        term.grade_download(files, assignment=assignment)
        return term.read_column("final_score", assignment)

    return submit_and_grade


def test_free_periods_are_shared_across_the_terms_assignments(term, grade_assignment):
    assert grade_assignment("neighbors", ada="03-04-09", ben="03-06-09", cy="03-02-09") == dict.fromkeys(
        ["ada", "ben", "cy"], "6"
    )
    assert grade_assignment("pca_cca", ada="04-03-09", ben="04-03-09", cy="04-03-09") == {
        "ada": "4.8",
        "ben": "3.6",
        "cy": "6",
    }
    assert grade_assignment("search", ada="04-29-09", ben="05-01-18", dee="05-01-18") == {
        "ada": "4.8",
        "ben": "0",
        "dee": "0",
    }
    term.write_staff_files(
        {"../extensions.csv": "student,assignment,due\nben,neighbors,2026-03-06\ndee,search,2026-05-02\n"}
    )
    for name in ("pca_cca", "search"):
        grader.report(term.output_directory.with_name(name))
    assert term.read_column("final_score", "pca_cca")["ben"] == "6"
    assert term.read_column("final_score", "search")["dee"] == "6"
    assert "Of 2 free class periods for the term, 1 remained." in grader.explain(
        term.output_directory.with_name("pca_cca"), "ada"
    )


def test_unknown_free_period_usage_puts_a_late_grade_on_hold(term, grade_assignment):
    assert grade_assignment("pca_cca", ada="04-03-09", ben="03-30-09") == {"ada": "", "ben": "6"}
    assert "depend on neighbors" in grader.explain(term.output_directory.with_name("pca_cca"), "ada")
    grade_assignment("neighbors", a1="03-04-09")
    assert grade_assignment("pca_cca", ada="04-03-09")["ada"] == ""
    assert "cannot be distinguished from a1" in grader.explain(
        term.output_directory.with_name("pca_cca"), "ada"
    )


@pytest.fixture
def recompute_score(term):
    """A function that applies staff files to a marked class, and returns a late student's final score."""
    term.write_staff_files({"policy.toml": POLICY})
    term.grade_download(DOWNLOADS["moodle"], ROSTERS["moodle"])
    term.enter_marks(MARKS)

    def report_final_score(files=None):
        term.write_reports(files)
        return term.read_column("final_score")["bo@example.edu"]

    return report_final_score


def test_penalties_are_recomputed_after_a_deadline_change_or_an_extension(term, recompute_score):
    assert recompute_score() == "5.4"
    assert recompute_score({"policy.toml": POLICY.replace("03-03", "03-02")}) == "4.8"
    assert (
        recompute_score({"extensions.csv": "student,due,reason\nBo Lindqvist,2026-03-04,In hospital\n"})
        == "6"
    )
    assert "hospital" in grader.explain(term.output_directory, "58212")
    assert not any(b"hospital" in path.read_bytes() for path in term.output_directory.glob("re*/*"))
    assert [
        (change.old_score, change.new_score)
        for change in grader.history(term.output_directory, "58212")
        if change.item == "final score"
    ] == [
        (None, 5.4),
        (5.4, 4.8),
        (4.8, 6),
    ]


def test_an_extension_in_a_moodle_worksheet_applies(term, recompute_score):
    extension_status = "9 hours late - Extension granted until: Friday, 6 March 2026, 10:00 AM - "
    term.write_reports(roster=ROSTERS["moodle"].replace("9 hours late", extension_status))
    assert recompute_score() == "6"


def test_a_submission_time_and_the_files_must_change_together(term, recompute_score):
    newer_worksheet = ROSTERS["moodle"].replace("Wednesday, 4 March", "Friday, 6 March")
    term.write_reports(roster=newer_worksheet)
    assert recompute_score() == ""
    assert term.get_attention_codes()["bo@example.edu"] == ["time_changed_without_work"]
    term.grade_download(
        {"Bo Lindqvist_58212_assignsubmission_file/a.py": CORRECT_SOURCE},
        ROSTERS["moodle"],
        trust_download=True,
    )
    assert recompute_score() == ""
    assert term.get_attention_codes()["bo@example.edu"] == ["work_changed_without_time"]
    term.write_reports(roster=newer_worksheet)
    assert recompute_score() == "5.25"


def test_a_row_of_times_csv_does_not_apply_to_a_later_upload(term):
    term.remove_written_questions().write_staff_files(
        {"policy.toml": POLICY, "times.csv": "student,submitted\n1,on time\n"}
    )
    for attachment, final_score in ((11, "6"), (12, "")):
        term.grade_download({f"ada_LATE_1_{attachment}_a.py": f"{CORRECT_SOURCE}# {attachment}"})
        assert term.read_column("final_score") == {"1": final_score}


def test_a_student_excused_in_canvas_is_excused(term):
    term.grade_download(DOWNLOADS["canvas"], ROSTERS["canvas"].replace("7.00,,", "7.00,EX,"))
    assert term.read_column("state")["blindq"] == "excused"


def test_download_times_are_read_in_the_download_time_zone(recompute_score):
    assert recompute_score({"policy.toml": 'download_time_zone = "Asia/Tokyo"\n' + POLICY}) == "6"


def test_overrides_and_full_credit_replace_scores(term, recompute_score):
    assert (
        recompute_score({"policy.toml": POLICY + 'full_credit.total = "The statement was unclear"'}) == "6.75"
    )
    rows = "student,problem,points,reason\nBo Lindqvist,curve,2,Secret\n"
    assert recompute_score({"overrides.csv": rows}) == "8.1"
    assert recompute_score({"overrides.csv": rows + "Bo Lindqvist,,3,Secret\n"}) == "3"
    report = (term.output_directory / "reports/bo@example.edu.html").read_text()
    assert "The statement was unclear" in report
    assert "Secret" not in report
    assert term.read_column("state")["ines@example.edu"] == "no submission"
    assert recompute_score({"overrides.csv": "", "policy.toml": POLICY}) == "5.4"


def test_report_table_and_export_round_identically(term, recompute_score):
    term.enter_marks("student,total,curve\nBo Lindqvist,1.499999999,1.499999999\n")
    assert recompute_score({"policy.toml": POLICY.replace("percent = 10", "percent = 15")}) == "6.37", (
        "1.125 rounds up"
    )
    assert (
        json.loads((term.output_directory / "results/bo@example.edu.json").read_bytes())["final"]["score"]
        == 6.37
    )
    assert '"total">6.37 ' in (term.output_directory / "reports/bo@example.edu.html").read_text()
    assert ",6.37," in grader.export(term.output_directory, "moodle").grades.read_text()


def test_a_missing_submission_time_blocks_the_export(term):
    term.remove_written_questions().write_staff_files({"policy.toml": POLICY})
    term.grade_download(
        DOWNLOADS["canvas"] | {"iquispe.py": UNSIGNED_TOTAL_SOURCE}, ROSTERS["canvas"].replace("9.50", "6")
    )
    assert term.read_column("final_score") == {"aokafor": "6", "blindq": "", "iquispe": ""}
    assert term.get_attention_codes()["iquispe"] == ["no_submission_time"]
    term.write_reports({"times.csv": "student,submitted\neveryone else,on time\n"})
    with pytest.raises(GraderError, match=r"these:\n  blindq: Canvas says that it was late.*times.csv.$"):
        grader.export(term.output_directory, "canvas")


def test_a_row_for_an_unknown_student_blocks_the_export(term, recompute_score):
    assert recompute_score({"extensions.csv": "student,days\nbo@exampel.edu,1\n"}) == "5.4"
    with pytest.raises(GraderError, match=r"extensions.csv, line 2: Nobody is called .* Did you mean 'bo@"):
        grader.export(term.output_directory, "moodle")


def test_results_keep_their_policy_when_moved_or_when_a_new_term_starts(term, recompute_score):
    recompute_score({"policy.toml": 'term = "Spring"\n' + POLICY})
    moved_directory = shutil.copytree(term.output_directory, term.root / "elsewhere/deeper")
    assert grader.report(moved_directory).changes == []
    assert recompute_score({"policy.toml": 'term = "Autumn"\n' + POLICY.replace("-03-", "-10-")}) == "5.4"
    with pytest.raises(GraderError, match="Give each term its own output directories"):
        term.grade_download()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("policy.toml", POLICY.replace("New_York", "Gotham"), "is not a time zone"),
        ("policy.toml", POLICY.partition("\n")[2], "needs a time zone"),
        ("policy.toml", POLICY.replace("23:59", "00:00"), "start or the end of that day"),
        ("policy.toml", POLICY.replace("basics", "basic"), "Did you mean 'basics'"),
        ("policy.toml", POLICY.replace("percent", "percentage"), "no setting `percentage`"),
        ("policy.toml", POLICY.replace('"grader"', '"moodle"'), "none of grader, lms"),
        ("policy.toml", 'attempts = "first"', "none of latest, best"),
        ("policy.toml", POLICY + 'full_credit.totl = "x"', "Did you mean 'total'"),
        ("overrides.csv", "student,points\nBo Lindqvist,3\n", "needs a reason"),
        ("overrides.csv", "student,points,reason\nBo Lindqvist,30,x\n", "not between 0 and 9.5"),
        ("extensions.csv", "student,due\nBo Lindqvist,3/4/2026\n", "line 2: '3/4/2026' may have the day or"),
        ("overrides.csv", "student,points,reason\nBo Lindqvist,+1,Bonus\n", "without a sign"),
        ("extension.csv", "student,days\n", "Call it extensions.csv"),
        ("extensions.csv", "student,due\nBo Lindqvist,Friday 5 March 2026\n", "weekday that does not fit"),
        ("times.csv", "student,submitted\nBo Lindqvist,2025-03-04 11:00\n", "200 days from the deadline"),
        ("policy.toml", POLICY.replace("= 10", "= 0.2"), "For 20%, write 20"),
        ("extensions.xlsx", b"PK\x03\x04", "Save it as CSV"),
        ("../extensions.csv", "student,days\nBo Lindqvist,1\n", "add a column 'assignment'"),
        ("times.csv", "student,submitted\nBo Lindqvist,2026-03-04\n", "no time of day"),
    ],
)
def test_an_invalid_staff_file_raises_an_error_and_changes_nothing(
    term, recompute_score, name, content, message
):
    expected_files = snapshot_directory(term.write_staff_files({name: content}))
    with pytest.raises(GraderError, match=message):
        term.grade_download({"Bo Lindqvist_58212_assignsubmission_file/a.py": CORRECT_SOURCE})
    assert snapshot_directory(term.output_directory) == expected_files
