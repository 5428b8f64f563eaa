"""Detection of trivial solutions that pass every case, such as a constant or an unchanged argument."""

import math
from collections.abc import Iterator

import numpy as np

from grader import codec
from grader.execution.backend import ExecutionResult
from grader.execution.messages import ReturnReply
from grader.grading.verdicts import judge_run
from grader.judges.storage import load_call
from grader.models.suite import Problem, Target


def find_passing_trivial_solutions(problem: Problem) -> Iterator[str]:
    """Yield a fault for each trivial solution that passes a target of `problem`, or makes a judge raise."""
    for target in problem.targets:
        for description, values in _generate_trivial_solutions(target).items():
            try:
                verdict = judge_run(problem, target, ExecutionResult(list(map(ReturnReply, values))))
                if not verdict.failures and target.kind != "variable":  # whose answer is a constant
                    yield f"{target.function} passes every case if it returns {description}."
            except Exception as error:
                yield f"If {target.function} returns {description}, its judge raises {error!r}."


def _generate_trivial_solutions(target: Target) -> dict[str, list[bytes]]:
    """Map the description of each trivial solution to its encoded return value for each case of `target`."""
    constants: list[object] = [0, 1, math.nan, [], np.array([])]
    case_count = len(target.cases)
    solutions = {
        f"the constant {constant!r}": [codec.encode(constant)] * case_count for constant in constants
    }
    # If all cases have the same arguments, a correct solution returns one value too.
    if len({tuple(case.args) for case in target.cases}) > 1:
        for number, case in enumerate(target.cases, 1):
            solutions[f"always the answer to case {number}"] = [case.expected] * case_count
    for index in range(min(len(case.args) for case in target.cases)):
        solutions[f"its argument {index + 1}, unchanged"] = [
            codec.encode_answer(load_call(case).args[index]) for case in target.cases
        ]
    return solutions
