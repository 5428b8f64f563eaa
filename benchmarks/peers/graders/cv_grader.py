"""The whole command `grader grade`, confined, into a new output directory."""

import compileall
import json
import sys
from importlib import metadata
from pathlib import Path
from typing import override

import grader
from benchmarks.peers.assignment import ASSIGNMENT_NAME, SubmissionsByStudent, write_files
from benchmarks.peers.graders.base import GraderRun, Scores
from benchmarks.peers.processes import WORKER_COUNT, GraderCommand


class CvGraderRun(GraderRun):
    """This project's grader."""

    name = "cv-grader"

    @classmethod
    @override
    def get_version(cls, package: str) -> str:
        return metadata.version(package)

    @override
    def prepare_commands(self, submissions: SubmissionsByStudent) -> list[GraderCommand]:
        compileall.compile_dir(Path(grader.__file__).parent, quiet=1)  # as pip does for the peers
        for student, submission in submissions.items():
            write_files(self.directory / "class" / student, submission.files)
        options = ["--course", str(self.assignment.course), "--out", "out", "--jobs", str(WORKER_COUNT)]
        arguments = [sys.executable, "-m", "grader", "grade", ASSIGNMENT_NAME, "class", *options]
        return [GraderCommand(arguments, self.directory, len(submissions))]

    @override
    def read_scores(self) -> Scores:
        results = (json.loads(path.read_bytes()) for path in self.directory.glob("out/results/*.json"))
        return {result["student"]: result["score"] for result in results if result["score"] is not None}
