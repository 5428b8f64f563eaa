"""Emulation of the `python` command inside a notebook's process, since a child starts no process."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from types import ModuleType
from typing import NamedTuple
lazy import runpy
lazy import traceback

from grader.execution.emulation import apply_patches

_INTERPRETER_NAME = re.compile(r"python[\d.]*(?:\.exe)?")
_INSTALLER_NAME = re.compile(r"pip[\d.]*|conda|mamba")


class CommandResult(NamedTuple):
    """The `exit_status` of an emulated command, and its output."""

    exit_status: int
    stdout: str = ""
    stderr: str = ""


def _read_input_line(prompt: object = "") -> str:
    """Replace the built-in `input` for a script: print `prompt`, and read a line of `sys.stdin`."""
    print(prompt, end="")
    if not (line := sys.stdin.readline()):
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")


def run_python_command(words: list[str], stdin: str = "", directory: str = ".") -> CommandResult | None:
    """Run the command `words` in `directory` with `stdin`. Return None unless it is Python or an installer.

    An installer succeeds and does nothing.
    """
    name, *arguments = words or [""]
    if _INSTALLER_NAME.fullmatch(os.path.basename(name)):
        return CommandResult(0)
    if name != sys.executable and not _INTERPRETER_NAME.fullmatch(os.path.basename(name)):
        return None
    while arguments and re.fullmatch(r"-[BEIOqsu]+", arguments[0]):
        del arguments[0]
    if arguments[:2] == ["-m", "pip"] or not arguments:
        return CommandResult(0)
    if arguments[0] in ("-V", "--version"):
        return CommandResult(0, f"Python {sys.version.split()[0]}\n")
    stdout, stderr = io.StringIO(), io.StringIO()
    with chdir(directory), _isolate_script(stdin), redirect_stdout(stdout), redirect_stderr(stderr):
        exit_status = _run_arguments(arguments)
    return CommandResult(exit_status, stdout.getvalue(), stderr.getvalue())


@contextmanager
def _isolate_script(stdin: str) -> Iterator[None]:
    """Give a script `stdin`, its own arguments and search path, and new copies of the notebook's modules."""
    root = os.path.join(os.getcwd(), "")

    def pop_local_modules() -> dict[str, ModuleType]:
        paths = {
            name: getattr(module, "__dict__", {}).get("__file__") for name, module in sys.modules.items()
        }
        return {name: sys.modules.pop(name) for name, path in paths.items() if str(path).startswith(root)}

    local_modules = pop_local_modules()
    patches = {(sys, "stdin"): io.StringIO(stdin), (sys, "argv"): [""], (sys, "path"): list(sys.path)}
    try:
        with apply_patches({**patches, (sys.modules["builtins"], "input"): _read_input_line}):
            yield
    finally:
        pop_local_modules()
        sys.modules.update(local_modules)


def _run_arguments(arguments: list[str]) -> int:
    """Run the script, module or code of the interpreter's `arguments`, and return the exit status."""
    try:
        match arguments:
            case ["-c", source, *remaining_arguments]:
                sys.argv = ["-c", *remaining_arguments]
                exec(compile(source, "<string>", "exec", dont_inherit=True), {"__name__": "__main__"})
            case ["-m", module_name, *remaining_arguments]:
                sys.argv = [module_name, *remaining_arguments]
                runpy.run_module(module_name, run_name="__main__", alter_sys=True)
            case _:
                sys.argv = list(arguments)
                sys.path.insert(0, os.path.dirname(os.path.abspath(arguments[0])))
                runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as error:
        if error.code is None or isinstance(error.code, int):
            return int(error.code or 0)
        print(error.code, file=sys.stderr)
        return 1
    except MemoryError:
        raise
    except Exception:
        traceback.print_exc()
        return 1
    return 0
