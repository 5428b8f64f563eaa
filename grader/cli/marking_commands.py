"""The command that marks written questions: `grader mark`."""

import sys
from pathlib import Path

import click

import grader
from grader.cli.options import PATH, output_directory_argument
from grader.text import pluralize
lazy from grader.cli.class_summary import print_changes
lazy from grader.cli.terminal import print_text


@click.command()
@output_directory_argument
@click.option("--marker", metavar="NAME", help="Whose marks these are. Default: your login name.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free port.", metavar="N")
@click.option("--write-csv", type=PATH, metavar="FILE", help="Write a sheet to fill in.")
@click.option("--csv", "sheet", type=PATH, metavar="FILE", help="Import marks from this sheet.")
@click.option("--packet", type=PATH, metavar="FILE", help="Write a packet for another marker.")
@click.option("--question", "questions", multiple=True, metavar="ID", help="For the packet. May be repeated.")
@click.option("--student", "students", multiple=True, metavar="ID", help="For the packet. May be repeated.")
@click.option(
    "--split", type=click.IntRange(1, 999), default=1, metavar="N", help="Split the students over N packets."
)
@click.option(
    "--merge",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="Merge the marks of this packet. May be repeated.",
)
def mark(
    out: Path,
    marker: str | None,
    port: int,
    write_csv: Path | None,
    sheet: Path | None,
    packet: Path | None,
    questions: tuple[str, ...],
    students: tuple[str, ...],
    split: int,
    merge: tuple[Path, ...],
) -> None:
    """Mark the written questions, on a local web page. DIR may be a packet."""
    if sum(map(bool, [write_csv, sheet, packet, merge])) > 1:
        raise click.UsageError("Give only one of --write-csv, --csv, --packet and --merge.")
    if not packet and (questions or students or split > 1):
        raise click.UsageError("--question, --student and --split go with --packet.")
    if write_csv:
        grader.write_mark_sheet(out, write_csv)
        print_text(f"Fill in {write_csv}, and give it back with --csv. An empty cell changes nothing.")
    elif sheet:
        mark_count, (overview, changes) = grader.enter_marks(out, sheet, marker=marker)
        print_text(f"Entered {pluralize(mark_count, 'mark')}. {overview.format_state_counts()}", "bold")
        print_changes(changes, dry_run=False)
    elif packet:
        paths = grader.write_packets(out, packet, questions=questions, students=students, split=split)
        print_text(f"Wrote {', '.join(map(str, paths))}. For staff only: packets hold the model answers.")
        print_text("A marker opens one with `grader mark FILE`, and sends the same file back for --merge.")
    elif merge:
        merged_count, conflicts, (overview, changes) = grader.merge_packets(out, merge)
        print_text(f"Merged {pluralize(merged_count, 'change')}. {overview.format_state_counts()}", "bold")
        print_changes(changes, dry_run=False)
        for (kind, question_id, subject_id), _, other_marker, _ in conflicts:
            subject = "a rubric item" if kind == "item" else subject_id
            print_text(f"Merge conflict on {question_id}: {other_marker} differs on {subject}.", "yellow")
        if conflicts:
            print_text("Nothing was overwritten.")
        for error in overview.grades.errors:
            print_text(error.message, "yellow")
    else:
        grader.mark(out, marker=marker, port=port, on_ready=_print_and_open_url)


def _print_and_open_url(url: str) -> None:
    click.echo(f"Open {url}\nEvery action is saved at once. Ctrl-C ends.")
    if sys.stdout.isatty():
        click.launch(url)
