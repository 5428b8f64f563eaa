"""Rejection sampling of a case, for errors that only some random inputs expose."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from grader import Cases, case, codec
from grader.judges import Call, Judge, Wrong

type GradedFunction = Callable[..., Any]
type CandidateCase = tuple[tuple[Any, ...], Judge]  # the arguments of a case, and its judge

_MAX_ATTEMPTS = 10_000


def sample_exposing_case(
    part: str,
    generate_candidate: Callable[[], CandidateCase],
    reference: GradedFunction,
    mistakes: Sequence[GradedFunction],
) -> Cases:
    """Yield the first candidate that all of `mistakes` fail. `reference` gives its expected value."""
    for _ in range(_MAX_ATTEMPTS):
        arguments, judge = generate_candidate()
        if not mistakes or _exposes_mistakes(arguments, judge, reference, mistakes):
            yield case(part, *arguments, judge=judge)
            return
    raise ValueError(f"none of {_MAX_ATTEMPTS} candidates for the part {part!r} exposes all its mistakes")


def _exposes_mistakes(
    arguments: tuple[Any, ...], judge: Judge, reference: GradedFunction, mistakes: Sequence[GradedFunction]
) -> bool:
    def compute_answer(implementation: GradedFunction) -> Any:
        """Return the output in the form that a judge receives: a tuple becomes a list, for example."""
        return codec.decode_answer(codec.encode_answer(implementation(*deepcopy(arguments))))

    call = Call(arguments, compute_answer(reference))
    judge.check(call.expected, call)  # raises if the judge would reject any answer
    for mistake in mistakes:
        with suppress(Wrong):
            judge.check(compute_answer(mistake), call)
            return False
    return True
