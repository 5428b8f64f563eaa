"""Format failing cases for reports: their arguments, results and tracebacks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grader import codec
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.grading.reproduction import format_rerun_command, format_scenario_script, get_scenario_line
from grader.grading.value_formatting import encode_png, format_named_value, format_preview, is_image
from grader.grading.verdicts import CaseFailure
from grader.judges.forms import convert_to_array
from grader.judges.storage import load_call
from grader.models.results import FailingCase, FormattedValue
from grader.models.suite import Case, Target
from grader.text import escape_control_characters, truncate_text
lazy from grader.adapters.figures import find_figures


def format_public_failure(
    target: Target, failure: CaseFailure, source_by_label: Mapping[str, str], source_path: str
) -> FailingCase:
    """Format `failure`, a public case of `target`, for the student.

    `source_path` is the file that defines the function. `source_by_label` supplies the traceback's lines.
    """
    call, reply = load_call(failure.case), failure.reply
    arguments = [format_named_value(name, value) for name, value in _list_inputs(target, failure.case)]
    message = escape_control_characters(failure.message)
    is_variable = target.kind == "variable" and not failure.case.scenario
    failing_case = FailingCase(
        target.function, failure.case.part, message, arguments, [], is_variable=is_variable
    )
    if isinstance(reply, ReturnReply):
        failing_case.results = _format_results(codec.decode_answer(reply.value), call.expected, failure)
    elif isinstance(reply, ExceptionReply):
        failing_case.traceback = format_traceback(
            reply, source_by_label, get_scenario_line(target, failure.case, reply)
        )
    failing_case.output = escape_control_characters(reply.output) if reply else ""
    case_number = next(number for number, case in enumerate(target.cases, 1) if case is failure.case)
    failing_case.reproduce = escape_control_characters(format_rerun_command(target, case_number, source_path))
    if failure.case.scenario:
        failing_case.script = escape_control_characters(
            format_scenario_script(target, case_number, source_path)
        )
    return failing_case


def format_hidden_failure(
    target: Target, case_index: int, failure: CaseFailure, message: str, source_by_label: Mapping[str, str]
) -> FailingCase:
    """Format `failure`, the hidden case `case_index` of `target`, with `message` for staff.

    Images are formatted as numbers, for a terminal. `source_by_label` supplies the traceback's lines.
    """
    call, reply = load_call(failure.case), failure.reply
    named_values = _list_inputs(target, failure.case)
    argument_count = len(named_values)
    if isinstance(reply, ReturnReply):
        named_values.append(("Returned", codec.decode_answer(reply.value)))
    if call.expected is not None:
        named_values.append((_get_expected_label(failure), call.expected))
    values = [FormattedValue(name, format_preview(value, omit_images=False)) for name, value in named_values]
    failing_case = FailingCase(
        function=target.function,
        part=f"hidden case {case_index + 1} (“{failure.case.part}”)",
        message=escape_control_characters(message),
        arguments=values[:argument_count],
        results=values[argument_count:],
        script=target.scenarios[failure.case.scenario].source if failure.case.scenario else "",
    )
    if isinstance(reply, ExceptionReply):
        failing_case.traceback = format_traceback(
            reply, source_by_label, get_scenario_line(target, failure.case, reply)
        )
    return failing_case


def _list_inputs(target: Target, case: Case) -> list[tuple[str, Any]]:
    """Return the name and the value of each argument of `case`, which belongs to `target`."""
    call = load_call(case)
    values = [*call.args, *map(codec.decode, case.kwargs.values())]
    return list(zip(target.name_inputs(case), values, strict=True))


def format_traceback(
    reply: ExceptionReply, source_by_label: Mapping[str, str], scenario_line: str = ""
) -> str:
    """Format the frames and the exception of `reply`, with source lines from `source_by_label`.

    `scenario_line` is the statement of the scenario that was running, if any.
    """
    lines = ["In the test", f"    {truncate_text(scenario_line, 200)}"] if scenario_line else []
    for label, line_number, function in reply.frames:
        lines.append(f"{label}, line {line_number}, in {function}")
        # The slice is empty if the line number is out of range.
        for source_line in source_by_label.get(label, "").split("\n")[max(line_number, 1) - 1 : line_number]:
            lines.append(f"    {truncate_text(source_line.strip(), 200)}")
    lines.append(f"{reply.exception_type}: {reply.message}".rstrip(": "))
    return escape_control_characters("\n".join(lines))


def _has_unique_answer(failure: CaseFailure) -> bool:
    return failure.case.judge in ("Value", "Plot", "Choice")


def _get_expected_label(failure: CaseFailure) -> str:
    return "Expected" if _has_unique_answer(failure) else "One correct answer"


def _format_results(answer: Any, expected: Any, failure: CaseFailure) -> list[FormattedValue]:
    """Format `answer` and `expected`, and their difference if they are images of the same shape."""
    results = [format_named_value("Yours", answer)]
    if expected is None:
        return results
    results.append(format_named_value(_get_expected_label(failure), expected))
    if failure.case.plot_mode == "optional":
        results += _format_first_plots(answer, expected)
    actual = convert_to_array(answer)
    if is_image(expected) and actual is not None and is_image(actual) and actual.shape == expected.shape:
        results[0].picture = encode_png(actual, (float(expected.min()), float(expected.max())))
        if _has_unique_answer(failure):
            difference = np.nan_to_num(np.abs(actual - expected.astype(float)))
            legend = f"black is 0, white is {difference.max():.3g}"
            picture = encode_png(difference, (0, difference.max()))
            results.append(FormattedValue("Difference", legend, picture))
    return results


def _format_first_plots(answer: Any, expected: Any) -> list[FormattedValue]:
    """Format the first plot inside each of the containers `answer` and `expected`."""
    named_values = (("Your plot", answer), ("Expected plot", expected))
    return [
        format_named_value(name, plot) for name, value in named_values for plot in find_figures(value)[:1]
    ]
