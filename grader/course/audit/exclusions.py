"""The parts of a reference that are not mutated: a scaffold's given code, and the presentation of plots."""

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher

_BLOCK_FIELDS = ("body", "orelse", "finalbody", "handlers", "cases")
# As a statement, a call of one of these, with or without `set_`, changes no data of a plot.
_PRESENTATION_CALLS = frozenset(
    """
    annotate aspect autofmt_xdate axis axis_off clabel close colorbar draw figure grid label legend margins
    minorticks_on pause savefig show size_inches subplots_adjust suptitle supxlabel supylabel text
    tick_params tight_layout title xlabel xlim xticks ylabel ylim yticks zlabel zlim
    """.split()  # noqa: SIM905
)
_STYLE_KEYWORDS = frozenset(
    """
    alpha capsize constrained_layout dpi elinewidth figsize fontsize linewidth linewidths lw markersize ms
    rotation rwidth sharex sharey tight_layout zorder
    """.split()  # noqa: SIM905
)


def find_given_nodes(statements: list[ast.stmt], starter_statements: list[ast.stmt]) -> set[ast.AST]:
    """Return the nodes of the reference's `statements` that students receive in `starter_statements`."""
    # A reference's definitions are in the order of their dependencies, and not in that of the starter.
    starter_by_header = {_dump_header(statement): statement for statement in starter_statements}
    return {
        node
        for statement in statements
        if (starter_statement := starter_by_header.get(_dump_header(statement)))
        for node in _iter_given_nodes(statement, starter_statement)
    }


def _list_header_fields(node: ast.AST) -> list[object]:
    """Return the values of the fields of the statement or clause `node`, without its blocks."""
    values = (value for field, value in ast.iter_fields(node) if field not in _BLOCK_FIELDS)
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _dump_header(node: ast.AST) -> str:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    fields = (ast.dump(item) if isinstance(item, ast.AST) else item for item in _list_header_fields(node))
    return repr([type(node).__name__, *fields])


def _iter_given_nodes(node: ast.AST, starter_node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node`, whose header equals that of `starter_node`, and the nodes under it that both have."""
    yield node
    for item in _list_header_fields(node):
        yield from ast.walk(item) if isinstance(item, ast.AST) else ()
    for field in _BLOCK_FIELDS:
        block, starter_block = getattr(node, field, []), getattr(starter_node, field, [])
        headers, starter_headers = list(map(_dump_header, block)), list(map(_dump_header, starter_block))
        matcher = SequenceMatcher(None, headers, starter_headers, autojunk=False)
        for start, starter_start, length in matcher.get_matching_blocks():
            for offset in range(length):
                yield from _iter_given_nodes(block[start + offset], starter_block[starter_start + offset])


def find_presentation_nodes(statements: list[ast.stmt]) -> set[ast.AST]:
    """Return the nodes of `statements` that only label, style, show or save a plot."""
    nodes: set[ast.AST] = set()
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(attr=name))) if (
                name.removeprefix("set_") in _PRESENTATION_CALLS
            ):
                nodes.update(ast.walk(node))
            case ast.keyword(name) if name in _STYLE_KEYWORDS:
                nodes.update(ast.walk(node))
            case ast.keyword("s", ast.Constant()):  # one size for all points
                nodes.update(ast.walk(node))
    return nodes
