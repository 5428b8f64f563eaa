"""Applies the edits that a kernel has run since its notebook was saved to the saved cells."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct

from grader.models.notebooks import SELF_TEST_CELL_ID, ReleasedNotebook
from grader.student.notebook_state import ExecutedCell, list_assigned_variables
from grader.submissions import ipynb
from grader.submissions.alignment.sources import compute_similarity, find_bound_names, find_words
from grader.submissions.files import FileTree

_MIN_SIMILARITY = 0.7  # of two versions of a cell that bind no common name
_COMMAND_LINE = re.compile(r"(?m)^\s*+(?:#.*|import grader|grader\.\w+\(.*\);?)$")


class KernelCell(Struct, eq=False):
    """A cell of the running notebook. `saved_source` is None if the saved file lacks the cell."""

    source: str
    saved_source: str | None = None
    is_code: bool = True
    saved_id: str = ""
    metadata: Any = {}
    frontend_id: str | None = None
    last_run_index: int = -1  # in the kernel's history
    last_run_source: str | None = None

    @property
    def ids(self) -> tuple[str, str | None]:
        """The ids under which a frontend may run it."""
        return self.saved_id, self.frontend_id


class RunningNotebook(NamedTuple):
    """The file `path` as it would be saved now."""

    path: str
    cells: list[KernelCell]

    def encode(self) -> bytes:
        """Return the JSON of the notebook, without outputs."""
        cells = [
            {
                "cell_type": "code" if cell.is_code else "markdown",
                "id": cell.saved_id,
                "metadata": cell.metadata,
                "source": cell.source,
            }
            for cell in self.cells
        ]
        return json.dumps({"cells": cells}).encode()

    def list_unsaved_numbers(self) -> list[int]:
        """Return the number, from 1, of each cell whose code the saved file lacks."""
        return [number for number, cell in enumerate(self.cells, 1) if cell.source != cell.saved_source]


def reconstruct_notebook(
    files: FileTree, history: Sequence[ExecutedCell], notebook: ReleasedNotebook
) -> RunningNotebook:
    """Return the version of `notebook` in `files` that `history` comes from, with the unsaved edits.

    The file supersedes what ran before it was saved, so that a deleted cell stays deleted.
    """
    texts = {entry.text.strip() for entry in history}
    versions = {notebook.path: [], **dict(_read_notebooks(files))}
    path = max(versions, key=lambda item: len(texts.intersection(cell.source for cell in versions[item])))
    cells, position = versions[path], 0
    modified_at = files.by_path[path].modified_at if path in files.by_path else ""
    save_time = datetime.fromisoformat(modified_at).timestamp() if modified_at else -math.inf
    has_saved_ids = not {cell.saved_id for cell in cells}.isdisjoint(entry.cell_id for entry in history)
    for run_index, entry in enumerate(history):
        text = entry.text.strip()
        is_unsaved = entry.start_time > save_time and bool(_COMMAND_LINE.sub("", text).strip())
        cell = next((cell for cell in cells if entry.cell_id and entry.cell_id in cell.ids), None)
        if not (cell or (has_saved_ids and entry.cell_id)):
            candidates = [
                cell
                for cell in cells[position:] + cells[:position]
                if cell.is_code and not (cell.frontend_id and entry.cell_id)
            ]
            cell = next((cell for cell in candidates if text in (cell.source, cell.saved_source)), None)
            cell = cell or (_find_edited_cell(candidates, text, notebook) if is_unsaved else None)
        if is_unsaved and not cell:
            cells.insert(position, cell := KernelCell(text))
        if cell:
            if is_unsaved:
                cell.source, cell.is_code = text, True
            cell.frontend_id, cell.last_run_index = entry.cell_id or cell.frontend_id, run_index
            cell.last_run_source, position = text, cells.index(cell) + 1
    return RunningNotebook(path, cells)


def _read_notebooks(files: FileTree) -> Iterator[tuple[str, list[KernelCell]]]:
    for path in files.by_path:
        if path.lower().endswith(".ipynb"):
            notebook = ipynb.read_notebook(ipynb.normalize_encoding(files.read(path) or b""))
            cells = [
                KernelCell(
                    cell.text.strip(),
                    cell.text.strip(),
                    cell.is_code,
                    cell.id,
                    _decode_metadata(bytes(cell.metadata)),
                )
                for cell in sorted([*notebook.cells, *notebook.empty_cells], key=lambda cell: cell.number)
            ]
            yield path, cells


def _decode_metadata(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError, RecursionError:  # it is absent or damaged
        return {}


def _find_edited_cell(cells: list[KernelCell], text: str, notebook: ReleasedNotebook) -> KernelCell | None:
    """Return the one of `cells` of `notebook` that `text` is most likely a version of, or None.

    That is needed for a frontend that does not send the saved ids. A tie selects the first candidate.
    """
    released_cells = {cell.id: cell for cell in notebook.cells}
    bound_names, words = find_bound_names(text), find_words(text)
    new_names = set(list_assigned_variables(text, bound_names, ()))
    ranks: dict[KernelCell, tuple[int, float]] = {}
    for cell in cells:
        released = released_cells.get(cell.saved_id)
        if cell.saved_id.startswith(SELF_TEST_CELL_ID) or (released and released.role in ("test", "locked")):
            continue
        is_stub = released and released.role == "answer" and released.source.strip() == cell.source
        answer_names = released.defined_names if released and is_stub else ()
        # Only a stub is replaced by code that reads the name first, such as `count += 1`.
        shared_names = (new_names & find_bound_names(cell.source)) | bound_names.intersection(answer_names)
        similarity = compute_similarity(words, find_words(cell.source))
        if shared_names or (bound_names and similarity > _MIN_SIMILARITY):
            ranks[cell] = len(shared_names), similarity
    return max(ranks, key=ranks.__getitem__, default=None)
