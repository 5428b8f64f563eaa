import numpy as np

from grader import Cases, case, problem
from grader.judges import Value
from solutions import sparsity

TOLERANCE_JUDGE = Value(atol=1e-7)

soft_threshold_problem = problem(
    "soft_threshold",
    sparsity.soft_threshold,
    points=2,
    hint=[
        "Both costs are sums with one term for each entry, so solve the problem for a single number.",
        "Set the derivative to zero for x > 0, and again for x < 0. "
        "When is neither solution on its own side?",
    ],
    judge=TOLERANCE_JUDGE,
)
ridge_shrink_target = soft_threshold_problem.also(sparsity.ridge_shrink, judge=TOLERANCE_JUDGE)


def generate_shrinkage_cases(rng: np.random.Generator, part: str) -> Cases:
    for shape, min_lam in (((3,), 0.2), ((12,), 0.4), ((4, 5), 1.2)):
        yield case(part, rng.normal(0, 2, shape).round(2), round(rng.uniform(min_lam, 2 * min_lam), 2))
    lam = round(rng.uniform(0.3, 0.8), 2)
    yield case(part, lam * np.array([-3, -1, -0.5, 0, 0.5, 1, 1.5]), lam)
    yield case(part, rng.normal(0, 2, 4).round(2), 0.0)


@soft_threshold_problem.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_shrinkage_cases(rng, "the L1 penalty")


@soft_threshold_problem.mistake(
    "You leave the large entries as they are, which is a hard threshold. The penalty pulls on them too."
)
def apply_hard_threshold(v: np.ndarray, lam: float) -> np.ndarray:
    return np.where(np.abs(v) > lam, v, 0)


@soft_threshold_problem.mistake("Your result is never negative. Each entry keeps the sign of v.")
def drop_sign(v: np.ndarray, lam: float) -> np.ndarray:
    return np.abs(sparsity.soft_threshold(v, lam))


@soft_threshold_problem.mistake(
    "Your threshold is half what it should be. The factor 1/2 cancels the 2 of the square's derivative."
)
def halve_lam(v: np.ndarray, lam: float) -> np.ndarray:
    return sparsity.soft_threshold(v, lam / 2)


@soft_threshold_problem.mistake(
    "Small entries are pulled past zero, to the other sign. There the cost rises again."
)
def shrink_past_zero(v: np.ndarray, lam: float) -> np.ndarray:
    return v - lam * np.sign(v)


@soft_threshold_problem.alternative
def subtract_clipped_values(v: np.ndarray, lam: float) -> np.ndarray:
    return v - v.clip(-lam, lam)


@soft_threshold_problem.alternative
def compare_three_candidates(v: np.ndarray, lam: float) -> np.ndarray:
    def minimise_entry(value: float) -> float:
        return min((0.0, value - lam, value + lam), key=lambda x: (x - value) ** 2 / 2 + lam * abs(x))

    return np.reshape([minimise_entry(value) for value in v.flat], v.shape)


@ridge_shrink_target.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_shrinkage_cases(rng, "the squared L2 penalty")


@ridge_shrink_target.mistake(
    "Your result is the minimiser for 2 * lam. This penalty has a factor of 1/2 too."
)
def double_lam(v: np.ndarray, lam: float) -> np.ndarray:
    return sparsity.ridge_shrink(v, 2 * lam)


@ridge_shrink_target.mistake("You take the penalty's derivative at v. It must be taken at the unknown x.")
def take_one_gradient_step(v: np.ndarray, lam: float) -> np.ndarray:
    return v * (1 - lam)


@ridge_shrink_target.alternative
def solve_with_least_squares(v: np.ndarray, lam: float) -> np.ndarray:
    targets = np.stack([v.ravel(), np.zeros(v.size)])
    return np.linalg.lstsq(np.sqrt([[1.0], [lam]]), targets)[0].reshape(v.shape)


@ridge_shrink_target.alternative
def solve_with_gradient_descent(v: np.ndarray, lam: float) -> np.ndarray:
    x = np.zeros(v.shape)
    for _ in range(100):
        x -= (x - v + lam * x) / 4
    return x
