"""The API with which a check file adds cases, known mistakes and hints to a problem of a master notebook."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any, NoReturn, override

from grader.course.authoring.specs import (
    CourseFunction,
    ProblemSpec,
    TargetSpec,
    parse_hints,
    require_positive_numbers,
    validate_judge,
)
from grader.judges import Judge, Value

NOTEBOOK_TESTS_PART = "notebook tests"  # the key of `weights` for all of a problem's own tests

_RULE_REASON = "a notebook's cells run as they are written, so nothing can enforce it"
_REASONS_BY_OPTION = {
    "forbid": _RULE_REASON,
    "must_call": _RULE_REASON,
    "points": "the master sets them. To change them, write `points` under [problems.ID] in assignment.toml",
}


@dataclass(eq=False)
class ExtensionSpec(TargetSpec):
    """A definition of a master, as `extend()` named it at `line` of `path`. `name` may be empty."""

    path: str = ""
    line: int = 0

    @override
    def also(
        self, reference: CourseFunction | str, *, judge: Judge | None = None, sealed: bool | None = None
    ) -> ExtensionSpec:
        """Add the notebook's function or class whose name is `reference` to the same problem, and return it.

        `judge` defaults to `Value()`, and `sealed` to the value of this target.
        """
        is_sealed = self.sealed if sealed is None else sealed
        return _add_target(self.problem, reference, judge, is_sealed, sys._getframe(1))


def extend(
    id: str,
    name: str = "",
    *,
    hint: str | Sequence[str] | None = None,
    judge: Judge | None = None,
    weights: Mapping[str, float] | None = None,
    sealed: bool = False,
    **unsupported_options: Any,
) -> ExtensionSpec:
    """Extend the problem `id` of an imported assignment, and return its function or class `name` as a target.

    The reference is the master's `name`, as it is after the problem's tests. A `hint` alone needs no `name`.
    The problem keeps its points: its tests together are one part, whose title for `weights` is
    "notebook tests". `judge` and `sealed` are as for `problem`. Any `unsupported_options` are an error.
    """
    for option in unsupported_options:
        reason = _REASONS_BY_OPTION.get(option, "its options are hint=, judge=, weights= and sealed=")
        raise TypeError(f"extend() takes no {option}=: {reason}")
    if not isinstance(id, str):
        raise TypeError("the first argument of extend() is a problem's id, as `grader list` shows it")
    require_positive_numbers(*(weights or {}).values())
    spec = ProblemSpec(id, 0.0, [] if hint is None else parse_hints(hint), weights or {}, ())
    return _add_target(spec, name, judge, sealed, sys._getframe(1))


def _add_target(
    spec: ProblemSpec, name: object, judge: Judge | None, sealed: bool, caller: FrameType
) -> ExtensionSpec:
    if not isinstance(name, str):
        raise TypeError('name the function or class of the notebook with a string, as in extend("q1", "f")')
    judge = validate_judge(judge) or Value()
    target = ExtensionSpec(spec, name, "imported.notebook", "function", _reject_call, judge, sealed)
    target.path, target.line = caller.f_code.co_filename, caller.f_lineno
    spec.targets.append(target)
    # Targets are collected from a module's globals, and a hint is complete without being assigned.
    caller.f_globals[f"<extension {id(target)}>"] = target
    return target


def _reject_call() -> NoReturn:
    raise TypeError("the reference of an extended problem runs only inside its master")
