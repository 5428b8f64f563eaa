"""Runs the public tests of one problem on the live globals of a notebook's kernel."""

import builtins
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any

from grader.execution import calls
from grader.execution.backend import Termination
from grader.execution.in_process import TimeoutExpiredError, emulate_child_process, enforce_timeout
from grader.execution.notebooks.cells import OBSERVE_BUILTIN, CellCode, CellResult, Observer
from grader.execution.notebooks.observations import create_observe_function
from grader.execution.output_capture import OutputCapture
from grader.execution.preloading import import_slow_packages
from grader.models.suite import Problem
from grader.student.kernel_evaluation import label_kernel_frame
lazy from grader.adapters.figure_capture import isolate_figures


class KernelSession:
    """Runs tests of `problem` in the globals `namespace`, whose files are in `directory`."""

    def __init__(self, namespace: dict[str, Any], directory: Path, problem: Problem) -> None:
        self._namespace, self._directory, self._problem = namespace, directory, problem
        self.source_by_label: dict[str, str] = {}  # of the frames in the results

    def run_cell(self, code: CellCode, observer: Observer | None = None) -> CellResult:
        """Run the test `code`, which sends operands to `observer`. Without one, the kernel has run it."""
        if observer is None:
            return CellResult()

        def get_frame_label(frame: FrameType) -> str | None:
            if frame.f_code.co_filename == code.label:
                return code.label
            return label_kernel_frame(frame, self._directory, self.source_by_label)

        result, output = CellResult(), OutputCapture()
        import_slow_packages(self._problem.packages)
        vars(builtins)[OBSERVE_BUILTIN] = create_observe_function(observer)
        try:
            with (
                isolate_figures() if "matplotlib.pyplot" in sys.modules else nullcontext(),
                emulate_child_process(self._directory, self._problem.packages),
                redirect_stdout(output.stream),
                redirect_stderr(output.stream),
                enforce_timeout(self._problem.limits.cpu_seconds),
            ):
                namespace = dict(self._namespace) if code.is_isolated else self._namespace
                exec(compile(code.source, code.label, "exec"), namespace)
        except TimeoutExpiredError:
            result.termination = Termination("time")
        except (Exception, SystemExit) as error:
            result.exception = calls.describe_exception(error, get_frame_label)
        finally:
            del vars(builtins)[OBSERVE_BUILTIN]
        result.output = output.pop_text()
        return result


@contextmanager
def preserve_bindings(namespace: dict[str, Any]) -> Iterator[None]:
    """Undo the block's assignments and deletions in `namespace`.

    A test cannot run in a copy instead: it may replace a global that the student's function reads.
    """
    original_bindings = dict(namespace)
    try:
        yield
    finally:
        for name in namespace.keys() - original_bindings.keys():
            del namespace[name]
        namespace.update(original_bindings)
