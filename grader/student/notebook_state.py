"""Reconstructs the notebook as it would be saved now, from its saved cells and the kernel's history.

A variable is graded by the position of its cell, which the kernel's globals and history do not record.
"""

import json
import re
import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from grader.models.diagnostics import SourceLocation
from grader.models.suite import Suite, Target
from grader.submissions import ipynb
from grader.submissions.files import FileTree
from grader.submissions.notebooks import strip_cell_magics
from grader.submissions.source.modules import SourceBlock, SourceModule
from grader.submissions.variables.bindings import is_incidental_binding, list_exposed_uses
from grader.submissions.variables.lookup import ModuleCells

_cell_ids: dict[int, str] = {}  # by index in the kernel's history, if the frontend sends them
_start_times: dict[int, float] = {}  # by the same index, in seconds since the epoch


class ExecutedCell(NamedTuple):
    """One entry of the kernel's history. `cell_id` is the frontend's, or None if unknown."""

    text: str
    cell_id: str | None = None
    start_time: float = 0.0  # in seconds since the epoch; 0 if it ran before recording began


class _Cell(Struct, eq=False):
    text: str
    is_code: bool = True
    saved_text: str | None = None
    saved_id: str = ""
    cell_id: str | None = None  # the frontend's, once the cell has run


def record_cell_ids(shell: Any) -> None:
    """Record from now on which cell of the frontend each entry in the history of `shell` comes from.

    Its start time is recorded too.
    """

    def record_cell_id(info: Any) -> None:
        if info.store_history:
            index = len(shell.history_manager.input_hist_raw)
            _start_times[index] = time.time()
            if cell_id := getattr(info, "cell_id", None):
                _cell_ids[index] = cell_id

    shell.events.register("pre_run_cell", record_cell_id)


def list_executed_cells(shell: Any) -> list[ExecutedCell]:
    """Return the history of the IPython `shell`."""
    history = shell.history_manager.input_hist_raw
    return [
        ExecutedCell(text, _cell_ids.get(index), _start_times.get(index, 0.0))
        for index, text in enumerate(history)
        if text.strip()
    ]


def reconstruct_notebook(files: FileTree, history: Sequence[ExecutedCell], suite: Suite) -> tuple[str, bytes]:
    """Return the path and the JSON of the notebook in `files` that `history` comes from, with its edits.

    `suite` names the variables, whose edited cells are recognized by what they assign.
    """
    texts = {entry.text.strip() for entry in history}
    default_path = f"{suite.assignment}.ipynb"
    notebooks: dict[str, list[_Cell]] = {default_path: [], **dict(_read_notebooks(files))}
    path = max(notebooks, key=lambda item: sum(cell.text in texts for cell in notebooks[item]))
    cells, position = notebooks[path], 0
    variables = [
        (target, problem.title)
        for problem in suite.problems
        for target in problem.targets
        if target.kind == "variable"
    ]
    global_names = dict.fromkeys(target.global_name for target, _ in variables)
    # An answer to one of these may read the earlier value.
    updated_names = {target.global_name for target, _ in variables if target.history}
    for text, cell_id, _ in history:
        names = list(list_assigned_variables(text, global_names, updated_names))
        entry = ExecutedCell(text.strip(), cell_id)
        cell = _find_edited_cell(
            cells, position, entry, [item for item in variables if item[0].global_name in names]
        )
        if cell is None:
            cells.insert(position, cell := _Cell(text))
        elif names and not cell_id:
            _move_new_cells_above(cells, cell, position, names)
        cell.text, cell.cell_id = text.strip("\n").rstrip(), cell_id or cell.cell_id
        position = cells.index(cell) + 1
    content = [
        {"cell_type": "code" if cell.is_code else "markdown", "source": cell.text, "id": cell.saved_id}
        for cell in cells
    ]
    return path, json.dumps({"cells": content}).encode()


def _read_notebooks(files: FileTree) -> Iterator[tuple[str, list[_Cell]]]:
    """Yield the path and the cells of each notebook in `files`. Empty cells preserve the cell numbers."""
    for path in files.by_path:
        if path.lower().endswith(".ipynb"):
            cells: list[_Cell] = []
            for cell in ipynb.read_notebook(ipynb.normalize_encoding(files.read(path) or b"")).cells:
                cells += (_Cell("") for _ in range(cell.number - 1 - len(cells)))
                cells.append(
                    _Cell(
                        cell.text.rstrip(), cell.is_code, cell.text.strip() if cell.is_code else None, cell.id
                    )
                )
            yield path, cells


def _find_edited_cell(
    cells: list[_Cell], position: int, entry: ExecutedCell, variables: list[tuple[Target, str]]
) -> _Cell | None:
    """Return the one of `cells` that `entry` is a version of, or None. The last entry ran above `position`.

    `variables` has the target and the problem's title of each variable whose global `entry` assigns.
    """
    if entry.cell_id and (
        cell := next((cell for cell in cells if entry.cell_id in (cell.cell_id, cell.saved_id)), None)
    ):
        return cell
    unclaimed_cells = [
        cell for cell in cells[position:] + cells[:position] if not (cell.cell_id and entry.cell_id)
    ]
    for cell in unclaimed_cells:
        if cell.is_code and entry.text in (cell.saved_text, cell.text.strip()):
            return cell
    answer_cells = [
        cell
        for target, title in variables
        if (cell := _find_answer_cell(cells, target, title)) in unclaimed_cells and cell
    ]
    names = {target.global_name for target, _ in variables}
    if len(names) < len(variables):  # several answers share a global: take a similar cell, or else the next
        answer_cells.sort(
            key=lambda cell: (
                not _has_similar_words(cell.text, entry.text, names),
                unclaimed_cells.index(cell),
            )
        )
    return next(iter(answer_cells), None)


def _has_similar_words(first_text: str, second_text: str, ignored_words: set[str]) -> bool:
    first, second = (set(re.findall(r"\w+", text)) - ignored_words for text in (first_text, second_text))
    return 2 * len(first & second) >= len(first | second) > 0


def _move_new_cells_above(cells: list[_Cell], answer_cell: _Cell, position: int, names: list[str]) -> None:
    """Move the unsaved `cells` between `answer_cell` and `position` above it, unless they mention `names`.

    Without ids, an edit of a cell that the answer is computed from appears as a new cell.
    """
    for cell in cells[cells.index(answer_cell) + 1 : position]:
        words = re.findall(r"\w+", cell.text)
        if cell.is_code and cell.saved_text is None and words and set(words).isdisjoint(names):
            cells.remove(cell)
            cells.insert(cells.index(answer_cell), cell)


def _parse_cells(cells: Sequence[_Cell]) -> ModuleCells:
    blocks = [
        (
            SourceBlock(SourceLocation("", cell=number), strip_cell_magics(cell.text)[0]),
            cell.is_code,
        )
        for number, cell in enumerate(cells, 1)
    ]
    module = SourceModule("", [block for block, is_code in blocks if is_code], is_script=True)
    cell_numbers = {cell.saved_id: number for number, cell in enumerate(cells, 1)}
    return ModuleCells(module, [block for block, is_code in blocks if not is_code], cell_numbers)


def list_assigned_variables(
    text: str, names: Collection[str], updated_names: Collection[str]
) -> Iterator[str]:
    """Yield those of `names` that the cell `text` assigns. Only `updated_names` may be read before."""
    mentioned_names = [name for name in names if name in text]
    statements = _parse_cells([_Cell(text)]).module.statements if mentioned_names else []
    for name in mentioned_names:
        for statement in statements:
            if name not in updated_names and any(
                use.chain[0] == name for use in list_exposed_uses(statement)
            ):
                break
            if name in statement.names.bound_names:
                if not is_incidental_binding(statement, name):
                    yield name
                break


def _find_answer_cell(cells: list[_Cell], target: Target, title: str) -> _Cell | None:
    """Return the one of `cells` that answers `target` of the problem `title`, or has its stub."""
    module_cells = _parse_cells(
        [
            cell if target.history or target.function in cell.text or not cell.is_code else _Cell("")
            for cell in cells
        ]
    )
    stubs = module_cells.find_placeholders(target.function, target.history)
    answer = module_cells.find_answer(target.function, title, (), target.history)
    statement = answer.definition if answer else next(iter(stubs), None)
    return cells[(statement.block.location.cell or 1) - 1] if statement else None
