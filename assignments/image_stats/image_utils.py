"""Image generators, Laplacians and forbidden names that this assignment's checks share."""

from collections.abc import Iterator

import numpy as np

from assignments import samples

INVERSE_TRANSFORMS = [
    *(
        f"{library}.{name}"
        for library in ("numpy.fft", "scipy.fft")
        for name in ("ifft", "ifft2", "ifftn", "irfft", "irfft2", "irfftn")
    ),
    *(f"scipy.fftpack.{name}" for name in ("ifft", "ifft2", "ifftn")),
]


def sample_image(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Return a photo patch or, for at most 12 pixels, distinct integers that a student can check manually."""
    if height * width <= 12:
        return rng.choice(np.arange(-4.0, 20), (height, width), replace=False)
    return samples.sample_grey_patch(rng, height, width)


def generate_images_by_shape(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    for height, width in ((3, 3), (8, 8), (11, 11), (2, 3), (5, 12), (14, 9), (6, 2)):
        yield "square images" if height == width else "oblong images", sample_image(rng, height, width)


def make_periodic_laplacian(n: int) -> np.ndarray:
    """Return the (n, n) second-difference matrix with periodic boundary conditions."""
    return np.roll(np.eye(n), 1, axis=0) + np.roll(np.eye(n), -1, axis=0) - 2 * np.eye(n)


def compute_padded_laplacian(image: np.ndarray, zero_padding: bool) -> np.ndarray:
    """Return the Laplacian of `image`, padded with zeros if `zero_padding` and otherwise with edge pixels."""
    padded_image = np.pad(image, 1) if zero_padding else np.pad(image, 1, mode="edge")
    return (
        padded_image[:-2, 1:-1]
        + padded_image[2:, 1:-1]
        + padded_image[1:-1, :-2]
        + padded_image[1:-1, 2:]
        - 4 * image
    )
