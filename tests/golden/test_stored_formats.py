"""Gradebooks and packets: stored data is read whole, and new data has the same keys."""

import json
import shutil
import time

import pytest
from playwright.sync_api import sync_playwright

import grader

from . import downloads
from .harness import (
    STORED_GRADEBOOKS,
    collect_key_paths,
    collect_stored_keys,
    extract_numbers,
    list_files,
    load_expected,
    read_history,
    read_lines,
    read_result,
    read_schema,
    restore_term,
    run_query,
    serve_marking_page,
    write_files,
)

FORMATS = ["format_2", "format_3"]
EXPECTED_KEYS = load_expected("stored_keys")
HISTORY_QUERY = "SELECT * FROM history ORDER BY rowid"
MARKS_QUERY = "SELECT submission_id, question_id, points, comment, rubric_item_ids FROM marks ORDER BY 1, 2"


@pytest.fixture(params=FORMATS)
def stored_format(request):
    return request.param


@pytest.fixture
def stored_term(stored_format, tmp_path):
    return restore_term(stored_format, tmp_path / "term")


@pytest.fixture
def format_3_term(tmp_path):
    return restore_term("format_3", tmp_path / "term")


@pytest.fixture
def expected(stored_format):
    return load_expected(f"stored_by_{stored_format}")


def test_a_new_gradebook_has_the_schema(new_term):
    assert read_schema(new_term / "directory/gradebook.sqlite") == load_expected("schema")


def test_new_gradebooks_have_the_stored_keys(new_term):
    assert collect_stored_keys(new_term.glob("*/gradebook.sqlite")) == EXPECTED_KEYS["grade"]


@pytest.mark.parametrize(("query", "expected_rows"), load_expected("stored_values").items())
def test_new_gradebooks_have_the_stored_identifiers_and_digests(new_term, query, expected_rows):
    paths = sorted(new_term.glob("*/gradebook.sqlite"))
    actual_rows = {" | ".join(map(str, row)) for path in paths for row in run_query(path, query)}
    assert sorted(actual_rows) == expected_rows


def test_a_new_packet_has_the_schema_and_the_stored_keys(format_3_term):
    packet = format_3_term / "new.packet"
    grader.write_packets(format_3_term / "directory", packet)
    assert read_schema(packet) == load_expected("schema")
    assert collect_stored_keys([packet]) == EXPECTED_KEYS["write_packets"]


@pytest.mark.parametrize("name", STORED_GRADEBOOKS)
def test_a_stored_gradebook_gives_the_same_grades_and_no_history_row(stored_term, expected, name):
    database = stored_term / name / "gradebook.sqlite"
    expected_history = run_query(database, HISTORY_QUERY)
    grader.report(stored_term / name)
    assert read_lines(stored_term / name / "grades.csv") == expected["grades"][name]
    assert run_query(database, HISTORY_QUERY) == expected_history


def test_a_stored_gradebook_gives_the_same_results(stored_term, expected):
    grader.report(stored_term / "directory")
    actual = {student: read_result(stored_term / "directory", student) for student in expected["results"]}
    assert actual == expected["results"]


def test_explain_shows_the_stored_figures(stored_term, expected):
    for student, numbers in expected["explain"].items():
        assert extract_numbers(grader.explain(stored_term / "directory", student)) >= set(numbers.split())


def test_explain_shows_the_stored_definition_and_traceback(stored_term):
    explanation = grader.explain(stored_term / "directory", "di", "total")
    assert "return add(x)" in explanation
    assert "basics.py, line 9" in explanation
    assert "IndexError" in explanation


def test_the_overview_shows_the_stored_known_mistake(stored_term):
    grader.report(stored_term / "directory")
    assert "You drop the signs." in (stored_term / "directory/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("attempt_id", "expected_files"),
    [(1, ["answers.md", "basics.py", "plot.png"]), (4, ["basics.py", "rest.rar"]), (5, ["flo.zip"])],
)
def test_the_stored_files_can_be_extracted(format_3_term, tmp_path, attempt_id, expected_files):
    grader.extract_attempt(format_3_term / "directory", attempt_id, tmp_path / "files")
    assert list_files(tmp_path / "files") == expected_files


def test_a_stored_packet_merges_once(stored_term, expected):
    output_directory = stored_term / "directory"
    row_count = len(read_history(output_directory))
    for _ in range(2):
        grader.merge_packets(output_directory, [stored_term / "uma.packet"])
        assert read_lines(output_directory / "grades.csv") == expected["grades_after_merge"]
        assert read_history(output_directory)[row_count:] == expected["history_of_merge"]
    assert (
        collect_stored_keys([output_directory / "gradebook.sqlite"])["merge_conflicts.content"]
        == (EXPECTED_KEYS["mark"])
    )


def test_a_merge_stores_the_rubric_items_and_page_assignments(stored_term):
    grader.merge_packets(stored_term / "directory", [stored_term / "uma.packet"])
    query = "SELECT content FROM marking_values WHERE question_id = 'curve' ORDER BY content"
    rows = run_query(stored_term / "directory/gradebook.sqlite", query)
    assert [json.loads(content) for (content,) in rows] == load_expected("merged_marking_values")


def test_grading_the_stored_attempts_again_moves_no_score(format_3_term, workspace):
    course = grader.open_course(workspace / "course")
    for name in ["directory", "moodle"]:
        database = format_3_term / name / "gradebook.sqlite"
        expected_history = run_query(database, HISTORY_QUERY)
        grader.grade(course, "basics", None, format_3_term / name, force=True, jobs=1)
        assert run_query(database, HISTORY_QUERY) == expected_history
        assert (
            read_lines(database.with_name("grades.csv"))
            == load_expected("stored_by_format_3")["grades"][name]
        )


def test_the_same_download_is_no_new_attempt(stored_term, expected, workspace):
    download = stored_term.parent / "canvas.zip"
    write_files(download.parent, {download.name: downloads.make_zip(downloads.PLATFORM_DOWNLOADS["canvas"])})
    database = stored_term / "canvas/gradebook.sqlite"
    expected_history = run_query(database, HISTORY_QUERY)
    grader.grade(grader.open_course(workspace / "course"), "basics", download, database.parent, jobs=1)
    assert run_query(database, "SELECT count(*) FROM attempts") == [[2]]
    assert run_query(database, HISTORY_QUERY) == expected_history
    assert read_lines(database.with_name("grades.csv")) == expected["grades"]["canvas"]


@pytest.fixture(scope="module")
def browser():
    arguments = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


def open_marking_page(browser, address):
    page = browser.new_page()
    page.goto(address)
    page.get_by_text("Model answer").first.wait_for()
    return page


def count_undo_rows(database):
    return run_query(database, "SELECT count(*) FROM undo_stack")[0][0]


def press_key(page, key, database, timeout_seconds=60):
    """Press `key`, and wait until the undo stack of `database` has changed."""
    row_count, deadline = count_undo_rows(database), time.monotonic() + timeout_seconds
    page.keyboard.press(key)
    while count_undo_rows(database) == row_count:
        assert time.monotonic() < deadline
        page.wait_for_timeout(20)


def test_a_marker_undoes_the_stored_actions_of_a_packet(format_3_term, browser):
    packet = format_3_term / "uma.packet"
    last_position = run_query(packet, "SELECT max(position) FROM packet_edits")[0][0]
    with serve_marking_page(packet, "uma") as address, open_marking_page(browser, address) as page:
        while count_undo_rows(packet):
            press_key(page, "u", packet)
    rows = run_query(
        packet, f"SELECT old_value, new_value FROM packet_edits WHERE position > {last_position}"
    )
    actual_keys = {path for row in rows for text in row for path in collect_key_paths(json.loads(text))}
    assert sorted(actual_keys) == EXPECTED_KEYS["packet_edits"]
    assert run_query(packet, "SELECT count(*) FROM marks WHERE marker = 'uma'") == [[0]]
    assert run_query(packet, "SELECT count(*) FROM marking_values WHERE kind = 'pages'") == [[0]]


def test_a_marker_undoes_and_repeats_the_resolution_of_a_stored_conflict(stored_term, browser):
    database = stored_term / "directory/gradebook.sqlite"
    with serve_marking_page(database.parent, "tam") as address, open_marking_page(browser, address) as page:
        expected_marks = run_query(database, MARKS_QUERY)
        press_key(page, "u", database)
        assert run_query(database, "SELECT count(*) FROM merge_conflicts") == [[2]]
        press_key(page, "t", database)
    ((content,),) = run_query(database, "SELECT content FROM undo_stack ORDER BY id DESC LIMIT 1")
    assert sorted(collect_key_paths(json.loads(content))) == EXPECTED_KEYS["undo_stack"]
    assert run_query(database, MARKS_QUERY) == expected_marks
