"""The starter modules: what a stub keeps of its reference, with and without solution markers."""

import ast
from textwrap import dedent

import pytest

import grader
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_outline
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.stubs import generate_starter
from grader.errors import BuildError
from tests.support.common import write_files


@pytest.fixture
def generate(tmp_path):
    """A function that returns the starter of `source` for the target `names`. Capitals mark variables."""

    def generate_for_source(source, *names, files=None, settings=""):
        declarations = ["import grader", "from solutions import *"]
        statements = {}
        for qualified_name in names:
            module, _, name = qualified_name.rpartition(".")
            module = module or "work"
            arguments = (
                f'variable("{name}", {module}' if name.isupper() else f'problem("{name}", {module}.{name}'
            )
            declarations += [
                f"from solutions import {module}",
                f'{name}_ = grader.{arguments}, points=1, hint="h")',
            ]
            statements[f"assignments/first/{name}.md"] = "# Title"
        write_files(
            tmp_path,
            {
                "course.toml": 'title = "Course"\nhidden_seed = 11',
                "assignments/first/assignment.toml": f'title = "First"\n{settings}',
                "assignments/first/checks.py": "\n".join(declarations),
                "solutions/work.py": source if "\r" in source else dedent(source).lstrip(),
                **statements,
                **(files or {}),
            },
        )
        assignment = next(item for item in grader.open_course(tmp_path).assignments() if item.name == "first")
        with enable_course_imports(assignment):
            return generate_starter(CourseSource(assignment), load_outline(assignment))

    return generate_for_source


def assert_module_equals(starter, expected_source):
    assert starter.modules["work.py"] == dedent(expected_source).lstrip()
    exec(starter.modules["work.py"], {"__name__": __name__})


def test_a_class_keeps_its_interface_and_loses_its_bodies(generate):
    source = '''
        import math
        from dataclasses import dataclass, field
        from statistics import fmean

        SIZE = 3
        SECRET = 7

        @dataclass
        class Window(object):
            """The latest values."""

            size: int = SIZE  # at most
            values: list = field(default_factory=lambda: [])

            def __len__(self): return SECRET

            @property
            def mean(self):
                """Their mean."""
                # The secret method.
                return fmean(self._trim()) * math.e

            def _trim(self):
                return self.values[-self.size:]

            def _add(self, value):
                self.values.append(value)

            add = _add
    '''
    expected_source = '''
        import math
        from dataclasses import dataclass
        from dataclasses import field


        SIZE = 3


        @dataclass
        class Window(object):
            """The latest values."""

            size: int = SIZE  # at most
            values: list = field(default_factory=lambda: [])

            def __len__(self):
                raise NotImplementedError

            @property
            def mean(self):
                """Their mean."""
                raise NotImplementedError

            def _add(self, value):
                raise NotImplementedError

            add = _add
    '''
    assert_module_equals(generate(source, "Window"), expected_source)


def test_a_graded_base_class_ships_as_its_stub(generate):
    source = """
        class Base:
            def run(self):
                return 41
        class Child(Base):
            def run(self):
                return super().run() + 1
        def build(base: Base = None):
            return Child()
    """
    module = generate(source, "Child", "Base", "build").modules["work.py"]
    assert "return" not in module
    exec(module, {})


def test_a_public_base_class_is_given_and_a_private_one_is_a_stub(generate):
    source = """
        def _helper():
            return 99
        class Layer:
            def __call__(self):
                return self.forward()
        class _Shared(Layer):
            def backward(self):
                return _helper()
        class Dense(_Shared):
            def forward(self):
                return 99
    """
    module = generate(source, "Dense").modules["work.py"]
    assert "return self.forward()" in module
    assert "def backward(self):\n        raise NotImplementedError" in module
    assert "99" not in module


def test_only_the_regions_are_removed(generate):
    source = '''
        from functools import cache
        from math import gcd, isqrt

        LIMIT = 10
        _SECRET = 7

        def _given(n):
            return isqrt(n) + LIMIT

        def _secret(n):
            return gcd(n, _SECRET)

        def other(n):
            return n * 12345

        # About it.
        @cache
        def count(n):
            """Write between "# BEGIN SOLUTION" and its end."""
            text = """
            # END SOLUTION
            """
            for index in range(_given(n)):  # given
                if index % 2:
                    # BEGIN SOLUTION
                    n += _secret(index)  # secret
                    # END SOLUTION
                else:
                    n = other(n)
            # BEGIN SOLUTION
            return n
            # END SOLUTION
    '''
    expected_source = '''
        from functools import cache
        from math import gcd
        from math import isqrt


        LIMIT = 10


        def _given(n):
            return isqrt(n) + LIMIT


        def other(n):
            raise NotImplementedError


        # About it.
        @cache
        def count(n):
            """Write between "# BEGIN SOLUTION" and its end."""
            text = """
            # END SOLUTION
            """
            for index in range(_given(n)):  # given
                if index % 2:
                    # YOUR CODE HERE
                    raise NotImplementedError
                else:
                    n = other(n)
            # YOUR CODE HERE
            raise NotImplementedError
    '''
    starter = generate(source, "count", "other")
    assert_module_equals(starter, expected_source)
    assert starter.stubs["count"].given_code.startswith("LIMIT = 10\n\n\ndef _given")
    assert starter.stubs["other"] == ("def other(n):\n    raise NotImplementedError", "", "")


@pytest.mark.parametrize(
    ("begin", "end", "indent", "newline"),
    [
        ("### BEGIN SOLUTION", "### END SOLUTION", "    ", "\n"),
        ("###BEGIN SOLUTION", "###END SOLUTION ###", "  ", "\n"),
        ("# begin solution: step 1", "# End Solution.", "\t", "\n"),
        ("#\tBEGIN  SOLUTION NO PROMPT", "# --- END_SOLUTION ---", "\t", "\r\n"),
    ],
)
@pytest.mark.parametrize("is_indented", [True, False])
def test_markers_may_be_spelt_in_several_ways(generate, begin, end, indent, newline, is_indented):
    prefix = indent * is_indented
    lines = ["def f(x):", f"{indent}y = x", prefix + begin, f"{indent}return 2 * y", prefix + end, ""]
    expected_lines = [*lines[:2], f"{indent}# YOUR CODE HERE", f"{indent}raise NotImplementedError", ""]
    assert generate(newline.join(lines), "f").modules["work.py"] == "\n".join(expected_lines)


def test_a_method_in_a_region_is_removed_unless_a_given_line_calls_it(generate):
    source = """
        class Model:
            def fit(self, x):
                return self._step(x)

            # BEGIN SOLUTION
            RATE = 0.5
            def _step(self, x):
                return x * self.RATE
            def _secret(self):
                return 1
            # END SOLUTION

            # BEGIN SOLUTION
            def __len__(self):
                return 2
            # END SOLUTION
    """
    expected_source = """
        class Model:
            def fit(self, x):
                return self._step(x)

            # YOUR CODE HERE
            def _step(self, x):
                raise NotImplementedError

            # YOUR CODE HERE
            pass
    """
    assert_module_equals(generate(source, "Model"), expected_source)


HELPER_SOURCE = """
    # BEGIN SOLUTION
    RATE = 0.123
    # END SOLUTION
    def _step(x):
        y = x * RATE
        # BEGIN SOLUTION
        return y - 456
        # END SOLUTION
    def run(x):
        {markers}
        return _step(_step(x))
"""


def test_a_marked_helper_does_not_give_an_unmarked_reference_away(generate):
    module = generate(HELPER_SOURCE.format(markers=""), "run").modules["work.py"]
    assert module.startswith("RATE = ...\n\n\ndef _step(x):\n    y = x * RATE\n    # YOUR CODE HERE")
    assert module.endswith("def run(x):\n    raise NotImplementedError\n")
    assert "456" not in module


def test_an_empty_region_gives_the_whole_definition(generate):
    starter = generate(HELPER_SOURCE.format(markers="# BEGIN SOLUTION\n        # END SOLUTION"), "run")
    assert starter.stubs["run"].source == "def run(x):\n    return _step(_step(x))"
    assert len(ast.parse(starter.stubs["run"].scaffold).body) == 3


CALLER_SOURCE = "{}\ndef f(x):\n    y = {}(x)\n    # BEGIN SOLUTION\n    return y\n    # END SOLUTION\n"
CALLEE_FILES = {"solutions/other.py": "def g(x):\n    return 99 * x\ndef helper(x):\n    return x\n"}


@pytest.mark.parametrize(
    ("statement", "callee", "expected_statement"),
    [
        ("from solutions.other import g", "g", "from other import g"),
        ("from .other import g as h", "h", "from other import g as h"),
        ("from solutions import other", "other.g", "import other"),
    ],
)
def test_a_given_line_imports_the_stub_from_another_starter_module(
    generate, statement, callee, expected_statement
):
    starter = generate(CALLER_SOURCE.format(statement, callee), "f", "other.g", files=CALLEE_FILES)
    assert starter.modules["work.py"].startswith(f"{expected_statement}\n")
    assert "99" not in str([starter.modules, starter.stubs, starter.preamble])


def test_a_given_line_may_not_call_a_helper_of_another_module(generate):
    with pytest.raises(BuildError, match=r"work.py, line 2: the stub needs `helper`"):
        generate(
            CALLER_SOURCE.format("from solutions.other import helper", "helper"), "f", files=CALLEE_FILES
        )


LOCAL_CALLER_SOURCE = CALLER_SOURCE.format("def g(x):\n    return 99 * x", "g")


def test_a_given_line_takes_a_provided_reference_from_the_given_module(generate):
    starter = generate(LOCAL_CALLER_SOURCE, "f", "g", settings='[problems.g]\nrole = "provided"')
    assert starter.modules["work.py"].startswith("from given import g\n\n\ndef f")


def test_a_given_line_may_not_call_an_omitted_reference(generate):
    with pytest.raises(BuildError, match="needs `g`, the reference of the problem g"):
        generate(LOCAL_CALLER_SOURCE, "f", "g", settings='[problems.g]\nrole = "omitted"')


def test_a_given_line_may_not_call_a_reference_of_another_assignment(generate):
    files = {
        "assignments/second/assignment.toml": 'title = "Second"',
        "assignments/second/later.md": "# Later",
        "assignments/second/checks.py": "from grader import problem\nfrom solutions import work\n"
        'later = problem("later", work.g, points=1, hint="h")',
    }
    with pytest.raises(BuildError, match="needs `g`, the reference of the problem later"):
        generate(LOCAL_CALLER_SOURCE, "f", files=files)


INVALID_BODIES = {
    "no end": ("BEGIN|return x", "line 2: .* has no `# END"),
    "no begin": ("return x|END", "line 3: .* has no `# BEGIN"),
    "nested": ("BEGIN|BEGIN|return x|END|END", "line 3: .* begins at line 2"),
    "after code": ("y = x  BEGIN|return y|END", "line 2: a solution marker follows code"),
    "inside an expression": ("return [|BEGIN|x,|END|]", "line 3: .* only part of a statement"),
    "a header without its block": ("BEGIN|if x:| x = 1|END| x = 2", "line 2: .* only part"),
    "leaving a block": ("if x:|BEGIN| x = 1|return x|END", "line 3: .* only part"),
    "two branches": ("if x:|BEGIN| x = 1|else:| x = 2|END", "line 3: .* only part"),
    "an else clause": ("if x:| x = 1|BEGIN|else:| x = 2|END", "line 4: .* only part"),
    "an elif clause": ("if x:| x = 1|BEGIN|elif x < 0:| x = 2|END", "line 4: .* only part"),
    "two functions": ("BEGIN|return x\ndef g():|return 1|END", "line 2: .* only part"),
    "only comments": ("BEGIN|# return 2 * x|END|return x", "line 2: .* holds no statement"),
    "a line marker": ("y = 2  # SOLUTION|BEGIN|return y|END", "line 2: `# SOLUTION` does not remove"),
    "a lost binding": ("BEGIN|y = 1|END|def g():| nonlocal y", "line 1: the stub is invalid"),
    "in a top-level loop": ("pass\nfor x in []:|BEGIN|y = x|END", "line 4: .* top-level statement at line 3"),
    "used on import": (
        "return 1\nBEGIN\nA = 1\nEND\nB = A + 1\ndef f():|B|BEGIN|return 1|END",
        "line 6: this given code uses `A` on import",
    ),
    "called on import": (
        "BEGIN|return 1|END\nB = f(1)\ng = f\ndef f():|B|BEGIN|return 1|END",
        "line 5: this given code uses `f` on import",
    ),
}


@pytest.mark.parametrize(("body", "message"), INVALID_BODIES.values(), ids=INVALID_BODIES)
def test_invalid_markers_are_reported_with_their_line(generate, body, message):
    source = f"def f(x):|{body}\n".replace("|", "\n    ")
    with pytest.raises(BuildError, match=f"solutions/work.py, {message}"):
        generate(source.replace("BEGIN", "# BEGIN SOLUTION").replace("END", "# END SOLUTION"), "f")


def test_an_unmarked_variable_gives_only_its_name_and_comment(generate):
    source = """
        import math
        from statistics import fmean

        values = [1, 2, 3]
        # Question 1.
        TOTAL = 0  # secret
        for value in values:
            TOTAL += math.sqrt(value)
        LOW, HIGH = min(values), fmean(values)
    """
    expected_source = """
        import math


        # Question 1.
        TOTAL = ...
        LOW = ...
        HIGH = ...
    """
    assert_module_equals(generate(source, "TOTAL", "LOW", "HIGH"), expected_source)


VARIABLE_SOURCE = """
    import random
    from statistics import fmean, variance

    random.seed(1)
    # The measurements.
    values = [random.random() for _ in range(5)]; unused = 77
    {derived}

    # Question 1.
    # BEGIN SOLUTION
    # Average them.
    squares = [value**2 for value in values]
    MEAN = fmean(squares)
    # END SOLUTION
    print(MEAN)

    # Question 2.
    shifted = [value - MEAN for value in values]
    SPREAD = variance({spread_input})
"""


def test_a_marked_variable_gets_its_setup(generate):
    starter = generate(VARIABLE_SOURCE.format(derived="", spread_input="shifted"), "MEAN", "SPREAD")
    setup = """\
        random.seed(1)

        # The measurements.
        values = [random.random() for _ in range(5)]"""
    assert starter.stubs["MEAN"] == ("# Question 1.\nMEAN = ...", dedent(setup), "")
    assert starter.stubs["SPREAD"] == ("SPREAD = ...", "", "")
    header = "import random\nfrom statistics import fmean"
    assert_module_equals(
        starter,
        f"{header}\n\n\n{dedent(setup)}\n\n# Question 1.\nMEAN = ...\nSPREAD = ...\n",
    )


def test_a_step_of_an_unmarked_variable_is_not_given_as_setup(generate):
    source = VARIABLE_SOURCE.format(derived="scaled = [3 * value for value in values]", spread_input="scaled")
    with pytest.raises(BuildError, match=r"line 7: students would get this statement, .* computes `SPREAD`"):
        generate(
            source.replace("value**2 for value in values", "value**2 for value in scaled"), "MEAN", "SPREAD"
        )


GIVEN_SOURCE = """
    import heapq
    import math
    import pytest
    from bisect import insort
    from statistics import fmean
    # BEGIN SOLUTION
    from math import gcd
    def secret_helper(x):
        return gcd(x, 111)
    # END SOLUTION

    LIMIT = 10
    _RATE = 222

    def get_neighbors(x):
        return [x - 1, x + 1]

    def _secret(x):
        return x * 333

    def only_unmarked(x):
        return fmean([x, 444])

    def unmarked(x):
        return only_unmarked(x) + math.e

    def later(x):
        return x + 555

    def wrap_later(x):
        return later(x)

    def marked(x):
        # BEGIN SOLUTION
        return insort(get_neighbors(_secret(x)), secret_helper(_RATE))
        # END SOLUTION

    def sgd(x):
        return x - 1

    def ungraded(x):
        # BEGIN SOLUTION
        return 666
        # END SOLUTION

    RULES = {"marked": marked}
    result = unmarked(777)
    assert result != 888

    if __name__ == "__main__":
        example = 999
"""


def test_a_module_with_markers_gives_what_is_outside_them(generate):
    files = {
        "assignments/second/assignment.toml": 'title = "Second"',
        "assignments/second/later.md": "# Later",
        "assignments/second/checks.py": "from grader import problem\nfrom solutions import work\n"
        'later = problem("later", work.later, points=1, hint="h")',
    }
    starter = generate(GIVEN_SOURCE, "unmarked", "marked", files=files)
    namespace = {}
    exec(starter.modules["work.py"], namespace)
    assert namespace.keys() - {"__builtins__"} == {
        *("heapq", "math", "insort", "LIMIT", "get_neighbors", "sgd", "ungraded", "RULES"),
        *("unmarked", "marked"),
    }
    assert not any(str(111 * digit) in starter.modules["work.py"] for digit in range(1, 10))
    assert starter.stubs["marked"].given_code.startswith("def get_neighbors")
    assert starter.stubs["unmarked"].given_code.startswith("LIMIT = 10")
    assert starter.trailing_code["marked"] == 'RULES = {"marked": marked}'


def test_a_module_with_variables_gives_no_other_top_level_code(generate):
    source = """
        from statistics import fmean
        values = [1, 2, 6]
        expected = 777
        def show_values():
            print(values)
        def show_expected():
            print(expected)
        # BEGIN SOLUTION
        MEAN = fmean(values)
        # END SOLUTION
        check = sum(values) / 3
        assert MEAN != 888
    """
    expected_source = """
        from statistics import fmean


        values = [1, 2, 6]


        def show_values():
            print(values)


        MEAN = ...
    """
    assert_module_equals(generate(source, "MEAN"), expected_source)


MARKED_CALLEE_FILES = {
    "solutions/other.py": "import math\n"
    "def g(x):\n    # BEGIN SOLUTION\n    return 99 * x\n    # END SOLUTION\n"
    "def helper(x):\n    return x\n"
}


@pytest.mark.parametrize(
    ("statement", "callee", "expected_header"),
    [
        ("from solutions.other import *", "abs", "from other import *"),
        ("from .other import *", "g", "from other import *"),
        ("from .other import *", "math.sqrt", "import math\n\nfrom other import *"),
        ("from .other import g, helper", "helper", "from other import helper\nfrom other import g"),
        ("from solutions import other", "abs", "import other"),
    ],
)
def test_imports_of_other_starter_modules_are_given(generate, statement, callee, expected_header):
    starter = generate(CALLER_SOURCE.format(statement, callee), "f", "other.g", files=MARKED_CALLEE_FILES)
    assert starter.modules["work.py"].startswith(f"{expected_header}\n\n\ndef f")


def test_an_unmarked_class_may_use_a_star_import(generate):
    source = "from solutions.other import *\nclass Model:\n    def run(self):\n        return g(1)\n"
    module = generate(source, "Model", files=CALLEE_FILES).modules["work.py"]
    assert module == "class Model:\n    def run(self):\n        raise NotImplementedError\n"
