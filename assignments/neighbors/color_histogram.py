from collections.abc import Callable

import numpy as np

from assignments import samples
from assignments.neighbors.histograms import normalize_histogram
from grader import Cases, case, problem
from solutions import logo

histogram = problem(
    "color_histogram",
    logo.color_histogram,
    points=2,
    hint=[
        "The bins always span 0 to 256, and each channel gets all `nbins` of them, even the empty ones.",
        "Convert the patch with `.astype(int)` before you multiply. `np.bincount` has `minlength`.",
    ],
)


@histogram.cases
def _(rng: np.random.Generator) -> Cases:
    # Only the part "every value" contains 255, so an error at that value costs only that part.
    yield case("photographs", rng.integers(0, 255, (1, 2, 3), np.uint8), 2)
    for height, width, nbins in ((12, 12, 8), (9, 20, 16), (15, 7, 4), (5, 6, 1)):
        yield case("photographs", samples.sample_colour_patch(rng, height, width).clip(0, 254), nbins)
    yield case("photographs", samples.sample_colour_patch(rng, 10, 10) // 2 + 40, 8)
    yield case("every value", rng.integers(0, 240, (1, 1, 3), np.uint8), 20)  # the last bin is empty
    for nbins in (20, 7, 10, 256):
        channels = [rng.permutation(np.append(np.arange(256), rng.integers(0, 256, 64))) for _ in range(3)]
        yield case("every value", np.stack(channels, axis=1).reshape(16, 20, 3).astype(np.uint8), nbins)


def concatenate_channel_histograms(
    patch: np.ndarray, compute_histogram: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    return normalize_histogram(np.concatenate([compute_histogram(channel.ravel()) for channel in patch.T]))


@histogram.mistake("Your bins span each channel's own range of values. They always span 0 to 256.")
def use_data_range(patch: np.ndarray, nbins: int) -> np.ndarray:
    return concatenate_channel_histograms(patch, lambda v: np.histogram(v, nbins)[0])


@histogram.mistake("Your bins span 0 to 255. They span 0 to 256: value v falls in bin v * nbins // 256.")
def end_range_at_255(patch: np.ndarray, nbins: int) -> np.ndarray:
    return concatenate_channel_histograms(patch, lambda v: np.histogram(v, nbins, (0, 255))[0])


@histogram.mistake(
    "You divide by 255, so the value 255 falls beyond the last bin and is lost. Divide by 256."
)
def drop_value_255(patch: np.ndarray, nbins: int) -> np.ndarray:
    return concatenate_channel_histograms(
        patch, lambda v: np.bincount(v.astype(int) * nbins // 255, minlength=nbins)[:nbins]
    )


@histogram.mistake(
    "v * nbins overflows in uint8, so all your values fall in bin 0. Convert the patch to int."
)
def multiply_in_uint8(patch: np.ndarray, nbins: int) -> np.ndarray:
    return concatenate_channel_histograms(
        patch, lambda v: np.bincount((v * nbins / 256).astype(int), minlength=nbins)
    )


@histogram.mistake(
    "v // (256 / nbins) rounds some values, such as 64, into the bin below. Use v * nbins // 256."
)
def divide_by_float_bin_width(patch: np.ndarray, nbins: int) -> np.ndarray:
    return concatenate_channel_histograms(
        patch, lambda v: np.bincount((v // (256 / nbins)).astype(int), minlength=nbins)
    )


@histogram.mistake("Your histograms end at their last occupied bin. Give `np.bincount` a `minlength`.")
def omit_minlength(patch: np.ndarray, nbins: int) -> np.ndarray:
    return concatenate_channel_histograms(patch, lambda v: np.bincount(v.astype(int) * nbins // 256))


@histogram.mistake("You return the raw counts. Scale them to sum to 1.")
def omit_normalization(patch: np.ndarray, nbins: int) -> np.ndarray:
    return logo.color_histogram(patch, nbins) * patch.size


@histogram.mistake("Each of your channels sums to 1, so the whole sums to 3. All entries together sum to 1.")
def normalize_each_channel(patch: np.ndarray, nbins: int) -> np.ndarray:
    return 3 * logo.color_histogram(patch, nbins)


@histogram.alternative
def compute_with_numpy_histogram(patch: np.ndarray, nbins: int) -> np.ndarray:
    return concatenate_channel_histograms(patch, lambda v: np.histogram(v, nbins, (0, 256))[0])


@histogram.alternative
def accumulate_per_pixel(patch: np.ndarray, nbins: int) -> list[float]:
    frequencies = [0.0] * (3 * nbins)
    for (_, _, channel), value in np.ndenumerate(patch):
        frequencies[channel * nbins + int(value / 256 * nbins)] += 1 / patch.size
    return frequencies
