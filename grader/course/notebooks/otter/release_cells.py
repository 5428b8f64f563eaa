"""Converts the cells of an Otter master to those of its release, with the master's version of each."""

import re

from msgspec.structs import replace

from grader.course.notebooks.masters import MasterCell
from grader.course.notebooks.otter import generated_cells, legacy_format, solutions
from grader.course.notebooks.otter.outline import OtterQuestion, Section
from grader.course.notebooks.otter.settings import MasterSettings
from grader.course.notebooks.otter.source_cells import (
    CellNotes,
    SourceCell,
    derive_cell_id,
    is_skipped_in_grading,
)

_BEGIN_EXPORT = "<!-- BEGIN QUESTION -->\n\n"
_END_EXPORT = "<!-- END QUESTION -->\n\n"
_INCLUDE_TAG = "otter_include"
_HIDDEN_TEST_HEADER = re.compile(r"#+\s*hidden\s+test", re.IGNORECASE)


class CellConverter:
    """Appends the converted cells of one master to `cells`, in order."""

    def __init__(self, settings: MasterSettings, is_legacy: bool, notes: CellNotes) -> None:
        self.cells: list[MasterCell] = []
        self._settings = settings
        self._is_legacy = is_legacy
        self._notes = notes
        self._export_markers = ""  # the HTML comments that precede the next released cell

    def add_narrative(self, cell: SourceCell) -> None:
        """Add `cell`, which is outside any question."""
        is_solution = self._is_legacy and legacy_format.is_markdown_solution(cell)
        if is_solution:
            self._add_response_cell(cell.number, cell.id, question_id="")
        self._append_cell(self._convert_cell(cell, "solution" if is_solution else None))

    def add_question(self, question: OtterQuestion, question_id: str, points: float) -> list[MasterCell]:
        """Add and return the cells of `question`. `question_id` is empty unless it is manual."""
        start = len(self.cells)
        if question.config.manual or question.config.export:
            self._export_markers += _BEGIN_EXPORT
        cells = [self._convert_cell(item.cell, item.section) for item in question.cells]
        statements = [
            cell
            for item, cell in zip(question.cells, cells, strict=True)
            if item.section == "statement" and cell.cell_type == "markdown"
        ]
        if statements and self._settings.config.show_question_points:
            points_line = f"\n\n_Points:_ {round(points, 5):g}"
            statements[-1].source += points_line
            statements[-1].released_source = f"{statements[-1].released_source}{points_line}"
        response_index = self._find_response_index(question, cells, question_id)
        for index, cell in enumerate(cells):
            if index == response_index:
                self._add_response_cell(cell.number, cell.id, question_id)
            if cell.role == "answer" and cell.released_source is not None:
                cell.question_id = question_id
            if self._is_legacy and index and legacy_format.is_solution_copy(question.cells[index].cell):
                self._merge_solution_copy(cell)
            else:
                self._append_cell(cell)
        if question_id and not any(cell.question_id for cell in self.cells[start:]):
            self._add_response_cell(question.cell_number, question_id, question_id)
        if question.config.manual or question.config.export:
            self._export_markers = _END_EXPORT
        return self.cells[start:]

    def add_pending_markers(self, cell_number: int) -> None:
        """Add a Markdown cell with the pending export markers, if any, beside cell `cell_number`."""
        if self._export_markers:
            cell_id = f"otter-marker-{cell_number}"
            self.cells.append(
                generated_cells.create_locked_cell(cell_number, cell_id, "markdown", self._export_markers)
            )
            self._export_markers = ""

    def _find_response_index(
        self, question: OtterQuestion, cells: list[MasterCell], question_id: str
    ) -> int | None:
        """Return the index in `cells` of the cell that the generated response cell precedes, if any."""
        sections = [item.section for item in question.cells]
        text_indices = [
            index
            for index, cell in enumerate(cells)
            if sections[index] == "solution" and cell.cell_type != "code"
        ]
        if not text_indices or "prompt" in sections[: text_indices[0]]:
            return None
        if self._is_legacy:
            return text_indices[0]
        return sections.index("solution") if question_id else None

    def _add_response_cell(self, cell_number: int, id_prefix: str, question_id: str) -> None:
        cell_id = derive_cell_id(id_prefix, "response")
        self.cells.append(generated_cells.create_response_cell(cell_number, cell_id, question_id))

    def _merge_solution_copy(self, cell: MasterCell) -> None:
        """Make `cell`, which is the solved copy of the previous cell, the master's version of that one."""
        if self.cells[-1].cell_type == "code" and self.cells[-1].role == "answer":
            self.cells[-1].source = cell.source
        else:
            self._append_cell(cell)

    def _append_cell(self, cell: MasterCell) -> None:
        if cell.released_source is not None and cell.cell_type == "markdown" and self._export_markers:
            cell.source = self._export_markers + cell.source
            cell.released_source = self._export_markers + cell.released_source
            if cell.role != "answer":
                cell.metadata |= generated_cells.LOCKED_METADATA
            self._export_markers = ""
        elif cell.released_source is not None:
            self.add_pending_markers(cell.number)
        self.cells.append(cell)

    def _convert_cell(self, cell: SourceCell, section: Section | None) -> MasterCell:
        """Return `cell`, which is in `section` of a question, or outside any question if that is None."""
        cell = replace(cell, source=solutions.remove_ignored_lines(cell.source, cell.number, self._notes))
        has_solution = cell.cell_type == "code" and solutions.has_solution_marker(cell.source)
        is_answer = section in ("prompt", "solution") or has_solution
        metadata = dict(cell.metadata)
        if is_answer:
            tags = [tag for tag in cell.tags if tag not in (_INCLUDE_TAG, generated_cells.ANSWER_TAG)]
            metadata["tags"] = [*tags, generated_cells.ANSWER_TAG]
        elif section == "statement":
            metadata |= generated_cells.LOCKED_METADATA
        released_source = self._create_released_source(cell, section, has_solution)
        seed = self._settings.config.seed_config
        if released_source is not None and seed.variable:
            released_source = solutions.replace_seed_value(released_source, seed.variable, seed.student_value)
        return MasterCell(
            cell.number,
            cell.id,
            cell.cell_type,
            "answer" if is_answer else "given",
            "" if cell.cell_type == "code" and is_skipped_in_grading(cell.metadata) else cell.source,
            released_source,
            metadata=metadata,
            attachments=cell.attachments,
        )

    def _create_released_source(
        self, cell: SourceCell, section: Section | None, has_solution: bool
    ) -> str | None:
        is_code = cell.cell_type == "code"
        if section == "solution" and not is_code:
            return cell.source if _INCLUDE_TAG in cell.tags else None
        if is_code and self._settings.seed is None and solutions.has_seed_marker(cell.source):
            self._notes.add_note(
                cell.number,
                "it has a `# SEED` line, but no seed is configured, so students' cells are not seeded. "
                "Set `generate: {seed: N}` in the assignment configuration.",
            )
        strips_all_cells = is_code and self._settings.config.strip_solutions_from_all_cells
        if not (self._is_legacy or section == "solution" or strips_all_cells):
            self._note_misplaced_content(cell, has_solution)
            if not has_solution:
                return cell.source
        return solutions.remove_solutions(cell.source, cell.number, self._notes, self._is_legacy)

    def _note_misplaced_content(self, cell: SourceCell, has_solution: bool) -> None:
        """Add a note if `cell`, which is in no block of solutions or tests, seems to belong in one."""
        if has_solution:
            message = (
                "it marks a solution outside `# BEGIN SOLUTION`. Otter releases it, but here it is removed."
            )
        elif legacy_format.has_legacy_marker(cell):
            message = (
                "its `BEGIN` block is in Otter's old format, so in this notebook it is released as text."
            )
        elif legacy_format.is_markdown_solution(cell):
            message = "it reads like a solution, but is outside `# BEGIN SOLUTION`, so students receive it."
        elif cell.cell_type == "code" and _HIDDEN_TEST_HEADER.match(cell.source):
            message = "it reads like a hidden test, but is outside `# BEGIN TESTS`, so students receive it."
        else:
            return
        self._notes.add_note(cell.number, message)
