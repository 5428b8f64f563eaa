"""The judge of plots whose labels, sampling or order the problem prescribes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from grader.adapters.mismatches import RESULT_NAME, make_mismatch_error
from grader.judges.base import Call, Judge, Wrong, require
from grader.judges.value import SAME_OUTPUT_JUDGE
lazy from grader.adapters.figure_comparison import compare_plots
lazy from grader.adapters.figure_context import ComparisonOptions
lazy from grader.adapters.figure_data import LABEL_NAMES, LabelName
lazy from grader.adapters.figure_geometry import Tolerance
lazy from grader.adapters.figure_labels import compare_labels
lazy from grader.adapters.figures import PLOT_NAME, Figure

type _LabelNames = Sequence[LabelName]  # as an alias, it keeps that import lazy


class Plot(Judge, frozen=True):
    """Accepts a plot of the reference's data, with the labels `present` and the labels `matching` its text.

    With `same_grid`, curves need the reference's samples, and contours its levels. With `same_order`,
    categories need its order. Without `same_groups`, the colors, markers and sizes of points are ignored.
    Without `same_scales`, an axis may be linear or logarithmic. Without `same_data`, only the labels count.
    """

    present: _LabelNames = ()
    matching: _LabelNames = ()
    same_data: bool = True
    same_grid: bool = False
    same_order: bool = False
    same_groups: bool = True
    same_scales: bool = True
    rtol: float = 1e-6
    atol: float = 0.0

    def __post_init__(self) -> None:
        for names in (self.present, self.matching):
            if not isinstance(names, list | tuple) or any(name not in LABEL_NAMES for name in names):
                raise ValueError(
                    f"`present` and `matching` of Plot must be lists of {', '.join(map(repr, LABEL_NAMES))}, "
                    f"got {names!r}. The text of a label comes from the reference."
                )
        if not (self.same_data or self.present or self.matching):
            raise ValueError("Plot(same_data=False) would accept any plot. Give it `present` or `matching`.")

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` shows the data and has the labels of `call.expected`."""
        expected = call.expected
        require(
            isinstance(expected, Figure), "The judge is `Plot`, but the reference's result is not a plot."
        )
        subplots = expected.plot.subplots
        for name in (*self.present, *self.matching):
            has_label = any(subplot.labels.get(name) for subplot in subplots)
            require(has_label or not subplots, f"`Plot` requires '{name}', which the reference's plot lacks.")
        if not isinstance(answer, Figure):
            raise make_mismatch_error(answer, "a plot", RESULT_NAME)
        options = ComparisonOptions(
            Tolerance(self.rtol, self.atol),
            self.same_data,
            self.same_grid,
            self.same_order,
            self.same_groups,
            expected.input_sizes,
            self.same_scales,
        )
        check_labels = partial(compare_labels, present=self.present, matching=self.matching, options=options)
        compare_plots(answer.plot, expected.plot, options, PLOT_NAME, check_labels)


def has_same_plot_fault(judge: Judge, answer: Any, mistake: Any, call: Call) -> bool:
    """Return whether the wrong plots `answer` and `mistake` show the same data, and fail for one reason.

    Where that data is right for `call`, they failed by a label or an option, and `judge` must say the same.
    """

    def find_error(judge: Judge, value: Any, call: Call) -> str | None:
        try:
            judge.check(value, call)
        except Wrong as error:
            return str(error)
        return None

    pairs = ((answer, mistake), (mistake, answer))
    if any(find_error(SAME_OUTPUT_JUDGE, first, Call((), second)) for first, second in pairs):
        return False
    has_wrong_data = find_error(SAME_OUTPUT_JUDGE, answer, call)
    return bool(has_wrong_data) or find_error(judge, answer, call) == find_error(judge, mistake, call)
