"""The zip that staff upload. It contains the hidden cases, but not the hidden seed."""

import ast
import sys
from importlib import metadata
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.course.release.wheel import (
    STUDENT_DISTRIBUTIONS,
    STUDENT_PATHS,
    build_wheel,
    find_distributions,
    get_requirements,
)
from grader.course.release.zip_files import create_zip, encode_lines
from grader.grading.points import compute_max_score
from grader.lms.gradescope.autograder.paths import SUITES_FILE_NAME
from grader.models.results import sum_scores
from grader.models.suite import BuiltAssignment, ReferenceSolution, Suite
from grader.text import format_points

_EXECUTABLE_NAMES = ("setup.sh", "run_autograder")
_ENGINE_PATHS = (*STUDENT_PATHS, "lms/__init__.py", "lms/gradescope/__init__.py", "lms/gradescope/autograder")
_DISTRIBUTIONS = (*STUDENT_DISTRIBUTIONS, "matplotlib", "py-landlock", "pyseccomp", "scipy")


def create_autograder_zip(suites: BuiltAssignment) -> bytes:
    """Return the zip with the scripts, the engine's wheel, the pinned requirements and `suites`."""
    public_suite = suites.public
    # The provided files are megabytes, so the hidden suite keeps only those that the public one lacks.
    hidden_files = {
        path: content
        for path, content in suites.hidden.provided_files.items()
        if content != public_suite.provided_files.get(path)
    }
    hidden_suite = replace(suites.hidden, provided_files=hidden_files, release=public_suite.release)
    wheel = build_wheel(_ENGINE_PATHS, requirements=())
    scripts_directory = Path(__file__).with_name("scripts")
    files = {
        name: (scripts_directory / name).read_text("utf-8").encode()
        for name in (*_EXECUTABLE_NAMES, "fetch_python.py")
    }
    files |= {
        "README.txt": _render_instructions(hidden_suite),
        "python-version": encode_lines(["{}.{}".format(*sys.version_info)]),
        "requirements.txt": encode_lines([f"./{wheel.file_name}", *_list_pinned_requirements(hidden_suite)]),
        wheel.file_name: wheel.content,
        SUITES_FILE_NAME: msgspec.msgpack.encode(
            BuiltAssignment(public_suite, hidden_suite, {}, references=_select_references(suites))
        ),
    }
    return create_zip(files, executable_names=_EXECUTABLE_NAMES)


def _select_references(suites: BuiltAssignment) -> dict[str, ReferenceSolution]:
    """Return the references of `suites`. To disclose few solutions, only callees keep their source."""
    callee_names = {name for reference in suites.references.values() for name in reference.called_targets}
    callee_names -= {  # a variable is replaced by its expected value
        target.function
        for problem in suites.hidden.problems
        for target in problem.targets
        if target.kind == "variable"
    }
    return {
        name: reference if name in callee_names else ReferenceSolution("", reference.called_targets)
        for name, reference in suites.references.items()
    }


def _render_instructions(suite: Suite) -> bytes:
    required_points = sum_scores(
        compute_max_score(problem) for problem in suite.problems if not problem.extra
    )
    extra_points = sum_scores(compute_max_score(problem) for problem in suite.problems if problem.extra)
    return encode_lines(
        [
            f"Gradescope autograder for {suite.assignment}, release {suite.release}.",
            "For staff only: it holds the hidden cases, and the references that other answers build on.",
            f"Autograder points: {format_points(required_points)}",
            f"Extra credit, on top of those: {format_points(extra_points)}",
            "Written questions are not counted here. Add them under manual grading.",
        ]
    )


def _list_pinned_requirements(suite: Suite) -> list[str]:
    """Pin the versions under which `suite` was validated, so that a library update changes no verdict."""
    requirements = get_requirements(_DISTRIBUTIONS)
    module_names = [*suite.packages, *sorted(_find_judge_imports(suite) - {"grader"})]
    requirements |= {name.lower(): name for name in find_distributions(module_names)}
    return [_pin_requirement(name, requirement) for name, requirement in sorted(requirements.items())]


def _pin_requirement(name: str, requirement: str) -> str:
    try:
        return f"{name}=={metadata.version(name).partition('+')[0]}"
    except metadata.PackageNotFoundError:  # a Linux-only package, and this is another system
        return requirement


def _find_judge_imports(suite: Suite) -> set[str]:
    names = set()
    for source in {problem.judges_source for problem in suite.problems}:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}
