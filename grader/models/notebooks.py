"""The notebooks of an imported assignment as a suite holds them: without solutions, with prepared tests.

Released bundles store the keys of these structs.
"""

import re
from typing import Literal

from msgspec import Struct

# The id of the cell that sets up the self-test. The ids of the other cells that a release adds start with it.
SELF_TEST_CELL_ID = "grader-selftest"

type NotebookTool = Literal["nbgrader", "otter"]
type CellType = Literal["code", "markdown", "raw"]
# Whose version of a cell runs. "given" and "answer": the student's; only an answer has a solution.
# "locked": the master's. "test": neither, since the tests of its problem run at its position.
type CellRole = Literal["given", "answer", "locked", "test"]


class ReleasedCell(Struct, omit_defaults=True):
    """A cell as students receive it. `id` is unique in its notebook."""

    id: str
    cell_type: CellType
    role: CellRole
    source: str
    grade_id: str = ""  # nbgrader's, verbatim
    problem_id: str = ""  # of a test cell
    question_id: str = ""  # the written question that this cell answers
    defined_names: list[str] = []  # the globals that the master's version binds
    raises: bool = False  # it raises an exception in the master too, so that is not a student's mistake


class CellSeed(Struct, frozen=True):
    """Before each cell, `value` is assigned to `variable`, or else seeds `random` and `numpy.random`."""

    value: int
    variable: str = ""


class ReleasedNotebook(Struct, omit_defaults=True):
    """One notebook of an assignment. `path` is relative to the bundle, and ends with `.ipynb`."""

    path: str
    tool: NotebookTool
    cells: list[ReleasedCell]
    seed: CellSeed | None = None
    libraries: list[str] = []  # the modules that the master imports
    # By problem id: the tests that score nothing, but run because later cells may use what they define.
    ungraded_tests: dict[str, list[NotebookTest]] = {}
    min_cell_seconds: int = (
        0  # the time that a correct answer may need: repeated timeouts never lower the limit below it
    )


class Check(Struct, omit_defaults=True):
    """An assertion of a test that the grader's process decides, from operands that the child sends.

    `predicate` is a Python expression over the operands `_0`, `_1` and so on, which `judges.predicates`
    evaluates. The child sends the operands that are not in `master_values`, in order.
    """

    line: int  # in the test's `source`
    text: str  # the assertion as written
    predicate: str
    operands: list[str]  # the source of each
    # By operand index, for an operand that does not depend on the student's code: its encoded value in each
    # execution of the check, or a single value for all of them.
    master_values: dict[int, list[bytes]] = {}
    execution_count: int | None = None  # how often a passing test executes it; None if that may vary
    # "text" compares printed output. "points" receives the value of a test that may give partial credit.
    kind: Literal["assertion", "text", "points"] = "assertion"


class NotebookTest(Struct, omit_defaults=True):
    """One test, which decides `part` of its problem. The child runs `code`, the rewritten `source`."""

    part: str
    source: str
    code: str
    checks: list[Check] = []
    is_hidden: bool = False  # it has a statement that students must not see
    is_isolated: bool = False  # it runs in a copy of the globals
    child_lines: list[int] = []  # of the assertions in `source` that the student's process decides
    source_lines: list[int] = []  # for each line of `code`, its line in `source`
    failure_message: str = ""
    success_message: str = ""


class FailedTestOutput(Struct, omit_defaults=True):
    """How an answer fails the test at `test_index` of its problem: at a check, or by an exception."""

    test_index: int
    status: str
    check_index: int | None = None
    execution_index: int = 0
    operands: list[bytes] = []  # those that the child sent
    exception_type: str = ""


class NotebookMistake(Struct):
    """A known mistake that only a notebook's own tests catch. `outputs` are of the failed tests."""

    message: str
    outputs: list[FailedTestOutput]


def make_problem_id(name: str) -> str:
    """Return the id of the question with `name`, which is nbgrader's `grade_id` or Otter's name."""
    return re.sub(r"\W", "_", name, flags=re.ASCII)
