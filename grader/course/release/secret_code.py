"""Extracts the code that a bundle must not hold: references, known mistakes and alternatives."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from grader.course.authoring.layout import Assignment, Course
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs, load_outline
from grader.course.authoring.solution_regions import SolutionRegion, parse_regions
from grader.course.authoring.source_code import CourseSource
from grader.errors import BuildError
from grader.submissions.source.parser import is_placeholder
from grader.text import decode_text


class SecretCode(NamedTuple):
    """Secret `code` without comments.

    `is_fragment` is false for the whole body of a function. `may_repeat_given_code` is false for a reference
    function without markers, of which the starter gives nothing.
    """

    description: str
    code: str
    is_fragment: bool
    may_repeat_given_code: bool


def find_revealed_statements(assignment: Assignment) -> set[tuple[str, int]]:
    """Return the path and line of each statement that the setting `reveals` of `assignment` publishes.

    Those are the references of the assignments that it lists, and their helpers, unless another grades them.
    """
    revealed_names = assignment.settings.reveals
    if assignment.name in revealed_names:
        raise BuildError(f"`reveals` of {assignment.name} lists that assignment itself. Remove it.")
    revealed: set[tuple[str, int]] = set()
    withheld: set[tuple[str, int]] = set()
    course = assignment.course
    for other in [*map(course.assignment, revealed_names), *course.assignments()] if revealed_names else ():
        if other.is_imported:
            continue  # its solutions are in its masters
        with enable_course_imports(other):
            course_source = CourseSource(other)
            for target in (target for spec in load_graded_specs(other) for target in spec.targets):
                if other.name in revealed_names:
                    statements = course_source.find_dependencies(target.reference)
                    revealed |= {(statement.module.path, statement.line) for statement in statements}
                else:
                    definition = course_source.find_definition(target.reference)
                    withheld.add((definition.module.path, definition.line))
    return revealed - withheld


def extract_secret_code(
    course: Course,
    given_statements: Sequence[ast.stmt],
    revealed_statements: Collection[tuple[str, int]] = (),
) -> Iterator[SecretCode]:
    """Yield the secret code of every assignment of `course`, without the starter's `given_statements`.

    `revealed_statements`, by path and line, are not secret either.
    """
    for path in course.list_source_files():
        if path.suffix != ".py":
            continue
        relative_path, source = path.relative_to(course.root).as_posix(), decode_text(path.read_bytes())
        is_reference = relative_path.startswith("solutions/")
        try:
            nodes = ast.parse(source).body
        except SyntaxError:
            continue  # the file belongs to another assignment, whose build reports the error
        regions: list[SolutionRegion] = []
        with suppress(BuildError):  # likewise; without regions, whole definitions are secret
            regions = parse_regions(relative_path, source) if is_reference else []
        lines = source.encode().split(b"\n")
        nodes = [node for node in nodes if (relative_path, node.lineno) not in revealed_statements]
        for region in regions:
            outer_nodes = region.ancestors[:1] or region.statements
            if all((relative_path, node.lineno) in revealed_statements for node in outer_nodes):
                continue
            for line, code in _extract_fragments(region.statements, lines):
                yield SecretCode(f"reference code ({relative_path}, line {line})", code, True, True)
        for node in nodes:
            if not isinstance(node, ast.FunctionDef | ast.ClassDef):
                continue
            kind = "reference code" if is_reference else _describe_implementation(node)
            if (
                not kind
                or any(node.lineno == region.ancestors[0].lineno for region in regions if region.ancestors)
                or any(ast.compare(node, statement) for statement in given_statements)
            ):
                continue
            if isinstance(node, ast.FunctionDef):
                body = node.body if ast.get_docstring(node) is None else node.body[1:]
                description = f"{kind} ({relative_path}, line {node.lineno})"
                yield SecretCode(description, _extract_code(body, lines), False, not is_reference)
            else:
                for line, code in _extract_fragments([node], lines):
                    yield SecretCode(f"{kind} ({relative_path}, line {line})", code, True, True)
    yield from _extract_variable_code(course)


def _describe_implementation(node: ast.FunctionDef | ast.ClassDef) -> str | None:
    decorators = " ".join(map(ast.unparse, node.decorator_list))
    if ".mistake(" in decorators:
        return "a known mistake's code"
    return "an alternative's code" if ".alternative" in decorators else None


def _extract_fragments(statements: Sequence[ast.stmt], lines: list[bytes]) -> Iterator[tuple[int, str]]:
    """Yield the line and the code of each function body in `statements`, and of the other statements."""
    for node in statements:
        if isinstance(node, ast.ClassDef):
            yield from _extract_fragments(list(filter(_is_definition, node.body)), lines)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.lineno, _extract_specific_code(node.body, lines)
    if other_statements := [node for node in statements if not _is_definition(node)]:
        yield other_statements[0].lineno, _extract_specific_code(other_statements, lines)


def _is_definition(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)


def _extract_specific_code(statements: Sequence[ast.stmt], lines: list[bytes]) -> str:
    """Return the code of `statements`, without those at either end that unrelated code has too."""
    indices = [index for index, node in enumerate(statements) if not _is_generic(node)]
    return _extract_code(statements[indices[0] : indices[-1] + 1], lines) if indices else ""


def _is_generic(node: ast.stmt) -> bool:
    """Return whether `node` computes nothing, like `self.size = size` or `super().__init__()`."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(attr="__init__"))) | ast.Import() | ast.ImportFrom():
            return True
        case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.Return(value=value):
            return value is None or _is_trivial_value(value)
    return is_placeholder(node)


def _is_trivial_value(node: ast.expr) -> bool:
    match node:
        case ast.Tuple(items):
            return all(map(_is_trivial_value, items))
        case ast.Attribute(value) | ast.Call(ast.Name("float" | "int" | "list" | "len"), [value]):
            return _is_trivial_value(value)
        case ast.Call(ast.Attribute(attr="array" | "asarray"), [ast.Name()]) | ast.List([]) | ast.Dict([]):
            return True
    return isinstance(node, ast.Name | ast.Constant)


def _extract_code(statements: Sequence[ast.stmt], lines: list[bytes]) -> str:
    if not statements:
        return ""
    source = b"\n".join(lines[statements[0].lineno - 1 : statements[-1].end_lineno])
    code = re.sub(r"#.*", "", source[statements[0].col_offset :].decode())
    # The `return` and a `float(...)` around a one-line formula are no part of the secret.
    return re.sub(r"\Areturn (?:float\((.*)\)\s*\Z)?", r"\1", code, flags=re.DOTALL)


def _extract_variable_code(course: Course) -> Iterator[SecretCode]:
    """Yield the code of each statement that computes a graded variable of `course`."""
    for assignment in course.assignments():
        # Importing an assignment runs its code, so skip those that cannot call `variable()`.
        if assignment.is_imported or not assignment.may_have_variables:
            continue
        # The build of another assignment reports its own errors.
        with suppress(BuildError), enable_course_imports(assignment):
            course_source = CourseSource(assignment)
            secrets = [
                secret
                for entry in load_outline(assignment)
                if entry.spec and entry.role != "provided"
                for target in entry.spec.targets
                if target.kind == "variable"
                for secret in _extract_computing_code(course_source, target.module, target.global_name)
            ]
            yield from secrets


def _extract_computing_code(course_source: CourseSource, module_name: str, name: str) -> Iterator[SecretCode]:
    module = course_source.get_module(module_name)
    regions = parse_regions(module.path, module.blocks[0].text)
    bindings = module.bindings.get(name, [])
    is_marked = any(region.contains_line(binding.line) for region in regions for binding in bindings)
    lines = module.blocks[0].text.encode().split(b"\n")
    for statement in course_source.dependency_graph.find_dependencies(bindings):
        node = statement.node
        if statement.module is not module or node is None or statement.is_definition or _is_generic(node):
            continue
        code = _extract_code([node], lines)
        is_given = is_marked and not any(region.contains_line(statement.line) for region in regions)
        # A statement tells students how to load the data, and which numbers to use.
        is_input = not statement.names.uses or re.search(r"""["']data/""", code)
        if not is_given and (statement in bindings or not is_input):
            description = f"reference code ({statement.location})"
            yield SecretCode(description, code, True, True)
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                value = ast.get_source_segment(module.blocks[0].text, node.value) or ""
                yield SecretCode(description, re.sub(r"(?s)\Afloat\((.*)\)\Z", r"\1", value), True, True)
