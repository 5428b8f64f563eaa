"""Time grading a class again after one student has resubmitted. docs/speed.md has the method."""

import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from statistics import median

import click

import grader
from benchmarks.batch import ASSIGNMENT, SHORT_PROBLEMS, time_command, write_class


def time_reruns(size: int, jobs: int, rounds: int, problems: Collection[str]) -> tuple[float, float, float]:
    """Return the seconds of the first run, and the medians of startup and of a rerun over `rounds`.

    The class has `size` submissions to `problems`, and is graded with `jobs` workers.
    """
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_class(directory / "class", size, problems)
        first_seconds = time_command(directory / "class", directory / "out", jobs)
        (directory / "nobody/s0000").mkdir(parents=True)
        startup_times, rerun_times = [], []
        for number in range(rounds):
            shutil.rmtree(directory / "empty", ignore_errors=True)
            startup_times.append(time_command(directory / "nobody", directory / "empty", jobs))
            source_path = directory / f"class/s{number:04}/answers.py"
            source_path.write_text(
                source_path.read_text("utf-8") + "\n\n\ndef cube_shell(d, eps):\n    return -1\n", "utf-8"
            )
            rerun_times.append(time_command(directory / "class", directory / "out", jobs))
            if "return -1" not in grader.explain(directory / "out", f"s{number:04}", "cube_shell"):
                raise click.ClickException("The new submission was not graded, so the time means nothing.")
    return first_seconds, median(startup_times), median(rerun_times)


@click.command()
@click.option("--size", default=300, help="How many submissions.")
@click.option("--jobs", default=2, help="How many workers.")
@click.option("--rounds", default=9, help="How many reruns.")
def main(size: int, jobs: int, rounds: int) -> None:
    """Time a rerun after one resubmission."""
    grader.build(grader.open_course(), ASSIGNMENT, check=True)
    for title, problems in (("three short problems", SHORT_PROBLEMS), ("all problems", ())):
        first_seconds, startup_seconds, rerun_seconds = time_reruns(size, jobs, rounds, problems)
        click.echo(
            f"{title}: first run {first_seconds:.2f} s, start-up {startup_seconds:.2f} s, "
            f"rerun {rerun_seconds:.2f} s, "
            f"which is start-up plus {(rerun_seconds - startup_seconds) / first_seconds:.1%} of the first run"
        )


if __name__ == "__main__":
    main()
