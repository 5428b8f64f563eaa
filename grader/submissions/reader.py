"""Classifies a submission's files as code, text cells or data, and overlays the provided files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from msgspec import Struct, field

from grader.models.diagnostics import Diagnostic, ScriptFragment, SourceLocation
from grader.submissions import ipynb, notebooks
from grader.submissions.cells import NotebookCell
from grader.submissions.conflicts import split_code
from grader.submissions.files import (
    FileTree,
    LazyFile,
    SubmissionRefusedError,
    find_document_suffix,
    may_hold_code,
)
from grader.submissions.online_text import ONLINE_TEXT_PATH, extract_code
from grader.submissions.source.modules import SourceBlock, count_characters
from grader.submissions.source.project import parse_module_name
from grader.text import decode_text

MAX_CODE_CHARACTERS = 1_000_000  # of one file; parsing takes about 200 times the memory
MAX_TOTAL_CODE_CHARACTERS = 20_000_000
MAX_NOTEBOOK_BYTES = 250 * 2**20
_NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)*$", re.IGNORECASE)
_SCRIPT = re.compile(r"\.py(\.txt)?$", re.IGNORECASE)
_MAYBE_CODE = re.compile(r"(\.json|\.txt|(^|/)[^./]+)$", re.IGNORECASE)
_DEFINITION = re.compile(rb"^def \w{1,100}\(", re.MULTILINE)
_HEADER = re.compile(rb"^(?:def|class|from|import) [\w.]{1,100}", re.MULTILINE)
_NOTEBOOK_START = re.compile(rb'\s*+\{\s*"(cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
_NOTEBOOK_KEY = re.compile(rb'"cells"\s*+:\s*+\[|"cell_type"\s*+:')
_DOCUMENT_START = re.compile(r"%PDF|PK\x03\x04|\{\\rtf|\xd0\xcf|\s*+(?i:<html|<!doc)")
_MAX_PADDING_RATIO = 20  # blank lines that preserve an exported script's line numbers, per character of it

# A block, with its `%%writefile` path or None.
type _BlockWithOutputPath = tuple[SourceBlock, str | None]


class ParsedSubmission(Struct):
    """A submission's `files`, with the blocks of `code` by module path, and its notebooks' `text_cells`.

    Of a merge conflict, `code` has the first side, and `conflicts` the second if it differs.
    """

    code: dict[str, list[SourceBlock]] = {}
    text_cells: list[SourceBlock] = []
    files: FileTree = field(default_factory=FileTree)
    provided_paths: set[str] = set()
    edited_copies: dict[str, str] = {}  # the path of the provided original, by the path of its copy
    conflicts: dict[str, list[SourceBlock]] = {}
    cell_numbers: dict[str, dict[str, int]] = {}  # by the path of a notebook, then by cell id
    code_cells: list[SourceBlock] = []  # verbatim, from both sides of a conflict, for written answers
    nbgrader_paths: set[str] = set()  # of the notebooks that may have a `grade_id`
    notebooks: dict[str, ipynb.DecodedNotebook] = {}  # by path

    @property
    def student_paths(self) -> list[str]:
        """The paths of the files that are not provided by staff."""
        return [path for path in self.files.by_path if path not in self.provided_paths]


def parse_submission_files(files: FileTree, provided: Mapping[str, bytes | LazyFile]) -> ParsedSubmission:
    """Parse a copy of `files`, overlaid with the `provided` files.

    Raise `SubmissionRefusedError` if a limit is exceeded.
    """
    if files.refusal_reason:
        raise SubmissionRefusedError(files.refusal_reason)
    submission = ParsedSubmission(files=FileTree(dict(files.by_path), list(files.diagnostics)))
    _overlay_provided_files(submission, make_file_tree(provided).by_path)
    size = 0
    for path in list(submission.files.by_path):
        size += _read_code(submission, path)
        if size > MAX_TOTAL_CODE_CHARACTERS:
            raise SubmissionRefusedError(
                f"it holds more than {MAX_TOTAL_CODE_CHARACTERS:,} characters of code"
            )
    for path, blocks in list(submission.code.items()):
        if max(map(count_characters, (blocks, submission.conflicts.get(path, ())))) > MAX_CODE_CHARACTERS:
            _skip_file(submission, path, f"it holds more than {MAX_CODE_CHARACTERS:,} characters of code")
            del submission.code[path]
            submission.conflicts.pop(path, None)
    return submission


def make_file_tree(contents: Mapping[str, bytes | LazyFile]) -> FileTree:
    """Return a file tree of `contents`, which maps paths to bytes or to files."""
    return FileTree(
        {
            path: item if isinstance(item, LazyFile) else LazyFile(len(item), partial(bytes, item))
            for path, item in contents.items()
        }
    )


def _overlay_provided_files(submission: ParsedSubmission, provided: dict[str, LazyFile]) -> None:
    if not provided:
        return
    files = submission.files
    paths_by_name = defaultdict(list)
    for path in files.by_path:
        paths_by_name[_get_original_name(path)].append(path)
    for staff_path, staff_file in provided.items():
        is_code = staff_path.endswith(".py")
        for path in paths_by_name[posixpath.basename(staff_path)]:
            if path not in files.by_path or not (
                _is_copy_of(path, staff_path)
                or (is_code and path not in provided and _is_moved_copy(files, path, staff_file))
            ):
                continue
            content = staff_file.read()
            student_content = (
                files.read(path) if files.by_path[path].size <= 10 * len(content) + 2**20 else None
            )
            is_edited = student_content != content and not (
                student_content
                and is_code
                and decode_text(student_content).split() == decode_text(content).split()
            )
            if is_edited:
                message_end = "definitions were used, with any that you added" if is_code else "copy was used"
                message = f"Your {path} differs from the provided file. The staff's {message_end}."
                files.diagnostics.append(
                    Diagnostic("provided_file_edited", message, "student", location=SourceLocation(path))
                )
            if not is_code:
                del files.by_path[path]
            elif is_edited:  # answers and helpers may have been written into it
                copy_path = f"yours/{path}" if path == staff_path else path
                files.by_path[copy_path], submission.edited_copies[copy_path] = (
                    files.by_path[path],
                    staff_path,
                )
    files.by_path |= provided
    submission.provided_paths = set(provided)


def _is_copy_of(path: str, staff_path: str) -> bool:
    return f"/{posixpath.dirname(path)}/{_get_original_name(path)}".endswith(f"/{staff_path}")


def _is_moved_copy(files: FileTree, path: str, staff_file: LazyFile) -> bool:
    """Return whether `path` in `files` is `staff_file`, a module of a package, without its directories.

    It is if it has each definition and each import of `staff_file`.
    """
    if path.endswith("__init__.py") or files.by_path[path].size > MAX_CODE_CHARACTERS:
        return False
    headers = set(_HEADER.findall(staff_file.read()))
    return len(headers) > 1 and headers <= set(_HEADER.findall(files.read(path) or b""))


def _get_original_name(path: str) -> str:
    """Return the file name of `path`, without the number that a browser adds to a script."""
    return f"{parse_module_name(path)[0]}.py" if path.endswith(".py") else posixpath.basename(path)


def _skip_file(submission: ParsedSubmission, path: str, reason: str) -> None:
    message = f"{path} was left out: {reason}."
    submission.files.add_diagnostic("file_skipped", path, message, is_error=may_hold_code(path))


def _read_code(submission: ParsedSubmission, path: str) -> int:
    """Add the code in the file `path` to `submission`, and return its number of characters."""
    files = submission.files
    is_notebook, is_script = bool(_NOTEBOOK.search(path)), bool(_SCRIPT.search(path))
    is_online_text = bool(ONLINE_TEXT_PATH.search(path))
    if not (is_notebook or is_script or is_online_text or _MAYBE_CODE.search(path)):
        return 0
    if files.by_path[path].size > MAX_NOTEBOOK_BYTES:
        _skip_file(submission, path, f"it is larger than {MAX_NOTEBOOK_BYTES // 2**20} MB")
        return 0
    if (content := files.read(path)) is None:
        return 0
    if is_online_text:
        code = extract_code(decode_text(content))
        return _add_script(submission, path, code) if code else 0
    is_script = is_script or bool(_DEFINITION.search(content[:MAX_CODE_CHARACTERS]))
    if is_notebook or _has_notebook_start(content, is_script):
        json_content = ipynb.normalize_encoding(content)
        has_cells = _NOTEBOOK_KEY.search(json_content) is not None
        if not (has_cells or is_notebook or is_script):
            return 0
        if b'"grade_id"' in json_content:
            submission.nbgrader_paths.add(path)
        if has_cells or json_content.lstrip().startswith(b"{"):
            return _add_notebook(submission, path, ipynb.read_notebook(json_content))
    if not (is_notebook or is_script):
        return 0
    text = decode_text(content)
    if not text.strip():
        if not path.endswith("__init__.py"):
            files.add_diagnostic("file_empty", path, f"{path} is empty.", is_error=False)
    elif _DOCUMENT_START.match(text):
        _skip_file(submission, path, "it is a document or a web page under another name, not code")
        if suffix := find_document_suffix(content):
            files.by_path[path + suffix] = files.by_path.pop(path)  # so that the marker sees it
    else:
        return _add_script(submission, path, text)
    return 0


def _has_notebook_start(content: bytes, is_script: bool) -> bool:
    """Return whether `content` starts like a notebook. Unless `is_script`, text may precede the JSON."""
    head = ipynb.normalize_encoding(content[:1024])
    return bool(
        _NOTEBOOK_START.match(head)
        or (not is_script and _NOTEBOOK_KEY.search(head) and b'"cell_type"' in content)
    )


def _add_notebook(submission: ParsedSubmission, path: str, notebook: ipynb.DecodedNotebook) -> int:
    if notebook.corruption_reason:
        if not (notebook.cells or notebook.second_cells):
            message = f"{path} was left out: {notebook.corruption_reason}."
            submission.files.add_diagnostic("file_skipped", path, message, is_error=True)
            return 0
        message = f"{path} was read only in part: {notebook.corruption_reason}."
        submission.files.add_diagnostic("notebook_partly_read", path, message, is_error=True)
    submission.notebooks[path] = notebook
    submission.text_cells += [
        SourceBlock(SourceLocation(path, cell=cell.number), cell.text)
        for cell in ipynb.merge_text_cells(notebook)
    ]
    submission.code_cells += dict.fromkeys(
        SourceBlock(SourceLocation(path, cell=cell.number), cell.text)
        for cell in (*notebook.cells, *(notebook.second_cells or ()))
        if cell.is_code
    )
    submission.cell_numbers[path] = {cell.id: cell.number for cell in reversed(notebook.cells) if cell.id}
    first_side = _extract_notebook_blocks(path, notebook.cells)
    if notebook.second_cells is None:
        return _add_blocks(submission, path, first_side)
    second_side = _extract_notebook_blocks(path, notebook.second_cells)
    location = SourceLocation(path, notebook.conflict_line, notebook.conflict_cell)
    return _add_conflict(submission, location, first_side, second_side)


def _add_script(submission: ParsedSubmission, path: str, text: str) -> int:
    if len(text) > MAX_CODE_CHARACTERS:
        # Skip the analysis: `parse_submission_files` rejects the file for its size.
        return _add_blocks(submission, path, [(SourceBlock(SourceLocation(path), text), None)])
    if sides := split_code(text):
        first_side, second_side = (_extract_script_blocks(path, side) for side in (sides.first, sides.second))
        return _add_conflict(
            submission, SourceLocation(path, sides.marker_index + 1), first_side, second_side
        )
    return _add_blocks(submission, path, _extract_script_blocks(path, text))


def _extract_notebook_blocks(path: str, cells: list[NotebookCell]) -> Iterator[_BlockWithOutputPath]:
    if sum(len(cell.text) for cell in cells if cell.is_code) > MAX_CODE_CHARACTERS:
        # Skip the analysis: `parse_submission_files` rejects the file for its size.
        yield from ((SourceBlock(SourceLocation(path), cell.text), None) for cell in cells)
        return
    for cell, output_path in notebooks.iter_code_cells(cells):
        yield SourceBlock(SourceLocation(path, cell=cell.number), cell.text), output_path


def _extract_script_blocks(path: str, text: str) -> Iterator[_BlockWithOutputPath]:
    """Split the exported script `text` around its wrapped cells.

    Leading blank lines preserve each block's line numbers. Their total would grow quadratically, so beyond a
    budget a block is located by a `ScriptFragment` instead.
    """
    padding_budget = min(MAX_CODE_CHARACTERS - len(text), _MAX_PADDING_RATIO * len(text))
    offset = line_count = 0
    for start, end, cell in [*notebooks.find_exported_cells(text), (len(text), len(text), "")]:
        if (code := text[offset:start]).strip():
            if line_count <= padding_budget:
                padding_budget -= line_count
                yield SourceBlock(SourceLocation(path), "\n" * line_count + code), None
            else:
                yield (
                    SourceBlock(SourceLocation(path, fragment=ScriptFragment("code", line_count + 1)), code),
                    None,
                )
        line_count += code.count("\n")
        body, output_path = notebooks.strip_cell_magics(cell)
        yield (
            SourceBlock(SourceLocation(path, fragment=ScriptFragment("cell", line_count + 1)), body),
            output_path,
        )
        line_count += text.count("\n", start, end)
        offset = end


def _add_blocks(submission: ParsedSubmission, path: str, blocks: Iterable[_BlockWithOutputPath]) -> int:
    size = 0
    for module_path, module_blocks in _group_by_module(submission, path, blocks).items():
        submission.code.setdefault(module_path, []).extend(module_blocks)
        if module_path in submission.conflicts:
            submission.conflicts[module_path].extend(module_blocks)
        size += count_characters(module_blocks)
    return size


def _add_conflict(
    submission: ParsedSubmission,
    location: SourceLocation,
    first_side: Iterable[_BlockWithOutputPath],
    second_side: Iterable[_BlockWithOutputPath],
) -> int:
    message = f"{location}: the file has Git conflict markers from an unfinished merge."
    submission.files.diagnostics.append(Diagnostic("merge_conflict", message, "student", location=location))
    first, second = (_group_by_module(submission, location.file, side) for side in (first_side, second_side))
    size = 0
    for module_path in first | second:
        first_blocks, second_blocks = first.get(module_path, []), second.get(module_path, [])
        code = submission.code.setdefault(module_path, [])
        if module_path in submission.conflicts or _list_code_lines(first_blocks) != _list_code_lines(
            second_blocks
        ):
            submission.conflicts.setdefault(module_path, list(code)).extend(second_blocks)
            size += count_characters(second_blocks)
        code.extend(first_blocks)
        size += count_characters(first_blocks)
    return size


def _list_code_lines(blocks: list[SourceBlock]) -> list[str]:
    """Return the lines of `blocks`, without the padding that preserves line numbers."""
    return [line for block in blocks for line in block.text.split("\n") if line.strip() not in ("", "\\")]


def _group_by_module(
    submission: ParsedSubmission, path: str, blocks: Iterable[_BlockWithOutputPath]
) -> dict[str, list[SourceBlock]]:
    modules: dict[str, list[SourceBlock]] = {path: []}
    for block, output_path in blocks:
        if not block.text.strip():
            continue
        if output_path is None:
            modules[path].append(block)
        elif output_path.endswith(".py") and not any(
            _is_copy_of(output_path, staff_path) for staff_path in submission.provided_paths
        ):
            # The file that %%writefile creates is in the notebook's directory, unless it was also submitted.
            module_path = posixpath.join(
                posixpath.dirname(path), *(part for part in output_path.split("/")[-2:] if part.strip("."))
            )
            if module_path in submission.files.by_path:
                module_path = f"{path}/{posixpath.basename(output_path)}"
            modules.setdefault(module_path, []).append(block)
    return modules
