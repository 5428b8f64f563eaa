"""Compiles the selected top-level statements into a `CompiledProgram`, in Python's import order."""

import __future__

import ast
import builtins
import marshal
import posixpath
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

from grader.models.program import CompiledProgram, LoadOptions, LoadStep, ModuleSpec
from grader.submissions.data_aliases import find_data_aliases
from grader.submissions.load_divergence import select_code_files
from grader.submissions.reader import ParsedSubmission
from grader.submissions.restrictions import RestrictionViolation, find_violations
from grader.submissions.source.dependency_graph import DependencyGraph
from grader.submissions.source.modules import SourceModule, TopLevelStatement
from grader.submissions.source.names import ImportedName
from grader.submissions.source.project import SourceProject, parse_module_name
lazy from grader.submissions.case_rule_sites import CaseRuleSite, find_case_rule_sites
lazy from grader.submissions.guard_insertion import guard_statement

MAX_DATA_BYTES = 32 * 2**20
MAX_DATA_FILES = 100
_FILE_NAME_WORD = re.compile(r"[\w.-]+")


def compute_import_closure(project: SourceProject, roots: Iterable[SourceModule]) -> list[SourceModule]:
    """Return `roots` and the modules of `project` that they import, directly or not."""
    modules = dict.fromkeys(roots)
    pending = list(modules)
    while pending:
        importer = pending.pop()
        for imported_name in importer.imports:
            for module in project.list_imported_modules(importer, imported_name):
                if module not in modules:
                    modules[module] = None
                    pending.append(module)
    return list(modules)


def iter_in_load_order(
    project: SourceProject, modules: list[SourceModule], runs_whole_files: bool
) -> Iterator[TopLevelStatement]:
    """Yield the statements of `modules` in `project`, each module's before the one that first imports it.

    Unless `runs_whole_files`, a module's `import *` statements come first, so that they replace none of its
    names.
    """

    def iter_statements_and_imports(module: SourceModule) -> Iterator[TopLevelStatement | SourceModule]:
        for statement in sorted(
            module.statements,
            key=lambda item: runs_whole_files or not (item.is_import and "*" in item.names.bound_names),
        ):
            for imported_name in statement.names.imports:
                if (
                    statement.is_import or imported_name.alias is None
                ):  # the others load a module when they run
                    yield from project.list_imported_modules(module, imported_name)
            yield statement

    visited_modules: set[SourceModule] = set()
    stack: list[Iterator[TopLevelStatement | SourceModule]] = [iter(modules)]
    while stack:
        item = next(stack[-1], None)
        if item is None:
            stack.pop()
        elif isinstance(item, TopLevelStatement):
            yield item
        elif item not in visited_modules:
            visited_modules.add(item)
            stack.append(iter_statements_and_imports(item))


def is_import_unavailable(project: SourceProject, module: SourceModule, imported_name: ImportedName) -> bool:
    """Return whether `imported_name` in `module` is neither from `project` nor from an allowed library."""
    return not (
        module.is_provided
        or project.find_import_root(module, imported_name)
        or project.is_library(imported_name.module[0])
    )


def compile_steps(
    graph: DependencyGraph,
    statements: list[TopLevelStatement],
    module_indices: Mapping[SourceModule, int],
    options: LoadOptions,
    experiments: Collection[TopLevelStatement],
) -> dict[TopLevelStatement, LoadStep]:
    """Compile each of `statements` to a load step, with the guards that `options` requires.

    A statement with an error that only the compiler detects, such as a top-level `return`, is omitted and has
    its `syntax_error` set. The steps of `experiments` are flagged.
    `graph` resolves names, and `module_indices` gives each module's index in the program.
    """
    violations: dict[TopLevelStatement, list[RestrictionViolation]] = defaultdict(list)
    if options.forbid is not None:
        for violation in find_violations(graph, statements, options.forbid):
            violations[violation.statement].append(violation)
    sites: dict[ast.AST, list[CaseRuleSite]] = defaultdict(list)
    if options.case_rules:
        for site in find_case_rule_sites(graph, statements, options.case_rules):
            sites[site.node].append(site)
    steps = {}
    for statement in statements:
        node, is_inert = statement.node, _is_inert(statement)
        assert node is not None
        imports = (imported_name for imported_name in statement.names.imports if not imported_name.is_guarded)
        unavailable_aliases = {
            item.alias for item in imports if is_import_unavailable(graph.project, statement.module, item)
        }
        try:
            if statement.module.is_provided:
                code = _compile_statement_cached(statement, node)
            elif violations or sites:  # a poison value may propagate to any statement
                guarded_node = guard_statement(
                    node, violations.get(statement, ()), sites, unavailable_aliases, bool(violations)
                )
                code = _compile_statement(statement, guarded_node)
            else:
                code = _compile_statement(
                    statement,
                    _ImportRemover(unavailable_aliases).visit(node) if unavailable_aliases else node,
                )
        except SyntaxError as error:
            statement.syntax_error, statement.line = error.msg, error.lineno or statement.line
        except RecursionError, MemoryError, ValueError:
            statement.syntax_error = "the code is nested too deeply"
        else:
            steps[statement] = LoadStep(
                module_indices[statement.module], code, is_inert, statement in experiments
            )
    return steps


def _compile_statement(statement: TopLevelStatement, node: ast.stmt) -> bytes:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    if statement.module.has_string_annotations:
        flags |= __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code = compile(
            ast.Module([node], []), statement.block.label, "exec", flags, dont_inherit=True, optimize=0
        )
    return marshal.dumps(code)


_compile_statement_cached = lru_cache(4096)(_compile_statement)


class _ImportRemover(ast.NodeTransformer):
    """Removes `aliases` from import statements."""

    def __init__(self, aliases: Collection[ast.alias | None]) -> None:
        self.aliases = aliases

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.stmt:
        node.names = [alias for alias in node.names if alias not in self.aliases]
        return node if node.names else ast.copy_location(ast.Pass(), node)

    visit_ImportFrom = visit_Import


def _is_inert(statement: TopLevelStatement) -> bool:
    """Return whether running `statement` executes none of the student's logic."""
    node = statement.node
    if isinstance(node, ast.FunctionDef) and not node.decorator_list:
        values = [*node.args.defaults, *node.args.kw_defaults]
    elif isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets):
        values = [node.value]
    else:
        return statement.is_import or statement.module.is_provided
    return all(isinstance(value, ast.Constant | ast.Name | None) for value in values)


def assemble_program(
    graph: DependencyGraph,
    submission: ParsedSubmission,
    modules: list[SourceModule],
    steps: list[LoadStep],
    options: LoadOptions,
) -> CompiledProgram:
    """Return the program that loads `modules` by running `steps`, with the data files of `submission`.

    `graph` resolves imports, and `options` are those that `steps` were compiled with.
    """
    project = graph.project
    module_indices = {module: index for index, module in enumerate(modules)}
    runs_whole_files = options.scope != "needed"
    specs = [
        ModuleSpec(
            _get_module_name(module),
            module.path,
            {},
            {},
            None,
            {} if runs_whole_files else _find_rebound_globals(module),
        )
        for module in modules
    ]
    for importer, spec in zip(modules, specs, strict=True):
        spec.docstring = importer.docstring
        spec.original_index = module_indices[importer.original] if importer.original else None
        for imported_name in importer.imports:
            chain = [
                module_indices[module] for module in project.list_imported_modules(importer, imported_name)
            ]
            if chain:
                spec.import_roots["." * imported_name.level or imported_name.module[0]] = chain[0]
                if not imported_name.level and project.is_library(imported_name.module[0]):
                    specs[chain[0]].shadowed_library = imported_name.module[0]
            for parent, child in pairwise(chain):
                specs[parent].submodules[specs[child].name] = child
    code_paths = select_code_files(graph, modules, options.forbid or ()) if runs_whole_files else None
    return CompiledProgram(
        modules=specs,
        steps=steps,
        files=_select_data_files(submission, modules, code_paths),
        packages=list(project.packages),
        libraries=list(dict.fromkeys(_iter_imported_libraries(project, modules))),
        provided_indices={spec.name: index for index, spec in enumerate(specs) if modules[index].is_provided},
        block_labels=[block.label for module in modules for block in module.blocks],
        options=options,
    )


def collect_sources(modules: Iterable[SourceModule]) -> dict[str, str]:
    """Return the source text of the blocks of `modules`, by label."""
    source_by_label: dict[str, str] = defaultdict(str)
    for block in (block for module in modules for block in module.blocks):
        # A file's later blocks are padded with leading blank lines.
        source_by_label[block.label] += block.text[source_by_label[block.label].count("\n") :]
    return source_by_label


def _iter_imported_libraries(project: SourceProject, modules: list[SourceModule]) -> Iterator[str]:
    for module in modules:
        for imported_name in module.imports:
            if not project.find_import_root(module, imported_name) and project.is_library(
                imported_name.module[0]
            ):
                # A top-level package is listed by itself only if the code can access all of it.
                paths = [imported_name.path[:2]]
                if len(imported_name.module) > 1:
                    paths.append(imported_name.module)
                yield from (".".join(path).removesuffix(".*") for path in paths)


def _find_rebound_globals(module: SourceModule) -> dict[str, list[str]]:
    """Map each rebound global of `module` to the attributes that its functions access on it."""
    rebound_names = {
        name for name, bindings in module.bindings.items() if len(bindings) > 1 or hasattr(builtins, name)
    }
    if not rebound_names:
        return {}
    attributes_by_name: dict[str, set[str]] = {}
    for statement in module.statements:
        for use in statement.names.uses:
            if use.is_deferred and not use.local_import and use.chain[0] in rebound_names:
                attributes = use.chain[1:2] or (["__call__"] if use.is_called else [])
                attributes_by_name.setdefault(use.chain[0], set()).update(attributes)
                if use.is_mutation and use.node is None:
                    # The function assigns it through `global`, so it may initialize the value itself.
                    rebound_names.remove(use.chain[0])
    return {
        name: sorted(attributes) for name, attributes in attributes_by_name.items() if name in rebound_names
    }


def _get_module_name(module: SourceModule) -> str:
    name = parse_module_name(module.path)[0]
    return posixpath.basename(posixpath.dirname(module.path)) or "submission" if name == "__init__" else name


def _select_data_files(
    submission: ParsedSubmission, modules: list[SourceModule], code_paths: set[str] | None
) -> dict[str, bytes]:
    """Return the files of `submission` that the code of `modules` may open, by path.

    If `code_paths` is None, these are the data files whose suffix the code mentions. Otherwise they are all
    data files and `code_paths`. A provided file also gets each other relative path that the code names.
    """
    runs_whole_files = code_paths is not None
    candidates = {
        path: file
        for path, file in submission.files.by_path.items()
        if path not in submission.code or path in (code_paths or ())
    }
    code = "\n".join(block.text for module in modules for block in module.blocks) if candidates else ""
    directories = {posixpath.dirname(module.path) for module in modules}
    suffixes = {posixpath.splitext(path)[1] for path in candidates}
    mentioned_suffixes = {suffix for suffix in sorted(suffixes)[:MAX_DATA_FILES] if suffix and suffix in code}
    eligible_paths = [
        path
        for path in candidates
        if runs_whole_files or posixpath.splitext(path)[1] in mentioned_suffixes or "." not in path[-12:]
    ]
    files: dict[str, bytes] = {}
    remaining_bytes = MAX_DATA_BYTES
    code_words = set(_FILE_NAME_WORD.findall(code)) if eligible_paths else set()

    def rank_path(path: str) -> tuple[bool, bool, str]:
        is_named = code_words.issuperset(_FILE_NAME_WORD.findall(posixpath.basename(path)))
        return not is_named, path not in submission.provided_paths, path

    for path in sorted(eligible_paths, key=rank_path):
        destinations = (
            [posixpath.join(directory, path) for directory in directories]
            if path in submission.provided_paths
            else [path]
        )
        size = candidates[path].size * len(destinations)
        if (
            size <= remaining_bytes
            and len(files) < MAX_DATA_FILES
            and (content := submission.files.read(path)) is not None
        ):
            files |= dict.fromkeys(destinations, content)
            remaining_bytes -= size
    provided_paths = sorted(submission.provided_paths.intersection(candidates).difference(submission.code))
    for alias, path in find_data_aliases(code, provided_paths):
        for destination in sorted(posixpath.normpath(posixpath.join(item, alias)) for item in directories):
            if (
                destination not in files
                and candidates[path].size <= remaining_bytes
                and len(files) < MAX_DATA_FILES
                and (content := submission.files.read(path)) is not None
            ):
                files[destination] = content
                remaining_bytes -= len(content)
    return files
