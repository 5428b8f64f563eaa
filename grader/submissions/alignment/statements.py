"""Selects top-level statements of a cell by the globals that they bind."""

import ast
from collections.abc import Callable, Collection

from grader.submissions.source.names import analyze_names
from grader.submissions.source.parser import parse_statements


def select_statements(source: str, is_selected: Callable[[set[str]], bool], excluded_source: str = "") -> str:
    """Return `source` with blank lines in place of each statement whose bound names fail `is_selected`.

    A statement that is also in `excluded_source` is removed too, as are invalid statements and comments.
    """
    lines = source.split("\n")
    excluded_texts = {text for _, _, text, _ in _list_statements(excluded_source)}
    selected_lines = [""] * len(lines)
    for start, end, text, names in _list_statements(source):
        if text not in excluded_texts and is_selected(set(names)):
            selected_lines[start:end] = lines[start:end]
    return "\n".join(selected_lines).rstrip()


def _list_statements(source: str) -> list[tuple[int, int, str, Collection[str]]]:
    """Return the range of line indices, the AST dump and the bound names of each statement of `source`."""
    try:
        return [
            (
                min(item.lineno for item in (node, *getattr(node, "decorator_list", ()))) - 1,
                node.end_lineno or node.lineno,
                ast.dump(node),
                analyze_names(node).bound_names,
            )
            for node in parse_statements(source)
            if isinstance(node, ast.stmt)
        ]
    except RecursionError:
        return []
