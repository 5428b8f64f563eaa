"""Finds the statements that a variable is computed from, in the order in which they run."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from grader.submissions.source.dependency_graph import DependencyGraph, GlobalKey
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.names import NameUse
from grader.submissions.source.project import GlobalSymbol
from grader.submissions.variables.bindings import (
    find_overwritten_names,
    is_definite_mutation,
    list_exposed_uses,
)
from grader.submissions.variables.file_access import reads_file, writes_file

_RANDOM_NAMES = {"random", "seed", "manual_seed", "sample", "rvs"}
_RANDOM_STATE: GlobalKey = SourceModule("", ()), "random state"
_FILES: GlobalKey = SourceModule("", ()), "files"
_CURRENT_FIGURE: GlobalKey = SourceModule("", ()), "current figure"
_PLOTTING_PACKAGES = {"matplotlib", "seaborn"}
_PLOTTING_METHODS = {"plot", "hist", "boxplot"}  # of a table
_FIGURE_CONSTRUCTORS = {"figure", "subplots", "subplot_mosaic"}


class VariableSlice(NamedTuple):
    """The statements that may affect a variable, and those among them without which it has no value."""

    dependencies: set[TopLevelStatement]
    definite_dependencies: set[TopLevelStatement]


class _Effects(Struct):
    """The globals that running one statement reads and changes, also through the functions that it calls."""

    reads: set[GlobalKey] = set()
    overwrites: set[GlobalKey] = set()
    changes: set[GlobalKey] = set()
    possible_changes: set[GlobalKey] = set()


class VariableSlicer:
    """Slices `statements`, which are in load order. `graph` resolves their names."""

    def __init__(self, graph: DependencyGraph, statements: Sequence[TopLevelStatement]) -> None:
        self._graph = graph
        self._statements = [
            statement for statement in statements if not graph.project.is_opaque(statement.module)
        ]
        self._indices = {statement: index for index, statement in enumerate(self._statements)}
        self._callables: dict[GlobalKey, TopLevelStatement] = {}  # as bound at the statement being analysed
        self._generators: set[GlobalKey] = set()  # bound by a statement that uses randomness
        self._siblings: dict[GlobalKey, set[GlobalKey]] = {}  # unpacked from one call, as `figure, axes` are
        # For each name that a plotting statement binds: all such names of the same figure.
        self._figure_keys: dict[GlobalKey, set[GlobalKey]] = {_CURRENT_FIGURE: {_CURRENT_FIGURE}}
        self._effects = list(map(self._analyze_statement, self._statements))

    def find_slice(
        self,
        name: str,
        last_statement: TopLevelStatement,
        replaced_variables: Iterable[tuple[str, TopLevelStatement]] = (),
    ) -> VariableSlice:
        """Return the slice of the global `name`, as it is after `last_statement` of its module.

        Each name in `replaced_variables` gets a value from outside after the statement paired with it.
        """
        replaced_keys = defaultdict(set)
        for replaced_name, statement in replaced_variables:
            replaced_keys[statement].add((statement.module, replaced_name))

        def iter_dependencies(is_definite: bool) -> Iterator[TopLevelStatement]:
            live_keys = {(last_statement.module, name)}
            for index in range(self._indices[last_statement], -1, -1):
                statement, effects = self._statements[index], self._effects[index]
                live_keys.difference_update(replaced_keys.get(statement, ()))
                if not live_keys.isdisjoint(effects.changes if is_definite else effects.possible_changes):
                    yield statement
                    live_keys -= effects.overwrites
                    live_keys |= effects.reads

        return VariableSlice(
            set(iter_dependencies(is_definite=False)), set(iter_dependencies(is_definite=True))
        )

    def _analyze_statement(self, statement: TopLevelStatement) -> _Effects:
        module, node = statement.module, statement.node
        bound_keys = {(module, name) for name in statement.names.bound_names}
        overwritten_names = find_overwritten_names(node) if node else statement.names.bound_names
        effects = _Effects(overwrites={(module, name) for name in overwritten_names - {"*"}})
        effects.changes |= bound_keys
        is_callable = statement.is_definition or isinstance(getattr(node, "value", None), ast.Lambda)
        pending = [
            (statement, use) for use in list_exposed_uses(statement) if not (is_callable and use.is_deferred)
        ]
        visited_callables = set()
        while pending:
            for key in self._record_use(*pending.pop(), effects):
                if (callee := self._callables.get(key)) and callee not in visited_callables:
                    visited_callables.add(callee)
                    pending += ((callee, use) for use in callee.names.uses if use.is_deferred)
        for key in bound_keys:
            self._callables.pop(key, None)
            self._siblings[key] = bound_keys if isinstance(getattr(node, "value", None), ast.Call) else set()
        if is_callable or any(use.is_deferred for use in statement.names.uses):
            self._callables |= dict.fromkeys(bound_keys, statement)
        for executed in visited_callables if is_callable else (statement, *visited_callables):
            if executed.node and reads_file(executed.node):
                effects.reads.add(_FILES)
            if executed.node and writes_file(executed.node):
                effects.possible_changes.add(_FILES)
        if _RANDOM_STATE in effects.reads:
            self._generators |= bound_keys
        if not is_callable:
            self._record_plotting(bound_keys, effects)
        effects.possible_changes |= effects.changes
        return effects

    def _record_plotting(self, bound_keys: set[GlobalKey], effects: _Effects) -> None:
        """Add all names of a figure to `effects` if they draw on it, through pyplot or any of its artists."""
        if _CURRENT_FIGURE in effects.overwrites:
            self._figure_keys[_CURRENT_FIGURE].discard(_CURRENT_FIGURE)
            self._figure_keys[_CURRENT_FIGURE] = {_CURRENT_FIGURE}
        figures = [self._figure_keys[key] for key in effects.reads if key in self._figure_keys]
        effects.reads -= effects.overwrites & {_CURRENT_FIGURE}
        for key in bound_keys:
            self._figure_keys.pop(key, set()).discard(key)
        for figure_keys in {id(keys): keys for keys in figures}.values():
            figure_keys |= bound_keys
            self._figure_keys |= dict.fromkeys(bound_keys, figure_keys)
            effects.possible_changes |= figure_keys

    def _record_use(self, statement: TopLevelStatement, use: NameUse, effects: _Effects) -> list[GlobalKey]:
        """Add `use` in `statement` to `effects`, and return the globals that it reads."""
        keys = []
        is_passed_to_mutator = use.passed_to and self._graph.mutates_argument(statement.module, use.passed_to)
        for symbol in self._graph.project.resolve_use(statement.module, use):
            if not isinstance(symbol, GlobalSymbol):
                is_random = not _RANDOM_NAMES.isdisjoint(symbol.path)
                if use.is_called and not _PLOTTING_PACKAGES.isdisjoint(symbol.path[:1]):
                    keys.append(_CURRENT_FIGURE)
                    if symbol.path[-1] in _FIGURE_CONSTRUCTORS:
                        effects.overwrites.add(_CURRENT_FIGURE)
            else:
                key, is_imported = (symbol.module, symbol.name), any(symbol.module.find_imports(symbol.name))
                is_random = bool(use.is_called and symbol.attributes) and (
                    key in self._generators or use.chain[-1] in _RANDOM_NAMES
                )
                if use.is_mutation or is_passed_to_mutator:
                    effects.possible_changes |= {key, *self._siblings.get(key, ())}
                    if not (symbol.is_aliased or is_imported) and is_definite_mutation(statement, use):
                        effects.changes.add(key)
                # An alias is read through the statement that binds it, but a module exposes all its globals.
                if not symbol.is_aliased or symbol.module is not statement.module:
                    keys += [key] if symbol.name in symbol.module.bindings else [key, (symbol.module, "*")]
            if is_random:
                effects.reads.add(_RANDOM_STATE)
                effects.possible_changes.add(_RANDOM_STATE)
        if use.is_called and not _PLOTTING_METHODS.isdisjoint(use.chain[1:]):
            keys.append(_CURRENT_FIGURE)
        effects.reads.update(keys)
        return keys
