"""No column, row or file among the staff tables and mark sheets is silently ignored."""

import pytest

import grader
from tests.support.common import CORRECT_SOURCE, DOUBLE_SOURCE, write_files
from tests.support.platforms import POLICY


def grade_class(course, directory):
    submissions = write_files(directory / "in", {"ann.py": DOUBLE_SOURCE})
    return grader.grade(grader.open_course(course), "basics", submissions, directory / "out", jobs=1)


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("overrides.csv", "student,problme,points,reason\nann,total,3,regrade", "problme"),
        ("overrides.csv", "student,problem,points,score,reason\nann,total,3,2,regrade", "score"),
        ("excused.csv", "student,assignmnet,reason\nann,next,ill", "assignmnet"),
        ("times.csv", "student,submitted,zone\nann,2030-03-15 10:00,EST", "zone"),
    ],
)
def test_an_unknown_column_is_an_error_that_names_it(course, tmp_path, name, content, column):
    grade_class(course, tmp_path)
    grades = (tmp_path / "out/grades.csv").read_bytes()
    write_files(tmp_path / "out", {name: content})
    with pytest.raises(grader.GraderError, match=f"{name}, line 2: the column '{column}' is not understood"):
        grade_class(course, tmp_path)
    assert (tmp_path / "out/grades.csv").read_bytes() == grades


def test_a_header_synonym_a_name_column_and_an_empty_column_are_accepted(course, tmp_path):
    grade_class(course, tmp_path)
    write_files(
        tmp_path / "out",
        {"overrides.csv": "student,name,problem id,points,reason,done\nann,Ann,total,3,regrade,"},
    )
    assert grade_class(course, tmp_path).results["ann"].score == 5


@pytest.mark.parametrize(
    "content", ["student,question,points,commnet\nann,curve,1,Good", "student,curve,remarks\nann,1,Good"]
)
def test_an_unknown_column_in_a_mark_sheet_is_an_error(course, tmp_path, content):
    grade_class(course, tmp_path)
    with pytest.raises(grader.GraderError, match="is not understood, so its value 'Good' would be ignored"):
        grader.enter_marks(tmp_path / "out", write_files(tmp_path, {"marks.csv": content}) / "marks.csv")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("times.csv", "student,submitted\nann,", "line 2: the column 'submitted' is empty"),
        ("groups.csv", "group,student\nA,ann\n,bob", "line 3: the column 'group' is empty"),
        ("matches.csv", "submission,student\n,ann", "line 2: the column 'submission' is empty"),
        ("overrides.csv", "student,points,reason\nann,,regrade", "line 2: the column 'points' is empty"),
        ("extensions.csv", "student,days\nann,", "line 2: the column 'due' or 'days' is empty"),
        ("excused.csv", "student,reason\nann,No", "line 2: the reason is 'No'"),
        ("excused.csv", "student,excused\nann,no", "line 2: the column 'excused' is not understood"),
        ("extensions.csv", "student,days,note\nann,2,denied", "line 2: the reason is 'denied'"),
        ("groups.csv", "student,group\nann,#N/A", "line 2: '#N/A' is a spreadsheet's error"),
        ("groups.csv", "student,group\nann,A\nAnn,B", "line 3 contradicts groups.csv, line 2"),
        (
            "times.csv",
            "student,submitted\neveryone else,on time\neveryone else,2026-03-05 10:00",
            "line 3 contradicts times.csv, line 2",
        ),
        ("excused.csv", "student,assignment\nann,bascis", "no assignment 'bascis'. Did you mean 'basics'"),
        ("../excused.csv", "student,assignment\nann,?", "no assignment '\\?'"),
        ("excused.csv", "student,assignment\nann,next", "line 2 is for next, but this file applies only to"),
        ("extentions.csv", "student,days\nann,2", "Call it extensions.csv"),
        ("extensions - Sheet1.csv", "student,days\nann,2", "Call it extensions.csv"),
        ("extensions.2026.csv", "student,days\nann,2", "Call it extensions.csv"),
        ("extensions.numbers", b"PK\x03\x04", "Save it as CSV"),
    ],
)
def test_a_row_or_file_that_would_be_misread_is_an_error(term, name, content, message):
    term.write_staff_files({"policy.toml": POLICY + '[assignments.next]\ndue = "2026-04-01"\n'})
    term.write_staff_files({name: content})
    with pytest.raises(grader.GraderError, match=message):
        term.grade_download({"ann.py": DOUBLE_SOURCE})


def test_students_without_a_group_share_no_submission(term):
    term.write_staff_files({"groups.csv": "student,group\nann,none\nbob,None\ncy,-\ndee,A\neve,A\neve,a\n"})
    term.write_staff_files({"times.csv": "student,submitted\nbob,none\n"})
    term.grade_download({"ann.py": DOUBLE_SOURCE, "dee.py": CORRECT_SOURCE}, "id\nann\nbob\ncy\ndee\neve\n")
    assert term.read_column("score") == {"ann": "2", "bob": "", "cy": "", "dee": "6", "eve": "6"}


def test_a_table_without_a_suffix_is_read(term):
    term.write_staff_files({"excused": "student\nann\n"})
    term.grade_download({"ann.py": DOUBLE_SOURCE})
    assert term.read_column("state") == {"ann": "excused"}


def test_unread_files_that_are_named_like_inputs_get_a_warning(term):
    unread_names = ["excused (1).csv", "hw1_extension.csv", "../overrides.csv", "../policy.toml.txt"]
    term.write_staff_files(
        dict.fromkeys([*unread_names, "excused.csv", "~$groups.xlsx", "marks.csv"], "student\n")
    )
    diagnostics = term.grade_download({"ann.py": DOUBLE_SOURCE}).overview.list_diagnostics()
    assert {
        diagnostic.location.file for diagnostic in diagnostics if diagnostic.code == "staff_file_not_read"
    } == {str((term.output_directory / name).resolve()) for name in unread_names}
