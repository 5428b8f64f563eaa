"""Detects the calls that `must_call` requires, with `sys.monitoring`, so that no function is replaced."""

import builtins
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import filterfalse
from pathlib import PurePath
from types import CodeType, FrameType
from typing import Any, NamedTuple
lazy from pkgutil import resolve_name

from grader.execution.case_guards import iter_frames
from grader.execution.guards import Poison, is_submitted_code
from grader.models.program import MODULE_INDEX_GLOBAL

_TOOL_ID = 4  # unassigned: debuggers, coverage tools and profilers have others
_EVENTS = sys.monitoring.events
# A call site is no longer monitored after this many calls of other functions, so that loops stay fast.
_MAX_MISS_COUNT = 200
_MAX_WRAPPER_DEPTH = 10


class RequiredCallee(NamedTuple):
    """One definition of the required `name`. `code` is that of its decorators' wrappers, then its own."""

    name: str
    function: Any
    code: list[CodeType]
    is_library: bool


class RecursionScope(NamedTuple):
    """The code whose recursion counts for `function_name`: not other `graded_names`, nor provided modules."""

    function_name: str
    graded_names: Collection[str]
    provided_indices: Collection[int]

    def includes_frame(self, frame: FrameType) -> bool:
        """Return whether `frame` runs the graded function or one of the student's helpers."""
        name = frame.f_code.co_qualname
        return (
            _is_submitted_frame(frame)
            and frame.f_globals[MODULE_INDEX_GLOBAL] not in self.provided_indices
            and (name == self.function_name or name not in self.graded_names)
        )


def find_callees(names: Collection[str]) -> list[RequiredCallee]:
    """Return each definition of `names` in the loaded submission, or else in a library."""
    namespaces = [
        namespace
        for module in list(sys.modules.values())
        if MODULE_INDEX_GLOBAL in (namespace := getattr(module, "__dict__", {}))
    ]
    callees = []
    for name in names:
        is_library = "." in name and _is_library_module(name.partition(".")[0])
        values = [] if is_library else [_look_up_name(namespace, name) for namespace in namespaces]
        functions = list(filterfalse(_is_library_export, values))
        if not any(map(callable, functions)):
            is_library, functions = True, [_look_up_library_name(name)]
        callees += [
            RequiredCallee(name, function, _list_code(function), is_library)
            for function in functions
            if callable(function) and type(function) is not Poison
        ]
    return callees


def _is_library_module(name: str) -> bool:
    return name in sys.modules and not hasattr(sys.modules[name], MODULE_INDEX_GLOBAL)


def _is_library_export(value: Any) -> bool:
    """Return whether `value` is a library's function, as after `from math import gcd`."""
    if type(value) is Poison:
        return False
    module_name, name = (str(getattr(value, attribute, "")) for attribute in ("__module__", "__name__"))
    return _is_library_module(module_name) and getattr(sys.modules[module_name], name, None) is value


def _look_up_name(namespace: dict[str, Any], name: str) -> Any:
    """Return "function", "Class.method" or "module.function" from the module globals `namespace`, or None."""
    parts = name.split(".")
    if len(parts) > 1 and parts[0] == PurePath(namespace.get("__file__", "")).stem:
        del parts[0]
    value = namespace.get(parts[0])
    for attribute in parts[1:]:
        value = getattr(value, attribute, None)
    return value


def _look_up_library_name(name: str) -> Any:
    """Return the library function or built-in `name`, or None if the student's code has replaced it."""
    with suppress(Exception):
        function = resolve_name(name) if "." in name else getattr(builtins, name)
        return None if is_submitted_code(function) else function
    return None


def _list_code(function: Any) -> list[CodeType]:
    code_objects: list[CodeType] = []
    if isinstance(function, type):
        function = vars(function).get("__init__")  # an inherited one is shared with other classes
    for _ in range(_MAX_WRAPPER_DEPTH):
        if isinstance(code := getattr(function, "__code__", None), CodeType):
            code_objects.append(code)
        function = getattr(function, "__wrapped__", None)
    return code_objects


def _is_submitted_frame(frame: FrameType) -> bool:
    return MODULE_INDEX_GLOBAL in frame.f_globals


def _is_recursive_call(frame: FrameType) -> bool:
    """Return whether a caller of `frame` runs the same function.

    The wrappers that one decorator makes share their code, and differ in the functions that they close over.
    """
    code = frame.f_code
    functions = {name: value for name in code.co_freevars if callable(value := frame.f_locals.get(name))}
    return any(
        caller.f_code is code and all(caller.f_locals.get(name) is value for name, value in functions.items())
        for caller in iter_frames(frame.f_back)
    )


class _CallTracker:
    """Collects the names of those `callees` that the student's code calls. `scope` is for recursion."""

    def __init__(self, callees: list[RequiredCallee], scope: RecursionScope) -> None:
        self.pending_callees, self.scope = callees, scope
        self.called_names: list[str] = []
        self._miss_counts: Counter[tuple[int, int]] = Counter()

    def _record_call(self, name: str) -> None:
        self.called_names.append(name)
        self.pending_callees = [callee for callee in self.pending_callees if callee.name != name]

    def handle_call(self, code: CodeType, offset: int, function: Any, first_argument: Any) -> Any:
        """Handle a call instruction, which also sees functions that are written in C or cached."""
        if not (self.pending_callees and _is_submitted_frame(sys._getframe(1))):
            return sys.monitoring.DISABLE
        if function is map or function is filter:
            function = first_argument
        elif type(function) is partial:
            function = function.func
        for callee in self.pending_callees:
            if function is callee.function:
                self._record_call(callee.name)
        return self._count_miss(code, offset)

    def _count_miss(self, code: CodeType, offset: int) -> Any:
        self._miss_counts[id(code), offset] += 1
        return sys.monitoring.DISABLE if self._miss_counts[id(code), offset] > _MAX_MISS_COUNT else None

    def handle_start(self, code: CodeType, offset: int) -> Any:
        """Handle the start of a Python function, which also sees a call by a library, as of a `key=`."""
        frame, function_name = sys._getframe(1), self.scope.function_name
        callees = [callee for callee in self.pending_callees if callee.code and callee.code[-1] is code]
        for callee in callees:
            if callee.name != function_name and self._is_called_by_student(callee, frame.f_back):
                self._record_call(callee.name)
        needs_recursion = any(callee.name == function_name for callee in self.pending_callees)
        if needs_recursion and self.scope.includes_frame(frame):
            if _is_recursive_call(frame):
                self._record_call(function_name)
            return None if callees else self._count_miss(code, offset)
        return None if callees else sys.monitoring.DISABLE

    def _is_called_by_student(self, callee: RequiredCallee, caller: FrameType | None) -> bool:
        frames = [frame for frame in iter_frames(caller) if frame.f_code not in callee.code[:-1]]
        # A library's internal calls do not count.
        return any(map(_is_submitted_frame, frames[:1] if callee.is_library else frames))


@contextmanager
def track_calls(callees: list[RequiredCallee], scope: RecursionScope) -> Iterator[list[str]]:
    """Yield a list that receives the name of each of `callees` that the graded function of `scope` calls."""
    tracker, monitoring = _CallTracker(callees, scope), sys.monitoring
    if not callees:
        yield tracker.called_names
        return
    monitoring.use_tool_id(_TOOL_ID, "must_call")
    try:
        monitoring.register_callback(_TOOL_ID, _EVENTS.CALL, tracker.handle_call)
        monitoring.register_callback(_TOOL_ID, _EVENTS.PY_START, tracker.handle_start)
        monitoring.set_events(_TOOL_ID, _EVENTS.CALL | _EVENTS.PY_START)
        monitoring.restart_events()
        yield tracker.called_names
    finally:
        monitoring.free_tool_id(_TOOL_ID)
