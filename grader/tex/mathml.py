"""LaTeX formulas as MathML, which browsers show without a script or a network."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from markupsafe import Markup, escape
lazy import math_core

lazy from grader.tex.equations import DISPLAY_ONLY, REFERENCE, EquationNumbering
lazy from grader.tex.formulas import Formula, find_formulas
lazy from grader.tex.lexer import TexError, join_lines
lazy from grader.tex.macros import MacroTable

# The converter recurses, so a deeply nested formula would overflow the stack and crash the process.
_MAX_CHARACTERS, _MAX_NESTING_CHARACTERS = 5000, 600
_MACRO_CHARACTER_BUDGET = 200_000  # for all formulas of one text
_NESTING_CHARACTER = re.compile(r"[\\{^_]")
_TEXT_COMMAND = re.compile(r"\\([mh]box|text(?:rm|bf|it|sf|tt|normal)?)\s*+\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_DOCUMENT_PATH = Path()  # a text is one document, so its labels share one scope


@cache
def _get_converter() -> math_core.LatexToMathML:
    return math_core.LatexToMathML(allow_unreliable_rendering=True, fancy_error=False, max_expansions=0)


def render_formulas(formulas: Iterable[Formula]) -> list[str]:
    """Return the HTML of each of one text's `formulas`, which share macros and equation numbers.

    A formula that cannot be converted, or exceeds a limit, is returned as escaped source.
    """
    macros, numbering = MacroTable(_MACRO_CHARACTER_BUDGET), EquationNumbering()
    # All are numbered first, since a reference may precede its equation.
    expanded_formulas = [(formula, _expand_formula(formula, macros, numbering)) for formula in formulas]
    fragments = []
    for source, formula in expanded_formulas:
        html = _convert_formula(formula, numbering) if formula else None
        fragments.append(f"<code>{escape(source.tex.strip())}</code>" if html is None else html)
    return fragments


def _is_within_limits(tex: str) -> bool:
    return len(tex) <= _MAX_CHARACTERS and len(_NESTING_CHARACTER.findall(tex)) <= _MAX_NESTING_CHARACTERS


def _expand_formula(formula: Formula, macros: MacroTable, numbering: EquationNumbering) -> Formula | None:
    """Return `formula` without macros and with its equation numbers as content, or None on failure."""
    if len(formula.tex) > _MAX_CHARACTERS:
        return None
    # A percent sign is shown, since as a comment it would hide the rest of the line.
    tex = re.sub(r"(\\.)|%", lambda match: match[1] or r"\%", formula.tex)
    with suppress(TexError):
        tex = macros.expand_macros(join_lines(tex))
        if _is_within_limits(tex):
            is_display = formula.is_display or bool(DISPLAY_ONLY.search(tex))
            tex = numbering.number_equation(tex, _DOCUMENT_PATH) if is_display else tex
            return formula._replace(tex=tex, is_display=is_display)
    return None


def _convert_formula(formula: Formula, numbering: EquationNumbering) -> str | None:
    """Return the MathML of the expanded `formula`, or None on failure."""
    if not formula.tex.strip():  # it held only definitions
        return ""
    if not _is_within_limits(formula.tex):
        return None
    with suppress(TexError, math_core.LatexError):
        tex = _TEXT_COMMAND.sub(_split_text_command, formula.tex)
        tex = re.sub(REFERENCE, lambda match: numbering.format_reference(match, _DOCUMENT_PATH), tex)
        tex = re.sub(r"\\(begin|end)\{split\}", r"\\\1{aligned}", tex)
        if _is_within_limits(tex):
            return _get_converter().convert_with_local_state(tex, displaystyle=formula.is_display)
    return None


def _split_text_command(match: re.Match[str]) -> str:
    """Rewrite a match of `_TEXT_COMMAND` for the converter, which lacks `\\mbox` and maths inside text."""
    command = "text" if match[1].endswith("box") else match[1]
    parts = re.split(r"(?<!\\)\$", match[2])
    if len(parts) % 2 == 0:
        raise TexError(f"{match[0]} has an unpaired dollar sign.")
    groups = (f"{{{part}}}" if index % 2 else rf"\{command}{{{part}}}" for index, part in enumerate(parts))
    return f"{{{''.join(groups)}}}"


@lru_cache(1024)
def render_text_with_formulas(text: str) -> Markup:
    """Escape the plain `text` of a rubric item or a comment, and typeset its formulas."""
    formulas = list(find_formulas(text))
    fragments, offset = [], 0
    for formula, html in zip(formulas, render_formulas(formulas), strict=True):
        fragments.append(f"{escape(text[offset : formula.start])}{html}")
        offset = formula.end
    return Markup(f"{''.join(fragments)}{escape(text[offset:])}")
