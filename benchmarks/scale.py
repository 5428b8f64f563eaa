"""Time and memory in large classes, and in a class with runaway code. docs/speed.md has the method."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import click
import psutil

import grader
from benchmarks.batch import ASSIGNMENT, SHORT_PROBLEMS, write_class
from benchmarks.peers.assignment import (
    ASSIGNMENT_NAME,
    build_assignment,
    generate_ordinary_submissions,
    write_files,
)

_RUNAWAY_BODIES = [
    "while True: pass",
    "import time; time.sleep(10**6)",
    "heap = []\n    while True: heap.append(bytearray(2**24))",
    "import os; os._exit(0)",
    "import ctypes; ctypes.string_at(0)",
    "return distance(*arguments)",
    "while True: print('x' * 10**6)",
    "for n in range(10**9): open(f'file{n}', 'wb').write(bytes(2**20))",
    "import threading\n    while True: threading.Thread(target=threading.Event().wait).start()",
    "import os\n    while True: os.fork()",
]


def _measure_memory(process: psutil.Process) -> float:
    """Return the megabytes of `process` and its descendants. A shared page is counted once."""
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total / 2**20


def measure_time_and_memory(size: int, jobs: int) -> tuple[float, float]:
    """Return the seconds and the peak megabytes to grade `size` submissions with `jobs` workers."""
    with tempfile.TemporaryDirectory() as directory:
        write_class(Path(directory, "class"), size, SHORT_PROBLEMS)
        arguments = [
            "grade",
            ASSIGNMENT,
            f"{directory}/class",
            "--out",
            f"{directory}/out",
            "--jobs",
            str(jobs),
        ]
        start, peak_megabytes = time.perf_counter(), 0.0
        with psutil.Popen([sys.executable, "-m", "grader", *arguments], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak_megabytes = max(peak_megabytes, _measure_memory(process))
                time.sleep(0.25)
        if process.returncode or len(os.listdir(f"{directory}/out/reports")) != size:
            raise click.ClickException("The run failed, so the time means nothing.")
        return time.perf_counter() - start, peak_megabytes


def time_with_runaways(size: int, jobs: int) -> tuple[float, float]:
    """Return the seconds to grade `size` submissions with `jobs` workers, without and with runaway code.

    Raise ClickException if another score changes, or a process, file or descriptor leaks.
    """
    with tempfile.TemporaryDirectory() as name:
        directory, current_process = Path(name), psutil.Process()
        assignment = build_assignment(directory / "course")
        course, submissions = (
            grader.open_course(assignment.course),
            generate_ordinary_submissions(assignment, size),
        )
        for student, submission in submissions.items():
            write_files(directory / "class" / student, submission.files)
        (directory / "scratch").mkdir()

        def grade_class(out: str) -> tuple[dict[str, list[float | None]], float]:
            start = time.perf_counter()
            with patch.dict(os.environ, TMPDIR=str(directory / "scratch")):
                results = grader.grade(
                    course, ASSIGNMENT_NAME, directory / "class", directory / out, jobs=jobs
                ).results
            scores = {
                student: [problem.score for problem in result.problems] for student, result in results.items()
            }
            return scores, time.perf_counter() - start

        children = set(current_process.children(recursive=True))
        expected_scores, clean_seconds = grade_class("clean")
        descriptor_count = current_process.num_fds()
        problem_index = [problem.id for problem in assignment.suites.hidden.problems].index("distance")
        for number, student in enumerate(list(submissions)[::10]):
            (path,) = (directory / "class" / student).iterdir()
            runaway = f"\n\ndef distance(*arguments):\n    {_RUNAWAY_BODIES[number % len(_RUNAWAY_BODIES)]}\n"
            path.write_text(path.read_text("utf-8") + runaway, "utf-8")
            expected_scores[student][problem_index] = 0
        scores, seconds = grade_class("runaway")
        # An orphan is no longer a descendant, but its command line still contains the directory.
        orphans = [
            process
            for process in psutil.process_iter(["cmdline"])
            if name in " ".join(process.info["cmdline"] or ())
        ]
        faults = {
            "Other scores changed": scores != expected_scores,
            "A process is left": bool(set(current_process.children(recursive=True)) - children or orphans),
            "A file is left": any((directory / "scratch").iterdir()),
            "A descriptor is left": current_process.num_fds() > descriptor_count,
        }
    if messages := [text for text, has_failed in faults.items() if has_failed]:
        raise click.ClickException(". ".join(messages))
    return clean_seconds, seconds


@click.command()
@click.option("--sizes", default=(1000, 10_000), type=(int, int), help="The two class sizes.")
@click.option("--with-runaways", default=2000, help="The size of the class in which one in ten runs away.")
@click.option("--jobs", default=2, help="How many workers.")
def main(sizes: tuple[int, int], with_runaways: int, jobs: int) -> None:
    """Measure time and memory in large classes."""
    grader.build(grader.open_course(), ASSIGNMENT, check=True)
    for size in sizes:
        seconds, peak_megabytes = measure_time_and_memory(size, jobs)
        click.echo(
            f"{size:6} submissions: {1000 * seconds / size:.1f} ms each, at most {peak_megabytes:.0f} MB"
        )
    clean_seconds, runaway_seconds = time_with_runaways(with_runaways, jobs)
    click.echo(
        f"{with_runaways} submissions: {clean_seconds:.0f} s clean, "
        f"{runaway_seconds:.0f} s with one runaway in ten."
    )
    click.echo("Every other score is the same, and no process, file or descriptor is left.")


if __name__ == "__main__":
    main()
