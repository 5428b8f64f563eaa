"""Locates the string literals and comments of source text that may not be valid Python.

Python pairs triple quotes in order, so one unclosed quote swaps code and strings in the rest of the file.
Here each pairing has a cost, which is 0 for ordinary valid code, and the cheapest one is selected.
"""

import heapq
import keyword
import re
from bisect import bisect_right
from collections.abc import Iterator

type Span = tuple[int, int]

_PLAIN_BODIES = {
    quote: rf"(?:[^{quote}\\\n]++|\\[\s\S])*+{quote}" if len(quote) == 1
    else rf"(?:[^{quote[0]}\\]++|\\[\s\S]|(?!{quote}){quote[0]})*+{quote}"
    for quote in ("'''", '"""', "'", '"')
}  # fmt: skip
_NESTED_STRING = "|".join(quote + body for quote, body in _PLAIN_BODIES.items())


def _build_field_pattern(depth: int) -> str:
    """Return a regex for a replacement field with up to `depth` nested fields.

    A field may contain any quote. Repetition is bounded, since it may be unclosed.
    """
    nested_field = f"|{_build_field_pattern(depth - 1)}" if depth else ""
    return rf"""\{{(?:[^{{}}'"#]{{1,200}}+|(?<=\s)#.*+|#|{_NESTED_STRING}{nested_field}){{0,40}}+\}}"""


def _build_formatted_body(quote: str) -> str:
    excluded = quote[0] + (r"\n" if len(quote) == 1 else "")
    return (
        rf"(?:[^{excluded}\\{{]++|\{{\{{|\\[^{{]|\\|{_build_field_pattern(2)}|(?!{quote}){quote[0]})*+{quote}"
    )


# Patterns are compiled on first use, by the cache of `re`: a valid file needs none of them.
_FORMATTED_BODIES = {quote: _build_formatted_body(quote) for quote in _PLAIN_BODIES}
_TOKEN = r"""(?P<comment>#.*)|\\.|(?P<prefix>\b(?i:[bft]r?|r[bft]?|u))?(?P<quote>'''|\"""|'|")"""
_CONTEXT_LENGTH = 300

# The cost of leaving a triple quote unclosed. Docstrings are where that mistake is likeliest.
_UNCLOSED_DOCSTRING = 1.4
_UNCLOSED_STRING = 3.0
# The cost of each piece of evidence that a quote has the opposite role.
_CLOSER_STARTS_DOCSTRING = 3.0
_ADJACENT_WORD = 2.0
_DEFINITION_IN_DOCSTRING = 2.0
_CLOSER_STARTS_OPERAND = 1.0
_CLOSER_DEDENTED = 0.1
_CLOSER_STARTS_PARAGRAPH = 0.01
# The cost of pairing two unindented quotes around code that has docstrings in the same quotes.
_ENCLOSED_DOCSTRINGS = 3.5


def find_literals(text: str) -> list[Span]:
    """Return the spans of strings and comments in `text`. An unclosed triple quote ends with its line.

    The spans are sorted.
    """
    return _LiteralScanner(text).find_cheapest_pairing()


def find_enclosing_span(spans: list[Span], offset: int) -> Span | None:
    """Return the element of the sorted `spans` that starts before `offset` and contains it."""
    index = bisect_right(spans, (offset, -1)) - 1
    return spans[index] if index >= 0 and offset < spans[index][1] else None


class _LiteralScanner:
    """Pairs triple quotes by Dijkstra's algorithm. A node is the offset after a triple-quoted string."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.token_pattern = re.compile(_TOKEN)

    def find_cheapest_pairing(self) -> list[Span]:
        """Return the spans of strings and comments under the pairing with the lowest cost."""
        queue: list[tuple[float, int, int, int]] = [(0.0, 0, -1, -1)]
        visited: dict[int, tuple[int, list[Span]]] = {}  # by node: the previous node, and the spans
        expanded_openers: set[int] = set()
        while True:
            cost, offset, previous_offset, string_start = heapq.heappop(queue)
            if offset in visited:
                continue
            spans = [(string_start, offset)] if offset else []
            opener = self._scan_to_triple_quote(offset, spans)
            visited[offset] = previous_offset, spans
            if opener is None:
                break
            if opener.start() not in expanded_openers:
                expanded_openers.add(opener.start())
                for end, edge_cost in self._list_string_ends(opener):
                    heapq.heappush(queue, (cost + edge_cost, end, offset, opener.start()))
        segments = []
        while offset >= 0:
            offset, spans = visited[offset]
            segments.append(spans)
        return [span for spans in reversed(segments) for span in spans]

    def _scan_to_triple_quote(self, offset: int, spans: list[Span]) -> re.Match[str] | None:
        """Append comments and single-quoted strings to `spans`. An unclosed single quote is skipped."""
        while token := self.token_pattern.search(self.text, offset):
            offset = token.end()
            if token["comment"]:
                spans.append(token.span())
            elif token["quote"] and len(token["quote"]) == 3:
                return token
            elif token["quote"] and (end := next(self._match_bodies(token), None)):
                spans.append((token.start(), end))
                offset = end
        return None

    def _match_bodies(self, opener: re.Match[str]) -> Iterator[int]:
        is_formatted = not set(opener["prefix"] or "").isdisjoint("fFtT")
        for bodies in (_FORMATTED_BODIES, _PLAIN_BODIES) if is_formatted else (_PLAIN_BODIES,):
            if body := re.compile(bodies[opener["quote"]]).match(self.text, opener.end()):
                yield body.end()

    def _list_string_ends(self, opener: re.Match[str]) -> Iterator[tuple[int, float]]:
        """Yield each offset at which the string of `opener` may end, with the cost of that choice."""
        start, quote = opener.start(), opener["quote"]
        before = self._get_lines_before(start)
        word = re.search(r"(?<![\w.])[\w.]++$", before[-1])
        opener_cost = _ADJACENT_WORD if word and not keyword.iskeyword(word[0]) else 0.0
        indent, is_docstring = _measure_indent(before[-1]), _is_docstring_position(before)
        for end in self._match_bodies(opener):
            closer_cost = self._compute_closer_cost(end, indent)
            lines = list(filter(str.strip, self.text[start:end].split("\n")[1:])) if is_docstring else []
            has_definition = any(line.startswith(("def ", "class ")) for line in lines)
            yield end, opener_cost + closer_cost + _DEFINITION_IN_DOCSTRING * has_definition
            if is_docstring and not closer_cost and all(_measure_indent(line) >= indent for line in lines):
                return  # a well-formed docstring has no other reading
        is_bare = not (before[-1] or opener["prefix"])
        if is_bare and (closer := self.text.find(f"\n{quote}", start)) >= 0:
            yield closer + 4, _ENCLOSED_DOCSTRINGS
        cost = _UNCLOSED_DOCSTRING if is_docstring else _UNCLOSED_STRING
        rest_of_line = re.compile(rf"(?:(?!{quote}).)*+").match(self.text, opener.end())
        assert rest_of_line is not None
        # On a tie the last quote is the unclosed one, as it is for Python.
        yield rest_of_line.end(), cost + 0.001 * (1 - start / len(self.text))

    def _compute_closer_cost(self, end: int, opener_indent: int) -> float:
        before = self._get_lines_before(end - 3)
        before[-1] = re.sub(r"\b(?i:[bft]r?|r[bft]?|u)$", "", before[-1])
        after, _, next_line = self.text[end : end + _CONTEXT_LENGTH].partition("\n")
        word = re.match(r" *(\w++)(?!['\"])", after)
        starts_line = not before[-1].strip()
        return (
            _CLOSER_STARTS_DOCSTRING * _is_docstring_position(before)
            + _ADJACENT_WORD * bool(word and not keyword.iskeyword(word[1]))
            + _CLOSER_STARTS_OPERAND * bool(after in ("", "\\") and re.search(r"(\w ?= ?|\w\()$", before[-1]))
            + _CLOSER_DEDENTED * (starts_line and len(before[-1]) < opener_indent)
            + _CLOSER_STARTS_PARAGRAPH * (before[-2:] == ["", ""] and not next_line.startswith("\n"))
        )

    def _get_lines_before(self, offset: int) -> list[str]:
        return self.text[max(0, offset - _CONTEXT_LENGTH) : offset].split("\n")


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_docstring_position(lines_before: list[str]) -> bool:
    *previous_lines, indentation = lines_before
    if not indentation.isspace():
        return False
    code_lines = (line.partition("#")[0].rstrip() for line in reversed(previous_lines))
    header = next(filter(None, code_lines), "")
    if not header.endswith(":") or header.lstrip().startswith(("if ", "elif ", "for ", "while ", "with ")):
        return False
    is_header = header.lstrip().startswith(("def ", "async def ", "class ", ")"))
    # The last line of a signature may be aligned with its opening parenthesis.
    ends_signature = header.count(")") > header.count("(")
    return (is_header and _measure_indent(header) < len(indentation)) or ends_signature
