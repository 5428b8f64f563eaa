"""The content of results.json. What is visible at upload depends only on the public cases."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from grader.lms.gradescope.autograder.scheduler import SuiteProgress
from grader.models.diagnostics import Diagnostic, list_messages
from grader.models.results import STATUS_LABELS, ProblemResult, sum_scores
from grader.models.sandbox import SandboxStatus
from grader.student.selftest_result import SelfTestResult, make_self_test_result
from grader.student.terminal_output import format_failing_case
from grader.text import escape_control_characters, format_list, format_points

Visibility = Literal["visible", "after_published", "hidden"]

_LATE_MESSAGE = (
    "This came after the due date. Its score is before any late penalty, which the staff apply later."
)
_PUBLIC_INTERRUPTED_MESSAGE = (
    "The autograder ran out of time before it could give this problem its whole limit. "
    "Look for loops that never end, and run `grader check` yourself."
)
_HIDDEN_INTERRUPTED_MESSAGE = (
    "The autograder ran out of time before it could give this problem its whole limit. "
    "Any points here are those earned so far, and it is marked for the staff to grade again."
)
_KILLED_MESSAGE = "The process was killed, most likely because the autograder's machine ran out of memory."


class ResultsEntry(Struct, omit_defaults=True):
    """One item of `tests` in results.json."""

    name: str
    output: str
    visibility: Visibility
    output_format: Literal["text"]
    status: Literal["passed", "failed"] | None = None
    score: float | None = None
    max_score: float | None = None


class AutograderReport(Struct):
    """The state of a run. Student `diagnostics` are visible at upload: add none after a hidden case."""

    public: SuiteProgress
    hidden: SuiteProgress
    is_late: bool
    diagnostics: list[Diagnostic] = []
    confinement: SandboxStatus | None = None

    def write(self, path: Path) -> None:
        """Replace the file `path` atomically with the current results."""
        temporary_path = path.with_suffix(".new")
        temporary_path.write_bytes(msgspec.json.encode(self.build_json()))
        os.replace(temporary_path, path)

    def build_json(self) -> dict[str, Any]:
        """Return the JSON object, without `execution_time`: it would reveal the hidden cases' duration."""
        self_test = make_self_test_result(self.public.suite, self.public.result, self.public.target_results)
        regrade_ids = [
            problem_id
            for problem_id, problem in self.hidden.problems.items()
            if self.hidden.is_pending(problem_id)
            or problem.score is None
            or problem_id in self.hidden.killed_ids | self.hidden.provisional_ids
        ]
        tests = [self._create_public_entry(self_test, problem) for problem in self_test.result.problems]
        tests.append(self._create_summary_entry(regrade_ids))
        tests += map(self._create_hidden_entry, self.hidden.problems.values())
        if regrade_ids:
            # Gradescope hides the total while any test is hidden, so only a provisional score gets one.
            tests.append(self._create_staff_entry(regrade_ids))
        return {
            "score": self.score,
            "output": self._render_output(self_test),
            "output_format": "text",
            "test_name_format": "text",
            "visibility": "visible",
            "stdout_visibility": "hidden",
            "tests": tests,
            "extra_data": {
                "needs_staff": bool(regrade_ids),
                "unsettled": regrade_ids,
                "confinement": self.confinement,
            },
        }

    @property
    def score(self) -> float:
        """The total on the hidden cases so far."""
        return sum_scores(problem.score or 0 for problem in self.hidden.problems.values())

    def _render_output(self, self_test: SelfTestResult) -> str:
        lines = [
            f"{self_test.suite.title} (release {self_test.suite.release})",
            f"On the public cases: {self_test.format_total_score()}",
            "Your score comes from hidden cases like these, and is shown once grades are published.",
        ]
        if pending_ids := list(filter(self.public.is_pending, self.public.problems)):
            lines.append(f"The autograder did not finish checking: {format_list(pending_ids)}.")
        lines += list_messages(self.diagnostics, "student")
        lines += self._format_notes(self_test.result.notes)
        return escape_control_characters("\n".join(lines))

    def _format_notes(self, notes: Iterable[str]) -> Iterator[str]:
        if self.is_late:
            yield _LATE_MESSAGE
        for note in notes:
            yield f"Note: {note}"

    def _create_public_entry(self, self_test: SelfTestResult, problem: ProblemResult) -> ResultsEntry:
        status_label = self_test.format_status(problem)
        lines = [
            f"{format_points(problem.score)} of {format_points(problem.max_score)} "
            f"points on the public cases{self_test.format_unconfirmed_points(problem)}."
        ]
        if problem.id in self.public.interrupted_ids:
            status_label, lines = "Not checked", [_PUBLIC_INTERRUPTED_MESSAGE]
        elif problem.status == "grader_fault":
            status_label, lines = (
                "Not checked",
                ["The autograder could not check this. That is not your fault."],
            )
        elif problem.status == "unconfirmed":
            message = "Only the form of your answer can be checked before grades are published."
            lines.append(problem.feedback if self_test.suite.notebooks else message)
        else:
            lines += _render_feedback_lines(problem)
            if problem.id in self.public.killed_ids:
                lines.append(_KILLED_MESSAGE)
        entry = _create_text_entry(
            f"Public cases: {_format_title(problem)}: {status_label}", lines, "visible"
        )
        if problem.status != "unconfirmed" and not self.public.is_pending(problem.id):
            entry.status = "passed" if problem.status == "passed" else "failed"
        return entry

    def _create_hidden_entry(self, problem: ProblemResult) -> ResultsEntry:
        status_label = STATUS_LABELS[problem.status]
        if problem.id in self.hidden.interrupted_ids:
            status_label, lines = STATUS_LABELS["grader_fault"], [_HIDDEN_INTERRUPTED_MESSAGE]
            if problem.id in self.public.find_ids_by_status("timeout"):
                lines.append(f"On the public cases: {self.public.problems[problem.id].feedback}")
        else:
            lines = list(_render_feedback_lines(problem))
            if problem.id in self.hidden.killed_ids:
                lines.append(f"{_KILLED_MESSAGE} It is marked for the staff.")
            if problem.hint and problem.status != "missing":
                lines.append(f"Hint: {problem.hint}")
        entry = _create_text_entry(f"{_format_title(problem)}: {status_label}", lines, "after_published")
        entry.status = "passed" if problem.status == "passed" else "failed"
        entry.score = problem.score
        entry.max_score = 0.0 if problem.extra else problem.max_score  # extra credit adds to no maximum
        return entry

    def _create_summary_entry(self, regrade_ids: list[str]) -> ResultsEntry:
        lines = [
            f"{format_points(self.score)} of {format_points(self.hidden.result.max_score)} "
            "points for the code."
        ]
        if regrade_ids:
            lines.append(f"This is not final: the staff will grade {format_list(regrade_ids)} again.")
        lines += self._format_notes(self.hidden.notes)
        return _create_text_entry("Score: not final" if regrade_ids else "Score", lines, "after_published")

    def _create_staff_entry(self, regrade_ids: list[str]) -> ResultsEntry:
        lines = [
            f"Grade again with `grader grade`: {', '.join(regrade_ids)}.",
            *list_messages(self.diagnostics, "staff"),
            "The autograder's own output has the details.",
        ]
        entry = _create_text_entry("For staff: NEEDS ATTENTION", lines, "hidden")
        entry.status = "failed"
        return entry


def _create_text_entry(name: str, lines: list[str], visibility: Visibility) -> ResultsEntry:
    return ResultsEntry(name, escape_control_characters("\n".join(lines)), visibility, "text")


def _format_title(problem: ProblemResult) -> str:
    if problem.extra:
        return f"{problem.title} (extra credit, up to {format_points(problem.max_score)})"
    return problem.title


def _render_feedback_lines(problem: ProblemResult) -> Iterator[str]:
    status_labels = [STATUS_LABELS[part.status] for part in problem.parts]
    yield problem.feedback
    if len(set(status_labels)) > 1:
        for part, status_label in zip(problem.parts, status_labels, strict=True):
            yield (
                f"  {part.title}: {status_label}, {format_points(part.score)} "
                f"/ {format_points(part.max_score)}"
            )
    if problem.example:
        yield "\nFrom the public cases:"
        yield from format_failing_case(problem.example, problem.feedback)
