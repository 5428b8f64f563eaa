"""`grader experiment` in a bundle: run the assignment's experiments on the student's functions."""

import importlib
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from inspect import getmembers, isfunction
from pathlib import Path
from typing import Any, override

lazy from markupsafe import escape

from grader.errors import GraderError, make_unknown_name_error
from grader.models.bundle import EXPERIMENTS_DIRECTORY, FIGURES_DIRECTORY, ExperimentInfo
from grader.models.settings import GIVEN_FILE_NAME
from grader.student.bundle import Bundle
from grader.student.lab import Lab, StudentFunction, TerminalDisplay
from grader.student.local_execution import FunctionLoader
from grader.student.selftest import SelfTestRunner
from grader.student.selftest_result import ACCEPTED_STATUSES, SelfTestResult
from grader.text import format_list


def select_experiments(experiments: list[ExperimentInfo], names: Sequence[str]) -> list[ExperimentInfo]:
    """Return the `experiments` with `names`, or all if it is empty. Raise GraderError for an unknown name."""
    experiments_by_name = {experiment.name: experiment for experiment in experiments}
    if not experiments_by_name:
        raise GraderError("This assignment has no experiments.")
    for name in names:
        if name not in experiments_by_name:
            raise make_unknown_name_error("experiment", name, experiments_by_name)
    return [experiments_by_name[name] for name in names or experiments_by_name]


def run_experiments_on_files(bundle: Bundle, names: Sequence[str]) -> bool:
    """Run the experiments `names`, or all, on the saved files of `bundle`. Return whether all succeeded."""
    experiments = select_experiments(bundle.manifest.experiments, names)
    with SelfTestRunner(bundle) as runner:
        self_test, evaluator = runner.evaluate_files()
    loader, original_directory, functions = FunctionLoader(bundle, evaluator), os.getcwd(), {}
    for name in evaluator.evaluations:
        if evaluator.targets[name][1].kind == "variable":
            continue
        with suppress(GraderError):
            functions[name] = loader.load_function(name)
    os.chdir(original_directory)
    return run_experiments(
        bundle, experiments, functions, self_test, TerminalDisplay(), is_explicit=bool(names)
    )


def run_experiments(
    bundle: Bundle,
    experiments: list[ExperimentInfo],
    functions: dict[str, StudentFunction],
    self_test: SelfTestResult,
    display: TerminalDisplay,
    is_explicit: bool,
) -> bool:
    """Run `experiments` of `bundle` on the implemented `functions`, and show their output on `display`.

    `self_test` is the result of testing `functions`. Return whether every experiment completed. One that is
    skipped for missing extra credit counts as a failure only if `is_explicit`: the student named it.
    """
    suite, is_successful = bundle.suite, True
    if GIVEN_FILE_NAME in suite.provided_files:
        given_module = importlib.import_module(Path(GIVEN_FILE_NAME).stem)
        functions = dict(getmembers(given_module, isfunction)) | functions
    statuses = {problem.id: problem.status for problem in self_test.result.problems}
    failing_functions = {
        target.function
        for problem in suite.problems
        if statuses[problem.id] not in ACCEPTED_STATUSES
        for target in problem.targets
    }
    for experiment in experiments:
        display.show_text(f"\n{experiment.title} ({experiment.name})")
        if missing_functions := [name for name in experiment.required_functions if name not in functions]:
            is_extra = any(suite.get_problem(name).extra for name in missing_functions)
            suffix = ", for extra credit" if is_extra else ""
            display.show_text(f"Skipped: it needs {format_list(missing_functions)}{suffix}.")
            if is_explicit or not is_extra:
                is_successful = False
            continue
        problem_ids = dict.fromkeys(suite.get_problem(name).id for name in experiment.required_functions)
        failing_ids = [
            problem_id
            for problem_id in problem_ids
            if statuses[problem_id] not in (*ACCEPTED_STATUSES, "missing")
        ]
        if failing_ids:
            display.show_text(
                f"WARNING: the results may be wrong, since the self-test fails on {format_list(failing_ids)}."
            )
        # A failing optional function, such as unfinished extra credit, must not break the experiment.
        usable_functions = {
            name: function
            for name, function in functions.items()
            if name in experiment.required_functions or name not in failing_functions
        }
        try:
            Lab(usable_functions, bundle.root, display).run_experiment(
                bundle.root / EXPERIMENTS_DIRECTORY, experiment.name, bundle.root / FIGURES_DIRECTORY
            )
        except GraderError:
            raise
        except Exception as error:
            display.show_text(_format_student_traceback(error))
            is_successful = False
    return is_successful


def _format_student_traceback(error: Exception) -> str:
    """Format the traceback of `error` without the grader's frames."""
    exception = traceback.TracebackException.from_exception(error)
    package_directory = Path(__file__).parents[1]
    exception.stack[:] = [
        frame for frame in exception.stack if not Path(frame.filename).is_relative_to(package_directory)
    ]
    return "".join(exception.format(chain=False)).rstrip()


class NotebookDisplay(TerminalDisplay):
    """Shows an experiment's progress bars and figures in a notebook's cell output."""

    def __init__(self) -> None:
        self._display: Callable[..., Any] = sys.modules["IPython.display"].display

    @override
    def track_progress[Item](self, items: Sequence[Item], label: str) -> Iterator[Item]:
        def render_progress_bar(completed_count: int) -> dict[str, str]:
            progress_bar = f'<progress value="{completed_count}" max="{len(items)}"></progress>'
            return {"text/html": f"{escape(label)} {progress_bar}"}

        handle = self._display(render_progress_bar(0), raw=True, display_id=True)
        for completed_count, item in enumerate(items, 1):
            yield item
            if completed_count % max(1, len(items) // 50) == 0:
                handle.update(render_progress_bar(completed_count), raw=True)
        handle.update({"text/plain": ""}, raw=True)

    @override
    def show_figure(self, path: Path) -> None:
        self._display(sys.modules["IPython.display"].Image(path.read_bytes()))
        super().show_figure(path)
