"""An imported course whose master has functions, a class and random state, for check files to extend."""

from textwrap import dedent

import grader
from tests.support.common import replace_in_file
from tests.support.imported_courses import import_cells
from tests.support.nbgrader_masters import make_answer_cell, make_locked_cell, make_test_cell

ANSWERS = {
    "squares": "def squares(n):\n    return [index**2 for index in range(1, n + 1)]",
    "total": "def total(n):\n    return sum(squares(n)) / helpers.DIVISOR",
    "even": "def is_even(n):\n    return n % 2 == 0",
    "stack": """class Stack:
    def __init__(self):
        self.items = []
    def push(self, item):
        self.items.append(item)
    def pop(self):
        return self.items.pop()""",
    "draw": "squares = None\nsample = np.random.rand()",
}
TOTAL_TEST = """
    assert total(0) == 0
    ### BEGIN HIDDEN TESTS
    assert abs(total(4) - 3.0) < 1e-9
    ### END HIDDEN TESTS
"""


def make_solution_cell(grade_id):
    """Return the answer cell `grade_id`, whose release has only its first line if that is a definition."""
    header, _, body = ANSWERS[grade_id].partition("\n")
    if header.endswith(":"):
        return make_answer_cell(grade_id, f"{header}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION")
    return make_answer_cell(grade_id, ANSWERS[grade_id])


CELLS = [
    make_locked_cell("imports", "import numpy as np\nimport helpers\nnp.random.seed(5)\ncalls = []"),
    make_solution_cell("squares"),
    make_test_cell("correct_squares", "assert squares(3) == [1, 4, 9]", points=6),
    make_solution_cell("total"),
    make_test_cell("correct_total", TOTAL_TEST, points=2),
    make_solution_cell("even"),
    make_test_cell("parity", "assert is_even(2) == True", points=0),
    make_solution_cell("stack"),
    make_test_cell("stacking", "assert Stack().items == []", points=2),
    make_solution_cell("draw"),
    make_test_cell("state", "assert sample == np.random.RandomState(5).rand()\nassert len(calls) < 9"),
]
FULL_SCORES = {"correct_squares": 6, "correct_total": 2, "parity": 0, "stacking": 2, "state": 1}
CHECKS = """
    from grader import case, extend

    WEIGHTS = {"random sizes": 2, "notebook tests": 3}
    squares = extend("correct_squares", "squares", hint="Start at 1.", weights=WEIGHTS)
    total = extend("correct_total", "total")
    parity = extend("parity", "is_even")
    stack = extend("stacking", "Stack")
    extend("state", hint=["Draw once.", "Use `rand`."])


    @squares.cases
    def _(rng):
        for _ in range(3):
            yield case("random sizes", int(rng.integers(5, 500)))
        yield case("edge cases", "text", raises=TypeError)
        yield case("edge cases", -int(rng.integers(1000, 10**6)))


    @squares.mistake("The range starts at 0.")
    def _(n):
        return [index**2 for index in range(n + 0)]


    @squares.alternative
    def _(n):
        return [] if n < 1 else [*squares(n - 1), n * n]


    @total.mistake("You multiply by the divisor.")
    def _(n):
        return sum(squares(n)) * 10.0


    @parity.mistake("You test for odd numbers.")
    def _(n):
        return n % 2 == 1


    @stack.scenario
    def push_and_pop(code, items):
        instance = code.Stack()
        for item in items:
            instance.push(item)
        return [instance.pop() for _ in items]


    @stack.cases
    def _(rng):
        yield case("order", rng.permutation(50)[:6].tolist(), scenario=push_and_pop)
"""


def import_master(directory):
    """Import `CELLS` as the assignment `hw` of a course in `directory`, and return that course."""
    course, result = import_cells(directory, CELLS, {"helpers.py": "DIVISOR = 10\n"})
    replace_in_file(result.directory / "assignment.toml", "cpu_seconds = 30", "cpu_seconds = 1")
    return course


def build_with_checks(course, source):
    """Write `source` as the check file of `hw` in `course`, and return the built assignment."""
    (course.root / "assignments/hw/checks.py").write_text(dedent(source).lstrip("\n"))
    return grader.build(course, "hw", jobs=1)[0]
