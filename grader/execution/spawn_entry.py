"""The entry point of a child process on platforms without `fork`."""

import os
import socket
import sys
from pathlib import Path

from grader.execution.child import MemoryLimiter, RequestServer
from grader.execution.messages import LENGTH_PREFIX
from grader.execution.preloading import import_libraries


def main(scratch_directory: str, port: str, *libraries: str) -> None:
    """Import `libraries`, connect to `port` on the loopback address, and serve in `scratch_directory`."""
    import_libraries(["numpy.random", *libraries])
    connection = socket.create_connection(("127.0.0.1", int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # The token from stdin authenticates this process. The pid identifies the process to monitor: on Windows,
    # the `python.exe` of a virtual environment is a wrapper, and this interpreter is its child.
    connection.sendall(sys.stdin.buffer.read() + LENGTH_PREFIX.pack(os.getpid()))
    RequestServer(connection, Path(scratch_directory), MemoryLimiter()).serve_requests()
