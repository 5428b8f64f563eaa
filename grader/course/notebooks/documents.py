"""Reads the file of a master, a notebook of any version or a Jupytext file, as a notebook of version 4."""

import hashlib
import json
import re
import warnings
from pathlib import Path
from typing import Any

lazy import jupytext
lazy import nbformat
lazy from nbformat import NotebookNode

from grader.errors import BuildError, GraderError
from grader.text import decode_text, normalize_decoded_text, read_file, truncate_text

NOTEBOOK_SUFFIX = ".ipynb"
JUPYTEXT_SUFFIXES = (".py", ".md", ".rmd", ".myst")  # in lower case
MAX_NOTEBOOK_MEGABYTES = 100
MAX_JUPYTEXT_MEGABYTES = 2

_CELL_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_CELL_TYPES = ("code", "markdown", "raw")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PYTHON_LANGUAGE = re.compile(r"i?python[\d. ]*", re.IGNORECASE)
_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)


class UnsupportedLanguageError(BuildError):
    """The notebook is readable, but its kernel is not Python."""


def read_document(path: Path) -> NotebookNode:
    """Return the notebook at `path`, or raise BuildError if it is damaged or not in Python.

    Every cell has a unique `id`, a known `cell_type`, `metadata`, and a `source` that is one string. A code
    cell has `outputs`. The same file always gives the same ids.
    """
    is_json = path.suffix.lower() == NOTEBOOK_SUFFIX
    if not is_json and path.suffix.lower() not in JUPYTEXT_SUFFIXES:
        raise BuildError(
            f"{path} is not a notebook. Give an .ipynb file, or a Jupytext .py, .md or .Rmd file."
        )
    try:
        text = decode_text(read_file(path, MAX_NOTEBOOK_MEGABYTES if is_json else MAX_JUPYTEXT_MEGABYTES))
    except GraderError as error:
        raise BuildError(str(error)) from None
    try:
        content = _parse_json(path, text) if is_json else _parse_jupytext(path, text)
        metadata = _get_mapping(content, "metadata")
        _check_language(path, metadata)
        cells = [_normalize_cell(path, number, cell) for number, cell in enumerate(content["cells"], 1)]
        _assign_cell_ids(cells)
        document: NotebookNode = nbformat.from_dict(
            {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        )
    except RecursionError:
        raise BuildError(f"{path} is nested too deeply to be a notebook. Restore an earlier copy.") from None
    return document


def _parse_json(path: Path, text: str) -> dict[str, Any]:
    try:
        content = json.loads(text, strict=False)
    except ValueError as error:
        raise BuildError(f"{path} is not a valid notebook: {_describe_json_error(text, error)}") from None
    match content:
        case {"cells": list()}:
            return dict(content)
        case {"worksheets": list()} | {"nbformat": 1}:
            return _upgrade_notebook(path, content)
    raise BuildError(f"{path} is not a notebook: it has no list named 'cells'. Save it again from Jupyter.")


def _describe_json_error(text: str, error: ValueError) -> str:
    if not text.strip():
        return "the file is empty. Restore an earlier copy."
    if text.startswith("version https://git-lfs"):
        return "it is a Git LFS pointer. Run `git lfs pull`."
    if marker := _CONFLICT_MARKER.search(text):
        return f"line {text.count('\n', 0, marker.start()) + 1} starts a merge conflict. Resolve it."
    return f"its JSON is damaged ({error}). Repair it, or restore an earlier copy."


def _upgrade_notebook(path: Path, content: dict[str, Any]) -> dict[str, Any]:
    """Convert `content`, a notebook of version 2 or 3 with worksheets, to version 4."""
    try:
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(json.dumps({"nbformat": 3} | content)), 4)
    except Exception as error:  # nbformat raises any type for a malformed structure
        raise BuildError(
            f"{path} is a damaged notebook of an old version ({_summarize_error(error)}). "
            "Open it in Jupyter and save it again."
        ) from None
    return _remove_generated_ids(notebook)


def _parse_jupytext(path: Path, text: str) -> dict[str, Any]:
    extension = ".Rmd" if path.suffix.lower() == ".rmd" else path.suffix.lower()
    try:
        with warnings.catch_warnings(action="ignore"):
            notebook = jupytext.reads(text, fmt={"extension": extension})
    except Exception as error:  # Jupytext passes on the errors of its YAML, JSON and Markdown parsers
        raise BuildError(
            f"{path} is not a valid Jupytext notebook ({_summarize_error(error)}). "
            "Repair it, or use the paired .ipynb file."
        ) from None
    return _remove_generated_ids(notebook)


def _summarize_error(error: Exception) -> str:
    return truncate_text(" ".join(f"{type(error).__name__}: {error}".split()), 200)


def _remove_generated_ids(notebook: dict[str, Any]) -> dict[str, Any]:
    """Remove the cell ids of `notebook`, which nbformat chose at random."""
    for cell in notebook["cells"]:
        cell.pop("id", None)
    return notebook


def _get_mapping(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _check_language(path: Path, metadata: dict[str, Any]) -> None:
    language = (
        _get_mapping(metadata, "kernelspec").get("language")
        or _get_mapping(metadata, "language_info").get("name")
        or _get_mapping(metadata, "jupytext").get("main_language")
    )
    if isinstance(language, str) and language and not _PYTHON_LANGUAGE.fullmatch(language):
        raise UnsupportedLanguageError(
            f"{path} is a notebook in {truncate_text(language, 40)}, and only Python can be graded. "
            "If its code is Python, select a Python kernel in Jupyter and save it."
        )


def _normalize_cell(path: Path, number: int, cell: object) -> dict[str, Any]:
    """Return `cell` with the fields that version 4.5 requires for its type, and no others."""
    location = f"{path}, cell {number}"
    if not isinstance(cell, dict):
        raise BuildError(f"{location} is not a JSON object. Remove it, or restore an earlier copy.")
    source = _join_lines(cell.get("source") or cell.get("input") or "")
    if not isinstance(source, str):
        raise BuildError(f"{location}: its 'source' is not text. Repair it, or restore an earlier copy.")
    cell_type = cell.get("cell_type")
    if cell_type == "heading":
        level = cell.get("level")
        cell_type, source = (
            "markdown",
            f"{'#' * (level if isinstance(level, int) and 0 < level < 7 else 1)} {source}",
        )
    if cell_type not in _CELL_TYPES:
        raise BuildError(
            f"{location}: its 'cell_type' is {truncate_text(repr(cell_type), 40)}. "
            "Change it to 'code', 'markdown' or 'raw'."
        )
    normalized = {
        "id": cell.get("id"),
        "cell_type": cell_type,
        "source": _SURROGATE.sub("\ufffd", normalize_decoded_text(source)),
        "metadata": _get_mapping(cell, "metadata"),
    }
    if cell_type == "code":
        outputs, execution_count = cell.get("outputs"), cell.get("execution_count")
        normalized["outputs"] = [
            _normalize_output(output)
            for output in (outputs if isinstance(outputs, list) else [])
            if isinstance(output, dict) and "output_type" in output
        ]
        normalized["execution_count"] = execution_count if type(execution_count) is int else None
    elif attachments := _get_mapping(cell, "attachments"):
        normalized["attachments"] = {
            name: _normalize_mime_bundle(_get_mapping(attachments, name)) for name in attachments
        }
    return normalized


def _join_lines(value: object) -> object:
    """Join `value` if it is a list of strings, which is how a notebook file stores multiline text."""
    is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    return "".join(value) if isinstance(value, list) and is_lines else value


def _normalize_output(output: dict[str, Any]) -> dict[str, Any]:
    if "text" in output:
        output["text"] = _join_lines(output["text"])
    if "data" in output:
        output["data"] = _normalize_mime_bundle(_get_mapping(output, "data"))
    return output


def _normalize_mime_bundle(bundle: dict[str, Any]) -> dict[str, Any]:
    return {key: value if key.endswith("json") else _join_lines(value) for key, value in bundle.items()}


def _assign_cell_ids(cells: list[dict[str, Any]]) -> None:
    """Give a new id to each of `cells` whose id is missing, invalid or a duplicate.

    A new id does not depend on any source, which may be a solution. It depends on the sequence of cell
    types, so that after an insertion no cell has the id that another had in an earlier release.
    """
    structure_digest = hashlib.sha256(" ".join(cell["cell_type"] for cell in cells).encode()).hexdigest()
    used_ids: set[str] = set()
    for index, cell in enumerate(cells):
        cell_id = cell["id"]
        while not isinstance(cell_id, str) or not _CELL_ID.fullmatch(cell_id) or cell_id in used_ids:
            seed = f"{structure_digest} {index} {cell_id!a}"
            cell_id = hashlib.sha256(seed.encode()).hexdigest()[:12]
        cell["id"] = cell_id
        used_ids.add(cell_id)
