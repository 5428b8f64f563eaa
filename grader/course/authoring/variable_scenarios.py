"""Checks that a variable's cases, and the scenarios that use variables, can be graded in any submission."""

from collections.abc import Collection, Mapping, Sequence

from grader.course.authoring.source_code import CourseSource, Definition
from grader.course.authoring.specs import CaseSpec, TargetSpec
from grader.errors import BuildError


def validate_variable_case(target: TargetSpec, case_spec: CaseSpec) -> None:
    """Raise BuildError if `case_spec` is invalid for the variable `target`."""
    subject = f"{target.problem.id}, a case of '{case_spec.part}'"
    if not case_spec.scenario and (case_spec.args or case_spec.kwargs or case_spec.raises):
        raise BuildError(
            f"{subject}: the variable `{target.name}` is read, not called, so arguments and raises= need a "
            f"scenario. Pass scenario=, with a function that uses `code.{target.global_name}`."
        )
    if case_spec.forbid or case_spec.cpu_seconds:
        raise BuildError(
            f"{subject}: a case of a variable takes neither forbid= nor cpu_seconds=. "
            "Set them for the whole problem, or ask for a function."
        )


def validate_scenario_names(
    course_source: CourseSource, target: TargetSpec, names: Collection[str], targets: Sequence[TargetSpec]
) -> None:
    """Raise BuildError if one of `names`, which the scenarios of `target` use, has no value when they run.

    `targets` are those of the assignment, in handout order.
    """
    targets_by_name = {other_target.name: other_target for other_target in targets}
    for name in names:
        other_target = targets_by_name.get(name)
        subject = f"{target.problem.id}: a scenario of `{target.name}` uses `code.{name}`"
        if target.kind != "variable":
            if other_target and other_target.kind == "variable":
                raise BuildError(
                    f"{subject}, a graded variable, but a {target.kind} is loaded without the statements "
                    f"that complete that variable. Give the scenario and its cases to `{name}` instead."
                )
        elif other_target and other_target.module != target.module:
            raise BuildError(
                f"{subject} from {other_target.module}, but it sees only the globals of {target.module}. "
                "Move both to one module, or pass the value as an argument of the case."
            )
        elif (
            targets.index(other_target) > targets.index(target)
            if other_target
            else course_source.get_module(target.module).bindings[name][0].index
            > course_source.find_definition(target.reference).index
        ):
            raise BuildError(
                f"{subject}, which is defined after `{target.name}` is read. "
                f"Define `{name}` earlier, or give the scenario to a later variable."
            )


def list_inspected_targets(
    course_source: CourseSource, target: TargetSpec, references: Mapping[str, Definition]
) -> list[str]:
    """Return the names of the earlier `references` that a scenario may reach through the variable `target`.

    Unlike the variable's slice, this includes the globals that a lambda reads when it is called.
    """
    definition = course_source.find_definition(target.reference)
    dependencies = course_source.dependency_graph.find_dependencies([definition])
    return [
        name
        for name, reference in references.items()
        if (statement := course_source.find_definition(reference)) in dependencies
        and (statement.module is not definition.module or statement.index < definition.index)
    ]
