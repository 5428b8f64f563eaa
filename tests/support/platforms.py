"""One synthetic class in each platform's formats. Amara is correct, Bo drops signs, Inés is absent."""

import csv
import io

from tests.support.common import CORRECT_SOURCE, DOUBLE_SOURCE, EXTREMES_SOURCE, make_notebook, make_zip

UNSIGNED_TOTAL_SOURCE = (
    DOUBLE_SOURCE + "def total(x):\n    return abs(x).sum()\n" + EXTREMES_SOURCE
)  # 4.5 of 6


def make_blackboard_receipt(name, username, *files):
    """Return Blackboard's receipt for `name` and `username`. `files` pairs original and stored names."""
    file_list = "".join(
        f"\tOriginal filename: {original_name}\n\tFilename: {stored_name}\n\n"
        for original_name, stored_name in files
    )
    return (
        f"Name: {name} ({username})\nAssignment: Home_work 1\n"
        "Date Submitted: Monday, March 2, 2026 9:14:07 PM EST\nCurrent Grade: Needs Grading\n\n"
        "Submission Field:\nThere is no student submission text data for this assignment.\n\n"
        f"Comments:\nThere are no student comments for this assignment.\n\nFiles:\n{file_list}"
    ).replace("\n", "\r\n")


def make_gradescope_record(number, time, *students):
    """Return the YAML of submission `number` at `time`. Each of `students` is a name, an id and an email."""
    submitters = "".join(
        f"  - :name: {name}\n    :sid: {sid}\n    :email: {email}\n" for name, sid, email in students
    )
    return (
        f"submission_{number}:\n  :submitters:\n{submitters}  :created_at: {time}\n  :score: 1.0\n"
        "  :results:\n    score: 1.0\n    output: !binary |-\n      /w==\n  :history: []\n"
    )


# In Moodle's order: each column's key, a Finnish header without brackets, and its default cell.
_WORKSHEET_COLUMNS = [
    ("identifier", "Tunniste", "Osallistuja{number}"),
    ("name", "Koko nimi", "Student {letter}"),
    ("id_number", "Tunnistenumero", "900{number}"),
    ("email", "Sähköposti", "s{number}@example.edu"),
    ("department", "Osasto", "Physics"),
    ("status", "Tila", "Lähetetty arvioitavaksi -  - "),
    ("opens", "Alkaen", ""),
    ("due", "Määräpäivä", "tiistai 3. maaliskuuta 2026, 23.59"),
    ("cut_off", "Viimeistään", ""),
    ("group", "Ryhmä", "Team 1"),
    ("marker", "Arvioija", ""),
    ("marker_1", "Arvioija 1", "Tam Nguyen"),
    ("marker_2", "Arvioija 2", ""),
    ("grade", "Arvosana", ""),
    ("maximum", "Enimmäisarvosana", "9,50"),
    ("scale", "Asteikko", "Hylätty\nHyväksytty"),
    ("workflow", "Arvioinnin vaihe", "Ei arvioitu"),
    ("editable", "Voi muuttaa", "Kyllä"),
    ("submitted", "Muokattu viimeksi, palautus", "maanantai 2. maaliskuuta 2026, 21.14"),
    ("text", "Verkkoteksti", ""),
    ("graded", "Muokattu viimeksi, arviointi", "-"),
    ("comments", "Palaute", ""),
    ("outcomes", "Tavoitteet", "Style: No outcome"),
]
_DEFAULT_COLUMNS = "identifier name email status grade maximum editable submitted graded comments"


def make_worksheet(rows, added=(), removed=()):
    """Return a Moodle worksheet as CSV. Each of `rows` replaces default cells, by the column's key.

    `added` and `removed` are the keys of columns that differ from the default set.
    """
    keys = {*_DEFAULT_COLUMNS.split(), *added} - set(removed)
    columns = [column for column in _WORKSHEET_COLUMNS if column[0] in keys]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(header for _, header, _ in columns)
    for number, row in enumerate(rows, 1):
        fields = {"number": number, "letter": chr(ord("A") + number % 26)}
        writer.writerow(row.get(key, default.format(**fields)) for key, _, default in columns)
    return output.getvalue()


AMARA, BO = ("Amara Okafor", "0100200", "amara@example.edu"), ("Bo Lindqvist", "100300", "bo@example.edu")
_AMARA_PREFIX = "Home_work 1_a_okafor_attempt_2026-03-02-21-14-07"
_BO_PREFIX = "Home_work 1_blindq_attempt_2026-03-04-09-00-00"
DOWNLOADS = {
    "canvas": {
        "okaforamara_4102_880031_basics-1.py": CORRECT_SOURCE,
        "okaforamara_4102_880032_scan (2).pdf": "%PDF",
        "lindqvistbo_LATE_4177_880112_hw.zip": make_zip({"hw/basics.py": UNSIGNED_TOTAL_SOURCE}),
    },
    "moodle": {
        "Amara Okafor_58211_assignsubmission_file/code/basics.py": CORRECT_SOURCE,
        "Amara Okafor_58211_assignsubmission_onlinetext/onlinetext.html": "<p>Hello</p>",
        "Bo Lindqvist_58212_assignsubmission_file/hw.ipynb": make_notebook(UNSIGNED_TOTAL_SOURCE),
    },
    "blackboard": {
        f"{_AMARA_PREFIX}.txt": make_blackboard_receipt(
            "Amara Okafor", "a_okafor", ("my hw.py", f"{_AMARA_PREFIX}_my20hw.py")
        ),
        f"{_AMARA_PREFIX}_my20hw.py": CORRECT_SOURCE,
        f"{_BO_PREFIX}.txt": make_blackboard_receipt(
            "Bo Lindqvist", "blindq", ("a.py", f"{_BO_PREFIX}_a.py")
        ),
        f"{_BO_PREFIX}_a.py": UNSIGNED_TOTAL_SOURCE,
    },
    "brightspace": {
        "31877-60412 - Amara Okafor - Mar 2, 2026 914 PM/basics.py": CORRECT_SOURCE,
        "31902-60412 - blindq Bo Lindqvist - 4 March 2026 120 AM/my - work.py": UNSIGNED_TOTAL_SOURCE,
        "index.html": "<html></html>",
    },
    "gradescope": {
        "assignment_7001_export/submission_metadata.yml": "---\n"
        + make_gradescope_record(90011, "2026-03-03 02:14:07.123456000 Z", AMARA)
        + "...\n"
        + make_gradescope_record(90012, "2026-03-04 06:00:00.000000000 -08:00", BO),
        "assignment_7001_export/submission_90011/basics.py": CORRECT_SOURCE,
        "assignment_7001_export/submission_90012/basics.py": UNSIGNED_TOTAL_SOURCE,
    },
}
ROSTERS = {
    "canvas": """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7001),Basics (7310),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,9.50,(read only)
"Okafor, Amara",4102,0100200,aokafor,Vision A,8.00,,80.00
"Lindqvist, Bo",4177,100300,blindq,Vision A,7.00,,70.00
"Quispe, Inés",4315,100400,iquispe,Vision B,6.00,5.00,60.00
"Student, Test",4999,,0f3a9c,Vision A,,,
""",
    "moodle": """\
\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Online text","Last modified (grade)","Feedback comments"
"Participant 58211","Amara Okafor",amara@example.edu,"Submitted for grading",,9.50,Yes,\
"Monday, 2 March 2026, 9:14 PM",=1+1,-,"See me"
"Participant 58212","Bo Lindqvist",bo@example.edu,"Submitted for grading - 9 hours late",,9.50,Yes,\
"Wednesday, 4 March 2026, 9:00 AM",,-,
"Participant 58213","Inés Quispe",ines@example.edu,"No submission",5.00,9.50,Yes,-,,\
"Sunday, 1 March 2026, 8:00 AM",Oral exam
""",
    "blackboard": """\
\ufeff"Last Name","First Name","Username","Student ID","Basics [Total Pts: 9.5 Score] |550123",\
"Grading Notes","Notes Format","Feedback to Learner","Feedback Format"
"Okafor","Amara","a_okafor","0100200","Needs Grading","Private","SMART_TEXT","<p>See me</p>","HTML"
"Lindqvist","Bo","blindq","100300","Needs Grading","","","",""
"Quispe","Inés","iquispe","100400","5.00","","","Oral exam","SMART_TEXT"
""",
    "brightspace": """\
OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:10>,\
Basics Points Grade <Numeric MaxPoints:9.5 Weight:10>,End-of-Line Indicator
#0100200,#aokafor,Okafor,Amara,8,,#
#100300,#blindq,Lindqvist,Bo,7,,#
#100400,#iquispe,Quispe,Inés,6,5,#
""",
    "plain": """\
id,name,email
aokafor,Amara Okafor,amara@example.edu
blindq,Bo Lindqvist,bo@example.edu
iquispe,Inés Quispe,ines@example.edu
""",
}
POLICY = """\
time_zone = "America/New_York"
[late]
percent = 10
applied_by = "grader"
[assignments.basics]
due = "2026-03-03 23:59"
"""
MARKS = "student,total,curve,curve comment\nAmara Okafor,1.5,2,\nBo Lindqvist,1,0.5,Label the axes.\n"
