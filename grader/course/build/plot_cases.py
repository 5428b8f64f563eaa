"""Finding the cases in which the reference draws a plot. Only those capture a student's figures."""

import sys
from collections.abc import Iterable

from grader import codec
from grader.models.program import CompiledProgram
from grader.models.suite import Case, Problem, Target
lazy from grader.adapters.figure_data import PlotData
lazy from grader.adapters.figures import Figure, find_figures

_PACKAGES_WITHOUT_PLOTS = {"numpy", "scipy", "torch", *sys.stdlib_module_names}


def enable_plot_detection(reference: CompiledProgram, targets: list[Target]) -> None:
    """Make the cases of `targets` capture figures, if the libraries of their `reference` can draw any."""
    packages = {name.partition(".")[0] for name in reference.libraries}
    if "matplotlib" in reference.packages and packages - _PACKAGES_WITHOUT_PLOTS:
        for target in targets:
            _enable_capture(target)


def copy_plot_detection(validated: Problem, problems: Iterable[Problem]) -> None:
    """Make `problems`, which are `validated` with other seeds, capture figures in the targets that draw."""
    for problem in problems:
        for target, validated_target in zip(problem.targets, validated.targets, strict=True):
            if any(case.plot_mode for case in validated_target.cases):
                _enable_capture(target)


def _enable_capture(target: Target) -> None:
    for case in target.cases:
        case.plot_mode = case.plot_mode or "detect"


def assign_plot_modes(target: Target) -> None:
    """Set the `plot_mode` of each case of `target` by the plots in its expected value."""
    for case in target.cases:
        if case.plot_mode:
            expected = codec.decode(case.expected)
            has_plot = bool(find_figures(expected))
            case.plot_mode = "required" if isinstance(expected, Figure) else "optional" if has_plot else ""
    if any(case.plot_mode for case in target.cases):
        target.libraries = sorted({*target.libraries, "matplotlib.pyplot"})


def encode_stub_result(case: Case) -> bytes:
    """Return the encoded result of `case` for a function that draws nothing and returns None."""
    return codec.encode(Figure(PlotData([])) if case.plot_mode == "required" else None)
