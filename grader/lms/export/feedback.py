"""The files of a feedback archive. `grader.api` renders the reports, and the adapter names the files."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple, Protocol

from grader.course.release.zip_files import create_zip
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_grade import StudentGrade
from grader.lms.adapter import LmsAdapter
from grader.lms.export.diagnostics import MAX_LISTED_ITEMS, create_warning
from grader.models.diagnostics import Diagnostic
from grader.text import format_list

REPORT_FILE_NAME = "report.html"


class FeedbackReport(Protocol):
    """The report on one submission."""

    def render_html(self) -> bytes:
        """Return the report as an HTML page."""

    def render_text(self) -> str:
        """Return the report as plain text."""


class FeedbackFile(NamedTuple):
    """A `path` in the archive, and the grades of the `members` who receive that file."""

    path: str
    members: list[StudentGrade]

    def render(self, report: FeedbackReport) -> bytes:
        """Return `report` in the format that the suffix of `path` selects."""
        return FEEDBACK_FORMATS[PurePosixPath(self.path).suffix.lower()](report)


def list_feedback_files(
    grades: AssignmentGrades, adapter: LmsAdapter
) -> tuple[list[FeedbackFile], list[Diagnostic]]:
    """Return a file for each submission in `grades` that `adapter` can reach, and a warning for the rest."""
    if not adapter.has_feedback_archive:
        return [], []
    files = []
    unreachable_ids_by_reason: dict[str, list[str]] = {}
    for submission, members in grades.by_submission.items():
        if submission.platform == adapter.name and (path := adapter.locate_feedback(submission)):
            files.append(FeedbackFile(path, members))
        else:
            reason = (
                "no file of theirs has a name and type that can hold a report"
                if submission.platform == adapter.name
                else "their work was not graded from such a download"
            )
            unreachable_ids_by_reason.setdefault(reason, []).extend(member.id for member in members)
    return files, [
        create_warning(
            "feedback_undeliverable",
            f"No feedback can be uploaded for {format_list(ids, MAX_LISTED_ITEMS)}: {adapter.title} matches "
            f"feedback by the file names in its download, and {reason}. Send theirs from reports/.",
        )
        for reason, ids in unreachable_ids_by_reason.items()
    ]


def _render_text(report: FeedbackReport, line_prefix: str = "") -> bytes:
    return "".join(
        f"{line_prefix}{line}".rstrip() + "\n" for line in report.render_text().split("\n")
    ).encode()


def _render_notebook(report: FeedbackReport) -> bytes:
    cell = {"cell_type": "markdown", "metadata": {}, "source": _render_text(report, "    ").decode()}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


# By suffix, the most readable first.
FEEDBACK_FORMATS: dict[str, Callable[[FeedbackReport], bytes]] = {
    ".html": lambda report: report.render_html(),
    ".zip": lambda report: create_zip({REPORT_FILE_NAME: report.render_html()}),
    ".ipynb": _render_notebook,
    ".py": partial(_render_text, line_prefix="# "),
    ".txt": _render_text,
    ".md": partial(_render_text, line_prefix="    "),
}
