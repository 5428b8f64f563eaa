import numpy as np
from scipy.optimize import minimize

from assignments.embeddings.objective_bounds import make_lasso_judge
from grader import Cases, case, problem
from grader.judges import Call
from solutions import sparsity

lasso_problem = problem(
    "lasso",
    sparsity.lasso,
    points=4,
    hint=[
        "Print F at every step. With a step that is short enough, it never rises.",
        "After a gradient step of length t, the penalty that is left to apply is t * lam, not lam.",
        "np.linalg.norm(A, 2) is the largest singular value. The step depends on its square.",
    ],
)


def run_ista(
    A: np.ndarray, b: np.ndarray, lam: float, step_count: int, step_size: float | None = None
) -> np.ndarray:
    step_size = step_size or 1 / np.linalg.eigvalsh(A.T @ A)[-1]
    iteration_matrix, offset, x = (
        np.eye(len(A.T)) - step_size * A.T @ A,
        step_size * b @ A,
        np.zeros(len(A.T)),
    )
    for _ in range(step_count):
        x = sparsity.soft_threshold(iteration_matrix @ x + offset, step_size * lam)
    return x


def generate_lasso_case(
    rng: np.random.Generator,
    m: int,
    n: int,
    scale: float,
    lam_fraction: float,
    column_copies: int = 1,
    insufficient_step_count: int = 0,
) -> Cases:
    """Yield one case, in which lam is `lam_fraction` times the smallest lam whose minimiser is zero.

    If `insufficient_step_count` is nonzero, that many ISTA steps do not reach the target objective.
    """
    while True:
        A = np.tile(scale * (rng.normal(size=(m, n // column_copies)) + 0.4), column_copies).round(2)
        true_coefficients = (
            rng.permutation(np.arange(n) <= n // 4) * rng.uniform(1, 3, n) * rng.choice([-1, 1], n)
        )
        b = (A @ true_coefficients + scale * rng.normal(0.5, 0.3, m)).round(2)
        lam = float(f"{lam_fraction * np.abs(b @ A).max():.3g}")
        judge = make_lasso_judge(A, b, lam)
        call, target_objective = Call((A, b, lam), None), judge.bound * (1 + 1e-4)
        if (
            insufficient_step_count
            and judge.objective(run_ista(A, b, lam, insufficient_step_count), call) <= target_objective
        ):
            continue
        # ISTA converges very slowly on a few random matrices. The statement guarantees that no case has one.
        if judge.objective(run_ista(A, b, lam, 500), call) < target_objective:
            yield case("tall matrices" if m > n else "wide matrices", A, b, lam, judge=judge)
            return


@lasso_problem.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_lasso_case(rng, 3, 2, 1, 0.3)
    yield from generate_lasso_case(rng, 20, 8, 5, 0.05, insufficient_step_count=35)
    yield from generate_lasso_case(rng, 6, 3, 1, 1.2)
    yield from generate_lasso_case(rng, 10, 20, 2, 0.15, insufficient_step_count=80)
    yield from generate_lasso_case(rng, 12, 16, 0.1, 0.08)
    # With repeated columns the minimiser is not unique, and a step size based on one column is far too large.
    yield from generate_lasso_case(rng, 2, 20, 1, 0.2, column_copies=10)


@lasso_problem.mistake(
    "You threshold by lam after a step of 1/L. The threshold must be scaled too, to lam / L."
)
def omit_threshold_scaling(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    return sparsity.lasso(A, b, lam * float(np.linalg.norm(A, 2)) ** 2)


@lasso_problem.mistake(
    "Your iteration diverges. L is the square of the largest singular value, so your step is too long."
)
def use_unsquared_singular_value(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    return run_ista(A, b, lam, 1000, step_size=1 / float(np.linalg.norm(A, 2)))


@lasso_problem.mistake(
    "You divide the squared error by the number of rows, as some libraries do. Here it is a plain sum."
)
def average_squared_error(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    return sparsity.lasso(A, b, lam * len(A))


@lasso_problem.mistake("Your result is the minimiser for lam / 2. The squared error has a factor of 1/2.")
def halve_lam(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    return sparsity.lasso(A, b, lam / 2)


@lasso_problem.mistake("You centre the data, which fits an intercept. This cost has none.")
def fit_intercept(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    return sparsity.lasso(A - A.mean(axis=0), b - b.mean(), lam)


@lasso_problem.mistake("Your iteration stops too early. Run it until the duality gap is small.")
def stop_early(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    return run_ista(A, b, lam, 20)


@lasso_problem.alternative
def solve_with_coordinate_descent(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    x, residual = np.zeros(A.shape[1]), b.copy()
    while True:
        for j, column in enumerate(A.T):
            residual += x[j] * column
            correlation = column @ residual
            x[j] = (max(correlation - lam, 0) + min(correlation + lam, 0)) / (column @ column)
            residual -= x[j] * column
        theta = residual * lam / max(lam, np.abs(residual @ A).max())
        if residual @ residual / 2 + lam * np.abs(x).sum() <= 1.0001 * (b @ theta - theta @ theta / 2):
            return x


@lasso_problem.alternative
def solve_with_nonnegative_split(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    signed_columns = np.hstack([A, -A])

    def compute_cost_and_gradient(z: np.ndarray) -> tuple[float, np.ndarray]:
        residual = signed_columns @ z - b
        return residual @ residual / 2 + lam * z.sum(), residual @ signed_columns + lam

    initial_z, options = np.zeros(signed_columns.shape[1]), {"ftol": 1e-14, "gtol": 1e-10}
    z = minimize(
        compute_cost_and_gradient, initial_z, jac=True, bounds=[(0, None)] * len(initial_z), options=options
    ).x
    return np.subtract(*z.reshape(2, -1))


@lasso_problem.alternative
def solve_with_frobenius_step_size(A: np.ndarray, b: np.ndarray, lam: float) -> np.ndarray:
    return run_ista(A, b, lam, 4000, step_size=1 / np.sum(A**2))
