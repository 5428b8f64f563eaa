"""A term's work through the documented API. It runs unchanged on 0.1.0 and on every later engine.

Usage: python scenario.py DIRECTORY, where DIRECTORY/course is a copy of the fixture course.
"""

import json
import sys
from pathlib import Path

import downloads

import grader


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)


def grade_download(root, name, files, roster, date=(2026, 3, 2, 21, 14, 0)):
    """Grade `files` as a zipped download into `root`/term/`name`, and return the scores by student."""
    download_path, roster_path = root / f"{name}.zip", root / f"{name}.csv"
    download_path.write_bytes(downloads.make_zip(files, date))
    roster_path.write_bytes((roster or "").encode())
    course = grader.open_course(root / "course")
    graded = grader.grade(
        course, "basics", download_path, root / "term" / name, roster=roster and roster_path, jobs=1
    )
    return {student: result.score for student, result in graded.results.items()}


def run_term(root):
    """Return the automatic scores by output directory and student."""
    output_directory = root / "term/directory"
    write_files(root / "term", {"policy.toml": downloads.POLICY} | downloads.TERM_TABLES)
    write_files(output_directory, downloads.STAFF_TABLES)
    write_files(root, {"marks.csv": downloads.MARKS})
    grade_download(root, "directory", downloads.FIRST_DOWNLOAD, downloads.ROSTER)
    grader.enter_marks(output_directory, root / "marks.csv", marker="tam")
    write_files(
        output_directory, {"times.csv": downloads.STAFF_TABLES["times.csv"].replace("03-05", "03-06")}
    )
    scores = {"directory": grade_download(root, "directory", downloads.SECOND_DOWNLOAD, downloads.ROSTER)}

    for name, files in downloads.PLATFORM_DOWNLOADS.items():
        policy = downloads.POLICY.replace('results = "directory"\n', "")
        write_files(root / "term" / name, {"policy.toml": policy})
        if name == "canvas":
            write_files(root / "term/canvas", {"times.csv": "student,submitted\nbo,2026-03-04 09:00\n"})
        scores[name] = grade_download(root, name, files, downloads.PLATFORM_ROSTERS.get(name))
    return scores


def add_attempts(root):
    """Store what 0.1.0 lacks: a chosen and a withdrawn attempt, an archived mark, and a repeated upload."""
    output_directory = root / "term/directory"
    write_files(root, {"marks.csv": "student,question,points\ncy,total,0.25\n"})
    grader.enter_marks(output_directory, root / "marks.csv", marker="tam")
    grade_download(root, "directory", downloads.THIRD_DOWNLOAD, downloads.ROSTER)
    grader.withdraw(output_directory, attempt=8, reason="Sent by mistake")
    grader.choose_attempt(output_directory, 6, reason="Agreed by mail")
    worksheet = downloads.make_worksheet("Tuesday, 3 March 2026, 9:14 PM")
    grade_download(root, "moodle", downloads.PLATFORM_DOWNLOADS["moodle"], worksheet, (2026, 3, 3, 21, 14, 0))


if __name__ == "__main__":
    root_directory = Path(sys.argv[1]).resolve()
    print(json.dumps(run_term(root_directory)))
    if hasattr(grader, "list_attempts"):
        add_attempts(root_directory)
