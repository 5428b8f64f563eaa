"""Rewriting of LaTeX equations into the subset that pandoc, MathJax and KaTeX all typeset in full."""

import re
from pathlib import Path

from grader.tex.lexer import TexError, extract_commands, read_argument, split_rows, split_top_level

_NUMBERED_BY_ROW = ("align", "alignat", "flalign", "eqnarray", "gather")
_NUMBERED_ONCE = ("equation", "multline")
_UNNUMBERED_ENVIRONMENTS = ("aligned", "alignedat", "gathered", "split", "displaymath")
_INNER_ENVIRONMENTS = ("array", "cases", "[pbBvV]?matrix")
ENVIRONMENT_NAME = (
    rf"(?:{'|'.join(_NUMBERED_BY_ROW + _NUMBERED_ONCE + _UNNUMBERED_ENVIRONMENTS + _INNER_ENVIRONMENTS)})\*?"
)
REFERENCE = r"\\(?P<reference>eqref|ref)\s*\{(?P<label>[^{}]*)\}"
DISPLAY_ONLY = re.compile(r"\\(tag|label)\b|\\begin\{(align|equation|eqnarray|gather|multline)\b")

_OUTER_ENVIRONMENT = re.compile(
    rf"\\begin\{{(({'|'.join(_NUMBERED_BY_ROW + _NUMBERED_ONCE + _UNNUMBERED_ENVIRONMENTS)})\*?)\}}"
    r"(?:(?<=at\})\{\d+\}|(?<=at\*\})\{\d+\})?((?:(?!\\end\{\1\}).)*)\\end\{\1\}"
)
_NO_NUMBER = re.compile(r"\\(?:nonumber|notag)(?![a-zA-Z])")
_FONT_SWITCH = re.compile(r"\{\s*\\(bf|rm|it|sf|tt|cal)(?![a-zA-Z])")
_RULED_ARRAY = re.compile(r"\\begin\{array\}\s*\{([lcr ]*\|[lcr| ]*)\}(.*?)\\end\{array\}")
# pandoc accepts these commands and then omits them.
_OMITTED_BY_PANDOC = re.compile(r"\\(?:color|hline|hdashline)(?![a-zA-Z])")


class EquationNumbering:
    """Numbers equations through a whole document as LaTeX does, and resolves references to them."""

    def __init__(self) -> None:
        self._equation_count = 0
        self._tags_by_label: dict[str, dict[Path, str]] = {}

    def number_equation(self, tex: str, path: Path) -> str:
        """Rewrite the display equation `tex` of the file `path`, with its numbers as ordinary content."""
        match = _OUTER_ENVIRONMENT.fullmatch(tex.strip())
        name, base_name, body = match.groups() if match else ("", "", tex)
        if base_name == "multline":  # its one number belongs to the last row, wherever the label is
            body, commands = extract_commands(body, r"tag\*?|label")
            body = r" \\ ".join(split_rows(body)) + "".join(rf"\{key}{{{value}}}" for key, value in commands)
        rows = [split_top_level(row, "&") for row in split_rows(body)]
        is_portable = name in ("aligned", "alignedat", "gathered") or (
            not name and list(map(len, rows)) == [1]
        )
        if is_portable and not re.search(r"\\(tag|label|nonumber|notag)(?![a-zA-Z])", tex):
            return tex
        column_count = max(map(len, rows), default=1)
        lines = []
        for index, cells in enumerate(rows):
            is_numbered = name in _NUMBERED_BY_ROW or (name in _NUMBERED_ONCE and index == len(rows) - 1)
            if base_name == "eqnarray":
                cells, column_count = [cells[0], " ".join(cells[1:])], 2
            row = " & ".join(cell.strip() for cell in cells)
            row, tag = self._extract_tag(row, is_numbered, path)
            # Tags get a right-aligned column of their own.
            padding = "&" * (column_count + column_count % 2 + 1 - len(cells)) if column_count > 1 else ""
            lines.append(rf"{row.strip()} {padding} \qquad {tag}" if tag else row.strip())
        if len(lines) <= 1 and column_count == 1:
            return "".join(lines)
        environment = "aligned" if column_count > 1 else "gathered"
        # The empty group keeps a leading bracket from being read as an option of the line break.
        content = r" \\ ".join(re.sub(r"\A(?=[\[*])", "{}", line) for line in lines)
        return rf"\begin{{{environment}}} {content} \end{{{environment}}}"

    def _extract_tag(self, row: str, is_numbered: bool, path: Path) -> tuple[str, str]:
        """Return `row` without its numbering commands, and its tag as TeX. Record its labels."""
        row, tags = extract_commands(row, r"tag\*?")
        row, labels = extract_commands(row, "label")
        row, is_suppressed = _NO_NUMBER.subn("", row)
        if not tags and (is_numbered or labels) and not is_suppressed:
            self._equation_count += 1
            tags = [("tag", str(self._equation_count))]
        if not tags:
            return row, ""
        for _, label in labels:
            if path in self._tags_by_label.setdefault(label, {}):
                raise TexError(f"the label {label!r} is defined twice.")
            self._tags_by_label[label][path] = tags[0][1]
        return row, r" \; ".join(_format_tag(text, command == "tag") for command, text in tags)

    def format_reference(self, match: re.Match[str], path: Path) -> str:
        """Return the TeX for a match of `REFERENCE` in the file `path`, whose own labels take precedence."""
        tags = self._tags_by_label.get(match["label"].strip(), {})
        if path not in tags and len(tags) != 1:
            raise TexError(
                f"{match[0]} must match the label of one numbered equation, but matches {len(tags)}."
            )
        return _format_tag(tags.get(path) or next(iter(tags.values())), match["reference"] == "eqref")


def _format_tag(text: str, has_parentheses: bool) -> str:
    """Convert the text-mode content of a tag, which may hold `$...$`, to maths."""
    if "\\" in text and "$" not in text:
        text = f"${text}$"
    parts = (f"({text})" if has_parentheses else text).split("$")
    return "".join(
        f"{{{part}}}" if index % 2 else rf"\text{{{part}}}" for index, part in enumerate(parts) if part
    )


def rewrite_unsupported_commands(tex: str) -> str:
    """Replace what pandoc rejects or omits in `tex` by an equivalent, or raise TexError."""
    if match := _OMITTED_BY_PANDOC.search(tex):
        raise TexError(f"{match[0]} cannot be typeset in an equation of the handout. Remove it.")
    while match := _FONT_SWITCH.search(tex):
        _, end = read_argument(tex, match.start())
        tex = rf"{tex[: match.start()]}{{\math{match[1]}{{{tex[match.end() : end - 1].strip()}}}}}{tex[end:]}"
    return _RULED_ARRAY.sub(_convert_rules_to_columns, tex)


def _convert_rules_to_columns(match: re.Match[str]) -> str:
    """Give each vertical rule of an array, as in an augmented matrix, a column of bars."""
    columns, rows = match[1].replace(" ", ""), []
    for row in split_rows(match[2]):
        cells = iter(split_top_level(row, "&"))
        ruled_cells = [r"\vert" if column == "|" else next(cells, "") for column in columns]
        rows.append(" & ".join([*ruled_cells, *cells]))
    content = r" \\ ".join(rows)
    return rf"\begin{{array}}{{{columns.replace('|', 'c')}}} {content} \end{{array}}"
