"""Reads an Otter master, in either format, as a `Master`."""

from collections import defaultdict
from itertools import chain, count
from pathlib import Path

lazy from nbformat import NotebookNode

from grader.course.notebooks.masters import Master, MasterCell, MasterProblem, TestStyle
from grader.course.notebooks.otter import block_format, generated_cells, legacy_format, titles
from grader.course.notebooks.otter.cases import OtterTestCase, read_case
from grader.course.notebooks.otter.check_positions import attach_tests, format_check_call, insert_test_cells
from grader.course.notebooks.otter.marker_validation import (
    validate_marker_spelling,
    validate_question_markers,
)
from grader.course.notebooks.otter.outline import MasterOutline, OtterQuestion
from grader.course.notebooks.otter.problems import create_problem, get_declared_points
from grader.course.notebooks.otter.release_cells import CellConverter
from grader.course.notebooks.otter.settings import load_settings
from grader.course.notebooks.otter.source_cells import (
    CellError,
    CellNotes,
    SourceCell,
    derive_cell_id,
    list_source_cells,
    remove_ignored_cells,
    split_otter_fences,
)
from grader.course.notebooks.otter.written_questions import create_written_question, format_statement
from grader.errors import BuildError
from grader.models.notebooks import make_problem_id
from grader.models.questions import WrittenQuestion
from grader.text import format_points


def is_master(document: NotebookNode) -> bool:
    """Return whether `document` configures an Otter assignment or question. A release does neither."""
    return any(
        block_format.has_block_marker(cell) or legacy_format.has_legacy_marker(cell)
        for cell in list_source_cells(document)
    )


def read_master(path: Path, document: NotebookNode) -> Master:
    """Return the master in `document`, the content of `path`. Raise BuildError if a cell is invalid."""
    try:
        notes = CellNotes()
        return _MasterBuilder(path, _parse_outline(document, notes), notes).build_master(document)
    except CellError as error:
        raise BuildError(f"{path}, cell {error.number}: {error}") from None


def _parse_outline(document: NotebookNode, notes: CellNotes) -> MasterOutline:
    sections = [section for cell in list_source_cells(document) for section in split_otter_fences(cell)]
    cells = remove_ignored_cells(sections, notes)
    validate_marker_spelling(cells)
    if any(map(block_format.has_block_marker, cells)):
        outline = block_format.parse_blocks(cells, notes)
    else:
        outline = legacy_format.parse_legacy_cells(cells)
    validate_question_markers(outline)
    return outline


class _MasterBuilder:
    """Builds the `Master` of one outline."""

    def __init__(self, path: Path, outline: MasterOutline, notes: CellNotes) -> None:
        self._path = path
        self._outline = outline
        self._notes = notes
        self._settings = load_settings(path.parent, outline.config_cells, notes)
        self._converter = CellConverter(self._settings, outline.is_legacy, notes)
        self._question_by_id: dict[str, OtterQuestion] = {}
        self._cases_by_name: defaultdict[str, list[OtterTestCase]] = defaultdict(list)
        self._problem_by_name: dict[str, MasterProblem] = {}
        self._written_questions: dict[str, WrittenQuestion] = {}

    def build_master(self, document: NotebookNode) -> Master:
        """Return the master, whose notebook is `document`."""
        settings, last_number = self._settings, len(document["cells"])
        for item in self._outline.items:
            if isinstance(item, SourceCell):
                self._converter.add_narrative(item)
            else:
                self._add_question(item)
        self._note_default_marks()
        self._converter.add_pending_markers(last_number)
        cells = self._converter.cells
        if settings.config.init_cell:
            follows_heading = settings.config.init_cell_below_heading and any(
                map(titles.has_main_heading, cells[:1])
            )
            init_cell = generated_cells.create_init_cell(f"{self._path.stem}.ipynb")
            cells.insert(1 if follows_heading else 0, init_cell)
        cells += generated_cells.create_closing_cells(settings.config, last_number, self._outline.is_legacy)
        cells = insert_test_cells(
            cells, {name: problem.id for name, problem in self._problem_by_name.items()}
        )
        _deduplicate_cell_ids(cells, {cell["id"]: number for number, cell in enumerate(document["cells"], 1)})
        # The key `otter` may hold the tests of an earlier run of Otter, hidden ones included.
        metadata = {key: value for key, value in document["metadata"].items() if key != "otter"}
        return Master(
            self._path,
            "otter",
            titles.find_notebook_title(cells) or str(settings.config.name or self._path.stem),
            cells,
            list(self._problem_by_name.values()),
            list(self._written_questions.values()),
            metadata=metadata,
            seed=settings.seed,
            student_files=settings.student_files,
            hidden_files=settings.hidden_files,
            solution_files=settings.solution_files,
            config_paths=settings.config_paths,
            requirements=settings.requirements,
            notes=self._notes.format_notes(),
        )

    def _add_question(self, question: OtterQuestion) -> None:
        base_id = self._register_id(question)
        problem = self._add_problem(question, base_id)
        question_id = self._choose_written_id(base_id) if question.config.manual else ""
        points = problem.points if problem and not question_id else get_declared_points(question)
        preceding_cells = [cell for cell in self._converter.cells[-1:] if cell.cell_type == "markdown"]
        cells = self._converter.add_question(question, question_id, points)
        statement = format_statement(cells) or format_statement(preceding_cells)
        title = titles.create_question_title(question.name, statement)
        if question_id:
            self._written_questions[question_id] = create_written_question(
                question_id, title, statement, points, cells
            )
        self._note_scoring(question, problem, cells)
        if problem is not None:
            problem.title = title
            self._add_check(question, problem)

    def _choose_written_id(self, base_id: str) -> str:
        """Return `base_id`, with a number if a manual question of the same name has that id."""
        ids = chain([base_id], (f"{base_id}_{number}" for number in count(2)))
        return next(id for id in ids if id not in self._written_questions)

    def _register_id(self, question: OtterQuestion) -> str:
        """Return the id of `question`. Raise CellError if a question of another name has the same one."""
        question_id = make_problem_id(question.name)
        if not question_id:
            raise CellError(question.cell_number, "the question's `name` is empty. Give it one, such as q1.")
        earlier = self._question_by_id.setdefault(question_id, question)
        if earlier.name != question.name:
            raise CellError(
                question.cell_number,
                f"the names {question.name} and {earlier.name} (cell {earlier.cell_number}) both become "
                f"the id {question_id}. Rename one.",
            )
        if earlier is not question and question.test_cells:
            consequence = "replace" if self._outline.is_legacy else "are added to"
            self._notes.add_note(
                question.cell_number,
                f"the question in cell {earlier.cell_number} is also named {question.name}. As in Otter, "
                f"these tests {consequence} its tests, and only these `points` count. "
                "To grade both, rename one.",
            )
        return question_id

    def _add_problem(self, question: OtterQuestion, problem_id: str) -> MasterProblem | None:
        """Add and return the problem of `question`, or return None if it has no tests."""
        is_legacy = self._outline.is_legacy
        style: TestStyle = "function" if self._settings.config.has_function_tests else "doctest"
        new_cases = [read_case(cell, style, is_legacy, self._notes) for cell in question.test_cells]
        cases = new_cases if is_legacy else self._cases_by_name[question.name] + new_cases
        if not cases:
            return None
        self._cases_by_name[question.name] = cases
        self._problem_by_name[question.name] = create_problem(problem_id, question, cases, self._notes)
        return self._problem_by_name[question.name]

    def _note_scoring(
        self, question: OtterQuestion, problem: MasterProblem | None, cells: list[MasterCell]
    ) -> None:
        """Add a note if `question`, which has `cells`, may not be scored as its author expects."""
        answers = [cell for cell in cells if cell.role == "answer" and cell.cell_type == "code"]
        points = format_points(get_declared_points(question))
        if question.config.manual:
            if problem is not None and problem.points:
                self._notes.add_note(
                    question.cell_number,
                    f"question {question.name} is manual and has tests, so it counts twice: its tests give "
                    f"up to {format_points(problem.points)}, as in Otter, and a marker up to {points}. "
                    "To count only the mark, give each test `points: 0`.",
                )
        elif problem is None:
            declaration = "" if question.config.points is None else f" despite `points: {points}`"
            self._notes.add_note(
                question.cell_number,
                f"question {question.name} has no tests, so it earns no points{declaration}, as in Otter. "
                "To have it marked, add `manual: true`.",
            )
        elif answers and all(cell.source == cell.released_source for cell in answers):
            self._notes.add_note(
                answers[0].number,
                f"no line of question {question.name} is marked `# SOLUTION`, so students receive its code "
                "unchanged, as in Otter.",
            )

    def _note_default_marks(self) -> None:
        """Add one note about the manual questions that state no points."""
        questions = [
            question
            for question in self._outline.questions
            if question.config.manual and question.config.points is None
        ]
        if questions:
            self._notes.add_note(
                questions[0].cell_number,
                "a manual question without `points` is worth 1 point: "
                f"{', '.join(question.name for question in questions)}.",
            )

    def _add_check(self, question: OtterQuestion, problem: MasterProblem) -> None:
        """Add the check cell of `question`, or else attach its tests to the last cell, as Otter does."""
        cells, is_legacy = self._converter.cells, self._outline.is_legacy
        has_prompt = bool(question.list_cells("prompt")) or any(
            is_legacy or (question.config.manual and cell.cell_type == "markdown")
            for cell in question.list_cells("solution")
        )
        if question.config.check_cell and (has_prompt or any(test.public_source for test in problem.tests)):
            cell_id, source = derive_cell_id(problem.id, "check"), format_check_call(question.name)
            number = problem.tests[0].cell_number
            cells.append(generated_cells.create_locked_cell(number, cell_id, "code", source))
        elif cells and not is_legacy:
            attach_tests(cells[-1], question.name)


def _deduplicate_cell_ids(cells: list[MasterCell], number_by_id: dict[str, int]) -> None:
    """Make the ids of `cells` unique. `number_by_id` has the master's own ids, which their cells keep."""
    used_ids: set[str] = set()
    for index, cell in enumerate(cells):
        while cell.id in used_ids or number_by_id.get(cell.id, cell.number) != cell.number:
            cell.id = derive_cell_id(f"{index}-{cell.id}", "cell")
        used_ids.add(cell.id)
