"""Time `grader grade` against only starting one interpreter for each submission.

Run it as `python -m benchmarks.batch` from the course directory. docs/speed.md has the method.
"""

import csv
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

import grader
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs
from grader.course.authoring.source_code import CourseSource

ASSIGNMENT = "neighbors"
SHORT_PROBLEMS = ("cube_shell", "hist_intersect_dist", "chi_square_dist")
MISTAKE_PROBABILITY = 0.15


def copy_course(directory: Path) -> Path:
    """Return a copy of the course in `directory`: it has no build cache, and records its own releases."""
    root = grader.open_course().root
    for name in ("assignments", "solutions", "data"):
        shutil.copytree(root / name, directory / "course" / name)
    shutil.copy(root / "course.toml", directory / "course")
    return directory / "course"


def write_class(
    directory: Path, size: int, problems: Collection[str], name: str = ASSIGNMENT
) -> dict[str, float]:
    """Write `size` distinct submissions to `problems` of the assignment `name` into `directory`.

    Empty `problems` means all. Return the scores of the submissions that have no mistake.
    """
    assignment = grader.open_course().assignment(name)
    expected_scores = {}
    with enable_course_imports(assignment):
        course_source = CourseSource(assignment)
        specs = [spec for spec in load_graded_specs(assignment) if not problems or spec.id in problems]
        for number in range(size):
            rng, selected_functions = random.Random(number), {}
            student = f"s{number:04}"
            expected_scores[student] = sum(spec.points for spec in specs)
            for target in (target for spec in specs for target in spec.targets):
                implementations = [target.reference, *target.alternatives]
                if rng.random() < MISTAKE_PROBABILITY:
                    implementations = [function for _, function in target.mistakes]
                    expected_scores.pop(student, None)
                selected_functions[target.name] = rng.choice(implementations)
            # Each function is unique in the class, so that no cache could serve it.
            statements = [
                statement.replace("\n    return ", f"\n    _ = {number}\n    return ")
                for statement in course_source.generate_standalone_statements(selected_functions)
            ]
            (directory / student).mkdir(parents=True)
            (directory / student / "answers.py").write_text("\n\n\n".join(statements), "utf-8")
    return expected_scores


def time_command(submissions: Path, out: Path, jobs: int) -> float:
    """Return the seconds that `grader grade` takes on `submissions`, with `jobs` workers, into `out`."""
    arguments = ["grade", ASSIGNMENT, str(submissions), "--out", str(out), "--jobs", str(jobs)]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "grader", *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_grading(size: int, jobs: int, problems: Collection[str]) -> float:
    """Return the seconds to grade `size` submissions to `problems` with `jobs` workers. Verify the scores."""
    with tempfile.TemporaryDirectory() as directory:
        submissions, out = Path(directory, "submissions"), Path(directory, "out")
        expected_scores = write_class(submissions, size, problems)
        seconds = time_command(submissions, out, jobs)
        rows = csv.DictReader((out / "grades.csv").read_text("utf-8").splitlines())
        scores = {row["student"]: float(row["score"]) for row in rows}
    if len(scores) != size or not expected_scores.items() <= scores.items():
        raise click.ClickException("The grades are wrong, so the time means nothing.")
    return seconds


def time_interpreters(size: int, jobs: int) -> float:
    """Return the seconds to start `size` interpreters that import the libraries, `jobs` at a time."""
    command = [sys.executable, "-c", "import numpy, scipy.linalg, matplotlib.pyplot"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "Agg"}
    subprocess.run(command, check=True, env=environment)  # fills the caches of files and fonts
    start = time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda _: subprocess.run(command, check=True, env=environment), range(size)))
    return time.perf_counter() - start


@click.command()
@click.option("--size", default=300, help="How many submissions.")
@click.option("--jobs", default=2, help="How many workers, on both sides.")
def main(size: int, jobs: int) -> None:
    """Time `grader grade` against starting one interpreter for each submission."""
    grader.build(grader.open_course(), ASSIGNMENT, check=True)
    baseline = time_interpreters(size, jobs)
    click.echo(f"{size} submissions, {jobs} workers")
    click.echo(f"{'fresh interpreters, grading nothing':38}{baseline:7.2f} s")
    for title, problems in (("three short problems", SHORT_PROBLEMS), ("all problems", ())):
        seconds = time_grading(size, jobs, problems)
        click.echo(f"{'grader grade, ' + title:38}{seconds:7.2f} s{baseline / seconds:7.1f} times as fast")


if __name__ == "__main__":
    main()
