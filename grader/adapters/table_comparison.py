"""Comparison of two tables, with a message that names the row and the column of a difference."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.adapters.base import ValueJudge
from grader.adapters.row_matching import (
    Array,
    compute_tolerances,
    convert_to_floats,
    encode_column,
    make_key,
    match_rows,
)
from grader.adapters.table_columns import Column, format_cell
from grader.errors import Wrong
from grader.text import format_list, pluralize


class TableView(NamedTuple):
    """A table to compare. `labels` are those of `columns`, or None for the one column of a Series."""

    levels: list[Column]
    has_row_numbers: bool  # the index only numbers the rows
    labels: list[Any] | None
    columns: list[Column]

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len([*self.levels, *self.columns][0])


class TableOptions(NamedTuple):
    """What a comparison requires. These are the fields of the `Table` judge, and the defaults of `Value`."""

    row_order: bool = True
    sorted_by: Sequence[Any] = ()
    column_order: bool = False
    index: bool | None = None  # type: ignore[assignment]  # it hides `tuple.index`


class _ColumnPair(NamedTuple):
    label: Any
    location: str  # such as ", column 'mean'"
    actual: list[Any]
    expected: list[Any]


def compare_tables(actual: TableView, expected: TableView, judge: ValueJudge, name: str) -> None:
    """Raise `Wrong` unless `actual`, referred to as `name`, agrees with `expected` under `judge`."""
    options = getattr(judge, "table_options", TableOptions())
    has_labels = not expected.has_row_numbers if options.index is None else options.index
    levels = expected.levels if has_labels and expected.row_count else []
    column_indices = _match_columns(actual, expected, options, name)
    if actual.row_count > 2 * expected.row_count + 100 or not (actual.row_count and expected.row_count):
        if actual.row_count != expected.row_count:
            raise Wrong(_describe_row_counts(actual.row_count, expected.row_count, name))
        return
    if levels and len(actual.levels) != len(levels):
        raise Wrong(
            f"{name}'s index has {pluralize(len(actual.levels), 'level')}, but should have {len(levels)}."
        )
    pairs = [
        _ColumnPair(level.name, ", index", actual_level.list_cells(), level.list_cells())
        for actual_level, level in zip(actual.levels, levels, strict=False)
    ]
    for position, column_index in enumerate(column_indices):
        column = expected.columns[position]
        label = column.name if expected.labels is None else expected.labels[position]
        location = "" if expected.labels is None else f", column {format_cell(label)}"
        pairs.append(
            _ColumnPair(label, location, actual.columns[column_index].list_cells(), column.list_cells())
        )
    if not pairs:
        pairs.append(_ColumnPair(None, "", [None] * actual.row_count, [None] * expected.row_count))
    with np.errstate(all="ignore"):
        _RowComparison(pairs, len(levels), judge, name).compare_rows(options, expected.labels is None)


def _describe_row_counts(actual_count: int, expected_count: int, name: str) -> str:
    return f"{name} has {pluralize(actual_count, 'row')}, but should have {expected_count}."


def _format_labels(noun: str, labels: list[Any]) -> str:
    texts = [format_cell(label) if position < 8 else "" for position, label in enumerate(labels)]
    return f"the {noun}{'s' if len(labels) > 1 else ''} {format_list(texts)}"


def _match_columns(actual: TableView, expected: TableView, options: TableOptions, name: str) -> list[int]:
    """Return the index in `actual` of each expected column. Equal labels are paired in their order."""
    if actual.labels is None or expected.labels is None:
        return [0]
    positions_by_key = defaultdict(list)
    for position, label in reversed(list(enumerate(expected.labels))):
        positions_by_key[make_key(label)].append(position)
    indices, extra_labels = {}, []
    for index, label in enumerate(actual.labels):
        if positions := positions_by_key.get(make_key(label)):
            indices[positions.pop()] = index
        else:
            extra_labels.append(label)
    missing_labels = [label for position, label in enumerate(expected.labels) if position not in indices]
    if labels := _find_level_names(missing_labels, actual.levels):
        raise Wrong(f"{name} has {_format_labels('label', labels)} in its index, instead of in a column.")
    if labels := _find_level_names(extra_labels, expected.levels):
        raise Wrong(f"{name} has {_format_labels('label', labels)} in a column, instead of in its index.")
    if missing_labels:
        extra = f", and has {_format_labels('column', extra_labels)}" if extra_labels else ""
        raise Wrong(f"{name} lacks {_format_labels('column', missing_labels)}{extra}.")
    if extra_labels:
        raise Wrong(f"{name} should not have {_format_labels('column', extra_labels)}.")
    if options.column_order and list(indices) != sorted(indices):
        raise Wrong(f"{name} should have {_format_labels('column', expected.labels)} in this order.")
    return [indices[position] for position in sorted(indices)]


def _find_level_names(labels: list[Any], levels: list[Column]) -> list[Any]:
    """Return those of the column `labels` that name one of the index `levels`."""
    names = {level.name for level in levels if isinstance(level.name, str)}
    # Under a MultiIndex, `reset_index` gives a label such as ("city", "").
    first_parts = (label[0] if isinstance(label, tuple) and label else label for label in labels)
    return [part for part in first_parts if isinstance(part, str) and part in names]


class _RowComparison:
    """Compares the rows of `pairs`, of which the first `level_count` are levels of the index."""

    def __init__(self, pairs: list[_ColumnPair], level_count: int, judge: ValueJudge, name: str) -> None:
        self.pairs, self.level_count, self.judge, self.name = pairs, level_count, judge, name
        self.actual_count, self.expected_count = len(pairs[0].actual), len(pairs[0].expected)

    def compare_rows(self, options: TableOptions, is_series: bool) -> None:
        """Raise `Wrong` unless the rows agree, in an order that `options` allow."""
        sort_pairs = [self._find_sort_column(label, is_series) for label in options.sorted_by]
        same_order = np.arange(self.expected_count)
        if self.actual_count == self.expected_count and not self._find_difference(self.pairs, same_order):
            return
        self.codes = [encode_column(pair.actual, pair.expected, self.judge) for pair in self.pairs]
        if self.level_count:
            self._require_all_rows(match_rows(self.codes[: self.level_count]))
        matches = match_rows(self.codes)
        if self.actual_count != self.expected_count:
            self._require_all_rows(matches)
        if message := self._find_difference(self.pairs, self._complete_matches(matches)):
            raise Wrong(message)
        if sort_pairs and self._find_difference(sort_pairs, same_order):
            labels = format_list(map(format_cell, options.sorted_by))
            raise Wrong(f"{self.name} has the right rows, but they are not in the right order of {labels}.")
        if options.row_order and not sort_pairs:
            row = int(np.argmax(matches != same_order))
            raise Wrong(
                f"{self.name} has the right rows in another order: "
                f"at position {row} it should have the row {self._format_row('expected', row)}."
            )

    def _find_sort_column(self, label: Any, is_series: bool) -> _ColumnPair:
        for pair in reversed(self.pairs):
            if make_key(pair.label) == make_key(label):
                return pair
        if is_series:
            return self.pairs[-1]
        raise ValueError(f"sorted_by names {label!r}, which is neither a column nor a level of the index")

    def _format_row(self, side: str, row: int) -> str:
        """Return the label of `row` on `side`, which is "actual" or "expected", or else its first cells."""
        cells = [format_cell(getattr(pair, side)[row]) for pair in self.pairs[: self.level_count or 8]]
        return cells[0] if len(cells) == 1 else f"({', '.join(cells)})"

    def _require_all_rows(self, matches: Array) -> None:
        """Raise `Wrong` unless `matches` pairs every row of both tables."""
        differences = []
        if (missing_rows := np.flatnonzero(matches < 0)).size:
            differences.append(f"lacks the row {self._format_row('expected', int(missing_rows[0]))}")
        if (extra_rows := np.setdiff1d(np.arange(self.actual_count), matches)).size:
            differences.append(f"has the extra row {self._format_row('actual', int(extra_rows[0]))}")
        if self.actual_count != self.expected_count:
            counts = _describe_row_counts(self.actual_count, self.expected_count, self.name)
            raise Wrong(f"{counts} It {', and '.join(differences)}.")
        if differences:
            raise Wrong(f"{self.name} {', and '.join(differences)}.")

    def _complete_matches(self, matches: Array) -> Array:
        """Pair the rows that `matches` leaves unpaired: by the leading columns that agree, or in order."""
        matches = matches.copy()
        exact_codes = [codes for codes in self.codes[self.level_count :] if not codes.scaled_numbers][:8]
        key_codes = self.codes[: self.level_count] + exact_codes
        for column_count in reversed(range(self.level_count, len(key_codes) + 1)):
            missing_rows = np.flatnonzero(matches < 0)
            extra_rows = np.setdiff1d(np.arange(self.actual_count), matches)
            remaining_codes = [
                type(codes)(codes.actual[extra_rows], codes.expected[missing_rows])
                for codes in key_codes[:column_count]
            ]
            found_rows = match_rows(remaining_codes) if column_count else np.arange(missing_rows.size)
            matches[missing_rows[found_rows >= 0]] = extra_rows[found_rows[found_rows >= 0]]
        matches[matches < 0] = np.setdiff1d(np.arange(self.actual_count), matches)
        return matches

    def _find_difference(self, pairs: list[_ColumnPair], actual_rows: Array) -> str | None:
        """Describe a cell of `pairs` that differs, where `actual_rows` has the match of each expected row."""
        rows = actual_rows.tolist()
        for pair in pairs:
            actual = [pair.actual[row] for row in rows]
            if (row := self._find_wrong_cell(actual, pair.expected)) is None:
                continue
            row_name = self._format_row("expected", row) if self.level_count else str(rows[row])
            first_pair = self.pairs[0]
            if not self.level_count and pair is not first_pair and isinstance(first_pair.expected[row], str):
                row_name += f" ({format_cell(first_pair.expected[row])})"
            texts = [format_cell(cell) for cell in (actual[row], pair.expected[row])]
            if texts[0] == texts[1] and isinstance(actual[row], float):
                texts[0] = repr(actual[row])
            return f"{self.name} is wrong in row {row_name}{pair.location}: {texts[0]} should be {texts[1]}."
        return None

    def _find_wrong_cell(self, actual: list[Any], expected: list[Any]) -> int | None:
        """Return the index of a cell of `actual` that does not agree with `expected`, or None."""
        for row, (actual_cell, expected_cell) in enumerate(zip(actual, expected, strict=True)):
            if (actual_cell is None) != (expected_cell is None):
                return row
        rows = [row for row, cell in enumerate(expected) if cell is not None]
        if {type(expected[row]) for row in rows} <= {int, float, bool}:
            # The numbers are compared together, since the largest of them sets the tolerance near zero.
            if self._is_accepted([actual[row] for row in rows], [expected[row] for row in rows]):
                return None
            actual_numbers, expected_numbers = convert_to_floats(actual), convert_to_floats(expected)
            tolerances = compute_tolerances(expected_numbers, expected_numbers, self.judge)
            errors = np.nan_to_num(np.abs(actual_numbers - expected_numbers) / tolerances, nan=np.inf)
            errors[actual_numbers == expected_numbers] = 0
            rows.sort(key=(-errors).tolist().__getitem__)
            return next((row for row in rows if not self._is_accepted(actual[row], expected[row])), rows[0])
        return next((row for row in rows if not self._is_accepted(actual[row], expected[row])), None)

    def _is_accepted(self, actual: Any, expected: Any) -> bool:
        if type(actual) is type(expected) is str:
            return actual == expected
        try:
            self.judge.compare(actual, expected, self.name)
        except Wrong:
            return False
        return True
