"""The commands that list, choose and withdraw attempts."""

from pathlib import Path
from typing import Any

import click

import grader
from grader.cli.options import PATH, Decorator, output_directory_argument
from grader.text import format_list, format_points, pluralize
lazy from grader.api.report import ReportResult
lazy from grader.cli.class_summary import print_changes
lazy from grader.cli.terminal import print_table, print_text

reason_option: Decorator = click.option("--reason", default="", metavar="TEXT", help="For the history.")


@click.command()
@output_directory_argument
@click.argument("student", required=False)
@click.option(
    "--extract", type=(int, PATH), metavar="N DIRECTORY", help="Write the files of attempt N there."
)
def attempts(out: Path, student: str | None, extract: tuple[int, Path] | None) -> None:
    """List the downloads and attempts in the gradebook."""
    if extract:
        print_text(f"Wrote {pluralize(len(grader.extract_attempt(out, *extract)), 'file')} in {extract[1]}.")
        return
    attempt_rows = [
        [
            str(attempt.id),
            format_list(attempt.student_ids, 3) or attempt.submission_id,
            str(attempt.download_id),
            attempt.submitted_at[:16].replace("T", " "),
            format_points(attempt.score),
            attempt.state,
        ]
        for attempt in grader.list_attempts(out, student)
    ]
    print_table(
        ["Attempt", "Student", "Download", "Submitted", "Score", "State"], attempt_rows, numeric=(0, 2, 4)
    )
    download_rows = [
        [
            str(download.id),
            download.name,
            download.imported_at[:16].replace("T", " "),
            str(download.attempt_count),
            "withdrawn" if download.is_withdrawn else "",
        ]
        for download in grader.list_downloads(out)
    ]
    print_text("")
    print_table(["Download", "Name", "Imported (UTC)", "Attempts", "State"], download_rows, numeric=(0, 3))


@click.command()
@output_directory_argument
@click.argument("attempt", type=int)
@click.option("--undo", is_flag=True, help="Let the policy decide again.")
@reason_option
def choose(**options: Any) -> None:
    """Make an attempt the one that counts. ATTEMPT is its number in `grader attempts`."""
    _print_result(grader.choose_attempt(**options))


@click.command()
@output_directory_argument
@click.option("--attempt", type=int, metavar="N", help="Its number in `grader attempts`.")
@click.option("--download", type=int, metavar="N", help="Its number in `grader attempts`.")
@click.option("--undo", is_flag=True, help="Restore it.")
@reason_option
def withdraw(**options: Any) -> None:
    """Exclude an attempt or a whole download from the grades. Nothing is deleted."""
    _print_result(grader.withdraw(**options))


def _print_result(result: ReportResult) -> None:
    print_changes(result.changes, dry_run=False)
    print_text(result.overview.format_state_counts(), "bold")
