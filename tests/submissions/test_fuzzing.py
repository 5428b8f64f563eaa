"""A short run of each fuzzer, and the inputs on which reading was superlinear or lost an answer."""

import subprocess
import sys
from pathlib import Path

import pytest

from grader.submissions.reader import MAX_CODE_CHARACTERS, make_file_tree, parse_submission_files
from grader.submissions.written_answers import MAX_MARKDOWN_BYTES
from grader.submissions.written_work import collect_written_work
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    TOTAL_SOURCE,
    make_cell,
    make_notebook,
)

INPUT_COUNTS = {
    "recovery": 60,
    "fragments": 400,
    "magics": 40,
    "notebook_json": 200,
    "written": 150,
    "repetition": 1,
}
HANG_TIMEOUT_SECONDS = 300


def read_files(files):
    return parse_submission_files(make_file_tree({path: text.encode() for path, text in files.items()}), {})


@pytest.mark.skipif(sys.platform != "linux", reason="the fuzzer sets RLIMIT_AS")
@pytest.mark.parametrize(("name", "count"), INPUT_COUNTS.items())
def test_fuzzer_reports_no_failure(name, count):
    command = [sys.executable, Path(__file__).with_name("fuzzing.py"), name, "1", str(count)]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=HANG_TIMEOUT_SECONDS)
    assert process.stdout == f"{name}: {count} inputs, 0 failures\n", process.stderr


def test_the_last_cell_of_a_long_export_is_graded(grade):
    cells = "get_ipython().run_cell_magic('time', '', 'pass')\npass\n\n\n" * 2000
    script = (
        f"{cells}get_ipython().run_cell_magic('time', '', {DOUBLE_SOURCE!r})\n{TOTAL_SOURCE}{EXTREMES_SOURCE}"
    )
    assert (
        sum(len(block.text) for block in read_files({"hw.py": script}).code["hw.py"]) <= MAX_CODE_CHARACTERS
    )
    assert grade({"hw.py": script}).result.score == MAX_SCORE


@pytest.mark.parametrize(
    "script",
    [
        f"{CORRECT_SOURCE}'''\n"
        'get_ipython().run_cell_magic("time", "", "def double(x): return x")\n\'\'\'\n',
        f"{CORRECT_SOURCE}'''\n# Commented out IPython magic\n# %%time\n# def double(x): return x\n'''\n",
        f"get_ipython().run_cell_magic(\n    'time',\n    '',\n    {CORRECT_SOURCE!r},\n)\n",
    ],
    ids=["Jupyter cell in a string", "Colab cell in a string", "reformatted call"],
)
def test_exported_cells_are_found_only_in_code(grade, script):
    assert grade({"hw.py": script}).result.score == MAX_SCORE


@pytest.mark.parametrize(
    "link",
    [
        "![](attachment:{})",
        '![](attachment:{} "title")',
        "![](<attachment:{}>)",
        "<img src='attachment:{}' width=9>",
    ],
)
@pytest.mark.parametrize("name", ["a.png", "Screen shot (2).png"])
def test_an_attachment_is_linked_although_another_name_is_its_prefix(link, name):
    attachments = {name[:-1]: {"image/png": "AAAA"}, name: {"image/png": "cG5n"}}
    text_cell = make_cell(f"### A [q1]\n{link.format(name)}", "markdown", attachments=attachments)
    written_work, _ = collect_written_work(read_files({"hw.ipynb": make_notebook(text_cell)}), ["q1"])
    expected_link = link.replace("attachment:", "").format("hw.ipynb/cell%201%2C%20attachment%202.png")
    assert written_work.answers["q1"].text == expected_link


def test_markdown_over_the_size_limit_is_collected_as_a_document():
    written_work, _ = collect_written_work(
        read_files({"answers.md": "### A [q1]\n" + "a" * MAX_MARKDOWN_BYTES}), ["q1"]
    )
    assert len(written_work.documents) == 1
