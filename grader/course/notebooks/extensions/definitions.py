"""Locate a function or a class in the cells of a master, and substitute another implementation for it."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from grader.course.notebooks.masters import Master
from grader.course.notebooks.source_analysis import parse_cell
from grader.errors import GraderError, make_unknown_name_error
from grader.models.suite import TargetKind
from grader.submissions.alignment.plans import PlannedCell
from grader.submissions.cell_translation import translate_cell
from grader.submissions.source.names import analyze_names

# The expressions whose value may be a function or a class.
_CALLABLE_NODES = (ast.Lambda, ast.Call, ast.Name, ast.Attribute, ast.Subscript, ast.IfExp, ast.Tuple)


class MasterDefinition(NamedTuple):
    """A function or a class whose statement ends at `end_line` of the planned cell at `cell_index`."""

    cell_index: int
    end_line: int
    kind: TargetKind
    parameters: list[str]


def find_master_definition(cells: Sequence[PlannedCell], problem_id: str, name: str) -> MasterDefinition:
    """Return the last statement of `cells` that binds `name` above the tests of `problem_id`.

    Raise GraderError if there is none, or if it cannot bind a function or a class.
    """
    test_index = next(index for index, cell in enumerate(cells) if cell.problem_id == problem_id)
    statements = [
        (index, node)
        for index, cell in enumerate(cells[:test_index])
        if not cell.problem_id
        for node in parse_cell(cell.source)
    ]
    bindings = [item for item in statements if name in analyze_names(item[1]).bound_names] or [
        item for item in statements if isinstance(item[1], ast.ImportFrom) and item[1].names[0].name == "*"
    ]
    if not bindings:
        names = [node.name for _, node in statements if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        error = make_unknown_name_error("function or class", name, names) if names else ""
        raise GraderError(f"the master does not define `{name}` above the tests of {problem_id}. {error}")
    cell_index, node = bindings[-1]
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
    if value and not isinstance(value, _CALLABLE_NODES):
        raise GraderError(
            f"`{name}` is a variable at {cells[cell_index].location}, not a function or a class. "
            "A variable's problem can take only a hint."
        )
    function, parameters = value or node, []
    if isinstance(function, ast.FunctionDef | ast.Lambda):
        arguments = function.args
        parameters = [item.arg for item in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]
    kind: TargetKind = "class" if isinstance(node, ast.ClassDef) else "function"
    return MasterDefinition(cell_index, node.end_lineno or node.lineno, kind, parameters)


def replace_definition(
    cells: Sequence[PlannedCell], definition: MasterDefinition, source: str
) -> list[PlannedCell]:
    """Return `cells` with `source` directly after `definition`, so that all later code uses its version."""
    cell = cells[definition.cell_index]
    lines = translate_cell(cell.source).split("\n")
    lines.insert(definition.end_line, source)
    return [replace(item, source="\n".join(lines)) if item is cell else item for item in cells]


def find_released_words(master: Master) -> set[str]:
    """Return the words in the release of `master` and in its tests, which include every name to define."""
    texts = [cell.released_source or "" for cell in master.cells]
    texts += (test.source for problem in master.problems for test in problem.tests)
    return set(re.findall(r"\w+", "\n".join(texts)))
