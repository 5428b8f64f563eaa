"""Finds the code cells and the nbgrader cells that answer written questions, and formats their code."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

import msgspec

from grader.models.diagnostics import SourceLocation
from grader.submissions.cells import make_written_cell_id
from grader.submissions.ipynb import normalize_encoding
from grader.submissions.reader import ParsedSubmission
from grader.submissions.source.modules import SourceBlock

# A heading, optionally after a horizontal rule.
_SECTION_START = re.compile(r"\s*+(?:-{3,}+\s++)?#")
_NBGRADER_PLACEHOLDER = "YOUR ANSWER HERE"


class _NbgraderMetadata(msgspec.Struct):
    """A `solution` cell holds an answer. A `task` cell holds a question, which the next cells answer."""

    grade_id: str = ""
    solution: bool = False
    task: bool = False


class _CellMetadata(msgspec.Struct):
    """The metadata of a cell, without the keys of other tools."""

    nbgrader: _NbgraderMetadata | None = None


class _MetadataCell(msgspec.Struct):
    """A cell without its source and outputs."""

    metadata: _CellMetadata | None = None


class _MetadataNotebook(msgspec.Struct):
    """The metadata of a notebook's cells."""

    cells: list[_MetadataCell] = []


def format_code_block(code: str, language: str = "python") -> str:
    """Return `code` as a Markdown block in `language`, whose fence is longer than any backtick run in it."""
    fence = "`" * (max(map(len, re.findall("`{3,}", code)), default=2) + 1)
    return f"{fence}{language}\n{code.rstrip().lstrip('\n')}\n{fence}"


def is_starter_code(code: str, starter_code: str) -> bool:
    """Return whether `code` equals `starter_code`, ignoring blank lines and trailing whitespace."""
    return _list_nonblank_lines(code) == _list_nonblank_lines(starter_code)


def remove_starter_code(markdown: str, starter_code: str) -> str:
    """Return `markdown` without the fenced blocks that are empty or hold the unchanged `starter_code`."""
    if not starter_code:
        return markdown
    return re.sub(
        r"(?m)^(`{3,}+)[^`\n]*+\n((?:(?!\1)[^\n]*+\n)*+)\1`*+",
        lambda match: "" if not match[2].strip() or is_starter_code(match[2], starter_code) else match[0],
        markdown,
    )


def iter_answer_cells(
    submission: ParsedSubmission, keys: Collection[str], key_by_heading_cell: Mapping[SourceLocation, str]
) -> Iterator[tuple[str, SourceBlock, bool]]:
    """Yield (key, cell, is_code) for each code cell and nbgrader text cell in the answer to one of `keys`.

    An answer starts at a cell in `key_by_heading_cell`, at the released code cell, or at a cell whose
    `grade_id` is the key. It ends at the next heading or nbgrader cell. After a solution cell, any text cell
    ends it, since that may be the next question.
    """
    cells = [(cell, False) for cell in submission.text_cells]
    cells += [(cell, True) for cell in submission.code_cells]
    cells.sort(key=lambda item: (item[0].location.file, item[0].location.cell or 0))
    for path, notebook_cells in groupby(cells, key=lambda item: item[0].location.file):
        metadata_by_number = _read_nbgrader_metadata(submission, path)
        cell_numbers = submission.cell_numbers.get(path, {})
        key_by_number = {cell_numbers.get(make_written_cell_id(key)): key for key in keys}
        key, start_metadata = "", None
        for cell, is_code in notebook_cells:
            metadata = metadata_by_number.get(cell.location.cell or 0)
            if start_key := key_by_heading_cell.get(cell.location) or key_by_number.get(cell.location.cell):
                key, start_metadata = start_key, None
            elif metadata:
                key = metadata.grade_id.replace("-", "_") if metadata.solution or metadata.task else ""
                start_metadata = metadata
                if not metadata.solution:
                    continue
            elif not is_code and (
                _SECTION_START.match(cell.text) or (start_metadata and start_metadata.solution)
            ):
                key = ""
            if key in keys and (is_code or start_metadata) and cell.text.strip() != _NBGRADER_PLACEHOLDER:
                yield key, cell, is_code


def _read_nbgrader_metadata(submission: ParsedSubmission, path: str) -> dict[int, _NbgraderMetadata]:
    """Return the nbgrader metadata of the notebook `path` by cell number, or none if it is invalid."""
    if path not in submission.nbgrader_paths:
        return {}
    content = normalize_encoding(submission.files.read(path) or b"")
    try:
        cells = msgspec.json.decode(content, type=_MetadataNotebook).cells
    except msgspec.MsgspecError, UnicodeError, RecursionError:
        return {}
    return {
        number: cell.metadata.nbgrader
        for number, cell in enumerate(cells, 1)
        if cell.metadata and cell.metadata.nbgrader and cell.metadata.nbgrader.grade_id
    }


def _list_nonblank_lines(code: str) -> list[str]:
    return [line.rstrip() for line in code.split("\n") if line.strip()]
