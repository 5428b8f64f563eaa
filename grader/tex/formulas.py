"""Location of the formulas in untrusted Markdown, before any Markdown syntax is interpreted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grader.tex.equations import ENVIRONMENT_NAME, REFERENCE
from grader.tex.lexer import TexError
from grader.tex.macros import DEFINITION, MacroTable

_MAX_BARE_DEFINITIONS, _MAX_DEFINITION_CHARACTERS = 200, 1000
_IN_PARAGRAPH = r"(?!\n[ \t>]*+\n|```)"
# The body of a formula ends at the next opening delimiter of its kind, so unclosed ones cost linear time.
_SPAN = re.compile(
    rf"""
      (?P<code>
          ^[ \t>]*+(?:(?:[-+*]|\d++[.)])[ ]++)?(?P<fence>`{{3,}}+(?=[^`\n]*+$)|~{{3,}}+)[^\n]*+
          .*?(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)
        | (?P<ticks>`++)(?:(?:(?!\n[ \t>]*+\n)[^`]|(?!(?P=ticks)(?!`))`++)*+(?P=ticks))?)
    | \$\$(?P<display>(?:\\.|(?!\$\$|```)[^\\])++)\$\$
    | \$(?P<inline>(?:\\(?:text\w*+|mbox)\{{(?:[^{{}}]|\{{[^{{}}]*+\}})*+\}}
          |\\.|{_IN_PARAGRAPH}[^$\\`]){{1,2000}}+)\$
    | \\\[(?P<brackets>(?:\\[^][]|(?!```)[^\\])++)\\\]
    | \\\((?P<parentheses>(?:\\[^()]|{_IN_PARAGRAPH}[^\\])++)\\\)
    | (?P<environment>\\begin\{{(?P<name>{ENVIRONMENT_NAME})\}}
          (?:(?!\\(?:begin|end)\{{(?P=name)\}}|```).)*+\\end\{{(?P=name)\}})
    | (?P<definition>{DEFINITION})
    | (?P<reference_command>{REFERENCE})
    | (?P<escaped_character>\\[^\n]|\$\$)
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


class Formula(NamedTuple):
    """A formula in a text. The offsets `start` and `end` include the delimiters, and `tex` does not."""

    start: int
    end: int
    tex: str
    is_display: bool


def find_formulas(markdown: str) -> Iterator[Formula]:
    """Yield the formulas, macro definitions and equation references outside code spans and fenced code."""
    offset = definition_count = 0
    while match := _SPAN.search(markdown, offset):
        kind, (start, offset) = match.lastgroup or "", match.span()
        if kind in ("code", "escaped_character"):
            continue
        if kind == "definition":
            definition_count += 1
            if definition_count <= _MAX_BARE_DEFINITIONS and (end := _find_definition_end(match)):
                offset = end
                yield Formula(start, end, markdown[start:end], False)
        elif is_literal_text(match) or _is_unclosed(match):
            offset = start + (1 if kind == "inline" else 2)
        else:
            tex = match[kind]
            if "\n" in tex and (quote_depth := _get_line_prefix(match).count(">")):
                tex = re.sub(rf"\n(?:[ \t]*+>){{1,{quote_depth}}}", "\n", tex)
            yield Formula(start, offset, tex, kind in ("display", "brackets", "environment"))


def _find_definition_end(match: re.Match[str]) -> int | None:
    """Return the offset after the macro definition that starts with `match`, or None if it is malformed."""
    arguments = match.string[match.end() : match.end() + _MAX_DEFINITION_CHARACTERS]
    try:
        end = MacroTable().read_definition(arguments, match[0], 0)
    except TexError:
        return None
    return match.end() + end if re.match(r"\s*\{?\s*\\", arguments) and arguments[end - 1] == "}" else None


def _get_line_prefix(match: re.Match[str]) -> str:
    """Return the indentation and block quote markers of the line on which `match` starts."""
    line = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    return line[: len(line) - len(line.lstrip(" \t>"))]


def _is_unclosed(match: re.Match[str]) -> bool:
    """Return whether `match` spans paragraphs although its opening delimiter is in the middle of a line."""
    if match.lastgroup not in ("display", "brackets"):
        return False
    content = match[match.lastgroup]
    starts_line = f"\n{match.string[: match.start()]}".rstrip(" \t>").endswith("\n")
    return bool(re.search(r"\n[ \t>]*+\n", content)) and not (starts_line or re.match(r"[ \t]*\n", content))


def is_literal_text(match: re.Match[str]) -> bool:
    """Return whether `match` is text such as prices or escaped brackets, rather than a formula."""
    kind = match.lastgroup
    if kind not in ("inline", "brackets", "parentheses"):
        return False
    content, following_text = match[kind], match.string[match.end() :]
    has_tex_syntax = re.search(r"\\[a-zA-Z]|(?<!\\)[_^{=<>+]", content)
    has_words = re.search(r"(?<![\w\\])[a-zA-Z]{2,}(?![\w(])", content)
    if kind == "brackets":
        preceding_text = match.string[: match.start()].rpartition("\n")[2]
        return not has_tex_syntax and bool((preceding_text + following_text.partition("\n")[0]).strip(" \t>"))
    if kind == "parentheses":
        return not has_tex_syntax and bool(has_words)
    if following_text[:1].isdigit():
        return "\\" not in content or content != content.strip()
    if content == content.strip():
        return False
    is_price = re.match(r"[\d.,]+(\s+[a-zA-Z]{2}|\s*$)", content)
    return bool(is_price) or (not has_tex_syntax and (bool(has_words) or not content.strip()))
