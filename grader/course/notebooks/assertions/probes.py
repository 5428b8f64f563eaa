"""Records the values that the parts of each assertion have when the master runs its own test."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator

from grader.codec.operands import is_exact_operand
from grader.course.notebooks.assertions.syntax import fill_template

# Each execution of a check is a message to the grader, so a more frequent assertion stays in the child.
MAX_EXECUTION_COUNT = 2000
_SAMPLE_COUNT = 20
_PROBE_DEFINITION = f"""
def __probe__(index, value, sends_bases=False, counts={{}}):
    counts[index] = counts.get(index, 0) + 1
    if counts[index] <= {MAX_EXECUTION_COUNT + 1}:
        __observe__(index, value.__class__.__mro__ if sends_bases else value)
    return value
"""


class ProbeTable:
    """The probes of one test, with the encoded values that they sent.

    `indexes` is shared by all tests of a run, since a function keeps its probes after its test has ended.
    """

    def __init__(self, indexes: Iterator[int]) -> None:
        self.execution_counts = Counter[ast.AST]()
        # Every value of an independent node, and the first `_SAMPLE_COUNT` values of any other.
        self.values: dict[ast.AST, list[bytes]] = defaultdict(list)
        # By the root of a condition: the values of its parts, in each of its first executions.
        self.samples: dict[ast.AST, list[dict[ast.AST, bytes]]] = defaultdict(list)
        self.inexact_nodes: set[ast.AST] = set()
        self.base_expressions: dict[ast.AST, ast.expr] = {}  # by instance: the base classes of its class
        self._indexes = indexes
        self._index_by_node: dict[ast.AST, int] = {}
        self._probe_by_index: dict[int, tuple[ast.AST, ast.AST, bool]] = {}
        self._pending_samples: dict[ast.AST, dict[ast.AST, bytes]] = defaultdict(dict)

    def add_probe(self, node: ast.AST, root: ast.AST, is_independent: bool = False) -> int:
        """Add a probe for `node`, which is `root` or a part of it, and return its index."""
        if node not in self._index_by_node:
            self._index_by_node[node] = index = next(self._indexes)
            self._probe_by_index[index] = (node, root, is_independent)
        return self._index_by_node[node]

    def add_class_probe(self, instance: ast.expr, root: ast.AST) -> None:
        """Add a probe for the base classes of `instance`, which is a part of `root`."""
        self.base_expressions[instance] = ast.Attribute(ast.Attribute(instance, "__class__"), "__mro__")
        self.add_probe(self.base_expressions[instance], root)

    def wrap_expression(self, node: ast.AST, expression: ast.expr) -> ast.expr:
        """Return `expression`, the code of `node`, inside the probe of `node` if that has one."""
        if node in self.base_expressions:
            index = self._index_by_node[self.base_expressions[node]]
            expression = ast.Call(
                ast.Name("__probe__"), [ast.Constant(index), expression, ast.Constant(True)]
            )
        if node not in self._index_by_node:
            return expression
        return ast.Call(ast.Name("__probe__"), [ast.Constant(self._index_by_node[node]), expression])

    def create_prologue(self, location: ast.stmt) -> list[ast.stmt]:
        """Return the statements that must precede the first probe."""
        return fill_template(_PROBE_DEFINITION, location)

    def record_value(self, index: int, value: bytes) -> None:
        """Store the `value` that the probe `index` sent, unless it is a probe of another test."""
        if index not in self._probe_by_index:
            return
        node, root, is_independent = self._probe_by_index[index]
        self.execution_counts[node] += 1
        if not is_exact_operand(value):
            self.inexact_nodes.add(node)
        if is_independent or len(self.values[node]) < _SAMPLE_COUNT:
            previous_values = self.values[node][-1:]
            self.values[node] += previous_values if previous_values == [value] else [value]  # shares memory
        if len(self.samples[root]) < _SAMPLE_COUNT:
            self._pending_samples[root][node] = value
            if node is root:
                self.samples[root].append(self._pending_samples.pop(root))
