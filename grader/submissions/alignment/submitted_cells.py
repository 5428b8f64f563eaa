"""Reads a submitted notebook, or a script that was exported from one, as a list of cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.models.diagnostics import ScriptFragment, SourceLocation
from grader.submissions.alignment.sources import normalize_source
from grader.submissions.cells import NotebookCell
from grader.submissions.source.modules import SourceBlock

_SKIP_TAGS = ("otter_ignore", "skip-execution")
# The separators of nbconvert, Jupytext, VS Code and Spyder.
_CELL_MARKER = re.compile(r"# ?(?:In ?\[[\d *]*+\]:?\s*+$|%%(?:$|\s))")
_TEXT_MARKER = re.compile(r"\[(?:markdown|md|raw)\]")


class SubmittedCell(msgspec.Struct):
    """A cell of a student's file, or some lines of one. `text` is the normalized `source`."""

    location: SourceLocation
    source: str
    text: str
    is_code: bool
    id: str = ""
    grade_id: str = ""
    problem_id: str = ""  # if it is a call of `check`
    is_skipped: bool = False  # a tag excludes it from grading
    following_checks: list[str] = []  # the questions that Otter's metadata checks after it
    outputs: msgspec.Raw = msgspec.Raw()  # as saved

    def extract_lines(self, lines: Sequence[str], start: int, end: int) -> SubmittedCell:
        """Return a code cell without metadata that has `lines[start:end]` of the `lines` of `source`."""
        location = self.location
        if start:
            first_line = start + (location.fragment.first_line if location.fragment else 1)
            location = replace(location, fragment=ScriptFragment("code", first_line))
        source = "\n".join(lines[start:end])
        return SubmittedCell(location, source, normalize_source(source), is_code=True)


class _CellMetadata(msgspec.Struct):
    """The keys of a cell's metadata that affect grading. Their values may have any type."""

    nbgrader: Any = None
    otter: Any = None
    tags: Any = None


_METADATA_DECODER = msgspec.json.Decoder(_CellMetadata)


def convert_notebook_cells(path: str, cells: Sequence[NotebookCell]) -> list[SubmittedCell]:
    """Return the `cells` of the notebook `path` in their order, with their metadata decoded."""
    return [_convert_cell(path, cell) for cell in sorted(cells, key=lambda cell: cell.number)]


def _convert_cell(path: str, cell: NotebookCell) -> SubmittedCell:
    location = SourceLocation(path, cell=cell.number)
    text = normalize_source(cell.text)
    result = SubmittedCell(location, cell.text, text, cell.is_code, cell.id, outputs=cell.outputs)
    try:
        metadata = _METADATA_DECODER.decode(cell.metadata or b"{}")
    except msgspec.MsgspecError, UnicodeError, RecursionError:
        return result
    if isinstance(metadata.nbgrader, dict) and isinstance(grade_id := metadata.nbgrader.get("grade_id"), str):
        result.grade_id = grade_id
    if isinstance(metadata.tags, list):
        result.is_skipped = any(tag in metadata.tags for tag in _SKIP_TAGS)
    if isinstance(metadata.otter, dict):
        result.is_skipped |= bool(metadata.otter.get("ignore"))
        if isinstance(names := metadata.otter.get("tests"), list):
            result.following_checks = [name for name in names if isinstance(name, str)]
    return result


def split_script(blocks: Sequence[SourceBlock]) -> Iterator[SubmittedCell]:
    """Yield the cells of a script's `blocks`, which end at the markers that an export leaves."""
    for location, source in blocks:
        block, lines = SubmittedCell(location, source, "", is_code=True), source.split("\n")
        starts = [index + 1 for index, line in enumerate(lines) if _CELL_MARKER.match(line)]
        for start, next_start in pairwise([0, *starts, len(lines) + 1]):
            end = next_start - 1
            is_text = start > 0 and _TEXT_MARKER.search(lines[start - 1]) is not None
            text_start = start if is_text else _find_trailing_text(lines, start, end)
            # An empty cell without a marker is padding.
            if not is_text and ((code := block.extract_lines(lines, start, text_start)).text or start):
                yield code
            if (comments := block.extract_lines(lines, text_start, end)).text:
                markdown = re.sub(r"(?m)^# ?", "", comments.source)
                yield SubmittedCell(comments.location, markdown, normalize_source(markdown), is_code=False)


def _find_trailing_text(lines: Sequence[str], start: int, end: int) -> int:
    """Return the index at which Markdown starts in `lines[start:end]`, or `end` if there is none.

    nbconvert writes Markdown as comments, two blank lines after the code of the previous cell.
    """
    text_start = end
    for index in range(end - 1, start + 3, -1):
        if lines[index] and not lines[index].startswith("#"):
            break
        if lines[index] and not (lines[index - 1] or lines[index - 2]):
            text_start = index
    return text_start
