"""What running a master yields, which the build cache stores."""

from msgspec import Struct

from grader.models.notebooks import NotebookTest, ReleasedNotebook
from grader.models.questions import WrittenQuestion
from grader.models.suite import Problem


class MasterRecording(Struct):
    """A master's release and prepared tests, before the assignment's roles and points are applied.

    The dicts are by problem id.
    """

    notebook: ReleasedNotebook
    released_content: bytes
    questions: list[WrittenQuestion]
    problems: list[Problem]  # with their hidden tests
    public_tests: dict[str, list[NotebookTest]]
    failed_tests: dict[str, list[NotebookTest]]  # those that the master fails, and that later cells may need
    failed_public_tests: dict[str, list[NotebookTest]]  # likewise, in the run without hidden tests
    failures: dict[str, str]  # why the master does not earn full points
    cell_errors: list[str]  # a sentence on each other cell that failed, such as a test worth 0
    stub_scores: dict[str, float] = {}  # of the unchanged release, if it was graded
