"""Proven bounds on the minimum of |A x - b|² / 2 + lam * sum(|G x|), for the lasso and total variation."""

import numpy as np

from assignments.embeddings.judges import Restored, Sparse

_MAX_GAP_FRACTION = 0.05  # the maximum duality gap, as a fraction of the tolerance


def _bound_minimum(
    A: np.ndarray, b: np.ndarray, G: np.ndarray, lam: float, tolerance: float, rho: float
) -> tuple[float, float]:
    """Return a dual bound, and the relative margin above it that covers `tolerance` above the minimum.

    The solver is ADMM, which no reference uses. `G @ x` holds one vector in each column.
    """
    G_matrix = G.reshape(-1, len(A.T))
    system_inverse = np.linalg.inv(A.T @ A + rho * G_matrix.T @ G_matrix)
    data_term, penalty_matrix = system_inverse @ A.T @ b, rho * system_inverse @ G_matrix.T
    split_variable = scaled_dual = np.zeros(G.shape[:2])
    for iteration in range(100_000):
        x = data_term + penalty_matrix @ (split_variable - scaled_dual).ravel()
        Gx = G @ x
        if iteration % 25 == 0:
            # Solving for x makes Aᵀ residual = Gᵀ dual_field exact, so both are dual feasible once rescaled.
            residual, dual_field = b - A @ x, rho * (Gx - split_variable + scaled_dual)
            theta = residual * lam / max(lam, np.linalg.norm(dual_field, axis=0).max())
            lower_bound = theta @ b - theta @ theta / 2
            upper_bound = residual @ residual / 2 + lam * np.linalg.norm(Gx, axis=0).sum()
            if upper_bound - lower_bound <= _MAX_GAP_FRACTION * tolerance * lower_bound:
                return float(lower_bound), float((1 + tolerance) * upper_bound / lower_bound - 1)
        shrinkage_input = Gx + scaled_dual
        scaled_dual = shrinkage_input / np.maximum(1, np.linalg.norm(shrinkage_input, axis=0) * rho / lam)
        split_variable = shrinkage_input - scaled_dual
    raise ArithmeticError(f"ADMM did not reach a relative duality gap of {_MAX_GAP_FRACTION * tolerance:g}.")


def make_lasso_judge(A: np.ndarray, b: np.ndarray, lam: float) -> Sparse:
    bound, rtol = _bound_minimum(A, b, np.eye(A.shape[1])[None], lam, 1e-4, rho=np.mean(A**2) * len(A) / 2)
    return Sparse(bound=bound, rtol=rtol)


def make_restoration_judge(f: np.ndarray, kernel: np.ndarray, lam: float) -> Restored:
    pixel_indices, radius = np.arange(f.size).reshape(f.shape), len(kernel) // 2
    # Beyond the last row or column a pixel is its own neighbour, so the difference is zero.
    padded_indices = np.pad(pixel_indices, (0, 1), mode="edge")
    neighbours = np.stack([padded_indices[1:, :-1].ravel(), padded_indices[:-1, 1:].ravel()])
    shifts = (np.argwhere(kernel) - radius).tolist()
    sources = np.stack([np.roll(pixel_indices, shift, (0, 1)).ravel() for shift in shifts])
    weights, identity = kernel[kernel != 0], np.eye(f.size)
    blur_matrix = np.tensordot(weights, identity[sources], 1)
    bound, rtol = _bound_minimum(
        blur_matrix, f.ravel(), identity[neighbours] - identity, lam, 1e-3, rho=60 * lam
    )
    return Restored(bound=bound, rtol=rtol, neighbours=neighbours, sources=sources, weights=weights)
