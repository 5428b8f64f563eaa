"""Grading the work that nbgrader collected, from its directories to final grades."""

import grader
from tests.support.common import write_files
from tests.support.imported_courses import fill_release, import_cells
from tests.support.nbgrader_masters import make_answer_cell, make_test_cell

POLICY = """
time_zone = "Europe/London"
late.percent = 25
assignments.hw.due = "2027-06-01 12:00"
"""


def test_late_penalties_follow_the_timestamps(tmp_path):
    cells = [make_answer_cell("answer", "total = 6"), make_test_cell("total", "assert total == 6", 4)]
    course, _ = import_cells(tmp_path, cells)
    (assignment,) = grader.build(course)
    notebook = fill_release(assignment, {"answer": "total = 2 * 3"}).decode()
    write_files(tmp_path / "course", {"policy.toml": POLICY})

    def collect_and_grade(timestamps):
        for student, timestamp in timestamps.items():
            files = {"hw.ipynb": notebook, "timestamp.txt": timestamp}
            write_files(tmp_path / "submitted" / student / "hw", files)
        results = grader.grade(course, "hw", tmp_path, tmp_path / "course/results", jobs=1).results
        return {student: result.final.score for student, result in results.items()}

    timestamps = {
        "ada": "2027-06-01 10:59:00.000000 UTC",
        "ben": "2027-06-01 11:30:00.000000",
        "cy": "2027-06-01 11:59:00.000000 BST",
        "dee": "2027-06-02 05:00:00.000000 America/Los_Angeles",
        "eve": "yesterday",
    }
    expected_scores = {"ada": 4, "ben": 3, "cy": 4, "dee": 2, "eve": None}
    assert collect_and_grade(timestamps) == expected_scores
    assert collect_and_grade({"ada": "2027-06-01 13:00:00.000000 UTC"}) == expected_scores | {"ada": 3}
