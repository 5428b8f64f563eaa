"""Reference substitution: a function that calls a failing one is graded with that one's reference."""

import msgspec
import pytest

from tests.support.common import (
    EXTREMES_SOURCE,
    find_diagnostics,
    get_feedback,
)

WRONG_DOUBLE_SOURCE = "def double(x):\n    return 3 * x\n"
TOTAL_CALLING_DOUBLE = "def total(x):\n    return sum(double(x)) / 2\n"
FAILING_CALLEE_SOURCES = {
    "a wrong value": WRONG_DOUBLE_SOURCE + TOTAL_CALLING_DOUBLE,
    "an exception": f"def double(x):\n    return x[99]\n{TOTAL_CALLING_DOUBLE}",
    "an infinite loop": f"def double(x):\n    while True: pass\n{TOTAL_CALLING_DOUBLE}",
    "a syntax error": f"def double(x):\n    return 2 *\n{TOTAL_CALLING_DOUBLE}",
    "a keyword": "def double(values):\n    return values\n"
    + TOTAL_CALLING_DOUBLE.replace("double(x)", "double(values=x)"),
    "lists": "def double(x):\n    return [3 * v for v in x]\n"
    "def total(x):\n    return sum(double(list(x)) + [2]) / 2 - 1\n",
    "a table": f"{WRONG_DOUBLE_SOURCE}STEPS = [double]\ndef total(x):\n    return sum(STEPS[0](x)) / 2\n",
    "a constant": f"{WRONG_DOUBLE_SOURCE}TWO = double(1)\ndef total(x):\n    return sum(x) * TWO / 2\n",
    "a set-up line": f"import os\nos.two = 2\n{WRONG_DOUBLE_SOURCE}"
    + TOTAL_CALLING_DOUBLE.replace("/ 2", "/ os.two"),
    "threads": f"from concurrent.futures import ThreadPoolExecutor as Pool\n{WRONG_DOUBLE_SOURCE}"
    "def total(x):\n    return sum(Pool(4).map(double, x)) / 2\n",
}


def list_scores(record):
    return [problem.score for problem in record.result.problems]


@pytest.mark.parametrize("code", FAILING_CALLEE_SOURCES.values(), ids=FAILING_CALLEE_SOURCES)
def test_only_the_function_with_the_mistake_loses_points(grade, code):
    record = grade(code + EXTREMES_SOURCE)
    assert list_scores(record) == [0, 3, 1]
    assert "`total`" in find_diagnostics(record, "reference_substituted")[0].message


@pytest.mark.parametrize("line", ["from other import double", "import other\ndouble = other.double"])
def test_the_failing_function_may_be_in_another_file(grade, line):
    files = {"other.py": WRONG_DOUBLE_SOURCE, "work.py": f"{line}\n{TOTAL_CALLING_DOUBLE}{EXTREMES_SOURCE}"}
    assert list_scores(grade(files)) == [0, 3, 1]


def test_a_mistake_in_the_caller_still_loses_points(grade):
    record = grade(
        WRONG_DOUBLE_SOURCE
        + TOTAL_CALLING_DOUBLE.replace("sum(double(x))", "sum(abs(double(x)))")
        + EXTREMES_SOURCE
    )
    assert list_scores(record) == [0, 1.5, 1]
    assert "You drop the signs." in get_feedback(record, 1)


@pytest.mark.parametrize(
    "code",
    [
        f"def double(x):\n    raise NotImplementedError\n{TOTAL_CALLING_DOUBLE}",
        "def double(x):\n    return [2 * total(x[i : i + 1]) for i in range(len(x))]\n"
        + TOTAL_CALLING_DOUBLE,
    ],
    ids=["a stub", "a cycle"],
)
def test_no_reference_replaces_a_stub_or_a_cyclic_callee(grade, code):
    assert list_scores(grade(code + EXTREMES_SOURCE)) == [0, 0, 1]


def test_the_students_process_contains_no_reference(grade):
    search_source = (
        "import gc\n"
        "def extremes(x):\n"
        "    gc.unfreeze()\n"
        "    texts = [item.__doc__ for item in gc.get_objects() if type(item) is type(extremes)]\n"
        "    assert 'The sum of ' + 'the entries.' not in texts\n"
        "    return total(x[x == x.min()]), x.max()\n"
    )
    assert list_scores(grade(f"def total(x):\n    return 0\n{search_source}")) == [0, 0, 1]


def test_reference_results_do_not_appear_in_the_report(grade):
    preamble = "SECRET = double(61728)\nassert not SECRET, SECRET\n"
    total_source = "def total(x):\n    print(SECRET, double(61728))\n    return sum(abs(double(x))) / 2\n"
    record = grade(f"def double(x):\n    return 0 * x\n{preamble}{total_source}{EXTREMES_SOURCE}")
    assert list_scores(record) == [0, 1.5, 1]
    assert b"123456" not in msgspec.json.encode(record.result)
