"""Run and judge the cases that a check file adds to a problem of a notebook."""

import traceback
from collections.abc import Mapping
from functools import partial

from grader.execution.backend import ExecutionBackend
from grader.grading.case_runs import run_target
from grader.grading.diagnosis import PublicRun
from grader.grading.evaluation import GradingMode
from grader.grading.notebooks.runs import JudgedTarget, NotebookRun
from grader.grading.target_results import TargetResult, make_failed_result
from grader.grading.verdicts import Verdict, judge_run
from grader.models.suite import Problem, Target
from grader.text import escape_control_characters

_NOTEBOOK_INDEX = 0  # of the notebook's namespace among the modules of a session


class AddedCaseRunner:
    """Runs added cases in `session`, at the position that it has reached. `mode` says if they are public.

    With `scored_runs`, by problem id, it runs public cases only to explain the failures in those.
    """

    def __init__(
        self, session: ExecutionBackend, mode: GradingMode, scored_runs: Mapping[str, NotebookRun] | None
    ) -> None:
        self._session, self._mode, self._scored_runs = session, mode, scored_runs

    def judge_targets(self, problem: Problem, source_by_label: Mapping[str, str]) -> list[JudgedTarget]:
        """Return the outcome of each target of `problem`. `source_by_label` has the student's cells."""
        if self._scored_runs is None:
            judged_targets = [self._score_target(problem, item, source_by_label) for item in problem.targets]
        else:
            scored_targets = self._scored_runs[problem.id].problem_runs[problem.id].judged_targets
            judged_targets = [
                self._explain_failure(problem, target, scored, source_by_label)
                for target, scored in zip(problem.targets, scored_targets, strict=True)
            ]
        self._session.terminate_process()  # the next one replays the cells, and so has no effect of a case
        return judged_targets

    def _score_target(
        self, problem: Problem, target: Target, source_by_label: Mapping[str, str]
    ) -> JudgedTarget:
        verdict = self._run_cases(problem, target)
        if isinstance(verdict, str):
            return JudgedTarget(target, Verdict({}), TargetResult({}, []), judge_traceback=verdict)
        public_verdict = verdict if self._mode == "self_test" else None
        result = self._make_result(problem, target, verdict, public_verdict, source_by_label)
        return JudgedTarget(target, verdict, result)

    def _explain_failure(
        self, problem: Problem, target: Target, scored: JudgedTarget, source_by_label: Mapping[str, str]
    ) -> JudgedTarget:
        if not scored.is_explainable:
            return scored
        verdict = self._run_cases(problem, target)
        if isinstance(verdict, str):  # the score is unchanged, and has no details
            return scored
        return scored._replace(
            result=self._make_result(problem, target, scored.verdict, verdict, source_by_label)
        )

    def _run_cases(self, problem: Problem, target: Target) -> Verdict | str:
        """Return the verdict on the cases of `target`, or the traceback of its judge."""
        execution_result = run_target(self._session, _NOTEBOOK_INDEX, problem, target)
        try:
            return judge_run(problem, target, execution_result)
        except Exception:
            return escape_control_characters(traceback.format_exc())

    def _make_result(
        self,
        problem: Problem,
        target: Target,
        verdict: Verdict,
        public_verdict: Verdict | None,
        source_by_label: Mapping[str, str],
    ) -> TargetResult:
        if not verdict.failures:
            return TargetResult({}, [])
        public_run = None
        if public_verdict:
            failed_parts = {failure.case.part for failure in verdict.failures.values()}
            passed_parts = set() if verdict.termination else problem.weights.keys() - failed_parts
            run_cases = partial(run_target, self._session, _NOTEBOOK_INDEX, problem)
            public_run = PublicRun(problem, target, public_verdict, None, run_cases, passed_parts)
        result = make_failed_result(problem, target, verdict, public_run, source_by_label, "")
        if failing_case := result.failing_case:
            failing_case.reproduce = _adapt_rerun_code(failing_case.reproduce, problem)
            failing_case.script = _adapt_rerun_code(failing_case.script, problem)
        return result


def _adapt_rerun_code(code: str, problem: Problem) -> str:
    """Return `code` for a notebook, in which `grader` is an object and several problems may share a name."""
    code = code.replace("import grader", "from grader import arguments")
    return code.replace("grader.arguments('", f"arguments('{problem.id}.")
