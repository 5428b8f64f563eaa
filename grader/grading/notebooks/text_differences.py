"""Describe how a text, such as a printed table, differs from the expected one."""

import difflib
from itertools import islice, zip_longest

from grader.grading.notebooks.operand_formatting import (
    quote_code,
)
from grader.text import pluralize, truncate_text

_MAX_DIFF_LINES = 60
_MAX_LINE_CHARACTERS = 160


def describe_text_difference(subject: str, actual: str, expected: str) -> str:
    """Return a sentence on the first line in which the text `actual` of `subject` differs from `expected`."""
    actual_lines, expected_lines = actual.splitlines(), expected.splitlines()
    if not actual_lines:
        return f"{subject} is empty, but should have {pluralize(len(expected_lines), 'line')}."
    if actual.split() == expected.split():
        return f"{subject} differs from the expected text only in spaces or line breaks."
    if len(actual_lines) == len(expected_lines) == 1:
        return f"{subject} is {quote_code(actual)}, but should be {quote_code(expected)}."
    for number, (line, expected_line) in enumerate(zip_longest(actual_lines, expected_lines), 1):
        if line is None or expected_line is None:
            break
        if line.split() != expected_line.split():
            texts = [quote_code(text) if text.strip() else "empty" for text in (line, expected_line)]
            return f"{subject} differs at line {number}, which is {texts[0]}, but should be {texts[1]}."
    return f"{subject} has {pluralize(len(actual_lines), 'line')}, but should have {len(expected_lines)}."


def format_line_diff(actual: str, expected: str) -> str:
    """Return a unified diff from `expected` to `actual`, of a bounded part from their first difference."""
    actual_lines, expected_lines = actual.splitlines(), expected.splitlines()
    pairs = enumerate(zip_longest(actual_lines, expected_lines))
    start = max(0, next((index for index, pair in pairs if pair[0] != pair[1]), 0) - 2)
    old_lines, new_lines = [
        lines[start : start + 4 * _MAX_DIFF_LINES] for lines in (expected_lines, actual_lines)
    ]
    diff = list(islice(difflib.unified_diff(old_lines, new_lines, n=2, lineterm=""), 3, 4 + _MAX_DIFF_LINES))
    lines = ["…" if line.startswith("@@") else truncate_text(line, _MAX_LINE_CHARACTERS) for line in diff]
    return "\n".join([*lines[:_MAX_DIFF_LINES], *["…"] * (len(lines) > _MAX_DIFF_LINES)])
