"""Run-time guards of the rules that apply only while a case runs: see `grader.models.rules`.

A case first runs as under plain Python, and the guards only record the sites that it reaches. If it reaches
any, it runs again with the rules enforced: a guard then returns a `Poison`, so that the code at its site is
skipped. The parent compares the two results.
"""

import builtins
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from grader.execution.guards import Poison, is_forbidden_value
from grader.execution.messages import SITE_SEPARATOR, RuleRequest
from grader.models.program import LOOP_GUARD_BUILTIN, NAME_GUARD_BUILTIN, SourceSpan
from grader.models.rules import NESTING_DEPTHS, is_builtin_rule

type LoopSpans = tuple[SourceSpan, SourceSpan | None]


class _ActiveRules:
    """The rules of the running case, and the sites of those rules that it has reached."""

    def __init__(self, request: RuleRequest, exempt_code: Collection[CodeType]) -> None:
        self.rules, self.is_enforced, self.exempt_code = request.forbid, request.is_enforced, exempt_code
        self.tracks_mutations = request.tracks_mutations
        self.reached_sites: list[str] = []
        self.entered_loops: dict[str, set[LoopSpans]] = defaultdict(set)  # by the label of their file

    def is_pending(self, site: str) -> bool:
        """Return whether reaching `site` has an effect. A site is recorded only once."""
        return self.is_enforced or site not in self.reached_sites

    def reach_site(self, value: Any, site: str) -> Any:
        """Record `site`, and return `value`, or a poison if the rules are enforced."""
        if self.exempt_code and any(
            frame.f_code in self.exempt_code for frame in iter_frames(sys._getframe())
        ):
            return value
        if self.is_enforced:
            return Poison(site)
        self.reached_sites.append(site)
        return value

    def count_enclosing_loops(self, innermost_frame: FrameType) -> int:
        """Return the number of distinct loops whose bodies run in `innermost_frame` and its callers."""
        enclosing_loops: set[tuple[str, LoopSpans]] = set()
        for frame in iter_frames(innermost_frame):
            if loops := self.entered_loops.get(label := frame.f_code.co_filename):
                position = _get_instruction_span(frame.f_code, frame.f_lasti)
                enclosing_loops.update((label, spans) for spans in loops if _is_in_body(position, spans))
        return len(enclosing_loops)


_active_rules: _ActiveRules | None = None


@contextmanager
def apply_rules(rules: RuleRequest, exempt_code: Collection[CodeType]) -> Iterator[list[str]]:
    """Apply `rules`, except below the frames of `exempt_code`. Yield the list of the sites reached."""
    global _active_rules
    _active_rules = _ActiveRules(rules, exempt_code)
    try:
        yield _active_rules.reached_sites
    finally:
        _active_rules = None


def is_tracking_mutations() -> bool:
    """Return whether skipped code of a case rule poisons the containers that it would have mutated."""
    return _active_rules is not None and _active_rules.tracks_mutations


def iter_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield `frame` and its callers, the innermost first."""
    while frame:
        yield frame
        frame = frame.f_back


@cache
def _get_instruction_span(code: CodeType, offset: int) -> SourceSpan:
    line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
    return (line or 0, column or 0), (end_line or 0, end_column or 0)


def _contains(outer: SourceSpan | None, inner: SourceSpan) -> bool:
    return outer is not None and outer[0] <= inner[0] and inner[1] <= outer[1]


def _is_in_body(position: SourceSpan, spans: LoopSpans) -> bool:
    # If a comprehension is the iterable of another loop, that loop has the comprehension's own position.
    loop, header = spans
    return position != loop and _contains(loop, position) and not _contains(header, position)


def guard_loop(value: Any, rule: str, location: str, spans: LoopSpans) -> Any:
    """Guard the iterable `value` of the loop at `location` and `spans`, which `rule` may forbid."""
    active_rules, site = _active_rules, f"{rule}{SITE_SEPARATOR}{location}"
    if active_rules is None or rule not in active_rules.rules or not active_rules.is_pending(site):
        return value
    if rule in NESTING_DEPTHS:
        frame = sys._getframe(1)
        active_rules.entered_loops[frame.f_code.co_filename].add(spans)
        if active_rules.count_enclosing_loops(frame) + 1 < NESTING_DEPTHS[rule]:
            return value
    return active_rules.reach_site(value, site)


def guard_name(value: Any, rule: str, location: str, attribute: str, package: str) -> Any:
    """Guard the `value` of the expression at `location`, which `rule` may forbid.

    `attribute` and `package` are as for `is_forbidden_value`.
    """
    active_rules = _active_rules
    if active_rules and rule not in active_rules.rules:
        return value
    original = value.function if type(value) is _GuardedFunction else value
    if is_builtin_rule(rule):
        is_forbidden = original is vars(builtins).get(rule)
    else:
        is_forbidden = type(value) is not Poison and is_forbidden_value(original, attribute, package)
    if not is_forbidden:
        return value
    if active_rules is None:
        # Top-level code may store a function, as in `partial(sorted, reverse=True)`, for a case to call.
        is_function = callable(value) and not (attribute or isinstance(value, type))
        return _GuardedFunction(original, rule, location) if is_function else value
    site = f"{rule}{SITE_SEPARATOR}{location}"
    return active_rules.reach_site(original, site) if active_rules.is_pending(site) else original


class _GuardedFunction:
    """A forbidden `function` that top-level code evaluated. Each call checks `rule`."""

    def __init__(self, function: Callable[..., Any], rule: str, location: str) -> None:
        self.function, self._rule, self._location = function, rule, location

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        function = guard_name(self.function, self._rule, self._location, "", "")
        return (function if _active_rules else self.function)(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "function"), name)


CASE_GUARD_BUILTINS = {LOOP_GUARD_BUILTIN: guard_loop, NAME_GUARD_BUILTIN: guard_name}
