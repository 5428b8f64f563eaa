"""The hidden cases as plain assertions, from which every peer's tests are made."""

from collections.abc import Iterable
from textwrap import indent

import numpy as np

from grader.judges import Value
from grader.judges.storage import load_call, load_judge
from grader.models.suite import Suite


def format_array(value: object) -> str:
    """Return the source of a NumPy array that equals `value`."""
    return f"np.array({np.asarray(value).tolist()})"


def build_assertions(suite: Suite, prefix: str = "") -> dict[str, list[str]]:
    """Return the test bodies for `suite` by function. `prefix` qualifies the student's function names."""
    bodies: dict[str, list[str]] = {}
    for problem in suite.problems:
        (target,) = problem.targets
        for case in target.cases:
            judge, expected = load_judge(problem, case), load_call(case).expected
            assert isinstance(judge, Value)
            absolute_tolerance = judge.atol + judge.floor * np.abs(expected).max()
            arguments = ", ".join(map(format_array, load_call(case).args))
            # `np.testing` would take longer to import, and broadcasts a scalar to an array.
            bodies.setdefault(target.function, []).append(
                f"answer = {prefix}{target.function}({arguments})\n"
                f"assert np.shape(answer) == {np.shape(expected)}\n"
                f"assert np.allclose(answer, {format_array(expected)}, "
                f"rtol={judge.rtol}, atol={absolute_tolerance})\n"
            )
    return bodies


def format_test_functions(name: str, bodies: Iterable[str], parameters: str = "", decorator: str = "") -> str:
    """Return the source of a test of `name` for each of `bodies`, with `parameters` and `decorator`."""
    return "".join(
        f"{decorator}\ndef test_{name}_{number}({parameters}):\n{indent(body, '    ')}\n"
        for number, body in enumerate(bodies)
    )
