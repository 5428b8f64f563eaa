"""The students' commands for a notebook, which use the functions in its kernel."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from grader.errors import GraderError
from grader.execution.in_process import decode_argument
from grader.student import experiments, hints
from grader.student.bundle import Bundle, open_bundle
from grader.student.kernel import KernelTester, get_points
from grader.student.kernel_bindings import bind_cell_definitions
from grader.student.kernel_evaluation import get_shell
from grader.student.lab import TerminalDisplay
from grader.student.local_execution import get_public_target
from grader.student.notebook_state import record_cell_ids
from grader.student.selftest_result import SelfTestResult
from grader.student.submit import format_pack_summary, pack_submission
from grader.student.terminal_output import format_self_test
from grader.student.update import update_bundle
from grader.text import escape_control_characters
lazy from grader.student.html_output import render_cell_output
lazy from grader.student.notebooks.kernel_api import get_started_grader

NameOrFunction = str | Callable[..., Any]
_UNSAVED_WARNING = (
    "WARNING: the saved notebook counts, and it does worse than this kernel on {}.\n"
    "Save the notebook, and submit again. If that does not help, you may have deleted a cell that is still "
    "needed, or left an older version of a function further down."
)
_last_root: list[Path] = []  # a notebook may change its working directory
if _shell := get_shell():
    record_cell_ids(_shell)
    _shell.events.register("post_run_cell", lambda _: bind_cell_definitions(get_shell().user_ns))


def open_current_bundle() -> Bundle:
    """Return the bundle that contains the working directory, or else the one that was opened last."""
    try:
        bundle = open_bundle()
    except GraderError:
        if not _last_root:
            raise
        bundle = open_bundle(_last_root[0])
    _last_root[:] = [bundle.root]
    return bundle


def _resolve_name(problem: NameOrFunction, namespace: Mapping[str, Any]) -> str:
    """Return `problem` if it is a string. For a function, return its own name or its name in `namespace`."""
    if isinstance(problem, str):
        return problem
    if not callable(problem):
        raise GraderError(
            'Pass the function itself, as in check(f), not its result; or a name, as in check("f"). '
            "A variable needs its name."
        )
    declared_name = getattr(problem, "__name__", "")
    global_names = (key for key, value in namespace.items() if value is problem and not key.startswith("_"))
    return declared_name if declared_name.isidentifier() else next(global_names, declared_name)


def check(*problems: NameOrFunction) -> SelfTestResult:
    """Test `problems`, which are functions or names, as they are defined now. By default, test all."""
    bundle, namespace = open_current_bundle(), dict(sys._getframe(1).f_globals)
    names = [_resolve_name(problem, namespace) for problem in problems]
    if bundle.suite.notebooks:
        return get_started_grader().check(*names)
    namespace |= {name: problem for name, problem in zip(names, problems, strict=True) if callable(problem)}
    self_test = KernelTester(bundle, namespace).run_self_test(names)
    display_self_test(self_test)
    return self_test


def display_self_test(self_test: SelfTestResult) -> None:
    """Show `self_test` below the running cell, or print it outside a notebook."""
    text = "\n".join(format_self_test(self_test, in_notebook=True))
    if get_shell():
        sys.modules["IPython.display"].display(
            {"text/plain": text, "text/html": render_cell_output(self_test)}, raw=True
        )
    else:
        print(text)


def hint(problem: NameOrFunction | None = None) -> None:
    """Show one more hint for `problem`, a function or a name. The default is the next unfinished problem."""
    bundle, namespace = open_current_bundle(), sys._getframe(1).f_globals
    if problem is None and bundle.suite.notebooks:
        raise GraderError('Name a question, as in hint("q1").')
    if problem is None:
        unfinished_problems = KernelTester(bundle, namespace).run_self_test([]).list_unfinished_problems()
        if not unfinished_problems:
            print("Every problem passes.")
            return
        problem = unfinished_problems[0].id
    print(hints.reveal_next_hint(bundle, _resolve_name(problem, namespace)))


def experiment(*names: str) -> None:
    """Run the experiments with these `names`, or all, on the functions as they are defined now."""
    bundle = open_current_bundle()
    selected_experiments = experiments.select_experiments(bundle.manifest.experiments, names)
    tester = KernelTester(bundle, sys._getframe(1).f_globals)
    self_test = tester.run_self_test([])
    display = experiments.NotebookDisplay() if get_shell() else TerminalDisplay()
    experiments.run_experiments(
        bundle,
        selected_experiments,
        tester.implemented_functions,
        self_test,
        display,
        is_explicit=bool(names),
    )


def arguments(function: str, number: int) -> tuple[Any, ...]:
    """Return new copies of the arguments of the public case `number`, counted from 1, of `function`.

    The values of its keyword arguments follow the positional ones.
    """
    case = get_public_target(open_current_bundle().suite, function, number).cases[number - 1]
    return tuple(map(decode_argument, case.inputs))


def update(download: str | PathLike[str]) -> None:
    """Update the assignment from the corrected zip at the path `download`. Your answers are kept."""
    print(*update_bundle(open_current_bundle(), Path(download)), sep="\n")


def submit(partners: Sequence[str] = (), sources: Sequence[str] = ()) -> None:
    """Pack the saved work into a zip, and warn if it scores less than the functions in this kernel.

    `partners` are the ids of the students you worked with, and `sources` describe the materials you used.
    """
    bundle = open_current_bundle()
    if bundle.suite.notebooks:
        get_started_grader().submit(partners, sources)
        return
    if is_colab := "google.colab" in sys.modules:
        save_from_colab(bundle.root / f"{bundle.manifest.assignment}.ipynb")
    partners, sources = ([items] if isinstance(items, str) else items for items in (partners, sources))
    # Forking is unsafe: a kernel has threads and sockets.
    pack_result = pack_submission(bundle, partners, sources, fork=False)
    saved_points = {
        result.id: get_points(result) for result in pack_result.self_test.list_unfinished_problems()
    }
    kernel_results = []
    if saved_points:
        tester = KernelTester(bundle, sys._getframe(1).f_globals)
        kernel_results = tester.run_self_test(list(saved_points)).result.problems
    lines = format_pack_summary(pack_result)
    unsaved_ids = [result.id for result in kernel_results if get_points(result) > saved_points[result.id]]
    if unsaved_ids:
        lines = [
            _UNSAVED_WARNING.format(", ".join(unsaved_ids)),
            "",
            *lines[:-1],
            "Do not submit it before that is fixed.",
        ]
    elif pack_result.warnings and not is_colab:
        lines.insert(-2, "Only what is saved is packed: after a change, save the notebook first.")
    print(*map(escape_control_characters, lines), sep="\n")
    if is_colab and not unsaved_ids:
        import_module("google.colab.files").download(str(pack_result.path))


def save_from_colab(path: Path) -> None:
    """Save the running notebook as `path`. Colab keeps it in the browser, not in the file system."""
    reply = import_module("google.colab._message").blocking_request("get_ipynb", request="", timeout_sec=120)
    if not reply:
        raise GraderError(f"Colab did not return the notebook. Download it, and submit that {path.name}.")
    path.write_text(json.dumps({"cells": reply["ipynb"]["cells"]} | reply["ipynb"], indent=1), "utf-8")
