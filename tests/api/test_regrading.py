"""Regrading, mark sheets, the score history, and `explain`."""

import csv
import json
import re

import pytest

import grader
from grader import GraderError
from grader.grading import evaluation
from grader.judges.storage import load_call
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    make_source_with_double,
    replace_in_file,
    snapshot_directory,
)
from tests.support.gradebook_fixtures import list_codes
from tests.support.platforms import UNSIGNED_TOTAL_SOURCE

SUBMISSIONS = {
    "ada.py": CORRECT_SOURCE,
    "ben.py": UNSIGNED_TOTAL_SOURCE,
    "cy.py": UNSIGNED_TOTAL_SOURCE.replace("abs(x).sum()", "-abs(x).sum()"),
}
MARK_SHEET = "student,total,curve\nada,1.5,2\nben,1,1\ncy,0,0\n"


@pytest.fixture
def pop_calls(term, monkeypatch):
    """Grade and mark `SUBMISSIONS`, and return a function that reads and clears the log of targets run."""
    log_path = term.root / "calls"
    run_cases = evaluation.LoadedTarget.run_cases

    def log_and_run_cases(loaded_target, problem, target):
        with log_path.open("a") as file:
            print(loaded_target.path, target.function, file=file)
        return run_cases(loaded_target, problem, target)

    def pop_logged_calls():
        calls = set(log_path.read_text().splitlines())
        log_path.write_text("")
        return calls

    monkeypatch.setattr(evaluation.LoadedTarget, "run_cases", log_and_run_cases)
    term.grade_download(SUBMISSIONS)
    term.enter_marks(MARK_SHEET)
    pop_logged_calls()
    return pop_logged_calls


def swap_total_reference(term):
    """Swap the reference of `total` with its known mistake, which is Ben's answer."""
    replace_in_file(term.root / "course/solutions/basics.py", "np.sum(x)", "np.sum(abs(x))")
    checks = term.root / "course/assignments/basics/checks.py"
    replace_in_file(checks, "return abs(x).sum()", "return x.sum()")
    replace_in_file(checks, "x.mean()", "abs(x).mean()")


def test_only_outdated_targets_are_run(term, pop_calls):
    expected_snapshot = snapshot_directory(term.output_directory / "reports")
    assert term.grade_download().graded_count == 0
    assert pop_calls() == set()
    assert snapshot_directory(term.output_directory / "reports") == expected_snapshot
    term.grade_download(SUBMISSIONS | {"ben.py": CORRECT_SOURCE})
    assert pop_calls() == {"ben.py double", "ben.py total", "ben.py extremes"}
    swap_total_reference(term)
    term.grade_download()
    assert pop_calls() == {"ada.py total", "ben.py total", "cy.py total"}
    replace_in_file(term.root / "course/assignments/basics/provided/tools.py", "def ", "# Changed.\ndef ")
    term.grade_download()
    assert len(pop_calls()) == 9


def test_a_run_can_be_restricted_to_one_student_and_problem(term, pop_calls):
    term.grade_download(SUBMISSIONS | {"ada.py": DOUBLE_SOURCE}, students=["ben"], only=["double"])
    assert pop_calls() == {"ben.py double"}
    assert term.read_column("final_score")["ada"] == "9.5"
    assert list_codes(term.write_reports().overview.list_diagnostics()) == ["partial_download"]
    assert term.grade_download().overview.list_diagnostics() == []
    with pytest.raises(GraderError, match=r"Nobody is called 'benn'. Did you mean 'ben'"):
        term.grade_download(students=["benn"])


def test_a_changed_check_keeps_marks_and_overrides_and_lists_score_changes(term, pop_calls):
    term.write_reports({"overrides.csv": "student,problem,points,reason\ncy,total,2.5,Appeal\n"})
    swap_total_reference(term)
    expected_snapshot = snapshot_directory(term.output_directory)
    arguments = ["grade", "basics", term.root / "download", "--out", term.output_directory]
    assert term.run_command(*arguments, "--dry-run").stdout.splitlines()[1:] == [
        "4 scores would move.",
        "  ada, total: 3 -> 1.5 (regraded)",
        "  ada, final score: 9.5 -> 8 (regraded)",
        "  ben, total: 1.5 -> 3 (regraded)",
        "  ben, final score: 6.5 -> 8 (regraded)",
        "Nothing was changed.",
    ]
    assert snapshot_directory(term.output_directory) == expected_snapshot
    assert "4 scores moved." in term.run_command(*arguments).stdout
    assert term.read_column("final_score") == {"ada": "8", "ben": "8", "cy": "5.5"}
    lines = [
        line.partition("UTC  ")[2]
        for line in term.run_command("history", term.output_directory, "cy").stdout.splitlines()
    ]
    assert lines[0] == "cy, automatic score: – -> 4.5 (first graded)"
    assert lines[-2:] == [
        "cy, total: 1.5 -> 2.5 (override: Appeal)",
        "cy, final score: 4.5 -> 5.5 (override: Appeal)",
    ]


def test_a_dry_run_creates_no_output_directory(term):
    term.output_directory.rmdir()
    assert term.grade_download(SUBMISSIONS, dry_run=True).graded_count == 3
    assert not term.output_directory.exists()


def test_a_resubmission_keeps_marks_and_flags_them_for_review(term, pop_calls):
    grader.write_mark_sheet(term.output_directory, old_sheet := term.root / "old.csv")
    term.grade_download(SUBMISSIONS | {"ben.py": CORRECT_SOURCE, "ben.pdf": "%PDF"})
    assert term.read_column("final_score")["ben"] == "8"
    for sheet in (MARK_SHEET, old_sheet.read_text()):
        term.enter_marks(sheet)
        assert term.get_attention_codes() == {"ben": ["marked_answer_changed"]}
        assert term.get_attention_text("ben").endswith("at total, curve.")
    grader.write_mark_sheet(term.output_directory, new_sheet := term.root / "new.csv")
    header, _, ben_row, _ = csv.reader(new_sheet.read_text().splitlines())
    assert ben_row[:6] == ["ben", "", "", "", "", "The work has changed: total had 1, curve had 1."]
    term.enter_marks(f"{','.join(header)}\nben,1,,1,,,{ben_row[-1]}\n")
    assert term.get_attention_codes() == {}
    with pytest.raises(GraderError, match="File exists"):
        grader.write_mark_sheet(term.output_directory, new_sheet)


def test_copies_of_one_sheet_do_not_undo_each_other(term, pop_calls):
    grader.write_mark_sheet(term.output_directory, term.root / "sheet.csv")
    sheet = (term.root / "sheet.csv").read_text()
    term.enter_marks(sheet.replace("ada,1.5", "ada,1"))
    term.enter_marks(sheet.replace("ben,1,", "ben,0.5,").replace("note", "Remarks"))
    assert term.read_column("total (written)") == {"ada": "1", "ben": "0.5", "cy": "0"}
    with pytest.raises(GraderError, match="line 2: since this sheet was written, tam gave 1 for total"):
        term.enter_marks(sheet.replace("ada,1.5", "ada,0"))


def test_a_sheet_with_one_row_per_mark_is_imported_and_empty_cells_are_ignored(term, pop_calls):
    mark_count, _ = term.enter_marks(
        'Username;Question;Points;Comment\nben;Curve;1,75;"<b>Good</b>\nbut short"\nada;curve;;\n'
    )
    assert mark_count == 1
    assert term.read_column("curve (written)") == {"ada": "2", "ben": "1.75", "cy": "0"}
    assert "&lt;b&gt;Good&lt;/b&gt;\nbut short" in (term.output_directory / "reports/ben.html").read_text()


@pytest.mark.parametrize(
    ("invalid_row", "message"),
    [
        ("zed,1,1", "line 3: Nobody is called 'zed'"),
        ("ben,1,2.5", "line 3: 2.5 is not between 0 and 2"),
        ("ben,1,5,", "line 3 has more cells"),
        ("ben,good,1", "line 3: 'good' is not a number"),
        ("ada,1,0.5", "already has another mark"),
    ],
)
def test_a_sheet_import_is_atomic(term, pop_calls, invalid_row, message):
    expected_snapshot = snapshot_directory(term.output_directory)
    with pytest.raises(GraderError, match=message):
        term.enter_marks(f"student,total,curve\nada,0,0\n{invalid_row}\n")
    with pytest.raises(GraderError, match="the column 'curv' is not understood"):
        term.enter_marks("student,total,curv\nada,0,0\n")
    assert snapshot_directory(term.output_directory) == expected_snapshot


def test_explain_shows_the_code_the_hidden_failure_and_the_late_penalty(term, suites):
    term.write_staff_files(
        {"policy.toml": 'time_zone = "UTC"\nlate.percent = 10\nassignments.basics.due = 2026-03-01'}
    )
    files = {"old/a.py": CORRECT_SOURCE, "basics.py": make_source_with_double("return 2 * abs(x)")}
    term.grade_download({f"1-2 - Ada A - Mar 3, 2026 900 AM/{name}": text for name, text in files.items()})
    term.enter_marks("student,total,curve\n1,1,1\n")
    text = term.run_command("explain", term.output_directory, "Ada A", "double").stdout
    case = load_call(suites.hidden.get_problem("double").targets[0].cases[1])
    for expected_text in (
        "Not graded: old/a.py, line 1",
        "double is the definition at basics.py, line 3",
        "|     return 2 * abs(x)",
        "first fails hidden case 2 (“negative”)",
        "Due Sun 2026-03-01 23:59 UTC. Handed in Tue 2026-03-03 09:00 UTC: 2 days late.",
        "Earned 7, less a late penalty of 1.4: 5.6.",
    ):
        assert expected_text in text
    for label, values in (("x", case.args[0]), ("Returned", -case.expected), ("Expected", case.expected)):
        assert json.loads(re.search(rf"    {label}: (.*)", text)[1]) == pytest.approx(values, abs=1e-5)
    assert "extremes:" not in text
    assert "extremes: 1 of 1, passed" in grader.explain(term.output_directory, "1")
    hidden_value = f"{-case.expected[0]:.5f}"[:-1].encode()
    assert not any(hidden_value in path.read_bytes() for path in term.output_directory.glob("re*/*"))
