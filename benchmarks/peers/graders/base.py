"""The benchmark's interface to a grader, and the base class of the peers."""

import os
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import override

import click

from benchmarks.peers.assignment import BenchmarkAssignment, SubmissionsByStudent
from benchmarks.peers.processes import WORKER_COUNT, CommandRunner, GraderCommand, get_path_variable

ENVIRONMENTS_DIRECTORY = Path(__file__).parents[3] / ".venv" / "peers"

type Scores = dict[str, float]  # by student; one without a result is omitted


class GraderRun(ABC):
    """One run of a grader on `assignment`, in `directory`."""

    name: str

    def __init__(self, assignment: BenchmarkAssignment, directory: Path, awkward: bool = False) -> None:
        """With `awkward`, a peer is configured for robustness against bad code, not for speed."""
        self.assignment, self.directory, self.awkward = assignment, directory, awkward

    @classmethod
    @abstractmethod
    def get_version(cls, package: str) -> str:
        """Return the version of `package` in this grader's environment."""

    @abstractmethod
    def prepare_commands(self, submissions: SubmissionsByStudent) -> list[GraderCommand]:
        """Write the tests and `submissions`, and return the commands. Only those are timed."""

    @abstractmethod
    def read_scores(self) -> Scores:
        """Return the scores that the commands produced."""

    def grade(self, submissions: SubmissionsByStudent, runner: CommandRunner) -> tuple[float, Scores]:
        """Grade `submissions` under `runner`, and return the seconds and the scores."""
        self.directory.mkdir(parents=True)
        return runner.run(self.prepare_commands(submissions)), self.read_scores()


class PeerRun(GraderRun):
    """Another grader, in its own virtual environment. `name` is that of its package."""

    extra_packages: tuple[str, ...] = ()

    @classmethod
    def get_executable(cls, name: str = "python") -> Path:
        """Return the path of the executable `name` in this peer's environment."""
        return ENVIRONMENTS_DIRECTORY / cls.name / "bin" / name

    @classmethod
    def install(cls) -> None:
        """Create this peer's environment, unless it exists."""
        marker_path = ENVIRONMENTS_DIRECTORY / cls.name / "installed"
        if not marker_path.exists():
            click.echo(f"Installing {cls.name}", err=True)
            run_setup_command([sys.executable, "-m", "venv", marker_path.parent])
            run_setup_command(
                [cls.get_executable("pip"), "install", "--upgrade", cls.name, "numpy", *cls.extra_packages]
            )
            marker_path.touch()

    @classmethod
    @override
    def get_version(cls, package: str) -> str:
        directories = [
            str(directory) for directory in ENVIRONMENTS_DIRECTORY.glob(f"{cls.name}/lib/*/site-packages")
        ]
        return next(iter(metadata.distributions(name=package, path=directories))).version

    def split_into_shards(
        self, submissions: SubmissionsByStudent
    ) -> Iterator[tuple[Path, SubmissionsByStudent]]:
        """Yield a directory and a shard of `submissions` for each worker.

        Each awkward submission is its own shard, so that a hang affects no other result.
        """
        students = list(submissions)
        shard_count = len(students) if self.awkward else min(WORKER_COUNT, len(students))
        for number in range(shard_count):
            yield (
                self.directory / f"shard{number}",
                {name: submissions[name] for name in students[number::shard_count]},
            )


def run_setup_command(arguments: list[str | Path], directory: Path | None = None) -> None:
    """Run `arguments` in `directory`, and raise ClickException if it fails."""
    environment = os.environ | get_path_variable(arguments[0])
    process = subprocess.run(arguments, cwd=directory, env=environment, capture_output=True, text=True)
    if process.returncode:
        raise click.ClickException(f"{' '.join(map(str, arguments))} failed:\n{process.stderr}")
