"""The kinds of names in `forbid`, and when each is enforced.

A *program rule* is a library name or an operation in a problem's `forbid`. It is always enforced, at load
time too. A *case rule* is a loop or a built-in, or any name in a case's `forbid`. It applies only while
one of its cases runs.
"""

import builtins
from collections.abc import Iterable

from grader.models.program import LoadOptions, LoadScope
from grader.models.suite import Case, Problem, Target

# The smallest depth of nested loops that each rule forbids.
NESTING_DEPTHS = {"nested for": 2} | {f"{depth} nested for": depth for depth in range(3, 10)}
LOOP_DESCRIPTIONS = {
    "for": "`for` loops, comprehensions and generator expressions",
    "while": "`while` loops",
    **{
        name: "a loop inside another loop" if depth == 2 else f"{depth} or more nested loops"
        for name, depth in NESTING_DEPTHS.items()
    },
}
RECURSION_DESCRIPTION = "itself or a recursive helper"
# The feedback on a limit that fails only one part, by the status of that part.
PART_LIMIT_PHRASES = {"timeout": "too slow in the part", "memory": "too costly in the part"}
_BUILTIN_NAMES = frozenset(name for name, value in vars(builtins).items() if callable(value))


def is_builtin_rule(name: str) -> bool:
    """Return whether the forbidden `name` is that of a built-in, such as "sorted", and not a package's."""
    return name in _BUILTIN_NAMES


def select_program_rules(forbid: Iterable[str]) -> tuple[str, ...]:
    """Return the library names and operations in a problem's `forbid`."""
    return tuple(name for name in forbid if not (name in LOOP_DESCRIPTIONS or is_builtin_rule(name)))


def list_case_rules(problem: Problem, cases: Iterable[Case]) -> list[str]:
    """Return the distinct case rules that apply to any of `cases` of `problem`."""
    names = dict.fromkeys([*problem.forbid, *(name for case in cases for name in case.forbid)])
    program_rules = select_program_rules(problem.forbid)
    return [name for name in names if name not in program_rules]


def list_required_calls(problem: Problem, target: Target) -> list[str]:
    """Return the names that `target` must call. The `must_call` of `problem` binds its first target."""
    return problem.must_call if problem.must_call and target.function == problem.targets[0].function else []


def has_runtime_rules(problem: Problem, target: Target) -> bool:
    """Return whether `target` of `problem` has a case rule, a required call or a timed case."""
    return bool(
        list_case_rules(problem, target.cases)
        or list_required_calls(problem, target)
        or any(case.cpu_seconds for case in target.cases)
    )


def make_guarded_options(problem: Problem, target: Target, scope: LoadScope) -> LoadOptions:
    """Return the options that load `scope` with a guard for each rule of `target` of `problem`."""
    case_rules = tuple(list_case_rules(problem, target.cases))
    return LoadOptions(scope, select_program_rules(problem.forbid), case_rules)


def describe_rule(name: str) -> str:
    """Return a noun phrase, in Markdown, for what the forbidden `name` covers."""
    if name in LOOP_DESCRIPTIONS:
        return LOOP_DESCRIPTIONS[name]
    if is_builtin_rule(name):
        return f"the built-in `{name}`"
    return f"anything from `{name}`" if name.isidentifier() else f"`{name}`"
