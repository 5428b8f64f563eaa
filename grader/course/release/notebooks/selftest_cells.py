"""The cells that a release adds to an imported notebook: the self-test's set-up, a check and `submit`."""

import json
from collections.abc import Iterator
from typing import Any

from grader.course.notebooks.released_notebooks import encode_notebook, make_cell
from grader.models.notebooks import SELF_TEST_CELL_ID, ReleasedNotebook

_LOCKED = {"deletable": False, "editable": False}


def add_self_test_cells(content: bytes, notebook: ReleasedNotebook, set_up_source: str) -> bytes:
    """Return `content`, the file of `notebook`, between a cell with `set_up_source` and the closing cells."""
    document = json.loads(content)
    metadata = _LOCKED | {"jupyter": {"source_hidden": True}}
    cells = [make_cell(SELF_TEST_CELL_ID, "code", set_up_source, metadata), *document["cells"]]
    return encode_notebook([*cells, *_generate_closing_cells(notebook)], document["metadata"])


def _generate_closing_cells(notebook: ReleasedNotebook) -> Iterator[dict[str, Any]]:
    """Yield cells that check and submit `notebook`, unless it has Otter's."""
    is_otter = notebook.tool == "otter"
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    if is_otter and "grader.export(" in code:
        return
    # Only Otter reserves the name, so another notebook may have bound it to something else.
    import_line = "" if is_otter else "import grader\n"
    cells = []
    if not (is_otter and "grader.check_all(" in code):
        text = "## Checking your work\n\nThe next cell runs this notebook from the top, as grading does."
        cells += [("check-text", "markdown", text), ("check", "code", f"{import_line}grader.check()")]
    text = "## Submitting\n\n**Save the notebook**, and run the next cell. It packs the file to hand in."
    cells += [("submit-text", "markdown", text), ("submit", "code", f"{import_line}grader.submit()")]
    for suffix, cell_type, source in cells:
        yield make_cell(f"{SELF_TEST_CELL_ID}-{suffix}", cell_type, source, _LOCKED)
