"""Substitute expected values for a student's failing variables, so that one mistake loses points once."""

from collections.abc import Collection, Mapping

from grader.models.program import VariableReplacement
from grader.models.suite import BuiltAssignment, Suite
from grader.submissions.planner import LoadPlan, ResolvedTarget
from grader.submissions.source.modules import TopLevelStatement


def get_expected_values(suite: Suite, names: Collection[str]) -> dict[str, bytes]:
    """Return the encoded value of each variable of `suite` among `names`, unless only scenarios grade it."""
    return {
        target.function: case.expected
        for problem in suite.problems
        for target in problem.targets
        if target.kind == "variable" and target.function in names
        for case in target.cases
        if not case.scenario
    }


def find_substitutable_variables(
    assignment: BuiltAssignment, dependent: str, failing_variables: Collection[str]
) -> frozenset[str]:
    """Return the `failing_variables` that their values in `assignment` may replace when `dependent` runs.

    The reference of `dependent` must use the variable. A value that is computed from `dependent` is excluded,
    since it could hold the answer.
    """
    references = assignment.references
    return frozenset(
        name
        for name in get_expected_values(assignment.hidden, failing_variables)
        if name in references
        and name in references[dependent].called_targets
        and dependent not in references[name].called_targets
    )


def plan_replacements(
    plan: LoadPlan, variant: LoadPlan, values: Mapping[str, bytes]
) -> list[VariableReplacement]:
    """Return the replacements that bind variables of `plan` to `values` in the program of its `variant`.

    Each follows the last step of the variable's answer, so that later statements compute from the new value.
    """
    replacements: list[VariableReplacement] = []
    for name, value in values.items():
        assert plan.variable_planner
        resolution, global_name = plan.targets[name], plan.variable_planner.targets[name].global_name
        variable = resolution.variable if isinstance(resolution, ResolvedTarget) else None
        last_change = variable.last_change if variable else None
        # By module index. Another file may have its own copy of the variable, or only a placeholder.
        step_counts: dict[int, int] = {}
        for step_count, (statement, step) in enumerate(
            zip(variant.statements, variant.program.steps, strict=True), 1
        ):
            if last_change and statement.module.path == last_change.module.path:
                is_in_answer = _get_position(statement) <= _get_position(last_change)
            else:
                is_in_answer = global_name in statement.names.bound_names and not statement.is_import
            if is_in_answer and not statement.module.is_provided:
                step_counts[step.module_index] = step_count
        replacements += (
            VariableReplacement(module_index, global_name, step_count, value)
            for module_index, step_count in step_counts.items()
        )
    return replacements


def _get_position(statement: TopLevelStatement) -> tuple[int, int]:
    """Return the cell and the line of `statement`, which are the same in each parse of its file."""
    return statement.block.location.cell or 0, statement.line
