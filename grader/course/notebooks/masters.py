"""A master notebook in a form that does not depend on the tool for which it was written."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from grader.models.notebooks import CellRole, CellSeed, CellType, NotebookTool
from grader.models.questions import WrittenQuestion

# "cell": it passes unless it raises, and its last expression may give partial credit. "doctest": what each
# statement prints must equal the master's output. "function": it defines one function, whose parameters name
# the student's globals.
type TestStyle = Literal["cell", "doctest", "function"]


class MasterTest(Struct):
    """A test that decides `part` of its problem. `public_source` is empty if all of `source` is hidden."""

    part: str
    style: TestStyle
    source: str
    public_source: str
    cell_number: int
    saved_output: str | None = None  # of a doctest, if the master was saved after running it
    failure_message: str = ""
    success_message: str = ""

    @property
    def is_hidden(self) -> bool:
        """Whether `source` has a statement that students must not see."""
        return self.public_source.split() != self.source.split()


class MasterProblem(Struct):
    """An automatically graded question. `weights` divide its `points` among its parts, and may be 0."""

    id: str
    title: str
    points: float
    weights: dict[str, float]
    tests: list[MasterTest]


class MasterCell(Struct):
    """A cell of the release, with the master's version of it.

    `source` is the staff's text, with the solution. `released_source` is None if students do not receive the
    cell, though it runs in the master. `number` counts the cells of the master's file from 1.
    """

    number: int
    id: str
    cell_type: CellType
    role: CellRole
    source: str
    released_source: str | None
    grade_id: str = ""
    problem_id: str = ""
    question_id: str = ""
    metadata: dict[str, Any] = {}  # as released
    attachments: dict[str, Any] = {}


class Master(Struct):
    """The master notebook at `path`. Each of its `problems` has exactly one cell whose role is "test"."""

    path: Path
    tool: NotebookTool
    title: str
    cells: list[MasterCell]
    problems: list[MasterProblem]
    questions: list[WrittenQuestion]
    metadata: dict[str, Any] = {}  # as released
    seed: CellSeed | None = None
    timeout_seconds: float | None = None  # for each cell, if its configuration sets one
    # The files that its configuration gives to students, relative to it. None selects all beside it.
    student_files: list[str] | None = None
    hidden_files: list[str] = []  # those that only grading may read
    # The master's versions of files that students write: only the master's own run may read them.
    solution_files: list[str] = []
    # The configuration files that were read. A copy beside the master, under the same name, has priority.
    config_paths: list[Path] = []
    requirements: list[str] = []  # the distributions that its configuration names
    notes: list[str] = []  # for the instructor: each feature that is not imported, with its cell
    ignored_files: list[str] = []  # the files and directories beside it that its configuration withholds

    @property
    def released_name(self) -> str:
        """The file name of the notebook that students receive."""
        return f"{self.path.stem}.ipynb"
