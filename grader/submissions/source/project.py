"""Resolves imports and names across a set of source files."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import accumulate, takewhile
from typing import NamedTuple

from grader.submissions.source.modules import SourceBlock, SourceModule, count_characters
from grader.submissions.source.names import ImportedName, NameChain, NameUse

_COPY_SUFFIX = re.compile(r"(?: ?\((\d{1,6})\)|-(?:Copy)?(\d{1,6})| (\d{1,2}))$")
_SUFFIXES = re.compile(r"(\.(py|ipynb|json|txt))+$", re.IGNORECASE)
_MAX_SYMBOLS = 200
_MAX_COPIES = 10  # how many edited copies of one provided module are searched for a name


class GlobalSymbol(NamedTuple):
    """A global of one of the project's modules, and the `attributes` that are accessed on it."""

    module: SourceModule
    name: str
    attributes: NameChain = ()
    is_aliased: bool = False  # reached through `a = b`, not through an import


class LibrarySymbol(NamedTuple):
    """A dotted name outside the project, such as (scipy, linalg, eigh)."""

    path: NameChain
    is_optional: bool  # the code may work without it


_Symbol = GlobalSymbol | LibrarySymbol


def parse_module_name(path: str) -> tuple[str, int]:
    """Split the stem of `path` into a module name and the copy number that a browser or LMS added, or 0."""
    stem = _SUFFIXES.sub("", posixpath.basename(path))
    match = _COPY_SUFFIX.search(stem)
    return (stem[: match.start()], int(match[match.lastindex or 0])) if match else (stem, 0)


@lru_cache(256)
def _parse_provided_module(path: str, *blocks: SourceBlock) -> SourceModule:
    """Return the provided module `path`. It is shared between submissions, and must not be mutated."""
    return SourceModule(path, blocks, is_provided=True)


class SourceProject:
    """Source `files` that may import each other. Each is parsed on first use.

    `edited_copies` maps the student's copies of provided files to the originals. The `__main__` blocks of
    `script_paths` are ordinary code. A file that would bring the parsed code above `max_characters` is an
    empty module, and is listed in `unparsed_paths`.
    """

    def __init__(
        self,
        files: Mapping[str, list[SourceBlock]],
        packages: Collection[str],
        provided_paths: Collection[str] = (),
        edited_copies: Mapping[str, str] = frozendict(),
        script_paths: Collection[str] = (),
        max_characters: int = sys.maxsize,
    ):
        self.edited_copies = edited_copies
        self.script_paths = script_paths
        self.files = files
        self.packages = packages
        self.provided_paths = provided_paths
        self._modules: dict[str, SourceModule] = {}
        self._import_roots: dict[tuple[SourceModule, int, str], SourceModule | None] = {}
        self._symbols_by_use: dict[tuple[SourceModule, NameChain, ImportedName | None], list[_Symbol]] = {}
        self._paths_by_name: dict[str, set[str]] = defaultdict(set)
        self._child_paths: dict[tuple[str, str], set[str]] = defaultdict(set)  # by directory and module name
        self._candidates: dict[tuple[str, bool], dict[str, list[str]]] = {}
        self._remaining_characters = max_characters
        self.unparsed_paths: list[str] = []
        # By path in the bundle: the file that takes the role of each of the suite's shared starter modules.
        self.submitted_paths: Mapping[str, str] = {}
        for path in files:
            self._add_path(parse_module_name(path)[0], path)
            while path := posixpath.dirname(path):
                self._add_path(posixpath.basename(path), f"{path}/")

    def _add_path(self, name: str, path: str) -> None:
        self._paths_by_name[name].add(path)
        self._child_paths[posixpath.dirname(path.rstrip("/")), name].add(path)

    def is_library(self, name: str) -> bool:
        """Return whether `name` is an allowed package or a standard module."""
        return name in self.packages or name in sys.stdlib_module_names or name == "__main__"

    @property
    def linked_modules(self) -> list[SourceModule]:
        """The provided modules that import a student's module, directly or not."""
        return []

    def is_opaque(self, module: SourceModule) -> bool:
        """Return whether `module` is provided and cannot reach a student's code, so is never analysed."""
        return module.is_provided and module not in self.linked_modules

    def get_module(self, path: str) -> SourceModule:
        """Return the module of the file `path`, or of the directory if `path` ends in a slash."""
        if path.endswith("/"):
            path = f"{path}__init__.py".lstrip("/")
        if path not in self._modules:
            blocks = self.files.get(path, ())
            if path in self.provided_paths:
                self._modules[path] = _parse_provided_module(path, *blocks)
            else:
                if (size := count_characters(blocks)) > self._remaining_characters:
                    self.unparsed_paths.append(path)
                    blocks = ()
                else:
                    self._remaining_characters -= size
                original = self.get_module(self.edited_copies[path]) if path in self.edited_copies else None
                self._modules[path] = SourceModule(
                    path, blocks, is_script=path in self.script_paths, original=original
                )
        return self._modules[path]

    def find_submodule(self, package: SourceModule, name: str) -> SourceModule | None:
        """Return the submodule `name` of `package`, or None."""
        if posixpath.basename(package.path) != "__init__.py":
            return None
        return self._find_nearest_module(
            package, self._child_paths.get((posixpath.dirname(package.path), name), ())
        )

    def _find_nearest_module(self, importer: SourceModule, paths: Collection[str]) -> SourceModule | None:
        return (
            self.get_module(min(paths, key=lambda path: self._rank_path(path, importer.path)))
            if paths
            else None
        )

    def _rank_path(self, path: str, importer_path: str = "") -> tuple[bool, bool, int, bool, int, int, str]:
        directories = zip(path.split("/")[:-1], importer_path.split("/")[:-1], strict=False)
        shared_depth = len(list(takewhile(lambda pair: pair[0] == pair[1], directories)))
        is_namespace_package = path.endswith("/") and f"{path}__init__.py" not in self.files
        is_notebook = not path.lower().endswith((".py", "/"))
        depth = path.rstrip("/").count("/")
        return (
            path not in self.provided_paths,
            is_namespace_package,
            -shared_depth,
            is_notebook,
            depth,
            -parse_module_name(path)[1],
            path,
        )

    def find_import_root(self, importer: SourceModule, imported_name: ImportedName) -> SourceModule | None:
        """Return the top-level module that `imported_name` in `importer` refers to, or None for a library."""
        key = (importer, imported_name.level, "" if imported_name.level else imported_name.module[0])
        if key not in self._import_roots:
            self._import_roots[key] = self._find_root(*key)
        return self._import_roots[key]

    def _find_root(self, importer: SourceModule, level: int, name: str) -> SourceModule | None:
        if level:
            return self.get_module("/".join(importer.path.split("/")[:-level]) + "/")
        candidates = self._index_candidates(name, importer.is_provided)
        paths = {
            path for directory in _list_ancestors(importer.path) for path in candidates.get(directory, ())
        }
        root = self._find_nearest_module(importer, paths - {importer.path})
        if root and self.is_library(name):
            # A file named like a library shadows it only for the names that the file defines.
            used_attributes = _find_used_attributes(importer, name)
            defined_names = (
                root.bindings.keys() - {imported_name.name for imported_name in root.imports}
            ) - {"*"}
            if not (defined_names and "*" in used_attributes) and not any(
                key in defined_names or self.find_submodule(root, key) for key in used_attributes
            ):
                return None
        return root

    def _index_candidates(self, name: str, is_provided_only: bool) -> dict[str, list[str]]:
        """Map each directory to the two best paths of the module `name` below it. One may be the importer."""
        if (name, is_provided_only) not in self._candidates:
            paths = self._paths_by_name.get(name, set())
            if is_provided_only:
                paths = {
                    path
                    for path in paths
                    if any(provided_path.startswith(path) for provided_path in self.provided_paths)
                }
            if name in self.packages:
                paths = {path for path in paths if not path.endswith("/")}
            candidates: dict[str, list[str]] = defaultdict(list)
            for path in sorted(paths, key=self._rank_path):
                for directory in _list_ancestors(path):
                    if len(candidates[directory]) < 2:
                        candidates[directory].append(path)
            self._candidates[name, is_provided_only] = candidates
        return self._candidates[name, is_provided_only]

    def list_imported_modules(
        self, importer: SourceModule, imported_name: ImportedName
    ) -> list[SourceModule]:
        """Return the project's modules that `imported_name` in `importer` loads, packages first."""
        module = self.find_import_root(importer, imported_name)
        modules = []
        parts = iter(
            max(imported_name.module, imported_name.path, key=len)[0 if imported_name.level else 1 :]
        )
        while module:
            modules.append(module)
            module = self.find_submodule(module, next(parts, ""))
        return modules

    def resolve_use(self, module: SourceModule, use: NameUse) -> list[_Symbol]:
        """Return each symbol that `use` in `module` may refer to: one for each import or alias followed."""
        key = (module, use.chain, use.local_import)
        if key not in self._symbols_by_use:
            initial_symbols = (
                self._follow_import(module, use.local_import, use.chain[1:])
                if use.local_import
                else [GlobalSymbol(module, use.chain[0], use.chain[1:])]
            )
            symbols = list(initial_symbols)
            visited_symbols = set(symbols)
            for symbol in symbols:  # breadth-first: the list grows during iteration
                if isinstance(symbol, GlobalSymbol) and len(symbols) < _MAX_SYMBOLS:
                    next_symbols = [
                        next_symbol
                        for next_symbol in dict.fromkeys(self._follow_symbol(symbol))
                        if next_symbol not in visited_symbols
                    ]
                    visited_symbols.update(next_symbols)
                    symbols += next_symbols
            self._symbols_by_use[key] = symbols
        return self._symbols_by_use[key]

    @cached_property
    def _copies_by_name(self) -> dict[tuple[str, str | None], list[SourceModule]]:
        """The edited copies, by provided path and by each name that they bind. None maps to all."""
        copies: dict[tuple[str, str | None], list[SourceModule]] = defaultdict(list)
        for path, original_path in self.edited_copies.items():
            for name in (None, *self.get_module(path).bindings):
                copies[original_path, name].append(self.get_module(path))
        return copies

    def _follow_symbol(self, symbol: GlobalSymbol) -> Iterator[_Symbol]:
        """Yield the symbols that are one import, alias or edited copy away from `symbol`."""
        module, name, attributes, is_aliased = symbol
        if module.is_provided:
            if name not in module.bindings:
                copies = self._copies_by_name.get((module.path, name)) or self._copies_by_name.get(
                    (module.path, None), []
                )
                yield from (GlobalSymbol(copy, name, attributes, is_aliased) for copy in copies[:_MAX_COPIES])
            if self.is_opaque(module):
                return
        for imported_name in module.find_imports(name):
            yield from self._follow_import(module, imported_name, attributes, is_aliased)
        for binding in module.bindings.get(name, ())[-_MAX_SYMBOLS:]:
            if chain := binding.names.aliases.get(name):
                yield GlobalSymbol(module, chain[0], (chain[1:] + attributes)[:8], is_aliased=True)
        if name not in module.bindings:
            for star_import in module.find_imports("*"):
                for next_symbol in self._follow_import(module, star_import, (name, *attributes), is_aliased):
                    yield (
                        next_symbol._replace(is_optional=True)
                        if isinstance(next_symbol, LibrarySymbol)
                        else next_symbol
                    )

    def _follow_import(
        self,
        importer: SourceModule,
        imported_name: ImportedName,
        attributes: NameChain,
        is_aliased: bool = False,
    ) -> list[_Symbol]:
        """Return the symbols that `attributes` of `imported_name` in `importer` may refer to."""
        library = LibrarySymbol(imported_name.path + attributes, imported_name.is_guarded)
        module = self.find_import_root(importer, imported_name)
        if module is None:
            return [library]
        parts = (imported_name.path + attributes)[0 if imported_name.level else 1 :]
        shadows_library = not imported_name.level and self.is_library(imported_name.module[0])
        for index, part in enumerate(parts):
            submodule = self.find_submodule(module, part)
            is_module_name = index < len(imported_name.module) - (0 if imported_name.level else 1)
            if submodule is None or (
                part in module.bindings and not is_module_name and not _imports_submodule(module, part)
            ):
                symbol = GlobalSymbol(module, part, parts[index + 1 :], is_aliased)
                return [library] if shadows_library and part not in module.bindings else [symbol]
            module = submodule
        # The module itself is used as a value, so any of its globals may be.
        return [GlobalSymbol(module, name, (), True) for name in module.bindings]


def _list_ancestors(path: str) -> list[str]:
    """Return the directories that hold `path`, from the root: "", "a/" and "a/b/" for "a/b/c.py"."""
    return list(accumulate((f"{part}/" for part in path.split("/")[:-1]), initial=""))


def _imports_submodule(package: SourceModule, name: str) -> bool:
    """Return whether `package` binds `name` by `from . import name`."""
    return any(
        imported_name.level and imported_name.path == (name,) for imported_name in package.find_imports(name)
    )


def _find_used_attributes(importer: SourceModule, library: str) -> set[str]:
    imports = [
        imported_name
        for imported_name in importer.imports
        if not imported_name.level and imported_name.module[0] == library
    ]
    bound_names = {imported_name.name for imported_name in imports if len(imported_name.path) == 1}
    uses = (use.chain for statement in importer.statements for use in statement.names.uses)
    return (
        {imported_name.path[1] for imported_name in imports if len(imported_name.path) > 1}
        | {chain[1] for chain in uses if chain[0] in bound_names and len(chain) > 1}
        | (bound_names & {"*"})
    )
