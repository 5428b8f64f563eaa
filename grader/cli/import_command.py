"""`grader import`, and the report that it prints."""

from itertools import groupby
from pathlib import Path

import click

import grader
from grader.cli.options import PATH, course_option, jobs_option
from grader.text import format_list, format_points, pluralize
lazy from grader.cli.terminal import print_text, show_progress_bar
lazy from grader.course.authoring.layout import find_course_root
lazy from grader.course.importing.summaries import ImportedQuestion, ImportResult

_MAX_ID_WIDTH = 40


@click.command("import")
@click.argument("source", metavar="NOTEBOOK_OR_DIRECTORY", type=PATH)
@click.option("--name", metavar="NAME", help="The assignment's name. By default, that of the source.")
@jobs_option
@course_option
def import_assignments(source: Path, name: str | None, jobs: int | None) -> None:
    """Import nbgrader or Otter master notebooks."""
    root = click.get_current_context().meta.get("course") or find_course_root() or Path()
    is_new_course = not Path(root, "course.toml").exists()
    with show_progress_bar() as progress:
        results = grader.import_assignments(root, source, name=name, jobs=jobs, progress=progress)
    if is_new_course:
        print_text(f"Started a course in {Path(root).resolve()}.")
    for result in results:
        _print_result(result)
    name = results[0].name if len(results) == 1 else "NAME"
    print_text(
        f"\nNext: `grader release {name} --out handouts`, or `grader grade {name} DOWNLOAD --out results`."
    )


def _print_result(result: ImportResult) -> None:
    print_text(f"\n{result.name}: imported to assignments/{result.name}", "bold")
    # Not a table of `rich`, which would cut a long id to fit the terminal.
    id_width = min(max(len(question.id) for question in result.questions), _MAX_ID_WIDTH)
    for notebook, questions in groupby(result.questions, lambda question: question.notebook):
        print_text(f"{notebook}:")
        for question in questions:
            columns = f"{question.id:{id_width}} {format_points(question.points):>6}"
            print_text(
                f"  {columns}  {_describe_question(question)}", "yellow" * (question.kind == "omitted")
            )
    points_by_kind: dict[str, float] = {}
    for question in result.questions:
        points_by_kind[question.kind] = points_by_kind.get(question.kind, 0) + question.points
    totals = ", ".join(f"{format_points(points)} {kind}" for kind, points in points_by_kind.items())
    print_text(f"Points: {totals}.", "bold yellow" if "omitted" in points_by_kind else "bold")
    if test_count := sum(question.test_count for question in result.questions):
        judged_count = sum(question.judged_test_count for question in result.questions)
        print_text(
            f"Judged outside the student's process: {judged_count} of {pluralize(test_count, 'test')}."
        )
    for label, names in (("Files", result.files), ("Packages", result.packages)):
        if names:
            print_text(f"{label}: {format_list(names, 12)}.")
    if result.kept_files:
        print_text(f"Kept with your edits, and not replaced: {format_list(result.kept_files, 50)}.", "yellow")
    for question in result.questions:
        if question.notes:
            print_text(
                f"- {question.id}: {' '.join(question.notes)}", "yellow" * (question.kind == "omitted")
            )
    for note in result.notes:
        print_text(f"- {note}")


def _describe_question(question: ImportedQuestion) -> str:
    if question.kind != "automatic":
        return "a written question" if question.kind == "written" else "OMITTED: see below"
    hidden_text = f", {question.hidden_test_count} hidden" if question.hidden_test_count else ""
    return f"a problem with {pluralize(question.test_count, 'test')}{hidden_text}"
