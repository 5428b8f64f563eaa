"""Writing CSV files that spreadsheets open safely."""

import csv
import io
from collections.abc import Iterable


def escape_formula(cell: str) -> str:
    """Return `cell`, prefixed with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) and cell.strip() != "-" else cell


def encode_csv(rows: Iterable[Iterable[str]], *, quote_all: bool = False) -> bytes:
    """Return the CSV file of `rows`. With `quote_all`, every cell is quoted."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(rows)
    # Without a byte order mark, Excel reads the file in the system's code page. ASCII needs none.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
