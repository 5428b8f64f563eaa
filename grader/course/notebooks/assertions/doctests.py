"""Compares what a doctest prints in the master's run with the output that was saved in the master."""

import math
import re

_TRACEBACK_PATTERN = re.compile(
    r"\s*Traceback \((?:most recent call|innermost) last\):\s*\n(?:[ \t].*\n|\.\.\.\n)*"
)
# What the versions of NumPy and pandas print differently for equal values.
_FORMATTING_PATTERN = re.compile(
    r"\bnp\.(?:[a-z]+\d*_?(?=\()|(?=True_|False_))|(?<=True)_|(?<=False)_"
    r"|\b(?:dtype|shape)[=:] ?(?:\([^)]*\)|[^\s,)]+)"
    r"|<class\b"
)
_TOKEN_PATTERN = re.compile(r"(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(\w+)")
_RELATIVE_TOLERANCE = 1e-6


def get_expected_exception(saved_output: str | None) -> str | None:
    """Return the exception's type and message if `saved_output` is a traceback, or else None."""
    traceback = _TRACEBACK_PATTERN.match(saved_output or "")
    return traceback.string[traceback.end() :] if traceback else None


def normalize_output(text: str) -> str:
    """Return `text` as doctest expects it: with a final newline, unless it is empty."""
    return text.rstrip("\n") + "\n" if text.strip() else ""


def is_equivalent_output(actual: str, saved: str) -> bool:
    """Return whether the master's `actual` output differs from the `saved` one only in formatting."""
    actual_tokens, saved_tokens = _list_tokens(actual), _list_tokens(saved)
    if actual.lstrip().startswith("{"):  # IPython sorts a set
        actual_tokens, saved_tokens = sorted(actual_tokens, key=str), sorted(saved_tokens, key=str)
    return len(actual_tokens) == len(saved_tokens) and all(
        map(_is_equivalent_token, actual_tokens, saved_tokens, strict=True)
    )


def _list_tokens(text: str) -> list[float | str]:
    matches = _TOKEN_PATTERN.findall(_FORMATTING_PATTERN.sub("", text.replace("<BLANKLINE>", "")))
    return [float(number) if number else word for number, word in matches]


def _is_equivalent_token(actual: float | str, saved: float | str) -> bool:
    if isinstance(actual, float) and isinstance(saved, float):
        return math.isclose(
            actual, saved, rel_tol=0 if saved.is_integer() and abs(saved) > 1e5 else _RELATIVE_TOLERANCE
        )
    return actual == saved
