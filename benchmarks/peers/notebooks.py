"""Notebooks, for the peers that accept them and for the awkward submissions."""

import json
from typing import Any

from benchmarks.peers.assignment import (
    MODULE_FILE_NAME,
    NOTEBOOK_FILE_NAME,
    STATEMENT_SEPARATOR,
    FileContents,
    ScoredSubmission,
)

type CellJson = dict[str, Any]

_KERNEL_METADATA = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def create_code_cell(source: str, **fields: Any) -> CellJson:
    """Return a code cell with `source`. `fields` replace its defaults."""
    defaults: CellJson = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    return defaults | {"source": source} | fields


def create_notebook(*cells: str | CellJson, metadata: dict[str, Any] = _KERNEL_METADATA) -> bytes:
    """Return the JSON of a notebook with `cells` and `metadata`. A string becomes a code cell."""
    cell_objects = (create_code_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    cells_with_ids = [{"id": f"cell-{number}"} | cell for number, cell in enumerate(cell_objects)]
    return json.dumps(
        {"cells": cells_with_ids, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    ).encode()


def convert_to_notebook(submission: ScoredSubmission) -> FileContents:
    """Return the files of `submission`, with its module as a notebook: one cell for each statement.

    A failure in one cell then does not affect the others.
    """
    files = dict(submission.files)
    if MODULE_FILE_NAME in files and NOTEBOOK_FILE_NAME not in files and not submission.is_verbatim:
        files[NOTEBOOK_FILE_NAME] = create_notebook(
            *files.pop(MODULE_FILE_NAME).decode().split(STATEMENT_SEPARATOR)
        )
    return files
