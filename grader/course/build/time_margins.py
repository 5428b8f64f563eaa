"""The margin between the time that a correct implementation needs and the `cpu_seconds` of a case."""

from grader.execution.backend import ExecutionResult
from grader.models.suite import Target

CASE_TIME_MARGIN = 3  # a case's limit must be this multiple of a correct implementation's time


def compute_time_fractions(target: Target, result: ExecutionResult) -> dict[int, float]:
    """Return the fraction of its limit that each timed case of `target` used in `result`, by case index."""
    return {
        index: seconds / limit
        for index, seconds in result.case_seconds.items()
        if (limit := target.cases[index].cpu_seconds)
    }


def find_margin_error(target: Target, result: ExecutionResult) -> str | None:
    """Return a predicate for a correct implementation whose `result` on `target` is too near to a limit."""
    fractions = compute_time_fractions(target, result)
    timeouts = [
        index
        for index, termination in result.case_terminations.items()
        if termination.cause == "time" and target.cases[index].cpu_seconds
    ]
    if timeouts:
        case, usage = target.cases[timeouts[0]], "more than"
    elif max(fractions.values(), default=0) > 1 / CASE_TIME_MARGIN:
        index = max(fractions, key=fractions.__getitem__)
        case, usage = target.cases[index], f"{result.case_seconds[index]:.2g} s of"
    else:
        return None
    return (
        f"needs {usage} the cpu_seconds={case.cpu_seconds:g} of a case of '{case.part}'. Raise the limit to "
        f"at least {CASE_TIME_MARGIN} times what it needs, or make the input smaller"
    )
