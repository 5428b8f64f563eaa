"""Detects where running whole files in order, as Python does, may differ from selective loading."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice

from grader.submissions.restrictions import find_violations
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.parser import is_stub

# The grader's functions that the starter notebook calls.
_GRADER_CALLS = ("set_up", "check", "hint", "experiment", "submit")
_NAMESPACE_FUNCTIONS = {"globals", "locals", "vars", "exec", "setattr"}
_DISCOVERY_NAMES = {"os", "glob", "pathlib", "importlib", "pkgutil", "eval", "dir", *_NAMESPACE_FUNCTIONS}
_DYNAMIC_LOADING = re.compile(r"\b(exec|runpy|importlib|__import__)\b")
_MAX_CODE_FILES = 100


def is_grader_call(statement: TopLevelStatement) -> bool:
    """Return whether `statement` is one of the starter notebook's calls to the grader."""
    return isinstance(statement.node, ast.Expr) and any(
        use.is_called and use.chain[-1] in _GRADER_CALLS and _is_grader_name(statement.module, use.chain[0])
        for use in statement.names.uses
    )


def is_set_up_definition(statement: TopLevelStatement) -> bool:
    """Return whether `statement` defines the function with which the starter notebook installs the grader."""
    return getattr(statement.node, "name", "") == "set_up" and _is_grader_name(statement.module, "set_up")


def _is_grader_name(module: SourceModule, name: str) -> bool:
    if name == "set_up":
        return any("cv-grader" in block.text for block in module.blocks)
    return all(binding.is_import for binding in module.bindings.get(name, ())) and all(
        imported_name.module[:1] == ("grader",) for imported_name in module.find_imports(name)
    )


def only_binds_names(statement: TopLevelStatement) -> bool:
    """Return whether `statement` is an assignment that calls and mutates nothing, such as a type alias."""
    return isinstance(statement.node, ast.Assign | ast.AnnAssign | ast.TypeAlias) and not any(
        (use.is_called or use.is_mutation) and not use.is_deferred for use in statement.names.uses
    )


def has_late_star_import(module: SourceModule) -> bool:
    """Return whether an `import *` in `module` may replace a definition. Selective loading runs it first."""
    star_imports = module.bindings.get("*", [])
    return any(not other.is_import for star in star_imports[-1:] for other in module.statements[: star.index])


def may_discover_names(statement: TopLevelStatement) -> bool:
    """Return whether `statement` could access a file or a global that it does not name."""
    imported_packages = (item.module[0] for item in statement.names.imports if item.module)
    return not _DISCOVERY_NAMES.isdisjoint(
        [*imported_packages, *(use.chain[0] for use in statement.names.uses)]
    )


def find_possible_definition(module: SourceModule, name: str) -> TopLevelStatement | None:
    """Return the last statement of `module` that might bind `name` to a function at run time, or None."""
    for statement in reversed(module.statements):
        node, names = statement.node, statement.names
        if node is None or statement.is_import or (is_stub(node) and not getattr(node, "decorator_list", ())):
            continue
        assigns_global = any(
            use.chain == (name,) and use.is_mutation and use.node is None for use in names.uses
        )
        edits_namespace = any(use.is_called and use.chain[0] in _NAMESPACE_FUNCTIONS for use in names.uses)
        if name in names.bound_names or assigns_global or edits_namespace:
            return statement
    return None


def select_code_files(
    graph: DependencyGraph, modules: list[SourceModule], forbid: Collection[str]
) -> set[str]:
    """Return the paths of the scripts in `graph` that the code of `modules` may open.

    The code could run them without guards, so those that use a name in `forbid` or a disallowed package are
    excluded.
    """
    project, paths = graph.project, {module.path for module in modules}
    if any(_DYNAMIC_LOADING.search(block.text) for module in modules for block in module.blocks):
        paths.update(islice(project.files, _MAX_CODE_FILES))
    return {
        path
        for path in paths
        if path.endswith(".py")
        and all(
            violation.is_optional
            for violation in find_violations(graph, project.get_module(path).statements, forbid)
        )
    }


def find_experiments(
    statements: Iterable[TopLevelStatement], graded_functions: Collection[str]
) -> set[TopLevelStatement]:
    """Return those of `statements` that use one of `graded_functions` at load time, directly or not."""
    uses_by_name: dict[str, list[tuple[TopLevelStatement, bool]]] = defaultdict(list)
    for statement in statements:
        for use in statement.names.uses:
            uses_by_name[use.chain[-1]].append((statement, use.is_deferred))
    experiments, pending = set(), list(graded_functions)
    while pending:
        for statement, is_deferred in uses_by_name.pop(pending.pop(), ()):
            if is_deferred:
                pending.extend(statement.names.bound_names)
            elif not statement.is_import:
                experiments.add(statement)
    return experiments
