"""Serializing a judge into a case, and loading a case's judge and call. Each is decoded once per case."""

import re
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

from msgspec import structs

from grader import codec, judges
from grader.adapters.course_code import load_course_definitions
from grader.judges.base import Call, Judge
from grader.models.suite import Case, Problem

_NESTED_JUDGE_KEY = "a nested judge"  # `Problem.version` hashes it


def serialize_judge(
    judge: Judge, get_name: Callable[[type], str] = attrgetter("__name__")
) -> tuple[str, bytes]:
    """Return the class name of `judge`, as `get_name` gives it, and its encoded fields.

    A field holds data, another judge, or a dict of those.
    """

    def serialize_value(value: Any) -> Any:
        if isinstance(value, Judge):
            return {_NESTED_JUDGE_KEY: (get_name(type(value)), serialize_value(structs.asdict(value)))}
        if isinstance(value, dict):
            return {key: serialize_value(item) for key, item in value.items()}
        return value

    return get_name(type(judge)), codec.encode(serialize_value(structs.asdict(judge)))


def load_judge(problem: Problem, case: Case) -> Judge:
    """Return the judge of `case`, whose class is built in or defined in `problem.judges`."""
    case_attributes = vars(case)
    if "decoded_judge" not in case_attributes:
        serialized = {_NESTED_JUDGE_KEY: (case.judge, codec.decode(case.judge_fields))}
        case_attributes["decoded_judge"] = _deserialize_value(serialized, problem.judges_source)
    judge: Judge = case_attributes["decoded_judge"]
    return judge


def load_call(case: Case) -> Call:
    """Return the decoded arguments and expected value of `case`."""
    case_attributes = vars(case)
    if "decoded_call" not in case_attributes:
        case_attributes["decoded_call"] = Call(
            tuple(map(codec.decode, case.args)), codec.decode(case.expected)
        )
    call: Call = case_attributes["decoded_call"]
    return call


def _deserialize_value(value: Any, source: str) -> Any:
    if not isinstance(value, dict):
        return value
    if _NESTED_JUDGE_KEY in value:
        name, fields = value[_NESTED_JUDGE_KEY]
        return _find_judge_class(name, source)(**_deserialize_value(fields, source))
    return {key: _deserialize_value(item, source) for key, item in value.items()}


@cache
def _find_judge_class(name: str, source: str) -> Any:
    """Compile `source`, the course's judges.py, only if it may define the class `name`."""
    is_custom = not hasattr(judges, name) or re.search(rf"\bclass {name}\b", source)
    return _load_judge_classes(source)[name] if is_custom else getattr(judges, name)


@cache
def _load_judge_classes(source: str) -> dict[str, Any]:
    return vars(judges) | load_course_definitions(source)
