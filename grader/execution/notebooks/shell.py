"""The result of `get_ipython()` in a notebook's process: the history, and the magics that have an effect."""

import ast
import getopt
import importlib
import json
import os
import re
import shlex
import sys
import textwrap
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from grader.execution.notebooks.libraries import InlineFigures
from grader.execution.notebooks.shell_commands import OutputLines, run_command
from grader.execution.notebooks.stand_ins import CapturedOutput, InertObject

_IGNORED_MAGICS = frozenset(
    """
    aimport alias autoawait autocall automagic autoreload autosave bookmark clear colors conda config
    connect_info debug dhist doctest_mode edit gui hist history less load loadpy logoff logon logstart
    logstate logstop lsmagic macro magic mamba man micromamba more notebook page pdb pdef pdoc pfile pinfo
    pinfo2 pip pprint precision psearch psource pycat qtconsole quickref save store tb time unload_ext uv who
    whos xmode
    """.split()  # noqa: SIM905
)
_COMMAND_MAGICS = ("cat", "cp", "ll", "ls", "mkdir", "mv", "rm", "rmdir")
_PYLAB_IMPORTS = """
import numpy, matplotlib
from matplotlib import pylab, mlab, pyplot
np, plt = numpy, pyplot
from IPython.core.pylabtools import figsize, getfigs
"""
_TIMING_OPTIONS = re.compile(
    r"\s*+((?:-[qotc]*+[nrplsTD]\s*+\S++\s*+|-[qotc]++(?:\s++|$))*+)(.*+)", re.DOTALL
)
_EXPANSION = re.compile(r"\{([^{}]++)\}|\$(\w++)")
_MAGIC_LINE = re.compile(r"(?m)^([ \t]*+)[%!].*+")


class UsageError(Exception):
    """A magic is unknown, or its arguments are invalid."""


class NotebookShell:
    """Emulates IPython's shell of `user_ns`. Its public attributes have IPython's names."""

    def __init__(self, user_ns: dict[str, Any], figures: InlineFigures) -> None:
        self.user_ns = self.user_global_ns = user_ns
        self.cell_contexts = ExitStack()  # the kernel closes it after each cell
        self.execution_count = 0
        self.config: dict[str, Any] = {}
        self._figures = figures
        self._has_extension = False
        self._inputs, self._outputs = [""], dict[int, Any]()
        self._recent_outputs: dict[str, Any] = dict.fromkeys(["_", "__", "___"], "")
        user_ns.update(
            self._recent_outputs, In=self._inputs, _ih=self._inputs, Out=self._outputs, _oh=self._outputs
        )
        user_ns.update(__builtins__=sys.modules["builtins"], __builtin__=sys.modules["builtins"])
        self._initial_globals = dict(user_ns)
        self._line_magics: dict[str, Callable[[str], Any]] = {
            "cd": lambda path: os.chdir(os.path.expanduser(path.removeprefix("-q ").strip("'\" ") or "~")),
            "env": _access_environment,
            "load_ext": self._load_extension,
            "matplotlib": figures.select_backend,
            "pwd": lambda arguments: os.getcwd(),
            "pylab": self._import_pylab,
            "reload_ext": self._load_extension,
            "reset": self._reset_namespace,
            "run": self._run_script,
            "set_env": _access_environment,
            "sx": self.getoutput,
            "xdel": user_ns.pop,
        }

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return InertObject()

    def record_input(self, source: str) -> None:
        """Append the cell `source` to `In`."""
        self.execution_count += 1
        self.user_ns.update({"_i": self._inputs[-1], f"_i{self.execution_count}": source})
        self._inputs.append(source)

    def record_output(self, value: Any) -> None:
        """Store a cell's `value` in `Out`, and in `_` unless the notebook has assigned that name."""
        self._outputs[self.execution_count] = self.user_ns[f"_{self.execution_count}"] = value
        previous = self._recent_outputs
        self._recent_outputs = {"_": value, "__": previous["_"], "___": previous["__"]}
        if all(self.user_ns.get(name, old_value) is old_value for name, old_value in previous.items()):
            self.user_ns.update(self._recent_outputs)

    def system(self, command: str) -> None:
        """Emulate the shell `command`, and print its output."""
        print(run_command(self._expand_variables(command)), end="")

    def getoutput(self, command: str) -> OutputLines:
        """Emulate the shell `command`, and return its output."""
        return OutputLines(run_command(self._expand_variables(command)).splitlines())

    def magic(self, line: str) -> Any:
        """Run the line magic `line`, as notebooks that an old Jupyter exported do."""
        name, _, arguments = line.lstrip("%").partition(" ")
        return self.run_line_magic(name, arguments)

    def run_line_magic(self, name: str, arguments: str) -> Any:
        """Run the magic `name`. Raise UsageError if IPython has no such magic."""
        if name in ("timeit", "prun"):
            return self._time_code(arguments, "", is_isolated=name == "timeit")
        if name in _COMMAND_MAGICS:
            return self.system(f"{name} {arguments}")
        if name in self._line_magics:
            return self._line_magics[name](self._expand_variables(arguments).strip())
        # An extension, or the notebook itself, may have defined it.
        if (
            name in _IGNORED_MAGICS
            or "?" in name
            or self._has_extension
            or "IPython.core.magic" in sys.modules
        ):
            return None
        raise UsageError(f"Line magic function `%{name}` not found.")

    def enter_cell_magic(self, name: str, arguments: str) -> None:
        """Apply the cell magic `name` to the rest of the running cell."""
        if name == "capture":
            words = arguments.split()
            capture = CapturedOutput("--no-stdout" not in words, "--no-stderr" not in words)
            self.cell_contexts.enter_context(capture)
            self.user_ns.update({word: capture for word in words if word.isidentifier()})

    def run_cell_magic(self, name: str, arguments: str, body: str) -> Any:
        """Run the cell magic `name`. A `body` in a language other than Python or the shell has no effect."""
        if name in ("writefile", "file"):
            _write_file(self._expand_variables(arguments), body)
        elif name == "timeit":
            return self._time_code(arguments, body, is_isolated=True)
        elif name in ("time", "capture", "prun"):
            with ExitStack() as contexts:
                outer_contexts, self.cell_contexts = self.cell_contexts, contexts
                self.enter_cell_magic(name, arguments)
                self.cell_contexts = outer_contexts
                exec(_remove_magics(body), self.user_ns)
        elif name in ("bash", "sh"):
            print(*map(run_command, body.splitlines()), sep="", end="")
        return None

    def _get_visible_names(self) -> dict[str, Any]:
        """Return the globals and locals of the innermost frame of the notebook's code."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals is globals():
            frame = frame.f_back
        return self.user_ns | dict(frame.f_locals)

    def _expand_variables(self, text: str) -> str:
        """Replace `{expression}` and `$name` in `text`, unless evaluating one fails."""
        if _EXPANSION.search(text):
            names = self._get_visible_names()
            with suppress(Exception):
                return _EXPANSION.sub(lambda match: str(eval(match[1] or match[2], names)), text)
        return text

    def _time_code(self, arguments: str, body: str, is_isolated: bool) -> Any:
        """Run the statement in `arguments`, then `body`, once. Return the time for the option `-o`."""
        options, statement = _TIMING_OPTIONS.findall(arguments)[0]
        namespace = self._get_visible_names() if is_isolated else self.user_ns
        start_time = time.perf_counter()
        exec(f"{statement}\n{_remove_magics(body)}", namespace)
        seconds = time.perf_counter() - start_time
        if "o" not in options:
            return None
        times = dict.fromkeys(["average", "best", "worst"], seconds)
        return SimpleNamespace(**times, stdev=0.0, loops=1, repeat=1, timings=[seconds], all_runs=[seconds])

    def _load_extension(self, name: str) -> None:
        self._has_extension |= name != "autoreload"

    def _import_pylab(self, arguments: str) -> None:
        self._figures.select_backend(arguments.replace("--no-import-all", "").strip())
        exec(_PYLAB_IMPORTS, self.user_ns)
        if "--no-import-all" not in arguments:
            exec("from matplotlib.pylab import *\nfrom numpy import *", self.user_ns)

    def _reset_namespace(self, arguments: str) -> None:
        words = arguments.split()
        # Without the option, it asks for a confirmation. With a target, it keeps the variables.
        if words and all(word.startswith("-") for word in words) and "f" in arguments:
            self.user_ns.clear()
            self.user_ns.update(self._initial_globals)

    def _run_script(self, arguments: str) -> None:
        options, words = getopt.getopt(shlex.split(arguments, comments=True), "eintGN:")
        if not words:
            raise UsageError("%run needs the name of a file")
        path = Path(words[0] if os.path.isfile(words[0]) else f"{words[0].removesuffix('.py')}.py")
        if not path.is_file():
            raise OSError(f"File `{words[0]!r}` not found.")
        if path.suffix == ".ipynb":
            for cell in json.loads(path.read_bytes())["cells"]:
                if cell["cell_type"] == "code":
                    exec(_remove_magics("".join(cell["source"])), self.user_ns)
            return
        namespace = self.user_ns if ("-i", "") in options else {"__name__": "__main__"}
        if ("-n", "") in options:
            namespace["__name__"] = path.stem
        namespace["__file__"] = file_name = os.path.abspath(path)
        outer_arguments, sys.argv = sys.argv, words
        sys.path.insert(0, os.path.dirname(file_name))
        try:
            exec(compile(path.read_bytes(), file_name, "exec", dont_inherit=True), namespace)
        except SystemExit as error:
            if error.code:
                raise
        finally:
            sys.argv = outer_arguments
            sys.path.remove(os.path.dirname(file_name))
            self.user_ns.update(namespace, __name__="__main__")
            self.user_ns.pop("__file__", None)


def _remove_magics(source: str) -> str:
    """Return `source`, a magic's body or a cell of another notebook, with `pass` for each line magic."""
    with suppress(SyntaxError):
        ast.parse(source)
        return source
    return _MAGIC_LINE.sub(r"\1pass", textwrap.dedent(source))


def _access_environment(arguments: str) -> Any:
    if not arguments:
        return dict(os.environ)
    name, separator, value = arguments.partition("=" if "=" in arguments else " ")
    if not separator:
        return os.environ[name]
    os.environ[name.strip()] = value.strip()
    return None


def _write_file(arguments: str, body: str) -> None:
    path, append_count = re.subn(r"^(?:-a|--append)\s+|\s+(?:-a|--append)$", "", arguments.strip())
    with open(os.path.expanduser(path.strip("'\"")), "a" if append_count else "w", encoding="utf-8") as file:
        file.write(body if body.endswith("\n") else f"{body}\n")
    importlib.invalidate_caches()
