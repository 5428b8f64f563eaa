"""Import of an assignment's Python files, to collect its problem specs."""

import importlib
import os
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from grader.course.authoring.extensions import ExtensionSpec
from grader.course.authoring.layout import Assignment, list_files_recursively
from grader.course.authoring.module_aliases import AliasFinder
from grader.course.authoring.specs import ProblemSpec, TargetSpec
from grader.errors import BuildError, GraderError
from grader.text import decode_text


@contextmanager
def enable_course_imports(assignment: Assignment) -> Iterator[None]:
    """Make the course of `assignment` importable in a `with` block.

    An exception from the course's code becomes a BuildError that gives the file and line.
    """
    root = assignment.course.root
    # This assignment's directory has priority. The others are needed if their assignments are imported too.
    provided_directories = [assignment.directory / "provided", *sorted(root.glob("assignments/*/provided"))]
    top_level_names = {"assignments", "solutions"}
    top_level_names.update(path.stem for directory in provided_directories for path in directory.glob("*"))

    def pop_course_modules() -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in top_level_names]
        return {name: sys.modules.pop(name) for name in names}

    saved_modules = pop_course_modules()  # another course in this process has modules of the same names
    saved_path, saved_bytecode_flag = sys.path[:], sys.dont_write_bytecode
    sys.path[:0] = map(str, [root, *provided_directories])
    sys.dont_write_bytecode = True  # cached bytecode would hide a second edit within the same second
    importlib.invalidate_caches()
    finder = AliasFinder(root / "solutions", provided_directories)
    sys.meta_path.append(finder)
    try:
        yield
    except (Exception, SystemExit) as error:
        location = None if isinstance(error, GraderError) else _find_error_location(error, root)
        if location is None:
            raise
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise BuildError(f"{location}: {type(error).__name__}: {reason}") from error
    finally:
        sys.meta_path.remove(finder)
        top_level_names.update(finder.alias_names)
        pop_course_modules()
        sys.modules.update(saved_modules)
        sys.path[:], sys.dont_write_bytecode = saved_path, saved_bytecode_flag


@contextmanager
def _emulate_script_environment(assignment: Assignment) -> Iterator[None]:
    """Let top-level code open the files of `assignment` as students do, and hide its output and plots."""
    sets_backend = "MPLBACKEND" not in os.environ
    os.environ.setdefault("MPLBACKEND", "Agg")  # on a desktop, `plt.show()` would wait for the user
    try:
        with (
            _prepare_working_directory(assignment) as directory,
            chdir(directory),
            redirect_stdout(sys.stderr),
        ):
            yield
    finally:
        if sets_backend:
            os.environ.pop("MPLBACKEND", None)


@contextmanager
def _prepare_working_directory(assignment: Assignment) -> Iterator[Path]:
    """Yield a directory with data/ and the provided files of `assignment`.

    For variables it is a temporary copy, since their top-level code may write files.
    """
    provided_paths = list_files_recursively(assignment.directory / "provided")
    if not assignment.may_have_variables and all(path.suffix == ".py" for path in provided_paths):
        yield assignment.course.root
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        if (provided_directory := assignment.directory / "provided").is_dir():
            shutil.copytree(provided_directory, directory, dirs_exist_ok=True)
        if (data_directory := assignment.course.root / "data").is_dir():
            shutil.copytree(data_directory, Path(directory, "data"), dirs_exist_ok=True)
        yield Path(directory)


def _find_error_location(error: BaseException, root: Path) -> str | None:
    """Return the file and line of the innermost frame of `error` that is in the course at `root`."""
    locations = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        locations.append((error.filename or "", error.lineno))
    for file_name, line in reversed(locations):
        path = Path(file_name)
        if path.is_relative_to(root / "assignments") or path.is_relative_to(root / "solutions"):
            return f"{path.relative_to(root).as_posix()}, line {line}"
    return None


def load_declared_specs(assignment: Assignment) -> list[ProblemSpec]:
    """Return every problem of `assignment`, whatever its role. Call it inside `enable_course_imports`."""
    specs: dict[ProblemSpec, None] = {}
    with _emulate_script_environment(assignment):
        for path in list_files_recursively(assignment.directory):
            if path.parent == assignment.directory and path.suffix == ".py":
                module = importlib.import_module(f"assignments.{assignment.name}.{path.stem}")
                if any(isinstance(value, ExtensionSpec) for value in vars(module).values()):
                    raise BuildError(f"{path} uses extend(), which is for imported notebooks. Use problem().")
                specs |= {
                    value.problem: None for value in vars(module).values() if isinstance(value, TargetSpec)
                }
    if not specs:
        raise BuildError(
            f"{assignment.directory} declares no problem. Write `name = problem(...)` in a .py file there."
        )
    problem_ids = [spec.id for spec in specs]
    function_names = [target.name for spec in specs for target in spec.targets]
    for kind, names in (("problem id", problem_ids), ("function", function_names)):
        if duplicates := [name for name, occurrence_count in Counter(names).items() if occurrence_count > 1]:
            advice = " Grade it in one problem, with a part for each aspect." if kind == "function" else ""
            targets = (target for spec in specs for target in spec.targets if target.name == duplicates[0])
            if any(target.kind == "variable" for target in targets):
                kind = "variable"
                advice = f' To grade it again, give it another id, and pass name="{duplicates[0]}".'
            raise BuildError(f"Assignment {assignment.name} uses the {kind} {duplicates[0]} twice.{advice}")
    return list(specs)


def read_problem_title(assignment: Assignment, spec: ProblemSpec) -> str:
    """Return the first heading of the statement of `spec`, which is a problem of `assignment`."""
    path = assignment.directory / f"{spec.id}.md"
    heading = decode_text(path.read_bytes()).lstrip().partition("\n")[0] if path.is_file() else ""
    if not heading.startswith("#"):
        raise BuildError(f"Problem {spec.id} needs a statement in {path} that starts with a '# Title' line.")
    return heading.strip("# \t")
