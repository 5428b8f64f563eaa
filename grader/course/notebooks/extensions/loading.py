"""Import the check files of an imported assignment, and extract standalone source from them."""

import ast
import importlib
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from functools import cached_property
from pathlib import Path
from typing import override

from grader.course.authoring.course_project import CourseProject
from grader.course.authoring.extensions import ExtensionSpec
from grader.course.authoring.layout import Assignment
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.source_code import CourseSource
from grader.course.importing.merging import write_files
from grader.course.notebooks.extensions.check_files import list_check_files
from grader.errors import BuildError
from grader.submissions.source.modules import SourceBlock
from grader.submissions.source.project import SourceProject

_REGISTERING_NAME = re.compile(r"^@\w+(?=\.(?:cases|mistake|alternative|scenario)\b)", re.MULTILINE)


@contextmanager
def enable_check_imports(assignment: Assignment) -> Iterator[None]:
    """Let the check files of `assignment` open and import its listed files, as its master does."""
    files = assignment.read_listed_files([*assignment.settings.files, *assignment.settings.hidden_files])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        directory = Path(root, "assignments", assignment.name)  # a listed path may start with "../../"
        directory.mkdir(parents=True)
        write_files(directory, files)
        saved_names = set(sys.modules)
        with enable_course_imports(assignment), chdir(directory), redirect_stdout(sys.stderr):
            sys.path.insert(0, str(directory))
            try:
                yield
            finally:
                for name in sys.modules.keys() - saved_names:
                    if _is_loaded_from(name, root):
                        del sys.modules[name]


def _is_loaded_from(module_name: str, directory: str) -> bool:
    spec = getattr(sys.modules[module_name], "__spec__", None)
    with suppress(KeyError):  # the parent of a namespace package has been removed
        locations = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
        return any(location.startswith(directory) for location in locations)
    return True


def load_extension_specs(assignment: Assignment) -> list[ExtensionSpec]:
    """Return what the check files of `assignment` declare. Call it inside `enable_check_imports`."""
    specs: dict[ExtensionSpec, None] = {}
    for path in list_check_files(assignment):
        if "." in path.stem or "." in assignment.name:
            raise BuildError(f"{path} cannot be imported, since its name or its directory's has a dot.")
        module = importlib.import_module(f"assignments.{assignment.name}.{path.stem}")
        specs |= {value: None for value in vars(module).values() if isinstance(value, ExtensionSpec)}
    return list(specs)


class CheckSource(CourseSource):
    """The course's source without `name = extend(...)`, so that such a name means the notebook's global."""

    @cached_property
    @override
    def project(self) -> SourceProject:
        settings = self.assignment.settings
        provided_paths = [
            name for name in self.assignment.read_listed_files(settings.files) if name.endswith(".py")
        ]
        check_paths = {path.relative_to(self.root).as_posix() for path in list_check_files(self.assignment)}
        files = {
            path: [_remove_declarations(block) for block in blocks] if path in check_paths else blocks
            for path, blocks in self.read_modules().items()
            if path.removeprefix(f"assignments/{self.assignment.name}/") not in provided_paths
        }
        return CourseProject(files, self.assignment.packages, provided_paths)


def _remove_declarations(block: SourceBlock) -> SourceBlock:
    """Return `block` without its assignments of `extend(...)` or `also(...)`, and with the same lines."""
    # Code that uses a name would depend on each decorator that is a method of that name.
    lines = _REGISTERING_NAME.sub("@__target__", block.text).split("\n")
    for node in ast.parse(block.text).body:
        match node:
            case ast.Assign(value=ast.Call(ast.Name("extend") | ast.Attribute(attr="extend" | "also"))):
                for index in range(node.lineno - 1, node.end_lineno or node.lineno):
                    lines[index] = ""
    return SourceBlock(block.location, "\n".join(lines))
