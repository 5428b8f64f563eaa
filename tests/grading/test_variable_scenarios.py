"""Scenarios of variables, and the substitution of a wrong variable in the functions that use it."""

import json
import subprocess
import sys

import msgspec
import pytest

import grader
from grader import codec
from grader.course.release.leaks import find_leaks
from grader.errors import BuildError
from grader.submissions.cells import make_answer_cell_id
from tests.support.common import make_notebook, write_files
from tests.support.scratch_courses import grade_sources
from tests.support.variable_course import SETUP, write_variable_course

_MODEL_CLASS = """
class Model:
    def fit(self, x):
        self.offset = x.mean()
    def predict(self, x):
        return x + self.offset
"""
_WRITE = "np.savetxt('data/scaled.txt', scaled)"
_ANSWERS = {
    "rate": "rate = heights.std() / 100",
    "decay": "def decay(t):\n    factor = np.exp(-rate * t)\n    return factor",
    "samples": "samples = decay(np.arange(3))",
    "line": "line = lambda x: rate * x + 1",
    "model": "model = Model()\nmodel.fit(heights)",
    "offset": "offset = model.offset",
    "scaled": "scaled = heights / 7",
    "write": _WRITE,
    "loaded": "loaded = np.loadtxt('data/scaled.txt')",
}
_SOLUTION = (SETUP + _MODEL_CLASS) + "".join(
    f"\n{code}\n" if name == "decay" else f"\n# Step {name}.\n# BEGIN SOLUTION\n{code}\n# END SOLUTION\n"
    for name, code in _ANSWERS.items()
)
_CHECK = """
rate = variable("rate", work, points=1, hint="h")
decay = problem("decay", work.decay, points=1, hint="h")

@decay.cases
def _(rng):
    yield case("times", rng.uniform(1, 9, 4))

samples = variable("samples", work, points=1, hint="h")
line = variable("line", work, points=1, hint="h", sealed=False)

@line.scenario
def call_line(code, x):
    return code.line(x)

@line.cases
def _(rng):
    yield case("values", rng.uniform(1, 9), scenario=call_line)

model = variable("model", work, points=1, hint="h")

@model.scenario
def predict_and_refit(code, x):
    prediction = code.model.predict(x)
    code.model.fit(np.array([x]))
    return prediction

@model.cases
def _(rng):
    yield case("prediction", rng.uniform(1, 9), scenario=predict_and_refit)

@model.mistake("You fit the first height only.")
def _():
    result = work.Model()
    result.fit(work.heights[:1])
    return result

offset = variable("offset", work, points=1, hint="h")
scaled = variable("scaled", work, points=2, hint="h")

@scaled.scenario
def read_file(code):
    return np.genfromtxt("data/scaled.txt")

@scaled.cases
def _(rng):
    yield case("file", scenario=read_file)
    yield case("value")

loaded = variable("loaded", work, points=1, hint="h")
"""


@pytest.fixture(scope="module")
def course_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("variable_scenarios")


@pytest.fixture(scope="module")
def assignment(course_directory):
    return grader.build(write_variable_course(course_directory, _SOLUTION, _CHECK), jobs=1)[0]


@pytest.fixture
def grade_answers(assignment, launcher):
    """A function that grades a notebook of the right answers, with some replaced."""

    def grade_notebook(**answers):
        cells = _ANSWERS | answers
        notebook = make_notebook(SETUP + _MODEL_CLASS, *cells.values())
        return grade_sources(assignment, launcher, {"hw.ipynb": notebook})

    return grade_notebook


def list_failures(results):
    return [name for name, result in results.items() if result.status != "passed"]


def test_right_answers_pass_although_a_scenario_mutates_its_variable(grade_answers):
    assert list_failures(grade_answers()) == []
    assert list_failures(grade_answers(line="def line(x):\n    return 1 + x * rate")) == []


def test_a_scenario_runs_where_its_variable_is_read(grade_answers):
    assert list_failures(grade_answers(loaded=_ANSWERS["loaded"] + "\nmodel.fit(heights[:1])")) == []


def test_a_known_mistake_is_recognized(grade_answers):
    results = grade_answers(model="model = Model()\nmodel.fit(heights[:1])", offset="offset = heights.mean()")
    assert list_failures(results) == ["model"]
    assert results["model"].feedback == "You fit the first height only."


@pytest.mark.parametrize(
    "answers",
    [
        {"scaled": f"scaled = heights / 7\n{_WRITE}", "write": ""},
        {"write": "stem = 'scaled'\nnp.savetxt(f'data/{stem}.txt', scaled)"},
        {"write": "def save(path):\n    np.savetxt(path, scaled)\nsave('data/scaled.txt')"},
        {"write": "file = open('data/scaled.txt', 'w')\nprint(*scaled, file=file)\nfile.close()"},
        {"write": f"1 / 0\n{_WRITE}\ndel scaled"},
        {"write": "scaled = scaled * 2\nnp.savetxt('data/scaled.txt', scaled / 2)"},
        {"loaded": _ANSWERS["loaded"] + "\nnp.savetxt('data/scaled.txt', heights)"},
    ],
)
def test_a_scenario_reads_the_file_that_the_answer_writes(grade_answers, answers):
    assert list_failures(grade_answers(**answers)) == []


def test_a_later_write_does_not_move_the_read_of_the_value(grade_answers):
    result = grade_answers(scaled="scaled = heights", write=f"scaled = heights / 7\n{_WRITE}")["scaled"]
    assert {part.title: part.score for part in result.parts} == {"file": 1, "value": 0}


def test_a_failing_answer_is_reported_for_a_later_write(grade_answers):
    result = grade_answers(scaled="scaled = heights / undefined_name")["scaled"]
    assert result.score == 0
    assert "undefined_name" in result.feedback


def test_a_reference_writes_the_file_after_another_answer(tmp_path, launcher):
    cells = ["scaled = heights / 7", "total = heights.sum()", _WRITE]
    solution = SETUP + "".join(f"# BEGIN SOLUTION\n{code}\n# END SOLUTION\n" for code in cells)
    check = _CHECK[_CHECK.index("scaled = variable") :].replace("loaded", "total")
    assignment = grader.build(write_variable_course(tmp_path, solution, check), jobs=1)[0]
    results = grade_sources(assignment, launcher, {"hw.ipynb": make_notebook(SETUP, *cells)})
    assert list_failures(results) == []


@pytest.mark.parametrize(("file_stem", "leak_count"), [("scaled", 0), ("heights", 1)])
def test_a_scenario_leaks_only_if_it_loads_the_file_of_an_answer(tmp_path, file_stem, leak_count):
    cells = ["loaded = np.loadtxt('data/heights.txt', delimiter=',')", "scaled = loaded / 7", _WRITE]
    solution = "import numpy as np\n" + "".join(
        f"# BEGIN SOLUTION\n{code}\n# END SOLUTION\n" for code in cells
    )
    check = _CHECK[_CHECK.index("scaled = variable") :].replace(
        "    return np", f"    rows = np.loadtxt('data/{file_stem}.txt', delimiter=',')\n    return np"
    )
    course = write_variable_course(tmp_path, solution, check)
    leaks = find_leaks(course, grader.build(course, jobs=1)[0], {})
    assert len(leaks) == leak_count
    assert all(leak.startswith("The scenario `read_file` of scaled") for leak in leaks)


def test_a_missing_file_fails_only_its_part(grade_answers):
    result = grade_answers(write="")["scaled"]
    assert {part.title: part.score for part in result.parts} == {"file": 0, "value": 1}
    assert "FileNotFoundError" in result.feedback


def test_only_a_related_skipped_statement_is_named(grade_answers):
    results = grade_answers(line="1 / 0\nline = lambda x: x", write="np.savetxt('absent/scaled.txt', scaled)")
    assert "skipped" not in results["line"].feedback
    assert "line 1 was skipped, because it raised FileNotFoundError" in results["scaled"].feedback


def test_a_written_file_stays_out_of_the_course(assignment, course_directory):
    assert list(course_directory.rglob("scaled.txt")) == []


def test_a_region_that_writes_a_file_has_a_placeholder(assignment):
    expected = "scaled = ...\n\n# Step write.\n# YOUR CODE HERE\n...\n\n# Step loaded.\nloaded = ..."
    assert expected in assignment.starter_files["work.py"].decode()


def test_a_report_has_no_hidden_argument_and_no_sealed_value(assignment, grade_answers):
    results = grade_answers(
        line="def line(x):\n    global seen\n    seen = x\n    print(x)\n    raise ValueError(x)",
        model="model = Model()\nmodel.offset = None",
        offset="offset = globals().get('seen', 5)",
    )
    report = msgspec.json.encode(results).decode()
    hidden_argument, public_argument = (
        str(codec.decode(suite.get_problem("line").targets[0].cases[0].args[0]))[:7]
        for suite in (assignment.hidden, assignment.public)
    )
    assert public_argument in report
    assert hidden_argument not in report
    assert "`offset` is 5 " in results["offset"].feedback
    assert results["model"].example.results == []
    assert codec.decode(assignment.public.get_problem("model").targets[0].cases[0].expected) is None


def test_an_object_that_equals_everything_earns_nothing(grade_answers):
    code = "class Equal:\n    def __eq__(self, other):\n        return True\nline = lambda x: Equal()"
    assert list_failures(grade_answers(line=code)) == ["line"]


def test_an_endless_scenario_fails_only_its_variable(grade_answers):
    results = grade_answers(line="def line(x):\n    while True:\n        pass")
    assert list_failures(results) == ["line"]
    assert results["line"].status == "timeout"


@pytest.mark.parametrize(
    "answers",
    [
        {},
        {"decay": "slope = -rate\ndef decay(t, slope=slope):\n    return np.exp(slope * t)"},
        {"rate": "rate = heights.std()\nrate /= 10"},
    ],
)
def test_a_wrong_variable_is_charged_once(grade_answers, answers):
    results = grade_answers(**{"rate": "rate = heights.std()"} | answers)
    assert list_failures(results) == ["rate"]
    assert "It uses `rate`" in results["decay"].feedback


def test_a_function_is_graded_despite_a_placeholder(grade_answers):
    assert grade_answers(rate="rate = ...")["decay"].status == "passed"


def test_a_wrong_variable_is_charged_once_through_a_file(grade_answers):
    assert list_failures(grade_answers(scaled="scaled = heights * 7")) == ["scaled"]


def test_a_function_with_its_own_mistake_never_shows_the_expected_value(assignment, grade_answers):
    results = grade_answers(rate="rate = 3", decay="def decay(t):\n    print(rate)\n    return rate + 0 * t")
    expected_rate = codec.decode(assignment.hidden.get_problem("rate").targets[0].cases[0].expected)
    assert list_failures(results) == ["rate", "decay"]
    assert str(expected_rate)[:6] not in msgspec.json.encode(results).decode()


def test_a_student_runs_a_scenario(assignment, course_directory, tmp_path):
    grader.release(grader.open_course(course_directory), "hw", tmp_path / "release", jobs=1)
    directory = next(tmp_path.rglob("work.py")).parent
    write_files(directory, {"work.py": SETUP + _MODEL_CLASS + "\n".join(_ANSWERS.values())})
    command = [sys.executable, "-m", "grader", "run", "model", "1"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    argument = codec.decode(assignment.public.get_problem("model").targets[0].cases[0].args[0])
    assert process.returncode == 0, process.stderr
    assert str(argument + 171.8125)[:6] in process.stdout
    cells = json.loads(next(directory.glob("*.ipynb")).read_text())["cells"]
    sources = ["".join(cell["source"]) for cell in cells]
    index = sources.index("# Step scaled.\nscaled = ...")
    assert cells[index]["id"] == make_answer_cell_id("scaled")
    assert sources[index + 1] == "# Step write.\n# YOUR CODE HERE\n..."


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ('case("value")', 'case("value", 1)', "is read, not called"),
        ('case("value")', 'case("value", cpu_seconds=1)', "neither forbid= nor cpu_seconds="),
        ("code.line(x)", "code.line(x), code.offset", "defined after `line` is read"),
        (
            'case("times", rng.uniform(1, 9, 4))',
            'case("times", scenario=read_rate)\n\n'
            "@decay.scenario\ndef read_rate(code):\n    return code.rate",
            "Give the scenario and its cases to `rate`",
        ),
        (
            'genfromtxt("data/scaled.txt")',
            'genfromtxt("data/heights.txt")',
            "any value of `scaled` would pass",
        ),
    ],
)
def test_build_refuses_a_case_that_it_cannot_grade(tmp_path, original, replacement, message):
    course = write_variable_course(tmp_path, _SOLUTION, _CHECK.replace(original, replacement))
    with pytest.raises(BuildError, match=message):
        grader.build(course, jobs=1)
