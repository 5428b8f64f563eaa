"""Parses Otter's current format, in which raw cells such as `# BEGIN QUESTION` delimit blocks."""

import re
from typing import NamedTuple

from grader.course.notebooks.otter.config import QuestionConfig, parse_config
from grader.course.notebooks.otter.outline import MasterOutline, OtterQuestion, QuestionCell, Section
from grader.course.notebooks.otter.source_cells import CellError, CellNotes, SourceCell

_BOUNDARY = re.compile(r"\s*#+\s*(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)
_CONFIG_HEADER = re.compile(r"\s*#+\s*assignment\s+config", re.IGNORECASE)
_NAME_KEY = re.compile(r"^name:", re.MULTILINE)
_SECTION_BY_BLOCK: dict[str, Section] = {"QUESTION": "statement", "PROMPT": "prompt", "SOLUTION": "solution"}


class _DelimitedBlock(NamedTuple):
    keyword: str
    cell_number: int


def has_block_marker(cell: SourceCell) -> bool:
    """Return whether `cell` shows that its notebook is a master in the current format."""
    if cell.cell_type == "markdown" and "```otter" in map(str.strip, cell.lines):
        return True
    if cell.cell_type == "raw" and _CONFIG_HEADER.match(cell.source):
        return True
    boundary = _BOUNDARY.match(cell.source)
    return (
        boundary is not None
        and boundary[2].upper() == "QUESTION"
        and (cell.cell_type == "raw" or _NAME_KEY.search(cell.source) is not None)
    )


def parse_blocks(cells: list[SourceCell], notes: CellNotes) -> MasterOutline:
    """Return the outline of `cells`, in which fences are already raw cells. Raise CellError if invalid."""
    outline = MasterOutline(is_legacy=False)
    open_blocks: list[_DelimitedBlock] = []
    question = None
    for cell in cells:
        if cell.cell_type == "raw" and _CONFIG_HEADER.match(cell.source):
            outline.config_cells.append(cell)
        elif cell.cell_type == "raw" and (boundary := _BOUNDARY.match(cell.source)):
            block = _DelimitedBlock(boundary[2].upper(), cell.number)
            if boundary[1].lower() == "end":
                _close_block(open_blocks, block)
            else:
                _open_block(open_blocks, block)
                if block.keyword == "QUESTION":
                    config = parse_config(cell.source, QuestionConfig, cell.number, "`# BEGIN QUESTION`")
                    question = OtterQuestion(cell.number, config)
                    outline.items.append(question)
        else:
            _check_cell_type(cell, open_blocks)
            if question is None or not open_blocks:
                outline.items.append(cell)
            elif open_blocks[-1].keyword != "TESTS":
                question.cells.append(QuestionCell(_SECTION_BY_BLOCK[open_blocks[-1].keyword], cell))
            elif cell.cell_type == "code":
                question.test_cells.append(cell)
    if len(open_blocks) > 1:
        raise _make_unclosed_error(open_blocks[-1], "the end of the notebook")
    if open_blocks:
        message = "this question has no `# END QUESTION`, so it extends to the end of the notebook."
        notes.add_note(open_blocks[0].cell_number, message)
    return outline


def _open_block(open_blocks: list[_DelimitedBlock], block: _DelimitedBlock) -> None:
    expected_depth = 0 if block.keyword == "QUESTION" else 1
    if len(open_blocks) > expected_depth:
        raise _make_unclosed_error(open_blocks[-1], f"`# BEGIN {block.keyword}` in cell {block.cell_number}")
    if len(open_blocks) < expected_depth:
        raise CellError(
            block.cell_number,
            f"`# BEGIN {block.keyword}` is outside a question. "
            "Add a raw cell with `# BEGIN QUESTION` and the question's `name` before it.",
        )
    open_blocks.append(block)


def _close_block(open_blocks: list[_DelimitedBlock], block: _DelimitedBlock) -> None:
    if all(open_block.keyword != block.keyword for open_block in open_blocks):
        raise CellError(
            block.cell_number,
            f"`# END {block.keyword}` closes no block. Add a raw cell with `# BEGIN {block.keyword}` "
            "before it, or remove it.",
        )
    if open_blocks[-1].keyword != block.keyword:
        raise _make_unclosed_error(open_blocks[-1], f"`# END {block.keyword}` in cell {block.cell_number}")
    open_blocks.pop()


def _make_unclosed_error(block: _DelimitedBlock, location: str) -> CellError:
    return CellError(
        block.cell_number,
        f"`# BEGIN {block.keyword}` is not closed before {location}. "
        f"Add a raw cell with `# END {block.keyword}`.",
    )


def _check_cell_type(cell: SourceCell, open_blocks: list[_DelimitedBlock]) -> None:
    """Raise CellError if `cell` is a delimiter of the wrong type, whose block students would receive."""
    boundary = _BOUNDARY.fullmatch(cell.source.rstrip())
    is_delimiter = boundary is not None and boundary[1] == "BEGIN"
    if is_delimiter or has_block_marker(cell):
        raise CellError(
            cell.number,
            f"`{cell.source.strip().partition('\n')[0]}` is in a {cell.cell_type} cell, where it starts no "
            "block. Change the cell's type to raw.",
        )
    if (
        open_blocks
        and open_blocks[-1].keyword == "TESTS"
        and cell.cell_type != "code"
        and cell.source.strip()
    ):
        raise CellError(
            cell.number,
            f"this {cell.cell_type} cell is in the block of tests that begins in cell "
            f"{open_blocks[-1].cell_number}. Move it out, or close that block with a raw cell `# END TESTS`.",
        )
