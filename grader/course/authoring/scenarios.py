"""Extraction of a scenario's standalone source, and of the definitions that it takes from `code`."""

import ast
import inspect
from collections.abc import Iterable

from grader.course.authoring.source_code import CourseSource, Definition, strip_registration
from grader.course.authoring.specs import CourseFunction, TargetSpec
from grader.errors import BuildError
from grader.models.settings import GIVEN_FILE_NAME
from grader.models.suite import Scenario, get_module_path
from grader.submissions.source.names import analyze_names


def extract_scenario(course_source: CourseSource, function: CourseFunction) -> Scenario:
    """Return the scenario `function` with its helpers from `course_source`.

    Students receive that source, so raise BuildError if it would contain anything from `solutions/`.
    """
    definition = course_source.find_definition(function)
    subject = f"{definition.location}: the scenario `{function.__name__}`"
    dependencies = course_source.dependency_graph.find_dependencies(
        [strip_registration(definition)], include_annotations=True
    )
    for statement in sorted(dependencies, key=lambda dependency: str(dependency.location)):
        if statement.module.path.startswith("solutions/") and not statement.is_import:
            name = min(statement.names.bound_names, default="")
            raise BuildError(
                f"{subject} uses `{name}` from {statement.module.path}, and students receive scenarios. "
                f"Write `code.{name}` for the student's own, pass a value as an argument of the case, "
                "or move shared code to provided/."
            )
    source = "\n\n\n".join(course_source.generate_standalone_statements({function.__name__: function}))
    for module in list_imported_modules(source):
        if not (course_source.project.is_library(package := module.partition(".")[0])):
            raise BuildError(
                f"{subject} imports `{package}`, but it runs in the student's process. It may import the "
                "standard library, provided modules, and what `packages` lists."
            )
    _, *parameters = inspect.signature(function).parameters.values()
    positional_names = [
        parameter.name for parameter in parameters if parameter.kind < parameter.VAR_POSITIONAL
    ]
    return Scenario(source, positional_names)


def list_imported_modules(source: str) -> list[str]:
    """Return the dotted names of the modules that `source` imports anywhere."""
    imports = (entry for node in ast.parse(source).body for entry in analyze_names(node).imports)
    return list(dict.fromkeys(".".join(entry.module) for entry in imports))


def find_scenario_definitions(
    course_source: CourseSource,
    target: TargetSpec,
    scenarios: Iterable[Scenario],
    targets: Iterable[TargetSpec],
) -> dict[str, tuple[str, Definition]]:
    """Return the starter module and the reference of each other name that `scenarios` take from `code`.

    Such a name is one of `targets`, or a global in the module of `target` in `course_source`.
    """
    targets = list(targets)
    # Of the variables that share a global, a scenario sees the latest up to its own.
    earlier_targets = targets[: targets.index(target) + 1] if target in targets else []
    targets_by_name = {other.global_name: other for other in (*targets, *earlier_targets)}
    get_starter_module = course_source.assignment.get_starter_module
    definitions: dict[str, tuple[str, Definition]] = {}
    for scenario in scenarios:
        tree = ast.parse(scenario.source)
        function = tree.body[-1]
        assert isinstance(function, ast.FunctionDef)
        code_parameter = [*function.args.posonlyargs, *function.args.args][0].arg
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(ast.Name(base), name) if base == code_parameter:
                    pass
                case ast.Constant(str(name)) if name in targets_by_name:  # for `getattr(code, name)`
                    pass
                case _:
                    continue
            if other_target := targets_by_name.get(name):
                definitions[name] = get_starter_module(other_target.module), other_target.reference
            elif bindings := course_source.get_module(target.module).bindings.get(name):
                definitions[name] = get_starter_module(target.module), bindings[-1]
            else:
                raise BuildError(
                    f"{target.problem.id}: the scenario `{function.name}` uses `{code_parameter}.{name}`, "
                    f"which is not in {target.module}, and no problem of this assignment grades it."
                )
    definitions.pop(target.global_name, None)
    return definitions


def require_names_in_starter(problem_id: str, names: dict[str, str], starter_files: dict[str, bytes]) -> None:
    """Raise BuildError unless `starter_files` define `names`, which the scenarios of `problem_id` use.

    `names` maps each to its starter module.
    """
    for name, module in names.items():
        path = get_module_path(module)
        source = starter_files.get(path, b"") + b"\n" + starter_files.get(GIVEN_FILE_NAME, b"")
        if not any(name in analyze_names(node).bound_names for node in ast.parse(source).body):
            raise BuildError(
                f"{problem_id}: a scenario uses `code.{name}`, which the students' {path} lacks. "
                "Grade it too, with `.also(...)` or its own problem, or move it to provided/ and import it."
            )
