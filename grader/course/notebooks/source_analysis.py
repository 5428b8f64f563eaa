"""What the code of a master imports and defines, found without running it."""

import ast
import sys
from collections.abc import Iterable, Iterator

from grader.course.notebooks.masters import Master
from grader.execution.notebooks.stand_ins import STAND_IN_PACKAGES
from grader.submissions.cell_translation import translate_cell
from grader.submissions.source.names import analyze_names
from grader.submissions.source.parser import parse_statements


def parse_cell(source: str) -> list[ast.stmt]:
    """Return the valid top-level statements of the cell `source`, with its magics translated."""
    return [node for node in parse_statements(translate_cell(source)) if isinstance(node, ast.stmt)]


def list_code_sources(master: Master) -> list[str]:
    """Return the staff's version of each code cell of `master`, and then its tests."""
    cells = [cell.source for cell in master.cells if cell.cell_type == "code" and cell.role != "test"]
    return cells + [test.source for problem in master.problems for test in problem.tests]


def list_defined_names(source: str) -> list[str]:
    """Return the globals that the cell `source` binds, sorted."""
    return sorted({name for node in parse_cell(source) for name in analyze_names(node).bound_names})


def iter_nodes(sources: Iterable[str]) -> Iterator[ast.AST]:
    """Yield every syntax node of the cells or modules `sources`."""
    return (node for source in sources for statement in parse_cell(source) for node in ast.walk(statement))


def list_imported_modules(sources: Iterable[str]) -> list[str]:
    """Return the sorted dotted names that `sources` import. `from a import b` gives both `a` and `a.b`."""
    names: set[str] = set()
    for node in iter_nodes(sources):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
    return sorted(name for name in names if not name.endswith("*"))


def list_imported_packages(sources: Iterable[str]) -> list[str]:
    """Return the top-level names that `sources` import, except the standard library and the stand-ins."""
    names = {name.partition(".")[0] for name in list_imported_modules(sources)}
    return sorted(names.difference(sys.stdlib_module_names, STAND_IN_PACKAGES))
