"""Comparing a collection with an expected set, in any order."""

from collections.abc import Callable, Set
from contextlib import suppress
from typing import Any

import numpy as np

from grader.adapters import TypeAdapter
from grader.adapters.formatting import format_value
from grader.judges.base import Wrong
from grader.judges.forms import convert_to_float, is_exact_number, make_mismatch_error, unwrap_adapters


def require_same_members(
    answer: Any, expected: Set[Any], name: str, compare: Callable[[Any, Any], None]
) -> None:
    """Raise `Wrong` unless `answer`, a set or a sequence, has each member of `expected` exactly once.

    Unequal members are paired by `compare`, which raises `Wrong` outside its tolerance. Messages refer to the
    answer as `name`.
    """
    answer = unwrap_adapters(answer, depth=0)
    is_array = isinstance(answer, np.ndarray) and answer.ndim > 0
    if not (is_array or isinstance(answer, set | frozenset | list)):
        raise make_mismatch_error(answer, "a set", name)
    if len(answer) != len(expected):
        difference = ""
        if isinstance(answer, set | frozenset):
            verb, members = (
                ("lacks", expected - answer) if expected - answer else ("holds", answer - expected)
            )
            difference = f" It {verb} {format_value(min(members, key=_get_sort_key))}."
        raise Wrong(f"{name} has size {len(answer)}, but should have size {len(expected)}.{difference}")
    missing_members, unmatched_members = set(expected), []
    for member in answer:
        if (key := _make_hashable(member)) in missing_members:
            missing_members.remove(key)
        else:
            unmatched_members.append(key)
    # Sort both by the same key, so that the first candidate is nearly always the match.
    unmatched_members.sort(key=_get_sort_key, reverse=True)
    for member in sorted(missing_members, key=_get_sort_key):
        for index in reversed(range(len(unmatched_members))):
            try:
                compare(unmatched_members[index], member)
            except Wrong:
                continue
            del unmatched_members[index]
            break
        else:
            raise Wrong(
                f"{name} lacks {format_value(member)}, and holds {format_value(unmatched_members[-1])}."
            )


def align_keys(
    answer: dict[Any, Any], expected: dict[Any, Any], compare: Callable[[Any, Any], None]
) -> dict[Any, Any]:
    """Return `answer` with each key that `compare` accepts for an adapter key of `expected` replaced by it.

    Two forms of one formula are the same key, though they have different hashes.
    """
    missing_keys = [key for key in expected if isinstance(key, TypeAdapter) and key not in answer]
    if not missing_keys or len(answer) != len(expected):
        return answer
    aligned_answer = dict(answer)
    for expected_key in missing_keys:
        if (text := expected_key.format_text()) in answer:
            compare(text, expected_key)  # its message explains that text is not accepted
        for key in [key for key in aligned_answer if key not in expected]:
            with suppress(Wrong):
                compare(key, expected_key)
                aligned_answer[expected_key] = aligned_answer.pop(key)
                break
    return aligned_answer


def _make_hashable(value: Any, depth: int = 32) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist() if value.size else ()
    if isinstance(value, list) and depth:
        return tuple(_make_hashable(item, depth - 1) for item in value)
    if isinstance(value, list | dict):
        return format_value(value)
    return frozenset(value) if isinstance(value, set) else value


def _get_sort_key(value: Any, depth: int = 32) -> tuple[int, Any]:
    if isinstance(value, float) or is_exact_number(value):
        return 0, convert_to_float(value)
    if isinstance(value, tuple | frozenset) and depth:
        keys = [_get_sort_key(item, depth - 1) for item in value]
        return 1, keys if isinstance(value, tuple) else sorted(keys)
    return 2, format_value(value)
