"""Reading a master's file, in the forms in which users save it."""

import json

import nbformat
import pytest

from grader.course.notebooks import documents
from grader.course.notebooks.documents import UnsupportedLanguageError, read_document
from grader.errors import BuildError
from tests.support.nbgrader_masters import make_cell, make_markdown_cell, write_notebook

FLAGS = {"grade": True, "grade_id": "q1", "points": 2}
JUPYTEXT_FILES = {
    "percent.py": f"# %% [markdown]\n# Title\n\n# %% nbgrader={json.dumps(FLAGS)}\nassert x\n",
    "light.py": f"# Title\n\n# + nbgrader={json.dumps(FLAGS)}\nassert x\n",
    "plain.md": f"Title\n\n```python nbgrader={json.dumps(FLAGS)}\nassert x\n```\n",
    "chunks.Rmd": f"Title\n\n```{{python nbgrader={FLAGS}}}\nassert x\n```\n",
    "myst.md": (
        "---\njupytext:\n  text_representation: {extension: .md, format_name: myst}\n"
        "kernelspec: {name: python3, language: python, display_name: Python}\n---\n\nTitle\n\n"
        f"```{{code-cell}} ipython3\n---\nnbgrader: {json.dumps(FLAGS)}\n---\nassert x\n```\n"
    ),
}


def read_content(tmp_path, content, name="master.ipynb"):
    path = tmp_path / name
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return read_document(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_line_ends(tmp_path, encoding):
    text = json.dumps({"cells": [make_markdown_cell("Café\r\nau lait")]}, ensure_ascii=False, indent=1)
    (tmp_path / "a.ipynb").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_document(tmp_path / "a.ipynb").cells[0].source == "Café\nau lait"


def test_incomplete_cells_become_valid(tmp_path):
    output = {"output_type": "stream", "name": "stdout", "text": ["1\n", "2\n"]}
    cells = [
        {"cell_type": "code", "source": ["a\n", "b"], "metadata": None, "outputs": [output, 3]},
        {"cell_type": "markdown", "outputs": [], "execution_count": 1},
        {"cell_type": "heading", "level": 2, "source": "Title"},
    ]
    document = read_content(tmp_path, {"cells": cells})
    nbformat.validate(document)
    assert [cell.source for cell in document.cells] == ["a\nb", "", "## Title"]
    assert document.cells[0].outputs[0].text == "1\n2\n"


def test_new_ids_are_unique_repeatable_and_independent_of_the_source(tmp_path):
    def read_ids(source):
        cells = [make_cell(source) | {"id": cell_id} for cell_id in ("a", "a", None, "not valid", 7)]
        return [cell.id for cell in read_content(tmp_path, {"cells": cells}).cells]

    cell_ids = read_ids("answer = 1")
    assert cell_ids[0] == "a"
    assert len(set(cell_ids)) == 5
    assert read_ids("answer = 2") == cell_ids


@pytest.mark.parametrize("version", [2, 3])
def test_worksheets_are_upgraded(tmp_path, version):
    cell = {
        "cell_type": "code",
        "input": ["x = 1\n", "y = 2"],
        "outputs": [],
        "metadata": {"nbgrader": FLAGS},
    }
    content = {"nbformat": version, "metadata": {"name": ""}, "worksheets": [{"cells": [cell]}]}
    (actual,) = read_content(tmp_path, content).cells
    assert actual.source.split() == ["x", "=", "1", "y", "=", "2"]
    assert actual.metadata.nbgrader == FLAGS
    assert actual.id == read_content(tmp_path, content).cells[0].id


@pytest.mark.parametrize("name", JUPYTEXT_FILES)
def test_jupytext_formats(tmp_path, name):
    document = read_content(tmp_path, JUPYTEXT_FILES[name], name)
    assert [(cell.cell_type, cell.source) for cell in document.cells] == [
        ("markdown", "Title"),
        ("code", "assert x"),
    ]
    assert document.cells[1].metadata.nbgrader == FLAGS
    assert read_document(tmp_path / name) == document


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ipynb", "", "the file is empty"),
        ("a.ipynb", '{"cells": [', "JSON is damaged"),
        ("a.ipynb", '{\n<<<<<<< HEAD\n"cells": []}', "line 2 starts a merge conflict"),
        ("a.ipynb", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.ipynb", "[]", "no list named 'cells'"),
        ("a.ipynb", '{"cells": [{"cell_type": "raw"}, 1]}', "cell 2 is not a JSON object"),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1: its 'source'"),
        ("a.ipynb", '{"cells": [{"source": "x"}]}', "cell 1: its 'cell_type' is None"),
        ("a.ipynb", '{"worksheets": [1]}', "old version"),
        pytest.param("a.ipynb", "[" * 10**6, "nested too deeply", id="nested"),
        ("a.py", "# ---\n# jupyter:\n#   kernelspec: [\n# ---\n", "not a valid Jupytext notebook"),
        ("a.txt", "", "is not a notebook"),
    ],
)
def test_damage_names_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(BuildError, match=message) as error:
        read_content(tmp_path, content, name)
    assert name in str(error.value)


def test_other_languages_are_refused(tmp_path):
    path = write_notebook(tmp_path / "a.ipynb", [], kernelspec={"name": "ir", "language": "R"})
    with pytest.raises(UnsupportedLanguageError, match="a notebook in R, and only Python"):
        read_document(path)


def test_size_limit(tmp_path):
    with pytest.raises(BuildError, match="larger than 2 MB"):
        read_content(tmp_path, "#" * (documents.MAX_JUPYTEXT_MEGABYTES * 2**20 + 1), "a.py")
