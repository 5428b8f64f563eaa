"""The command `python -m benchmarks.importing`."""

import compileall
import platform
import tempfile
from pathlib import Path

import click

import grader
from benchmarks.importing.comparison import compare_with_tool
from benchmarks.importing.tools import TOOLS
from benchmarks.peers.graders.base import GraderRun
from benchmarks.peers.graders.cv_grader import CvGraderRun
from benchmarks.peers.processes import WORKER_COUNT, CommandRunner

_TOOLS_BY_NAME = {tool.peer.name: tool for tool in TOOLS}


@click.command()
@click.option(
    "--submissions", "submission_count", default=100, type=click.IntRange(1), help="How many to time."
)
@click.option(
    "--tool", "tool_names", multiple=True, type=click.Choice(_TOOLS_BY_NAME), help="By default, each of them."
)
def main(submission_count: int, tool_names: tuple[str, ...]) -> None:
    """Compare cv-grader with nbgrader and Otter on their own notebooks, in scores and in time."""
    tools = [_TOOLS_BY_NAME[name] for name in dict.fromkeys(tool_names or _TOOLS_BY_NAME)]
    for tool in tools:
        tool.peer.install()
    compileall.compile_dir(Path(grader.__file__).parent, quiet=1)  # as pip does for the tools
    grader_classes: list[type[GraderRun]] = [CvGraderRun, *(tool.peer for tool in tools)]
    for grader_class in grader_classes:
        versions = f"{grader_class.get_version(grader_class.name)}, NumPy {grader_class.get_version('numpy')}"
        click.echo(f"{grader_class.name} {versions}, Python {platform.python_version()}")
    click.echo(f"\n{submission_count} submissions, {WORKER_COUNT} workers.\n")
    click.echo(
        "| Tool | The tool, s | `grader grade`, s | Times as fast | `grader import`, s | Each `grade`, s |"
    )
    click.echo("|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as name:
        runner = CommandRunner(Path(name) / "home")
        for tool in tools:
            times = compare_with_tool(tool, submission_count, Path(name) / tool.peer.name, runner)
            grade_seconds = times.median_grade_seconds
            run_times = ", ".join(f"{seconds:.2f}" for seconds in times.grade_seconds)
            click.echo(
                f"| {tool.peer.name} | {times.tool_seconds:.1f} | {grade_seconds:.2f} "
                f"| {times.tool_seconds / grade_seconds:.1f} | {times.import_seconds:.2f} | {run_times} |"
            )
    click.echo("\nEvery score of every run is equal to the tool's, and to the expected one.")


if __name__ == "__main__":
    main()
