"""The benchmark's course, built in a temporary directory, and its class of ordinary submissions."""

import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import grader
from benchmarks.batch import MISTAKE_PROBABILITY
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs
from grader.course.authoring.source_code import CourseSource
from grader.models.suite import BuiltAssignment

ASSIGNMENT_NAME = "arrays"
MODULE_FILE_NAME = f"{ASSIGNMENT_NAME}.py"
NOTEBOOK_FILE_NAME = f"{ASSIGNMENT_NAME}.ipynb"
IMPORTS = "import numpy as np"
STATEMENT_SEPARATOR = "\n\n\n"

type FileContents = dict[str, bytes]
type SubmissionsByStudent = dict[str, ScoredSubmission]


@dataclass(frozen=True)
class ScoredFunction:
    """One implementation of a function, and its expected points."""

    source: str
    points: float


@dataclass(frozen=True)
class ScoredSubmission:
    """A student's `files`, and their expected `score`."""

    files: FileContents
    score: float
    is_verbatim: bool = False  # its file format is under test, so it is never converted to a notebook


@dataclass(frozen=True)
class BenchmarkAssignment:
    """The built assignment, with the correct and the mistaken implementations of each function."""

    course: Path
    suites: BuiltAssignment
    correct: dict[str, list[ScoredFunction]]  # by function, the reference first
    mistaken: dict[str, list[ScoredFunction]]

    @property
    def references(self) -> list[str]:
        """The source of each function's reference."""
        return [functions[0].source for functions in self.correct.values()]

    @property
    def max_score(self) -> float:
        """The total points of all problems."""
        return sum(problem.points for problem in self.suites.hidden.problems)

    @property
    def seconds_per_function(self) -> int:
        """The CPU limit, which is the same for every problem."""
        return round(self.suites.hidden.problems[0].limits.cpu_seconds)


def build_assignment(directory: Path, default_packages: bool = False) -> BenchmarkAssignment:
    """Build a copy of the course in `directory`. `default_packages` allows SciPy and Matplotlib too."""
    shutil.copytree(Path(__file__).with_name("course"), directory)
    if default_packages:
        settings_path = directory / "assignments" / ASSIGNMENT_NAME / "assignment.toml"
        settings_path.write_text(settings_path.read_text().replace('packages = ["numpy"]\n', ""))
    course = grader.open_course(directory)
    (suites,) = grader.build(course, ASSIGNMENT_NAME, jobs=1)
    correct, mistaken = {}, {}
    with enable_course_imports(assignment := course.assignment(ASSIGNMENT_NAME)):
        course_source = CourseSource(assignment)
        for spec in load_graded_specs(assignment):
            (target_spec,), (target,) = spec.targets, suites.hidden.get_problem(spec.id).targets
            lost_points = {mistake.message: len(mistake.failures) for mistake in target.mistakes}
            correct[spec.id] = [
                ScoredFunction(
                    course_source.generate_standalone_statements({spec.id: function})[-1], spec.points
                )
                for function in (target_spec.reference, *target_spec.alternatives)
            ]
            mistaken[spec.id] = [
                ScoredFunction(
                    course_source.generate_standalone_statements({spec.id: function})[-1],
                    spec.points - lost_points[message],
                )
                for message, function in target_spec.mistakes
            ]
    return BenchmarkAssignment(directory, suites, correct, mistaken)


def format_module(*statements: str) -> str:
    """Return the source of a module that imports NumPy and has `statements`."""
    return STATEMENT_SEPARATOR.join([IMPORTS, *statements]) + "\n"


def generate_ordinary_submissions(assignment: BenchmarkAssignment, size: int) -> SubmissionsByStudent:
    """Return `size` distinct submissions to `assignment`, some of them with mistakes."""
    submissions = {}
    for number in range(size):
        rng = random.Random(number)
        selected_functions = [
            rng.choice(assignment.mistaken[name] if rng.random() < MISTAKE_PROBABILITY else correct)
            for name, correct in assignment.correct.items()
        ]
        # The number makes each function unique in the class, so that no cache could serve it.
        text = format_module(*(function.source for function in selected_functions))
        text = text.replace("\n    return ", f"\n    _ = {number}\n    return ")
        score = sum(function.points for function in selected_functions)
        submissions[f"s{number:04}"] = ScoredSubmission({MODULE_FILE_NAME: text.encode()}, score)
    return submissions


def write_files(directory: Path, files: FileContents) -> None:
    """Write `files` under `directory`, and create their parent directories."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
