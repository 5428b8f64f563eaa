"""What the rest of a master means for one of its tests: imports, shared globals and helper functions."""

import ast
import copy
import re
import warnings
from dataclasses import dataclass, field

from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.syntax import (
    DEFINITION_TYPES,
    find_bound_names,
    find_declared_names,
    find_free_names,
    get_bound_name,
    walk_scope,
)
from grader.course.notebooks.masters import Master, MasterTest
from grader.models.notebooks import CellRole
from grader.submissions.cell_translation import translate_cell

HELPER_SUFFIX = "__checked"
_PYLAB_PATTERN = re.compile(r"^\s*%pylab\b(?!.*--no-import-all)", re.MULTILINE)


@dataclass
class _CodeUnit:
    """The statements of a cell, or of one `test`. `released_imports` is None for a test."""

    statements: list[ast.stmt]
    role: CellRole
    test: MasterTest | None = None
    released_imports: set[str] | None = None
    free_names: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.free_names = find_free_names(self.statements)

    @property
    def binds_globals(self) -> bool:
        return self.test is None or self.test.style == "cell"


@dataclass
class NotebookContext:
    """The state of the master before a test."""

    namespace: LibraryNamespace = field(default_factory=LibraryNamespace)
    shared_names: set[str] = field(default_factory=set)  # the globals that later cells read
    function_names: set[str] = field(default_factory=set)  # the globals that earlier definitions use
    external_names: set[str] = field(default_factory=set)  # those that definitions outside tests use
    solution_modules: set[str] = field(default_factory=set)  # those that a student may not have imported
    answer_names: set[str] = field(default_factory=set)  # the globals that answer cells bind
    definitions: dict[str, ast.stmt] = field(default_factory=dict)  # the functions and classes, by name
    # The asserting functions of tests and locked cells. A test that calls one has its own copy, with checks.
    helper_names: set[str] = field(default_factory=set)

    def include_helpers(self, tree: ast.Module) -> None:
        """Insert into `tree` the asserting helper functions that it uses.

        Each copy has `HELPER_SUFFIX`, so that other code keeps the original, and the line of its first use.
        """
        bound_names = set(map(get_bound_name, ast.walk(tree)))
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        pending = sorted(((node.lineno, node.id) for node in names), reverse=True)
        included_names: set[str] = set()
        while pending:
            line, name = pending.pop()
            if name in self.helper_names and name not in included_names and name not in bound_names:
                included_names.add(name)
                tree.body.insert(0, definition := copy.deepcopy(self.definitions[name]))
                for node in ast.walk(definition):
                    ast.copy_location(node, ast.Pass(lineno=line, end_lineno=line, col_offset=0))
                pending += [(line, callee) for callee in sorted(find_free_names([definition]))]
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in included_names:
                node.id += HELPER_SUFFIX
            elif isinstance(node, ast.FunctionDef | ast.arg) and get_bound_name(node) in included_names:
                setattr(
                    node,
                    "arg" if isinstance(node, ast.arg) else "name",
                    f"{get_bound_name(node)}{HELPER_SUFFIX}",
                )


class MasterCode:
    """The parsed code of `master` in the order of execution, with public tests only if `is_public`."""

    def __init__(self, master: Master, is_public: bool) -> None:
        self._units: list[_CodeUnit] = []
        tests_by_problem = {problem.id: problem.tests for problem in master.problems}
        for cell in master.cells:
            if cell.role == "test":
                for test in tests_by_problem.get(cell.problem_id, []):
                    statements = _parse_leniently(test.public_source if is_public else test.source)
                    self._units.append(_CodeUnit(statements, cell.role, test))
            elif cell.cell_type == "code":
                released_imports = _list_imports(cell.released_source or "")
                self._units.append(
                    _CodeUnit(_parse_leniently(cell.source), cell.role, None, released_imports)
                )
        statements = [item for unit in self._units if unit.test is None for item in unit.statements]
        self._external_names = find_free_names([s for s in statements if isinstance(s, DEFINITION_TYPES)])

    def create_context(self, test: MasterTest) -> NotebookContext:
        """Return the context of `test`, which is last if it is not in the master."""
        context = NotebookContext()
        index = next((i for i, unit in enumerate(self._units) if unit.test == test), len(self._units))
        for unit in self._units[:index]:
            if unit.binds_globals:
                for statement in unit.statements:
                    _add_statement(context, statement, unit)
        if test.style == "cell":
            context.shared_names.update(*(unit.free_names for unit in self._units[index + 1 :]))
            context.external_names = self._external_names
        else:
            context.function_names.clear()
        return context


def parse_cell(source: str) -> ast.Module:
    """Return the tree of the cell `source`, with its magics translated. Raise SyntaxError if it has none."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(translate_cell(source))
    # These would be invalid after inserted code, and have no effect on a test in Python 3.
    return ast.Module([item for item in tree.body if getattr(item, "module", None) != "__future__"])


def is_redefinable(statement: ast.stmt) -> bool:
    """Return whether `statement` defines a function, and executing it again has no other effect."""
    if not isinstance(statement, ast.FunctionDef) or statement.decorator_list:
        return False
    defaults = [*statement.args.defaults, *filter(None, statement.args.kw_defaults)]
    return all(isinstance(default, ast.Constant) for default in defaults)


def list_assignments(source: str) -> set[str]:
    """Return the normalized code of the assignments in the global scope of the cell `source`."""
    nodes = [node for statement in _parse_leniently(source) for node in walk_scope(statement)]
    return {ast.unparse(node) for node in nodes if isinstance(node, ast.Assign | ast.AnnAssign)}


def _parse_leniently(source: str) -> list[ast.stmt]:
    try:
        statements = parse_cell(source).body
    except SyntaxError, ValueError, RecursionError:
        return []
    return ast.parse("from pylab import *").body + statements if _PYLAB_PATTERN.search(source) else statements


def _list_imports(source: str) -> set[str]:
    """Return the import statements of the released `source`, which is read by lines if it is incomplete."""
    statements = _parse_leniently(source)
    if not statements:
        lines = [line.strip() for line in source.splitlines() if "import" in line]
        statements = [statement for line in lines for statement in _parse_leniently(line)]
    nodes = [node for statement in statements for node in walk_scope(statement)]
    return {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}


def _add_statement(context: NotebookContext, statement: ast.stmt, unit: _CodeUnit) -> None:
    """Update `context` with the effect of the top-level `statement` of `unit`."""
    nodes = list(walk_scope(statement))
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            previous_names = dict(context.namespace.qualified_names)
            context.namespace.add_import(node)
            if unit.released_imports is not None and ast.unparse(node) not in unit.released_imports:
                changes = context.namespace.qualified_names.items() - previous_names.items()
                if isinstance(node, ast.Import):
                    context.solution_modules.update(name for name, _ in changes)
                else:  # a student may bind these names to anything
                    context.namespace.remove_names({name for name, _ in changes})
        elif isinstance(node, (*DEFINITION_TYPES, ast.Lambda)):
            context.function_names |= find_free_names(
                [node if isinstance(node, ast.stmt) else ast.Expr(node)]
            )
    assigned_names = {name for n in nodes if not isinstance(n, ast.alias) and (name := get_bound_name(n))}
    context.namespace.remove_names(assigned_names | find_declared_names(statement))
    for name in find_bound_names(statement):
        context.definitions.pop(name, None)
        for names in (context.helper_names, context.answer_names):
            names.discard(name)
        if unit.role == "answer":
            context.answer_names.add(name)
    if isinstance(statement, DEFINITION_TYPES):
        context.definitions[statement.name] = statement
        if (
            unit.role in ("test", "locked")
            and is_redefinable(statement)
            and _is_asserting(statement, context, unit)
        ):
            context.helper_names.add(statement.name)


def _is_asserting(function: ast.stmt, context: NotebookContext, unit: _CodeUnit) -> bool:
    """Return whether `function` may assert. Outside a test, `raise` only validates arguments."""
    known_names = context.namespace.qualified_names.keys() | context.definitions.keys() | context.answer_names
    for node in ast.walk(function):
        name = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        if isinstance(node, ast.Assert) or "assert" in name or name in context.helper_names:
            return True
        if unit.test and (isinstance(node, ast.Raise) or (name.isidentifier() and name not in known_names)):
            return True  # a later test may define the unknown function
    return False
