"""The commands that grade a class, and that report, explain and export its grades."""

import gc
from pathlib import Path
from typing import Any

import click

import grader
from grader.cli.options import (
    PATH,
    Decorator,
    course_option,
    jobs_option,
    open_selected_course,
    output_directory_argument,
)
from grader.lms.registry import EXPORT_TARGETS, LMS_REGISTRATIONS
lazy from grader.api.grade import GradeResult
lazy from grader.cli.class_summary import print_changes, print_run_counts, print_summary
lazy from grader.cli.terminal import print_text, show_progress_bar
lazy from grader.reports.explanation import format_history
lazy from grader.text import pluralize

_GC_THRESHOLD = 50_000  # allocations: a class makes many objects and few reference cycles
_LMS_TITLES = [registration.title for registration in LMS_REGISTRATIONS]
_GRADE_HELP = f"""Grade a class.

SUBMISSIONS is the download of {", ".join(_LMS_TITLES[:-1])} or {_LMS_TITLES[-1]}, zipped or unpacked.
Or it is a directory with one directory, archive, .py or .ipynb per student, named by student id.
Without it, the submissions in the gradebook are graded again.
"""
roster_option: Decorator = click.option(
    "--roster",
    type=PATH,
    metavar="FILE",
    help="The LMS's gradebook export, or a plain CSV. It is remembered.",
)
dry_run_option: Decorator = click.option(
    "--dry-run", is_flag=True, help="List the scores that would move, and change nothing."
)


@click.command(help=_GRADE_HELP)
@click.argument("assignment")
@click.argument("submissions", type=PATH, required=False)
@click.option("--out", required=True, type=PATH, metavar="DIR", help="The output directory.")
@roster_option
@click.option("--only", multiple=True, metavar="PROBLEM", help="Grade this problem alone. May be repeated.")
@click.option(
    "--student", "students", multiple=True, metavar="ID", help="Grade this student alone. May be repeated."
)
@click.option("--force", is_flag=True, help="Also run submissions whose results are up to date.")
@dry_run_option
@click.option(
    "--trust-download", is_flag=True, help="Import a download that seems older, or another assignment's."
)
@click.option("--no-sandbox", is_flag=True, help="Run the code unconfined, with your account's permissions.")
@click.option("--cluster", metavar="ADDRESS", help="Run the code on this Dask scheduler: tls://HOST:PORT.")
@jobs_option
@course_option
def grade(no_sandbox: bool, **options: Any) -> None:
    gc.set_threshold(_GC_THRESHOLD)
    with show_progress_bar() as progress:
        result = grader.grade(open_selected_course(), sandbox=not no_sandbox, progress=progress, **options)
    _print_result_and_exit(result, options["dry_run"])


@click.command()
@click.option(
    "--out", default="demo-results", show_default=True, type=PATH, metavar="DIR", help="The output directory."
)
@jobs_option
@course_option
def demo(out: Path, jobs: int | None) -> None:
    """Generate demo submissions for this course, and grade them."""
    with show_progress_bar() as progress:
        result = grader.demo(open_selected_course(), out, jobs=jobs, progress=progress)
    _print_result_and_exit(result, dry_run=False)


def _print_result_and_exit(result: GradeResult, dry_run: bool) -> None:
    print_run_counts(result.overview, result.graded_count, result.unchanged_count)
    print_changes(result.changes, dry_run)
    if not dry_run:
        print_summary(result.overview, result.output_directory)
    for note in result.notes:
        print_text(note, "yellow")
    click.get_current_context().exit(int(result.overview.has_faults))


@click.command()
@output_directory_argument
@roster_option
@dry_run_option
def report(out: Path, roster: Path | None, dry_run: bool) -> None:
    """Apply a changed policy or roster, and write the reports again."""
    overview, changes = grader.report(out, roster=roster, dry_run=dry_run)
    print_changes(changes, dry_run)
    if not dry_run:
        print_summary(overview, out)


@click.command()
@output_directory_argument
@click.argument("student")
@click.argument("problem", required=False)
def explain(out: Path, student: str, problem: str | None) -> None:
    """Show how a student's grade was computed. For staff: it quotes hidden cases."""
    print_text(grader.explain(out, student, problem))


@click.command()
@output_directory_argument
@click.argument("student", required=False)
def history(out: Path, student: str | None) -> None:
    """List every change of a score."""
    print_text("\n".join(format_history(grader.history(out, student))) or "No score has been given yet.")


@click.command()
@output_directory_argument
@click.option("--to", required=True, type=click.Choice(EXPORT_TARGETS, case_sensitive=False))
@roster_option
@click.option("--column", metavar="TITLE", help="The assignment's title in the LMS. It is remembered.")
@click.option("--automatic-only", is_flag=True, help="Leave out the written questions.")
@click.option("--missing-as-zero", is_flag=True, help="Give 0 to students with no submission.")
@click.option("--scale", is_flag=True, help="Scale the scores to the LMS's maximum.")
def export(**options: Any) -> None:
    """Write the LMS's import file, and its feedback archive."""
    result = grader.export(**options)
    print_changes(result.changes, dry_run=False)
    for notice in result.notices:
        print_text(notice, "yellow")
    print_text(
        f"Import {result.grades}: {pluralize(result.students, 'grade')} for '{result.column}'.", "bold"
    )
    if result.feedback:
        print_text(f"Upload {result.feedback} as feedback.", "bold")
