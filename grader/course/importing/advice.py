"""Remedies for the errors that a master raises in the sandbox, though it ran for its author."""

import re
from collections.abc import Collection, Iterable

from grader.text import format_list

_ADVICE_BY_PATTERN = {
    r"URLError|ConnectionError|gaierror": (
        "The sandbox has no network. Save the data beside the master, and read it from there."
    ),
    r"(?:No such file or directory|Permission denied): '(?:/|~|[A-Za-z]:|(?:\.\./){3})": (
        "The sandbox has no file at an absolute path, or more than two directories above the master. "
        "Put the file beside the master, and use a relative path."
    ),
    r"module '[\w.]+' has no attribute|cannot import name|is not a valid package style": (
        "It may have been written for an older version of a library. Update the cell that raises."
    ),
    r"ran past its limit": "To give each cell more time, raise `cpu_seconds` in assignment.toml.",
}


def list_advice(errors: Iterable[str], missing_packages: Collection[str]) -> list[str]:
    """Return a remedy for each known cause among `errors`. `missing_packages` are imported but absent."""
    text = "\n".join(errors)
    advice = [remedy for pattern, remedy in _ADVICE_BY_PATTERN.items() if re.search(pattern, text)]
    # A cell stops at its first failing import. An import that is optional, or only for Colab, raises nothing.
    if "No module named" in text and missing_packages:
        advice.insert(
            0,
            f"It imports {format_list(missing_packages)}, which this Python lacks. "
            "Install that, or put the module beside the master, and import again.",
        )
    return advice
