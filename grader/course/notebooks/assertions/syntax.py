"""Queries and transformations of syntax trees. Nodes are identified by object identity."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

FUNCTION_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITION_TYPES = (*FUNCTION_TYPES, ast.ClassDef)
COMPREHENSION_TYPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

type Parents = dict[ast.AST, ast.AST]
# Returns what replaces a node, which is a list for a statement, or None to keep the node.
type Replacer = Callable[[ast.AST], Any]


def map_parents(tree: ast.AST) -> Parents:
    """Return the parent of each node below `tree`."""
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def iterate_ancestors(node: ast.AST, parents: Parents) -> Iterator[ast.AST]:
    """Yield the ancestors of `node`, the innermost first."""
    while node in parents:
        node = parents[node]
        yield node


def walk_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node` and its descendants in source order, without entering definitions and lambdas."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        if not isinstance(current, (*DEFINITION_TYPES, ast.Lambda)):
            children = ast.iter_child_nodes(current)
            if isinstance(current, ast.comprehension):
                children = iter([current.iter, *current.ifs])
            pending.extend(reversed(list(children)))


def get_bound_name(node: ast.AST) -> str | None:
    """Return the name that `node` itself binds or deletes, if any."""
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.arg():
            return node.arg
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None


def find_bound_names(node: ast.AST) -> set[str]:
    """Return the names that `node` binds in its own scope."""
    return {name for child in walk_scope(node) if (name := get_bound_name(child))}


def find_loaded_names(node: ast.AST) -> set[str]:
    """Return the names that are read anywhere in `node`."""
    return {
        child.id
        for child in ast.walk(node)
        if isinstance(child, ast.Name) and not isinstance(child.ctx, ast.Store)
    }


def find_declared_names(node: ast.AST) -> set[str]:
    """Return the names that are declared `global` or `nonlocal` anywhere in `node`."""
    declarations = [child for child in ast.walk(node) if isinstance(child, ast.Global | ast.Nonlocal)]
    return {name for declaration in declarations for name in declaration.names}


def find_free_names(statements: list[ast.stmt]) -> set[str]:
    """Return a superset of the names that `statements` read before they bind them."""
    free_names: set[str] = set()
    assigned_names: set[str] = set()
    for statement in statements:
        names = find_declared_names(statement)
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                local_names = set().union(*map(find_bound_names, [statement.args, *statement.body]))
                names |= find_free_names(statement.body) - local_names | find_loaded_names(statement.args)
                names = names.union(*map(find_loaded_names, statement.decorator_list))
            case ast.ClassDef():
                names |= find_free_names(statement.body)
                names = names.union(*map(find_loaded_names, [*statement.bases, *statement.decorator_list]))
            case ast.For():
                names |= find_free_names(statement.body) - find_bound_names(statement.target)
                names |= find_loaded_names(statement.iter) | find_free_names(statement.orelse)
            case ast.AugAssign():
                names |= find_loaded_names(statement) | find_bound_names(statement)
            case _:
                names = names.union(*map(find_loaded_names, _list_header_nodes(statement)))
                names = names.union(*map(find_free_names, list_blocks(statement)))
        free_names |= names - assigned_names
        if isinstance(statement, ast.Assign):
            assigned_names |= find_bound_names(statement)
    return free_names


def _list_header_nodes(node: ast.AST) -> list[ast.AST]:
    """Return the parts of the statement or clause `node` that are outside its blocks."""
    header_nodes: list[ast.AST] = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            header_nodes += _list_header_nodes(child)
        elif not isinstance(child, ast.stmt):
            header_nodes.append(child)
    return header_nodes


def list_blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    """Return the lists of statements directly inside `statement`."""
    clauses = [statement, *getattr(statement, "handlers", []), *getattr(statement, "cases", [])]
    blocks = [getattr(clause, name, []) for clause in clauses for name in ("body", "orelse", "finalbody")]
    return [block for block in blocks if block]


def rebuild_tree(node: Any, replace: Replacer) -> Any:
    """Return the replacement of `node`, or else a copy with rebuilt children. The original is unchanged."""
    replacement = replace(node)
    return rebuild_children(node, replace) if replacement is None else replacement


def rebuild_children(node: Any, replace: Replacer) -> Any:
    """Return a copy of `node` whose descendants are replaced by `replace`. Names keep their identity."""
    if isinstance(node, ast.Name | ast.Constant):
        return node
    fields = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            fields[name] = rebuild_tree(value, replace)
        elif isinstance(value, list):
            items: list[Any] = []
            for item in value:
                rebuilt = rebuild_tree(item, replace) if isinstance(item, ast.AST) else item
                items += rebuilt if isinstance(rebuilt, list) else [rebuilt]
            fields[name] = items if items or not value else [ast.copy_location(ast.Pass(), value[0])]
        else:
            fields[name] = value
    return ast.copy_location(type(node)(**fields), node)


def fill_template(template: str, location: ast.stmt, **values: ast.expr | list[ast.stmt]) -> list[ast.stmt]:
    """Return the statements of `template` on the line of `location`, with `values` for its placeholders.

    A placeholder for a list of statements is a name on a line of its own.
    """
    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, location)

    def replace_placeholder(node: ast.AST) -> Any:
        match node:
            case ast.Expr(ast.Name(name)) if isinstance(values.get(name), list):
                return values[name]
            case ast.Name(name):
                return values.get(name)
        return None

    return rebuild_children(tree, replace_placeholder).body


def unparse_statements(statements: list[ast.stmt]) -> tuple[str, list[int]]:
    """Return the code of `statements`, and for each of its lines the line number that its statement had."""
    tree = ast.fix_missing_locations(ast.Module(statements))
    code = ast.unparse(tree)
    source_lines = [1] * (code.count("\n") + 1)
    originals, copies = (
        [node for node in ast.walk(root) if isinstance(node, ast.stmt)] for root in (tree, ast.parse(code))
    )
    for original, copy in zip(originals, copies, strict=True):
        for index in range(copy.lineno - 1, copy.end_lineno or copy.lineno):
            source_lines[index] = original.lineno
    return code, source_lines
