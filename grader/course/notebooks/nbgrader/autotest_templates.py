"""Parses `AUTOTEST` directives, and renders their assertions from the templates of `autotests.yml`."""

import ast
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
lazy import jinja2
lazy import yaml
lazy from jinja2.sandbox import SandboxedEnvironment

from grader.course.notebooks.masters import MasterCell
from grader.course.notebooks.nbgrader.config import NbgraderConfig, find_config_file
from grader.course.notebooks.nbgrader.config_parsing import read_config_text
from grader.errors import BuildError
from grader.submissions.source.parser import parse_statements

_DEFAULT_KERNEL_NAMES = ("python3", "python")


class AutotestDirective(NamedTuple):
    """One `AUTOTEST` line, with the source of each expression."""

    expressions: list[str]
    is_hashed: bool


class AssertionTemplate(msgspec.Struct):
    """The expression to compare with the master's, and the message if it differs."""

    test: str
    fail: str


class KernelTemplates(msgspec.Struct):
    """The section of `autotests.yml` for one kernel. `templates` are by the result of `dispatch`."""

    dispatch: str
    normalize: str
    check: str
    templates: dict[str, list[AssertionTemplate]]
    setup: str | None = None
    success: str | None = None
    hash: str | None = None

    def render_expression(self, template: AssertionTemplate, expression: str, salt: str | None) -> str:
        """Return the code whose value is compared for `expression`, hashed if there is a `salt`."""
        code = render_template(self.normalize, snippet=template.test)
        if salt is not None:
            if self.hash is None:
                raise ValueError("there is no 'hash' template")
            code = render_template(self.hash, snippet=code, salt=salt)
        return render_template(code, snippet=expression)

    def render_assertion(self, template: AssertionTemplate, expression: str, code: str, value: str) -> str:
        """Return the assertion that `code` has the master's `value`."""
        message = render_template(template.fail, snippet=expression).replace("\\", "\\\\").replace('"', '\\"')
        return render_template(self.check, snippet=code, value=value, message=message)


def parse_directive(line: str, config: NbgraderConfig) -> AutotestDirective | None:
    """Return the directive in `line`, or None if it is code or a comment that only mentions the delimiter."""
    prefix, delimiter, text = line.partition(config.autotest_delimiter)
    if not delimiter or not line.lstrip().startswith("#"):
        return None
    text = text.strip().strip("; ")
    statements = parse_statements(text)
    if statements and all(isinstance(statement, ast.Expr) for statement in statements):
        expressions = [
            ast.get_source_segment(text, statement) or ""
            for statement in statements
            if isinstance(statement, ast.Expr)
        ]
    elif re.search(r"\w", prefix.replace(config.hashed_delimiter, "")):
        return None
    else:
        expressions = [expression.strip() for expression in text.split(";") if expression.strip()]
    return AutotestDirective(expressions, config.hashed_delimiter in prefix) if expressions else None


def has_directive(cell: MasterCell, config: NbgraderConfig) -> bool:
    """Return whether `cell` is a code cell with a directive."""
    return cell.cell_type == "code" and any(parse_directive(line, config) for line in cell.source.split("\n"))


def find_template_file(master_path: Path, cells: list[MasterCell], config: NbgraderConfig) -> Path | None:
    """Return the template file for `cells`, or None if they need none. Raise BuildError if it is missing."""
    cell = next((cell for cell in cells if has_directive(cell, config)), None)
    if cell is None:
        return None
    if path := find_config_file(master_path, config.autotest_file_name):
        return path
    raise BuildError(
        f"{master_path}, cell {cell.number}: its autotests need {config.autotest_file_name}, "
        "which is neither beside the master nor in a parent directory. Copy it from the nbgrader course."
    )


def load_templates(path: Path, notebook_metadata: dict[str, Any]) -> KernelTemplates:
    """Return the templates in `path` for the kernel in `notebook_metadata`, or else those for Python."""
    try:
        sections = yaml.safe_load(read_config_text(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BuildError(f"{path} is not valid YAML ({' '.join(str(error).split())}). Correct it.") from None
    kernel = notebook_metadata.get("kernelspec")
    names = [str(kernel.get("name")) if isinstance(kernel, dict) else "", *_DEFAULT_KERNEL_NAMES]
    name = next((name for name in names if isinstance(sections, dict) and name in sections), None)
    if name is None:
        raise BuildError(f"{path} has no section 'python3'. Add the templates for Python under that key.")
    try:
        return msgspec.convert(sections[name], KernelTemplates)
    except msgspec.ValidationError as error:
        raise BuildError(f"{path}, section '{name}': {error}. Correct that template.") from None


def render_template(template: str, **variables: str) -> str:
    """Render the Jinja `template`. Raise ValueError if it is invalid."""
    try:
        return _compile_template(template).render(variables)
    except (jinja2.TemplateError, TypeError, ArithmeticError) as error:
        raise ValueError(f"the template {template!r} is invalid ({error})") from None


@cache
def _compile_template(template: str) -> jinja2.Template:
    return SandboxedEnvironment().from_string(template)
