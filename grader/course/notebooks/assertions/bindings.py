"""Finds, for each name that a test reads, the one assignment or loop of the test that gave it its value."""

import ast
from collections import Counter, defaultdict
from dataclasses import dataclass

from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.syntax import (
    COMPREHENSION_TYPES,
    DEFINITION_TYPES,
    FUNCTION_TYPES,
    find_bound_names,
    find_declared_names,
    list_blocks,
)


@dataclass(eq=False)
class NameBinding:
    """One binding of `name` by `statement`, to one of `values`, or to a part of one if `is_partial`."""

    name: str
    values: list[ast.expr]
    statement: ast.stmt
    is_partial: bool
    is_global: bool


type _Environment = dict[str, NameBinding]


class BindingTable:
    """The reaching definitions of a test. A name that several definitions may reach has none.

    `shared_names` are the globals that code outside the test may read or modify.
    """

    def __init__(self, tree: ast.Module, namespace: LibraryNamespace, shared_names: set[str]) -> None:
        self.bindings: list[NameBinding] = []
        self.binding_by_load: dict[ast.AST, NameBinding] = {}
        self.bindings_by_value: dict[ast.AST, list[NameBinding]] = defaultdict(list)
        self.unresolved_names: set[str] = set()  # read where no single definition reaches
        self.iterables: dict[ast.stmt, list[ast.expr]] = defaultdict(list)  # that decide a loop's length
        self._namespace = namespace
        self._shared_names = shared_names
        self._declared_names = find_declared_names(tree)
        self._load_counts = Counter(
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and type(node.ctx) is not ast.Store
        )
        self._is_global = True
        self._visit_block(tree.body, {})

    def _visit_block(self, statements: list[ast.stmt], environment: _Environment) -> None:
        for statement in statements:
            bound_names = find_bound_names(statement)
            if isinstance(statement, ast.While) or "*" in bound_names:
                _remove_names(environment, set(environment) if "*" in bound_names else bound_names)
            self._resolve_loads(statement, environment)
            inner_environment = dict(environment)
            _remove_names(environment, bound_names)
            if not isinstance(statement, ast.If):
                inner_environment = dict(environment)
            match statement:
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self._bind_target(target, [value], statement, environment)
                case ast.For():
                    self._bind_elements(statement.target, statement.iter, statement, inner_environment)
                    self._visit_block(statement.body, inner_environment)
                    self._visit_block(statement.orelse, dict(environment))
                case _ if isinstance(statement, DEFINITION_TYPES):
                    was_global = self._is_global
                    self._is_global = not isinstance(statement, FUNCTION_TYPES)
                    if isinstance(statement, ast.ClassDef):  # its assignments are read as attributes
                        self.unresolved_names.update(*map(find_bound_names, statement.body))
                    self._visit_block(statement.body, {})
                    self._is_global = was_global
                case _:
                    for block in list_blocks(statement):
                        self._visit_block(block, dict(inner_environment))

    def _resolve_loads(
        self, node: ast.AST, environment: _Environment, local_names: frozenset[str] = frozenset()
    ) -> None:
        """Record the binding of each name that `node` reads, outside the statements that it contains."""
        match node:
            case ast.Name(name, ast.Load()) if name in local_names:
                pass
            case ast.Name(name, ast.Load()) if name in environment:
                self.binding_by_load[node] = environment[name]
            case ast.Name(name, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(name)):
                self.unresolved_names.add(name)
            case ast.NamedExpr(ast.Name(name)):
                environment.pop(name, None)
            case ast.Lambda() | ast.ExceptHandler() | ast.match_case():
                environment = {}
            case _ if isinstance(node, COMPREHENSION_TYPES):
                self._resolve_loads(node.generators[0].iter, environment, local_names)
                local_names = local_names.union(*(find_bound_names(item.target) for item in node.generators))
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.stmt):
                self._resolve_loads(child, environment, local_names)

    def _bind_target(
        self,
        target: ast.expr,
        values: list[ast.expr],
        statement: ast.stmt,
        environment: _Environment,
        is_partial: bool = False,
    ) -> None:
        """Bind the names in `target`, which receives one of `values`, or a part of one if `is_partial`."""
        rows = [_list_elements(value) for value in values]
        targets = _list_elements(target)
        if isinstance(target, ast.Name):
            binding = NameBinding(target.id, values, statement, is_partial, self._is_global)
            self.bindings.append(binding)
            for value in values:
                self.bindings_by_value[value].append(binding)
            if target.id in self._declared_names:
                self.unresolved_names.add(target.id)
            else:
                environment[target.id] = binding
        elif targets and not is_partial and all(row and len(row) == len(targets) for row in rows):
            for index, element in enumerate(targets):
                self._bind_target(element, [row[index] for row in rows if row], statement, environment)
        elif targets and all(isinstance(node, ast.Name | ast.Tuple | ast.List) for node in targets):
            for element in targets:
                self._bind_target(element, values, statement, environment, is_partial=True)

    def _bind_elements(
        self, target: ast.expr, iterable: ast.expr, loop: ast.For, environment: _Environment
    ) -> None:
        """Bind the names in `target` to the elements of `iterable`, each to its own column if possible."""
        targets = _list_elements(target) or []
        match iterable, targets:
            case ast.Call(ast.Attribute(mapping, "items"), [], []), [key_target, value_target]:
                display = self._resolve_display(mapping)
                if isinstance(display, ast.Dict) and _has_distinct_constant_keys(display):
                    keys = [key for key in display.keys if key]
                    # A partial binding is never removed, so the keys stay distinct.
                    self._bind_target(key_target, keys, loop, environment, is_partial=True)
                    self._bind_target(value_target, display.values, loop, environment)
                    return
        function_name, arguments = None, []
        if isinstance(iterable, ast.Call) and not iterable.keywords:
            function_name, arguments = self._namespace.resolve(iterable.func), iterable.args
        if elements := _list_elements(self._resolve_display(iterable)):
            self._bind_target(target, elements, loop, environment)
        elif function_name == "builtins.zip" and targets and len(targets) == len(arguments):
            for element, argument in zip(targets, arguments, strict=True):
                self._bind_elements(element, argument, loop, environment)
        elif function_name == "builtins.enumerate" and len(targets) == 2 and len(arguments) == 1:
            self._bind_target(targets[0], [], loop, environment, is_partial=True)
            self._bind_elements(targets[1], arguments[0], loop, environment)
        else:
            self.iterables[loop].append(iterable)
            self._bind_target(target, [iterable], loop, environment, is_partial=True)

    def _resolve_display(self, node: ast.expr) -> ast.expr:
        """Return the list, tuple or dict display that only the variable `node` reads, or else `node`."""
        binding = self.binding_by_load.get(node)
        if binding and isinstance(binding.statement, ast.Assign) and not binding.is_partial:
            is_shared = binding.is_global and binding.name in self._shared_names
            is_display = _list_elements(binding.values[0]) or isinstance(binding.values[0], ast.Dict)
            if self._load_counts[binding.name] == 1 and not is_shared and is_display:
                return binding.values[0]
        return node


def _has_distinct_constant_keys(display: ast.Dict) -> bool:
    try:
        return 0 < len({ast.literal_eval(key) for key in display.keys if key}) == len(display.keys)
    except ValueError, TypeError:
        return False


def _list_elements(node: ast.expr) -> list[ast.expr] | None:
    """Return the elements of `node` if it is a list or tuple display without a starred element."""
    if isinstance(node, ast.List | ast.Tuple) and not any(isinstance(e, ast.Starred) for e in node.elts):
        return node.elts
    return None


def _remove_names(environment: _Environment, names: set[str]) -> None:
    for name in names:
        environment.pop(name, None)
