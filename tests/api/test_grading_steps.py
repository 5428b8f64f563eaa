"""The steps of `grade` share one connection and one parse, and store nothing before every check passes."""

import cProfile
import pstats
import re
from collections import Counter
from typing import get_args

import pytest

import grader
from grader import GraderError
from grader.gradebook.database.connection import _connect
from grader.gradebook.policy.settings import read_policy
from grader.gradebook.policy.staff_tables import parse_staff_tables
from grader.gradebook.roster.rosters import read_roster
from grader.lms.export.diagnostics import ExportError
from grader.models.diagnostic_codes import GradeCode
from grader.models.diagnostics import SourceLocation
from tests.support.common import CORRECT_SOURCE, ROOT, snapshot_directory
from tests.support.gradebook_fixtures import list_codes
from tests.support.platforms import DOWNLOADS, POLICY, ROSTERS

COUNTED_FUNCTIONS = (_connect, read_policy, read_roster, parse_staff_tables)


def count_calls(run_command):
    """Return how often `run_command` calls each counted function, under whichever name it was imported."""
    with cProfile.Profile() as profile:
        run_command()
    counts = Counter()
    for (file, _, name), (_, call_count, *_) in pstats.Stats(profile).stats.items():
        counts[file, name] += call_count
    return {
        function.__name__: counts[function.__code__.co_filename, function.__name__]
        for function in COUNTED_FUNCTIONS
    }


@pytest.mark.parametrize("platform", ["canvas", "moodle"])
@pytest.mark.parametrize("is_roster_given", [True, False])
def test_a_repeat_run_opens_the_gradebook_and_parses_each_staff_file_once(term, platform, is_roster_given):
    term.write_staff_files({"policy.toml": POLICY, "excused.csv": "student\nnobody at all\n"})
    term.grade_download(DOWNLOADS[platform], ROSTERS[platform])
    expected = {"_connect": 1, "read_policy": 1, "read_roster": 1, "parse_staff_tables": 1}
    assert (
        count_calls(lambda: term.grade_download(roster=ROSTERS[platform] if is_roster_given else None))
        == expected
    )
    assert count_calls(term.write_reports) == expected


@pytest.mark.parametrize(
    ("files", "roster"), [({"ada.py": CORRECT_SOURCE}, "no header"), ({".DS_Store": ""}, None)]
)
def test_a_refused_first_run_leaves_no_output_directory(term, files, roster):
    term.output_directory.rmdir()
    with pytest.raises(GraderError):
        term.grade_download(files, roster)
    assert not term.output_directory.exists()


def test_an_unreadable_worksheet_is_refused_before_the_download_is_stored(term):
    term.write_staff_files({"policy.toml": POLICY})
    term.grade_download(DOWNLOADS["moodle"], ROSTERS["moodle"])
    expected_snapshot = snapshot_directory(term.output_directory)
    files = dict.fromkeys(DOWNLOADS["moodle"], CORRECT_SOURCE + "# new\n")
    with pytest.raises(GraderError, match="Qxzvb"):
        term.grade_download(files, ROSTERS["moodle"].replace("March", "Qxzvb"), trust_download=True)
    assert snapshot_directory(term.output_directory) == expected_snapshot


def test_the_demo_refuses_another_assignments_output_directory(term):
    term.grade_download({"ada.py": CORRECT_SOURCE})
    expected_snapshot = snapshot_directory(term.output_directory)
    with pytest.raises(GraderError, match="holds the results of 'basics'"):
        grader.demo(term.course, term.output_directory, jobs=1)
    assert snapshot_directory(term.output_directory) == expected_snapshot


def test_a_refused_export_lists_the_errors_that_cause_it(term):
    term.write_staff_files({"excused.csv": "student\nzed\n"})
    term.grade_download(DOWNLOADS["canvas"], ROSTERS["canvas"], only=["total"])
    with pytest.raises(ExportError) as error:
        grader.export(term.output_directory, "canvas")
    diagnostics = error.value.diagnostics
    assert list_codes(diagnostics) == ["grades_not_final", "unknown_student", "not_graded", "not_graded"]
    assert diagnostics[1].location == SourceLocation("excused.csv", 2)


def test_an_excuse_replaces_a_grades_errors_with_an_explanation(term):
    (grade,) = term.grade_download({"ada.py": CORRECT_SOURCE}, only=["total"]).overview.grades.student_grades
    assert list_codes(grade.errors) == ["not_graded"]
    (grade,) = term.write_reports({"excused.csv": "student\nada\n"}).overview.grades.student_grades
    (diagnostic,) = grade.diagnostics
    assert diagnostic.code == "excused"
    assert diagnostic.severity == "info"
    assert diagnostic.location == SourceLocation("excused.csv", 2)


def test_every_grade_code_is_reported_somewhere():
    paths = (path for path in ROOT.glob("grader/**/*.py") if path.name != "diagnostic_codes.py")
    literals = {literal for path in paths for literal in re.findall(r'"(\w+)"', path.read_text("utf-8"))}
    assert set(get_args(GradeCode)) <= literals
