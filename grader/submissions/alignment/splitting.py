"""Splits submitted cells at the calls of `check`, and at released cells that were merged into them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from msgspec.structs import replace

from grader.models.notebooks import SELF_TEST_CELL_ID, make_problem_id
from grader.submissions.alignment.release_index import ReleaseIndex
from grader.submissions.alignment.sources import list_code_lines, normalize_source
from grader.submissions.alignment.submitted_cells import SubmittedCell
lazy from grader.submissions.source.literals import find_enclosing_span, find_literals

_SET_UP_START = "def set_up():\n"
_SET_UP_END = re.compile(r"^grader = start_self_test\(.*", re.MULTILINE)
_CHECK_CALL = re.compile(
    r"""(?:(?:print|display)\(|\w++ = )?(?:\w++\.)?"""
    r"""check\(\s*+["']([^"'\n]{1,200}+)["']\s*+\)\)?[\s;]*+(?:#|$)"""
)
_MAX_CANDIDATES_PER_LINE = 20  # of the released cells that start with the same line

# The first line's index, the index after the last line, and the released cell's index.
type _Span = tuple[int, int, int]


def split_at_checks(cells: Sequence[SubmittedCell], release: ReleaseIndex) -> list[SubmittedCell]:
    """Return `cells` without the self-test's, and with each check of Otter's in a cell of its own."""
    result: list[SubmittedCell] = []
    is_otter = release.notebook.tool == "otter"
    for cell in map(_remove_set_up, cells):
        if cell.id.startswith(SELF_TEST_CELL_ID):
            continue
        if is_otter and cell.is_code and "check(" in cell.source and not cell.is_skipped:
            lines = cell.source.split("\n")
            result += _split_cell(cell, lines, _find_checks(lines, release), release)
        else:
            result.append(cell)
        if is_otter and not cell.is_skipped:
            result += (
                SubmittedCell(cell.location, "", "", is_code=True, problem_id=problem_id)
                for problem_id in dict.fromkeys(map(make_problem_id, cell.following_checks))
                if problem_id in release.by_problem_id
            )
    return result


def _remove_set_up(cell: SubmittedCell) -> SubmittedCell:
    """Return `cell` with blank lines in place of the code that installs the self-test, if it has that."""
    start = cell.source.find(_SET_UP_START)
    if start < 0 or not (end := _SET_UP_END.search(cell.source, start)):
        return cell
    source = cell.source[:start] + "\n" * cell.source.count("\n", start, end.end()) + cell.source[end.end() :]
    source = source if list_code_lines(source) else ""
    return replace(cell, source=source, text=normalize_source(source), id="")


def _find_checks(lines: Sequence[str], release: ReleaseIndex) -> list[_Span]:
    return [
        (number, number + 1, index)
        for number, line in enumerate(lines)
        if (call := _CHECK_CALL.match(line))
        and (index := release.by_problem_id.get(make_problem_id(call[1]))) is not None
    ]


def split_merged_cells(
    cells: Sequence[SubmittedCell], release: ReleaseIndex, absent_indices: Collection[int]
) -> list[SubmittedCell]:
    """Return `cells`, with each verbatim copy of a released cell of `absent_indices` in a cell of its own."""
    lines_by_index = {index: release.texts[index].split("\n") for index in absent_indices}
    indices_by_first_line = defaultdict(list)
    for index in sorted(absent_indices):
        # An indented cell or a comment may be a part of any statement.
        if list_code_lines(release.texts[index]) and not release.texts[index][0].isspace():
            indices_by_first_line[lines_by_index[index][0]].append(index)
    result: list[SubmittedCell] = []
    for cell in cells:
        lines = cell.source.split("\n") if cell.is_code and not cell.is_skipped else []
        numbers = [number for number, line in enumerate(lines) if line.strip()]
        texts, spans, offset = [lines[number].rstrip() for number in numbers], [], 0
        while offset < len(numbers):
            indices = indices_by_first_line.get(texts[offset], [])
            for index in indices[:_MAX_CANDIDATES_PER_LINE]:
                end = offset + len(lines_by_index[index])
                is_continued = end < len(texts) and re.match(r"\s|(else|elif|except|finally)\b", texts[end])
                if not is_continued and texts[offset:end] == lines_by_index[index]:
                    spans.append((numbers[offset], numbers[end - 1] + 1, index))
                    indices.remove(index)
                    offset = end - 1
                    break
            offset += 1
        result += _split_cell(cell, lines, spans, release)
    return result


def _split_cell(
    cell: SubmittedCell, lines: Sequence[str], spans: list[_Span], release: ReleaseIndex
) -> Iterator[SubmittedCell]:
    """Yield the `spans` of the `lines` of `cell` as their released cells, and the code between them."""
    if spans and ('"""' in cell.source or "'''" in cell.source):
        offsets, literals = [0, *accumulate(len(line) + 1 for line in lines)], find_literals(cell.source)
        spans = [span for span in spans if not find_enclosing_span(literals, offsets[span[0]])]
    if not spans:
        yield cell
        return
    # The first of the remaining parts keeps the metadata, unless that names one of `spans`.
    has_metadata = release.identify_cell(cell) not in {index for _, _, index in spans}
    offset = 0
    for start, end, index in [*spans, (len(lines), len(lines), -1)]:
        if (part := cell.extract_lines(lines, offset, start)).text:
            yield replace(part, id=cell.id, grade_id=cell.grade_id) if has_metadata else part
            has_metadata = False
        if index >= 0:
            released = release.cells[index]
            problem_id = released.problem_id if release.is_check_cell(index) else ""
            part = cell.extract_lines(lines, start, end)
            yield replace(part, id=released.id, grade_id=released.grade_id, problem_id=problem_id)
        offset = end
