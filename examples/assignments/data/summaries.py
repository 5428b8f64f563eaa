"""Choice questions, with one right option and with several."""

from grader import variable
from grader.judges import Choice

robust_summary = variable(
    "robust_summary",
    "summaries",
    points=1,
    hint="Which of them depend on the size of the largest value?",
    judge=Choice(["mean", "median", "range"]),
)


@robust_summary.mistake("Every measurement enters the mean, the largest too.")
def _():
    return "mean"


@robust_summary.alternative
def _():
    return " Median"


shift_invariant = variable(
    "shift_invariant",
    "summaries",
    points=1,
    hint="Try it on the measurements 1, 2 and 6.",
    judge=Choice("abcd"),
)


@shift_invariant.mistake("A measure of location moves with the measurements.")
def _():
    return ["a", "c"]


@shift_invariant.mistake("The median resists one outlier, but here every measurement moves.")
def _():
    return ["b", "c", "d"]


@shift_invariant.alternative
def _():
    return "D, B"
