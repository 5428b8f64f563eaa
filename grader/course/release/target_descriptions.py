"""The sentences of a handout that say what to write for a class, a scaffold or a variable."""

import ast
from collections.abc import Iterable, Iterator, Mapping

from grader.course.authoring.stub_source import PLACEHOLDER_COMMENT
from grader.course.authoring.stubs import TargetStub
from grader.models.suite import Target
from grader.submissions.source.parser import is_placeholder
from grader.text import format_list


def describe_targets(targets: Iterable[Target], stubs: Mapping[str, TargetStub]) -> Iterator[str]:
    """Yield Markdown sentences about `targets`, whose `stubs` are by name. A plain function needs none."""
    has_regions = False
    for target in targets:
        stub = stubs[target.function]
        has_regions |= PLACEHOLDER_COMMENT in stub.source + stub.given_code + stub.scaffold
        if target.kind == "variable":
            yield f"Assign your answer to the variable `{target.global_name}`."
        elif target.kind == "class":
            signatures = list(_format_unfinished_methods(ast.parse(stub.source).body[0]))
            methods = f": {format_list(signatures, len(signatures))}" if signatures else ""
            yield f"Complete the class `{target.function}`{methods}."
    if has_regions:
        yield f"Some code is given. Replace the line below each `{PLACEHOLDER_COMMENT}` with yours."


def _format_unfinished_methods(node: ast.stmt) -> Iterator[str]:
    """Yield the signature, without `self` and annotations, of each method of `node` with a placeholder."""
    for method in getattr(node, "body", ()):
        if not isinstance(method, ast.FunctionDef) or not any(
            isinstance(child, ast.Raise) and is_placeholder(child) for child in ast.walk(method)
        ):
            continue
        decorators = list(map(ast.unparse, method.decorator_list))
        if any(decorator.endswith("property") for decorator in decorators):
            yield f"`{method.name}`"
        elif not any(decorator.startswith(f"{method.name}.") for decorator in decorators):  # a setter
            for parameter in ast.walk(method.args):
                if isinstance(parameter, ast.arg):
                    parameter.annotation = None
            parameters = ast.unparse(method.args)
            if "staticmethod" not in decorators and (method.args.posonlyargs or method.args.args):
                parameters = parameters.partition(", ")[2].removeprefix("/").removeprefix(", ")
            yield f"`{method.name}({parameters})`"
