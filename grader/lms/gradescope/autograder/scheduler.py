"""Grading against a deadline, ordered so that non-terminating functions cannot starve correct ones."""

import time
import traceback
from collections.abc import Collection, Iterator

from grader.execution.process import Launcher
from grader.execution.time_budget import TimeBudget
from grader.grading.evaluation import GradingMode, select_suite
from grader.grading.plan_evaluation import PlanEvaluator
from grader.grading.records import build_record, make_fault_record
from grader.grading.scoring import score_problems
from grader.grading.target_results import TargetResult
from grader.models.results import StudentResult, make_student_result
from grader.models.suite import BuiltAssignment, Problem
from grader.submissions.planner import LoadPlan
from grader.submissions.reader import ParsedSubmission
lazy from grader.grading.notebooks.scoring import grade_notebooks

# `audit` requires each limit to be ten times what the slowest correct implementation needs.
FIRST_ROUND_FRACTION = 0.1
_STUDENT_NAME = "Submission"


class SuiteProgress:
    """The results so far on the one of `suites` that scores in `mode`. Problems start as not graded."""

    def __init__(self, suites: BuiltAssignment, mode: GradingMode) -> None:
        self.suites = suites
        self.mode: GradingMode = mode
        self.suite = select_suite(suites, mode)
        ungraded_result = make_fault_record(self.suite.problems, _STUDENT_NAME, "").result
        self.problems = {problem.id: problem for problem in ungraded_result.problems}
        self.target_results: dict[str, list[TargetResult]] = {}  # by problem
        self.notes: dict[str, None] = {}
        self.details: dict[str, str] = {}  # for staff
        self.interrupted_ids: set[str] = set()  # their scores are partial
        self.killed_ids: set[str] = set()
        self.provisional_ids: set[str] = (
            set()
        )  # they might score more with a withheld reference, or more time

    @property
    def result(self) -> StudentResult:
        """The results of all problems so far, with the notes."""
        return make_student_result(_STUDENT_NAME, list(self.problems.values()), list(self.notes), None)

    def is_pending(self, problem_id: str) -> bool:
        """Return whether `problem_id` has no final result: it was interrupted, or not graded."""
        return problem_id in self.interrupted_ids or self.problems[problem_id].status == "grader_fault"

    def find_ids_by_status(self, status: str) -> set[str]:
        """Return the ids of the problems whose final result has `status`."""
        return {
            problem_id
            for problem_id, problem in self.problems.items()
            if problem.status == status and not self.is_pending(problem_id)
        }

    def grade_in_steps(
        self,
        launcher: Launcher,
        budget: TimeBudget,
        plan: LoadPlan | ParsedSubmission,
        deadline: float,
        first_ids: Collection[str] = (),
        last_ids: Collection[str] = (),
    ) -> Iterator[None]:
        """Grade `plan` until `deadline` with `launcher` and `budget`, and yield after each step.

        All problems first run with a fraction of their limits. Each one still pending then runs with its full
        limit, those in `first_ids` first and those in `last_ids` last. For an imported assignment, `plan` is
        the submission, and each notebook is one step.
        """
        if isinstance(plan, ParsedSubmission):
            yield from self._grade_notebooks(launcher, budget, plan, deadline, last_ids)
            return
        problems = self.suite.problems
        budget.start_round(FIRST_ROUND_FRACTION, deadline)
        self._grade_problems(
            sorted(problems, key=lambda problem: problem.id in last_ids), launcher, budget, plan
        )
        yield

        def get_sort_key(problem: Problem) -> tuple[bool, bool, float]:
            max_seconds = problem.limits.cpu_seconds * len(problem.targets)
            return problem.id not in first_ids, problem.id in last_ids, max_seconds / problem.points

        for problem in sorted(problems, key=get_sort_key):
            if self.is_pending(problem.id) and time.monotonic() < deadline:
                budget.start_round(1.0, deadline)
                self._grade_problems([problem], launcher, budget, plan)
                yield

    def _grade_notebooks(
        self,
        launcher: Launcher,
        budget: TimeBudget,
        submission: ParsedSubmission,
        deadline: float,
        last_ids: Collection[str],
    ) -> Iterator[None]:
        """Grade each notebook of `submission` by `deadline`, those with one of `last_ids` last."""
        id_sets = [{cell.problem_id for cell in notebook.cells} for notebook in self.suite.notebooks]
        for problem_ids in sorted(id_sets, key=lambda ids: not ids.isdisjoint(last_ids)):
            problems = [problem for problem in self.suite.problems if problem.id in problem_ids]
            budget.start_round(1.0, deadline)
            try:
                record = grade_notebooks(
                    self.suites, self.mode, problems, launcher, submission, _STUDENT_NAME, budget
                )
            except Exception:
                record = make_fault_record(problems, _STUDENT_NAME, traceback.format_exc())
            self.notes |= dict.fromkeys(record.result.notes)
            self.details |= record.staff_messages
            for result in record.result.problems:
                self.problems[result.id] = result
                if budget.interrupted_functions and result.status not in ("passed", "missing"):
                    # Any other failure may have passed in an order of the cells that was not reached.
                    has_timeout = any(part.status == "timeout" for part in result.parts)
                    (self.interrupted_ids if has_timeout else self.provisional_ids).add(result.id)
            yield

    def _grade_problems(
        self, problems: list[Problem], launcher: Launcher, budget: TimeBudget, plan: LoadPlan
    ) -> None:
        try:
            with PlanEvaluator(self.suites, self.mode, launcher, plan, budget) as evaluator:
                scores = score_problems(evaluator, problems)
            record = build_record(evaluator, problems, scores, _STUDENT_NAME)
        except Exception:
            self.details |= make_fault_record(problems, _STUDENT_NAME, traceback.format_exc()).staff_messages
            return
        self.notes |= dict.fromkeys(record.result.notes)
        for problem, result in zip(problems, record.result.problems, strict=True):
            target_results = scores.target_results[problem.id]
            functions = (
                set() if result.status == "passed" else _find_involved_functions(problem, target_results)
            )
            is_interrupted = not functions.isdisjoint(budget.interrupted_functions)
            if is_interrupted and (result.score or 0) < (self.problems[problem.id].score or 0):
                continue  # an interrupted run never lowers a score
            self.problems[problem.id] = result
            self.target_results[problem.id] = target_results
            self.details[problem.id] = record.staff_messages.get(problem.id, "")
            _set_membership(self.interrupted_ids, problem.id, is_interrupted)
            _set_membership(self.provisional_ids, problem.id, problem.id in record.provisional_problem_ids)
            _set_membership(self.killed_ids, problem.id, not functions.isdisjoint(budget.killed_functions))


def _set_membership(problem_ids: set[str], problem_id: str, is_member: bool) -> None:
    if is_member:
        problem_ids.add(problem_id)
    else:
        problem_ids.discard(problem_id)


def _find_involved_functions(problem: Problem, target_results: list[TargetResult]) -> set[str]:
    """Return the functions of `problem`, and the failing ones that they call in `target_results`."""
    functions = {target.function for target in problem.targets}
    return functions.union(*(result.substitutes | result.failing_callees for result in target_results))
