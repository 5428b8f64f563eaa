"""Classifies how one top-level statement binds and reads names."""

import ast
from collections.abc import Iterator

from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.source.names import NameUse, analyze_names

_COMPOUND_NODES = ast.For | ast.AsyncFor | ast.While | ast.If | ast.With | ast.Try | ast.TryStar | ast.Match
# A call of any other method whose result is unused may only display something, as `table.hist()` does.
_MUTATING_METHODS = {
    *("add", "append", "clear", "discard", "extend", "fill", "fit", "insert", "pop", "popitem", "popleft"),
    *("remove", "resize", "reverse", "setdefault", "sort", "update"),
}


def get_assigned_value(statement: TopLevelStatement, name: str) -> ast.expr | None:
    """Return the expression that `statement` assigns to `name`, or None if it is not an assignment of it."""
    pairs: list[tuple[ast.expr, ast.expr]]
    match statement.node:
        case ast.Assign(targets, value):
            pairs = [(target, value) for target in targets]
        case ast.AnnAssign(annotated_target, _, value) if value:
            pairs = [(annotated_target, value)]
        case _:
            return None
    for target, value in pairs:  # a work list, which the loop extends
        match target, value:
            case ast.Name(), _ if target.id == name:
                return value
            case (ast.Tuple(items) | ast.List(items), ast.Tuple(values)) if len(items) == len(values):
                pairs += zip(items, values, strict=True)
            case ast.Tuple(items) | ast.List(items), _:
                pairs += ((item, value) for item in items)
    return None


def assigns_constant(statement: TopLevelStatement, name: str, *constants: object) -> bool:
    """Return whether `statement` assigns one of `constants`, which are singletons, to `name`."""
    value = get_assigned_value(statement, name)
    return isinstance(value, ast.Constant) and any(value.value is constant for constant in constants)


def is_placeholder(statement: TopLevelStatement, name: str) -> bool:
    """Return whether `statement` is `name = ...` or `name = None`."""
    return assigns_constant(statement, name, ..., None)


def is_initialization(statement: TopLevelStatement, name: str) -> bool:
    """Return whether `statement` assigns a placeholder, zero or an empty literal to `name`."""
    match get_assigned_value(statement, name):
        case ast.Constant(value):
            return value is ... or not value
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            return True
    return False


def has_ellipsis(statement: TopLevelStatement) -> bool:
    """Return whether `statement` has a `...` in the position of missing code, and not as an index or type."""
    pending: list[ast.AST] = [statement.node] if statement.node and not statement.is_definition else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant) and node.value is ...:
            return True
        pending += [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
    return False


def is_loop_variable(statement: TopLevelStatement, name: str) -> bool:
    """Return whether `statement` is a `for` loop over `name`, or has such a loop at any depth."""
    return any(
        isinstance(node, ast.For) and any(getattr(item, "id", "") == name for item in ast.walk(node.target))
        for node in _walk_statements(statement.node)
    )


def _walk_statements(node: ast.AST | None) -> Iterator[ast.AST]:
    """Yield `node` and the nodes of its compound statements, without entering a definition."""
    pending = [node] if node else []
    while pending:
        yield (current := pending.pop())
        if isinstance(current, _COMPOUND_NODES | ast.ExceptHandler | ast.match_case):
            pending += ast.iter_child_nodes(current)


def find_overwritten_names(node: ast.stmt) -> set[str]:
    """Return the names that `node` binds on every path, on the assumption that each loop body runs."""

    def find_in_block(block: list[ast.stmt]) -> set[str]:
        return {name for child in block for name in find_overwritten_names(child)}

    match node:
        case ast.If(_, body, orelse):
            return find_in_block(body) & find_in_block(orelse)
        case ast.For(target, _, body):
            return analyze_names(ast.Expr(target)).bound_names | find_in_block(body)
        case ast.With(items, body):
            targets = (ast.Expr(item.optional_vars) for item in items if item.optional_vars)
            return find_in_block([*targets, *body])
        case ast.While(_, body):
            return find_in_block(body)
    return set() if isinstance(node, _COMPOUND_NODES) else analyze_names(node).bound_names


def list_exposed_uses(statement: TopLevelStatement) -> list[NameUse]:
    """Return the uses in `statement`, except those of a name that the statement itself has bound before."""
    if not isinstance(statement.node, _COMPOUND_NODES):
        return statement.names.uses
    binding_positions: dict[str, tuple[int, int]] = {}
    for node in _walk_statements(statement.node):
        match node:
            case ast.Assign(targets):
                last_evaluated: ast.expr | ast.stmt = node
            case ast.For(target, last_evaluated):
                targets = [target]
            case ast.withitem(last_evaluated, ast.expr() as target):
                targets = [target]
            case _:
                continue
        position = last_evaluated.end_lineno or 0, last_evaluated.end_col_offset or 0
        for name in analyze_names(ast.Expr(ast.Tuple(targets))).bound_names:
            binding_positions[name] = min(position, binding_positions.get(name, position))
    return [
        use
        for use in statement.names.uses
        if not (use.node and use.node.id in binding_positions)
        or (use.node.lineno, use.node.col_offset) < binding_positions[use.node.id]
    ]


def is_definite_mutation(statement: TopLevelStatement, use: NameUse) -> bool:
    """Return whether `use` in `statement`, which may mutate a value, is certain to."""
    if not use.is_called or use.chain[-1] in _MUTATING_METHODS:
        return True
    match statement.node:
        case ast.Expr(ast.Call(keywords=keywords)):
            return any(keyword.arg == "inplace" for keyword in keywords)
    return False


def changes_value(statement: TopLevelStatement, name: str) -> bool:
    """Return whether `statement` assigns or mutates `name`, as a part of its answer might."""
    if name in statement.names.bound_names:
        return not (is_placeholder(statement, name) or is_incidental_binding(statement, name))
    return any(
        use.chain[0] == name
        and use.is_mutation
        and not use.is_deferred
        and is_definite_mutation(statement, use)
        for use in statement.names.uses
    )


def is_incidental_binding(statement: TopLevelStatement, name: str) -> bool:
    """Return whether `statement` binds `name` as a loop variable or by an import, or deletes it."""
    return statement.is_import or isinstance(statement.node, ast.Delete) or is_loop_variable(statement, name)
