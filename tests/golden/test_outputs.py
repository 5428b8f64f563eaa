"""The files that commands write for people and platforms, and the settings that they read."""

import json
import shutil

import openpyxl
import pytest

import grader

from . import downloads
from .harness import (
    collect_key_paths,
    list_archive,
    list_files,
    load_expected,
    read_csv,
    read_lines,
    run_grader,
    write_files,
)

EXPECTED = load_expected("outputs")


@pytest.fixture
def term(new_term, tmp_path):
    return shutil.copytree(new_term, tmp_path / "term")


def test_the_files_that_grade_writes(new_term):
    names = [name for name in list_files(new_term / "canvas") if not name.startswith((".", "backups/"))]
    assert names == EXPECTED["files of grade"]
    assert list_files(new_term / "canvas/backups")


def test_grades_csv(new_term):
    assert read_lines(new_term / "directory/grades.csv") == EXPECTED["grades.csv"]


def test_grades_xlsx_has_the_header_of_grades_csv(new_term):
    sheet = openpyxl.load_workbook(new_term / "directory/grades.xlsx").active
    assert [cell.value for cell in sheet[1]] == EXPECTED["grades.csv"][0].split(",")


def test_the_keys_of_the_json_result(new_term):
    results = [json.loads(path.read_bytes()) for path in new_term.glob("directory/results/*.json")]
    key_paths = {path for result in results for path in collect_key_paths(result)}
    assert sorted(key_paths - {"problems[].unconfirmed: number"}) == EXPECTED["keys of results"]


def test_the_json_of_list(workspace):
    assert json.loads(run_grader("list", "--json", cwd=workspace / "course")) == EXPECTED["list --json"]


def test_the_mark_sheet(term):
    grader.write_mark_sheet(term / "directory", term / "marks.csv")
    assert read_lines(term / "marks.csv") == EXPECTED["mark sheet"]


def test_the_names_of_split_packets(term):
    grader.write_packets(term / "directory", term / "part.packet", split=2)
    assert sorted(path.name for path in term.glob("*.packet")) == ["part-1.packet", "part-2.packet"]


def test_similar_writes_its_page(term):
    grader.similar(term / "directory")
    assert (term / "directory/similar.html").is_file()


@pytest.mark.parametrize("platform", ["canvas", "moodle", "blackboard", "brightspace"])
def test_the_import_file_and_the_feedback_archive(term, platform):
    policy_path = term / platform / "policy.toml"
    policy_path.write_text(policy_path.read_text().replace("[late]", '[late]\napplied_by = "grader"'))
    grader.export(term / platform, platform, automatic_only=True, missing_as_zero=True)
    export_directory, expected = term / platform / "export", EXPECTED["export"][platform]
    rows = read_csv(export_directory / f"{platform}-grades.csv")
    # Blackboard's feedback is a cell of sentences.
    rows = [["<feedback>" if cell.startswith("<p>") else cell for cell in row] for row in rows]
    assert [" | ".join(row) for row in rows] == expected["rows"]
    assert sorted(path.name for path in export_directory.iterdir()) == expected["files"]
    assert [name for path in export_directory.glob("*.zip") for name in list_archive(path)] == expected[
        "feedback"
    ]


@pytest.mark.parametrize(
    ("files", "expected_penalty"),
    [
        ({}, "0.55"),
        ({"extensions.csv": "student,due,reason\nbo,2026-03-05 12:00,Travel\n"}, "0"),
        ({"times.csv": "student,submitted,attempt\nbo,2026-03-11 09:00,2\neveryone else,on time,\n"}, "1.1"),
        ({"policy.toml": downloads.POLICY.replace("free_periods = 0", "free_periods = 1")}, "0"),
        (
            {
                "policy.toml": 'time_zone = "America/New_York"\ndates = "month first"\nattempts = "best"\n'
                '[late]\npercent = 10\nperiod_hours = 4\napplied_by = "lms"\n'
                '[assignments]\nbasics.due = "3/3/2026 23:59"\n'
            },
            "1.65",
        ),
    ],
)
def test_the_settings_and_columns_that_the_scenario_lacks(term, files, expected_penalty):
    write_files(term / "directory", files)
    grader.report(term / "directory")
    header, *rows = read_csv(term / "directory/grades.csv")
    penalties = {row[0]: row[header.index("late_penalty")] for row in rows}
    assert penalties["bo"] == expected_penalty


def test_the_audit_reads_equivalent_toml(workspace):
    """A surviving mutant that `equivalent.toml` does not list gives the exit status 1."""
    arguments = ["--only", "secret", "--seeds", 0, "--mutant-seeds", 0, "--jobs", 1]
    run_grader("audit", "basics", *arguments, cwd=workspace / "course", exit_status=0)
