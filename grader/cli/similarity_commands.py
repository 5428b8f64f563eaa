"""The `similar` command."""

from pathlib import Path

import click

from grader.cli.options import PATH, output_directory_argument
from grader.text import format_list
lazy from grader.api import similarity
lazy from grader.cli.terminal import print_text


@click.command()
@output_directory_argument
@click.option(
    "--earlier", multiple=True, type=PATH, metavar="DIR", help="An earlier term's results. May be repeated."
)
@click.option(
    "--top",
    default=20,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="How many pairs to list.",
)
def similar(out: Path, earlier: tuple[Path, ...], top: int) -> None:
    """Rank pairs of submissions by the code that they share. It changes no score."""
    result = similarity.similar(out, earlier=earlier, top=top)
    print_text(result.summary, "bold")
    for rank, pair in enumerate(result.pairs, 1):
        problems = format_list((answer.problem for answer in pair.answers), 3)
        line = f"{rank:3}. {pair.first} and {pair.second}: {int(pair.score)}, {pair.verdict}. In {problems}."
        print_text(line, "red" if pair.verdict == "flagged" else "")
    for diagnostic in result.diagnostics:
        print_text(diagnostic.message, "yellow")
    print_text(
        f"A score is no proof. Read the code side by side in {result.page_path}, which is for staff only."
    )
