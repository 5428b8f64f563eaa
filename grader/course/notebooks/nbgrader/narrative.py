"""Derives the titles of problems and questions, and a question's text, from the released cells."""

import ast
import re
from collections import Counter
from typing import NamedTuple

from grader.course.notebooks.masters import MasterCell
from grader.submissions.source.parser import parse_statements

_MAX_TITLE_LENGTH = 80
_MAX_STATEMENT_CELLS = 6
_BOLD_LABEL_LEVEL = 7
_EXERCISE_WORD = re.compile(r"\b(?:question|exercise|problem|task|part|test|q(?=\d))(?![a-z])", re.IGNORECASE)
_HEADING = re.compile(r" {0,3}(#{1,6}+)[ \t]*+(\S.*)")
_HTML_HEADING = re.compile(r" {0,3}<[hH]([1-6])\b")
_BOLD_LABEL = re.compile(rf"\*\*({_EXERCISE_WORD.pattern}\W?\w[^*]*+)\*\*", re.IGNORECASE)
_UNDERLINE = re.compile(r"={3,}+\s*+")
_FENCE = re.compile(r" {0,3}(?:```|~~~)")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*+>|[*`]|(?<=\])\([^()]*+\)")
_POINTS = re.compile(r"[(\[]\s*+[\d.]++\s*+(?:points?|pts?|marks?|p)\.?\s*+[)\]]", re.IGNORECASE)
# A heading such as "Tests" says what kind of cell follows, and not what it is about.
_GENERIC_HEADING = re.compile(
    r"\W*+(?:your |the )?(?:tests?|testing|answers?|solutions?|hints?|examples?|notes?|checks?)"
    r"(?: cells?| here| your \w++)?\W*+",
    re.IGNORECASE,
)
_GENERIC_DOCSTRING = re.compile(r"\b(?:above|this cell|this test)\b", re.IGNORECASE)
_DEFINITION = re.compile(r"^(?:(?:async )?def |class )(\w++)|^(\w++) *+=(?!=)", re.MULTILINE)


class _Heading(NamedTuple):
    level: int
    text: str


class CellContext(NamedTuple):
    """What precedes a cell: the nearest `heading`, the `statement` in Markdown, and the `answer`'s code."""

    heading: str
    statement: str
    answer: str


def list_contexts(cells: list[MasterCell]) -> list[CellContext]:
    """Return the context of each of `cells`. It holds only released text."""
    contexts = []
    heading = statement = answer = ""
    statement_cells: list[str] = []
    is_statement_used = False
    for cell in cells:
        source = cell.released_source or ""
        if cell.cell_type == "markdown" and cell.role != "answer":
            headings = _list_headings(source)
            if headings or is_statement_used:
                statement_cells, is_statement_used = [], False
            if headings:
                heading, answer = _select_heading(headings), ""
            statement_cells = [*statement_cells, source.strip()][-_MAX_STATEMENT_CELLS:]
            statement = "\n\n".join(filter(None, statement_cells))
        contexts.append(CellContext(heading, statement, answer))
        is_statement_used |= cell.role in ("answer", "test") or bool(cell.question_id)
        if cell.cell_type == "code" and cell.role == "answer":
            answer = source
    return contexts


def find_notebook_title(cells: list[MasterCell]) -> str:
    """Return the first heading of `cells` if it has level 1 and precedes the answers, or else no text."""
    for cell in cells:
        if cell.role in ("answer", "test"):
            break
        if cell.cell_type == "markdown" and (headings := _list_headings(cell.released_source or "")):
            return headings[0].text if headings[0].level == 1 else ""
    return ""


def create_titles(
    cells: list[MasterCell], contexts: list[CellContext], notebook_title: str
) -> dict[str, str]:
    """Return a distinct title for each problem and question of `cells`, by its id."""
    candidates = {
        cell.problem_id or cell.question_id: (
            "" if context.heading == notebook_title else context.heading,
            _describe_test(cell, context) if cell.problem_id else "",
        )
        for cell, context in zip(cells, contexts, strict=True)
        if cell.problem_id or cell.question_id
    }
    heading_counts = Counter(heading for heading, _ in candidates.values())
    titles = {
        item_id: heading
        if heading and heading_counts[heading] == 1
        else _shorten_title(": ".join(filter(None, (heading, description))))
        for item_id, (heading, description) in candidates.items()
    }
    title_counts = Counter(titles.values())
    return {
        item_id: (f"{title} ({item_id})" if title_counts[title] > 1 else title) if title else item_id
        for item_id, title in titles.items()
    }


def _list_headings(markdown: str) -> list[_Heading]:
    headings, is_fenced, previous_line = [], False, ""
    for line in markdown.split("\n"):
        if _FENCE.match(line):
            is_fenced = not is_fenced
        elif is_fenced:
            continue
        elif match := _HEADING.match(line):
            headings.append((len(match[1]), match[2]))
        elif match := _HTML_HEADING.match(line):
            headings.append((int(match[1]), line))
        elif match := _BOLD_LABEL.match(line):
            headings.append((_BOLD_LABEL_LEVEL, match[1]))
        elif _UNDERLINE.fullmatch(line):
            headings.append((1, previous_line))
        previous_line = line
    normalized_headings = (
        _Heading(level, _shorten_title(_POINTS.sub("", _MARKUP.sub("", text)))) for level, text in headings
    )
    return [
        heading
        for heading in normalized_headings
        if heading.text and not _GENERIC_HEADING.fullmatch(heading.text)
    ]


def _select_heading(headings: list[_Heading]) -> str:
    """Return the last of one cell's `headings` that names an exercise, or else the last of the top level."""
    exercise_headings = [heading for heading in headings if _EXERCISE_WORD.search(heading.text)]
    if exercise_headings:
        return exercise_headings[-1].text
    return min(reversed(headings), key=lambda heading: max(heading.level, 2)).text


def _shorten_title(text: str) -> str:
    title = " ".join(text.split()).strip("#:.-– ")
    return title if len(title) <= _MAX_TITLE_LENGTH else f"{title[:_MAX_TITLE_LENGTH].rsplit(' ', 1)[0]}…"


def _describe_test(cell: MasterCell, context: CellContext) -> str:
    """Return the docstring of the test `cell`, or else the names of the answer that it uses."""
    source = cell.released_source or ""
    match parse_statements(source):
        case [ast.Expr(ast.Constant(str(docstring))), *_] | [
            ast.FunctionDef(body=[ast.Expr(ast.Constant(str(docstring))), *_]),
            *_,
        ] if docstring.strip() and not _GENERIC_DOCSTRING.search(docstring):
            return docstring.strip().partition("\n")[0]
    used_names = set(re.findall(r"\w+", source))
    names = dict.fromkeys(function or variable for function, variable in _DEFINITION.findall(context.answer))
    return ", ".join(([name for name in names if name in used_names] or list(names))[:3])
