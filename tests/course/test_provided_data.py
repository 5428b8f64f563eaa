"""Data files in `provided/`, which code opens by their bare names."""

import grader
from tests.support.common import make_notebook
from tests.support.scratch_courses import grade_sources, write_course

SOLUTION = """
numbers = [int(line) for line in open("numbers.csv")]
# BEGIN SOLUTION
total = sum(numbers)
# END SOLUTION
"""
CHECK = 'from grader import variable\nvariable("total", work, points=1, hint="h")\n'


def test_a_variable_is_computed_from_the_staffs_copy_of_the_file(tmp_path, launcher):
    files = {"assignments/hw/provided/numbers.csv": "20\n22\n", "assignments/hw/total.md": "# Total\n"}
    (assignment,) = grader.build(write_course(tmp_path, SOLUTION, CHECK, files), jobs=1)
    notebook = make_notebook("total = sum(map(int, open('numbers.csv')))")
    for submission in ({"hw/a.ipynb": notebook}, {"a.ipynb": notebook, "numbers.csv": "1\n"}):
        assert grade_sources(assignment, launcher, submission)["total"].score == 1
