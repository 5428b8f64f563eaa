"""`grader build` rejects a problem that fails validation, and reports the location."""

import json

import pytest

import grader
from grader.errors import BuildError
from grader.judges.storage import load_call
from tests.support.common import get_feedback, replace_in_file, run_grader, write_files

CHECKS_PATH = "assignments/basics/checks.py"
SOLUTIONS_PATH = "solutions/basics.py"
INVALID_EDITS = {
    "wrong alternative": (
        CHECKS_PATH,
        "x.mean() * len(x)",
        "x.mean()",
        "alternative at .*checks.py, line 2. fails",
    ),
    "slow alternative": (CHECKS_PATH, "x.mean() * len(x)", "sum(range(10**15))", "ran past its limit"),
    "uncaught mistake": (CHECKS_PATH, "abs(x).sum()", "x.sum()", "known mistake .* passes every hidden case"),
    "mistyped mistake": (CHECKS_PATH, "abs(x).sum()", "abs(y).sum()", "crashes on every case"),
    "a stub would pass": (SOLUTIONS_PATH, "return 2 * x", "return None", "without a body would pass"),
    "forbidden in the reference": (SOLUTIONS_PATH, "x.min()", "np.sort(x)[0]", "forbids `numpy.sort`"),
    "not data": (SOLUTIONS_PATH, "return 2 * x", "return object()", "which is not data"),
    "syntax error": (
        SOLUTIONS_PATH,
        "return 2 * x",
        "return 2 *",
        "solutions/basics.py, line 6: SyntaxError",
    ),
    "failing generator": (CHECKS_PATH, "(3, 8)", "(3, 1 // 0)", "checks.py, line 13: ZeroDivisionError"),
    "no cases": (CHECKS_PATH, "@double.cases\n", "", "double has no cases"),
    "no statement": ("assignments/basics/total.md", "# Total", "", "needs a statement"),
    "unknown part": (CHECKS_PATH, "points=3", 'points=3, weights={"positiv": 2}', "Did you mean 'positive'"),
    "no points": (CHECKS_PATH, "points=3", "points=0", "must be positive"),
    "crashing mistake": (CHECKS_PATH, "abs(x).sum()", "x.summ()", "crashes on every case"),
    "forbidden by an alias": (CHECKS_PATH, "numpy.sort", "np.sort", "'np.sort' cannot be forbidden"),
    "forbidden with a typo": (CHECKS_PATH, "numpy.sort", "numpy.srot", "'numpy.srot' cannot be forbidden"),
    "random titles": (CHECKS_PATH, '"positive"', "str(rng.random())", "parts depend on the seed"),
    "a generator as data": (CHECKS_PATH, "-rng.uniform(1, 9, size)", "rng", "pass a `Seed`"),
    "repeated id": (CHECKS_PATH, 'problem("total"', 'problem("double"', "id double twice"),
}


@pytest.mark.parametrize(
    ("path", "old_text", "new_text", "message"), INVALID_EDITS.values(), ids=INVALID_EDITS
)
def test_an_invalid_problem_is_rejected(course, path, old_text, new_text, message):
    replace_in_file(course / path, old_text, new_text)
    with pytest.raises(BuildError, match=message):
        grader.build(grader.open_course(course), jobs=1)


def test_a_judge_that_returns_its_verdict_is_rejected(course):
    judge = "from grader.judges import Judge\nclass Mine(Judge):\n    def check(self, a, call): return a == 1"
    write_files(course, {"assignments/basics/judges.py": judge})
    replace_in_file(course / CHECKS_PATH, "points=3", "points=3, judge=Mine()")
    replace_in_file(
        course / CHECKS_PATH,
        "from grader import case, problem",
        "from grader import *\nfrom .judges import Mine",
    )
    with pytest.raises(BuildError, match="must raise Wrong"):
        grader.build(grader.open_course(course), jobs=1)


def test_the_starter_keeps_signatures_and_drops_helpers(course):
    replace_in_file(course / SOLUTIONS_PATH, "return 2 * x", "return _secret(pos(x))")
    replace_in_file(
        course / SOLUTIONS_PATH,
        "import numpy",
        "from __future__ import annotations\nfrom operator import pos\nimport numpy",
    )
    replace_in_file(
        course / SOLUTIONS_PATH,
        "def double",
        "import math\n\ndef _secret(x):\n    return math.sqrt(4) * x\n\ndef double",
    )
    grader.build(grader.open_course(course), jobs=1)
    starter = (course / "starter/basics/basics.py").read_text()
    assert 'def double(x):\n    """Twice each entry."""\n    raise NotImplementedError' in starter
    assert "_secret" not in starter
    assert "math" not in starter
    assert "return" not in starter
    assert starter.startswith("from __future__")
    assert "operator" not in starter


def test_check_fails_on_a_stale_starter_and_changes_nothing(course):
    write_files(course, {"starter/basics/basics.py": "# stale"})
    process = run_grader("build", "--check", cwd=course)
    assert process.returncode == 1
    assert "out of date" in process.stderr
    assert (course / "starter/basics/basics.py").read_text() == "# stale"


def test_the_hidden_seed_changes_only_the_hidden_cases(course, suites):
    replace_in_file(course / "course.toml", "11", "12")
    (rebuilt_suites,) = grader.build(grader.open_course(course), jobs=1)
    assert rebuilt_suites.public == suites.public
    assert rebuilt_suites.hidden != suites.hidden


def test_the_public_suite_omits_the_expected_values_of_a_sealed_problem(course, grade):
    replace_in_file(course / CHECKS_PATH, "points=3", "points=3, sealed=True")
    (suites,) = grader.build(grader.open_course(course), jobs=1)
    target = suites.public.problems[1].targets[0]
    assert not target.mistakes
    assert all(load_call(case).expected is None for case in target.cases)
    result = grade("def total(x): return 1.0", suites=suites).result.problems[1]
    assert result.example is None
    assert "the right form, but wrong values" in result.feedback


def test_list_prints_problem_summaries_as_json(course):
    summaries = json.loads(run_grader("--course", course, "list", "--json").stdout)
    assert summaries[1] == {
        "assignment": "basics",
        "id": "total",
        "title": "Total",
        "points": 3,
        "functions": ["total"],
        "role": "required",
        "written_points": 1.5,
    }


NON_REVEALING_JUDGE = """
from grader.judges import Judge, as_number, require

class Larger(Judge, frozen=True):
    reveals_nothing = True

    def check(self, answer, call):
        require(as_number(answer) > %s, "Too small.")
"""
ADDITIONAL_TARGETS = """
from assignments.basics.judges import Larger
from grader.judges import Items, Value
above = double.also(basics.above, judge=Larger(), sealed=True)
pair = double.also(basics.pair, judge=Items({"above": Larger(), "same": Value()}))

@above.cases
@pair.cases
def _(rng):
    yield case("larger", rng.random())
"""


def add_targets(course, bound):
    references = "def above(x):\n    return x + 1\ndef pair(x):\n    return x + 1, x\n"
    additions = {CHECKS_PATH: ADDITIONAL_TARGETS, "solutions/basics.py": references}
    write_files(course, {name: (course / name).read_text() + text for name, text in additions.items()})
    return grader.open_course(
        write_files(course, {"assignments/basics/judges.py": NON_REVEALING_JUDGE % bound})
    )


def test_a_sealed_target_and_nested_judges_are_graded(course, grade):
    (suites,) = grader.build(add_targets(course, "call.args[0]"), jobs=1)
    problem = suites.public.get_problem("double")
    assert [load_call(target.cases[0]).expected is None for target in problem.targets] == [False, True, False]
    assert not problem.find_unconfirmed_parts()
    record = grade("def above(x): return x\ndef pair(x): return x + 5, 0", suites=suites)
    assert "Too small." in get_feedback(record)
    assert "`same` is 0" in get_feedback(record)


def test_a_judge_that_reveals_nothing_may_not_need_the_expected_value(course):
    with pytest.raises(BuildError, match="fails once sealed"):
        grader.build(add_targets(course, "call.expected - 1"), jobs=1)


def test_only_a_changed_problem_is_revalidated(course):
    replace_in_file(course / CHECKS_PATH, 'hint="Multiply."', 'hint="Twice."')
    totals = []
    grader.build(grader.open_course(course), jobs=1, progress=lambda _, done, total: totals.append(total))
    assert set(totals) == {1}


def test_the_matrix_product_and_a_method_can_be_forbidden(course, grade):
    replace_in_file(course / CHECKS_PATH, "points=3", 'points=3, forbid=["@", ".dot"]')
    (suites,) = grader.build(grader.open_course(course), jobs=1)
    for body, name in (("x @ (0 * x + 1)", "@"), ("x.dot(0 * x + 1)", ".dot")):
        record = grade(f"def total(x):\n    return {body}", suites=suites)
        assert record.result.score == 0
        assert f"forbids `{name}`, which basics.py, line 2" in get_feedback(record, 1)
    assert (
        grade("def total(x):\n    return sum(x)\ndef unused(x):\n    x @ x", suites=suites).result.score == 3
    )


def test_a_new_hidden_seed_changes_only_the_hidden_cases(course):
    (old_build,) = grader.build(grader.open_course(course), jobs=1)
    replace_in_file(course / "course.toml", "hidden_seed = 11", "hidden_seed = 12")
    (new_build,) = grader.build(grader.open_course(course), jobs=1)
    for old_problem, new_problem in zip(old_build.hidden.problems, new_build.hidden.problems, strict=True):
        assert old_problem.targets[0].cases[0].args != new_problem.targets[0].cases[0].args
    assert new_build.public.problems == old_build.public.problems
