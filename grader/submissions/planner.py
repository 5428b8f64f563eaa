"""Builds a submission's load plan: the graded definitions, the statements that run, and diagnostics."""

import ast
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.adapters.course_code import may_define_adapters
from grader.models.diagnostics import Diagnostic
from grader.models.program import CompiledProgram, LoadOptions
from grader.models.suite import Problem, Suite
from grader.submissions import compiler, load_divergence
from grader.submissions.definition_lookup import (
    DefinitionLookup,
    MissingReason,
    describe_missing_function,
    iter_function_names,
    look_up_definition,
    select_searched_paths,
)
from grader.submissions.plan_diagnostics import (
    check_analysis_limit,
    check_duplicate_definitions,
    check_missing_work,
    describe_skipped_import,
    describe_syntax_error,
)
from grader.submissions.projects import create_project
from grader.submissions.reader import ParsedSubmission
from grader.submissions.release_stamps import check_release
from grader.submissions.restrictions import RestrictionViolation, find_violations
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.text import escape_control_characters
lazy from grader.submissions.variables.planning import ResolvedVariable, VariablePlanner
lazy from grader.submissions.variables.targets import add_variables

# Syntax trees take 100 to 400 bytes for each character. The difference is left for imported files.
MAX_SEARCHED_CHARACTERS = 1_500_000
MAX_PARSED_CHARACTERS = 3_000_000

# A struct evaluates its annotations, but not an alias in them, so these imports stay lazy.
type _OptionalVariable = ResolvedVariable | None
type _OptionalVariablePlanner = VariablePlanner | None


class ResolvedTarget(Struct):
    """A target whose definition was found and can be called.

    `dependencies` are all statements that may affect it, and `definite_dependencies` those that it certainly
    uses. `violations` in the latter are sorted first.
    """

    statement: TopLevelStatement
    dependencies: set[TopLevelStatement]
    definite_dependencies: set[TopLevelStatement]
    violations: list[RestrictionViolation]
    module_index: int = 0
    scenario_targets: set[str] = set()  # the other graded names that its scenarios use
    variable: _OptionalVariable = None  # set if the target is one

    @property
    def parameters(self) -> list[str] | None:
        """The names of the positional parameters, or None if the definition is not a `def`."""
        node = self.statement.node
        return (
            [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]
            if isinstance(node, ast.FunctionDef)
            else None
        )


class UnresolvedTarget(Struct):
    """A target that cannot be called, with a `message` for the student."""

    status: Literal["missing", "error", "failed"]
    message: str
    missing_reason: MissingReason | None = None
    may_exist: bool = False  # running a whole file might still define it


class LoadPlan(Struct, dict=True):
    """How one submission is loaded: its `targets` by function name, and the `program` that defines them."""

    submission: ParsedSubmission
    suite: Suite
    dependency_graph: DependencyGraph
    targets: dict[str, ResolvedTarget | UnresolvedTarget]
    program: CompiledProgram
    modules: list[SourceModule]  # one for each module of the program
    statements: list[TopLevelStatement]  # one for each step of the program
    unneeded_statements: list[TopLevelStatement]  # including the `__main__` blocks
    source_by_label: dict[str, str]  # the source text of each block label
    diagnostics: list[Diagnostic]
    variable_planner: _OptionalVariablePlanner = None  # set if the suite has variables

    def get_program(self, name: str) -> CompiledProgram:
        """Return the program that defines the resolved target `name`. A variable is not in `program`."""
        if self.variable_planner and (variable := self.variable_planner.variables.get(name)):
            return self.variable_planner.get_compiled_script(variable.script.module.path).create_program()
        return self.program

    @cached_property
    def _variants(self) -> dict[LoadOptions, LoadPlan]:
        return {}

    def get_variant(self, options: LoadOptions) -> LoadPlan:
        """Return the submission's plan under `options`. It is parsed again, since guards mutate the ASTs."""
        if options == self.program.options:
            return self
        if options not in self._variants:
            script_paths = {
                item.statement.module.path
                for item in self.targets.values()
                if isinstance(item, ResolvedTarget) and not item.variable
            }
            is_script = options.scope == "script"
            planner = _LoadPlanner(
                self.submission, self.suite, set(), options, script_paths if is_script else ()
            )
            self._variants[options] = planner.build_plan()
        return self._variants[options]


def plan_submission(
    submission: ParsedSubmission, suite: Suite, requested_problems: Sequence[Problem] = ()
) -> LoadPlan:
    """Return the load plan of `submission` for `suite`.

    If `requested_problems` is not empty, missing functions of other problems get no message, to save time.
    """
    return _LoadPlanner(
        submission, suite, {problem.id for problem in requested_problems or suite.problems}, LoadOptions()
    ).build_plan()


class _LoadPlanner:
    """Builds one load plan. The `if __name__ == "__main__"` blocks of `script_paths` run."""

    def __init__(
        self,
        submission: ParsedSubmission,
        suite: Suite,
        requested_ids: set[str],
        options: LoadOptions,
        script_paths: Collection[str] = (),
    ) -> None:
        self.submission = submission
        self.suite = suite
        self.requested_ids = requested_ids
        self.options = options
        self.runs_whole_files = options.scope != "needed"
        self.project = create_project(submission, suite, script_paths, MAX_PARSED_CHARACTERS)
        self.problems_by_function = {
            target.function: problem for problem in suite.problems for target in problem.targets
        }
        targets = [
            target for problem in suite.problems for target in problem.targets if target.kind != "variable"
        ]
        self.variable_planner = None
        if len(targets) < len(self.problems_by_function) and options == LoadOptions():
            self.variable_planner = VariablePlanner(
                submission, suite, MAX_SEARCHED_CHARACTERS, MAX_PARSED_CHARACTERS
            )
        self.targets_by_name = {target.function: target for target in targets}
        searched_paths, self.unsearched_paths = select_searched_paths(
            self.project, targets, MAX_SEARCHED_CHARACTERS
        )
        self.lookups = {
            target.function: look_up_definition(self.project, searched_paths, target, self.runs_whole_files)
            for target in targets
        }
        self.skipped_imports: dict[TopLevelStatement, Diagnostic] = {}
        paths = [*sorted(submission.provided_paths), *submission.edited_copies]
        if suite.shared_starters:  # a package may import a graded module, which needs the edited copies
            paths.sort(key=lambda path: path.endswith("/__init__.py"))
        roots = [self.project.get_module(path) for path in paths if path in submission.code]
        roots += [lookup.definition.module for lookup in self.lookups.values() if lookup.definition]
        roots += [
            stub.module
            for target in targets
            for name in target.scenario_names.keys() & self.lookups.keys()
            if self.lookups[target.function].definition and not self.lookups[name].definition
            for stub in self.lookups[name].stubs[:1]
        ]
        self.modules = compiler.compute_import_closure(self.project, roots)
        self.module_indices = {module: index for index, module in enumerate(self.modules)}
        self.graph = DependencyGraph(self.project, self.modules, self.lookups)
        # A stub that another target calls is replaced by the implementation in another file.
        self.stub_replacements = {
            stub: lookup.definition
            for lookup in self.lookups.values()
            for stub in lookup.stubs
            if lookup.definition
        }
        self.displaced_targets = self._find_displaced_targets()
        self.stub_replacements |= {
            binding: definition
            for name, (module, definition) in self.displaced_targets.items()
            for binding in module.bindings.get(name, ())
            if binding.is_definition
        }

    def _find_displaced_targets(self) -> dict[str, tuple[SourceModule, TopLevelStatement]]:
        """Map each target that is defined outside its shared starter module to that and its definition."""
        displaced_targets = {}
        for path, source in self.suite.shared_starters.items():
            module = self.project.get_module(self.project.submitted_paths[path])
            for name in re.findall(r"(?m)^(?:def|class) +(\w+)", source) if module in self.modules else ():
                definition = self.lookups[name].definition if name in self.lookups else None
                if definition and definition.module is not module:
                    displaced_targets[name] = module, definition
        return displaced_targets

    def _omit_unsubmitted_stubs(self, lookup: DefinitionLookup) -> DefinitionLookup:
        """Return `lookup` without the stubs of starter modules that were added to the submission."""
        return replace(
            lookup, stubs=[stub for stub in lookup.stubs if stub.module.path in self.submission.code]
        )

    def build_plan(self) -> LoadPlan:
        """Resolve the targets, and compile the statements that they require."""
        targets = {name: self._resolve_target(name, lookup) for name, lookup in self.lookups.items()}
        resolved_targets = [target for target in targets.values() if isinstance(target, ResolvedTarget)]
        dependencies = {statement for target in resolved_targets for statement in target.dependencies}
        # A scenario or a case may call any provided function.
        dependencies |= self.graph.find_dependencies(
            statement for module in self.project.linked_modules for statement in module.statements
        )
        statements, unneeded_statements = self._select_statements(dependencies)
        extra_statements = (
            [statement for statement in statements if statement not in dependencies]
            if self.runs_whole_files
            else []
        )
        experiments = (
            load_divergence.find_experiments(statements, targets).intersection(extra_statements)
            if extra_statements
            else ()
        )
        steps = compiler.compile_steps(self.graph, statements, self.module_indices, self.options, experiments)
        for statement, step in steps.items():
            step.imported_targets = self._find_imported_targets(statement)
        program = compiler.assemble_program(
            self.graph, self.submission, self.modules, list(steps.values()), self.options
        )
        sources = (problem.judges_source for problem in self.suite.problems)
        program.adapters_source = next(filter(may_define_adapters, sources), "")
        program.entry_index = (
            resolved_targets[0].module_index if self.runs_whole_files and resolved_targets else None
        )
        program.target_indices = {
            name: target.module_index
            for name, target in targets.items()
            if isinstance(target, ResolvedTarget)
        }
        # An unanswered target runs as its stub, or as the reference that replaces the stub.
        program.target_indices |= {
            name: self.module_indices[stub.module]
            for name, lookup in self.lookups.items()
            for stub in lookup.stubs
            if not lookup.definition and stub.module in self.module_indices
        }
        program.libraries += dict.fromkeys(
            library
            for name, target in self.targets_by_name.items()
            if self.lookups[name].definition
            for library in target.libraries
            if library not in program.libraries
        )
        program.stub_replacements = [
            (self.module_indices[stub.module], name, self.module_indices[definition.module])
            for stub, definition in self.stub_replacements.items()
            for name in stub.names.bound_names
            if stub.module in self.module_indices
        ]
        program.stub_replacements += (
            (self.module_indices[module], name, self.module_indices[definition.module])
            for name, (module, definition) in self.displaced_targets.items()
            if not module.bindings.get(name)
        )
        for name, target in targets.items():
            if isinstance(target, ResolvedTarget) and target.statement.syntax_error:
                targets[name] = UnresolvedTarget("error", describe_syntax_error(target.statement).message)
        source_by_label = compiler.collect_sources(self.modules)
        program.sources = (
            {label: escape_control_characters(text) for label, text in source_by_label.items()}
            if self.runs_whole_files
            else {}
        )
        lookups = self.lookups | (self.variable_planner.lookups if self.variable_planner else {})
        diagnostics = [
            *self.submission.files.diagnostics,
            *check_analysis_limit([*self.project.unparsed_paths, *self.unsearched_paths]),
            *check_duplicate_definitions(lookups),
            *check_missing_work(
                self.submission,
                {name: self._omit_unsubmitted_stubs(lookup) for name, lookup in lookups.items()},
            ),
            *check_release(self.submission, self.suite),
            # In a copy of a provided file, an import that no answer needs is the staff's.
            *(
                diagnostic
                for statement, diagnostic in self.skipped_imports.items()
                if not statement.module.original or statement in dependencies
            ),
            *map(describe_syntax_error, self._list_invalid_statements()),
        ]
        plan = LoadPlan(
            self.submission,
            self.suite,
            self.graph,
            targets,
            program,
            self.modules,
            list(steps),
            [*unneeded_statements, *(block for module in self.modules for block in module.main_blocks)],
            source_by_label,
            diagnostics,
        )
        if self.variable_planner:
            add_variables(plan, self.variable_planner)
        return plan

    def _select_statements(
        self, dependencies: set[TopLevelStatement]
    ) -> tuple[list[TopLevelStatement], list[TopLevelStatement]]:
        """Return the statements that run, in order, and those that are omitted as unneeded."""
        selected_statements: list[TopLevelStatement] = []
        unneeded_statements: list[TopLevelStatement] = []
        for statement in compiler.iter_in_load_order(self.project, self.modules, self.runs_whole_files):
            if statement.node is None or self._is_dropped(statement) or self._is_refused_import(statement):
                continue
            if (
                statement in dependencies
                or statement.is_definition
                or statement.is_import
                or statement.module.is_provided
            ):
                selected_statements.append(statement)
            elif load_divergence.is_grader_call(statement):
                continue
            elif self.runs_whole_files:
                selected_statements.append(statement)
            else:
                unneeded_statements.append(statement)
        return selected_statements, unneeded_statements

    def _find_imported_targets(self, statement: TopLevelStatement) -> tuple[str, ...]:
        """Return the graded functions of its module that the imports of `statement` may rebind.

        From the student's modules only `import *` counts, since it may re-export a library's names.
        """
        names = {
            imported_name.name
            for imported_name in statement.names.imports
            if imported_name.is_global
            and (
                imported_name.name == "*"
                or not self.project.find_import_root(statement.module, imported_name)
            )
        }
        if not names:
            return ()
        return tuple(
            name
            for name, lookup in self.lookups.items()
            if lookup.definition and lookup.definition.module is statement.module and names & {name, "*"}
        )

    def _is_dropped(self, statement: TopLevelStatement) -> bool:
        """Return whether `statement` is skipped. If whole files run, only a graded function's stub is."""
        return statement in statement.module.dropped_statements and not (
            self.runs_whole_files and statement.names.bound_names.isdisjoint(self.lookups)
        )

    @cached_property
    def _ungraded_function_names(self) -> list[str]:
        """The student's other functions, which may be misspellings of a graded function."""
        names = iter_function_names(self.submission)
        return [name for name in names if name not in self.lookups and not name.startswith("test_")]

    def _resolve_target(self, name: str, lookup: DefinitionLookup) -> ResolvedTarget | UnresolvedTarget:
        if lookup.definition is None:
            if lookup.invalid_definition:
                return UnresolvedTarget("error", describe_syntax_error(lookup.invalid_definition).message)
            message, missing_reason = "", None
            if self.problems_by_function[name].id in self.requested_ids:
                message, missing_reason = describe_missing_function(
                    self.submission,
                    self.targets_by_name[name],
                    self._omit_unsubmitted_stubs(lookup),
                    self._ungraded_function_names,
                )
            return UnresolvedTarget(
                "missing", message, missing_reason, may_exist=lookup.dynamic_definition is not None
            )
        dependencies, definite_dependencies = self._find_dependencies(lookup.definition)
        violations = sorted(
            find_violations(self.graph, dependencies, self.problems_by_function[name].forbid),
            key=lambda violation: (violation.is_optional, violation.statement not in definite_dependencies),
        )
        scenario_names = self.targets_by_name[name].scenario_names
        for scenario_name in scenario_names:
            for statement in self._find_bindings(scenario_name, lookup.definition.module):
                dependencies |= self._find_dependencies(statement)[0]
        return ResolvedTarget(
            lookup.definition,
            dependencies,
            definite_dependencies,
            violations,
            self.module_indices[lookup.definition.module],
            scenario_names.keys() & self.lookups.keys(),
        )

    def _find_bindings(self, name: str, module: SourceModule) -> list[TopLevelStatement]:
        """Return the graded definition of `name`, or else the statements that bind it in `module`."""
        definition = self.lookups[name].definition if name in self.lookups else None
        return [definition] if definition else module.bindings.get(name, [])

    def _find_dependencies(
        self, root: TopLevelStatement
    ) -> tuple[set[TopLevelStatement], set[TopLevelStatement]]:
        """Return the dependencies and the definite dependencies of `root`, following stub replacements."""
        dependencies: set[TopLevelStatement] = set()
        definite_dependencies: set[TopLevelStatement] = set()
        roots = {root}
        while roots:
            dependencies |= self.graph.find_dependencies(roots)
            definite_dependencies.update(*map(self.graph.find_definite_dependencies, roots))
            roots = {
                self.stub_replacements[stub] for stub in dependencies & self.stub_replacements.keys()
            } - definite_dependencies
        return dependencies, definite_dependencies

    def _is_refused_import(self, statement: TopLevelStatement) -> bool:
        """Return whether `statement` is an unavailable import that is omitted, and record a diagnostic.

        In guarded code such an import is not omitted, and binds a poison value.
        """
        if not (
            statement.is_import
            and compiler.is_import_unavailable(self.project, statement.module, statement.names.imports[0])
        ):
            return False
        if (name := statement.names.imports[0].module[0]) != "grader":
            self.skipped_imports[statement] = describe_skipped_import(statement, name, self.project.packages)
        return self.options.forbid is None

    def _list_invalid_statements(self) -> list[TopLevelStatement]:
        modules: dict[SourceModule, None] = dict.fromkeys(self.modules)
        modules |= {
            lookup.invalid_definition.module: None
            for lookup in self.lookups.values()
            if lookup.invalid_definition
        }
        return [statement for module in modules for statement in module.statements if statement.syntax_error]
