"""Lexical operations on TeX source."""

import re

_TOKEN = re.compile(r"\\(?:begin|end)\s*\{[^{}]*\}|\\[a-zA-Z]+|\\.|\S", re.DOTALL)


class TexError(Exception):
    """TeX that cannot be typeset. The message is shown after its file and line."""


def read_argument(tex: str, offset: int) -> tuple[str, int]:
    """Return the brace group (without its braces) or token at `offset` of `tex`, and its end offset."""
    depth = start = 0
    for token in _TOKEN.finditer(tex, offset):
        if depth == 0 and token[0] != "{":
            return token[0], token.end()
        start = start or token.end()
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return tex[start : token.start()], token.end()
    raise TexError("a LaTeX command lacks an argument or a closing brace.")


def read_optional_argument(tex: str, offset: int) -> tuple[str | None, int]:
    """Return the content of `[...]` at `offset` of `tex`, or None, and the offset after it."""
    match = re.compile(r"[ \t]*\[([^\]]*)\]").match(tex, offset)
    return (match[1], match.end()) if match else (None, offset)


def split_top_level(tex: str, separator: str) -> list[str]:
    """Split `tex` at each `separator` token that is outside braces and environments."""
    parts, depth, start = [], 0, 0
    for token in _TOKEN.finditer(tex):
        if token[0] == "{" or token[0].startswith("\\begin"):
            depth += 1
        elif token[0] == "}" or token[0].startswith("\\end"):
            depth -= 1
        elif token[0] == separator and depth == 0:
            parts.append(tex[start : token.start()])
            start = token.end()
    return [*parts, tex[start:]]


def split_rows(tex: str) -> list[str]:
    """Split `tex` at top-level line breaks, without their spacing options and without empty rows."""
    rows = (re.sub(r"\A\*?(\[-?[\d.]+ *[a-z]{2}\])?", "", row) for row in split_top_level(tex, "\\\\"))
    return [row.strip() for row in rows if row.strip()]


def extract_commands(tex: str, name_pattern: str) -> tuple[str, list[tuple[str, str]]]:
    """Remove one-argument commands matching `name_pattern` from `tex`. Return names and arguments too."""
    commands = []
    while match := re.search(rf"\\({name_pattern})(?![a-zA-Z])", tex):
        argument, end = read_argument(tex, match.end())
        commands.append((match[1], argument.strip()))
        tex = f"{tex[: match.start()]} {tex[end:]}"
    return tex, commands


def join_lines(tex: str) -> str:
    """Put `tex` on one line without its comments, so that Markdown finds no block syntax inside it."""
    tex = re.sub(r"(?<![\\\d])%.*\n", "\n", tex)
    if re.search(r"(?<!\\)%", tex):
        raise TexError(r"'%' starts a LaTeX comment, which would hide the rest of the line. Write '\%'.")
    return re.sub(r"\s*\n\s*", " ", tex)
