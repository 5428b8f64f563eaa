"""Lookup tables of a released notebook's cells, which are identified by their index."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from grader.models.notebooks import ReleasedNotebook
from grader.models.suite import Problem
from grader.submissions.alignment.sources import find_words, list_code_lines, normalize_source
from grader.submissions.alignment.submitted_cells import SubmittedCell


class ReleaseIndex:
    """The cells of `notebook`, whose tests are in `problems`."""

    def __init__(self, notebook: ReleasedNotebook, problems: Sequence[Problem]) -> None:
        self.notebook, self.cells, self._problems = notebook, notebook.cells, problems
        self.texts = [normalize_source(cell.source) for cell in self.cells]
        self.by_id = {cell.id: index for index, cell in enumerate(self.cells)}
        self.by_grade_id = {cell.grade_id: index for index, cell in enumerate(self.cells) if cell.grade_id}
        self.by_problem_id = {
            cell.problem_id: index for index, cell in enumerate(self.cells) if cell.role == "test"
        }
        counts = Counter(self.texts)
        self.by_unique_text = {
            text: index for index, text in enumerate(self.texts) if text and counts[text] == 1
        }

    def identify_cell(self, cell: SubmittedCell) -> int | None:
        """Return the index that the `check` call or the metadata of `cell` names, or None."""
        if cell.problem_id:
            return self.by_problem_id[cell.problem_id]
        if cell.grade_id in self.by_grade_id:
            return self.by_grade_id[cell.grade_id]
        index = self.by_id.get(cell.id)
        # Otter's tests run at a `check` call, whichever cell holds it.
        return None if index is None or self.is_check_cell(index) else index

    def is_check_cell(self, index: int) -> bool:
        """Return whether the cell `index` only marks the position of Otter's tests."""
        return self.notebook.tool == "otter" and self.cells[index].role == "test"

    def is_code_answer(self, index: int) -> bool:
        """Return whether students write code in the cell `index`."""
        return self.cells[index].role == "answer" and self.cells[index].cell_type == "code"

    def is_stub(self, index: int, cell: SubmittedCell) -> bool:
        """Return whether `cell` differs from the cell `index` only in comments and placeholders."""
        if cell.text == self.texts[index]:
            return True
        lines = list_code_lines(cell.text)
        return not lines or lines == list_code_lines(self.texts[index])

    @cached_property
    def test_words(self) -> dict[int, set[str]]:
        """The words in the tests of each test cell."""
        tests_by_id = self.notebook.ungraded_tests | {problem.id: problem.tests for problem in self._problems}
        return {
            index: find_words(
                "\n".join([self.texts[index], *(test.source for test in tests_by_id.get(problem_id, ()))])
            )
            for problem_id, index in self.by_problem_id.items()
        }

    @cached_property
    def answer_names(self) -> list[set[str]]:
        """For each answer cell, those of its globals that its stub, a later test or later given code names.

        A use counts until the next cell that binds the name. The other globals are local to the staff's
        solution.
        """
        names: list[set[str]] = [set() for _ in self.cells]
        used_names: set[str] = set()
        for index, cell in reversed(list(enumerate(self.cells))):
            if cell.role == "test":
                used_names |= self.test_words[index]
            elif cell.cell_type == "code":
                words = find_words("\n".join(list_code_lines(cell.source)))
                if cell.role == "answer":
                    names[index] = {
                        name for name in cell.defined_names if name in used_names or name in words
                    }
                else:
                    used_names |= words
                used_names.difference_update(cell.defined_names)
        return names

    @cached_property
    def indices_by_name(self) -> dict[str, list[int]]:
        """The ascending indices of the cells that bind each global in the master."""
        indices = defaultdict(list)
        for index, cell in enumerate(self.cells):
            for name in cell.defined_names:
                indices[name].append(index)
        return dict(indices)
