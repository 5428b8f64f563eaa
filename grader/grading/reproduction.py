"""The code with which a student reruns a public case: a command, or the statements of its scenario."""

import ast
import re
from pathlib import PurePosixPath

from grader.execution.messages import ExceptionReply
from grader.models.suite import Case, Target


def get_scenario_line(target: Target, case: Case, reply: ExceptionReply) -> str:
    """Return the line of the scenario of `case` of `target` at which `reply` was raised, or ""."""
    if not case.scenario:
        return ""
    lines = target.scenarios[case.scenario].source.split("\n")
    line = lines[reply.scenario_line - 1] if 1 <= reply.scenario_line <= len(lines) else ""
    return re.sub(r"(?<![\w.])code\.|^return ", "", line.strip())


def format_rerun_command(target: Target, case_number: int, source_path: str) -> str:
    """Return what reruns the case `case_number` of `target`, which the file `source_path` defines.

    That is a shell command for a module. For a notebook it is code, or nothing for a scenario or a variable.
    """
    case, name = target.cases[case_number - 1], target.function
    if source_path.endswith(".py"):
        is_value = target.kind == "variable" and not target.scenarios
        return f"grader run {name}" if is_value else f"grader run {name} {case_number}"
    if case.scenario or target.kind == "variable":
        return ""
    arguments = f"grader.arguments('{name}', {case_number})"
    if not case.kwargs:
        return f"import grader; {name}(*{arguments})"
    keywords = ", ".join(
        f"{keyword}=inputs[{index}]" for index, keyword in enumerate(case.kwargs, len(case.args))
    )
    return f"import grader; inputs = {arguments}; {name}(*inputs[:{len(case.args)}], {keywords})"


def format_scenario_script(target: Target, case_number: int, source_path: str) -> str:
    """Return a script that runs the scenario of the case `case_number` of `target`, and prints its result.

    It imports the student's definitions, unless `source_path`, which defines `target`, is a notebook.
    """
    case = target.cases[case_number - 1]
    *preamble, function = ast.parse(target.scenarios[case.scenario].source).body
    assert isinstance(function, ast.FunctionDef)
    modules = {target.function: target.module} | target.scenario_names
    input_names = target.name_inputs(case)
    if body := _inline_scenario(function, input_names, modules):
        lines = list(map(ast.unparse, body))
    else:
        definitions = ", ".join(f"{name}={name}" for name in modules)
        keywords = (f"{name}={name}" for name in case.kwargs)
        arguments = ", ".join([f"SimpleNamespace({definitions})", *input_names[: len(case.args)], *keywords])
        preamble.insert(0, ast.ImportFrom("types", [ast.alias("SimpleNamespace")], 0))
        lines = [ast.unparse(function), f"print({function.name}({arguments}))"]
    imports = [ast.unparse(node) for node in preamble if isinstance(node, ast.Import | ast.ImportFrom)]
    helpers = [ast.unparse(node) for node in preamble if not isinstance(node, ast.Import | ast.ImportFrom)]
    if input_names:
        imports.append("import grader")
        names = ", ".join(input_names) if len(input_names) > 1 else f"({input_names[0]},)"
        lines.insert(0, f"{names} = grader.arguments('{target.function}', {case_number})")
    if source_path.endswith(".py"):
        imports += _format_imports(modules, target.module, PurePosixPath(source_path).stem, "\n".join(lines))
    return "\n\n".join(filter(None, ["\n".join(imports), *helpers, "\n".join(lines)]))


def _format_imports(modules: dict[str, str], starter_module: str, actual_module: str, code: str) -> list[str]:
    """Return imports of the names in `modules` that `code` has. `actual_module` replaces `starter_module`."""
    names_by_module: dict[str, list[str]] = {}
    for name, module in modules.items():
        if name in code:
            is_renamed = (
                module == starter_module
                and actual_module.isidentifier()
                and not module.endswith(f".{actual_module}")
            )
            names_by_module.setdefault(actual_module if is_renamed else module, []).append(name)
    return [f"from {module} import {', '.join(names)}" for module, names in names_by_module.items()]


def _inline_scenario(
    function: ast.FunctionDef, input_names: list[str], modules: dict[str, str]
) -> list[ast.stmt] | None:
    """Return the body of `function` as top-level statements, or None if they would behave differently.

    `input_names` hold the arguments of the case. `code.NAME` becomes `NAME` for each key of `modules`.
    """
    signature = function.args
    code_parameter, *parameters = [*signature.posonlyargs, *signature.args]
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    helper_nodes = {
        inner for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda) for inner in ast.walk(node)
    }
    code_uses = {node for node in nodes if isinstance(node, ast.Name) and node.id == code_parameter.arg}
    local_names = {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    if (
        signature.vararg
        or signature.kwarg
        or function.decorator_list
        or not modules.keys().isdisjoint([*local_names, *input_names])
        or code_uses - {node.value for node in nodes if isinstance(node, ast.Attribute)}
        or any(isinstance(node, ast.Nonlocal) for node in nodes)
        or any(
            isinstance(node, ast.Return) and node is not function.body[-1] and node not in helper_nodes
            for node in nodes
        )
    ):
        return None
    defaults = [
        *zip(reversed(parameters), reversed(signature.defaults), strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    body: list[ast.stmt] = [
        ast.Assign([ast.Name(parameter.arg)], default, lineno=0)
        for parameter, default in defaults
        if default and parameter.arg not in input_names
    ]
    body += function.body[ast.get_docstring(function) is not None :]
    if body and isinstance(last_statement := body[-1], ast.Return):
        body[-1] = ast.Expr(ast.Call(ast.Name("print"), [last_statement.value or ast.Constant(None)]))
    return [_CodeAttributeRemover(code_uses).visit(statement) for statement in body]


class _CodeAttributeRemover(ast.NodeTransformer):
    """Replaces each attribute of one of `code_uses` by a plain name."""

    def __init__(self, code_uses: set[ast.Name]) -> None:
        self.code_uses = code_uses

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Name(node.attr) if node.value in self.code_uses else self.generic_visit(node)
