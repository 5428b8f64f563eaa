"""Detects misspelled configuration keys and marker comments, which would otherwise have no effect."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

_MIN_RATIO = 0.8
_MIN_RATIO_WITH_OTHER_INITIAL = 0.9  # "resolution" is not a misspelling of "solution"
_WORD = re.compile(r"[^\W\d_]++")


class Misspelling(NamedTuple):
    """The text `actual`, which is a near miss of `expected`."""

    actual: str
    expected: str

    def format_key_error(self) -> str:
        """Return the error message for a misspelled key."""
        return f"has the unknown key `{self.actual}`. Did you mean `{self.expected}`?"

    def format_marker_error(self) -> str:
        """Return the error message for a misspelled marker."""
        return (
            f"`{self.actual}` is not a marker, so it would have no effect. "
            f"Did you mean `{self.expected}`? If not, reword it."
        )


def is_near_miss(actual: str, expected: str) -> bool:
    """Return whether `actual` equals `expected` except for letter case, a transposition or a few letters."""
    if len(actual) > 2 * len(expected):
        return False
    actual, expected = actual.lower(), expected.lower()
    min_ratio = _MIN_RATIO if actual[:1] == expected[:1] else _MIN_RATIO_WITH_OTHER_INITIAL
    return sorted(actual) == sorted(expected) or SequenceMatcher(None, actual, expected).ratio() >= min_ratio


def find_misspelled_key(keys: Collection[object], known_keys: Collection[str]) -> Misspelling | None:
    """Return the first unknown item of `keys` that is a near miss of an absent item of `known_keys`."""
    for key in map(str, keys):
        if key not in known_keys:
            matches = [name for name in known_keys if name not in keys and is_near_miss(key, name)]
            if matches:
                return Misspelling(
                    key, max(matches, key=lambda name: SequenceMatcher(None, key, name).ratio())
                )
    return None


def list_words(text: str) -> list[str]:
    """Return the runs of letters in `text`."""
    return _WORD.findall(text)


def iter_comments(lines: Iterable[str]) -> Iterator[str]:
    """Yield the text after each `#` in `lines`, up to the next one."""
    return (comment for line in lines for comment in line.split("#")[1:] if comment)


def _are_near_misses(words: Sequence[str], expected_words: Sequence[str]) -> bool:
    return all(map(is_near_miss, words, expected_words, strict=True))


def find_similar_marker(words: Sequence[str], markers: Iterable[str]) -> Misspelling | None:
    """Return the first of `markers` of which `words` are a word-by-word near miss, or an exact match."""
    for marker in markers:
        expected_words = list_words(marker)
        if words and len(words) == len(expected_words) and _are_near_misses(words, expected_words):
            return Misspelling(" ".join(words), marker)
    return None


def find_misspelled_marker(text: str, markers: Collection[str]) -> Misspelling | None:
    """Return the item of `markers` that `text`, a comment or a line, misspells.

    The marker must be all of `text` and have several words, or else be its uppercase prefix. Another letter
    case or an added suffix, as in "Hidden tests" for "HIDDEN TEST", is not a misspelling.
    """
    words = list_words(text)
    uppercase_words = list(takewhile(str.isupper, words))
    misspellings = []
    for marker in markers:
        expected_words = list_words(marker.lower())
        word_count = len(expected_words)
        candidate = words if len(words) == word_count > 1 else uppercase_words[:word_count]
        match = find_similar_marker(candidate, [marker])
        if match and not all(map(str.startswith, map(str.lower, candidate), expected_words, strict=True)):
            misspellings.append(match)
    exact_markers = {" ".join(list_words(marker)) for marker in markers}
    return next((item for item in misspellings if item.actual not in exact_markers), None)
