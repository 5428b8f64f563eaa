"""Parses the format of Otter 1 to 4 ("v0"): `BEGIN QUESTION` in a fence, and cells that start `# TEST`."""

import re

from msgspec.structs import replace

from grader.course.notebooks.otter.config import QuestionConfig, parse_config
from grader.course.notebooks.otter.outline import MasterOutline, OtterQuestion, QuestionCell
from grader.course.notebooks.otter.source_cells import CellError, SourceCell

_HEADER = re.compile(r"\s*(?:#\s*)?BEGIN (QUESTION|ASSIGNMENT)\s*")
_TEST_HEADER = re.compile(
    r'##\s*(?:hidden\s*)?test\s*##|#\s*(?:hidden\s*)?test|"""\s*#\s*BEGIN\s*TEST\s*CONFIG', re.IGNORECASE
)
_MARKDOWN_SOLUTION = re.compile(
    r"^(?:<strong>|\*\*)solution:?(?:</strong>|\*\*)", re.IGNORECASE | re.MULTILINE
)
_SOLUTION_CELL_HEADER = re.compile(r"##\s*solution\s*##\s*", re.IGNORECASE)


def has_legacy_marker(cell: SourceCell) -> bool:
    """Return whether `cell` configures a question or the assignment in the legacy format."""
    return _find_header(cell) is not None


def is_markdown_solution(cell: SourceCell) -> bool:
    """Return whether `cell` is Markdown with a line that starts with a bold `Solution`."""
    return cell.cell_type == "markdown" and _MARKDOWN_SOLUTION.search(cell.source) is not None


def is_solution_copy(cell: SourceCell) -> bool:
    """Return whether `cell` starts with `## Solution ##`, which marks the solved copy of a prompt cell."""
    return cell.cell_type == "code" and _SOLUTION_CELL_HEADER.fullmatch(cell.first_line) is not None


def _is_test_cell(cell: SourceCell, is_test_expected: bool) -> bool:
    """Return whether `cell` is a test. Unless `is_test_expected`, `# Test your code` is only a comment."""
    header = _TEST_HEADER.match(cell.first_line)
    if cell.cell_type != "code" or header is None:
        return False
    has_more_text = bool(cell.first_line[header.end() :].strip(" #"))
    return is_test_expected or not has_more_text or "TEST" in header[0] or "hidden" in header[0].lower()


def _find_header(cell: SourceCell) -> tuple[str, int] | None:
    """Return the keyword and the line index of the `BEGIN` line that directly follows a fence in `cell`."""
    lines = cell.lines
    if cell.cell_type == "raw" and (header := _HEADER.fullmatch(lines[0])) and header[1] == "ASSIGNMENT":
        return header[1], 0
    for index in range(1, len(lines) if cell.cell_type != "code" else 0):
        if lines[index - 1].lstrip().startswith("```") and (header := _HEADER.fullmatch(lines[index])):
            return header[1], index
    return None


def _find_closing_fence(cell: SourceCell, header_index: int) -> int:
    lines = cell.lines
    for index in range(header_index, len(lines)):
        if lines[index].lstrip().startswith("```"):
            return index
    if header_index == 0:  # a raw cell needs no fence
        return len(lines)
    raise CellError(cell.number, f"the block `{lines[header_index].strip()}` is not closed. End it with ```.")


def parse_legacy_cells(cells: list[SourceCell]) -> MasterOutline:
    """Return the outline of `cells`. A question is a statement, one solution cell, and then its tests."""
    outline = MasterOutline(is_legacy=True)
    question: OtterQuestion | None = None
    for cell in cells:
        if header := _find_header(cell):
            question = _read_header_cell(outline, cell, *header)
        elif question is not None and _extend_question(question, cell):
            continue
        elif _is_test_cell(cell, is_test_expected=False):
            raise CellError(
                cell.number,
                f"it starts with `{cell.first_line.strip()}`, but does not follow a question's solution cell "
                "or another test. Move it there or, if it is not a test, reword its first line.",
            )
        else:
            question = None
            outline.items.append(cell)
    return outline


def _read_header_cell(
    outline: MasterOutline, cell: SourceCell, keyword: str, header_index: int
) -> OtterQuestion | None:
    """Add the configuration or the question in `cell` to `outline`, and return the question."""
    lines, stop = cell.lines, _find_closing_fence(cell, header_index)
    config_text = "\n".join(lines[header_index + 1 : stop])
    if _find_header(replace(cell, source="\n".join(["", *lines[stop + 1 :]]))):
        raise CellError(cell.number, "it has more than one `BEGIN` block. Move each to a cell of its own.")
    if keyword == "ASSIGNMENT":
        outline.config_cells.append(replace(cell, source=config_text))
        return None
    question = OtterQuestion(
        cell.number, parse_config(config_text, QuestionConfig, cell.number, "`BEGIN QUESTION`")
    )
    if any(map(str.strip, [*lines[: header_index - 1], *lines[stop + 1 :]])):
        lines[header_index - 1], lines[stop] = "<!--", "-->"
        statement = replace(cell, source="\n".join(lines))
        question.cells.append(
            QuestionCell("solution" if is_markdown_solution(cell) else "statement", statement)
        )
    outline.items.append(question)
    return question


def _extend_question(question: OtterQuestion, cell: SourceCell) -> bool:
    """Add `cell` to `question` and return True, unless the question ends before `cell`."""
    last_item = question.cells[-1] if question.cells else None
    has_solution = last_item is not None and last_item.section == "solution"
    if _is_test_cell(cell, is_test_expected=has_solution or bool(question.test_cells)):
        question.test_cells.append(cell)
    elif question.test_cells:
        return False
    elif question.config.manual and is_markdown_solution(cell):
        question.cells.append(QuestionCell("solution", cell))
    elif last_item and has_solution and last_item.cell.number != question.cell_number:
        if last_item.cell.cell_type != "code" or not is_solution_copy(cell):
            return False
        last_item.section = "prompt"
        question.cells.append(QuestionCell("solution", cell))
    elif cell.cell_type == "code" or is_markdown_solution(cell):
        question.cells.append(QuestionCell("solution", cell))
    else:
        question.cells.append(QuestionCell("prompt" if question.config.manual else "statement", cell))
    return True
