"""Grading results, from which every report and table is generated. docs/grading.md describes their JSON.

The gradebook stores the keys of `ProblemResult`, `GradingDetails`, `FailureSignature` and the structs in
them, so a renamed field keeps its key.
"""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, field

from grader.models.diagnostics import Diagnostic
from grader.models.sandbox import SandboxStatus
from grader.models.written_work import WrittenWork

# Only a self-test reports "unconfirmed", for an answer of which it can check only the form.
ResultStatus = Literal[
    "passed", "failed", "missing", "error", "timeout", "memory", "grader_fault", "unconfirmed"
]
GradeState = Literal["graded", "not marked", "no submission", "excused", "grader fault", "on hold"]
STATUS_LABELS = {
    "passed": "Passed",
    "failed": "Failed",
    "missing": "Not answered",
    "error": "Error",
    "timeout": "Out of time",
    "memory": "Out of memory",
    "grader_fault": "Not graded yet",
    "unconfirmed": "Unconfirmed",
}


class FormattedValue(Struct, omit_defaults=True):
    """A value formatted for display. `picture` is a base64-encoded PNG."""

    name: str
    text: str
    picture: str | None = None
    is_plot: bool = False  # its picture is shown larger


class FailingCase(Struct, omit_defaults=True):
    """A failing case, formatted for display. `reproduce` is the command or code that reruns it.

    If the case has a scenario, `script` has its statements, which the student can run.
    """

    function: str
    part: str
    message: str
    arguments: list[FormattedValue]
    results: list[FormattedValue]
    traceback: str = ""
    output: str = ""
    reproduce: str = ""
    script: str = ""
    is_variable: bool = False
    is_notebook_test: bool = False  # `script` is a test of an imported notebook


class PartResult(Struct):
    """The status and score of one part of a problem."""

    title: str
    status: ResultStatus
    score: float
    max_score: float


class ProblemResult(Struct, omit_defaults=True):
    """The result of one problem. `score` is None, never 0, if it is unknown, as after a grader fault."""

    id: str
    title: str
    status: ResultStatus
    score: float | None
    max_score: float
    feedback: str
    parts: list[PartResult]
    hint: str = ""
    example: FailingCase | None = None
    extra: bool = False  # extra credit: it adds to the score, and not to the maximum
    adjusted: str = ""  # why the score is not the sum of the parts
    unconfirmed: float = 0.0  # in a self-test: the points of parts of which only the form was checked


class WrittenResult(Struct):
    """The result of one written question. `score` is None until the answer is marked."""

    id: str
    title: str
    score: float | None
    max_score: float
    extra: bool
    comments: list[str]


class FinalGrade(Struct):
    """The grade, including written work and policy adjustments. `notes` explain its computation."""

    state: GradeState
    score: float | None
    max_score: float
    late_penalty: float | None
    written: list[WrittenResult]
    notes: list[str]


class StudentResult(Struct, omit_defaults=True):
    """Everything that the student may see. `score` covers only the automatically graded problems."""

    student: str
    score: float | None
    max_score: float
    problems: list[ProblemResult]
    notes: list[str]
    confinement: SandboxStatus | None
    final: FinalGrade | None = None


class SourceDefinition(Struct):
    """The source code of a top-level statement that defines `function`, and its formatted location.

    `function` is empty for a cell above the tests of an imported notebook's problem.
    """

    function: str
    location: str = field(name="place")
    source: str


class GradingDetails(Struct):
    """The code that was graded and its first failures on hidden cases, for regrade requests."""

    definitions: list[SourceDefinition] = []
    failures: list[FailingCase] = []
    helpers: list[SourceDefinition] = []  # the other statements that `definitions` depend on


class FailureSignature(Struct, omit_defaults=True):
    """How `function` fails: a known `mistake`, or else the structure and checksums of its wrong results."""

    function: str
    mistake: str = ""
    structure: str = field(default="", name="form")
    checksums: list[float] = field(default_factory=list, name="figures")


class GradingRecord(Struct):
    """A student's `result`, with the data that only staff may see."""

    result: StudentResult
    diagnostics: list[Diagnostic]  # `result.notes` has the messages of those for the student
    staff_messages: dict[str, str]  # by problem id: the first hidden failure, or a grader fault's traceback
    grading_details: dict[str, GradingDetails] = {}  # by problem id
    failure_signatures: dict[str, FailureSignature] = {}  # by problem id
    partners: list[str] = []
    written_work: WrittenWork | None = None
    documents: dict[str, bytes] = {}  # the files of `written_work`, by digest
    provisional_problem_ids: list[str] = []  # these might score more with a reference that is withheld


def sum_scores(scores: Iterable[float]) -> float:
    """Return the sum of `scores`, which are whole hundredths, without floating-point error."""
    return round(sum(scores) * 100) / 100


def make_student_result(
    student: str, problems: list[ProblemResult], notes: list[str], confinement: SandboxStatus | None
) -> StudentResult:
    """Return the result of `student` on `problems`. Its score is None if any problem's score is."""
    scores = [problem.score for problem in problems if problem.score is not None]
    score = sum_scores(scores) if len(scores) == len(problems) else None
    max_score = sum_scores(problem.max_score for problem in problems if not problem.extra)
    return StudentResult(student, score, max_score, problems, notes, confinement)
