"""Rules on method and time in `build`, `audit`, the handout, and the students' commands."""

import shutil
import subprocess
import sys
import xml.etree.ElementTree as ET

import nbformat
import pytest
from nbformat.v4 import new_code_cell

import grader
from grader.course.release.stated_rules import list_rules
from grader.errors import GraderError
from tests.support.common import replace_in_file, run_grader, write_files
from tests.support.notebooks import execute_notebook

CHECKS_PATH, SOLUTIONS_PATH = "assignments/basics/checks.py", "solutions/basics.py"
SLOW_RESULT = """import time
    end = time.thread_time() + {} * (len(x) >= 1000)
    while time.thread_time() < end:
        pass
    return len(set("""
INVALID_EDITS = {
    "a loop": (SOLUTIONS_PATH, "np.max(x)", "np.max([v for v in x])", "reference .* breaks a rule: .* `for`"),
    "a part's rule": (
        SOLUTIONS_PATH,
        "self.x[:, None] * self.x",
        "self.one_loop()",
        "part “no_loops” forbids",
    ),
    "no call": (CHECKS_PATH, '["factorial"]', '["math.prod"]', "requires `factorial` to call `math.prod`"),
    "an alternative": (
        CHECKS_PATH,
        "multiply_down(n - 1) * n",
        "np.prod(np.arange(1, n + 1, dtype=object))",
        "alternative .* itself",
    ),
    "near the limit": (
        SOLUTIONS_PATH,
        "return len(set(",
        SLOW_RESULT.format(0.06),
        "cpu_seconds=0.15 .* Raise the limit",
    ),
    "over the limit": (
        SOLUTIONS_PATH,
        "return len(set(",
        SLOW_RESULT.format(1),
        "needs more than the cpu_seconds=0.15",
    ),
    "a random limit": (CHECKS_PATH, "cpu_seconds=1)", "cpu_seconds=1 + rng.random())", "depend on the seed"),
    "an unknown keyword": (CHECKS_PATH, '"nested for"', '"loops"', "'loops' cannot be forbidden"),
    "the course's code": (CHECKS_PATH, '"nested for"', '"tools"', "'tools' cannot be forbidden"),
    "print": (CHECKS_PATH, '"nested for"', '"print"', "the grader replaces that built-in"),
    "a string": (CHECKS_PATH, '["squares"]', '"squares"', "must_call= takes a list"),
}


@pytest.mark.parametrize(("path", "old", "new", "message"), INVALID_EDITS.values(), ids=INVALID_EDITS)
def test_build_refuses_an_unusable_rule(rules_course, tmp_path, path, old, new, message):
    directory = shutil.copytree(rules_course, tmp_path / "course")
    replace_in_file(directory / path, old, new)
    with pytest.raises(GraderError, match=message):
        grader.build(grader.open_course(directory), jobs=1)


def test_a_known_mistake_may_break_a_library_rule(course):
    with (course / CHECKS_PATH).open("a") as file:
        file.write(
            '\nimport numpy\n@extremes.mistake("You sort.")\ndef _(x):\n    return numpy.sort(x)[[0, -1]]\n'
        )
    target = grader.build(grader.open_course(course), jobs=1)[0].hidden.get_problem("extremes").targets[0]
    assert "You sort." not in [mistake.message for mistake in target.mistakes]


def test_a_mistake_that_only_breaks_a_rule_is_not_stored_as_a_diagnosis(rules_suites):
    targets = [target for problem in rules_suites.hidden.problems for target in problem.targets]
    assert [mistake.message for target in targets for mistake in target.mistakes] == [
        "You count repetitions."
    ]


def test_audit_reports_the_usage_of_a_case_limit(rules_course):
    course = grader.open_course(rules_course)
    (audit,) = grader.audit(course, only=["count_distinct"], seeds=1, mutants=False, jobs=1)
    (problem,) = audit.problems
    assert problem.faults == []
    assert problem.sweep.case_time.fraction > 0


@pytest.mark.parametrize(
    ("problem_id", "expected_text"),
    [
        (
            "largest",
            "Not allowed: `for` loops, comprehensions and generator expressions; `while` loops; the built-in",
        ),
        ("table", "Not allowed in the part “one_loop” of `Table`: a loop inside another loop."),
        ("sum_of_squares", "`sum_of_squares` must call `squares`"),
        ("factorial", "`factorial` must call itself or a recursive helper"),
        ("count_distinct", "In the part “large”, `count_distinct` has 0.15 s for each case."),
    ],
)
def test_the_handout_states_each_rule(rules_suites, problem_id, expected_text):
    assert expected_text in " ".join(list_rules(rules_suites.public.get_problem(problem_id)))


ANSWERS = """\
import functools, math, time

def largest(x):
    return sorted(x)[-1]

def smallest(x):
    return x.min()

def squares(n):
    return [index**2 for index in range(1, n + 1)]

def sum_of_squares(n):
    return n * (n + 1) * (2 * n + 1) // 6

@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1

def count_distinct(x):
    while len(x) >= 1000:
        pass
    return len(set(x))
"""
EXPECTED_FEEDBACK = {
    "largest": "This problem forbids the built-in",
    "sum_of_squares": "This problem requires",
    "factorial": "Passed",
    "count_distinct": "too slow in the part",
}


def test_a_slow_answer_needs_attention_only_at_the_limit_of_its_problem(rules_course, tmp_path):
    looping_answers = ANSWERS.replace("len(x) >= 1000", "len(x) < 10")
    write_files(tmp_path / "submissions", {"slow.py": ANSWERS, "looping.py": looping_answers})
    course = shutil.copytree(rules_course, tmp_path / "course")
    arguments = "basics", tmp_path / "submissions", "--out", tmp_path / "results", "--jobs", "1"
    output = run_grader("grade", *arguments, cwd=course).stdout
    assert "Needing attention: 1\n  looping: Stopped at a limit: count_distinct." in output


@pytest.fixture(scope="module")
def rules_bundle(rules_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("rules_bundle")
    course = grader.open_course(shutil.copytree(rules_course, directory / "course"))
    shutil.unpack_archive(grader.release(course, "basics", directory / "out", jobs=1).archive, directory)
    return directory / "basics"


def test_check_and_pytest_apply_the_rules(rules_bundle, tmp_path):
    bundle = shutil.copytree(rules_bundle, tmp_path / "basics")
    (bundle / "basics.py").write_text(ANSWERS)
    output = " ".join(run_grader("check", *EXPECTED_FEEDBACK, cwd=bundle).stdout.split())
    assert all(text in output for text in EXPECTED_FEEDBACK.values())
    assert "4 of 8" in output
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=report.xml"], cwd=bundle, capture_output=True)
    passed_tests = [test for test in ET.parse(bundle / "report.xml").iter("testcase") if not len(test)]
    assert len(passed_tests) == 5  # `squares`, two parts of `factorial`, and two of `count_distinct`


def test_a_notebook_applies_the_rules(rules_bundle):
    notebook = nbformat.read(rules_bundle / "basics.ipynb", 4)
    setup_cell = next(cell for cell in notebook.cells if cell.cell_type == "code")
    commands = {name: f"check({name!r})" for name in EXPECTED_FEEDBACK}
    notebook.cells = [setup_cell, *map(new_code_cell, [ANSWERS, "factorial(20)", *commands.values()])]
    outputs = execute_notebook(notebook, rules_bundle)
    for name, text in EXPECTED_FEEDBACK.items():
        assert text in outputs[commands[name]]
