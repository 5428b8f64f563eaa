"""References that are lambdas, and references that a later assignment reveals."""

import pytest

import grader
from grader.course.release.leaks import find_leaks
from grader.student.kernel_evaluation import _is_lambda_stub
from tests.support.common import replace_in_file
from tests.support.scratch_courses import grade_sources, write_course

LAMBDAS = "square = lambda x, power=2: x**power\n# Halve it.\nhalf = lambda x: square(x) / 2\n"
CHECK = """
square = problem("square", work.square, points=1, hint="h")
half = problem("half", work.half, points=1, hint="h")

@square.cases
@half.cases
def _(rng):
    yield case("all", rng.normal())
"""
NORMALIZE = """
import numpy as np

def normalize(x):
    centered = x - np.mean(x, axis=0)
    return centered / np.sqrt(np.sum(centered**2, axis=0) / (len(x) - 1))
"""
EARLIER_CHECK = """
from grader import case, problem
from solutions import earlier
normalize = problem("normalize", earlier.normalize, points=1, hint="h")
"""


def test_a_lambda_has_a_stub_and_is_not_replaced_by_a_later_value(tmp_path, launcher):
    (assignment,) = grader.build(write_course(tmp_path, LAMBDAS, CHECK), jobs=1)
    starter = assignment.starter_files["work.py"].decode()
    assert "square = lambda x, power=2: ..." in starter
    assert "# Halve it.\nhalf = lambda x: ..." in starter
    assert {result.status for result in grade_sources(assignment, launcher, starter).values()} == {"missing"}
    results = grade_sources(assignment, launcher, LAMBDAS + "import numpy\nhalf = numpy.zeros(3)\n")
    assert [result.score for result in results.values()] == [1, 1]


def test_a_kernel_recognizes_the_stub_of_a_lambda():
    functions = [lambda x, power=2: ..., lambda x: 2, lambda x: x[...], len]
    assert list(map(_is_lambda_stub, functions)) == [True, False, False, False]


def test_reveals_allows_the_references_of_an_earlier_assignment(tmp_path):
    files = {
        "solutions/earlier.py": NORMALIZE,
        "assignments/first/assignment.toml": 'title = "First"\n',
        "assignments/first/check.py": EARLIER_CHECK,
        "assignments/first/normalize.md": "# Normalize\n",
        "assignments/hw/provided/tools.py": NORMALIZE,
    }
    course = write_course(tmp_path, LAMBDAS, CHECK, files)
    (assignment,) = grader.build(course, "hw", jobs=1)
    bundle_files, settings_path = (
        {"tools.py": NORMALIZE.encode()},
        tmp_path / "assignments/hw/assignment.toml",
    )
    assert "solutions/earlier.py" in "".join(find_leaks(course, assignment, bundle_files))
    replace_in_file(settings_path, "title", 'reveals = ["first"]\ntitle')
    assert find_leaks(course, assignment, bundle_files) == []
    replace_in_file(settings_path, '["first"]', '["hw"]')
    with pytest.raises(grader.GraderError, match="itself"):
        find_leaks(course, assignment, bundle_files)


def test_an_unneeded_definition_gets_no_note_about_a_skipped_constant(grade):
    record = grade(
        "RATE = 2 * 3\ndef unused(rate=RATE):\n    return rate\ndef double(x):\n    return 2 * x\n"
    )
    assert [note for note in record.result.notes if "NameError" in note] == []


def test_the_last_of_two_star_imports_gives_the_expected_value(tmp_path, launcher):
    solution = '''
        from zeta import *
        from alpha import *

        """What students should read."""

        def scale(x):
            # BEGIN SOLUTION
            return FACTOR * x
            # END SOLUTION
    '''
    check = """
        scale = problem("scale", work.scale, points=1, hint="h")

        @scale.cases
        def _(rng):
            yield case("all", rng.normal())
    """
    files = {
        "assignments/hw/provided/zeta.py": "FACTOR = 2\n",
        "assignments/hw/provided/alpha.py": "FACTOR = 3\n",
    }
    (assignment,) = grader.build(write_course(tmp_path, solution, check, files), jobs=1)
    assert grade_sources(assignment, launcher, "def scale(x):\n    return 3 * x\n")["scale"].score == 1
    assert b"What students should read." in assignment.starter_files["work.py"]
