"""The result of a self-test, which the terminal, notebook and HTML renderers share."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec.structs import replace

from grader.grading.target_results import TargetResult
from grader.models.results import (
    STATUS_LABELS,
    ProblemResult,
    ResultStatus,
    StudentResult,
    make_student_result,
    sum_scores,
)
from grader.models.suite import Suite
from grader.submissions.definition_lookup import MissingReason
from grader.text import escape_control_characters, format_points

# A self-test distinguishes two kinds of "missing".
type DisplayStatus = ResultStatus | Literal["not_started", "partly_done"]

_DISPLAY_LABELS = STATUS_LABELS | {"not_started": "Not started", "partly_done": "Partly done"}
ACCEPTED_STATUSES = ("passed", "unconfirmed")  # the statuses that leave a student nothing to fix
_UNCONFIRMED_FEEDBACK = "Only the form of this answer can be checked here. Its values may still be wrong."
_HIDDEN_TESTS_FEEDBACK = "No visible test fails. Hidden tests decide the unconfirmed points."


class SelfTestResult(NamedTuple):
    """The `result` of testing some or all problems of the public `suite`."""

    suite: Suite
    result: StudentResult
    target_results: Mapping[str, list[TargetResult]]  # by problem id

    def __repr__(self) -> str:
        return f"<self-test: {self.format_total_score()}>"

    def _ipython_display_(self) -> None:
        """Display nothing, since `check` has already displayed the result."""

    @property
    def passed(self) -> bool:
        """Whether no tested problem is unfinished."""
        return not self.list_unfinished_problems()

    def get_status(self, problem: ProblemResult) -> DisplayStatus:
        """Return the status of `problem`, refined if its first failing function is still the stub."""
        if self._list_missing_reasons(problem)[:1] == ["not_started"]:
            return "partly_done" if problem.score or problem.unconfirmed else "not_started"
        return problem.status

    def format_status(self, problem: ProblemResult) -> str:
        """Return the label that students see for the status of `problem`."""
        return _DISPLAY_LABELS[self.get_status(problem)]

    def _list_missing_reasons(self, problem: ProblemResult) -> list[MissingReason | None]:
        """Return one item for each failing function of `problem`, if its status is "missing"."""
        target_results = self.target_results[problem.id] if problem.status == "missing" else []
        return [result.missing_reason for result in target_results if result.failed_parts]

    def _is_untouched(self, problem: ProblemResult) -> bool:
        """Return whether `problem` earns nothing, and each failing function is a stub or was deleted."""
        reasons = self._list_missing_reasons(problem)
        return bool(reasons) and all(reasons) and not (problem.score or problem.unconfirmed)

    def format_unconfirmed_points(self, problem: ProblemResult) -> str:
        """Format the suffix of the score of `problem`, such as " (+2 unconfirmed)". It may be empty."""
        return f" (+{format_points(problem.unconfirmed)} unconfirmed)" if problem.unconfirmed else ""

    def format_total_score(self) -> str:
        """Format the total score, followed by that of any extra credit."""
        required_problems = [problem for problem in self.result.problems if not problem.extra]
        extra_problems = [problem for problem in self.result.problems if problem.extra]
        messages = [self._format_subtotal(required_problems)] if required_problems else []
        if extra_problems and (
            not required_problems or any(problem.score or problem.unconfirmed for problem in extra_problems)
        ):
            messages.append(f"Extra credit: {self._format_subtotal(extra_problems)}")
        return " ".join(messages) or "no question is graded by tests."

    def _format_subtotal(self, problems: list[ProblemResult]) -> str:
        score = sum_scores(problem.score or 0 for problem in problems)
        max_score = sum_scores(problem.max_score for problem in problems)
        text = f"{format_points(score)} of {format_points(max_score)} points"
        if unconfirmed_points := sum_scores(problem.unconfirmed for problem in problems):
            text += f", and {format_points(unconfirmed_points)} more unconfirmed: "
            text += (
                "hidden tests decide them" if self.suite.notebooks else "only their form can be checked here"
            )
        return f"{text}."

    def list_unconfirmed_values(self) -> list[str]:
        """Return a message for each unconfirmed variable, with the value that was read and its location.

        For a notebook's problem that does not fail, it has the success messages and any cell's exception.
        """
        statuses = ACCEPTED_STATUSES if self.suite.notebooks else ("unconfirmed",)
        return [
            escape_control_characters(" ".join(result.messages))
            for problem in self.result.problems
            if problem.status in statuses
            for result in self.target_results[problem.id]
            if result.messages
        ]

    def list_unfinished_problems(self) -> list[ProblemResult]:
        """Return the problems that do not pass, with those that are not started last.

        Extra credit is included only if it was started or selected by name.
        """
        has_all_problems = len(self.result.problems) == len(self.suite.problems)
        unfinished_problems = (
            problem
            for problem in self.result.problems
            if problem.status not in ACCEPTED_STATUSES
            and not (has_all_problems and problem.extra and self._is_untouched(problem))
        )
        return sorted(unfinished_problems, key=lambda problem: self.get_status(problem) == "not_started")


def _summarize_notebook_problem(problem: ProblemResult) -> list[TargetResult]:
    """Return a stub's result if `problem` is unanswered, or else what its feedback adds to a pass."""
    if problem.status != "missing":
        messages = problem.feedback.split("\n")[1:] if problem.status == "passed" else []
        return [TargetResult({}, [f"{problem.id}:", *messages] if messages else [])]
    return [TargetResult({part.title: "missing" for part in problem.parts}, [], missing_reason="not_started")]


def make_self_test_result(
    suite: Suite, result: StudentResult, target_results: Mapping[str, list[TargetResult]]
) -> SelfTestResult:
    """Combine `result` and `target_results` on `suite`. A part judged by form alone is unconfirmed.

    So is a part with hidden tests. For an imported assignment, `target_results` is ignored.
    """
    if suite.notebooks:
        target_results = {problem.id: _summarize_notebook_problem(problem) for problem in result.problems}
    unconfirmed_feedback = _HIDDEN_TESTS_FEEDBACK if suite.notebooks else _UNCONFIRMED_FEEDBACK
    problems = []
    for problem in result.problems:
        unconfirmed_titles = suite.get_problem(problem.id).find_unconfirmed_parts()
        unconfirmed_parts = [
            part for part in problem.parts if part.status == "passed" and part.title in unconfirmed_titles
        ]
        if unconfirmed_parts:
            parts = [
                replace(part, status="unconfirmed", score=0.0) if part in unconfirmed_parts else part
                for part in problem.parts
            ]
            problem = replace(
                problem, parts=parts, unconfirmed=sum_scores(part.score for part in unconfirmed_parts)
            )
            problem.score = problem.score and sum_scores(part.score for part in parts)
            if problem.status == "passed":
                messages = (" ".join(item.messages) for item in target_results[problem.id] if item.messages)
                problem.status, problem.feedback = (
                    "unconfirmed",
                    escape_control_characters("\n".join([unconfirmed_feedback, *messages])),
                )
        problems.append(problem)
    return SelfTestResult(
        suite, make_student_result(result.student, problems, result.notes, result.confinement), target_results
    )
