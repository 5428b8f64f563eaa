"""Small courses that a test writes, builds, and grades in the sandbox."""

import re
from textwrap import dedent

import grader
from grader.grading.pipeline import grade_files
from grader.submissions.reader import make_file_tree
from tests.support.common import to_bytes, write_files

_CHECK_HEADER = (
    "import numpy as np\nfrom grader import File, Seed, case, problem\nfrom solutions import work\n"
)


def write_course(directory, solution, check, files=None):
    """Write and open a course whose assignment `hw` has the `check` file for `solution`, in work.py."""
    statements = {
        f"assignments/hw/{name}.md": f"# {name}\n" for name in re.findall(r'problem\(\s*"(\w+)"', check)
    }
    course_files = {
        "course.toml": 'title = "Test"\nhidden_seed = 5\npackages = ["numpy"]\n[limits]\ncpu_seconds = 2\n',
        "solutions/work.py": dedent(solution),
        "assignments/hw/assignment.toml": 'title = "Homework"\n',
        "assignments/hw/check.py": _CHECK_HEADER + dedent(check),
    }
    write_files(directory, course_files | statements | (files or {}))
    return grader.open_course(directory)


def grade_sources(assignment, launcher, files):
    """Grade `files`, by path or as the source of work.py, and return the results by problem id."""
    files = {"work.py": dedent(files)} if isinstance(files, str) else files
    file_tree = make_file_tree({path: to_bytes(content) for path, content in files.items()})
    problem_ids = [problem.id for problem in assignment.hidden.problems]
    record = grade_files(assignment, problem_ids, launcher, "s01", file_tree)
    return {result.id: result for result in record.result.problems}
