import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.fft import dctn, idctn
from scipy.optimize import minimize

from assignments import samples
from assignments.embeddings.input_generators import generate_diagonal_edge
from assignments.embeddings.objective_bounds import make_restoration_judge
from assignments.exposure import CandidateCase, sample_exposing_case
from grader import Cases, problem
from solutions import total_variation as tv

IDENTITY_KERNEL = np.ones((1, 1))

tv_denoise_problem = problem(
    "tv_denoise",
    tv.tv_denoise,
    points=10,
    hint=[
        "Check first that sum(grad(u) * p) equals -sum(u * div(p)) for random u and p that are not square.",
        "Along each axis, div is a backward difference, in which p counts as 0 "
        "before the first pixel and at the last.",
        "Work on whole arrays, and print E and D now and then. They must close in on each other.",
    ],
)


@tv_denoise_problem.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_edge_candidate(shape: tuple[int, int], lam: float, dark_value: float) -> CandidateCase:
        f = generate_diagonal_edge(rng, shape, dark_value) + rng.normal(0, 0.1, shape)
        return (f, lam), make_restoration_judge(f, IDENTITY_KERNEL, lam)

    def generate_photo_candidate(shape: tuple[int, int], lam: float) -> CandidateCase:
        """The image, and so the minimiser, lies in [0, 1]: clipping the result fails only the edge cases."""
        f = np.clip(samples.sample_grey_patch(rng, *shape) + rng.normal(0, 0.1, shape), 0, 1)
        return (f, lam), make_restoration_judge(f, IDENTITY_KERNEL, lam)

    for part, generate_candidate, mistakes in (
        ("diagonal edges", partial(generate_edge_candidate, (3, 4), 0.1, 0.1), ()),
        ("diagonal edges", partial(generate_edge_candidate, (7, 9), 0.12, 0.2), (use_excessive_step_size,)),
        ("diagonal edges", partial(generate_edge_candidate, (7, 7), 0.04, -0.15), (multiply_step_by_lam,)),
        ("noisy photographs", partial(generate_photo_candidate, (9, 6), 0.04), (multiply_step_by_lam,)),
        ("noisy photographs", partial(generate_photo_candidate, (7, 9), 0.09), (use_excessive_step_size,)),
    ):
        yield from sample_exposing_case(part, generate_candidate, tv.tv_denoise, mistakes)


def run_projected_gradient(
    f: np.ndarray,
    lam: float,
    step_count: int = 400,
    compute_norm: Callable[[np.ndarray], np.ndarray] | None = None,
    step_size: float = 1 / 4.1,
) -> np.ndarray:
    dual_field = np.zeros((2, *f.shape))
    for _ in range(step_count):
        dual_field += tv.tv_gradient(f / lam + tv.tv_divergence(dual_field)) * step_size
        dual_field /= np.maximum(1, compute_norm(dual_field) if compute_norm else np.hypot(*dual_field))
    return f + lam * tv.tv_divergence(dual_field)


def use_excessive_step_size(f: np.ndarray, lam: float) -> np.ndarray:
    """Use the step size 1 / (3 lam), which oscillates only if the minimiser has a large flat region."""
    return run_projected_gradient(f, lam, step_size=1 / 3)


def multiply_step_by_lam(f: np.ndarray, lam: float) -> np.ndarray:
    """Use the step size 4 lam instead of 1 / (4 lam), which is too small only for some images."""
    return run_projected_gradient(f, lam, step_size=4 * lam**2)


@tv_denoise_problem.mistake(
    "You minimise |dx| + |dy|, the anisotropic TV. Use the length sqrt(dx² + dy²) at each pixel."
)
def minimise_anisotropic_tv(f: np.ndarray, lam: float) -> np.ndarray:
    return run_projected_gradient(f, lam, compute_norm=np.abs)


@tv_denoise_problem.mistake(
    "You clip each component of p on its own. Divide both by the length of the pixel's vector."
)
def clip_dual_components(f: np.ndarray, lam: float) -> np.ndarray:
    """With clipped components D is not a lower bound, so the statement's stopping test passes early."""
    u, dual_field = f, np.zeros((2, *f.shape))
    for _ in range(500):
        if np.sum((u - f) ** 2) + 2 * lam * tv.total_variation(u) <= 1.001 * np.sum(f**2 - u**2):
            break
        dual_field = np.clip(dual_field + tv.tv_gradient(u) / (8 * lam), -1, 1)
        u = f + lam * tv.tv_divergence(dual_field)
    return u


@tv_denoise_problem.mistake("Your result is the minimiser for lam / 2. The data term has a factor of 1/2.")
def halve_lam(f: np.ndarray, lam: float) -> np.ndarray:
    return tv.tv_denoise(f, lam / 2)


@tv_denoise_problem.mistake(
    "Your result is the minimiser for 2 * lam. Only the data term has a factor of 1/2."
)
def double_lam(f: np.ndarray, lam: float) -> np.ndarray:
    return tv.tv_denoise(f, lam * 2)


@tv_denoise_problem.mistake(
    "Your result is almost flat, as for 1 / lam. Here lam weighs the TV term, not the data term."
)
def invert_lam(f: np.ndarray, lam: float) -> np.ndarray:
    return run_projected_gradient(f, 1 / lam)


@tv_denoise_problem.mistake(
    "Your differences wrap around the border. Past the last row and column they are zero."
)
def use_periodic_differences(f: np.ndarray, lam: float) -> np.ndarray:
    dual_field, u = np.zeros((2, *f.shape)), f
    for _ in range(400):
        dual_field += np.stack([np.roll(u, -1, axis) - u for axis in (0, 1)]) / (4.1 * lam)
        dual_field /= np.maximum(1, np.hypot(*dual_field))
        u = f + lam * sum(dual_field[axis] - np.roll(dual_field[axis], 1, axis) for axis in (0, 1))
    return u


@tv_denoise_problem.mistake(
    "You divide the dual field by one norm for the whole image. Each pixel's vector has its own."
)
def divide_by_global_norm(f: np.ndarray, lam: float) -> np.ndarray:
    return run_projected_gradient(f, lam, compute_norm=lambda dual_field: np.sqrt(np.sum(dual_field**2)))


@tv_denoise_problem.mistake("You clip the result to the range from 0 to 1. The minimiser may lie outside it.")
def clip_result(f: np.ndarray, lam: float) -> np.ndarray:
    return tv.tv_denoise(f, lam).clip(0, 1)


@tv_denoise_problem.mistake("Your iteration stops too early. Run it until the duality gap is small.")
def stop_early(f: np.ndarray, lam: float) -> np.ndarray:
    return run_projected_gradient(f, lam, step_count=10)


@tv_denoise_problem.alternative
def solve_with_chambolle(f: np.ndarray, lam: float) -> np.ndarray:
    dual_field = np.zeros((2, *f.shape))
    for _ in range(2000):
        step = tv.tv_gradient(tv.tv_divergence(dual_field) - f / lam) / 8
        dual_field = (dual_field + step) / (1 + np.hypot(*step))
    return f - lam * tv.tv_divergence(dual_field)


@tv_denoise_problem.alternative
def solve_with_primal_dual(f: np.ndarray, lam: float) -> np.ndarray:
    u, extrapolated_u, dual_field = f, f, np.zeros((2, *f.shape))
    for _ in range(500):
        dual_field += 2.5 * tv.tv_gradient(extrapolated_u)
        dual_field /= np.maximum(1, np.hypot(*dual_field) / lam)
        previous_u, u = u, (u + 0.05 * (tv.tv_divergence(dual_field) + f)) / 1.05
        extrapolated_u = 2 * u - previous_u
    return u


@tv_denoise_problem.alternative
def solve_with_split_bregman(f: np.ndarray, lam: float) -> np.ndarray:
    """Solve for u with the cosine transform, which diagonalises the Laplacian."""
    rho, scaled_dual = 3, np.zeros((2, *f.shape))
    row_eigenvalues, column_eigenvalues = (2 - 2 * np.cos(np.pi * np.arange(size) / size) for size in f.shape)
    split_variable, frequency_response = (
        scaled_dual,
        1 + rho * np.add.outer(row_eigenvalues, column_eigenvalues),
    )
    for _ in range(150):
        u = idctn(dctn(f - rho * tv.tv_divergence(split_variable - scaled_dual)) / frequency_response)
        shrinkage_input = tv.tv_gradient(u) + scaled_dual
        scaled_dual = shrinkage_input / np.maximum(1, np.hypot(*shrinkage_input) * rho / lam)
        split_variable = shrinkage_input - scaled_dual
    return u


@tv_denoise_problem.alternative
def solve_with_smoothed_lbfgs(f: np.ndarray, lam: float) -> np.ndarray:
    def compute_objective_and_gradient(pixels: np.ndarray) -> tuple[float, np.ndarray]:
        u = pixels.reshape(f.shape)
        gradient = tv.tv_gradient(u)
        norms = np.sqrt(np.sum(gradient**2, axis=0) + 1e-8)
        return np.sum((u - f) ** 2) / 2 + lam * norms.sum(), (
            u - f - lam * tv.tv_divergence(gradient / norms)
        ).ravel()

    return minimize(compute_objective_and_gradient, f.ravel(), jac=True, method="L-BFGS-B").x.reshape(f.shape)


@tv_denoise_problem.alternative
def solve_with_loops(f: np.ndarray, lam: float) -> np.ndarray:
    """Run the statement's method in Python loops, until the duality gap is within the tolerance."""
    height, width = f.shape
    u, dual_y, dual_x = f.copy(), np.zeros(f.shape), np.zeros(f.shape)
    while True:
        duality_gap = 0.0
        for i, j in np.ndindex(f.shape):
            dy = u[i + 1, j] - u[i, j] if i + 1 < height else 0.0
            dx = u[i, j + 1] - u[i, j] if j + 1 < width else 0.0
            primal_term = (u[i, j] - f[i, j]) ** 2 / 2 + lam * math.hypot(dy, dx)
            duality_gap += primal_term - 1.001 * (f[i, j] ** 2 - u[i, j] ** 2) / 2
            a, b = dual_y[i, j] + dy / (8 * lam), dual_x[i, j] + dx / (8 * lam)
            norm = max(1, math.hypot(a, b))
            dual_y[i, j], dual_x[i, j] = a / norm, b / norm
        if duality_gap <= 0:
            return u
        for i, j in np.ndindex(f.shape):
            backward_sum = (dual_y[i - 1, j] if i else 0) + (dual_x[i, j - 1] if j else 0)
            u[i, j] = f[i, j] + lam * (dual_y[i, j] + dual_x[i, j] - backward_sum)
