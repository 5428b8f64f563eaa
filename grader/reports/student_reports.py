"""Renders a student's report as HTML and as plain text."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from markupsafe import Markup

from grader.gradebook.database.assignment import AssignmentInfo
from grader.models.results import ProblemResult, StudentResult
from grader.templating.pages import get_environment, render_page
from grader.text import format_points

_STATE_MESSAGES = {
    "not marked": "There is no final score yet, because the written questions are still being marked.",
    "no submission": "Nothing was submitted.",
    "excused": "You are excused from this assignment.",
    "grader fault": "There is no total yet: the grader failed on part of this work. That is not your fault.",
    "on hold": "There is no final score yet, because the staff have something to check.",
}
_DIGEST_PATTERN = re.compile(rb'name="grader-report" content="(\w+)"')


def get_file_stem(student_id: str) -> str:
    """Return `student_id`, or a sanitized form with a hash if it is too long or invalid as a file name."""
    if len(student_id.encode()) <= 200 and not re.search(r"[\\/:]|^\.", student_id):
        return student_id
    prefix = re.sub(r"[^A-Za-z0-9]", "_", student_id[:40])
    return f"{prefix}-{hashlib.sha256(student_id.encode()).hexdigest()[:12]}"


def render_report_page(
    assignment_info: AssignmentInfo, result: StudentResult, student_name: str, digest: str = ""
) -> bytes:
    """Return the HTML report of `result`, headed by `assignment_info` and `student_name`.

    `digest` is embedded for `read_report_digest`.
    """
    return render_page(
        "report.html",
        result=result,
        self_test=None,
        title=assignment_info.title,
        caption=assignment_info.caption,
        student_name=student_name,
        digest=digest,
        state_messages=_STATE_MESSAGES,
        render_cached_details=_render_cached_details,
    ).encode()


def _render_cached_details(problem: ProblemResult) -> Markup:
    return _render_encoded_details(msgspec.msgpack.encode(problem))


@lru_cache(4096)
def _render_encoded_details(encoded_problem: bytes) -> Markup:
    """Render the details of `encoded_problem`. Many are identical, such as for an unanswered problem."""
    macros: Any = get_environment().get_template("parts.html").module
    return macros.render_details(msgspec.msgpack.decode(encoded_problem, type=ProblemResult), None)


def compute_report_digest(assignment_info: AssignmentInfo, encoded_result: bytes, student_name: str) -> str:
    """Return a digest of `assignment_info`, `encoded_result`, `student_name` and the rendering code.

    A report that already has this digest need not be rendered again.
    """
    header = f"{assignment_info.title}\n{assignment_info.caption}\n{student_name}\n".encode()
    return hashlib.sha256(_compute_renderer_digest() + header + encoded_result).hexdigest()[:24]


def read_report_digest(report_path: Path) -> str | None:
    """Return the digest in the file `report_path`, or None if it is unreadable or not a report."""
    try:
        with report_path.open("rb") as file:
            match = _DIGEST_PATTERN.search(file.read(200))
    except OSError:
        return None
    return match[1].decode() if match else None


@cache
def _compute_renderer_digest() -> bytes:
    """Return a digest of the code and templates that reports are rendered with."""
    package_directory = Path(__file__).parents[1]
    patterns = "reports/*.py", "templating/*.py", "templating/templates/*.*", "tex/*.py", "student/*.py"
    sources = sorted(path for pattern in patterns for path in package_directory.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def format_report_lines(assignment_info: AssignmentInfo, result: StudentResult) -> Iterator[str]:
    """Yield the lines of the plain-text report of `result`, with the title from `assignment_info`."""
    final_grade = result.final
    assert final_grade
    if final_grade.score is None:
        yield f"{assignment_info.title}: {_STATE_MESSAGES[final_grade.state]}"
    else:
        score = f"{format_points(final_grade.score)} of {format_points(final_grade.max_score)}"
        yield f"{assignment_info.title}: {score}"
    yield from final_grade.notes
    if final_grade.late_penalty:
        yield f"Late penalty: {format_points(final_grade.late_penalty)}"
    for problem in result.problems:
        if problem.status != "passed" or problem.adjusted:
            feedback = problem.feedback if problem.score != problem.max_score else ""
            explanation = f"{problem.adjusted} {feedback}".strip()
            yield (
                f"{problem.title}, {format_points(problem.score)} of "
                f"{format_points(problem.max_score)}. {explanation}"
            )
    if passed_count := sum(problem.status == "passed" for problem in result.problems):
        yield f"Passed: {passed_count} of {len(result.problems)} problems."
    for question in final_grade.written:
        score = f"{format_points(question.score)} of {format_points(question.max_score)}"
        yield " ".join([f"{question.title} (written), {score}.", *question.comments])
    yield from result.notes
