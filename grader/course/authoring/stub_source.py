"""Source-to-source transformation of one top-level statement into the text that students receive."""

import ast
import copy
from collections.abc import Collection, Iterable, Iterator, Sequence

from grader.course.authoring.solution_regions import SolutionRegion, get_line_range, is_marker

PLACEHOLDER_COMMENT = "# YOUR CODE HERE"
_RAISE = "raise NotImplementedError"


def format_function_stub(node: ast.FunctionDef | ast.AsyncFunctionDef, lines: Sequence[str]) -> str:
    """Return `node` without decorators and with a body that raises, formatted as in `lines` if possible."""
    docstring = _get_docstring_node(node)
    if (
        docstring
        and docstring.lineno > node.lineno
        and all(statement.lineno != docstring.end_lineno for statement in node.body[1:])
    ):
        indent = lines[docstring.lineno - 1][: docstring.col_offset]
        return "\n".join([*lines[node.lineno - 1 : docstring.end_lineno], f"{indent}{_RAISE}"])
    stub = _remove_bodies(node)
    stub.decorator_list = []
    return ast.unparse(stub)


def format_class_stub(node: ast.ClassDef, lines: Sequence[str], used_names: Collection[str] = ()) -> str:
    """Return `node`, whose module has `lines`, with stubs for its methods and without its private ones.

    A private method stays as a stub if the class body uses it, or if it is among `used_names`.
    """
    if _shares_lines(node, lines):
        return ast.unparse(_remove_bodies(node, used_names))
    first_line, _ = get_line_range(node)
    header = list(lines[first_line - 1 : get_line_range(node.body[0])[0] - 1])
    while _is_comment_or_blank(header[-1]):
        header.pop()
    members = _select_members(node, used_names)
    text = "\n".join(header)
    for index, member in enumerate(members):
        is_adjacent = not index or not (_is_definition(member) or _is_definition(members[index - 1]))
        follows_docstring = index == 1 and members[0] is _get_docstring_node(node)
        text += ("\n" if is_adjacent and not follows_docstring else "\n\n") + _format_member(member, lines)
    return text if members else f"{text}\n{_get_indent(node.body[0], lines)}pass"


def format_scaffold(
    node: ast.stmt, lines: Sequence[str], regions: Sequence[SolutionRegion], used_names: Collection[str]
) -> str:
    """Return the `lines` of the top-level `node`, with a placeholder for each of its `regions`.

    A class member in a region stays as a stub if it is among `used_names`.
    """
    if _shares_lines(node, lines) and not regions:
        return ast.unparse(node)
    first_line, last_line = get_line_range(node)
    last_line = max([last_line, *(region.last_line for region in regions)])
    while (
        last_line < len(lines)
        and lines[last_line][:1].isspace()
        and lines[last_line].lstrip().startswith("#")
        and not is_marker(lines[last_line])
    ):
        last_line += 1  # a trailing comment of the body
    result = list(lines[first_line - 1 : last_line])
    for region in reversed(regions):
        result[region.first_line - first_line : region.last_line - first_line + 1] = _format_placeholder(
            region, lines, used_names
        )
    return "\n".join(result)


def read_comment_above(line: int, lines: Sequence[str], min_line: int) -> list[str]:
    """Return the unindented comments of `lines` directly above `line`, and not above `min_line`."""
    first_line = line
    while first_line > min_line and lines[first_line - 2].startswith("#"):
        first_line -= 1
    return list(lines[first_line - 1 : line - 1])


def _list_referenced_names(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the variable and attribute names that occur in `nodes`."""
    return {
        child.id if isinstance(child, ast.Name) else child.attr
        for node in nodes
        for child in ast.walk(node)
        if isinstance(child, ast.Name | ast.Attribute)
    }


def _format_placeholder(
    region: SolutionRegion, lines: Sequence[str], used_names: Collection[str]
) -> list[str]:
    if not region.statements:
        return []
    indent = _get_indent(region.statements[0], lines)
    if region.is_in_function:
        return [indent + PLACEHOLDER_COMMENT, indent + _RAISE]
    stubs = list(_generate_member_stubs(region.statements, lines, used_names))
    return [indent + PLACEHOLDER_COMMENT, *(stubs or [f"{indent}pass"])]


def _generate_member_stubs(
    members: Iterable[ast.stmt], lines: Sequence[str], used_names: Collection[str]
) -> Iterator[str]:
    """Yield a stub for each definition or attribute of `members` whose name is among `used_names`."""
    for member in members:
        if _is_definition(member):
            if getattr(member, "name", "") in used_names:
                yield _format_member(member, lines)
            continue
        annotation = f": {ast.unparse(member.annotation)}" if isinstance(member, ast.AnnAssign) else ""
        value = "" if isinstance(member, ast.AnnAssign) and not member.value else " = ..."
        for node in ast.walk(member):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in used_names:
                yield f"{_get_indent(member, lines)}{node.id}{annotation}{value}"


def _format_member(member: ast.stmt, lines: Sequence[str]) -> str:
    """Return the indented stub of `member`, a statement of a class body."""
    first_line, last_line = get_line_range(member)
    if isinstance(member, ast.ClassDef):
        return format_class_stub(member, lines)
    if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
        decorators = lines[first_line - 1 : member.lineno - 1]
        if (stub := format_function_stub(member, lines))[0].isspace():
            return "\n".join([*decorators, stub])
    elif ast.compare(member, _remove_bodies(member)):
        return "\n".join(lines[first_line - 1 : last_line])
    indent = _get_indent(member, lines)
    return "\n".join(line and indent + line for line in ast.unparse(_remove_bodies(member)).split("\n"))


def _select_members(node: ast.ClassDef, used_names: Collection[str]) -> list[ast.stmt]:
    """Return the statements of `node` without private definitions that no other statement needs."""
    needed_names = {*used_names, *_list_referenced_names(map(_remove_bodies, node.body))}
    return [
        member
        for member in node.body
        if not (name := getattr(member, "name", "") if _is_definition(member) else "").startswith("_")
        or (name.startswith("__") and name.endswith("__"))
        or name in needed_names
    ]


def _remove_bodies[NodeT: ast.stmt](node: NodeT, used_names: Collection[str] = ()) -> NodeT:
    """Return a copy of `node` in which no function or lambda has its body."""
    stub = copy.deepcopy(node)
    if isinstance(stub, ast.ClassDef):
        stub.body = _select_members(stub, used_names) or [ast.Pass()]
    is_field = isinstance(stub, ast.AnnAssign)  # a lambda there is a default, as in `default_factory`
    for child in ast.walk(stub):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            docstring = _get_docstring_node(child)
            child.body = [*([docstring] if docstring else []), ast.Raise(ast.Name("NotImplementedError"))]
        elif isinstance(child, ast.Lambda) and not (is_field or _is_definition(stub)):
            child.body = ast.Constant(...)
    return stub


def _get_docstring_node(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> ast.stmt | None:
    return node.body[0] if ast.get_docstring(node) is not None else None


def _is_definition(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)


def _is_comment_or_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _get_indent(node: ast.stmt, lines: Sequence[str]) -> str:
    line = lines[node.lineno - 1]
    return line[: len(line) - len(line.lstrip())]


def _shares_lines(node: ast.stmt, lines: Sequence[str]) -> bool:
    """Return whether `node`, or a member if it is a class, cannot be copied as whole `lines`."""
    if isinstance(node, ast.ClassDef):
        return any(member.col_offset != len(_get_indent(member, lines)) for member in node.body)
    remainder = lines[get_line_range(node)[1] - 1].encode()[node.end_col_offset :].decode()
    return node.col_offset > 0 or not _is_comment_or_blank(remainder)
