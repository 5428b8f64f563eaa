"""`grades.xlsx` holds the rows of `grades.csv` with their types."""

import csv
import io
import os
from unittest.mock import Mock

import openpyxl
import pytest

from grader import GraderError
from grader.api import workbook
from grader.reports.tables import render_workbook
from tests.support.common import CORRECT_SOURCE, DOUBLE_SOURCE
from tests.support.gradebook_fixtures import list_codes

OVERRIDE = {"overrides.csv": "student,problem,points,reason\n007,double,1.25,regrade\n"}


@pytest.fixture
def workbook_path(term):
    term.grade_download({"007.py": CORRECT_SOURCE}, "id,name\n007,Łukasz\n1e3,Bo\n")
    return term.output_directory / "grades.xlsx"


def read_rows(file):
    return list(openpyxl.load_workbook(file).active.values)


def test_the_workbook_has_the_csv_columns_with_typed_and_empty_cells(term, workbook_path):
    term.write_reports(OVERRIDE)
    header, *rows = read_rows(workbook_path)
    assert list(header) == next(
        csv.reader((term.output_directory / "grades.csv").read_text("utf-8-sig").splitlines())
    )
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert columns["student"] == ("007", "1e3")
    assert columns["double"] == (1.25, None)
    assert columns["max_final_score"] == (9.5, 9.5)
    assert columns["name"] == ("Łukasz", "Bo")
    assert openpyxl.load_workbook(workbook_path).active.freeze_panes == "B2"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, text) for text in ("=1+1", "{=A1}", "@A1", "-1", "http://a.example", "<r>&</r>", "#N/A")),
        ("a\0\x1b\ud800", "a\\x00\\x1b\\ud800"),
        pytest.param("a" * 40_000, "a" * 32_767, id="longer than a cell"),
    ],
)
def test_text_is_written_as_a_string_cell(text, expected):
    cell = openpyxl.load_workbook(io.BytesIO(render_workbook([["name"], [text]]))).active["A2"]
    assert cell.value == expected
    assert cell.data_type == "s"


def test_equal_grades_give_equal_bytes_and_are_not_rendered_again(term, workbook_path, monkeypatch):
    content = workbook_path.read_bytes()
    workbook_path.unlink()
    render = Mock(wraps=render_workbook)
    monkeypatch.setattr(workbook, "render_workbook", render)
    term.write_reports()
    term.write_reports()
    assert workbook_path.read_bytes() == content
    assert render.call_count == 1


def test_an_edited_workbook_is_restored(term, workbook_path):
    content, edited_workbook = workbook_path.read_bytes(), openpyxl.load_workbook(workbook_path)
    edited_workbook.active["B2"] = 99
    edited_workbook.save(workbook_path)
    term.write_reports()
    assert workbook_path.read_bytes() == content


def test_a_locked_workbook_gives_a_warning_and_is_updated_later(term, workbook_path, monkeypatch):
    def replace_unless_locked(source, destination, replace=os.replace):
        if destination == workbook_path:
            raise PermissionError(13, "Access is denied")
        replace(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_unless_locked)
        assert "workbook_not_writable" in list_codes(term.write_reports(OVERRIDE).overview.list_diagnostics())
    assert term.read_column("double")["007"] == "1.25"
    assert term.write_reports().overview.output_diagnostics == []
    assert read_rows(workbook_path)[1][3] == 1.25


def test_a_workbook_of_the_staff_is_not_overwritten(term, workbook_path):
    openpyxl.Workbook().save(workbook_path)
    content = workbook_path.read_bytes()
    assert "foreign_workbook" in list_codes(term.write_reports().overview.list_diagnostics())
    assert workbook_path.read_bytes() == content


def test_a_directory_with_a_workbook_and_no_gradebook_is_refused(term):
    term.write_staff_files({"grades.xlsx": "my own"})
    with pytest.raises(GraderError, match=r"grades\.xlsx would be overwritten"):
        term.grade_download({"ann.py": DOUBLE_SOURCE})
