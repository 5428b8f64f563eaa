"""Builders of small Otter masters. Each returns a cell or a list of cells for `write_master`.

write_master(
    tmp_path / "lab.ipynb",
    make_config("generate: {seed: 42}"),
    make_question("q1", "x = 2 # SOLUTION", [make_test("x", "2"), make_test("x > 1", "True", hidden=True)]),
    make_manual_question("q2", "Because it is even.", points=2),
)
"""

import json

import yaml

from grader.course.notebooks.documents import read_document
from grader.course.notebooks.otter.reader import read_master


def make_markdown(source, **metadata):
    return {"cell_type": "markdown", "metadata": metadata, "source": source}


def make_raw(source):
    return {"cell_type": "raw", "metadata": {}, "source": source}


def make_code(source, output=None, **metadata):
    """Return a code cell. It was saved after running if `output`, its printed text, is not None."""
    return {
        "cell_type": "code",
        "metadata": metadata,
        "source": source,
        "execution_count": None if output is None else 1,
        "outputs": [{"output_type": "stream", "name": "stdout", "text": f"{output}\n"}] if output else [],
    }


def make_config(text=""):
    return make_raw(f"# ASSIGNMENT CONFIG\n{text}")


def make_block(keyword, *cells, config=None):
    """Return `cells`, which may be nested lists, between `# BEGIN keyword` and `# END keyword`."""
    header = f"# BEGIN {keyword}" + (f"\n{yaml.safe_dump(config)}" if config else "")
    return [make_raw(header), *flatten_cells(cells), make_raw(f"# END {keyword}")]


def make_test(source, output="", **config):
    """Return a test cell. `config` has keys such as `hidden`, `points` and `failure_message`."""
    header = f'""" # BEGIN TEST CONFIG\n{yaml.safe_dump(config)}""" # END TEST CONFIG\n' if config else ""
    return make_code(header + source, output)


def make_question(name, solution, tests=(), statement=None, **config):
    """Return a question with the code `solution`. Each of `tests` is a cell, or source without output."""
    return make_block(
        "QUESTION",
        make_markdown(statement or f"Solve {name}."),
        make_block("SOLUTION", make_code(solution)),
        make_block("TESTS", *(make_test(test) if isinstance(test, str) else test for test in tests))
        if tests
        else [],
        config={"name": name, **config},
    )


def make_manual_question(name, answer, statement=None, **config):
    """Return a manually marked question whose model answer is the Markdown `answer`."""
    return make_block(
        "QUESTION",
        make_markdown(statement or f"Explain {name}."),
        make_block("SOLUTION", make_markdown(answer)),
        config={"name": name, "manual": True, **config},
    )


def make_legacy_config(text):
    return make_markdown(f"```\nBEGIN ASSIGNMENT\n{text}\n```")


def make_legacy_statement(name, statement=None, **config):
    """Return the first cell of a legacy question. Its solution cell and its `# TEST` cells must follow."""
    block = f"```\nBEGIN QUESTION\n{yaml.safe_dump({'name': name, **config})}```"
    return make_markdown(f"{statement or f'Solve {name}.'}\n\n{block}")


def flatten_cells(items):
    return [cell for item in items for cell in ([item] if isinstance(item, dict) else flatten_cells(item))]


def write_master(path, *items, language="python"):
    """Write the cells in `items` to `path` and return it. The id of cell N, counted from 1, is `cell-N`."""
    cells = [{"id": f"cell-{number}"} | cell for number, cell in enumerate(flatten_cells(items), 1)]
    metadata = {"kernelspec": {"display_name": language, "language": language, "name": "python3"}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}))
    return path


def load_master(directory, *items):
    """Return the `Master` of `lab.ipynb` in `directory`, which is first written if there are `items`."""
    path = write_master(directory / "lab.ipynb", *items) if items else directory / "lab.ipynb"
    return read_master(path, read_document(path))
