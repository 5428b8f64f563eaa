"""Finds the code at which a case rule may be violated. Guards decide at run time whether it is."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from grader.models.program import SourceSpan
from grader.models.rules import LOOP_DESCRIPTIONS, NESTING_DEPTHS, is_builtin_rule
from grader.submissions.restrictions import find_violations
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.source.project import GlobalSymbol

_ComprehensionNode = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_TYPE_TESTS = ("isinstance", "issubclass")


class CaseRuleSite(NamedTuple):
    """A `node` that is guarded for `rule`: a `while` statement, the iterable of a loop, or a value."""

    node: ast.expr | ast.While
    rule: str
    location: str
    attribute: str = ""  # as in `RestrictionViolation`
    package: str = ""
    # For a loop: its span, and that of its iterable and earlier clauses, which run outside of the loop.
    spans: tuple[SourceSpan, SourceSpan | None] | None = None


def find_case_rule_sites(
    graph: DependencyGraph, statements: Collection[TopLevelStatement], rules: Collection[str]
) -> Iterator[CaseRuleSite]:
    """Yield the sites of `rules` in the student's `statements`, whose names `graph` resolves."""
    statements = [statement for statement in statements if not statement.module.is_provided]
    for rule in rules:
        if rule in LOOP_DESCRIPTIONS:
            for statement in statements:
                yield from _find_loops(statement, rule)
        elif is_builtin_rule(rule):
            for statement in statements:
                yield from _find_builtin_uses(graph, statement, rule)
        else:
            yield from _find_library_uses(graph, statements, rule)


def _walk_statement(statement: TopLevelStatement) -> Iterator[ast.AST]:
    return ast.walk(statement.node) if statement.node else iter(())


def _format_location(statement: TopLevelStatement, node: ast.expr | ast.stmt) -> str:
    return str(statement.location.with_line(node.lineno))


def _get_span(first: ast.expr | ast.stmt, last: ast.expr | ast.stmt) -> SourceSpan:
    return (first.lineno, first.col_offset), (last.end_lineno or 0, last.end_col_offset or 0)


def _find_loops(statement: TopLevelStatement, rule: str) -> Iterator[CaseRuleSite]:
    for node in _walk_statement(statement):
        loops: dict[ast.expr | ast.While, tuple[SourceSpan, SourceSpan | None]]  # by the guarded node
        if isinstance(node, ast.While):
            keyword = "while"
            loops = {node: (_get_span(node.test, node.body[-1]), None)}
        elif isinstance(node, ast.For | ast.AsyncFor):
            keyword = "for"
            loops = {node.iter: (_get_span(node, node.body[-1]), _get_span(node.iter, node.iter))}
        elif isinstance(node, _ComprehensionNode):
            keyword, iterables = "for", [generator.iter for generator in node.generators]
            loops = {item: (_get_span(node, node), _get_span(iterables[0], item)) for item in iterables}
        else:
            continue
        if rule == keyword or rule in NESTING_DEPTHS:
            for guarded_node, spans in loops.items():
                yield CaseRuleSite(guarded_node, rule, _format_location(statement, guarded_node), spans=spans)


def _find_builtin_uses(
    graph: DependencyGraph, statement: TopLevelStatement, name: str
) -> Iterator[CaseRuleSite]:
    """Yield each expression that may evaluate to the built-in `name`. Its guard compares by identity."""
    aliases = {
        use.node
        for use in statement.names.uses
        for symbol in graph.project.resolve_use(statement.module, use)
        if (symbol.name == name if isinstance(symbol, GlobalSymbol) else symbol.path == ("builtins", name))
    }
    exempt_nodes = _find_type_references(statement)
    for node in _walk_statement(statement):
        match node:
            case ast.Name(identifier, ast.Load()) if identifier == name or node in aliases:
                pass
            case ast.Attribute(_, attribute, ast.Load()) if attribute == name:
                pass
            # `getattr(builtins, "sorted")`, `eval("sorted")` or `vars(builtins)["sorted"]`
            case ast.Call(args=[_, ast.Constant(text), *_] | [ast.Constant(text)]) if text == name:
                pass
            case ast.Subscript(_, ast.Constant(text), ast.Load()) if text == name:
                pass
            case _:
                continue
        if node not in exempt_nodes:
            yield CaseRuleSite(node, name, _format_location(statement, node))


def _find_type_references(statement: TopLevelStatement) -> set[ast.AST]:
    """Return the nodes that only name a type, as `list` in `isinstance(x, list)`, and so call nothing."""
    nodes: set[ast.AST] = set()
    root: ast.AST
    for node in _walk_statement(statement):
        match node:
            case (
                ast.arg(annotation=ast.expr() as root)
                | ast.AnnAssign(annotation=root)
                | ast.FunctionDef(returns=ast.expr() as root)
                | ast.match_case(pattern=root)
            ):
                nodes.update(ast.walk(root))
            case ast.Call(ast.Name(function), [_, root]) if function in _TYPE_TESTS:
                nodes.update(ast.walk(root))
            case ast.keyword("dtype", root) | ast.Call(ast.Attribute(_, "astype"), [root]):
                nodes.add(root)
            case ast.Compare(left, _, comparators):
                for operand in (left, *comparators):
                    nodes.update(filter(_is_name, getattr(operand, "elts", [operand])))
    return nodes


def _is_name(node: ast.AST) -> bool:
    return isinstance(node, ast.Name)


def _find_library_uses(
    graph: DependencyGraph, statements: Collection[TopLevelStatement], name: str
) -> Iterator[CaseRuleSite]:
    for violation in find_violations(graph, statements, [name]):
        if not (violation.is_forbidden_name and (node := violation.site)):
            continue
        if not (violation.attribute or violation.package):
            # Guard `np.sort` and not `np`, so that a function that is stored at load time can be wrapped.
            parents = {
                parent.value: parent
                for parent in _walk_statement(violation.statement)
                if isinstance(parent, ast.Attribute) and isinstance(parent.ctx, ast.Load)
            }
            while node in parents:
                node = parents[node]
        location = _format_location(violation.statement, node)
        yield CaseRuleSite(node, name, location, violation.attribute, violation.package)
