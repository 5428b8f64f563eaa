from collections.abc import Callable

import numpy as np
from scipy import ndimage, optimize

from assignments.image_stats.image_utils import (
    compute_padded_laplacian,
    generate_images_by_shape,
    make_periodic_laplacian,
    sample_image,
)
from grader import Cases, case, problem
from solutions import heat_flow

diffusion = problem(
    "heat_diffusion",
    heat_flow.heat_diffusion,
    points=1,
    hint=[
        "In each step, compute the whole Laplacian before you change any pixel.",
        "`np.roll` fetches each of the four neighbours, across the border too.",
        "A step multiplies each Fourier mode by a number. For which pattern does it first fall below -1?",
    ],
    weights={"one step": 3, "any number of steps": 4, "the critical step": 3},
)
critical_step = diffusion.also(heat_flow.heat_critical_step, sealed=True)


@diffusion.cases
def _(rng: np.random.Generator) -> Cases:
    def sample_kappa_and_dt() -> tuple[float, float]:
        kappa = round(rng.choice([rng.uniform(0.3, 0.8), rng.uniform(1.3, 4)]), 1)
        return kappa, round(rng.uniform(0.03, 0.18) / kappa, 3)

    for (_, image), steps in zip(generate_images_by_shape(rng), (2, 7, 40, 3, 12, 25, 4), strict=True):
        yield case("one step", image, *sample_kappa_and_dt(), 1)
        yield case("any number of steps", image, *sample_kappa_and_dt(), steps)
    yield case("any number of steps", sample_image(rng, 3, 4), *sample_kappa_and_dt(), 0)
    yield case("any number of steps", sample_image(rng, 6, 8), 2.0, round(rng.uniform(0.4, 0.9), 2), 5)
    yield case("any number of steps", sample_image(rng, 3, 3), 2.0, 0.5, 2)


def run_euler_steps(
    image: np.ndarray, rate: float, steps: int, compute_laplacian: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    for _ in range(steps):
        image = image + rate * compute_laplacian(image)
    return image


@diffusion.mistake("You update pixels in place, so later ones see new neighbours. Write to a second array.")
def update_in_place(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    m, n = image.shape
    for _, i, j in np.ndindex(steps, m, n):
        neighbor_sum = image[i - 1, j] + image[(i + 1) % m, j] + image[i, j - 1] + image[i, (j + 1) % n]
        image[i, j] += dt * kappa * (neighbor_sum - 4 * image[i, j])
    return image


@diffusion.mistake("You ignore kappa. Each step adds dt times kappa times the Laplacian.")
def ignore_kappa(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return heat_flow.heat_diffusion(image, 1, dt, steps)


@diffusion.mistake("Your steps are twice too long. The rate is kappa, with no further factor.")
def double_kappa(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return heat_flow.heat_diffusion(image, 2 * kappa, dt, steps)


@diffusion.mistake("You subtract the Laplacian, which sharpens the image. Add it.")
def subtract_laplacian(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return heat_flow.heat_diffusion(image, kappa, -dt, steps)


@diffusion.mistake("You use eight neighbours. The five-point Laplacian leaves out the diagonal ones.")
def use_eight_neighbors(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return run_euler_steps(
        image, dt * kappa, steps, lambda u: 9 * (ndimage.uniform_filter(u, 3, mode="wrap") - u)
    )


@diffusion.mistake("You pad the image with zeros, so heat leaks out. Its borders wrap around.")
def pad_with_zeros(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return run_euler_steps(image, dt * kappa, steps, lambda u: compute_padded_laplacian(u, zero_padding=True))


@diffusion.mistake("You repeat the border's pixels, as SciPy's filters do by default. Wrap around instead.")
def pad_with_edge_pixels(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return run_euler_steps(
        image, dt * kappa, steps, lambda u: compute_padded_laplacian(u, zero_padding=False)
    )


@diffusion.mistake("You compute the Laplacian only once. Each step needs that of the current image.")
def compute_laplacian_once(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return heat_flow.heat_diffusion(image, kappa, dt * steps, 1)


@diffusion.mistake("You take one step, whatever `steps` is. Does each step start from the one before?")
def run_at_most_one_step(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return heat_flow.heat_diffusion(image, kappa, dt, min(steps, 1))


@diffusion.mistake("You take a step even when `steps` is 0. The image is then returned as it is.")
def run_at_least_one_step(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return heat_flow.heat_diffusion(image, kappa, dt, max(steps, 1))


@diffusion.mistake("You shorten a step that is too long. Use the dt that you are given, even if it blows up.")
def clamp_time_step(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return heat_flow.heat_diffusion(image, kappa, min(dt, heat_flow.heat_critical_step(kappa)), steps)


@diffusion.alternative
def diffuse_with_loops(image: np.ndarray, kappa: float, dt: float, steps: int) -> list[list[float]]:
    (m, n), rate, u = image.shape, dt * kappa, image.tolist()
    for _ in range(steps):
        u = [
            [
                (1 - 4 * rate) * u[i][j]
                + rate * (u[i - 1][j] + u[i + 1 - m][j] + u[i][j - 1] + u[i][j + 1 - n])
                for j in range(n)
            ]
            for i in range(m)
        ]
    return u


@diffusion.alternative
def diffuse_in_fourier_domain(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    row_eigenvalues, column_eigenvalues = (2 * np.cos(2 * np.pi * np.fft.fftfreq(n)) - 2 for n in image.shape)
    return np.fft.ifft2(
        np.fft.fft2(image) * (1 + dt * kappa * (row_eigenvalues[:, None] + column_eigenvalues)) ** steps
    )


@diffusion.alternative
def diffuse_with_ndimage(image: np.ndarray, kappa: float, dt: float, steps: int) -> np.ndarray:
    return run_euler_steps(image, dt * kappa, steps, lambda u: ndimage.laplace(u, mode="wrap"))


@critical_step.cases
def _(rng: np.random.Generator) -> Cases:
    for low, high in ((1.5, 3), (0.02, 0.2), (0.3, 0.8), (10, 90)):
        yield case("the critical step", round(rng.uniform(low, high), 2))


@critical_step.mistake("You have twice the step, which is the bound in one dimension. An image has two axes.")
def use_1d_bound(kappa: float) -> float:
    return 2 * heat_flow.heat_critical_step(kappa)


@critical_step.mistake(
    "You have half the step. A mode may change its sign and still shrink, down to a factor -1."
)
def require_nonnegative_gain(kappa: float) -> float:
    return heat_flow.heat_critical_step(kappa) / 2


@critical_step.mistake("You give the bound on dt times kappa. Divide it by kappa.")
def omit_division_by_kappa(kappa: float) -> float:
    return heat_flow.heat_critical_step(1)


@critical_step.mistake("Your step grows with kappa. A better conductor needs shorter steps.")
def multiply_by_kappa(kappa: float) -> float:
    return heat_flow.heat_critical_step(1 / kappa)


@critical_step.alternative
def compute_from_eigenvalues(kappa: float) -> float:
    laplacian_1d = make_periodic_laplacian(4)
    laplacian = np.kron(laplacian_1d, np.eye(4)) + np.kron(np.eye(4), laplacian_1d)
    return -2 / np.linalg.eigvalsh(kappa * laplacian)[0]


@critical_step.alternative
def solve_for_checkerboard_negation(kappa: float) -> float:
    checkerboard = np.array([[1.0, -1], [-1, 1]])
    return optimize.brentq(
        lambda dt: heat_flow.heat_diffusion(checkerboard, kappa, dt, 1)[0, 0] + 1, 0, 1 / kappa
    )
