"""Written questions, which are marked manually, and the notes in them that only markers see."""

import re
from typing import NamedTuple

# The label may follow an opening bracket or emphasis, which is removed with it.
_MARKER_NOTE_PATTERN = re.compile(
    r"(?:<!-- ?|[(\[*_]{1,3}|\b)"
    r"(?:marker(?:s['’]?|['’]s)? notes?|notes? (?:to|for) (?:the )?markers?)[*_]*:.*",
    re.IGNORECASE,
)


class WrittenQuestion(NamedTuple):
    """A manually marked question, listed after the problem with its `id`, or else after all problems."""

    id: str
    title: str
    text: str
    figure: str  # what the required figure shows, if there is one
    model_answer: str
    rubric: list[tuple[float, str]]
    extra: bool = False
    starter_code: str = ""  # non-empty if the answer includes code; not stored in a gradebook

    @property
    def points(self) -> float:
        return round(sum(points for points, _ in self.rubric), 2)


def remove_marker_notes(text: str) -> str:
    """Return the part of `text`, a rubric item or comment, for students: each line up to `Marker note:`."""
    if not _MARKER_NOTE_PATTERN.search(text):
        return text
    lines = (line.rstrip() for line in _MARKER_NOTE_PATTERN.sub("", text).split("\n"))
    return "\n".join(line for line in lines if line)


def get_marker_note(item_text: str) -> str:
    """Return the marker note in `item_text`, including its label, or an empty string."""
    match = _MARKER_NOTE_PATTERN.search(item_text)
    return match[0] if match else ""
