"""The records of a notebook's cells."""

import re
from typing import Any, NamedTuple

from msgspec import UNSET, Raw, Struct, UnsetType

# With its id, the comment above the stub of a variable whose global is graded more than once.
ANSWER_LABEL_PREFIX = "# Answer: "


class JsonCell(Struct, gc=False):
    """A cell as stored in JSON. Its saved outputs are not decoded, and other fields are skipped."""

    cell_type: str | UnsetType = UNSET
    source: str | list[str] | None = None
    id: Any = None
    metadata: Raw = Raw()
    outputs: Raw = Raw()


class NotebookCell(NamedTuple):
    """A cell, with undecoded `metadata` and `outputs`. `number` counts all cells of its notebook, from 1."""

    number: int
    text: str
    is_code: bool
    id: str = ""
    metadata: Raw = Raw()
    outputs: Raw = Raw()


def make_answer_cell_id(name: str) -> str:
    """Return the id of the released cell that holds the stub of the variable `name`."""
    return re.sub(r"[^\w-]", "-", f"answer-{name}", flags=re.ASCII)[:64]  # the format's limits


def make_written_cell_id(question_id: str) -> str:
    """Return the id of the released cell that holds the starter code of the question `question_id`."""
    return make_answer_cell_id(f"written-{question_id}")
