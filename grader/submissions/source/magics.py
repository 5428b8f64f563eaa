"""Translates IPython's line magics and shell commands to Python."""

import re

_TARGETS = r"""(?:(?:[\w., ()*:]|\[[\w"., :-]*+\])++=\s*+)?"""
_TIME_MAGIC = re.compile(rf"({_TARGETS})%time\s++(?=\S)")
_RUN_MAGIC = re.compile(r"%run +(?:-i +)?(?:\S*/)?([A-Za-z_]\w*)(?:\.py|\.ipynb)?\s*$")
# No valid statement starts like this, except for an expression such as `cd / 2`, which has no effect.
MAGIC_LINE = re.compile(
    rf"{_TARGETS}(?:%++[a-zA-Z]|!(?!=))|\?|[\w.*]++\?\??$|(?:pip|conda) install "
    r"""|cd (?:["~]|(?!(?:if|in|is|not|and|or)\b)[\w./][^=(\[{]*+$)"""
)


def translate_magic(source: str, code: str) -> tuple[str, str] | None:
    """Translate a line that starts a statement, or return None if it is not a magic.

    `source` and `code` are the line's text and its masked form, as in `lines.Line`.
    """
    if not MAGIC_LINE.match(code):
        return None
    command = source.lstrip(" \t\f")
    indentation = source[: len(source) - len(command)]
    if time_match := _TIME_MAGIC.match(code):
        targets_end, start = time_match.end(1), time_match.end()
        if not MAGIC_LINE.match(code, start):
            return indentation + command[:targets_end] + command[start:], code[:targets_end] + code[start:]
    script = _RUN_MAGIC.match(command[:500])
    statement = f"from {script[1]} import *" if script else "pass"
    return indentation + statement + "\n" * source.count("\n"), statement
