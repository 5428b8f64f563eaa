"""Finds the statements that answer a variable in one module, and the point at which it is read.

The rule is static, and never depends on a value, so a submission has one answer for each variable.
"""

import ast
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import dropwhile

from msgspec import Struct

from grader.models.suite import VariableHistory
from grader.submissions.cells import ANSWER_LABEL_PREFIX, make_answer_cell_id
from grader.submissions.source.modules import SourceBlock, SourceModule, TopLevelStatement
from grader.submissions.variables.bindings import (
    assigns_constant,
    changes_value,
    find_overwritten_names,
    get_assigned_value,
    is_incidental_binding,
    is_initialization,
    is_loop_variable,
    is_placeholder,
    list_exposed_uses,
)
from grader.submissions.variables.stages import StageAnchors, StageSplitter, StageStatements

_CELL_MARKER = re.compile(r"# ?%%(\s|$)|# In\[[ \d]*\]:")

type _Position = tuple[int, int]  # the index of a block in its module, and a line of that block


class VariableAnswer(Struct):
    """A variable that `definition` binds last, and that is read after `last_statement`.

    `ignored_change` is the first later statement that assigns or mutates it.
    """

    definition: TopLevelStatement
    last_statement: TopLevelStatement
    ignored_change: TopLevelStatement | None
    is_below_heading: bool


class ModuleCells:
    """The statements of `module` by cell. A script without cell markers is one cell.

    `text_cells` are the Markdown cells of the submission's notebooks. `cell_numbers` are by cell id.
    """

    def __init__(
        self,
        module: SourceModule,
        text_cells: Iterable[SourceBlock] = (),
        cell_numbers: Mapping[str, int] = frozendict(),
    ) -> None:
        self.module, self._cell_numbers = module, cell_numbers
        self._block_indices = {id(block): index for index, block in enumerate(module.blocks)}
        self._headings: list[tuple[_Position, str]] = []
        self._labels: dict[str, _Position] = {}  # by variable id
        cell_starts: list[_Position] = []
        self._cell_starts = cell_starts
        for index, block in enumerate(module.blocks):
            for number, line in enumerate(block.text.split("\n"), 1):
                if line.startswith(ANSWER_LABEL_PREFIX):
                    self._labels.setdefault(line.removeprefix(ANSWER_LABEL_PREFIX).strip(), (index, number))
            if block.location.cell is not None:
                cell_starts.append((index, 0))
                continue
            for number, line in enumerate(block.text.split("\n"), 1):
                if _CELL_MARKER.match(line):
                    cell_starts.append((index, number))
                elif line.startswith("# #"):  # Markdown in an exported notebook
                    self._headings.append(((index, number), line[2:]))
        block_numbers = [block.location.cell or 0 for block in module.blocks]
        for cell in text_cells:
            if cell.location.file == module.path:
                index = bisect_right(block_numbers, cell.location.cell or 0)
                self._headings.append(((index, 0), cell.text.lstrip().partition("\n")[0]))
        statements_by_cell = defaultdict(list)
        for statement in module.statements:
            statements_by_cell[bisect_right(cell_starts, self._get_position(statement))].append(statement)
        self.cells: list[list[TopLevelStatement]] = list(statements_by_cell.values())

    def _get_position(self, statement: TopLevelStatement) -> _Position:
        return self._block_indices[id(statement.block)], statement.line

    def _find_heading(self, title: str) -> _Position | None:
        pattern = re.compile(rf"#+ +\d+\. +{re.escape(title)}\s*")
        return next((position for position, text in self._headings if pattern.fullmatch(text)), None)

    def find_answer(
        self,
        variable_id: str,
        title: str = "",
        graded_names: Collection[str] = (),
        history: VariableHistory | None = None,
    ) -> VariableAnswer | None:
        """Return the answer to `variable_id`, whose target has `history`, or None if it has no value.

        The answer cell is the released one, or else the first below the problem's heading, or else the first.
        `title` is that of its problem. Binding another of `graded_names` starts another answer.
        """
        name, statements = history.name if history else variable_id, self.module.statements
        if history and not history.stages:
            bindings = [item for item in statements if name in item.names.bound_names]
            return VariableAnswer(bindings[-1], statements[-1], None, False) if bindings else None
        heading, cells = self._find_heading(title), self.cells
        changes: list[TopLevelStatement] | None = None
        if history:
            changes, stop = self._find_stage(history, variable_id)
            if not changes:
                return None
            cells = [[item for item in cell if changes[0].index <= item.index < stop] for cell in cells]
        change_set = None if changes is None else set(changes)
        answers = [
            VariableAnswer(*span, None, heading is not None and self._get_position(span[0]) > heading)
            for cell in cells
            if (span := _find_span(cell, name, graded_names, change_set))
        ]
        if not answers:
            return None
        released_number = self._cell_numbers.get(make_answer_cell_id(variable_id), 0)
        answer = min(
            answers,
            key=lambda item: (
                item.definition.block.location.cell != released_number,
                is_incidental_binding(item.definition, name),
                not item.is_below_heading,
            ),
        )
        is_above_problem = (
            not answer.is_below_heading and answer.definition.block.location.cell != released_number
        )
        if heading and is_above_problem and self._has_placeholder_below(name, heading):
            return None  # an earlier problem's code has used the name
        later_statements = (
            item for item in changes or statements if item.index > answer.last_statement.index
        )
        answer.ignored_change = next((item for item in later_statements if changes_value(item, name)), None)
        return answer

    def find_placeholders(self, variable_id: str, history: VariableHistory | None) -> list[TopLevelStatement]:
        """Return the statements that leave `variable_id`, whose target has `history`, without a value."""
        name = history.name if history else variable_id
        statements = self.module.bindings.get(name, [])
        if history and history.stages:
            statements = self._find_stage(history, variable_id).changes
        return [statement for statement in statements if is_placeholder(statement, name)]

    def _find_stage(self, history: VariableHistory, variable_id: str) -> StageStatements:
        statements = self.module.statements
        positions = list(map(self._get_position, statements))
        cell_indices = [bisect_right(self._cell_starts, position) for position in positions]
        anchors, previous_title = [], None
        for stage in history.stages:
            heading = None if stage.title == previous_title else self._find_heading(stage.title)
            number = self._cell_numbers.get(make_answer_cell_id(stage.id), 0)
            released_positions = (
                (index, 0) for index, block in enumerate(self.module.blocks) if block.location.cell == number
            )
            label = next(released_positions, self._labels.get(stage.id))
            anchors.append(
                StageAnchors(
                    *(None if item is None else bisect_left(positions, item) for item in (heading, label))
                )
            )
            previous_title = stage.title
        stage_index = [stage.id for stage in history.stages].index(variable_id)
        return StageSplitter(statements, cell_indices, history, anchors).find_stage(stage_index)

    def _has_placeholder_below(self, name: str, heading: _Position) -> bool:
        return any(
            is_placeholder(statement, name) and self._get_position(statement) > heading
            for statement in self.module.bindings.get(name, ())
        )


def _find_span(
    cell: list[TopLevelStatement],
    name: str,
    graded_names: Collection[str],
    changes: Collection[TopLevelStatement] | None,
) -> tuple[TopLevelStatement, TopLevelStatement] | None:
    """Return the statement of `cell` that binds `name` last before it is reused, and the last before reuse.

    Return None if the cell leaves `name` unbound or with a placeholder. Unless `changes` is None, the answer
    starts with one of them, which may mutate an earlier value.
    """
    if changes is not None:
        cell = list(dropwhile(lambda statement: statement not in changes, cell))
    elif not any(name in statement.names.bound_names for statement in cell):
        return None
    if not cell:
        return None
    definition: TopLevelStatement | None = None
    last_statement, has_other_answer, is_ellipsis = cell[0], False, False
    derived_names: set[str] = set()  # computed from `name`, so that a result may return to it through them
    if changes is not None and name not in cell[0].names.bound_names:
        definition, derived_names = cell[0], {name}
    for statement in cell:
        bound_names = statement.names.bound_names
        reads_value = any(use.chain[0] in derived_names for use in list_exposed_uses(statement))
        if name not in bound_names:
            has_other_answer |= not bound_names.isdisjoint(graded_names)
            derived_names |= bound_names if reads_value and bound_names.isdisjoint(graded_names) else set()
        elif definition and _is_reuse(statement, definition, name, has_other_answer and not reads_value):
            break
        elif is_placeholder(statement, name):
            definition, is_ellipsis, derived_names = None, assigns_constant(statement, name, ...), {name}
        elif not (isinstance(statement.node, ast.Delete) or (is_ellipsis and _is_update(statement, name))):
            definition, has_other_answer, is_ellipsis, derived_names = statement, False, False, {name}
        last_statement = statement
    return (definition, last_statement) if definition else None


def _is_update(statement: TopLevelStatement, name: str) -> bool:
    """Return whether `statement` is an assignment that computes `name` from its own earlier value."""
    is_assignment = isinstance(statement.node, ast.AugAssign) or get_assigned_value(statement, name)
    return bool(is_assignment) and any(use.chain[0] == name for use in statement.names.uses)


def _is_reuse(
    statement: TopLevelStatement, definition: TopLevelStatement, name: str, is_unrelated: bool
) -> bool:
    """Return whether `statement` discards the value that `definition` gave to `name`.

    `is_unrelated` means that it follows another answer, and does not read that value.
    """
    if isinstance(statement.node, ast.Delete):
        return True
    if is_incidental_binding(definition, name):
        return False
    if is_loop_variable(statement, name):
        return True
    return (
        is_unrelated
        and not is_initialization(definition, name)
        and (statement.node is None or name in find_overwritten_names(statement.node))
    )
