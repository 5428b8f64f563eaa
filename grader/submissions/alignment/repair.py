"""Arranges a student's cells in the order of the release, and restores what is missing."""

from bisect import bisect_left
from collections import defaultdict
from typing import Literal

from msgspec.structs import replace

from grader.models.diagnostics import SourceLocation
from grader.submissions.alignment.matching import CellMatching
from grader.submissions.alignment.plans import PlannedCell
from grader.submissions.alignment.sources import find_bound_names, find_words, has_mutation, list_code_lines
from grader.submissions.alignment.submitted_order import plan_released_cell, plan_submitted_cell
lazy from grader.submissions.alignment.statements import select_statements

type RepairKind = Literal["missing", "replaced", "moved", "retyped", "displaced", "copied", "merged"]


def group_extra_cells(matching: CellMatching) -> dict[int, list[int]]:
    """Return the positions of the cells that the student added, by the index that they follow, or -1."""
    groups: dict[int, list[int]] = defaultdict(list)
    cells, index = matching.release.cells, -1
    for position, cell in enumerate(matching.cells):
        if position not in matching.indices:
            groups[index].append(position)
        elif cell.is_code or position not in matching.moved_positions:
            index = matching.indices[position]
            # Missing cells run before the extra ones, which may replace them, but missing tests after.
            while (
                index + 1 < len(cells)
                and index + 1 not in matching.positions
                and cells[index + 1].role != "test"
            ):
                index += 1
    return groups


class OrderRepair:
    """Computes the repaired `order` of `matching`. `repairs` has the cells that each kind applied to."""

    def __init__(self, matching: CellMatching) -> None:
        self._matching, self._release = matching, matching.release
        self.repairs: dict[RepairKind, list[SourceLocation]] = defaultdict(list)
        self._unanswered_indices = set(filter(matching.is_unanswered, range(len(self._release.cells))))
        # By unanswered index: the later cells that answer it, and the names that earlier ones bind.
        self._later_answers: dict[int, list[PlannedCell]] = defaultdict(list)
        self._answered_names: dict[int, set[str]] = defaultdict(set)
        self._answer_words: set[str] | None = None
        extra_positions = group_extra_cells(matching)
        groups = [
            (self._plan_cell(index) if index >= 0 else [], self._plan_extras(index, extra_positions[index]))
            for index in range(-1, len(self._release.cells))
        ]
        self.order: list[PlannedCell] = []
        for index, (cells, extras) in enumerate(groups, -1):
            if index in self._answered_names or index in self._later_answers:
                cells = [self._complete_stub(index, cell) for cell in cells]
            self.order += (*cells, *self._later_answers.get(index, ()), *extras)

    def _plan_cell(self, index: int) -> list[PlannedCell]:
        """Return what runs for the released cell `index`."""
        matching, released = self._matching, self._release.cells[index]
        if released.cell_type != "code" and released.role != "test":
            cell = matching.get_cell(index)
            is_run = cell and cell.is_code and not (cell.grade_id or cell.is_skipped)
            return [plan_submitted_cell(matching, matching.positions[index])] if is_run else []
        position = matching.positions.get(index)
        restored = plan_released_cell(matching, index, position)
        if position is None:
            if list_code_lines(released.source) or released.role == "answer":
                self.repairs["missing"].append(restored.location)
            return [restored]
        cell = matching.cells[position]
        if position in matching.moved_positions:
            self.repairs["moved"].append(cell.location)
        if not cell.is_code and cell.text:
            self.repairs["retyped"].append(cell.location)
        is_changed = cell.text != self._release.texts[index] and not cell.problem_id
        if cell.is_skipped and released.role != "test":
            return []
        if released.role in ("locked", "test"):
            return self._plan_replaced_cell(index, position, restored) if is_changed else [restored]
        planned = plan_submitted_cell(matching, position)
        if is_changed and self._unanswered_indices:
            names = find_bound_names(cell.text).difference(released.defined_names)
            self._record_answers(index, self._find_owners(index, names), [planned])
        return [planned]

    def _plan_replaced_cell(self, index: int, position: int, restored: PlannedCell) -> list[PlannedCell]:
        """Return the `restored` cell `index`, and the answers and helpers in the student's version of it."""
        release, cell = self._release, self._matching.cells[position]
        released = release.cells[index]
        if not cell.is_code or list_code_lines(cell.text) == list_code_lines(released.source):
            return [restored]
        self.repairs["replaced"].append(cell.location)
        own_names = set(released.defined_names) if released.role == "locked" else set()
        names = find_bound_names(cell.text) - own_names - find_bound_names(released.source)
        owners = self._find_owners(index, names) or self._find_mutation_owner(index, cell.text)
        source = select_statements(
            cell.source,
            own_names.isdisjoint if owners else self._are_helper_names,
            excluded_source=released.source,
        )
        if not source:
            return [restored]
        additions = PlannedCell(cell.location, source)
        if not restored.problem_id:
            restored = plan_released_cell(self._matching, index, None)  # each source needs its own location
        if not owners:
            return [additions, restored] if restored.problem_id else [restored, additions]
        self._record_answers(index, owners, [additions])
        return [restored] if max(owners) < index else [restored, additions]

    def _are_helper_names(self, names: set[str]) -> bool:
        """Return whether answers use all of `names`, and neither tests nor given cells depend on them."""
        release, matching = self._release, self._matching
        if self._answer_words is None:
            answers = (
                matching.get_cell(index) for index in filter(release.is_code_answer, matching.positions)
            )
            self._answer_words = find_words("\n".join(cell.text for cell in answers if cell))
            self._answer_words.difference_update(
                *release.test_words.values(),
                *release.answer_names,
                *(cell.defined_names for cell in release.cells if cell.role != "answer"),
            )
        return bool(names) and names <= self._answer_words

    def _plan_extras(self, index: int, positions: list[int]) -> list[PlannedCell]:
        """Return those of the cells at `positions` that still run after the released cell `index`."""
        matching = self._matching
        remaining: list[PlannedCell] = []
        pending: list[PlannedCell] = []  # they move with the next answer, which may need them
        for position in positions:
            cell, copied_index = matching.cells[position], matching.copied_indices.get(position)
            if not cell.is_code or cell.is_skipped or cell.problem_id:
                continue
            if index >= 0 and cell.text and cell.text == self._release.texts[index]:
                copied_index = index
            if copied_index is not None and self._is_redundant_copy(index, position, copied_index):
                self.repairs["copied"].append(cell.location)
                continue
            pending.append(plan_submitted_cell(matching, position))
            if not self._unanswered_indices:
                continue
            owners = self._find_owners(index, find_bound_names(cell.text))
            owners = owners or self._find_mutation_owner(index, cell.text)
            self._record_answers(index, owners, pending)
            if not owners and copied_index in self._unanswered_indices and copied_index < index:
                if not self._release.is_stub(copied_index, cell):
                    self._later_answers[copied_index] += pending
                    self.repairs["displaced"].append(cell.location)
                    pending = []
            elif owners:
                remaining += pending if max(owners) > index else ()
                pending = []
        return remaining + pending

    def _is_redundant_copy(self, index: int, position: int, copied_index: int) -> bool:
        """Return whether the cell at `position`, after `index`, is an unchanged test or a later stub."""
        release, cell = self._release, self._matching.cells[position]
        if release.cells[copied_index].role == "test":
            return cell.text == release.texts[copied_index]
        return (
            release.is_code_answer(copied_index)
            and copied_index <= index
            and release.is_stub(copied_index, cell)
        )

    def _find_owners(self, index: int, names: set[str]) -> dict[int, set[str]]:
        """Return the unanswered cells that a cell at `index` answers by binding `names`, with their names.

        Of the two adjacent cells that bind a name in the master, the previous one owns it, unless the next
        one is nearer and unanswered.
        """
        owners = defaultdict(set)
        for name in names:
            indices = self._release.indices_by_name.get(name, ())
            offset = bisect_left(indices, index + 1)
            owner = indices[offset - 1] if offset else -1
            if offset < len(indices) and indices[offset] in self._unanswered_indices:
                owner = indices[offset] if not offset or indices[offset] - index <= index - owner else owner
            if owner in self._unanswered_indices and name in self._release.answer_names[owner]:
                owners[owner].add(name)
        return owners

    def _find_mutation_owner(self, index: int, source: str) -> dict[int, set[str]]:
        """Return the unanswered cell before the test `index`, if both it and `source` only modify objects."""
        owner = index - 1
        is_candidate = owner in self._unanswered_indices and self._release.cells[index].role == "test"
        is_owner = is_candidate and not self._release.answer_names[owner] and has_mutation(source)
        return {owner: set()} if is_owner else {}

    def _record_answers(self, index: int, owners: dict[int, set[str]], cells: list[PlannedCell]) -> None:
        """Record that the last of `cells`, at `index`, answers `owners`, a result of `_find_owners`."""
        for owner in sorted(owners):
            if owner > index:
                self._answered_names[owner] |= owners[owner]
            else:
                self._later_answers[owner] += cells if owner == min(owners) else cells[-1:]
        if owners.keys() - {index}:
            self.repairs["displaced"].append(cells[-1].location)

    def _complete_stub(self, index: int, stub: PlannedCell) -> PlannedCell:
        """Return the `stub` of the cell `index`, without the statements that would replace its answer."""
        names = self._answered_names.get(index, set())
        if not names.isdisjoint(find_words(stub.source)):
            stub = replace(stub, source=select_statements(stub.source, names.isdisjoint))
        return replace(stub, is_unanswered=False)
