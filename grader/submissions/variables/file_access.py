"""Recognizes the statements that read or write files, through which values pass without a shared name."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from grader.submissions.source.modules import TopLevelStatement

_WRITER_NAME = re.compile(
    r"(im)?(save|write)\w*|dump|tofile|to_(csv|excel|feather|hdf|json|netcdf|parquet|pickle)"
)
_READER_NAME = re.compile(r"(im)?(load|read)\w*|open|fromfile|genfromtxt")
_LOADER_NAME = re.compile(r"(im)?(load|read)\w*|fromfile|genfromtxt")
_CLOSER_NAME = re.compile(r"close|flush")
_FILE_NAME = re.compile(r".+\.[A-Za-z]\w{0,7}")
_IMPLICIT_SUFFIXES = {".npy", ".npz", ".png", ".mat"}  # appended by `np.save`, `savefig` and `savemat`


def writes_file(node: ast.AST) -> bool:
    """Return whether `node` calls a function whose name is that of a file writer, or passes `file=`."""
    return _has_call(node, _WRITER_NAME) or any(
        isinstance(child, ast.keyword) and child.arg == "file" for child in ast.walk(node)
    )


def reads_file(node: ast.AST) -> bool:
    """Return whether `node` calls a function whose name is that of a file reader."""
    return _has_call(node, _READER_NAME)


def find_file_names(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the base name of each string literal in `nodes` that has a file suffix."""
    return {name for node in nodes for name in _list_base_names(node) if _FILE_NAME.fullmatch(name)}


def find_last_write(
    statements: Sequence[TopLevelStatement],
    file_names: Collection[str],
    answer_end: TopLevelStatement,
    graded_names: Collection[str],
) -> TopLevelStatement:
    """Return the statement after which `file_names` are written, or `answer_end` if that is later.

    `statements` are those of one module. After `answer_end` and the first write of a file, the next
    assignment of one of `graded_names` starts another answer, whose writes of that file do not count.
    """
    last_index = answer_end.index
    for file_name in file_names:
        if indices := [statement.index for statement in _iter_writes(statements, file_name)]:
            answer_indices = (
                statement.index
                for statement in statements[max(indices[0], answer_end.index) + 1 :]
                if not (statement.is_import or statement.names.bound_names.isdisjoint(graded_names))
            )
            stop = next(answer_indices, len(statements))
            last_index = max(last_index, *(index for index in indices if index < stop))
    return statements[last_index]


def _iter_writes(statements: Sequence[TopLevelStatement], file_name: str) -> Iterator[TopLevelStatement]:
    """Yield the `statements` that write or close `file_name`, also through a path, handle or function."""
    stem, _, extension = file_name.rpartition(".")
    file_globals: set[str] = set()  # computed from `file_name`, and not from the file's content
    writer_globals: set[str] = set()  # the functions and classes that write any file
    has_separate_suffix = f".{extension}" in _IMPLICIT_SUFFIXES or any(
        f".{extension}" in _list_base_names(statement.node) for statement in statements if statement.node
    )
    literals = {file_name, stem} if has_separate_suffix else {file_name}
    for statement in statements:
        if not (node := statement.node):
            continue
        used_names = {use.chain[0] for use in statement.names.uses}
        uses_file = bool(used_names & file_globals or literals & _list_base_names(node))
        is_writer = writes_file(node) or bool(used_names & writer_globals)
        if statement.is_definition:
            writer_globals |= statement.names.bound_names if is_writer else set()
        elif uses_file and (is_writer or _has_call(node, _CLOSER_NAME)):
            yield statement
        if uses_file and (is_writer or not _has_call(node, _LOADER_NAME)):
            file_globals |= statement.names.bound_names
        else:
            file_globals -= statement.names.bound_names


def _list_base_names(node: ast.AST) -> set[str]:
    return {
        child.value.replace("\\", "/").rpartition("/")[2]
        for child in ast.walk(node)
        if isinstance(child, ast.Constant) and isinstance(child.value, str)
    }


def _has_call(node: ast.AST, name_pattern: re.Pattern[str]) -> bool:
    return any(
        name_pattern.fullmatch(getattr(child.func, "attr", getattr(child.func, "id", "")))
        for child in ast.walk(node)
        if isinstance(child, ast.Call)
    )
