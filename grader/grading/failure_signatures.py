"""Failure signatures, by which reports group the submissions that fail in the same way."""

import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from grader import codec
from grader.adapters import TypeAdapter
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.grading.verdicts import Verdict
from grader.judges.forms import convert_to_array
from grader.models.results import FailureSignature

_MAX_CASES = 3
_MAX_ITEMS = 6


def compute_failure_signature(function: str, verdict: Verdict) -> FailureSignature:
    """Return the signature of the failures of `function` in `verdict`."""
    if verdict.mistake_message:
        return FailureSignature(function, mistake=verdict.mistake_message)
    if verdict.termination:
        return FailureSignature(function, structure=verdict.termination.cause)
    structures, checksums = [str(sorted(verdict.failures))], []
    for _, failure in islice(sorted(verdict.failures.items()), _MAX_CASES):
        if isinstance(failure.reply, ExceptionReply):
            structures.append(failure.reply.exception_type)
        elif isinstance(failure.reply, ReturnReply):
            for structure, value_checksums in _summarize_value(
                codec.decode_answer(failure.reply.value), depth=2
            ):
                structures.append(structure)
                checksums += value_checksums
    return FailureSignature(function, structure=" ".join(structures)[:1000], checksums=checksums)


def _summarize_value(value: Any, depth: int) -> Iterator[tuple[str, list[float]]]:
    """Yield the shape and two checksums of each array in `value`, down to `depth`, or else a type name.

    Positive and negative entries are summed separately, so that no cancellation amplifies rounding errors.
    """
    with np.errstate(all="ignore"):
        if (array := convert_to_array(value)) is not None:
            entries = np.nan_to_num(np.real(array).ravel() * 1.0, nan=0.7, posinf=1e9, neginf=-1e9).clip(
                -1e100, 1e100
            )
            weights = 2 + np.sin(np.arange(entries.size))
            yield (
                str(array.shape),
                [float(weights @ entries.clip(0)), float(weights @ -entries.clip(None, 0))],
            )
        elif isinstance(value, list | tuple | dict) and depth:
            for item in islice(value.values() if isinstance(value, dict) else value, _MAX_ITEMS):
                yield from _summarize_value(item, depth - 1)
        elif isinstance(value, TypeAdapter):
            yield f"{type(value).__name__}:{zlib.crc32(value.format_text().encode(errors='replace')):x}", []
        else:
            yield type(value).__name__, []
