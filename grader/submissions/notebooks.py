"""Converts the cells of a notebook, or of a script exported from one, to plain Python."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

from grader.submissions.cells import NotebookCell
from grader.submissions.source.parser import parse_statements
lazy from grader.submissions.source.literals import find_enclosing_span, find_literals

CELL_MAGIC = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*+%%(\w+)(.*)\n?")
# IPython removes the prompts of a pasted console transcript.
_PROMPT = re.compile(r"^(?:>>>|In \[\d++\]:| *+\.\.\.:|\.\.\.)(?: |$)", re.MULTILINE)
_FIRST_PROMPT = re.compile(r"\s*+(?:>>>|In \[\d++\]:) ")
_PYTHON_CELL_MAGICS = {"time", "capture", "prun", "python", "python3"}
_WRITEFILE_MAGICS = {"writefile", "file"}
_STRING = r"""(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")"""
# A formatter may have put the arguments on lines of their own.
_EXPORTED_BY_JUPYTER = (
    r"^(?:\w[\w, ]*+= )?get_ipython\(\)\.run_(?:cell_magic\(|line_magic\((?=\s*+.time['\"]))"
    rf"(?:[\s,]*+u?{_STRING})++[\s,]*+\)[ \t;]*+(?=#|$)"
)
_EXPORTED_BY_COLAB = r"^# Commented out IPython magic.*\n(# %%.*\n(?:#.*\n?)*+)"
_EXPORTED_CELL = re.compile(f"{_EXPORTED_BY_JUPYTER}|{_EXPORTED_BY_COLAB}", re.MULTILINE)
_INDENTED_START = re.compile(r"(?:[ \t]*+\n)*+[ \t]++\S")
_FUNCTION_START = re.compile(r"^def ", re.MULTILINE)
_RETURN = re.compile(r"^[ \t]++return\b", re.MULTILINE)


def iter_code_cells(cells: list[NotebookCell]) -> Iterator[tuple[NotebookCell, str | None]]:
    """Yield each code cell of `cells` without cell magics, with its `%%writefile` path or None."""
    for cell in _join_split_cells([cell for cell in cells if cell.is_code]):
        text, output_path = strip_cell_magics(cell.text)
        yield cell._replace(text=text), output_path


def strip_prompts(text: str) -> str:
    """Return the cell `text` without prompts, if it is a pasted console transcript."""
    return _PROMPT.sub("", text) if _FIRST_PROMPT.match(text) else text


def strip_cell_magics(text: str) -> tuple[str, str | None]:
    """Return `text` without cell magics, and its `%%writefile` path or None.

    Blank lines replace the magics, which preserves line numbers. A cell that is not Python becomes "".
    """
    start, output_path = 0, None
    text = strip_prompts(text)
    while magic := CELL_MAGIC.match(text, start):
        if magic[1] in _WRITEFILE_MAGICS:
            output_path = re.sub(r"^(-a|--append)\s+", "", magic[2].strip()).strip("'\"")
        elif magic[1] not in _PYTHON_CELL_MAGICS:
            return "", None
        start = magic.end()
    return "\n" * text.count("\n", 0, start) + text[start:], output_path


def _join_split_cells(cells: list[NotebookCell]) -> Iterator[NotebookCell]:
    """Append each of `cells` that starts indented and cannot run alone to the previous cell."""
    groups: list[list[NotebookCell]] = []
    has_function = False  # in the first cell of the last group
    for cell in cells:
        if groups and _INDENTED_START.match(cell.text):
            is_function_unfinished = has_function and not _RETURN.search(groups[-1][-1].text)
            if _is_continuation(cell, is_function_unfinished):
                groups[-1].append(cell)
                continue
        groups.append([cell])
        has_function = _FUNCTION_START.search(cell.text) is not None
    return (group[0]._replace(text="\n".join(cell.text for cell in group)) for group in groups)


def _is_continuation(cell: NotebookCell, is_function_unfinished: bool) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(textwrap.dedent(cell.text), "cell", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return is_function_unfinished or "outside function" in str(error)
    starts_definition = cell.text.lstrip().startswith(("def ", "class ", "@", "import ", "from "))
    return is_function_unfinished and not starts_definition


def find_exported_cells(script: str) -> Iterator[tuple[int, int, str]]:
    """Yield the span and text of each cell that the export to `script` wrapped in a call or a comment."""
    matches = list(_EXPORTED_CELL.finditer(script))
    literals = find_literals(script) if matches else []
    for match in matches:
        if not find_enclosing_span(literals, match.start()):
            cell = re.sub(r"(?m)^# ?", "", match[1]) if match[1] else _unwrap_call(match[0])
            yield match.start(), match.end(), cell


def _unwrap_call(statement: str) -> str:
    """Return the cell or the `%time` line that Jupyter exported as `statement`."""
    targets, _, call = statement.partition("get_ipython()")
    match parse_statements(f"shell{call}"):
        case [ast.Expr(ast.Call(args=[ast.Constant(str(magic)), ast.Constant(str(arguments)), *body]))]:
            match body:
                case [ast.Constant(str(cell))]:
                    return f"%%{magic} {arguments}\n{cell}"
                case [] if magic == "time":
                    return f"{targets}%time {arguments}"
    return ""
