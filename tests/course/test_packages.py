"""Courses whose graded and provided modules import each other, in a package or side by side."""

import subprocess
import sys
from textwrap import dedent

import nbformat
import pytest

import grader
from grader.errors import BuildError
from grader.grading.pipeline import grade_files
from grader.submissions.reader import make_file_tree
from tests.support.common import make_notebook, to_bytes, write_files
from tests.support.notebooks import execute_notebook
from tests.support.scratch_courses import grade_sources, write_course

LAYERS = """import numpy as np

SLOPE = 2.0


def affine(x, w):
    # BEGIN SOLUTION
    return np.asarray(x) * w + 1
    # END SOLUTION


def relu(x):
    # BEGIN SOLUTION
    return np.maximum(x, 0) * SLOPE
    # END SOLUTION
"""
LAYER_UTILS = """from .layers import *


def affine_relu(x, w):
    return relu(affine(x, w))
"""
NETWORK = """from ..layers import *
from ..layer_utils import *


def predict(x, w):
    x = np.asarray(x)
    # BEGIN SOLUTION
    return affine_relu(x, w) - 3
    # END SOLUTION
"""
OPTIM = """def sgd(w, dw):
    return w - 0.1 * dw


def clipped(w, dw):
    # BEGIN SOLUTION
    return w - min(dw, 0.5)
    # END SOLUTION
"""
SOLVER = """from net import optim


def train(rule, w, gradients):
    for dw in gradients:
        w = getattr(optim, rule)(w, dw)
    return w
"""
CHECKS = """from grader import case, problem
from net import optim
from solutions.net import layers
from solutions.net.models import network

affine = problem("affine", layers.affine, points=1, hint="h")
relu = problem("relu", layers.relu, points=1, hint="h")
predict = problem("predict", network.predict, points=1, hint="h")
clipped = problem("clipped", optim.clipped, points=1, hint="h")


@affine.cases
@predict.cases
def _(rng):
    yield case("values", rng.normal(size=9) * 5, 1.5)


@relu.cases
def _(rng):
    yield case("values", rng.normal(size=9))


@predict.alternative
def _(x, w):
    from net.layer_utils import affine_relu

    return -(3 - affine_relu(x, w))


@clipped.scenario
def train_twice(code, gradients):
    from net.solver import train

    return train("clipped", train("sgd", 1.0, gradients), gradients)


@clipped.cases
def _(rng):
    yield case("solver", rng.uniform(0.6, 2, 4).tolist(), scenario=train_twice)


@clipped.mistake("You do not clip.")
def _(w, dw):
    return w - dw
"""
GRADED = {"net/layers.py": LAYERS, "net/models/network.py": NETWORK, "net/optim.py": OPTIM}
PROVIDED = {"net/__init__.py": "", "net/layer_utils.py": LAYER_UTILS, "net/solver.py": SOLVER}
FULL_MARKS = dict.fromkeys(["affine", "relu", "predict", "clipped"], 1)
CELLS = [LAYERS, "from net.layer_utils import *", NETWORK.split("\n\n\n")[1], OPTIM.split("\n\n\n")[1]]


def add_prefix(prefix, files):
    return {prefix + path: source for path, source in files.items()}


def write_package_course(directory, files=None):
    course_files = {
        "course.toml": 'title = "Test"\nhidden_seed = 918273\npackages = ["numpy"]\n',
        "assignments/hw/assignment.toml": 'title = "Homework"\n',
        "assignments/hw/checks.py": CHECKS,
        **{f"assignments/hw/{name}.md": f"# {name}\n" for name in FULL_MARKS},
        **add_prefix("solutions/", GRADED),
        **add_prefix("assignments/hw/provided/", PROVIDED),
    }
    write_files(directory, course_files | (files or {}))
    return grader.open_course(directory)


@pytest.fixture(scope="module")
def package_course(tmp_path_factory):
    return write_package_course(tmp_path_factory.mktemp("packages"))


@pytest.fixture(scope="module")
def package_assignment(package_course):
    return grader.build(package_course, jobs=1)[0]


def grade_submission(assignment, launcher, files):
    file_tree = make_file_tree({path: to_bytes(content) for path, content in files.items()})
    result = grade_files(assignment, list(FULL_MARKS), launcher, "s01", file_tree).result
    return {problem.id: problem.score for problem in result.problems}, result.notes


def test_the_starter_keeps_the_package_and_its_imports(package_assignment):
    assert package_assignment.starter_files.keys() == GRADED.keys() | PROVIDED.keys()
    source = package_assignment.starter_files["net/models/network.py"].decode()
    assert "from net.layers import *\n" in source
    assert "from net.layer_utils import *\n" in source


LAYOUTS = {
    "the bundle": lambda files: files | PROVIDED,
    "a nested repository": lambda files: add_prefix("repository/hw/", files | PROVIDED),
    "only the edited files": lambda files: files,
    "only the edited files, nested": lambda files: add_prefix("hw/", files),
    "no directories": lambda files: {path.rpartition("/")[2]: source for path, source in files.items()},
}


@pytest.mark.parametrize("arrange", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gets_the_same_grade(package_assignment, launcher, arrange):
    assert grade_submission(package_assignment, launcher, arrange(GRADED)) == (FULL_MARKS, [])
    files = GRADED | {
        "net/layers.py": LAYERS.replace("w + 1", "w"),
        "net/optim.py": OPTIM.replace("0.5", "9"),
    }
    scores, _ = grade_submission(package_assignment, launcher, arrange(files))
    assert scores == FULL_MARKS | {"affine": 0, "clipped": 0}


@pytest.mark.parametrize("has_starter", [True, False])
def test_provided_code_gets_the_definitions_of_a_notebook(package_assignment, launcher, has_starter):
    files = package_assignment.starter_files if has_starter else {}
    scores, _ = grade_submission(package_assignment, launcher, files | {"hw.ipynb": make_notebook(*CELLS)})
    assert scores == FULL_MARKS


def test_provided_code_gets_a_definition_that_was_moved_to_another_file(package_assignment, launcher):
    layers, relu = LAYERS.split("def relu")
    files = GRADED | {"net/layers.py": layers, "extra.py": f"import numpy as np\nSLOPE = 2\ndef relu{relu}"}
    assert grade_submission(package_assignment, launcher, files)[0] == FULL_MARKS


def test_references_replace_a_module_that_was_not_submitted(package_assignment, launcher):
    scores, _ = grade_submission(package_assignment, launcher, {"network.py": NETWORK})
    assert scores == dict.fromkeys(FULL_MARKS, 0) | {"predict": 1}


def test_a_reference_cannot_answer_for_a_function_that_it_calls_through_provided_code(package_assignment):
    assert sorted(package_assignment.references["predict"].called_targets) == ["affine", "relu"]


@pytest.mark.parametrize("arrange", LAYOUTS.values(), ids=LAYOUTS)
def test_an_edited_provided_module_keeps_only_its_additions(package_assignment, launcher, arrange):
    edited = "import future\nfrom .fast import *\n" + LAYER_UTILS.replace("relu(affine(x, w))", "None")
    edited += "\ndef shift(x, w):\n    return affine_relu(x, w) - 3 + 0 * relu(x)\n"
    files = GRADED | {"net/models/network.py": NETWORK.replace("affine_relu(x, w) - 3", "shift(x, w)")}
    submitted = arrange(files) | {
        path: edited
        for path, source in arrange(files | {"net/layer_utils.py": ""}).items()
        if "utils" in path
    }
    scores, notes = grade_submission(package_assignment, launcher, submitted)
    assert scores == FULL_MARKS
    (note,) = notes
    assert "differs from the provided file" in note


@pytest.fixture(scope="module")
def bundle_directory(package_course, package_assignment, tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    grader.release(package_course, "hw", directory)
    return next(directory.rglob("hw.ipynb")).parent


def test_the_notebook_passes_its_definitions_to_provided_code(bundle_directory):
    notebook = nbformat.read(bundle_directory / "hw.ipynb", 4)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"][:-1]
    cells += [
        *CELLS[:1],
        *CELLS[2:],
        "assert predict([1.0], 2).tolist() == [3.0]",
        "assert check().result.score == 4",
    ]
    execute_notebook(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), bundle_directory
    )


@pytest.mark.parametrize(
    "command", [["grader", "check", "network.py"], ["grader", "run", "clipped", "1"], ["pytest"]]
)
def test_the_commands_of_the_bundle_work(bundle_directory, tmp_path, command):
    write_files(bundle_directory.copy(tmp_path / "hw"), GRADED)
    process = subprocess.run(
        [sys.executable, "-m", *command], cwd=tmp_path / "hw", capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr


INVALID_MODULES = {
    "a missing package": (
        "import not_installed",
        r"provided/net/extra.py, line 1 .*No module named 'not_installed'",
    ),
    "a missing name": ("from .layers import conv", r"line 1 fails on import: .*cannot import name 'conv'"),
    "a syntax error": ("def f(:", "provided/net/extra.py, line 1 has a syntax error"),
    "a graded call": ("from .layers import relu\nZERO = relu(0)", "line 2 .* Call graded code only inside"),
    "a secret helper": (
        "from . import optim\ndef f():\n    optim.secret()",
        "uses `secret`, which the students'",
    ),
}


@pytest.mark.parametrize(("source", "message"), INVALID_MODULES.values(), ids=INVALID_MODULES)
def test_build_refuses_a_provided_module_that_would_not_work(tmp_path, source, message):
    files = {
        "assignments/hw/provided/net/extra.py": source,
        "solutions/net/optim.py": f"{OPTIM}# BEGIN SOLUTION\ndef secret():\n    return 1\n# END SOLUTION\n",
    }
    with pytest.raises(BuildError, match=message):
        grader.build(write_package_course(tmp_path, files), jobs=1)


FLAT_SOLUTION = """
    def double(x):
        return 2 * x
"""
FLAT_CHECK = """
    from grader import variable
    from solutions.topics import answers, scaling

    double = problem("double", work.double, points=1, hint="h")
    scale = problem("scale", scaling.scale, points=1, hint="h")
    total = variable("total", answers, points=1, hint="h")

    @double.cases
    @scale.cases
    def _(rng):
        yield case("values", rng.normal())
"""
FLAT_FILES = {
    "scaling.py": "from helpers import quadruple\ndef scale(x):\n    return quadruple(x) + 1\n",
    "answers.py": "import helpers\ntotal = helpers.quadruple(5)\n",
}
FLAT_COURSE_FILES = add_prefix("solutions/topics/", FLAT_FILES) | {
    "assignments/hw/total.md": "# Total\n",
    "assignments/hw/provided/helpers.py": "from work import double\n"
    "def quadruple(x):\n    return double(double(x))\n",
}


def test_a_provided_module_may_import_a_graded_one_without_a_package(tmp_path, launcher):
    (assignment,) = grader.build(write_course(tmp_path, FLAT_SOLUTION, FLAT_CHECK, FLAT_COURSE_FILES), jobs=1)
    assert assignment.starter_files.keys() == {"work.py", "scaling.py", "answers.py", "helpers.py"}
    for source, expected_scores in [(FLAT_SOLUTION, [1, 1, 1]), (FLAT_SOLUTION.replace("2", "3"), [0, 1, 1])]:
        results = grade_sources(
            assignment, launcher, add_prefix("hw/", FLAT_FILES | {"work.py": dedent(source)})
        )
        assert [result.score for result in results.values()] == expected_scores
        notebook = make_notebook(dedent(source), *FLAT_FILES.values())
        results = grade_sources(assignment, launcher, {"hw.ipynb": notebook})
        assert [result.score for result in results.values()] == expected_scores


def test_a_provided_module_may_not_import_a_graded_variable(tmp_path):
    files = FLAT_COURSE_FILES | {"assignments/hw/provided/plots.py": "import answers\n"}
    with pytest.raises(BuildError, match=r"imports answers\.py, which holds the graded variable `total`"):
        grader.build(write_course(tmp_path, FLAT_SOLUTION, FLAT_CHECK, files), jobs=1)


def test_an_empty_init_file_keeps_the_package(tmp_path, launcher):
    check = """
        from solutions.shapes import area
        square = problem("square", area.square, points=1, hint="h")

        @square.cases
        def _(rng):
            yield case("values", rng.normal())
    """
    source = "def square(x):\n    return x * x\n"
    files = {"solutions/shapes/area.py": source, "assignments/hw/provided/shapes/__init__.py": ""}
    (assignment,) = grader.build(write_course(tmp_path, "", check, files), jobs=1)
    assert assignment.starter_files.keys() == {"shapes/__init__.py", "shapes/area.py"}
    assert grade_sources(assignment, launcher, {"shapes/area.py": source})["square"].score == 1
