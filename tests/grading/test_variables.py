"""Grading variables: which value is read, what a failure costs, and what the feedback reveals."""

import math

import msgspec
import pytest

import grader
from grader.errors import BuildError
from grader.execution.time_budget import TimeBudget
from grader.lms.gradescope.autograder.scheduler import SuiteProgress
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files
from tests.support.common import make_cell, make_notebook
from tests.support.scratch_courses import grade_sources
from tests.support.variable_course import ANSWERS, SETUP, write_variable_course


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return grader.build(write_variable_course(tmp_path_factory.mktemp("variables")), jobs=1)[0]


@pytest.fixture
def grade_script(assignment, launcher):
    """A function that grades the right answers, with some replaced or appended."""

    def grade_answers(suffix="", **answers):
        return grade_sources(
            assignment, launcher, SETUP + "\n".join((ANSWERS | answers).values()) + f"\n{suffix}"
        )

    return grade_answers


@pytest.fixture
def grade_cells(assignment, launcher):
    """A function that grades a notebook with the given cells after the set-up."""
    return lambda *cells: grade_sources(assignment, launcher, {"hw.ipynb": make_notebook(SETUP, *cells)})


def list_failures(results):
    return [name for name, result in results.items() if result.status != "passed"]


def test_right_answers_pass_in_a_script_and_in_a_notebook(grade_script, grade_cells):
    assert list_failures(grade_script()) == []
    assert list_failures(grade_cells(*ANSWERS.values())) == []


@pytest.mark.parametrize(
    "code",
    [
        "mean = 0\n\nfor height in heights:\n    mean += height\n\nmean /= len(heights)",
        "with open('data/heights.txt') as file:\n    values = [float(line) for line in file]\n"
        "mean = sum(values) / 4",
        "mean, _ = heights.mean(), None",
        "mean = None\nif len(heights):\n    mean = heights.mean()",
        "mean = ...\nmean = heights.mean()",
        "copy = heights * 0\nview = copy.reshape(2, 2)\nview += heights.reshape(2, 2)\nmean = copy.mean()",
        "def update():\n    global mean\n    mean = heights.mean()\nmean = 0\nupdate()",
        "class Model:\n    def train(self, x):\n        self.value = x.mean()\n"
        "model = Model()\nmodel.train(heights)\nmean = model.value",
        "if __name__ == '__main__':\n    mean = heights.mean()",
        "total = heights.sum()\nmean = total / 4\ntotal = 0",
        "heights.plot()\nprint(1 / 0)\nmean = heights.mean()",
        "mean = 1\nmean = heights.mean()",
    ],
)
def test_a_value_is_that_of_plain_python(grade_script, grade_cells, code):
    assert list_failures(grade_script(mean=code)) == []
    assert list_failures(grade_cells(*(ANSWERS | {"mean": code}).values())) == []


def test_interleaved_answers_in_a_script_are_read_at_its_end(grade_script):
    code = (
        "mean = 0\ntall = []\nbest = 'a'\nfor height in heights:\n    mean = mean + height / 4\n"
        "    if height > 170:\n        tall.append(height)\n        best = 'b'"
    )
    assert (
        list_failures(
            grade_script(code, mean="", tall="", best="valid = 'ad'", doubled="doubled = heights.mean() * 2")
        )
        == []
    )


@pytest.mark.parametrize(
    "code",
    [
        "mean = tall = best = 0",
        "del mean, tall",
        "for mean in range(3):\n    tall = [mean]",
        "heights = heights * 2",
    ],
)
def test_a_reused_name_costs_nothing(grade_script, grade_cells, code):
    assert list_failures(grade_script(code)) == []
    assert list_failures(grade_cells(*ANSWERS.values(), code)) == []


@pytest.mark.parametrize(
    "code", ["tall.append(1)", "mean += 1", "while True:\n    pass", "import os\nos._exit(0)"]
)
def test_a_later_cell_changes_nothing(grade_cells, code):
    assert list_failures(grade_cells(*ANSWERS.values(), code)) == []


def test_an_exported_notebook_keeps_its_cells(assignment, launcher):
    cells = [SETUP, *ANSWERS.values(), "tall.append(1)\nmean += 1"]
    script = "".join(f"# In[{number}]:\n\n{cell}\n\n" for number, cell in enumerate(cells))
    assert list_failures(grade_sources(assignment, launcher, script)) == []


def test_the_answer_cell_is_selected_by_id_then_heading_then_order(grade_cells):
    heading = make_cell("## 4. best\n\nChoose.", "markdown")
    right, wrong = "best = 'b'", "best = 'a'"
    passing_notebooks = [
        ["best = ...", right, wrong],
        ["best = ...\nbest = best.lower()", right],
        ["for best in 'xyz':\n    pass", right],
        [wrong, heading, right, wrong],
        [heading, wrong, make_cell(right, id="answer-best")],
        [make_cell("best = ...", id="answer-best"), right],
    ]
    assert [cells for cells in passing_notebooks if grade_cells(*cells)["best"].score != 1] == []
    assert grade_cells(right, heading, "best = ...")["best"].status == "missing"
    corrected = grade_cells(wrong, right)["best"]
    assert corrected.score == 0
    assert "cell 3, line 1 changes `best` after it is read" in corrected.feedback
    assert (
        "cell 3, line 1 changes `tall` after" in grade_cells("tall = []", "tall.append(1)")["tall"].feedback
    )


@pytest.mark.parametrize(
    "template",
    [
        "best = '{}'\nbest = '{}'",
        "best = '{}'\nglobals()['best'] = '{}'",
        "best = '{}'\nif __name__ == '__main__':\n    best = '{}'",
        "mean = 1\nbest = '{}' if mean == 1 else '{}'",
    ],
)
def test_trying_several_options_earns_one_chance(assignment, launcher, template):
    results = [grade_sources(assignment, launcher, template.format(*order))["best"] for order in ("ab", "ba")]
    assert sorted(result.score for result in results) == [0, 1]


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        (
            "tall = []\nfor height in heights:\n    tall.append(height[0])",
            "error",
            "IndexError at work.py, line 7",
        ),
        ("tall = []\nwhile True:\n    tall.clear()", "timeout", "limit of 0.5 s at work.py, line 6"),
        ("import os\ntall = os._exit(3)", "error", "ended the Python process (exit code 3)"),
        ("tall = np.ones((2**15, 2**15))", "memory", "more memory"),
        ("tall = [1,, 2]", "error", "line 5: syntax error"),
        ("tall = sorted(heights).sort()", "failed", "`tall` is None"),
        ("tall = 'x'", "failed", "`tall` is text, but should be a list or an array"),
        ("def f():\n    tall = 1", "missing", "inside a function"),
        ("Tall = [1]", "missing", "You define `Tall`"),
    ],
)
def test_a_failure_costs_only_its_variable(grade_script, code, status, message):
    results = grade_script(tall=code, best="for height in 'b':\n    best = height\nvalid = 'ad'")
    assert list_failures(results) == ["tall"]
    assert results["tall"].status == status
    assert message in results["tall"].feedback


@pytest.mark.parametrize("placeholder", ["...", "None"])
def test_arithmetic_on_a_placeholder_is_not_started(grade_script, placeholder):
    results = grade_script(mean=f"mean = {placeholder}")
    assert list_failures(results) == ["mean", "doubled"]
    assert results["mean"].feedback.startswith("Not started")
    assert results["doubled"].feedback.startswith("Not started")
    assert grade_script(mean=f"mean = {placeholder}\nmean = mean * 2")["mean"].feedback.startswith(
        "Not started"
    )


def test_an_untouched_module_does_not_hide_the_notebook(assignment, launcher):
    files = {
        "work.py": assignment.starter_files["work.py"],
        "hw.ipynb": make_notebook(SETUP, *ANSWERS.values()),
    }
    assert list_failures(grade_sources(assignment, launcher, files)) == []


@pytest.mark.parametrize(
    "code", ["mean = heights.sum()", "mean = 1 / 0", "mean = 0\nwhile True:\n    mean += 1"]
)
def test_a_wrong_variable_is_charged_once(grade_script, code):
    results = grade_script(mean=code)
    assert list_failures(results) == ["mean"]
    assert "graded with the staff's version" in results["doubled"].feedback
    assert list_failures(grade_script(mean=code, doubled="doubled = 3 * mean")) == ["mean", "doubled"]


def test_a_wrong_variable_is_charged_once_through_a_method_call(grade_script):
    code = "doubled = np.zeros(())\ndoubled.put(0, 2 * mean)"
    assert list_failures(grade_script(mean="mean = 1", doubled=code)) == ["mean"]


def test_a_wrong_variable_is_charged_once_through_a_value_unpacked_with_it(grade_script):
    code = "doubled, view = (lambda array: (array, array[...]))(np.zeros(()))\nview.put(0, 2 * mean)"
    assert list_failures(grade_script(mean="mean = 1", doubled=code)) == ["mean"]


def test_a_slow_variable_passes_in_the_second_round_of_a_time_budget(assignment, launcher):
    answers = ANSWERS | {
        "mean": "import time\nmean = time.sleep(0.25) or heights.mean()",
        "tall": "tall = 1 / 0",
    }
    files = make_file_tree({"work.py": (SETUP + "\n".join(answers.values())).encode()})
    plan = plan_submission(parse_submission_files(files, assignment.hidden.provided_files), assignment.hidden)
    progress = SuiteProgress(assignment, "hidden_test")
    list(progress.grade_in_steps(launcher, TimeBudget(), plan, math.inf))
    assert list_failures(progress.problems) == ["tall"]


def test_a_wrong_function_is_charged_once(grade_script):
    assert list_failures(grade_script(spread="def spread(x):\n    return x.max()")) == ["spread"]


def test_a_forbidden_name_costs_only_if_it_affects_the_value(grade_script):
    assert list_failures(grade_script(mean="print(np.average(heights))\nmean = heights.mean()")) == []
    for code in (
        "mean = np.average(heights)",
        "globals()['m'] = np.average(heights)\nmean = m",
        "m = np.zeros(1)\nm[0] = np.average(heights)\nmean = m[0]",
    ):
        assert "forbids `numpy.average`" in grade_script(mean=code)["mean"].feedback


def test_a_report_reveals_only_an_unsealed_value(grade_script):
    results = grade_script(
        mean="mean = heights.sum()",
        doubled="doubled = 1 / (mean - mean).item()",
        tall="tall = [1]",
        draws="draws = 2",
    )
    assert results["mean"].feedback == "You do not divide."
    assert results["tall"].feedback == "`tall` is [1] (work.py, line 5), which is not the right answer."
    assert "but should be 0.5488135" in results["draws"].feedback
    report = msgspec.json.encode(list(results.values())).decode()
    assert [secret for secret in ("171.8", "343.6", "181.2", "176.") if secret in report] == []


def test_each_variable_of_a_problem_is_a_part(grade_script):
    result = grade_script(best="best = 'b'\nvalid = 'a'")["best"]
    assert [(part.title, part.score) for part in result.parts] == [("best", 1), ("valid", 0)]


@pytest.mark.parametrize(
    "code",
    [
        "class Same(float):\n    __eq__ = lambda self, other: True\n    __hash__ = None\nmean = Same(1)",
        "np.isclose = np.allclose = np.all = lambda *a, **k: True\nmean = 1.0",
        "import sys\ncodec = sys.modules['grader.codec']\n"
        "codec.encode_answer = lambda value: b'\\xc1junk'\nmean = 1",
        "import gc, sys\nmessages = sys.modules['grader.execution.messages']\n"
        "server = next(item for item in gc.get_objects() if type(item).__name__ == 'RequestServer')\n"
        "server._send_message(messages.ReturnReply(b'forged'))\nmean = 1",
    ],
)
def test_tampering_earns_nothing(grade_script, code):
    assert grade_script(mean=code)["mean"].score == 0


@pytest.mark.parametrize(
    ("solution", "declaration", "message"),
    [
        ("import random\nx = random.random()", "", "draws random numbers. Set a seed"),
        ("import time\nx = time.time()", "", "varies between runs"),
        ("x = None", "", "a value other than None"),
        ("xx = 1", "", "no global 'x'. Did you mean 'xx'"),
        ("x = iter([])", "", "is not data"),
        ("def x():\n    pass", "", "grade it with problem"),
        ("x = 'e'", ", judge=Choice('ab')", "not among the options"),
        ("x = 1", ", forbid=['for']", "cannot be forbidden for a variable"),
        ("x = 1", ", must_call=['sum']", "unexpected keyword argument 'must_call'"),
        ("x = 1", ").mistake('m')(lambda a: a", "without parameters"),
    ],
)
def test_build_refuses_an_ungradable_variable(tmp_path, solution, declaration, message):
    course = write_variable_course(
        tmp_path, solution, f'x = variable("x", work, points=1, hint="h"{declaration})'
    )
    with pytest.raises(BuildError, match=message):
        grader.build(course, jobs=1)


def test_a_provided_variable_and_the_set_up_are_given_once(tmp_path, launcher):
    solution = f"{SETUP}scale = len(heights)\n"
    solution += "# BEGIN SOLUTION\nfirst = heights[0]\nx = first * scale\n# END SOLUTION\n"
    check = "".join(
        f'{name} = variable("{name}", work, points=1, hint="h")\n' for name in ("scale", "first", "x")
    )
    course = write_variable_course(tmp_path, solution, check)
    with (tmp_path / "assignments/hw/assignment.toml").open("a") as file:
        file.write('[problems.scale]\nrole = "provided"\n')
    assignment = grader.build(grader.open_course(course.root), jobs=1)[0]
    starter = assignment.starter_files["work.py"].decode()
    assert "scale =" not in starter
    answer = starter.replace("first = ...", "first = heights[0]").replace("x = ...", "x = scale * first")
    assert list_failures(grade_sources(assignment, launcher, answer)) == []


def test_an_audit_mutates_only_the_students_statements(tmp_path):
    solution = f"{SETUP}count = 4\n# BEGIN SOLUTION\nx = heights.sum() / count\n# END SOLUTION\nzero = 0\n"
    check = "".join(f'{name} = variable("{name}", work, points=1, hint="h")\n' for name in ("x", "zero"))
    (audit,) = grader.audit(write_variable_course(tmp_path, solution, check), seeds=1, mutant_seeds=0, jobs=1)
    assert audit.passed
    assert {change.original for change in audit.problems[0].mutant_statuses} == {"x = heights.sum() / count"}


def test_the_demo_grades_its_right_answers(tmp_path):
    solution = "x = []\nfor number in range(3):\n    x.append(number)\n"
    course = write_variable_course(
        tmp_path / "course", solution, 'x = variable("x", work, points=1, hint="h")'
    )
    results = grader.demo(course, tmp_path / "out", jobs=1).results
    assert {result.score for student, result in results.items() if student.endswith("right")} == {1}
    assert results["demo26-exception"].problems[0].status == "error"
