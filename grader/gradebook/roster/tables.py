"""A tolerant CSV reader: any separator and encoding, a title above the header, and empty rows."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from pathlib import PurePath
from typing import NamedTuple

lazy import chardet

from grader.errors import GraderError
from grader.models.diagnostics import SourceLocation
from grader.text import format_list, normalize_decoded_text, truncate_text

MAX_TABLE_MEGABYTES = 64
_MAX_HEADER_SEARCH_ROWS = 30
_MAX_COLUMNS = 5000
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_THOUSANDS_SEPARATED_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# The encodings that spreadsheets write. Each further candidate risks misdetection in a short table:
# Windows-1257 is omitted because chardet prefers it for Danish and Norwegian names.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "mac-roman"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
)
# chardet scores one language at a time, so it underrates a class with names from several Western ones.
_ENCODING_PRIORS: dict[str | None, float] = {"cp1252": 1.15}
_ROW_NUMBER = re.compile(r"(\d{1,5}\.?)?")
_METADATA_LABEL = re.compile(r"#.*|sep=.?|.*:")
_FORMULA_ERROR = re.compile(r"#(N/[AD]|NV|[^\W\d]+[!?]|DIV/0!|##+)")
HeaderSynonyms = Mapping[str, Iterable[str]]


def normalize_header(header: str) -> str:
    """Return `header` in lower case, with each run of punctuation and spaces as one space."""
    return re.sub(r"[\W_]+", " ", header.casefold()).strip()


class TableRow(NamedTuple):
    """A row that starts at `line`. `cells` are as they were saved, one for each header."""

    line: int
    cells: list[str]

    def get_cell(self, index: int | None) -> str:
        """Return the cell at `index` with its whitespace collapsed, or "" if `index` is None."""
        return "" if index is None else " ".join(self.cells[index].split())


@dataclass
class CsvTable:
    """The `headers` and data `rows` of the CSV file `name`."""

    name: str
    headers: list[str]
    rows: list[TableRow]

    @cached_property
    def normalized_headers(self) -> list[str]:
        """The headers after `normalize_header`."""
        return list(map(normalize_header, self.headers))

    def find_column(self, *names: str) -> int | None:
        """Return the index of the first of `names` that is a header. Raise GraderError for a duplicate."""
        for name in map(normalize_header, names):
            if self.normalized_headers.count(name) > 1:
                raise GraderError(f"{self.name} has two columns called '{name}'. Remove one.")
            if name in self.normalized_headers:
                return self.normalized_headers.index(name)
        return None

    def reject_unknown_columns(
        self, used_indices: Collection[int | None], names: Collection[str], ignorable: Collection[str]
    ) -> None:
        """Raise GraderError for a column with values, unless it is in `used_indices` or `ignorable`.

        The message suggests one of `names`.
        """
        for index, header in enumerate(self.headers):
            is_known = index in used_indices or self.normalized_headers[index] in ignorable
            if not is_known and (row := next((row for row in self.rows if row.get_cell(index)), None)):
                reason = f"the column '{header}' is not understood" if header else "a column has no header"
                raise GraderError(
                    f"{self.locate_row(row)}: {reason}, so its value "
                    f"'{truncate_text(row.get_cell(index), 40)}' "
                    f"would be ignored. Remove the column, or use one of these: {format_list(names, 12)}."
                )

    def iter_records(
        self, synonyms: HeaderSynonyms, ignorable: Collection[str]
    ) -> Iterator[tuple[SourceLocation, dict[str, str]]]:
        """Yield each row's location, and its cells by the keys of `synonyms`.

        Raise GraderError for a formula error, or for another column with values unless it is `ignorable`.
        """
        columns = {name: self.find_column(name, *aliases) for name, aliases in synonyms.items()}
        self.reject_unknown_columns(columns.values(), synonyms, ignorable)
        for row in self.rows:
            record = {name: row.get_cell(index) for name, index in columns.items()}
            if error := next(filter(_FORMULA_ERROR.fullmatch, record.values()), None):
                raise GraderError(f"{self.locate_row(row)}: '{error}' is a spreadsheet's error, not a value.")
            yield self.locate_row(row), record

    def locate_row(self, row: TableRow) -> SourceLocation:
        """Return the file and line of `row`."""
        return SourceLocation(self.name, row.line)


HeaderPredicate = Callable[[list[str], list[str]], bool]


def make_header_predicate(*required_names: Iterable[str]) -> HeaderPredicate:
    """Return a predicate for a header row that has one name from each of `required_names`."""
    name_sets = [set(map(normalize_header, names)) for names in required_names]
    return lambda headers, next_row: all(
        not names.isdisjoint(map(normalize_header, headers)) for names in name_sets
    )


def decode_table(content: bytes, name: str) -> str:
    """Decode `content`, the file `name`, in the encoding that chardet detects."""
    candidates = chardet.detect_all(
        content,
        ignore_threshold=True,
        max_bytes=MAX_TABLE_MEGABYTES * 2**20,
        include_encodings=_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )
    detection = max(
        candidates, key=lambda result: result["confidence"] * _ENCODING_PRIORS.get(result["encoding"], 1)
    )
    try:
        return normalize_decoded_text(content.decode(detection["encoding"] or "utf-8"))
    except UnicodeError:
        raise GraderError(f"{name} is not text in a supported encoding. Save it as CSV UTF-8.") from None


def read_table(content: bytes, name: str, is_header: HeaderPredicate, header_description: str) -> CsvTable:
    """Parse `content`, the file `name`, or raise GraderError.

    `is_header` is called with each of the first rows and the row after it. `header_description` is for the
    error if it accepts none.
    """
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise GraderError(f"{name} is a workbook or an archive. Save it as CSV.")
    text = decode_table(content, name)
    candidates = list(_find_header_candidates(text, name, is_header))
    if not candidates:
        raise GraderError(f"{name} has no header row with {header_description}.")
    _, header_index, separator = max(candidates, key=_rank_header)
    all_rows = list(_iter_rows(text, separator, name, strict=True))
    preamble, (header, *rows) = all_rows[:header_index], all_rows[header_index:]
    if len(header.cells) > _MAX_COLUMNS:
        raise GraderError(f"{name} has more than {_MAX_COLUMNS} columns.")
    saved_width = len(header.cells)
    while not header.cells[-1].strip():
        header.cells.pop()
    start, width = _count_leading_empty_cells(header), len(header.cells)
    rows = [row for row in rows if row.cells[:width] != header.cells]
    for row in rows:
        # An unquoted decimal comma, as in 1,5, shifts an empty cell past the last column.
        is_shifted = (
            separator == "," and len(row.cells) > saved_width and any(map(_are_digits, pairwise(row.cells)))
        )
        if is_shifted or any(cell.strip() for cell in row.cells[width:]):
            raise GraderError(
                f"{SourceLocation(name, row.line)} has more cells than the header. "
                f"Put quotes around a cell that holds a {separator!r}."
            )
        if value := next(
            (cell for cell in row.cells[:start] if not _ROW_NUMBER.fullmatch(cell.strip())), None
        ):
            raise GraderError(
                f"{SourceLocation(name, row.line)}: a column has no header, so its value "
                f"'{truncate_text(value, 40)}' would be ignored. Name the column, or remove it."
            )
        row.cells[:] = (row.cells + [""] * (width - len(row.cells)))[start:width]
    table = CsvTable(name, [cell.strip() for cell in header.cells[start:]], rows)
    # An empty row ends a title, unless the rows above it have another header.
    has_earlier_header = any(
        other.row_index < header_index and other.separator == separator for other in candidates
    )
    if preamble and (preamble[-1].line + 1 == header.line or has_earlier_header):
        _reject_data_above_header(
            table, [TableRow(line, cells[start:]) for line, cells in preamble], header.line
        )
    return table


class _HeaderCandidate(NamedTuple):
    cell_count: int
    row_index: int
    separator: str


def _find_header_candidates(text: str, name: str, is_header: HeaderPredicate) -> Iterator[_HeaderCandidate]:
    for separator in ",;\t|":
        first_rows = list(islice(_iter_rows(text, separator, name, strict=False), _MAX_HEADER_SEARCH_ROWS))
        for index, (row, next_row) in enumerate(pairwise([*first_rows, TableRow(0, [])])):
            start = _count_leading_empty_cells(row)
            if is_header(row.cells[start:], next_row.cells[start:]):
                yield _HeaderCandidate(sum(map(bool, row.cells)), index, separator)


def _rank_header(candidate: _HeaderCandidate) -> tuple[int, int, bool, str]:
    """Prefer more non-empty cells, then an earlier row, then the comma."""
    return candidate.cell_count, -candidate.row_index, candidate.separator == ",", candidate.separator


def _reject_data_above_header(table: CsvTable, preamble: list[TableRow], header_line: int) -> None:
    """Raise GraderError if a row of `preamble` has the data's cell types, as after sorting a sheet."""
    row_types = {frozenset(_classify_cells(row)) for row in table.rows}
    cell_types = frozenset[tuple[int, str]]().union(*row_types)
    minimum_cell_count = min(2, len(table.headers), *map(len, row_types))
    file_stem = normalize_header(PurePath(table.name).stem).rpartition(" ")[2]
    for row in preamble:
        types, label = _classify_cells(row), row.get_cell(0) if row.cells else ""
        is_title = _METADATA_LABEL.fullmatch(label) or file_stem in normalize_header(label).split()
        if is_title or len(types) < minimum_cell_count:
            continue
        if types <= cell_types or not table.rows:
            raise GraderError(
                f"{table.locate_row(row)} looks like data, but the header is at line {header_line}. "
                "Move the header to the top, or put an empty row between a title and the header."
            )


def _classify_cells(row: TableRow) -> set[tuple[int, str]]:
    """Return the index and type of each non-empty cell. In the first cell, an id and a name differ."""
    types = set()
    for index in range(len(row.cells)):
        if is_number(cell := row.get_cell(index)):
            types.add((index, "number"))
        elif "@" in cell:
            types.add((index, "email"))
        elif cell:
            types.add((index, "words" if index == 0 and " " in cell else "text"))
    return types


def _are_digits(cells: tuple[str, str]) -> bool:
    return all(map(str.isdigit, cells))


def _count_leading_empty_cells(header: TableRow) -> int:
    return next(index for index, cell in enumerate(header.cells) if cell.strip())


def _iter_rows(text: str, separator: str, name: str, strict: bool) -> Iterator[TableRow]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines = io.StringIO(text).readlines() if strict else []
    line = 1
    csv.field_size_limit(MAX_TABLE_MEGABYTES * 2**20)
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield TableRow(line, cells)
        start, line = line, reader.line_num + 1
        # An unclosed quote includes the following rows in its cell, up to the next quote if there is one.
        if strict and "\n" in "".join(cells) and not _is_valid_csv(lines[start - 1 : line - 1], separator):
            raise GraderError(f"{SourceLocation(name, start)} opens a quote that is never closed.")


def _is_valid_csv(lines: list[str], separator: str) -> bool:
    """Return whether `lines` parse strictly, apart from spaces after a quote."""
    stripped_lines = (re.sub(r'"[ \xa0]+', '"', line) for line in lines)
    try:
        list(csv.reader(stripped_lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def is_number(text: str) -> bool:
    """Return whether `text` is a number, with a decimal point or comma."""
    return _NUMBER.fullmatch(text) is not None


def parse_bounded_number(text: str, location: SourceLocation | str, maximum: float) -> float:
    """Parse `text` as a number from 0 to `maximum`, or raise a GraderError that names `location`."""
    if not is_number(text):
        raise GraderError(f"{location}: '{truncate_text(text, 40)}' is not a number.")
    if _THOUSANDS_SEPARATED_NUMBER.fullmatch(text) and int(re.sub("[.,]", "", text)) <= maximum:
        raise GraderError(f"{location}: '{text}' may be thousands. Write no more than two decimals.")
    value = float(text.replace(",", "."))
    if not 0 <= value <= maximum:
        raise GraderError(f"{location}: {text} is not between 0 and {maximum:g}.")
    return value
