"""The real nbgrader and Otter: each releases its master, and grades submissions in its own layout."""

import json
import shutil
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import override

from benchmarks.importing.nbgrader_master import NBGRADER_MASTER
from benchmarks.importing.otter_master import OTTER_MASTER
from benchmarks.importing.submissions import BenchmarkMaster, NotebookSubmissions, ProblemScores
from benchmarks.peers.archives import create_zip
from benchmarks.peers.assignment import write_files
from benchmarks.peers.graders.base import PeerRun, run_setup_command
from benchmarks.peers.graders.nbgrader import Nbgrader
from benchmarks.peers.graders.otter import Otter
from benchmarks.peers.processes import WORKER_COUNT, CommandRunner, GraderCommand

START_UP_SUBMISSION_COUNT = 5  # for its start-up, a command gets the timeout of this many more submissions

type ClassScores = dict[str, ProblemScores]  # by student; one without a result is omitted

_NBGRADER_SCORES_QUERY = """
SELECT student_id, base_cell.name, auto_score FROM grade
JOIN base_cell ON base_cell.id = grade.cell_id
JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
WHERE auto_score IS NOT NULL
"""
_OTTER_WORKER_SCRIPT = """\
import json, pathlib, sys
from otter.api import grade_submission
for path in sorted(pathlib.Path("submitted").iterdir()):
    results = grade_submission(str(path.absolute()), sys.argv[1], quiet=True).results
    scores = {name: result.score for name, result in results.items()}
    pathlib.Path(f"{path.stem}.json").write_text(json.dumps(scores))
"""


class NotebookTool(ABC):
    """The tool `peer`, with a course in `directory` that holds its `master`."""

    peer: type[PeerRun]
    master: BenchmarkMaster

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.source_directory = directory / "source" / self.master.name
        write_files(self.source_directory, self.master.files)

    @abstractmethod
    def create_release(self) -> bytes:
        """Run the tool on the master, and return the notebook that students receive."""

    @abstractmethod
    def write_submissions(self, directory: Path, submissions: NotebookSubmissions) -> None:
        """Write `submissions` to `directory`, in the layout in which the tool receives them."""

    @abstractmethod
    def _prepare_shard(self, directory: Path) -> list[str | Path]:
        """Create the new `directory`, and return the command that grades `submitted/` there."""

    @abstractmethod
    def _read_shard_scores(self, directory: Path) -> Iterator[tuple[str, str, float]]:
        """Yield the student, the problem id and the points of each score in `directory`."""

    def grade_submissions(
        self, directory: Path, submissions: NotebookSubmissions, runner: CommandRunner
    ) -> tuple[float, ClassScores]:
        """Grade `submissions` in `directory` under `runner`, and return the seconds and the scores."""
        commands = []
        for index in range(min(WORKER_COUNT, len(submissions))):
            shard_directory, shard = (
                directory / f"shard{index}",
                list(submissions.items())[index::WORKER_COUNT],
            )
            arguments = self._prepare_shard(shard_directory)
            commands.append(GraderCommand(arguments, shard_directory, len(shard) + START_UP_SUBMISSION_COUNT))
            self.write_submissions(shard_directory / "submitted", dict(shard))
        seconds = runner.run(commands)
        scores: ClassScores = {}
        for command in commands:
            for student, problem_id, points in self._read_shard_scores(command.directory):
                scores.setdefault(student, {})[problem_id] = points
        return seconds, scores


class NbgraderTool(NotebookTool):
    """`nbgrader autograde`. Each shard is a copy of the course, so none waits for another's database."""

    peer, master = Nbgrader, NBGRADER_MASTER

    @override
    def create_release(self) -> bytes:
        (self.directory / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "benchmark"\n')
        name = self.master.name
        run_setup_command([self.peer.get_executable("nbgrader"), "generate_assignment", name], self.directory)
        return (self.directory / "release" / name / self.master.notebook_name).read_bytes()

    @override
    def write_submissions(self, directory: Path, submissions: NotebookSubmissions) -> None:
        for student, submission in submissions.items():
            files = {
                self.master.notebook_name: submission.notebook,
                "timestamp.txt": b"2026-11-02 12:00:00.000000 UTC",
            }
            write_files(directory / student / self.master.name, files)

    @override
    def _prepare_shard(self, directory: Path) -> list[str | Path]:
        shutil.copytree(self.directory, directory)
        return [self.peer.get_executable("nbgrader"), "autograde", self.master.name]

    @override
    def _read_shard_scores(self, directory: Path) -> Iterator[tuple[str, str, float]]:
        with closing(sqlite3.connect(directory / "gradebook.db")) as gradebook:
            yield from gradebook.execute(_NBGRADER_SCORES_QUERY)


class OtterTool(NotebookTool):
    """`otter.api.grade_submission`, without containers. Each worker imports Otter once."""

    peer, master = Otter, OTTER_MASTER

    @override
    def create_release(self) -> bytes:
        master_path = self.source_directory / self.master.notebook_name
        run_setup_command([self.peer.get_executable("otter"), "assign", master_path, "dist"], self.directory)
        return (self.directory / "dist/student" / self.master.notebook_name).read_bytes()

    @override
    def write_submissions(self, directory: Path, submissions: NotebookSubmissions) -> None:
        for student, submission in submissions.items():
            files = {
                self.master.notebook_name: submission.notebook,
                "__zip_filename__": f"{self.master.name}_2026_11_02T12_00_00_000000.zip".encode(),
            }
            write_files(directory, {f"{student}.zip": create_zip(files)})

    @override
    def _prepare_shard(self, directory: Path) -> list[str | Path]:
        directory.mkdir(parents=True)
        (archive_path,) = self.directory.glob("dist/autograder/*autograder*.zip")
        return [self.peer.get_executable(), "-P", "-c", _OTTER_WORKER_SCRIPT, archive_path]

    @override
    def _read_shard_scores(self, directory: Path) -> Iterator[tuple[str, str, float]]:
        for path in directory.glob("*.json"):
            for problem_id, points in json.loads(path.read_bytes()).items():
                yield path.stem, problem_id, points


TOOLS: list[type[NotebookTool]] = [NbgraderTool, OtterTool]
