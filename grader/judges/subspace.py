"""The judge of eigenvectors, which are unique up to sign and to rotation within a repeated eigenvalue."""

from typing import Any

import numpy as np

from grader.judges.base import Array, Call, Judge, require, require_within
from grader.judges.forms import RESULT_NAME, as_array


def require_leading_eigenvectors(
    rows: Array, matrix: Array, eigenvalues: Array, *, metric: Array | None = None, tol: float = 1e-5
) -> None:
    """Raise `Wrong` unless `rows` are orthogonal eigenvectors of `matrix` for `eigenvalues`, in order.

    Row i, at any scale, must solve `matrix v = eigenvalues[i] metric v`. `metric` defaults to the identity,
    and `tol` is relative to the largest eigenvalue.
    """
    weighted_rows = rows if metric is None else rows @ metric
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, weighted_rows))[:, None]
    require(np.all((lengths > 0) & np.isfinite(lengths)), "One of the directions is zero, or far too long.")
    rows, weighted_rows = rows / lengths, weighted_rows / lengths
    images = rows @ matrix
    rayleigh_quotients = np.einsum("ij,ij->i", rows, images)
    scale = np.abs(eigenvalues).max()
    residuals = np.linalg.norm(images - rayleigh_quotients[:, None] * weighted_rows, axis=1) / np.linalg.norm(
        weighted_rows, axis=1
    )
    worst_index = int(np.argmax(residuals))
    require_within(
        residuals[worst_index],
        10 * tol * scale,
        f"Direction {worst_index} is not an eigenvector of this problem.",
    )
    max_cosine = np.abs(rows @ weighted_rows.T - np.eye(len(rows))).max()
    require_within(
        max_cosine, 10 * tol, f"The directions are not orthogonal: two have a cosine of {max_cosine:.3g}."
    )
    require_within(
        np.abs(np.sort(rayleigh_quotients)[::-1] - eigenvalues).max(),
        tol * scale,
        "The directions are eigenvectors, but not those with the largest eigenvalues. Sort before you cut.",
    )
    require(
        np.abs(rayleigh_quotients - eigenvalues).max() <= tol * scale,
        "The directions are right, but not in order of falling eigenvalue.",
    )


def same_up_to_sign(rows: Any, others: Any) -> bool:
    """Return whether each of `rows` is close to the same row of `others`, or to its negative."""
    first = as_array(rows, (None, None))
    second = as_array(others, first.shape)
    distances = np.minimum(np.linalg.norm(first - second, axis=1), np.linalg.norm(first + second, axis=1))
    return bool(np.all(distances <= 1e-4 * np.linalg.norm(second, axis=1)))


class Subspace(Judge, frozen=True):
    """Accepts orthonormal rows that span a leading subspace of the symmetric `matrix`.

    `eigenvalues` are the leading ones in descending order, one for each row. With `ordered`, each row must
    also be an eigenvector, in that order. `tol` is the relative tolerance.
    """

    matrix: Array
    eigenvalues: Array
    ordered: bool = False
    tol: float = 1e-5

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether the rows of `answer` and `mistake` differ only in sign. `call` is not used."""
        return same_up_to_sign(answer, mistake)

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless the rows of `answer` span the leading subspace. `call` is not used."""
        rows = as_array(answer, (len(self.eigenvalues), len(self.matrix)))
        lengths = np.linalg.norm(rows, axis=1)
        worst_index = int(np.argmax(np.abs(lengths - 1)))
        require_within(
            abs(lengths[worst_index] - 1),
            self.tol,
            f"{RESULT_NAME} should have rows of unit length, "
            f"but row {worst_index} has length {lengths[worst_index]:.6g}.",
        )
        if not self.ordered:
            require(
                np.abs(rows @ rows.T - np.eye(len(rows))).max() <= 10 * self.tol,
                "The rows are not orthogonal.",
            )
            # Any basis of the right subspace can be rotated into its eigenvectors.
            rows = np.linalg.eigh(rows @ self.matrix @ rows.T).eigenvectors.T[::-1] @ rows
        require_leading_eigenvectors(rows, self.matrix, self.eigenvalues, tol=self.tol)
