"""Represents a source file as a list of top-level statements, each with its location and its names."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from grader.models.diagnostics import SourceLocation
from grader.submissions.source.names import ImportedName, NameAnalysis, analyze_names
from grader.submissions.source.parser import (
    InvalidStatement,
    is_implemented,
    is_no_op,
    is_stub,
    parse_statements,
)

_DefinitionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class SourceBlock(NamedTuple):
    """The text of a file, a notebook cell or a script fragment. Its lines count from its start."""

    location: SourceLocation
    text: str

    @property
    def label(self) -> str:
        """The file name under which the block is compiled, and by which tracebacks refer to it."""
        return str(self.location)


def count_characters(blocks: Iterable[SourceBlock]) -> int:
    """Return the total length of the text of `blocks`."""
    return sum(len(block.text) for block in blocks)


class TopLevelStatement(Struct, eq=False):
    """One top-level statement, at `index` in its `module`."""

    module: SourceModule
    index: int
    block: SourceBlock
    line: int
    node: ast.stmt | None  # None after a syntax error
    names: NameAnalysis
    syntax_error: str = ""

    @property
    def location(self) -> SourceLocation:
        """The location of `line` in the statement's block."""
        return self.block.location.with_line(self.line)

    @property
    def is_import(self) -> bool:
        """Whether the statement is an import."""
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        """Whether the statement is a `def` or a `class`."""
        return isinstance(self.node, _DefinitionNode)


class SourceModule:
    """One source file, or a directory without an `__init__.py`. `path` uses forward slashes.

    If `is_script`, its `__main__` blocks are ordinary code. If it is an edited copy of the provided module
    `original`, it has only the statements that the student added. `bindings` maps each global name to the
    statements that bind it.
    """

    def __init__(
        self,
        path: str,
        blocks: Iterable[SourceBlock],
        *,
        is_provided: bool = False,
        is_script: bool = False,
        original: SourceModule | None = None,
    ) -> None:
        self.path = path
        self.is_provided = is_provided
        self.is_script = is_script
        self.original = original
        self.blocks = list(blocks)
        self.statements: list[TopLevelStatement] = []
        self.main_blocks: list[TopLevelStatement] = []
        self.docstring: str | None = None
        for block in self.blocks:
            for node in parse_statements(block.text):
                match node:
                    case ast.Expr(ast.Constant(str(text))) if not (self.statements or self.docstring):
                        self.docstring = text.encode(errors="replace").decode()
                self._add_statement(block, node)
        self._hoist_main_block_setup()
        if original:
            self._remove_provided_statements(original)
        self.bindings: dict[str, list[TopLevelStatement]] = defaultdict(list)
        for statement in self.statements:
            if statement.node:
                for name in statement.names.bound_names:
                    self.bindings[name].append(statement)
        self.bindings = dict(self.bindings)
        self._imports_by_name: dict[str, list[ImportedName]] = {}
        self.dropped_statements: set[TopLevelStatement] = set()
        for name, bindings in list(self.bindings.items()):
            if any(is_implemented(binding.node) for binding in bindings):
                self.drop_bindings(name, self.find_replaced_stubs(name))

    def find_replaced_stubs(self, name: str) -> list[TopLevelStatement]:
        """Return the stubs that bind `name`, except a class that a later `class NAME(NAME)` extends."""
        extension_index = self.find_last_extension_index(name)
        return [
            binding
            for binding in self.bindings.get(name, [])
            if is_stub(binding.node) and binding.index >= extension_index
        ]

    def find_last_extension_index(self, name: str) -> int:
        """Return the index of the last statement of the form `class NAME(NAME)` for `name`, or 0."""
        indices = (
            binding.index
            for binding in self.bindings.get(name, [])
            if isinstance(binding.node, ast.ClassDef)
            and any(getattr(base, "id", "") == name for base in binding.node.bases)
        )
        return max(indices, default=0)

    def _add_statement(self, block: SourceBlock, node: ast.stmt | InvalidStatement) -> None:
        if isinstance(node, InvalidStatement):
            names = NameAnalysis(bound_names={node.name} if node.name else set())
            self.statements.append(
                TopLevelStatement(self, len(self.statements), block, node.lineno, None, names, node.message)
            )
        elif isinstance(node, ast.If) and _is_main_guard(node.test):
            if self.is_script:
                children = node.body
            else:
                self.main_blocks.append(TopLevelStatement(self, -1, block, node.lineno, node, NameAnalysis()))
                children = node.orelse
            for child in children:
                self._add_statement(block, child)
        elif not is_no_op(node):
            for split_node in _split_import(node):
                try:
                    names = analyze_names(split_node)
                except RecursionError:
                    self._add_statement(
                        block,
                        InvalidStatement(
                            split_node.lineno,
                            "the code is nested too deeply",
                            getattr(split_node, "name", None),
                        ),
                    )
                else:
                    self.statements.append(
                        TopLevelStatement(
                            self, len(self.statements), block, split_node.lineno, split_node, names
                        )
                    )

    def _hoist_main_block_setup(self) -> None:
        """Add the imports, definitions and constants of the `__main__` blocks: functions may use them."""
        bound_names = {name for statement in self.statements for name in statement.names.bound_names}
        defined_names = {
            name
            for statement in self.statements
            if statement.is_definition
            for name in statement.names.bound_names
        }
        for guard in list(self.main_blocks):
            block_module = SourceModule(self.path, ())
            for node in getattr(guard.node, "body", ()):
                block_module._add_statement(guard.block, node)
            for statement in block_module.statements:
                is_setup = (
                    statement.is_import or statement.is_definition or isinstance(statement.node, ast.Assign)
                )
                has_side_effect = any(
                    use.is_mutation or use.chain[0] in defined_names
                    for use in statement.names.uses
                    if not use.is_deferred
                )
                if (
                    statement.node
                    and is_setup
                    and not has_side_effect
                    and bound_names.isdisjoint(statement.names.bound_names)
                ):
                    self._add_statement(guard.block, statement.node)

    def _remove_provided_statements(self, original: SourceModule) -> None:
        provided_statements = [
            statement for statement in original.statements if statement.node and not statement.is_import
        ]
        names = {name for statement in provided_statements for name in statement.names.bound_names}
        unnamed_nodes = [
            statement.node for statement in provided_statements if not statement.names.bound_names
        ]
        self.statements = [
            statement
            for statement in self.statements
            if names.isdisjoint(statement.names.bound_names)
            and not any(
                statement.node and node and ast.compare(statement.node, node) for node in unnamed_nodes
            )
        ]
        self.main_blocks = []

    def drop_bindings(self, name: str, statements: Iterable[TopLevelStatement]) -> None:
        """Exclude `statements` from loading, so that they cannot overwrite `name`."""
        self.dropped_statements.update(statements)
        self._imports_by_name.pop(name, None)
        self.bindings[name] = [
            binding for binding in self.bindings[name] if binding not in self.dropped_statements
        ]

    def find_imports(self, name: str) -> Iterator[ImportedName]:
        """Return the distinct top-level imports that bind `name`, which may be "*"."""
        if name not in self._imports_by_name:
            distinct_imports = {
                (
                    imported_name.level,
                    imported_name.module,
                    imported_name.path,
                    imported_name.is_guarded,
                ): imported_name
                for binding in self.bindings.get(name, ())
                for imported_name in binding.names.imports
                if imported_name.is_global and imported_name.name == name
            }
            self._imports_by_name[name] = list(distinct_imports.values())
        return iter(self._imports_by_name[name])

    @cached_property
    def has_string_annotations(self) -> bool:
        """Whether the module has `from __future__ import annotations`."""
        return any(
            imported_name.module == ("__future__",) for imported_name in self.find_imports("annotations")
        )

    @cached_property
    def imports(self) -> list[ImportedName]:
        """All imports of the module, including those inside functions."""
        return [imported_name for statement in self.statements for imported_name in statement.names.imports]


def _is_main_guard(test: ast.expr) -> bool:
    if not (isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq)):
        return False
    operands = {
        getattr(operand, "id", None) or getattr(operand, "value", None)
        for operand in (test.left, *test.comparators)
    }
    return operands == {"__name__", "__main__"}


def _split_import(node: ast.stmt) -> list[ast.stmt]:
    """Split `node` into one statement per name if it is an import, so that each fails independently."""
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [
            ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node) for alias in node.names
        ]
    return [node]
