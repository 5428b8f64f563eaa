"""Rejects a misspelled Otter marker, which would release a solution or a hidden test, or drop a question."""

from itertools import takewhile

from grader.course.notebooks.otter.outline import MasterOutline
from grader.course.notebooks.otter.solutions import has_solution_marker
from grader.course.notebooks.otter.source_cells import CellError, SourceCell
from grader.course.notebooks.spelling import (
    Misspelling,
    find_misspelled_marker,
    find_similar_marker,
    is_near_miss,
    iter_comments,
    list_words,
)


def _list_region_markers(*keywords: str) -> list[str]:
    return [f"{boundary} {keyword}" for keyword in keywords for boundary in ("BEGIN", "END")]


_TEXT_MARKERS = [
    *_list_region_markers("QUESTION", "SOLUTION", "PROMPT", "TESTS", "IGNORE"),
    "BEGIN ASSIGNMENT",
    "ASSIGNMENT CONFIG",
]
_CODE_MARKERS = [
    *_list_region_markers("SOLUTION", "PROMPT", "IGNORE", "TEST CONFIG"),
    "HIDDEN TEST",
    "IGNORE",
]


def validate_marker_spelling(cells: list[SourceCell]) -> None:
    """Raise CellError if one of `cells` has a misspelled marker."""
    for cell in cells:
        for index, line in enumerate(cell.lines):
            if cell.cell_type == "code":
                is_comment_line = line.lstrip().startswith("#")
                markers = [*_CODE_MARKERS, *(["TEST"] * (index == 0) if is_comment_line else ["SOLUTION"])]
                for comment in iter_comments([line]):
                    _reject_misspelling(cell, find_misspelled_marker(comment, markers))
            elif cell.cell_type == "raw" or line.isupper():
                _reject_misspelling(cell, find_misspelled_marker(line, _TEXT_MARKERS))


def validate_question_markers(outline: MasterOutline) -> None:
    """Raise CellError if a test or an unmarked solution in `outline` has a near miss of its marker."""
    for question in outline.questions:
        for cell in question.test_cells:
            leading_lines = takewhile(lambda line: line.lstrip()[:1] in ("", "#"), cell.lines)
            for words in map(list_words, iter_comments(leading_lines)):
                is_header = 0 < len(words) <= 2 and all(is_near_miss(word, "test") for word in words[1:])
                if is_header and words[0].lower() != "hidden":
                    _reject_misspelling(cell, find_similar_marker(words[:1], ["HIDDEN"]))
        solution_cells = [cell for cell in question.list_cells("solution") if cell.cell_type == "code"]
        if not any(has_solution_marker(cell.source) for cell in solution_cells):
            for cell in solution_cells:
                for line in cell.lines:
                    marker = "BEGIN SOLUTION" if line.lstrip().startswith("#") else "SOLUTION"
                    for comment in iter_comments([line]):
                        if not comment.lstrip().startswith(marker):
                            _reject_misspelling(cell, find_similar_marker(list_words(comment), [marker]))


def _reject_misspelling(cell: SourceCell, misspelling: Misspelling | None) -> None:
    if misspelling:
        raise CellError(cell.number, misspelling.format_marker_error())
