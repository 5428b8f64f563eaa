import numpy as np
from scipy import optimize
from scipy.spatial.distance import cdist

from assignments.search.judges import CheapestFlow
from grader import Cases, case, problem
from grader.judges import Value
from solutions import feature_matching

distance_problem = problem(
    "earth_movers_distance",
    feature_matching.earth_movers_distance,
    points=4,
    hint=[
        "On a line, how much earth must cross the boundary between bin i and bin i + 1, whatever the plan?",
        "The flow is a linear programme in m·n unknowns, with one equation for each row and each column.",
    ],
    judge=Value(atol=1e-7),
    forbid=["scipy.stats.wasserstein_distance", "scipy.stats.wasserstein_distance_nd"],
)
optimal_flow_target = distance_problem.also(feature_matching.optimal_flow, judge=CheapestFlow())


def generate_histogram(rng: np.random.Generator, bin_count: int) -> np.ndarray:
    counts = rng.integers(1, 9, bin_count) * (rng.random(bin_count) < 0.8)
    counts[rng.integers(bin_count)] += 1
    return counts / counts.sum()


@distance_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for n in (3, 1, 2, 8, 15, 40, 41):
        yield case("bins on a line", generate_histogram(rng, n), generate_histogram(rng, n))
    yield case("bins on a line", *[generate_histogram(rng, 5)] * 2)
    yield case("bins on a line", np.array([0.5, 0, 0.5]), np.array([0.0, 1, 0]))


def assign_flow_greedily(x: np.ndarray, y: np.ndarray, edge_order: np.ndarray) -> np.ndarray:
    """Assign the maximum feasible flow to each edge in `edge_order`, which holds flat indices."""
    supply, demand, flow = x.copy(), y.copy(), np.zeros((len(x), len(y)))
    for i, j in zip(*np.unravel_index(edge_order, flow.shape), strict=True):
        flow[i, j] = min(supply[i], demand[j])
        supply[i] -= flow[i, j]
        demand[j] -= flow[i, j]
    return flow


def compute_transport_cost(x: np.ndarray, y: np.ndarray, exponent: int) -> float:
    bins = np.arange(len(x))
    return np.sum(
        assign_flow_greedily(x, y, np.arange(len(x) ** 2)) * np.abs(bins[:, None] - bins) ** exponent
    )


@distance_problem.mistake("You compare bin with bin, which ignores how far the earth moves.")
def return_l1_distance(x: np.ndarray, y: np.ndarray) -> float:
    return np.linalg.norm(x - y, 1).item()


@distance_problem.mistake(
    "Earth that moves left cancels earth that moves right. Take each absolute value before the sum."
)
def sum_signed_flows(x: np.ndarray, y: np.ndarray) -> float:
    return abs((x - y) @ np.arange(len(x)))


@distance_problem.mistake("You charge the square of the distance moved. The cost is |i - j|.")
def use_squared_cost(x: np.ndarray, y: np.ndarray) -> float:
    return compute_transport_cost(x, y, 2)


@distance_problem.alternative
def solve_with_monotone_flow(x: np.ndarray, y: np.ndarray) -> float:
    return compute_transport_cost(x, y, 1)


@distance_problem.alternative
def solve_with_running_surplus(x: np.ndarray, y: np.ndarray) -> float:
    surplus = total_cost = 0.0
    for supply, demand in zip(x, y, strict=True):
        surplus += supply - demand
        total_cost += abs(surplus)
    return total_cost


@optimal_flow_target.cases
def _(rng: np.random.Generator) -> Cases:
    for m, n in ((2, 3), (1, 2), (8, 8), (9, 6)):
        cost = cdist(rng.uniform(0, 9, (m, 2)), rng.uniform(0, 9, (n, 2))).round(2)
        yield case("any costs", generate_histogram(rng, m), generate_histogram(rng, n), cost)
    yield case(
        "any costs",
        generate_histogram(rng, 8),
        generate_histogram(rng, 9),
        rng.integers(0, 9, (8, 9)).astype(float),
    )


@optimal_flow_target.mistake(
    "You fill the cheapest route first. That can force dear ones later: solve the linear programme."
)
def fill_cheapest_edge_first(x: np.ndarray, y: np.ndarray, cost: np.ndarray) -> np.ndarray:
    return assign_flow_greedily(x, y, np.argsort(cost, axis=None, kind="stable"))


@optimal_flow_target.mistake(
    "You fill the bins from left to right, which is cheapest only on a line. Use the costs."
)
def fill_in_index_order(x: np.ndarray, y: np.ndarray, cost: np.ndarray) -> np.ndarray:
    return assign_flow_greedily(x, y, np.arange(cost.size))


@optimal_flow_target.alternative
def solve_with_inequalities(x: np.ndarray, y: np.ndarray, cost: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(cost.shape).reshape(2, -1)
    constraints = [1.0 * (rows == i) for i in range(len(x))] + [-1.0 * (columns == j) for j in range(len(y))]
    return optimize.linprog(cost.ravel(), constraints, [*x, *-y], method="highs-ipm").x.reshape(cost.shape)


@optimal_flow_target.alternative
def solve_transposed_problem(x: np.ndarray, y: np.ndarray, cost: np.ndarray) -> np.ndarray:
    return feature_matching.optimal_flow(y[::-1], x, cost.T[::-1])[::-1].T
