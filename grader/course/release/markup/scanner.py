"""A scanner for the spans of a text in which Markdown syntax does not apply: code, maths and tags."""

import re

from grader.tex.equations import ENVIRONMENT_NAME, REFERENCE
from grader.tex.formulas import is_literal_text
from grader.tex.macros import DEFINITION

_LIST_MARKER = r"(?:[-+*:]|\(?(?:\d+|[a-zA-Z#]|[ivx]+)[.)]|\[\^\w+\]:)[ ]+"
_IN_PARAGRAPH = r"(?:(?!\n[ \t>]*\n)[^`])"
_SPAN = re.compile(
    rf"""
      ^[ \t>]*(?:{_LIST_MARKER})?(?:
          (?P<code_block>(?P<fence>`{{3,}}+|~{{3,}}+)[^`\n]*\n.*?^[ \t>]*(?P=fence)[`~]*[ \t]*$)
        | (?P<unclosed_fence>(?:```+|~~~+)[^`\n]*$))
    | (?P<heading>^\#{{1,4}}[ ])
    | (?P<code>(?P<ticks>`++)(?:{_IN_PARAGRAPH}|`++)+?(?<!`)(?P=ticks)(?!`) | <pre\b.*?</pre>)
    | <code>(?P<html_code>[^<]*)</code>
    | (?P<comment><!--.*?-->)
    | (?P<unclosed_comment><!--)
    | (?P<tag></?[a-zA-Z][\w-]*(?:\s+[\w:-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+))?)*\s*/?>)
    | \$\$(?P<display>(?:\\.|[^`\\])*?)\$\$
    | \$(?P<inline>(?:\\(?:text\w*|mbox)\{{[^{{}}]*\}}|\\.|(?!\$){_IN_PARAGRAPH})++)\$
    | (?P<environment>\\begin\{{(?P<name>{ENVIRONMENT_NAME})\}}.*?\\end\{{(?P=name)\}})
    | (?P<escape>\\\\?)(?:
          \[(?P<brackets>{_IN_PARAGRAPH}*?)(?P=escape)\] | \((?P<parentheses>{_IN_PARAGRAPH}*?)(?P=escape)\))
    | (?P<definition>{DEFINITION})
    | (?P<reference_command>{REFERENCE})
    | (?P<command>\\[a-zA-Z]+(?:\{{[\w*]+\}})?)
    | (?P<escaped_character>\\[^\n])
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


class MarkdownScanner:
    """Finds the spans of `markdown`. The `lastgroup` of a match names its kind."""

    def __init__(self, markdown: str) -> None:
        self._markdown = _mask_indented_code(markdown)

    def find_span(self, offset: int) -> re.Match[str] | None:
        """Return the first span at or after `offset`. Its groups may be masked, but its offsets are exact."""
        while match := _SPAN.search(self._markdown, offset):
            if not is_literal_text(match):
                return match
            offset = match.end("escape") + 1 if match["escape"] else match.start() + 1
        return None


def _mask_indented_code(markdown: str) -> str:
    """Replace the content of indented code blocks, which depend on the enclosing lists, by letters."""
    lines, list_indents = [], [0]
    can_start_code, closing_pattern = True, ""
    for line in markdown.split("\n"):
        expanded_line = line.expandtabs(4)
        indent = len(expanded_line) - len(expanded_line.lstrip())
        if not line.strip():
            can_start_code = True
        elif closing_pattern:
            can_start_code = False
            closing_pattern = "" if re.search(closing_pattern, line) else closing_pattern
        else:
            while can_start_code and indent < list_indents[-1]:
                list_indents.pop()
            if can_start_code and indent >= list_indents[-1] + 4:
                line = "x" * len(line)
            else:
                can_start_code = False
                if marker := re.match(rf" *{_LIST_MARKER}", expanded_line):
                    list_indents = [*(outer for outer in list_indents if outer <= indent), marker.end()]
                closing_pattern = _get_closing_pattern(line)
        lines.append(line)
    return "\n".join(lines)


def _get_closing_pattern(line: str) -> str:
    """Return the pattern that ends a span which `line` leaves open. Indentation in a span is not code."""
    for opening, closing in (
        (r"^\s*```[^`]*$", r"^\s*```"),
        (r"^\s*~~~", r"^\s*~~~"),
        (r"<!--(?!.*-->)", "-->"),
        (r"^\s*\\begin\{(?!.*\\end)", r"\\end\{"),
        (r"^\s*\$\$(?!.*\$\$)", r"\$\$"),
    ):
        if re.search(opening, line):
            return closing
    return ""
