"""pytest and gradescope-utils: a new interpreter for each submission, which imports it."""

import json
import re
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import override

from benchmarks.peers.assignment import ASSIGNMENT_NAME, SubmissionsByStudent, write_files
from benchmarks.peers.graders.assertions import build_assertions, format_test_functions
from benchmarks.peers.graders.base import PeerRun, Scores, run_setup_command
from benchmarks.peers.processes import LOG_FILE_NAME, GraderCommand

# The student's directory comes last, so that a stray random.py shadows nothing.
_HEADER = f"""\
import os, sys
import numpy as np
sys.path.append(os.getcwd())
import {ASSIGNMENT_NAME}
"""
_TEST_CASE = """\
import signal, unittest
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

def time_out(*_):
    raise TimeoutError

class Tests(unittest.TestCase):
    def setUp(self):
        signal.signal(signal.SIGALRM, time_out)
        signal.alarm({seconds})
        self.addCleanup(signal.alarm, 0)
{tests}
with open("results.json", "w") as results:
    JSONTestRunner(stream=results).run(unittest.defaultTestLoader.loadTestsFromTestCase(Tests))
"""


class ImportingPeer(PeerRun):
    """A peer whose test module imports the submission."""

    @abstractmethod
    def write_tests(self, path: Path) -> list[str | Path]:
        """Write the test module to `path`, and return the interpreter's arguments that run it."""

    def format_tests(self, parameters: str = "", decorator: str = "") -> str:
        """Return the source of all tests, each with `parameters` and `decorator`."""
        bodies_by_function = build_assertions(self.assignment.suites.hidden, f"{ASSIGNMENT_NAME}.")
        return "".join(
            format_test_functions(name, bodies, parameters, decorator)
            for name, bodies in bodies_by_function.items()
        )

    @override
    def prepare_commands(self, submissions: SubmissionsByStudent) -> list[GraderCommand]:
        (tests_directory := self.directory / "tests").mkdir()
        arguments = [
            self.get_executable(),
            "-P",
            *self.write_tests(tests_directory / f"test_{ASSIGNMENT_NAME}.py"),
        ]
        for student, submission in submissions.items():
            write_files(self.directory / "class" / student, submission.files)
        return [GraderCommand(arguments, self.directory / "class" / student) for student in submissions]


class Pytest(ImportingPeer):
    """Plain pytest, without plugins, cache or assertion rewriting."""

    name = "pytest"
    extra_packages = ("pytest-timeout",)

    @override
    def write_tests(self, path: Path) -> list[str | Path]:
        path.write_text(_HEADER + self.format_tests())
        run_setup_command([self.get_executable(), "-m", "compileall", path])
        path.with_name("pytest.ini").touch()  # ends the search for settings
        options = ["-q", "--disable-plugin-autoload", "-p", "no:cacheprovider", "--assert=plain", "--tb=line"]
        if self.awkward:
            options += ["-p", "pytest_timeout", f"--timeout={self.assignment.seconds_per_function}"]
        return ["-m", "pytest", *options, path]

    @override
    def read_scores(self) -> Scores:
        scores = {}
        for log in self.directory.glob(f"class/*/{LOG_FILE_NAME}"):
            if summary := re.search(rb"(?m)^(\d+ \w+(, )?)+ in [\d.]+s", log.read_bytes()[-1000:]):
                passed_match = re.search(rb"(\d+) passed", summary[0])
                scores[log.parent.name] = float(passed_match[1]) if passed_match else 0.0
        return scores


class GradescopeUtils(ImportingPeer):
    """unittest with the JSON runner of gradescope-utils."""

    name = "gradescope-utils"

    @override
    def write_tests(self, path: Path) -> list[str | Path]:
        tests = indent(self.format_tests("self", "@weight(1)"), "    ")
        path.write_text(
            _HEADER + _TEST_CASE.format(seconds=self.assignment.seconds_per_function, tests=tests)
        )
        run_setup_command([self.get_executable(), "-m", "compileall", "-b", path])
        return [path.with_suffix(".pyc")]

    @override
    def read_scores(self) -> Scores:
        scores = {}
        for path in self.directory.glob("class/*/results.json"):
            with suppress(json.JSONDecodeError):  # a crash leaves it empty
                scores[path.parent.name] = json.loads(path.read_bytes())["score"]
        return scores
