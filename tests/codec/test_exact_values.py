"""The codec and the judges preserve exact numbers, and compare sets without order."""

import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import grader
from grader import codec
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.judges import Call, Ranking, Value, Wrong, as_indices
from tests.support.common import ROOT, is_accepted, round_trip_answer, write_files

F85, F100 = 259695496911122585, 354224848179261915075
HUGE_INTEGER = 7**9000
VERDICTS = {
    "one more than F(85)": (F85 + 1, F85, False),
    "F(85) as a float": (float(F85), F85, False),
    "F(85) as int64": (np.int64(F85), F85, True),
    "a billion more than F(100)": (F100 + 10**9, F100, False),
    "F(100)": (F100, F100, True),
    "a power of two as a float": (2.0**70, 2**70, True),
    "beyond floats": (HUGE_INTEGER + 1, HUGE_INTEGER, False),
    "beyond floats, in a list": ([1, -HUGE_INTEGER], (1, -HUGE_INTEGER), True),
    "infinity for a huge integer": (np.inf, HUGE_INTEGER, False),
    "NaN for a huge integer": (np.nan, HUGE_INTEGER, False),
    "a huge integer for a small one": (HUGE_INTEGER, 3, False),
    "in an int64 array": (np.array([1, F85 + 1]), np.array([1, F85]), False),
    "in a uint64 array": ([2**64 - 2], np.array([2**64 - 1], np.uint64), False),
    "in an object array": (np.array([[F100]], object), [[F100]], True),
    "a count beside a float": ((10**7 + 1, 0.5), (10**7, 0.5), False),
    "a float beside a count": ((10**12, 0.6), (10**12, 0.5), False),
    "a rounded float beside a count": ((1e7, 0.5 + 1e-9), (10**7, 0.5), True),
    "in a dict": ({"n": F100 + 1}, {"n": F100}, False),
    "as a key": ({F100 + 1: 1}, {F100: 1}, False),
    "as equal keys": ({(F100, 1): 1, Fraction(1, 3): 2}, {Fraction(2, 6): 2, (F100, 1): 1}, True),
    "a fraction": (Fraction(2, 6), Fraction(1, 3), True),
    "a nearby fraction": (Fraction(1, 3) + Fraction(1, 10**30), Fraction(1, 3), False),
    "a float for a fraction": (1 / 3, Fraction(1, 3), False),
    "an exact float for a fraction": ([0.5, 2], [Fraction(1, 2), Fraction(2)], True),
    "a fraction for a float": (Fraction(1, 3), 1 / 3, True),
    "a complex number for a fraction": (0.5 + 1j, Fraction(1, 2), False),
    "a decimal": (Decimal("0.10"), Decimal("0.1"), True),
    "a nearby decimal": (Decimal("1000000.01"), Decimal("1000000.02"), False),
    "a set in another order": ({0, 8, 16}, set([16, 8, 0]), True),  # noqa: C405
    "a set of text": (frozenset("abc"), set("cba"), True),
    "a set of tuples": ({(np.int64(1), "a"), (0, "b")}, {(0, "b"), (1, "a")}, True),
    "a set of sets": ({frozenset([8, 0]), frozenset()}, {frozenset(), frozenset([0, 8])}, True),
    "sets in a list in a dict": ({"a": [{0, 8}]}, {"a": [{8, 0}]}, True),
    "a set of rounded floats": ({0.1 + 0.2, 1.0}, {1.0, 0.3}, True),
    "a set of rounded points": ({(0.1 + 0.2, 1.0), (0.3, 2.0)}, {(0.3, 1.0), (0.1 + 0.2, 2.0)}, True),
    "keys for a set": (Counter("aab").keys(), {"b", "a"}, True),
    "a list for a set": ([8, 0], {0, 8}, True),
    "a list with a repeat for a set": ([0, 0], {0, 8}, False),
    "a smaller set": ({0}, {0, 8}, False),
    "another set": ({0, F100}, {0, F100 + 1}, False),
    "an empty set": (set(), set(), True),
    "a set for a list": ({0, 1, 2}, [0, 1, 2], False),
    "a set for a tuple of text": ({"a"}, ("a",), False),
    "bytes": (bytearray(b"ab"), b"ab", True),
    "text for bytes": ("ab", b"ab", False),
}


@pytest.mark.parametrize(("answer", "expected", "is_right"), VERDICTS.values(), ids=VERDICTS)
def test_value_compares_decoded_answers_exactly(answer, expected, is_right):
    call = Call((), codec.decode(codec.encode_answer(expected)))
    assert is_accepted(Value(), round_trip_answer(answer), call) == is_right


def test_atol_loosens_exact_numbers():
    assert is_accepted(Value(atol=1e-9), 1 / 3, Call((), Fraction(1, 3)))
    assert is_accepted(Value(atol=1), F100 + 1, Call((), F100))
    assert not is_accepted(Value(atol=1), F100 + 2, Call((), F100))


def test_the_message_shows_every_digit():
    with pytest.raises(Wrong, match=f"is {F85 + 1}, but should be exactly {F85}"):
        Value().check(F85 + 1, Call((), F85))


def test_an_error_below_the_precision_of_floats_gets_no_false_diagnosis():
    misses = [
        RejectedAnswer([0.5, number + 1], Call((), [0.5, number]), Value()) for number in (F100, 3 * F100)
    ]
    assert find_error_pattern(misses) is None


def test_set_is_accepted_only_for_an_unconstrained_length():
    assert as_indices({8, 0}, (None,), 9).tolist() == [0, 8]
    assert not is_accepted(Ranking(np.arange(3.0)), {0, 1, 2}, Call((), None))


def create_course(directory, body, arguments):
    check_source = (
        "from fractions import Fraction\nimport numpy as np\nfrom grader import case, problem\n"
        "from solutions import exact\np = problem('f', exact.f, points=1, hint='Count.')\n"
        f"@p.cases\ndef _(rng):\n    yield case('all', {arguments})\n"
    )
    files = {
        "course.toml": "title = 'Exact'\nhidden_seed = 5",
        "solutions/exact.py": f"def f(x):\n    return {body}\n",
        "assignments/a/assignment.toml": "title = 'A'",
        "assignments/a/f.md": "# F",
        "assignments/a/f.py": check_source,
    }
    return grader.open_course(write_files(directory / "course", files))


@pytest.mark.parametrize(
    ("reference", "arguments", "correct_body", "wrong_body"),
    [
        ("x**3", "10**2000", "x * x * x", "x**3 + 1"),
        ("x / 3", "Fraction(1, 7)", "x * 2 / 6", "float(x) / 3"),
        (
            "{8 * n for n in x}",
            "{0, 1, 2, 3}",
            "set(sorted((8 * n for n in x), reverse=True))",
            "{0, 8, 16, 25}",
        ),
    ],
)
def test_a_course_of_exact_values_builds_and_grades(tmp_path, reference, arguments, correct_body, wrong_body):
    submissions = {
        f"{name}.py": f"def f(x): return {body}"
        for name, body in (("right", correct_body), ("wrong", wrong_body))
    }
    course = create_course(tmp_path, reference, arguments)
    results = grader.grade(
        course, "a", write_files(tmp_path / "in", submissions), tmp_path / "out", jobs=1
    ).results
    assert {name: result.score for name, result in results.items()} == {"right": 1, "wrong": 0}


@pytest.mark.parametrize(
    ("reference", "arguments"),
    [
        ("[x, object()]", "1"),
        ("{'key': {(x, len)}}", "1"),
        ("__import__('numpy').timedelta64(x, 'M')", "1"),
        ("x", "np.ma.array([1, 2], mask=[0, 1])"),
    ],
)
def test_build_rejects_unserializable_values(tmp_path, reference, arguments):
    with pytest.raises(grader.GraderError, match="is not data"):
        grader.build(create_course(tmp_path, reference, arguments), jobs=1)


def test_fuzzed_answers_raise_no_exception_and_exceed_no_limit():
    command = [sys.executable, ROOT / "tests/codec/fuzzing.py", "3000"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
