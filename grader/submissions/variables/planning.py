"""Selects the file that answers each variable, and compiles the program that runs that file from the top."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from grader.adapters.course_code import may_define_adapters
from grader.models.program import CompiledProgram, LoadOptions, VariableRead, VariableReplacement
from grader.models.suite import Suite, Target
from grader.submissions import compiler
from grader.submissions.definition_lookup import (
    DefinitionLookup,
    find_unstarted_scaffolds,
    rank_version,
    select_searched_paths,
)
from grader.submissions.load_divergence import is_grader_call, is_set_up_definition
from grader.submissions.projects import create_project
from grader.submissions.reader import ParsedSubmission
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.parser import is_implemented, is_stub
from grader.submissions.variables.bindings import has_ellipsis, is_placeholder
from grader.submissions.variables.file_access import find_file_names, find_last_write
from grader.submissions.variables.lookup import ModuleCells, VariableAnswer
from grader.submissions.variables.slicing import VariableSlice, VariableSlicer


class ResolvedVariable(Struct):
    """The `answer` to a variable in `script`, with its `slice`.

    `unfinished_statement` is a placeholder or a stub in the slice, which would explain a failure.
    """

    script: VariableScript
    answer: VariableAnswer
    slice: VariableSlice
    unfinished_statement: TopLevelStatement | None

    @property
    def last_change(self) -> TopLevelStatement:
        """The last statement that binds or mutates the variable before it is read."""
        statements = reversed(self.script.statements)
        return next(item for item in statements if item in self.slice.definite_dependencies)

    def list_prerequisites(self, name: str, *, is_definite: bool = False) -> set[str]:
        """Return the graded names other than `name`, this variable's, whose answers may affect it.

        With `is_definite`, return only those without which it has no value.
        """
        planner = self.script.planner
        statements: Collection[TopLevelStatement] = self.slice.dependencies
        if is_definite:
            statements = self.slice.definite_dependencies
        elif name in planner.scenario_variables:
            statements = self.script.statements[
                : self.script.statements.index(self.answer.last_statement) + 1
            ]
        statements = set(statements)
        bound_names = {other for item in statements if not item.is_import for other in item.names.bound_names}
        answered_names = {
            other for other, variable in planner.variables.items() if variable.answer.definition in statements
        }
        return (answered_names | (bound_names & planner.target_ids - planner.variables.keys())) - {name}


def _implements(module: SourceModule, target: Target) -> bool:
    scaffolds = find_unstarted_scaffolds(module, target)
    bindings = module.bindings.get(target.function, ())
    return any(is_implemented(binding.node) and binding not in scaffolds for binding in bindings)


class VariableScript:
    """The file `module` of `planner`, and the modules that it imports, as Python would run them."""

    def __init__(self, planner: VariablePlanner, module: SourceModule) -> None:
        self.planner, self.module = planner, module
        project, submission = planner.project, planner.submission
        self.cells = ModuleCells(module, submission.text_cells, submission.cell_numbers.get(module.path, {}))
        paths = [*sorted(submission.provided_paths), *submission.edited_copies]
        roots = [project.get_module(path) for path in paths if path in submission.code]
        modules = compiler.compute_import_closure(project, [*roots, module])
        # A module that only a function imports is loaded first, since no statement would start it.
        eager_modules = {item.module for item in compiler.iter_in_load_order(project, [module], True)}
        self.modules = sorted(
            modules, key=lambda item: (not project.is_opaque(item), item in eager_modules, item is not module)
        )
        self.graph = DependencyGraph(project, self.modules)
        self.statements = list(compiler.iter_in_load_order(project, self.modules, True))
        self.runnable_statements = [
            statement
            for statement in self.statements
            if statement.node
            and statement not in statement.module.dropped_statements
            and not (is_grader_call(statement) or is_set_up_definition(statement))
        ]
        self.slicer = VariableSlicer(self.graph, self.statements)

    def resolve_variable(self, name: str) -> ResolvedVariable | None:
        """Return the answer of this file to the variable `name`, or None."""
        graded_names, target = self.planner.graded_names, self.planner.targets[name]
        title = self.planner.problems[name].title
        if not (answer := self.cells.find_answer(name, title, graded_names, target.history)):
            return None
        variable_slice = self.slicer.find_slice(target.global_name, answer.last_statement)
        unfinished_statements = (
            statement
            for statement in self.statements
            if statement in variable_slice.definite_dependencies
            and (
                has_ellipsis(statement)
                or is_stub(statement.node)
                or any(is_placeholder(statement, item) for item in statement.names.bound_names & graded_names)
            )
        )
        return ResolvedVariable(self, answer, variable_slice, next(unfinished_statements, None))

    def find_later_writes(self, name: str) -> dict[str, TopLevelStatement]:
        """Return by scenario of the variable `name` the last write of its files, if it follows the answer."""
        planner, target = self.planner, self.planner.targets[name]
        answer_end = planner.variables[name].answer.last_statement
        last_writes = {
            scenario_name: find_last_write(
                self.module.statements,
                find_file_names([ast.parse(scenario.source)]),
                answer_end,
                planner.graded_names,
            )
            for scenario_name, scenario in target.scenarios.items()
        }
        return {key: statement for key, statement in last_writes.items() if statement is not answer_end}

    def compile_steps(self, forbid: tuple[str, ...] | None) -> CompiledScript:
        """Return the steps of this file and of the modules that it imports.

        Unless `forbid` is None, the statements are guarded, which mutates them.
        """
        options, indices = (
            LoadOptions("script", forbid),
            {item: index for index, item in enumerate(self.modules)},
        )
        steps = compiler.compile_steps(self.graph, self.runnable_statements, indices, options, ())
        is_notebook = any(block.location.cell is not None for block in self.module.blocks)
        for cell in self.cells.cells if is_notebook else ():
            if first_step := next((steps[statement] for statement in cell if statement in steps), None):
                first_step.starts_cell = True
        for statement, step in steps.items():
            step.is_deferred = not self.graph.project.is_opaque(statement.module)
        program = compiler.assemble_program(
            self.graph, self.planner.submission, self.modules, list(steps.values()), options
        )
        program.entry_index, program.sources = indices[self.module], self.source_by_label
        program.stub_replacements = [
            (indices[module], name, indices[self.module]) for module, name in self._find_displaced_targets()
        ]
        program.libraries = list(dict.fromkeys([*program.libraries, *self.planner.case_libraries]))
        sources = (problem.judges_source for problem in self.planner.suite.problems)
        program.adapters_source = next(filter(may_define_adapters, sources), "")
        return CompiledScript(self, program, list(steps))

    def _find_displaced_targets(self) -> Iterator[tuple[SourceModule, str]]:
        """Yield each shared starter module with the name of a stub in it that this file implements."""
        project = self.planner.project
        for target in self.planner.shared_targets:
            module = project.get_module(project.submitted_paths[target.path])
            if (
                module in self.modules
                and _implements(self.module, target)
                and not _implements(module, target)
            ):
                yield module, target.function

    def find_definitions(self, functions: Collection[str]) -> tuple[tuple[int, str], ...]:
        """Return a (module index, name) pair for each definition of one of `functions` in `modules`."""
        return tuple(
            (index, name)
            for name in sorted(functions)
            for index, module in enumerate(self.modules)
            if any(not binding.is_import for binding in module.bindings.get(name, ()))
        )

    @cached_property
    def source_by_label(self) -> dict[str, str]:
        """The source text of each block of `modules`, by its label."""
        return compiler.collect_sources(self.modules)


class CompiledScript(Struct):
    """The `program` of `script`, without its variables. `statements` has one for each of its steps."""

    script: VariableScript
    program: CompiledProgram
    statements: list[TopLevelStatement]

    def create_program(self, replaced_values: Mapping[str, bytes] = frozendict()) -> CompiledProgram:
        """Return the program that reads the script's variables.

        Each variable in `replaced_values` is not read, but bound to that encoded value after its last change.
        """
        script, step_indices = self.script, {item: index for index, item in enumerate(self.statements)}
        step_counts = dict(
            zip(
                script.statements,
                accumulate(int(item in step_indices) for item in script.statements),
                strict=True,
            )
        )
        variables = script.planner.variables
        global_names = {name: target.global_name for name, target in script.planner.targets.items()}
        replaced_variables = {
            name: variables[name].last_change
            for name in replaced_values
            if name in variables and variables[name].last_change in step_counts
        }
        replaced_globals = [(global_names[name], item) for name, item in replaced_variables.items()]
        reads = []
        for name, variable in variables.items():
            if variable.script is script and name not in replaced_values:
                last_statement = variable.answer.last_statement
                variable_slice = (
                    script.slicer.find_slice(global_names[name], last_statement, replaced_globals)
                    if replaced_variables
                    else variable.slice
                )
                possible_steps, required_steps = (
                    {step_indices[item] for item in statements if item in step_indices}
                    for statements in variable_slice
                )
                if name in script.planner.scenario_variables:  # a scenario may read any global or file
                    possible_steps = set(range(step_counts[last_statement]))
                problem = script.planner.problems[name]
                keep_types = any(case.checks_types for target in problem.targets for case in target.cases)
                reads.append(
                    VariableRead(
                        name,
                        step_counts[last_statement],
                        required_steps,
                        possible_steps,
                        problem.limits,
                        keep_types,
                        global_names[name],
                        {key: step_counts[item] for key, item in script.find_later_writes(name).items()},
                    )
                )
        replacements = [
            VariableReplacement(
                script.modules.index(statement.module),
                global_names[name],
                step_counts[statement],
                replaced_values[name],
            )
            for name, statement in replaced_variables.items()
        ]
        return replace(self.program, variables=reads, replacements=replacements)


class VariablePlanner:
    """Resolves the variables of `suite` in `submission`. The arguments after these bound the parsed code.

    It parses the files for itself, since `__main__` blocks run and no binding is dropped.
    """

    def __init__(
        self, submission: ParsedSubmission, suite: Suite, max_searched_characters: int, max_characters: int
    ) -> None:
        self.submission, self.suite = submission, suite
        self._size_limits = max_searched_characters, max_characters
        targets = {
            target.function: (problem, target)
            for problem in suite.problems
            for target in problem.targets
            if target.kind == "variable"
        }
        self.problems = {name: problem for name, (problem, _) in targets.items()}
        self.scenario_variables = {name for name, (_, target) in targets.items() if target.scenarios}
        self.case_libraries = [library for _, target in targets.values() for library in target.libraries]
        self.targets = {name: target for name, (_, target) in targets.items()}
        self.target_ids = {target.function for problem in suite.problems for target in problem.targets}
        self.graded_names = {target.global_name for problem in suite.problems for target in problem.targets}
        self.shared_targets = [
            target
            for problem in suite.problems
            for target in problem.targets
            if target.path in suite.shared_starters
        ]
        self.project = create_project(submission, suite, set(), max_characters)
        paths, self.unsearched_paths = select_searched_paths(
            self.project, [target for _, target in targets.values()], max_searched_characters
        )
        self.project.script_paths = set(paths)
        self.lookups = {name: DefinitionLookup() for name in targets}
        self.variables: dict[str, ResolvedVariable] = {}
        self._compiled_scripts: dict[tuple[str, tuple[str, ...] | None], CompiledScript] = {}
        self.bound_names: set[str] = set()  # at the top level of any searched file
        candidates = defaultdict(list)
        for module in map(self.project.get_module, paths):
            bound_names = {name for statement in module.statements for name in statement.names.bound_names}
            self.bound_names |= bound_names
            if names := [name for name, target in self.targets.items() if target.global_name in bound_names]:
                script = VariableScript(self, module)
            for name in names:
                if variable := script.resolve_variable(name):
                    candidates[name].append(variable)
                else:
                    placeholders = script.cells.find_placeholders(name, self.targets[name].history)
                    self.lookups[name].stubs += placeholders[-1:]
        for name, (_, target) in targets.items():
            if name in candidates:
                self._select_variable(name, target.module_stem, candidates[name])

    def _select_variable(self, name: str, starter_module: str, candidates: list[ResolvedVariable]) -> None:
        def rank_variable(variable: ResolvedVariable) -> tuple[int | str, ...]:
            rank = rank_version(variable.script.module.path, [starter_module], is_imported=False)
            is_unfinished = variable.unfinished_statement is not None
            return is_unfinished, *rank[:3], not variable.answer.is_below_heading, *rank[3:]

        variable, *other_variables = sorted(candidates, key=rank_variable)
        self.variables[name], lookup = variable, self.lookups[name]
        lookup.definition = variable.answer.definition
        lookup.duplicates = [
            other.answer.definition
            for other in other_variables
            if not (
                other.unfinished_statement
                or other.answer.definition.is_import
                or _is_same_statement(other.answer.definition, lookup.definition)
            )
        ]

    def get_compiled_script(self, path: str, forbid: tuple[str, ...] | None = None) -> CompiledScript:
        """Return the result of `VariableScript.compile_steps` for the file `path` and `forbid`."""
        if (path, forbid) not in self._compiled_scripts:
            planner = (
                self if forbid is None else VariablePlanner(self.submission, self.suite, *self._size_limits)
            )
            script = next(
                item.script for item in planner.variables.values() if item.script.module.path == path
            )
            self._compiled_scripts[path, forbid] = script.compile_steps(forbid)
        return self._compiled_scripts[path, forbid]


def _is_same_statement(first: TopLevelStatement, second: TopLevelStatement) -> bool:
    try:
        return bool(first.node and second.node and ast.compare(first.node, second.node))
    except RecursionError:
        return False
