"""The cells of an Otter master as they are read, and the errors and notes that refer to them."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
lazy from nbformat import NotebookNode

from grader.models.notebooks import CellType

_IGNORE_MARKER = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_MAX_ID_PREFIX_LENGTH = 50


class CellError(Exception):
    """Cell `number` of the master is invalid. The message gives the cause and the remedy."""

    def __init__(self, number: int, message: str) -> None:
        super().__init__(message)
        self.number = number


class CellNotes:
    """Collects what the instructor should know about the cells of one master."""

    def __init__(self) -> None:
        self._entries: dict[tuple[int, str], None] = {}

    def add_note(self, cell_number: int, message: str) -> None:
        """Record `message` about cell `cell_number`, unless it is already recorded."""
        self._entries[cell_number, message] = None

    def format_notes(self) -> list[str]:
        """Return the notes in the order of their cells."""
        entries = sorted(self._entries, key=lambda entry: entry[0])
        return [f"Cell {number}: {message}" for number, message in entries]


class SourceCell(Struct):
    """A cell of the master, or a section of one. `output` is None if the cell was saved without running."""

    number: int
    id: str
    cell_type: CellType
    source: str
    metadata: dict[str, Any] = {}
    attachments: dict[str, Any] = {}
    output: str | None = None

    @property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    @property
    def first_line(self) -> str:
        return self.source.partition("\n")[0]

    @property
    def tags(self) -> list[Any]:
        tags = self.metadata.get("tags")
        return tags if isinstance(tags, list) else []


def is_skipped_in_grading(metadata: dict[str, Any]) -> bool:
    """Return whether Otter releases a cell with this `metadata`, but does not run it while grading."""
    match metadata:
        case {"tags": list(tags)} if "otter_ignore" in tags:
            return True
        case {"otter": {"ignore": is_ignored}}:
            return bool(is_ignored)
    return False


def list_source_cells(document: NotebookNode) -> list[SourceCell]:
    """Return the cells of `document`, which comes from `read_document`."""
    return [
        SourceCell(
            number,
            cell["id"],
            cell["cell_type"],
            cell["source"],
            dict(cell["metadata"]),
            dict(cell.get("attachments", {})),
            _get_saved_output(cell),
        )
        for number, cell in enumerate(document["cells"], 1)
    ]


def _get_saved_output(cell: NotebookNode) -> str | None:
    """Return the printed text and the plain-text results of `cell`, which Otter expects of a doctest."""
    outputs = cell.get("outputs", [])
    if not outputs and cell.get("execution_count") is None:
        return None
    texts = (
        text for output in outputs for text in (output.get("text"), output.get("data", {}).get("text/plain"))
    )
    return "".join(text for text in texts if isinstance(text, str))


def derive_cell_id(prefix: str, suffix: str) -> str:
    """Return the id of a cell that is derived from `prefix`, within nbformat's limit of 64 characters."""
    return f"{prefix[:_MAX_ID_PREFIX_LENGTH]}-{suffix}"


def split_otter_fences(cell: SourceCell) -> list[SourceCell]:
    """Return a raw cell for each fence of `cell` that is tagged `otter`, and Markdown cells for the rest."""
    if cell.cell_type == "code" or "```otter" not in map(str.strip, cell.lines):
        return [cell]
    sections: list[list[str]] = [[]]  # those at odd indices are fenced
    for line in cell.lines:
        is_fenced = len(sections) % 2 == 0
        if is_fenced and line.strip() == "```otter":
            break
        if line.strip() == ("```" if is_fenced else "```otter"):
            sections.append([])
        else:
            sections[-1].append(line)
    if len(sections) % 2 == 0:
        raise CellError(cell.number, "a block that starts with ```otter is not closed. End it with ```.")
    for section in sections[2::2]:
        if section and not section[0].strip():
            del section[0]
    return [
        replace(
            cell,
            id=derive_cell_id(cell.id, str(index)),
            cell_type="raw" if index % 2 else "markdown",
            source="\n".join(section),
            metadata={},
        )
        for index, section in enumerate(sections)
        if any(map(str.strip, section))
    ]


def remove_ignored_cells(cells: list[SourceCell], notes: CellNotes) -> list[SourceCell]:
    """Return `cells` without those that start with `# IGNORE`, which are neither released nor run."""
    remaining_cells = []
    for cell in cells:
        if not (marker := _IGNORE_MARKER.match(cell.first_line)):
            remaining_cells.append(cell)
        elif cell.first_line[marker.end() :].strip(" #"):
            notes.add_note(
                cell.number,
                f"it starts with `{marker[0]}`, so Otter neither releases nor runs it. "
                "To keep the cell, reword its first line.",
            )
    return remaining_cells
