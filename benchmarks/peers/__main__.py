"""The command `python -m benchmarks.peers`."""

import platform
import tempfile
from pathlib import Path

import click

from benchmarks.peers.assignment import build_assignment
from benchmarks.peers.awkward.rows import PEERS
from benchmarks.peers.awkward.table import render_awkward_table
from benchmarks.peers.graders.base import GraderRun, PeerRun
from benchmarks.peers.graders.cv_grader import CvGraderRun
from benchmarks.peers.processes import CommandRunner
from benchmarks.peers.timing import render_timing_table

_PEER_NAMES = ",".join(peer.name for peer in PEERS)


def select_peers(names: str) -> list[type[PeerRun]]:
    """Return the peers whose name starts with one of the comma-separated `names`."""
    prefixes = tuple(names.replace(",", " ").split())
    for prefix in prefixes:
        if not any(peer.name.startswith(prefix) for peer in PEERS):
            raise click.BadParameter(f"{prefix} is none of {_PEER_NAMES}.", param_hint="--peers")
    return [peer for peer in PEERS if peer.name.startswith(prefixes)]


@click.command()
@click.option("--size", default=300, type=click.IntRange(0), help="How many submissions to time, or 0.")
@click.option("--peers", "names", default=_PEER_NAMES, help=f'Some of {_PEER_NAMES}, or "" for none.')
@click.option("--packages", is_flag=True, help="Allow SciPy and Matplotlib too, as a course does by default.")
@click.option(
    "--awkward/--no-awkward",
    default=None,
    help="Grade the awkward submissions. On, unless this grader is timed alone.",
)
def main(size: int, names: str, packages: bool, awkward: bool | None) -> None:
    """Compare cv-grader with other graders, in time and in scores."""
    peers = select_peers(names)
    if awkward is None:
        awkward = bool(peers) or not size
    for peer in peers:
        peer.install()
    grader_classes: list[type[GraderRun]] = [CvGraderRun, *peers]
    for grader_class in grader_classes:
        versions = f"{grader_class.get_version(grader_class.name)}, NumPy {grader_class.get_version('numpy')}"
        click.echo(f"{grader_class.name} {versions}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        assignment, runner = (
            build_assignment(directory / "course", packages),
            CommandRunner(directory / "home"),
        )
        click.echo(f"The course allows {', '.join(assignment.suites.hidden.packages)}.")
        if size:
            lines = render_timing_table(assignment, size, grader_classes, directory / "ordinary", runner)
            click.echo("\n".join(["", *lines]))
        if awkward:
            lines = render_awkward_table(assignment, grader_classes, directory / "awkward", runner)
            click.echo("\n".join(["", *lines]))


if __name__ == "__main__":
    main()
