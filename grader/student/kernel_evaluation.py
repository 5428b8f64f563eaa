"""Evaluate the functions in a notebook's kernel on the in-process backend."""

import inspect
import linecache
import sys
from collections.abc import Mapping, Set
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, override

from grader.execution.backend import ExecutionResult
from grader.execution.in_process import InProcessBackend
from grader.execution.messages import ExceptionReply
from grader.grading.evaluation import Evaluator, LoadedTarget
from grader.models.suite import BuiltAssignment, Target
from grader.student.bundle import Bundle
from grader.submissions.definition_lookup import describe_similar_name
from grader.submissions.planner import UnresolvedTarget


def get_shell() -> Any:
    """Return the running IPython shell, or None."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


class KernelEvaluator(Evaluator[LoadedTarget]):
    """Finds each function of `bundle` in the globals `namespace`, or else in its imported starter module.

    `is_started` tells, by name, whether a scaffold has been edited, if its source is known.
    """

    def __init__(self, bundle: Bundle, namespace: Mapping[str, Any], is_started: Mapping[str, bool]) -> None:
        super().__init__(BuiltAssignment(bundle.suite, bundle.suite, {}), "self_test")
        self._bundle = bundle
        self._namespace = namespace
        self._is_started = is_started
        self._source_by_label: dict[str, str] = {}  # filled as frames are labelled

    def get_function(self, function: str) -> Any:
        """Return the current value of the name `function`, or None."""
        module = sys.modules.get(self.targets[function][1].module)
        return self._namespace.get(function, getattr(module, function, None))

    @override
    def evaluate_function(self, function: str) -> None:
        resolution = self._resolve_target(function)
        if isinstance(resolution, UnresolvedTarget):
            self.unresolved_targets[function] = resolution
        elif not self._is_started.get(function, True) or _is_lambda_stub(self.get_function(function)):
            self._record_not_started(function)
        elif evaluation := self.evaluate_target(function, resolution):
            if function not in self._is_started and _is_stub_run(
                self.targets[function][1], evaluation.execution_result, self.targets.keys()
            ):
                self._record_not_started(function)
            else:
                self.evaluations[function] = evaluation

    def _record_not_started(self, function: str) -> None:
        message = f"Not started: `{function}` is still the stub."
        self.unresolved_targets[function] = UnresolvedTarget("missing", message, "not_started")

    @override
    def terminate_processes(self) -> None:
        """Do nothing, since the in-process backend has no child process."""

    def _resolve_target(self, function: str) -> LoadedTarget | UnresolvedTarget:
        value = self.get_function(function)
        if value is None:
            return self._explain_undefined_target(function)
        if not callable(value):
            kind = self.targets[function][1].kind
            return UnresolvedTarget("error", f"`{function}` is no longer a {kind}. Run its cell again.")
        try:
            parameters = list(inspect.signature(value).parameters)
        except TypeError, ValueError:
            parameters = None
        namespace = {function: value}
        if (target := self.targets[function][1]).scenarios:
            namespace = {**getattr(sys.modules.get(target.module), "__dict__", {}), **self._namespace}
            namespace |= {
                name: definition
                for name in self.targets
                if (definition := self.get_function(name)) is not None
            }
        backend = InProcessBackend([namespace], self._bundle.root, self.suite.packages, self._get_frame_label)
        return LoadedTarget(backend, 0, "this notebook", self._source_by_label, parameters)

    def _explain_undefined_target(self, function: str) -> UnresolvedTarget:
        ungraded_names = [
            name
            for name, value in self._namespace.items()
            if (inspect.isfunction(value) or inspect.isclass(value)) and name not in self.targets
        ]
        if suggestion := describe_similar_name(function, ungraded_names):
            return UnresolvedTarget("missing", f"`{function}` is not defined.{suggestion}")
        return UnresolvedTarget("missing", f"Not started: run the cell of `{function}`.", "not_started")

    def _get_frame_label(self, frame: FrameType) -> str | None:
        return label_kernel_frame(frame, self._bundle.root, self._source_by_label)


def label_kernel_frame(frame: FrameType, directory: Path, source_by_label: dict[str, str]) -> str | None:
    """Return the cell of `frame` or its file in `directory`, or None. Add its code to `source_by_label`."""
    filename, shell = frame.f_code.co_filename, get_shell()
    path = Path(filename)
    if frame.f_globals.get("__name__") == "__main__":
        cell_name = shell and getattr(shell.compile, "format_code_name", lambda _: None)(filename)
        label = " ".join(cell_name) if cell_name else "a cell"
    elif path.is_relative_to(directory) and "site-packages" not in path.parts:
        label = path.relative_to(directory).as_posix()
    else:
        return None
    source_by_label[label] = "".join(linecache.getlines(filename))
    return label


def _is_lambda_stub(value: Any) -> bool:
    """Return whether `value` is `lambda ...: ...`, whose whole body is an ellipsis."""
    code, stub_code = getattr(value, "__code__", None), (lambda: ...).__code__
    return isinstance(code, CodeType) and code.co_code == stub_code.co_code and code.co_consts == (...,)


def _is_stub_run(target: Target, execution_result: ExecutionResult, graded_names: Set[str]) -> bool:
    """Return whether `target` itself raised NotImplementedError in each reply of `execution_result`.

    A scenario may catch that exception, so only plain calls count if there are any. It may also first have
    called the stub of another of `graded_names`.
    """
    pairs = zip(target.cases, execution_result.replies, strict=False)
    replies = [reply for case, reply in pairs if not case.scenario] or execution_result.replies
    return not execution_result.termination and all(
        isinstance(reply, ExceptionReply)
        and reply.exception_type == "NotImplementedError"
        and len(reply.frames) <= 1
        and all(name == target.function or name not in graded_names for _, _, name in reply.frames)
        for reply in replies
    )
