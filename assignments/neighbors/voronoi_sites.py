import numpy as np
from scipy.optimize import linprog
from scipy.spatial import HalfspaceIntersection

from assignments.neighbors.judges import SitesOfCell
from assignments.neighbors.linear_algebra import normalize_rows
from grader import Cases, case, problem
from solutions import geometry

sites = problem(
    "voronoi_sites",
    geometry.voronoi_sites,
    points=3,
    hint=[
        "Draw a triangle and a point inside it. Where must a second site be, for one side to lie halfway?",
        "Each row needs one site. Take care: b - A @ x is a distance only where the row has length 1.",
        "For a point well inside, maximise t subject to A @ x + t <= b and t <= 1, with no bounds on x.",
    ],
)


def make_judge(A: np.ndarray, b: np.ndarray, center: np.ndarray) -> SitesOfCell:
    row_norms = np.linalg.norm(A, axis=1)
    normals, face_distances = A / row_norms[:, None], (b - A @ center) / row_norms
    # Intersect with a large bounding box, so that an unbounded polyhedron has vertices too.
    box = np.vstack([np.eye(len(center)), -np.eye(len(center))])
    halfspaces = np.vstack([np.c_[normals, -face_distances], np.c_[box, np.full(len(box), -200)]])
    vertices = HalfspaceIntersection(halfspaces, 0 * center).intersections
    incidence = np.abs(normals @ vertices.T - face_distances[:, None]) < 1e-8
    outside_points = [
        vertices[is_incident].mean(axis=0) + 1e-4 * n
        for is_incident, n in zip(incidence, normals, strict=True)
        if is_incident.any()
    ]
    return SitesOfCell(inside=center + (1 - 1e-4) * vertices, outside=center + np.array(outside_points))


@sites.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_case(part: str, A: np.ndarray, center_sign: int, max_face_distance: float = 2) -> Cases:
        center = center_sign * (8 + 7 * rng.random(len(A.T)))
        b = A @ center + np.linalg.norm(A, axis=1) * rng.uniform(0.6, max_face_distance, len(A))
        yield case(part, A, b, judge=make_judge(A, b, center))

    def sample_bounding_normals(m: int, d: int) -> np.ndarray:
        """Return `m` unit rows, of which `d + 1` form a rotated simplex, so the polyhedron is bounded."""
        simplex = np.vstack([np.eye(d), -np.ones(d)]) @ np.linalg.qr(rng.standard_normal((d, d))).Q
        return rng.permutation(normalize_rows(np.vstack([simplex, rng.standard_normal((m - d - 1, d))])))

    def rescale_rows(A: np.ndarray) -> np.ndarray:
        return A * rng.permutation(np.geomspace(4, 0.3, len(A)))[:, None]

    for m, d, center_sign in ((3, 2, 1), (7, 2, -1), (8, 3, 1)):
        yield from generate_case("rows of unit length", sample_bounding_normals(m, d), center_sign)
    for m, d, center_sign in ((4, 2, -1), (16, 2, 1), (9, 3, -1), (10, 4, 1)):
        yield from generate_case(
            "rows of any length", rescale_rows(sample_bounding_normals(m, d)), center_sign
        )
    # A narrow box with a duplicate face normal.
    box = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [0, 1]], float)
    yield from generate_case("rows of any length", rescale_rows(box), -1, max_face_distance=0.7)
    # The second cone has positive rows and a negative center, so it contains no point with x >= 0.
    for m, d, center_sign, factors in ((1, 2, 1, [-0.5, 1]), (2, 2, -1, [1]), (5, 3, -1, [-0.5, 1])):
        cone_normals = center_sign * -rng.uniform(0.2, 1, (m, d)) * np.append(1, rng.choice(factors, d - 1))
        yield from generate_case("unbounded sets", rescale_rows(cone_normals), center_sign)
    slab_normal = rng.uniform(0.5, 2, 2)
    yield from generate_case("unbounded sets", np.array([slab_normal, -2 * slab_normal]), 1)


def reflect_across_faces(
    A: np.ndarray, b: np.ndarray, interior_point: np.ndarray, factor: float = 2, norm_exponent: int = 2
) -> np.ndarray:
    """Return `interior_point` and its reflection across each face of A @ x <= b.

    A non-default `factor` or `norm_exponent` introduces a mistake.
    """
    step_sizes = factor * (b - A @ interior_point) / np.linalg.norm(A, axis=1) ** norm_exponent
    return np.vstack([interior_point, interior_point + step_sizes[:, None] * A])


def find_chebyshev_center(
    A: np.ndarray, b: np.ndarray, lower_bound: float | None, max_radius: float | None
) -> np.ndarray:
    d = A.shape[1]
    constraints = np.c_[A, np.linalg.norm(A, axis=1)]
    return linprog(-np.eye(d + 1)[d], constraints, b, bounds=[*[(lower_bound, None)] * d, (0, max_radius)]).x[
        :d
    ]


@sites.mistake("You put the other sites on the faces. A face lies halfway to a site, so go twice as far.")
def project_onto_faces(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, geometry._interior_point(A, b), factor=1)


@sites.mistake("You step away from each face. The other site lies beyond it, in the direction of its row.")
def step_against_normals(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, geometry._interior_point(A, b), factor=-2)


@sites.mistake("You treat the rows of A as unit vectors. They may have any length.")
def assume_unit_rows(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, geometry._interior_point(A, b), norm_exponent=0)


@sites.mistake("You divide by a row's length once. The distance needs that, and so does the direction.")
def divide_by_norm_once(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, geometry._interior_point(A, b), norm_exponent=1)


@sites.mistake("You take the origin for site 0, but it need not be inside the set.")
def use_origin_as_first_site(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, np.zeros(A.shape[1]))


@sites.mistake("Your site 0 is on a face, so the site for that face coincides with it. Go strictly inside.")
def use_boundary_point(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, linprog(np.zeros(A.shape[1]), A, b, bounds=(None, None)).x)


@sites.mistake("Your linear programme has no optimum when the set is unbounded. Put a cap on the margin.")
def omit_margin_cap(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, find_chebyshev_center(A, b, None, None))


DEFAULT_BOUNDS_MESSAGE = (
    "`linprog` keeps your unknowns at or above 0. Give the coordinates the bounds (None, None)."
)


@sites.mistake(DEFAULT_BOUNDS_MESSAGE)
def omit_bounds_argument(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The cap on the margin is a constraint, and `linprog` gets no `bounds` argument."""
    margin_selector = np.eye(A.shape[1] + 1)[-1]
    constraints = np.vstack([np.c_[A, np.ones(len(A))], margin_selector])
    return reflect_across_faces(A, b, linprog(-margin_selector, constraints, np.append(b, 1)).x[:-1])


@sites.mistake(DEFAULT_BOUNDS_MESSAGE)
def bound_coordinates_at_zero(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, find_chebyshev_center(A, b, 0, 1))


@sites.alternative
def use_large_inscribed_ball(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    reflected_sites = reflect_across_faces(A, b, find_chebyshev_center(A, b, None, 1e5))
    return np.vstack(
        [reflected_sites[0], reflected_sites[:0:-1], 2 * reflected_sites[1] - reflected_sites[0]]
    )


@sites.alternative
def use_small_margin(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return reflect_across_faces(A, b, find_chebyshev_center(A, b, None, 1e-6))


@sites.alternative
def solve_by_relaxation(A: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    faces = [
        (row / np.linalg.norm(row), bound / np.linalg.norm(row)) for row, bound in zip(A, b, strict=True)
    ]
    interior_point = np.zeros(A.shape[1])
    while any(normal @ interior_point > offset - 0.1 for normal, offset in faces):
        for normal, offset in faces:
            interior_point = interior_point - max(0, normal @ interior_point - offset + 0.4) * normal
    return [
        interior_point,
        *(interior_point + 2 * (offset - normal @ interior_point) * normal for normal, offset in faces),
    ]
