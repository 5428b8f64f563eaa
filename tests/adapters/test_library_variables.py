"""Figures, large tables and typed values as variables, from build to grade."""

from contextlib import closing

import pytest

import grader
from grader.execution.launchers import open_launcher
from grader.judges import Call, Wrong
from grader.judges.storage import load_judge
from grader.models.sandbox import SandboxConfig
from tests.support.common import make_notebook
from tests.support.scratch_courses import grade_sources, write_course

SETUP = "import matplotlib.pyplot as plt\nimport numpy as np\nx = np.arange(4.0)\n"
REFERENCES = {
    "fig": "fig = plt.figure()\nplt.plot(x, x**2)\nplt.scatter(x, -x)\nplt.show()",
    "ax": "ax = plt.figure().add_subplot()\nax.bar(x, x + 1)\nplt.close()",
    "axes": "grid, axes = plt.subplots(1, 2)\nfor index, item in enumerate(axes):\n    item.plot(x + index)",
    "pair": "pair = (1, 2)",
}
ANSWERS = {
    "fig": "plt.scatter(x, -x)\nplt.plot(x, x * x)\nfig = plt.gcf()\nplt.show()",
    "ax": "plt.bar(x, x + 1)\nax = plt.gca()\nplt.close('all')",
    "axes": "_, axes = plt.subplots(2, 1, squeeze=False)\naxes[0, 0].plot(x)\nplt.plot(x + 1)\nplt.show()",
    "pair": "pair = 1, 2",
}
CHECK = """
fig = variable("fig", work, points=1, hint="h")
ax = variable("ax", work, points=1, hint="h", sealed=False)
axes = variable("axes", work, points=1, hint="h")
pair = variable("pair", work, points=1, hint="h", judge=Typed(tuple))
"""


def write_variable_course(directory, references, check):
    solution = SETUP + "".join(
        f"\n# BEGIN SOLUTION\n{code}\n# END SOLUTION\n" for code in references.values()
    )
    files = {f"assignments/hw/{name}.md": f"# {name}\n" for name in references}
    files["assignments/hw/assignment.toml"] = 'title = "T"\npackages = ["numpy", "matplotlib"]\n'
    header = "from grader import variable\nfrom grader.judges import Typed\n"
    return write_course(directory, solution, header + check, files)


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return grader.build(write_variable_course(tmp_path_factory.mktemp("figures"), REFERENCES, CHECK), jobs=1)[
        0
    ]


@pytest.fixture(scope="module")
def list_failures(assignment):
    def grade_answers(is_notebook, **answers):
        cells = [SETUP, *(ANSWERS | answers).values()]
        files = {"hw.ipynb": make_notebook(*cells)} if is_notebook else "\n".join(cells)
        results = grade_sources(assignment, launcher, files)
        return [name for name, result in results.items() if result.status != "passed"]

    with closing(open_launcher(SandboxConfig(assignment.hidden.packages, "required"))) as launcher:
        yield grade_answers


@pytest.mark.parametrize("is_notebook", [False, True])
def test_figure_variables_are_judged_by_their_data(list_failures, is_notebook):
    assert list_failures(is_notebook) == []
    assert list_failures(is_notebook, **REFERENCES) == []
    assert list_failures(is_notebook, fig=REFERENCES["fig"].replace("-x", "x")) == ["fig"]
    assert list_failures(is_notebook, ax=REFERENCES["ax"].replace("x + 1", "x")) == ["ax"]
    assert list_failures(is_notebook, axes=REFERENCES["axes"].replace("+ index", "- index")) == ["axes"]


def test_stub_holds_no_plotting_code(assignment):
    stub = assignment.starter_files["work.py"].decode()
    assert "fig = ..." in stub
    assert "plt." not in stub


def test_sealed_variable_checks_the_required_type(assignment):
    problem = next(problem for problem in assignment.public.problems if problem.id == "pair")
    (case,) = problem.targets[0].cases
    assert case.checks_form_only
    with pytest.raises(Wrong, match="should be of type tuple"):
        load_judge(problem, case).check([1, 2], Call((), None))


def test_build_names_the_size_limit_and_the_remedy(tmp_path):
    check = 'large = variable("large", work, points=1, hint="h")'
    course = write_variable_course(tmp_path, {"large": "large = np.ones(3 * 10**6)"}, check)
    with pytest.raises(grader.GraderError, match=r"more than 16 MB, which is the limit.*a summary of it"):
        grader.build(course, jobs=1)
