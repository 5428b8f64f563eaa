"""Locating the source line of a failure that only typesetting detects, such as a corrupt picture."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

from grader.course.release import typesetting
from grader.course.release.markup.normalization import NormalizedText
from grader.course.release.markup.sources import MarkupIssue


def locate_failure(texts: Sequence[NormalizedText], assignment_directory: Path) -> MarkupIssue | None:
    """Bisect for the shortest prefix of `texts` that fails as all of them do. Return None if they do not.

    Pictures are read from `assignment_directory`.
    """
    line_ends = [
        (index, match.end()) for index, text in enumerate(texts) for match in re.finditer(".+", text.markdown)
    ]

    def get_failure(line_end: tuple[int, int]) -> str:
        index, offset = line_end
        prefix = "\n\n".join([*(text.markdown for text in texts[:index]), texts[index].markdown[:offset]])
        try:
            typesetting.typeset_markdown(prefix, {"title": "Prefix"}, assignment_directory)
        except typesetting.TypesettingError as error:
            return error.reason
        return ""

    if not line_ends or not (reason := get_failure(line_ends[-1])):
        return None
    index, offset = line_ends[bisect_left(line_ends, True, key=lambda end: get_failure(end) == reason)]
    return MarkupIssue(texts[index].source.path, texts[index].get_line(offset - 1), reason)
