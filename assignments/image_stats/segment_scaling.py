import numpy as np
from scipy import stats
from scipy.integrate import quad

from grader import Cases, case, problem
from solutions import segments

scaling = problem(
    "segment_scaling",
    segments.segment_scaling,
    points=0.4,
    hint=[
        "Take a window of area 1, and magnify it by s. What has become of its segments, and of the window?",
        "Magnifying changes no count. But N is a count per unit area.",
    ],
    sealed=True,
)


@scaling.cases
def _(rng: np.random.Generator) -> Cases:
    for low, high in ((2, 2), (0.1, 0.45), (0.55, 0.9), (1.1, 1.9), (3, 10)):
        a = round(rng.uniform(0.2, 5), 1)
        yield case("the ratio", a, round(a * rng.uniform(1.5, 6), 1), round(rng.uniform(low, high), 2))


@scaling.mistake("You scale the window as a length. It is an area, which grows along both axes.")
def scale_window_linearly(a: float, b: float, s: float) -> float:
    return s


@scaling.mistake("You give the ratio of the densities. The second range of lengths is also s times as wide.")
def return_density_ratio(a: float, b: float, s: float) -> float:
    return s**3


@scaling.mistake("Your ratio is upside down. Short segments are the more common ones.")
def invert_ratio(a: float, b: float, s: float) -> float:
    return 1 / segments.segment_scaling(a, b, s)


@scaling.mistake("The counts are equal only in windows of different sizes. Divide each by its area.")
def ignore_window_area(a: float, b: float, s: float) -> float:
    return 1.0


@scaling.alternative
def integrate_numerically(a: float, b: float, s: float) -> float:
    return quad(lambda r: r**-3, a, b)[0] / quad(lambda r: r**-3, s * a, s * b)[0]


@scaling.alternative
def compute_from_pareto_distribution(a: float, b: float, s: float) -> float:
    tail_probabilities = stats.pareto.sf([a, b, s * a, s * b], 2, scale=min(a, s * a))
    return (tail_probabilities[0] - tail_probabilities[1]) / (tail_probabilities[2] - tail_probabilities[3])
