"""The directory layout of a course: its settings, its assignments and their files."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from grader.errors import GraderError, make_unknown_name_error
from grader.models.settings import AssignmentSettings, CourseSettings, Limits, ProblemSettings, read_settings
from grader.models.suite import get_module_path

# By package: the other top-level packages that its distribution installs.
_BUNDLED_PACKAGES = {"matplotlib": ("mpl_toolkits", "pylab")}


@dataclass(frozen=True)
class Course:
    """The course in the directory `root`, with the `settings` of its `course.toml`."""

    root: Path
    settings: CourseSettings

    def assignments(self) -> list[Assignment]:
        """Return all assignments: those that the `order` setting lists, then the others by name."""
        return [self.assignment(name) for name in self._list_assignment_names()]

    def assignment(self, name: str) -> Assignment:
        """Return the assignment in the directory `assignments/{name}`, or raise GraderError."""
        names = self._list_assignment_names()
        if name not in names:
            raise make_unknown_name_error("assignment", name, names)
        directory = self.root / "assignments" / name
        settings = read_settings(directory / "assignment.toml", AssignmentSettings)
        return Assignment(self, name, directory, settings)

    def list_source_files(self) -> list[Path]:
        """Return every file that the suites may depend on."""
        paths = [self.root / "course.toml"]
        for name in ("assignments", "solutions", "data"):
            paths += list_files_recursively(self.root / name)
        return paths

    def _list_assignment_names(self) -> list[str]:
        names = [path.parent.name for path in self.root.glob("assignments/*/assignment.toml")]
        if not names:
            raise GraderError(f"{self.root} has no assignment: each needs assignments/NAME/assignment.toml.")
        return apply_order(sorted(names), self.settings.order, "assignment", self.root / "course.toml")


@dataclass(frozen=True)
class Assignment:
    """One assignment of `course`, with the `settings` of its `assignment.toml`."""

    course: Course
    name: str
    directory: Path
    settings: AssignmentSettings

    @property
    def packages(self) -> list[str]:
        """The top-level packages that students may import, apart from the standard library."""
        packages = self.course.settings.packages if self.settings.packages is None else self.settings.packages
        return [name for package in packages for name in (package, *_BUNDLED_PACKAGES.get(package, ()))]

    @property
    def is_imported(self) -> bool:
        """Whether its source is nbgrader or Otter master notebooks."""
        return bool(self.settings.notebooks)

    def list_source_files(self) -> list[Path]:
        """Return the files under its directory, and those outside it that its settings list."""
        listed_paths = self._list_files([*self.settings.files, *self.settings.hidden_files])
        return sorted({*list_files_recursively(self.directory), *listed_paths})

    def read_listed_files(self, names: Sequence[str]) -> dict[str, bytes]:
        """Return the files at or under `names`, by path relative to its directory, as `names` are."""
        return {
            path.relative_to(self.directory, walk_up=True).as_posix(): path.read_bytes()
            for path in self._list_files(names)
        }

    def _list_files(self, names: Sequence[str]) -> list[Path]:
        paths = []
        for name in names:
            path = Path(os.path.normpath(self.directory / name))
            if not path.exists():
                raise GraderError(f"{self.directory / 'assignment.toml'} lists {name}, which does not exist.")
            paths += [path] if path.is_file() else list_files_recursively(path)
        return paths

    @property
    def may_have_variables(self) -> bool:
        """Whether a check file mentions `variable`, which is known without running course code."""
        pattern = re.compile(rb"\bvariable\s*\(|import\b.*\bvariable\b")
        return any(pattern.search(path.read_bytes()) for path in self.directory.glob("*.py"))

    def get_problem_settings(self, problem_id: str) -> ProblemSettings:
        """Return the settings of `problem_id`, or the defaults if `assignment.toml` has none."""
        return self.settings.problems.get(problem_id, ProblemSettings())

    def get_limits(self, problem_id: str) -> Limits:
        """Return the course's limits, overridden by the assignment's and then by those of `problem_id`."""
        limits = self.settings.limits.apply_to(self.course.settings.limits)
        return self.get_problem_settings(problem_id).apply_to(limits)

    def get_starter_module(self, module: str) -> str:
        """Return the students' name for `module`, the dotted name of a module in `solutions/`.

        It keeps its packages only if `provided/` has Python files in a directory of the same top-level name.
        """
        parts = module.split(".")[1:]
        is_shared = len(parts) > 1 and any((self.directory / "provided" / parts[0]).rglob("*.py"))
        return ".".join(parts) if is_shared else parts[-1]

    def get_starter_path(self, module: str) -> str:
        """Return the path in the bundle of `module`, the dotted name of a module in `solutions/`."""
        return get_module_path(self.get_starter_module(module))

    def read_provided_code(self) -> dict[str, bytes]:
        """Return the files under `provided/`, by path relative to that directory."""
        directory = self.directory / "provided"
        return {
            path.relative_to(directory).as_posix(): path.read_bytes()
            for path in list_files_recursively(directory)
        }

    def read_provided_data(self) -> dict[str, bytes]:
        """Return the files that the `data` setting lists, by path relative to the course."""
        directory = self.course.root / "data"
        try:
            return {f"data/{name}": (directory / name).read_bytes() for name in self.settings.data}
        except OSError as error:
            raise GraderError(
                f"{self.directory / 'assignment.toml'} lists {error.filename}: {error.strerror}."
            ) from None

    def read_optional_data(self) -> dict[str, bytes]:
        """Return the existing files at or under the `optional_data` paths, which only experiments use."""
        root = self.course.root
        paths = []
        for name in self.settings.optional_data:
            path = root / "data" / name
            paths += [path] if path.is_file() else list_files_recursively(path)
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def list_files_recursively(directory: Path) -> list[Path]:
    """Return the files under `directory` recursively, sorted, without dotfiles and `__pycache__`."""
    paths = []
    for parent, subdirectories, file_names in os.walk(directory):
        subdirectories[:] = [
            name for name in subdirectories if not name.startswith(".") and name != "__pycache__"
        ]
        paths += [os.path.join(parent, name) for name in file_names if not name.startswith(".")]
    return sorted(map(Path, filter(os.path.isfile, paths)))


def apply_order(names: Collection[str], order: Sequence[str], kind: str, settings_path: Path) -> list[str]:
    """Return the `names` that `order` lists, then the others.

    Raise GraderError, which names `settings_path` and the `kind` of name, if `order` has an unknown name.
    """
    for name in order:
        if name not in names:
            raise GraderError(f"{settings_path}: {make_unknown_name_error(kind, name, names)}")
    return list(dict.fromkeys([*order, *names]))


def find_course_root() -> Path | None:
    """Return the working directory or its nearest ancestor that has a course.toml, or None."""
    directory = Path().resolve()
    return next((root for root in (directory, *directory.parents) if (root / "course.toml").exists()), None)


def open_course(folder: str | PathLike[str] | None = None) -> Course:
    """Return the course in `folder`. By default, search the working directory and then its ancestors."""
    root = Path(folder).resolve() if folder else find_course_root()
    if root and (root / "course.toml").exists():
        return Course(root, read_settings(root / "course.toml", CourseSettings))
    location = f"in {root}" if folder else "here or in any parent directory"
    raise GraderError(
        f"There is no course.toml {location}. Name a course with --course, or start one with `grader init`."
    )
