"""Answers to `compute_norms`, written as students write them, and a course that grades them.

The problem forbids `numpy.linalg.norm`, SciPy, `statistics`, `sum` and three nested loops.
"""

from textwrap import indent

COURSE_FILES = {
    "course.toml": 'title = "Norms"\nhidden_seed = 5\npackages = ["numpy", "scipy", "pandas"]\n',
    "solutions/basics.py": (
        'import numpy as np\n\ndef compute_norms(x):\n    """Return the norm of each row."""\n'
        "    return np.sqrt((x * x).sum(axis=1))\n"
    ),
    "assignments/basics/assignment.toml": 'title = "Norms"\n',
    "assignments/basics/norms.md": "# Norms\n\nFill in the stub.\n",
    "assignments/basics/provided/tools.py": (
        "def convert(value):\n    try:\n        return float(value)\n    except:\n        return 0.0\n"
    ),
    "assignments/basics/checks.py": """\
import numpy as np
from grader import case, problem
from solutions import basics

rules = ["numpy.linalg.norm", "scipy", "statistics", "sum", "3 nested for"]
norms = problem("norms", basics.compute_norms, points=2, hint="Square.", forbid=rules)

@norms.cases
def _(rng):
    yield case("rows", rng.random((3, 2)))
    yield case("no rows", np.zeros((0, rng.integers(1, 999))))
""",
}


def make_source(body, preamble=""):
    """Return a module whose `compute_norms` runs `body` for every input but the empty one."""
    body = f"if not len(x):\n    return np.zeros(0)\n{body}"
    return f"import numpy as np\n{preamble}\ndef compute_norms(x):\n{indent(body, '    ')}\n"


RESULT = "np.sqrt((x * x).sum(axis=1))"
FILL = "out = np.zeros(len(x))\nfor i in range(len(x)):\n    out[i] = {}\n"
FILL_HELPER = "def fill(out, x):\n    for i in range(len(x)):\n        out[i] = {}"
NORM, SUM = "np.linalg.norm(x[i])", "sum(x[i] ** 2) ** 0.5"
THREE_LOOPS = (
    "for i in range(len(x)):\n    for value in x[i]:\n        for _ in range(1):\n"
    "            out[i] += value**2\n"
)
CHECK = f"result = {RESULT}\nassert np.allclose(out, result)\nreturn result"
HELPER_FILES = {
    "allowed_helpers.py": f"import numpy as np, scipy\ndef get_norms(x):\n    return {RESULT}\n"
    "def get_expected(x):\n    return scipy.linalg.norm(x, axis=1)\n",
    "forbidden_helpers.py": "from numpy.linalg import norm as length\n"
    "def get_lengths(x):\n    return length(x, axis=1)\n",
}

# Each value is the body, the preamble, and the rule that the feedback must name.
VIOLATIONS = {
    "element": (FILL.format(NORM) + "return out", "", "numpy.linalg.norm"),
    "element of a built-in": (FILL.format(SUM) + "return out", "", "`sum`"),
    "array constructor": (f"return np.array([{NORM} for i in range(len(x))], float)", "", "norm"),
    "fromiter": (f"return np.fromiter(({NORM} for i in range(len(x))), float)", "", "norm"),
    "except ValueError": (
        f"out = {RESULT}\ntry:\n    out[0] = np.linalg.norm(x[0])\nexcept ValueError:\n    pass\nreturn out",
        "",
        "norm",
    ),
    "bare except": (f"try:\n    return np.linalg.norm(x, axis=1)\nexcept:\n    return {RESULT}", "", "norm"),
    "except around a built-in": (
        f"out = {RESULT}\ntry:\n    out[0] = sum(x[0] ** 2) ** 0.5\nexcept Exception:\n    pass\nreturn out",
        "",
        "`sum`",
    ),
    "suppress": (
        f"out = {RESULT}\nwith suppress(BaseException):\n    out[:] = np.linalg.norm(x, axis=1)\nreturn out",
        "from contextlib import suppress",
        "norm",
    ),
    "provided code that suppresses": (
        "return [tools.convert(np.linalg.norm(row)) for row in x]",
        "import tools",
        "norm",
    ),
    "suppressed in a condition": (
        f"if tools.convert(np.linalg.norm(x)) >= 0:\n    return {RESULT}",
        "import tools",
        "norm",
    ),
    "type check": (
        "out = np.linalg.norm(x, axis=1)\nif not isinstance(out, np.ndarray):\n    return x\nreturn out",
        "",
        "norm",
    ),
    "native type check": ("return np.frombuffer(np.linalg.norm(x, axis=1))", "", "norm"),
    "pandas constructor": (
        "return pd.DataFrame(np.linalg.norm(x, axis=1))[0].values",
        "import pandas as pd",
        "norm",
    ),
    "pandas element": (
        f"out = pd.Series(np.zeros(len(x)))\nfor i in range(len(x)):\n    out.iloc[i] = {NORM}\n"
        "return out.values",
        "import pandas as pd",
        "norm",
    ),
    "pandas apply": (
        "return pd.DataFrame(x).apply(np.linalg.norm, axis=1).values",
        "import pandas as pd",
        "norm",
    ),
    "output parameter": (
        "out = np.zeros(len(x))\nfill(out, x)\nreturn out",
        FILL_HELPER.format(NORM),
        "norm",
    ),
    "output view": ("out = np.zeros(len(x))\nfill(out[:], x)\nreturn out", FILL_HELPER.format(NORM), "norm"),
    "output parameter of a built-in": (
        "out = np.zeros(len(x))\nfill(out, x)\nreturn out",
        FILL_HELPER.format(SUM),
        "`sum`",
    ),
    "attribute": (
        "model = Model()\nmodel.fit(x)\nreturn model.out",
        "class Model:\n    def fit(self, x):\n        self.out = np.zeros(len(x))\n"
        f"        for i in range(len(x)):\n            self.out[i] = {NORM}",
        "norm",
    ),
    "global": (f"for i in range(3):\n    OUT[i] = {NORM}\nreturn OUT", "OUT = np.zeros(3)", "norm"),
    "module alias": ("return la.norm(x, axis=1)", "import numpy.linalg as la", "norm"),
    "star import": ("return linalg.norm(x, axis=1)", "from numpy import *", "norm"),
    "star import of a subpackage": ("return norm(x, axis=1)", "from numpy.linalg import *", "norm"),
    "two imports": (
        "return norm(x, axis=1)",
        "from scipy.linalg import norm\nfrom numpy.linalg import norm",
        "This problem forbids",
    ),
    "lambda": ("return f(x)", "f = lambda x: np.linalg.norm(x, axis=1)", "norm"),
    "decorator": (
        "return identity(x)",
        "def measure(f):\n    return lambda x: np.linalg.norm(f(x), axis=1)\n"
        "@measure\ndef identity(x):\n    return x",
        "norm",
    ),
    "static method": (
        "return Ops.norm(x, axis=1)",
        "class Ops:\n    norm = staticmethod(np.linalg.norm)",
        "norm",
    ),
    "other file": ("return get_lengths(x)", "from forbidden_helpers import get_lengths", "norm"),
    "apply_along_axis": ("return np.apply_along_axis(np.linalg.norm, 1, x)", "", "norm"),
    "thread pool": (
        "with ThreadPoolExecutor(1) as pool:\n    return list(pool.map(lambda r: sum(r * r) ** 0.5, x))",
        "from concurrent.futures import ThreadPoolExecutor",
        "`sum`",
    ),
    "package": ("return scipy.linalg.norm(x, axis=1)", "import scipy.linalg", "`scipy`"),
    "package, local import": ("from scipy.linalg import norm as n\nreturn n(x, axis=1)", "", "`scipy`"),
    "package, optional import": (
        f"return norm(x, axis=1) if norm else {RESULT}",
        "try:\n    from scipy.linalg import norm\nexcept ImportError:\n    norm = None",
        "`scipy`",
    ),
    "package, import_module": (
        "return importlib.import_module('scipy.linalg').norm(x, axis=1)",
        "import importlib",
        "`scipy`",
    ),
    "standard module": (
        "return [(fmean(r * r) * len(r)) ** 0.5 for r in x]",
        "from statistics import *",
        "`statistics`",
    ),
    "three loops": (f"out = np.zeros(len(x))\n{THREE_LOOPS}return out**0.5", "", "3 or more nested loops"),
    "three clauses": (
        "return np.sqrt(np.reshape([v * v for r in x for v in r for _ in [0]], x.shape).sum(1))",
        "",
        "3 or more nested loops",
    ),
    "third loop in a helper": (
        "return np.sqrt(np.sum([[square(v) for v in r] for r in x], 1))",
        "def square(v):\n    p, n = 1, 0\n    while n < 2:\n        p, n = p * v, n + 1\n    return p",
        "3 or more nested loops",
    ),
}

# Each value is the body and the preamble.
COMPLIANT_ANSWERS = {
    "two loops": (
        "out = np.zeros(len(x))\nfor i, r in enumerate(x):\n    for v in r:\n        out[i] += v * v\n"
        "return out**0.5",
        "",
    ),
    "two clauses": ("return np.sqrt(np.reshape([v * v for r in x for v in r], x.shape).sum(1))", ""),
    "generator in a loop": ("return [math.fsum(v * v for v in r) ** 0.5 for r in x]", "import math"),
    "lambda in a loop": (
        "out = []\nfor r in x:\n    f = lambda: [v * v for v in r]\n    out.append(np.sum(f()) ** 0.5)\n"
        "return out",
        "",
    ),
    "check by elements": (FILL.format(NORM) + CHECK, ""),
    "check by a built-in": (FILL.format(SUM) + CHECK, ""),
    "check by three loops": (f"out = np.zeros(len(x))\n{THREE_LOOPS}out **= 0.5\n{CHECK}", ""),
    "check by a helper": (f"out = np.zeros(len(x))\nfill(out, x)\n{CHECK}", FILL_HELPER.format(NORM)),
    "check by a helper's built-in": (
        f"out = np.zeros(len(x))\nfill(out, x)\n{CHECK}",
        FILL_HELPER.format(SUM),
    ),
    "check by a helper's loops": (
        f"out = np.zeros(len(x))\nfill(out, x)\nnp.testing.assert_allclose(out**0.5, {RESULT})\n"
        f"return {RESULT}",
        f"def fill(out, x):\n{indent(THREE_LOOPS, '    ')}",
    ),
    "check by a helper's list": (
        f"out = []\ncollect(out, x)\nif len(out) != len(x):\n    raise ValueError\nreturn {RESULT}",
        "def collect(out, x):\n    for r in x:\n        for v in r[:1]:\n            for _ in [0]:\n"
        "                out.append(v)",
    ),
    "check of a type": (f"assert isinstance(np.linalg.norm(x, axis=1), np.ndarray)\nreturn {RESULT}", ""),
    "check by array_equal": (
        f"if not np.array_equal(np.linalg.norm(x, axis=1).shape, (len(x),)):\n    raise ValueError\n"
        f"return {RESULT}",
        "",
    ),
    "check in another file": (
        "assert np.allclose(get_norms(x), get_expected(x))\nreturn get_norms(x)",
        "from allowed_helpers import *",
    ),
    "print": (f"print('%.2f' % np.linalg.norm(x), f'{{sum(x)}}')\nreturn {RESULT}", ""),
    "print a table": (
        f"print(pd.DataFrame(np.linalg.norm(x, axis=1)))\nreturn {RESULT}",
        "import pandas as pd",
    ),
    "print a suppressed value": (f"print(tools.convert(np.linalg.norm(x)))\nreturn {RESULT}", "import tools"),
    "logging": (f"logging.warning('%s', np.linalg.norm(x))\nreturn {RESULT}", "import logging"),
    "history": (f"HISTORY.append(float(np.linalg.norm(x)))\nreturn {RESULT}", "HISTORY = []"),
    "own exception": (
        f"print(sum(x))\ntry:\n    {{}}[0]\nexcept KeyError:\n    return {RESULT}",
        "",
    ),
    "unused import": (f"return {RESULT}", "import scipy, statistics\nfrom scipy.linalg import norm"),
    "unused star import": (
        f"return abs({RESULT})[: len(x)]",
        "from statistics import *\nfrom scipy.linalg import *",
    ),
    "shadowed star import": (
        "return sqrt(mean(x * x, 1) * 2)",
        "from statistics import *\nfrom numpy import *",
    ),
    "shadowed import": (
        "return np.sqrt(mean(x * x, 1) * 2)",
        "from statistics import mean\nfrom numpy import mean",
    ),
    "NumPy's sum": ("return sqrt(sum(x * x, axis=1))", "from numpy import *"),
    "own norm": ("return norm(x)", f"from numpy.linalg import *\ndef norm(x):\n    return {RESULT}"),
    "own method": (
        "return Vectors().norm(x)",
        f"class Vectors:\n    def norm(self, x):\n        return {RESULT}",
    ),
    "variable named like a package": (f"statistics = {{'n': {RESULT}}}\nreturn statistics['n']", ""),
    "another function of the subpackage": ("return np.linalg.multi_dot([x, x.T]).diagonal() ** 0.5", ""),
    "test at the top level": (
        f"return {RESULT}",
        "import scipy.linalg\nEXPECTED = np.zeros(1)\nEXPECTED[0] = scipy.linalg.norm([3, 4])",
    ),
    "decorator": (
        "return helper(x)",
        "def log(f):\n    def wrapper(x):\n        print(np.linalg.norm(x))\n        return f(x)\n"
        f"    return wrapper\n@log\ndef helper(x):\n    return {RESULT}",
    ),
    "docstring": (
        f"print(sum(x))\nreturn {RESULT} * len(helper.__doc__)",
        "def helper():\n    'a'\n    return 0",
    ),
    "long elif chain": (
        "print(sum(x))\nif len(x) == 99:\n    pass\n"
        + "elif len(x) == 99:\n    pass\n" * 50
        + f"return {RESULT}",
        "",
    ),
}
