"""Written answers in a notebook that was released from a master."""

import base64

import pytest

from grader.submissions.written_work import collect_written_work
from tests.support.released_notebooks import (
    ANSWERS,
    StudentNotebook,
    make_new_cell,
    make_release,
    make_suite,
    parse_files,
)

pytestmark = pytest.mark.parametrize("tool", ["nbgrader", "otter"])
REASON = "The signs cancel."
PLOT_CODE = "plt.plot(values)"


def collect_answers(tool, notebook, **other_files):
    suite = make_suite(make_release(tool))
    submission = parse_files(suite, {"hw.ipynb": notebook, **other_files})
    return collect_written_work(submission, ["plot", "why"], {"plot": "..."}, suite)


def make_image(label):
    return {"image/png": base64.b64encode(b"\x89PNG" + label.encode()).decode()}


@pytest.mark.parametrize("has_metadata", [True, False])
def test_answers_include_added_cells_and_not_the_narrative(tool, has_metadata):
    notebook = StudentNotebook(make_release(tool), ANSWERS | {"w1": REASON, "w2": PLOT_CODE})
    notebook.insert_after("w1", "(-2) ** 2", make_new_cell("As shown.", "markdown"))
    notebook.insert_after("m5", "import matplotlib.pyplot as plt")
    if not has_metadata:
        notebook.remove_metadata()
    work, _ = collect_answers(tool, notebook, **{"hw (1).ipynb": notebook})
    assert work.answers["why"].text == f"{REASON}\n\n```python\n(-2) ** 2\n```\n\nAs shown."
    assert work.answers["plot"].text == (
        f"```python\nimport matplotlib.pyplot as plt\n```\n\n```python\n{PLOT_CODE}\n```"
    )
    assert work.documents == []


@pytest.mark.parametrize("has_metadata", [True, False])
def test_unchanged_placeholders_are_no_answers(tool, has_metadata):
    notebook = StudentNotebook(make_release(tool))
    notebook["m4"]["source"] = f"<!-- BEGIN QUESTION -->\n\n{notebook['m4']['source']}"
    notebook.pop("end")
    notebook.insert_after("w2", make_new_cell("## Submission\n\nSave first.", "markdown"), "grader.export()")
    if not has_metadata:
        notebook.remove_metadata()
    work, _ = collect_answers(tool, notebook)
    assert [answer.text for answer in work.answers.values()] == ["", ""]
    assert work.documents == []


def test_answer_may_replace_follow_or_precede_its_placeholder(tool):
    for previous_id, is_deleted in [("w1", False), ("m4", False), ("m4", True)]:
        notebook = StudentNotebook(make_release(tool))
        notebook.insert_after(previous_id, make_new_cell(REASON, "markdown"))
        if is_deleted:
            notebook.pop("w1")
        assert collect_answers(tool, notebook)[0].answers["why"].text == REASON


def test_answer_that_is_appended_to_the_statement_is_read(tool):
    notebook = StudentNotebook(make_release(tool))
    notebook["m4"]["source"] += f"\n\n{REASON}"
    assert collect_answers(tool, notebook)[0].answers["why"].text.endswith(REASON)


def test_text_outside_every_answer_reaches_the_marker(tool):
    notebook = StudentNotebook(make_release(tool))
    notebook.insert_after("end", make_new_cell(REASON, "markdown"))
    _, contents = collect_answers(tool, notebook)
    assert list(contents.values()) == [REASON.encode()]


def test_answers_have_their_images_and_saved_outputs(tool):
    notebook = StudentNotebook(make_release(tool), {"w1": "![proof](attachment:a.png)", "w2": PLOT_CODE})
    notebook["data"]["outputs"] = [{"data": make_image(str(number))} for number in range(50)]
    notebook["w1"]["attachments"] = {"a.png": make_image("proof")}
    notebook["w2"]["outputs"] = [
        {"text": ["slope 2\n"]},
        {"data": make_image("plot") | {"text/plain": "<Figure size 640x480>"}},
        {"ename": "NameError", "evalue": "x"},
    ]
    work, contents = collect_answers(tool, notebook)
    images = {id: [contents[item.digest] for item in answer.excerpts] for id, answer in work.answers.items()}
    assert images == {"why": [b"\x89PNGproof"], "plot": [b"\x89PNGplot"]}
    assert work.answers["plot"].text.endswith("Saved output:\n\n```text\nslope 2\nNameError: x\n```")


@pytest.mark.parametrize("added_text", ["", REASON])
def test_header_and_disabled_test_reach_the_marker_only_with_added_text(tool, added_text):
    notebook = StudentNotebook(make_release(tool))
    header = (
        f"Make sure you fill in any place that says `YOUR CODE HERE`, and your name below:\n\n{added_text}"
    )
    notebook.cells[:0] = [
        make_new_cell(header, "markdown"),
        make_new_cell('NAME = "Ada"\nCOLLABORATORS = ""'),
        make_new_cell("---", "markdown"),
    ]
    notebook["t1"]["source"] = f"# {notebook['t1']['source']}\n# {added_text}"
    _, contents = collect_answers(tool, notebook)
    assert [REASON.encode() in content for content in contents.values()] == (
        [True, True] if added_text else []
    )
