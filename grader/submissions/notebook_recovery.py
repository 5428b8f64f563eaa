"""Extracts the cells of a notebook that is not valid JSON, or whose fields have the wrong types.

Only the keys of cells and the nesting depth are interpreted, so the rest of the file may hold anything.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import UNSET

from grader.submissions.cells import JsonCell
from grader.text import decode_text

_STRING = rb'"(?:[^"\\]++|\\[\s\S])*+"'
_CELLS_KEY = re.compile(rb'"cells"\s*+:\s*+\[')
_CELL_TYPE_KEY = re.compile(rb'"cell_type"\s*+:')
_NOTEBOOK_END = re.compile(rb'"nbformat"|\n\}|\Z')
# A string must precede a delimiter, so that the scan resynchronizes after a stray quote.
_TOKEN = re.compile(
    rb"(?:\n(?P<indent>[ \t]*+))?"
    rb'(?:"(?P<key>cells|cell_type|source|input|metadata|nbformat)"\s*+:|(?P<close>[\]}]))'
    rb'|%b(?=[\0- ]*+[,:\]}"]|[ \t]*+[\r\n])|\\["\\]|(?P<open>[\[{])' % _STRING
)
# Without a comma or a line break between them, two strings are one string with unescaped quotes.
_SOURCE_LINES = re.compile(
    rb'\s*+\[(?:[\s,]*+%b(?=[ \t]*+[,\]\r\n]|(?<=\\n")|\Z))*+(?P<end>[\s,]*+\])?' % _STRING
)
_SOURCE_STRING = re.compile(rb'\s*+(?:%b|null)(?P<end>(?=\s*+[,}]|\s*+"\w++"\s*+:))?' % _STRING)
_TYPE_NAME = re.compile(rb'\s*+"(\w++)"')
_NULL_RUN = b"\0" * 16  # long enough to have overwritten a cell's source
_CELL_DEPTH = 2  # inside the array of cells, and inside one of its objects


class RecoveryResult(NamedTuple):
    """The cells that were recovered from a corrupt notebook."""

    cells: list[JsonCell]
    is_truncated: bool  # the array of cells does not end
    may_have_lost_source: bool


def recover_cells(content: bytes) -> RecoveryResult:
    """Return the cells that can be recovered from `content`, a notebook that failed to decode."""
    scanner, offset = _CellScanner(content), 0
    has_worksheets = content.find(b'"worksheets"', 0, 2**16) >= 0  # format 3: an array of cells in each
    while array := _CELLS_KEY.search(content, offset):
        offset = scanner.scan_array(array)
        if not has_worksheets:
            break
    if not offset:
        return RecoveryResult([], is_truncated=False, may_have_lost_source=True)
    # After a stray bracket, the array may seem to end before its last cell.
    end = _NOTEBOOK_END.search(content, offset)
    is_lossy = (
        scanner.has_lost_source
        or scanner.is_truncated
        or any(cell.source is None or cell.cell_type is UNSET for cell in scanner.cells)
        or _CELL_TYPE_KEY.search(content, offset, end.start() if end else offset) is not None
        or _CELLS_KEY.search(content, offset) is not None  # another notebook was appended
        or content.find(_NULL_RUN, content.find(b'"cells"'), offset) >= 0
    )
    return RecoveryResult(scanner.cells, scanner.is_truncated, is_lossy)


class _CellScanner:
    """Scans corrupt JSON for cells.

    Outputs and metadata have the same keys as cells, so only keys at `_CELL_DEPTH` count. If the JSON is
    indented, indentation overrides the depth, which a missing or extra bracket shifts.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.cells: list[JsonCell] = []
        self.is_truncated = self.has_lost_source = False

    def scan_array(self, array: re.Match[bytes]) -> int:
        """Read the cells that follow the key `array`, and return the offset at which they end."""
        array_indent = self.content[max(0, array.start() - 100) : array.start()].rpartition(b"\n")[2]
        cell_indent: bytes | None = None
        depth, is_new_object, end = 1, True, None
        for token in _TOKEN.finditer(self.content, array.end()):
            key, indent = token["key"], token["indent"]
            if cell_indent and indent == array_indent and token["close"] != b"}":
                return token.start()
            if key == b"cells" and end:
                return end
            if token["open"]:
                depth += 1
                is_new_object |= depth == _CELL_DEPTH
            elif token["close"]:
                depth -= 1
                if depth == 0 and token["close"] == b"]" and end is None:
                    end = token.end()
            elif key in (b"cell_type", b"source", b"input"):
                is_at_cell_depth = depth == _CELL_DEPTH and end is None
                if is_at_cell_depth and not self.cells:
                    cell_indent = indent
                has_cell_indent = bool(cell_indent) and indent == cell_indent
                is_nested = cell_indent and indent and len(indent) > len(cell_indent) + 1
                if has_cell_indent or (is_at_cell_depth and not is_nested):
                    self._read_member(token, is_new_object and is_at_cell_depth)
                    depth, is_new_object, end = _CELL_DEPTH, False, None
        self.is_truncated = end is None
        return end or len(self.content)

    def _read_member(self, token: re.Match[bytes], is_new_object: bool) -> None:
        field = "cell_type" if token["key"] == b"cell_type" else "source"
        if is_new_object or not self.cells or getattr(self.cells[-1], field) not in (None, UNSET):
            self.cells.append(JsonCell())
        if field == "cell_type":
            name = _TYPE_NAME.match(self.content, token.end())
            # The default is the same as for a cell without a type in a valid file.
            self.cells[-1].cell_type = name[1].decode() if name else "code"
            return
        value = _SOURCE_LINES.match(self.content, token.end()) or _SOURCE_STRING.match(
            self.content, token.end()
        )
        if value is None or value["end"] is None or b"\0" in value[0]:
            self.has_lost_source = True
        if value:
            self.cells[-1].source = "".join(self._decode_strings(value[0]))

    def _decode_strings(self, value: bytes) -> Iterator[str]:
        """Yield the strings in `value`, decoded alone so that invalid bytes elsewhere have no effect."""
        for literal in re.findall(
            _STRING.decode(), value.decode() if value.isascii() else decode_text(value)
        ):
            try:
                text = json.loads(literal, strict=False)
            except ValueError:
                self.has_lost_source = True
                return
            yield re.sub("[\ud800-\udfff]", "\ufffd", text)  # `json` has already joined the valid pairs
