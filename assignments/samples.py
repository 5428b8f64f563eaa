"""Random samples of the data sets in data/, from which the assignments generate their cases."""

from functools import cache
from pathlib import Path

import numpy as np

_COLOUR_PHOTO_NAMES = ["astronaut", "coffee", "chelsea", "rocket", "motorcycle"]


@cache
def load_array(file: str, name: str) -> np.ndarray:
    """Return the array `name` of the archive data/`file`.npz."""
    with np.load(Path(__file__).parents[1] / "data" / f"{file}.npz", allow_pickle=False) as arrays:
        return arrays[name]


def sample_colour_patch(
    rng: np.random.Generator, height: int, width: int, photo: str | None = None
) -> np.ndarray:
    """Return a random patch of `photo`, subsampled by 5 so that even a small patch has varied colours."""
    image = load_array("photos", photo or rng.choice(_COLOUR_PHOTO_NAMES))[::5, ::5]
    while True:
        top, left = rng.integers([image.shape[0] - height + 1, image.shape[1] - width + 1])
        patch = image[top : top + height, left : left + width]
        if patch.std(axis=(0, 1)).min() > 15:
            return patch


def sample_grey_patch(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Return a random greyscale patch, as floats from 0 to 1."""
    return sample_colour_patch(rng, height, width).mean(axis=2) / 255


def _average_pool(images: np.ndarray, block_size: int) -> np.ndarray:
    count, height, width = len(images), images.shape[1] // block_size, images.shape[2] // block_size
    blocks = images[:, : height * block_size, : width * block_size].reshape(
        count, height, block_size, width, block_size
    )
    return blocks.mean(axis=(2, 4))


def sample_digits(rng: np.random.Generator, count: int, block_size: int = 1) -> np.ndarray:
    """Return `count` MNIST digits as floats from 0 to 255, averaged over squares of side `block_size`."""
    return _average_pool(rng.choice(load_array("mnist", "train_images"), count, replace=False), block_size)


def sample_faces(rng: np.random.Generator, count: int, block_size: int) -> np.ndarray:
    """Return `count` ORL faces as floats from 0 to 255, averaged over squares of side `block_size`."""
    return _average_pool(rng.choice(load_array("orl_faces", "images"), count, replace=False), block_size)
