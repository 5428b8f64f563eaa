"""The fork server process. It imports the libraries once, and forks a new child after each one ends.

It starts from a new interpreter and receives no submission and no case, so a child inherits neither.
"""

import gc
import importlib
import os
import signal
import socket
import sys
import tempfile
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
lazy import numpy as np

from grader.errors import GraderError
from grader.execution.confinement import linux
from grader.execution.confinement.sandbox import Sandbox
from grader.models.sandbox import ForkReply, SandboxConfig, StartupErrorReply
lazy from grader.execution.audit_hook import install_audit_hook
lazy from grader.execution.child import RequestServer, prepare_environment
lazy from grader.execution.confinement.memory import AddressSpaceLimiter
lazy from grader.execution.emulation import emulate_scratch_metadata
lazy from grader.execution.notebooks.libraries import warm_up_libraries
lazy from grader.execution.notebooks.stand_ins import install_stand_in_finder
lazy from grader.execution.preloading import NOTEBOOK_KERNEL_MODULE, import_libraries
lazy from grader.execution.remote_calls import RpcEndpoint


def main(descriptor: str, encoded_config: str, *module_names: str) -> NoReturn:
    """Preload `module_names`, and serve children on the control socket with file descriptor `descriptor`.

    `encoded_config` is a `SandboxConfig` as JSON.
    """
    gc.disable()  # imports allocate many objects and create little garbage
    control_socket = socket.socket(fileno=int(descriptor))
    config = msgspec.json.decode(encoded_config, type=SandboxConfig)
    try:
        # Before NumPy loads: a namespace can be entered only while there is one thread.
        with Sandbox(config, Path(tempfile.mkdtemp(prefix="grader-"))) as sandbox:
            _preload_modules(module_names)
            _fork_children(control_socket, sandbox)
    except GraderError as error:
        control_socket.send(msgspec.msgpack.encode(StartupErrorReply(str(error))))
    except ConnectionError:
        pass  # the grader has exited
    os._exit(0)


def _preload_modules(module_names: Collection[str]) -> None:
    if is_for_notebooks := NOTEBOOK_KERNEL_MODULE in module_names:
        install_stand_in_finder()  # some libraries import IPython
    with warnings.catch_warnings(action="ignore"):
        # A submodule may be absent from the installed version, but a package may not.
        for name in (name for name in module_names if "." not in name):
            try:
                importlib.import_module(name)
            except ImportError as error:
                raise GraderError(f"Cannot import {name}, which `packages` allows: {error}.") from None
    import_libraries(module_names)
    if is_for_notebooks:
        warm_up_libraries()
    # BLAS maps its buffer on first use, and aborts the process if that fails under a memory limit.
    matrix = np.eye(200)
    matrix @ matrix
    if blas := sys.modules.get("scipy.linalg.blas"):
        blas.dgemm(1.0, matrix, matrix)
    os.environ.clear()
    sys.orig_argv[:] = [""]
    sys.dont_write_bytecode = True


def _fork_children(control_socket: socket.socket, sandbox: Sandbox) -> None:
    _ = (
        RequestServer,
        AddressSpaceLimiter,
        RpcEndpoint,
    )  # resolve the lazy imports once, not in each child
    prepare_environment(str(sandbox.scratch.path))
    emulate_scratch_metadata(str(sandbox.scratch.path))
    install_audit_hook()
    exit_status = 0
    gc.freeze()
    gc.enable()
    while True:
        parent_socket, child_socket = socket.socketpair()
        pid = os.fork()
        if not pid:
            control_socket.close()
            parent_socket.close()
            _run_child(child_socket, sandbox)
        try:
            child_socket.close()
            reply = ForkReply(pid, exit_status, sandbox.status, sandbox.scratch.polled_path)
            socket.send_fds(control_socket, [msgspec.msgpack.encode(reply)], [parent_socket.fileno()])
            parent_socket.close()
            next_request = control_socket.recv(1)
        finally:
            # Reaped only now, so that the grader never monitors a reused process id.
            os.kill(pid, signal.SIGKILL)
            exit_status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if not next_request:
            return
        sandbox.clean_up_after_child()


def _run_child(connection: socket.socket, sandbox: Sandbox) -> NoReturn:
    with suppress(BaseException):
        memory_limiter = AddressSpaceLimiter()
        linux.discard_stderr()
        sandbox.enter()
        RequestServer(
            connection, sandbox.scratch.path, memory_limiter, sandbox.status.files != "none"
        ).serve_requests()
    os._exit(70)
