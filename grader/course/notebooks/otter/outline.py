"""The structure of an Otter master, which is the same for both of its formats."""

from typing import Literal

from msgspec import Struct

from grader.course.notebooks.otter.config import QuestionConfig
from grader.course.notebooks.otter.source_cells import SourceCell

# "statement": the text of a question. "prompt": a cell that students receive to write their answer in.
type Section = Literal["statement", "prompt", "solution"]


class QuestionCell(Struct):
    """A cell of a question other than a test."""

    section: Section
    cell: SourceCell


class OtterQuestion(Struct):
    """A question whose `config` is in cell `cell_number`."""

    cell_number: int
    config: QuestionConfig
    cells: list[QuestionCell] = []
    test_cells: list[SourceCell] = []

    @property
    def name(self) -> str:
        return str(self.config.name)

    def list_cells(self, *sections: Section) -> list[SourceCell]:
        """Return the cells that are in one of `sections`."""
        return [item.cell for item in self.cells if item.section in sections]


class MasterOutline(Struct):
    """The questions of a master and the cells between them. The source of `config_cells` is YAML."""

    is_legacy: bool
    items: list[SourceCell | OtterQuestion] = []
    config_cells: list[SourceCell] = []

    @property
    def questions(self) -> list[OtterQuestion]:
        return [item for item in self.items if isinstance(item, OtterQuestion)]
