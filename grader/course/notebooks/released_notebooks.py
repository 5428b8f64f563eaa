"""The notebook that students receive: a master without its solutions, hidden tests and outputs."""

import json
from typing import Any
from urllib.parse import unquote

from grader.course.notebooks.masters import Master, MasterCell

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
# Allow-lists, since editors and their extensions store execution histories and links to the master there.
_NOTEBOOK_METADATA_KEYS = {"accelerator", "authors", "livereveal", "otter", "rise", "title", "toc"}
_CELL_METADATA_KEYS = {
    *("cellView", "collapsed", "deletable", "editable", "format", "hide_input", "id", "jupyter", "name"),
    *("nbgrader", "otter", "raw_mimetype", "scrolled", "slideshow", "tags"),
}


def render_released_notebook(master: Master) -> bytes:
    """Return the `.ipynb` file with the released cells of `master`. `release` adds the self-test's cells."""
    cells = [_convert_cell(cell) for cell in master.cells if cell.released_source is not None]
    metadata = {key: value for key, value in master.metadata.items() if key in _NOTEBOOK_METADATA_KEYS}
    # Students lack the instructor's kernel, which often has the name of an environment.
    return encode_notebook(cells, metadata | {"kernelspec": _KERNEL})


def make_cell(cell_id: str, cell_type: str, source: str, metadata: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON object of a cell that has not been run."""
    cell = {"cell_type": cell_type, "id": cell_id, "metadata": metadata, "source": source.splitlines(True)}
    return cell | {"execution_count": None, "outputs": []} if cell_type == "code" else cell


def encode_notebook(cells: list[dict[str, Any]], metadata: dict[str, Any]) -> bytes:
    """Return a notebook of `cells` and `metadata` as Jupyter saves it. Format 4.5 is the first with ids."""
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False, default=str)
    return f"{text}\n".encode(errors="replace")


def _convert_cell(cell: MasterCell) -> dict[str, Any]:
    source = cell.released_source or ""
    metadata = {key: value for key, value in cell.metadata.items() if key in _CELL_METADATA_KEYS}
    content = make_cell(cell.id, cell.cell_type, source, metadata)
    # An attachment that only the removed text shows is a part of the solution.
    attachments = {name: item for name, item in cell.attachments.items() if _shows_attachment(source, name)}
    return content | {"attachments": attachments} if attachments and cell.cell_type != "code" else content


def _shows_attachment(source: str, name: str) -> bool:
    return f"attachment:{name}" in source or f"attachment:{name}" in unquote(source)
