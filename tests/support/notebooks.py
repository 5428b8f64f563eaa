"""Helpers that fill in and execute the starter notebook."""

import nbformat
from nbclient import NotebookClient


def fill_starter_notebook(bundle, *function_sources):
    """Return the notebook of the directory `bundle`, with `function_sources` replacing their stubs."""
    notebook = nbformat.read(bundle / "basics.ipynb", 4)
    for source in function_sources:
        stub_cell = next(cell for cell in notebook.cells if cell.source.startswith(source[:9]))
        stub_cell.source = source
    return notebook


def execute_notebook(notebook, directory):
    """Execute `notebook` in `directory`, and return the output of each code cell by its source."""
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": directory}}).execute()
    return {
        cell.source: "".join(
            output.get("text") or "".join(output["data"].values()) for output in cell.outputs
        )
        for cell in notebook.cells
        if cell.cell_type == "code"
    }
