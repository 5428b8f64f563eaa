"""The message for text that differs from the expected text, such as printed output."""

from grader.text import pluralize

_CONTEXT_LENGTH = 60


def describe_text_difference(answer: str, expected: str, name: str) -> str:
    """Describe the first line in which `answer`, referred to as `name`, differs from `expected`."""
    if answer.rstrip("\n") == expected.rstrip("\n"):
        actual_count, expected_count = (len(text) - len(text.rstrip("\n")) for text in (answer, expected))
        suffix = pluralize(actual_count, "line break")
        return f"{name} ends with {suffix}, but should end with {expected_count}."
    actual_lines, expected_lines = (
        text.removesuffix("\n").split("\n") if text else [] for text in (answer, expected)
    )
    for number, lines in enumerate(zip(actual_lines, expected_lines, strict=False), 1):
        if lines[0] != lines[1]:
            start = max(_count_common_characters(*lines) - _CONTEXT_LENGTH, 0)
            difference = " should be ".join(_quote_line(line, start) for line in lines)
            return f"{name} differs in line {number}: {difference}.{_get_advice(*lines)}"
    counts = f"{name} has {pluralize(len(actual_lines), 'line')}, but should have {len(expected_lines)}."
    if len(actual_lines) < len(expected_lines):
        return f"{counts} The first missing line is {_quote_line(expected_lines[len(actual_lines)])}."
    return f"{counts} The first extra line is {_quote_line(actual_lines[len(expected_lines)])}."


def _quote_line(line: str, start: int = 0) -> str:
    end = start + 2 * _CONTEXT_LENGTH
    return f"{'…' if start else ''}{line[start:end]!r}{'…' if len(line) > end else ''}"


def _get_advice(actual: str, expected: str) -> str:
    if actual.rstrip() == expected.rstrip():
        return " Only the whitespace at the end of the line differs."
    if "".join(actual.split()) == "".join(expected.split()):
        return " Only the whitespace differs."
    return " Only the letter case differs." if actual.casefold() == expected.casefold() else ""


def _count_common_characters(actual: str, expected: str) -> int:
    pairs = enumerate(zip(actual, expected, strict=False))
    return next((index for index, pair in pairs if pair[0] != pair[1]), min(len(actual), len(expected)))
