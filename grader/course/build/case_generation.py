"""Generation of cases from problem specs. Validation adds the expected values, by running the reference."""

import inspect
import sys
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from grader import codec, judges
from grader.adapters.course_code import register_course_adapters
from grader.course.authoring import specs
from grader.course.authoring.layout import Assignment
from grader.course.authoring.outline import OutlineEntry
from grader.course.authoring.scenarios import extract_scenario, list_imported_modules
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.specs import CaseSpec, CourseFunction, TargetSpec
from grader.course.authoring.variable_scenarios import validate_variable_case
from grader.course.build.case_libraries import (
    apply_float32_tolerances,
    is_double_precision_case,
    is_torch_target,
    list_argument_libraries,
)
from grader.errors import BuildError, make_unknown_name_error
from grader.execution.library_state import limit_library_threads, seed_libraries
from grader.judges.storage import serialize_judge
from grader.models.diagnostics import SourceLocation
from grader.models.suite import Case, Problem, Target
from grader.submissions.source.modules import SourceBlock, SourceModule
from grader.text import decode_text


def generate_problem(
    assignment: Assignment,
    entry: OutlineEntry,
    hidden_seed: int | None,
    course_source: CourseSource | None = None,
) -> Problem:
    """Generate the problem `entry` of `assignment` from `hidden_seed`. None gives the public cases.

    Scenarios are read from `course_source`, which saves parsing the course for each call.
    """
    spec = entry.spec
    assert spec
    seed = make_case_seed(hidden_seed)
    course_source = course_source or CourseSource(assignment)
    judges_source = read_judges_source(assignment)
    register_course_adapters(judges_source)
    targets = [generate_target(course_source, target_spec, seed) for target_spec in spec.targets]
    default_weights = dict.fromkeys((case.part for target in targets for case in target.cases), 1.0)
    for title in spec.weights:
        if title not in default_weights:
            raise BuildError(
                f"The weights of {spec.id}: {make_unknown_name_error('part', title, default_weights)}"
            )
    return Problem(
        id=spec.id,
        number=entry.number,
        title=entry.title,
        points=float(spec.points),
        hints=spec.hints,
        extra=entry.role == "extra",
        forbid=list(spec.forbid),
        packages=assignment.packages,
        limits=assignment.get_limits(spec.id),
        weights=default_weights | {title: float(weight) for title, weight in spec.weights.items()},
        targets=targets,
        judges_source=judges_source,
        must_call=list(spec.must_call),
    )


def make_case_seed(hidden_seed: int | None) -> list[int]:
    """Return the seed of the cases of `hidden_seed`. None gives that of the public cases."""
    return [0, 0] if hidden_seed is None else [1, hidden_seed]


def generate_target(course_source: CourseSource, spec: TargetSpec, seed: list[int]) -> Target:
    """Generate the cases of `spec` from `seed`. Its scenarios are read from `course_source`."""
    name = spec.name
    cases, case_specs = [], []
    scenario_functions: dict[str, CourseFunction] = {}
    generators = spec.generators
    if spec.kind == "variable" and not generators:
        generators = [lambda rng: [specs.case(name)]]
    for generator_index, generator in enumerate(generators):
        # Each generator has its own random stream, so that editing one does not change the others' cases.
        rng = np.random.default_rng([*seed, zlib.crc32(name.encode()), generator_index])
        if "torch" in course_source.assignment.packages:
            limit_library_threads()  # OpenMP deadlocks in a worker that was forked after it started threads
            seed_libraries(zlib.crc32(f"{seed} {name} {generator_index}".encode()))
        for case_spec in generator(rng) or ():
            if not isinstance(case_spec, CaseSpec):
                raise BuildError(f"{spec.problem.id}: a generator yielded something other than `case(...)`.")
            if spec.kind == "variable":
                validate_variable_case(spec, case_spec)
            # Encoded at once, since the generator may go on to change an argument.
            cases.append(_encode_case(course_source.assignment, spec, case_spec))
            case_specs.append(case_spec)
            function = case_spec.scenario
            if function and scenario_functions.setdefault(function.__name__, function) is not function:
                raise BuildError(
                    f"{spec.problem.id}: two scenarios are named `{function.__name__}`. Rename one."
                )
    if not cases:
        raise BuildError(
            f"{spec.problem.id}: {name} has no cases. Yield some from a function marked `@….cases`."
        )
    parameters = (
        list(inspect.signature(spec.reference).parameters)
        if spec.kind == "function" and callable(spec.reference)
        else []
    )
    scenarios = {
        scenario_name: extract_scenario(course_source, function)
        for scenario_name, function in scenario_functions.items()
    }
    libraries = {
        module
        for scenario in scenarios.values()
        for module in list_imported_modules(scenario.source)
        if module.partition(".")[0] in course_source.assignment.packages
    }
    for case_spec in case_specs:
        libraries |= list_argument_libraries(spec, case_spec, course_source.assignment.packages)
    if is_torch_target(course_source, spec, libraries):
        for case, case_spec in zip(cases, case_specs, strict=True):
            if not is_double_precision_case(case_spec):
                judge = apply_float32_tolerances(case_spec.judge or spec.judge)
                case.judge, case.judge_fields = serialize_judge(judge)
    variable = course_source.find_variable(spec.reference)
    return Target(
        name,
        course_source.assignment.get_starter_module(spec.module),
        parameters,
        cases,
        spec.sealed,
        kind=spec.kind,
        scenarios=scenarios,
        libraries=sorted(libraries),
        history=variable.history if variable else None,
    )


def _encode_case(assignment: Assignment, spec: TargetSpec, case_spec: CaseSpec) -> Case:
    def get_judge_name(judge_class: type) -> str:
        name = judge_class.__name__
        course_judges = sys.modules.get(f"assignments.{assignment.name}.judges")
        if getattr(course_judges, name, getattr(judges, name, None)) is not judge_class:
            raise BuildError(
                f"{spec.problem.id}: define the judge {name} in {assignment.directory / 'judges.py'}."
            )
        return name

    try:
        return Case(
            case_spec.part,
            list(map(codec.encode, case_spec.args)),
            *serialize_judge(case_spec.judge or spec.judge, get_judge_name),
            kwargs={name: codec.encode(value) for name, value in case_spec.kwargs.items()},
            scenario=case_spec.scenario.__name__ if case_spec.scenario else "",
            raises=case_spec.raises.__name__ if case_spec.raises else "",
            cpu_seconds=case_spec.cpu_seconds and float(case_spec.cpu_seconds),
            forbid=list(case_spec.forbid),
        )
    except (TypeError, OverflowError) as error:
        advice = (
            "For a random generator, pass a `Seed`; for a function, a `Provided`. "
            "Create any other object, such as a lambda or an instance, inside a scenario, "
            "or define a type adapter for it in judges.py."
        )
        raise BuildError(f"{spec.problem.id}, a case of '{case_spec.part}': {error}. {advice}") from None


def read_judges_source(assignment: Assignment) -> str:
    """Return the text of the judges.py of `assignment`, which is empty if there is none."""
    path = assignment.directory / "judges.py"
    provided_modules = (
        name.partition("/")[0].removesuffix(".py") for name in assignment.read_provided_code()
    )
    return _decode_judges_source(path, path.read_bytes() if path.is_file() else b"", *provided_modules)


@cache
def _decode_judges_source(path: Path, content: bytes, *provided_modules: str) -> str:
    """Decode the `content` of `path`. Raise BuildError if it imports course code or `provided_modules`."""
    source = decode_text(content)
    for import_entry in SourceModule(path.name, [SourceBlock(SourceLocation(path.name), source)]).imports:
        if import_entry.level or import_entry.module[0] in {"solutions", "assignments", *provided_modules}:
            raise BuildError(
                f"{path} imports other course code, but students get this file alone. "
                "Keep what a judge needs in its fields."
            )
    return source
