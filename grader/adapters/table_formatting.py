"""A table as a grid of text, of bounded size."""

from typing import Any

from grader.adapters.table_columns import Column, format_cell
from grader.text import escape_control_characters

_MAX_ROWS = 12
_MAX_COLUMNS = 8
_MAX_LEVELS = 3
_MAX_CELL_WIDTH = 25


def format_table(description: str, levels: list[Column], labels: list[Any], columns: list[Column]) -> str:
    """Return `description`, and a grid of the index `levels` and of `columns` under their `labels`."""
    grid = [
        _format_column("" if level.name is None else level.name, level, "<") for level in levels[:_MAX_LEVELS]
    ]
    grid += [
        _format_column(label, column, ">")
        for label, column in zip(labels[:_MAX_COLUMNS], columns, strict=False)
    ]
    if len(columns) > _MAX_COLUMNS:
        grid.append(["…"] * len(grid[0]))
    lines = ("  ".join(row).rstrip() for row in zip(*grid, strict=True))
    return "\n".join([description.removeprefix("a "), *filter(None, lines)])


def _format_column(label: Any, column: Column, alignment: str) -> list[str]:
    if len(column) <= _MAX_ROWS:
        cells = column.list_cells()
    else:
        cells = [*column.list_cells(slice(6)), "…", *column.list_cells(slice(-3, None))]
    texts = [_format_grid_cell(cell) for cell in (label, *cells)]
    width = max(map(len, texts))
    return [f"{text:{alignment}{width}}" for text in texts]


def _format_grid_cell(cell: Any) -> str:
    text = cell if isinstance(cell, str) else format_cell(cell)
    text = escape_control_characters(text[: _MAX_CELL_WIDTH + 1]).replace("\n", "\\n").replace("\t", "\\t")
    return text if len(text) <= _MAX_CELL_WIDTH else f"{text[: _MAX_CELL_WIDTH - 1]}…"
