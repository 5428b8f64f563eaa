"""Time one exercise with NumPy, pandas and PyTorch, against importing each library once.

Run it as `python -m benchmarks.libraries`. A library that is not installed is skipped.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import click


class Exercise(NamedTuple):
    """How a library converts the array `data` to an argument, and standardizes the columns of `x`."""

    argument: str
    answer: str


EXERCISES = {
    "numpy": Exercise("data", "(x - x.mean(0)) / x.std(0, ddof=1)"),
    "pandas": Exercise("pandas.DataFrame(data).add_prefix('x')", "(x - x.mean()) / x.std()"),
    "torch": Exercise("torch.tensor(data).float()", "(x - x.mean(0)) / x.std(0)"),
}
CHECK_TEMPLATE = """\
import {library}
from grader import case, problem
from solutions import scaling

standardize = problem("standardize", scaling.standardize, points=1, hint="Work on columns.")

@standardize.cases
def _(rng):
    for row_count in (3, 10, 30, 100, 300):
        data = rng.normal(5, 2, (row_count, 4))
        yield case("columns", {argument})
"""
SMALL_CLASS_SIZE = 10


def write_files(directory: Path, files: dict[str, str]) -> None:
    """Write `files`, which maps relative paths to texts, into `directory`."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, "utf-8")


def format_answer(library: str, number: int) -> str:
    """Return a correct module for `library`. `number` makes it unique, so that no cache could serve it."""
    return (
        f"import {library}\n\ndef standardize(x):\n    _ = {number}\n    return {EXERCISES[library].answer}\n"
    )


def build_course(directory: Path, library: str) -> None:
    """Write and build a course in `directory`, whose assignment `scaling` uses `library`."""
    files = {
        "course.toml": f'title = "Benchmark"\nhidden_seed = 1\npackages = ["{library}"]\n',
        "solutions/scaling.py": format_answer(library, -1),
        "assignments/scaling/assignment.toml": 'title = "Scaling"\n',
        "assignments/scaling/standardize.md": "# Standardize the columns\n",
        "assignments/scaling/check.py": CHECK_TEMPLATE.format(
            library=library, argument=EXERCISES[library].argument
        ),
    }
    write_files(directory, files)
    time_python("-m", "grader", "--course", str(directory), "build")


def time_python(*arguments: str) -> float:
    """Run a new interpreter with `arguments` and one BLAS thread, and return its seconds."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, env=environment, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_grading(course: Path, library: str, size: int, jobs: int) -> float:
    """Return the seconds to grade `size` answers for `library` in `course` with `jobs` workers."""
    with tempfile.TemporaryDirectory() as directory:
        submissions, out = Path(directory, "submissions"), Path(directory, "out")
        write_files(submissions, {f"s{n:04}/scaling.py": format_answer(library, n) for n in range(size)})
        arguments = ["grade", "scaling", str(submissions), "--out", str(out), "--jobs", str(jobs)]
        seconds = time_python("-m", "grader", "--course", str(course), *arguments)
        rows = csv.DictReader((out / "grades.csv").read_text("utf-8").splitlines())
        if [float(row["score"]) for row in rows] != [1] * size:
            raise click.ClickException("The grades are wrong, so the time means nothing.")
    return seconds


@click.command()
@click.option("--size", default=1000, type=click.IntRange(2 * SMALL_CLASS_SIZE), help="How many submissions.")
@click.option("--jobs", default=2, help="How many workers.")
def main(size: int, jobs: int) -> None:
    """Time one exercise with each library. The cost of a submission excludes that of a small class."""
    click.echo(f"{size} submissions, {jobs} workers")
    click.echo("library  start-up, s  ms a submission  times NumPy's  import, ms  fraction of an import")
    milliseconds_by_library = {}
    for library in EXERCISES:
        if not find_spec(library):
            click.echo(f"{library:8} is not installed")
            continue
        with tempfile.TemporaryDirectory() as directory:
            course = Path(directory)
            build_course(course, library)
            startup_seconds = time_grading(course, library, SMALL_CLASS_SIZE, jobs)
            seconds = time_grading(course, library, size, jobs) - startup_seconds
        milliseconds = milliseconds_by_library[library] = 1000 * seconds / (size - SMALL_CLASS_SIZE)
        import_milliseconds = 1000 * min(time_python("-c", f"import {library}") for _ in range(3))
        click.echo(
            f"{library:7}{startup_seconds:13.2f}{milliseconds:17.1f}"
            f"{milliseconds / milliseconds_by_library['numpy']:15.1f}{import_milliseconds:12.0f}"
            f"{milliseconds * jobs / import_milliseconds:23.3f}"  # each worker would import for itself
        )


if __name__ == "__main__":
    main()
