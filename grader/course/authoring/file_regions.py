"""Finds the solution regions that only write a file, and the variable in whose answer cell each belongs."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from grader.course.authoring.solution_regions import SolutionRegion
from grader.course.authoring.specs import TargetSpec
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.variables.file_access import writes_file


class FileRegion(NamedTuple):
    """The `statements` of a region that writes a file, as part of the answer to the variable `owner`."""

    statements: list[TopLevelStatement]
    owner: str


def find_file_regions(
    module: SourceModule,
    regions: Iterable[SolutionRegion],
    variables: Mapping[TargetSpec, TopLevelStatement],
    answer_statements: Collection[TopLevelStatement],
) -> Iterator[FileRegion]:
    """Yield the top-level `regions` of `module` that write a file, and hold none of `answer_statements`.

    `variables` maps each graded variable to its definition. A region belongs to the preceding variable if
    that has cases, whose scenarios may read the file, and otherwise to the next one.
    """
    ordered_variables = sorted(variables, key=lambda target: variables[target].index)
    for region in regions if variables else ():
        statements = [statement for statement in module.statements if region.contains_line(statement.line)]
        if not any(
            statement.node and not statement.is_definition and writes_file(statement.node)
            for statement in statements
        ) or any(statement in answer_statements for statement in statements):
            continue
        earlier = [target for target in ordered_variables if variables[target].index < statements[0].index]
        later = ordered_variables[len(earlier) :]
        owner = earlier[-1] if earlier and (earlier[-1].generators or not later) else later[0]
        yield FileRegion(statements, owner.name)
