"""Scans code for forbidden names, and for packages that are not allowed."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import NamedTuple

from grader.models.diagnostics import SourceLocation
from grader.models.rules import select_program_rules
from grader.models.settings import is_operation
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.source.names import NameChain, NameUse
from grader.submissions.source.project import LibrarySymbol

_MATMUL_METHODS = ("__matmul__", "__rmatmul__", "__imatmul__")
FORBIDDEN_USE_PREFIX = "This problem forbids"


class RestrictionViolation(NamedTuple):
    """A use of a forbidden name or of a disallowed package. It costs points only if it affects a result."""

    statement: TopLevelStatement
    message: str
    is_forbidden_name: bool  # False for a package that is not allowed
    is_optional: bool  # imported in a `try` or by `import *`, so the code may work without it
    site: ast.expr | None = None  # the expression to guard; None where the import is guarded instead
    attribute: str = ""  # set if an attribute of `site` is forbidden
    package: str = ""  # set if the attribute is forbidden only where `site` is a module of this package
    # Without an `attribute`, `package` is the qualified name of the only value of `site` that is forbidden.

    @property
    def is_ambiguous(self) -> bool:
        """Whether `site` may be another library's name or a built-in, as after `from math import *`."""
        return bool(self.package) and not self.attribute


def find_violations(
    graph: DependencyGraph, statements: Iterable[TopLevelStatement], forbid: Collection[str]
) -> Iterator[RestrictionViolation]:
    """Yield the uses in `statements` of names in `forbid`, and of packages that `graph` does not allow.

    Loops and built-ins are left to `case_rule_sites`.
    """
    forbid = select_program_rules(forbid)
    sorted_statements = sorted(statements, key=lambda item: (item.module.path, item.index))
    uses = {statement: list(graph.iter_library_uses(statement)) for statement in sorted_statements}
    # A module that is used as a value, as in `xp=np`, may be bound to any name.
    used_paths = {library.path for pairs in uses.values() for use, library in pairs if not use.is_called}
    attributes = {name[1:]: (name, "") for name in forbid if name.startswith(".")}
    if "@" in forbid:
        attributes |= dict.fromkeys(_MATMUL_METHODS, ("@", ""))
    for name in filterfalse(is_operation, forbid):
        path = tuple(name.split("."))
        if any(path[:length] in used_paths for length in range(1, len(path))):
            attributes.setdefault(path[-1], (name, path[0]))
    builtin_name_violations = []  # last, since feedback names the first, and `import *` rarely binds these
    for statement in sorted_statements:
        if attributes and statement.node and not statement.module.is_provided:
            yield from _find_forbidden_operations(statement, statement.node, attributes)
        for use, library in uses[statement]:
            if not (violation := _check_library_use(graph, statement, use, library, forbid)):
                continue
            if violation.is_ambiguous and hasattr(builtins, use.chain[0]):
                builtin_name_violations.append(violation)
            else:
                yield violation
    yield from builtin_name_violations


def _check_library_use(
    graph: DependencyGraph,
    statement: TopLevelStatement,
    use: NameUse,
    library: LibrarySymbol,
    forbid: Collection[str],
) -> RestrictionViolation | None:
    package = library.path[0]
    location = statement.location.with_line(use.site.lineno) if use.site else statement.location
    if name := next((name for name in forbid if _matches_forbidden_name(library.path, name)), None):
        message, qualified_name = _describe_forbidden_use(name, location), ""
        # After `import *`, or two imports of one name, only the value tells which library it is from.
        symbols = graph.project.resolve_use(statement.module, use)
        if use.node and (library.is_optional or sum(isinstance(item, LibrarySymbol) for item in symbols) > 1):
            qualified_name = ".".join(library.path[: len(library.path) - len(use.chain) + 1])
        return RestrictionViolation(statement, message, True, False, use.site, package=qualified_name)
    if graph.project.is_library(package):
        return None
    message = (
        f"{location} uses `{package}`, which is neither a file that you submitted nor a package "
        f"that this assignment allows ({format_allowed_packages(graph.project.packages)})."
    )
    is_import_call = isinstance(use.site, ast.Call) and not library.is_optional
    return RestrictionViolation(
        statement, message, False, library.is_optional, use.site if is_import_call else None
    )


def _find_forbidden_operations(
    statement: TopLevelStatement, root: ast.stmt, attributes: Mapping[str, tuple[str, str]]
) -> Iterator[RestrictionViolation]:
    """Yield a violation for each attribute access or `@` in `root` that is listed in `attributes`.

    `attributes` maps each guarded attribute to its forbidden name, and to its package if it has one.
    """
    for node in ast.walk(root):
        match node:
            case ast.BinOp(operand, ast.MatMult()) | ast.AugAssign(_, ast.MatMult(), operand):
                attribute = _MATMUL_METHODS[0]
            case ast.Attribute(operand, attribute, ast.Load()):
                pass
            case _:
                continue
        if attribute in attributes:
            name, package = attributes[attribute]
            message = _describe_forbidden_use(name, statement.location.with_line(operand.lineno))
            yield RestrictionViolation(statement, message, True, False, operand, attribute, package)


def _describe_forbidden_use(name: str, location: SourceLocation) -> str:
    return f"{FORBIDDEN_USE_PREFIX} `{name}`, which {location} uses."


def format_allowed_packages(packages: Iterable[str]) -> str:
    """Return the standard library and `packages` as a comma-separated list for students."""
    return ", ".join(
        ["the standard library", *(name for name in packages if name not in ("mpl_toolkits", "pylab"))]
    )


def _matches_forbidden_name(path: NameChain, forbidden_name: str) -> bool:
    """Compare `path` with `forbidden_name` by package and last name only, since libraries re-export names."""
    if forbidden_name == "@":
        return path[0] == "operator" and path[-1].strip("_") in ("matmul", "imatmul")
    parts = forbidden_name.split(".")
    return path[0] == parts[0] and (len(parts) == 1 or parts[-1] in path[1:])
