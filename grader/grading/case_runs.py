"""Run the cases of one target on a backend. Grading, `build` and `audit` all do so through `run_target`."""

from collections.abc import Iterable, Sequence

from grader.execution.backend import ExecutionBackend, ExecutionResult, Termination
from grader.execution.guards import RuleViolation
from grader.execution.messages import CallRequest, CaseRequest, ExceptionReply, ReturnReply, RuleRequest
from grader.models.rules import has_runtime_rules, list_case_rules, list_required_calls
from grader.models.suite import Problem, Target

_PLACEHOLDER_REPLY = ExceptionReply("NotRun", "", [])
_MAX_TERMINATED_PARTS = 3  # of a class; each may take the whole time limit


def make_request(module_index: int, target: Target, case_indices: Iterable[int]) -> CallRequest:
    """Return the request that runs the `case_indices` of `target` in the backend's module `module_index`."""
    cases = [
        CaseRequest(
            index + 1, case.args, case.kwargs, case.scenario, case.checks_types, plot_mode=case.plot_mode
        )
        for index in case_indices
        for case in [target.cases[index]]
    ]
    sources = {name: scenario.source for name, scenario in target.scenarios.items()}
    return CallRequest(module_index, target.function, cases, sources)


def run_target(
    backend: ExecutionBackend,
    module_index: int,
    problem: Problem,
    target: Target,
    terminated_parts: dict[str, Termination] | None = None,
) -> ExecutionResult:
    """Run the cases of `target` of `problem` in the module `module_index` of `backend`.

    `terminated_parts` receives each part in which a timed case exceeds a limit. The timed cases of the parts
    that it already holds do not run.
    """
    has_rules = has_runtime_rules(problem, target)
    if not has_rules and target.kind != "class":
        return backend.execute(make_request(module_index, target, range(len(target.cases))), problem.limits)
    runner = _CaseRunner(backend, module_index, problem, target)
    if has_rules:
        backend.terminate_process()  # a cache that an earlier run filled would hide calls, loops and time
    runner.run_untimed_cases()
    if not runner.result.termination:
        runner.run_timed_cases({} if terminated_parts is None else terminated_parts)
        runner.rerun_with_enforced_rules()
    return runner.result


class _CaseRunner:
    """Combines the requests for `target`, a class or one with rules, into one `result` in case order."""

    def __init__(
        self, backend: ExecutionBackend, module_index: int, problem: Problem, target: Target
    ) -> None:
        self.backend, self.module_index, self.problem, self.target = backend, module_index, problem, target
        self.result = ExecutionResult([_PLACEHOLDER_REPLY] * len(target.cases))

    def _execute_cases(
        self,
        indices: Sequence[int],
        cpu_seconds: float | None = None,
        is_enforced: bool = False,
        tracks_mutations: bool = False,
    ) -> ExecutionResult:
        request = make_request(self.module_index, self.target, indices)
        forbid = list_case_rules(self.problem, (self.target.cases[index] for index in indices))
        must_call = list_required_calls(self.problem, self.target)
        if forbid or must_call:
            request.rules = RuleRequest(forbid, must_call, is_enforced, tracks_mutations)
        request.cpu_seconds = cpu_seconds
        return self.backend.execute(request, self.problem.limits)

    def run_untimed_cases(self) -> None:
        """Run the cases without a limit of their own, which share the limits of the problem."""
        indices = [index for index, case in enumerate(self.target.cases) if not case.cpu_seconds]
        if not indices:
            return
        run = self._execute_cases(indices)
        self.result.has_inherited_state = run.has_inherited_state
        if run.termination and self.target.kind == "class" and self._run_parts_separately(indices):
            return
        for index, reply in zip(indices, run.replies, strict=False):
            self.result.replies[index] = reply
        if run.termination:
            self.result.termination = run.termination
            del self.result.replies[indices[min(len(run.replies), len(indices) - 1)] :]

    def _run_parts_separately(self, indices: Sequence[int]) -> bool:
        """Run the cases at `indices` part by part, so that one looping method does not fail the others.

        Return False, and leave `result` unchanged, unless some part finishes.
        """
        indices_by_part: dict[str, list[int]] = {}
        for index in indices:
            indices_by_part.setdefault(self.target.cases[index].part, []).append(index)
        if len(indices_by_part) == 1:
            return False
        terminations: list[Termination] = []
        terminations_by_case: dict[int, Termination] = {}
        for part_indices in indices_by_part.values():
            if len(terminations) < _MAX_TERMINATED_PARTS:
                run = self._execute_cases(part_indices)
                if not run.termination:
                    for index, reply in zip(part_indices, run.replies, strict=True):
                        self.result.replies[index] = reply
                    continue
                terminations.append(run.termination)
            terminations_by_case |= dict.fromkeys(part_indices, terminations[-1])
        if len(terminations_by_case) == len(indices):
            return False
        self.result.case_terminations |= terminations_by_case
        return True

    def run_timed_cases(self, terminated_parts: dict[str, Termination]) -> None:
        """Run each timed case in a request of its own, unless its part is in `terminated_parts`."""
        for index, case in enumerate(self.target.cases):
            if not case.cpu_seconds:
                continue
            if case.part not in terminated_parts:
                run = self._execute_cases([index], case.cpu_seconds)
                if not run.termination:
                    self.result.replies[index] = run.replies[0]
                    self.result.case_seconds[index] = run.case_seconds.get(0, 0.0)
                    continue
                terminated_parts[case.part] = run.termination
            self.result.case_terminations[index] = terminated_parts[case.part]

    def rerun_with_enforced_rules(self) -> None:
        """Rerun each case that reached forbidden code, with that code skipped."""
        groups: dict[tuple[str, ...], list[int]] = {}
        for index, (case, reply) in enumerate(zip(self.target.cases, self.result.replies, strict=True)):
            rules = list_case_rules(self.problem, [case])
            if reply.rule_usage and reply.rule_usage.find_sites(rules):
                groups.setdefault((case.part, *rules), []).append(index)
        for indices in groups.values():
            self._run_enforced_cases(indices, tracks_mutations=False)
            # An assertion fails if it checks an array that a skipped helper should have filled. Tracking
            # is only a fallback, since it also poisons a container that the skipped code left unchanged.
            if failed_indices := list(filter(self._raises_only_if_enforced, indices)):
                self._run_enforced_cases(failed_indices, tracks_mutations=True)
        if groups:
            self.backend.terminate_process()

    def _run_enforced_cases(self, indices: Sequence[int], tracks_mutations: bool) -> None:
        self.backend.terminate_process()  # its globals may hold earlier results, or poison values
        run = self._execute_cases(indices, is_enforced=True, tracks_mutations=tracks_mutations)
        self.result.enforced_replies.update(zip(indices, run.replies, strict=False))
        if run.termination:
            self.result.enforced_replies[indices[min(len(run.replies), len(indices) - 1)]] = None

    def _raises_only_if_enforced(self, index: int) -> bool:
        reply = self.result.enforced_replies.get(index)
        return (
            isinstance(self.result.replies[index], ReturnReply)
            and isinstance(reply, ExceptionReply)
            and reply.exception_type != RuleViolation.__name__
        )
