"""Divides the statements that change a global among its answers, if given code or a later answer does too.

The division is static, and the ranges are disjoint, so one value is never tried for two answers.
"""

import ast
import zlib
from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from grader.models.suite import VariableHistory
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.variables.bindings import (
    changes_value,
    find_overwritten_names,
    get_assigned_value,
    is_initialization,
    is_placeholder,
    list_exposed_uses,
)

# The evidence that the next answer starts between two changes. The strongest is first.
_HEADING_SCORE, _LABEL_SCORE, _SEPARATOR_SCORE, _RESTART_SCORE, _CELL_SCORE = 2000, 1000, 16, 8, 4
_SKIPPED_ANSWER_SCORE, _STATEMENT_SCORE = 2, 1


class StageAnchors(NamedTuple):
    """The index of the first statement below an answer's heading, and in its released or labeled cell."""

    heading: int | None
    label: int | None


class StageStatements(NamedTuple):
    """The `changes` of a global that may belong to one answer, which ends before the index `stop`."""

    changes: list[TopLevelStatement]
    stop: int


def compute_statement_digest(statement: TopLevelStatement) -> int:
    """Return a checksum of the code of `statement`, without its comments and formatting."""
    with suppress(RecursionError, ValueError):
        return zlib.crc32(ast.unparse(statement.node).encode(errors="replace")) if statement.node else 0
    return 0


def get_initializer(statement: TopLevelStatement, name: str) -> str:
    """Return the name of the function whose result `statement` assigns to `name`, or an empty string."""
    match get_assigned_value(statement, name):
        case ast.Call(ast.Name(function_name) | ast.Attribute(_, function_name)):
            return function_name if _discards_value(statement, name) else ""
    return ""


def list_changes(statements: Sequence[TopLevelStatement], name: str) -> list[TopLevelStatement]:
    """Return those of `statements` that assign or mutate `name`, or give it a placeholder."""
    return [item for item in statements if changes_value(item, name) or is_placeholder(item, name)]


def list_possible_mutations(statements: Sequence[TopLevelStatement], name: str) -> list[TopLevelStatement]:
    """Return those of `statements` that call a method of `name` or pass it on, and are no assignment."""
    return [
        statement
        for statement in statements
        if not isinstance(statement.node, ast.Assign | ast.AnnAssign)
        and any(
            use.chain[0] == name
            and not use.is_deferred
            and (use.is_mutation or (use.passed_to and use.passed_to[-1] not in ("print", "display")))
            for use in statement.names.uses
        )
    ]


def _discards_value(statement: TopLevelStatement, name: str) -> bool:
    return (statement.node is None or name in find_overwritten_names(statement.node)) and not any(
        use.chain[0] == name for use in list_exposed_uses(statement)
    )


class StageSplitter:
    """Divides `statements`, which are all those of a module, among the stages of `history`.

    `cell_indices` has the cell of each statement, and `anchors` has an item for each stage.
    """

    def __init__(
        self,
        statements: Sequence[TopLevelStatement],
        cell_indices: Sequence[int],
        history: VariableHistory,
        anchors: Sequence[StageAnchors],
    ) -> None:
        self._statements, self._cell_indices = statements, cell_indices
        self._history, self._anchors = history, anchors
        changes = list_changes(statements, history.name)
        self._given = self._find_given_statements(changes)
        if history.has_indirect_answer:
            changes = sorted(
                {*changes, *list_possible_mutations(statements, history.name)}, key=lambda item: item.index
            )
        self._changes = [statement for statement in changes if statement not in self._given]

    def _find_given_statements(self, changes: list[TopLevelStatement]) -> set[TopLevelStatement]:
        history, digests = self._history, set(self._history.given_digests)
        digest_by_statement = {item: compute_statement_digest(item) for item in changes} if digests else {}
        if (
            history.initializer
            and len(changes) > 1
            and history.given_digests[0] not in digest_by_statement.values()
            and get_initializer(changes[0], history.name) == history.initializer
        ):
            digests.add(digest_by_statement[changes[0]])  # with edited arguments, such as another path
        return {statement for statement, digest in digest_by_statement.items() if digest in digests}

    def find_stage(self, stage_index: int) -> StageStatements:
        """Return the statements of the stage at `stage_index`."""
        cuts = [0, *self._select_cuts(), len(self._changes)]
        changes = self._changes[cuts[stage_index] : cuts[stage_index + 1]]
        gap = self._get_gap(cuts[stage_index + 1])
        separators = self._history.stages[stage_index].separators or ()
        stop_indices = (
            statement.index
            for statement in self._statements[gap.start : gap.stop]
            if statement in self._given or self._select_bound_names(statement, separators)
        )
        return StageStatements(changes, next(stop_indices, gap.stop))

    def _get_gap(self, cut: int) -> range:
        """Return the indices of the statements between the change at `cut` and the previous one."""
        start = self._changes[cut - 1].index + 1 if cut else 0
        return range(start, self._changes[cut].index if cut < len(self._changes) else len(self._statements))

    @staticmethod
    def _select_bound_names(statement: TopLevelStatement, names: Collection[str]) -> set[str]:
        return set() if statement.is_import else statement.names.bound_names.intersection(names)

    def _select_cuts(self) -> list[int]:
        """Return for each stage that a change follows the number of changes up to its end.

        The cuts are in order and have the highest total score. Two equal cuts leave a stage empty.
        """
        cut_range = range(len(self._changes) + 1)
        # By the latest cut: the highest score, and the negated cuts, so that a tie selects the earliest.
        paths: list[tuple[int, list[int]]] = []
        for stage_index in range(len(self._history.stages) - (not self._history.has_ungraded_change)):
            is_graded = stage_index + 1 < len(self._history.stages)
            best_paths, next_paths = list(accumulate(paths, max)), []
            for cut in cut_range:
                structure_score = self._score_structure(cut, is_graded)
                score, negated_cuts = paths[cut] if paths else (structure_score, [])
                if paths and cut < len(self._changes):
                    score -= _STATEMENT_SCORE  # the last answers are the likeliest to be missing
                if paths and cut:
                    earlier_score, earlier_cuts = best_paths[cut - 1]
                    score, negated_cuts = max(
                        (score, negated_cuts), (earlier_score + structure_score, earlier_cuts)
                    )
                next_paths.append((score + self._score_context(stage_index, cut), [*negated_cuts, -cut]))
            paths = next_paths
        return [-cut for cut in max(paths)[1]] if paths else []

    def _is_accumulation(self, cut: int) -> bool:
        """Return whether the change at `cut` updates an initial zero or empty literal, which precedes it."""
        name, (previous, change) = self._history.name, self._changes[cut - 1 : cut + 1]
        is_initial = is_initialization(previous, name) and not is_placeholder(previous, name)
        return is_initial and not _discards_value(change, name)

    def _score_structure(self, cut: int, is_graded: bool) -> int:
        """Return the evidence in the two changes around `cut` that they belong to different stages.

        Unless the later stage `is_graded`, students may have no code for it, so a correction is no evidence.
        """
        if not 0 < cut < len(self._changes):
            return 0 if cut else -_STATEMENT_SCORE
        name, gap = self._history.name, self._get_gap(cut)
        previous, change = self._changes[cut - 1 : cut + 1]
        score = _CELL_SCORE * (self._cell_indices[previous.index] != self._cell_indices[change.index])
        if is_placeholder(change, name) or not self._given.isdisjoint(self._statements[gap.start : gap.stop]):
            return score + _RESTART_SCORE + _STATEMENT_SCORE
        if not is_graded or self._is_accumulation(cut):
            return -_STATEMENT_SCORE
        if is_placeholder(previous, name):
            return score + _CELL_SCORE  # an answer was skipped, or is written below its placeholder
        return score + _RESTART_SCORE * _discards_value(change, name) + _STATEMENT_SCORE

    def _score_context(self, stage_index: int, cut: int) -> int:
        """Return the evidence in headings, labels and other answers that `stage_index` ends at `cut`."""
        gap, is_graded = self._get_gap(cut), stage_index + 1 < len(self._anchors)
        separators = self._history.stages[stage_index].separators or ()
        statements = self._statements[gap.start : gap.stop]
        count = len({name for item in statements for name in self._select_bound_names(item, separators)})
        if 0 < cut < len(self._changes):
            score = 0 if self._is_accumulation(cut) else _SEPARATOR_SCORE * count
        elif cut and not is_graded:
            score = _SEPARATOR_SCORE * count
        else:
            score = _SKIPPED_ANSWER_SCORE * bool(count) * (1 if cut else 2) * is_graded

        def get_cut(index: int) -> int:
            return bisect_left(self._changes, index, key=lambda item: item.index)

        heading, label = self._anchors[stage_index + 1] if is_graded else (None, None)
        if heading is not None and get_cut(heading) == cut:
            return score + _HEADING_SCORE
        if label is not None and get_cut(label) == cut:
            return score + _LABEL_SCORE
        own_anchors = [index for index in self._anchors[stage_index] if index is not None]
        return score - _LABEL_SCORE * any(cut <= get_cut(index) < len(self._changes) for index in own_anchors)
