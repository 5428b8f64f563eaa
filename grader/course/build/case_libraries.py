"""The libraries that a target's cases need, and the default judge that suits them."""

import sys
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import structs

from grader.adapters.registry import MODULES_BY_PACKAGE
from grader.adapters.tensor_tolerances import FLOAT32_TOLERANCES
from grader.course.authoring.scenarios import list_imported_modules
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.specs import CaseSpec, TargetSpec
from grader.errors import BuildError
from grader.judges import Judge, Value


def _iter_library_objects(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield each object of an adapted library at any depth of `value`, after the module that defines it."""
    for base in type(value).__mro__:
        path = str(base.__module__).split(".")
        if path[0] in MODULES_BY_PACKAGE:
            # Importing a subpackage of SciPy selects a smaller fork server than importing all of it.
            yield ".".join(path[:2]) if path[0] == "scipy" else path[0], value
            return
    if isinstance(value, list | tuple | set | frozenset | dict | frozendict):
        items = [*value, *value.values()] if isinstance(value, dict | frozendict) else value
        for item in items:
            if type(item) not in (int, float, str):
                yield from _iter_library_objects(item)


def list_argument_libraries(spec: TargetSpec, case_spec: CaseSpec, packages: Collection[str]) -> set[str]:
    """Return the modules that restore the arguments of `case_spec`, a case of `spec`.

    Raise BuildError if one is not in the allowed `packages`, since students would not have installed it.
    """
    libraries = {module for module, _ in _iter_library_objects([case_spec.args, case_spec.kwargs])}
    libraries -= {"numpy", *sys.stdlib_module_names}
    if missing_packages := {name.partition(".")[0] for name in libraries} - set(packages):
        package = min(missing_packages)
        raise BuildError(
            f"{spec.problem.id}, a case of '{case_spec.part}': an argument needs the package {package}. "
            f'Add "{package}" to `packages` in assignment.toml.'
        )
    return libraries


def is_torch_target(course_source: CourseSource, spec: TargetSpec, libraries: Collection[str]) -> bool:
    """Return whether PyTorch is among the `libraries` of the cases of `spec`, or its reference's imports."""
    if "torch" not in course_source.assignment.packages:
        return False
    if course_source.assignment.is_imported:  # its packages are what its masters import
        return True
    statements = course_source.generate_standalone_statements({spec.name: spec.reference})
    modules = [*libraries, *list_imported_modules("\n".join(statements))]
    return any(module.partition(".")[0] == "torch" for module in modules)


def is_double_precision_case(case_spec: CaseSpec) -> bool:
    """Return whether `case_spec` has a tensor or a dtype of double precision, and none of float32."""
    dtype_names = {
        str(getattr(value, "dtype", value))
        for module, value in _iter_library_objects([case_spec.args, case_spec.kwargs])
        if module == "torch"
    }
    return bool(dtype_names & {"torch.float64", "torch.complex128"}) and "torch.float32" not in dtype_names


def apply_float32_tolerances(value: Any) -> Any:
    """Return `value`, a judge or its field, with the tolerances of float32 in each default `Value` judge.

    The adapter of tensors cannot apply them to a number from `item()`, which has no dtype.
    """
    if type(value) is Value:
        is_default = structs.astuple(value) == structs.astuple(Value())
        return Value(*FLOAT32_TOLERANCES) if is_default else value
    if isinstance(value, Judge):
        return structs.replace(value, **apply_float32_tolerances(structs.asdict(value)))
    if isinstance(value, dict):
        return {key: apply_float32_tolerances(item) for key, item in value.items()}
    return value
