"""Decides which statements of a test every passing run executes equally often."""

import ast
from collections import Counter, defaultdict
from typing import NamedTuple

from grader.course.notebooks.assertions.independence import IndependenceAnalysis
from grader.course.notebooks.assertions.syntax import (
    COMPREHENSION_TYPES,
    DEFINITION_TYPES,
    Parents,
    get_bound_name,
    iterate_ancestors,
    list_blocks,
    walk_scope,
)

_JUMP_TYPES = (ast.Break, ast.Continue, ast.Return)
_CONDITIONAL_TYPES = (ast.BoolOp, ast.IfExp, ast.Lambda, ast.While, *COMPREHENSION_TYPES)
# The context managers that never suppress an exception.
_TRANSPARENT_MANAGERS = (
    *("catch_warnings", "errstate", "no_grad", "open", "patch", "redirect_stdout"),
    *("StringIO", "TemporaryDirectory", "NamedTemporaryFile", "object", "capture_output"),
)


class ExecutionContext(NamedTuple):
    """How a statement is reached."""

    is_fixed: bool  # every passing run executes it as often as the master, in the same iterations
    is_caught: bool = False  # the test may pass although the statement raises
    is_opaque: bool = False  # something other than a `try` statement of the test may suppress its exception


_UNKNOWN_CONTEXT = ExecutionContext(is_fixed=False, is_caught=True, is_opaque=True)


class ControlFlowAnalysis:
    """The `ExecutionContext` of each statement of a test. Other code calls its `external_names` too."""

    def __init__(
        self, tree: ast.Module, parents: Parents, independence: IndependenceAnalysis, external_names: set[str]
    ) -> None:
        self._external_names = external_names
        self._parents = parents
        self._independence = independence
        self._binding_counts = Counter(map(get_bound_name, ast.walk(tree)))
        self._loads: dict[str, list[ast.Name]] = defaultdict(list)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._loads[node.id].append(node)
        self._local_contexts: dict[ast.AST, ExecutionContext] = {}  # relative to the enclosing definition
        self._definition_contexts: dict[ast.AST, ExecutionContext] = {}
        self._visit_block(tree.body, ExecutionContext(is_fixed=True))

    def get_context(self, statement: ast.AST) -> ExecutionContext:
        """Return the context of `statement`, including that of the calls of its enclosing function."""
        context = self._local_contexts[statement]
        for ancestor in iterate_ancestors(statement, self._parents):
            if isinstance(ancestor, DEFINITION_TYPES):
                return _merge_contexts([context, self._get_definition_context(ancestor)])
        return context

    def _get_definition_context(
        self, definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) -> ExecutionContext:
        if definition not in self._definition_contexts:
            # This is also the context of a recursive call, which returns here.
            self._definition_contexts[definition] = ExecutionContext(is_fixed=False)
            contexts = [_UNKNOWN_CONTEXT]
            is_method = isinstance(self._parents[definition], ast.ClassDef)
            is_plain = isinstance(definition, ast.FunctionDef) and not definition.decorator_list
            if is_plain and not is_method and definition.name not in self._external_names:
                nodes = [node for statement in definition.body for node in walk_scope(statement)]
                is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
                is_unique = self._binding_counts[definition.name] == 1
                contexts = [ExecutionContext(is_unique and not is_generator)]
                contexts += map(self._get_call_context, self._loads[definition.name])
            self._definition_contexts[definition] = _merge_contexts(contexts)
        return self._definition_contexts[definition]

    def _get_call_context(self, load: ast.Name) -> ExecutionContext:
        """Return the context in which the function that `load` reads is called."""
        call = self._parents[load]
        if not isinstance(call, ast.Call) or call.func is not load:
            return _UNKNOWN_CONTEXT
        is_fixed = True
        for ancestor in iterate_ancestors(call, self._parents):
            is_fixed &= not isinstance(ancestor, _CONDITIONAL_TYPES)
            if isinstance(ancestor, ast.Lambda):
                return _UNKNOWN_CONTEXT
            if isinstance(ancestor, ast.stmt):
                break
        return _merge_contexts([ExecutionContext(is_fixed), self.get_context(ancestor)])

    def _visit_block(self, statements: list[ast.stmt], context: ExecutionContext) -> None:
        for statement in statements:
            self._local_contexts[statement] = context
            may_jump = has_jump(statement)
            for block in list_blocks(statement):
                self._visit_block(block, self._get_block_context(statement, block, context, may_jump))
            is_loop = isinstance(statement, ast.For | ast.While)
            if may_jump and (not is_loop or any(isinstance(n, ast.Return) for n in walk_scope(statement))):
                context = context._replace(is_fixed=False)
            if may_jump and getattr(statement, "orelse", None):  # it may leave an outer loop
                context = context._replace(is_fixed=False)

    def _get_block_context(
        self, statement: ast.stmt, block: list[ast.stmt], context: ExecutionContext, may_jump: bool
    ) -> ExecutionContext:
        """Return the context of `block`, a part of `statement`, which has `context`."""
        is_fixed, is_caught = False, False
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return ExecutionContext(is_fixed=True)
            case ast.For():
                is_fixed = not may_jump and self._independence.has_fixed_iterations(statement)
            case ast.If(test, body, orelse):
                is_forced = is_raising_block(orelse if block is body else body) and not context.is_caught
                is_main_guard = ast.unparse(test) == "__name__ == '__main__'"
                is_fixed = is_forced or is_main_guard or self._independence.is_independent(test)
            case ast.Try(body, handlers, _, finalbody):
                suppressing_handlers = [handler for handler in handlers if not is_raising_block(handler.body)]
                is_handler = any(block is handler.body for handler in handlers)
                is_fixed = block is finalbody or not (suppressing_handlers or is_handler)
                is_caught = block is body and bool(suppressing_handlers)
            case ast.With(items):
                managers = [ast.unparse(getattr(i.context_expr, "func", i.context_expr)) for i in items]
                is_transparent = all(name.rpartition(".")[2] in _TRANSPARENT_MANAGERS for name in managers)
                return context if is_transparent else _UNKNOWN_CONTEXT
            case ast.TryStar() | ast.AsyncWith():
                return _UNKNOWN_CONTEXT
        return _merge_contexts([context, ExecutionContext(is_fixed, is_caught)])


def has_jump(statement: ast.stmt) -> bool:
    """Return whether `statement` contains `break`, `continue` or `return` in its own scope."""
    return any(isinstance(node, _JUMP_TYPES) for node in walk_scope(statement))


def is_raising_block(block: list[ast.stmt]) -> bool:
    """Return whether `block` always ends with an exception."""
    if not block or any(map(has_jump, block)):
        return False
    match block[-1]:
        case ast.Raise() | ast.Assert(ast.Constant(False) | ast.Constant(0)):
            return True
    return False


def _merge_contexts(contexts: list[ExecutionContext]) -> ExecutionContext:
    fixed_flags, caught_flags, opaque_flags = zip(*contexts, strict=True)
    return ExecutionContext(all(fixed_flags), any(caught_flags), any(opaque_flags))
