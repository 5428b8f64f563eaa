"""The rules on method and time that a handout states for one problem."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse

from grader.models.rules import (
    RECURSION_DESCRIPTION,
    describe_rule,
    list_required_calls,
    select_program_rules,
)
from grader.models.settings import is_operation
from grader.models.suite import Problem, Target


def list_rules(problem: Problem) -> list[str]:
    """Return a Markdown sentence for each rule of `problem` and of its parts."""
    sentences = [f"Not allowed: {_format_forbidden_names(problem.forbid)}."] if problem.forbid else []
    for target in problem.targets:
        if names := list_required_calls(problem, target):
            callees = (RECURSION_DESCRIPTION if name == target.function else f"`{name}`" for name in names)
            sentences.append(f"`{target.function}` must call {' and '.join(callees)}, or it earns nothing.")
        sentences += _format_part_rules(target)
    return sentences


def _format_part_rules(target: Target) -> Iterator[str]:
    for part in dict.fromkeys(case.part for case in target.cases):
        cases = [case for case in target.cases if case.part == part]
        if names := list(dict.fromkeys(name for case in cases for name in case.forbid)):
            description = _format_forbidden_names(names)
            yield f"Not allowed in the part “{part}” of `{target.function}`: {description}."
        if limits := sorted({case.cpu_seconds for case in cases if case.cpu_seconds}):
            seconds = " to ".join(dict.fromkeys(f"{limit:g}" for limit in (limits[0], limits[-1])))
            yield (
                f"In the part “{part}”, `{target.function}` has {seconds} s for each case. "
                "A slower answer loses only that part."
            )


def _format_code_list(items: Iterable[str]) -> str:
    return ", ".join(f"`{item}`" for item in items)


def _format_forbidden_names(names: Sequence[str]) -> str:
    library_names = [name for name in select_program_rules(names) if not name.isidentifier()]
    descriptions = [describe_rule(name) for name in names if name not in library_names]
    return "; ".join(filter(None, [*descriptions, _format_library_names(library_names)]))


def _format_library_names(names: Sequence[str]) -> str:
    """List up to three `names` in full. Group more by package, as the restriction check matches them."""
    if len(names) <= 3:
        return _format_code_list(names)
    members_by_package: dict[str, dict[str, None]] = defaultdict(dict)
    for name in filterfalse(is_operation, names):
        members_by_package[name.partition(".")[0]][name.rpartition(".")[2]] = None
    packages_by_members: dict[str, list[str]] = defaultdict(list)
    for package, members in members_by_package.items():
        packages_by_members[_format_code_list(members)].append(f"`{package}`")
    groups = (f"{members} from {' or '.join(packages)}" for members, packages in packages_by_members.items())
    return "; ".join(filter(None, [_format_code_list(filter(is_operation, names)), *groups]))
