"""Matching submissions to students and groups, and selecting the attempt that counts."""

import zipfile

import pytest

import grader
from grader import GraderError
from grader.gradebook.roster.rosters import Student
from grader.gradebook.roster.student_index import StudentIndex
from grader.models.diagnostics import SourceLocation
from tests.support.common import CORRECT_SOURCE, DOUBLE_SOURCE, EXTREMES_SOURCE, TOTAL_SOURCE, make_zip
from tests.support.platforms import (
    AMARA,
    BO,
    DOWNLOADS,
    MARKS,
    POLICY,
    ROSTERS,
    UNSIGNED_TOTAL_SOURCE,
    make_gradescope_record,
    make_worksheet,
)

SCORES = {"aokafor": "6", "blindq": "4.5", "iquispe": ""}


@pytest.mark.parametrize("platform", DOWNLOADS)
def test_a_generic_roster_matches_downloads_from_every_platform(term, platform):
    term.grade_download(DOWNLOADS[platform], ROSTERS["plain"])
    assert term.read_column("score") == SCORES
    assert term.get_attention_codes()["iquispe"] == ["no_submission"]


def test_cloned_repositories_match_by_their_suffix(term):
    term.grade_download(
        {"hw-1-aokafor/a.py": CORRECT_SOURCE, "hw-1-BLindq/a.py": UNSIGNED_TOTAL_SOURCE}, ROSTERS["plain"]
    )
    assert term.read_column("score") == SCORES


def test_adding_a_roster_preserves_marks_and_history(term):
    term.grade_download(DOWNLOADS["canvas"])
    term.enter_marks("student,total,curve\n4102,1,1\n")
    assert term.write_reports(roster=ROSTERS["canvas"]).changes == []
    assert term.read_column("final_score")["aokafor"] == "8"
    assert grader.history(term.output_directory, "aokafor")[0].cause == "first graded"
    assert sorted(path.stem for path in term.output_directory.glob("re*/*")) == sorted([*SCORES, *SCORES])


def test_a_name_shared_by_two_students_leaves_the_submission_unmatched(term):
    roster = ROSTERS["brightspace"] + "#100500,#aokafor2,Okafor,Amara,,,#\n"
    term.grade_download(DOWNLOADS["brightspace"], roster)
    assert term.get_attention_codes()["brightspace:31877"] == ["ambiguous_name"]
    assert "more than once: aokafor, aokafor2" in term.get_attention_text("brightspace:31877")
    assert term.read_column("score")["aokafor"] == ""
    assert term.read_column("score")["aokafor2"] == ""
    with pytest.raises(GraderError, match="brightspace:31877: Cannot match this submission"):
        grader.export(term.output_directory, "brightspace", automatic_only=True)
    term.write_reports({"matches.csv": "submission,student\nbrightspace:31877,aokafor2\n"})
    assert term.read_column("score") == SCORES | {"aokafor": "", "aokafor2": "6"}


def test_two_submissions_with_the_same_name_are_unmatched(term):
    files = {f"{id}-7 - Amara Okafor - Mar 2, 2026 914 PM/a.py": CORRECT_SOURCE for id in (1, 2)}
    term.grade_download(files, ROSTERS["plain"])
    assert term.read_column("state")["aokafor"] == "no submission"
    assert term.get_attention_codes()["brightspace:2"] == ["duplicate_submitter_name"]


def test_an_id_that_the_roster_lacks_is_reported(term):
    term.grade_download(DOWNLOADS["canvas"], ROSTERS["canvas"].replace("4177", "4178"))
    assert term.get_attention_codes()["canvas:4177"] == ["not_on_roster"]
    assert "lacks lindqvistbo. It has that name under another id: blindq" in term.get_attention_text(
        "canvas:4177"
    )
    term.write_staff_files(
        {"matches.csv": "submission,student\n4177,nobody\n", "excused.csv": "student\n4177\n"}
    )
    assert term.enter_marks("student,total\ncanvas:4177,1\n")[1].overview.list_diagnostics() == []
    assert term.read_column("score") == SCORES | {"blindq": ""}


@pytest.mark.parametrize(
    ("platform", "roster", "submission_id"),
    [
        ("moodle", ROSTERS["moodle"].replace("58211", "1").replace("58213", "58211"), "moodle:58211"),
        ("canvas", ROSTERS["plain"].replace("iquispe", "4102"), "canvas:4102"),
    ],
    ids=["another assignment's worksheet", "another kind of number"],
)
def test_an_id_match_with_a_different_name_is_reported(term, platform, roster, submission_id):
    term.grade_download(DOWNLOADS[platform], roster)
    assert term.get_attention_codes()[submission_id] == ["name_mismatch"]
    assert "Its id is that of Inés Quispe" in term.get_attention_text(submission_id)


def test_marks_persist_when_a_canvas_submission_is_deanonymized(term):
    anonymous_files = {"anon_k3Xq9_880031_a.py": CORRECT_SOURCE}
    term.grade_download(anonymous_files, ROSTERS["canvas"])
    term.enter_marks("student,total,curve\ncanvas:anon_k3Xq9,1,1\n")
    with pytest.raises(GraderError, match="It is anonymous"):
        grader.export(term.output_directory, "canvas")
    for files in ({"okaforamara_4102_880031_a.py": CORRECT_SOURCE}, anonymous_files):
        assert term.grade_download(files).graded_count == 0
        assert term.read_column("final_score") == {"aokafor": "8", "blindq": "", "iquispe": ""}
    term.enter_marks("student,total\nanon_k3Xq9,0\n")
    assert [change.new_score for change in grader.history(term.output_directory, "aokafor")] == [
        6,
        1,
        1,
        8,
        0,
        7,
    ]


def test_an_anonymous_moodle_worksheet_is_matched_and_exported(term):
    worksheet = (
        "Identifier,Status,Grade,Maximum grade,Last modified (submission),Last modified (grade)\n"
        "Participant 7,Draft (not submitted),,9.5,2 March 2026 9:14,-\nParticipant 8,No submission,,9.5,-,-\n"
    )
    term.grade_download({"Participant_7_assignsubmission_file/a.py": CORRECT_SOURCE}, worksheet)
    assert term.get_attention_codes()["7"] == ["draft_submission"]
    export_result = grader.export(term.output_directory, "moodle", automatic_only=True)
    assert export_result.grades.read_text().splitlines()[1:] == [
        "Participant 7,Draft (not submitted),6,9.5,2 March 2026 9:14,-"
    ]


GROUP_ROSTER = "id,name,email,group\n" + "".join(
    f"{line},{group}\n"
    for line, group in zip(ROSTERS["plain"].splitlines()[1:], ["Team 7"] * 2 + ["B"], strict=True)
)
GROUP_DOWNLOADS = {
    "canvas": {"team7_LATE_4177_880190_a.py": CORRECT_SOURCE},
    "moodle": {"Team 7_904_assignsubmission_file/a.py": CORRECT_SOURCE},
    "blackboard": {"Homework_Team 7_attempt_2026-03-04-09-00-00_a.py": CORRECT_SOURCE},
    "brightspace": {"12-60412 - Team 7 - Mar 4, 2026 900 AM/a.py": CORRECT_SOURCE},
    "gradescope": {
        "submission_metadata.yml": make_gradescope_record(1, "2026-03-04 14:00:00.000000000 Z", AMARA, BO),
        "submission_1/a.py": CORRECT_SOURCE,
    },
    "folder": {"team-7/a.py": CORRECT_SOURCE},
}


@pytest.mark.parametrize("platform", GROUP_DOWNLOADS)
def test_a_group_is_graded_once_with_individual_extensions_and_overrides(term, platform):
    term.write_staff_files({"policy.toml": POLICY, "extensions.csv": "student,days\naokafor,1\n"})
    term.write_staff_files({"overrides.csv": "student,problem,points,reason\nblindq,double,1,Oral check\n"})
    if platform in ("canvas", "moodle", "folder"):
        term.write_staff_files({"times.csv": "student,submitted\nblindq,2026-03-04 09:00\n"})
    assert term.grade_download(GROUP_DOWNLOADS[platform], GROUP_ROSTER).graded_count == 1
    term.enter_marks("student,total,curve\nblindq,1.5,2\n")
    assert term.read_column("final_score") == {"aokafor": "9.5", "blindq": "7.65", "iquispe": ""}
    assert "Submitted with Bo Lindqvist." in (term.output_directory / "reports/aokafor.html").read_text()


def test_a_roster_group_does_not_share_an_individual_submission(term):
    term.grade_download({"aokafor.py": CORRECT_SOURCE}, GROUP_ROSTER)
    assert term.read_column("state")["blindq"] == "no submission"


def test_a_canvas_group_without_members_is_on_hold(term):
    term.grade_download(GROUP_DOWNLOADS["canvas"], ROSTERS["canvas"])
    assert term.get_attention_codes()["canvas:4177"] == ["unlisted_group"]


def test_marks_persist_when_a_canvas_groups_representative_changes(term):
    term.grade_download(GROUP_DOWNLOADS["canvas"], GROUP_ROSTER)
    term.enter_marks("student,total,curve\nblindq,1,1\n")
    assert term.grade_download({"team7_LATE_4102_880190_a.py": CORRECT_SOURCE}).changes == []


def make_group_worksheet(groups, absent_groups=()):
    """Return a worksheet in which participant N is the only member of the Nth of `groups`."""
    absent = {"status": "Ei palautusta -  - ", "submitted": "-"}
    rows = [{"group": group} | (absent if group in absent_groups else {}) for group in groups]
    return make_worksheet(rows, ["group"])


def test_moodle_group_names_that_differ_only_in_symbols_are_distinct(term):
    groups = ["C++", "C#", "Team 1.1", "Team 11", "Ann & Bob", "Team-A", "Team A", "x_y: <1>"]
    files = {
        "C++_2_assignsubmission_file/a.py": CORRECT_SOURCE,
        "Team 1.1_21_assignsubmission_file/a.py": UNSIGNED_TOTAL_SOURCE,
        "Team 11_22_assignsubmission_file/a.py": CORRECT_SOURCE,
        "Ann amp; Bob_23_assignsubmission_file/a.py": UNSIGNED_TOTAL_SOURCE,
        "Team A_24_assignsubmission_file/a.py": CORRECT_SOURCE,
        "x y lt;1gt;_25_assignsubmission_file/a.py": UNSIGNED_TOTAL_SOURCE,
    }
    term.grade_download(files, make_group_worksheet(groups, ["C#", "Team-A"]))
    assert list(term.read_column("score").values()) == ["6", "", "4.5", "6", "4.5", "", "6", "4.5"]
    with zipfile.ZipFile(
        grader.export(term.output_directory, "moodle", automatic_only=True).feedback
    ) as archive:
        assert set(archive.namelist()) == {name.replace("a.py", "report.html") for name in files}


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("AB", "ambiguous_group", "fits several groups: 'A/B', 'A:B'"),
        ("Student Club", "unknown_group", "no group called 'Student Club'"),
    ],
    ids=["two groups with one spelling", "a group number that is a participant's"],
)
def test_an_ambiguous_or_unknown_moodle_group_is_on_hold(term, name, code, message):
    term.grade_download(
        {f"{name}_1_assignsubmission_file/a.py": CORRECT_SOURCE}, make_group_worksheet(["A/B", "A:B"])
    )
    assert term.get_attention_codes()["moodle:1"] == [code]
    assert message in term.get_attention_text("moodle:1")
    assert term.read_column("score")["s1@example.edu"] == ""
    assert term.read_column("score")["s2@example.edu"] == ""


@pytest.mark.parametrize(
    ("path", "expected_ids"),
    [("c_4177_880190_a.py", ["blindq"]), ("c++/a.py", ["aokafor"]), ("c/a.py", [])],
    ids=["Canvas names the uploader", "symbols are kept", "symbols are lost"],
)
def test_listed_group_names_that_differ_only_in_symbols_are_distinct(term, path, expected_ids):
    term.write_staff_files({"groups.csv": "student,group\naokafor,C++\nblindq,C#\n"})
    term.grade_download({path: CORRECT_SOURCE, "iquispe.py": UNSIGNED_TOTAL_SOURCE}, ROSTERS["canvas"])
    assert [student for student in SCORES if term.read_column("score")[student] == "6"] == expected_ids


def test_a_word_for_participant_is_not_compared_with_names(term):
    files = {f"Συμμετέχοντας_{number}_assignsubmission_file/a.py": CORRECT_SOURCE for number in (1, 2)}
    term.grade_download(files, make_worksheet([{}, {}]))
    assert term.read_column("score") == {"s1@example.edu": "6", "s2@example.edu": "6"}


def test_a_student_added_after_a_lookup_is_found_by_name():
    student_index = StudentIndex([])
    assert student_index.find_by_name("Bo Lindqvist") == []
    student = student_index.add(Student("blindq", "Lindqvist, Bo"))
    assert student_index.find_by_name("Bo Lindqvist") == [student]


def test_only_the_first_unknown_ids_get_a_suggestion():
    student_index = StudentIndex([Student("blindq")])
    messages = [student_index.describe_lookup_failure(f"blindq{number}") for number in range(30)]
    assert ["Did you mean 'blindq'" in message for message in messages] == [True] * 10 + [False] * 20


def test_named_partners_are_credited_only_within_the_group_size(term):
    term.grade_download(
        {
            "aokafor.zip": make_zip(
                {"a.py": CORRECT_SOURCE, "submission.json": '{"partners": ["blindq", "x9"]}'}
            )
        },
        ROSTERS["plain"],
    )
    assert term.get_attention_codes()["blindq"] == ["partner_not_credited", "no_submission"]
    assert "Named as a partner by aokafor, but not credited" in term.get_attention_text("blindq")
    assert term.get_attention_codes()["aokafor"] == ["unknown_partner"]
    assert "partner 'x9', who is not on the roster" in term.get_attention_text("aokafor")
    term.write_reports({"policy.toml": "group_size = 2"})
    assert term.read_column("score") == SCORES | {"blindq": "6"}


def make_attempts(*pairs):
    return {f"HW_ada_attempt_2026-03-{time}-00-00_a.py": code for time, code in pairs}


def test_the_latest_attempt_counts_with_a_warning_if_it_scores_less(term):
    term.remove_written_questions().grade_download(
        make_attempts(("01-10", CORRECT_SOURCE), ("02-10", UNSIGNED_TOTAL_SOURCE))
    )
    assert term.read_column("final_score") == {"ada": "4.5"}
    assert term.get_attention_codes() == {"ada": ["latest_attempt_lower"]}
    assert term.get_attention_text("ada").endswith("4.5 against 6.")


def test_the_best_attempt_is_selected_after_penalties(term):
    term.write_staff_files({"policy.toml": 'attempts = "best"\n' + POLICY})
    term.remove_written_questions().grade_download(
        make_attempts(("03-10", UNSIGNED_TOTAL_SOURCE), ("06-10", CORRECT_SOURCE))
    )
    assert term.read_column("final_score") == {"ada": "4.5"}, "three days late, 6 is worth 4.2"
    term.write_reports({"extensions.csv": "student,days\nada,1\n"})
    assert term.read_column("final_score") == {"ada": "4.8"}


def test_brightspace_uploads_minutes_apart_form_one_attempt(term):
    prefix = "1-7 - Ada A - Mar 2, 2026 "
    main_source = "from helpers import twice\ndef double(x):\n    return twice(x)\n"
    term.grade_download(
        {
            f"{prefix}100 PM - stale.py": EXTREMES_SOURCE,
            f"{prefix}914 PM - helpers.py": "def twice(x):\n    return 2 * x\n",
            f"{prefix}914 PM - basics.py": "def total(x):\n    return 0\n",
            f"{prefix}915 PM - Copy of basics.py": main_source + TOTAL_SOURCE,
            f"{prefix}1130 PM - proofs.pdf": "%PDF",
        }
    )
    assert term.read_column("score") == {"1": "5"}


def test_submissions_from_two_platforms_put_the_grade_on_hold(term):
    term.grade_download(DOWNLOADS["canvas"], ROSTERS["canvas"])
    term.enter_marks(MARKS)
    term.grade_download({"blindq.py": DOUBLE_SOURCE})
    assert term.get_attention_codes()["blindq"] == ["multiple_submissions"]
    assert "Has several submissions: blindq, canvas:4177" in term.get_attention_text("blindq")
    term.write_reports({"matches.csv": "submission,student\nblindq,nobody\n"})
    assert term.read_column("final_score")["blindq"] == "6"


def test_a_student_id_cannot_escape_the_output_directory(term):
    term.grade_download({"ada.py": CORRECT_SOURCE}, "id\nada\n../../x\n")
    assert len(list(term.root.rglob("*.html"))) == 3
    assert len(list(term.output_directory.rglob("*.html"))) == 3


@pytest.mark.parametrize(
    ("name", "content", "code", "line"),
    [
        ("matches.csv", "submission,student\nada,ada\nada,nobody", "conflicting_rows", 3),
        ("groups.csv", "student,group\nada,A\nAda A,B", "conflicting_rows", 3),
        ("times.csv", "student,submitted\nben,on time", "time_without_submission", 2),
    ],
)
def test_a_row_that_cannot_take_effect_is_reported(term, name, content, code, line):
    term.grade_download({"ada.py": CORRECT_SOURCE}, "id,name\nada,Ada A\nben,Ben B\n")
    overview = term.write_reports({name: content}).overview
    diagnostic, *_ = [*overview.list_diagnostics(), *overview.get_attention_reasons()["ben"]]
    assert diagnostic.code == code
    assert diagnostic.location == SourceLocation(name, line)
    assert diagnostic.message.startswith(f"{name}, line {line}")


def test_the_canvas_test_student_is_omitted_despite_a_total_row(term):
    term.grade_download(DOWNLOADS["canvas"], ROSTERS["canvas"] + "Total,,,,,21,,\n")
    assert list(term.read_column("state")) == ["aokafor", "blindq", "iquispe"]
