"""A course with given code, from its build to its bundle, its grades and its similarity report."""

import shutil

import nbformat
import pytest

import grader
from grader.api.similarity import similar
from grader.course.release.leaks import find_leaks
from grader.errors import BuildError
from tests.support.common import list_codes, list_statuses, make_notebook, replace_in_file, write_files
from tests.support.notebooks import execute_notebook

SOLUTION = '''import numpy as np


def _clip(values):
    return np.clip(np.asarray(values, dtype=float), -100.0, 100.0).reshape(-1)


def smooth(values, weight):
    """Return the exponential moving average, in several forms."""
    values = _clip(values)
    average = values[0]
    for value in values[1:]:
        # BEGIN SOLUTION
        average = weight * value + (1 - weight) * average
        # END SOLUTION
GIVEN_LINES
    return RESULTS


class Scaler:
    """Standardizes values."""

    def __init__(self, offset, scale):
        # BEGIN SOLUTION
        self.offset = offset
        self.scale = scale
        # END SOLUTION

    def fit(self, values):
        # BEGIN SOLUTION
        self.offset, self.scale = np.mean(values), np.sqrt(np.var(values) + 1e-8)
        # END SOLUTION

    def transform(self, values):
        return (np.asarray(values, dtype=float) - self.offset) / self.scale

    @staticmethod
    def describe(count):
        return f"{count} values"


class Counter:
    def __init__(self):
        self.counts = {}

    def add(self, key: int, amount: int = 1) -> int:
        self.counts[key] = self.counts.get(key, 0) + amount
        return self.counts[key]
'''.replace(
    "GIVEN_LINES", "\n".join(f"    r{i} = np.tanh(average * {i + 2}) + {i}.5" for i in range(40))
).replace("RESULTS", ", ".join(f"r{i}" for i in range(40)))
CHECKS = """import numpy as np

from grader import File, case, problem
from solutions import stream

smooth = problem("smooth", stream.smooth, points=1, hint="Mix.")
scaler = problem("scaler", stream.Scaler, points=2, hint="Store.")
counter = problem("counter", stream.Counter, points=1, hint="Count.")


@smooth.cases
def _(rng):
    yield case("values", kwargs={"values": rng.normal(size=9), "weight": 0.25})


@scaler.scenario
def construct(code, values):
    return code.Scaler(1, 2).transform(values), code.Scaler.describe(3)


@scaler.scenario
def fit(code, values):
    model = code.Scaler(0, 1)
    model.fit(values)
    return model.transform(values)


@scaler.cases
def _(rng):
    yield case("construct", rng.normal(size=3), scenario=construct)
    yield case("fit", rng.normal(size=3), scenario=fit)


@scaler.mistake("You divide by the range.")
class ByRange(stream.Scaler):
    def fit(self, values):
        self.offset, self.scale = np.median(values), max(values) - min(values) + 1e-3

    def transform(self, values):
        return (np.asarray(values, dtype=float) - self.offset) / self.scale


@counter.scenario
def count(code, path):
    model = code.Counter()
    with open(path) as file:
        return [model.add(word) for word in file.read().split()]


@counter.scenario
def count_once(code):
    return code.Counter().add(5)


@counter.cases
def _(rng):
    yield case("words", File("a.txt", "\\n".join(rng.choice(["ab", "cd", "ef"], 30))), scenario=count)
    yield case("once", scenario=count_once)
"""
CHECKS_PATH = "assignments/online/checks.py"
PLACEHOLDER = "raise NotImplementedError"
CONSTRUCTOR_BODY = "self.offset, self.scale = offset, scale"
UPDATE = "average += weight * (value - average)"


def write_course(directory):
    files = {
        "course.toml": 'title = "Course"\nhidden_seed = 9876543\npackages = ["numpy"]',
        "assignments/online/assignment.toml": 'title = "Online"',
        CHECKS_PATH: CHECKS,
        "solutions/stream.py": SOLUTION,
    }
    statements = {f"assignments/online/{name}.md": f"# {name}" for name in ("smooth", "scaler", "counter")}
    return write_files(directory, files | statements)


def fill_placeholders(source, *answers):
    """Return `source` with its first placeholders replaced by `answers`. None leaves one unchanged."""
    pieces = source.split(PLACEHOLDER)
    replacements = [*answers, *[None] * (len(pieces) - 1 - len(answers)), ""]
    return "".join(
        piece + (PLACEHOLDER if answer is None else answer)
        for piece, answer in zip(pieces, replacements, strict=True)
    )


@pytest.fixture(scope="module")
def scaffold_course(tmp_path_factory):
    return grader.open_course(write_course(tmp_path_factory.mktemp("scaffolds")))


@pytest.fixture(scope="module")
def scaffold_suites(scaffold_course):
    return grader.build(scaffold_course, jobs=1)[0]


@pytest.fixture(scope="module")
def starter(scaffold_suites):
    return scaffold_suites.starter_files["stream.py"].decode()


@pytest.fixture
def grade_scaffolds(grade, scaffold_suites):
    return lambda files: grade(files, suites=scaffold_suites)


def test_the_starter_is_current_after_a_build(scaffold_course, scaffold_suites):
    assert grader.build(scaffold_course, check=True)[0].starter_files == scaffold_suites.starter_files


def test_build_refuses_a_part_that_the_scaffold_passes(tmp_path):
    replace_in_file(write_course(tmp_path) / CHECKS_PATH, "code.Scaler(1, 2).transform(values), ", "")
    with pytest.raises(
        BuildError, match=r"stream.py, line .* already passes the part 'construct'. Add a case"
    ):
        grader.build(grader.open_course(tmp_path), jobs=1)


@pytest.mark.parametrize("placeholder", [PLACEHOLDER, "pass  # later", "..."])
def test_an_untouched_scaffold_is_not_started(grade_scaffolds, starter, placeholder):
    record = grade_scaffolds({"stream.py": starter.replace(PLACEHOLDER, placeholder).replace('"', "'")})
    assert list_statuses(record) == ["missing"] * 3
    assert all(problem.feedback.startswith("Not started") for problem in record.result.problems)
    assert "only_stubs" in list_codes(record)


@pytest.mark.parametrize(
    "make_files",
    [
        lambda starter: {"stream.py": starter, "online.ipynb": make_notebook(SOLUTION)},
        lambda starter: {"stream.py": SOLUTION, "online.ipynb": make_notebook(starter)},
        lambda starter: {"online.ipynb": make_notebook(SOLUTION, starter)},
        lambda starter: {"stream.py": starter + SOLUTION},
    ],
    ids=["in the module", "in the notebook", "below the answer", "above the answer"],
)
def test_an_untouched_scaffold_never_replaces_an_answer(grade_scaffolds, starter, make_files):
    record = grade_scaffolds(make_files(starter))
    assert list_statuses(record) == ["passed"] * 3
    assert "duplicate_definitions" not in list_codes(record)


def test_the_scaffold_of_an_earlier_release_does_not_replace_an_answer(grade_scaffolds, starter):
    earlier_starter = starter.replace("values[0]", "values[:1].sum()").replace("} values", "} numbers")
    record = grade_scaffolds({"stream.py": earlier_starter, "online.ipynb": make_notebook(SOLUTION)})
    assert list_statuses(record) == ["passed"] * 3


def test_a_partly_written_class_is_graded_on_what_it_has(grade_scaffolds, starter):
    source = fill_placeholders(starter, UPDATE, CONSTRUCTOR_BODY)
    record = grade_scaffolds({"stream.py": source})
    assert [problem.score for problem in record.result.problems] == [1, 1, 0]


def test_a_method_may_be_assigned_to_an_untouched_scaffold(grade_scaffolds, starter):
    source = f"{starter}\ndef init(self, offset, scale):\n    {CONSTRUCTOR_BODY}\nScaler.__init__ = init\n"
    assert grade_scaffolds({"stream.py": source}).result.problems[1].score == 1


HIDDEN_TEXTS = {
    "a region": "average = weight * value + (1 - weight) * average",
    "a renamed region of a method": "s.offset, s.scale = np.mean(v), np.sqrt(np.var(v) + 1e-8)",
    "a method": "self.counts[k] = self.counts.get(k, 0) + n\nreturn self.counts[k]",
    "a mistake's method": "self.offset, self.scale = np.median(x), max(x) - min(x) + 1e-3",
}


@pytest.mark.parametrize("text", HIDDEN_TEXTS.values(), ids=HIDDEN_TEXTS)
def test_solution_code_is_a_leak(scaffold_course, scaffold_suites, text):
    (leak,) = find_leaks(scaffold_course, scaffold_suites, {"notes.py": text.encode()})
    assert leak.startswith(("notes.py holds reference code", "notes.py holds a known mistake's code"))


def test_given_lines_and_generic_regions_are_no_leak(scaffold_course, scaffold_suites, starter):
    text = f"{starter}\nself.offset = offset\nself.scale = scale\nself.counts = {{}}"
    assert find_leaks(scaffold_course, scaffold_suites, {"notes.py": text.encode()}) == []


def test_keyword_arguments_and_files_are_hidden_inputs(scaffold_course, scaffold_suites):
    smooth, _, counter = (problem.targets[0].cases[0] for problem in scaffold_suites.hidden.problems)
    files = {
        "a.md": str(grader.codec.decode(smooth.kwargs["values"]).tolist()).encode(),
        "b.md": grader.codec.decode(counter.args[0]).content.replace("\n", "\r\n").encode(),
    }
    assert find_leaks(scaffold_course, scaffold_suites, files) == [
        "a.md holds a hidden case of smooth.",
        "b.md holds a hidden case of counter.",
    ]


def test_a_scenario_may_not_quote_a_region_nor_be_the_only_input(scaffold_course, tmp_path):
    directory = shutil.copytree(scaffold_course.root, tmp_path / "course")
    region = HIDDEN_TEXTS["a region"]
    replace_in_file(directory / CHECKS_PATH, "count_once(code):", f'count_once(code):\n    "{region}"')
    replace_in_file(directory / CHECKS_PATH, 'yield case("words"', '# yield case("words"')
    course = grader.open_course(directory)
    first_leak, second_leak = find_leaks(course, grader.build(course, jobs=1)[0], {})
    assert "'once' in counter is public too. Give its cases arguments" in first_leak
    assert "holds reference code (solutions/stream.py, line 14)" in second_leak


def test_the_bundle_presents_scaffolds(scaffold_course, scaffold_suites, tmp_path):
    result = grader.release(scaffold_course, "online", tmp_path / "out", jobs=1)
    shutil.unpack_archive(result.archive, tmp_path)
    handout = (tmp_path / "online/handout.html").read_text()
    assert "<code>__init__(offset, scale)</code>" in handout
    assert "<code>add(key, amount=1)</code>" in handout
    notebook = nbformat.read(tmp_path / "online/online.ipynb", 4)
    notebook.cells.pop()  # `submit()`
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.source[:10] for cell in cells[1:7]] == [
        *("import num", "def _clip(", "def smooth", 'check("smo', "class Scal", 'check("sca')
    ]
    partial_class = fill_placeholders(cells[5].source, CONSTRUCTOR_BODY)
    partial_function = cells[3].source.replace("values[0]", "0")
    sources = [partial_class, "check('scaler');", partial_function, "check('smooth');"]
    notebook.cells += map(nbformat.v4.new_code_cell, sources)
    outputs = execute_notebook(notebook, tmp_path / "online")
    for name in ("smooth", "scaler", "counter"):
        assert "Not started" in outputs[f'check("{name}")']
    for name in ("smooth", "scaler"):
        assert "NotImplementedError" in outputs[f"check('{name}');"]
        assert "Not started" not in outputs[f"check('{name}');"]


def test_only_the_students_own_lines_are_evidence_of_copying(scaffold_course, starter, tmp_path):
    def make_long_method(seed):
        return "\n        ".join(
            f"self.a{i} = np.sum(values * {seed + i}) / (len(values) + {seed}.{i})" for i in range(40)
        )

    answers = {
        f"s{index}": fill_placeholders(starter, UPDATE, CONSTRUCTOR_BODY, make_long_method(100 * index))
        for index in range(5)
    }
    answers["copier"] = (
        answers["s1"].replace("fit(self, values)", "fit(self, v)").replace("(values *", "(v *")
    )
    answers["copier"] = answers["copier"].replace("len(values)", "len(v)")
    write_files(tmp_path / "class", {f"{name}/stream.py": source for name, source in answers.items()})
    grader.grade(scaffold_course, "online", tmp_path / "class", tmp_path / "out", jobs=1)
    (pair,) = similar(tmp_path / "out").pairs
    assert {pair.first, pair.second} == {"s1", "copier"}
    assert pair.verdict == "flagged"
    assert [answer.problem for answer in pair.answers] == ["scaler"]


VARIABLE_SOLUTION = """import numpy as np

heights = np.loadtxt("data/heights.txt")

# The robust spread.
# BEGIN SOLUTION
deviations = np.abs(heights - np.median(heights))
spread = float(1.4826 * np.median(deviations[deviations > 0]))
# END SOLUTION

logarithms = np.log(heights[heights > 1.5] / heights.max())
center = float(np.exp(logarithms.mean()))
"""


def test_a_bundle_gives_the_setup_of_variables_and_not_their_statements(tmp_path):
    files = {
        "course.toml": 'title = "Course"\nhidden_seed = 9876543\npackages = ["numpy"]',
        "data/heights.txt": "1.4\n1.62\n1.75\n1.9\n",
        "solutions/survey.py": VARIABLE_SOLUTION,
        "assignments/first/assignment.toml": 'title = "First"\ndata = ["heights.txt"]',
        "assignments/first/checks.py": "from grader import variable\nfrom solutions import survey\n"
        'spread = variable("spread", survey, points=1, hint="Sort.")\n'
        'center = variable("center", survey, points=1, hint="Multiply.")\n',
        "assignments/first/spread.md": "# Spread",
        "assignments/first/center.md": '# Center\n\nUse `heights = np.loadtxt("data/heights.txt")`.',
    }
    course = grader.open_course(write_files(tmp_path / "course", files))
    result = grader.release(course, "first", tmp_path / "out", solutions=True, jobs=1)
    shutil.unpack_archive(result.archive, tmp_path)
    notebook = nbformat.read(tmp_path / "first/first.ipynb", 4)
    assert [cell.source for cell in notebook.cells if cell.cell_type == "code"][1:-1] == [
        "import numpy as np",
        'heights = np.loadtxt("data/heights.txt")',
        "# The robust spread.\nspread = ...",
        'check("spread")',
        "center = ...",
        'check("center")',
    ]
    suites = grader.build(course)[0]
    for line in (7, 8, 11, 12):
        code = VARIABLE_SOLUTION.split("\n")[line - 1]
        leaks = find_leaks(course, suites, {"notes.md": code.encode()})
        assert f"notes.md holds reference code (solutions/survey.py, line {line})." in leaks
