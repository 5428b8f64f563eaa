"""Finds the starter modules that provided code imports or shares a package with, and completes them."""

import ast
import posixpath
from collections.abc import Mapping

from grader.course.authoring.outline import OutlineEntry
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.stubs import Starter
from grader.errors import BuildError
from grader.models.suite import Suite
from grader.submissions.compiler import compute_import_closure
from grader.submissions.projects import create_project
from grader.submissions.reader import make_file_tree, parse_submission_files
from grader.submissions.source.modules import SourceModule
from grader.submissions.source.project import GlobalSymbol, SourceProject


def select_shared_starters(
    course_source: CourseSource,
    entries: list[OutlineEntry],
    starter: Starter,
    provided_code: dict[str, bytes],
) -> dict[str, str]:
    """Return the value of `Suite.shared_starters` for `starter`, whose outline is `entries`.

    Raise BuildError if `provided_code` needs something of `course_source` that it would not get in a bundle.
    """
    if conflicts := starter.modules.keys() & provided_code.keys():
        raise BuildError(f"{min(conflicts)} is both a starter file and a provided one. Rename one of them.")
    provided_paths = [path for path in provided_code if path.endswith(".py")]
    if not provided_paths:
        return {}
    assignment = course_source.assignment
    submission = parse_submission_files(make_file_tree({}), provided_code)
    suite = Suite(assignment.name, "", [], provided_code, shared_starters=starter.modules)
    project = create_project(submission, suite, (), 2**62)
    project.packages = assignment.packages
    imported_paths = {module.path for module in compute_import_closure(project, project.linked_modules)}
    reference_modules, variable_paths = {}, set()
    for target in (
        target for entry in entries if entry.spec and entry.is_graded for target in entry.spec.targets
    ):
        path = assignment.get_starter_path(target.module)
        reference_modules[path] = course_source.get_module(target.module)
        if target.kind == "variable":
            variable_paths.add(path)
            if path in imported_paths:
                raise BuildError(
                    f"A provided module imports {path}, which holds the graded variable `{target.name}`. "
                    "Move the variable to a module that no provided module imports."
                )
    _validate_used_names(project, reference_modules)
    return {
        path: source
        for path, source in starter.modules.items()
        if path in imported_paths or (posixpath.dirname(path) and path not in variable_paths)
    }


def _validate_used_names(project: SourceProject, reference_modules: Mapping[str, SourceModule]) -> None:
    """Raise BuildError if provided code of `project` uses a name that only `reference_modules` define."""
    for module in project.linked_modules:
        for statement in module.statements:
            for use in statement.names.uses:
                symbols = [
                    item for item in project.resolve_use(module, use) if isinstance(item, GlobalSymbol)
                ]
                is_defined = any(
                    not binding.is_import
                    for item in symbols
                    for binding in item.module.bindings.get(item.name, ())
                )
                for owner, name, *_ in () if is_defined else symbols:
                    reference_module = reference_modules.get(owner.path)
                    if reference_module and name in reference_module.bindings and name not in owner.bindings:
                        raise BuildError(
                            f"provided/{statement.location} uses `{name}`, which the students' {owner.path} "
                            f"lacks. If a problem grades `{name}`, add that problem to this assignment; its "
                            f'`role` may be "provided". Otherwise move `{name}` to provided/.'
                        )


def complete_starter_module(course_source: CourseSource, starter: Starter, path: str) -> str:
    """Return the module `path` of `starter` with the code of `course_source` in place of each stub."""
    statements = starter.statements[path]
    definitions = {name: item for item in statements for name in sorted(item.names.bound_names)}
    imports = [
        ast.unparse(node)
        for node in ast.parse(starter.modules[path]).body
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    code = course_source.generate_standalone_statements(definitions, extra_statements=statements)
    return "\n\n\n".join(["\n".join(imports), *code])
