"""Notebooks are graded by the content of their cells."""

import json

import pytest

from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    STUB_SOURCE,
    TOTAL_SOURCE,
    get_feedback,
    join_notes,
    list_codes,
    list_statuses,
    make_cell,
    make_notebook,
)

INCORRECT_DOUBLE = "def double(x):\n    return x\n"
OTHER_FUNCTIONS = TOTAL_SOURCE + EXTREMES_SOURCE
FORMAT_3_CELLS = [
    {"cell_type": "heading", "level": 1, "source": "Work"},
    {"cell_type": "code", "input": [CORRECT_SOURCE]},
]
NOTEBOOKS = {
    "the last definition wins": make_notebook(STUB_SOURCE, INCORRECT_DOUBLE, CORRECT_SOURCE),
    "a stub copied below": make_notebook(CORRECT_SOURCE, STUB_SOURCE),
    "split": make_notebook("def double(x):\n    y = 2 * x", "    return y", OTHER_FUNCTIONS),
    "reordered": make_notebook(
        "K = np.float64(2)", "def double(x):\n    return K * x", OTHER_FUNCTIONS, "import numpy as np"
    ),
    "duplicate ids": make_notebook(make_cell(DOUBLE_SOURCE, id="a"), make_cell(OTHER_FUNCTIONS, id="a")),
    "no metadata": json.dumps({"cells": [{"cell_type": "code", "source": CORRECT_SOURCE}]}),
    "odd metadata": make_notebook(CORRECT_SOURCE, metadata={"kernelspec": {"language": "R"}}),
    "format 3": json.dumps({"nbformat": 3, "metadata": {}, "worksheets": [{"cells": FORMAT_3_CELLS}]}),
    "magics": make_notebook(
        "%matplotlib inline\n!pip install x\n%load_ext autoreload\nlen?\n??len\n" + CORRECT_SOURCE
    ),
    "shell assignment": make_notebook("files = !ls\n%cd /content\npip install torch\n" + CORRECT_SOURCE),
    "magic in a function": make_notebook(
        "def double(x):\n    %time y = 2 * x\n    !echo hi\n    return y", OTHER_FUNCTIONS
    ),
    "remainder on its own line": make_notebook(
        "def double(x):\n    return x * (5\n% 3)\n!ls", OTHER_FUNCTIONS
    ),
    "%%time": make_notebook(
        "%%time\n" + DOUBLE_SOURCE,
        "\n%%capture out\n" + TOTAL_SOURCE,
        "#@title Ends\n%%time\n" + EXTREMES_SOURCE,
    ),
    "%%writefile": make_notebook("%%writefile basics.py\n" + CORRECT_SOURCE),
    "%%writefile helper": make_notebook(
        "%%writefile util.py\ndef helper(x):\n    return 2 * x",
        "import util\ndef double(x):\n    return util.helper(x)",
        OTHER_FUNCTIONS,
    ),
    "%%timeit": make_notebook(CORRECT_SOURCE, "%%timeit\n" + INCORRECT_DOUBLE),
    "%%bash": make_notebook(CORRECT_SOURCE, "%%bash\ncat > x.py <<END\n" + INCORRECT_DOUBLE + "END"),
    "Colab": make_notebook("from google.colab import drive\ndrive.mount('/content/drive')", CORRECT_SOURCE),
    "checks": make_notebook(
        "from grader import check", CORRECT_SOURCE, "check(double)", "while True:\n    double(1)"
    ),
    "indented cell": make_notebook("  def double(x):\n    return 2 * x", OTHER_FUNCTIONS),
    "a broken experiment": make_notebook(CORRECT_SOURCE, "print(double(1)"),
    "no-break spaces": make_notebook(CORRECT_SOURCE.replace("    ", "\xa0" * 4)),
    "NaN in outputs": make_notebook(
        make_cell(CORRECT_SOURCE, outputs=[{"data": {"application/json": float("nan")}}])
    ),
    "half an emoji in outputs": make_notebook(make_cell(CORRECT_SOURCE, outputs=[{"text": "\ud83d"}])),
}


@pytest.mark.parametrize("text", NOTEBOOKS.values(), ids=NOTEBOOKS)
def test_irregular_notebooks_get_the_maximum_score(grade, text):
    record = grade({"hw.ipynb": text})
    assert record.result.score == MAX_SCORE, (get_feedback(record), join_notes(record))


def test_the_last_definition_is_graded_even_if_incorrect(grade):
    assert list_statuses(grade({"hw.ipynb": make_notebook(CORRECT_SOURCE, INCORRECT_DOUBLE)})) == [
        "failed",
        "passed",
        "passed",
    ]


def test_a_continued_shell_line_is_not_a_syntax_error(grade):
    assert (
        list_codes(grade({"hw.ipynb": make_notebook(f"!pip install a \\\n    b c\n{CORRECT_SOURCE}")})) == []
    )


def test_a_deleted_cell_is_missing(grade):
    assert list_statuses(grade({"hw.ipynb": make_notebook(OTHER_FUNCTIONS)})) == [
        "missing",
        "passed",
        "passed",
    ]


def test_a_syntax_error_names_its_cell_and_line(grade):
    record = grade(
        {
            "hw.ipynb": make_notebook(
                make_cell("# Work", "markdown"), "%%time\ndef double(x):\n    2 +", OTHER_FUNCTIONS
            )
        }
    )
    assert list_statuses(record) == ["error", "passed", "passed"]
    assert "hw.ipynb, cell 2, line 3" in get_feedback(record)


@pytest.mark.parametrize("stub", ["", STUB_SOURCE])
def test_an_answer_in_markdown_is_missing_and_located(grade, stub):
    record = grade(
        {
            "hw.ipynb": make_notebook(
                stub, make_cell(f"```python\n{DOUBLE_SOURCE}```", "markdown"), OTHER_FUNCTIONS
            )
        }
    )
    assert list_statuses(record) == ["missing", "passed", "passed"]
    assert "hw.ipynb, cell 2, a Markdown" in get_feedback(record)


def test_50_mb_of_outputs_are_ignored(grade):
    outputs = [{"output_type": "display_data", "data": {"image/png": "A" * 10**6}}] * 50
    assert (
        grade({"hw.ipynb": make_notebook(make_cell(CORRECT_SOURCE, outputs=outputs))}).result.score
        == MAX_SCORE
    )


@pytest.mark.parametrize(
    "name", ["hw.json", "hw.ipynb.txt", "hw.ipynb.json", "HW.IPYNB", "hw.txt", "hw.py", "hw"]
)
def test_a_notebook_is_detected_by_its_content(grade, name):
    assert grade({name: make_notebook(CORRECT_SOURCE)}).result.score == MAX_SCORE


JUPYTER_EXPORT = (
    "get_ipython().run_line_magic('matplotlib', 'inline')\nget_ipython().system('pip install x')\n"
    f"get_ipython().run_cell_magic('time', '', {DOUBLE_SOURCE!r})\n# In[2]:\n{OTHER_FUNCTIONS}"
)
COLAB_EXPORT = (
    '"""hw.ipynb"""\n!pip install x\n# Commented out IPython magic to ensure Python compatibility.\n'
    f"# %%time\n# def double(x):\n#     return 2 * x\n\n{OTHER_FUNCTIONS}"
)


@pytest.mark.parametrize("script", [JUPYTER_EXPORT, COLAB_EXPORT], ids=["Jupyter", "Colab"])
def test_a_notebook_exported_as_a_script_is_graded(grade, script):
    assert grade({"hw.py": script}).result.score == MAX_SCORE


def test_a_traceback_in_an_export_quotes_the_failing_line(grade):
    record = grade(
        {"hw.py": f"def total(x):\n    return x.nothing\n{JUPYTER_EXPORT.replace(TOTAL_SOURCE, '')}"}
    )
    assert "hw.py, line 2, in total\n    return x.nothing" in record.result.problems[1].example.traceback
