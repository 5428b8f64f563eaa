"""A denied operation gets the same score and message under `check`, the notebook and `grade`."""

import re
import socket

import pytest

from tests.support.common import make_source_with_double, write_files

IN_THREAD_TEMPLATE = (
    "from concurrent.futures import ThreadPoolExecutor\nThreadPoolExecutor(1).submit(lambda: %s).result()"
)
DENIED_STATEMENTS = {
    "a process": "import subprocess; subprocess.run('true')",
    "a fork": "import os; os.fork() or os._exit(0)",
    "a process pool": "import multiprocessing; multiprocessing.Pool(1).map(abs, x)",
    "a process from a thread": IN_THREAD_TEMPLATE % "__import__('subprocess').run('true')",
    "a shell's status": "import os; assert os.system('true') == 0",
    "a connection": "import socket; socket.create_connection(('127.0.0.1', PORT))",
    "reading outside": "open(OUTSIDE).read()",
    "reading outside from a thread": IN_THREAD_TEMPLATE % "open(OUTSIDE).read()",
    "listing outside": "import os; os.listdir(os.path.dirname(OUTSIDE))",
    "writing outside": "np.save(OUTSIDE, x)",
    "removing outside": "import os; os.remove(OUTSIDE)",
    "writing in a library": "open(np.__file__, 'r+')",
    "a link": "import os; os.symlink('a', 'b')",
    "a package": "import click; x = x * bool(click.__version__)",
}
OVER_LIMIT_STATEMENTS = {
    "large files": "for n in range(3): np.save(f'{n}.npy', np.zeros(2**22))",
    "many files": "for n in range(1100): open(f'{n}.txt', 'w').close()",
    "many open files": "files = [open('a', 'w') for _ in range(100)]",
    "memory": "np.ones(2**26)",
}


def summarize_result(problems):
    """Return the score and feedback of each of `problems`, without the file or cell name."""
    return [
        (item["score"], re.sub(r"(basics\.py|Cell In\[\d+\]), line", "line", item["feedback"]))
        for item in problems
    ]


@pytest.fixture
def build_code(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        outside_path = write_files(tmp_path, {"outside.npy": "1"}) / "outside.npy"
        port = str(listener.getsockname()[1])
        yield lambda line: make_source_with_double(
            line.replace("OUTSIDE", repr(str(outside_path))).replace("PORT", port) + "\nreturn 2 * x"
        )
    assert outside_path.read_text() == "1"


@pytest.mark.parametrize("line", ["decimal.getcontext().prec = 2", "from numpy import *"])
def test_later_statement_that_breaks_a_correct_function_is_not_penalized(grade, run_notebook_check, line):
    code = (
        make_source_with_double("return [float(2 * decimal.Decimal(v)) for v in x]", "import decimal") + line
    )
    assert grade(code).result.score == 6
    assert run_notebook_check([code], {})["score"] == 6


@pytest.mark.parametrize("name", DENIED_STATEMENTS | OVER_LIMIT_STATEMENTS)
def test_check_and_grade_give_equal_scores_and_feedback(grade, run_check, build_code, name):
    code = build_code((DENIED_STATEMENTS | OVER_LIMIT_STATEMENTS)[name])
    grade_results = [(problem.score, problem.feedback) for problem in grade(code).result.problems]
    assert [score for score, _ in grade_results] == [0, 3, 1]
    assert [
        (item["score"], item["feedback"]) for item in run_check({"basics.py": code})["problems"]
    ] == grade_results


@pytest.mark.parametrize(
    "name", ["a process pool", "reading outside from a thread", "a connection", "a package"]
)
def test_notebook_check_and_command_give_equal_results(run_check, run_notebook_check, build_code, name):
    code = build_code(DENIED_STATEMENTS[name])
    notebook_results = summarize_result(run_notebook_check([code], {})["problems"])
    assert notebook_results == summarize_result(run_check({"basics.py": code})["problems"])
    assert notebook_results[0][0] == 0
