"""Static data-flow analysis of an answer.

Each variable is replaced by its last assigned value, and each call of a helper is inlined. So variable names,
temporaries, helpers and the order of independent statements do not affect the fingerprints.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from grader.models.results import SourceDefinition
from grader.similarity.fingerprints import Fingerprints, FlowNode, collect_fingerprints
from grader.similarity.scopes import Closure, LexicalScope, get_root_name
from grader.submissions.cell_translation import translate_cell
from grader.submissions.source.parser import InvalidStatement, parse_statements

# Inlining takes exponential time if each helper calls the next twice. Answers need under a tenth of this.
_MAX_STEPS = 50_000
_RESULT, _EXIT = "<result>", "<exit>"
_UNDEFINED = FlowNode("nothing")
_MIRRORED_COMPARISONS = {"Gt": "Lt", "GtE": "LtE"}
# Any other call whose result is discarded is dead code, such as a `print`.
_MUTATING_METHODS = re.compile("append(left)?|extend|insert|add|update|remove|pop(left)?|sort|reverse|fill")
_MUTATING_FUNCTIONS = re.compile("at|put.*|place|copyto|fill_diagonal|shuffle|heap.+|insort")


class UnanalyzableCodeError(Exception):
    """The code has a syntax error, exceeds the step limit, or is nested too deeply."""


def compute_fingerprints(
    definitions: Sequence[SourceDefinition], helpers: Sequence[SourceDefinition] = ()
) -> dict[int, Fingerprints]:
    """Return the fingerprints of the graded `definitions` by depth, with their `helpers` inlined.

    A line's definition index refers to `[*definitions, *helpers]`.
    """
    builder, results = _FlowGraphBuilder(), []
    try:
        for index, helper in enumerate(helpers, len(definitions)):
            with suppress(UnanalyzableCodeError):  # skip only the helper that cannot be analyzed
                builder.load_definition(index, _parse_statements(helper.source))
        for index, definition in enumerate(definitions):
            results += builder.trace_definition(index, _parse_statements(definition.source))
    except RecursionError:
        raise UnanalyzableCodeError from None
    return collect_fingerprints(results)


@lru_cache(maxsize=64)  # a helper is parsed for each problem that uses it
def _parse_statements(source: str) -> list[ast.stmt]:
    statements = parse_statements(translate_cell(source))  # of an imported notebook, it is a cell as typed
    if any(isinstance(statement, InvalidStatement) for statement in statements):
        raise UnanalyzableCodeError
    return [statement for statement in statements if isinstance(statement, ast.stmt)]


class _FlowGraphBuilder:
    """An abstract interpreter whose values are the nodes of a data-flow graph."""

    def __init__(self) -> None:
        self.scope = self.module_scope = LexicalScope()
        self.definition_index = self.line = self.step_count = 0
        self.active_functions: set[ast.AST] = set()

    def load_definition(self, definition_index: int, statements: list[ast.stmt]) -> None:
        """Bind the names that `statements` define in the current scope, under `definition_index`."""
        self.definition_index = definition_index
        self._trace_block(statements)

    def trace_definition(self, definition_index: int, statements: list[ast.stmt]) -> list[FlowNode]:
        """Return a node for each name that `statements`, the definition `definition_index`, define.

        The names stay out of the module scope, so that no other definition inlines and counts them again.
        """
        self.scope = local_scope = LexicalScope(self.module_scope)
        self.load_definition(definition_index, statements)
        return [self._convert_to_node(binding) for binding in list(local_scope.names.values())]

    def _count_steps(self, step_count: int) -> None:
        self.step_count += step_count
        if self.step_count > _MAX_STEPS:
            raise UnanalyzableCodeError

    def _create_node(self, operation: str, *operands: FlowNode) -> FlowNode:
        self._count_steps(1 + len(operands))
        return FlowNode(operation, operands, (self.definition_index, self.line))

    def _trace_block(self, statements: Iterable[ast.stmt]) -> None:
        for node in statements:
            self._count_steps(1)
            self.line = node.lineno
            self._trace_statement(node)
            if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue):
                break

    def _trace_statement(self, node: ast.stmt) -> None:
        names = self.scope.names
        match node:
            case ast.Assign(targets, value):
                result = self._trace_value(value)
                for target in targets:
                    self._bind_target(target, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._bind_target(target, self._trace_value(value))
            case ast.AugAssign(target, op, value):
                self._bind_target(
                    target,
                    self._create_node(type(op).__name__, self._trace_value(target), self._trace_value(value)),
                )
            case ast.Return(ast.expr() as value):
                result = self._trace_value(value)
                if previous_result := names.get(_RESULT):
                    result = self._create_node("otherwise", self._convert_to_node(previous_result), result)
                names[_RESULT] = result
            case ast.Expr(ast.Call() as call):
                self._trace_call_statement(call)
            case ast.Expr(ast.Yield() | ast.YieldFrom() as value):
                names[_RESULT] = self._create_node(
                    "yield", self._get_local_value(_RESULT), self._trace_value(value)
                )
            case ast.Break() | ast.Continue():
                names[_EXIT] = self._create_node(type(node).__name__, self._get_local_value(_EXIT))
            case ast.If(ast.Constant(constant), body, orelse):
                self._trace_block(body if constant else orelse)
            case ast.If(test, body, orelse):
                self._trace_branches(self._trace_value(test), body, orelse)
            case ast.For() | ast.While():
                self._trace_loop(node)
            case ast.Try(body, handlers, orelse, finalbody) | ast.TryStar(body, handlers, orelse, finalbody):
                self._trace_block([*body, *orelse])
                for handler in handlers:
                    self._trace_branches(FlowNode("except"), handler.body, [])
                self._trace_block(finalbody)
            case ast.Match(subject, cases):
                for case in cases:
                    self._trace_branches(self._trace_value(subject), case.body, [])
            case ast.With(items, body):
                for item in items:
                    if item.optional_vars:
                        self._bind_target(item.optional_vars, self._trace_value(item.context_expr))
                self._trace_block(body)
            case ast.FunctionDef(name):
                names[name] = Closure(node, self.scope, self.definition_index)
            case ast.ClassDef(name, body=body):
                methods = (method for method in body if isinstance(method, ast.FunctionDef))
                values = [
                    self._convert_to_node(Closure(method, self.scope, self.definition_index), is_method=True)
                    for method in methods
                ]
                names[name] = self._create_node("class", *values)

    def _get_local_value(self, name: str) -> FlowNode:
        return self._convert_to_node(self.scope.names.get(name, _UNDEFINED))

    def _bind_target(self, target: ast.expr, value: FlowNode) -> None:
        match target:
            case ast.Name(name):
                self.scope.names[name] = value
            case ast.Starred(inner):
                self._bind_target(inner, value)
            case ast.Tuple(elements) | ast.List(elements):
                is_tuple_literal = value.operation == "Tuple" and len(value.operands) == len(elements)
                for index, element in enumerate(elements):
                    subscript = self._create_node("Subscript", value, FlowNode(str(index)))
                    self._bind_target(element, value.operands[index] if is_tuple_literal else subscript)
            case _:
                self._record_mutation(target, self._create_node("store", self._trace_value(target), value))

    def _record_mutation(self, target: ast.AST, value: FlowNode) -> None:
        if self.scope.resolve_name(name := get_root_name(target)):
            self.scope.names[name] = value
            self.scope.mutated_names.add(name)

    def _trace_call_statement(self, call: ast.Call) -> None:
        """Record that `call`, whose result is discarded, may mutate its `out`, receiver or first argument."""
        value, function = self._trace_value(call), call.func
        name = function.attr if isinstance(function, ast.Attribute) else get_root_name(function)
        targets = [keyword.value for keyword in call.keywords if keyword.arg == "out"]
        if isinstance(self._resolve_reference(function), Closure):
            return  # inlining has already recorded the helper's mutations
        if isinstance(function, ast.Attribute) and (
            _MUTATING_METHODS.fullmatch(name) or getattr(function.value, "id", "") == "self"
        ):
            targets.append(function)
        elif _MUTATING_FUNCTIONS.fullmatch(name):
            targets += call.args
        for target in targets[:1]:
            self._record_mutation(target, value)

    def _collect_bindings(self, body: list[ast.stmt]) -> dict[str, FlowNode]:
        """Return the bindings that `body` would change, and leave the scope unmodified."""
        original_names, line = self.scope.names, self.line
        self._count_steps(len(original_names) // 8)
        self.scope.names = new_names = dict(original_names)
        self._trace_block(body)
        self.scope.names, self.line = original_names, line
        changed_bindings = {
            name: binding for name, binding in new_names.items() if binding is not original_names.get(name)
        }
        return {name: self._convert_to_node(binding) for name, binding in changed_bindings.items()}

    def _trace_branches(self, test: FlowNode, body: list[ast.stmt], orelse: list[ast.stmt]) -> None:
        branches = self._collect_bindings(body), self._collect_bindings(orelse)
        for name in branches[0] | branches[1]:
            values = (branch.get(name) or self._get_local_value(name) for branch in branches)
            self.scope.names[name] = self._create_node("IfExp", test, *values)

    def _trace_loop(self, node: ast.For | ast.While) -> None:
        loop_source = self._trace_value(node.iter if isinstance(node, ast.For) else node.test)
        if isinstance(node, ast.For):
            self._bind_target(node.target, self._create_node("each", loop_source))
        changes = self._collect_bindings(node.body)
        exits = [changes.pop(_EXIT)] if _EXIT in changes else []
        self.scope.names |= {
            name: self._create_node("loop", loop_source, value, *exits) for name, value in changes.items()
        }
        self._trace_block(node.orelse)

    def _get_global_name(self, node: ast.expr) -> str:
        """Return the non-local name in `node` without its module, whose alias varies, or an empty string."""
        attribute = node.attr if isinstance(node, ast.Attribute) else ""
        while isinstance(node, ast.Attribute):
            node = node.value
        if isinstance(node, ast.Name) and not self.scope.resolve_name(node.id):
            return attribute or node.id
        return ""

    def _resolve_reference(self, node: ast.expr) -> FlowNode | Closure | None:
        """Return the binding of `node` if it is a name, with or without a module prefix, or else None."""
        if name := self._get_global_name(node):
            binding = self.module_scope.resolve_name(name)
            # A helper named `norm` that calls `np.linalg.norm` is not recursive.
            is_name_collision = (
                isinstance(node, ast.Attribute)
                and isinstance(binding, Closure)
                and binding.node in self.active_functions
            )
            return binding if binding and not is_name_collision else FlowNode(name)
        return self.scope.resolve_name(node.id) if isinstance(node, ast.Name) else None

    def _trace_value(self, node: ast.AST) -> FlowNode:
        outer_line, self.line = self.line, getattr(node, "lineno", self.line)
        result = self._trace_expression(node)
        self.line = outer_line
        return result

    def _trace_expression(self, node: ast.AST) -> FlowNode:
        match node:
            case ast.Name() | ast.Attribute() if binding := self._resolve_reference(node):
                return self._convert_to_node(binding)
            case ast.Constant(constant):
                return FlowNode(_normalize_constant(constant))
            case ast.Call():
                return self._trace_call(node)
            case ast.Attribute(value, attribute):
                return self._create_node(f".{attribute}", self._trace_value(value))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                name, operands = type(op).__name__, [self._trace_value(left), self._trace_value(right)]
                if name in _MIRRORED_COMPARISONS:
                    name, operands = _MIRRORED_COMPARISONS[name], operands[::-1]
                return self._create_node(name, *operands)
            case ast.UnaryOp(op, operand):
                return self._create_node(type(op).__name__, self._trace_value(operand))
            case ast.BoolOp(op, values):
                return self._create_node(type(op).__name__, *map(self._trace_value, values))
            case ast.Slice(lower, upper, step) if lower or upper or step:
                return self._create_node(
                    "Slice",
                    *(self._trace_value(bound) if bound else _UNDEFINED for bound in (lower, upper, step)),
                )
            case ast.JoinedStr():
                return FlowNode("text")
            case ast.NamedExpr(target, value):
                self._bind_target(target, result := self._trace_value(value))
                return result
            case ast.Lambda():
                return self._convert_to_node(Closure(node, self.scope, self.definition_index))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._trace_comprehension(node)
        children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr_context))
        return self._create_node(type(node).__name__, *map(self._trace_value, children))

    def _trace_comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> FlowNode:
        outer_scope, self.scope = self.scope, LexicalScope(self.scope)
        operands = []
        for clause in node.generators:
            iterable = self._trace_value(clause.iter)
            self._bind_target(clause.target, self._create_node("each", iterable))
            operands += [iterable, *map(self._trace_value, clause.ifs)]
        elements = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        operands += map(self._trace_value, filter(None, elements))  # `{**a for a in b}` has no value
        self.scope = outer_scope
        return self._create_node("comprehension", *operands)

    def _trace_call(self, node: ast.Call) -> FlowNode:
        function, arguments = self._resolve_reference(node.func), list(map(self._trace_value, node.args))
        keywords = {keyword.arg or "**": self._trace_value(keyword.value) for keyword in node.keywords}
        if isinstance(function, Closure):
            return self._inline_call(function, arguments, keywords, node.args)
        arguments += (self._create_node(f"{name}=", keywords[name]) for name in sorted(keywords))
        if isinstance(node.func, ast.Attribute) and not function:
            return self._create_node(f".{node.func.attr}()", self._trace_value(node.func.value), *arguments)
        callee = function or self._trace_value(node.func)
        if callee.operands:
            return self._create_node("call", callee, *arguments)
        return self._create_node(f"{callee.operation}()", *arguments)

    def _convert_to_node(self, binding: FlowNode | Closure, *, is_method: bool = False) -> FlowNode:
        if isinstance(binding, FlowNode):
            return binding
        return self._inline_call(
            binding,
            [FlowNode(f"argument {index}") for index in range(len(binding.positional_parameters))],
            {},
            includes_mutations=is_method,
        )

    def _inline_call(
        self,
        function: Closure,
        arguments: list[FlowNode],
        keywords: dict[str, FlowNode],
        argument_expressions: Sequence[ast.expr] = (),
        *,
        includes_mutations: bool = False,
    ) -> FlowNode:
        """Return the result of `function`. With `includes_mutations`, mutated parameters are part of it."""
        node, parameters = function.node, function.positional_parameters
        if node in self.active_functions:
            return self._create_node("recursion", *arguments)
        self._count_steps(1 + len(function.parameters))
        caller_state = self.scope, self.definition_index, self.line
        local_scope = LexicalScope(function.scope)
        self.scope, self.definition_index = local_scope, function.definition_index
        self.active_functions.add(node)
        local_scope.names |= dict.fromkeys(function.parameters, FlowNode("argument"))
        local_scope.names |= zip(
            reversed(parameters), map(self._trace_value, reversed(node.args.defaults)), strict=False
        )
        local_scope.names |= dict(zip(parameters, arguments, strict=False)) | keywords
        if isinstance(node, ast.Lambda):
            local_scope.names[_RESULT] = self._trace_value(node.body)
        else:
            self._trace_block(node.body)
        self.active_functions.remove(node)
        result = self._get_local_value(_RESULT)
        # A function that returns nothing, and that no traced code calls, works in place.
        if includes_mutations or (result is _UNDEFINED and not argument_expressions):
            mutated_names = [name for name in parameters if name in local_scope.mutated_names]
            if mutated_names:
                result = self._create_node("mutations", result, *map(self._get_local_value, mutated_names))
        self.scope, self.definition_index, self.line = caller_state
        expressions_by_parameter = dict(zip(parameters, argument_expressions, strict=False))
        for name in sorted(local_scope.mutated_names & local_scope.names.keys()):
            if name in expressions_by_parameter or (
                name not in parameters and function.scope.resolve_name(name)
            ):
                self._record_mutation(
                    expressions_by_parameter.get(name) or ast.Name(name),
                    self._convert_to_node(local_scope.names[name]),
                )
        return result


def _normalize_constant(constant: object) -> str:
    """Return the operation name for `constant`. All strings with a space are equal, and 2.0 equals 2."""
    if isinstance(constant, str) and " " in constant:
        return "text"
    if isinstance(constant, int) and constant.bit_length() > 64:
        return hex(constant)  # `repr` rejects integers of more than 4300 digits
    return repr(constant).removesuffix(".0")
