"""Decides which statements of a module with solution markers are given although no stub needs them."""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from grader.course.authoring.outline import OutlineEntry, load_outline
from grader.course.authoring.solution_regions import SolutionRegion, get_line_range, parse_regions
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.specs import TargetSpec
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.names import NameUse


class GivenCodeSelector:
    """Classifies the statements of `module` in `course_source`, for the outline `entries`."""

    def __init__(
        self, course_source: CourseSource, entries: list[OutlineEntry], module: SourceModule
    ) -> None:
        self.course_source, self.entries, self.module = course_source, entries, module
        self.graph = course_source.dependency_graph
        self._regions: dict[SourceModule, list[SolutionRegion]] = {}

    @cached_property
    def withheld_targets(self) -> list[TargetSpec]:
        """The targets that may use the module, and that this assignment neither grades nor provides."""
        assignment, project = self.course_source.assignment, self.course_source.project
        stems = {Path(self.module.path).stem}
        reference_paths = [path for path in project.files if path.startswith("solutions/")]
        while (
            importer_stems := {
                Path(path).stem
                for path in reference_paths
                for item in project.get_module(path).imports
                if stems.intersection((*item.module, *item.path))
            }
            - stems
        ):
            stems |= importer_stems
        entries = [entry for entry in self.entries if entry.role == "omitted"]
        for other_assignment in assignment.course.assignments():
            if other_assignment.is_imported:
                continue  # its solutions are in its masters
            # Importing an assignment runs its code, so skip those that cannot use this module.
            if other_assignment.name != assignment.name and any(
                stem.encode() in path.read_bytes()
                for path in other_assignment.directory.glob("*.py")
                for stem in stems
            ):
                entries += (entry for entry in load_outline(other_assignment) if entry.role != "provided")
        own_targets = _list_targets(entry for entry in self.entries if entry.role != "omitted")
        own_keys = {(target.module, target.name) for target in own_targets}
        return [target for target in _list_targets(entries) if (target.module, target.name) not in own_keys]

    def select_statements(self, selected: Collection[TopLevelStatement]) -> list[TopLevelStatement]:
        """Return the statements to give beside the targets and `selected`, which their stubs need."""
        if not self._get_regions(self.module):
            return []
        graded_targets = _list_targets(entry for entry in self.entries if entry.is_graded)
        provided_targets = _list_targets(entry for entry in self.entries if entry.role == "provided")
        graded, provided, withheld = map(
            self._find_statements, (graded_targets, provided_targets, self.withheld_targets)
        )
        references = graded | provided | withheld
        unmarked = self._find_statements(
            target
            for target in graded_targets
            if not any(map(self._is_marked, self._find_statements([target])))
        )
        secret_uses = self._trace_uses(unmarked | withheld, references)
        marked = {item for item in [*self.module.statements, *graded] if self._is_marked(item)} - secret_uses
        marked_uses = self._trace_uses(marked, references)
        blocked = withheld | {
            item for item in self.module.statements if self._runs_solution(item, graded | withheld)
        }
        variables = [
            target
            for target in [*graded_targets, *self.withheld_targets]
            if target.kind == "variable" and self.course_source.get_module(target.module) is self.module
        ]
        if variables:
            # Any other top-level code may compute or state an answer, so only what functions use is given.
            function_uses = self._trace_uses({item for item in marked if item.is_definition}, references)
            blocked |= {
                item
                for item in self.module.statements
                if not (item.is_definition or item.is_import or item in function_uses - secret_uses)
            }
        blocked = self._add_dependents(blocked, {*graded, *provided, *selected})
        return [
            statement
            for statement in self.module.statements
            if not (
                statement in references
                or statement in blocked
                or statement in secret_uses - marked_uses
                or (statement in marked_uses and _is_private(statement))
                or self._is_in_region(statement)
                or self._is_in_main_block(statement)
            )
        ]

    def _get_regions(self, module: SourceModule) -> list[SolutionRegion]:
        if module not in self._regions:
            self._regions[module] = parse_regions(module.path, module.blocks[0].text)
        return self._regions[module]

    def _is_in_region(self, statement: TopLevelStatement) -> bool:
        return any(region.contains_line(statement.line) for region in self._get_regions(statement.module))

    def _is_marked(self, statement: TopLevelStatement) -> bool:
        """Return whether `statement` lies in a region or contains one."""
        return self._is_in_region(statement) or any(
            region.ancestors and region.ancestors[0].lineno == statement.line
            for region in self._get_regions(statement.module)
        )

    def _is_in_main_block(self, statement: TopLevelStatement) -> bool:
        line_ranges = (get_line_range(block.node) for block in self.module.main_blocks if block.node)
        return any(first_line <= statement.line <= last_line for first_line, last_line in line_ranges)

    def _find_statements(self, targets: Iterable[TargetSpec]) -> set[TopLevelStatement]:
        """Return the statements that bind or mutate the names of `targets`."""
        return {
            statement
            for target in targets
            for statement in self.graph.find_direct_dependencies(
                self.course_source.get_module(target.module), [NameUse((target.global_name,), None)]
            )
            if target.global_name
            in {*statement.names.bound_names, *(use.chain[0] for use in statement.names.uses)}
        }

    def _trace_uses(
        self, roots: set[TopLevelStatement], references: set[TopLevelStatement]
    ) -> set[TopLevelStatement]:
        """Return `roots` and the statements that they need, up to other `references`."""
        statements, pending = set(roots), list(roots)
        while pending:
            user = pending.pop()
            dependencies = self.graph.find_direct_dependencies(user.module, user.names.uses)
            pending += dependencies - statements - references
            statements |= dependencies - references
        return statements

    def _runs_solution(self, statement: TopLevelStatement, references: set[TopLevelStatement]) -> bool:
        """Return whether, on import, `statement` reads or may call a region or one of `references`."""
        decorators = [getattr(node, "id", "") for node in getattr(statement.node, "decorator_list", ())]
        for use in statement.names.uses:
            if use.is_deferred or use.is_annotation:
                continue
            dependencies = self.graph.find_direct_dependencies(self.module, [use]) - {statement}
            if use.is_called or use.passed_to or use.chain[0] in decorators:
                dependencies = self.graph.find_dependencies(dependencies)
            else:
                dependencies = {item for item in dependencies if not item.is_definition}
            if any(item in references or self._is_marked(item) for item in dependencies - {statement}):
                return True
        return False

    def _add_dependents(
        self, blocked: set[TopLevelStatement], available: set[TopLevelStatement]
    ) -> set[TopLevelStatement]:
        """Return `blocked` and the statements whose given lines need them, apart from `available` ones."""
        regions = self._get_regions(self.module)
        dependencies = {
            statement: self.graph.find_direct_dependencies(
                self.module,
                (
                    use
                    for use in statement.names.uses
                    if not (use.node and any(region.contains_line(use.node.lineno) for region in regions))
                ),
            )
            for statement in self.module.statements
            if statement not in available
        }
        blocked = blocked - available
        while dependents := {item for item, needed in dependencies.items() if needed & blocked} - blocked:
            blocked |= dependents
        return blocked


def _list_targets(entries: Iterable[OutlineEntry]) -> list[TargetSpec]:
    return [target for entry in entries if entry.spec for target in entry.spec.targets]


def _is_private(statement: TopLevelStatement) -> bool:
    names = statement.names.bound_names
    return bool(names) and all(name.startswith("_") and not name.endswith("__") for name in names)
