"""Rendering Markdown with TeX formulas as sanitized HTML, without scripts, links or images."""

import re
import secrets
from functools import lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup, escape

from grader.tex.formulas import find_formulas
from grader.tex.mathml import render_formulas

# Replaces a formula while Markdown is parsed. The random part keeps a text from containing a placeholder.
_PLACEHOLDER_PREFIX = f"${secrets.token_hex(8)}"
_PLACEHOLDER = re.compile(rf"{re.escape(_PLACEHOLDER_PREFIX)}(\d+)\$")
_ALLOWED_TAGS = (
    "p br hr em strong s code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 table thead tbody tr th td div span "
    "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot msub msup msubsup munder mover munderover "
    "mtable mtr mtd mstyle mpadded mphantom mmultiscripts mprescripts merror"
)
_ALLOWED_ATTRIBUTES = (
    "display displaystyle scriptlevel mathvariant stretchy symmetric largeop movablelimits accent "
    "accentunder form fence separator lspace rspace minsize maxsize width height depth linethickness "
    "columnspan style start"
)
_ALLOWED_STYLE_PROPERTIES = {"text-align", "justify-items", "padding-left", "padding-right", "color"}


def _render_image_label(renderer: Any, tokens: Any, token_index: int, *unused_arguments: Any) -> str:
    """Replace an image with a text label. Submitted images are shown below, and URLs are never fetched."""
    url = tokens[token_index].attrGet("src")
    if re.match(r"\w+://", url):
        return f"<em>[figure at {escape(url)}, not fetched]</em>"
    return "<em>[figure]</em>"


def _render_emphasis(renderer: Any, tokens: Any, token_index: int, options: Any, env: dict[str, Any]) -> str:
    """Render an emphasis tag, or literal asterisks if they follow an operand, as in 2*3*4 or x**2 + y**2."""
    token = tokens[token_index]
    is_literal_stack = env.setdefault("is_literal_stack", [])  # one entry for each open emphasis
    if token.nesting == 1:
        previous_token = tokens[token_index - 1] if token_index else None
        is_literal = bool(
            previous_token
            and previous_token.type == "text"
            and re.search(r"[\w)]$", previous_token.content[-1:])
        )
        is_literal_stack.append(is_literal)
    else:
        is_literal = is_literal_stack.pop()
    return token.markup if is_literal else renderer.renderToken(tokens, token_index, options, env)


def _parse_placeholder(state: StateInline, silent: bool) -> bool:
    """Parse a formula placeholder in `state`. As an inline rule, this does not run in code blocks or URLs."""
    if not (match := _PLACEHOLDER.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "", 0).meta["index"] = int(match[1])
        state.env["formula_indices"].add(int(match[1]))
    state.pos = match.end()
    return True


def _render_formula(renderer: Any, tokens: Any, token_index: int, options: Any, env: dict[str, Any]) -> str:
    html: str = env["html_by_index"][tokens[token_index].meta["index"]]
    return html


_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable("reference")  # it would hide a line like "[1]: yes"
)
_PARSER.inline.ruler.before("escape", "formula", _parse_placeholder)
_PARSER.add_render_rule("formula", _render_formula)
_PARSER.add_render_rule("image", _render_image_label)
for _rule_name in ("em_open", "em_close", "strong_open", "strong_close"):
    _PARSER.add_render_rule(_rule_name, _render_emphasis)
_SANITIZER = nh3.Cleaner(
    tags=set(_ALLOWED_TAGS.split()),
    attributes={"*": set(_ALLOWED_ATTRIBUTES.split())},
    filter_style_properties=_ALLOWED_STYLE_PROPERTIES,
    link_rel=None,
)


@lru_cache(512)
def render_markdown(markdown: str, preamble: str = "") -> Markup:
    """Render `markdown`, which may use the macros and equation labels of the Markdown text `preamble`."""
    formulas = list(find_formulas(markdown))
    masked_text, offset = "", 0
    for index, formula in enumerate(formulas):
        masked_text += f"{markdown[offset : formula.start]}{_PLACEHOLDER_PREFIX}{index}$"
        offset = formula.end
    env: dict[str, Any] = {"formula_indices": set()}
    tokens = _PARSER.parse(masked_text + markdown[offset:], env)
    indices = sorted(env["formula_indices"])
    preamble_formulas = list(find_formulas(preamble))
    fragments = render_formulas([*preamble_formulas, *(formulas[index] for index in indices)])
    env["html_by_index"] = dict(zip(indices, fragments[len(preamble_formulas) :], strict=True))

    def restore_source(placeholder: re.Match[str]) -> str:
        formula = formulas[int(placeholder[1])]
        return str(escape(markdown[formula.start : formula.end]))

    html = _PARSER.renderer.render(tokens, _PARSER.options, env)
    return Markup(_SANITIZER.clean(_PLACEHOLDER.sub(restore_source, html)))
