import numpy as np
from scipy.spatial import Delaunay

from assignments.neighbors.judges import SameCell, reach
from grader import Cases, case, problem
from solutions import geometry

Halfspaces = tuple[np.ndarray, np.ndarray]

voronoi = problem(
    "voronoi_halfspaces",
    geometry.voronoi_halfspaces,
    points=4,
    hint=[
        "Square both sides of |x - sites[0]| <= |x - sites[i]|, and see what cancels.",
        "The terms in |x|² cancel, which leaves one linear inequality for each other site.",
        "Test a row: the midpoint between the two sites must satisfy it with equality.",
    ],
)


def make_judge(sites: np.ndarray) -> SameCell:
    faces = np.column_stack(geometry.voronoi_halfspaces(sites))
    violations = [reach(face[:-1], np.delete(faces, i, axis=0)) - face[-1] for i, face in enumerate(faces)]
    return SameCell(needed=np.array(violations) > 1e-4)


@voronoi.cases
def _(rng: np.random.Generator) -> Cases:
    for n, d in ((5, 2), (6, 2), (12, 2), (30, 2), (7, 3), (25, 3), (9, 5), (20, 5)):
        sites = (rng.normal(0, 3, (n, d)) + rng.uniform(-6, 6, d)).round(2)
        # Cover both a bounded cell (site 0 is the innermost) and an unbounded one (it is the outermost).
        distance_order = np.argsort(np.linalg.norm(sites - sites.mean(axis=0), axis=1))
        sites = np.roll(sites, -distance_order[-1 if n in (6, 7) else 0], axis=0)
        yield case("in the plane" if d == 2 else "in more dimensions", sites, judge=make_judge(sites))
    # On a grid, sites are collinear, and one face passes through the origin.
    grid_offsets = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if x or y]
    sites = np.vstack([[0, 0], grid_offsets.pop(2), rng.permutation(grid_offsets)]) * 2.0 + [
        1,
        rng.integers(2, 99),
    ]
    yield case("in the plane", sites, judge=make_judge(sites))
    # The farthest site defines a face, because all the nearer sites lie on the opposite side of site 0.
    sites = np.vstack([[0, 0], rng.uniform([1, -4], [6, 4], (60, 2)), [-25, 0]]) + rng.uniform(-6, 6, 2)
    yield case("in the plane", sites.round(3), judge=make_judge(sites.round(3)))


@voronoi.mistake("Your inequalities point the wrong way: they hold where the other site is nearer.")
def negate_inequalities(sites: np.ndarray) -> Halfspaces:
    A, b = geometry.voronoi_halfspaces(sites)
    return -A, -b


@voronoi.mistake("A factor of 2 is missing from A: expanding the squares gives 2 (x_i - x_0) on that side.")
def omit_factor_of_two(sites: np.ndarray) -> Halfspaces:
    A, b = geometry.voronoi_halfspaces(sites)
    return A / 2, b


@voronoi.mistake("You halved b but not A. Both sides of an inequality must be scaled alike.")
def halve_only_b(sites: np.ndarray) -> Halfspaces:
    A, b = geometry.voronoi_halfspaces(sites)
    return A, b / 2


@voronoi.mistake("Your b is |x_i - x_0|², which is right only when site 0 is the origin.")
def use_squared_difference(sites: np.ndarray) -> Halfspaces:
    return geometry.voronoi_halfspaces(sites - sites[0])


@voronoi.mistake("Site 0 does not appear in your rows: you treat it as the origin.")
def treat_first_site_as_origin(sites: np.ndarray) -> Halfspaces:
    return 2 * sites[1:], np.sum(sites[1:] ** 2, axis=1)


@voronoi.alternative
def use_unit_normals(sites: np.ndarray) -> tuple[list[np.ndarray], list[float]]:
    A, b = [], []
    for site in sites[:0:-1]:
        normal = (site - sites[0]) / np.linalg.norm(site - sites[0])
        A.append(normal)
        b.append(normal @ (site + sites[0]) / 2)
    return A, b


@voronoi.alternative
def use_only_delaunay_neighbors(sites: np.ndarray) -> Halfspaces:
    index_pointers, neighbor_indices = Delaunay(sites).vertex_neighbor_vertices
    return geometry.voronoi_halfspaces(sites[[0, *neighbor_indices[: index_pointers[1]]]])


@voronoi.alternative
def add_redundant_rows(sites: np.ndarray) -> Halfspaces:
    A, b = 2 * (sites - sites[0]), np.sum(sites**2, axis=1) - sites[0] @ sites[0]
    return np.vstack([A, A[1] + A[2]]), np.append(b, b[1] + b[2] + 1)
