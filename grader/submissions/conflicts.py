"""Splits text with Git conflict markers into the two sides of the conflict."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from typing import NamedTuple

from msgspec import Struct

lazy from grader.submissions.source.literals import find_enclosing_span, find_literals

START_MARKER = "<<<<<<<"
_MARKER = re.compile(r"(<{7,}+|\|{7,}+|>{7,}+)(?: .*)?|(={7,}+)[ \t]*")


class ConflictSides[T](NamedTuple):
    """The two versions of something that has a merge conflict."""

    first: T
    second: T
    marker_index: int  # of the line that holds the first marker


class Hunk(Struct):
    """The line indices of one conflict's markers. `base` is the `|||||||` of the diff3 style."""

    marker_size: int
    start: int
    base: int | None = None
    separators: list[int] = []
    end: int = 0


def find_hunks(lines: Sequence[str]) -> Iterator[Hunk]:
    """Yield each hunk of `lines` that has a start, a separator and an end. Hunks may be nested."""
    open_hunks: list[Hunk] = []
    for index, line in enumerate(lines):
        if not (match := _MARKER.fullmatch(line)):
            continue
        marker = match[1] or match[2]
        if marker[0] == "<":
            open_hunks.append(Hunk(len(marker), index))
        elif open_hunks and len(marker) == (hunk := open_hunks[-1]).marker_size:
            if marker[0] == "=":
                hunk.separators.append(index)
            elif marker[0] == "|":
                hunk.base, hunk.separators = index, []
            elif open_hunks.pop().separators:
                hunk.end = index
                yield hunk


def select_sides(hunks: Sequence[Hunk], line_count: int) -> ConflictSides[list[bool]] | None:
    """Return whether each of `line_count` lines belongs to each side, or None if there are no `hunks`."""
    if not hunks:
        return None
    # Difference arrays of the number of hunks that exclude a line keep nested hunks linear.
    first, second = [0] * (line_count + 1), [0] * (line_count + 1)
    for hunk in hunks:
        separator = hunk.separators[0]
        for differences, start, end in (
            (first, hunk.start, hunk.start),
            (first, hunk.base or separator, hunk.end),
            (second, hunk.start, separator),
            (second, hunk.end, hunk.end),
        ):
            differences[start] += 1
            differences[end + 1] -= 1
    return ConflictSides(
        [not count for count in accumulate(first[:-1])],
        [not count for count in accumulate(second[:-1])],
        min(hunk.start for hunk in hunks),
    )


def split_text(text: str) -> ConflictSides[str] | None:
    """Return both sides of `text`, or None if it has no conflict."""
    lines = text.split("\n") if START_MARKER in text else []
    if not (sides := select_sides(list(find_hunks(lines)), len(lines))):
        return None
    first, second = ("\n".join(compress(lines, side)) for side in (sides.first, sides.second))
    return ConflictSides(first, second, sides.marker_index)


def split_code(text: str) -> ConflictSides[str] | None:
    """Split `text` like `split_text`, but preserve line numbers and ignore markers in string literals."""
    lines = text.split("\n") if START_MARKER in text else []
    if not (hunks := list(find_hunks(lines))):
        return None
    offsets, literals = [0, *accumulate(len(line) + 1 for line in lines)], find_literals(text)
    conflicts, has_marker_in_code = [], False
    for hunk in hunks:
        # A heading in a docstring may be underlined like a separator.
        hunk.separators.sort(key=lambda index: find_enclosing_span(literals, offsets[index]) is not None)
        markers = (hunk.start, hunk.separators[0], hunk.end)
        enclosing_spans = {find_enclosing_span(literals, offsets[index]) for index in markers}
        has_marker_in_code |= None in enclosing_spans
        if None in enclosing_spans or len(enclosing_spans) > 1:
            conflicts.append(hunk)
    if not (has_marker_in_code and (sides := select_sides(conflicts, len(lines)))):
        return None
    return ConflictSides(
        _blank_unselected_lines(lines, sides.first),
        _blank_unselected_lines(lines, sides.second),
        sides.marker_index,
    )


def _blank_unselected_lines(lines: list[str], is_selected: list[bool]) -> str:
    """Replace unselected `lines` by blank lines, or by backslashes if they interrupt a continued line."""
    output_lines, filler = [], ""
    for line, is_line_selected in zip(lines, is_selected, strict=True):
        output_lines.append(line if is_line_selected else filler)
        if is_line_selected:
            filler = "\\" if line.endswith("\\") and "#" not in line else ""
    return "\n".join(output_lines)
