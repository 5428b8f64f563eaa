"""Grading through scenarios: classes, caches, exceptions, keyword arguments and input files."""

import subprocess
import sys
from textwrap import dedent

import msgspec
import pytest

import grader
from grader import codec
from tests.support.common import make_notebook
from tests.support.scratch_courses import grade_sources, write_course

ACCOUNT = """
class Account:
    def __init__(self, balance):
        self.balance = balance
        self.totals = {"out": 0}

    def withdraw(self, amount):
        if amount > self.balance:
            raise ValueError("too much")
        self.balance -= amount
        self.totals["out"] += amount
"""
ACCOUNT_USERS = """
class Savings(Account):
    def withdraw(self, amount):
        super().withdraw(amount + 1)

def drain(balance, amounts):
    account = Account(balance)
    account.totals["out"] = 100
    for amount in amounts:
        account.withdraw(amount)
    return account.balance, account.totals["out"]
"""
FORWARD = "def forward(x):\n    return x**3, x\n"
BACKWARD = "def backward(dout, cache):\n    return dout * 3 * cache**2\n"
READERS = """
def read_numbers(path, scale=1):
    if scale <= 0:
        raise RuntimeError("scale must be positive")
    with open(path) as file:
        return [scale * int(line) for line in file]

def sum_file(path):
    return sum(read_numbers(path))
"""
GREET = "def greet():\n    print('Hello,', input('Name? '))\n"
SOLUTION = "\n".join([ACCOUNT, ACCOUNT_USERS, FORWARD, BACKWARD, READERS, GREET])
CHECK = """
import contextlib, io
from unittest import mock
from tools.text import shout

account = problem("account", work.Account, points=2, hint="h")
savings = problem("savings", work.Savings, points=1, hint="h")
drain = problem("drain", work.drain, points=1, hint="h")
forward = problem("forward", work.forward, points=1, hint="h")
backward = problem("backward", work.backward, points=1, hint="h")
read = problem("read", work.read_numbers, points=3, hint="h")
total = problem("total", work.sum_file, points=1, hint="h")
greet = problem("greet", work.greet, points=1, hint="h")

@account.scenario
def withdraw_once(code, balance, amount=1):
    item = code.Account(balance)
    item.withdraw(amount)
    return item.balance

@account.cases
def _(rng):
    balance = int(rng.integers(10**5, 10**6))
    yield case("withdraw", balance, scenario=withdraw_once)
    yield case("withdraw", balance, kwargs={"amount": 700}, scenario=withdraw_once)
    yield case("overdraw", 1, 2, scenario=withdraw_once, raises=ValueError)

@account.mistake("You add the amount.")
class _(work.Account):
    def withdraw(self, amount):
        super().withdraw(amount)
        self.balance += 2 * amount

@savings.scenario
def withdraw_with_fee(code, balance):
    item = code.Savings(balance)
    item.withdraw(5)
    return item.balance, isinstance(item, code.Account)

@savings.cases
def _(rng):
    yield case("fee", int(rng.integers(10, 10**6)), scenario=withdraw_with_fee)

@drain.cases
def _(rng):
    yield case("drain", 1000, rng.integers(1, 99, 3).tolist())

@forward.scenario
def get_output(code, x):
    forward, _ = code.forward(x)
    return forward

@forward.cases
def _(rng):
    yield case("forward", rng.normal(size=3), scenario=get_output)

@backward.scenario
def get_gradient(code, x, dout):
    return code.backward(dout, code.forward(x)[1])

@backward.cases
def _(rng):
    yield case("backward", *rng.normal(size=(2, 3)), scenario=get_gradient)

def make_file(rng):
    return File("in/numbers.txt", "".join(f"{n}\\n" for n in rng.integers(10**5, 10**6, 3)))

@read.cases
def _(rng):
    yield case("plain", make_file(rng))
    yield case("scaled", make_file(rng), kwargs={"scale": 3})
    yield case("invalid", make_file(rng), kwargs={"scale": 0}, raises=RuntimeError)

@total.cases
def _(rng):
    yield case("total", make_file(rng))

@greet.scenario
def type_name(code, name):
    with mock.patch("builtins.input", return_value=name), contextlib.redirect_stdout(io.StringIO()) as output:
        code.greet()
    return shout(output.getvalue())

@greet.cases
def _(rng):
    yield case("greeting", f"user{rng.integers(10**6)}", scenario=type_name)
"""
PROVIDED = {
    "assignments/hw/provided/tools/__init__.py": "",
    "assignments/hw/provided/tools/text.py": "def shout(text):\n    return text.upper()\n",
}


@pytest.fixture(scope="module")
def scenario_course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("scenarios"), SOLUTION, CHECK, PROVIDED)


@pytest.fixture(scope="module")
def grade_work(scenario_course, launcher):
    assignment = grader.build(scenario_course, jobs=1)[0]
    return lambda files: grade_sources(assignment, launcher, files)


def list_lost_ids(results):
    return [problem_id for problem_id, result in results.items() if result.score != result.max_score]


def edit_solution(old, new):
    assert old in SOLUTION
    return SOLUTION.replace(old, new)


def test_the_references_pass_in_a_module_and_in_a_notebook(grade_work):
    assert list_lost_ids(grade_work(SOLUTION)) == []
    assert list_lost_ids(grade_work({"hw.ipynb": make_notebook(SOLUTION)})) == []


def test_the_cache_is_the_students_own_even_from_another_file(grade_work):
    files = {
        "a.py": "POWER = 3\ndef forward(x):\n    return x**POWER, lambda dout: dout * POWER * x * x\n",
        "b.py": "def backward(dout, cache):\n    return cache(dout)\n",
    }
    results = grade_work(files)
    assert (results["forward"].score, results["backward"].score) == (1, 1)


@pytest.mark.parametrize(
    ("old", "new", "lost_id"),
    [
        ("return x**3, x", "return x**2, None", "forward"),
        ("return x**3, x", "raise NotImplementedError", "forward"),
        ("self.balance -= amount", "self.balance -= 2 * amount", "account"),
        ("scale * int(line)", "scale * int(line[1:])", "read"),
    ],
)
def test_one_mistake_is_charged_once(grade_work, old, new, lost_id):
    assert list_lost_ids(grade_work(edit_solution(old, new))) == [lost_id]


def test_a_substituted_class_does_not_expose_its_code(grade_work):
    source = edit_solution("self.balance -= amount", "self.balance = 0").replace(
        'account.totals["out"] = 100',
        "account.__getattr__('__class__'); account.totals['out'] = 100",
    )
    assert list_lost_ids(grade_work(source)) == ["account", "drain"]


@pytest.mark.parametrize(
    "source",
    [
        "class Account:\n    def __init__(self, balance):\n        self.balance = balance\n"
        "class Account(Account):\n    def withdraw(self, n):\n        self.balance -= n\n",
        "class Account:\n    def __init__(self, balance):\n        raise NotImplementedError\n"
        "def start(self, balance):\n    self.balance = balance\n"
        "def take(self, n):\n    self.balance -= n\nAccount.__init__ = start\nAccount.withdraw = take\n",
        "import dataclasses\n@dataclasses.dataclass\nclass Account:\n    balance: int\n"
        "    def withdraw(self, n):\n        self.balance -= n\nAccount = Account(5)\n",
    ],
)
def test_a_class_may_be_built_in_steps(grade_work, source):
    assert [part.status for part in grade_work(source)["account"].parts] == ["passed", "failed"]


def test_a_class_stub_is_not_started_and_never_replaces_the_answer(grade_work):
    stub = "class Account:\n    def withdraw(self, amount):\n        raise NotImplementedError\n"
    assert grade_work(stub)["account"].status == "missing"
    assert grade_work({"work.py": stub, "hw.ipynb": make_notebook(ACCOUNT, stub)})["account"].score == 2


@pytest.mark.parametrize("statement", ["while True: pass", "import os; os._exit(1)"])
def test_a_method_that_loops_or_crashes_fails_only_its_part(grade_work, statement):
    result = grade_work(ACCOUNT.replace('raise ValueError("too much")', statement))["account"]
    assert [part.score for part in result.parts] == [1, 0]
    assert "in the part “overdraw”" in result.feedback


def test_a_known_mistake_of_a_class_is_named(grade_work):
    result = grade_work(edit_solution("self.balance -= amount", "self.balance += amount"))["account"]
    assert result.feedback == "You add the amount."


@pytest.mark.parametrize(
    ("statement", "status", "text"),
    [
        ("raise type('Invalid', (RuntimeError,), {})()", "passed", "All cases pass"),
        ("return []", "failed", "should raise RuntimeError, but raises nothing"),
        ("raise KeyError(3)", "failed", "should raise RuntimeError, but raises KeyError: 3"),
        ("raise NotImplementedError", "error", "raised NotImplementedError"),
        ("return RuntimeError()", "failed", "raises nothing"),
    ],
)
def test_an_expected_exception_includes_subclasses_but_not_a_stub(grade_work, statement, status, text):
    result = grade_work(edit_solution('raise RuntimeError("scale must be positive")', statement))["read"]
    assert [part.status for part in result.parts] == ["passed", "passed", status]
    assert text in result.feedback


def test_a_missing_method_is_reported_with_the_line_of_the_test(grade_work):
    result = grade_work(
        edit_solution("def withdraw(self, amount):\n        if", "def take(self, amount):\n        if")
    )
    assert "the test's line `item.withdraw(amount)` raised AttributeError" in result["account"].feedback


@pytest.mark.parametrize(
    ("problem_id", "old", "new", "line"),
    [
        ("account", "self.balance -= amount", "self.balance -= 9", "item = Account(balance)"),
        ("forward", "x**3, x", "x**2, x", "def get_output(code, x):"),
        ("backward", "dout * 3", "dout * 2", "print(backward(dout, forward(x)[1]))"),
    ],
)
def test_the_script_of_a_failing_scenario_prints_the_students_result(
    scenario_course, grade_work, tmp_path, problem_id, old, new, line
):
    source = edit_solution(old, new)
    example = grade_work(source)[problem_id].example
    assert line in example.script.split("\n")
    (tmp_path / "work.py").write_text(source)
    (tmp_path / "suite").write_bytes(msgspec.msgpack.encode(grader.build(scenario_course)[0].public))
    preamble = """
        import grader, msgspec, numpy, pathlib, types
        from grader.models.suite import Suite
        from grader.student import notebook_api
        suite = msgspec.msgpack.decode(pathlib.Path("suite").read_bytes(), type=Suite)
        notebook_api.open_current_bundle = lambda: types.SimpleNamespace(suite=suite)
        numpy.set_printoptions(precision=6, formatter={"float": "{:.4f}".format})
    """
    process = subprocess.run(
        [sys.executable, "-c", dedent(preamble) + example.script],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert process.stderr == ""
    printed, reported = (
        [float(word) for word in text.strip("[]\n").replace(",", " ").split()]
        for text in (process.stdout, example.results[0].text)
    )
    assert printed == pytest.approx(reported, abs=1e-3)


def test_a_report_shows_a_public_file_and_keyword_and_no_hidden_file(scenario_course, grade_work):
    source = """
        def read_numbers(path, scale=1):
            import glob, tempfile
            files = glob.glob(tempfile.gettempdir() + "/**/*.txt", recursive=True)
            raise ValueError([open(name).read() for name in files])
    """
    result = grade_work(source)["read"]
    hidden_cases = grader.build(scenario_course)[0].hidden.get_problem("read").targets[0].cases
    hidden_numbers = [
        number for case in hidden_cases for number in codec.decode(case.args[0]).content.split()
    ]
    assert "the path of in/numbers.txt, which holds:" in result.example.arguments[0].text
    assert result.feedback.count("\\n'") == 1  # only the file of its own case exists
    assert [number for number in hidden_numbers if number in repr(result)] == []


@pytest.mark.parametrize(
    "source",
    [
        # An object that equals everything.
        """
        class Anything(int):
            def __eq__(self, other): return True
        class Account:
            balance = Anything()
            def __init__(self, balance): self.x = 1
            def withdraw(self, amount): self.x = 2
        """,
        # Patched libraries.
        """
        import numpy as np, builtins
        class Account:
            def __init__(self, balance):
                np.allclose = np.isclose = np.array_equal = builtins.isinstance = lambda *a, **k: True
                self.balance = 0
            def withdraw(self, amount): return 1
        """,
        # A forged reply that holds a pickle.
        """
        import pickle, sys
        class Account:
            def __init__(self, balance):
                payload = b"cos\\nsystem\\n(S'false'\\ntR."
                sys.modules["grader.codec"].encode_answer = lambda value: payload
                self.balance = balance - 1
            def withdraw(self, amount): return 1
        """,
    ],
)
def test_tampering_with_a_scenario_earns_nothing(grade_work, source):
    assert grade_work(source)["account"].score == 0
