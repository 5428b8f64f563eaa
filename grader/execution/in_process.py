"""The backend that calls functions in the current process, where a debugger can step through them."""

import _thread
import importlib
import random
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.execution import calls, emulation
from grader.execution.audit_hook import restrict_access
from grader.execution.backend import ExecutionResult, Termination
from grader.execution.messages import CallRequest, ExceptionReply, RuleUsage
from grader.execution.output_capture import OutputCapture
from grader.execution.preloading import import_slow_packages
from grader.execution.timer import POLL_SECONDS, ExecutionTimer
from grader.models.settings import Limits
lazy from grader.adapters.figure_capture import isolate_figures


def _import_provided_function(name: str) -> Any:
    module_name, _, function_name = name.rpartition(".")
    return getattr(importlib.import_module(module_name), function_name)


decode_argument = calls.create_argument_decoder(_import_provided_function)


class InProcessBackend:
    """An `ExecutionBackend` that limits CPU time, but neither memory nor sleep.

    `namespaces` holds the globals of each module, by `CallRequest.module_index`. The code may access
    `directory` and import `packages`. `get_frame_label` selects and names the frames of a traceback.
    """

    def __init__(
        self,
        namespaces: Sequence[dict[str, Any]],
        directory: Path,
        packages: list[str],
        get_frame_label: calls.FrameLabeler,
    ) -> None:
        self._namespaces = namespaces
        self._directory = directory
        self._packages = packages
        self._get_frame_label = get_frame_label

    def execute(self, request: CallRequest, limits: Limits) -> ExecutionResult:
        """Run the cases of `request`, within `limits.cpu_seconds` for all of them, or within its own limit.

        The code has no guards, so the replies comply with all `rules`. A caller must check those in a child.
        """
        import_slow_packages(self._packages)
        result, output = ExecutionResult(), OutputCapture()
        context = calls.CallContext(decode_argument, output, self._describe_error)
        try:
            with (
                # The user's own figures stay open and unchanged, and debug plots are not displayed.
                isolate_figures() if "matplotlib.pyplot" in sys.modules else nullcontext(),
                emulate_child_process(self._directory, self._packages),
                redirect_stdout(output.stream),
                redirect_stderr(output.stream),
                enforce_timeout(limits.cpu_seconds) as timer,
            ):
                if request.cpu_seconds:
                    context = context._replace(start_timer=partial(timer.set_timeout, request.cpu_seconds))
                calls.execute_request(
                    replace(request, rules=None),
                    self._namespaces[request.module_index],
                    context,
                    result.replies.append,
                )
        except TimeoutExpiredError:
            result.termination = Termination("time")
        if request.rules:
            for reply in result.replies:
                reply.rule_usage = RuleUsage([], request.rules.must_call)
        return result

    def terminate_process(self) -> None:
        """Do nothing, since there is no child process."""

    def _describe_error(self, error: BaseException) -> ExceptionReply:
        if not isinstance(error, Exception | SystemExit):
            raise error  # KeyboardInterrupt comes from the user or from the timeout
        return calls.describe_exception(error, self._get_frame_label)


@contextmanager
def emulate_child_process(directory: Path, packages: Sequence[str]) -> Iterator[None]:
    """Apply a child's environment and audit hook here, with access to `directory` and `packages`."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            emulation.apply_patches({(tempfile, "tempdir"): scratch}),
            emulation.emulate_common_environment(),
            emulation.emulate_missing_shell(),
            restrict_access([directory, scratch], packages),
        ):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


class TimeoutExpiredError(Exception):
    """The block of `enforce_timeout` has used its CPU time."""


@contextmanager
def enforce_timeout(timeout_seconds: float) -> Iterator[ExecutionTimer]:
    """Raise `TimeoutExpiredError` after `timeout_seconds`, through KeyboardInterrupt for portability.

    Waiting time is not counted, since the code may be paused at a breakpoint.
    """
    finished_event, timer = threading.Event(), ExecutionTimer()
    start_time, start_cpu_seconds = time.monotonic(), time.process_time()
    timer.restart(timeout_seconds)
    timer.add_sample(0.0)

    def poll_timer() -> None:
        while not finished_event.wait(POLL_SECONDS):
            # NumPy's worker threads can make CPU time exceed wall time.
            timer.add_sample(min(time.monotonic() - start_time, time.process_time() - start_cpu_seconds))
            if timer.is_expired:
                _thread.interrupt_main()
                return

    if threading.current_thread() is threading.main_thread() and not sys.gettrace():
        threading.Thread(target=poll_timer, daemon=True).start()
    try:
        try:
            yield timer
        finally:
            finished_event.set()
    except KeyboardInterrupt:
        if timer.is_expired:
            raise TimeoutExpiredError from None
        raise
