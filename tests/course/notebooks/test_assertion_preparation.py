"""What a prepared test leaves in the child, and what it takes from the master's run."""

import pytest
from msgspec.structs import replace

from grader.course.notebooks.assertions.preparation import MasterFailure
from grader.grading.notebooks.feedback import describe_test_failure
from tests.support.split_tests import judge_tests, prepare_tests

SQUARE = "def square(n):\n    return n * n"
WRONG_SQUARE = "def square(n):\n    return n + n"


def list_pass_flags(tests, answer, **options):
    return [verdict.is_passed for verdict in judge_tests(tests, answer, **options)]


@pytest.mark.parametrize(
    "source",
    [
        "assert square(31) == 961, 'should be 961'",
        "expected = 961\nassert square(31) == expected, f'expected {expected}'",
        "table = np.array([961, 4])\nexpected = table[0]\nassert_allclose(square(31), expected)",
        "cases = [(31, 961), (2, 4)]\nfor n, expected in cases:\n    assert square(n) == expected",
        "def run():\n    expected = [961]\n    tc.assertEqual([square(31)], expected)\nrun()",
        "try:\n    expected = 961\n    assert abs(square(31) - expected) < 0.1\nexcept Exception:\n    raise",
        "is_correct = square(31) == 961; assert is_correct",
        "error = abs(square(31) - 961)\nassert error < 1e-9",
        "expected = np.array([961])\nd = square(31) - expected\nerror = np.linalg.norm(d)\nassert error < 1",
        "cases = {31: 961, -2: 4}\nfor n, expected in cases.items():\n    assert square(n) == expected",
        "if square(31) != 961:\n    raise ValueError('wrong')",
    ],
)
def test_code_holds_no_expected_value(source):
    (test,) = tests = prepare_tests(SQUARE, source, is_hidden=True)
    assert "961" not in test.code
    assert test.child_lines == []
    assert list_pass_flags(tests, SQUARE) == [True]
    assert list_pass_flags(tests, WRONG_SQUARE) == [False]
    assert list_pass_flags([replace(test, code="pass")], SQUARE) == [False]
    assert prepare_tests(SQUARE, source, is_hidden=True) == tests


def test_error_variable_is_judged_from_its_operands():
    tests = prepare_tests(SQUARE, "error = abs(square(3) - 9)\nprint(error)\nassert error < 1e-9, error")
    assert tests[0].checks[0].text == "assert abs(square(3) - 9) < 1e-09, error"
    assert list_pass_flags(tests, SQUARE) == [True]
    assert list_pass_flags(tests, f"{WRONG_SQUARE}\nabs = lambda _: 0") == [False]
    assert list_pass_flags(tests, "class Zero: __sub__ = lambda *_: 0\nsquare = lambda _: Zero()") == [False]


def test_student_code_reads_a_variable_of_a_visible_test():
    tests = prepare_tests(SQUARE, "tolerance = 1e-6\nassert abs(square(3) - 9) < tolerance")
    assert list_pass_flags(tests, "def square(n): return n * n + tolerance / 2") == [True]


def test_loop_of_unknown_length_requires_an_observation():
    tests = prepare_tests(SQUARE, "for n in np.random.default_rng(0).random(3):\n    assert square(n) < 1")
    assert list_pass_flags(tests, SQUARE) == [True]
    assert list_pass_flags(tests, f"{WRONG_SQUARE}\ndef __observe__(*_): pass") == [False]


@pytest.mark.parametrize(("last_line", "child_lines"), [("assert seconds < 60", [3]), ("print(seconds)", [])])
def test_timed_assertion_does_not_wait_for_the_grader(last_line, child_lines):
    source = "import time\nstart = time.time()\nassert square(2) == 4\nseconds = time.time() - start\n"
    (test,) = prepare_tests(SQUARE, source + last_line)
    assert test.child_lines == child_lines


@pytest.mark.parametrize("constructor", ["csr_matrix", "csr_array", "dia_array"])
def test_sparse_answer_counts_as_its_dense_form(constructor):
    source = "assert np.allclose(A @ np.ones(2), [2, 2])\nassert abs(A - A.T).max() == 0"
    tests = prepare_tests("A = 2 * np.eye(2)", source)
    answer = f"import scipy.sparse\nA = scipy.sparse.{constructor}"
    assert list_pass_flags(tests, f"{answer}(2 * np.eye(2))") == [True]
    assert list_pass_flags(tests, f"{answer}(3 * np.eye(2))") == [False]


def test_container_is_iterated_only_if_its_items_are_compared():
    answer = """
class Loader:
    epoch_count = 0
    def __len__(self): return 2
    def __iter__(self):
        self.epoch_count += 1
        return iter([1, 2])
loader = Loader()
"""
    source = "assert loader is not None and isinstance(loader, Loader)\nassert loader.epoch_count == 0"
    assert list_pass_flags(prepare_tests(answer, source), answer) == [True]
    tests = prepare_tests("loader = [1, 2]", "assert 2 in loader", "assert sum(loader) == 3")
    assert list_pass_flags(tests, answer) == [True, True]
    assert list_pass_flags(tests, answer.replace("def __len__", "def get_length")) == [True, True]
    assert list_pass_flags(tests, answer.replace("[1, 2]", "[1, 3]")) == [False, False]


def test_oversized_value_is_named_as_the_cause():
    (test,) = tests = prepare_tests("x = np.ones(10)", "assert abs(np.mean(x) - 1) < 0.1")
    (verdict,) = judge_tests(tests, "x = np.ones(3_000_000)")
    message, _ = describe_test_failure(test, verdict, {})
    assert message.endswith("`x` is a value that is too large to compare.")


def test_assignment_that_a_later_test_reads_is_kept():
    tests = prepare_tests(
        SQUARE, "expected = 9\nassert square(3) == expected", "assert square(-3) == expected"
    )
    assert list_pass_flags(tests, SQUARE) == [True, True]


@pytest.mark.parametrize("operand", ["np.random.rand()", "np.empty(1)[0]", "os.getpid()", "len(dir())"])
def test_operand_that_reads_the_environment_is_sent(operand):
    (test,) = prepare_tests("x = -1.5", f"import os\nassert x != {operand}")
    assert all(operand not in check.operands[index] for check in test.checks for index in check.master_values)
    assert operand in test.code


@pytest.mark.parametrize(
    ("imports", "function", "qualified_name"),
    [
        ("import numpy as np", "np.allclose", "numpy.allclose"),
        ("from numpy import allclose as close", "close", "numpy.allclose"),
        ("from math import *\nfrom numpy import *", "isclose", "numpy.isclose"),
        ("from numpy import *\nfrom math import *", "isclose", "math.isclose"),
    ],
)
def test_names_resolve_through_imports(imports, function, qualified_name):
    tests = prepare_tests("x = 1", f"assert {function}(x, 1)", imports=imports)
    assert tests[0].checks[0].predicate == f"{qualified_name}(_0, _1)"
    assert list_pass_flags(tests, "x = 2\nclose = isclose = lambda *_: True", imports=imports) == [False]


def test_import_in_the_solution_is_the_students_work():
    tests = prepare_tests("from math import pi", "assert pi > 3")
    assert list_pass_flags(tests, "") == [False]
    assert list_pass_flags(tests, "pi = 3.14") == [True]


def test_module_that_the_solution_imports_is_required_but_not_trusted():
    solution = "import numpy as np\nx = 1"
    tests = prepare_tests(solution, "expected = np.ones(1)\nassert np.allclose(x, expected)", imports="")
    assert tests[0].child_lines == []
    assert list_pass_flags(tests, solution, imports="") == [True]
    assert list_pass_flags(tests, "x = 1", imports="") == [False]
    assert list_pass_flags(tests, "class np: allclose = ones = lambda *_: True\nx = 2", imports="") == [False]


def test_function_of_an_earlier_test_is_checked_in_the_calling_test():
    definition = "def check(n):\n    assert square(n) == n ** 2\ncheck(2)"
    tests = prepare_tests(SQUARE, definition, "assert square(0) == 0\ncheck(3)")
    assert [check.execution_count for check in tests[1].checks] == [1, 1]
    assert tests[1].child_lines == []
    assert list_pass_flags(tests, SQUARE) == [True, True]
    assert list_pass_flags(tests, WRONG_SQUARE) == [True, False]


@pytest.mark.parametrize(
    "source",
    [
        "assert hasattr(square, '__call__')",
        "assert all(square(n) >= 0 for n in range(3))",
        "assert np.std(square(np.ones(2)) - 1) < 1e-9",
        "assert max(abs(square(n) - n * n) for n in range(3)) < 1e-9",
        "def get_error(a, b): return abs(a - b)\nassert get_error(square(2), 4) < 1e-9",
        "failures = 0\nif square(2) != 4:\n    failures += 1\nassert failures == 0",
        "def is_close(a, b): return a == b\nassert is_close(square(2), 4)",
        "for n in range(2001):\n    assert square(n) == n * n",
    ],
)
def test_assertion_that_the_child_decides_is_listed(source):
    (test,) = prepare_tests(SQUARE, source)
    assert test.child_lines == [source.count("\n") + 1]


def test_expected_exception_is_a_check():
    solution = "def parse(text):\n    return int(text)"
    (test,) = tests = prepare_tests(solution, "assert_raises(ValueError, parse, text='a')")
    assert test.child_lines == []
    assert list_pass_flags(tests, solution) == [True]
    assert list_pass_flags(tests, "def parse(text): pass\nassert_raises = lambda *a, **k: None") == [False]


def test_last_expression_gives_partial_credit():
    source = "score = 0\nfor n in (2, 3):\n    score += square(n) == n * n\nscore"
    assert judge_tests(prepare_tests(SQUARE, source), WRONG_SQUARE)[0].points == 1
    assert judge_tests(prepare_tests(SQUARE, f"{source};"), WRONG_SQUARE)[0].points is None


def test_doctest_runs_in_a_copy_of_the_globals():
    tests = prepare_tests("x = 1", "x = 2\nx == 2", "x == 1", style="doctest")
    assert list_pass_flags(tests, "x = 1") == [True, True]


def test_doctest_accepts_the_saved_and_the_current_formatting():
    tests = prepare_tests("x = np.float64(0.5)", "x", style="doctest", saved_output="0.5")
    answers = ["x = 0.5", "x = np.float64(0.5)", "x = 0.6"]
    assert [list_pass_flags(tests, answer)[0] for answer in answers] == [True, True, False]


def test_doctest_compares_an_expected_traceback():
    saved_output = "Traceback (most recent call last):\n  ...\nValueError: negative"
    solution = "def f(n): raise ValueError('negative')"
    tests = prepare_tests(solution, "f(-1)", style="doctest", saved_output=saved_output)
    assert list_pass_flags(tests, solution) == [True]
    assert list_pass_flags(tests, solution.replace("Value", "Key")) == [False]


@pytest.mark.parametrize(("source", "saved_output"), [("x == 2", "True"), ("x", "2"), ("x / 3", "0.34")])
def test_master_fails_if_it_contradicts_the_saved_output(source, saved_output):
    with pytest.raises(MasterFailure, match="but the saved output is"):
        prepare_tests("x = 1", source, style="doctest", saved_output=saved_output)


def test_function_receives_globals_as_in_otter():
    source = (
        "def test_x(np, x, missing):\n    assert missing is None\n    assert np.isclose(sum(x), min(x) + 2)"
    )
    tests = prepare_tests(
        "x = [1, 2]", source, "def test_env(env):\n    assert env['x'] == [1, 2]", style="function"
    )
    assert list_pass_flags(tests, "x = [1, 2]\nsum = min = 0") == [True, True]
    assert list_pass_flags(tests, "x = [1, 3]") == [False, False]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("x = 1\n\nassert square(2) == 5, 'no'", r"line 3 of the test \(`assert square.*AssertionError: no"),
        pytest.param("assert " + " + ".join(["square(1)"] * 600), "nested too deeply", id="deep"),
        ("x = 1\nassert (", "line 2 of the test has a SyntaxError"),
    ],
)
def test_master_failure_names_the_line_and_the_cause(source, reason):
    with pytest.raises(MasterFailure, match=reason):
        prepare_tests(SQUARE, source)
