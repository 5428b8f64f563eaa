"""End to end: each platform's download, through `grade` and `export`, to its import file."""

import csv
import io
import re
import shutil
import zipfile
from contextlib import contextmanager

import nbformat
import pytest

import grader
from grader.lms.export.diagnostics import ExportError
from tests.support.common import CORRECT_SOURCE, make_notebook, replace_in_file, write_files
from tests.support.platforms import DOWNLOADS, MARKS, POLICY, ROSTERS, UNSIGNED_TOTAL_SOURCE, make_worksheet

BO_TIMES_FILE = {"times.csv": "student,submitted\nblindq,2026-03-04 09:00\n"}


def read_rows(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def read_zip(source):
    with zipfile.ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@contextmanager
def expect_refusal(code, match=None):
    with pytest.raises(ExportError, match=match) as error:
        yield error
    assert error.value.diagnostics[0].code == code


def list_codes(result):
    return [diagnostic.code for diagnostic in result.diagnostics]


def grade_and_export(term, source, to):
    """Grade the download of `source`, mark it, export it `to` a platform, and return the CSV rows.

    Amara ends with 9.5. Bo earns 6, and loses a tenth for one late day.
    """
    term.write_staff_files({"policy.toml": POLICY} | (BO_TIMES_FILE if source == "canvas" else {}))
    download, roster = term.write_download(DOWNLOADS[source], packed=True), term.write_roster(ROSTERS[to])
    process = term.run_command(
        "grade", "basics", download, "--out", term.output_directory, "--roster", roster
    )
    assert process.returncode == 0, process.stderr
    assert "Submitted nothing" in process.stdout
    refused_process = term.run_command("export", term.output_directory, "--to", to)
    assert refused_process.returncode == 2
    assert "Not marked yet: total (written), curve (written)" in refused_process.stderr
    assert not (term.output_directory / "export").exists()
    assert (
        term.run_command(
            "mark", term.output_directory, "--csv", write_files(term.root, {"m.csv": MARKS}) / "m.csv"
        ).returncode
        == 0
    )
    process = term.run_command("export", term.output_directory, "--to", to)
    assert process.returncode == 0, process.stderr
    assert "submitted nothing (1 student)" in process.stdout
    return read_rows(term.output_directory / f"export/{to}-grades.csv")


CANVAS_IMPORT = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Basics (7310)"],
    ["Okafor, Amara", "4102", "0100200", "aokafor", "Vision A", "9.5"],
    ["Lindqvist, Bo", "4177", "100300", "blindq", "Vision A", "5.4"],
]


def test_canvas_export_has_grades_and_feedback(term):
    assert grade_and_export(term, "canvas", "canvas") == CANVAS_IMPORT
    files = read_zip(term.output_directory / "export/canvas-feedback.zip")
    # Canvas reads the first two numbers, and offers the file under the upload's name.
    numbers = [[part for part in name.split("_") if part.isdigit()][:2] for name in files]
    assert numbers == [["4102", "880031"], ["4177", "880112"]]
    assert files.keys() <= DOWNLOADS["canvas"].keys()
    script, archive = files.values()
    assert script.startswith(b"# Basics: 9.5 of 9.5")
    assert compile(script, "", "exec")
    assert b"You drop the signs." in read_zip(io.BytesIO(archive))["report.html"]


def test_gradescope_to_canvas_applies_the_penalty_once(term):
    assert grade_and_export(term, "gradescope", "canvas") == CANVAS_IMPORT
    term.grade_download(DOWNLOADS["gradescope"], force=True)
    assert read_rows(grader.export(term.output_directory, "canvas").grades) == CANVAS_IMPORT


def test_moodle_export_has_grades_and_feedback(term):
    header, *data_rows = grade_and_export(term, "moodle", "moodle")
    assert "Feedback comments" not in header
    assert all(len(row) == len(header) for row in data_rows)
    required_indices = [header.index(name) for name in ("Identifier", "Grade", "Last modified (grade)")]
    assert [[row[index] for index in required_indices] for row in data_rows] == [
        ["Participant 58211", "9.5", "-"],
        ["Participant 58212", "5.4", "-"],
    ]
    files = read_zip(term.output_directory / "export/moodle-feedback.zip")
    assert [name.split("_") for name in files] == [
        ["Amara Okafor", "58211", "assignsubmission", "file/report.html"],
        ["Bo Lindqvist", "58212", "assignsubmission", "file/report.html"],
    ]
    assert b"Label the axes." in files["Bo Lindqvist_58212_assignsubmission_file/report.html"]


def test_blackboard_export_has_grades_and_comments(term):
    header, amara, bo = grade_and_export(term, "blackboard", "blackboard")
    assert header[2:4] == ["Username", "Basics [Total Pts: 9.5 Score] |550123"]
    assert amara[2:6] == ["a_okafor", "9.5", "Private", "SMART_TEXT"]
    assert bo[2:4] == ["blindq", "5.4"]
    assert amara[6].endswith("<p>See me</p>")
    assert "You drop the signs." in bo[6]
    assert bo[7] == "HTML"
    path = term.output_directory / "export/blackboard-grades.csv"
    assert all(re.fullmatch(r'"[^"]*"(,"[^"]*")*', line) for line in path.read_text().splitlines())
    second_result = grader.export(
        term.output_directory, "blackboard", roster=term.write_roster(path.read_bytes())
    )
    assert read_rows(second_result.grades) == [header, amara, bo]


def test_brightspace_export_has_grades_and_feedback(term):
    assert grade_and_export(term, "brightspace", "brightspace") == [
        ["OrgDefinedId", "Username", "Basics Points Grade", "End-of-Line Indicator"],
        ["#0100200", "#aokafor", "9.5", "#"],
        ["#100300", "#blindq", "5.4", "#"],
    ]
    directories = [name.partition("/")[0] for name in DOWNLOADS["brightspace"]][:2]
    assert list(read_zip(term.output_directory / "export/brightspace-feedback.zip")) == [
        f"{directory}/report.html" for directory in directories
    ]


def test_a_german_worksheet_is_graded_and_exported(term):
    worksheet = (
        "ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Bewertung kann geändert werden;"
        "Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback als Kommentar\n"
        "Teilnehmer/in58211;Amara Okafor;a@example.edu;Abgegeben;;9,50;Ja;Montag, 2. März 2026, 21:14;-;\n"
        "Teilnehmer/in58212;Bo Lindqvist;b@example.edu;Abgegeben;;9,50;Ja;Mittwoch, 4. März 2026, 09:00;-;\n"
    )
    term.write_staff_files({"policy.toml": POLICY})
    term.grade_download(DOWNLOADS["moodle"], worksheet.encode("cp1252"))
    header, *data_rows = read_rows(grader.export(term.output_directory, "moodle", automatic_only=True).grades)
    assert header[4] == "Bewertung"
    assert header[-1] == "Zuletzt geändert (Bewertung)"
    assert [(row[0], row[4]) for row in data_rows] == [
        ("Teilnehmer/in58211", "6"),
        ("Teilnehmer/in58212", "4.05"),
    ]


@pytest.fixture
def export_to_canvas(term):
    """Return a function that exports a marked Canvas class, and returns the grades by user id."""
    term.grade_download(DOWNLOADS["canvas"], ROSTERS["canvas"])
    term.enter_marks(MARKS)

    def export_grades(roster=None, **options):
        result = grader.export(term.output_directory, "canvas", roster=term.write_roster(roster), **options)
        return {row[1]: row[-1] for row in read_rows(result.grades)}

    return export_grades


def test_missing_and_excused_students_get_no_implicit_zero(term, export_to_canvas):
    ungraded_roster = ROSTERS["canvas"].replace("6.00,5.00", "6.00,")
    assert "4315" not in export_to_canvas(missing_as_zero=True), "Canvas holds a grade for her"
    assert "4315" not in export_to_canvas(ungraded_roster)
    assert export_to_canvas(ungraded_roster, missing_as_zero=True)["4315"] == "0"
    term.write_staff_files({"excused.csv": "student\niquispe\n"})
    assert export_to_canvas(missing_as_zero=True)["4315"] == "EX"
    assert "4102" not in export_to_canvas(ungraded_roster.replace("8.00,,", "8.00,EX,"))
    assert term.read_column("state") == {"aokafor": "excused", "blindq": "graded", "iquispe": "excused"}


def test_a_submission_missing_from_the_download_is_never_a_zero(term):
    for platform in ("blackboard", "moodle"):
        files = {
            name: text
            for name, text in DOWNLOADS[platform].items()
            if "Bo " not in name and "blindq" not in name
        }
        term.grade_download(files, ROSTERS[platform])
        options = {"automatic_only": True, "missing_as_zero": True}
        if platform == "moodle":
            with expect_refusal("grades_not_final", match="the download has no files"):
                grader.export(term.output_directory, platform, **options)
        else:
            result = grader.export(term.output_directory, platform, **options)
            assert result.students == 1
            assert list_codes(result)[0] == "work_not_downloaded"
            assert result.notices[0].endswith("(1 student): blindq.")
        shutil.rmtree(term.output_directory)


def test_a_refused_export_deletes_the_previous_files(term, export_to_canvas):
    export_to_canvas()
    term.write_staff_files({"excused.csv": "student\nzed\n"})
    with expect_refusal("grades_not_final", match="Nobody is called"):
        export_to_canvas()
    assert not list(term.output_directory.glob("export/*"))


def test_a_grader_fault_blocks_the_export_until_a_regrade(term, monkeypatch):
    monkeypatch.setattr("grader.grading.evaluation.judge_run", lambda *arguments: 1 / 0)
    term.grade_download(DOWNLOADS["canvas"], ROSTERS["canvas"])
    with expect_refusal("grades_not_final", match="aokafor: Grader fault"):
        grader.export(term.output_directory, "canvas", automatic_only=True, missing_as_zero=True)
    monkeypatch.undo()
    assert term.grade_download().graded_count == 2
    assert [
        row[-1]
        for row in read_rows(grader.export(term.output_directory, "canvas", automatic_only=True).grades)[1:]
    ] == [
        "6",
        "4.5",
    ]


def test_another_assignments_column_is_never_selected_implicitly(export_to_canvas):
    renamed_roster = ROSTERS["canvas"].replace("Basics", "Homework 2")
    with expect_refusal("unknown_grade_column", match=r"'Homework'.*'Homework 2'"):
        export_to_canvas(renamed_roster, column="Homework")
    with expect_refusal("ambiguous_grade_column", match=": 'Quiz', 'Homework 2'"):
        export_to_canvas(renamed_roster)
    with expect_refusal("ambiguous_grade_column", match=": 'Quiz'"):
        export_to_canvas(renamed_roster.replace(" (7310)", ""))
    assert (
        export_to_canvas(renamed_roster, column="homework 2")["ID"]
        == export_to_canvas()["ID"]
        == "Homework 2 (7310)"
    )


def test_a_different_maximum_requires_scale(export_to_canvas):
    larger_maximum_roster = ROSTERS["canvas"].replace("9.50", '"1,000.00"')
    with expect_refusal("maximum_mismatch", match=r" 1000 .* 9\.5 "):
        export_to_canvas(larger_maximum_roster)
    assert list(export_to_canvas(larger_maximum_roster, scale=True).values())[1:] == ["1000", "631.58"]


def test_a_canvas_export_joins_names_and_escapes_formulas(term, export_to_canvas):
    split_name_roster = re.sub(r'"(\w+), (\w+)"', r"\1,\2", ROSTERS["canvas"]).replace(
        "Student,ID", "LastName,FirstName,ID"
    )
    split_name_roster = (
        split_name_roster.replace("\n,", "\n,,")
        .replace("Possible,", "Possible,,")
        .replace("Vision A", "=1+1")
    )
    export_to_canvas(split_name_roster)
    assert read_rows(term.output_directory / "export/canvas-grades.csv")[:2] == [
        CANVAS_IMPORT[0],
        ["Okafor, Amara", "4102", "0100200", "aokafor", "'=1+1", "9.5"],
    ]


def test_another_platforms_roster_is_refused(term, export_to_canvas):
    with expect_refusal("wrong_roster", match=r"grading worksheet from Moodle. roster.csv lacks its columns"):
        grader.export(term.output_directory, "moodle")


def test_moodle_gets_no_grade_above_its_maximum_nor_a_locked_one(term):
    replace_in_file(
        term.root / "course/assignments/basics/assignment.toml",
        "data =",
        'problems.curve.role = "extra"\ndata =',
    )
    term.grade_download(
        DOWNLOADS["moodle"],
        ROSTERS["moodle"].replace('late",,9.50,Yes', 'late",,9.50,No').replace("9.50", "7.5"),
    )
    term.enter_marks(MARKS)
    result = grader.export(term.output_directory, "moodle")
    assert [row[4] for row in read_rows(result.grades)] == ["Grade", "7.5"]
    assert list_codes(result)[:2] == ["score_capped", "grade_locked"]


ONE_MOODLE_SUBMISSION = {"Student B_1_assignsubmission_file/a.py": CORRECT_SOURCE}


def export_moodle_grades(term, **options):
    header, *data_rows = read_rows(
        grader.export(term.output_directory, "moodle", automatic_only=True, **options).grades
    )
    return [row[header.index("Arvosana")] for row in data_rows]


def test_a_zero_is_exported_as_moodles_smallest_grade(term):
    absent_row = {"status": "Ei palautusta -  - ", "submitted": "-"}
    files = ONE_MOODLE_SUBMISSION | {"Student C_2_assignsubmission_file/a.py": "x = 1"}
    term.grade_download(files, make_worksheet([{}, {}, absent_row]))
    assert export_moodle_grades(term, missing_as_zero=True) == ["6", "0.00001", "0.00001"]
    assert term.read_column("score")["s2@example.edu"] == "0"


@pytest.mark.parametrize(
    ("maximum", "expected"),
    [("10.000", "10"), ("10,000", "10"), ("1000,00", "1000"), ("12", "12"), ("7۔5", "7.5")],
)
def test_moodles_maximum_has_no_thousands_separator(term, maximum, expected):
    term.grade_download(ONE_MOODLE_SUBMISSION, make_worksheet([{"maximum": maximum}]))
    assert export_moodle_grades(term, scale=True) == [expected]


@pytest.mark.parametrize("marker", ["marker", "marker_1"])
def test_one_marker_does_not_stop_the_export(term, marker):
    term.grade_download(ONE_MOODLE_SUBMISSION, make_worksheet([{}], [marker, "workflow"]))
    assert export_moodle_grades(term) == ["6"]
    assert "Arvioija 1" not in read_rows(term.output_directory / "export/moodle-grades.csv")[0]


@pytest.mark.parametrize(
    ("added", "removed", "code", "details"),
    [
        (["marker_1", "marker_2", "workflow"], [], "multiple_markers", "'Arvioija 1', 'Arvioija 2'"),
        (["scale"], ["maximum"], "no_grade_column", "scale"),
    ],
)
def test_a_worksheet_that_accepts_no_score_blocks_only_the_export(term, added, removed, code, details):
    term.grade_download(ONE_MOODLE_SUBMISSION, make_worksheet([{}], added, removed))
    assert term.read_column("score") == {"s1@example.edu": "6"}
    with expect_refusal(code, match=details):
        export_moodle_grades(term)


@pytest.mark.parametrize(
    ("word", "student_count", "code"),
    [("Ei", 2, "grade_locked"), ("Hapana", 3, "grade_possibly_locked")],
)
def test_a_locked_grade_is_reported_in_any_language(term, word, student_count, code):
    files = {f"Student_{number}_assignsubmission_file/a.py": CORRECT_SOURCE for number in (1, 2, 3)}
    term.grade_download(files, make_worksheet([{}, {"editable": word}, {}]))
    result = grader.export(term.output_directory, "moodle", automatic_only=True)
    assert result.students == student_count
    assert list_codes(result)[-1] == code
    assert "(1 student): s2@" in result.notices[-1]


POLICY_WITHOUT_APPLIED_BY = POLICY.replace('applied_by = "grader"\n', "")
LMS_POLICY = POLICY.replace('"grader"', '"lms"')


def export_late_class(term, platform, files):
    """Bo earns 4.5 and is one day late. Return his exported score and the export's result."""
    term.write_staff_files(files | (BO_TIMES_FILE if platform == "canvas" else {}))
    term.grade_download(DOWNLOADS[platform], ROSTERS[platform])
    result = grader.export(term.output_directory, platform, automatic_only=True)
    header, _, bo = read_rows(result.grades)
    index = next(index for index, title in enumerate(header) if title.startswith(("Basics", "Grade")))
    return bo[index], result


@pytest.mark.parametrize("platform", ["canvas", "moodle"])
def test_a_penalised_score_needs_the_setting_that_the_error_offers(term, platform):
    with expect_refusal("penalty_setting_missing", match=r"under \[late\] in policy.toml") as error:
        export_late_class(term, platform, {"policy.toml": POLICY_WITHOUT_APPLIED_BY})
    assert not list(term.output_directory.glob("export/*"))
    lines = str(error.value).splitlines()[1:]
    policies = [POLICY_WITHOUT_APPLIED_BY.replace("[late]", f"[late]\n{line}") for line in lines]
    scores = [export_late_class(term, platform, {"policy.toml": policy})[0] for policy in policies]
    assert scores == ["4.05", "4.5"]


@pytest.mark.parametrize(
    ("platform", "files", "expected"),
    [
        ("moodle", {"policy.toml": POLICY_WITHOUT_APPLIED_BY.replace("03-03", "03-05")}, "4.5"),
        ("moodle", {"overrides.csv": "student,points,reason\nBo Lindqvist,3,Oral check\n"}, "3"),
        ("blackboard", {}, "4.05"),
        ("brightspace", {}, "4.05"),
    ],
    ids=["on time", "overridden", "blackboard", "brightspace"],
)
def test_a_score_that_cannot_be_penalised_twice_needs_no_setting(term, platform, files, expected):
    assert (
        export_late_class(term, platform, {"policy.toml": POLICY_WITHOUT_APPLIED_BY} | files)[0] == expected
    )


def test_feedback_agrees_with_the_score_that_the_lms_penalises(term):
    _, result = export_late_class(term, "moodle", {"policy.toml": LMS_POLICY})
    report = read_zip(result.feedback)["Bo Lindqvist_58212_assignsubmission_file/report.html"].decode()
    assert '"total">4.5 ' in report
    assert "before any late penalty, which Moodle subtracts" in report
    assert "comes off" not in report


@pytest.mark.parametrize(
    ("platform", "files", "expected", "code"),
    [
        (
            "canvas",
            {"policy.toml": LMS_POLICY + 'cut_off = "2026-03-04 08:00"'},
            "0",
            "late_work_exported_as_zero",
        ),
        (
            "canvas",
            {"overrides.csv": "student,points,reason\nblindq,3,x\n"},
            "3",
            "override_penalized_by_lms",
        ),
        ("canvas", {"extensions.csv": "student,days\nblindq,1\n"}, "4.5", "extension_unknown_to_lms"),
        (
            "canvas",
            {"policy.toml": LMS_POLICY.replace("[late]", "[late]\nfree_periods = 1")},
            "4.5",
            "extension_unknown_to_lms",
        ),
        ("blackboard", {}, "4.05", "penalty_applied_by_grader"),
    ],
    ids=["cut-off", "override", "extension", "free period", "no penalty on import"],
)
def test_late_rules_that_the_lms_cannot_apply_are_reported(term, platform, files, expected, code):
    score, result = export_late_class(term, platform, {"policy.toml": LMS_POLICY} | files)
    assert score == expected
    (diagnostic,) = [diagnostic for diagnostic in result.diagnostics if diagnostic.code == code]
    assert diagnostic.message.endswith("(1 student): blindq.")


def test_group_feedback_omits_individual_overrides(term):
    term.remove_written_questions().write_staff_files(
        {
            "groups.csv": "student,group\naokafor,Team Sobel\nblindq,Team Sobel\n",
            "overrides.csv": "student,points,reason\naokafor,1.25,Did not take part\n",
        }
    )
    files = {
        "teamsobel_4177_880190_hw.ipynb": make_notebook(UNSIGNED_TOTAL_SOURCE),
        "quispeines_4315_880191_hw.pdf": "%PDF",
    }
    term.grade_download(files, ROSTERS["canvas"].replace("9.50", "6"))
    result = grader.export(term.output_directory, "canvas")
    assert [row[-1] for row in read_rows(result.grades)[1:]] == ["1.25", "4.5", "0"]
    (content,) = read_zip(result.feedback).values()
    feedback_notebook = nbformat.reads(content.decode(), 4)
    nbformat.validate(feedback_notebook)
    assert "4.5 of 6" in feedback_notebook.cells[0].source
    assert b"1.25" not in content
    assert list_codes(result)[-1] == "feedback_undeliverable"
    assert "matches feedback by the file names in its download, and " in result.diagnostics[-1].message
    assert "iquispe" in result.notices[-1]
