"""Otter without containers: each worker imports it once, and it starts a kernel for each submission."""

from pathlib import Path
from typing import override

from benchmarks.peers.archives import create_zip
from benchmarks.peers.assignment import IMPORTS, ScoredSubmission, SubmissionsByStudent, write_files
from benchmarks.peers.graders.assertions import build_assertions, format_test_functions
from benchmarks.peers.graders.base import PeerRun, Scores, run_setup_command
from benchmarks.peers.notebooks import convert_to_notebook
from benchmarks.peers.processes import GraderCommand

_WORKER_SCRIPT = """\
import pathlib, sys
from otter.api import grade_submission
for path in map(pathlib.Path, sys.argv[2:]):
    results = grade_submission(str(path), sys.argv[1], quiet=True)
    path.with_name("score").write_text(str(results.total))
"""


class Otter(PeerRun):
    """Otter, through `otter.api.grade_submission`."""

    name = "otter-grader"
    extra_packages = ("ipykernel",)

    @override
    def prepare_commands(self, submissions: SubmissionsByStudent) -> list[GraderCommand]:
        for name, bodies in build_assertions(self.assignment.suites.hidden).items():
            header = (
                f"{IMPORTS}\nfrom otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n"
            )
            tests = format_test_functions(name, bodies, name, "@test_case(points=1)")
            write_files(self.directory, {f"tests/{name}.py": (header + tests).encode()})
        (self.directory / "otter_config.json").write_text('{"print_summary": false, "print_score": false}')
        run_setup_command([self.get_executable("otter"), "generate"], self.directory)
        worker_command = [
            self.get_executable(),
            "-P",
            "-c",
            _WORKER_SCRIPT,
            self.directory / "autograder.zip",
        ]
        commands = []
        for directory, shard in self.split_into_shards(submissions):
            paths = [
                self._write_submission(directory / student, submission)
                for student, submission in shard.items()
            ]
            commands.append(GraderCommand([*map(str, worker_command + paths)], directory, len(shard)))
        return commands

    def _write_submission(self, directory: Path, submission: ScoredSubmission) -> Path:
        # A script is one cell to Otter: the fastest format, but one error fails every test.
        files = convert_to_notebook(submission) if self.awkward else submission.files
        if len(files) > 1:
            files = {"submission.zip": create_zip(files)}
        write_files(directory, files)
        return directory / next(iter(files))

    @override
    def read_scores(self) -> Scores:
        return {path.parent.name: float(path.read_text()) for path in self.directory.glob("shard*/*/score")}
