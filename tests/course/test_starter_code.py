"""Written questions whose answers include code, from the release to the collected answer."""

import json
import zipfile

import pytest

import grader
from grader.course.authoring.questions import load_questions
from grader.errors import BuildError
from grader.submissions.reader import make_file_tree, parse_submission_files
from grader.submissions.written_work import collect_written_work
from tests.support.scratch_courses import grade_sources, write_course

STARTER_CODE = "# Call `double` here."
ANSWER_CODE = "def quadruple(x):\n    return double(double(x))"
ANSWER_BLOCK = f"```python\n{ANSWER_CODE}\n```"
SOLUTION = 'def double(x):\n    """Return twice x."""\n    return 2 * x\n'
CHECK = """
double = problem("double", work.double, points=1, hint="Multiply.")

@double.cases
def generate_cases(rng):
    for _ in range(4):
        yield case("random", float(rng.normal()))
"""


def create_course(directory, section=f"```python\n{STARTER_CODE}\n```"):
    question = (
        f"# Usage\n\nUse it.\n\n## Starter code\n\n{section}\n\n"
        "## Model answer\n\nAny composition with itself.\n\n## Rubric\n\n- 2: Works.\n"
    )
    return write_course(directory, SOLUTION, CHECK, {"assignments/hw/written/usage.md": question})


@pytest.fixture(scope="module")
def code_course(tmp_path_factory):
    return create_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def starter_files(code_course, tmp_path_factory):
    result = grader.release(code_course, "hw", tmp_path_factory.mktemp("release"), jobs=1)
    with zipfile.ZipFile(result.archive) as archive:
        return {name: archive.read(f"hw/{name}") for name in ("hw.ipynb", "answers.md")}


def collect_work(files, starter_code_by_id=frozendict(usage=STARTER_CODE)):
    submission = parse_submission_files(make_file_tree(files), {})
    return collect_written_work(submission, ["usage"], starter_code_by_id)[0]


def make_cell(cell_type, source, **nbgrader):
    return {"cell_type": cell_type, "source": source, "metadata": {"nbgrader": nbgrader}}


def encode_notebook(*cells):
    return {"hw.ipynb": json.dumps({"cells": cells}).encode()}


def replace_starter_cell(starter_files, *new_cells):
    cells = json.loads(starter_files["hw.ipynb"])["cells"]
    index = ["".join(cell["source"]) for cell in cells].index(STARTER_CODE)
    assert cells[index]["cell_type"] == "code"
    cells[index : index + 1] = new_cells
    return starter_files | encode_notebook(*cells)


def test_unchanged_starter_code_is_blank(starter_files):
    work = collect_work(starter_files)
    assert (work.answers["usage"].text, work.documents) == ("", [])


def test_code_cells_up_to_the_next_heading_follow_the_text(starter_files):
    cells = [make_cell("code", ANSWER_CODE), make_cell("markdown", "Twice."), make_cell("code", "1 + 1")]
    files = replace_starter_cell(starter_files, *cells)
    assert collect_work(files).answers["usage"].text == f"Twice.\n\n{ANSWER_BLOCK}\n\n```python\n1 + 1\n```"
    assert collect_work({"hw.ipynb": files["hw.ipynb"]}, {}).answers["usage"].text == "Twice."


def test_the_released_cell_is_found_without_its_heading(starter_files):
    cells = json.loads(starter_files["hw.ipynb"])["cells"]
    cell = next(cell for cell in cells if "".join(cell["source"]) == STARTER_CODE)
    work = collect_work(encode_notebook(cell | {"source": ANSWER_CODE}))
    assert work.answers["usage"].text == ANSWER_BLOCK


def test_the_block_in_answers_md_is_read(starter_files):
    markdown = starter_files["answers.md"].replace(STARTER_CODE.encode(), ANSWER_CODE.encode())
    assert collect_work(starter_files | {"answers.md": markdown}).answers["usage"].text == ANSWER_BLOCK


def test_markdown_syntax_in_a_code_cell_is_preserved(starter_files):
    code = '# See [sources]\ntext = """\n```\n<!-- a --> ![](b.png)\n"""'
    answer = collect_work(replace_starter_cell(starter_files, make_cell("code", code))).answers["usage"]
    assert (answer.text, answer.broken_links) == (f"````python\n{code}\n````", [])


@pytest.mark.parametrize(
    "code", ["raise NotImplementedError()", "def f(:", "import torch", "while True: pass"]
)
def test_a_failing_answer_cell_does_not_change_the_score(code_course, starter_files, launcher, code):
    files = replace_starter_cell(starter_files, make_cell("code", SOLUTION), make_cell("code", code))
    (assignment,) = grader.build(code_course, jobs=1)
    assert grade_sources(assignment, launcher, files)["double"].score == 1


@pytest.mark.parametrize(
    ("cell", "expected_text"),
    [
        (make_cell("code", ANSWER_CODE, grade_id="usage", solution=True), ANSWER_BLOCK),
        (make_cell("code", STARTER_CODE, grade_id="usage", solution=True), ""),
        (make_cell("code", ANSWER_CODE, grade_id="usage"), ""),
        (make_cell("code", ANSWER_CODE, grade_id=["usage"], solution=True), ""),
        (make_cell("markdown", "$2x$", grade_id="usage", solution=True), "$2x$"),
        (make_cell("markdown", "YOUR ANSWER HERE", grade_id="usage", solution=True), ""),
        (make_cell("markdown", "## Question", grade_id="usage", task=True), "Next cell."),
    ],
)
def test_an_nbgrader_cell_is_matched_by_grade_id(cell, expected_text):
    next_cells = [
        make_cell("markdown", "Next cell."),
        make_cell("markdown", "---\n## B"),
        make_cell("code", "1"),
    ]
    assert collect_work(encode_notebook(cell, *next_cells)).answers["usage"].text == expected_text


@pytest.mark.parametrize("section", ["", "x = 1", "```\n\n```", "```\na\n```\n\n```\nb\n```"])
def test_the_section_requires_one_code_block(tmp_path, section):
    with pytest.raises(BuildError, match="only one fenced code block"):
        load_questions(create_course(tmp_path, section).assignment("hw"))


@pytest.mark.parametrize(
    ("code", "expected_message"),
    [("def double(x): ...", "redefines `double`"), ("# [usage]", "answer heading")],
)
def test_release_rejects_conflicting_starter_code(tmp_path, code, expected_message):
    with pytest.raises(BuildError, match=expected_message):
        grader.release(
            create_course(tmp_path / "course", f"```\n{code}\n```"), "hw", tmp_path / "out", jobs=1
        )
