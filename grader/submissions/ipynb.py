"""Decodes a notebook file into its cells, and into both versions of them if it has a merge conflict."""

import codecs
import re
from collections import Counter
from itertools import compress
from typing import Any

import msgspec
lazy import nbformat

from grader.submissions.cells import JsonCell, NotebookCell
from grader.submissions.conflicts import START_MARKER, find_hunks, select_sides, split_code, split_text
from grader.text import decode_text
lazy from grader.submissions.notebook_recovery import recover_cells

# nbdime and nbdev put a marker between cells into a Markdown cell of its own, with some formatting.
_MARKER_CELL = re.compile(r"(?:<\w[^<>]*+>|[*`\s])*+(<{7}|={7}|\|{7}|>{7})(?: [^\n]*|[*`<][^\n]*)?\s*")


class DecodedNotebook(msgspec.Struct):
    """A notebook's `cells` that are not empty, which are the first side if it has a merge conflict.

    `corruption_reason` is set if a cell's source may have been lost.
    """

    cells: list[NotebookCell]
    corruption_reason: str = ""
    second_cells: list[NotebookCell] | None = None
    conflict_line: int | None = None  # of the first marker
    conflict_cell: int | None = None  # None if the marker is between the lines of the JSON
    empty_cells: list[NotebookCell] = []  # of the first side


class _JsonNotebook(msgspec.Struct):
    cells: list[JsonCell] | None = None
    worksheets: list[dict[str, Any]] | None = None


def normalize_encoding(content: bytes) -> bytes:
    """Return `content` in an ASCII-compatible encoding, without a byte-order mark."""
    is_wide = b"\0" in content[:8] and b'"cell' not in content
    return decode_text(content).encode() if is_wide else content.removeprefix(codecs.BOM_UTF8)


def split_json(content: bytes) -> tuple[bytes, bytes, int] | None:
    """Return both sides of a conflict between the lines of `content`, and its line number."""
    if START_MARKER.encode() not in content:
        return None
    # Latin-1 maps each byte to one character, so the encoding of the sides is left as it is.
    sides = split_text(re.sub(rb"\r\n?", b"\n", content).decode("latin_1"))
    if sides is None:
        return None
    return sides.first.encode("latin_1"), sides.second.encode("latin_1"), sides.marker_index + 1


def read_notebook(content: bytes) -> DecodedNotebook:
    """Decode the notebook `content`, a result of `normalize_encoding`, even if it is corrupt."""
    notebook = _decode_sides(content)
    notebook.empty_cells = [cell for cell in notebook.cells if not cell.text]
    notebook.cells = [cell for cell in notebook.cells if cell.text]
    notebook.second_cells = notebook.second_cells and [cell for cell in notebook.second_cells if cell.text]
    return notebook


def _decode_sides(content: bytes) -> DecodedNotebook:
    if (cells := _decode_cells(content)) is not None:
        return _split_cells(DecodedNotebook(cells))
    if not (sides := split_json(content)):
        return _split_cells(_recover_notebook(content))
    first, second = (
        _split_cells(
            DecodedNotebook(cells) if (cells := _decode_cells(side)) is not None else _recover_notebook(side)
        )
        for side in sides[:2]
    )
    return DecodedNotebook(
        first.cells,
        first.corruption_reason or second.corruption_reason,
        second.second_cells or second.cells,
        sides[2],
    )


def _decode_cells(content: bytes) -> list[NotebookCell] | None:
    """Return None unless `content` is a valid notebook."""
    try:
        notebook = msgspec.json.decode(content, type=_JsonNotebook)
        if notebook.cells is None and notebook.worksheets is not None:
            notebook = _upgrade_notebook(notebook.worksheets)
    except msgspec.DecodeError, UnicodeError, RecursionError, AttributeError, TypeError, KeyError:
        return None
    return None if notebook.cells is None else _build_cells(notebook.cells)


def _build_cells(json_cells: list[JsonCell]) -> list[NotebookCell]:
    return [
        NotebookCell(
            number,
            re.sub(r"\r\n?", "\n", "".join(cell.source or "")),
            cell.cell_type in ("code", msgspec.UNSET),
            cell.id if isinstance(cell.id, str) else "",
            cell.metadata,
            cell.outputs,
        )
        for number, cell in enumerate(json_cells, 1)
        if cell.source or cell.id or len(cell.metadata) > len(b"{}")
    ]


def _upgrade_notebook(worksheets: list[dict[str, Any]]) -> _JsonNotebook:
    """Convert the `worksheets` of format 2 or 3. Metadata and outputs are dropped: they may be corrupt."""
    cells = [
        cell | {"outputs": [], "metadata": {}} for sheet in worksheets for cell in sheet.get("cells", ())
    ]
    v3_notebook = nbformat.v3.to_notebook_json({"metadata": {}, "worksheets": [{"cells": cells}]})
    v4_cells = [nbformat.v4.convert.upgrade_cell(cell) for cell in v3_notebook.worksheets[0].cells]
    json_cells = [{key: cell[key] for key in ("cell_type", "source") if key in cell} for cell in v4_cells]
    return msgspec.convert({"cells": json_cells}, _JsonNotebook)


def _recover_notebook(content: bytes) -> DecodedNotebook:
    result = recover_cells(content)
    cells = _build_cells(result.cells)
    if result.is_truncated:
        return DecodedNotebook(cells, "it is cut short")
    return DecodedNotebook(cells, "it is not a valid notebook" if result.may_have_lost_source else "")


def _split_cells(notebook: DecodedNotebook) -> DecodedNotebook:
    """Resolve the markers that a notebook-aware merge tool saves in the sources of cells."""
    if not any(START_MARKER in cell.text for cell in notebook.cells):
        return notebook
    first_cells, second_cells, locations = [], [], []
    for cell in notebook.cells:
        sides = split_code(cell.text) if cell.is_code else split_text(cell.text)
        if sides:
            locations.append((cell.number, sides.marker_index + 1))
        # A Markdown cell stays whole, with both versions.
        first_cells.append(cell._replace(text=sides.first) if sides and cell.is_code else cell)
        second_cells.append(cell._replace(text=sides.second) if sides and cell.is_code else cell)
    markers = [match[1] if (match := _MARKER_CELL.fullmatch(cell.text)) else "" for cell in notebook.cells]
    if selection := select_sides(list(find_hunks(markers)), len(markers)):
        locations.append((notebook.cells[selection.marker_index].number, 1))
        first_cells = list(compress(first_cells, selection.first))
        second_cells = list(compress(second_cells, selection.second))
    if not locations:
        return notebook
    cell_number, line_number = min(locations)
    return DecodedNotebook(first_cells, notebook.corruption_reason, second_cells, line_number, cell_number)


def merge_text_cells(notebook: DecodedNotebook) -> list[NotebookCell]:
    """Return the text cells of both sides of `notebook`, each under the heading that both sides share."""
    first = [cell for cell in notebook.cells if not cell.is_code]
    if notebook.second_cells is None:
        return first
    second = [cell for cell in notebook.second_cells if not cell.is_code]
    first_counts, second_counts = (Counter(cell.text for cell in side) for side in (first, second))
    anchors = {text for text, count in first_counts.items() if count == second_counts[text] == 1}
    # Cells are grouped by the last preceding cell that each side has exactly once.
    groups: dict[str | None, list[NotebookCell]] = {None: []}
    for side in (first, second):
        anchor, known_cells = None, {(key, cell.text) for key, cells in groups.items() for cell in cells}
        for cell in side:
            anchor = cell.text if cell.text in anchors else anchor
            if (anchor, cell.text) not in known_cells:
                groups.setdefault(anchor, []).append(cell)
    return [cell for cells in groups.values() for cell in cells]
