"""Source-to-source transformation of a course's definitions into standalone submissions."""

import ast
import copy
import inspect
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from grader.course.authoring.course_project import CourseProject
from grader.course.authoring.layout import Assignment, list_files_recursively
from grader.course.authoring.outline import load_outline
from grader.course.authoring.specs import TargetDefinition, TargetSpec, VariableDefinition
from grader.course.authoring.variable_source import ReferenceVariable, create_slicer, resolve_variables
from grader.errors import BuildError
from grader.models.diagnostics import SourceLocation
from grader.submissions.source.dependency_graph import DependencyGraph, GlobalKey
from grader.submissions.source.modules import SourceBlock, SourceModule, TopLevelStatement
from grader.submissions.source.names import NameUse, analyze_names
from grader.submissions.source.parser import get_assigned_lambda
from grader.submissions.source.project import GlobalSymbol, SourceProject
from grader.submissions.variables.file_access import find_file_names
from grader.submissions.variables.slicing import VariableSlicer
from grader.text import decode_text

type Definition = TargetDefinition | TopLevelStatement  # the latter is the statement of any global


class CourseSource:
    """The parsed Python files under `assignments/` and `solutions/`. Provided code counts as a library."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.root = assignment.course.root
        self._slicers: dict[SourceModule, VariableSlicer] = {}
        self._variables: dict[str, ReferenceVariable] = {}

    @cached_property
    def project(self) -> SourceProject:
        """The course's modules."""
        provided_paths = set(self.assignment.read_provided_code())
        return CourseProject(self.read_modules(), self.assignment.packages, provided_paths)

    def read_modules(self) -> dict[str, list[SourceBlock]]:
        """Return the text of each module of the course that is not provided, by relative path."""
        paths = [
            *list_files_recursively(self.root / "assignments"),
            *list_files_recursively(self.root / "solutions"),
        ]
        names = [path.relative_to(self.root).as_posix() for path in paths if path.suffix == ".py"]
        return {
            name: [SourceBlock(SourceLocation(name), decode_text((self.root / name).read_bytes()))]
            for name in names
            if "/provided/" not in name
        }

    @cached_property
    def dependency_graph(self) -> DependencyGraph:
        """The dependencies between the statements of all modules of `project`."""
        return DependencyGraph(self.project, map(self.project.get_module, self.project.files))

    def get_module(self, name: str) -> SourceModule:
        """Return the parsed source of the imported course module with the dotted `name`."""
        return self.project.get_module(
            Path(str(sys.modules[name].__file__)).relative_to(self.root).as_posix()
        )

    def _get_slicer(self, module: SourceModule) -> VariableSlicer:
        if module not in self._slicers:
            self._slicers[module] = create_slicer(self.dependency_graph, module)
        return self._slicers[module]

    def find_variable(self, definition: TargetDefinition) -> ReferenceVariable | None:
        """Return the reference's answer to `definition`, or None unless it is a variable."""
        if not isinstance(definition, VariableDefinition):
            return None
        if definition.id not in self._variables:
            module, entries = self.get_module(definition.module), load_outline(self.assignment)
            self._variables |= resolve_variables(
                module, definition.name, entries, self._get_slicer(module), self._find_case_files
            )
        return self._variables[definition.id]

    def _find_case_files(self, target: TargetSpec) -> set[str]:
        """Return the file names in the case generators of `target`, and in the scenarios that they use."""
        paths = {inspect.unwrap(generator).__code__.co_filename for generator in target.generators}
        modules = (
            self.project.get_module(Path(path).relative_to(self.root).as_posix())
            for path in paths
            if Path(path).is_relative_to(self.root)
        )
        lines = {inspect.unwrap(generator).__code__.co_firstlineno for generator in target.generators}
        definitions = [
            statement
            for module in modules
            for statement in module.statements
            if isinstance(statement.node, ast.FunctionDef)
            and any(decorator.lineno in lines for decorator in statement.node.decorator_list)
        ]
        return find_file_names(
            statement.node
            for statement in self.dependency_graph.find_dependencies(definitions)
            if statement.node and not statement.module.path.startswith("solutions/")
        )

    def _find_last_statement(self, definition: VariableDefinition) -> TopLevelStatement:
        variable = self.find_variable(definition)
        assert variable
        return variable.script_statement if definition.is_script else variable.last_statement

    def find_definition(self, definition: Definition) -> TopLevelStatement:
        """Return the top-level statement that binds `definition`, or raise BuildError."""
        if isinstance(definition, TopLevelStatement):
            return definition
        if isinstance(definition, VariableDefinition):
            if definition.function:
                return self.find_definition(definition.function)
            variable = self.find_variable(definition)
            assert variable
            return variable.definition
        if inspect.isclass(definition):
            module, line = self.get_module(definition.__module__), vars(definition).get("__firstlineno__", 1)
        else:
            code = inspect.unwrap(definition).__code__
            path = Path(code.co_filename).relative_to(self.root).as_posix()
            module, line = self.project.get_module(path), code.co_firstlineno
        for statement in module.statements:
            node = statement.node
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and (
                line == (node.decorator_list[0].lineno if node.decorator_list else node.lineno)
            ):
                return statement
            lambda_node = get_assigned_lambda(node)
            if lambda_node and lambda_node.lineno == line and module.path.startswith("solutions/"):
                return statement
        kind, keyword = ("class", "class") if inspect.isclass(definition) else ("function", "def")
        raise BuildError(f"{module.path}, line {line}: write this {kind} as a top-level `{keyword}`.")

    def find_dependencies(self, definition: Definition) -> set[TopLevelStatement]:
        """Return the statement of `definition`, and those that may affect it."""
        if isinstance(definition, VariableDefinition) and not definition.function:
            module = self.get_module(definition.module)
            last_statement = self._find_last_statement(definition)
            return self._get_slicer(module).find_slice(definition.name, last_statement).dependencies
        return self.dependency_graph.find_dependencies([self.find_definition(definition)])

    def is_course_import(self, statement: TopLevelStatement) -> bool:
        """Return whether `statement` imports a module of `assignments/` or `solutions/`."""
        imports = statement.names.imports if statement.is_import else []
        return any(self.project.find_import_root(statement.module, entry) for entry in imports)

    def format_source_listing(self, functions: Iterable[Definition]) -> str:
        """Return the original source of `functions` and then of their helpers, comments included."""
        functions = list(functions)
        # A variable's statements are all listed in source order.
        roots = [self.find_definition(item) for item in functions if not isinstance(item, VariableDefinition)]
        dependencies = {statement for item in functions for statement in self.find_dependencies(item)}
        helpers = sorted(dependencies - set(roots), key=_get_source_position)
        return ("\n\n\n" if roots else "\n").join(
            "".join(f"@{ast.unparse(node)}\n" for node in getattr(statement.node, "decorator_list", ()))
            + (ast.get_source_segment(statement.module.blocks[0].text, statement.node) or "")
            for statement in [*roots, *helpers]
            if statement.node and not statement.is_import
        )

    def generate_standalone_statements(
        self,
        functions: Mapping[str, Definition],
        reserved_names: Iterable[str] = (),
        *,
        is_minimal: bool = False,
        extra_statements: Iterable[TopLevelStatement] = (),
    ) -> list[str]:
        """Return statements that define each of `functions` under its key, and import no course module.

        A helper whose name is in `reserved_names` is renamed. A variable comes with all top-level code above
        it, which may affect it in ways that names do not show, unless `is_minimal`.
        `extra_statements` are included even if nothing needs them.
        """
        variables = [item for item in functions.values() if isinstance(item, VariableDefinition)]
        reserved_names = {*functions, *reserved_names, *(item.name for item in variables)}
        functions = {
            name: item for name, item in functions.items() if not isinstance(item, VariableDefinition)
        }
        functions |= {f"_compute_{item.id}": item.function for item in variables if item.function}
        # Calls of a reference that keeps its name, recursive ones included, resolve to that same definition.
        definitions = {name: self.find_definition(function) for name, function in functions.items()}
        references = {
            name: statement
            for name, statement in definitions.items()
            if name in statement.names.bound_names and statement.module.path.startswith("solutions/")
        }
        roots = {
            name: references.get(name) or strip_registration(statement)
            for name, statement in definitions.items()
        }
        dependencies = self.dependency_graph.find_dependencies(
            [*roots.values(), *extra_statements], include_annotations=True
        )
        dependencies = dependencies.union(*(self._find_variable_code(item, is_minimal) for item in variables))
        dependencies -= set(roots.values())
        for statement in dependencies:
            if any(map(_is_registration, getattr(statement.node, "decorator_list", ()))):
                raise BuildError(
                    f"{statement.location}: another implementation calls this mistake, alternative or "
                    "scenario. "
                    "Move the code that they share into a plain function."
                )
        helpers = sorted(
            dependencies,
            key=lambda helper: (helper.module.path.startswith("assignments"), _get_source_position(helper)),
        )
        renamer = _GlobalRenamer(self.project, {*functions, *reserved_names})
        renamer.new_names |= {(statement.module, name): name for name, statement in references.items()}
        renamer.new_names |= {
            (statement.module, node.name): name
            for name, statement in definitions.items()
            if isinstance(node := statement.node, ast.FunctionDef | ast.ClassDef)
            and any(_is_recursive_use(node, use) for use in statement.names.uses)
        }
        renamer.new_names |= {
            (self.get_module(item.module), item.name): item.name for item in variables if not item.function
        }
        imports = [helper for helper in helpers if helper.is_import and not self.is_course_import(helper)]
        statements = [_format_imports(imports)] if imports else []
        names_by_root = {statement: name for name, statement in roots.items()}
        definitions_in_order = [*(helper for helper in helpers if not helper.is_import), *names_by_root]
        statements += (
            renamer.rewrite_statement(statement, names_by_root.get(statement))
            for statement in self._sort_for_loading(definitions_in_order)
        )
        return statements + [f"{item.name} = _compute_{item.id}()" for item in variables if item.function]

    def _find_variable_code(self, variable: VariableDefinition, is_minimal: bool) -> set[TopLevelStatement]:
        """Return the statements that run before `variable` is read, as `is_minimal` selects them."""
        module = self.get_module(variable.module)
        if variable.function:
            root = strip_registration(self.find_definition(variable))
            statements = self.dependency_graph.find_dependencies([root]) - {root}
        else:
            statements = self.find_dependencies(variable)
        top_level_code = {item for item in module.statements if not (item.is_definition or item.is_import)}
        if is_minimal or statements.isdisjoint(top_level_code):
            return statements
        stop = len(module.statements) if variable.function else self._find_last_statement(variable).index + 1
        later_code = top_level_code.intersection(module.statements[stop:])
        earlier_code = self.dependency_graph.find_dependencies(
            top_level_code - later_code, include_annotations=True
        )
        return statements | (earlier_code - later_code)

    def _sort_for_loading(self, statements: list[TopLevelStatement]) -> list[TopLevelStatement]:
        """Return `statements` in order, but each after those that it needs to run, such as a base class."""
        sorted_statements: list[TopLevelStatement] = []
        unvisited = set(statements)

        def visit_statement(statement: TopLevelStatement) -> None:
            if statement not in unvisited:
                return
            unvisited.remove(statement)
            if any(not (use.is_deferred or use.is_annotation) for use in statement.names.uses):
                for dependency in sorted(
                    self.dependency_graph.find_dependencies([statement]), key=_get_source_position
                ):
                    is_earlier = (
                        dependency.module is not statement.module or dependency.index < statement.index
                    )
                    if is_earlier:
                        visit_statement(dependency)
            sorted_statements.append(statement)

        for statement in statements:
            visit_statement(statement)
        return sorted_statements


def _format_imports(imports: list[TopLevelStatement]) -> str:
    """Return the distinct `imports`, sorted unless one may rebind a name of another."""
    # Of equal lines the last counts, as it does in Python.
    names_by_line = {
        ast.unparse(item.node): item.names.bound_names for item in reversed(imports) if item.node
    }
    lines = list(reversed(names_by_line))
    member_names = [
        name for line in lines if " as " in line or line.startswith("from") for name in names_by_line[line]
    ]
    if "*" not in member_names and len(set(member_names)) == len(member_names):
        lines.sort(key=lambda line: (line.startswith("from"), line))
    return "\n".join(lines)


def _get_source_position(statement: TopLevelStatement) -> tuple[str, int]:
    return statement.block.label, statement.index


def strip_registration(statement: TopLevelStatement) -> TopLevelStatement:
    """Return a copy of `statement` without the decorators that register it with a problem."""
    node = copy.deepcopy(statement.node)
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    node.decorator_list = [decorator for decorator in node.decorator_list if not _is_registration(decorator)]
    names = analyze_names(node)
    # A recursive call refers to the copy, and so is no dependency on `statement`.
    names.uses = [use for use in names.uses if not _is_recursive_use(node, use)]
    return TopLevelStatement(statement.module, statement.index, statement.block, statement.line, node, names)


def _is_recursive_use(node: ast.FunctionDef | ast.ClassDef, use: NameUse) -> bool:
    return use.chain[0] == node.name and use.is_deferred and not use.local_import


def _is_registration(decorator: ast.expr) -> bool:
    return getattr(getattr(decorator, "func", decorator), "attr", None) in (
        "mistake",
        "alternative",
        "scenario",
    )


class _GlobalRenamer(ast.NodeTransformer):
    """Rewrites statements of several modules for one namespace: `logo.Helper` becomes a unique `Helper`."""

    def __init__(self, project: SourceProject, used_names: set[str]) -> None:
        self.project = project
        self.used_names = used_names
        self.new_names: dict[GlobalKey, str] = {}
        # By the first name of a dotted name: the number of attributes to replace with it, and the new name.
        self.replacements: dict[ast.AST, tuple[int, str]] = {}

    def _get_unique_name(self, module: SourceModule, name: str) -> str:
        if (module, name) not in self.new_names:
            unique_name = name
            while unique_name in self.used_names:
                unique_name = f"_{unique_name}"
            self.used_names.add(unique_name)
            self.new_names[module, name] = unique_name
        return self.new_names[module, name]

    def _resolve_definition(self, module: SourceModule, use: NameUse) -> GlobalSymbol | None:
        """Return the course's global that `use` in `module` refers to, or None if it is a library's."""
        candidates = [
            candidate
            for candidate in self.project.resolve_use(module, use)
            if isinstance(candidate, GlobalSymbol)
            and not candidate.is_aliased
            and candidate.name in candidate.module.bindings  # each `import *` yields a candidate
        ]
        if not candidates:
            return None
        definition = candidates[-1]
        return None if any(definition.module.find_imports(definition.name)) else definition

    def rewrite_statement(self, statement: TopLevelStatement, new_name: str | None = None) -> str:
        """Return the source of `statement` with unique global names. `new_name` renames a definition."""
        node, module = copy.deepcopy(statement.node), statement.module
        assert node is not None
        self.replacements = {}
        for use in analyze_names(node).uses:
            if use.node and not use.local_import and (definition := self._resolve_definition(module, use)):
                depth = len(use.chain) - len(definition.attributes) - 1
                self.replacements[use.node] = depth, self._get_unique_name(definition.module, definition.name)
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.name = new_name or self._get_unique_name(module, node.name)
        else:
            for child in ast.walk(node):
                if (
                    isinstance(child, ast.Name)
                    and isinstance(child.ctx, ast.Store)
                    and child.id in statement.names.bound_names
                ):
                    self.replacements[child] = 0, self._get_unique_name(module, child.id)
        return ast.unparse(self.visit(node))

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> ast.AST:
        """Replace `node` by a plain name if it is the dotted name of a renamed global."""
        depth = 0
        base: ast.expr = node
        while isinstance(base, ast.Attribute):
            depth, base = depth + 1, base.value
        expected_depth, name = self.replacements.get(base, (None, ""))
        return ast.Name(name, node.ctx) if depth == expected_depth else self.generic_visit(node)

    visit_Name = visit_Attribute
