"""Finds the solution, hidden test and mark scheme regions of a cell, and removes them for the release."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from grader.course.notebooks.nbgrader.config import NbgraderConfig
from grader.course.notebooks.spelling import Misspelling, find_misspelled_marker, iter_comments
from grader.errors import BuildError

type RegionKind = Literal["solution", "hidden tests", "mark scheme"]

# A line that holds only a marker, in a spelling that nbgrader may not know.
_MARKER_LINE = re.compile(
    r"[\W_]*+(?:(?P<begin>begin|start)|end)[\s_-]*+(?:of )?"
    r"(?:(?P<solution>solutions?)|(?P<hidden>hidden(?:[\s_-]*+tests?)?)|mark(?:ing)?[\s_-]*+scheme)[\W_]*+",
    re.IGNORECASE,
)
_INLINE_CODE = re.compile(r"(?<!`)(`{1,2}+)[^`]++\1")
# What separates the two delimiters in a sentence about them.
_CONJUNCTION = re.compile(r"\W*+(?:(?:and|to|or)\W*+)?")


class RegionDelimiters(NamedTuple):
    """The texts that begin and end a region of `kind`, anywhere in a line."""

    kind: RegionKind
    begin: str
    end: str


class MarkedRegion(NamedTuple):
    """The lines from `first_index` to `last_index`, which include the markers."""

    kind: RegionKind
    first_index: int
    last_index: int
    is_standard: bool  # it begins with the exact delimiter


class _RegionMarker(NamedTuple):
    line_index: int
    is_begin: bool
    is_standard: bool
    is_misspelled: bool = False


class CellRegions:
    """The regions of `source`. Raise BuildError, naming `location`, if one is malformed.

    `notes` describe the unpaired markers.
    """

    def __init__(self, source: str, is_code: bool, config: NbgraderConfig, location: str) -> None:
        self.notes: list[str] = []
        self._lines, self._is_code, self._location = source.split("\n"), is_code, location
        self.stub = config.code_stub if is_code else config.text_stub
        self._marker_indexes: set[int] = set()
        self._validate_directives(config)
        self._regions = [
            region for delimiters in _list_delimiters(config) for region in self._pair_markers(delimiters)
        ]

    def has_region(self, kind: RegionKind) -> bool:
        """Return whether the cell has a region of `kind`."""
        return any(region.kind == kind for region in self._regions)

    def get_line_indexes(self, *kinds: RegionKind) -> set[int]:
        """Return the indexes of the lines in the regions of `kinds`, or of any kind if none is given."""
        return {
            index
            for region in self._regions
            if region.kind in kinds or not kinds
            for index in range(region.first_index, region.last_index + 1)
        }

    def render_release(self, is_solution: bool, uses_stubs: bool = True) -> str:
        """Return the source for students. If `is_solution` and no region is standard, it is only the stub."""
        solutions = [region for region in self._regions if region.kind == "solution"]
        if is_solution and not any(region.is_standard for region in solutions):
            return self.stub
        stub_indexes = {region.first_index for region in solutions if uses_stubs}
        stub_indexes -= self.get_line_indexes("hidden tests", "mark scheme")
        removed_indexes = self.get_line_indexes() | self._marker_indexes
        lines = []
        for index, line in enumerate(self._lines):
            if index in stub_indexes:
                indentation = line[: len(line) - len(line.lstrip())]
                lines += [indentation + stub_line for stub_line in self.stub.split("\n")]
            elif index not in removed_indexes:
                lines.append(line)
        return "\n".join(lines)

    def render_answer(self) -> str:
        """Return the source without its markers and its mark scheme."""
        removed_indexes = self._marker_indexes | self.get_line_indexes("mark scheme")
        return "\n".join(line for index, line in enumerate(self._lines) if index not in removed_indexes)

    def render_mark_scheme(self) -> str:
        """Return the lines of the mark scheme, without its markers."""
        indexes = self.get_line_indexes("mark scheme") - self._marker_indexes
        return "\n".join(self._lines[index] for index in sorted(indexes))

    def _validate_directives(self, config: NbgraderConfig) -> None:
        """Raise BuildError if a comment is a near miss of an autotest directive of `config`."""
        directives = [config.autotest_delimiter, f"{config.hashed_delimiter} {config.autotest_delimiter}"]
        for number, line in enumerate(self._lines if self._is_code else (), 1):
            if misspelling := self._find_misspelling(line, directives):
                raise BuildError(f"{self._location}, line {number}: {misspelling.format_marker_error()}")

    def _find_misspelling(self, line: str, markers: list[str]) -> Misspelling | None:
        texts = iter_comments([line]) if self._is_code else [line]
        return next(filter(None, (find_misspelled_marker(text, markers) for text in texts)), None)

    def _pair_markers(self, delimiters: RegionDelimiters) -> Iterator[MarkedRegion]:
        begin: _RegionMarker | None = None
        has_region = False
        for marker in self._find_markers(delimiters):
            if marker.is_begin and begin is None:
                begin = marker
            elif marker.is_begin and begin:
                if begin.is_standard and marker.is_standard:
                    raise BuildError(
                        f"{self._location}, line {marker.line_index + 1}: `{delimiters.begin}` is inside the "
                        f"region that begins at line {begin.line_index + 1}. "
                        f"Close that one with `{delimiters.end}` first."
                    )
                if marker.is_standard:  # the earlier line was an ordinary comment
                    begin = marker
            elif begin:
                yield MarkedRegion(delimiters.kind, begin.line_index, marker.line_index, begin.is_standard)
                if begin.line_index != marker.line_index:
                    self._marker_indexes |= {begin.line_index, marker.line_index}
                begin, has_region = None, True
            elif marker.is_standard:
                self._marker_indexes.add(marker.line_index)
                if not has_region:  # the opening marker may be misspelled
                    self.notes.append(
                        f"line {marker.line_index + 1} has `{delimiters.end}` without `{delimiters.begin}`, "
                        "so the lines before it are not released."
                    )
                    has_region = True
                    yield MarkedRegion(delimiters.kind, 0, marker.line_index, is_standard=False)
        if begin and begin.is_standard:
            raise BuildError(
                f"{self._location}, line {begin.line_index + 1}: `{delimiters.begin}` has no "
                f"`{delimiters.end}` after it. Close the region in the same cell."
            )
        if begin and begin.is_misspelled:
            yield MarkedRegion(delimiters.kind, begin.line_index, len(self._lines) - 1, is_standard=False)
        elif begin:
            self.notes.append(
                f"line {begin.line_index + 1} resembles `{delimiters.begin}`, but no `{delimiters.end}` "
                "follows, so it begins no region."
            )

    def _find_markers(self, delimiters: RegionDelimiters) -> list[_RegionMarker]:
        markers: list[_RegionMarker] = []
        for index, line in enumerate(self._lines):
            is_comment_or_text = not self._is_code or line.lstrip().startswith("#")
            match = _MARKER_LINE.fullmatch(line) if is_comment_or_text else None
            # In Markdown, a delimiter in backticks is a mention, unless it is all that the line holds.
            is_literal = self._is_code or match or line.strip("` \t") in (delimiters.begin, delimiters.end)
            text = line if is_literal else _INLINE_CODE.sub("", line)
            _, begin, rest = text.partition(delimiters.begin)
            content, end, _ = rest.partition(delimiters.end)
            if begin and end:
                if not _CONJUNCTION.fullmatch(content):
                    markers += [_RegionMarker(index, True, True), _RegionMarker(index, False, True)]
            elif begin or delimiters.end in text:
                if not begin and markers and not markers[-1].is_begin and not markers[-1].is_standard:
                    markers.pop()  # that line was an ordinary comment inside the region
                markers.append(_RegionMarker(index, bool(begin), is_standard=True))
            elif match and _get_marker_kind(match) == delimiters.kind:
                markers.append(_RegionMarker(index, bool(match["begin"]), is_standard=False))
            elif misspelling := self._find_misspelling(text, [delimiters.begin, delimiters.end]):
                self.notes.append(
                    f"line {index + 1} has `{misspelling.actual}`, which is read as `{misspelling.expected}`."
                )
                is_begin = misspelling.expected == delimiters.begin
                markers.append(_RegionMarker(index, is_begin, is_standard=False, is_misspelled=True))
        return markers


def _list_delimiters(config: NbgraderConfig) -> list[RegionDelimiters]:
    return [
        RegionDelimiters("solution", config.begin_solution_delimiter, config.end_solution_delimiter),
        RegionDelimiters(
            "hidden tests", config.begin_hidden_tests_delimiter, config.end_hidden_tests_delimiter
        ),
        RegionDelimiters("mark scheme", config.begin_mark_scheme_delimiter, config.end_mark_scheme_delimiter),
    ]


def _get_marker_kind(match: re.Match[str]) -> RegionKind:
    return "solution" if match["solution"] else "hidden tests" if match["hidden"] else "mark scheme"
