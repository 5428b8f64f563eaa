"""Corruption outside a notebook's sources is recovered from, and a source that may be lost is reported."""

import json

import pytest

from grader.models.diagnostics import SourceLocation
from grader.submissions.reader import make_file_tree, parse_submission_files
from tests.support.common import (
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    TOTAL_SOURCE,
    list_codes,
    list_locations,
    make_cell,
    make_notebook,
    to_bytes,
)

SOURCES = ["def double(Δx):\n    return 2 * len('😀') * Δx\n", TOTAL_SOURCE + EXTREMES_SOURCE]
OUTPUTS = [{"text": ["printed"], "data": {"application/json": {"source": ["def total(x): return 0"]}}}]
METADATA = {"nbgrader": {"cell_type": "markdown"}}
DOCUMENT = {
    "cells": [
        {"cell_type": "code", "metadata": METADATA, "outputs": OUTPUTS, "source": source.splitlines(True)}
        for source in SOURCES
    ],
    "metadata": {"kernelspec": {"name": "pythön", "source": "def total(x): return 0"}},
    "nbformat": 4,
}
LAYOUTS = {
    "indented": json.dumps(DOCUMENT, indent=1, ensure_ascii=False).encode(),
    "escaped": json.dumps(DOCUMENT, indent=2).encode(),
    "one line": json.dumps(DOCUMENT, ensure_ascii=False).encode(),
}
RECOVERABLE_CORRUPTIONS = {
    "truncated metadata": lambda content: content[: content.index(b"pyth") + 5],
    "trailing comma": lambda content: content.replace(b'"printed"', b'"printed",'),
    "missing comma": lambda content: content.replace(b'"code",', b'"code"').replace(b'\\n",', b'\\n"'),
    "raw newline": lambda content: content.replace(b"printed", b"prin\nted"),
    "control characters": lambda content: content.replace(b"printed", b"\x1b[0m\t\0"),
    "invalid byte": lambda content: content.replace(b"printed", b"\xff") + b",",
    "invalid escape": lambda content: content.replace(b"printed", b"C:\\dir"),
    "unescaped quotes": lambda content: content.replace(b"printed", b'a "b" c'),
    "half a surrogate pair": lambda content: content.replace(b"printed", b"\\ud83d"),
    "NaN": lambda content: content.replace(b'"printed"', b"NaN"),
    "garbage before": lambda content: b"Content-Type: text/plain\r\n\r\n" + content,
    "garbage after": lambda content: content + b"\n\xff\xfe end",
    "tail of an older version": lambda content: content + content[30:].replace(b"sum", b"max"),
    "NUL padding": lambda content: content + bytes(4096),
    "wrongly typed field": lambda content: content.replace(b'"nbformat": 4', b'"worksheets": 4'),
    "UTF-16": lambda content: (content.decode() + ",").encode("utf-16"),
}


def read_notebook(content):
    return parse_submission_files(make_file_tree({"hw.ipynb": to_bytes(content)}), {})


def list_error_codes(submission):
    return [error.code for error in submission.files.errors_by_path.values()]


def list_sources(submission):
    return [block.text for block in submission.code.get("hw.ipynb", [])]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("corruption", RECOVERABLE_CORRUPTIONS)
def test_corruption_outside_the_sources_preserves_them(corruption, layout):
    submission = read_notebook(RECOVERABLE_CORRUPTIONS[corruption](LAYOUTS[layout]))
    assert list_sources(submission) == SOURCES
    assert list_codes(submission.files) == []


@pytest.mark.parametrize("corruption", ["truncated metadata", "garbage before", "half a surrogate pair"])
@pytest.mark.parametrize("path", ["hw.ipynb", "hw.json"])
def test_a_recovered_notebook_gets_the_maximum_score(grade, corruption, path):
    assert grade({path: RECOVERABLE_CORRUPTIONS[corruption](LAYOUTS["escaped"])}).result.score == MAX_SCORE


@pytest.mark.parametrize("bracket", [b"[", b"]", b"{", b"}}]}]", b'"'])
def test_indentation_corrects_an_unmatched_bracket_or_quote(bracket):
    submission = read_notebook(LAYOUTS["indented"].replace(b'"printed"', b'"printed"' + bracket))
    assert list_sources(submission) == SOURCES
    assert list_error_codes(submission) == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_truncation_among_the_cells_is_reported(layout):
    content = LAYOUTS[layout]
    array_end = content.rindex(b"]") + 1
    for length in range(1, len(content)):
        submission = read_notebook(content[:length])
        assert bool(list_error_codes(submission)) == (length < array_end), length
        assert list_error_codes(submission) == list_codes(submission.files)
        assert "return 0" not in "".join(list_sources(submission))


@pytest.mark.parametrize(
    "replacement",
    [b'print("a")', b'x = ""', b"\\d", bytes(512)],
    ids=["quotes", "empty string", "escape", "NUL"],
)
def test_a_corrupt_source_is_reported_and_the_other_cells_are_read(replacement):
    submission = read_notebook(
        make_notebook(DOUBLE_SOURCE, TOTAL_SOURCE).encode().replace(b"return sum(x)", replacement)
    )
    assert list_sources(submission)[0] == DOUBLE_SOURCE
    assert list_error_codes(submission) == ["notebook_partly_read"]
    assert list_locations(submission.files, "notebook_partly_read") == [SourceLocation("hw.ipynb")]


@pytest.mark.parametrize("indent", [None, 1])
def test_each_worksheet_of_format_3_is_recovered(indent):
    worksheets = [{"cells": [{"cell_type": "code", "input": [source]}]} for source in SOURCES]
    submission = read_notebook(json.dumps({"nbformat": 3, "worksheets": worksheets}, indent=indent) + ",")
    assert list_sources(submission) == SOURCES
    assert list_error_codes(submission) == []


def test_an_appended_notebook_is_reported():
    submission = read_notebook(make_notebook(DOUBLE_SOURCE) + make_notebook(TOTAL_SOURCE))
    assert list_sources(submission) == [DOUBLE_SOURCE]
    assert list_error_codes(submission) == ["notebook_partly_read"]


@pytest.mark.parametrize("source", [5, [["x = 1"]], {"text": "x = 1"}])
def test_a_wrongly_typed_source_is_reported(source):
    submission = read_notebook(make_notebook(make_cell("") | {"source": source}, DOUBLE_SOURCE))
    assert list_sources(submission) == [DOUBLE_SOURCE]
    assert list_error_codes(submission) == ["notebook_partly_read"]


@pytest.mark.parametrize(
    "content",
    ["<!DOCTYPE html><p>", '{"metadata": [[', make_notebook("x = 1\n" * 200_000)],
    ids=["HTML", "no cells", "too long"],
)
def test_a_skipped_notebook_is_reported(content):
    submission = read_notebook(content)
    assert list_error_codes(submission) == list_codes(submission.files)
    assert list_locations(submission.files, "file_skipped") == [SourceLocation("hw.ipynb")]
