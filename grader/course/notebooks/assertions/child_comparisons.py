"""Finds the operands that summarize a comparison made in the child, such as an error or a failure count."""

import ast

from grader.course.notebooks.assertions.analysis import TestAnalysis
from grader.course.notebooks.assertions.inlining import is_comparison
from grader.course.notebooks.assertions.syntax import find_bound_names, find_loaded_names


def summarizes_comparison(operand: ast.expr, analysis: TestAnalysis) -> bool:
    """Return whether the test's code computes `operand` from a comparison with a student's value."""
    pending: list[ast.AST] = [operand]
    visited_nodes: set[ast.AST] = set()
    while pending:
        node = pending.pop()
        if node in visited_nodes or analysis.independence.is_independent(node):
            continue
        visited_nodes.add(node)
        if is_comparison(node):
            return True
        match node:
            case ast.Name() if binding := analysis.independence.table.binding_by_load.get(node):
                pending += binding.values
            case ast.Name(name) if _is_flag_or_counter(name, analysis.tree):
                return True
            case ast.Call(ast.Name(name) as function) if not analysis.namespace.resolve(function):
                if _is_comparing_helper(name, analysis):
                    return True
            case ast.Call(ast.Attribute(receiver) as function) if not analysis.namespace.resolve(function):
                pending.append(receiver)
            case ast.Subscript(value) | ast.comprehension(_, value):  # an index or a filter only selects
                pending.append(value)
            case _:
                pending += ast.iter_child_nodes(node)
    return False


def _is_flag_or_counter(name: str, tree: ast.Module) -> bool:
    """Return whether a branch of `tree` sets `name` to a boolean, or increments it."""
    for branch in ast.walk(tree):
        if isinstance(branch, ast.If | ast.ExceptHandler):
            for statement in [*branch.body, *getattr(branch, "orelse", [])]:
                match statement:
                    case ast.Assign(value=ast.Constant(bool())) | ast.AugAssign():
                        if name in find_bound_names(statement):
                            return True
    return False


def _is_comparing_helper(name: str, analysis: TestAnalysis) -> bool:
    """Return whether `name` is a function of the master, not an answer, that compares two parameters."""
    functions = [node for node in ast.walk(analysis.tree) if isinstance(node, ast.FunctionDef)]
    definition = next((node for node in functions if node.name == name), None)
    if definition is None and name not in analysis.context.answer_names:
        shared_definition = analysis.context.definitions.get(name)
        definition = shared_definition if isinstance(shared_definition, ast.FunctionDef) else None
    if definition is None:
        return False
    parameters = {parameter.arg for parameter in definition.args.args}
    return any(
        is_comparison(node) and len(find_loaded_names(node) & parameters) > 1 for node in ast.walk(definition)
    )
