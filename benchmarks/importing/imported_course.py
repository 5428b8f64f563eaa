"""The whole commands `grader import` and `grader grade`, on a tool's own files."""

import sys
from pathlib import Path

import click
import msgspec

from benchmarks.importing.submissions import NotebookSubmissions
from benchmarks.importing.tools import START_UP_SUBMISSION_COUNT, ClassScores, NotebookTool
from benchmarks.peers.processes import LOG_FILE_NAME, WORKER_COUNT, CommandRunner, GraderCommand
from grader.models.results import StudentResult


class ImportedCourse:
    """A course in the new `directory`, for the master of `tool`. Commands run under `runner`."""

    def __init__(self, tool: NotebookTool, directory: Path, runner: CommandRunner) -> None:
        self._tool, self.directory, self._runner = tool, directory, runner
        directory.mkdir(parents=True)

    def import_master(self) -> float:
        """Import the master, which also builds it, and return the seconds."""
        seconds = self._run_command(self.directory, ["import", self._tool.source_directory])
        if not (self.directory / "assignments" / self._tool.master.name).exists():
            raise click.ClickException(f"`grader import` failed:\n{read_logs(self.directory)}")
        return seconds

    def grade_submissions(
        self, directory: Path, submissions: NotebookSubmissions
    ) -> tuple[float, ClassScores]:
        """Grade `submissions` into a new gradebook in `directory`, and return the seconds and the scores."""
        self._tool.write_submissions(directory / "submitted", submissions)
        arguments: list[str | Path] = ["grade", self._tool.master.name, "submitted", "--out", "out"]
        seconds = self._run_command(directory, [*arguments, "--course", self.directory], len(submissions))
        scores: ClassScores = {}
        for path in directory.glob("out/results/*.json"):
            result = msgspec.json.decode(path.read_bytes(), type=StudentResult)
            if not result.confinement or result.confinement.files == "none":
                raise click.ClickException(f"The code of {result.student} was not confined.")
            scores[result.student] = {
                item.id: item.score for item in result.problems if item.score is not None
            }
        return seconds, scores

    def _run_command(self, directory: Path, arguments: list[str | Path], submission_count: int = 0) -> float:
        arguments = [sys.executable, "-m", "grader", *arguments, "--jobs", str(WORKER_COUNT)]
        return self._runner.run(
            [GraderCommand(arguments, directory, submission_count + START_UP_SUBMISSION_COUNT)]
        )


def read_logs(directory: Path) -> str:
    """Return the end of the output of each command that ran in `directory` or below it."""
    return "\n".join(
        path.read_text(errors="replace")[-2000:] for path in sorted(directory.rglob(LOG_FILE_NAME))
    )
