"""Finds the top-level statements that a function depends on by name, which are the ones that are loaded."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.names import NameChain, NameUse
from grader.submissions.source.project import GlobalSymbol, LibrarySymbol, SourceProject

GlobalKey = tuple[SourceModule, str]

# Library functions that mutate an argument.
_IN_PLACE_FUNCTIONS = {
    *("fill_diagonal", "copyto", "put", "putmask", "put_along_axis", "place", "at", "shuffle"),
    *("heapify", "heappush", "heappop", "insort", "setattr"),
}
_MAX_CALL_DEPTH = 5  # how many nested calls an argument is followed through to find a mutation


class DependencyGraph:
    """The dependencies between the top-level statements of `modules`.

    A call to one of `graded_functions` never counts as a mutation.
    """

    def __init__(
        self, project: SourceProject, modules: Iterable[SourceModule], graded_functions: Collection[str] = ()
    ) -> None:
        self.project = project
        # For each global: the statements that mutate it, and those that call it. The flag is True for
        # a function definition, which does so only when it is called.
        self._mutators: dict[GlobalKey, list[tuple[TopLevelStatement, bool]]] = defaultdict(list)
        self._callers: dict[GlobalKey, list[tuple[TopLevelStatement, bool]]] = defaultdict(list)
        self._argument_mutation_cache: dict[tuple[SourceModule, NameChain, int], bool] = {}
        for module in modules:
            if module.is_provided:
                continue
            for statement in module.statements:
                is_graded = statement.is_definition and not statement.names.bound_names.isdisjoint(
                    graded_functions
                )
                for use in statement.names.uses:
                    if not (use.is_deferred and is_graded):
                        self._index_use(statement, use)

    def _resolve_globals(self, module: SourceModule, use: NameUse) -> list[GlobalSymbol]:
        return [
            symbol for symbol in self.project.resolve_use(module, use) if isinstance(symbol, GlobalSymbol)
        ]

    def _index_use(self, statement: TopLevelStatement, use: NameUse) -> None:
        module = statement.module
        if use.is_called:
            for symbol in self._resolve_globals(module, use):
                self._callers[symbol.module, symbol.name].append((statement, use.is_deferred))
        if use.is_mutation or (use.passed_to and self.mutates_argument(module, use.passed_to)):
            for symbol in self._resolve_globals(module, use):
                if not any(symbol.module.find_imports(symbol.name)):
                    self._mutators[symbol.module, symbol.name].append((statement, use.is_deferred))

    def mutates_argument(self, module: SourceModule, callee: NameChain, depth: int = _MAX_CALL_DEPTH) -> bool:
        """Return whether `callee` in `module` may mutate an argument, within `depth` nested calls."""
        if (key := (module, callee, depth)) not in self._argument_mutation_cache:
            self._argument_mutation_cache[key] = callee[-1] in _IN_PLACE_FUNCTIONS or any(
                binding.names.mutates_arguments
                or (
                    depth > 0
                    and any(
                        self.mutates_argument(symbol.module, inner_callee, depth - 1)
                        for inner_callee in binding.names.argument_callees
                    )
                )
                for symbol in self._resolve_globals(module, NameUse(callee, None))
                for binding in symbol.module.bindings.get(symbol.name, ())[-1:]
            )
        return self._argument_mutation_cache[key]

    def find_dependencies(
        self, roots: Iterable[TopLevelStatement], *, include_annotations: bool = False
    ) -> set[TopLevelStatement]:
        """Return `roots`, and each statement that binds or mutates a global that they use, transitively.

        Names in type annotations are followed only with `include_annotations`.
        """
        dependencies = set(roots)
        pending = list(dependencies)
        visited_globals: set[GlobalKey] = set()
        visited_functions: set[TopLevelStatement] = set()
        while pending:
            statement = pending.pop()
            if self.project.is_opaque(statement.module):
                continue
            for use in statement.names.uses:
                if use.is_annotation and not include_annotations:
                    continue
                for module, name, *_ in self._resolve_globals(statement.module, use):
                    if (module, name) not in visited_globals:
                        visited_globals.add((module, name))
                        bindings = module.bindings.get(name) or module.bindings.get("*", [])
                        new_statements = {
                            *bindings,
                            *self._iter_mutators((module, name), visited_functions),
                        } - dependencies
                        dependencies |= new_statements
                        pending += new_statements
        return dependencies

    def find_direct_dependencies(
        self, module: SourceModule, uses: Iterable[NameUse]
    ) -> set[TopLevelStatement]:
        """Return the statements that bind or mutate the globals to which `uses` in `module` refer."""
        return {
            statement
            for use in uses
            for symbol in self._resolve_globals(module, use)
            for statement in (
                *symbol.module.bindings.get(symbol.name, ()),
                *self._iter_mutators((symbol.module, symbol.name), set()),
            )
        }

    def _iter_mutators(
        self, key: GlobalKey, visited_functions: set[TopLevelStatement]
    ) -> Iterator[TopLevelStatement]:
        """Yield the statements that mutate the global `key` at load time, directly or through calls."""
        pending = list(self._mutators.get(key, ()))
        while pending:
            statement, is_deferred = pending.pop()
            if not is_deferred:
                yield statement
            elif statement not in visited_functions:
                visited_functions.add(statement)
                for name in statement.names.bound_names:
                    pending += self._callers.get((statement.module, name), ())

    def find_definite_dependencies(self, root: TopLevelStatement) -> set[TopLevelStatement]:
        """Return the statements that `root` certainly uses: not overwritten bindings, nor top-level loops."""
        dependencies, pending = {root}, [root]
        while pending:
            statement = pending.pop()
            module = statement.module
            queries = [
                (
                    symbol.module,
                    symbol.name,
                    None if use.is_deferred or symbol.module is not module else statement,
                )
                for use in statement.names.uses
                if not (use.is_annotation or self.project.is_opaque(module))
                for symbol in self._resolve_globals(module, use)
                if not symbol.is_aliased
            ]
            if not _binds_unconditionally(statement):
                queries += [(module, name, statement) for name in statement.names.bound_names]
            for binding in (_find_last_binding(*query) for query in queries):
                if (
                    binding
                    and binding not in dependencies
                    and not isinstance(binding.node, ast.For | ast.While)
                ):
                    dependencies.add(binding)
                    pending.append(binding)
        return dependencies

    def iter_library_uses(self, statement: TopLevelStatement) -> Iterator[tuple[NameUse, LibrarySymbol]]:
        """Yield each use of a library in `statement`, with the symbol that it resolves to."""
        if statement.module.is_provided:
            return
        for use in statement.names.uses:
            if use.is_annotation:
                continue
            for symbol in self.project.resolve_use(statement.module, use):
                if isinstance(symbol, LibrarySymbol):
                    yield use, symbol


def _binds_unconditionally(statement: TopLevelStatement) -> bool:
    return (
        statement.is_definition
        or statement.is_import
        or isinstance(statement.node, ast.Assign | ast.AnnAssign)
    )


def _find_last_binding(
    module: SourceModule, name: str, before: TopLevelStatement | None
) -> TopLevelStatement | None:
    bindings = module.bindings.get(name)
    if not bindings:
        return None
    # If no binding precedes `before`, the cells were run out of order, so the last binding is used.
    return bindings[
        bisect_left(bindings, before.index, key=lambda binding: binding.index) - 1 if before else -1
    ]
