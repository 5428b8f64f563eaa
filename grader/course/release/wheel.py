"""The files that install `grader check` for students: a wheel of the engine, and `requirements.txt`."""

import tempfile
from collections.abc import Collection, Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from grader.course.authoring.layout import list_files_recursively
from grader.course.build.cache import compute_value_digest
from grader.course.release.zip_files import encode_lines
from grader.models.bundle import SUPPORT_DIRECTORY

_DISTRIBUTION = "cv-grader"
_PACKAGE_DIRECTORY = Path(__file__).parents[2]
# The allow-list, relative to the package: layers 1 to 3, and `student`.
STUDENT_PATHS = (
    *("__init__.py", "__main__.py", "py.typed"),
    *("adapters", "codec", "errors.py", "models", "templating", "tex", "text.py"),
    *("execution", "judges", "submissions"),
    "grading",
    "student",
)
# A self-test is not confined. The assignment's own packages bring SciPy and Matplotlib, if it allows them.
STUDENT_DISTRIBUTIONS = (
    *("charset-normalizer", "click", "jinja2", "msgspec", "nbformat"),
    *("numpy", "pillow", "platformdirs", "psutil", "watchfiles"),
)


class Wheel(NamedTuple):
    """A built wheel, in memory."""

    file_name: str
    content: bytes


def create_installer_files(packages: Iterable[str]) -> dict[str, bytes]:
    """Return the students' wheel, and a `requirements.txt` for it and the importable `packages`, by path."""
    wheel = build_wheel(STUDENT_PATHS, get_requirements(STUDENT_DISTRIBUTIONS).values())
    wheel_path = f"{SUPPORT_DIRECTORY}/{wheel.file_name}"
    requirements = [f"./{wheel_path}", *find_distributions(packages), "pytest"]
    return {wheel_path: wheel.content, "requirements.txt": encode_lines(requirements)}


def build_wheel(allowed_paths: Iterable[str], requirements: Iterable[str]) -> Wheel:
    """Build a wheel of the installed engine's files at or under `allowed_paths`, with `requirements`."""
    roots = [_PACKAGE_DIRECTORY / path for path in allowed_paths]
    sources = {
        path: path.relative_to(_PACKAGE_DIRECTORY.parent).as_posix()
        for root in roots
        for path in (list_files_recursively(root) if root.is_dir() else [root])
    }
    # The digest in the version makes pip replace the engine of an earlier assignment.
    digest = compute_value_digest([(name, path.read_bytes()) for path, name in sources.items()])[:8]
    installed_metadata = metadata.metadata(_DISTRIBUTION)
    project = {
        "name": _DISTRIBUTION,
        "version": f"{installed_metadata['Version'].partition('+')[0]}+s{digest}",
        "requires-python": installed_metadata["Requires-Python"],
        "dependencies": list(requirements),
        "scripts": {"grader": "grader.__main__:main"},
    }
    target = {"force-include": {str(path): name for path, name in sources.items()}, "bypass-selection": True}
    config = {"project": project, "tool": {"hatch": {"build": {"targets": {"wheel": target}}}}}
    with tempfile.TemporaryDirectory() as directory:
        (wheel_path,) = map(Path, WheelBuilder(directory, config=config).build(directory=directory))
        return Wheel(wheel_path.name, wheel_path.read_bytes())


def get_requirements(distributions: Collection[str]) -> dict[str, str]:
    """Return the engine's requirement specifier for each of `distributions`, by name."""
    specifiers = {Requirement(line).name: line for line in metadata.requires(_DISTRIBUTION) or ()}
    return {name: specifiers[name] for name in distributions}


def find_distributions(packages: Iterable[str]) -> list[str]:
    """Return the names of the installed distributions that provide the importable `packages`."""
    providers = metadata.packages_distributions()
    return list(dict.fromkeys(name for package in packages for name in providers.get(package, ())))
