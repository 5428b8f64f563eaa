"""Lets references and provided modules import each other in the staff's process, as they do in a bundle."""

import importlib
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import override

from grader.course.authoring.layout import list_files_recursively


class AliasFinder(MetaPathFinder, Loader):
    """The last finder of `sys.meta_path`: it looks for a missing module on the other side of the course.

    The sides are `solutions_directory` and `provided_directories`. `alias_names` are the modules it created.
    """

    def __init__(self, solutions_directory: Path, provided_directories: Sequence[Path]) -> None:
        self.solutions_directory, self.provided_directories = solutions_directory, provided_directories
        self.alias_names: set[str] = set()

    @cached_property
    def _references_by_stem(self) -> dict[str, str]:
        """The dotted name of the shallowest module of each file name in `solutions_directory`."""
        paths = sorted(list_files_recursively(self.solutions_directory), key=lambda path: -len(path.parts))
        return {
            path.stem: ".".join(path.relative_to(self.solutions_directory.parent).with_suffix("").parts)
            for path in paths
            if path.suffix == ".py"
        }

    @override
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        parts = fullname.split(".")
        if len(parts) == 1:
            original_name = self._references_by_stem.get(fullname)
            return self._create_spec(fullname, original_name) if original_name else None
        if parts[0] == "solutions":
            names, directories, original_name = parts[1:], self.provided_directories, ".".join(parts[1:])
        else:
            names, directories, original_name = parts, [self.solutions_directory], f"solutions.{fullname}"
        if not any((directory / names[0]).is_dir() for directory in self.provided_directories):
            return None
        for location in (directory.joinpath(*names) for directory in directories):
            if location.with_suffix(".py").is_file():
                return self._create_spec(fullname, original_name)
            if location.is_dir():  # its search path is empty, so that its modules are aliases too
                return ModuleSpec(fullname, None, is_package=True)
        return None

    def _create_spec(self, name: str, original_name: str) -> ModuleSpec:
        self.alias_names.add(name)
        return ModuleSpec(name, self, loader_state=original_name)

    @override
    def create_module(self, spec: ModuleSpec) -> None:
        """Import the original before the alias exists, so that a circular import gets no empty module."""
        importlib.import_module(spec.loader_state)

    @override
    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = sys.modules[module.__spec__.loader_state]
