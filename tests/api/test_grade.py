"""`grader grade` from end to end."""

import csv
import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

import grader
from grader.api import jobs
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    TOTAL_SOURCE,
    make_notebook,
    make_source_with_double,
    make_zip,
    replace_in_file,
    run_grader,
    snapshot_directory,
    write_files,
)
from tests.support.gradebook_fixtures import list_codes

SUBMISSIONS = {
    "ada.py": CORRECT_SOURCE,
    "ben.ipynb": make_notebook(DOUBLE_SOURCE, "def total(x):\n    return abs(x).sum()"),
    "cy.zip": make_zip({"work.py": make_source_with_double("while True: pass")}),
    "dee/work.py": make_source_with_double(
        "import time\nend = time.process_time() + 0.12\nwhile time.process_time() < end: pass\nreturn 2 * x"
    ),
    "eve.py": make_source_with_double("np.add = None\nreturn x + np.random.default_rng().random()"),
}


def grade_submissions(course, files, name="out", **options):
    download_directory = write_files(course.parent / f"{name}-work", files)
    return grader.grade(
        grader.open_course(course),
        "basics",
        download_directory,
        course.parent / name,
        **{"jobs": 1} | options,
    )


def test_the_command_writes_every_output(course, tmp_path):
    process = run_grader(
        "grade",
        "basics",
        write_files(tmp_path / "in", SUBMISSIONS),
        "--out",
        tmp_path / "out",
        cwd=course / "data",
    )
    assert process.returncode == 0
    assert process.stderr == ""
    assert "cy: Stopped at a limit: double." in process.stdout
    assert (tmp_path / "out/grades.csv").read_text().splitlines() == [
        "student,score,max_score,double,total,extremes,total (written),curve (written),"
        "late_penalty,final_score,max_final_score,state,name",
        "ada,6,6,2,3,1,,,,,9.5,not marked,",
        "ben,3.5,6,2,1.5,0,,,,,9.5,not marked,",
        "cy,4,6,0,3,1,,,,,9.5,not marked,",
        "dee,6,6,2,3,1,,,,,9.5,not marked,",
        "eve,4,6,0,3,1,,,,,9.5,not marked,",
    ]
    result = json.loads((tmp_path / "out/results/ben.json").read_bytes())
    assert {"student": "ben", "score": 3.5, "max_score": 6}.items() <= result.items()
    expected_fields = {
        "id": "total",
        "status": "failed",
        "score": 1.5,
        "max_score": 3,
        "feedback": "You drop the signs.",
    }
    assert expected_fields.items() <= result["problems"][1].items()
    assert "You drop the signs." in (tmp_path / "out/reports/ben.html").read_text()
    assert 'href="reports/ben.html"' in (tmp_path / "out/index.html").read_text()
    assert sorted(set(os.listdir(tmp_path / "out")) - {".lock"}) == [
        "backups",
        "gradebook.sqlite",
        "grades.csv",
        "grades.xlsx",
        "index.html",
        "reports",
        "results",
    ]


def test_results_do_not_depend_on_jobs_order_or_load(course):
    expected_results = grade_submissions(course, SUBMISSIONS).results.values()
    reordered_files = {
        f"{9 - index}/{path}": content for index, (path, content) in enumerate(SUBMISSIONS.items())
    }
    reordered_files["6/work.py"] = reordered_files.pop("6/dee/work.py")
    with ExitStack() as stack:
        for _ in range(2 * len(os.sched_getaffinity(0))):
            busy_process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy_process.kill)
        actual_results = grade_submissions(course, reordered_files, "again", jobs=3).results.values()
    assert [result.problems for result in expected_results] == [
        result.problems for result in reversed(actual_results)
    ]


def test_a_later_run_keeps_other_students_and_problems(course):
    grade_submissions(course, {"ada.py": DOUBLE_SOURCE, "ben.py": CORRECT_SOURCE})
    (course.parent / "out-work/ben.py").unlink()
    results = grade_submissions(course, {"ada.py": DOUBLE_SOURCE}, only=["total"]).results
    assert {student: result.score for student, result in results.items()} == {"ada": 2, "ben": 6}
    attention = grade_submissions(
        course, {"ada.py": TOTAL_SOURCE}, only=["total"]
    ).overview.get_attention_reasons()
    assert list(attention) == ["ada"]
    assert list_codes(attention["ada"]) == ["not_graded"]
    assert "double, extremes." in attention["ada"][0].message


def test_outdated_scores_are_flagged_until_the_stored_attempt_is_regraded(course):
    grade_submissions(course, {"ada.py": CORRECT_SOURCE})
    (course.parent / "out-work/ada.py").unlink()
    replace_in_file(course / "assignments/basics/checks.py", "points=3", "points=4")
    replace_in_file(course / "assignments/basics/checks.py", "Multiply.", "Another hint.")
    attention = grade_submissions(
        course, {"ben.py": CORRECT_SOURCE}, students=["ben"]
    ).overview.get_attention_reasons()
    assert list(attention) == ["ada"]
    assert list_codes(attention["ada"]) == ["score_outdated"]
    assert "to total." in attention["ada"][0].message
    assert grade_submissions(course, {"ben.py": CORRECT_SOURCE}).results["ada"].score == 7


def test_one_students_several_files_are_one_submission(course):
    files = {
        "j.doe.py": DOUBLE_SOURCE,
        "j.doe.ipynb": make_notebook(TOTAL_SOURCE),
        ".DS_Store": "",
        "__MACOSX/a.py": "",
        "007/a.py": CORRECT_SOURCE,
    }
    assert {
        student: result.score for student, result in grade_submissions(course, files).results.items()
    } == {
        "007": 6,
        "j.doe": 5,
    }


def test_a_failing_judge_is_a_fault_and_never_a_zero(course, tmp_path):
    judge = (
        "from grader.judges import Value\nclass Brittle(Value, frozen=True):\n"
        "    def check(self, answer, call):\n        assert answer != 7\n"
        "        super().check(answer, call)\n"
    )
    write_files(course, {"assignments/basics/judges.py": judge})
    replace_in_file(course / "assignments/basics/checks.py", "points=3", "points=3, judge=Brittle()")
    replace_in_file(
        course / "assignments/basics/checks.py", "from sol", "from .judges import Brittle\nfrom sol"
    )
    write_files(
        tmp_path / "in", {"ada.py": DOUBLE_SOURCE + "def total(x): return 7", "ben.py": CORRECT_SOURCE}
    )
    process = run_grader("grade", "basics", tmp_path / "in", "--out", tmp_path / "out", "--course", course)
    assert process.returncode == 1
    assert "ada: Grader fault" in process.stdout
    assert (tmp_path / "out/grades.csv").read_text().splitlines()[1:] == [
        "ada,,6,2,,0,,,,,9.5,grader fault,",
        "ben,6,6,2,3,1,,,,,9.5,not marked,",
    ]


def test_a_worker_crash_affects_only_one_submission(course, monkeypatch):
    grade_files = jobs.grade_files
    monkeypatch.setattr(
        jobs, "grade_files", lambda *args: os._exit(9) if args[3] == "s03" else grade_files(*args)
    )
    # With 16 submissions, other jobs are queued on the worker that crashes.
    results = grade_submissions(course, {f"s{index:02}.py": CORRECT_SOURCE for index in range(16)}).results
    assert [result.score for result in results.values()] == [6] * 3 + [None] + [6] * 12


INJECTION_TEXT = "=1+1<img src=x>{{7*7}}[red]\x1b[31m"


def test_user_text_is_escaped_in_every_output(course, tmp_path):
    code = (
        make_source_with_double(f"print({INJECTION_TEXT!r})\nraise ValueError({INJECTION_TEXT!r})")
        + f"def total(x): return {INJECTION_TEXT!r}"
    )
    write_files(
        tmp_path / "in",
        {
            f"{INJECTION_TEXT}/{INJECTION_TEXT}.py": code,
            f"{INJECTION_TEXT}/{INJECTION_TEXT}.rar": "",
            "a#b?.py": CORRECT_SOURCE,
        },
    )
    process = run_grader("grade", "basics", tmp_path / "in", "--out", tmp_path / "out", "--course", course)
    assert "[red]\\x1b[31m" in process.stdout
    assert "\x1b" not in process.stdout
    pages = [path.read_text() for path in (tmp_path / "out").rglob("*.html") if "a#b" not in path.name]
    assert len(pages) == 2
    for page in pages:
        assert "&lt;img src=x&gt;{{7*7}}" in page
        assert "<img src=x" not in page
        assert "\x1b" not in page
        assert "<code>" in page
        assert "&lt;code" not in page
    assert 'href="reports/a%23b%3F.html"' in (tmp_path / "out/index.html").read_text()
    assert list(csv.reader((tmp_path / "out/grades.csv").read_text().splitlines()))[1][0].startswith("'=1+1")


def test_non_ascii_names_give_the_same_output_in_every_locale(course, tmp_path):
    write_files(
        tmp_path / "in", {"Zoë 张/作业.py": f"# é\n{DOUBLE_SOURCE}def total(x): raise ValueError('é')"}
    )
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for name, locale in (("ascii", ascii_locale), ("utf8", {"LC_ALL": "C.UTF-8"})):
        process = run_grader(
            "grade", "basics", tmp_path / "in", "--out", tmp_path / name, cwd=course, env=locale
        )
        assert process.returncode == 0
        assert process.stderr == ""
        for path in (tmp_path / name).rglob("*.sqlite"):
            path.unlink()
    assert snapshot_directory(tmp_path / "ascii") == snapshot_directory(tmp_path / "utf8")
    assert "Zoë 张,2,6" in (tmp_path / "utf8/grades.csv").read_text("utf-8")


def break_reference(root):
    replace_in_file(root / "course/solutions/basics.py", "return 2 * x", "return 2 * y")


ERROR_CASES = {
    "broken settings": (
        lambda root: write_files(root, {"course/course.toml": "title = "}),
        2,
        "not valid TOML",
    ),
    "failing reference": (break_reference, 1, "solutions/basics.py, line 4 fails a hidden case"),
    "no submissions": (lambda root: (root / "in/ada.py").unlink(), 2, "is empty"),
    "no directory": (lambda root: (root / "in").rename(root / "gone"), 2, "does not exist"),
    "damaged gradebook": (
        lambda root: write_files(root, {"out/gradebook.sqlite": "text" * 99}),
        2,
        "gradebook",
    ),
    "a file instead of a directory": (
        lambda root: ((root / "out/reports").rename(root / "moved"), write_files(root, {"out/reports": ""})),
        2,
        "a file exists where a directory is needed",
    ),
}


@pytest.mark.parametrize(("inject_fault", "status", "message"), ERROR_CASES.values(), ids=ERROR_CASES)
def test_an_error_prints_one_line_and_leaves_the_output_unchanged(
    course, tmp_path, inject_fault, status, message
):
    grader.grade(
        grader.open_course(course),
        "basics",
        write_files(tmp_path / "in", {"ada.py": CORRECT_SOURCE}),
        tmp_path / "out",
        jobs=1,
    )
    inject_fault(tmp_path)
    expected_snapshot = snapshot_directory(tmp_path / "out")
    process = run_grader(
        "grade", "basics", tmp_path / "in", "--out", tmp_path / "out", "--jobs", 1, cwd=course
    )
    assert process.returncode == status
    assert message in process.stderr
    assert process.stderr.count("\n") == 1
    assert snapshot_directory(tmp_path / "out") == expected_snapshot


def test_a_mistyped_name_gets_a_suggestion(course):
    with pytest.raises(grader.GraderError, match="Did you mean 'total'"):
        grade_submissions(course, {"ada.py": CORRECT_SOURCE}, only=["totl"])
    with pytest.raises(grader.GraderError, match="Did you mean 'basics'"):
        grader.open_course(course).assignment("basic")


def test_a_directory_with_unrelated_files_is_not_overwritten(course):
    write_files(course.parent / "out", {"grades.csv": "my own"})
    with pytest.raises(grader.GraderError, match="would be overwritten"):
        grade_submissions(course, {"ada.py": CORRECT_SOURCE})
