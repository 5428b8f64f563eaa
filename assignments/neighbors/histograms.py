"""Color histograms of photo patches, for the cases of both histogram measures."""

import numpy as np

from assignments import samples


def sample_histogram(rng: np.random.Generator, nbins: int) -> np.ndarray:
    patch = samples.sample_colour_patch(rng, *rng.integers(15, 30, 2))
    return np.concatenate([np.histogram(channel, nbins, (0, 256))[0] for channel in patch.T]).astype(float)


def normalize_histogram(histogram: np.ndarray) -> np.ndarray:
    return histogram / histogram.sum()
