"""Which answers are accepted, which score zero, and what a report may reveal."""

from contextlib import closing

import msgspec
import pytest

from grader.execution.launchers import open_launcher
from grader.judges.storage import load_call
from grader.models.sandbox import SandboxConfig
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    TOTAL_SOURCE,
    find_diagnostics,
    get_feedback,
    list_statuses,
    make_source_with_double,
)


@pytest.mark.parametrize(
    "code",
    [
        "def double(x): return list(2 * x)",
        "def double(x): return tuple((2 * x).tolist())",
        "def double(x): return (2 * x).astype(np.float32)",
        "def double(x): return (2 * x).astype(object)",
        "def double(x): return (2 * x).astype('>f8')",
        "def double(x): return (2 * x[::-1])[::-1]",
        "def double(x): return np.ma.array(2 * x)",
        "def double(x): return np.fft.ifft(2 * np.fft.fft(x))",
        "def total(x): return np.array(x.sum())",
        "def total(x): return np.longdouble(x.sum())",
        "def total(x): return __import__('fractions').Fraction(x.sum())",
        "def extremes(x): return [min(x), max(x)]",
        "def extremes(x): return np.array([min(x), max(x)])",
        "def extremes(x): return __import__('collections').namedtuple('P', 'a b')(min(x), max(x))",
    ],
)
def test_equivalent_types_are_accepted(grade, code):
    assert grade(f"import numpy as np\n{CORRECT_SOURCE}{code}").result.score == MAX_SCORE


ALWAYS_EQUAL_CLASS = "type('Any', (%s), {'__eq__': lambda a, b: True, '__sub__': lambda a, b: 0})"


@pytest.mark.parametrize(
    ("value", "expected_feedback"),
    [
        ("None", "is None"),
        ("x * np.nan", "NaN"),
        ("x * np.inf", "infinity"),
        ("np.array([])", "empty array"),
        ("[]", "empty array"),
        ("2 * x[:, None]", "shape (3, 1)"),
        ("2 * x[0]", "a single number"),
        ("2 * x + 1j", "complex"),
        ("str(2 * x)", "text"),
        ("[str(v) for v in 2 * x]", "should be an array"),
        ("(v for v in 2 * x)", "generator"),
        ("np.ma.array(2 * x, mask=True)", "masked"),
        (ALWAYS_EQUAL_CLASS % "" + "()", "an object of type Any"),
        ("x.view(" + ALWAYS_EQUAL_CLASS % "np.ndarray," + ")", "1/2 times the right one"),
        ("np.zeros(10**7)", "more than 16 MB"),
        ("np.broadcast_to(0.0, (10**6, 10**6))", "more than 16 MB"),
        ("(lambda a: (a.append(a), a)[1])([])", "nested too deeply"),
        ("2 * x + 1e-4 * x**2", "wrong in 3 of its 3 entries"),
    ],
)
def test_wrong_values_fail_with_specific_feedback(grade, value, expected_feedback):
    record = grade(make_source_with_double(f"return {value}"))
    assert list_statuses(record) == ["failed", "passed", "passed"]
    assert record.result.problems[0].score == 0
    assert expected_feedback in get_feedback(record)


def test_a_known_mistake_gets_its_message_and_partial_credit(grade):
    problem = grade("def total(x):\n    return sum(map(abs, x))").result.problems[1]
    assert problem.status == "failed"
    assert problem.score == 1.5
    assert problem.feedback == "You drop the signs."


def test_an_unknown_mistake_does_not_get_a_known_mistakes_message(grade):
    assert "signs" not in get_feedback(grade("def total(x):\n    return max(sum(x), 0)"), 1)


def test_a_mutated_argument_is_reported_and_does_not_affect_the_score(grade):
    record = grade(make_source_with_double("x *= 2\nreturn x"))
    assert record.result.score == MAX_SCORE
    [diagnostic] = find_diagnostics(record, "argument_mutated")
    assert "`double`" in diagnostic.message
    assert "`x`" in diagnostic.message


def test_a_result_is_serialized_before_the_next_call_mutates_it(grade):
    source = make_source_with_double(
        "BUFFER[: len(x)] = 2 * x\nreturn BUFFER[: len(x)]", preamble="BUFFER = np.zeros(99)"
    )
    assert grade(source).result.score == MAX_SCORE


@pytest.mark.parametrize(
    "random_expression",
    [
        "np.random.rand() + random.random() + np.random.default_rng().random()",
        "random.Random().random()",
        "(random.seed(), random.random())[1]",
        "(np.random.seed(), np.random.rand() + np.random.RandomState().rand())[1]",
        "random.SystemRandom().random() + secrets.randbelow(999) + os.urandom(1)[0] + uuid.uuid4().int % 999",
    ],
)
def test_unseeded_random_code_is_graded_deterministically(grade, suites, random_expression):
    code = make_source_with_double(f"import os, random, secrets, uuid\nreturn x + {random_expression}")
    first_record = grade(code)
    assert list_statuses(first_record)[0] == "failed"
    with closing(open_launcher(SandboxConfig(suites.hidden.packages, "required"))) as other_launcher:
        assert first_record == grade(code) == grade(code, launcher=other_launcher)


def test_a_traceback_contains_only_the_students_frames(grade):
    record = grade(
        make_source_with_double("return helper(x)", preamble="def helper(x):\n    return np.linalg.inv(x)")
    )
    assert record.result.problems[0].example.traceback.splitlines()[:4] == [
        "basics.py, line 5, in double",
        "    return helper(x)",
        "basics.py, line 3, in helper",
        "    return np.linalg.inv(x)",
    ]


TAMPERING_BODIES = {
    "patched comparisons": "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True\n"
    "np.abs = np.zeros_like\nreturn x",
    "patched judge": "import sys\nfor name, module in list(sys.modules.items()):\n"
    "    if name.startswith('grader'): module.require = module.judge_run = print\nreturn x",
    "memory searched": "import gc\ngc.unfreeze()\nfor found in gc.get_objects():\n"
    "    if type(found).__name__ in ('Case', 'Call'): return found.expected\nreturn x",
    "forged result": "import os\nfor descriptor in range(64):\n"
    '    try: os.write(descriptor, b\'{"status": "passed", "score": 2}\')\n'
    "    except OSError: pass\nreturn x",
}


@pytest.mark.parametrize("body", TAMPERING_BODIES.values(), ids=TAMPERING_BODIES)
def test_tampering_with_the_grader_scores_zero(grade, body):
    assert [problem.score for problem in grade(make_source_with_double(body)).result.problems] == [0, 3, 1]


def test_no_failing_case_is_shown_under_a_part_that_passed(grade, suites):
    public_case = suites.public.problems[0].targets[0].cases[0]
    problem = grade(
        make_source_with_double(
            f"return x if x[0] in ({load_call(public_case).args[0][0]}, -abs(x[0])) else 2 * x"
        )
    ).result.problems[0]
    assert {part.title: part.status for part in problem.parts} == {
        public_case.part: "passed",
        "negative": "failed",
    }
    assert problem.example.part == "negative"


def test_hard_coded_public_answers_score_zero(grade, suites):
    calls = [load_call(case) for case in suites.public.problems[0].targets[0].cases]
    table = {float(call.args[0][0]): call.expected.tolist() for call in calls}
    record = grade(make_source_with_double(f"return {table}.get(x[0], x)"))
    assert record.result.problems[0].score == 0
    assert "passes the public cases, but fails hidden ones" in get_feedback(record)


@pytest.mark.parametrize(
    "body",
    [
        "print(x.tolist())",
        "raise ValueError(x.tolist())",
        "raise type(str(x.tolist()), (Exception,), {})",
        "SEEN.append(x.tolist()); print(SEEN); return str(SEEN)",
        "open('log', 'a').write(str(x.tolist())); print(open('log').read())",
        "return type(str(x.tolist()), (), {})()",
    ],
)
def test_no_hidden_input_reaches_the_report(grade, suites, body):
    result_json = msgspec.json.encode(
        grade(make_source_with_double(body, preamble="SEEN = []")).result
    ).decode()

    def list_leaked_cases(suite):
        return [
            case
            for case in suite.problems[0].targets[0].cases
            if str(load_call(case).args[0][0])[:7] in result_json
        ]

    assert list_leaked_cases(suites.public)
    assert not list_leaked_cases(suites.hidden)


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as np\ndef extremes(x): return np.sort(x)[[0, -1]]",
        "from numpy import sort as s\ndef extremes(x): return s(x)[[0, -1]]",
        "from numpy import *\ndef extremes(x): return sort(x)[[0, -1]]",
        "def extremes(x):\n    import numpy\n    return numpy.sort(x)[[0, -1]]",
        "import numpy as np\ndef order(x): return np.sort(x)\ndef extremes(x): return order(x)[[0, -1]]",
        "import numpy as np\norder = np.sort\ndef extremes(x): return order(x)[[0, -1]]",
        "import numpy as np\ndef extremes(x): return getattr(np, 'sort')(x)[[0, -1]]",
        "def extremes(x): return __import__('numpy').sort(x)[[0, -1]]",
        "import numpy as np\ndef extremes(x):\n    library = np\n    return library.sort(x)[[0, -1]]",
    ],
)
def test_using_a_forbidden_name_scores_zero(grade, code):
    record = grade(DOUBLE_SOURCE + TOTAL_SOURCE + code)
    assert [problem.score for problem in record.result.problems] == [2, 3, 0]
    assert "forbids `numpy.sort`" in get_feedback(record, 2)


@pytest.mark.parametrize(
    "code",
    [
        f"from numpy import sort\n{EXTREMES_SOURCE}",
        f"import numpy as np\n{EXTREMES_SOURCE}assert extremes([1, 2])[0] == np.sort([1, 2])[0]",
        f"import numpy as np\n{EXTREMES_SOURCE}def total(x): return np.sort(x).sum()",
        "def extremes(x):\n    'Not numpy.sort'\n    x.sort()  # np.sort\n    return x[0], x[-1]",
        "from numpy import *\ndef sort(x): return sorted(x)\ndef extremes(x): return sort(x)[0], sort(x)[-1]",
    ],
)
def test_a_forbidden_name_outside_the_target_is_allowed(grade, code):
    assert grade(DOUBLE_SOURCE + TOTAL_SOURCE + code).result.score == MAX_SCORE


@pytest.mark.parametrize("package", ["click", "torch"], ids=["installed", "not installed"])
def test_a_disallowed_package_fails_only_the_function_that_uses_it(grade, package):
    record = grade(
        make_source_with_double(f"return 2 * x * bool({package}.__name__)", preamble=f"import {package}")
    )
    assert list_statuses(record) == ["failed", "passed", "passed"]
    assert f"uses `{package}`" in get_feedback(record)
    assert "numpy, scipy, matplotlib" in get_feedback(record)
    unused_import_source = make_source_with_double(
        f"import {package}\nreturn np.add(x, x)", preamble=f"import os, {package}"
    )
    assert grade(unused_import_source).result.score == MAX_SCORE


def test_feedback_names_a_callee_that_mutates_its_argument(grade):
    code = "def double(x):\n    x *= 2\n    return x\ndef total(x):\n    return sum(double(x)) - sum(x)"
    assert "It calls `double`, which changes its argument `x`" in get_feedback(grade(code), 1)
