"""Generation of mutants: copies of a reference with one small change, which the cases should detect."""

import ast
import copy
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from difflib import ndiff
from typing import Any, NamedTuple

from grader.course.audit.exclusions import find_given_nodes, find_presentation_nodes
from grader.models.diagnostics import SourceLocation
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import SourceBlock
from grader.submissions.source.project import SourceProject
from grader.submissions.variables.slicing import VariableSlicer

_OPERATOR_REPLACEMENTS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
_FUNCTION_PAIRS = [
    "min max",
    "minimum maximum",
    "argmin argmax",
    "sum mean",
    "floor ceil",
    "sin cos",
    "any all",
]
_FUNCTION_REPLACEMENTS = {
    name: replacement for pair in map(str.split, _FUNCTION_PAIRS) for name, replacement in (pair, pair[::-1])
}
_REMOVABLE_CALLS = {"abs", "sqrt", "conj", "sorted", "sort"}
_AXIS_REPLACEMENTS = {0: 1, 1: 0, -1: 0}
# A function that receives axes need not import Matplotlib.
_PLOTTING_CODE = re.compile(r"matplotlib|seaborn|\.(plot|scatter|barh?|hist|imshow|set_[xy]label)\b")

type ChangeKey = tuple[str, str, str]


class CodeChange(NamedTuple):
    """The lines that a mutant changes in the definition `function`. `occurrence` numbers equal changes."""

    function: str
    original: str
    mutated: str
    occurrence: int

    @property
    def key(self) -> ChangeKey:
        """The fields by which `equivalent.toml` identifies a change."""
        return self.function, self.original, self.mutated


class Mutant(NamedTuple):
    """The complete `source` of a reference and its helpers, with `change` applied."""

    change: CodeChange
    source: str


def generate_mutants(
    source: str, function_name: str, excluded_names: Collection[str], starter_source: str = ""
) -> Iterator[Mutant]:
    """Yield the mutants of `function_name` in `source`, and of the helpers that it uses.

    The search for helpers does not enter the definitions in `excluded_names`. The code that
    `starter_source` gives to students is not mutated.
    """
    statements = ast.parse(source).body
    return _mutate_locations(
        statements,
        _find_reachable_definitions(statements, function_name, excluded_names).items(),
        find_given_nodes(statements, ast.parse(starter_source).body),
    )


def generate_variable_mutants(
    source: str, name: str, excluded_names: Collection[str], starter_source: str
) -> Iterator[Mutant]:
    """Yield the mutants of the statements of `source` that compute the variable `name`.

    Those of the answers `excluded_names` are not mutated, nor those that `starter_source` gives to students.
    """
    statements = ast.parse(source).body
    given_texts = set(map(ast.unparse, ast.parse(starter_source).body))
    locations = _find_variable_statements(source, statements, name, excluded_names)
    return _mutate_locations(
        statements, [item for item in locations if ast.unparse(statements[item[1]]) not in given_texts]
    )


def _mutate_locations(
    statements: list[ast.stmt], locations: Iterable[tuple[str, int]], given_nodes: Set[ast.AST] = frozenset()
) -> Iterator[Mutant]:
    """Yield the mutants of `statements` at `locations`: the name of a definition, and its index.

    They change neither `given_nodes` nor the presentation of a plot.
    """
    texts = list(map(ast.unparse, statements))
    excluded_nodes = set(given_nodes)
    if any(_PLOTTING_CODE.search(text) for text in texts):
        excluded_nodes |= find_presentation_nodes(statements)
    for name, index in locations:
        seen_texts = {texts[index]}
        occurrence_counts = Counter[tuple[str, str]]()
        for text in _mutate_statement(statements[index], excluded_nodes):
            if text in seen_texts:
                continue
            seen_texts.add(text)
            diff_lines = list(ndiff(texts[index].splitlines(), text.splitlines()))
            original = "\n".join(line[2:].strip() for line in diff_lines if line[0] == "-")
            mutated = "\n".join(line[2:].strip() for line in diff_lines if line[0] == "+")
            occurrence_counts[original, mutated] += 1
            mutant_source = "\n\n".join([*texts[:index], text, *texts[index + 1 :]])
            yield Mutant(
                CodeChange(name, original, mutated, occurrence_counts[original, mutated]), mutant_source
            )


def _find_variable_statements(
    source: str, statements: list[ast.stmt], name: str, excluded_names: Collection[str]
) -> list[tuple[str, int]]:
    """Return a name and the index in `statements`, parsed from `source`, of each that computes `name`.

    A statement that only the variables or functions in `excluded_names` need is audited with those.
    """
    project = SourceProject({"reference.py": [SourceBlock(SourceLocation("reference.py"), source)]}, ())
    module = project.get_module("reference.py")
    excluded_bindings = {
        other_name: module.bindings[other_name][-1]
        for other_name in excluded_names
        if other_name != name and other_name in module.bindings
    }
    slicer = VariableSlicer(DependencyGraph(project, [module]), module.statements)
    dependencies = slicer.find_slice(
        name, module.statements[-1], excluded_bindings.items()
    ).definite_dependencies
    lines = {item.node.lineno for item in dependencies if item.node and not item.is_import}
    return [
        (getattr(node, "name", name), index) for index, node in enumerate(statements) if node.lineno in lines
    ]


def _find_reachable_definitions(
    statements: list[ast.stmt], function_name: str, excluded_names: Collection[str]
) -> dict[str, int]:
    """Map `function_name` and each helper that it uses to its index in `statements`."""
    indices = {}
    for index, statement in enumerate(statements):
        match statement:
            case (
                ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.Assign([ast.Name(name)])
                | ast.AnnAssign(ast.Name(name))
            ):
                indices[name] = index
    reachable_names = [function_name]
    for name in reachable_names:  # a work list, which the loop extends
        used_names = (
            node.id
            for *_, node in _walk_mutable_nodes(statements[indices[name]])
            if isinstance(node, ast.Name)
        )
        reachable_names += [
            helper
            for helper in dict.fromkeys(used_names)
            if helper in indices and helper not in (*reachable_names, *excluded_names)
        ]
    return {name: indices[name] for name in reachable_names}


def _mutate_statement(statement: ast.stmt, excluded_nodes: Set[ast.AST]) -> Iterator[str]:
    """Yield the source of `statement` with each possible mutation of a node outside `excluded_nodes`."""
    reassignments = _find_reassignments(statement)
    for container, key, node in list(_walk_mutable_nodes(statement)):
        if node in excluded_nodes:
            continue
        statement_replacements = _list_statement_replacements(node, reassignments)
        for replacement in statement_replacements or _generate_expression_replacements(node):
            container[key] = replacement
            yield ast.unparse(ast.fix_missing_locations(statement))
        container[key] = node


def _walk_mutable_nodes(parent: ast.AST) -> Iterator[tuple[Any, Any, ast.AST]]:
    """Yield `(container, key, node)` for each node under `parent` that may be mutated.

    Skip `raise` and `assert` statements, annotations, and signatures, which students are given.
    """
    for field, value in ast.iter_fields(parent):
        is_signature = isinstance(parent, ast.FunctionDef | ast.Lambda) and field != "body"
        if is_signature or field == "annotation" or isinstance(parent, ast.Raise | ast.Assert):
            continue
        container: Any
        container, keys = (value, range(len(value))) if isinstance(value, list) else (vars(parent), [field])
        for key in keys:
            if isinstance(node := container[key], ast.AST):
                yield container, key, node
                # An `axis=` keyword is mutated as a whole, not as an integer constant.
                if _get_axis(node) not in _AXIS_REPLACEMENTS:
                    yield from _walk_mutable_nodes(node)


def _get_axis(node: ast.AST) -> Any:
    if not (isinstance(node, ast.keyword) and node.arg == "axis"):
        return None
    return {"0": 0, "1": 1, "-1": -1}.get(ast.unparse(node.value))


def _find_reassignments(statement: ast.stmt) -> set[ast.AST]:
    """Return the assignments in `statement` that bind no new name. Deleting another only raises NameError."""
    first_bindings: dict[str, tuple[int, int]] = {}
    for node in ast.walk(statement):
        match node:
            case ast.arg(name) | ast.Name(name, ast.Store()):
                position = node.lineno, node.col_offset
                first_bindings[name] = min(first_bindings.get(name, position), position)
    return {
        node
        for node in ast.walk(statement)
        if isinstance(node, ast.Assign)
        and not any(
            isinstance(child, ast.Name) and first_bindings.get(child.id) == (child.lineno, child.col_offset)
            for target in node.targets
            for child in ast.walk(target)
        )
    }


def _list_statement_replacements(node: ast.AST, reassignments: set[ast.AST]) -> list[ast.AST]:
    match node:
        case ast.AugAssign(op=operator):
            return [
                ast.Pass(),
                *(
                    _replace_fields(node, op=operator_class())
                    for operator_class in _OPERATOR_REPLACEMENTS.get(type(operator), ())
                ),
            ]
        case ast.Expr(ast.Call()) | ast.Break() | ast.Continue() | ast.If(orelse=[]) | ast.Delete():
            return [ast.Pass()]
    return [ast.Pass()] if node in reassignments else []


def _replace_fields(node: ast.AST, **fields: Any) -> ast.AST:
    node_copy = copy.copy(node)
    vars(node_copy).update(fields)
    return node_copy


def _generate_expression_replacements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(op=operator) | ast.BoolOp(op=operator):
            yield from (
                _replace_fields(node, op=operator_class())
                for operator_class in _OPERATOR_REPLACEMENTS.get(type(operator), ())
            )
        case ast.Compare(ops=operators):
            for index, comparison in enumerate(operators):
                for operator_class in _OPERATOR_REPLACEMENTS[type(comparison)]:
                    yield _replace_fields(
                        node, ops=[*operators[:index], operator_class(), *operators[index + 1 :]]
                    )
        case ast.UnaryOp(operand=operand) | ast.Attribute(operand, "T"):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.parse(repr(value + step), mode="eval").body for step in (1, -1))
        case ast.Constant(value) if isinstance(value, float | complex):
            yield ast.Constant(value * 2 if abs(value) >= 0.01 else value + 1)
        case ast.keyword() if _get_axis(node) in _AXIS_REPLACEMENTS:
            yield _replace_fields(node, value=ast.Constant(_AXIS_REPLACEMENTS[_get_axis(node)]))
        case ast.Subscript(slice=subscript):
            yield from (
                _replace_fields(node, slice=replacement)
                for replacement in _generate_index_replacements(subscript)
            )
        case ast.Call():
            yield from _generate_call_replacements(node)


def _generate_index_replacements(index: ast.expr) -> Iterator[ast.AST]:
    match index:
        case ast.Tuple([first, second]):
            yield _replace_fields(index, elts=[second, first])
            yield from (
                _replace_fields(index, elts=[replacement, second])
                for replacement in _generate_index_replacements(first)
            )
            yield from (
                _replace_fields(index, elts=[first, replacement])
                for replacement in _generate_index_replacements(second)
            )
        case ast.Slice(lower, upper, step) if lower or upper:
            yield ast.Slice(upper, lower, step)
            if isinstance(upper, ast.Name):
                yield ast.Slice(lower, ast.BinOp(upper, ast.Add(), ast.Constant(1)), step)
        case ast.Name():
            yield ast.BinOp(index, ast.Sub(), ast.Constant(1))


def _generate_call_replacements(call: ast.Call) -> Iterator[ast.AST]:
    field = "attr" if isinstance(call.func, ast.Attribute) else "id"
    name = getattr(call.func, field, "")
    is_builtin_sum = (field, name) == ("id", "sum")
    if name in _FUNCTION_REPLACEMENTS and not is_builtin_sum:
        yield _replace_fields(call, func=_replace_fields(call.func, **{field: _FUNCTION_REPLACEMENTS[name]}))
    if name in _REMOVABLE_CALLS and call.args:
        yield call.args[0]
