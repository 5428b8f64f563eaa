"""Finds where the answer to each variable stands in `solutions/`, and the statements that compute it."""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile
from typing import NamedTuple

from grader.course.authoring.outline import OutlineEntry
from grader.course.authoring.solution_regions import SolutionRegion, parse_regions
from grader.course.authoring.specs import TargetSpec
from grader.errors import BuildError
from grader.models.suite import VariableHistory, VariableStage
from grader.submissions.compiler import iter_in_load_order
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.variables.bindings import changes_value, is_initialization
from grader.submissions.variables.file_access import find_last_write, writes_file
from grader.submissions.variables.lookup import ModuleCells
from grader.submissions.variables.slicing import VariableSlicer
from grader.submissions.variables.stages import (
    compute_statement_digest,
    get_initializer,
    list_possible_mutations,
)

_MARKERS = "`# BEGIN SOLUTION` and `# END SOLUTION`"


class ReferenceVariable(NamedTuple):
    """The reference's answer to one variable, which is read after `last_statement`.

    `region` holds it, unless it has no markers. `given_statements` change its global before it.
    A script with the same code is read after `script_statement`. `history` is that of its `Target`.
    """

    definition: TopLevelStatement
    last_statement: TopLevelStatement
    script_statement: TopLevelStatement
    region: SolutionRegion | None
    given_statements: list[TopLevelStatement]
    history: VariableHistory | None


def create_slicer(graph: DependencyGraph, module: SourceModule) -> VariableSlicer:
    """Return the slicer of `module` in `graph`, and of the modules that it imports."""
    return VariableSlicer(graph, list(iter_in_load_order(graph.project, [module], runs_whole_files=True)))


def resolve_variables(
    module: SourceModule,
    name: str,
    entries: list[OutlineEntry],
    slicer: VariableSlicer,
    find_case_files: Callable[[TargetSpec], set[str]],
) -> dict[str, ReferenceVariable]:
    """Return by id the answers to the variables of `entries` that grade the global `name` of `module`.

    `slicer` is that of `module`. `find_case_files` returns the file names in a target's cases and scenarios.
    Raise BuildError unless the answers can be told apart in a student's script.
    """
    targets = [(entry, target) for entry in entries if entry.spec for target in entry.spec.targets]
    declarations = [(entry, target) for entry, target in targets if target.global_name == name]
    while len(declarations) > 1 and declarations[-1][0].role == "omitted":
        declarations.pop()
    if len(declarations) > 1 and not all(
        entry.is_graded and target.kind == "variable" and target.module == declarations[0][1].module
        for entry, target in declarations
    ):
        raise BuildError(
            f"Several problems grade `{name}`, so they must be variables of one module. None of them "
            "can be provided, and only the last ones can be omitted."
        )
    graded_names = {target.global_name for entry, target in targets if entry.is_graded} - {name}
    titles = {target.name: entry.title for entry, target in declarations}
    resolver = _VariableResolver(module, name, graded_names, slicer)
    variables = resolver.resolve_stages(titles)
    return variables | {
        target.name: resolver.include_file_writes(variables[target.name], find_case_files(target))
        for _, target in declarations
        if target.generators
    }


class _VariableResolver:
    """Binds the answers to the global `name` of `module`, whose other answers are `graded_names`."""

    def __init__(
        self, module: SourceModule, name: str, graded_names: Collection[str], slicer: VariableSlicer
    ) -> None:
        self.module, self.name, self.graded_names, self.slicer = module, name, graded_names, slicer
        self.cells = ModuleCells(module)
        self.regions = parse_regions(module.path, module.blocks[0].text)
        self.changes = [statement for statement in module.statements if changes_value(statement, name)]

    def _find_region(self, statement: TopLevelStatement) -> SolutionRegion | None:
        return next((region for region in self.regions if region.contains_line(statement.line)), None)

    def _group_by_region(self, statements: Sequence[TopLevelStatement]) -> list[list[TopLevelStatement]]:
        groups = defaultdict(list)
        for statement in statements:
            if region := self._find_region(statement):
                groups[region.first_line].append(statement)
        return list(groups.values())

    def _list_graded_names(self, start: int, stop: int) -> list[str]:
        statements = (item for item in self.module.statements[start:stop] if not item.is_import)
        return sorted({name for item in statements for name in item.names.bound_names} & {*self.graded_names})

    def resolve_stages(self, titles: dict[str, str]) -> dict[str, ReferenceVariable]:
        """Return the answer for each id of `titles`, which has their problems' titles in handout order."""
        groups = self._group_by_region(self.changes)
        has_indirect_answer = False
        if not groups and len(self.changes) == 1:
            later_statements = self.module.statements[self.changes[0].index + 1 :]
            groups = self._group_by_region(list_possible_mutations(later_statements, self.name))
            has_indirect_answer = bool(groups)
        if not groups and len(titles) == 1:
            return {next(iter(titles)): self._resolve_unmarked(*next(iter(titles.items())))}
        if len(groups) < len(titles):
            raise BuildError(
                f"{self.module.path}: {len(titles)} variables grade `{self.name}`, but {len(groups)} of its "
                f"solution regions assign it. Put each answer between its own {_MARKERS}."
            )
        given = [statement for statement in self.changes if not self._find_region(statement)]
        regions = [self._find_region(group[0]) for group in groups]
        last_statements = [
            next(item for item in reversed(self.module.statements) if self._find_region(item) is region)
            for region in regions
        ]
        stages = [
            VariableStage(*item, self._find_separators(group[-1], last_statement, next_group[:1]))
            for item, group, last_statement, next_group in zip(
                titles.items(), groups, last_statements, [*groups[1:], []], strict=False
            )
        ]
        is_initialized = bool(given) and given[0].index < groups[0][0].index
        history = VariableHistory(
            self.name,
            stages,
            list(map(compute_statement_digest, given)),
            get_initializer(given[0], self.name) if is_initialized else "",
            has_indirect_answer,
            len(groups) > len(stages) or self.changes[-1].index > last_statements[-1].index,
        )
        return {
            stage.id: ReferenceVariable(
                next((item for item in reversed(group) if self.name in item.names.bound_names), group[0]),
                last_statement,
                self._find_script_statement(history, stage.id, group[-1]),
                region,
                [statement for statement in given if statement.index < group[0].index],
                self._omit_trivial_history(history),
            )
            for stage, group, region, last_statement in zip(
                stages, groups, regions, last_statements, strict=False
            )
        }

    def include_file_writes(self, variable: ReferenceVariable, file_names: set[str]) -> ReferenceVariable:
        """Extend `variable` over the writes of `file_names`, and over any write before the next answer."""
        start, stop = variable.last_statement.index + 1, variable.script_statement.index + 1
        statements = list(
            takewhile(
                lambda item: not self._list_graded_names(item.index, item.index + 1),
                self.module.statements[start:stop],
            )
        )
        if any(statement.node and writes_file(statement.node) for statement in statements):
            variable = variable._replace(last_statement=statements[-1])
        last_write = find_last_write(
            self.module.statements, file_names, variable.last_statement, {*self.graded_names, self.name}
        )
        return variable._replace(last_statement=last_write) if last_write.index < stop else variable

    def _omit_trivial_history(self, history: VariableHistory) -> VariableHistory | None:
        stage = VariableStage(self.name, history.stages[0].title)
        return None if history == VariableHistory(self.name, [stage]) else history

    def _find_separators(
        self,
        last_change: TopLevelStatement,
        last_statement: TopLevelStatement,
        next_answer: Sequence[TopLevelStatement] = (),
    ) -> list[str] | None:
        """Return `VariableStage.separators` for the answer with `last_change` that ends at `last_statement`.

        `next_answer` has the first statement of the next solution region that changes the global, if any.
        """
        later_slice = self.slicer.find_slice(self.name, self.module.statements[-1]).dependencies
        mutations = (
            item
            for item in later_slice
            if item.module is self.module
            and not (
                item.is_definition or item.is_import or isinstance(item.node, ast.Assign | ast.AnnAssign)
            )
        )
        indices = [item.index for item in (*self.changes, *next_answer) if item.index > last_statement.index]
        indices = indices or [item.index for item in mutations if item.index > last_statement.index]
        return self._list_graded_names(last_change.index + 1, min(indices)) if indices else None

    def _find_script_statement(
        self, history: VariableHistory, stage_id: str, last_change: TopLevelStatement
    ) -> TopLevelStatement:
        """Return the statement after which a script with this module's code answers `stage_id` of `history`.

        Raise BuildError unless `last_change` is then the latest change of the global.
        """
        answer = self.cells.find_answer(stage_id, "", self.graded_names, self._omit_trivial_history(history))
        if not answer and len(self.changes) < 2:
            raise self._make_missing_value_error()
        index = answer.last_statement.index if answer else -1
        if (
            not answer
            or index < last_change.index
            or any(last_change.index < item.index <= index for item in self.changes)
        ):
            lines = ", ".join(str(item.line) for item in self.changes)
            raise BuildError(
                f"{last_change.location}: `{self.name}` changes at lines {lines}, and a student's script "
                f"would not show where the answer to {stage_id} ends. Give the other values another name, or "
                f'grade each with `variable(ID, …, name="{self.name}")` and another answer between them.'
            )
        return answer.last_statement

    def _make_missing_value_error(self) -> BuildError:
        return BuildError(
            f"{self.module.path}: assign `{self.name}` a value other than None or `...`, in top-level code."
        )

    def _resolve_unmarked(self, stage_id: str, title: str) -> ReferenceVariable:
        if not (answer := self.cells.find_answer(self.name, "", self.graded_names)):
            raise self._make_missing_value_error()
        changes = [item for item in self.changes if item.index <= answer.last_statement.index]
        changes = changes or [answer.definition]
        first_change = next((item for item in changes if not is_initialization(item, self.name)), changes[-1])
        later_change = answer.ignored_change or changes[-1]
        if answer.ignored_change or (
            later_change is not first_change
            and set(self._list_graded_names(first_change.index + 1, later_change.index))
            - later_change.names.bound_names
        ):
            raise BuildError(
                f"{later_change.location}: `{self.name}` changes again after another answer, so it is "
                f"ambiguous which value is graded. Put its answer between {_MARKERS}."
            )
        # The answer may end with a call that mutates the value, so it extends to the next answer.
        next_answers = (
            item.index
            for item in self.module.statements[changes[-1].index + 1 :]
            if isinstance(item.node, ast.Assign | ast.AnnAssign)
            and any(
                not is_initialization(item, name) for name in item.names.bound_names & {*self.graded_names}
            )
        )
        stop = next(next_answers, len(self.module.statements))
        last_statement = self.module.statements[min(stop - 1, answer.last_statement.index)]
        history = self._omit_trivial_history(VariableHistory(self.name, [VariableStage(stage_id, title)]))
        return ReferenceVariable(answer.definition, last_statement, answer.last_statement, None, [], history)
