"""Renders Jinja templates as HTML. Each page is one file that needs no network."""

import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from grader.models.results import STATUS_LABELS
from grader.tex.mathml import render_text_with_formulas
from grader.text import format_points, pluralize

# The overview's score table shows these, so that it does not rely on colour alone.
STATUS_SYMBOLS = {
    "passed": "",
    "failed": "×",
    "missing": "○",
    "error": "!",
    "timeout": "T",
    "memory": "M",
    "grader_fault": "?",
}
_CODE_SPAN_PATTERN = re.compile(r"`([^`\n]{1,200})`")


def _render_code_spans(text: str) -> Markup:
    """Escape `text`, and convert its spans in backticks to `<code>` elements."""
    return Markup(_CODE_SPAN_PATTERN.sub(r"<code>\1</code>", str(escape(text))))


@cache
def get_environment() -> jinja2.Environment:
    """Return the shared Jinja environment, with the project's filters and globals."""
    jinja_environment = jinja2.Environment(
        loader=jinja2.PackageLoader("grader.templating"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja_environment.filters |= {
        "points": format_points,
        "render_code_spans": _render_code_spans,
        "pluralize": pluralize,
        "render_formulas": render_text_with_formulas,
    }
    jinja_environment.globals |= {"status_labels": STATUS_LABELS, "status_symbols": STATUS_SYMBOLS}
    return jinja_environment


def render_page(template_name: str, **context: Any) -> str:
    """Render the template `template_name` with the variables in `context`."""
    return get_environment().get_template(template_name).render(context)
