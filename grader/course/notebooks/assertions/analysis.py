"""Combines the static analyses of one test."""

import ast

from grader.course.notebooks.assertions.control_flow import ControlFlowAnalysis
from grader.course.notebooks.assertions.discovery import (
    find_assertions,
    find_other_assertions,
    get_assertion_name,
)
from grader.course.notebooks.assertions.expected_exceptions import rewrite_expected_exceptions
from grader.course.notebooks.assertions.independence import IndependenceAnalysis
from grader.course.notebooks.assertions.inlining import ComparisonInliner
from grader.course.notebooks.assertions.namespaces import LibraryNamespace
from grader.course.notebooks.assertions.notebook_context import NotebookContext, is_redefinable
from grader.course.notebooks.assertions.syntax import (
    fill_template,
    find_loaded_names,
    get_bound_name,
    map_parents,
    walk_scope,
)
from grader.course.notebooks.assertions.timing import find_timed_lines
from grader.course.notebooks.masters import TestStyle

_ENVIRONMENT_PARAMETER = "env"


class TestAnalysis:
    """The `tree` of a test in its `context`. The statements that its `style` implies are added to `tree`."""

    def __init__(self, tree: ast.Module, style: TestStyle, context: NotebookContext) -> None:
        self.tree, self.style, self.context = tree, style, context
        self.is_isolated = style != "cell"
        self.namespace = context.namespace
        if style == "cell":
            context.include_helpers(tree)
        global_parameters = self._add_function_call() if style == "function" else []
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self.namespace.add_import(node)
        binding_nodes = [
            n for n in ast.walk(tree) if not isinstance(n, ast.alias) and n not in global_parameters
        ]
        self.namespace.remove_names({name for node in binding_nodes if (name := get_bound_name(node))})
        redundant_statements = rewrite_expected_exceptions(tree, self.namespace)
        inliner = ComparisonInliner(tree, self.namespace, context.shared_names | context.function_names)
        inliner.inline_comparisons()
        self.operand_by_name = inliner.operand_by_name
        # A later test could not replace these functions, whose checks would have the indexes of this test.
        external_names = context.external_names | context.shared_names & {
            node.name
            for node in walk_scope(tree)
            if isinstance(node, ast.FunctionDef) and not (node in tree.body and is_redefinable(node))
        }
        self.parents = map_parents(tree)
        self.independence = IndependenceAnalysis(
            tree,
            self.parents,
            self.namespace,
            context.shared_names,
            context.function_names,
            lambda call: get_assertion_name(call, self.namespace) is not None,
        )
        self.control_flow = ControlFlowAnalysis(tree, self.parents, self.independence, external_names)
        assertions = find_assertions(tree, self.parents, self.namespace, style == "doctest")
        conditions = [condition for assertion in assertions for condition, _ in assertion.conditions]
        timed_lines = find_timed_lines(tree, conditions, self.namespace)
        self.assertions = [item for item in assertions if item.statement.lineno not in timed_lines]
        statements = find_other_assertions(tree, self.parents, self.assertions, context)
        self.other_assertions = [item for item in statements if item not in redundant_statements]

    def _add_function_call(self) -> list[ast.arg]:
        """Append the call of the test's function. Return the parameters that receive imported objects."""
        function = next((node for node in self.tree.body if isinstance(node, ast.FunctionDef)), None)
        if function is None:
            return []
        parameters = [*function.args.args, *function.args.kwonlyargs]
        names = [parameter.arg for parameter in parameters]
        arguments = ", ".join(
            f"{name}=__globals__" if name == _ENVIRONMENT_PARAMETER else f"{name}=__globals__.get({name!r})"
            for name in names
        )
        prologue = ["__globals__ = (lambda: 0).__globals__"]
        qualified_names = self.namespace.qualified_names
        if _ENVIRONMENT_PARAMETER in names:  # the function may modify the student's globals
            self.is_isolated = False
        else:  # it is defined outside the notebook, whose globals therefore do not shadow a built-in
            builtins = LibraryNamespace().qualified_names
            used_builtins = {
                name: builtins[name] for name in sorted(find_loaded_names(function) & builtins.keys())
            }
            prologue[0] += ".copy()"
            prologue += [f"(lambda: 0).__globals__.pop({name!r}, None)" for name in used_builtins]
            qualified_names |= {name: value for name, value in used_builtins.items() if name not in names}
        self.tree.body[:0] = fill_template("\n".join(prologue), function)
        self.tree.body += fill_template(f"{function.name}({arguments})", function)
        return [p for p in parameters if not qualified_names.get(p.arg, "").startswith("builtins.")]
