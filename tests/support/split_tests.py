"""Prepares and judges notebook tests in this process, for the tests of `course.notebooks.assertions`."""

import builtins
import io
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from grader.course.notebooks.assertions import preparation
from grader.course.notebooks.masters import Master, MasterCell, MasterProblem, MasterTest
from grader.execution.messages import ExceptionReply
from grader.execution.notebooks.cells import OBSERVE_BUILTIN, CellResult
from grader.execution.notebooks.observations import create_observe_function
from grader.grading.notebooks import verdicts

IMPORTS = "import math, unittest\nimport numpy as np\nfrom numpy.testing import *\ntc = unittest.TestCase()"


def create_globals(*sources):
    """Return the globals after running `sources`, with built-ins of their own."""
    namespace = {"__name__": "__main__", "__builtins__": dict(vars(builtins))}
    for source in sources:
        run_code(source, namespace)
    return namespace


def run_code(code, namespace, observer=None, is_isolated=False):
    """Run `code` as a notebook's cell, and return its `CellResult`."""
    namespace["__builtins__"][OBSERVE_BUILTIN] = create_observe_function(observer or (lambda payload: b""))
    try:
        with redirect_stdout(io.StringIO()):
            exec(compile(code, "cell", "exec"), dict(namespace) if is_isolated else namespace)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        cell_frames = [(item.filename, item.lineno, item.name) for item in frames if item.filename == "cell"]
        return CellResult(ExceptionReply(type(error).__name__, str(error), cell_frames))
    return CellResult()


def prepare_tests(solution, *sources, style="cell", saved_output=None, imports=IMPORTS, is_hidden=False):
    """Return the `NotebookTest` of each of `sources`, in a master with `imports` and then `solution`."""
    tests = [
        MasterTest(f"test {index}", style, source, "" if is_hidden else source, index + 3, saved_output)
        for index, source in enumerate(sources)
    ]
    cells = [
        MasterCell(1, "imports", "code", "given", imports, imports),
        MasterCell(2, "answer", "code", "answer", solution, ""),
        MasterCell(3, "tests", "code", "test", "", "", problem_id="q"),
    ]
    master = Master(Path("master.ipynb"), "nbgrader", "", cells, [MasterProblem("q", "", 1, {}, tests)], [])
    preparer, namespace = preparation.TestPreparer(master, False), create_globals(imports, solution)
    prepared_tests = []
    for test in tests:
        recorder = preparer.prepare_test(test)
        result = run_code(recorder.code, namespace, recorder.observe, recorder.is_isolated)
        prepared_tests.append(recorder.finish(result))
    return prepared_tests


def judge_tests(tests, answer, imports=IMPORTS):
    """Return the verdict of each of `tests` on the student's `answer`."""
    namespace, results = create_globals(imports, answer), []
    for test in tests:
        judge = verdicts.TestJudge(test)
        results.append(judge.finish(run_code(test.code, namespace, judge.observe, test.is_isolated)))
    return results
