"""Decides which expressions of a test have the same value for every student as for the master.

Calling an expression independent by mistake changes grades, so whatever is not recognized is dependent.
"""

import ast
from collections import defaultdict
from collections.abc import Callable

from grader.course.notebooks.assertions.bindings import BindingTable, NameBinding
from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.purity import (
    ITERATOR_BUILTINS,
    SCALAR_BUILTINS,
    is_pure_call,
    is_pure_name,
)
from grader.course.notebooks.assertions.syntax import COMPREHENSION_TYPES, Parents, find_bound_names

_OPERATION_TYPES = (
    *(ast.Attribute, ast.BinOp, ast.BoolOp, ast.Compare, ast.Dict, ast.FormattedValue, ast.IfExp),
    *(ast.JoinedStr, ast.List, ast.Set, ast.Slice, ast.Starred, ast.Subscript, ast.Tuple, ast.UnaryOp),
    *(ast.Constant, ast.keyword, ast.comprehension),
)
_COMPARING_METHODS = ("equals", "isdisjoint", "isin", "issubset", "issuperset")


class IndependenceAnalysis:
    """The data flow of one test. `is_assertion_call` recognizes the calls that only compare arguments.

    `shared_names` are the globals that later cells read, and `function_names` those that the notebook's
    functions use, which the test may call.
    """

    def __init__(
        self,
        tree: ast.Module,
        parents: Parents,
        namespace: LibraryNamespace,
        shared_names: set[str],
        function_names: set[str],
        is_assertion_call: Callable[[ast.Call], bool],
    ) -> None:
        self.table = BindingTable(tree, namespace, shared_names | function_names)
        self._parents = parents
        self._namespace = namespace
        self._shared_names = shared_names | function_names
        self._is_assertion_call = is_assertion_call
        self._immutable_bindings: set[NameBinding] = set()
        self._independent_bindings: set[NameBinding] = set()
        self._varying_bindings: set[NameBinding] = set()
        self._unordered_bindings: set[NameBinding] = set()
        for binding in self.table.bindings:  # in source order, so that a binding follows those that it reads
            if all(map(self._is_immutable, binding.values)):
                self._immutable_bindings.add(binding)
        escaped_bindings = self._find_escaped_bindings()
        for binding in self.table.bindings:
            is_exposed = binding.is_global and binding.name in function_names
            is_usable = all(
                self.is_independent(v) and not self._is_stateful(v, binding) for v in binding.values
            )
            if is_usable and not is_exposed and binding not in escaped_bindings:
                self._independent_bindings.add(binding)
            if isinstance(binding.statement, ast.For) or any(map(self.is_varying, binding.values)):
                self._varying_bindings.add(binding)
            if any(map(self._is_unordered, binding.values)):
                self._unordered_bindings.add(binding)

    def is_independent(self, node: ast.AST, local_names: frozenset[str] = frozenset()) -> bool:
        """Return whether `node` is a pure function of literals and of the test's loop iterations."""
        if isinstance(node, ast.Name) and node.id in local_names:
            return True
        if isinstance(node, ast.Name | ast.Attribute) and (name := self._namespace.resolve(node)):
            return is_pure_name(name)
        if isinstance(node, ast.Name):
            return self.table.binding_by_load.get(node) in self._independent_bindings
        if isinstance(node, COMPREHENSION_TYPES):
            if not self.is_independent(node.generators[0].iter, local_names):
                return False
            local_names = local_names.union(*(find_bound_names(item.target) for item in node.generators))
        elif isinstance(node, ast.Call):
            if not is_pure_call(node, self._namespace):
                return False
        elif isinstance(node, ast.expr) and not isinstance(node, _OPERATION_TYPES):
            return False
        return all(self.is_independent(child, local_names) for child in ast.iter_child_nodes(node))

    def is_varying(self, node: ast.AST) -> bool:
        """Return whether the value of `node` may differ between the iterations of a loop."""
        return any(self.table.binding_by_load.get(n) in self._varying_bindings for n in ast.walk(node))

    def has_fixed_iterations(self, loop: ast.For) -> bool:
        """Return whether `loop` has the same number and order of iterations for every student."""
        iterables = self.table.iterables[loop]
        return all(self.is_independent(item) and not self._is_unordered(item) for item in iterables)

    def is_removable(self, binding: NameBinding) -> bool:
        """Return whether the values of `binding` may be omitted once the test's code no longer reads it."""
        is_shared = binding.is_global and binding.name in self._shared_names
        is_private = not is_shared and binding.name not in self.table.unresolved_names
        return is_private and binding in self._independent_bindings and not binding.is_partial

    def _is_unordered(self, node: ast.AST) -> bool:
        """Return whether `node` involves a set, whose order depends on the process's hash seed."""
        return any(
            isinstance(child, ast.Set | ast.SetComp)
            or self.table.binding_by_load.get(child) in self._unordered_bindings
            or (isinstance(child, ast.Name) and child.id in ("set", "frozenset"))
            for child in ast.walk(node)
        )

    def _is_stateful(self, value: ast.expr, binding: NameBinding) -> bool:
        """Return whether `binding` holds the iterator `value`, which each use advances."""
        function_name = self._namespace.resolve(value.func) if isinstance(value, ast.Call) else None
        is_iterator = isinstance(value, ast.GeneratorExp) or function_name in ITERATOR_BUILTINS
        return is_iterator and not binding.is_partial

    def _is_immutable(self, node: ast.expr) -> bool:
        """Return whether the value of `node`, if independent, and all its parts are certainly immutable."""
        match node:
            case ast.Constant() | ast.JoinedStr():
                return True
            case ast.Name() | ast.Attribute() if self._namespace.resolve(node):
                return True
            case ast.Name():
                return self.table.binding_by_load.get(node) in self._immutable_bindings
            case ast.Tuple() | ast.BinOp() | ast.UnaryOp():
                children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
                return all(map(self._is_immutable, children))
            case ast.Call(function):
                name = self._namespace.resolve(function) or ""
                return name in SCALAR_BUILTINS or name.startswith("math.")
        return False

    def _find_escaped_bindings(self) -> set[NameBinding]:
        """Return the bindings whose value may be modified, by the test or by the code that it calls."""
        sources: dict[NameBinding, list[NameBinding]] = defaultdict(
            list
        )  # that may share objects with a binding
        pending = [b for b in self.table.bindings if b.name in self.table.unresolved_names]
        for load, binding in self.table.binding_by_load.items():
            aliases = self._trace_value(load)
            if aliases is None:
                pending.append(binding)
            for alias in aliases or []:
                sources[alias].append(binding)
        escaped_bindings = set()
        while pending:
            binding = pending.pop()
            if binding not in escaped_bindings and binding not in self._immutable_bindings:
                escaped_bindings.add(binding)
                pending += sources[binding]
        return escaped_bindings

    def _trace_value(self, node: ast.AST) -> list[NameBinding] | None:
        """Return the bindings that receive the value of `node` or a part of it, or None if it escapes."""
        aliases: list[NameBinding] = []
        while True:
            aliases += self.table.bindings_by_value.get(node, [])
            parent = self._parents[node]
            match parent:
                case (
                    ast.Compare() | ast.FormattedValue() | ast.Assert() | ast.Expr() | ast.If() | ast.Raise()
                ):
                    return aliases
                case ast.Subscript(slice=index) if index is node:
                    return aliases
                case ast.Subscript(ctx=context) | ast.Attribute(ctx=context) if type(context) is not ast.Load:
                    return None
                case ast.Assign() | ast.AnnAssign() | ast.For():
                    targets = parent.targets if isinstance(parent, ast.Assign) else [parent.target]
                    is_tracked = len(targets) == 1 and not any(
                        isinstance(n, ast.Attribute | ast.Subscript | ast.Starred)
                        for n in ast.walk(targets[0])
                    )
                    return aliases if aliases and is_tracked else None
                case ast.Call(function):
                    name = self._namespace.resolve(function)
                    is_method = isinstance(function, ast.Attribute) and name is None
                    if is_method and getattr(function, "attr", "") in _COMPARING_METHODS:
                        return aliases
                    if name in SCALAR_BUILTINS or name == "builtins.print" or self._is_assertion_call(parent):
                        return aliases
                    if not is_pure_call(parent, self._namespace) or (is_method and node is not function):
                        return None
                case _ if isinstance(parent, COMPREHENSION_TYPES):
                    calls = [child for child in ast.walk(parent) if isinstance(child, ast.Call)]
                    if not all(is_pure_name(self._namespace.resolve(call.func)) for call in calls):
                        return None
                case _ if not isinstance(parent, _OPERATION_TYPES):
                    return None
            node = parent
