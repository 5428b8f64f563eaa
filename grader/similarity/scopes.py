"""Name resolution for the data-flow analysis."""

import ast
from typing import NamedTuple

from grader.similarity.fingerprints import FlowNode


class Closure(NamedTuple):
    """A function and its enclosing scope. `definition_index` is the index of its source in the answer."""

    node: ast.FunctionDef | ast.Lambda
    scope: LexicalScope
    definition_index: int

    @property
    def positional_parameters(self) -> list[str]:
        return [parameter.arg for parameter in (*self.node.args.posonlyargs, *self.node.args.args)]

    @property
    def parameters(self) -> list[str]:
        other_parameters = self.node.args.vararg, *self.node.args.kwonlyargs, self.node.args.kwarg
        return [*self.positional_parameters, *(parameter.arg for parameter in other_parameters if parameter)]


class LexicalScope:
    """The bindings of a module, function or comprehension, and the names that it mutates in place."""

    def __init__(self, parent: LexicalScope | None = None) -> None:
        self.names: dict[str, FlowNode | Closure] = {}
        self.mutated_names: set[str] = set()
        self.parent = parent

    def resolve_name(self, name: str) -> FlowNode | Closure | None:
        """Return the binding of `name` in this scope or an enclosing one, or None."""
        return self.names.get(name) or (self.parent.resolve_name(name) if self.parent else None)


def get_root_name(node: ast.AST) -> str:
    """Return the variable at the root of `node`, such as `a` for `a.b[c]`, or an empty string."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
