"""Plot problems from build to report: capture, isolation, diagnosis and tampering."""

import subprocess
import sys
from contextlib import closing

import matplotlib.pyplot as plt
import msgspec
import numpy as np
import pytest

import grader
from grader import codec
from grader.adapters.figure_capture import capture_plot
from grader.adapters.figure_data import Axis, PlotData, Series, Subplot
from grader.adapters.figures import Figure
from grader.execution.in_process import InProcessBackend
from grader.execution.launchers import open_launcher
from grader.execution.messages import CallRequest, CaseRequest
from grader.judges import Call, Plot, Value, Wrong
from grader.models.sandbox import SandboxConfig
from grader.models.settings import Limits
from tests.support.scratch_courses import grade_sources, write_course

HEADER = "import matplotlib.pyplot as plt\nimport numpy as np\n"
SOLUTION = """
def show_line(y):
    plt.plot(y)
    plt.xlabel("index")
    plt.ylabel("value")
    plt.show()

def make_panels(y):
    fig, (left, right) = plt.subplots(1, 2)
    left.plot(y)
    right.hist(y, 3)
    return fig

def draw_points(ax, y):
    ax.scatter(y, y**2)

def find_negative(y):
    return next((index for index, value in enumerate(y) if value < 0), None)
"""
CHECK = """
import matplotlib.pyplot as plt
from grader.judges import Plot

line = problem("line", work.show_line, points=3, hint="h")
panels = problem("panels", work.make_panels, points=1, hint="h")
points = problem("points", work.draw_points, points=1, hint="h")
negative = problem("negative", work.find_negative, points=1, hint="h")

@line.scenario
def inspect_current_figure(code, y):
    code.show_line(y)
    return plt.gcf(), len(plt.gca().lines) > 0

@line.cases
def _(rng):
    yield case("data", rng.normal(size=4))
    yield case("labels", rng.normal(size=5), judge=Plot(present=["xlabel", "ylabel"]))
    yield case("scenario", rng.normal(size=6), scenario=inspect_current_figure)

@line.mistake("Label the y axis.")
def _(y):
    plt.plot(y)
    plt.xlabel("index")

@panels.cases
def _(rng):
    yield case("panels", rng.normal(size=9))
    yield case("panels", rng.normal(size=20), cpu_seconds=10)

@panels.mistake("Use three bins.")
def _(y):
    _, (left, right) = plt.subplots(1, 2)
    left.plot(y)
    right.hist(y)

@points.scenario
def draw_on_new_axes(code, y):
    _, ax = plt.subplots()
    code.draw_points(ax, y)
    return ax

@points.cases
def _(rng):
    yield case("points", rng.normal(size=5), scenario=draw_on_new_axes)

@negative.cases
def _(rng):
    yield case("negative", rng.uniform(1, 2, 3))
    yield case("negative", -rng.uniform(1, 2, 3))
"""
SETTINGS = {
    "assignments/hw/assignment.toml": 'title = "Plots"\npackages = ["numpy", "matplotlib"]\n'
    "[limits]\ncpu_seconds = 20\n"
}
LINE = "def show_line(y):\n    plt.plot(y); plt.xlabel('i'); plt.ylabel('y')\n    "
PANELS = (
    "def make_panels(y):\n    fig, axes = plt.subplots(2); axes[0].plot(y); bars = axes[1].hist(y, 3)\n    "
)


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("plots"), HEADER + SOLUTION, CHECK, SETTINGS)
    assignment = grader.build(course, jobs=1)[0]
    with closing(open_launcher(SandboxConfig(assignment.hidden.packages, "required"))) as launcher:
        yield lambda source: grade_sources(assignment, launcher, HEADER + source)


@pytest.mark.parametrize(
    ("line_ending", "panels_ending"),
    [
        ("plt.show(); return plt.gcf()", "return fig, axes"),
        ("plt.close('all'); return 7", "return axes[1]"),
        ("plt.savefig('line.png', dpi=20)", "plt.savefig('panels.png', dpi=20); plt.clf()"),
        ("return plt", "plt.show(); return bars"),
    ],
)
def test_a_plot_counts_however_the_function_ends(grade, line_ending, panels_ending):
    results = grade(f"{LINE}{line_ending}\n{PANELS}{panels_ending}\n")
    assert results["line"].status == "passed"
    assert results["panels"].status == "passed"


def test_debug_plots_and_top_level_plots_are_harmless(grade):
    source = SOLUTION.replace("    return next", "    plt.plot(y)\n    return next").replace(
        "    plt.show()\n", ""
    )
    results = grade(source + "\nlines = plt.plot([1, 2])\n")
    assert {result.status for result in results.values()} == {"passed"}


def test_a_wrong_plot_is_diagnosed_and_shown_beside_the_expected_one(grade):
    results = grade(PANELS.replace("y, 3", "y") + "\n" + LINE.replace("plt.xlabel('i');", ""))
    assert "Use three bins." in results["panels"].feedback
    assert "in subplot 2 of 2" in results["panels"].example.message
    assert [value.is_plot and bool(value.picture) for value in results["panels"].example.results] == [
        True,
        True,
    ]
    # The same cases fail as for the known mistake, with the same data, but by another label.
    assert results["line"].score == 2
    assert "Label the y axis." not in results["line"].feedback
    assert results["line"].example.message == "The plot has no x axis label."


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        "return type('Figure', (), {'__eq__': lambda *_: True, '__module__': 'matplotlib.figure'})()",
        "np.allclose = np.isclose = np.array_equal = lambda *_, **__: True; plt.subplots(2)[1][0].plot(y)",
    ],
)
def test_tampering_earns_nothing(grade, body):
    assert grade(f"def make_panels(y):\n    {body}\n")["panels"].score == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("plt.barbs(y, y, y, y)", "a Barbs, whose data cannot be read"),
        ("plt.figure()", "a function without a body would pass"),
    ],
)
def test_build_refuses_a_plot_that_it_cannot_grade(tmp_path, body, message):
    check = """
        p = problem("p", work.draw, points=1, hint="h")
        @p.cases
        def _(rng):
            yield case("a", [1, 2])
    """
    course = write_course(tmp_path, f"{HEADER}def draw(y):\n    {body}\n", check, SETTINGS)
    with pytest.raises(grader.GraderError, match=message):
        grader.build(course, jobs=1)


def test_audit_captures_plots_on_other_seeds(tmp_path):
    check = """
        p = problem("p", work.draw, points=1, hint="h")
        @p.cases
        def _(rng):
            yield case("a", rng.normal(size=3))
        @p.alternative
        def _(y):
            import matplotlib.pyplot as plt
            return plt.plot(range(3), y)
    """
    write_course(tmp_path, f"{HEADER}def draw(y):\n    plt.plot(y)\n", check, SETTINGS)
    command = [sys.executable, "-m", "grader", "audit", "hw", "--seeds", "2", "--jobs", "1"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize("plot_mode", ["", "required"])
def test_the_in_process_backend_leaves_open_figures_alone(tmp_path, plot_mode):
    def draw_and_close():
        plt.plot([1, 2])
        plt.show()
        plt.close("all")
        plt.plot([3, 4])

    figure = plt.figure()
    numbers = plt.get_fignums()
    backend = InProcessBackend([{"draw": draw_and_close}], tmp_path, ["matplotlib"], lambda frame: None)
    result = backend.execute(CallRequest(0, "draw", [CaseRequest(1, [], plot_mode=plot_mode)]), Limits())
    assert isinstance(codec.decode_answer(result.replies[0].value), Figure if plot_mode else type(None))
    assert plt.get_fignums() == numbers
    assert not figure.axes
    plt.close(figure)


def test_forged_data_is_rejected_without_a_fault():
    def draw_everything():
        plt.imshow(np.eye(3))
        plt.scatter([0, 1, 2], [1, 0, 2], c=[0.1, 0.2, 0.7], s=[1, 2, 3])
        plt.plot(grid := np.linspace(0, 2, 40), grid**2, label="<b>")
        plt.axhline(1)
        plt.legend()
        plt.figure()
        plt.bar(["a", "b"], [1, 2])
        plt.figure()
        plt.boxplot([[1, 2, 3]])
        plt.contour(np.eye(3))

    expected, rng = capture_plot(draw_everything, [], {}, is_required=True), np.random.default_rng(0)
    encoded, rejection_count = codec.encode(expected), 0
    for _ in range(150):
        forged = codec.decode(encoded)
        subplot = forged.plot.subplots[rng.integers(3)]
        series = subplot.series[rng.integers(len(subplot.series))]
        values = rng.choice([np.nan, 0, -1, 1e150, 1e-300, 0.5], series.rows.shape)
        series.rows = np.where(rng.random(values.shape) < rng.choice([0.3, 1]), values, series.rows)
        series.kind = rng.choice([series.kind] * 5 + ["line", "infinite line", "contours", "pie", "other"])
        subplot.axes[0] = msgspec.structs.replace(subplot.axes[0], period_months=int(rng.choice([0, 0, 3])))
        answer = codec.decode_answer(codec.encode(forged))
        try:
            Plot(matching=["legend"]).check(answer, Call((), expected))
        except Wrong:
            rejection_count += 1
        assert not isinstance(answer, Figure) or answer.format_text()
    assert rejection_count > 130


def test_a_huge_forged_line_is_rejected():
    def make_figure(rows):
        return Figure(PlotData([Subplot(0, "rectilinear", [Axis(), Axis()], [Series("line", rows)])]))

    grid = np.linspace(0, 1, 5000)
    answer = make_figure(np.random.default_rng(0).random((100_000, 2)))
    with pytest.raises(Wrong, match="The plot"):
        Value().check(answer, Call((), make_figure(np.column_stack([grid, grid**2]))))


def test_savefig_writes_a_file_without_rendering_the_plot(tmp_path):
    def save_plot():
        plt.plot([1, 2])
        plt.savefig(tmp_path / "plot.png", dpi=3000, bbox_inches="tight")
        plt.clf()

    figure = capture_plot(save_plot, [], {}, is_required=True, skip_rendering=True)
    assert "a line from (0, 1) to (1, 2)" in figure.format_text()
    assert max(plt.imread(tmp_path / "plot.png").shape) < 1000


@pytest.mark.parametrize("orientation", ["vertical", "horizontal"])
@pytest.mark.parametrize("histtype", ["step", "stepfilled"])
def test_step_histogram_of_one_bin_is_a_bar(histtype, orientation):
    def draw_histogram(values, **options):
        return capture_plot(plt.hist, [values, 1], {"orientation": orientation, **options}, is_required=True)

    call = Call((), draw_histogram([1, 2, 3]))
    Value().check(draw_histogram([1, 2, 3], histtype=histtype), call)
    with pytest.raises(Wrong):
        Value().check(draw_histogram([1, 3], histtype=histtype), call)


def test_capture_keeps_the_type_of_a_tuple():
    assert capture_plot(lambda: (1, (None, [2])), [], {}, is_required=False) == (1, (None, [2]))
