"""The downloads, rosters and staff tables of the golden class. Stored digests depend on their bytes."""

import io
import json
import struct
import zipfile
from pathlib import Path

PICTURE = (Path(__file__).parent / "fixtures/course/assignments/basics/square.png").read_bytes()
CORRECT = """\
from given import scale


def add(x):
    return sum(x)


def total(x):
    return add(x)


def brighten(image):
    return scale(image)


def secret(x):
    return 7 * x
"""
KNOWN_MISTAKE = CORRECT.replace("sum(x)", "sum(abs(x))")
WRONG_VALUES = CORRECT.replace("scale(image)", "image[::-1]").replace("sum(x)", "sum(x) + 1")
RAISES = CORRECT.replace("return sum(x)", "print('adding')\n    return x[99]")

# Every setting that 0.1.0 has.
POLICY = """\
term = "Spring 2026"
time_zone = "America/New_York"
download_time_zone = "America/New_York"
dates = "day first"
attempts = "latest"
group_size = 1

[late]
classes = ["Tue 10:00", "Thu 10:00"]
no_class = [2026-03-05]
free_periods = 0
percent = 10
most_periods = 3
grace_minutes = 5
cut_off = "2026-05-01 17:00"

[assignments.basics]
due = "2026-03-03 23:59"
cut_off = "2026-04-01 17:00"
attempts = "latest"
group_size = 2
results = "directory"
full_credit.secret = "The statement was wrong"
"""
ROSTER = "id,name,email\n" + "".join(
    f"{name.lower()},{name} Example,{name.lower()}@example.edu\n"
    for name in ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"]
)
STAFF_TABLES = {
    "times.csv": "student,submitted\nbo,2026-03-04 09:00\ncy,2026-03-05 09:00\neveryone else,on time\n",
    "extensions.csv": "student,days,reason\ncy,3,Illness\n",
    "overrides.csv": "student,problem,points,reason\ndi,total,1.25,Regrade request\nflo,,0,No answer\n",
    "groups.csv": "student,group\nbo,Team 1\nhal,Team 1\n",
    "matches.csv": "submission,student\nunnamed,di\n",
}
TERM_TABLES = {"excused.csv": "student,assignment,reason\nivy,all,On leave\n"}
MARKS = """\
student,question,points,comment
ada,total,1.5,
ada,curve,2,Clear.
bo,total,1,
bo,curve,0.5,Label the axes.
cy,total,0.75,
"""


def make_zip(files, date=(2026, 3, 2, 21, 14, 0)):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name, date)
            member.create_system = 3
            archive.writestr(member, content)
    return stream.getvalue()


def make_oversized_zip():
    """Return a small zip whose directory declares more bytes than a submission may have."""
    content = make_zip({f"{index}.txt": "x" for index in range(9)})
    return content.replace(struct.pack("<II", 1, 1), struct.pack("<II", 1, 200 * 2**20))


def make_notebook(source):
    cell = {"cell_type": "code", "metadata": {}, "source": source, "outputs": [], "execution_count": 1}
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]})


def make_answers(total="", curve="", partners=""):
    return (
        f"### Sum [total]\n\n{total}\n\n### Curve [curve]\n\n{curve}\n\n"
        f"### Partners [partners]\n\n{partners}\n"
    )


FIRST_DOWNLOAD = {
    "ada/basics.py": CORRECT,
    "ada/answers.md": make_answers("Only by rounding.", "It rises. ![](plot.png)", "gus"),
    "ada/plot.png": PICTURE,
    "bo/homework.ipynb": make_notebook(KNOWN_MISTAKE),
    "bo/answers.md": make_answers("[my proof](scan.pdf#pages=2-3)", "![](missing.png)"),
    "bo/scan.pdf": "%PDF-1.4",
    "cy/basics.py": CORRECT,
    "cy/answers.md": make_answers("No."),
    "unnamed/basics.py": RAISES,
    "unnamed/old/basics.py": CORRECT,
    "unnamed/answers.md": make_answers("Yes."),
    "unnamed/photo.png": PICTURE,
    "ed/basics.py": "def total(x):\n    return sum(x)\n",
    "ed/rest.rar": b"Rar!\x1a\x07\x00",
    "flo.zip": make_oversized_zip(),
}
SECOND_DOWNLOAD = FIRST_DOWNLOAD | {"cy/basics.py": WRONG_VALUES, "cy/answers.md": make_answers("Slightly.")}
THIRD_DOWNLOAD = SECOND_DOWNLOAD | {"ada/basics.py": RAISES, "unnamed/basics.py": KNOWN_MISTAKE}


def make_receipt(name, username, file_name):
    return (
        f"Name: {name} ({username})\nAssignment: Basics\n"
        "Date Submitted: Monday, March 2, 2026 9:14:07 PM EST\n"
        f"Current Grade: Needs Grading\n\nFiles:\n\tOriginal filename: a.py\n\tFilename: {file_name}\n\n"
    )


def make_gradescope_record(number, time, name, student_id, email):
    return (
        f"submission_{number}:\n  :submitters:\n  - :name: {name}\n    :sid: '{student_id}'\n"
        f"    :email: {email}\n  :created_at: {time}\n  :history: []\n"
    )


def make_worksheet(ada_time="Monday, 2 March 2026, 9:14 PM"):
    return f"""\
\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 58211","Ada Example",ada@example.edu,"Submitted for grading",,6.00,Yes,"{ada_time}",-,
"Participant 58212","Bo Example",bo@example.edu,"Draft (not submitted)",,6.00,Yes,\
"Monday, 2 March 2026, 9:14 PM",-,
"Participant 58213","Inés Example",ines@example.edu,"No submission",,6.00,Yes,-,-,
"""


_ADA_PREFIX = "Basics_ada_attempt_2026-03-02-21-14-07"
_BO_PREFIX = "Basics_bo_attempt_2026-03-04-09-00-00"
PLATFORM_DOWNLOADS = {
    "canvas": {
        "exampleada_4102_880031_basics.py": CORRECT,
        "examplebo_LATE_4177_880112_work.zip": make_zip({"work/basics.py": KNOWN_MISTAKE}),
    },
    "anonymous": {"anon_aB3dE_880031_basics.py": CORRECT},
    "moodle": {
        "Ada Example_58211_assignsubmission_file/basics.py": CORRECT,
        "Bo Example_58212_assignsubmission_file/basics.py": KNOWN_MISTAKE,
    },
    "blackboard": {
        f"{_ADA_PREFIX}.txt": make_receipt("Ada Example", "ada", f"{_ADA_PREFIX}_a.py"),
        f"{_ADA_PREFIX}_a.py": CORRECT,
        f"{_BO_PREFIX}.txt": make_receipt("Bo Example", "bo", f"{_BO_PREFIX}_a.py"),
        f"{_BO_PREFIX}_a.py": KNOWN_MISTAKE,
    },
    "brightspace": {
        "31877-60412 - Ada Example - Mar 2, 2026 914 PM/basics.py": CORRECT,
        "31902-60412 - Bo Example - Mar 4, 2026 120 AM/basics.py": KNOWN_MISTAKE,
        "index.html": "<html></html>",
    },
    "gradescope": {
        "assignment_7001_export/submission_metadata.yml": "---\n"
        + make_gradescope_record(
            90011, "2026-03-03 02:14:07.000000000 Z", "Ada Example", 100, "ada@example.edu"
        ),
        "assignment_7001_export/submission_90011/basics.py": CORRECT,
    },
}
PLATFORM_ROSTERS = {
    "canvas": """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7001),Basics (7310),Current Score
    Points Possible,,,,,10.00,6.00,(read only)
"Example, Ada",4102,100,ada,A,8.00,,80.00
"Example, Bo",4177,200,bo,A,7.00,,70.00
"Example, Inés",4315,300,ines,B,6.00,,60.00
""",
    "moodle": make_worksheet(),
    "blackboard": """\
\ufeff"Last Name","First Name","Username","Student ID","Basics [Total Pts: 6 Score] |550123",\
"Grading Notes","Notes Format","Feedback to Learner","Feedback Format"
"Example","Ada","ada","100","Needs Grading","","","",""
"Example","Bo","bo","200","Needs Grading","","","",""
"Example","Inés","ines","300","","","","",""
""",
    "brightspace": """\
OrgDefinedId,Username,Last Name,First Name,Basics Points Grade <Numeric MaxPoints:6>,End-of-Line Indicator
#100,#ada,Example,Ada,,#
#200,#bo,Example,Bo,,#
#300,#ines,Example,Inés,,#
""",
    "gradescope": "id,name,email\nada,Ada Example,ada@example.edu\n",
}

# What a student adds to a bundle. `total` makes the known mistake.
BUNDLE_WORK = {
    "basics.py": "# Assignment basics, release 1\n" + KNOWN_MISTAKE,
    "answers.md": make_answers("[my proof](scan.pdf#pages=2-3)", "It rises."),
    "scan.pdf": "%PDF-1.4",
    "curve.png": PICTURE,
}
