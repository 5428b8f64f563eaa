"""Deciding whether an unnamed integer index holds data, or the row numbers that a filter or a sort leaves.

pandas does not record which, so the evidence is the labels themselves and the arguments of the call.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.adapters.base import TypeAdapter

type Labels = NDArray[Any]

_MAX_DEPTH = 3  # of the containers that are searched among the arguments
_MIN_PATTERN_LENGTH = 3  # fewer labels form a pattern by chance


class ArgumentSummary(NamedTuple):
    """The integers among a call's arguments, and upper bounds for the row numbers that they can give."""

    columns: list[Labels]  # the integer columns, arrays, lists and dict keys
    indices: list[Labels]  # the integer indices of the tables
    scalars: list[int]
    entry_count: int  # `melt` and `stack` give one row for each entry
    table_row_count: int


def summarize_arguments(args: tuple[Any, ...]) -> ArgumentSummary:
    """Return the summary of the decoded arguments `args`."""
    sequences, indices, table_row_count = [], [], 0
    for value in _iter_containers(args, _MAX_DEPTH):
        if isinstance(value, TypeAdapter) and {"DataFrame", "Series"} & {*value.get_type_names()}:
            table: Any = value
            columns = table.columns if hasattr(table, "columns") else [table.column]
            sequences += [column.get_plain_values() for column in columns]
            indices += [level.get_plain_values() for level in table.index.levels]
            table_row_count += len(table.index)
        else:
            sequences.append(value.get_plain_value() if isinstance(value, TypeAdapter) else value)
    sequences = [sequence for sequence in sequences if isinstance(sequence, list | np.ndarray)]
    return ArgumentSummary(
        _select_integers(sequences),
        _select_integers(indices),
        [value for value in args if type(value) is int],
        sum(sequence.size if isinstance(sequence, np.ndarray) else len(sequence) for sequence in sequences),
        table_row_count,
    )


def _iter_containers(values: Any, depth: int) -> Iterator[Any]:
    """Yield the adapters, arrays and containers among `values`, to `depth` levels. Containers are lists."""
    for value in values:
        if isinstance(value, TypeAdapter | np.ndarray):
            yield value
        elif isinstance(value, list | tuple | set | dict) and depth:
            yield list(value)
            if isinstance(value, dict):
                yield list(value.values())
            yield from _iter_containers(value.values() if isinstance(value, dict) else value, depth - 1)


def _select_integers(sequences: list[Any]) -> list[Labels]:
    arrays = (
        np.asarray(sequence)
        for sequence in sequences
        if isinstance(sequence, np.ndarray) or {*map(type, sequence)} == {int}
    )
    return [array.ravel() for array in arrays if array.dtype.kind in "iu"]


def is_label_comparison_required(
    actual: Labels | None, expected: Labels, arguments: ArgumentSummary, is_data_by_default: bool
) -> bool:
    """Return whether an answer needs the labels `expected`, which are unnamed non-negative integers.

    `actual` are the answer's labels, or None if they are not of that kind. With `is_data_by_default`, the
    labels are row numbers only if they can be those of a table among `arguments`.
    """
    if not expected.size:
        return False
    if is_data_by_default:
        is_reset = actual is not None and np.array_equal(actual, np.arange(len(actual)))
        return not (is_reset and _are_rows_of_argument(expected, arguments))
    if _is_renumbered(expected):
        return False
    if _holds_data(expected, arguments):
        return True
    if expected.max() < arguments.entry_count or (actual is not None and _is_renumbered(actual)):
        return False
    # The rows may come from a file or a join, and another order of steps leaves other row numbers.
    # Those are rarely evenly spaced, or all shifted by one offset.
    is_shifted = (
        actual is not None
        and len(actual) == len(expected) >= _MIN_PATTERN_LENGTH
        and not np.ptp(np.sort(actual) - np.sort(expected))
    )
    return is_shifted or _is_progression(expected)


def _are_rows_of_argument(labels: Labels, arguments: ArgumentSummary) -> bool:
    """Return whether a filter or a sort of a table among `arguments` explains `labels` best."""
    if labels.max() >= arguments.table_row_count or _holds_data(labels, arguments):
        return False
    if np.all(np.diff(labels) > 0) or len(labels) == arguments.table_row_count:
        return True
    return not any(np.isin(labels, column).all() for column in arguments.columns)


def _holds_data(labels: Labels, arguments: ArgumentSummary) -> bool:
    """Return whether `arguments` show that `labels` are not row numbers."""
    is_beyond_rows = labels.max() >= arguments.entry_count
    for column in arguments.columns:
        if np.isin(labels, column).all():
            has_all_values = len(labels) >= _MIN_PATTERN_LENGTH and np.isin(column, labels).all()
            if is_beyond_rows or has_all_values:
                return True
    if not is_beyond_rows:
        return False
    if any(_is_progression(index) and np.isin(labels, index).all() for index in arguments.indices):
        return True
    is_range_of_arguments = labels[0] in arguments.scalars or (
        arguments.table_row_count and labels.min() >= arguments.entry_count
    )
    return bool(is_range_of_arguments) and _is_progression(labels)


def _is_renumbered(labels: Labels) -> bool:
    """Return whether `labels` number the rows from 0, in any order."""
    return np.array_equal(np.sort(labels), np.arange(len(labels)))


def _is_progression(labels: Labels) -> bool:
    """Return whether `labels` are evenly spaced, as years are."""
    return len(labels) >= _MIN_PATTERN_LENGTH and not np.ptp(np.diff(labels))
