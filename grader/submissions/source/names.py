"""Finds the global names that one top-level statement binds, reads, calls and mutates."""

import ast
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

NameChain = tuple[str, ...]
_FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_ComprehensionNode = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

# Methods that mutate their receiver even where their result is used.
_MUTATING_METHODS = {"pop", "popitem", "popleft", "setdefault", "append", "add", "update", "fit"}
_IMPORT_ERROR_TYPES = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


class ImportedName(Struct, eq=False):
    """One imported name. `import a.b` has module (a, b) and path (a,), since it binds `a`."""

    level: int
    module: NameChain
    path: NameChain
    name: str
    is_guarded: bool  # inside a `try` that catches `ImportError`
    is_global: bool
    alias: ast.alias | None = None


class NameUse(Struct):
    """One use of a name and of the attributes after it, such as (np, linalg, norm)."""

    chain: NameChain
    node: ast.Name | None
    local_import: ImportedName | None = None  # the import inside a function that binds the name
    is_deferred: bool = False  # happens when a function is called, not when the statement runs
    is_annotation: bool = False
    is_called: bool = False
    is_mutation: bool = False
    passed_to: NameChain | None = None
    site: ast.expr | None = None  # the name or the import call that the use starts with


class NameAnalysis(Struct):
    """The names that one statement or scope binds, uses and imports."""

    bound_names: set[str] = set()
    uses: list[NameUse] = []
    imports: list[ImportedName] = []
    aliases: dict[str, NameChain] = {}  # `row = TABLE[0]`, `la = np.linalg`
    declared_globals: set[str] = set()
    mutates_arguments: bool = False
    argument_callees: set[NameChain] = set()


def analyze_names(statement: ast.stmt) -> NameAnalysis:
    """Return the global names that the top-level `statement` binds, uses and imports."""
    visitor = _NameVisitor()
    visitor.visit(statement)
    return visitor.top_scope


def _get_name_chain(node: ast.expr) -> NameChain | None:
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute) and (start := _get_name_chain(node.value)):
        return (*start, node.attr)
    return _get_name_chain(node.value) if isinstance(node, ast.Subscript) else None


def _get_string_argument(node: ast.expr, functions: Iterable[str], index: int) -> str | None:
    """Return the string literal at argument `index` if `node` calls one of `functions`, or None."""
    if isinstance(node, ast.Call) and len(node.args) > index:
        argument, callee = node.args[index], _get_name_chain(node.func)
        if callee and callee[-1] in functions and isinstance(argument, ast.Constant):
            return argument.value if isinstance(argument.value, str) else None
    return None


def _get_dynamic_import_name(node: ast.expr) -> str | None:
    return _get_string_argument(node, ("__import__", "import_module"), 0)


class _NameVisitor(ast.NodeVisitor):
    """Collects each scope's names, and propagates uses of its free variables to the enclosing scope."""

    def __init__(self) -> None:
        self.top_scope = self.scope = NameAnalysis()
        self.is_guarded = False

    def _visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in nodes:
            if node is not None:
                self.visit(node)

    def _record_use(self, node: ast.expr) -> NameUse:
        """Record `node`, such as `a.b[i].c`, as a use of (a, b), and return it for the caller to refine."""
        attributes: list[str] = []
        while True:
            if isinstance(node, ast.Attribute):
                attributes.insert(0, node.attr)
                node = node.value
            elif isinstance(node, ast.Subscript):
                attributes.clear()
                self.visit(node.slice)
                node = node.value
            elif isinstance(node, ast.Call) and (name := _get_string_argument(node, ("getattr",), 1)):
                attributes.insert(0, name)
                self._visit_all(node.args[2:])
                node = node.args[0]
            else:
                break
        use = NameUse(("", *attributes), None, site=node)
        if isinstance(node, ast.Name):
            use.chain, use.node = (node.id, *attributes), node
        elif isinstance(node, ast.Call) and (module := _get_dynamic_import_name(node)):
            path = tuple(module.split("."))
            use.local_import = ImportedName(0, path, path, "", self.is_guarded, is_global=False)
            self.top_scope.imports.append(use.local_import)
            self._record_use(node.func)
        else:
            self.visit(node)
            return use
        self.scope.uses.append(use)
        return use

    def visit_Constant(self, node: ast.Constant) -> None:
        pass

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self.scope.uses.append(NameUse((node.id,), node, site=node))
        else:
            self.scope.bound_names.add(node.id)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        self._record_use(node).is_mutation = not isinstance(node.ctx, ast.Load)

    visit_Subscript = visit_Attribute

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Call):
            self.visit_Call(node.value, is_result_unused=True)
        else:
            self.visit(node.value)

    def visit_Call(self, node: ast.Call, is_result_unused: bool = False) -> None:
        if _get_dynamic_import_name(node) or _get_string_argument(node, ("getattr",), 1):
            self._record_use(node)
            return
        callee = self._record_use(node.func)
        callee.is_called = True
        if isinstance(node.func, ast.Attribute):
            callee.is_mutation = is_result_unused or node.func.attr in _MUTATING_METHODS
        for argument in node.args:
            self._record_use(argument).passed_to = callee.chain
        for keyword in node.keywords:
            use = self._record_use(keyword.value)
            use.passed_to, use.is_mutation = callee.chain, keyword.arg == "out"

    def visit_Assign(self, node: ast.Assign) -> None:
        self._record_alias(node.targets[0], node.value)
        self.generic_visit(node)

    def visit_For(self, node: ast.For) -> None:
        self._record_alias(node.target, node.iter)
        self.generic_visit(node)

    def _record_alias(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name) and (chain := _get_name_chain(value)) and chain[0] != target.id:
            self.scope.aliases[target.id] = chain

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._record_use(node.target).is_mutation = True
        if isinstance(node.target, ast.Name):
            self.scope.bound_names.add(node.target.id)
        self.visit(node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._visit_annotations([node.annotation])
        if node.value:
            self._visit_all([node.target, node.value])

    def _visit_annotations(self, nodes: Iterable[ast.expr | None]) -> None:
        start_index = len(self.scope.uses)
        self._visit_all(nodes)
        for use in self.scope.uses[start_index:]:
            use.is_annotation = True

    def visit_Global(self, node: ast.Global) -> None:
        self.scope.declared_globals.update(node.names)

    def visit_Try(self, node: ast.Try) -> None:
        was_guarded = self.is_guarded
        self.is_guarded |= any(
            handler.type is None
            or _IMPORT_ERROR_TYPES.intersection(ast.unparse(handler.type).strip("()").split(", "))
            for handler in node.handlers
        )
        self._visit_all(node.body)
        self.is_guarded = was_guarded
        self._visit_all([*node.handlers, *node.orelse, *node.finalbody])

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.MatchAs | ast.MatchStar) -> None:
        if node.name:
            self.scope.bound_names.add(node.name)
        self.generic_visit(node)

    visit_MatchAs = visit_MatchStar = visit_ExceptHandler

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                level, module = 0, tuple(alias.name.split("."))
                path, name = (module, alias.asname) if alias.asname else (module[:1], module[0])
            else:
                level, module = node.level, tuple(node.module.split(".")) if node.module else ()
                path, name = (
                    module if alias.name == "*" else (*module, alias.name),
                    alias.asname or alias.name,
                )
            imported_name = ImportedName(
                level, module, path, name, self.is_guarded, self.scope is self.top_scope, alias
            )
            self.scope.bound_names.add(name)
            self.scope.imports.append(imported_name)
            if self.scope is not self.top_scope:
                self.top_scope.imports.append(imported_name)

    visit_ImportFrom = visit_Import

    def _record_definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        self.scope.bound_names.add(node.name)
        for decorator in node.decorator_list:
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            use = self._record_use(callee)
            use.is_called, use.is_mutation = True, isinstance(callee, ast.Attribute)
            if isinstance(decorator, ast.Call):
                self._visit_all([*decorator.args, *decorator.keywords])

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._record_definition(node)
        self._visit_all([*node.bases, *node.keywords])
        # Class attributes do not shadow globals inside methods, so every use is propagated.
        self.scope.uses += self._visit_scope(node.body, set()).uses

    def visit_FunctionDef(self, node: _FunctionNode) -> None:
        signature = node.args
        parameters = [*signature.posonlyargs, *signature.args, *signature.kwonlyargs]
        parameters += filter(None, [signature.vararg, signature.kwarg])
        self._visit_all([*signature.defaults, *signature.kw_defaults])
        if not isinstance(node, ast.Lambda):
            self._record_definition(node)
            self._visit_annotations([node.returns, *(parameter.annotation for parameter in parameters)])
        parameter_names = {parameter.arg for parameter in parameters}
        inner_scope = self._visit_scope(
            node.body if isinstance(node.body, list) else [node.body], parameter_names
        )
        parameter_uses = [use for use in inner_scope.uses if use.chain[0] in parameter_names]
        self.top_scope.mutates_arguments |= any(use.is_mutation for use in parameter_uses)
        self.top_scope.argument_callees.update(use.passed_to for use in parameter_uses if use.passed_to)
        inner_scope.uses += [
            NameUse((name,), None, is_mutation=True)
            for name in inner_scope.bound_names & inner_scope.declared_globals
        ]
        self._propagate_uses(inner_scope, is_deferred=True)

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_ListComp(self, node: _ComprehensionNode) -> None:
        first_generator, *other_generators = node.generators
        self.visit(first_generator.iter)
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        self._propagate_uses(
            self._visit_scope(
                [first_generator.target, *first_generator.ifs, *other_generators, *results], set()
            ),
            is_deferred=False,
        )

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _visit_scope(self, nodes: Iterable[ast.AST], parameters: set[str]) -> NameAnalysis:
        outer_scope, self.scope = self.scope, NameAnalysis(bound_names=set(parameters))
        self._visit_all(nodes)
        inner_scope, self.scope = self.scope, outer_scope
        inner_scope.uses += [
            replace(use, chain=inner_scope.aliases[use.chain[0]] + use.chain[1:], node=None)
            for use in inner_scope.uses
            if use.chain[0] in inner_scope.aliases and not use.local_import
        ]
        return inner_scope

    def _propagate_uses(self, inner_scope: NameAnalysis, is_deferred: bool) -> None:
        local_names = inner_scope.bound_names - inner_scope.declared_globals
        imports = {imported_name.name: imported_name for imported_name in inner_scope.imports}
        for use in inner_scope.uses:
            use.local_import = use.local_import or imports.get(use.chain[0])
            if use.local_import or use.chain[0] not in local_names:
                use.is_deferred |= is_deferred
                self.scope.uses.append(use)
