"""Both sides of a Git conflict are read."""

import base64
from difflib import SequenceMatcher

import pytest

from grader.models.diagnostics import SourceLocation
from grader.submissions.reader import make_file_tree, parse_submission_files
from grader.submissions.source.parser import parse_statements
from grader.submissions.written_work import collect_written_work
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    TOTAL_SOURCE,
    list_codes,
    list_locations,
    list_warning_and_error_codes,
    make_cell,
    make_notebook,
)

INCORRECT_DOUBLE = "def double(x):\n    return x\n"
CONFLICT_STYLES = {
    "merge": "<<<<<<< HEAD\n{0}=======\n{1}>>>>>>> origin/main\n",
    "diff3": "<<<<<<< HEAD\n{0}||||||| 1a2b3c4\nbase = (\n=======\n{1}>>>>>>> origin/main\n",
    "stash": "<<<<<<< Updated upstream\n{0}=======\n{1}>>>>>>> Stashed changes\n",
    "nested": "<<<<<<< a\n<<<<<<< b\n{0}=======\n>>>>>>> c\n=======\n{1}>>>>>>> d\n",
}


def read_file(path, text):
    return parse_submission_files(make_file_tree({path: text.encode()}), {})


def list_texts(blocks):
    return [block.text for block in blocks]


def merge_texts(first, second, style="merge"):
    """Mark each run of lines that differs between `first` and `second` as a Git conflict in `style`."""
    first_lines, second_lines = (f"{text}\n".splitlines(keepends=True) for text in (first, second))
    parts = []
    for tag, start, end, second_start, second_end in SequenceMatcher(
        None, first_lines, second_lines
    ).get_opcodes():
        sides = "".join(first_lines[start:end]), "".join(second_lines[second_start:second_end])
        parts.append(sides[0] if tag == "equal" else CONFLICT_STYLES[style].format(*sides))
    return "".join(parts)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("style", CONFLICT_STYLES)
def test_conflicting_execution_counts_do_not_affect_the_score(grade, style, newline):
    sides = (
        make_notebook(
            make_cell(DOUBLE_SOURCE, execution_count=n),
            make_cell(TOTAL_SOURCE + EXTREMES_SOURCE, execution_count=n),
        )
        for n in (1, 2)
    )
    text = merge_texts(*sides, style).replace("\n", newline)
    submission = read_file("hw.ipynb", text)
    line_number = text[: text.index("<<<<<<<")].count("\n") + 1
    assert submission.conflicts == {}
    assert submission.files.errors_by_path == {}
    assert list_locations(submission.files, "merge_conflict") == [SourceLocation("hw.ipynb", line_number)]
    record = grade({"hw.ipynb": text})
    assert record.result.score == MAX_SCORE
    assert list_warning_and_error_codes(record) == []


@pytest.mark.parametrize("style", CONFLICT_STYLES)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([DOUBLE_SOURCE, TOTAL_SOURCE], [INCORRECT_DOUBLE, TOTAL_SOURCE]),
        ([DOUBLE_SOURCE], [DOUBLE_SOURCE, TOTAL_SOURCE]),
        ([EXTREMES_SOURCE, TOTAL_SOURCE, DOUBLE_SOURCE], [INCORRECT_DOUBLE]),
    ],
)
def test_both_sides_of_a_notebook_are_read(style, first, second):
    submission = read_file("hw.ipynb", merge_texts(make_notebook(*first), make_notebook(*second), style))
    assert list_texts(submission.code["hw.ipynb"]) == first
    assert list_texts(submission.conflicts["hw.ipynb"]) == second
    assert submission.files.errors_by_path == {}


@pytest.mark.parametrize("style", CONFLICT_STYLES)
@pytest.mark.parametrize("path", ["hw.py", "hw.ipynb"])
def test_conflict_markers_preserve_line_numbers(style, path):
    code = TOTAL_SOURCE + CONFLICT_STYLES[style].format(DOUBLE_SOURCE, INCORRECT_DOUBLE) + EXTREMES_SOURCE
    submission = read_file(path, code if path == "hw.py" else make_notebook(code))
    for blocks, expected in (
        (submission.code[path], DOUBLE_SOURCE),
        (submission.conflicts[path], INCORRECT_DOUBLE),
    ):
        nodes = parse_statements(blocks[0].text)
        assert [node.name for node in nodes] == ["total", "double", "extremes"]
        assert "".join(code.splitlines(keepends=True)[nodes[1].lineno - 1 : nodes[1].end_lineno]) == expected
    location = SourceLocation(path, line=3, cell=None if path == "hw.py" else 1)
    assert list_locations(submission.files, "merge_conflict") == [location]


def test_a_conflict_may_interrupt_a_continued_line(grade):
    hunk = CONFLICT_STYLES["merge"].format("        x\n", "        x\n")
    assert (
        grade(f"def double(x):\n    return 2 * \\\n{hunk}{TOTAL_SOURCE}{EXTREMES_SOURCE}").result.score
        == MAX_SCORE
    )


def test_a_conflict_may_start_inside_a_docstring():
    hunk = CONFLICT_STYLES["merge"].format('    """\n    return 1\n', '    """\n    return 2\n')
    submission = read_file("hw.py", f'def f():\n    """\n{hunk}')
    sides = (submission.code["hw.py"], submission.conflicts["hw.py"])
    assert [parse_statements(blocks[0].text)[0].body[1].value.value for blocks in sides] == [1, 2]


@pytest.mark.parametrize("suffix", ["", "print(\n", "%ls\n"])
@pytest.mark.parametrize("path", ["hw.py", "hw.ipynb"])
def test_markers_in_a_string_are_text(path, suffix):
    conflict = CONFLICT_STYLES["merge"].format(DOUBLE_SOURCE, INCORRECT_DOUBLE)
    code = f"TEXT = '''\n{conflict}'''\n{CORRECT_SOURCE}{suffix}"
    submission = read_file(path, code if path == "hw.py" else make_notebook(code))
    assert list_texts(submission.code[path]) == [code]
    assert submission.conflicts == {}
    assert list_codes(submission.files) == []


@pytest.mark.parametrize("template", ['<span style="color:red">**{}**</span>', "`{}`"])
def test_marker_cells_split_the_notebook(template):
    start, separator, end = (
        make_cell(template.format(x), "markdown") for x in ("<<<<<<< local", "=======", ">>>>>>> remote")
    )
    submission = read_file(
        "hw.ipynb", make_notebook(TOTAL_SOURCE, start, DOUBLE_SOURCE, separator, INCORRECT_DOUBLE, end)
    )
    assert list_texts(submission.code["hw.ipynb"]) == [TOTAL_SOURCE, DOUBLE_SOURCE]
    assert list_texts(submission.conflicts["hw.ipynb"]) == [TOTAL_SOURCE, INCORRECT_DOUBLE]
    assert submission.text_cells == []


def test_a_conflict_in_a_writefile_cell_is_keyed_by_its_output_path():
    sides = (make_notebook(f"%%writefile util.py\n{code}") for code in (DOUBLE_SOURCE, INCORRECT_DOUBLE))
    assert list(read_file("hw.ipynb", merge_texts(*sides)).conflicts) == ["util.py"]


def test_both_versions_of_a_written_answer_are_collected():
    def build_side(answer):
        attachments = {f"{answer}.png": {"image/png": base64.b64encode(answer.encode()).decode()}}
        answer_cell = make_cell(f"{answer} ![](attachment:{answer}.png)", "markdown", attachments=attachments)
        return make_notebook(
            make_cell("### A [q1]", "markdown"), answer_cell, make_cell("### B [q2]\nShared", "markdown")
        )

    submission = read_file("hw.ipynb", merge_texts(build_side("First"), build_side("Second")))
    written_work, contents = collect_written_work(submission, ["q1", "q2"])
    assert [paragraph.split()[0] for paragraph in written_work.answers["q1"].text.split("\n\n")] == [
        "First",
        "Second",
    ]
    assert written_work.answers["q2"].text == "Shared"
    assert sorted(contents.values()) == [b"First", b"Second"]
    assert submission.conflicts == {}
