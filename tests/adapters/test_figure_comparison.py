"""Pairs of plots, drawn by Matplotlib and sent through the codec, that do or do not show the same data."""

from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from grader import codec
from grader.adapters.figure_capture import capture_plot
from grader.adapters.figures import Figure
from grader.judges import Call, Plot, Value, Wrong

rng = np.random.default_rng(0)
x, y = rng.uniform(1, 9, 40), rng.uniform(1, 5, 40)
X, Y = np.meshgrid(np.linspace(-2, 2, 30), np.linspace(-2, 2, 30)[:25])
counts, edges = np.histogram(x, 6)
xs, label, t = np.sort(x), np.arange(40) % 3, np.linspace(0, 6, 100)
names, k, h, g = ["b", "a", "c"], np.arange(3), np.array([3.0, 1, 2]), np.array([2.0, 5, 4])
A, Z = rng.normal(size=(4, 5)), X**2 + np.sin(2 * Y)
days, months = pd.date_range("2024-01-30", periods=3), pd.date_range("2024-01-31", periods=3, freq="ME")


@cache
def draw_plot(source):
    """Run `source`, which may use these globals and the functions of pyplot, and return the decoded plot."""
    result = capture_plot(lambda: exec(source, globals() | vars(plt)), [], {}, is_required=True)
    return codec.decode_answer(codec.encode_answer(result))


def find_error(answer, reference, judge=None):
    try:
        (judge or Value()).check(draw_plot(answer), Call((), draw_plot(reference)))
    except Wrong as error:
        return str(error)
    return None


# By reference: the right answers, and the wrong answers with a part of their message.
PLOTS = {
    "scatter(x, y)": (
        [
            "plot(x, y, 'rx'); grid(); title('t'); axhline(0)",
            "for a, b in zip(x[::-1], y[::-1]): plot(a, b, marker='o')",
            "pd.DataFrame({'x': x, 'y': y}).plot.scatter('x', 'y')",
            "figure(); subplots(1, 2)[1][1].scatter(x, y, c=y, s=9 * x); colorbar(gca().collections[0])",
            "scatter(x.astype('f'), y, facecolors='none', edgecolors='k'); show(); close()",
        ],
        {
            "scatter(y, x)": "x and y axes swapped",
            "scatter(x[1:], y[1:])": "lacks the point (6.095693, 3.286119)",
            "scatter(x, y); scatter(x, -y)": "should not have 40 points",
            "scatter(x, y + 1e-3)": "nearest",
            "plot(x, y, 'o-')": "should not have a line",
            "scatter(x, y); yscale('log')": "has a log y axis",
            "scatter(x, y); xlim(20, 30)": "limits",
            "scatter(x, y); figure(); scatter(x, y)": "2 subplots",
            "scatter(x, y, visible=False)": "no data",
            "scatter(x, y, alpha=0)": "no data",
            "scatter(x, y, s=0)": "no data",
            "scatter(x, y, c='white')": "no data",
            "plot(x, y, linestyle='')": "no data",
            "scatter(x, y); gca().set_visible(False)": "no data",
            "scatter(x, y); table([[1]])": "Table",
        },
    ),
    "scatter(x, y, c=label)": (
        [
            "for i in (2, 0, 1): plot(x[label == i], y[label == i], 'o')",
            "scatter(x, y, c=np.array([*'rgb'])[label])",
        ],
        {
            "scatter(x, y)": "different groups",
            "scatter(x, y, c=np.arange(40))": "one group",
            "scatter(x, y, c=label > 0)": "groups",
        },
    ),
    "scatter(x, y); scatter(x[x > 7], y[x > 7])": (
        ["scatter(x, y, c=x > 7)"],
        {"scatter(x, y); scatter(x[x > 6], y[x > 6])": "group"},
    ),
    "scatter(x, y, c=x * y, s=10 * y)": (
        ["scatter(x, y, c=x * y, s=3 * y**2, cmap='gray', vmax=99)"],
        {"scatter(x, y, c=x, s=10 * y)": "by the value", "scatter(x, y, c=x * y)": "larger"},
    ),
    "plot(xs, y); plot(xs, 2 * y)": (
        [
            "plot(xs[::-1], 2 * y[::-1], 'o--'); plot(xs, y); scatter(xs, y)",
            "pd.DataFrame({'a': y, 'b': 2 * y}, xs).plot()",
            "plot(xs, 2 * y); [plot(xs[i : i + 2], y[i : i + 2]) for i in range(39)]",
        ],
        {
            "plot(xs, y)": "lacks a line through",
            "plot(xs, y); plot(xs, 2 * y); plot(xs, 3 * y)": "should not have a line",
            "o = np.argsort(y); plot(xs[o], y[o]); plot(xs, 2 * y)": "joins",
            "plot(xs, y); plot(xs, 2 * y, lw=0)": "lacks",
        },
    ),
    "scatter(x, y); plot(xs, 2 * xs + 1)": (
        [
            "plot(x, y, '.', x, 2 * x + 1)",
            "scatter(x, y); plot([0, 10], [1, 21])",
            "scatter(x, y); axline((0, 1), slope=2)",
        ],
        {"scatter(x, y); plot(xs, 2 * xs + 1.01)": "line", "scatter(x, y); plot([4, 5], [9, 11])": "line"},
    ),
    "plot(t, np.sin(t))": (
        ["u = np.linspace(0, 6, 1000); plot(u, np.sin(u))", "u = np.arange(0, 6, 0.1); plot(u, np.sin(u))"],
        {
            "plot(t, np.sin(t) + 1e-4)": "line",
            "u = np.linspace(0, 6, 500); plot(u, 1.01 * np.sin(u))": "line",
            "u = np.linspace(0, 5, 500); plot(u, np.sin(u))": "lacks",
            "u = np.linspace(0, 7, 500); plot(u, np.sin(u))": "should not",
            "u = np.linspace(0, 6, 7); plot(u, np.sin(u))": "line",
        },
    ),
    "semilogy(xs, 10**-y)": (
        ["plot(xs, 10**-y + 1e-16); yscale('log', base=2)"],
        {
            "plot(xs, 10**-y)": "linear y axis",
            "plot(xs, -y)": "linear",
            "semilogy(xs, 10**-y + 1e-7)": "line",
        },
    ),
    "hist(x, 6)": (
        [
            *(f"hist(x, 6, histtype='{kind}')" for kind in ("step", "stepfilled")),
            "hist(x, edges, rwidth=0.7)",
            "stairs(counts, edges)",
            "bar((edges[1:] + edges[:-1]) / 2, counts, 0.3)",
            "bar(edges[:-1], counts, align='edge')",
            "pd.Series(x).plot.hist(bins=6)",
        ],
        {
            "hist(x, 7)": "has 7 bars, and should have 6",
            "hist(x, 6, density=True)": "has a bar of height 0.",
            "bar(edges[:-1], counts)": "lacks a bar",
            "hist(x, 6, orientation='horizontal', histtype='step')": "swapped",
            "hist(x, 6); hist(x, 7)": "should not have a bar",
            "hist(x, 6, alpha=0)": "no data",
        },
    ),
    "hist(x, 6); axvline(x.mean())": (
        ["hist(x, 6); vlines(x.mean(), 0, 5)"],
        {"hist(x, 6); axvline(np.median(x))": "lacks a vertical line at x = 5.", "hist(x, 6)": "lacks"},
    ),
    "hist(x, edges, alpha=0.5); hist(2 * y, edges, alpha=0.5)": (
        ["hist([2 * y, x], edges)"],
        {"hist(x, edges)": "lacks a bar"},
    ),
    "bar(names, h)": (
        ["bar(k * 2, h); xticks(k * 2, names)", "pd.Series(h, names).sort_index().plot.bar()"],
        {
            "bar(sorted(names), h)": "at x = “b”",
            "bar(k, h)": "no category names",
            "barh(names, h)": "swapped",
        },
    ),
    "barh(names, h)": (["pd.Series(h, names).plot.barh()"], {"barh(names, g)": "length"}),
    "bar(k + 2020, h)": (["pd.Series(h, k + 2020).plot.bar()"], {"bar(k, h)": "lacks a bar"}),
    "bar(k - 0.2, h, 0.4); bar(k + 0.2, g, 0.4); xticks(k, names)": (
        [
            "pd.DataFrame({'g': g, 'h': h}, names).plot.bar()",
            "bar(k, h, 0.3); bar(k + 0.3, g, 0.3); xticks(k + 0.15, names)",
        ],
        {"bar(names, h); bar(names, g, bottom=h)": "together"},
    ),
    "bar(names, h); bar(names, g, bottom=h)": (
        ["pd.DataFrame({'g': g, 'h': h}, names).plot.bar(stacked=True)"],
        {"bar(names, h); bar(names, g)": "together"},
    ),
    "plot(names, h)": (["pd.Series(h, names).plot()"], {"plot(sorted(names), h)": "line"}),
    "plot(days, h)": (
        ["pd.Series(h, days).plot()", "plot(days.date, h)"],
        {"plot(days.shift(1), h)": "2024-01-30"},
    ),
    "plot(months, h)": (["pd.Series(h, months).plot()"], {"pd.Series(h, months.shift(1)).plot()": "line"}),
    "bar(days, h)": (["pd.Series(h, days).plot.bar()"], {"pd.Series(g, days).plot.bar()": "2024-01-30"}),
    "imshow(A)": (
        ["matshow(A); colorbar()", "pcolormesh(A)", "pcolor(A)", "imshow(A[::-1], origin='lower')"],
        {"imshow(A.T)": "swapped", "imshow(A[::-1])": "upside down", "imshow(abs(A))": "at row"},
    ),
    "imshow(np.arange(12).reshape(2, 2, 3) * 20)": (
        ["imshow(np.arange(12).reshape(2, 2, 3) * 20 / 255)"],
        {"imshow(np.arange(12).reshape(2, 2, 3)[..., ::-1] * 20)": "wrong in 8"},
    ),
    "pcolormesh(X, Y, Z)": (
        ["imshow(Z, origin='lower', extent=[-2, 2, -2, Y.max()])", "pcolormesh(X.T, Y.T, Z.T)"],
        {
            "imshow(Z, extent=[-2, 2, -2, Y.max()])": "upside down",
            "imshow(Z, origin='lower')": "should be from -2",
        },
    ),
    "errorbar(k, h, g / 9, fmt='o', capsize=3)": (
        ["scatter(k, h); vlines(k, h - g / 9, h + g / 9)"],
        {"errorbar(k, h, g / 8, fmt='o')": "line", "errorbar(k, h, xerr=g / 9, fmt='o')": "line"},
    ),
    "fill_between(xs, y, y + 1)": (
        ["fill_between(xs[::-1], y[::-1] + 1, y[::-1])", "fill([*xs, *xs[::-1]], [*y, *y[::-1] + 1])"],
        {"fill_between(xs, y)": "filled area"},
    ),
    "stackplot(k, h, g)": (["pd.DataFrame({'h': h, 'g': g}).plot.area()"], {"stackplot(k, h)": "lacks"}),
    "step(k, h, where='post')": (
        ["plot([0, 1, 1, 2, 2], [3, 3, 1, 1, 2])"],
        {"step(k, h)": "line", "plot(k, h)": "line"},
    ),
    "stem(k, h)": (["vlines(k, 0, h); plot(k, h, 'o')"], {"stem(k, g)": "lacks"}),
    "plot(k, h); axvspan(0, 1)": (["axvspan(1, 0); plot(k, h)"], {"plot(k, h); axvspan(0, 2)": "band"}),
    "gca().add_patch(Circle((1, 2), 3, fill=False)); axis('equal')": (
        ["u = np.linspace(0, 2 * np.pi, 77); plot(1 + 3 * np.cos(u), 2 + 3 * np.sin(u))"],
        {"gca().add_patch(Circle((1, 2), 3.1))": "filled area"},
    ),
    "pie(h, labels=names)": (
        ["pie(h[::-1] / 6, labels=names[::-1], explode=[0, 0.1, 0], shadow=True, startangle=90)", "pie(h)"],
        {"pie(h, labels=sorted(names))": "the wedge “a”", "pie(g)": "wedge"},
    ),
    "boxplot([x, [*y, 30]])": (
        [
            "boxplot([x, [*y, 30]], positions=[0, 1], notch=True, patch_artist=True, showmeans=True)",
            "pd.DataFrame({'x': pd.Series(x), 'y': pd.Series([*y, 30])}).plot.box()",
        ],
        {
            "boxplot([x, y])": "lacks a box",
            "boxplot([x, [*y, 31]])": "outlier at 30",
            "boxplot([[*y, 30], x])": "box",
        },
    ),
    "contour(X, Y, Z)": (
        [
            "contourf(X, Y, Z, 20); colorbar(); contour(X, Y, Z, 5)",
            "U, V = np.meshgrid(np.linspace(-2, 2, 99), np.linspace(-2, Y.max(), 99));"
            "contour(U, V, U**2 + np.sin(2 * V))",
        ],
        {
            "contour(X, Y, 2 * Z)": "values from",
            "contour(X, Y, Z[::-1])": "other values",
            "contour(Z)": "other values",
        },
    ),
    "contour(X, Y, Z, [1])": (["contour(X, Y, 1 - Z, [0])"], {"contour(X, Y, Z, [1.2])": "line"}),
    "quiver(k, h, g, h)": (
        ["[arrow(*row) for row in zip(k, h, g, h)]", "quiver(k, h, g, h, g, scale=3)"],
        {"quiver(k, h, h, g)": "lacks an arrow at (0, 3)"},
    ),
    "hexbin(x, y, gridsize=4)": (
        ["hexbin(x[::-1], y[::-1], gridsize=4)"],
        {"hexbin(x, y, gridsize=5)": "cell"},
    ),
    "polar(xs, y)": (["subplot(projection='polar').plot(xs, y)"], {"plot(xs, y)": "polar axes"}),
    "a = subplot(projection='3d'); a.plot(xs, y, x); a.scatter(k, h, g)": (
        ["a = subplot(projection='3d'); a.plot(k, h, g, 'o'); a.plot3D(xs, y, x); gcf().canvas.draw()"],
        {"a = subplot(projection='3d'); a.plot(xs, y, y); a.scatter(k, h, g)": "line"},
    ),
    "subplot(projection='3d').plot_surface(X, Y, Z)": (
        ["subplot(projection='3d').plot_surface(X.T, Y.T, Z.T, cmap='gray')"],
        {"subplot(projection='3d').plot_surface(X, Y, -Z)": "surface"},
    ),
    "subplot(121); plot(k, h); subplot(122); bar(k, g)": (
        [
            "subplot(212); bar(k, g); subplot(211); plot(k, h); tight_layout()",
            "plot(k, h); show(); bar(k, g); show()",
        ],
        {
            "subplot(121); plot(k, h); subplot(122); bar(k, h)": "in subplot 2 of 2",
            "plot(k, h); bar(k, g)": "1 subplot",
        },
    ),
    "plot(k, h); twinx(); plot(k, 100 * g)": (
        [
            "plot(k, 100 * g); twinx(); plot(k, h)",
            "pd.DataFrame({'h': h, 'g': 100 * g}).plot(secondary_y='g')",
        ],
        {"plot(k, h); plot(k, 100 * g)": "1 pair of axes"},
    ),
}


@pytest.mark.parametrize(
    ("reference", "answer"),
    [(reference, answer) for reference, (right, _) in PLOTS.items() for answer in right],
)
def test_same_data_is_accepted(reference, answer):
    assert find_error(answer, reference) is None


@pytest.mark.parametrize(
    ("reference", "answer", "message"),
    [(reference, *item) for reference, (_, wrong) in PLOTS.items() for item in wrong.items()],
)
def test_other_data_is_rejected(reference, answer, message):
    assert message in (find_error(answer, reference) or "accepted")


@pytest.mark.parametrize("reference", PLOTS)
def test_each_kind_of_plot_is_drawn_and_described(reference):
    figure = draw_plot(reference)
    assert isinstance(figure, Figure)
    assert figure.render_png().startswith(b"\x89PNG")
    assert 0 < len(figure.format_text()) < 200


LABELLED = (
    "plot(k, h, label='Up'); plot(k, g, label='Down'); legend(); xlabel('Time (s)'); title('$x$ and y')"
)


@pytest.mark.parametrize(
    ("answer", "judge", "message"),
    [
        ("plot(k, h, k, g)", Plot(), None),
        ("plot(k, h, k, g); xlabel(' ')", Plot(present=["xlabel"]), "The plot has no x axis label."),
        ("plot(k, h, k, g); xlabel('t'); suptitle('?')", Plot(present=["xlabel", "title"]), None),
        (
            "plot(k, h, k, g); xlabel('time(S) '); title('X and Y', loc='left')",
            Plot(matching=["xlabel", "title"]),
            None,
        ),
        ("plot(k, h, k, g); xlabel('t')", Plot(matching=["xlabel"]), "“t”, which should be “Time (s)”"),
        ("plot(k, h, label='Up'); plot(k, g, label='Down')", Plot(present=["legend"]), "has no legend"),
        ("plot(k, g, k, h); legend(['down', 'up'])", Plot(matching=["legend"]), None),
        ("plot(k, g, k, h); legend(['up', 'down'])", Plot(matching=["legend"]), "“Up” on the data of “Down”"),
        (LABELLED, Plot(present=["ylabel"]), "the reference's plot lacks"),
    ],
)
def test_labels_count_only_where_the_judge_asks(answer, judge, message):
    error = find_error(answer, LABELLED, judge)
    assert error is None if message is None else message in error


@pytest.mark.parametrize(
    ("reference", "answer", "strict_judge", "lenient_judge"),
    [
        ("plot(t, np.sin(t))", PLOTS["plot(t, np.sin(t))"][0][0], Plot(same_grid=True), Plot()),
        ("contour(X, Y, Z)", "contour(X, Y, Z, 20)", Plot(same_grid=True), Plot()),
        ("bar(names, h)", "bar(names[::-1], h[::-1])", Plot(same_order=True), Plot()),
        (LABELLED, "plot(h); title('?')", Plot(present=["title"]), Plot(present=["title"], same_data=False)),
        ("scatter(x, y, c=label)", "scatter(x, y)", Plot(), Plot(same_groups=False)),
        ("scatter(x, y)", "scatter(x, y + 1e-3)", Plot(), Plot(atol=0.01)),
    ],
)
def test_options_decide_borderline_answers(reference, answer, strict_judge, lenient_judge):
    assert find_error(answer, reference, strict_judge)
    assert find_error(answer, reference, lenient_judge) is None


def test_an_argument_that_gives_the_sample_count_fixes_the_grid():
    def plot_sine(sample_count):
        plt.plot(grid := np.linspace(0, 6, sample_count), np.sin(grid))

    expected, answer = (capture_plot(plot_sine, [count], {}, is_required=True) for count in (100, 200))
    with pytest.raises(Wrong, match="line"):
        Value().check(answer, Call((), expected))


def test_an_unknown_label_name_is_refused():
    with pytest.raises(ValueError, match="'xlabel'"):
        Plot(present=["x label"])


def test_a_problem_may_leave_the_scales_free():
    reference, judge = "plot([1, 2, 3], [1, 10, 50], 'o')", Plot(same_scales=False)
    assert "log y axis" in find_error("semilogy([1, 2, 3], [1, 10, 50], 'o')", reference)
    assert find_error("semilogy([1, 2, 3], [1, 10, 50], 'o')", reference, judge) is None
    assert find_error("semilogy([1, 2, 3], [1, 10, 60], 'o')", reference, judge)
