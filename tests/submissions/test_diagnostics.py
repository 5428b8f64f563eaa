"""The codes and locations of a submission's diagnostics, and the messages that are derived from them."""

import pytest

from grader.models.diagnostics import SourceLocation, list_flags
from grader.submissions import files as files_module
from grader.submissions.ambiguous_targets import find_uncertain_functions
from grader.submissions.files import SubmissionRefusedError, collect_files
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files
from grader.submissions.written_work import collect_written_work
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    TOTAL_SOURCE,
    list_codes,
    list_locations,
    list_warning_and_error_codes,
    make_cell,
    make_notebook,
    write_files,
)


def parse_files(files):
    return parse_submission_files(make_file_tree({path: text.encode() for path, text in files.items()}), {})


@pytest.mark.parametrize(
    ("code", "source"),
    [
        ("syntax_error", "x = = 1"),
        ("import_skipped", "import no_such_package"),
        ("statement_failed", "def unused(x=1 / 0): return x"),
        ("statements_not_run", "print(1)"),
    ],
)
def test_a_statement_is_reported_at_its_cell_and_line(grade, code, source):
    record = grade({"hw.ipynb": make_notebook(CORRECT_SOURCE, f"# Comment\n{source}")})
    assert list_codes(record) == [code]
    assert list_locations(record, code) == [SourceLocation("hw.ipynb", line=2, cell=2)]
    assert list_warning_and_error_codes(record) == []


def test_warnings_come_first_among_the_notes(grade):
    record = grade({"basics.py": f"{CORRECT_SOURCE}x = = 1", "tools.py": "x = 1", "z.py": ""})
    assert list_codes(record) == ["file_empty", "provided_file_edited", "syntax_error"]
    assert record.result.notes == [diagnostic.message for diagnostic in record.diagnostics]


def test_omitted_notes_and_flags_are_counted_separately(grade):
    record = grade(
        {"basics.py": f"{CORRECT_SOURCE}x = = 1"} | {f"empty{index}.py": "" for index in range(32)}
    )
    assert record.result.notes[30:] == ["… and 3 more."]
    assert list_flags(record.diagnostics)[30:] == ["… and 2 more."]


def test_each_uncertain_function_has_an_error(suites):
    conflict = f"<<<<<<< HEAD\n{DOUBLE_SOURCE}=======\n>>>>>>> theirs\n"
    submission = parse_files(
        {"a.py": conflict + TOTAL_SOURCE, "b.ipynb": make_notebook(EXTREMES_SOURCE)[:60]}
    )
    diagnostics = find_uncertain_functions(plan_submission(submission, suites.hidden))
    assert {name: (error.code, error.location.file) for name, error in diagnostics.items()} == {
        "double": ("answer_in_conflict", "a.py"),
        "extremes": ("answer_possibly_unread", "b.ipynb"),
    }


def test_unreadable_images_are_reported_to_the_marker():
    answer_cell = make_cell("### A [q1]\nText", "markdown", attachments={"a.png": ["image/png"]})
    submission = parse_files({"hw.ipynb": make_notebook(answer_cell)})
    written_work, _ = collect_written_work(submission, ["q1"])
    assert list_locations(submission.files, "images_unreadable") == [SourceLocation("hw.ipynb")]
    assert written_work.read_errors == list_flags(submission.files.diagnostics)


def test_parsing_does_not_change_the_file_tree():
    files = make_file_tree({"empty.py": b""})
    submission = parse_submission_files(files, {"tools.py": b"x = 1"})
    assert list_codes(submission.files) == ["file_empty"]
    assert list_codes(files) == []
    assert list(files.by_path) == ["empty.py"]


def test_a_refusal_is_raised_when_the_files_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(files_module, "MAX_BYTES", 1)
    files = collect_files([write_files(tmp_path, {"basics.py": CORRECT_SOURCE})])
    assert files.by_path == {}
    with pytest.raises(SubmissionRefusedError):
        parse_submission_files(files, {})
