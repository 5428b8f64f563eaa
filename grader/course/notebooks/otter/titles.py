"""Derives titles from the Markdown that students receive."""

import re
import textwrap

from grader.course.notebooks.masters import MasterCell

_MAX_TITLE_LENGTH = 72
_MAX_SEARCHED_LENGTH = 5000
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE_BLOCK = re.compile(r"^ {0,3}```.*?(?:^ {0,3}```|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.+)|<h1[^<>]*+>([^<\n]+)", re.MULTILINE | re.IGNORECASE)
_MAIN_HEADING = re.compile(r"^ {0,3}#[ \t]|^ {0,3}=+[ \t]*$|<h1[\s>]", re.MULTILINE | re.IGNORECASE)
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()]*+\)")
_MARKUP = re.compile(
    r"</?[A-Za-z][^<>]*+>|\*\*|`|^[ \t]*+(?:>|[-*_]{3,}+)|(?<!\S)[*_](?=\w)|(?<=[\w.:])[*_](?![\w(])",
    re.MULTILINE,
)
_HEADING_LINE = re.compile(r"^[ \t]*+#++(.*)", re.MULTILINE)
_LABEL = re.compile(
    r"^(?:question|exercise|problem|task|part|q) ?(?=\d|[a-z]\b)\w++(?:\.\w++)*+(?:\(\w++\))?+", re.I | re.M
)
_POINTS = re.compile(r"[(\[]\d[\d.]*+ ?(?:points?|pts?|marks?)\.?[)\]]", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s(?![a-z])|\n\n|\n[-*] ")


def remove_comments(markdown: str) -> str:
    """Return `markdown` without its HTML comments."""
    return _COMMENT.sub("", markdown).strip()


def _remove_nonprose(markdown: str) -> str:
    return _CODE_BLOCK.sub("", remove_comments(markdown))[:_MAX_SEARCHED_LENGTH]


def _remove_markup(markdown: str) -> str:
    text = _MARKUP.sub("", _POINTS.sub("", _LINK.sub(r"\1", _HEADING_LINE.sub(r"\1\n", markdown))))
    return "\n".join(map(str.strip, text.split("\n"))).strip()


def _shorten_title(text: str) -> str:
    """Return `text` on one line of limited length. It ends before its first formula, which is not typeset."""
    prose, dollar, _ = text.partition("$")
    title = textwrap.shorten(prose, _MAX_TITLE_LENGTH, placeholder="…").rstrip(" .:,#")
    return f"{title}…" if dollar and title and not title.endswith("…") else title


def has_main_heading(cell: MasterCell) -> bool:
    """Return whether `cell` is Markdown with a heading of level 1."""
    return cell.cell_type == "markdown" and bool(_MAIN_HEADING.search(_remove_nonprose(cell.source)))


def find_notebook_title(cells: list[MasterCell]) -> str:
    """Return the first heading of `cells` if it precedes every answer, or else an empty string."""
    for cell in cells:
        if cell.role == "answer":
            break
        heading = _HEADING.search(_remove_nonprose(cell.released_source or ""))
        if cell.cell_type == "markdown" and heading:
            return _shorten_title(_remove_markup(heading[1] or heading[2]))
    return ""


def create_question_title(name: str, statement: str) -> str:
    """Return the label in `statement`, such as `Question 1.2`, or else `name`, with the next sentence."""
    text = _remove_markup(_remove_nonprose(statement))
    label = _LABEL.search(text)
    while label:  # the label of a part may directly follow that of its question
        name, text = label[0], text[label.end() :].lstrip(" \n.:)–—*_-")
        label = _LABEL.match(text)
    sentence = _shorten_title(_SENTENCE_END.split(text, maxsplit=1)[0])
    return _shorten_title(f"{name}: {sentence}") if sentence.strip("…") else name
