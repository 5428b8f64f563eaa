"""Run a notebook's test in this process, with a judge as its observer."""

import traceback

from grader.codec.operands import encode_operand
from grader.execution.messages import ExceptionReply
from grader.execution.notebooks.cells import CellResult
from grader.execution.notebooks.observations import create_observe_function
from grader.grading.notebooks import verdicts
from grader.models.notebooks import Check, NotebookTest


def make_test(predicate, *expected_values, code="__observe__(0, x)", name="x", **check_fields):
    """Return a test with one check, whose operand `_0` is the student's and whose others are the master's."""
    operands = [name, *(f"expected_{index}" for index in range(len(expected_values)))]
    master_values = {index: [encode_operand(value)] for index, value in enumerate(expected_values, 1)}
    fields = {"text": "assert check(x)", "execution_count": 1, "master_values": master_values} | check_fields
    return NotebookTest("test", code, code, [Check(1, predicate=predicate, operands=operands, **fields)])


def run_test(test, max_points=1.0, **variables):
    """Return the verdict on `test` with the globals `variables`."""
    judge, result = verdicts.TestJudge(test, max_points), CellResult()
    try:
        exec(
            compile(test.code, "<test>", "exec"),
            {"__observe__": create_observe_function(judge.observe), **variables},
        )
    except Exception as error:
        frames = [
            (frame.filename, frame.lineno, frame.name) for frame in traceback.extract_tb(error.__traceback__)
        ]
        frames = [frame for frame in frames if not frame[0].endswith(".py")]
        result.exception = ExceptionReply(type(error).__name__, str(error), frames)
    return judge.finish(result)
