"""Validation of the names that instructors give in `forbid=` and `must_call=`."""

from collections.abc import Sequence
from pathlib import PurePath
from pkgutil import resolve_name

from grader.models.rules import LOOP_DESCRIPTIONS, is_builtin_rule
from grader.models.settings import is_operation

# The student's process has its own versions of these, which no guard recognizes.
_REPLACED_BUILTINS = ("print", "input", "exit", "quit", "breakpoint", "__import__")


def validate_forbidden_names(forbid: Sequence[str]) -> None:
    """Raise ValueError unless `forbid` lists loops, built-ins, operations, packages and their members."""
    advice = (
        'forbid= takes a list of qualified library names, such as ["numpy.linalg.svd"], packages ("scipy"), '
        'methods (".dot"), "@", built-ins ("sorted"), "for", "while", "nested for" or "3 nested for"'
    )
    if isinstance(forbid, str):
        raise ValueError(f"{forbid!r} cannot be forbidden: {advice}")
    for name in forbid:
        if name in _REPLACED_BUILTINS:
            raise ValueError(f"{name!r} cannot be forbidden, since the grader replaces that built-in")
        if not (isinstance(name, str) and _can_be_forbidden(name)):
            raise ValueError(f"{name!r} cannot be forbidden: {advice}")


def _can_be_forbidden(name: str) -> bool:
    if name in LOOP_DESCRIPTIONS or is_operation(name) or is_builtin_rule(name):
        return True
    try:
        resolve_name(name)
    except ImportError, AttributeError, ValueError:
        return False
    package = name.partition(".")[0]
    # Guards cover libraries only, so a rule on the course's own code would have no effect.
    is_provided = "provided" in PurePath(getattr(resolve_name(package), "__file__", None) or "").parts[-3:]
    return package not in ("builtins", "solutions") and not is_provided


def validate_required_calls(must_call: Sequence[str]) -> None:
    """Raise ValueError unless `must_call` lists dotted names. `build` checks that they are called."""
    if isinstance(must_call, str) or not all(
        isinstance(name, str) and all(map(str.isidentifier, name.split("."))) for name in must_call
    ):
        raise ValueError(
            f'must_call= takes a list of function names, such as ["squares"] or ["numpy.linalg.solve"], '
            f"got {must_call!r}"
        )
