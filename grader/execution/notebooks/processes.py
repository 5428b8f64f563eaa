"""Replacements for `subprocess.run` and `multiprocessing.Process` that start no process."""

import os
import shlex
import sys
import threading
from functools import wraps
from types import ModuleType
from typing import Any

from grader.execution.notebooks.python_commands import CommandResult, run_python_command


class ThreadProcess(threading.Thread):
    """A thread with the attributes of `multiprocessing.Process`. It cannot be terminated."""

    @property
    def pid(self) -> int | None:
        return self.native_id

    @property
    def exitcode(self) -> int | None:
        return None if self.is_alive() or self.ident is None else 0

    def terminate(self) -> None:
        """Do nothing."""

    kill = close = terminate


def patch_subprocess(subprocess: ModuleType) -> None:
    """Make `run` and `call` of the module `subprocess`, which its other functions use, emulate Python."""
    run_process, call_process = subprocess.run, subprocess.call

    @wraps(run_process)
    def run_or_emulate(args: Any, *arguments: Any, **options: Any) -> Any:
        if result := _emulate_command(args, options):
            return _complete_process(subprocess, args, result, options)
        return run_process(args, *arguments, **options)

    @wraps(call_process)
    def call_or_emulate(args: Any, *arguments: Any, **options: Any) -> Any:
        if result := _emulate_command(args, options):
            return _complete_process(subprocess, args, result, options).returncode
        return call_process(args, *arguments, **options)

    vars(subprocess).update(run=run_or_emulate, call=call_or_emulate)


def _emulate_command(command: Any, options: dict[str, Any]) -> CommandResult | None:
    """Return the result of `command` with the `options` of `subprocess.run`, or None if it is unsupported."""
    if isinstance(command, str | bytes | os.PathLike):
        words = shlex.split(os.fsdecode(command)) if options.get("shell") else []
        if {"|", "||", "&&", ";", "<", ">", ">>"}.intersection(words):
            return None
    else:
        words = list(map(os.fsdecode, command))
    stdin = options.get("input") or ""
    text = stdin if isinstance(stdin, str) else bytes(stdin).decode(errors="replace")
    return run_python_command(words, text, options.get("cwd") or os.curdir)


def _complete_process(
    subprocess: ModuleType, command: Any, result: CommandResult, options: dict[str, Any]
) -> Any:
    """Send the output of `result` where `options` say, and return the `CompletedProcess` of `command`."""
    is_text = any(options.get(name) for name in ("text", "universal_newlines", "encoding", "errors"))
    texts = {"stdout": result.stdout, "stderr": result.stderr}
    if options.get("stderr") == subprocess.STDOUT:
        texts = {"stdout": result.stdout + result.stderr}
    outputs = {}
    for name, text in texts.items():
        destination = subprocess.PIPE if options.get("capture_output") else options.get(name)
        if destination == subprocess.PIPE:
            outputs[name] = text if is_text else text.encode()
        elif destination and hasattr(destination, "write") and destination not in (sys.stdout, sys.stderr):
            os.write(destination.fileno(), text.encode())
    process = subprocess.CompletedProcess(command, result.exit_status, **outputs)
    if options.get("check"):
        process.check_returncode()
    return process
