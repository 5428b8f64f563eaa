"""Poisons each reference to a container that a skipped statement would have mutated.

The statement's own handler rebinds only its function's locals. This module covers the callers' locals,
globals and attributes, as when a helper fills an array that it received as an argument.
"""

import sys
from collections.abc import Iterator, Sequence
from inspect import getattr_static
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from grader.execution.case_guards import is_tracking_mutations, iter_frames
from grader.execution.guards import Poison
from grader.execution.scenarios import SCENARIO_FILE_NAME
from grader.models.program import MODULE_INDEX_GLOBAL


def poison_mutated_containers(poison: Poison, name_chains: Sequence[tuple[str, ...]]) -> None:
    """Replace the containers that `name_chains` denote in the calling frame with `poison`."""
    if poison._origin not in ("forbidden", "package") and not is_tracking_mutations():
        return
    frame = sys._getframe(1)
    containers = [item for chain in name_chains for item in _iter_containers(frame, chain)]
    container_ids = set(map(id, containers))
    for namespace in _list_namespaces(frame) if containers else ():
        for name, value in list(namespace.items()):
            if id(value) in container_ids:
                namespace[name] = poison


def _iter_containers(frame: FrameType, name_chain: tuple[str, ...]) -> Iterator[Any]:
    """Yield the mutable container that `name_chain` denotes in `frame`, and the base array of a view."""
    name, *attributes = name_chain
    value = frame.f_locals.get(name, frame.f_globals.get(name))
    for attribute in attributes:
        if type(value) is Poison or not hasattr(type(value), "__setitem__"):  # `table.loc` denotes `table`
            value = None if type(value) is Poison else getattr_static(value, attribute, None)
    if type(value) is set or (type(value) is not Poison and hasattr(type(value), "__setitem__")):
        yield value
        if isinstance(value, np.ndarray) and value.base is not None:
            yield value.base


def _list_namespaces(innermost_frame: FrameType) -> list[Any]:
    """Return the locals and globals of student and scenario frames, and their objects' attributes."""
    namespaces: list[Any] = []
    for frame in iter_frames(innermost_frame):
        if MODULE_INDEX_GLOBAL in frame.f_globals or frame.f_code.co_filename == SCENARIO_FILE_NAME:
            namespaces += [frame.f_locals, frame.f_globals]
            namespaces += (
                vars(value)
                for value in frame.f_locals.values()
                if type(value).__dictoffset__ and not isinstance(value, type | ModuleType)
            )
    return namespaces
