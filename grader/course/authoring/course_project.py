"""Parses a course whose references share a package with provided modules."""

import ast
from collections.abc import Collection, Mapping
from typing import override

from grader.submissions.source.modules import SourceBlock, SourceModule
from grader.submissions.source.parser import InvalidStatement
from grader.submissions.source.project import SourceProject


class CourseProject(SourceProject):
    """The course's `files`, for students who have `packages` and the provided files `provided_code_paths`.

    However it is written, an import of a provided module gets its absolute name, and is a library's. A
    top-level import of a reference gets the prefix `solutions`.
    """

    def __init__(
        self,
        files: Mapping[str, list[SourceBlock]],
        packages: Collection[str],
        provided_code_paths: Collection[str],
    ) -> None:
        top_level_names = (path.partition("/")[0].removesuffix(".py") for path in provided_code_paths)
        super().__init__(files, [*packages, *top_level_names])
        self._provided_code_paths = provided_code_paths
        self._shared_packages = {
            path.partition("/")[0] for path in provided_code_paths if "/" in path and path.endswith(".py")
        }

    @override
    def get_module(self, path: str) -> SourceModule:
        if self._shared_packages and path in self.files and path not in self._modules:
            self._modules[path] = _CourseModule(path, self)
        return super().get_module(path)

    def normalize_import(self, path: str, node: ast.Import | ast.ImportFrom, is_top_level: bool) -> None:
        """Rewrite the module name of the import `node` in the file `path`."""
        if isinstance(node, ast.Import):
            for alias in node.names:
                if alias.asname and (name := self._rename_module(alias.name.split("."), "", is_top_level)):
                    alias.name = name
            return
        parts = [*(path.split("/")[: -node.level] if node.level else ()), *(node.module or "").split(".")]
        if name := self._rename_module(list(filter(None, parts)), node.names[0].name, is_top_level):
            node.module, node.level = name, 0

    def _rename_module(self, parts: list[str], member: str, is_top_level: bool) -> str | None:
        """Return the name of the module `parts`, from which `member` is imported, or None to keep it."""
        parts = parts[1:] if parts[:1] == ["solutions"] else parts
        if not parts or parts[0] not in self._shared_packages:
            return None
        paths = ["/".join(parts) + ".py", "/".join([*parts, member]) + ".py"]
        if any(path in self._provided_code_paths for path in paths):
            return ".".join(parts)
        if any(f"solutions/{path}" in self.files for path in paths):
            return ".".join(["solutions", *parts] if is_top_level else parts)
        return None


class _CourseModule(SourceModule):
    """The file `path` of `project`, with normalized imports."""

    def __init__(self, path: str, project: CourseProject) -> None:
        self._project = project
        super().__init__(path, project.files[path])

    @override
    def _add_statement(self, block: SourceBlock, node: ast.stmt | InvalidStatement) -> None:
        if isinstance(node, ast.ImportFrom) and len(node.names) > 1:  # each name may be on another side
            for alias in node.names:
                self._add_statement(
                    block, ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
                )
            return
        for child in ast.walk(node) if isinstance(node, ast.stmt) else ():
            if isinstance(child, ast.Import | ast.ImportFrom):
                self._project.normalize_import(self.path, child, is_top_level=child is node)
        super()._add_statement(block, node)
