"""Creates the rubric of a master's manually graded question."""

import math
import re

_BULLET = re.compile(r"\s*+(?:[-*+]|\d++[.)])\s++")
_CRITERION_POINTS = re.compile(
    r"(?<![\w.-])(\d{1,4}+(?:\.\d++)?+) ?(?:points?|pts?|marks?)\b"
    r"|^(\d{1,4}+(?:\.\d++)?+):|[(\[](\d{1,4}+(?:\.\d++)?+)[)\]]\W*+$",
    re.IGNORECASE,
)
_MAX_NOTE_LENGTH = 500


def create_rubric(points: float, mark_scheme: str = "") -> list[tuple[float, str]]:
    """Return items that sum to `points`. Reports print items, so `mark_scheme` is only in marker notes."""
    criteria = _parse_criteria(mark_scheme)
    if len(criteria) > 1 and math.isclose(sum(value for value, _ in criteria), points):
        return [
            (value, f"Meets criterion {number} of the mark scheme.{_format_marker_note(text)}")
            for number, (value, text) in enumerate(criteria, 1)
        ]
    half_points, note = round(points / 2, 2), _format_marker_note(mark_scheme)
    if not half_points:
        return [(points, f"The answer is correct.{note}")]
    return [
        (half_points, f"First half of the points: a part of the answer is correct.{note}"),
        (round(points - half_points, 6), "Second half of the points: the rest is correct too."),
    ]


def _parse_criteria(mark_scheme: str) -> list[tuple[float, str]]:
    """Return each line of `mark_scheme` that states one number of points, with that number."""
    criteria = []
    for line in mark_scheme.split("\n"):
        text = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line.strip()
        values = ["".join(groups) for groups in _CRITERION_POINTS.findall(text)]
        if len(values) == 1 and float(values[0]) > 0:
            criteria.append((float(values[0]), text))
    return criteria


def _format_marker_note(text: str) -> str:
    """Return `text` as a note on one line, since only the rest of its line is withheld from students."""
    line = " ".join(text.split())
    if len(line) > _MAX_NOTE_LENGTH:
        line = "The mark scheme follows the model answer."
    return f" Marker note: {line}" if line else ""
