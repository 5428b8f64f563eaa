"""Detects what a target's result may depend on, besides the statements that it references by name."""

from collections.abc import Collection

from grader.models.program import LoadScope
from grader.submissions.load_divergence import has_late_star_import, may_discover_names, only_binds_names
from grader.submissions.planner import LoadPlan, ResolvedTarget
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.source.names import NameUse
from grader.submissions.source.project import GlobalSymbol, LibrarySymbol


def list_fallback_scopes(plan: LoadPlan, target: ResolvedTarget, has_raised: bool) -> list[LoadScope]:
    """Return the load scopes under which the failing `target` of `plan` might pass.

    `has_raised` means that it failed with an exception.
    """
    may_differ = (
        has_raised
        or not all(map(only_binds_names, plan.unneeded_statements))
        or _uses_rebound_name(plan, target)
        or any(
            module.dropped_statements or has_late_star_import(module)
            for module in plan.modules
            if not module.is_provided
        )
        or any(
            may_discover_names(statement)
            for statement in target.dependencies
            if not statement.module.is_provided
        )
    )
    scopes: list[LoadScope] = ["module"] if may_differ else []
    return [*scopes, "script"] if any(module.main_blocks for module in plan.modules) else scopes


def _uses_rebound_name(plan: LoadPlan, target: ResolvedTarget) -> bool:
    """Return whether selective loading may give `target` an earlier value of a global than its last."""
    rebound_globals = {
        module: spec.rebound_globals for module, spec in zip(plan.modules, plan.program.modules, strict=True)
    }
    return any(
        not (statement.is_import or statement.module.is_provided)
        and not statement.names.bound_names.isdisjoint(rebound_globals[statement.module])
        for statement in target.dependencies
        if statement.module in rebound_globals
    )


def has_skipped_setup(plan: LoadPlan, whole_file_plan: LoadPlan) -> bool:
    """Return whether `plan` skips a statement of `whole_file_plan` that may configure something.

    Such a statement is not an experiment, and mutates a global or calls a function, other than to print or
    plot.
    """
    selected_locations = {statement.location for statement in plan.statements}
    return any(
        (use.is_mutation or use.is_called)
        and not use.is_deferred
        and not _is_output_call(whole_file_plan, statement, use)
        for statement, step in zip(whole_file_plan.statements, whole_file_plan.program.steps, strict=True)
        if not (step.is_experiment or statement.location in selected_locations)
        for use in statement.names.uses
    )


def _is_output_call(plan: LoadPlan, statement: TopLevelStatement, use: NameUse) -> bool:
    symbols = plan.dependency_graph.project.resolve_use(statement.module, use)
    return use.chain == ("print",) or any(
        isinstance(symbol, LibrarySymbol) and symbol.path[0] == "matplotlib" for symbol in symbols
    )


def may_inherit_state(plan: LoadPlan, function: str, count_library_calls: bool) -> bool:
    """Return whether a target of `plan` other than `function` mutates a global.

    With `count_library_calls`, a call whose result is unused counts too, such as `tracemalloc.start()`.
    """
    return any(
        use.is_deferred and use.is_mutation and (count_library_calls or not _is_library_call(statement, use))
        for name, target in plan.targets.items()
        if name != function and isinstance(target, ResolvedTarget)
        for statement in target.definite_dependencies
        if not statement.module.is_provided
        for use in statement.names.uses
    )


def _is_library_call(statement: TopLevelStatement, use: NameUse) -> bool:
    return use.is_called and (
        use.local_import is not None or any(statement.module.find_imports(use.chain[0]))
    )


def find_prerequisites(plan: LoadPlan, function: str) -> set[str]:
    """Return the other graded functions of `plan` that `function` uses, directly or not."""
    if not isinstance(resolved_target := plan.targets[function], ResolvedTarget):
        return set()
    if resolved_target.variable:
        return resolved_target.variable.list_prerequisites(function)
    names = {
        symbol.name
        for statement in resolved_target.definite_dependencies
        if not plan.dependency_graph.project.is_opaque(statement.module)
        for use in statement.names.uses
        for symbol in plan.dependency_graph.project.resolve_use(statement.module, use)
        if isinstance(symbol, GlobalSymbol) and not symbol.is_aliased
    }
    return (names & plan.targets.keys() | resolved_target.scenario_targets) - {function}


def find_definitions(plan: LoadPlan, functions: Collection[str]) -> tuple[tuple[int, str], ...]:
    """Return a (module index, name) pair for each definition in `plan` of one of `functions`.

    Stubs and definitions with a syntax error are included.
    """
    return tuple(
        (index, name)
        for name in sorted(functions)
        for index, module in enumerate(plan.modules)
        if any(
            name in statement.names.bound_names and not statement.is_import for statement in module.statements
        )
    )
