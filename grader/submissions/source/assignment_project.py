"""Resolves imports between provided modules and graded ones, wherever a student's files are."""

import posixpath
from functools import cached_property
from typing import override

from grader.submissions.source.modules import SourceModule
from grader.submissions.source.project import SourceProject, parse_module_name


class AssignmentProject(SourceProject):
    """A submission whose provided modules may import starter modules, or share a package with them."""

    @cached_property
    def _package_directories(self) -> list[str]:
        """The directories of the bundle that hold modules, deepest first."""
        paths = [*self.submitted_paths, *(path for path in self.provided_paths if path.endswith(".py"))]
        directories = {
            "/".join(parts[:length])
            for parts in (path.split("/") for path in paths)
            for length in range(1, len(parts))
        }
        return sorted(directories, key=lambda directory: (-len(directory), directory))

    def _find_package(self, directory: str) -> str | None:
        """Return the directory of the bundle of which `directory` is a copy, or None."""
        return next(
            (name for name in self._package_directories if f"/{directory}".endswith(f"/{name}")), None
        )

    @property
    @override
    def linked_modules(self) -> list[SourceModule]:
        return self._linked_modules

    @cached_property
    def _linked_modules(self) -> list[SourceModule]:
        paths = sorted(path for path in self.provided_paths if path in self.files)
        imported_modules = {
            module: {
                imported
                for imported_name in module.imports
                for imported in self.list_imported_modules(module, imported_name)
            }
            for module in map(self.get_module, paths)
        }
        reached = set(map(self.get_module, self.submitted_paths.values()))
        while (
            importers := {module for module, imported in imported_modules.items() if imported & reached}
            - reached
        ):
            reached |= importers
        return [module for module in imported_modules if module in reached]

    @override
    def find_submodule(self, package: SourceModule, name: str) -> SourceModule | None:
        directory, file_name = posixpath.split(package.path)
        bundle_directory = self._find_package(directory) if file_name == "__init__.py" else None
        if bundle_directory is None:
            return super().find_submodule(package, name)
        path = f"{bundle_directory}/{name}.py"
        if path in self.provided_paths:
            return self.get_module(path)
        # In a student's own copy of the package, a sibling has priority, as under plain Python.
        if directory != bundle_directory and (submodule := super().find_submodule(package, name)):
            return submodule
        if path in self.submitted_paths:
            return self.get_module(self.submitted_paths[path])
        if (subdirectory := f"{bundle_directory}/{name}") in self._package_directories:
            return self.get_module(f"{subdirectory}/")
        return super().find_submodule(package, name) or self._find_nearest_module(
            package, self._list_added_paths(bundle_directory, name)
        )

    def _list_added_paths(self, bundle_directory: str, name: str) -> list[str]:
        """Return the student's own files that may be the module `name` of `bundle_directory`."""
        return [
            path
            for path in self._paths_by_name.get(name, ())
            if path.endswith(".py")
            and path not in self.provided_paths
            and self._find_package(posixpath.dirname(path)) in (bundle_directory, None)
        ]

    @override
    def _find_root(self, importer: SourceModule, level: int, name: str) -> SourceModule | None:
        if level:
            return self.get_module("/".join(self._get_package_path(importer).split("/")[:-level]) + "/")
        if importer.is_provided and f"{name}.py" in self.submitted_paths and not self.is_library(name):
            return self.get_module(self.submitted_paths[f"{name}.py"])
        if name in self._package_directories and not self.is_library(name):
            root = None if importer.is_provided else super()._find_root(importer, level, name)
            return root or self.get_module(f"{name}/")
        return super()._find_root(importer, level, name)

    def _get_package_path(self, module: SourceModule) -> str:
        """Return the path of `module` or, if it was submitted without its directories, that in the bundle."""
        if module.original:
            return module.original.path
        if module.is_provided or self._find_package(posixpath.dirname(module.path)):
            return module.path
        suffix = f"/{parse_module_name(module.path)[0]}.py"
        return next((path for path in self.submitted_paths if path.endswith(suffix)), module.path)
