"""Rewrites a statement so that restricted code never runs. `execution/guards.py` is the run-time part."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from grader.models.program import (
    GUARD_BUILTIN,
    LOOP_GUARD_BUILTIN,
    MUTATION_BUILTIN,
    NAME_GUARD_BUILTIN,
    PENDING_BUILTIN,
    POISON_BUILTIN,
    RAISE_BUILTIN,
    VIOLATION_BUILTIN,
    RuleKind,
)
from grader.submissions.case_rule_sites import CaseRuleSite
from grader.submissions.restrictions import RestrictionViolation
from grader.submissions.source.names import analyze_names

_FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_LoopNode = ast.For | ast.AsyncFor | ast.While
_CANNOT_RAISE = ast.Global | ast.Nonlocal | ast.Pass | ast.Break | ast.Continue | ast.Import | ast.ImportFrom
_MUTATING_METHODS = ("append", "appendleft", "extend", "insert", "add", "update", "setdefault", "fill")
# Python limits the nesting of blocks, and each `elif` is nested. Deeper statements share an outer handler.
_MAX_HANDLER_DEPTH = 12


def guard_statement(
    node: ast.stmt,
    violations: Collection[RestrictionViolation],
    case_rule_sites: Mapping[ast.AST, list[CaseRuleSite]],
    unavailable_aliases: Collection[ast.alias | None],
    poisons_parameters: bool,
) -> ast.stmt:
    """Insert guards for `violations` and `case_rule_sites` into `node`, in place, and return the result.

    The imports in `unavailable_aliases` then bind a poison value. With `poisons_parameters`, a skipped
    statement poisons the parameters that it may mutate. Case rules do without that approximation, since
    their results are compared with those of an unrestricted run.
    """
    inserter = _GuardInserter(violations, case_rule_sites, unavailable_aliases, poisons_parameters)
    guarded_node = inserter.visit(node)
    assert isinstance(guarded_node, ast.stmt)
    return ast.fix_missing_locations(ast.copy_location(guarded_node, node))


def _make_builtin_call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments))


def _make_case_guard(value: ast.expr, site: CaseRuleSite) -> ast.expr:
    """Return `value` inside the guard of `site`. The call has the site's position, which a guard reads."""
    details: tuple[Any, ...] = (site.spans,) if site.spans else (site.attribute, site.package)
    constants = map(ast.Constant, (site.rule, site.location, *details))
    call = _make_builtin_call(LOOP_GUARD_BUILTIN if site.spans else NAME_GUARD_BUILTIN, value, *constants)
    return ast.copy_location(call, site.node)


def _make_poison_assignment(names: Collection[str], rule_kind: RuleKind | None) -> ast.stmt:
    targets: list[ast.expr] = [ast.Name(name, ast.Store()) for name in sorted(names)]
    return (
        ast.Assign(targets, _make_builtin_call(POISON_BUILTIN, ast.Constant(rule_kind)))
        if names
        else ast.Expr(_make_builtin_call(POISON_BUILTIN, ast.Constant(rule_kind)))
    )


def _wrap_in_try(body: list[ast.stmt], exception: ast.expr, handler: list[ast.stmt]) -> ast.stmt:
    return ast.Try(body, [ast.ExceptHandler(exception, None, handler)])


def _make_pending_check() -> ast.stmt:
    """Return a statement that raises a violation that a library has suppressed."""
    return ast.If(ast.Name(PENDING_BUILTIN), [ast.Expr(_make_builtin_call(RAISE_BUILTIN))])


def _insert_pending_checks(node: ast.AST) -> None:
    """Start each block of `node` with a check, so that the violation of a header skips all of `node`."""
    for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
        if isinstance(block, list) and block and not isinstance(node, ast.ClassDef):
            has_docstring = isinstance(node, _FunctionNode) and ast.get_docstring(node) is not None
            block.insert(has_docstring, _make_pending_check())


def _find_mutated_chains(statement: ast.stmt) -> list[tuple[str, ...]]:
    """Return the names, such as (self, rows), of the containers that `statement` mutates when it runs."""
    chains = set()
    container: ast.expr
    for node in _walk_until(statement, _FunctionNode | ast.Lambda):
        match node:
            case (
                ast.Subscript(container, _, ast.Store())
                | ast.AugAssign(container)
                | ast.keyword("out", container)
            ):
                pass
            case ast.Expr(ast.Call(ast.Attribute(container, method))) if method in _MUTATING_METHODS:
                pass
            case _:
                continue
        attributes: list[str] = []
        while isinstance(container, ast.Attribute | ast.Subscript):
            attributes = [container.attr, *attributes] if isinstance(container, ast.Attribute) else []
            container = container.value
        if isinstance(container, ast.Name):
            chains.add((container.id, *attributes))
    return sorted(chains)


def _walk_until(node: ast.AST, boundary: Any) -> Iterator[ast.AST]:
    """Walk `node` like `ast.walk`, but do not descend into nodes of the type `boundary`."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if not isinstance(current, boundary):
            pending.extend(ast.iter_child_nodes(current))


def _produces_result(node: ast.AST) -> bool:
    """Return whether `node` yields or returns a result. None or a constant error message is not a result."""
    if isinstance(node, ast.Return):
        value = node.value or ast.Constant(None)
        return not (isinstance(value, ast.Constant) and isinstance(value.value, str | None))
    return isinstance(node, ast.Yield | ast.YieldFrom)


class _GuardInserter(ast.NodeTransformer):
    """Wraps restricted expressions in guards, and statements in handlers that propagate poison values."""

    def __init__(
        self,
        violations: Collection[RestrictionViolation],
        case_rule_sites: Mapping[ast.AST, list[CaseRuleSite]],
        unavailable_aliases: Collection[ast.alias | None],
        poisons_parameters: bool,
    ) -> None:
        self.case_rule_sites = case_rule_sites
        self.poisons_parameters = poisons_parameters
        self.violations_by_site: dict[ast.AST | None, list[RestrictionViolation]] = defaultdict(list)
        for violation in violations:
            self.violations_by_site[violation.site].append(violation)
        self.unavailable_aliases = unavailable_aliases
        self.local_names: set[str] | None = None  # None outside a function
        self.is_in_class = False
        self.depth = 0  # of the current statement in its function

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Import | ast.ImportFrom):
            return self._guard_import(node)
        if isinstance(node, ast.stmt):
            return self._guard_statement(node)
        self.generic_visit(node)
        if not isinstance(node, ast.expr):
            _insert_pending_checks(node)  # of an `except` clause or a `case`
            return node
        guarded_node = self._guard_expression(node)
        for site in self.case_rule_sites.get(node, ()):
            guarded_node = _make_case_guard(guarded_node, site)
        return guarded_node

    def _guard_expression(self, node: ast.expr) -> ast.expr:
        violations = self.violations_by_site.get(node, [])
        if not all(violation.is_forbidden_name for violation in violations):
            return _make_builtin_call(POISON_BUILTIN, ast.Constant("package"))
        for details in dict.fromkeys((violation.attribute, violation.package) for violation in violations):
            node = _make_builtin_call(GUARD_BUILTIN, node, *map(ast.Constant, details))
        return node

    def _guard_import(self, node: ast.Import | ast.ImportFrom) -> ast.stmt:
        refused_aliases = [alias for alias in node.names if alias in self.unavailable_aliases]
        if not refused_aliases:
            return node
        node.names = [alias for alias in node.names if alias not in refused_aliases]
        names = [
            alias.asname or alias.name.partition(".")[0] for alias in refused_aliases if alias.name != "*"
        ]
        # A definition of the same name is preserved: the import may be of a file that was not submitted.
        bindings = [
            _wrap_in_try(
                [ast.Expr(ast.Name(name))],
                ast.Name("NameError"),
                [_make_poison_assignment([name], "package")],
            )
            for name in names
        ]
        return ast.If(ast.Constant(True), [node if node.names else ast.Pass(), *bindings])

    def _guard_statement(self, node: ast.stmt) -> ast.stmt:
        is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_constant or isinstance(node, _CANNOT_RAISE):
            return node
        handler = None if self.is_in_class or self.depth > _MAX_HANDLER_DEPTH else self._make_handler(node)
        outer_state = self.local_names, self.is_in_class, self.depth
        self.depth = 0 if isinstance(node, _FunctionNode) else self.depth + 1
        if isinstance(node, _FunctionNode):
            parameters = {item.arg for item in ast.walk(node.args) if isinstance(item, ast.arg)}
            analyses = list(map(analyze_names, node.body))
            # A call such as `np.testing.assert_equal(...)` does not mutate a module that the body imports.
            imported_names = {item.name for analysis in analyses for item in analysis.imports}
            bound_names = {name for analysis in analyses for name in analysis.bound_names} - imported_names
            self.local_names = (
                bound_names | parameters if self.poisons_parameters else bound_names - parameters
            )
        if isinstance(node, _FunctionNode | ast.ClassDef):
            self.is_in_class = isinstance(node, ast.ClassDef)
        self.generic_visit(node)
        _insert_pending_checks(node)
        self.local_names, self.is_in_class, self.depth = outer_state
        for site in self.case_rule_sites.get(node, ()):  # of a `while` loop, which is guarded once, on entry
            node = ast.copy_location(ast.If(_make_case_guard(ast.Constant(True), site), [node]), node)
        if not handler:
            return node
        body = [node, _make_pending_check()]
        return ast.copy_location(_wrap_in_try(body, _make_builtin_call(VIOLATION_BUILTIN), handler), node)

    def _make_handler(self, node: ast.stmt) -> list[ast.stmt] | None:
        """Return the statements that run instead of the rest of `node` once it has used a poison value.

        Return None if `node` contains a `break` or `continue` of an outer loop, which must then be skipped
        entirely.
        """
        if any(isinstance(item, ast.Break | ast.Continue) for item in _walk_until(node, _LoopNode)):
            return None
        handler: list[ast.stmt] = []
        if not isinstance(node, _FunctionNode) and (chains := _find_mutated_chains(node)):
            constant: Any = tuple(chains)
            arguments = _make_builtin_call(POISON_BUILTIN), ast.Constant(constant)
            handler.append(ast.Expr(_make_builtin_call(MUTATION_BUILTIN, *arguments)))
        if self.local_names is not None and any(
            map(_produces_result, _walk_until(node, _FunctionNode | ast.Lambda))
        ):
            return [*handler, ast.Return(_make_builtin_call(POISON_BUILTIN))]
        names = analyze_names(node)
        mutated_names = {use.chain[0] for use in names.uses if use.is_mutation and not use.is_deferred}
        poisoned_names = names.bound_names - {"*"} | (mutated_names & (self.local_names or set()))
        return [*handler, _make_poison_assignment(poisoned_names, None)]
