"""Generates the starter modules: the stubs of the targets, and the given code that those need."""

import ast
import builtins
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from grader.course.authoring import stub_source
from grader.course.authoring.file_regions import find_file_regions
from grader.course.authoring.given_code import GivenCodeSelector
from grader.course.authoring.outline import OutlineEntry
from grader.course.authoring.snippets import Snippet, join_snippets, validate_import_time_code
from grader.course.authoring.solution_regions import SolutionRegion, get_line_range, parse_regions
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.specs import TargetSpec
from grader.errors import BuildError
from grader.models.settings import GIVEN_FILE_NAME
from grader.models.suite import get_module_path
from grader.submissions.cells import ANSWER_LABEL_PREFIX
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.names import NameUse, analyze_names
from grader.submissions.source.parser import get_assigned_lambda
from grader.submissions.source.project import GlobalSymbol
from grader.submissions.variables.bindings import is_placeholder


class TargetStub(NamedTuple):
    """The `source` of one target's stub, and the `given_code` that it is the first target to need.

    `scaffold` is the value of `Target.scaffold`.
    """

    source: str
    given_code: str
    scaffold: str


class Starter(NamedTuple):
    """The starter `modules` by path, and their `stubs` by target name.

    A notebook runs `preamble` before any stub, and `trailing_code` after the stub of the target of that name.
    `statements` are, by path, those of `solutions/` that a module has in full or as stubs, except imports.
    """

    modules: dict[str, str]
    stubs: dict[str, TargetStub]
    preamble: list[str]
    trailing_code: dict[str, str]
    statements: dict[str, list[TopLevelStatement]]


def generate_starter(course_source: CourseSource, entries: list[OutlineEntry]) -> Starter:
    """Return the starter of the outline `entries`. Call it inside `enable_course_imports`."""
    targets_by_module: dict[SourceModule, list[TargetSpec]] = defaultdict(list)
    for entry in entries:
        for target in entry.spec.targets if entry.spec and entry.is_graded else ():
            targets_by_module[course_source.get_module(target.module)].append(target)
    starter_names = {
        module: course_source.assignment.get_starter_module(targets[0].module)
        for module, targets in targets_by_module.items()
    }
    _validate_starter_names(starter_names)
    generators = [
        _ModuleGenerator(course_source, entries, module, targets, starter_names)
        for module, targets in targets_by_module.items()
    ]
    defined_names = {generator.module: generator.list_defined_names() for generator in generators}
    starter = Starter({}, {}, [], {}, {})
    for generator in generators:
        generator.resolve_starter_imports(defined_names)
        path = get_module_path(starter_names[generator.module])
        starter.modules[path] = generator.format_module()
        starter.statements[path] = generator.list_statements()
        starter.trailing_code[generator.targets[-1].name] = generator.format_trailing_code()
        starter.stubs.update(generator.generate_target_stubs())
        starter.preamble.extend(generator.list_preamble())
    return starter


def _validate_starter_names(starter_names: Mapping[SourceModule, str]) -> None:
    """Raise BuildError unless each module of `starter_names` gets a file of its own in the starter."""
    paths_by_name: dict[str, str] = {}
    for module, name in starter_names.items():
        if module.path.endswith("/__init__.py"):
            raise BuildError(f"{module.path} holds a reference. Move it to a module of that package.")
        if (other_path := paths_by_name.setdefault(name, module.path)) != module.path:
            raise BuildError(
                f"{other_path} and {module.path} would both be {get_module_path(name)} in the starter. "
                "Rename one, or keep their package by adding its `__init__.py` to provided/."
            )


class _ModuleGenerator:
    """Selects and transforms the statements of `module` for `targets`, which are among `entries`.

    Without markers, a statement is selected only if a stub needs it. `starter_names` has the students' name
    for each module of the starter.
    """

    def __init__(
        self,
        course_source: CourseSource,
        entries: list[OutlineEntry],
        module: SourceModule,
        targets: list[TargetSpec],
        starter_names: Mapping[SourceModule, str],
    ) -> None:
        self.starter_names = starter_names
        self.selector = GivenCodeSelector(course_source, entries, module)
        self.course_source, self.entries, self.module, self.targets = course_source, entries, module, targets
        self.graph = course_source.dependency_graph
        self.source = module.blocks[0].text
        self.lines = self.source.split("\n")
        self.regions = parse_regions(module.path, self.source)
        self.given_names = [
            name for entry in entries if entry.role == "provided" for name in entry.function_names
        ]
        self.variables = {
            target.name: variable
            for target in targets
            if (variable := course_source.find_variable(target.reference))
        }
        self.global_names = {target.name: target.global_name for target in targets}
        # By target: its definition or, for a variable, the statements of its answer that change it.
        self.own_statements = {target.name: self._find_own_statements(target) for target in targets}
        self.definitions = {name: self._select_definition(name) for name in self.own_statements}
        self.stubs = {target.name: self._create_target_snippet(target) for target in targets}
        self.imports = {
            statement
            for statement in module.statements
            if getattr(statement.node, "module", "") == "__future__"
        }
        self.starter_imports: dict[str, None] = {}  # of the assignment's other starter modules
        # The globals that given lines take from those, each with the error to raise if students lack it.
        self.imported_symbols: dict[GlobalSymbol, str] = {}
        self.snippets: dict[TopLevelStatement, Snippet] = {}  # of the selected statements but the targets
        self.file_regions = [
            region
            for region in find_file_regions(
                module,
                self.regions,
                {target: self.definitions[target.name] for target in targets if target.kind == "variable"},
                set(self.definitions.values()),
            )
            if all(item.names.bound_names.isdisjoint(self._withheld_references) for item in region.statements)
        ]
        self.requirements = {target.name: self._select_requirements(target) for target in targets}
        # The given statements that no stub needs, each with all that it needs.
        self.extras: dict[TopLevelStatement, set[TopLevelStatement]] = {}
        self.course_imports: list[TopLevelStatement] = []  # given if the starter has what they import
        for statement in self.selector.select_statements(self.snippets):
            self._select_extra(statement)
        self._validate_unmarked_variables()
        validate_import_time_code(
            self.snippets | {self.definitions[name]: stub for name, stub in self.stubs.items()}
        )

    def _find_own_statements(self, target: TargetSpec) -> list[TopLevelStatement]:
        if target.kind != "variable":
            return [self.course_source.find_definition(target.reference)]
        name, variable = target.global_name, self.variables[target.name]
        statements = {
            variable.definition,
            *self.graph.find_direct_dependencies(self.module, [NameUse((name,), None)]),
        }
        # After `first = rows[0]`, the statements of `rows` are dependencies too, but they are not the answer.
        return [
            statement
            for statement in self.module.statements
            if statement in statements
            and name in {*statement.names.bound_names, *(use.chain[0] for use in statement.names.uses)}
            and (
                variable.region is None
                or variable.region.contains_line(statement.line)
                or is_placeholder(statement, name)
            )
        ]

    def _select_definition(self, name: str) -> TopLevelStatement:
        """Return the statement whose position and comment the stub of the target `name` takes."""
        statements = self.own_statements[name]
        bindings = [item for item in statements if self.global_names[name] in item.names.bound_names]
        return next(filter(self._find_enclosing_region, [*bindings, *statements]), None) or bindings[0]

    def _find_enclosing_region(self, statement: TopLevelStatement) -> SolutionRegion | None:
        return next((region for region in self.regions if region.contains_line(statement.line)), None)

    def _list_inner_regions(self, statement: TopLevelStatement) -> list[SolutionRegion]:
        return [
            region
            for region in self.regions
            if region.ancestors and region.ancestors[0].lineno == statement.line
        ]

    def _is_target_statement(self, statement: TopLevelStatement) -> bool:
        return any(statement in statements for statements in self.own_statements.values())

    def _is_private_base(self, statement: TopLevelStatement) -> bool:
        """Return whether `statement` is a private class that is part of the solution of an unmarked class."""
        node = statement.node
        if not (isinstance(node, ast.ClassDef) and node.name.startswith("_")) or self._list_inner_regions(
            statement
        ):
            return False
        return any(
            isinstance(subclass.node, ast.ClassDef)
            and any(getattr(base, "id", "") == node.name for base in subclass.node.bases)
            and not self._list_inner_regions(subclass)
            and (self._is_target_statement(subclass) or self._is_private_base(subclass))
            for subclass in self.module.statements[statement.index + 1 :]
        )

    def _read_comment(self, statement: TopLevelStatement) -> list[str]:
        """Return the comment above `statement`, or above the region that contains it."""
        assert statement.node
        region = self._find_enclosing_region(statement)
        line = region.first_line if region else get_line_range(statement.node)[0]
        end_lines = [
            *(other.last_line for other in self.regions),
            *(get_line_range(node)[1] for node in self._tree.body),
        ]
        min_line = max((end_line for end_line in end_lines if end_line < line), default=0) + 1
        return stub_source.read_comment_above(line, self.lines, min_line)

    @cached_property
    def _tree(self) -> ast.Module:
        return ast.parse(self.source)

    @cached_property
    def _given_line_names(self) -> set[str]:
        """The variable and attribute names outside the regions, in the definitions that contain one."""
        return {
            node.id if isinstance(node, ast.Name) else node.attr
            for region in self.regions
            for definition in region.ancestors[:1]
            for node in ast.walk(definition)
            if isinstance(node, ast.Name | ast.Attribute)
            and not any(other.contains_line(node.lineno) for other in self.regions)
        }

    def _create_snippet(
        self, statement: TopLevelStatement, code: str, *, is_unfinished: bool, has_comment: bool
    ) -> Snippet:
        try:
            compile(code, self.module.path, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise BuildError(
                f"{statement.location}: the stub is invalid without its solution regions: {error.msg}. "
                "Move the markers."
            ) from None
        uses = [use for node in ast.parse(code).body for use in analyze_names(node).uses]
        return Snippet(code, uses, is_unfinished, self._read_comment(statement) if has_comment else [])

    def _create_target_snippet(self, target: TargetSpec) -> Snippet:
        definition = self.definitions[target.name]
        if target.kind == "variable":
            code, history = f"{target.global_name} = ...", self.variables[target.name].history
            if history and len(history.stages) > 1:
                code = f"{ANSWER_LABEL_PREFIX}{target.name}\n{code}"
            return self._create_snippet(definition, code, is_unfinished=True, has_comment=True)
        if self._list_inner_regions(definition):
            return self._create_given_snippet(definition)
        return self._create_stub_snippet(definition)

    def _list_answer_snippets(self, name: str) -> list[tuple[TopLevelStatement, Snippet]]:
        """Return the stub of the target `name`, and a placeholder for each of its `file_regions`."""
        code = f"{stub_source.PLACEHOLDER_COMMENT}\n..."
        statements = [region.statements[0] for region in self.file_regions if region.owner == name]
        return [
            (self.definitions[name], self.stubs[name]),
            *(
                (item, self._create_snippet(item, code, is_unfinished=True, has_comment=True))
                for item in statements
            ),
        ]

    def _create_stub_snippet(self, statement: TopLevelStatement) -> Snippet:
        """Return `statement` without its bodies or its values."""
        node = statement.node
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            code = stub_source.format_function_stub(node, self.lines)
        elif isinstance(node, ast.ClassDef):
            code = stub_source.format_class_stub(node, self.lines, self._given_line_names)
        elif function := get_assigned_lambda(node):
            (name,) = statement.names.bound_names
            code = f"{name} = {ast.unparse(ast.Lambda(function.args, ast.Constant(...)))}"
        else:
            code = "\n".join(f"{name} = ..." for name in sorted(statement.names.bound_names))
        return self._create_snippet(
            statement, code, is_unfinished=True, has_comment=not statement.is_definition
        )

    def _create_given_snippet(self, statement: TopLevelStatement) -> Snippet:
        assert statement.node
        regions = self._list_inner_regions(statement)
        code = stub_source.format_scaffold(statement.node, self.lines, regions, self._given_line_names)
        is_unfinished = any(region.statements for region in regions)
        return self._create_snippet(statement, code, is_unfinished=is_unfinished, has_comment=True)

    def _select_requirements(self, target: TargetSpec) -> set[TopLevelStatement]:
        """Select the statements that the stub of `target` needs, and return those that are no imports."""
        definition, uses = self.definitions[target.name], self.stubs[target.name].uses
        solution = self._trace_solution(target.name)
        is_marked = bool(self._list_inner_regions(definition))
        if target.kind == "function" and not is_marked:
            uses = [use for use in definition.names.uses if not use.is_deferred and not use.is_called]
        if target.kind != "variable" and not is_marked:
            self._validate_signature(uses)
        # Of the solution's imports, keep only `import x`: `from scipy.linalg import eigh` reveals the method.
        self.imports |= {
            binding
            for statement in solution
            if statement is definition or (target.kind == "variable" and not statement.is_definition)
            for use in statement.names.uses
            for binding in self.module.bindings.get(use.chain[0], ())
            if isinstance(binding.node, ast.Import)
            and not (self.course_source.is_course_import(binding) or self._find_enclosing_region(binding))
        }
        pending = [
            *self._resolve_uses(definition, uses),
            *(statement for statement in solution - {definition} if self._list_inner_regions(statement)),
            *(self._find_setup(target.name) if target.kind == "variable" else ()),
            *(self.variables[target.name].given_statements if target.kind == "variable" else ()),
        ]
        return self._select_statements(definition, pending)

    def _select_extra(self, statement: TopLevelStatement) -> None:
        """Select `statement`, which is outside the markers. An import that students lack is omitted."""
        if not statement.is_import:
            if statement not in self.snippets:
                self.extras[statement] = self._select_statements(statement, [statement])
            return
        if self.course_source.is_course_import(statement):
            self.course_imports.append(statement)
        elif self.course_source.project.is_library(statement.names.imports[0].module[0]):
            self.imports.add(statement)

    def _select_statements(
        self, definition: TopLevelStatement, pending: list[TopLevelStatement]
    ) -> set[TopLevelStatement]:
        """Select and return `pending`, which `definition` needs, and what their given lines need."""
        requirements: set[TopLevelStatement] = set()
        while pending:
            statement = pending.pop()
            if statement in requirements or self._is_target_statement(statement):
                continue
            self._validate_not_graded(definition, statement)
            requirements.add(statement)
            if statement not in self.snippets:
                self.snippets[statement] = (
                    self._create_stub_snippet(statement)
                    if self._find_enclosing_region(statement) or self._is_private_base(statement)
                    else self._create_given_snippet(statement)
                )
            pending += self._resolve_uses(statement, self.snippets[statement].uses)
        return requirements

    def _trace_solution(self, name: str) -> set[TopLevelStatement]:
        """Return the statements of the module that the reference `name` needs, up to the other targets."""
        statements = set(pending := list(self.own_statements[name]))
        while pending:
            for dependency in self.graph.find_direct_dependencies(self.module, pending.pop().names.uses):
                if not (
                    dependency in statements
                    or dependency.module is not self.module
                    or dependency.is_import
                    or self._is_target_statement(dependency)
                ):
                    statements.add(dependency)
                    pending.append(dependency)
        return statements

    def _find_setup(self, name: str) -> list[TopLevelStatement]:
        """Return the unmarked statements whose values the regions of the variable `name` use."""
        pending = list(filter(self._find_enclosing_region, self.own_statements[name]))
        pending += (
            item for region in self.file_regions if region.owner == name for item in region.statements
        )
        if not (marked_statements := set(pending)):
            return []
        last_index = max(map(_get_index, pending))
        setup = [
            statement for statement in self.module.statements[:last_index] if self._is_library_call(statement)
        ]
        while pending:
            for dependency in self.graph.find_direct_dependencies(self.module, pending.pop().names.uses):
                if dependency.module is not self.module or self._is_target_statement(dependency):
                    continue
                if not dependency.names.bound_names.isdisjoint(self.given_names):
                    continue
                if not self._find_enclosing_region(dependency):
                    if dependency.index < last_index and not (
                        dependency.is_import or dependency.is_definition
                    ):
                        setup.append(dependency)
                elif dependency not in marked_statements:
                    marked_statements.add(dependency)
                    pending.append(dependency)
        return setup

    def _is_library_call(self, statement: TopLevelStatement) -> bool:
        """Return whether `statement` is an unmarked call that configures a library, as by setting a seed."""
        dependencies = self.graph.find_dependencies([statement]) - {statement}
        return (
            isinstance(statement.node, ast.Expr)
            and not self._find_enclosing_region(statement)
            and bool(dependencies)
            and all(dependency.is_import for dependency in dependencies)
            and not any(use.chain[0] == "print" for use in statement.names.uses)
        )

    def _resolve_uses(self, user: TopLevelStatement, uses: Iterable[NameUse]) -> Iterator[TopLevelStatement]:
        """Select the imports that `uses` in `user` need, and yield the other statements that they need."""
        for use in uses:
            if use.local_import:
                if self.course_source.project.find_import_root(self.module, use.local_import):
                    raise BuildError(
                        f"{user.location}: a given line imports a module of the course inside a function. "
                        "Move the import to the top of the file."
                    )
                continue
            name = use.chain[0]
            if name in self.given_names or name in self.global_names.values():
                yield from (
                    statement
                    for variable_id, variable in self.variables.items()
                    if self.global_names[variable_id] == name
                    for statement in variable.given_statements
                    if statement.index < user.index
                )
                continue
            bindings = self.module.bindings.get(name) or self.module.bindings.get("*", [])
            if course_imports := list(filter(self.course_source.is_course_import, bindings)):
                if self._select_course_import(user, use, course_imports[-1]):
                    continue
                bindings = [binding for binding in bindings if binding not in course_imports]
            if name not in self.module.bindings and hasattr(builtins, name):
                bindings = [binding for binding in bindings if not self._find_enclosing_region(binding)]
            self.imports |= {binding for binding in bindings if binding.is_import}
            statements = [
                statement
                for statement in self.graph.find_direct_dependencies(self.module, [use])
                if statement.module is self.module and not statement.is_import
            ]
            given_statements = [item for item in statements if not self._find_enclosing_region(item)]
            # A region's value gets a stub only if no given line defines the name.
            if not any(name in statement.names.bound_names for statement in given_statements):
                marked_bindings = (binding for binding in bindings if not binding.is_import)
                yield from list(marked_bindings)[:1]
            is_setup = not (user.is_definition or use.is_deferred)
            yield from (item for item in given_statements if not is_setup or item.index <= user.index)

    def _select_course_import(
        self, user: TopLevelStatement, use: NameUse, binding: TopLevelStatement
    ) -> bool:
        """Import from another starter module what `use` in `user` takes through the import `binding`.

        Return false if `binding` is an `import *` and no module of the course has that name.
        """
        name, symbols = use.chain[0], self._resolve_imported_symbols(use)
        if not symbols and name not in self.module.bindings:
            return False
        message = (
            f"{user.location}: the stub needs `{'.'.join(use.chain)}` ({binding.location}), which students "
            "do not get. Move it to this file or to provided/, or use it only inside a solution region. "
            "Import a reference of this assignment with `from solutions.MODULE import NAME`."
        )
        for symbol in reversed(symbols):
            depth = len(use.chain) - len(symbol.attributes) - 1
            origin = symbol.module.bindings[symbol.name][-1]
            if origin.is_import and not depth and name == symbol.name:  # as in `np`, through `import *`
                if not self.course_source.is_course_import(origin):
                    self.imports.add(origin)
                    return True
            elif symbol.module in self.starter_names and depth <= 1:
                self.imported_symbols.setdefault(symbol, message)
                self._add_starter_import(symbol.module, "" if depth else symbol.name, name)
                return True
        raise BuildError(message)

    def _resolve_imported_symbols(self, use: NameUse) -> list[GlobalSymbol]:
        """Return the globals of other modules of the course that `use` may refer to."""
        return [
            symbol
            for symbol in self.course_source.project.resolve_use(self.module, use)
            if isinstance(symbol, GlobalSymbol)
            and not (symbol.module is self.module or symbol.is_aliased)
            and symbol.name in symbol.module.bindings
        ]

    def _add_starter_import(self, module: SourceModule, member: str, name: str) -> None:
        """Import `member` of the starter of `module`, or that module itself if it is empty, as `name`."""
        prefix = f"from {self.starter_names[module]} " if member else ""
        original_name = member or self.starter_names[module]
        alias = "" if name == original_name else f" as {name}"
        self.starter_imports[f"{prefix}import {original_name}{alias}"] = None

    def resolve_starter_imports(self, defined_names: Mapping[SourceModule, set[str]]) -> None:
        """Check and complete the imports of other starter modules, whose globals are `defined_names`."""
        for symbol, message in self.imported_symbols.items():
            if symbol.name not in defined_names[symbol.module]:
                raise BuildError(message)
        for statement in self.course_imports:
            (item,) = statement.names.imports
            module = self.course_source.project.list_imported_modules(self.module, item)[-1]
            if module not in self.starter_names or module is self.module:
                continue
            stem = Path(module.path).stem
            if item.name == "*":
                prefix = f"from {self.starter_names[module]} import "
                self.starter_imports = {
                    line: None
                    for line in self.starter_imports
                    if not line.startswith(prefix) or " as " in line
                }
                self._add_starter_import(module, "*", "*")
            elif item.module[-1:] == (stem,) and len(item.path) > len(item.module):
                if item.path[-1] in defined_names[module] and item.name not in self.given_names:
                    self._add_starter_import(module, item.path[-1], item.name)
            elif item.path[-1] == stem:
                self._add_starter_import(module, "", item.name)

    def _validate_signature(self, uses: list[NameUse]) -> None:
        """Raise BuildError if the `uses` of an unmarked target's stub need a helper function."""
        pending = [uses]
        visited: set[TopLevelStatement] = set()
        while pending:
            for statement in self.graph.find_direct_dependencies(self.module, pending.pop()) - visited:
                visited.add(statement)
                if (
                    statement.module is not self.module
                    or self._is_target_statement(statement)
                    or not statement.names.bound_names.isdisjoint(self.given_names)
                    or self._list_inner_regions(statement)
                ):
                    continue
                if isinstance(statement.node, ast.FunctionDef):
                    raise BuildError(
                        f"A signature in {self.module.path} needs {statement.location}, which students do "
                        "not get. Signatures may use imports, and constants or classes of the same file. "
                        "To give a helper, mark the solution with `# BEGIN SOLUTION` and `# END SOLUTION`."
                    )
                is_stubbed = self._is_private_base(statement)
                pending.append(
                    self._create_stub_snippet(statement).uses if is_stubbed else statement.names.uses
                )

    @cached_property
    def _withheld_references(self) -> dict[str, str]:
        """The problem id of each reference of the module that is neither a target here nor provided."""
        return {
            target.global_name: target.problem.id
            for target in self.selector.withheld_targets
            if self.course_source.get_module(target.module) is self.module
        }

    def _validate_not_graded(self, definition: TopLevelStatement, statement: TopLevelStatement) -> None:
        """Raise BuildError if `statement`, which the stub of `definition` needs, is a withheld reference."""
        for name in statement.names.bound_names & self._withheld_references.keys() - {
            *self.global_names.values()
        }:
            raise BuildError(
                f"{definition.location}: the stub needs `{name}`, the reference of the problem "
                f"{self._withheld_references[name]}, which this assignment neither grades nor provides. "
                "Use it only inside a solution region, or add that problem to the assignment."
            )

    def _validate_unmarked_variables(self) -> None:
        """Raise BuildError if a given statement is an intermediate step of a variable without markers."""
        for target in self.targets:
            if target.kind != "variable" or self._find_enclosing_region(self.definitions[target.name]):
                continue
            for statement in sorted(self._trace_solution(target.name) & self.snippets.keys(), key=_get_index):
                dependencies = self.graph.find_dependencies([statement]) - {statement}
                if not (statement.is_definition or self.snippets[statement].is_unfinished) and any(
                    not dependency.is_import and dependency.names.uses for dependency in dependencies
                ):
                    raise BuildError(
                        f"{statement.location}: students would get this statement, which also computes "
                        f"`{target.name}`. Put the solution of `{target.name}` between `# BEGIN SOLUTION` "
                        "and `# END SOLUTION`."
                    )

    @cached_property
    def _has_only_function_stubs(self) -> bool:
        """Whether all targets are functions without markers, whose declarations can precede all stubs."""
        return (
            all(target.kind == "function" for target in self.targets)
            and not self.regions
            and not any(snippet.is_unfinished for snippet in self.snippets.values())
        )

    def _format_imports(self) -> list[str]:
        return [ast.unparse(item.node) for item in sorted(self.imports, key=_get_index) if item.node]

    def _format_given_import(self) -> list[str]:
        names = ", ".join(self.given_names)
        return [f"from {Path(GIVEN_FILE_NAME).stem} import {names}"] if names else []

    def _format_declarations(self) -> list[str]:
        statements = sorted(self.snippets, key=_get_index) if self._has_only_function_stubs else []
        return [ast.unparse(statement.node) for statement in statements if statement.node]

    def _list_documentation_strings(self) -> list[str]:
        """Return the unmarked strings between the docstring and the first definition of a marked module."""
        return [
            ast.get_source_segment(self.source, node) or ""
            for node in self._tree.body[1:]
            if self.regions
            and isinstance(node, ast.Expr)
            and isinstance(getattr(node.value, "value", None), str)
            and not any(region.contains_line(node.lineno) for region in self.regions)
            and not any(other.is_definition and other.line < node.lineno for other in self.module.statements)
        ]

    def list_preamble(self) -> list[str]:
        """Return the imports and declarations for a notebook, whose cells define every target."""
        starter_imports = (
            line for line in self.starter_imports if line.startswith("import") or " as " in line
        )
        return [
            *self._format_imports(),
            *self._format_given_import(),
            *starter_imports,
            *self._format_declarations(),
        ]

    def format_module(self) -> str:
        """Return the source of the starter module."""
        docstring = ast.get_docstring(self._tree, clean=False)
        header_sections = [
            [f'"""{docstring}"""'] if docstring else [],
            self._format_imports(),
            [*self._format_given_import(), *self.starter_imports],
            self._format_declarations(),
            self._list_documentation_strings(),
        ]
        header = "\n\n".join("\n".join(section) for section in header_sections if section)
        items = [item for name in self.stubs for item in self._list_answer_snippets(name)]
        if not self._has_only_function_stubs:
            items += self.snippets.items()
        return "\n\n\n".join(filter(None, [header, join_snippets(items)])) + "\n"

    def list_statements(self) -> list[TopLevelStatement]:
        """Return the statements that the starter module has in full or as stubs, except its imports."""
        return sorted({*self.definitions.values(), *self.snippets}, key=_get_index)

    def list_defined_names(self) -> set[str]:
        """Return the globals of the starter module, except those that it imports from other ones."""
        statements = [*self.snippets, *self.imports]
        return {*self.global_names.values(), *self.given_names}.union(
            *(item.names.bound_names for item in statements)
        )

    @cached_property
    def _trailing_statements(self) -> set[TopLevelStatement]:
        """The extras that refer to a target on import, as a table of functions does."""
        statements: set[TopLevelStatement] = set()
        for extra in self.extras:
            uses = [use for use in self.snippets[extra].uses if not (use.is_deferred or use.is_annotation)]
            dependencies = self.graph.find_direct_dependencies(self.module, uses)
            if dependencies & statements or any(map(self._is_target_statement, dependencies)):
                statements.add(extra)
        return statements

    def format_trailing_code(self) -> str:
        """Return the given code that a notebook can run only after the stubs."""
        return join_snippets((item, self.snippets[item]) for item in self._trailing_statements)

    def generate_target_stubs(self) -> Iterator[tuple[str, TargetStub]]:
        """Yield the name and the stub of each target, in handout order."""
        user_counts = Counter(item for statements in self.requirements.values() for item in statements)
        emitted = set(self.snippets) if self._has_only_function_stubs else set()
        solutions = {target.name: self._trace_solution(target.name) for target in self.targets}
        for target in self.targets:
            stub, requirements = self.stubs[target.name], self.requirements[target.name]
            # An extra precedes the first target whose solution uses it, or else the first target.
            extras = (
                statements
                for extra, statements in self.extras.items()
                if extra in solutions[target.name] or not any(extra in other for other in solutions.values())
            )
            statements = requirements | set().union(*extras) - self._trailing_statements
            given_code = join_snippets((item, self.snippets[item]) for item in statements - emitted)
            emitted |= statements
            scaffold = []
            if target.kind == "class" or self._list_inner_regions(self.definitions[target.name]):
                # Editing a shared helper starts a target only if the target itself has nothing to fill in.
                scaffold = [
                    self.snippets[item].code
                    for item in sorted(requirements, key=_get_index)
                    if self.snippets[item].is_unfinished
                    and (user_counts[item] == 1 or not stub.is_unfinished)
                ] + [stub.code]
            source = join_snippets(self._list_answer_snippets(target.name))
            yield target.name, TargetStub(source, given_code, "\n\n\n".join(scaffold))


def _get_index(statement: TopLevelStatement) -> int:
    return statement.index
