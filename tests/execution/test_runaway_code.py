"""Code that loops, crashes or exhausts a resource fails only its own problem."""

import pytest

from tests.support.common import (
    CORRECT_SOURCE,
    MAX_SCORE,
    get_feedback,
    join_notes,
    list_statuses,
    make_source_with_double,
)

RUNAWAY_BODIES = {
    "loop": ("while True: pass", "timeout", "limit of 1 s"),
    "loop in C": ("sum(range(10**15))", "timeout", "limit of 1 s"),
    "loop that catches all": (
        "while True:\n    try:\n        sum(range(999))\n    except BaseException: pass",
        "timeout",
        "limit",
    ),
    "loop that prints": ("while True: print('x' * 999)", "timeout", "limit"),
    "sleep": ("import time; time.sleep(1000)", "timeout", "limit of 1 s"),
    "deadlock": ("import threading; threading.Event().wait()", "timeout", "limit"),
    "stops itself": ("import os, signal; os.kill(os.getpid(), signal.SIGSTOP)", "timeout", "limit"),
    "recursion": ("(lambda f: f(f))(lambda f: f(f))", "error", "RecursionError"),
    "huge array": ("np.ones(10**10)", "memory", "memory"),
    "growing list": ("[np.ones(10**6) for _ in range(10**6)]", "memory", "memory"),
    "shared mapping": ("import mmap; mmap.mmap(-1, 2**33)[::4096] = bytes(2**21)", "memory", "memory"),
    "os._exit": ("import os; os._exit(3)", "error", "exit code 3"),
    "sys.exit": ("import sys; sys.exit(0)", "error", "SystemExit"),
    "interrupt": ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
    "segmentation fault": ("import ctypes; ctypes.string_at(0)", "error", "Segmentation fault"),
    "abort": ("import os; os.abort()", "error", "Abort"),
    "input": ("input()", "error", "nobody is there"),
    "closes its files": ("import os; os.closerange(0, 64)", "error", "ended the Python process"),
}


@pytest.mark.parametrize(("body", "status", "message"), RUNAWAY_BODIES.values(), ids=RUNAWAY_BODIES)
def test_runaway_function_fails_only_its_own_problem(grade, body, status, message):
    record = grade(make_source_with_double(body))
    assert list_statuses(record) == [status, "passed", "passed"]
    assert message in get_feedback(record)


FAILING_STATEMENTS = [
    "while True: pass",
    "import time; time.sleep(1000)",
    "import numpy; big = numpy.ones(10**10)",
    "import os; os._exit(0)",
    "import ctypes; ctypes.string_at(0)",
    "name = input('Name?')",
    "import sys; sys.exit()",
    "exit()",
    "breakpoint()",
    "import cv2",
    "from scipy.misc import imread",
    "table = open('/content/drive/table.txt').read()",
    "assert double(1) == 3",
    "raise SystemExit",
]


@pytest.mark.parametrize("line", FAILING_STATEMENTS)
def test_failing_top_level_statement_is_skipped_and_reported(grade, line):
    record = grade(f"\n\n{line}\n{CORRECT_SOURCE}")
    assert record.result.score == MAX_SCORE
    assert "line 3" in join_notes(record)


@pytest.mark.parametrize(
    "value",
    [
        "sum(range(10**15))",
        "__import__('time').sleep(1000)",
        "np.ones(10**10)",
        "__import__('os')._exit(0)",
        "__import__('ctypes').string_at(0)",
        "int(input())",
        "np.load('missing.npy')",
    ],
)
def test_failing_statement_fails_only_dependent_function(grade, value):
    record = grade(make_source_with_double("return FACTOR * x", preamble=f"FACTOR = {value}"))
    assert list_statuses(record) == ["error", "passed", "passed"]
    assert "basics.py, line 2 was skipped" in get_feedback(record)


@pytest.mark.parametrize(
    "definition",
    [
        "class Model:\n    while True: pass",
        "def helper(n=sum(range(10**15))): pass",
        "@(lambda f: __import__('os')._exit(1))\ndef helper(): pass",
    ],
)
def test_runaway_definition_is_skipped(grade, definition):
    assert grade(f"{definition}\n{CORRECT_SOURCE}").result.score == MAX_SCORE


HARMLESS_SIDE_EFFECTS = {
    "prints": "print(x, np.eye(300))",
    "warnings": "import warnings; warnings.warn('careful'); np.log(-abs(x))",
    "200 MB": "for _ in range(50): print('x' * 10**6)",
    "200 MB in lines": "import sys\nfor _ in range(50_000): sys.stdout.write('x' * 999 + '\\n')",
    "200 MB at once": "import sys; sys.stdout.write('x' * 50 * 10**6)",
    "200 MB to the descriptor": "import os\nfor _ in range(50): os.write(1, bytes(10**6))",
    "bytes": "import sys; sys.stdout.buffer.write(b'\\xff\\xfe\\x00'); print('\\ud800')",
    "closed output": "import sys; print(1); sys.stdout.close()",
    "replaced output": "import sys; sys.stdout = None",
    "logging": "import logging; logging.warning('here')",
    "plot": "import matplotlib.pyplot as plt; plt.plot(x); plt.show()",
    "breakpoint": "breakpoint()",
    "debugger": "import pdb; pdb.set_trace()",
    "scratch file": "np.save('debug.npy', x); x = np.load('debug.npy')",
    "temporary file": "import tempfile; tempfile.TemporaryFile().write(b'1')",
    "threads": "import concurrent.futures as f; x = np.array(list(f.ThreadPoolExecutor(2).map(float, x)))",
    "thread left running": "import threading; threading.Thread(target=threading.Event().wait).start()",
    "strict errors": "np.seterr(all='raise')",
}


@pytest.mark.parametrize("statement", HARMLESS_SIDE_EFFECTS.values(), ids=HARMLESS_SIDE_EFFECTS)
def test_harmless_side_effect_is_not_penalized(grade, statement):
    record = grade(make_source_with_double(f"{statement}\nreturn 2 * x"))
    assert record.result.score == MAX_SCORE, get_feedback(record)


def test_single_print_of_200_mb_is_not_penalized(grade):
    record = grade(
        make_source_with_double("if len(x) == 3 and x[0] > 0: print('x' * 200 * 10**6)\nreturn 2 * x")
    )
    assert record.result.score == MAX_SCORE, get_feedback(record)


def test_captured_output_is_truncated(grade):
    output = grade(make_source_with_double("print('y' * 10**6)")).result.problems[0].example.output
    assert output.startswith("yyy")
    assert output.endswith("[cut short]")
    assert len(output) < 3000


@pytest.mark.parametrize(
    "statement",
    [
        "np.seterr(all='raise')",
        "import warnings; warnings.simplefilter('error')",
        "import sys; sys.setrecursionlimit(60)",
        "import signal; signal.setitimer(signal.ITIMER_REAL, 0.02)",
        "np.log = None",
    ],
)
def test_interpreter_state_changed_by_one_function_does_not_fail_the_next(grade, statement):
    state_sensitive_source = (
        "def total(x, depth=100):\n"
        "    import time\n"
        "    return total(x, depth - 1) if depth else (np.log(0.0), time.sleep(0.02), sum(x))[2]\n"
    )
    assert list_statuses(grade(make_source_with_double(statement) + state_sensitive_source))[1:] == [
        "passed",
        "passed",
    ]


@pytest.mark.parametrize(
    "consequence", ["x = abs(x)", "while True: pass"], ids=["a known mistake", "a timeout"]
)
def test_global_mutated_by_one_function_does_not_fail_another(grade, consequence):
    total_source = f"def total(x):\n    if SEEN:\n        {consequence}\n    return sum(x)\n"
    assert (
        grade(
            make_source_with_double("SEEN.append(1)\nreturn 2 * x", "SEEN = []") + total_source
        ).result.score
        == MAX_SCORE
    )


def test_no_state_persists_between_submissions(grade):
    grade(make_source_with_double("np.sum = None; open('left.txt', 'w').write('1')"))
    record = grade(
        make_source_with_double("import os\nassert not os.path.exists('left.txt')\nreturn np.sum([x, x], 0)")
    )
    assert record.result.score == MAX_SCORE
