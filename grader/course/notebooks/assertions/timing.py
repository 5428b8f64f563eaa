"""Finds the part of a test whose duration the test asserts. A check there would add the grader's latency."""

import ast

from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.syntax import find_bound_names, find_loaded_names

_TIME_FUNCTIONS = ("monotonic", "perf_counter", "process_time", "time")
_CLOCK_NAMES = frozenset([
    *(f"time.{name}{suffix}" for name in _TIME_FUNCTIONS for suffix in ("", "_ns")),
    *("datetime.datetime.now", "timeit.default_timer"),
])  # fmt: skip


def find_timed_lines(tree: ast.Module, conditions: list[ast.expr], namespace: LibraryNamespace) -> range:
    """Return the lines of `tree` between its reads of a clock, if one of `conditions` depends on those."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    clock_calls = {call for call in calls if namespace.resolve(call.func) in _CLOCK_NAMES}
    if not clock_calls:
        return range(0)
    timed_names: set[str] = set()

    def depends_on_clock(node: ast.AST) -> bool:
        return bool(clock_calls.intersection(ast.walk(node)) or timed_names & find_loaded_names(node))

    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.AugAssign)]
    for assignment in sorted(assignments, key=lambda node: node.lineno):
        if depends_on_clock(assignment.value):
            timed_names |= find_bound_names(assignment)
    lines = [call.lineno for call in clock_calls]
    return range(min(lines) + 1, max(lines)) if any(map(depends_on_clock, conditions)) else range(0)
