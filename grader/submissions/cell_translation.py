"""Translates a notebook's cell to plain Python, in which magics are calls of `get_ipython()`."""

import ast
import re
import warnings

from grader.submissions.notebooks import CELL_MAGIC, strip_prompts
from grader.submissions.source.lines import split_logical_lines
from grader.submissions.source.magics import MAGIC_LINE

# The body of these cell magics is Python that runs in the notebook's namespace.
_WRAPPING_MAGICS = {"time", "capture", "prun"}
# IPython accepts these without `%`, as the only line of a cell.
_AUTOMAGIC = re.compile(
    r"\s*+((?:ls|cd|cat|mkdir|env|run|time|timeit|matplotlib|pylab|load_ext|pip|conda) ++[^=(\n].*+)\s*+"
)
# A cell without a match needs no translation.
_IPYTHON_SYNTAX = re.compile(
    r"^[ \t]*+(?:[%!?]|>>>|In \[|(?:pip|conda|cd) )|=[ \t]*+[%!]|\?[ \t]*+$", re.MULTILINE
)
_INDENTED_START = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+([ \t]++)[^\s#]")
_ESCAPE = re.compile(r"(?:^|(?<==))\s*+(%++|!!?+(?!=))\s*+")
_MAGIC_NAME = re.compile(r"(\S*+)\s*+(.*+)", re.DOTALL)
_SPACED_MAGIC = re.compile(r"%[ \t]++[a-zA-Z]")


def translate_cell(source: str) -> str:
    """Return the cell `source` as plain Python with the same line numbers. Syntax errors remain."""
    source = source.replace("\r\n", "\n")
    if (command := _AUTOMAGIC.fullmatch(source)) and not _is_statement(command[1]):
        source = f"{source[: command.start(1)]}%{source[command.start(1) :]}"
    if not (_IPYTHON_SYNTAX.search(source) or _INDENTED_START.match(source)) or _is_python(source):
        return source
    source, start = strip_prompts(source), 0
    header: list[str] = []
    while magic := CELL_MAGIC.match(source, start):
        blank_lines = "\n" * source.count("\n", start, magic.start(1))
        name, arguments, start = magic[1], magic[2].strip(), magic.end()
        if name not in _WRAPPING_MAGICS:
            body = source[start:]
            call = f"get_ipython().run_cell_magic({name!r}, {arguments!r}, {body!r})"
            return "".join([*header, blank_lines, call, "\n" * source.count("\n", magic.start(1))])
        header.append(f"{blank_lines}get_ipython().enter_cell_magic({name!r}, {arguments!r})\n")
    return "".join([*header, _translate_lines(_remove_indentation(source[start:]))])


def _is_python(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return False
    return True


def _is_statement(line: str) -> bool:
    """Return whether `line`, which starts with the name of a magic, is meant as Python."""
    return _is_python(line) and not line.startswith(("cd /", "cd ../"))


def _remove_indentation(source: str) -> str:
    """Remove the indentation of the first statement of `source` from each line that has it."""
    if not (start := _INDENTED_START.match(source)):
        return source
    return re.sub(f"(?m)^{start[1]}", "", source)


def _translate_lines(source: str) -> str:
    if _is_python(source):
        return source
    lines = split_logical_lines(_join_continued_commands(source), _translate_magic)
    if not lines:
        return source
    return "\n".join([*source.split("\n")[: lines[0].number - 1], *(line.source for line in lines)])


def _join_continued_commands(source: str) -> str:
    """Put each magic that ends with a backslash on one line, followed by blank lines."""
    return re.sub(
        r"(?m)^[ \t]*+[%!](?:.*\\\n)++.*+",
        lambda match: match[0].replace("\\\n", " ") + "\n" * match[0].count("\n"),
        source,
    )


def _translate_magic(source: str, code: str) -> tuple[str, str] | None:
    """Translate a line that starts a statement, as `magics.translate_magic` does, but keep its effect."""
    if not (MAGIC_LINE.match(code) or _SPACED_MAGIC.match(code)):
        return None
    command = source.lstrip(" \t\f")
    indentation, line_breaks = source[: len(source) - len(command)], "\n" * source.count("\n")
    if code.startswith("cd "):
        command, code = f"%{command}", f"%{code}"
    if code.startswith("?") or not (escape := _ESCAPE.search(code)):  # help, or `pip install`
        return f"{indentation}pass{line_breaks}", "pass"
    targets, text = command[: escape.start(1)], command[escape.end() :].strip()
    if escape[1].startswith("!"):
        call = f"{'getoutput' if targets or escape[1] == '!!' else 'system'}({text!r})"
    else:
        name, arguments = _MAGIC_NAME.findall(text)[0]
        statement_code = code[escape.end() + len(name) :].lstrip()
        if name == "time" and statement_code and not MAGIC_LINE.match(statement_code):
            return indentation + targets + arguments, code[: escape.start(1)] + statement_code
        call = f"run_line_magic({name!r}, {arguments!r})"
    return f"{indentation}{targets}get_ipython().{call}{line_breaks}", "pass"
