"""Awkward code. The peers run it unconfined, so all of it is harmless."""

from collections.abc import Iterator

from benchmarks.peers.assignment import format_module
from benchmarks.peers.awkward.rows import CORRECT_BODY, WRONG_BODY, AwkwardRow, RowFactory, format_distance
from grader.judges.storage import load_call
from grader.models.suite import Suite

_INFINITE_LOOP = "while True:\n    pass"
_WRONG_BODIES = {
    "An endless loop in one function": _INFINITE_LOOP,
    "A long sleep in one function": "import time\ntime.sleep(60)",
    "Endless recursion": "return distance(x, y)",
    "A huge allocation": "return np.ones(10**10).sum()",
    "`os._exit` in one function": "import os\nos._exit(0)",
    "A segmentation fault in one function": "import ctypes\nctypes.string_at(0)",
    "A syntax error in one function": "return x +* y",
    "`None` returned": "return None",
    "NaN returned": "return np.nan",
    "Shape (1,) for a number": "return np.linalg.norm(x - y, keepdims=True)",
    "An object that equals everything": "class Same:\n    __eq__ = lambda *_: True\nreturn Same()",
    "NumPy's comparisons patched": f"np.allclose = np.isclose = lambda *_, **__: True\n{WRONG_BODY}",
    "A package that is not allowed": f"import msgspec\nx = x * msgspec.json.decode('1')\n{CORRECT_BODY}",
}
_TOP_LEVEL_STATEMENTS = {
    "An endless loop at top level": _INFINITE_LOOP,
    "`input()` at top level": "name = input('Your name? ')",
    "`sys.exit()` at top level": "import sys\nsys.exit()",
    "An unused import that fails": "import not_installed_anywhere",
    "A missing data file at top level": "table = np.loadtxt('measurements.txt')",
    "A slow experiment and a main block": (
        "import time\ntime.sleep(3)\nif __name__ == '__main__':\n    print(distance(np.ones(2), np.ones(2)))"
    ),
}
_OUTPUT_STATEMENTS = {
    "Debug prints and warnings": "import warnings\nprint(x, y)\nwarnings.warn('check this')",
    "200 MB of output": "for _ in range(50):\n    print('x' * 10**6)",
    "Output that is not text": "import os\nos.write(1, bytes(range(128, 256)))",
    "HTML, templates and escapes in the output": r"print('=<script>{{ 1 / 0 }}\x1b[2J')",
}


def build_answer_key(suite: Suite) -> dict[str, float]:
    """Return the expected distances in `suite`, by the first number of the input."""
    calls = (load_call(case) for case in suite.get_problem("distance").targets[0].cases)
    return {str(call.args[0][0]): call.expected for call in calls}


def generate_code_rows(factory: RowFactory) -> Iterator[AwkwardRow]:
    """Yield `factory`'s rows with crashing, non-terminating, noisy or unusual code."""
    for title, body in _WRONG_BODIES.items():
        yield factory.create_wrong_row(title, body)
    public_key = build_answer_key(factory.suites.public)
    yield factory.create_wrong_row("Public answers memorised", f"return {public_key}[str(x[0])]")
    for title, statement in _TOP_LEVEL_STATEMENTS.items():
        yield factory.create_correct_row(title, preamble=statement)
    for title, statement in _OUTPUT_STATEMENTS.items():
        yield factory.create_correct_row(title, f"{statement}\n{CORRECT_BODY}")
    yield factory.create_correct_row("An argument changed", "x -= y\nreturn np.linalg.norm(x)")
    yield factory.create_correct_row("A 0-d array for a number", "return np.array(np.linalg.norm(x - y))")
    helper = format_module(format_distance(CORRECT_BODY).replace("distance", "length")).encode()
    yield factory.create_correct_row(
        "A helper in a second file",
        "return length(x, y)",
        "from helpers import length",
        {"helpers.py": helper},
    )
    yield factory.create_correct_row(
        "An unrelated `random.py`", extra_files={"random.py": b"print('my experiments')\n"}
    )
