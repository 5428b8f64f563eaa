"""Recognizes a scaffold, a stub with given code, that a student has not filled in."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from grader.models.suite import Target
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.names import analyze_names
from grader.submissions.source.parser import is_placeholder


def find_untouched_scaffolds(module: SourceModule, target: Target) -> list[TopLevelStatement]:
    """Return the statements of `module` that equal the scaffold of `target`.

    Formatting, comments, docstrings and placeholders are ignored. An edit to a helper of the scaffold counts
    as an edit to `target`.
    """
    if not target.scaffold:
        return []
    *helpers, definition = _parse_scaffold(target.scaffold)
    for helper in helpers:
        for name in analyze_names(helper).bound_names:
            if any(
                not _is_equivalent(binding.node, helper) for binding in module.bindings.get(name, [])[-1:]
            ):
                return []
    return [
        statement
        for statement in module.statements
        if target.function in statement.names.bound_names and _is_equivalent(statement.node, definition)
    ]


def has_all_placeholders(statement: TopLevelStatement, target: Target) -> bool:
    """Return whether `statement` still has every `raise NotImplementedError` of the scaffold of `target`."""
    if not (target.scaffold and statement.node):
        return False
    return 0 < _count_raises(_parse_scaffold(target.scaffold)[-1]) <= _count_raises(statement.node)


@lru_cache(maxsize=256)
def _parse_scaffold(source: str) -> list[ast.stmt]:
    return ast.parse(source).body


def _count_raises(node: ast.stmt) -> int:
    """Return the number of placeholders in `node` that raise, apart from those after a `return`."""
    return sum(1 for parent in ast.walk(node) for _ in _iter_reachable_raises(parent))


def _iter_reachable_raises(parent: ast.AST) -> Iterator[ast.Raise]:
    for _, value in ast.iter_fields(parent):
        for node in value if isinstance(value, list) else ():
            if isinstance(node, ast.Return):
                break
            if isinstance(node, ast.Raise) and is_placeholder(node):
                yield node


def _is_equivalent(actual: object, expected: object) -> bool:
    """Return whether two syntax trees are equal without their placeholders. `expected` bounds the depth."""
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, ast.AST):
        return all(
            _is_equivalent(getattr(actual, name, None), value) for name, value in ast.iter_fields(expected)
        )
    if isinstance(actual, list) and isinstance(expected, list):
        actual_items, expected_items = (
            [item for item in items if not (isinstance(item, ast.stmt) and is_placeholder(item))]
            for items in (actual, expected)
        )
        return len(actual_items) == len(expected_items) and all(
            map(_is_equivalent, actual_items, expected_items, strict=True)
        )
    return actual == expected
