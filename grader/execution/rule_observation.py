"""Runs the cases of one request under its rules, and attaches what was observed to their replies."""

from collections.abc import Callable

from grader.execution.call_tracking import RecursionScope, find_callees, track_calls
from grader.execution.case_guards import apply_rules
from grader.execution.messages import MAX_USAGE_LENGTH, ExceptionReply, ReturnReply, RuleRequest, RuleUsage


class RuleObserver:
    """Applies `rules` to the cases of the graded function of `scope`."""

    def __init__(self, rules: RuleRequest, scope: RecursionScope) -> None:
        self._rules, self._scope = rules, scope
        callees = find_callees(rules.must_call)
        # An answer cannot avoid a required call, so the rules do not apply inside that function.
        self._exempt_code = [
            callee.code[-1]
            for callee in callees
            if callee.code
            and not callee.is_library
            and "." not in callee.name
            and callee.name != scope.function_name
        ]
        self._pending_callees = [] if rules.is_enforced else callees

    def observe_case(
        self, run_case: Callable[[], ReturnReply | ExceptionReply]
    ) -> ReturnReply | ExceptionReply:
        """Return the reply of `run_case`, with the sites that it reached and the first required calls."""
        with (
            apply_rules(self._rules, self._exempt_code) as reached_sites,
            track_calls(self._pending_callees, self._scope) as called_names,
        ):
            reply = run_case()
        self._pending_callees = [
            callee for callee in self._pending_callees if callee.name not in called_names
        ]
        sites = [site[:MAX_USAGE_LENGTH] for site in reached_sites[:MAX_USAGE_LENGTH]]
        reply.rule_usage = RuleUsage(sites, called_names)
        return reply
