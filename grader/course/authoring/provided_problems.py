"""Generation of `given.py`, which holds the references of the problems whose role is `provided`."""

from grader.course.authoring.layout import Assignment
from grader.course.authoring.outline import OutlineEntry, load_outline
from grader.course.authoring.source_code import CourseSource
from grader.errors import BuildError
from grader.models.settings import GIVEN_FILE_NAME


def generate_given_module(
    assignment: Assignment, entries: list[OutlineEntry], course_source: CourseSource
) -> dict[str, bytes]:
    """Return `given.py` by file name, or an empty dict if none of `entries` is a provided problem.

    `entries` is the outline of `assignment`, and the references are read from `course_source`.
    Call it inside `enable_course_imports`.
    """
    specs = [entry.spec for entry in entries if entry.spec and entry.role == "provided"]
    targets = [target for spec in specs for target in spec.targets]
    if not targets:
        return {}
    if GIVEN_FILE_NAME in assignment.read_provided_code():
        raise BuildError(
            f"Rename provided/{GIVEN_FILE_NAME}: the references of provided problems ship by that name."
        )
    for target in targets:
        dependencies = course_source.find_dependencies(target.reference)
        bindings = {
            (statement.module.path, name)
            for statement in dependencies
            for name in statement.names.bound_names
        }
        if graded_references := _find_graded_references(assignment, entries, bindings):
            problem_id, function_name = graded_references[0]
            raise BuildError(
                f"{target.problem.id} is provided, but its reference calls `{function_name}`, which students "
                f"write. Provide or omit the problem {problem_id} too."
            )
    statements = course_source.generate_standalone_statements(
        {target.name: target.reference for target in targets}, is_minimal=True
    )
    header = '"""Functions that this assignment gives you. The staff\'s copy is used in grading."""'
    return {GIVEN_FILE_NAME: (f"{header}\n\n" + "\n\n\n".join(statements) + "\n").encode()}


def _find_graded_references(
    assignment: Assignment, entries: list[OutlineEntry], bindings: set[tuple[str, str]]
) -> list[tuple[str, str]]:
    """Return the problem id and function name of each graded reference among `bindings`: (path, name) pairs.

    Search every assignment of the course, because the references of the others are secret too.
    """
    course_entries = list(entries)
    for other_assignment in assignment.course.assignments():
        if other_assignment.name != assignment.name:
            course_entries += load_outline(other_assignment)
    return [
        (entry.id, target.global_name)
        for entry in course_entries
        if entry.spec and entry.is_graded
        for target in entry.spec.targets
        if (f"{target.module.replace('.', '/')}.py", target.global_name) in bindings
    ]
