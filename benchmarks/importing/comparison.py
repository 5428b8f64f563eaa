"""The scores and times of cv-grader and of one tool, on the same submissions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import click

from benchmarks.importing.imported_course import ImportedCourse, read_logs
from benchmarks.importing.submissions import (
    NotebookSubmissions,
    generate_covering_submissions,
    generate_submissions,
)
from benchmarks.importing.tools import ClassScores, NotebookTool
from benchmarks.peers.graders.cv_grader import CvGraderRun
from benchmarks.peers.processes import CommandRunner

_CV_GRADER_RUN_COUNT = 3  # the first is before the tool's run, and the others after it


@dataclass(frozen=True)
class ComparisonTimes:
    """The seconds of `grader import`, of each `grader grade` and of the tool."""

    import_seconds: float
    grade_seconds: list[float]
    tool_seconds: float

    @property
    def median_grade_seconds(self) -> float:
        """The median of `grade_seconds`."""
        return median(self.grade_seconds)


def list_score_differences(
    submissions: NotebookSubmissions, scores_by_grader: dict[str, ClassScores]
) -> Iterator[str]:
    """Yield a line for each score of `submissions` that one of `scores_by_grader` lacks or has wrong."""
    for student, submission in submissions.items():
        for problem_id, expected in submission.expected_scores.items():
            points = {
                name: scores.get(student, {}).get(problem_id) for name, scores in scores_by_grader.items()
            }
            if any(value is None or not math.isclose(value, expected) for value in points.values()):
                actual = ", ".join(f"{name} gives {value}" for name, value in points.items())
                yield f"{student}, {problem_id}: {actual}; expected {expected:g}"


def compare_with_tool(
    tool_class: type[NotebookTool], submission_count: int, directory: Path, runner: CommandRunner
) -> ComparisonTimes:
    """Time `submission_count` submissions to the master of `tool_class`, in `directory` under `runner`.

    Raise ClickException with each score that differs.
    """
    tool = tool_class(directory / "tool")
    release = tool.create_release()
    course = ImportedCourse(tool, directory / "course", runner)
    import_seconds = course.import_master()

    def grade_with_both(submissions: NotebookSubmissions, name: str, run_count: int) -> ComparisonTimes:
        runs = [course.grade_submissions(directory / name / "0", submissions)]
        tool_seconds, tool_scores = tool.grade_submissions(directory / name / "tool", submissions, runner)
        for index in range(1, run_count):
            runs.append(course.grade_submissions(directory / name / str(index), submissions))
        for _, scores in runs:
            scores_by_grader = {tool.peer.name: tool_scores, CvGraderRun.name: scores}
            if differences := list(list_score_differences(submissions, scores_by_grader)):
                click.echo(read_logs(directory / name), err=True)
                raise click.ClickException("\n".join([f"Scores of {tool.master.name} differ:", *differences]))
        return ComparisonTimes(import_seconds, [seconds for seconds, _ in runs], tool_seconds)

    # This untimed run compares the scores of every answer, and fills the caches of files.
    grade_with_both(generate_covering_submissions(tool.master, release), "warm-up", 1)
    submissions = generate_submissions(tool.master, release, submission_count)
    return grade_with_both(submissions, "timed", _CV_GRADER_RUN_COUNT)
