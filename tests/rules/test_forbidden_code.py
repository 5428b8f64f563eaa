"""A forbidden loop or built-in costs points exactly where a result depends on it."""

from textwrap import indent

import pytest

SMALLEST_SOURCE = "def smallest(x):\n    return x.min()\n"


def make_largest_source(body, preamble=""):
    return f"import numpy as np\n{preamble}\n{SMALLEST_SOURCE}def largest(x):\n{indent(body, '    ')}\n"


LOOP = "best = x[0]\nfor value in x:\n    best = np.maximum(best, value)\nreturn best"
VIOLATIONS = {
    "for": (LOOP, "", "`for` loops"),
    "while": ("while len(x) > 1:\n    x = np.maximum(x[1:], x[:-1])\nreturn x[0]", "", "`while` loops"),
    "comprehension": ("return np.max([value for value in x])", "", "`for` loops"),
    "generator expression": ("return next(v for v in x if v == x.max())", "", "`for` loops"),
    "generator": ("return np.max(list(g(x)))", "def g(x):\n    for v in x:\n        yield v", "`for` loops"),
    "mutation in a helper": (
        "spread(x)\nreturn x[0]",
        "def spread(x):\n    for value in x:\n        x[0] = np.maximum(x[0], value)",
        "`for` loops",
    ),
    "mutation of a view": (
        "y = x[:1]\nfor v in x:\n    np.put(y, 0, np.maximum(y, v))\nreturn x[0]",
        "",
        "`for`",
    ),
    "cached helper": (
        "return find(tuple(x))",
        "import functools\n@functools.cache\ndef find(x):\n    return np.max([v for v in x])",
        "`for` loops",
    ),
    "fallback": ("try:\n    return max(x)\nexcept BaseException:\n    return x.max()", "", "`max`"),
    "built-in": ("return sorted(x)[-1]", "", "the built-in `sorted`"),
    "local alias": ("order = sorted\nreturn order(x)[-1]", "", "`sorted`"),
    "global alias": ("return order(x)[-1]", "order = sorted", "`sorted`"),
    "alias of a type": ("return np.max(list(unique(x)))", "unique = set", "`set`"),
    "imported alias": ("return order(x)[-1]", "from builtins import sorted as order", "`sorted`"),
    "attribute": ("return builtins.sorted(x)[-1]", "import builtins", "`sorted`"),
    "getattr": ("return getattr(builtins, 'sorted')(x)[-1]", "import builtins", "`sorted`"),
    "key": ("return min(-x[:, None], key=max)[0] * -1", "", "`max`"),
    "map": ("return next(map(sorted, [x]))[-1]", "", "`sorted`"),
    "partial": (
        "return f(x)[0]",
        "from functools import partial\nf = partial(sorted, reverse=True)",
        "`sorted`",
    ),
    "default": ("return apply(x)", "def apply(x, function=max):\n    return function(x)", "`max`"),
}


@pytest.mark.parametrize(("body", "preamble", "rule"), VIOLATIONS.values(), ids=VIOLATIONS)
def test_a_result_that_depends_on_forbidden_code_fails_the_problem(grade_problem, body, preamble, rule):
    result = grade_problem("largest", make_largest_source(body, preamble))
    assert result.score == 0
    assert result.feedback.startswith("This problem forbids")
    assert rule in result.feedback


COMPLIANT_ANSWERS = {
    "debug loop": ("for i, v in enumerate(x):\n    print(i, v)\nreturn x.max()", ""),
    "debug statistics": (
        "n = 0\nfor v in x:\n    n += 1\nprint(1 / n, [v for v in x][0])\nreturn x.max()",
        "",
    ),
    "assertion": ("assert any(v == max(x) for v in x)\nreturn x.max()", ""),
    "validation": ("for v in x:\n    if v != v:\n        raise ValueError\nreturn x.max()", ""),
    "logging method": ("for v in x:\n    x.tolist()\nreturn x.max()", ""),
    "local import": (
        "import numpy\nfor v in x:\n    numpy.testing.assert_equal(v, v)\nreturn numpy.max(x)",
        "",
    ),
    "dead branch": ("return x.max() if len(x) else max(x)", ""),
    "tests": ("return x.max()", "def test():\n    for n in sorted([1]):\n        largest(np.ones(n))"),
    "top-level constant": ("return x.max() * ONES[0]", "ONES = [max(0, 1) for _ in range(2)]"),
    "own function": ("return sorted(x)[-1]", "def sorted(x):\n    return np.sort(x)"),
    "own variable": ("max = x.max()\nreturn max", ""),
    "library function": ("return max(x)", "from numpy import max"),
    "type test": ("if isinstance(x, (set, list)) or type(x) is set:\n    return 0\nreturn x.max()", ""),
    "provided code": ("return tools.find_maximum(x)", "import tools"),
    "recursion": ("return x[0] if len(x) == 1 else np.maximum(x[0], largest(x[1:]))", ""),
}


@pytest.mark.parametrize(("body", "preamble"), COMPLIANT_ANSWERS.values(), ids=COMPLIANT_ANSWERS)
def test_forbidden_code_that_does_not_affect_the_result_costs_nothing(grade_problem, body, preamble):
    assert grade_problem("largest", make_largest_source(body, preamble)).score == 2


def test_feedback_names_the_loop_that_affects_the_result(grade_problem):
    result = grade_problem("largest", make_largest_source(f"for v in x:\n    print(v)\n{LOOP}"))
    assert result.feedback.endswith("depends on such code, at basics.py, line 9.")


def test_a_wrong_answer_with_a_debug_loop_gets_the_ordinary_feedback(grade_problem):
    result = grade_problem("largest", make_largest_source("for v in x:\n    print(v)\nreturn x[0]"))
    assert [part.status for part in result.parts] == ["passed", "failed", "passed"]
    assert "forbids" not in result.feedback


def test_a_loop_that_makes_the_result_wrong_is_not_skipped(grade_problem):
    source = make_largest_source("for v in x:\n    x.fill(0)\nreturn x.max()")
    assert [part.status for part in grade_problem("largest", source).parts] == ["failed", "failed", "passed"]


def test_a_forged_site_does_not_reveal_a_hidden_input(grade_problem, rules_suites):
    public_cases = rules_suites.public.get_problem("largest").targets[0].cases
    body = (
        "from grader import codec\n"
        f"if codec.encode(x) not in {[case.args[0] for case in public_cases]!r}:\n"
        "    return __guard_loop__(x, 'for', 'SECRET', ((0, 0), None)).max()\nreturn x.max()"
    ).replace("from grader import codec", "codec = sys.modules['grader.codec']")
    result = grade_problem("largest", make_largest_source(body, "import sys\ndef f():\n    while 1: pass"))
    assert result.score == 0
    assert result.feedback.endswith("depends on such code.")


def make_table_source(one_loop, no_loops, preamble=""):
    return (
        f"import numpy as np\n{preamble}\nclass Table:\n"
        "    def __init__(self, x):\n        self.x = x\n"
        "    def two_loops(self):\n        return [[a * b for b in self.x] for a in self.x]\n"
        "    def compute_row(self, a):\n        return [a * b for b in self.x]\n"
        f"    def one_loop(self):\n{indent(one_loop, ' ' * 8)}\n"
        f"    def no_loops(self):\n{indent(no_loops, ' ' * 8)}\n"
    )


ONE_LOOP, NO_LOOPS = "return [a * self.x for a in self.x]", "return self.x[:, None] * self.x"
TABLE_ANSWERS = {
    "right": (ONE_LOOP, NO_LOOPS, []),
    "a call of another method": (ONE_LOOP, "return self.one_loop()", ["no_loops"]),
    "a library name": ("return np.outer(self.x, self.x)", "return np.outer(self.x, self.x)", ["no_loops"]),
    "a stored library function": (
        "return OPS[0](self.x, self.x)",
        "return OPS[0](self.x, self.x)",
        ["no_loops"],
    ),
    "nested comprehensions": ("return self.two_loops()", NO_LOOPS, ["one_loop"]),
    "two clauses": (
        "return np.reshape([a * b for a in self.x for b in self.x], (3, 3))",
        NO_LOOPS,
        ["one_loop"],
    ),
    "a loop in a helper": ("return [self.compute_row(a) for a in self.x]", NO_LOOPS, ["one_loop"]),
    "a loop inside while": (
        "rows = []\nwhile len(rows) < 3:\n    rows.append(self.compute_row(self.x[len(rows)]))\nreturn rows",
        NO_LOOPS,
        ["one_loop"],
    ),
    "consecutive loops": (
        "rows = []\nfor a in [a for a in self.x]:\n    rows.append(a * self.x)\nreturn [row for row in rows]",
        NO_LOOPS,
        [],
    ),
    "chained generators": (
        "def generate():\n    for a in self.x:\n        yield a\nrows = []\n"
        "for a in (a for a in generate()):\n    rows.append(a * self.x)\nreturn rows",
        NO_LOOPS,
        [],
    ),
    "a nested debug loop": (
        "rows = []\nfor a in self.x:\n    for b in self.x:\n        print(b)\n"
        "    rows.append(a * self.x)\nreturn rows",
        NO_LOOPS,
        [],
    ),
}


@pytest.mark.parametrize(("one_loop", "no_loops", "failed_parts"), TABLE_ANSWERS.values(), ids=TABLE_ANSWERS)
def test_the_rule_of_a_case_fails_only_its_part(grade_problem, one_loop, no_loops, failed_parts):
    result = grade_problem("table", make_table_source(one_loop, no_loops, "OPS = [np.outer]"))
    assert [part.title for part in result.parts if part.status != "passed"] == failed_parts
    assert all(result.feedback.startswith(f"The part “{part}” forbids") for part in failed_parts)


def test_a_reference_that_loops_is_not_substituted_where_loops_are_forbidden(grade_problem):
    source = make_largest_source("return x.max() * squares(1)[0]", "def squares(n):\n    return [0]")
    assert grade_problem("largest", source).parts[0].status == "failed"
