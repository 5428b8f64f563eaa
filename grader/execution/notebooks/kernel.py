"""The child's side of a `NotebookSession`: a `__main__` namespace that behaves like a Jupyter kernel's."""

import builtins
import linecache
import marshal
import os
import random
import sys
import threading
from collections.abc import Callable, Collection
from importlib import import_module
from inspect import CO_COROUTINE
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn
lazy import asyncio

import numpy as np

from grader.execution.loader import ProgramLoader
from grader.execution.messages import (
    CellRequest,
    ExceptionReply,
    ProtocolMessage,
    ReturnReply,
    StepStartedReply,
)
from grader.execution.notebooks.cells import OBSERVE_BUILTIN
from grader.execution.notebooks.libraries import InlineFigures, prepare_libraries
from grader.execution.notebooks.observations import create_observe_function, replace_builtins
from grader.execution.notebooks.shell import NotebookShell
from grader.execution.notebooks.stand_ins import InertObject, install_stand_ins
from grader.execution.output_capture import OutputCapture, ignore_call
from grader.models.notebooks import CellSeed
from grader.models.program import CompiledProgram

_BUILTINS = vars(builtins)


class StdinNotImplementedError(NotImplementedError):
    """What `input` raises in a kernel that no user is connected to."""


def _reject_input(prompt: object = "") -> NoReturn:
    raise StdinNotImplementedError("input() cannot be used, since nobody is there to type")


class NotebookKernel(ProgramLoader):
    """Runs cells in module 0, with the files of `program`. `exchange` sends a payload to the observer."""

    def __init__(
        self,
        program: CompiledProgram,
        scratch_directory: Path,
        output: OutputCapture,
        exchange: Callable[[bytes], bytes],
    ) -> None:
        directory = scratch_directory / "notebook"  # its parent is writable too
        directory.mkdir()
        super().__init__(program, directory, {})
        self._output, self._figures = output, InlineFigures()
        prepare_libraries(program.libraries, self._figures)
        self.modules = [ModuleType("__main__")]
        sys.modules["__main__"] = self.modules[0]
        self._namespace = vars(self.modules[0])
        self._shell = NotebookShell(self._namespace, self._figures)
        self._event_loop: asyncio.AbstractEventLoop | None = None
        os.chdir(self.root_directory)
        os.environ["NBGRADER_EXECUTION"] = "autograde"
        install_stand_ins(self._shell, _enable_sibling_imports(program.files))
        vars(sys)["breakpointhook"] = ignore_call
        self._exchange, self._exchange_lock = exchange, threading.Lock()
        _BUILTINS.update(
            __IPYTHON__=True,
            display=ignore_call,  # it writes nothing to `sys.stdout`
            exit=sys.exit,
            get_ipython=lambda: self._shell,
            grader=InertObject(),  # the release's first cell binds it, and that cell never runs
            input=_reject_input,
            quit=sys.exit,
        )
        self._kernel_builtins, self._notebook_builtins = dict(_BUILTINS), dict(_BUILTINS)

    def activate_module(self, module_index: int) -> None:
        """Do nothing, since the notebook's module and working directory are always current."""

    def get_provided_function(self, name: str) -> Any:
        """Return the function with the qualified `name` from a module beside the notebook."""
        module_name, _, function_name = name.rpartition(".")
        return getattr(import_module(module_name), function_name)

    def get_frame_label(self, frame: FrameType) -> str | None:
        """Return the label of the cell of `frame`, the relative path of its sibling module, or None."""
        file_name = frame.f_code.co_filename
        if file_name in self.labels:
            return file_name
        if os.path.isabs(file_name) and os.path.splitdrive(file_name)[0] == self.root_directory.drive:
            path = os.path.relpath(file_name, self.root_directory).replace(os.sep, "/")
            return path if path in self.program.files else None
        return None

    def run_cell(
        self, request: CellRequest, send_message: Callable[[ProtocolMessage], None]
    ) -> ReturnReply | ExceptionReply:
        """Run the statements of `request`. `send_message` announces each but the first."""
        label, source = request.label, request.source
        self.labels.add(label)
        linecache.cache[label] = len(source), None, [f"{line}\n" for line in source.split("\n")], label
        self._namespace.pop(OBSERVE_BUILTIN, None)
        self._notebook_builtins[OBSERVE_BUILTIN] = create_observe_function(self._exchange_observation)
        reply: ReturnReply | ExceptionReply = ReturnReply(b"")
        try:
            with self._shell.cell_contexts:
                if request.seed:
                    self._apply_seed(request.seed)
                namespace = dict(self._namespace) if request.is_isolated else self._namespace
                if not request.is_isolated:
                    self._shell.record_input(source)
                value = None
                for index, data in enumerate(request.statements):
                    if index:
                        send_message(StepStartedReply(index))
                    value = self._evaluate_code(marshal.loads(data), namespace)
                if not (value is None or request.is_isolated or source.rstrip().endswith(";")):
                    self._shell.record_output(value)
        except BaseException as error:
            reply = self.describe_exception(error)
        self._figures.flush_figures()
        reply.output = self._output.pop_text()
        return reply

    def _apply_seed(self, seed: CellSeed) -> None:
        if seed.variable:
            self._namespace[seed.variable] = seed.value
        else:
            np.random.seed(seed.value)
            random.seed(seed.value)

    def _evaluate_code(self, code: CodeType, namespace: dict[str, Any]) -> Any:
        value = self._call_with_notebook_builtins(eval, code, namespace)
        if not code.co_flags & CO_COROUTINE:
            return value
        if self._event_loop is None or self._event_loop.is_closed():
            self._event_loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self._event_loop)
        return self._call_with_notebook_builtins(self._event_loop.run_until_complete, value)

    def _call_with_notebook_builtins(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function` with the notebook's built-in names, and save its changes to them.

        So a notebook that rebinds or deletes one affects its own code and libraries, but not the protocol.
        """
        replace_builtins(self._notebook_builtins)
        try:
            return function(*arguments)
        finally:
            self._notebook_builtins = _BUILTINS.copy()
            _BUILTINS.update(self._kernel_builtins)

    def _exchange_observation(self, payload: bytes) -> bytes:
        with self._exchange_lock:
            return self._exchange(payload)


def _enable_sibling_imports(paths: Collection[str]) -> set[str]:
    """Put the working directory on `sys.path`, and return the names of the modules among its `paths`.

    As in IPython, they have priority over installed packages, but not over the standard library.
    """
    standard_entries = [
        entry for entry in sys.path if entry.startswith(sys.base_prefix) and "-packages" not in entry
    ]
    sys.path[:] = dict.fromkeys([*standard_entries, "", *sys.path])
    stems = {path.removesuffix(".py").removesuffix("/__init__") for path in paths if path.endswith(".py")}
    return {stem for stem in stems if stem.isidentifier()} - sys.stdlib_module_names - {"__main__"}
