"""Compares the sources of cells, and finds the globals that they bind. The code need not be valid."""

import re

from grader.submissions.reader import MAX_CODE_CHARACTERS

_EXPORT_MARKER = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->")
_WORD = re.compile(r"\w+")
_NAMES = r"[(\[]?+\*?+\w++(?:[ \t]*+,[ \t]*+\*?+\w++)*+,?+[)\]]?+"
_BINDING = re.compile(
    rf"^(?:(?:async +)?(?:def|class) +(\w++)|({_NAMES})[ \t]*+(?::[^=\n]{{1,100}}+)?=(?!=))", re.MULTILINE
)
_MUTATION = re.compile(r"^\w++[.\[](?:[^=(\n]*+=(?!=)|.*\binplace ?= ?True)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\s*+(?:#|$|(?:raise NotImplementedError(?:\(\))?|pass|\.\.\.)\s*+(?:#|$))")


def normalize_source(source: str) -> str:
    """Return `source` without blank lines and trailing whitespace, or Otter's markers for PDF export.

    A long text cell, such as one with an embedded image, is truncated.
    """
    source = source[:MAX_CODE_CHARACTERS]
    if "<!--" in source:
        source = _EXPORT_MARKER.sub("", source)
    return "\n".join(filter(None, map(str.rstrip, source.split("\n"))))


def list_code_lines(source: str) -> list[str]:
    """Return the lines of `source` other than blank lines, comments and placeholders such as `pass`."""
    return [line.rstrip() for line in source.split("\n") if not _PLACEHOLDER.match(line)]


def find_words(source: str) -> set[str]:
    """Return the identifiers, numbers and words of `source`."""
    return set(_WORD.findall(source))


def find_bound_names(source: str) -> set[str]:
    """Return the names that unindented definitions and assignments of `source` bind."""
    return find_words(" ".join(name or targets for name, targets in _BINDING.findall(source)))


def has_mutation(source: str) -> bool:
    """Return whether an unindented statement of `source` assigns to an item or an attribute."""
    return _MUTATION.search(source) is not None


def compute_similarity(first_words: set[str], second_words: set[str]) -> float:
    """Return the Dice coefficient of `first_words` and `second_words`, or 0 if both are empty."""
    return 2 * len(first_words & second_words) / (len(first_words) + len(second_words) or 1)
