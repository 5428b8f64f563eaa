import numpy as np
from scipy.spatial.distance import cdist

from assignments.neighbors.judges import SameRays
from assignments.neighbors.linear_algebra import normalize_rows, sample_positive_definite_matrix
from grader import Cases, case, problem
from grader.judges import Items, TieAware, Value
from solutions import distance_cells, geometry

VertexAndRays = tuple[np.ndarray, np.ndarray]
BASE_CASE = np.array([[0.0, 3], [-3, 0], [3, 0]]), np.array([[2.0, 1], [1, 2]])
MIDPOINT_MESSAGE = (
    "You aim each ray at the midpoint of its sites, which fails unless the vertex is inside the triangle."
)

regions = problem(
    "mahalanobis_regions",
    distance_cells.mahalanobis_regions,
    points=4,
    hint=[
        "Expand D(x, site i) = D(x, site j). The terms that are quadratic in x cancel, and leave a line.",
        "The vertex lies on two such lines. A ray is perpendicular to S @ (site j - site i).",
        "Only half of each line is a boundary: the half on which the third site is the farthest.",
    ],
    weights={"the regions": 3, "the vertex": 2, "the rays": 3},
)
rays = regions.also(distance_cells.mahalanobis_rays)


@regions.cases
def _(rng: np.random.Generator) -> Cases:
    # In `BASE_CASE`, only the boundary between regions 1 and 2 depends on how `S` is used.
    boundary_queries = np.outer(rng.uniform(1, 4, 10), [1, -2]) + np.outer(np.arange(10) % 2 - 0.5, [0.1, 0])
    inputs = [
        (*BASE_CASE, np.vstack([boundary_queries, rng.uniform(-5, 5, (10, 2)), [[0, 0], [1, 1], [-2, 2]]]))
    ]
    for n, w, d in ((3, 2, 2), (8, 40, 2), (12, 12, 4), (5, 1, 3)):
        sites, queries = np.split(rng.normal(1, 3, (n + w, d)).round(2), [n])
        inputs.append((sites, sample_positive_definite_matrix(rng, d), queries))
    for sites, S, queries in inputs:
        judge = TieAware(cdist(queries, sites, "mahalanobis", VI=S))
        yield case("the regions", sites, S, queries, judge=judge)


@regions.mistake("You invert S. This quadratic form uses S as it is given.")
def invert_matrix(sites: np.ndarray, S: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return distance_cells.mahalanobis_regions(sites, np.linalg.inv(S), queries)


@regions.mistake("You ignore S, and find the nearest site in Euclidean distance.")
def ignore_matrix(sites: np.ndarray, S: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return cdist(queries, sites).argmin(axis=1)


@regions.mistake("You measure the length of S @ (x - y), which applies S twice. The form applies it once.")
def apply_matrix_twice(sites: np.ndarray, S: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return distance_cells.mahalanobis_regions(sites, S @ S, queries)


@regions.mistake("You number the regions from 1. They are numbered from 0, like the rows of `sites`.")
def index_regions_from_one(sites: np.ndarray, S: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return distance_cells.mahalanobis_regions(sites, S, queries) + 1


@regions.alternative
def break_ties_by_last_index(sites: np.ndarray, S: np.ndarray, queries: np.ndarray) -> list[int]:
    return [-min(((q - site) @ S @ (q - site), -i) for i, site in enumerate(sites))[1] for q in queries]


@regions.alternative
def classify_after_cholesky_transform(sites: np.ndarray, S: np.ndarray, queries: np.ndarray) -> np.ndarray:
    cholesky_factor = np.linalg.cholesky(S)
    return cdist(queries @ cholesky_factor, sites @ cholesky_factor).argmin(axis=1)


@rays.cases
def _(rng: np.random.Generator) -> Cases:
    inputs = [BASE_CASE]
    # The sites lie on an ellipse centered on the vertex. If all three are in one half of the ellipse, the
    # vertex is outside their triangle. Both clockwise and counterclockwise orders occur.
    for degrees in ((0, 120, 240), (0, 230, 110), (0, 60, 120), (70, 0, 130), (0, 125, 65)):
        angles = np.radians(degrees + rng.uniform(-10, 10, 3) + rng.uniform(0, 360))
        S = sample_positive_definite_matrix(rng, 2)
        ellipse_points = np.c_[np.cos(angles), np.sin(angles)] @ np.linalg.inv(np.linalg.cholesky(S))
        inputs.append(((rng.uniform(3, 6) * ellipse_points + rng.uniform(-5, 5, 2)).round(2), S))
    for sites, S in inputs:
        yield case("the vertex", sites, S, judge=Items({"vertex": Value(atol=1e-6), "rays": None}))
        yield case("the rays", sites, S, judge=Items({"vertex": None, "rays": SameRays()}))


@rays.mistake("You invert S. This quadratic form uses S as it is given.")
def invert_matrix_for_rays(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    return distance_cells.mahalanobis_rays(sites, np.linalg.inv(S))


@rays.mistake("You ignore S, and find the perpendicular bisectors of the Euclidean distance.")
def ignore_matrix_for_rays(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    return distance_cells.mahalanobis_rays(sites, np.eye(2))


@rays.mistake("Each ray points along the wrong half of its line, where the third site is the nearest.")
def negate_rays(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    vertex, directions = distance_cells.mahalanobis_rays(sites, S)
    return vertex, -directions


def compute_bisector_directions(sites: np.ndarray, S: np.ndarray) -> np.ndarray:
    return (sites[[1, 2, 2]] - sites[[0, 0, 1]]) @ S @ [[0, 1], [-1, 0]]


@rays.mistake("You find the whole lines, but not which half of each is the boundary. Ask the third site.")
def omit_ray_orientation(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    return distance_cells.mahalanobis_rays(sites, S)[0], compute_bisector_directions(sites, S)


@rays.mistake("You find the whole lines, but not which half of each is the boundary. Ask the third site.")
def negate_unoriented_rays(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    return distance_cells.mahalanobis_rays(sites, S)[0], -compute_bisector_directions(sites, S)


@rays.mistake(MIDPOINT_MESSAGE)
def return_vectors_to_midpoints(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    vertex, _ = distance_cells.mahalanobis_rays(sites, S)
    return vertex, (sites[[1, 2, 2]] + sites[[0, 0, 1]]) / 2 - vertex


def orient_rays_to_midpoints(sites: np.ndarray, S: np.ndarray, sign: int) -> VertexAndRays:
    """Orient each ray towards the midpoint of its two sites.

    `sign` sets the orientation if the midpoint equals the vertex, as in `BASE_CASE`.
    """
    vertex, _ = distance_cells.mahalanobis_rays(sites, S)
    directions = sign * compute_bisector_directions(sites, S)
    midpoint_projections = np.sum(
        directions * ((sites[[1, 2, 2]] + sites[[0, 0, 1]]) / 2 - vertex), axis=1, keepdims=True
    )
    return vertex, np.where(midpoint_projections > -1e-9, directions, -directions)


@rays.mistake(MIDPOINT_MESSAGE)
def orient_to_midpoints_with_positive_default(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    return orient_rays_to_midpoints(sites, S, 1)


@rays.mistake(MIDPOINT_MESSAGE)
def orient_to_midpoints_with_negative_default(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    return orient_rays_to_midpoints(sites, S, -1)


@rays.alternative
def orient_by_classifying_ray_points(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    cholesky_factor = np.linalg.cholesky(S)
    A, b = geometry.voronoi_halfspaces(sites @ cholesky_factor)
    vertex = np.linalg.solve(A @ cholesky_factor.T, b)
    directions = normalize_rows(compute_bisector_directions(sites, S))
    is_reversed = distance_cells.mahalanobis_regions(sites, S, vertex + directions) == [2, 1, 0]
    return vertex, np.where(is_reversed[:, None], -directions, directions)


@rays.alternative
def orient_by_signed_area(sites: np.ndarray, S: np.ndarray) -> list[list[float]]:
    # The unknowns are the vertex and the term of D that is common to all three sites.
    solution = np.linalg.solve(np.c_[2 * sites @ S, np.ones(3)], [site @ S @ site for site in sites])
    signed_area = np.linalg.det(sites[1:] - sites[0])
    return [
        solution[:2].tolist(),
        (compute_bisector_directions(sites, S) * [[-signed_area], [signed_area], [-signed_area]]).tolist(),
    ]


@rays.alternative
def solve_in_complex_plane(sites: np.ndarray, S: np.ndarray) -> VertexAndRays:
    cholesky_factor = np.linalg.cholesky(S)
    a, b, c = sites @ cholesky_factor @ [1, 1j]
    edge_ratio = (c - a) / (b - a)
    circumcenter = a + (b - a) * (edge_ratio - abs(edge_ratio) ** 2) / (2j * edge_ratio.imag)
    vertex_and_rays = np.append(
        circumcenter, -1e-9j * np.sign(edge_ratio.imag) * np.array([b - a, a - c, c - b])
    )
    rows = np.c_[vertex_and_rays.real, vertex_and_rays.imag] @ np.linalg.inv(cholesky_factor)
    return rows[0], rows[1:]
