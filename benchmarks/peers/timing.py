"""The time that each grader takes on the ordinary class."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import click

from benchmarks.peers.assignment import (
    BenchmarkAssignment,
    SubmissionsByStudent,
    generate_ordinary_submissions,
)
from benchmarks.peers.graders.base import GraderRun
from benchmarks.peers.graders.cv_grader import CvGraderRun
from benchmarks.peers.processes import LOG_FILE_NAME, WORKER_COUNT, CommandRunner

CV_GRADER_RUN_COUNT = 5  # one before, between and after four peers


def time_and_verify(grader: GraderRun, submissions: SubmissionsByStudent, runner: CommandRunner) -> float:
    """Return the seconds that `grader` takes on `submissions` under `runner`. Raise if a score is wrong."""
    seconds, scores = grader.grade(submissions, runner)
    for student, submission in submissions.items():
        if scores.get(student) != submission.score:
            logs = [
                *grader.directory.glob(f"*/{student}/{LOG_FILE_NAME}"),
                *grader.directory.rglob(LOG_FILE_NAME),
            ]
            raise click.ClickException(
                f"{grader.name} gives {student} {scores.get(student)}, not {submission.score}, "
                f"so the times mean nothing. It printed:\n{logs[0].read_text(errors='replace')[-2000:]}"
            )
    return seconds


def render_timing_table(
    assignment: BenchmarkAssignment,
    size: int,
    grader_classes: Sequence[type[GraderRun]],
    directory: Path,
    runner: CommandRunner,
) -> Iterator[str]:
    """Yield a Markdown table of the times for `size` submissions to `assignment`.

    `grader_classes` starts with cv-grader. Each works in `directory`, under `runner`.
    """
    submissions = generate_ordinary_submissions(assignment, size + 1)
    # An untimed run, on a submission that no timed run sees, fills the caches of files and fonts.
    warmup_submissions = dict([submissions.popitem()])
    times: dict[type[GraderRun], list[float]] = {grader_class: [] for grader_class in grader_classes}
    for grader_class in times:
        time_and_verify(
            grader_class(assignment, directory / grader_class.name / "warm-up"), warmup_submissions, runner
        )
    for round_index in range(CV_GRADER_RUN_COUNT):
        for grader_class in [grader_classes[0], *grader_classes[round_index + 1 : round_index + 2]]:
            grader = grader_class(assignment, directory / grader_class.name / str(round_index))
            times[grader_class].append(time_and_verify(grader, submissions, runner))
    yield f"{size} submissions, {WORKER_COUNT} workers. Every run gave the known scores.\n"
    yield "| Grader | Seconds | ms per submission | Times as long |\n|---|---|---|---|"
    for grader_class, run_times in times.items():
        seconds = median(run_times)
        ratio = seconds / median(times[CvGraderRun])
        yield f"| {grader_class.name} | {seconds:.2f} | {1000 * seconds / size:.1f} | {ratio:.1f} |"
    formatted_times = ", ".join(f"{seconds:.2f}" for seconds in times[CvGraderRun])
    yield f"\nThe runs of {CvGraderRun.name}: {formatted_times} s."
