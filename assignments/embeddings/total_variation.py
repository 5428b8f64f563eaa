import math

import numpy as np

from assignments import samples
from grader import Cases, case, problem
from solutions import total_variation as tv

total_variation_problem = problem(
    "total_variation",
    tv.total_variation,
    points=3,
    hint=[
        "Try a single row of three pixels first. Write the gradient as a matrix, and transpose it.",
        "The gradient is always 0 in one last row and one last column, so those entries of p cannot matter.",
        "Test with random u and p that are not square: "
        "sum(tv_gradient(u) * p) must be -sum(u * tv_divergence(p)).",
    ],
)
tv_gradient_target = total_variation_problem.also(tv.tv_gradient)
tv_divergence_target = total_variation_problem.also(tv.tv_divergence)

IMAGE_SHAPES = ((2, 3), (1, 4), (5, 1), (4, 4), (7, 5))
PERIODIC_BORDER_MESSAGE = (
    "Your differences wrap around the border. Past the last row and column they are zero."
)


def generate_image_cases(rng: np.random.Generator, part: str) -> Cases:
    for shape in IMAGE_SHAPES:
        yield case(part, rng.normal(0, 3, shape).round(1))
    yield case(part, samples.sample_grey_patch(rng, 8, 11))
    yield case(part, np.full((3, 2), rng.uniform(1, 2)))


def compute_periodic_differences(u: np.ndarray) -> np.ndarray:
    return np.stack([np.roll(u, -1, axis) - u for axis in (0, 1)])


def make_difference_matrix(size: int) -> np.ndarray:
    return np.diff(np.eye(size), axis=0, append=np.eye(size)[-1:])


@total_variation_problem.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_image_cases(rng, "the total variation")


@total_variation_problem.mistake(
    "You add |dx| + |dy|, the anisotropic TV. Use the length sqrt(dx² + dy²) at each pixel."
)
def compute_anisotropic_tv(u: np.ndarray) -> float:
    return np.abs(tv.tv_gradient(u)).sum()


@total_variation_problem.mistake(
    "You take one root, of the sum over the whole image. Take a root at each pixel, and then add."
)
def take_root_of_sum(u: np.ndarray) -> float:
    return float(np.linalg.norm(tv.tv_gradient(u)))


@total_variation_problem.mistake(PERIODIC_BORDER_MESSAGE)
def sum_periodic_differences(u: np.ndarray) -> float:
    return np.hypot(*compute_periodic_differences(u)).sum()


@total_variation_problem.mistake(
    "You leave out the last row and column. Each of their pixels but the corner has one difference."
)
def drop_last_row_and_column(u: np.ndarray) -> float:
    return np.hypot(*tv.tv_gradient(u))[:-1, :-1].sum()


@total_variation_problem.alternative
def compute_with_loops(u: np.ndarray) -> float:
    last_row, last_column = len(u) - 1, len(u[0]) - 1
    return sum(
        math.hypot(u[min(i + 1, last_row), j] - value, u[i, min(j + 1, last_column)] - value)
        for (i, j), value in np.ndenumerate(u)
    )


@total_variation_problem.alternative
def compute_with_complex_numbers(u: np.ndarray) -> float:
    return np.abs(make_difference_matrix(len(u)) @ u + 1j * u @ make_difference_matrix(len(u.T)).T).sum()


@total_variation_problem.alternative
def compute_with_epsilon(u: np.ndarray) -> float:
    return np.sqrt(np.sum(tv.tv_gradient(u) ** 2, axis=0) + 1e-16).sum()


@tv_gradient_target.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_image_cases(rng, "the gradient")


@tv_gradient_target.mistake(PERIODIC_BORDER_MESSAGE)
def use_periodic_differences(u: np.ndarray) -> np.ndarray:
    return compute_periodic_differences(u)


@tv_gradient_target.mistake(
    "You take central differences, as np.gradient does. Subtract each pixel from the next one."
)
def use_central_differences(u: np.ndarray) -> np.ndarray:
    return np.stack(np.gradient(u))


@tv_gradient_target.mistake(
    "You take backward differences, so your zeros are in the first row and column. They belong in the last."
)
def use_backward_differences(u: np.ndarray) -> np.ndarray:
    return np.stack([np.diff(u, axis=0, prepend=u[:1]), np.diff(u, axis=1, prepend=u[:, :1])])


@tv_gradient_target.mistake("Your two components are swapped. Component 0 is the difference between rows.")
def swap_components(u: np.ndarray) -> np.ndarray:
    return tv.tv_gradient(u)[::-1]


@tv_gradient_target.mistake(
    "You pad the image with zeros, which makes an edge at the border. It is the difference that is 0."
)
def pad_with_zeros(u: np.ndarray) -> np.ndarray:
    return np.stack([np.diff(u, axis=axis, append=0) for axis in (0, 1)])


@tv_gradient_target.alternative
def compute_with_replicated_border(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.diff(u, axis=0, append=u[-1:]), np.diff(u, axis=1, append=u[:, -1:])


@tv_gradient_target.alternative
def compute_with_matrices(u: np.ndarray) -> list[np.ndarray]:
    return [make_difference_matrix(len(u)) @ u, u @ make_difference_matrix(len(u.T)).T]


@tv_divergence_target.cases
def _(rng: np.random.Generator) -> Cases:
    for shape in IMAGE_SHAPES:
        yield case("the divergence", rng.normal(0, 3, (2, *shape)).round(1))


@tv_divergence_target.mistake("You return the adjoint itself. The divergence is its negative.")
def omit_negation(p: np.ndarray) -> np.ndarray:
    return -tv.tv_divergence(p)


@tv_divergence_target.mistake(
    "You use the last row of p[0] and the last column of p[1]. They meet only zeros of the gradient."
)
def include_last_row_and_column(p: np.ndarray) -> np.ndarray:
    return np.diff(p[0], axis=0, prepend=0) + np.diff(p[1], axis=1, prepend=0)


@tv_divergence_target.mistake("You take forward differences again. Transposing them turns them round.")
def use_forward_differences(p: np.ndarray) -> np.ndarray:
    return tv.tv_gradient(p[0])[0] + tv.tv_gradient(p[1])[1]


@tv_divergence_target.alternative
def compute_with_transposed_matrices(p: np.ndarray) -> np.ndarray:
    return -make_difference_matrix(p.shape[1]).T @ p[0] - p[1] @ make_difference_matrix(p.shape[2])


@tv_divergence_target.alternative
def compute_from_impulse_responses(p: np.ndarray) -> np.ndarray:
    impulses = np.eye(p[0].size).reshape(-1, *p[0].shape)
    return np.reshape([-np.sum(tv.tv_gradient(impulse) * p) for impulse in impulses], p[0].shape)
