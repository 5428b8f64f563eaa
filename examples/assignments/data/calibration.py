import matplotlib.pyplot as plt
import numpy as np

from grader import case, problem
from grader.judges import Plot
from solutions import calibration

plot = problem(
    "calibration",
    calibration.plot_calibration,
    points=4,
    hint="`np.polyfit(x, y, 1)` returns the slope and the intercept.",
    weights={"points and line": 3},
)


@plot.cases
def _(rng):
    for point_count in (4, 25):
        mass = rng.permutation(np.arange(20.0, 500, 10))[:point_count]
        extension = np.round(8 + 0.12 * mass + rng.normal(0, 4, point_count), 1)
        yield case("points and line", mass, extension)
    yield case("axis labels", mass, extension, judge=Plot(present=["xlabel", "ylabel"], same_data=False))


def _draw_plot(mass, extension, fitted):
    plt.plot(mass, extension, "o", mass, fitted, "-")
    plt.gca().set(xlabel="mass", ylabel="extension")


@plot.mistake("Your line passes through the origin. Fit an intercept too.")
def _(mass, extension):
    _draw_plot(mass, extension, mass * (mass @ extension) / (mass @ mass))


@plot.mistake("Your line has its slope and its intercept exchanged. `np.polyfit` returns the slope first.")
def _(mass, extension):
    intercept, slope = np.polyfit(mass, extension, 1)
    _draw_plot(mass, extension, slope * mass + intercept)


@plot.alternative
def _(mass, extension):
    _, axes = plt.subplots()
    slope = np.cov(mass, extension)[0, 1] / mass.var(ddof=1)
    axes.axline((mass.mean(), extension.mean()), slope=slope)
    axes.plot(mass, extension, "k+")
    axes.set(xlabel="m", ylabel="x")
    return axes
