"""The CPU time by process on the peers' assignment, and the lower bound of this design."""

import tempfile
import time
from pathlib import Path
from statistics import median

import click
import psutil

import grader
from benchmarks.commands import time_cli
from benchmarks.peers.assignment import (
    ASSIGNMENT_NAME,
    build_assignment,
    generate_ordinary_submissions,
    write_files,
)
from grader.execution.pool import WorkerPool
from grader.execution.process import Launcher
from grader.models.sandbox import SandboxConfig


def _start_and_stop_child(launcher: Launcher, number: int) -> None:
    launcher.start(()).connection.recv(1)  # the child sends its first byte once it is confined
    launcher.stop()


def time_empty_forks(size: int, jobs: int) -> float:
    """Return the seconds to fork and confine `size` children that run nothing, with `jobs` workers."""
    with WorkerPool(SandboxConfig(["numpy"], "required"), jobs) as pool:
        pool.wait_until_ready()
        start = time.perf_counter()
        list(pool.map(_start_and_stop_child, range(size), lambda number: None))
        return time.perf_counter() - start


def measure_cpu_by_process(course: Path, class_directory: Path, out: Path, jobs: int) -> dict[str, float]:
    """Grade `class_directory` of `course` into `out` with `jobs` workers. Return CPU seconds by process."""
    seconds: dict[str, float] = {}

    def sample_cpu_times(activity: str, completed_count: int, total: int) -> None:
        if activity == "Grading" and completed_count == total:
            workers = psutil.Process().children()
            server_times = [server.cpu_times() for worker in workers for server in worker.children()]
            seconds["children (confining, running, ending)"] = sum(sum(times[2:4]) for times in server_times)
            seconds["fork servers (starting, forking)"] = sum(sum(times[:2]) for times in server_times)
            seconds["workers (reading, judging, explaining)"] = sum(
                sum(worker.cpu_times()[:2]) for worker in workers
            )

    start = time.process_time()
    grader.grade(
        grader.open_course(course),
        ASSIGNMENT_NAME,
        class_directory,
        out,
        jobs=jobs,
        progress=sample_cpu_times,
    )
    return seconds | {"main (gradebook, reports)": time.process_time() - start}


@click.command()
@click.option("--size", default=300, help="How many submissions.")
@click.option("--jobs", default=2, help="How many workers.")
def main(size: int, jobs: int) -> None:
    """Compare the time of `grader grade` with its lower bound."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        assignment = build_assignment(directory / "course")
        for student, submission in generate_ordinary_submissions(assignment, size).items():
            write_files(directory / "class" / student, submission.files)
        write_files(directory / "nobody", {"empty.py": b""})

        def time_median_run(class_name: str) -> float:
            arguments = ["grade", ASSIGNMENT_NAME, directory / class_name, "--jobs", jobs, "--out"]
            return median(
                time_cli(*arguments, directory / f"{class_name}-{index}", cwd=assignment.course)
                for index in range(5)
            )

        total_seconds, startup_seconds = time_median_run("class"), time_median_run("nobody")
        fork_seconds = median(time_empty_forks(size, jobs) for _ in range(5))
        click.echo(f"The whole command: {total_seconds:.2f} s")
        click.echo(
            f"The floor: {startup_seconds:.2f} s of start-up, "
            f"and {fork_seconds:.2f} s for {size} empty confined forks"
        )
        cpu_seconds = measure_cpu_by_process(assignment.course, directory / "class", directory / "out", jobs)
        for process_type, seconds in cpu_seconds.items():
            click.echo(f"{1000 * seconds / size:5.1f} ms of CPU a submission in {process_type}")


if __name__ == "__main__":
    main()
