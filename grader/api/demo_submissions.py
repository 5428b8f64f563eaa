"""The demo's submissions: correct, alternative, incorrect, crashing and non-terminating code."""

import io
import random
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import nbformat

from grader.course.authoring.layout import Course
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.specs import TargetDefinition, TargetSpec
from grader.models.suite import BuiltAssignment

_ModuleStatements = dict[str, list[str]]  # the statements of each module
_ImplementationChooser = Callable[[TargetSpec, random.Random], TargetDefinition | None]


def _choose_reference(target: TargetSpec, rng: random.Random) -> TargetDefinition:
    return target.reference


def _choose_alternative(target: TargetSpec, rng: random.Random) -> TargetDefinition:
    return rng.choice(target.alternatives or [target.reference])


def _make_mistake_chooser(probability: float) -> _ImplementationChooser:
    def choose_implementation(target: TargetSpec, rng: random.Random) -> TargetDefinition:
        return (
            rng.choice(target.mistakes)[1]
            if target.mistakes and rng.random() < probability
            else target.reference
        )

    return choose_implementation


def _choose_reference_or_stub(target: TargetSpec, rng: random.Random) -> TargetDefinition | None:
    return target.reference if rng.random() < 0.5 else None


class _StudentProfile(NamedTuple):
    """How one student answers. `body` replaces that of the first target. `top_level_code` follows it."""

    kind: str
    choose_implementation: _ImplementationChooser = _choose_reference
    body: str = ""
    top_level_code: str = ""


_STUDENT_PROFILES = [
    *[_StudentProfile("right")] * 4,
    *[_StudentProfile("other-method", _choose_alternative)] * 4,
    *[_StudentProfile("a-few-mistakes", _make_mistake_chooser(0.25))] * 8,
    *[_StudentProfile("many-mistakes", _make_mistake_chooser(0.8))] * 4,
    *[_StudentProfile("half-done", _choose_reference_or_stub)] * 2,
    _StudentProfile("not-started", lambda target, rng: None),
    _StudentProfile(
        "experiments-left-in", top_level_code="for run in range(10**9):\n    print(run)\ninput('Go on?')"
    ),
    _StudentProfile("syntax-error", body="total = (1 +\nreturn total"),
    _StudentProfile("exception", body="print('starting')\nresults = []\nreturn results[0]"),
    _StudentProfile("no-return", body="result = 0"),
    _StudentProfile("endless-loop", body="while True:\n    pass"),
    _StudentProfile("huge-array", body="import numpy\nreturn numpy.ones((2**14, 2**14))"),
    _StudentProfile("exits", body="import os\nos._exit(0)"),
]


def generate_demo_submissions(
    course: Course, built_assignments: Mapping[str, BuiltAssignment]
) -> dict[str, bytes]:
    """Return the files of a download, by path, that answers the `built_assignments` of `course`, by name."""
    submissions: list[_ModuleStatements] = [{} for _ in _STUDENT_PROFILES]
    for name, suites in built_assignments.items():
        assignment = course.assignment(name)
        with enable_course_imports(assignment):
            course_source = CourseSource(assignment)
            targets_by_module: dict[str, list[TargetSpec]] = defaultdict(list)
            for spec in load_graded_specs(assignment):
                for target in spec.targets:
                    targets_by_module[assignment.get_starter_path(target.module)].append(target)
            graded_names = [
                target.function for problem in suites.hidden.problems for target in problem.targets
            ]
            for index, (profile, modules) in enumerate(zip(_STUDENT_PROFILES, submissions, strict=True)):
                for module, targets in targets_by_module.items():
                    rng = random.Random(f"{index} {module}")
                    statements = _generate_statements(
                        course_source, profile, targets, rng, graded_names, is_first_module=not modules
                    )
                    if module in suites.hidden.shared_starters:  # provided code may need its given lines
                        statements.insert(0, suites.hidden.shared_starters[module])
                    modules[module] = statements or [suites.starter_files[module].decode()]
    files: dict[str, bytes] = {}
    for index, (profile, modules) in enumerate(zip(_STUDENT_PROFILES, submissions, strict=True)):
        package_submission = _PACKAGERS[index % len(_PACKAGERS)]
        files.update(package_submission(f"demo{index + 1:02}-{profile.kind}", modules))
    archive = dict(_package_as_zip("", submissions[0]))[".zip"]
    files[f"demo{len(submissions) + 1}-upload-cut-short.zip"] = archive[: len(archive) // 2]
    files[f"demo{len(submissions) + 2}-wrong-file.py"] = b"def greet(name):\n    print('Hello,', name)\n"
    return files


def _generate_statements(
    course_source: CourseSource,
    profile: _StudentProfile,
    targets: list[TargetSpec],
    rng: random.Random,
    graded_names: list[str],
    is_first_module: bool,
) -> list[str]:
    functions = {
        target.name: function
        for target in targets
        if (function := profile.choose_implementation(target, rng))
    }
    custom_statements = []
    if is_first_module and profile.body:
        name = targets[0].name
        del functions[name]
        custom_statements.append(f"def {name}(*arguments):\n    " + profile.body.replace("\n", "\n    "))
        if targets[0].kind == "variable":
            custom_statements.append(f"{name} = {name}()")
    if is_first_module and profile.top_level_code:
        custom_statements.append(profile.top_level_code)
    statements = course_source.generate_standalone_statements(functions, graded_names)
    if statements and any(target.kind == "variable" for target in targets):
        statements = ["\n".join(statements)]  # one cell, since a variable is read at the end of its first
    return statements + custom_statements


def _encode_modules(modules: _ModuleStatements) -> dict[str, bytes]:
    return {module: ("\n\n\n".join(statements) + "\n").encode() for module, statements in modules.items()}


def _package_as_directory(student_id: str, modules: _ModuleStatements) -> Iterator[tuple[str, bytes]]:
    return ((f"{student_id}/{module}", text) for module, text in _encode_modules(modules).items())


def _package_as_notebooks(student_id: str, modules: _ModuleStatements) -> Iterator[tuple[str, bytes]]:
    for module, statements in modules.items():
        cells = [nbformat.v4.new_code_cell(text) for text in ["%matplotlib inline", *statements]]
        yield (
            f"{student_id}/{module.removesuffix('.py')} (1).ipynb",
            nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode(),
        )


def _package_as_zip(student_id: str, modules: _ModuleStatements) -> Iterator[tuple[str, bytes]]:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for module, text in _encode_modules(modules).items():
            archive.writestr(f"homework/{module}", text)
    yield f"{student_id}.zip", stream.getvalue()


def _package_as_tar(student_id: str, modules: _ModuleStatements) -> Iterator[tuple[str, bytes]]:
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for module, text in _encode_modules(modules).items():
            member = tarfile.TarInfo(module)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    yield f"{student_id}.tar.gz", stream.getvalue()


_PACKAGERS = [
    _package_as_directory,
    _package_as_notebooks,
    _package_as_zip,
    _package_as_tar,
    _package_as_notebooks,
]
