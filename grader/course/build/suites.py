"""The build pipeline: generate an assignment's cases, validate its problems, and cache the suites."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from grader.course.authoring.layout import Assignment
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import OutlineEntry, load_outline
from grader.course.authoring.provided_problems import generate_given_module
from grader.course.authoring.scenarios import find_scenario_definitions, require_names_in_starter
from grader.course.authoring.shared_modules import complete_starter_module, select_shared_starters
from grader.course.authoring.source_code import CourseSource, Definition
from grader.course.authoring.specs import TargetSpec, VariableDefinition
from grader.course.authoring.stubs import Starter, generate_starter
from grader.course.authoring.variable_scenarios import list_inspected_targets, validate_scenario_names
from grader.course.build import cache
from grader.course.build.case_generation import generate_problem
from grader.course.build.pools import start_pool
from grader.course.build.provided_imports import ImportCheck, check_provided_imports, find_linked_callees
from grader.course.build.validation import (
    Implementation,
    TargetImplementations,
    ValidationJob,
    ValidationResult,
    validate_problem,
)
from grader.errors import BuildError
from grader.execution.pool import WorkerPool
from grader.models.settings import GIVEN_FILE_NAME
from grader.models.suite import BuiltAssignment, Problem, ReferenceSolution
from grader.progress import ProgressCallback, track_progress
lazy from grader.course.notebooks.building import build_notebook_assignment


class GeneratedAssignment(NamedTuple):
    """An assignment's generated cases and starter files. Validation adds the expected values to its jobs."""

    assignment: Assignment
    validation_jobs: list[ValidationJob]
    starter_files: dict[str, bytes]
    given_source: bytes
    called_targets: dict[str, list[str]]  # by target: the other targets that its reference calls


def build_assignments(
    assignments: Sequence[Assignment],
    pool: WorkerPool | None = None,
    *,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> list[BuiltAssignment]:
    """Build `assignments`, or load them from the cache if the course's sources have not changed.

    Validation runs in `pool`, or else in a new pool of `jobs` workers, and reports to `progress`.
    """
    cache_key = ""
    if not all(assignment.is_imported for assignment in assignments):
        cache_key = cache.compute_source_digest(assignments[0].course.list_source_files())
    built_by_name = {
        assignment.name: build_notebook_assignment(assignment, pool, jobs, progress)
        if assignment.is_imported
        else cache.load_entry(assignment, "suites", cache_key, BuiltAssignment)
        for assignment in assignments
    }
    if stale_assignments := [
        assignment for assignment in assignments if built_by_name[assignment.name] is None
    ]:
        with nullcontext(pool) if pool else start_pool(stale_assignments, "if possible", jobs) as active_pool:
            generated_assignments = [generate_assignment(assignment) for assignment in stale_assignments]
            for validated_assignment in validate_assignments(generated_assignments, active_pool, progress):
                built_assignment = _assemble_suites(validated_assignment)
                built_by_name[validated_assignment.assignment.name] = built_assignment
                cache.save_entry(validated_assignment.assignment, "suites", cache_key, built_assignment)
    return [built_assignment for built_assignment in built_by_name.values() if built_assignment]


def validate_assignments(
    generated_assignments: list[GeneratedAssignment], pool: WorkerPool, progress: ProgressCallback | None
) -> list[GeneratedAssignment]:
    """Return `generated_assignments` with expected values, or raise BuildError with every error.

    Only problems that are not in the cache run in `pool`, and are reported to `progress`.
    """
    engine_digest = cache.compute_source_digest([])
    jobs: dict[str, ValidationJob] = {}
    cache_addresses: dict[str, tuple[Assignment, str, str]] = {}
    for generated_assignment in generated_assignments:
        # The provided files can be megabytes, and are the same in each job, so they are hashed once.
        shared_digest = cache.compute_value_digest(
            [engine_digest, generated_assignment.validation_jobs[0].provided_files]
        )
        for job in generated_assignment.validation_jobs:
            job_id = _get_job_id(job)
            cache_key = cache.compute_value_digest([shared_digest, job._replace(provided_files={})])
            jobs[job_id] = job
            cache_addresses[job_id] = generated_assignment.assignment, f"{job.hidden.id}.proof", cache_key

    pending_jobs = []
    for job_id, job in jobs.items():
        if cached_problems := cache.load_entry(*cache_addresses[job_id], list[Problem]):
            jobs[job_id] = job._replace(hidden=cached_problems[0], public=cached_problems[1])
        else:
            pending_jobs.append(job)
    pending_jobs.sort(key=lambda job: -job.hidden.limits.cpu_seconds)
    _validate_provided_code(pending_jobs, pool)

    results = pool.map(
        validate_problem, pending_jobs, lambda job: ValidationResult(job, ["its validation crashed a worker"])
    )
    errors_by_job = {}
    for job, errors in track_progress(results, len(pending_jobs), "Building", progress):
        job_id = _get_job_id(job)
        jobs[job_id], errors_by_job[job_id] = job, errors
        if not errors:
            cache.save_entry(*cache_addresses[job_id], [job.hidden, job.public])
    messages = [
        f"{job_id}: {error.rstrip('.')}." for job_id in jobs for error in errors_by_job.get(job_id, ())
    ]
    if messages:
        raise BuildError("\n".join(messages))
    return [
        generated_assignment._replace(
            validation_jobs=[jobs[_get_job_id(job)] for job in generated_assignment.validation_jobs]
        )
        for generated_assignment in generated_assignments
    ]


def _validate_provided_code(jobs: list[ValidationJob], pool: WorkerPool) -> None:
    """Raise BuildError if a provided module of the assignments of `jobs` cannot be imported in `pool`."""
    suites = {
        job.assignment_name: job.create_suite([job.hidden])
        for job in jobs
        if any(path.endswith(".py") for path in job.provided_files)
    }
    checks = pool.map(
        check_provided_imports,
        list(suites.values()),
        lambda suite: ImportCheck(suite.assignment, "importing the provided modules crashed a worker"),
    )
    if messages := sorted(f"{name}: {error.rstrip('.')}." for name, error in checks if error):
        raise BuildError("\n".join(messages))


def _get_job_id(job: ValidationJob) -> str:
    return f"{job.assignment_name}/{job.hidden.id}"


def _assemble_suites(validated_assignment: GeneratedAssignment) -> BuiltAssignment:
    assignment, jobs, starter_files, given_source, called_targets = validated_assignment
    public_suite = jobs[0].create_suite([job.public for job in jobs], assignment.settings.title)
    hidden_suite = jobs[0].create_suite([job.hidden for job in jobs], assignment.settings.title)
    references = {
        target.function: ReferenceSolution(implementations.reference.source, called_targets[target.function])
        for job in jobs
        for target, implementations in zip(job.hidden.targets, job.implementations, strict=True)
    }
    return BuiltAssignment(public_suite, hidden_suite, starter_files, given_source, references)


def generate_assignment(assignment: Assignment, problem_ids: Collection[str] = ()) -> GeneratedAssignment:
    """Generate the starter files of `assignment`, and the cases of `problem_ids` (by default, of all)."""
    with enable_course_imports(assignment):
        entries = load_outline(assignment)
        course_source = CourseSource(assignment)
        graded_problems = [(entry, entry.spec) for entry in entries if entry.spec and entry.is_graded]
        if not graded_problems:
            raise BuildError(f"The settings of {assignment.name} leave no problem to grade.")
        given_files = generate_given_module(assignment, entries, course_source)
        provided_code = assignment.read_provided_code() | given_files
        provided_files = provided_code | assignment.read_provided_data()
        starter = generate_starter(course_source, entries)
        shared_starters = select_shared_starters(course_source, entries, starter, provided_code)
        shared_references = {
            path: complete_starter_module(course_source, starter, path) for path in shared_starters
        }
        jobs = [
            ValidationJob(
                assignment.name,
                *_generate_problem_pair(course_source, entries, entry, starter),
                provided_files,
                shared_starters,
                shared_references,
            )
            for entry, _ in graded_problems
            if entry.id in problem_ids or not problem_ids
        ]
        references = {target.name: target.reference for _, spec in graded_problems for target in spec.targets}
        called_targets = _find_called_targets(course_source, references)
        for spec in (target for _, problem in graded_problems for target in problem.targets):
            if spec.kind == "variable" and spec.generators:
                inspected_names = list_inspected_targets(course_source, spec, references)
                called_targets[spec.name] = list(dict.fromkeys(called_targets[spec.name] + inspected_names))
        if shared_starters:
            reference_modules = shared_references | {
                path: complete_starter_module(course_source, starter, path)
                for path in starter.modules.keys() - shared_starters.keys()
            }
            suite = jobs[0].create_suite([job.hidden for job in jobs])
            for name, callees in find_linked_callees(suite, reference_modules).items():
                called_targets[name] += sorted(callees.difference(called_targets[name]))
    starter_files = provided_code | {name: source.encode() for name, source in starter.modules.items()}
    for job in jobs:
        for target in job.hidden.targets:
            require_names_in_starter(job.hidden.id, target.scenario_names, starter_files)
            called_targets[target.function] += [
                name for name in target.scenario_names if name in called_targets
            ]
    return GeneratedAssignment(
        assignment, jobs, starter_files, given_files.get(GIVEN_FILE_NAME, b""), called_targets
    )


def _find_called_targets(
    course_source: CourseSource, references: Mapping[str, Definition]
) -> dict[str, list[str]]:
    """Map the name of each of `references` to the names of the others that it calls, even indirectly."""
    definitions = {name: course_source.find_definition(reference) for name, reference in references.items()}
    called_targets = {}
    for function_name, definition in definitions.items():
        dependencies = course_source.find_dependencies(references[function_name]) - {definition}
        called_targets[function_name] = [
            name for name, callee in definitions.items() if callee in dependencies
        ]
    return called_targets


def _generate_problem_pair(
    course_source: CourseSource,
    entries: list[OutlineEntry],
    entry: OutlineEntry,
    starter: Starter,
) -> tuple[Problem, Problem, list[TargetImplementations]]:
    """Return the hidden problem, the public one and the implementations of `entry`, one of `entries`."""
    assert entry.spec
    assignment = course_source.assignment
    hidden, public = (
        generate_problem(assignment, entry, seed, course_source)
        for seed in (assignment.course.settings.hidden_seed, None)
    )
    all_specs = [spec for other_entry in entries if other_entry.spec for spec in other_entry.spec.targets]
    implementations = []
    for spec, hidden_target, public_target in zip(
        entry.spec.targets, hidden.targets, public.targets, strict=True
    ):
        scenarios = (hidden_target.scenarios | public_target.scenarios).values()
        definitions = find_scenario_definitions(course_source, spec, scenarios, all_specs)
        validate_scenario_names(course_source, spec, definitions, all_specs)
        hidden_target.scenario_names = {name: module for name, (module, _) in definitions.items()}
        public_target.scenario_names = hidden_target.scenario_names
        references = {name: reference for name, (_, reference) in definitions.items()}
        hidden_target.scaffold = public_target.scaffold = starter.stubs[spec.name].scaffold
        implementations.append(_extract_implementations(course_source, spec, references, starter))
    return hidden, public, implementations


def _extract_implementations(
    course_source: CourseSource,
    target: TargetSpec,
    scenario_references: Mapping[str, Definition],
    starter: Starter,
) -> TargetImplementations:
    """Return the implementations of `target`, each with the `scenario_references` that its scenarios use."""

    def extract_implementation(function: Definition, message: str = "") -> Implementation:
        statements = course_source.generate_standalone_statements(
            {**scenario_references, target.name: function}
        )
        location = str(course_source.find_definition(function).location)
        return Implementation(location, "\n\n\n".join(statements), message)

    mistakes = [extract_implementation(function, message) for message, function in target.mistakes]
    reference = extract_implementation(target.reference)
    alternatives = list(map(extract_implementation, target.alternatives))
    scaffold = None
    if starter.stubs[target.name].scaffold:
        source = starter.modules[course_source.assignment.get_starter_path(target.module)]
        scaffold = Implementation(reference.location, source, other_modules=starter.modules)
    script = None
    if isinstance(target.reference, VariableDefinition):
        as_script = target.reference._replace(is_script=True)
        if course_source.find_dependencies(as_script) != course_source.find_dependencies(target.reference):
            script = extract_implementation(as_script)
    return TargetImplementations(reference, alternatives, mistakes, scaffold, script)
