"""The statements of a starter module: their text, and the check that they can be imported."""

import ast
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from grader.errors import BuildError
from grader.submissions.source.modules import TopLevelStatement
from grader.submissions.source.names import NameUse


class Snippet(NamedTuple):
    """The students' version of a statement. `uses` are its global names, and `comment` the lines above it."""

    code: str
    uses: list[NameUse]
    is_unfinished: bool
    comment: list[str]

    @property
    def text(self) -> str:
        """The code with its comment."""
        return "\n".join([*self.comment, self.code])


def validate_import_time_code(snippets: Mapping[TopLevelStatement, Snippet]) -> None:
    """Raise BuildError if importing a module of `snippets` would use a value that students write."""
    snippets_by_name = {
        name: (statement, snippet)
        for statement, snippet in sorted(snippets.items(), key=lambda item: item[1].is_unfinished)
        for name in statement.names.bound_names
    }
    for statement, snippet in snippets.items():
        pending = [(use, use.is_called) for use in snippet.uses if not (use.is_deferred or use.is_annotation)]
        pending += (
            (NameUse((decorator.id,), None), True)
            for decorator in getattr(ast.parse(snippet.code).body[0], "decorator_list", ())
            if isinstance(decorator, ast.Name)
        )
        visited_names = set()
        while pending:
            use, is_called = pending.pop()
            if (name := use.chain[0]) in visited_names or name not in snippets_by_name:
                continue
            dependency, dependency_snippet = snippets_by_name[name]
            if not dependency.is_definition:  # a given line may bind the name before its stub does
                earlier_bindings = [
                    item
                    for item in snippets
                    if item.index < statement.index and name in item.names.bound_names
                ]
                dependency = max(earlier_bindings, key=lambda item: item.index, default=dependency)
                dependency_snippet = snippets[dependency]
            if dependency.is_definition and not is_called:
                continue
            if dependency_snippet.is_unfinished:
                raise BuildError(
                    f"{statement.location}: this given code uses `{name}` on import, before students "
                    "have written it. Move it inside a solution region or a function."
                )
            visited_names.add(name)
            pending += ((inner, True) for inner in dependency_snippet.uses if inner.is_deferred and is_called)


def join_snippets(items: Iterable[tuple[TopLevelStatement, Snippet]]) -> str:
    """Join the snippets of `items` in source order. One region's comment appears once."""
    text, previous = "", None
    for statement, snippet in sorted(items, key=lambda item: item[0].index):
        is_repeated = False
        if previous:
            is_repeated = (
                snippet.is_unfinished and previous[1].is_unfinished and snippet.comment == previous[1].comment
            )
            if statement.is_definition or previous[0].is_definition:
                text += "\n\n\n"
            else:
                text += "\n\n" if snippet.comment and not is_repeated else "\n"
        text += snippet.code if is_repeated and not statement.is_definition else snippet.text
        previous = statement, snippet
    return text
