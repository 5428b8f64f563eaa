"""The table of which grader gives each awkward submission its expected score."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.peers.assignment import BenchmarkAssignment
from benchmarks.peers.awkward.access import generate_access_rows, open_listener
from benchmarks.peers.awkward.code import generate_code_rows
from benchmarks.peers.awkward.files import generate_file_rows, generate_notebook_rows
from benchmarks.peers.awkward.rows import AwkwardRow, RowFactory
from benchmarks.peers.graders.base import GraderRun
from benchmarks.peers.graders.cv_grader import CvGraderRun
from benchmarks.peers.processes import CommandRunner

CORRECT_VERDICT, NOT_APPLICABLE = "yes", "n/a"


def format_verdict(row: AwkwardRow, score: float | None) -> str:
    """Return the table cell for a grader that gave `row` the `score`."""
    # No result counts as correct if the expected score is 0.
    if (score or 0) == row.submission.score:
        return CORRECT_VERDICT
    return "no result" if score is None else f"gives {score:g}"


def _collect_verdicts(grader: GraderRun, rows: list[AwkwardRow], runner: CommandRunner) -> dict[str, str]:
    rows_by_student = {
        f"s{number:02}": row
        for number, row in enumerate(rows)
        if isinstance(grader, CvGraderRun) or type(grader) in row.peers
    }
    _, scores = grader.grade({student: row.submission for student, row in rows_by_student.items()}, runner)
    return {row.title: format_verdict(row, scores.get(student)) for student, row in rows_by_student.items()}


def _format_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def render_awkward_table(
    assignment: BenchmarkAssignment,
    grader_classes: Sequence[type[GraderRun]],
    directory: Path,
    runner: CommandRunner,
) -> Iterator[str]:
    """Yield the Markdown table for `assignment`. `grader_classes` work in `directory`, under `runner`."""
    factory = RowFactory(assignment)
    with open_listener() as listener:
        sections = {
            "Code": list(generate_code_rows(factory)),
            "Access": list(generate_access_rows(factory, directory / "planted", listener)),
            "Notebooks": list(generate_notebook_rows(factory)),
            "Files": list(generate_file_rows(factory)),
        }
        all_rows = [row for rows in sections.values() for row in rows]
        columns = [
            _collect_verdicts(
                grader_class(assignment, directory / grader_class.name, awkward=True), all_rows, runner
            )
            for grader_class in grader_classes
        ]
    yield _format_row("Submission", "Expected", *(grader_class.name for grader_class in grader_classes))
    yield "|---" * (2 + len(grader_classes)) + "|"
    for section, rows in sections.items():
        section_columns = [[column[row.title] for row in rows if row.title in column] for column in columns]
        counts = (f"**{verdicts.count(CORRECT_VERDICT)} of {len(verdicts)}**" for verdicts in section_columns)
        yield _format_row(f"**{section}**", "", *counts)
        for row in rows:
            cells = (column.get(row.title, NOT_APPLICABLE) for column in columns)
            yield _format_row(row.title, f"{row.submission.score:g}", *cells)
