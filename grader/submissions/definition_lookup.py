"""Finds the definition of each target by name, and selects one if there are several versions."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Literal
lazy from difflib import get_close_matches

from msgspec import Struct

from grader.models.suite import Target
from grader.submissions.load_divergence import find_possible_definition
from grader.submissions.reader import ParsedSubmission
from grader.submissions.scaffolds import find_untouched_scaffolds, has_all_placeholders
from grader.submissions.source.modules import SourceModule, TopLevelStatement, count_characters
from grader.submissions.source.parser import get_assigned_lambda, is_implemented, is_no_op, is_stub
from grader.submissions.source.project import SourceProject, parse_module_name

EARLIER_UPLOAD_PREFIX = "earlier upload/"  # the directory for files that a later upload supplements
_OUTDATED = re.compile(
    r"(?<![a-z])(old|backup|bak|copy|draft|orig|original|unused|scratch|tests?)(?![a-z])", re.IGNORECASE
)
_VERSION = re.compile(r"(?<![a-z])v(\d{1,3})", re.IGNORECASE)

# The stub is unmodified, or was deleted. A misspelt or misplaced function is neither.
type MissingReason = Literal["not_started", "not_found"]


class DefinitionLookup(Struct):
    """The statements of a submission that bind one graded function's name.

    `definition` is the one to grade, or None if no file implements the function.
    """

    definition: TopLevelStatement | None = None
    duplicates: list[TopLevelStatement] = []  # implementations that differ from the graded one
    invalid_definition: TopLevelStatement | None = None
    import_statement: TopLevelStatement | None = None
    stubs: list[TopLevelStatement] = []
    dynamic_definition: TopLevelStatement | None = None  # may define the function at run time


def select_searched_paths(
    project: SourceProject, targets: Collection[Target], max_characters: int
) -> tuple[list[str], list[str]]:
    """Return the paths of `project` that mention one of `targets` and fit in `max_characters`, and the rest.

    Files with a `def` of a target have priority, in the order of preference among versions.
    """
    names = "|".join(re.escape(target.global_name) for target in targets)
    name_pattern, definition_pattern = re.compile(names), re.compile(rf"(?:def|class) +(?:{names})\b")
    sizes = {
        path: count_characters(blocks)
        for path, blocks in project.files.items()
        if path not in project.provided_paths and any(name_pattern.search(block.text) for block in blocks)
    }
    if sum(sizes.values()) <= max_characters:
        return list(sizes), []
    starter_modules = {target.module_stem for target in targets}

    def rank_path(path: str) -> tuple[int | str, ...]:
        has_definition = any(definition_pattern.search(block.text) for block in project.files[path])
        return not has_definition, *rank_version(path, starter_modules, is_imported=False)

    excluded_paths = []
    for path in sorted(sizes, key=rank_path):
        if sizes[path] <= max_characters:
            max_characters -= sizes[path]
        else:
            excluded_paths.append(path)
            del sizes[path]
    return list(sizes), excluded_paths


def look_up_definition(
    project: SourceProject, paths: Iterable[str], target: Target, runs_whole_files: bool = False
) -> DefinitionLookup:
    """Find the definitions of `target` in the files `paths` of `project`.

    If `runs_whole_files`, a name has the last value that its file assigns to it.
    """
    name, lookup, implementations = target.function, DefinitionLookup(), []
    imported_modules: set[SourceModule] = set()
    for path in paths:
        if not any(name in block.text for block in project.files[path]):
            continue
        module = project.get_module(path)
        invalid_statements = [
            statement
            for statement in module.statements
            if statement.node is None and name in statement.names.bound_names
        ]
        if invalid_statements:
            lookup.invalid_definition = invalid_statements[-1]
        for imported_name in module.find_imports(name):
            imported_modules.update(project.list_imported_modules(module, imported_name))
        scaffolds = find_unstarted_scaffolds(module, target)
        bindings = [binding for binding in module.bindings.get(name, []) if binding not in scaffolds]
        has_def = any(map(_defines_callable, bindings))
        if definitions := [binding for binding in bindings if _is_implementation(binding, name, has_def)]:
            # `mean, eigenfaces = eigenfaces(X, 5)` in an experiment must not replace the function.
            module.drop_bindings(name, () if runs_whole_files else set(bindings) - set(definitions))
            module.drop_bindings(name, scaffolds)
            implementations.append(definitions[-1])
        else:
            lookup.import_statement = next(
                (binding for binding in bindings if binding.is_import), lookup.import_statement
            )
            lookup.stubs += [*scaffolds, *(binding for binding in bindings if is_stub(binding.node))]
            if (statement := find_possible_definition(module, name)) and statement not in scaffolds:
                lookup.dynamic_definition = statement
    if runs_whole_files and not implementations:
        lookup.definition = lookup.dynamic_definition
        lookup.stubs = [
            stub
            for stub in lookup.stubs
            if not lookup.definition or stub.module is not lookup.definition.module
        ]
    if implementations:
        lookup.definition, *other_versions = sorted(
            implementations,
            key=lambda statement: (
                has_all_placeholders(statement, target),
                rank_version(
                    statement.module.path, [target.module_stem], statement.module in imported_modules
                ),
            ),
        )
        graded_code = _dump_normalized_code(lookup.definition) if other_versions else []
        lookup.duplicates = [other for other in other_versions if _dump_normalized_code(other) != graded_code]
    return lookup


def find_unstarted_scaffolds(module: SourceModule, target: Target) -> list[TopLevelStatement]:
    """Return the untouched scaffolds of `target` in `module`, except a class that other code extends."""
    scaffolds = find_untouched_scaffolds(module, target)
    if not scaffolds or _has_assigned_methods(module, target.function):
        return []
    extension_index = module.find_last_extension_index(target.function)
    return [scaffold for scaffold in scaffolds if scaffold.index >= extension_index]


def rank_version(path: str, starter_modules: Collection[str], is_imported: bool) -> tuple[int | str, ...]:
    """Return a sort key under which the `path` of the preferred version comes first."""
    stem, copy_number = parse_module_name(path)
    is_starter_module = stem in starter_modules and path.lower().endswith(".py")
    return (
        path.count(EARLIER_UPLOAD_PREFIX),
        bool(_OUTDATED.search(path)),
        not is_starter_module,
        not is_imported,
        not path.lower().endswith((".py", ".ipynb")),
        path.count("/"),
        -max(map(int, _VERSION.findall(path)), default=0),
        -copy_number,
        path,
    )


def _dump_normalized_code(statement: TopLevelStatement) -> list[str]:
    node = statement.node
    parts = [node.args, *node.body] if isinstance(node, ast.FunctionDef) else [node]
    try:
        return [ast.dump(part) for part in parts if part and not is_no_op(part)]
    except RecursionError:
        return [str(statement.location)]


def _defines_callable(statement: TopLevelStatement) -> bool:
    node = statement.node
    return is_implemented(node) or (get_assigned_lambda(node) is not None and not is_stub(node))


def _is_implementation(statement: TopLevelStatement, name: str, has_def: bool) -> bool:
    """Return whether `statement` plausibly binds `name` to a function that is not a stub.

    `has_def` means that a `def` in the same module already does so.
    """
    node, module = statement.node, statement.module
    if isinstance(node, ast.FunctionDef) or get_assigned_lambda(node):
        return not is_stub(node)
    if isinstance(node, ast.ClassDef):
        # The module has dropped a stub that another class replaces, so `has_def` means that one extends it.
        return not is_stub(node) or has_def or _has_assigned_methods(module, name)
    if isinstance(node, ast.ImportFrom):
        return not has_def and node.names[0].name != name
    if isinstance(node, ast.If | ast.Try | ast.With):
        return any(is_implemented(inner) and inner.name == name for inner in ast.walk(node))
    if not isinstance(node, ast.Assign | ast.AnnAssign) or node.value is None:
        return False
    if not all(
        isinstance(target, ast.Name)
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
    ):
        return False
    uses = [use for use in statement.names.uses if not use.is_deferred]
    if any(use.chain == (name,) and use.is_called for use in uses):
        return False
    refers_to_function = any(
        not use.is_called and len(use.chain) == 1 and _defines_callable(binding)
        for use in uses
        for binding in module.bindings.get(use.chain[0], ())[-2:]
    )
    may_be_callable = isinstance(node.value, ast.Name | ast.Attribute | ast.Call)
    return isinstance(node.value, ast.Lambda) or (may_be_callable and (refers_to_function or not has_def))


def _has_assigned_methods(module: SourceModule, name: str) -> bool:
    """Return whether top-level code of `module` assigns an attribute of the class `name`."""
    return any(
        isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == name
        for statement in module.statements
        if isinstance(statement.node, ast.Assign)
        for target in statement.node.targets
    )


def iter_function_names(submission: ParsedSubmission) -> Iterator[str]:
    """Yield the name of each top-level `def` and `class` in the student's files of `submission`."""
    for path, blocks in submission.code.items():
        if path in submission.provided_paths:
            continue
        for block in blocks:
            yield from re.findall(r"^(?:def|class) +(\w{1,100})", block.text, re.MULTILINE)


def describe_missing_function(
    submission: ParsedSubmission, target: Target, lookup: DefinitionLookup, other_functions: Iterable[str]
) -> tuple[str, MissingReason | None]:
    """Return a message on why `lookup` found no definition of `target` in `submission`, and its code.

    The code is None if the function may be misplaced, or misspelt as one of `other_functions`.
    """
    name = target.function
    definition_pattern = re.compile(rf"\b(?:def +{name} *\(|class +{name} *[(:])")
    for block in submission.text_cells:
        if name in block.text and definition_pattern.search(block.text):
            return (
                f"`{name}` is in {block.location}, a Markdown or raw cell. Only code cells are graded.",
                None,
            )
    if lookup.stubs:  # beside the stub, only a typo is evidence: `Linear` and `LinearSVM` are both real names
        other_functions = (other for other in other_functions if abs(len(other) - len(name)) <= 2)
    suggestion = describe_similar_name(name, other_functions)
    if lookup.stubs:
        # With a stub both in a module and in the notebook, the student's working file is unknown.
        suffix = f" ({lookup.stubs[0].location})" if len(lookup.stubs) == 1 else ""
        message = f"`{name}` is still the stub{suffix}.{suggestion}"
        return (message, None) if suggestion else (f"Not started: {message}", "not_started")
    for block in (block for blocks in submission.code.values() for block in blocks):
        if name in block.text and (match := definition_pattern.search(block.text)):
            line = block.text.count("\n", 0, match.start()) + 1
            return (
                f"`{name}` appears in {block.location.with_line(line)}, but inside a comment, a string or "
                "another block. Define it at the top level."
            ), None
    if lookup.import_statement:
        location = lookup.import_statement.location
        return (f"`{name}` is imported ({location}), but is written in no file that you submitted."), None
    return f"No {target.kind} named `{name}` was found.{suggestion}", None if suggestion else "not_found"


def describe_similar_name(name: str, candidates: Iterable[str]) -> str:
    """Return a message about the one of `candidates` that may be a misspelling of `name`, or ""."""
    by_normalized_name = {
        candidate.lower().replace("_", ""): candidate for candidate in islice(candidates, 1000)
    }
    if not by_normalized_name:
        return ""
    matches = get_close_matches(name.lower().replace("_", ""), by_normalized_name, n=1, cutoff=0.8)
    return f" You define `{by_normalized_name[matches[0]]}`: the name must match exactly." if matches else ""
