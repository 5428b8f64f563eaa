"""The object that an imported notebook calls `grader`, which also has the methods of Otter's `Notebook`."""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

from grader.errors import GraderError
from grader.execution.notebooks.nose_tools import create_nose_tools
from grader.models.notebooks import ReleasedNotebook, make_problem_id
from grader.models.results import make_student_result
from grader.models.suite import Problem, Suite
from grader.student import notebook_api
from grader.student.bundle import Bundle
from grader.student.kernel_evaluation import get_shell
from grader.student.notebooks.kernel_check import NotebookTester
from grader.student.selftest import select_problems
from grader.student.selftest_result import SelfTestResult, make_self_test_result
from grader.student.submit import format_pack_summary, pack_submission
from grader.text import escape_control_characters, format_list

_UNSAVED_WARNING = (
    "WARNING: only what is saved is packed, and the saved {} lacks code that you have run (cell {}).\n"
    "Save the notebook, and run this cell again."
)
_started_graders: list[NotebookGrader] = []  # at most one


class NotebookGrader:
    """Checks and submits the running version of the released notebook `path`."""

    def __init__(self, path: str) -> None:
        self._path = path

    def check(self, *questions: str, global_env: dict[str, Any] | None = None) -> SelfTestResult:
        """Test `questions`, by name. By default, run this notebook from the top and test all of them.

        One question is tested on the variables as they are now, or on `global_env`.
        """
        bundle = notebook_api.open_current_bundle()
        notebook = self._get_notebook(bundle)
        problems = _select_problems(bundle.suite, notebook, questions)
        if not problems:
            print(f"{format_list(questions) or notebook.path} has no tests that count. Go on.")
            return make_self_test_result(bundle.suite, make_student_result("Self-test", [], [], None), {})
        if not questions and "google.colab" in sys.modules:
            notebook_api.save_from_colab(bundle.root / notebook.path)
        namespace = global_env if global_env is not None else _get_globals()
        tester = NotebookTester(bundle, notebook, namespace)
        self_test = tester.run_self_test(problems) if questions else tester.test_in_child(problems)
        notebook_api.display_self_test(self_test)
        return self_test

    def check_all(self) -> SelfTestResult:
        """Run this notebook from the top, and test all of its questions."""
        return self.check()

    def hint(self, question: str) -> None:
        """Show one more hint for `question`."""
        notebook_api.hint(question)

    def submit(self, partners: Sequence[str] = (), sources: Sequence[str] = ()) -> None:
        """Pack the saved work into a zip, and test that.

        `partners` are the ids of the students you worked with, and `sources` describe the materials you used.
        """
        self._pack_submission(partners, sources, ())

    def export(self, *paths: object, files: Sequence[str] | None = None, **options: object) -> None:
        """Submit, with the additional `files`. Otter's `paths` and other `options` have no effect."""
        self._pack_submission((), (), files or ())

    def to_pdf(self, *arguments: object, **options: object) -> None:
        """Print that no PDF is needed. Otter's `arguments` and `options` are ignored."""
        print("No PDF is needed: your written answers are read from the notebook.")

    def run_plugin(self, *arguments: object, **options: object) -> None:
        """Do nothing with `arguments` and `options`, since Otter's plugins take no part in grading."""

    add_plugin_files = run_plugin

    def _pack_submission(self, partners: Sequence[str], sources: Sequence[str], paths: Sequence[str]) -> None:
        bundle = notebook_api.open_current_bundle()
        notebook = self._get_notebook(bundle)
        if is_colab := "google.colab" in sys.modules:
            notebook_api.save_from_colab(bundle.root / notebook.path)
        partners, sources = ([items] if isinstance(items, str) else items for items in (partners, sources))
        running_notebook = NotebookTester(bundle, notebook, _get_globals()).running_notebook
        # Forking is unsafe: a kernel has threads and sockets.
        pack_result = pack_submission(bundle, partners, sources, fork=False, extra_paths=paths)
        lines = format_pack_summary(pack_result)
        if unsaved_numbers := running_notebook.list_unsaved_numbers():
            warning = _UNSAVED_WARNING.format(running_notebook.path, format_list(map(str, unsaved_numbers)))
            lines = [warning, "", *lines[:-1], "Do not submit it before that is fixed."]
        elif pack_result.warnings and not is_colab:
            lines.insert(-2, "Only what is saved is packed: after a change, save the notebook first.")
        print(*map(escape_control_characters, lines), sep="\n")
        if is_colab:
            import_module("google.colab.files").download(str(pack_result.path))

    def _get_notebook(self, bundle: Bundle) -> ReleasedNotebook:
        for notebook in bundle.suite.notebooks:
            if notebook.path == self._path:
                return notebook
        raise GraderError(
            f"The assignment in {bundle.root} has no {self._path}. Move this notebook to its own."
        )


def _get_globals() -> dict[str, Any]:
    return vars(shell.user_module if (shell := get_shell()) else sys.modules["__main__"])


def _select_problems(suite: Suite, notebook: ReleasedNotebook, names: Sequence[str]) -> list[Problem]:
    """Return the graded problems that `names` select, or else all of `notebook`, which is in `suite`."""
    own_ids = {cell.problem_id for cell in notebook.cells}
    if not names:
        return [problem for problem in suite.problems if problem.id in own_ids]
    selected_ids = set()
    for name in names:
        if not isinstance(name, str):
            raise GraderError('Pass the name of a question, as in grader.check("q1").')
        # An id that several notebooks of the assignment use has the notebook's name before it.
        ids = map(make_problem_id, [f"{notebook.path.removesuffix('.ipynb')}_{name}", name])
        if problem_id := next((item for item in ids if item in own_ids), None):
            selected_ids.add(problem_id)
        elif not _has_released_check(notebook, name):
            selected_ids |= {problem.id for problem in select_problems(suite, [name])}
    return [problem for problem in suite.problems if problem.id in selected_ids]


def _has_released_check(notebook: ReleasedNotebook, name: str) -> bool:
    pattern = re.compile(rf"""\.check\(\s*["']{re.escape(name)}["']""")
    return any(pattern.search(cell.source) for cell in notebook.cells)


def get_started_grader() -> NotebookGrader:
    """Return what `start_self_test` returned last. Raise GraderError if it has not been called."""
    if not _started_graders:
        raise GraderError("Run the first cell of this notebook, which sets up the self-test.")
    return _started_graders[0]


def start_self_test(path: str) -> NotebookGrader:
    """Return `grader` for the released notebook `path`, and replace the modules of the tool that it imports.

    Released notebooks call this function.
    """
    notebook_api.open_current_bundle()  # it is cached, in case the notebook changes its directory
    _started_graders[:] = [grader := NotebookGrader(path)]
    # An installed Otter would not find its tests, and nose does not run on this Python.
    _register_module("otter", Notebook=lambda *arguments, **options: grader)
    _register_module("nose", tools=_register_module("nose.tools", **create_nose_tools()))
    return grader


def _register_module(name: str, /, **attributes: object) -> ModuleType:
    module = sys.modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
    vars(module).update(attributes)
    return module
