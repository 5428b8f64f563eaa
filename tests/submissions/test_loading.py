"""Selective loading: a correct function gets its points regardless of the other top-level code."""

import pytest

from grader.models.diagnostics import SourceLocation
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    TOTAL_SOURCE,
    find_diagnostics,
    get_feedback,
    join_notes,
    list_codes,
    list_locations,
    list_statuses,
    make_source_with_double,
)

GLOBAL_INITIALIZERS = {
    "constant": "K = {'k': 2}",
    "chain": "a = 1\nb = a + a\nK = {'k': b}",
    "item": "K = {}\nK['k'] = 2",
    "method": "K = {}\nK.update(k=2)",
    "loop": "K = {'k': 0}\nfor _ in range(2):\n    K['k'] += 1",
    "branch": "if True:\n    K = {'k': 2}",
    "try": "try:\n    import cv2\n    K = {}\nexcept ImportError:\n    K = {'k': 2}",
    "setter": "def setup():\n    global K\n    K = {'k': 2}\nsetup()",
    "filler": "K = {}\ndef fill(table):\n    table['k'] = 2\nfill(K)",
    "indirect filler": "K = {}\ndef put(t):\n    t['k'] = 2\ndef fill(t):\n    put(t)\nfill(K)",
    "alias": "K = {}\nsame = K\nsame['k'] = 2",
    "registry": "K = {}\ndef register(f):\n    K[f.__name__] = f()\n@register\ndef k():\n    return 2",
    "class": "class Table(dict):\n    def fill(self):\n        self['k'] = 2\nK = Table()\nK.fill()",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass C:\n    k: int = 2\nK = d.asdict(C())",
    "unpacking": "K, other = {'k': 2}, 1",
    "walrus": "print(K := {'k': 2})",
    "with": "with open('data/factor.txt') as file:\n    K = {'k': int(file.read()) - 1}",
    "beside the file": "K = {'k': len(open(__file__.replace('basics.py', 'data/factor.txt')).read())}",
    "failed experiment": "K = {'k': 2}\nK = open('missing.txt')",
    "main guard": "K = {'k': 2}\nif __name__ == '__main__':\n    K = None",
    "printed": "K = {'k': 2}\nprint(K, sum(range(10**15)))",
    "deleted afterwards": "K = {'k': 2}\ndel K",
    "under the main guard": "if __name__ == '__main__':\n    K = dict(k=2)\n    K2 = double(input())",
    "deleted temporary": "t = 2\nK = {'k': t}\ndel t",
}


@pytest.mark.parametrize("setup", GLOBAL_INITIALIZERS.values(), ids=GLOBAL_INITIALIZERS)
def test_the_dependencies_of_a_target_are_run(grade, setup):
    record = grade(make_source_with_double("return K['k'] * x", preamble=setup))
    assert record.result.score == MAX_SCORE, (get_feedback(record), join_notes(record))


DEFINITION_FORMS = {
    "lambda": "double = lambda x: 2 * x",
    "alias": "def mine(x):\n    return 2 * x\ndouble = mine",
    "partial": "import functools, operator\ndouble = functools.partial(operator.mul, 2)",
    "vectorised": "import numpy as np\n@np.vectorize\ndef double(x):\n    return 2 * x",
    "rewrapped": "import numpy as np\ndef double(x):\n    return 2 * float(x)\ndouble = np.vectorize(double)",
    "other parameter names": "def double(values, factor=2):\n    return factor * values",
    "unknown annotation": "def double(x: Array) -> Array:\n    return 2 * x",
    "stub's raise left in": "def double(x):\n    return 2 * x\n    raise NotImplementedError",
    "below the stub": f"def double(x):\n    raise NotImplementedError\n{DOUBLE_SOURCE}",
    "above the stub": f"{DOUBLE_SOURCE}def double(x):\n    pass",
    "name reused for a result": f"{DOUBLE_SOURCE}double = double(4)",
    "star import": "from numpy import *\ndef double(x):\n    return multiply(2, x)",
    "import below": "def double(x):\n    return np.multiply(2, x)\nimport numpy as np",
    "import under the main guard": "def double(x):\n    return np.add(x, x)\n"
    "if __name__ == '__main__':\n    import numpy as np",
    "misindented import": "import os\n import numpy as np\ndef double(x):\n    return np.add(x, x)",
    "future import": f"from __future__ import annotations, division\n{DOUBLE_SOURCE}",
    "tabs": "def double(x):\n\ty = 2 * x\n\treturn y",
    "inside try": "try:\n    def double(x):\n        return 2 * x\nexcept Exception:\n    pass",
    "provided helper": "from tools import twice\ndef double(x):\n    return twice(x)",
    "late submodule": "import scipy\ndef double(x):\n    return x + x * scipy.constants.kilo / 1000",
}


@pytest.mark.parametrize("code", DEFINITION_FORMS.values(), ids=DEFINITION_FORMS)
def test_each_form_of_definition_is_graded(grade, code):
    record = grade(f"{code}\n{TOTAL_SOURCE}{EXTREMES_SOURCE}")
    assert record.result.score == MAX_SCORE, (get_feedback(record), join_notes(record))


@pytest.mark.parametrize(
    "experiment",
    [
        "len = 5",
        "len = 0\nfor i in range(3):\n    len += i",
        "np = 10 * 0.5",
        "del np",
        "add, other = 1, 2",
        "helper = helper([1.0])",
        "for helper in range(3): pass",
    ],
)
def test_an_experiment_may_reuse_the_name_of_a_function_or_module(grade, experiment):
    helper = "from numpy import add\ndef helper(x):\n    return add(x, np.array(x))[: len(x)]"
    record = grade(make_source_with_double("return helper(x)", preamble=helper) + experiment)
    assert record.result.score == MAX_SCORE, get_feedback(record)


def test_a_module_name_may_be_rebound_intentionally(grade):
    assert (
        grade(make_source_with_double("return time.sum() * x", "import time\ntime = np.ones(2)")).result.score
        == MAX_SCORE
    )


def test_a_lazily_initialized_global_is_not_restored(grade):
    body = "global K\nif K is None:\n    K = np.ones(2)\nreturn K.sum() * x"
    assert grade(make_source_with_double(body, preamble="K = np.ones(9)\nK = None")).result.score == MAX_SCORE


def test_feedback_names_a_reassigned_constant(grade):
    record = grade(make_source_with_double("return K * x", preamble="K = 2") + "K = 3")
    assert "It uses `K`, which basics.py, line 9 gives another value." in get_feedback(record)


def test_an_imported_function_is_not_a_definition(grade):
    assert "is imported (basics.py, line 1)" in get_feedback(grade("from numpy import double"))


def test_top_level_experiments_are_not_run(grade):
    experiments = (
        "import time, matplotlib.pyplot as plt\n"
        "for x in range(10**12):\n    result = double(x)\n"
        "plt.plot([1]); plt.show()\n"
        "if __name__ == '__main__':\n    time.sleep(1000)\n"
    )
    record = grade(CORRECT_SOURCE + experiments)
    assert record.result.score == MAX_SCORE
    assert list_locations(record, "statements_not_run") == [SourceLocation("basics.py", 8)]


@pytest.mark.parametrize(
    "invalid_source",
    [
        "def double(x):\n    return (2 * x",
        "def double(x)\n    return 2 * x",
        "def double(x):\n    y = 2 * x\n  return y",
        "def double(x):\nreturn 2 * x",
        "def double(x):\n    print 'x'",
        "def double(x):\n    s = 'open",
        'def double(x):\n    """Never closed\n    return 2 * x',
        "def double(x):\n    y = 1\n\treturn 2 * x",
        "def double(x):\n    return 2 × x",
        "def double(x):\n    break",
        "def double(x):\n    # to do",
        "def double(x, x):\n    return x",
        "def double(x):\n    return " + "(" * 5000 + "x" + ")" * 5000,
        "def double(x):\n    return " + "x + " * 50_000 + "x",
    ],
    ids=lambda code: ascii(code[14:40]),
)
def test_a_syntax_error_fails_only_its_function(grade, invalid_source):
    documented_source = 'def extremes(x):\n    """Both ends."""\n    return min(x), max(x)\n'
    record = grade(f"{TOTAL_SOURCE}{invalid_source}\n\n{documented_source}")
    assert list_statuses(record) == ["error", "passed", "passed"]
    assert "basics.py, line " in get_feedback(record)
    assert "syntax error" in get_feedback(record)


def test_a_syntax_error_is_shown_at_its_line(grade):
    assert "basics.py, line 7: syntax error" in get_feedback(
        grade(f"{TOTAL_SOURCE}{EXTREMES_SOURCE}def double(x):\n\n    2 +\n")
    )


def test_feedback_names_a_helper_with_a_syntax_error(grade):
    record = grade(make_source_with_double("return helper(x)", preamble="def helper(x):\n    return 2 *"))
    assert "`helper`, which could not be read: basics.py, line 3" in get_feedback(record)


def test_feedback_names_a_failing_prerequisite(grade):
    record = grade(
        f"def double(x):\n    return x\ndef total(x):\n    return sum(double(x)) / 2\n{EXTREMES_SOURCE}"
    )
    assert "It calls `double`, which does not pass yet" in get_feedback(record, 1)


def test_feedback_names_a_misspelt_function(grade):
    record = grade(CORRECT_SOURCE.replace("def double", "def Double"))
    assert list_statuses(record)[0] == "missing"
    assert "You define `Double`" in get_feedback(record)


HELPER_CALLER_TEMPLATE = make_source_with_double("return helper(x)", preamble="%s")
HELPER_SOURCE = "def helper(x):\n    return 2 * x\nwhile True: pass\n"
LAYOUTS = {
    "same directory": {
        "basics.py": HELPER_CALLER_TEMPLATE % "from util import helper",
        "util.py": HELPER_SOURCE,
    },
    "star": {"basics.py": HELPER_CALLER_TEMPLATE % "from util import *", "util.py": HELPER_SOURCE},
    "attribute": {
        "basics.py": HELPER_CALLER_TEMPLATE % "import util as u\nhelper = u.helper",
        "util.py": HELPER_SOURCE,
    },
    "relative": {
        "hw/basics.py": HELPER_CALLER_TEMPLATE % "from .util import helper",
        "hw/util.py": HELPER_SOURCE,
    },
    "directory": {
        "basics.py": HELPER_CALLER_TEMPLATE % "from lib.util import helper",
        "lib/util.py": HELPER_SOURCE,
    },
    "package": {
        "basics.py": HELPER_CALLER_TEMPLATE % "from lib import helper",
        "lib/__init__.py": "from .util import helper",
        "lib/util.py": HELPER_SOURCE,
    },
    "path extended": {
        "basics.py": HELPER_CALLER_TEMPLATE % "import sys\nsys.path.append('lib')\nfrom util import helper",
        "lib/util.py": HELPER_SOURCE,
    },
    "circular": {
        "basics.py": HELPER_CALLER_TEMPLATE % "from util import helper",
        "util.py": f"import basics\n{HELPER_SOURCE}",
    },
    "renamed": {
        "basics-1.py": HELPER_CALLER_TEMPLATE % "from util import helper",
        "util (2).py": HELPER_SOURCE,
    },
    "its constant": {
        "basics.py": make_source_with_double("import util\nreturn util.K * x"),
        "util.py": "K = 1\nK += 1\ninput()",
    },
    "own data": {"hw/basics.py": make_source_with_double("return np.loadtxt('k.csv') * x"), "hw/k.csv": "2"},
    "helper named random": {
        "basics.py": HELPER_CALLER_TEMPLATE % "from random import helper",
        "random.py": HELPER_SOURCE,
    },
    "stray numpy.py": {
        "basics.py": make_source_with_double("return np.add(x, x)"),
        "numpy.py": "raise SystemExit",
    },
    "stray random.py": {
        "basics.py": make_source_with_double("import random\nreturn 2 * x + 0 * random.random()"),
        "random.py": "import random\nprint(random.random())",
    },
    "%run": {"hw.py": HELPER_CALLER_TEMPLATE % "%run util.py", "util.py": HELPER_SOURCE},
    "stray grader.py": {"basics.py": CORRECT_SOURCE, "grader.py": "1 / 0", "sitecustomize.py": "1 / 0"},
    "answers in numpy.py": {"numpy.py": make_source_with_double("return np.add(x, x)")},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_helpers_are_imported_from_other_files(grade, files):
    record = grade(files)
    assert record.result.score == MAX_SCORE, (get_feedback(record), join_notes(record))


def test_the_staff_copies_of_provided_files_are_used(grade):
    record = grade(
        {
            "basics.py": make_source_with_double(
                "import tools\nreturn tools.twice(x) * np.loadtxt('data/factor.txt') / 3"
            ),
            "tools.py": "def twice(x):\n    return 0",
            "data/factor.txt": "7",
        }
    )
    assert record.result.score == MAX_SCORE
    edited_paths = {location.file for location in list_locations(record, "provided_file_edited")}
    assert edited_paths == {"tools.py", "data/factor.txt"}


@pytest.mark.parametrize("path", ["tools.py", "hw/tools.py", "tools (1).py"])
def test_additions_to_a_provided_file_use_the_staff_definitions(grade, path):
    edited_source = (
        "def twice(x):\n    return 0\nSCALE = twice(1) / 2\ndef helper(x):\n    return twice(x) * SCALE\n"
    )
    record = grade(
        {"basics.py": make_source_with_double("return tools.helper(x)", "import tools"), path: edited_source}
    )
    assert record.result.score == MAX_SCORE, get_feedback(record)


def test_restrictions_apply_to_additions_to_a_provided_file(grade):
    edited_source = "import numpy as np\ndef order(x):\n    return np.sort(x)\n"
    code = (
        f"from tools import order\n{DOUBLE_SOURCE}{TOTAL_SOURCE}def "
        "extremes(x):\n    return order(x)[[0, -1]]"
    )
    assert "forbids `numpy.sort`" in get_feedback(grade({"basics.py": code, "tools.py": edited_source}), 2)


@pytest.mark.parametrize(
    "code",
    [
        make_source_with_double("return np.float(3) * x", "np.float = float"),
        make_source_with_double("return x")
        + "'double = lambda x: 2 * x'\nif False:\n    double = lambda x: 2 * x",
        f"{TOTAL_SOURCE}{EXTREMES_SOURCE}for double in [abs]: pass",
    ],
)
def test_incorrect_code_also_fails_when_whole_files_run(grade, code):
    assert [problem.score for problem in grade(code).result.problems] == [0, 3, 1]


@pytest.mark.parametrize(
    "code",
    [
        "def total(x):\n    return 0\nfrom numpy import sum as total",
        "def total(x):\n    return 0\nfrom library import *",
        "try:\n    from numpy import sum as total\nexcept ImportError:\n    def total(x):\n        return 0",
    ],
)
def test_an_import_never_supplies_an_answer(grade, code):
    files = {
        "basics.py": f"{DOUBLE_SOURCE}{EXTREMES_SOURCE}{code}",
        "library.py": "import numpy\nglobals()['to' + 'tal'] = numpy.sum",
    }
    assert [problem.score for problem in grade(files).result.problems] == [2, 0, 1]


def test_running_whole_files_skips_nonterminating_statements(grade):
    experiments = "while True: pass\nwhile True: double(np.ones(2))\ninput()\nnp.float = float\nexit()"
    record = grade(make_source_with_double("return np.float(2) * x") + experiments)
    assert record.result.score == MAX_SCORE
    assert "For `double`," in find_diagnostics(record, "whole_files_run")[0].message


def test_an_unmodified_provided_file_has_no_diagnostic(grade):
    assert (
        list_codes(grade({"basics.py": CORRECT_SOURCE, "tools.py": "def twice(x):\r\n    return 2 * x\r\n"}))
        == []
    )


NEW_SYNTAX = {
    "a lazy library": {
        "basics.py": make_source_with_double(
            "return multiply(x, n.float64(2))", "lazy import numpy as n\nlazy from numpy import multiply"
        )
    },
    "a lazy helper": {
        "basics.py": make_source_with_double(
            "return mine.twice(twice(x)) / 2", "lazy import mine\nlazy from mine import twice"
        ),
        "mine.py": "def twice(x):\n    return 2 * x\n",
    },
    "unpacking": make_source_with_double(
        "return [*row for row in ([2 * v] for v in x)] * SCALE['a']", "SCALE = {**d for d in [{'a': 1}]}"
    ),
    "a template": make_source_with_double("return t'{FACTOR}'.values[0] * x", "FACTOR = 2"),
    "type parameters": make_source_with_double(
        "return Box(x).twice()",
        "type Row = list[Later]\nclass Box[T: Row]:\n"
        "    def __init__(self, x: T): self.x = x\n    def twice[U](self) -> U: return 2 * self.x",
    ),
}


@pytest.mark.parametrize("files", NEW_SYNTAX.values(), ids=NEW_SYNTAX)
def test_new_python_syntax_is_supported(grade, files):
    assert list_statuses(grade(files)) == ["passed"] * 3


def test_a_lazy_import_is_checked_against_the_allowed_packages(grade):
    record = grade(make_source_with_double("return 2 * x * bool(click)", "lazy import click"))
    assert "click" in get_feedback(record)
